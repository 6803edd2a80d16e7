# SPDX-License-Identifier: GPL-2.0-only
"""Boot a kernel and run the command that follows -- on it."""
import argparse
import os

from .. import transfer
from ..host import LabError
from ..options import switched_guest
from . import run


def configure(parser: argparse.ArgumentParser) -> None:
    run.configure(parser)
    parser.add_argument("--put", action="append", default=[], metavar="PATH",
                        help="carry a file or a folder in, to the same path; a program that the "
                        "command names by its path goes by itself")
    parser.add_argument("--get", action="append", default=[], metavar="PATH",
                        help="bring a file or a folder back afterwards")


def main(options: argparse.Namespace) -> int:
    if not options.rest:
        raise LabError("exec needs a command after --, such as: -- perfvet list")
    transfer.check_outputs(options.get)
    guest, switches = switched_guest(options)
    program = options.rest[0]
    inputs = list(options.put)
    if "/" in program and os.path.isfile(program) and not transfer.is_provided(program):
        inputs.append(program)
    return transfer.run_remotely(guest, options.rest, inputs, options.get, switches)
