#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""How many instructions the CPU's own checks add to the quick level, for each model."""
import json
import resource
import subprocess
import sys

from measuring import PERFVET

TARGET = 1e9

# The multiplex.* checks wait for rotations, so their work is time: all of them together need about
# five turns for each counter and 21 more. A turn is a tick of HZ=250, and they run divisions,
# which take at least four cycles each.
TURN_SECONDS = 0.004
DIVISIONS_A_SECOND = 4e9 / 4

# A unit of work of the page_faults meter, and of the fp and packed_int meters.
FAULTS_IN_UNIT = 256
OPS_IN_UNIT = 65536


def perfvet(*arguments: str) -> str:
    return subprocess.run([PERFVET, *arguments], capture_output=True, text=True).stdout


def faults_of(*arguments: str) -> int:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    perfvet(*arguments)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before


def units_for_each_meter() -> int:
    """The same checks run on page faults, which need no PMU. Start-ups add a few."""
    return faults_of("run", "*.page_faults") // FAULTS_IN_UNIT


def meter_instructions(cpu: str, units: int) -> int:
    lines = perfvet("predict", "--json", "--cpu", cpu, "branch.taken").splitlines()
    manifests = [perfvet("workload", "--manifest", event["meter"], "--ops", str(OPS_IN_UNIT))
                 for event in map(json.loads, lines) if event["meter"]]
    return units * sum(int(json.loads(manifest)["instructions"]) for manifest in manifests)


def main() -> int:
    units = units_for_each_meter()
    worst = 0.0
    print(f"Millions of instructions at the quick level (each meter does {units} units of work)")
    print(f"{'':16}{'cpu.*':>8}{'multiplex':>11}{'meters':>8}{'total':>8}{'/ target':>10}")
    for model in map(json.loads, perfvet("predict", "--list", "--json").splitlines()):
        parts = [model["quick_instructions"],
                 (5 * model["counters"] + 21) * TURN_SECONDS * DIVISIONS_A_SECOND,
                 meter_instructions(model["cpu"], units)]
        checks, multiplex, meters = (part / 1e6 for part in parts)
        print(f"{model['cpu']:16}{checks:8.0f}{multiplex:11.0f}{meters:8.0f}"
              f"{sum(parts) / 1e6:8.0f}{sum(parts) / TARGET:10.2f}")
        worst = max(worst, sum(parts))
    met = 0 < worst <= TARGET
    print(f"The most is {worst:.2e}; the target is {TARGET:.0e}: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
