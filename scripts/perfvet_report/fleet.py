# SPDX-License-Identifier: GPL-2.0-only
"""Digests a fleet's results one at a time, keeping little of each."""
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .folder import Folder
from .result import UNKNOWN, BadInput, Check, Measurement, Result, load
from .signature import Signature, signatures, without_numbers

T = TypeVar("T")
GROUP_FACTS = ("cpu.id", "cpu.microcode", "kernel.release")
FINDINGS = ("fail", "error", "known")
WORST_FIRST = (*FINDINGS, "pass", "skip")
EXAMPLE_VALUES = 4
NO_NAMES = (UNKNOWN, "(none)", "localhost", "")


@dataclass(eq=False)
class Profile:
    """The verdicts of a run. Most hosts share one."""
    ids: tuple[str, ...]
    verdicts: tuple[str, ...]

    def __post_init__(self) -> None:
        self.counts = Counter(self.verdicts)
        self.findings = [at for at, verdict in enumerate(self.verdicts) if verdict in FINDINGS]


@dataclass(eq=False)
class Host:
    label: str
    path: Path
    facts: tuple[tuple[str, str], ...]
    profile: Profile
    cpu_counters_validated: bool


class Example(NamedTuple):
    host: Host
    check: Check


@dataclass
class Finding:
    example: Example
    hosts: list[Host] = field(default_factory=list)


@dataclass
class WrongCell:
    """Of the workload x event matrix."""
    host: Host
    value: Measurement
    verdict: str
    hosts: int = 0


@dataclass(eq=False)
class Group:
    cpu: str
    microcode: str
    kernel: str
    cpu_name: str
    hosts: list[Host] = field(default_factory=list)
    wrong_cells: dict[tuple[str, str], WrongCell] = field(default_factory=dict)

    def add_wrong_cells(self, host: Host, checks: list[Check]) -> None:
        cells: dict[tuple[str, str], tuple[Measurement, str]] = {}
        for check in checks:
            for value in check.measurements:
                if value.workload and value.event and not value.ok:
                    verdict = "advisory" if value.advisory else check.verdict
                    cells.setdefault((value.workload, value.event), (value, verdict))
        for place, (value, verdict) in cells.items():
            cell = self.wrong_cells.setdefault(place, WrongCell(host, value, verdict))
            cell.hosts += 1
            if verdict == "fail" != cell.verdict:
                cell.host, cell.value, cell.verdict = host, value, verdict


class OddCores(NamedTuple):
    host: Host
    cpus: tuple[int, ...]
    checks: list[str]


def odd_cores(host: Host, checks: list[Check]) -> list[OddCores]:
    """CPUs that read wrong in a check where their neighbours read right."""
    found = defaultdict(list)
    for check in checks:
        wrong = {value.cpu for value in check.wrong if value.cpu is not None}
        right = {value.cpu for value in check.measurements if value.cpu is not None} - wrong
        # A result has room for only some right values, but perfvet saw them all.
        diagnosed = any(value.looks_like.startswith("differs on") for value in check.wrong)
        if check.verdict == "fail" and wrong and (diagnosed or len(wrong) <= len(right)):
            found[tuple(sorted(wrong))].append(check.id)
    return [OddCores(host, cpus, ids) for cpus, ids in found.items()]


@dataclass
class Fleet:
    hosts: list[Host] = field(default_factory=list)
    groups: dict[tuple[str, ...], Group] = field(default_factory=dict)
    findings: dict[Signature, Finding] = field(default_factory=dict)
    problems: dict[str, tuple[str, list[Host]]] = field(default_factory=dict)
    odd_cores: list[OddCores] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    profiles: dict[tuple[tuple[str, ...], ...], Profile] = field(default_factory=dict)
    shared: dict[Any, Any] = field(default_factory=dict)

    def share(self, value: T) -> T:
        """One copy of what many hosts have."""
        kept: T = self.shared.setdefault(value, value)
        return kept

    def profile_of(self, result: Result) -> Profile:
        profile = self.profiles.get((result.ids, result.verdicts))
        if not profile:
            profile = Profile(self.share(tuple(map(self.share, result.ids))),
                              tuple(map(self.share, result.verdicts)))
            self.profiles[profile.ids, profile.verdicts] = profile
        return profile

    def add_findings(self, host: Host, check: Check) -> None:
        for signature, values in signatures(check).items():
            if signature not in self.findings:
                example = check._replace(measurements=values[:EXAMPLE_VALUES])
                self.findings[signature] = Finding(Example(host, example))
            self.findings[signature].hosts.append(host)

    def add_problems(self, host: Host, result: Result) -> None:
        problems, counts = result.problems, host.profile.counts
        if not (problems or counts["fail"] or counts["error"]):
            if not counts["pass"]:
                problems = ["no check passed"]
            elif result.exit_code:
                problems = [f"perfvet exited with {result.exit_code}"]
        for key, text in {without_numbers(text): text for text in problems}.items():
            self.problems.setdefault(key, (text, []))[1].append(host)

    def add(self, stem: str, result: Result) -> None:
        profile = self.profile_of(result)
        # First, since a malformed check must leave no trace of its host.
        checks = [result.check(place, brief=True)
                  for place in sorted(result.with_wrong_values.union(profile.findings))]
        label = stem if result.name in (stem, *NO_NAMES) else f"{result.name} ({stem})"
        host = Host(label, result.path, tuple(map(self.share, result.facts.items())), profile,
                    result.cpu_counters_validated)
        self.hosts.append(host)

        key = cpu, microcode, kernel = tuple(result.facts.get(n, UNKNOWN) for n in GROUP_FACTS)
        if key not in self.groups:
            self.groups[key] = Group(cpu, microcode, kernel, result.facts.get("cpu.name", UNKNOWN))
        self.groups[key].hosts.append(host)
        self.groups[key].add_wrong_cells(host, checks)
        for check in checks:
            if check.verdict in FINDINGS:
                self.add_findings(host, check)
        self.odd_cores += odd_cores(host, checks)
        self.add_problems(host, result)


def worst(verdicts: Counter[str]) -> str:
    return next((verdict for verdict in WORST_FIRST if verdicts[verdict]), "skip")


def digest(folder: Folder, expected_hosts: list[str]) -> Fleet:
    fleet = Fleet(missing=dict(folder.missing), unreadable=list(folder.unreadable))
    heard_of = {name.lower() for stem in (*folder.results, *folder.missing)
                for name in (stem, *stem.split("/"))}
    for stem, path in folder.results.items():
        if stem in folder.missing:
            continue  # Left from an earlier rollout.
        try:
            result = load(path)
            heard_of |= {result.name.lower(), result.name.lower().partition(".")[0]}
            fleet.add(stem, result)
            del result  # The next one then reuses memory that is still in the CPU's cache.
        except BadInput as cause:
            fleet.unreadable.append(str(cause))
    for name in expected_hosts:
        if name.lower() not in heard_of:
            heard_of.add(name.lower())
            fleet.missing[name] = "no result"
    return fleet
