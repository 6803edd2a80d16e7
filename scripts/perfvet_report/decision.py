# SPDX-License-Identifier: GPL-2.0-only
"""Go or no-go."""
from typing import NamedTuple

from .fleet import Fleet
from .patterns import Outlier
from .wording import count


class Policy(NamedTuple):
    strict: bool
    allowed_missing: int


class Decision(NamedTuple):
    objections: list[str]
    caveats: list[str]

    @property
    def go(self) -> bool:
        return not self.objections


def decide(fleet: Fleet, outliers: list[Outlier], policy: Policy) -> Decision:
    decision = Decision([], [])

    def weigh(number: int, noun: str, wording: str, objection: bool = True) -> None:
        if number:
            side = decision.objections if objection else decision.caveats
            side.append(wording.format(count(number, noun)))

    def hosts_with(verdict: str) -> int:
        return sum(host.profile.counts[verdict] > 0 for host in fleet.hosts)

    if not fleet.hosts:
        decision.objections.append("no host has a usable result")
    weigh(hosts_with("fail"), "host", "wrong values on {}")
    weigh(hosts_with("error"), "host", "checks that broke on {}")
    weigh(len({host for _, hosts in fleet.problems.values() for host in hosts}), "host",
          "a problem with the run on {}")
    weigh(len(fleet.unreadable), "file", "{} could not be read")
    weigh(len(fleet.missing), "host", "{} never reported",
          len(fleet.missing) > policy.allowed_missing)
    weigh(hosts_with("known"), "host", "known defects or waivers on {}", policy.strict)
    weigh(len(outliers), "host", "verdicts unlike those of the peers on {}", policy.strict)
    weigh(sum(not host.cpu_counters_validated for host in fleet.hosts), "host",
          "the CPU's counters were not validated on {}", False)
    return decision
