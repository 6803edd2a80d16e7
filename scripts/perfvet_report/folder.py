# SPDX-License-Identifier: GPL-2.0-only
"""Finds the results in a folder, and the traces of hosts that sent none."""
import os
from dataclasses import dataclass, field
from pathlib import Path

from .result import BadInput


@dataclass
class Folder:
    results: dict[str, Path] = field(default_factory=dict)  # by path within, without ".json"
    missing: dict[str, str] = field(default_factory=dict)  # host: why, from HOST.missing
    unreadable: list[str] = field(default_factory=list)

    def add(self, path: Path, name: str) -> None:
        stem, suffix = os.path.splitext(name)
        if suffix.lower() not in (".json", ".missing"):
            return
        if not path.is_file():
            self.unreadable.append(f"{path}: not a regular file")
        elif suffix.lower() == ".json":
            self.results[name if stem in self.results else stem] = path
        else:
            try:
                with path.open(errors="replace") as stream:
                    self.missing[stem] = " ".join(stream.read(500).split()) or "no reason given"
            except OSError as cause:
                self.missing[stem] = str(cause)


def scan(top: Path) -> Folder:
    """A single file counts as a folder that holds only it."""
    if not top.exists():
        raise BadInput(f"{top}: no such file or folder")
    if not top.is_dir():
        return Folder({top.stem: top})
    folder = Folder()
    for parent, children, names in os.walk(top, onerror=lambda cause: folder.unreadable.append(
            f"{cause.filename}: {cause.strerror}")):
        children[:] = sorted(child for child in children if not child.startswith("."))
        within = os.path.relpath(parent, top)
        for name in sorted(names):
            if not name.startswith("."):
                folder.add(Path(parent, name), name if within == "." else f"{within}/{name}")
    if not (folder.results or folder.missing or folder.unreadable):
        raise BadInput(f"{top}: no result files (*.json) in this folder")
    return folder


def read_host_list(path: Path) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as cause:
        raise BadInput(f"{path}: {cause.strerror}") from None
    except UnicodeError:
        raise BadInput(f"{path}: not UTF-8 text") from None
    names = []
    for number, line in enumerate(lines, 1):
        words = line.partition("#")[0].split()
        if len(words) > 1:
            raise BadInput(f"{path}:{number}: expected one host name, found '{line.strip()}'")
        names += words
    if not names:
        raise BadInput(f"{path}: lists no hosts")
    return names
