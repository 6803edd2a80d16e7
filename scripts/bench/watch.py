#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The CPU time of `perfvet watch` beside that of `perf stat --per-thread -I`."""
import resource
import signal
import subprocess
import sys

from measuring import PERFVET, PUPPET, judge, wait_for

EVENTS = "task-clock,page-faults,minor-faults,major-faults"
SMALL, LARGE = 100, 1000
INTERVAL_MS, INTERVALS, ROUNDS = 100, 100, 2


def cost(tool: str, order: str, threads: int, intervals: int) -> float:
    """CPU seconds of the tool, from its start to its end, on a puppet with that many threads."""
    with subprocess.Popen([PUPPET], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as puppet:
        assert puppet.stdout
        print(order, threads - 1, file=puppet.stdin, flush=True)
        puppet.stdout.readline()
        puppet.stdout.readline()
        ours = [PERFVET, "watch", "--interval", f"{INTERVAL_MS}ms", "--csv", "-"]
        peer = ["perf", "stat", "--per-thread", "-I", str(INTERVAL_MS), "-x,", "-o", "/dev/stdout"]
        process = subprocess.Popen([*(ours if tool == "watch" else peer), "-e", EVENTS,
                                    "-p", str(puppet.pid)], stdout=subprocess.PIPE)
        assert process.stdout
        # Both do the same work, however busy the machine is. perf has a line for each event.
        lines = intervals * threads * (1 if tool == "watch" else len(EVENTS.split(",")))
        for line in process.stdout:
            lines -= b"puppet" in line
            if not lines:
                process.send_signal(signal.SIGINT)
                break
        else:
            sys.exit(f"{tool} ended {lines} lines early")
        process.stdout.read()
        return wait_for(process).cpu_seconds


def least(*runs: tuple[str, str, int, int]) -> list[float]:
    rounds = [[cost(*run) for run in runs] for _ in range(ROUNDS)]
    return [min(costs[i] for costs in rounds) for i in range(len(runs))]


def measure(kind: str, order: str) -> list[tuple[str, float, float]]:
    small, large, peer = least(("watch", order, SMALL, INTERVALS),
                               ("watch", order, LARGE, INTERVALS),
                               ("perf", order, LARGE, INTERVALS))
    print(f"{kind} threads, {INTERVALS} intervals: watch {small:.3f} s on {SMALL} and "
          f"{large:.3f} s on {LARGE:,}; perf stat {peer:.3f} s on {LARGE:,}", flush=True)
    return [(f"{kind}: watch / perf stat", large / peer, 1),
            (f"{kind}: time for each thread, {LARGE:,} / {SMALL}",
             (large / LARGE) / (small / SMALL), 1.2)]


def main() -> int:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    ours, peer = least(("watch", "start", LARGE, 1), ("perf", "start", LARGE, 1))
    print(f"attaching to {LARGE:,} threads, one interval and detaching: watch {ours:.3f} s; "
          f"perf stat {peer:.3f} s", flush=True)
    return judge(measure("sleeping", "start") + measure("waking", "tickers"))


if __name__ == "__main__":
    sys.exit(main())
