#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The CPU time and the losses of `perfvet sample` beside those of `perf record -g`.

Losses are those to a full buffer. What a kernel drops by itself, it drops under both tools.
"""
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import PERFVET, PUPPET, wait_for

RATES = (1000, 20000)
WORK_MS, ROUNDS = 2000, 3


def cost(command: list[str]) -> tuple[float, str]:
    """The tool's own CPU seconds and its messages, while two threads recurse to changing depths."""
    with subprocess.Popen([PUPPET], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          text=True) as puppet:
        process = subprocess.Popen([*command, "-p", str(puppet.pid)], stderr=subprocess.PIPE,
                                   text=True)
        time.sleep(1)  # for the tool to attach; the number of samples shows whether it did
        puppet.communicate(f"recurse {WORK_MS}\n")
    assert process.stderr
    messages = process.stderr.read()
    return wait_for(process).cpu_seconds, messages


def ours(rate: int, output: str) -> tuple[float, int, int]:
    seconds, messages = cost([PERFVET, "sample", "-F", str(rate), "-o", output])
    counts = re.search(r"(\d+) samples of .*?(\d+) lost", messages)
    if not counts or int(counts[1]) < rate * WORK_MS / 1000:
        sys.exit(f"sample saw under half of the work: {messages}")
    return seconds, int(counts[1]), 0 if "no buffer was ever full" in messages else int(counts[2])


def peer(rate: int, output: str) -> tuple[float, int, int]:
    """-B and -N spare perf a second pass over its file. Unlike `sample`, it names no symbols."""
    seconds, messages = cost(["perf", "record", "-g", "-B", "-N", "-e", "cpu-clock", "-F",
                              str(rate), "-o", output])
    records = subprocess.run(["perf", "script", "-i", output, "-G", "-F", "tid",
                              "--show-lost-events"], capture_output=True, text=True).stdout
    if not records:
        sys.exit(f"perf recorded nothing: {messages}")
    losses = [int(lost) for lost in re.findall(r"PERF_RECORD_LOST lost (\d+)", records)]
    return seconds, records.count("\n") - len(losses), sum(losses)


def main() -> int:
    missed = False
    allowed = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    for rate in (min(rate, allowed) for rate in RATES):
        with tempfile.TemporaryDirectory() as scratch:
            rounds = [(ours(rate, f"{scratch}/folded"), peer(rate, f"{scratch}/perf.data"))
                      for _ in range(ROUNDS)]
        results = [(*min(runs)[:2], sum(lost for _, _, lost in runs)) for runs in zip(*rounds)]
        for name, (seconds, samples, lost) in zip(("sample", "perf record"), results):
            print(f"{rate:,} Hz, {name}: {seconds:.3f} s for {samples:,} samples, {lost} lost")
        ratio, more_lost = results[0][0] / results[1][0], results[0][2] - results[1][2]
        miss = ratio > 1 or more_lost > 0
        print(f"{rate:,} Hz, sample / perf record: {ratio:.2f} (at most 1), "
              f"{more_lost:+} lost (at most 0){' MISSED' if miss else ''}")
        missed |= miss
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
