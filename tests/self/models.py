# SPDX-License-Identifier: GPL-2.0-only
"""The CPU models, as `perfvet predict` shows them."""
import functools
import json

from support import BUILD, perfvet

FAKE_HOST = BUILD / "self/fake_host"


def cpu_names():
    return [line.split()[0] for line in perfvet("predict", "--list").stdout.splitlines()]


@functools.cache
def predict(cpu, workload, ops=1000, *options):
    """Each event's prediction, by its name."""
    process = perfvet("predict", "--json", "--cpu", cpu, "--ops", ops, workload, *options)
    assert process.returncode == 0, process.stderr
    events = [json.loads(line) for line in process.stdout.splitlines()]
    return {event["event"]: event for event in events}


def raw_events(cpu):
    return {name: event for name, event in predict(cpu, "branch.taken").items()
            if not event["generic"]}


def by_config(cpu, workload, ops=1000):
    return {event["config"]: event for event in predict(cpu, workload, ops).values()
            if not event["generic"]}


def expected(event):
    return event["expected"]["min"], event["expected"]["max"]
