#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The CPU time of `perfvet watch` beside that of `perf stat --per-thread -I`."""
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
EVENTS = "task-clock,page-faults,minor-faults,major-faults"
SMALL, LARGE = 100, 1000
INTERVAL_MS, SECONDS, ROUNDS = 100, 3, 3


def cost(tool: str, order: str, threads: int, output: Path) -> float:
    """CPU seconds of the tool, from its start to its end, on a puppet with that many threads."""
    with subprocess.Popen([BUILD / "self/puppet"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as puppet:
        assert puppet.stdout
        print(order, threads - 1, file=puppet.stdin, flush=True)
        puppet.stdout.readline()
        puppet.stdout.readline()
        ours = [f"{BUILD}/perfvet", "watch", "--interval", f"{INTERVAL_MS}ms", "--csv", str(output)]
        peer = ["perf", "stat", "--per-thread", "-I", str(INTERVAL_MS), "-x,", "-o", str(output)]
        process = subprocess.Popen([*(ours if tool == "watch" else peer), "-e", EVENTS,
                                    "-p", str(puppet.pid)], stderr=subprocess.DEVNULL)
        time.sleep(SECONDS)
        process.send_signal(signal.SIGINT)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    rows = output.read_text().count("puppet") / (1 if tool == "watch" else len(EVENTS.split(",")))
    if rows < threads * SECONDS * 1000 / INTERVAL_MS / 2:
        sys.exit(f"{tool} gave only {rows:.0f} rows, and exited with {process.returncode}")
    return float(usage.ru_utime + usage.ru_stime)


def measure(kind: str, order: str, output: Path) -> list[tuple[str, float, float]]:
    runs = (("watch", SMALL), ("watch", LARGE), ("perf", LARGE))
    rounds = [[cost(tool, order, threads, output) for tool, threads in runs] for _ in range(ROUNDS)]
    small, large, peer = (min(costs[i] for costs in rounds) for i in range(len(runs)))
    print(f"{kind} threads: watch {small:.3f} s on {SMALL} and {large:.3f} s on {LARGE:,}; "
          f"perf stat {peer:.3f} s on {LARGE:,}")
    return [(f"{kind}: watch / perf stat", large / peer, 1),
            (f"{kind}: time for each thread, {LARGE:,} / {SMALL}",
             (large / LARGE) / (small / SMALL), 1.2)]


def main() -> int:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory() as scratch:
        targets = [target for kind, order in (("sleeping", "start"), ("waking", "tickers"))
                   for target in measure(kind, order, Path(scratch, "rows"))]
    for name, figure, limit in targets:
        print(f"{name}: {figure:.2f} (at most {limit}){'' if figure <= limit else ' MISSED'}")
    return int(any(figure > limit for _, figure, limit in targets))


if __name__ == "__main__":
    sys.exit(main())
