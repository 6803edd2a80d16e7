# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmarks share."""
import os
import subprocess
from pathlib import Path
from typing import AnyStr, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PERFVET = str(ROOT / "build/perfvet")
PUPPET = str(ROOT / "build/self/puppet")


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float


def wait_for(process: subprocess.Popen[AnyStr]) -> Cost:
    """Like process.wait(), which does not give the usage."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def judge(targets: list[tuple[str, float, float]]) -> int:
    """Prints each name, figure and upper limit, and returns the exit code."""
    for name, figure, limit in targets:
        print(f"{name}: {figure:.2f} (at most {limit}){'' if figure <= limit else ' MISSED'}")
    return int(any(figure > limit for _, figure, limit in targets))
