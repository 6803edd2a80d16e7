# SPDX-License-Identifier: GPL-2.0-only
"""perfvet run --load, and many rounds."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import by_id, run
from verdicts import PROGRAM, needs_events, run_fixed

pytestmark = needs_events
KINDS = ["cpu", "switch", "fork", "memory", "cache", "timer", "signal", "migrate"]


def living_in(session):
    """Pid: name."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, fields = path.read_text().partition("(")[2].rpartition(")")
        except (OSError, ValueError):
            continue
        if fields.split()[3:4] == [str(session)] and fields.split()[0] != "Z":
            found[int(path.parent.name)] = name
    return found


def await_true(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@pytest.fixture
def soak():
    with subprocess.Popen([PROGRAM, "run", "calm.passes.*", "--load", "cpu,switch", "--duration",
                           "10m"], stdout=subprocess.PIPE, text=True,
                          start_new_session=True) as process:
        try:
            await_true(lambda: len([name for name in living_in(process.pid).values()
                                    if name.startswith("stress-ng")]) >= 4)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_load_never_outlives_perfvet(soak, number):
    soak.send_signal(number)
    assert soak.wait(60) == (-number if number == signal.SIGKILL else 2)
    await_true(lambda: not living_in(soak.pid))


def test_a_load_that_dies_ends_the_soak_in_trouble(soak):
    def child_of(pid, name):
        children = run("ps", "-o", "pid=,comm=", "--ppid", pid).stdout.splitlines()
        return [int(line.split()[0]) for line in children if line.split()[1].startswith(name)]

    assert soak.stdout.readline().startswith("perfvet")
    os.kill(next(pid for keeper in child_of(soak.pid, "perfvet")
                 for pid in child_of(keeper, "stress-ng")), signal.SIGKILL)
    assert "the load ended before the checks (status 137)" in soak.communicate(timeout=60)[0]
    assert soak.returncode == 2 and not living_in(soak.pid)


def test_every_kind_of_load_starts_and_is_recorded():
    process, result = run_fixed("calm.passes.*", "--load", ",".join(KINDS))
    assert process.returncode == 0 and result["run"]["load"] == KINDS


def test_a_missing_or_broken_stress_ng_is_a_clear_error(tmp_path):
    def attempt(kinds="cpu"):
        process = run(PROGRAM, "run", "--load", kinds, env={"PATH": str(tmp_path)})
        assert (process.returncode, process.stdout) == (2, "")
        return process.stderr

    assert "needs stress-ng, which is not on PATH" in attempt()
    (tmp_path / "stress-ng").write_text("#!/bin/sh\necho no such stressor; exit 3\n")
    (tmp_path / "stress-ng").chmod(0o755)
    assert "did not start (status 3): no such stressor" in attempt()
    assert "'disk' is not one of cpu, switch" in attempt("cpu,disk")


def test_each_check_has_a_failure_rate():
    process, result = run_fixed("wild.fails_at_times.*", "calm.*", "--repeat", "8")
    tally = by_id(result)["wild.fails_at_times.dummy"]["tally"]
    assert (process.returncode, tally["fail"], tally["pass"]) == (1, 2, 6)
    assert "25%  wild.fails_at_times.dummy: 2 fail and 0 error in 8 runs" in process.stdout
    assert "all checks: 2 of 22 runs" in process.stdout


def test_memory_and_descriptors_do_not_grow_with_the_rounds():
    with subprocess.Popen([PROGRAM, "run", "--duration", "10m", "--jobs", "1", "--journal",
                           "/dev/stderr"], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as process:
        def after(runs):
            for _ in range(2 * runs):
                assert process.stderr.readline()
            status = Path(f"/proc/{process.pid}/status").read_text()
            return (int(status.partition("VmData:")[2].split()[0]),
                    len(os.listdir(f"/proc/{process.pid}/fd")))

        try:
            early, late = after(30), after(1200)
        finally:
            process.kill()
    assert late == early
