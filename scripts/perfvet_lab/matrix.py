# SPDX-License-Identifier: GPL-2.0-only
"""Finds out which checks catch which faults. Only `fail` is a catch: a crash names no value."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .catalogue import Check, Fault
from .host import say
from .job import Outcome
from .trials import Bench, Trial, by_level

# A catch by luck would make CI flaky, so a search accepts only a check that fails every time.
CONFIRMATIONS = 6
SOUND = ("pass", "known")
SLOW_SECONDS = 1.0


@dataclass
class Finding:
    fault: Fault
    caught_by: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    upset_kernel: bool = False

    @property
    def proven(self) -> bool:
        return bool(self.caught_by) and not self.upset_kernel

    def absorb(self, trial: Trial, outcome: Outcome) -> list[Check]:
        """Notes what went amiss, and returns the checks that failed."""
        self.notes += map(str, outcome.incidents)
        self.notes += [f"{name} broke" for name in outcome.checks_with("error")]
        self.upset_kernel |= bool(outcome.incidents)
        return [check for check in trial.checks if check.name in outcome.checks_with("fail")]


class Matrix:
    """For faults of one architecture."""

    def __init__(self, bench: Bench, faults: Sequence[Fault]) -> None:
        self.bench = bench
        self.findings = {fault: Finding(fault) for fault in faults}
        self.repair_sets = list(dict.fromkeys(fault.repairs for fault in faults))
        self.false_alarms: list[str] = []
        self.sound: dict[tuple[str, ...], list[Check]] = {key: [] for key in self.repair_sets}
        self.seconds: dict[str, float] = {}

    def controls(self, checks_for: Callable[[tuple[str, ...]], Sequence[Check]]) -> list[Trial]:
        return [Trial(None, repairs, checks) for repairs in self.repair_sets
                for checks in by_level(checks_for(repairs))]

    def absorb_control(self, trial: Trial, outcome: Outcome) -> None:
        self.seconds |= outcome.seconds
        sound = outcome.checks_with(*SOUND)
        self.sound[trial.repairs] += [check for check in trial.checks if check.name in sound]
        alarms = [*map(str, outcome.incidents),
                  *(f"{name}: {verdict}" for name, verdict in outcome.verdicts
                    if verdict in ("fail", "error"))]
        if not outcome.verdicts:
            alarms.append(outcome.output.decode(errors="replace").strip())
        self.false_alarms += [f"{alarm} (repairs: {' '.join(trial.repairs) or 'none'})"
                              for alarm in alarms]

    def find_sound_checks(self) -> None:
        checks = self.bench.all_checks()
        say(f"running {len(checks)} checks with no fault on")
        controls = self.controls(lambda repairs: checks)
        for trial, outcome in zip(controls, self.bench.run(controls)):
            self.absorb_control(trial, outcome)

    def verify_recorded(self) -> None:
        """Runs each fault's recorded check, without the fault and with it."""
        recorded = {fault: fault.caught_by for fault in self.findings if fault.caught_by}
        controls = self.controls(lambda repairs: list(dict.fromkeys(
            check for fault, check in recorded.items() if fault.repairs == repairs)))
        trials = [Trial(fault, fault.repairs, [check]) for fault, check in recorded.items()]
        for trial, outcome in zip(controls + trials, self.bench.run(controls + trials)):
            if not trial.fault:
                self.absorb_control(trial, outcome)
                continue
            finding, check = self.findings[trial.fault], trial.checks[0]
            failed = finding.absorb(trial, outcome)
            if check not in self.sound[trial.repairs]:
                finding.notes.append(f"{check} does not pass without the fault")
            elif not failed:
                finding.notes.append(f"{check} no longer catches it")
            else:
                finding.caught_by = failed
        for fault in self.findings.keys() - recorded.keys():
            self.findings[fault].notes.append("no check is recorded: try --search first --record")

    def try_all(self) -> None:
        self.find_sound_checks()
        for number, (fault, finding) in enumerate(self.findings.items(), 1):
            say(f"fault {number} of {len(self.findings)}: {fault.name}")
            trials = [Trial(fault, fault.repairs, checks)
                      for checks in by_level(self.sound[fault.repairs])]
            for trial, outcome in zip(trials, self.bench.run(trials)):
                finding.caught_by += finding.absorb(trial, outcome)

    def rank(self, fault: Fault, check: Check) -> tuple[int, str]:
        """Likely and cheap checks come first."""
        if check == fault.caught_by:
            return 0, check.level
        slow = self.seconds.get(check.name, 0) > SLOW_SECONDS
        near = check.name.split(".")[0] in fault.likely_areas
        return 1 + slow + 2 * (not near), check.level

    def search_first(self) -> None:
        self.find_sound_checks()
        untried = {fault: list(self.sound[fault.repairs]) for fault in self.findings}
        while untried := {fault: checks for fault, checks in untried.items()
                          if checks and not self.findings[fault].caught_by}:
            say(f"searching for checks that catch {len(untried)} faults")
            trials = {fault: self.next_trial(fault, checks) for fault, checks in untried.items()}
            suspects = []
            for (fault, trial), outcome in zip(trials.items(), self.bench.run([*trials.values()])):
                # A trial without any verdict would otherwise come round for ever.
                tried = outcome.started or {check.name for check in trial.checks}
                untried[fault] = [check for check in untried[fault] if check.name not in tried]
                suspects += [(fault, check)
                             for check in self.findings[fault].absorb(trial, outcome)]
            self.confirm(suspects)

    def next_trial(self, fault: Fault, untried: list[Check]) -> Trial:
        best = min(self.rank(fault, check) for check in untried)
        checks = [check for check in untried if self.rank(fault, check) == best]
        return Trial(fault, fault.repairs, checks, ("--fail-fast",))

    def confirm(self, suspects: list[tuple[Fault, Check]]) -> None:
        trials = [Trial(fault, fault.repairs, [check], ("--repeat", str(CONFIRMATIONS)))
                  for fault, check in suspects]
        for (fault, check), outcome in zip(suspects, self.bench.run(trials)):
            failures = outcome.verdicts.count((check.name, "fail"))
            if failures == CONFIRMATIONS:
                self.findings[fault].caught_by.append(check)
                say(f"{fault.name}: {check}")
            else:
                self.findings[fault].notes.append(
                    f"{check} catches it only {failures + 1} times in {CONFIRMATIONS + 1}")
