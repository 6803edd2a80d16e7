# SPDX-License-Identifier: GPL-2.0-only
"""Runs perfvet on other kernels, in QEMU."""
import argparse
import signal
import sys
from types import FrameType

from .commands import execute, run
from .host import LabError, say

COMMANDS = {"run": run, "exec": execute}


def unwind(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="perfvet-lab", description=__doc__, allow_abbrev=False)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.configure(subparsers.add_parser(name, help=module.__doc__, allow_abbrev=False,
                                               description=module.__doc__))
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:end])
    options.rest = arguments[end + 1:]

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, unwind)
    command = COMMANDS[options.command]
    try:
        return int(command.main(options))
    except LabError as error:
        say(str(error))
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return int(getattr(command, "ERROR_STATUS", 2))
