# SPDX-License-Identifier: GPL-2.0-only
"""perfvet run --require and --must-run."""
import platform

import pytest
from support import run, run_checks
from verdicts import PROGRAM, in_sandbox, needs_events, run_fixed

pytestmark = needs_events


def test_a_missing_pmu_cannot_stay_green():
    process, result = run_checks("counting.reads_the_work_done.*", "--require", "pmu")
    unmet = [text for text in result["run"]["problems"] if text.startswith("--require pmu")]
    on_the_pmu = [check for check in result["checks"] if check["verdict"] != "skip"
                  and check["id"].endswith((".instructions", ".branches", ".fp", ".packed_int"))]
    assert bool(unmet) != bool(on_the_pmu)
    assert not result["run"]["cpu_counters_validated"]
    assert not unmet or (process.returncode == 2 and unmet[0] in process.stdout)


def test_a_skip_for_want_of_privilege_is_unmet():
    assert run_fixed("calm.*")[0].returncode == 0
    process, _ = run_fixed("calm.*", "--require", "privilege")
    assert process.returncode == 2 and "--require privilege is not met" in process.stdout


def test_a_wrong_value_outranks_an_unmet_requirement():
    assert run_fixed("calm.*", "wild.fails.*", "--require", "privilege")[0].returncode == 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the made-up CPU is an x86 one")
def test_a_cpu_without_a_model_is_unmet(tmp_path):
    def unmet(family):
        (tmp_path / "cpuinfo").write_text(f"processor\t: 0\nvendor_id\t: AuthenticAMD\n"
                                          f"cpu family\t: {family}\nmodel\t: 17\nstepping\t: 1\n")
        prefix = in_sandbox(f"mount --bind {tmp_path}/cpuinfo /proc/cpuinfo")
        return run_fixed("calm.passes.*", "--require", "model", prefix=prefix)[1]["run"]["problems"]

    assert not unmet(25)
    assert unmet(99)[0].startswith("--require model is not met: no model describes this CPU")


def test_an_unknown_requirement_is_refused():
    process = run(PROGRAM, "run", "--require", "pmu,root")
    assert process.returncode == 2 and "'root' is not one of pmu, privilege" in process.stderr


@pytest.mark.parametrize("text, arguments, code, said", [
    ("calm.passes.*\n", [], 0, ""),
    ("\ufeff# CI\r\n\r\n  Calm.Passes.Dummy  \r\n", [], 0, ""),
    ("calm.*\n", [], 2, "must run 'calm.*', but skipped 1, such as calm.skips.dummy: needs"),
    ("calm.skips_at_times.*\n", ["--repeat", "2"], 0, ""),
    ("calm.skips_at_times.*\n", ["--repeat", "3"], 2, "in some rounds"),
    ("calm.passes.*\nwild.*\n", [], 2, "list:2: 'wild.*' matches no check of this run"),
    ("calm.passes.* calm.skips.*\n", [], 2, "list:1: 'calm.passes.* calm.skips.*': give one"),
    ("# nothing\n", [], 2, "lists no checks"),
])
def test_must_run(tmp_path, text, arguments, code, said):
    (tmp_path / "list").write_bytes(text.encode())
    process = run(PROGRAM, "run", "calm.*", "--must-run", tmp_path / "list", *arguments)
    assert process.returncode == code and said in process.stdout + process.stderr
