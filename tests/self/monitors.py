# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of `watch` and `sample` share."""
import csv
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import BUILD, PERFVET, as_nobody, perfvet, run

PUPPET = BUILD / "self/puppet"
WRITES = "mem:0x10000000/8:w"
GETPPID = "syscalls:sys_enter_getppid"
REMAINDER = "(remainder)"


def needs(event):
    refusal = perfvet("sample", "-e", event, "--", "true")
    # Only the host's refusals skip; a crash or a usage error must show.
    refused = refusal.returncode == 2 and ("remedy" in refusal.stderr or "trace" in refusal.stderr)
    return pytest.mark.skipif(refused, reason=f"needs {event}: {refusal.stderr}")


needs_events, needs_watchpoints, needs_tracepoints = map(needs, ("cpu-clock", WRITES, GETPPID))
needs_perf = pytest.mark.skipif(
    not shutil.which("perf") or run("perf", "stat", "-e", "cs", "true").returncode != 0,
    reason="needs a working perf")


def workload(name, ops, threads=1):
    return [PERFVET, "workload", name, "--ops", ops, "--threads", threads]


@contextmanager
def started(*command, **options):
    with subprocess.Popen([str(word) for word in command], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def unprivileged():
    """The start of a command line that runs perfvet as an ordinary user, and its path."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield [] if os.geteuid() else as_nobody(), shutil.copy(PERFVET, folder)


class Puppet:
    """Gives orders to tests/self/monitor/puppet.c."""

    def __init__(self, process):
        self.process = process
        self.pid, self.tid = self.answer()

    def answer(self):
        return tuple(map(int, self.process.stdout.readline().split()))

    def order(self, *orders):
        """Returns the tid that takes the next order."""
        for order in orders:
            print(order, file=self.process.stdin, flush=True)
            answer = self.answer()
        return answer[1] if answer else None


def parse_rows(lines):
    return list(csv.DictReader(lines))


def by_thread(rows, column):
    """The remainder is under the tid 0."""
    sums = Counter()
    for row in rows:
        sums[int(row["tid"] or 0)] += int(row[column])
    return +sums


def total(rows, column):
    return sum(by_thread(rows, column).values())


def parse_folded(text):
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        assert stack not in stacks
        stacks[stack] = int(count)
    return stacks


def weight_of(stacks, frames):
    return sum(count for stack, count in stacks.items() if f";{frames};" in f";{stack};")
