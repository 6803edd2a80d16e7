# SPDX-License-Identifier: GPL-2.0-only
"""What changed between two results, or between two folders of them."""
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from .folder import Folder, scan
from .result import BadInput, Check, Measurement, Result, load
from .signature import signatures, without_numbers

NOT_RUN = "not run"


class Kind(Enum):
    NEW_FAILURE = "New failures"
    NEWLY_KNOWN = "Now a known defect, or waived"
    LOST_COVERAGE = "Lost coverage"
    FIXED = "Fixed"
    STILL_FAILING = "Still failing"
    NEW_COVERAGE = "New coverage"
    OTHER = "Other changes"


REGRESSIONS = (Kind.NEW_FAILURE, Kind.NEWLY_KNOWN, Kind.LOST_COVERAGE)


class Change(NamedTuple):
    kind: Kind
    check: str
    before: str
    after: str


@dataclass
class Evidence:
    old: Check | None
    new: Check | None
    hosts: list[str] = field(default_factory=list)


@dataclass
class Drift:
    old: Measurement
    new: Measurement
    hosts: set[str] = field(default_factory=set)


def classify(old: Check | None, new: Check | None) -> Kind | None:
    before, after = (check.verdict if check else NOT_RUN for check in (old, new))
    if old and new and before == after:
        if after in ("fail", "error"):
            worse = signatures(new).keys() - signatures(old).keys()
            return Kind.NEW_FAILURE if worse else Kind.STILL_FAILING
        return Kind.NEWLY_KNOWN if after == "known" and old.known != new.known else None
    if after in ("fail", "error"):
        return Kind.NEW_FAILURE
    if after == "known":
        return Kind.NEWLY_KNOWN if before == "pass" else Kind.OTHER
    if after == "pass":
        return Kind.NEW_COVERAGE if before in ("skip", NOT_RUN) else Kind.FIXED
    return None if before in ("skip", NOT_RUN) else Kind.LOST_COVERAGE


def state(check: Check | None) -> str:
    if check and check.verdict == "known":
        return f"known ({check.known})"
    return check.verdict if check else NOT_RUN


def by_subject(check: Check) -> dict[tuple[object, ...], Measurement]:
    seen: Counter[tuple[object, ...]] = Counter()
    values: dict[tuple[object, ...], Measurement] = {}
    # A check that runs on one CPU gets whichever is free.
    every_cpu = len({value.cpu for value in check.measurements} - {None}) > 1
    for value in check.measurements:
        subject = (value.what, value.event, value.workload, value.cpu if every_cpu else None)
        seen[subject] += 1
        values[(*subject, seen[subject])] = value
    return values


def drifted(old: Measurement, new: Measurement, share: float) -> bool:
    # Where the range itself moves, as with times and process ids, the value is meant to.
    if (old.low, old.high) != (new.low, new.high):
        return False
    if old.high is not None and old.ok and new.ok:
        scale = old.high - old.low
    elif new.workload:
        scale = max(abs(old.observed), abs(new.observed))
    else:
        return False  # With neither a bound nor a set amount of work, it is mostly timing.
    return abs(new.observed - old.observed) > max(share * scale, 1)


@dataclass
class Comparison:
    drift_share: float
    pairs: int = 0
    unchanged: int = 0
    unvalidated: int = 0
    changes: dict[Change, Evidence] = field(default_factory=dict)
    drifts: dict[tuple[str, ...], Drift] = field(default_factory=dict)
    facts: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    new_problems: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    lost_hosts: dict[str, str] = field(default_factory=dict)
    new_hosts: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    @property
    def regressions(self) -> int:
        return (sum(change.kind in REGRESSIONS for change in self.changes)
                + len(self.new_problems) + len(self.lost_hosts))

    def add_drifts(self, host: str, old: Check, new: Check) -> None:
        earlier = by_subject(old)
        for subject, value in by_subject(new).items():
            if subject in earlier and drifted(earlier[subject], value, self.drift_share):
                key = (new.id, value.what, value.event, value.workload)
                self.drifts.setdefault(key, Drift(earlier[subject], value)).hosts.add(host)

    def add(self, host: str, old: Result | None, new: Result) -> None:
        """Without an `old`, the host is new: only what is wrong with it is worth a word."""
        old_checks, new_checks = old.checks() if old else {}, new.checks()
        self.unvalidated += not new.cpu_counters_validated
        for name in old_checks | new_checks:
            before, after = old_checks.get(name), new_checks.get(name)
            kind = classify(before, after)
            if kind and (old or kind in REGRESSIONS):
                change = Change(kind, name, state(before), state(after))
                self.changes.setdefault(change, Evidence(before, after)).hosts.append(host)
            elif before and after:
                self.unchanged += 1
                self.add_drifts(host, before, after)
        old_problems = {without_numbers(problem) for problem in (old.problems if old else [])}
        for problem in new.problems:
            if without_numbers(problem) not in old_problems:
                self.new_problems[problem].append(host)
        if not old:
            self.new_hosts.append(host)
            return
        self.pairs += 1
        old_facts, new_facts = ({"name": each.name, **each.facts} for each in (old, new))
        for name in old_facts | new_facts:
            values = old_facts.get(name, "absent"), new_facts.get(name, "absent")
            if values[0] != values[1] and ".cpus_by_" not in name:
                self.facts[(name, *values)] += 1


def by_host_name(folder: Folder, stems: set[str]) -> dict[str, str]:
    names = {}
    for stem in stems:
        try:
            names[stem] = load(folder.results[stem]).name
        except BadInput:
            continue  # Named when its turn comes.
    count = Counter(names.values())
    return {name: stem for stem, name in names.items() if count[name] == 1}


def pair_up(old: Folder, new: Folder) -> Iterator[tuple[str | None, str | None]]:
    """By the files' names, and what is left by the host names inside."""
    partner = {stem: stem for stem in old.results if stem in new.results}
    old_names = by_host_name(old, old.results.keys() - partner)
    new_names = by_host_name(new, new.results.keys() - partner)
    partner |= {old_names[name]: new_names[name] for name in old_names if name in new_names}
    if not partner and not new.missing:
        raise BadInput("the folders have no file name and no host name in common: "
                       "give two files to compare different hosts")
    yield from ((stem, partner.get(stem)) for stem in old.results)
    yield from ((None, stem) for stem in sorted(new.results.keys() - partner.values()))


def compare_folders(comparison: Comparison, old: Folder, new: Folder) -> None:
    comparison.unreadable += old.unreadable + new.unreadable
    for old_stem, new_stem in pair_up(old, new):
        try:
            before = load(old.results[old_stem]) if old_stem else None
            if new_stem and new_stem not in new.missing:
                comparison.add(new_stem, before, load(new.results[new_stem]))
            elif old_stem:
                comparison.lost_hosts[old_stem] = new.missing.get(old_stem, "no result")
        except BadInput as cause:
            comparison.unreadable.append(str(cause))


def compare(old: Path, new: Path, drift_share: float) -> Comparison:
    comparison = Comparison(drift_share)
    folders = scan(old), scan(new)
    if old.is_dir() != new.is_dir():
        raise BadInput(f"give two files or two folders, not one of each: {old}, {new}")
    if old.is_dir():
        compare_folders(comparison, *folders)
    else:
        before, after = load(old), load(new)
        comparison.add(after.name, before, after)
    return comparison
