#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Times `perfvet-report fleet` beside a program that only parses the same files."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SMALL, LARGE = 500, 5000
CHECKS_PER_AREA = 50
ROUNDS = 2
# As fast as the standard library goes: no garbage collector, nothing kept.
PARSE_ONLY = """
import gc, json, pathlib, sys
gc.disable()
for path in pathlib.Path(sys.argv[1]).iterdir():
    json.loads(path.read_bytes())
"""
GENERATE = """
import made_up_results, pathlib, sys
made_up_results.write_fleet(pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
"""


def cost(expected_code: int, *command: str | Path) -> tuple[float, float]:
    """CPU seconds, and peak memory in MiB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected_code:
        sys.exit(f"{command} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(hosts: int) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, page = Path(scratch, "results"), Path(scratch, "page.html")
        subprocess.run([sys.executable, "-c", GENERATE, folder, str(hosts), str(CHECKS_PER_AREA)],
                       cwd=ROOT / "tests/self", check=True)
        rounds = [(cost(0, sys.executable, "-c", PARSE_ONLY, folder),
                   cost(1, sys.executable, ROOT / "scripts/perfvet-report", "fleet", folder,
                        "--html", page, "--markdown", os.devnull)) for _ in range(ROUNDS)]
        if f"{hosts:,} hosts in" not in page.read_text():
            sys.exit("the report does not cover every host")
        size = sum(path.stat().st_size for path in folder.iterdir())
    parsing, _ = min(peer for peer, _ in rounds)
    report, memory = min(own for _, own in rounds)
    print(f"{hosts:,} generated results, {size >> 20} MiB: parsing {parsing:.2f} s, "
          f"fleet {report:.2f} s and {memory:.0f} MiB")
    return parsing, report, memory


def main() -> int:
    _, small, _ = measure(SMALL)
    parsing, large, memory = measure(LARGE)
    targets = [("fleet / parsing", large / parsing, 2),
               ("peak memory, MiB", memory, 512),
               (f"time for each host, {LARGE:,} / {SMALL}", (large / LARGE) / (small / SMALL), 1.2)]
    for name, figure, limit in targets:
        print(f"{name}: {figure:.2f} (at most {limit}){'' if figure <= limit else ' MISSED'}")
    return int(any(figure > limit for _, figure, limit in targets))


if __name__ == "__main__":
    sys.exit(main())
