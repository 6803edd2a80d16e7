# SPDX-License-Identifier: GPL-2.0-only
"""Words a comparison."""
from collections import defaultdict
from pathlib import Path

from .compare import REGRESSIONS, Change, Comparison, Evidence, Kind
from .document import Block, Cell, Document, Entry, Section, Table
from .signature import signatures
from .wording import VALUE_HEADERS, count, failure_rate, some, subject, value_row

TONES = {Kind.NEW_FAILURE: "fail", Kind.NEWLY_KNOWN: "known", Kind.LOST_COVERAGE: "skip",
         Kind.FIXED: "pass", Kind.NEW_COVERAGE: "pass"}


def check_rows(change: Change, evidence: Evidence) -> list[list[str | Cell]]:
    """The wrong values: the new ones first, or those that a fix did away with."""
    check = evidence.old if change.kind is Kind.FIXED else evidence.new
    if not check:
        return []
    name = change.check + failure_rate(check)
    old = signatures(evidence.old) if evidence.old else {}
    ways = sorted(signatures(check).items(), key=lambda way: way[0] in old)
    return [[name, *value_row(values[0], check.verdict)] if values else [name, check.reason, "", ""]
            for _, values in ways]


def change_section(comparison: Comparison, kind: Kind, name_hosts: bool) -> Section:
    """Checks that changed alike, on the same hosts, make one entry."""
    alike = defaultdict(list)
    for change, evidence in comparison.changes.items():
        if change.kind is kind:
            new = evidence.new
            why = (new.reason, new.remedy) if new and new.verdict == "skip" else ()
            alike[change.before, change.after, why, tuple(evidence.hosts)].append(change)
    entries: list[Block] = []
    for (before, after, why, hosts), changes in alike.items():
        if kind in (Kind.LOST_COVERAGE, Kind.NEW_COVERAGE):
            table = Table(["Check"], [[change.check] for change in changes])
        else:
            headers = ("Value", "Expected", "Was") if kind is Kind.FIXED else VALUE_HEADERS
            table = Table(["Check", *headers], [
                row for change in changes for row in check_rows(change,
                                                                comparison.changes[change])])
        step = f"{before} to {after}"
        if before == after:
            step = f"{after}, in a new way" if kind in REGRESSIONS else after
        lines = [f"{label}: {text}" for label, text in zip(("reason", "remedy"), why) if text]
        entries.append(Entry(f"{step}: {count(len(changes), 'check')}", TONES.get(kind, ""), lines,
                             table, hosts if name_hosts else ()))
    return Section(kind.value + (" (regression)" if kind in REGRESSIONS else ""), entries)


def table_section(title: str, headers: list[str], rows: list[list[str]]) -> Section:
    return Section(title, [Table(headers, rows)] if rows else [])


def conclusion(comparison: Comparison) -> Entry:
    lines = []
    for kind in REGRESSIONS:
        changes = [change for change in comparison.changes if change.kind is kind]
        if changes:
            states = some(sorted({change.after for change in changes}))
            checks = count(len({change.check for change in changes}), "check")
            lines.append(f"{kind.value.lower()}: {checks}, now {states}")
    if comparison.new_problems:
        lines.append(f"{count(len(comparison.new_problems), 'new problem')} with the run")
    if comparison.lost_hosts:
        lines.append(f"no new result from {count(len(comparison.lost_hosts), 'host')}")
    if comparison.unreadable:
        lines.append(f"{count(len(comparison.unreadable), 'file')} could not be read")
    if failing := sum(change.kind is Kind.STILL_FAILING for change in comparison.changes):
        lines.append(f"note: {count(failing, 'check')} failed both times")
    if comparison.unvalidated:
        lines.append("note: the CPU's counters were not validated in "
                     + count(comparison.unvalidated, "new result"))
    if comparison.regressions:
        return Entry("REGRESSION", "fail", lines)
    if comparison.unreadable:
        return Entry("INCOMPLETE", "error", lines)
    return Entry("NO REGRESSION", "pass", lines)


def compare_page(comparison: Comparison, old: Path, new: Path) -> Document:
    many = old.is_dir()
    hosts = ["Hosts"] if many else []
    changes = [change_section(comparison, kind, many) for kind in Kind]
    sections = [
        *changes[:len(REGRESSIONS)],
        Section("New problems with the run (regression)",
                [Entry(text, "fail", hosts=names if many else ())
                 for text, names in comparison.new_problems.items()]),
        table_section("Hosts without a new result (regression)", ["Host", "Why"],
                      [list(row) for row in comparison.lost_hosts.items()]),
        table_section("Files that could not be read", ["File and cause"],
                      [[text] for text in comparison.unreadable]),
        *changes[len(REGRESSIONS):],
        table_section("Hosts without an old result", ["Host"],
                      [[name] for name in comparison.new_hosts]),
        table_section("Drift", ["Check", "Value", "Expected", "Old", "New", *hosts], [
            [check, subject(drift.new), drift.new.expected, f"{drift.old.observed:,}",
             f"{drift.new.observed:,}", *([f"{len(drift.hosts):,}"] if many else [])]
            for (check, *_), drift in comparison.drifts.items()]),
        table_section("What differed between the hosts", ["Fact", "Old", "New", *hosts], [
            [*difference, *([f"{number:,}"] if many else [])]
            for difference, number in comparison.facts.most_common()]),
    ]
    summary = (f"From {old} to {new}: " + (f"{count(comparison.pairs, 'host')}, " if many else "")
               + f"{count(comparison.unchanged, 'verdict')} unchanged.")
    return Document("perfvet comparison", summary, sections, conclusion(comparison))
