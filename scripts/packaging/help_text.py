# SPDX-License-Identifier: GPL-2.0-only
"""Reads a program's commands and options from its --help, so that nothing else need list them."""
import os
import re
import subprocess
from typing import NamedTuple

# Only argparse's lists of arguments have these headings.
PLAIN_HEADINGS = ("options:", "positional arguments:")


class Item(NamedTuple):
    """An indented term with its explanation."""
    term: str
    text: str

    @property
    def flags(self) -> list[str]:
        return re.findall(r"(?:^|, )(--?[\w-]+)", self.term)

    @property
    def value(self) -> str:
        """The name of what the option takes, if anything."""
        return "".join(self.term.split(", ")[-1].split(maxsplit=1)[1:])

    @property
    def choices(self) -> list[str]:
        words = re.split(r"[|,]", self.value.strip("{}"))
        return words if all(re.fullmatch(r"[a-z0-9_-]+", word) for word in words) else []


class Command(NamedTuple):
    name: str
    summary: str
    synopsis: list[str]
    body: list[str | Item]

    @property
    def options(self) -> list[Item]:
        return [each for each in self.body if isinstance(each, Item) and each.flags]


def ask(*command: str) -> str:
    # argparse then keeps each explanation on one line.
    return subprocess.run([*command, "--help"], check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "COLUMNS": "1000", "NO_COLOR": "1"}).stdout


def parse_body(text: str) -> list[str | Item]:
    body: list[str | Item] = []
    # An item goes on in lines that are indented further; a paragraph in lines that are not at all.
    for item, _, paragraph in re.findall(r"^(( +)\S.*(?:\n\2 {3,}\S.*)*)|^(\S.*(?:\n\S.*)*)", text,
                                         re.MULTILINE):
        if item:
            term, *rest = re.split(r"\s{2,}", item.strip())
            body.append(Item(term, " ".join(rest)))
        elif paragraph not in PLAIN_HEADINGS:
            body.append(" ".join(paragraph.split()))
    return body


def read_command(program: str, name: str, summary: str) -> Command:
    # The usage goes on in indented lines. The description may follow without a blank one.
    usage, rest = re.split(r"\n(?! )", ask(program, name), maxsplit=1)
    start = os.path.basename(program)
    forms = " ".join(usage.split()[1:]).split(f"{start} {name}")[1:]
    return Command(name, summary, [f"{start} {name}{form}".strip() for form in forms],
                   parse_body(rest))


def read_commands(program: str) -> list[Command]:
    commands = [read_command(program, each.term, each.text) for each in parse_body(ask(program))
                if isinstance(each, Item) and re.fullmatch(r"[a-z][a-z-]*", each.term)]
    if not commands:
        raise SystemExit(f"{program} --help lists no commands")
    return commands
