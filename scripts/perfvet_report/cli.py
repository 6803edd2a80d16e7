# SPDX-License-Identifier: GPL-2.0-only
"""The command line of perfvet-report."""
import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from . import html_output
from .compare import compare
from .compare_page import compare_page
from .decision import Policy, decide
from .document import Document, printable
from .fleet import digest
from .fleet_page import fleet_page
from .folder import read_host_list, scan
from .patterns import outliers
from .plain_output import Markdown, Text
from .result import BadInput

EXIT_GOOD, EXIT_BAD, EXIT_TROUBLE = 0, 1, 2
RENDERERS: dict[str, Callable[[Document], str]] = {"markdown": Markdown().render,
                                                   "html": html_output.render}


def percentage(text: str) -> float:
    if not 0 <= (value := float(text.removesuffix("%"))) <= 100:
        raise ValueError(text)
    return value / 100


def allowance(text: str) -> Callable[[int], int]:
    """A number of hosts, or a percentage of the fleet."""
    if text.endswith("%"):
        share = percentage(text)
        return lambda hosts: int(round(share * hosts, 6))
    if (number := int(text)) < 0:
        raise ValueError(text)
    return lambda hosts: number


def run_compare(arguments: argparse.Namespace) -> tuple[Document, int]:
    comparison = compare(arguments.old, arguments.new, arguments.drift)
    code = EXIT_BAD if comparison.regressions else EXIT_TROUBLE if comparison.unreadable \
        else EXIT_GOOD
    return compare_page(comparison, arguments.old, arguments.new), code


def run_fleet(arguments: argparse.Namespace) -> tuple[Document, int]:
    expected = read_host_list(arguments.hosts) if arguments.hosts else []
    fleet = digest(scan(arguments.folder), expected)
    odd = [outlier for group in fleet.groups.values() for outlier in outliers(group)]
    allowed = arguments.allow_missing(len(fleet.hosts) + len(fleet.missing))
    decision = decide(fleet, odd, Policy(arguments.strict, allowed))
    page = fleet_page(fleet, odd, decision, details=bool(arguments.html))
    return page, EXIT_GOOD if decision.go else EXIT_BAD


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="perfvet-report", description="Compares perfvet results, and judges a fleet by them.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(name: str, summary: str, exits: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, allow_abbrev=False,
                                      description=f"{summary.capitalize()}. {exits}")
        command.add_argument("--markdown", metavar="FILE",
                             help="also write Markdown; - prints it instead of the text")
        command.add_argument("--html", metavar="FILE",
                             help="also write a self-contained page; - prints it instead")
        return command

    command = add_command("compare", "show what changed between two results or folders",
                          "Exits with 1 on a regression, and with 2 on bad input.")
    command.add_argument("old", metavar="OLD", type=Path, help="a result file, or a folder of them")
    command.add_argument("new", metavar="NEW", type=Path, help="likewise")
    command.add_argument("--drift", metavar="PERCENT", type=percentage, default=0.5,
                         help="list values that moved by more than this share of their expected "
                              "range (default: 50)")
    command.set_defaults(run=run_compare)

    command = add_command("fleet", "judge the results of many hosts",
                          "Exits with 0 for go, 1 for no-go, and 2 on bad usage.")
    command.add_argument("folder", metavar="DIR", type=Path,
                         help="a folder of results, or one result file")
    command.add_argument("--hosts", metavar="FILE", type=Path,
                         help="the hosts that should have reported, one on each line")
    command.add_argument("--allow-missing", metavar="N", type=allowance, default="0",
                         help="go even if N hosts, or N%% of them, never reported (default: 0)")
    command.add_argument("--strict", action="store_true",
                         help="no-go also for known defects, waivers and hosts unlike their peers")
    command.set_defaults(run=run_fleet)
    return parser


def verify_outputs(targets: list[str]) -> None:
    if len(set(targets)) < len(targets):
        raise BadInput(f"--markdown and --html both name {targets[0]}")
    for target in targets:
        path = Path(target)
        if path.suffix.lower() == ".json":
            raise BadInput(f"will not write a report to {target}, which is named like a result")
        if path.is_dir() or not path.parent.is_dir():
            raise BadInput(f"cannot write '{target}': "
                           + ("it is a folder" if path.is_dir() else "no such folder"))


def write_whole(path: Path, text: str) -> None:
    """A failed write leaves an earlier report as it was."""
    direct = path.is_symlink() or (path.exists() and not path.is_file())
    partial = path if direct else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_text(text, encoding="utf-8")
        if not direct:
            partial.replace(path)
    except OSError as cause:
        if not direct and partial.exists():
            partial.unlink()
        raise BadInput(f"cannot write {path}: {cause.strerror}") from None


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Parsed results hold no cycles, and looking for some would take a third of the time.
    gc.disable()
    arguments = make_parser().parse_args()
    outputs = {name: target for name in RENDERERS
               if (target := getattr(arguments, name)) is not None}
    try:
        verify_outputs(list(outputs.values()))
        document, code = arguments.run(arguments)
        shown = next((RENDERERS[name] for name in outputs if outputs[name] == "-"), Text().render)
        sys.stdout.buffer.write(shown(document).encode())
        sys.stdout.flush()
        for name, target in outputs.items():
            if target != "-":
                write_whole(Path(target), RENDERERS[name](document))
    except (BadInput, OSError) as cause:
        print(f"perfvet-report: {printable(str(cause))}", file=sys.stderr)
        return EXIT_TROUBLE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return int(code)
