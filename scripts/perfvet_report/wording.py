# SPDX-License-Identifier: GPL-2.0-only
"""Phrases and tables that several reports use."""
from collections.abc import Sequence

from .document import Cell
from .result import Check, Measurement

VALUE_HEADERS = ("Value", "Expected", "Observed")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def subject(value: Measurement) -> str:
    details = [each for each in (value.event, value.workload) if each and each not in value.what]
    if value.cpu is not None:
        details.append(f"CPU {value.cpu}")
    return f"{value.what} ({', '.join(details)})" if details else value.what


def value_row(value: Measurement, verdict: str) -> list[str | Cell]:
    tone = "" if value.ok else "advisory" if value.advisory else verdict
    return [subject(value), value.expected, Cell(f"{value.observed:,}", tone)]


def failure_rate(check: Check) -> str:
    return f" in {check.bad_runs:,} of {check.runs:,} runs" if check.runs > 1 and check.bad_runs \
        else ""
