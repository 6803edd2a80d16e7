# SPDX-License-Identifier: GPL-2.0-only
"""What a guest is asked to do, and what came of it."""
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One command. Whatever it leaves running is killed before the next."""
    argv: list[str]
    folder: str = "/tmp"
    writes: dict[str, str] = field(default_factory=dict)  # made first, to /sys or /proc
    fetch: list[str] = field(default_factory=list)  # files or folders, brought back after


@dataclass(frozen=True)
class Incident:
    kind: str  # warning, panic, hang or exit
    text: str
    checks: tuple[str, ...]  # those that were running

    def __str__(self) -> str:
        what = {"warning": "kernel warning", "panic": "kernel panic", "hang": "hang",
                "exit": "the guest stopped"}[self.kind]
        when = f"during {', '.join(self.checks)}" if self.checks else "outside any check"
        return f"{what} {when}: {self.text}"


@dataclass
class Outcome:
    status: int | None = None  # as a shell gives it; None if the step never ended
    output: bytearray = field(default_factory=bytearray)  # both streams
    files: dict[str, bytes] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)

    # From perfvet's journal.
    started: set[str] = field(default_factory=set)
    verdicts: list[tuple[str, str]] = field(default_factory=list)  # check and verdict, each round

    def checks_with(self, *verdicts: str) -> list[str]:
        return [check for check, verdict in self.verdicts if verdict in verdicts]
