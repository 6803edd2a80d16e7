# SPDX-License-Identifier: GPL-2.0-only
"""A report's content, free of any output format. All strings are plain text, never markup."""
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Cell:
    text: str
    tone: str = ""  # a verdict, "advisory" or "zero"
    link: str = ""  # an anchor
    hint: str = ""
    anchor: str = ""


@dataclass
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    heat_map: bool = False


@dataclass
class Entry:
    """One finding: a headline, then what backs it."""
    title: str
    tone: str = ""
    lines: Sequence[str] = ()
    table: Table | None = None
    hosts: Sequence[str] = ()


@dataclass
class Section:
    title: str
    blocks: list["Block"] = field(default_factory=list)
    anchor: str = ""
    folded: bool = False
    html_only: bool = False
    tone: str = ""


Block = str | Table | Entry | Section


@dataclass
class Document:
    title: str
    summary: str
    sections: list[Section]
    conclusion: Entry


def text_of(cell: str | Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def printable(text: str) -> str:
    """Spells out what could steer a terminal, break a line or reorder the text around it."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
