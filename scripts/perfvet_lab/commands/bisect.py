# SPDX-License-Identifier: GPL-2.0-only
"""For `git bisect run`: build this tree, boot it, and judge it by one check."""
import argparse

from .. import transfer
from ..guest import BootError, run_command
from ..host import LabError, say
from ..job import Outcome, Step
from ..kbuild import BuildError
from ..options import add_guest_options, add_tree_options, guest_from
from .run import files_named

GOOD, BAD, SKIP = 0, 1, 125
# Makes git stop. It would take any lower code for a verdict on the commit.
ERROR_STATUS = 255


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("check", metavar="CHECK", help="an id, or a glob")
    parser.add_argument("--kernel", default=".", help="default: the current folder")
    parser.add_argument("--find-fix", action="store_true",
                        help="swap the codes for good and bad, to find the commit that mends")
    add_guest_options(parser)
    add_tree_options(parser)


def judge(outcome: Outcome) -> int:
    if outcome.checks_with("fail", "known", "error") or any(
            incident.checks for incident in outcome.incidents):
        return BAD
    if outcome.status is None:
        return SKIP
    if not outcome.verdicts:
        raise LabError("perfvet ran no check")
    return GOOD if outcome.checks_with("pass") else SKIP


def main(options: argparse.Namespace) -> int:
    inputs, outputs = files_named(options.rest)
    if outputs:
        raise LabError("bisect brings back no files: use `perfvet-lab run` for those")
    try:
        guest = guest_from(options, options.kernel)
        step = Step(run_command(["--invasive", options.check, *options.rest]),
                    str(transfer.in_guest(".")))
        session = guest.boot([step], transfer.files_to_carry(inputs, guest.arch), transfer.pass_on)
    except (BuildError, BootError) as error:
        say(f"{error}\nThis commit cannot be tested.")
        return SKIP
    transfer.report_incidents(session)
    verdict = judge(session.console.current)
    say({GOOD: "this commit passes", BAD: "this commit fails",
         SKIP: "this commit cannot be tested"}[verdict])
    return {GOOD: BAD, BAD: GOOD, SKIP: SKIP}[verdict] if options.find_fix else verdict
