#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Times `perfvet-report fleet` beside a program that only parses the same files."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import ROOT, Cost, judge, wait_for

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


def cost(expected_code: int, *command: str | Path) -> Cost:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    spent = wait_for(process)
    if process.returncode != expected_code:
        sys.exit(f"{command} exited with {process.returncode}")
    return spent


def generate(folder: Path, hosts: int) -> Path:
    subprocess.run([sys.executable, "-c", GENERATE, folder, str(hosts), str(CHECKS_PER_AREA)],
                   cwd=ROOT / "tests/self", check=True)
    return folder


def report(folder: Path, hosts: int) -> Cost:
    page = folder.with_suffix(".html")
    spent = cost(1, sys.executable, ROOT / "scripts/perfvet-report", "fleet", folder,
                 "--html", page, "--markdown", os.devnull)
    if f"{hosts:,} hosts in" not in page.read_text():
        sys.exit("the report does not cover every host")
    return spent


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (generate(Path(scratch, str(hosts)), hosts) for hosts in (SMALL, LARGE))
        size = sum(path.stat().st_size for path in large.iterdir())
        # The small fleet is repeated to make the same work: a short run is too easily a lucky one.
        rounds = [(cost(0, sys.executable, "-c", PARSE_ONLY, large)[0], *report(large, LARGE),
                   sum(report(small, SMALL)[0] for _ in range(LARGE // SMALL)))
                  for _ in range(ROUNDS)]
    parsing, whole, memory, in_parts = (min(figures) for figures in zip(*rounds))
    print(f"{LARGE:,} generated results, {size >> 20} MiB: parsing {parsing:.1f} s, "
          f"fleet {whole:.1f} s, {LARGE // SMALL} times {SMALL} of them {in_parts:.1f} s")
    targets = [("fleet / parsing", whole / parsing, 2), ("peak memory, MiB", memory, 512),
               (f"time for each host, {LARGE:,} / {SMALL}", whole / in_parts, 1.2)]
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
