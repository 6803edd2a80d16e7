# SPDX-License-Identifier: GPL-2.0-only
"""One page that needs no other file and runs no script."""
import html
from pathlib import Path

from .document import Block, Cell, Document, Entry, Section, Table, printable
from .wording import count, some

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
HOSTS_IN_VIEW = 5
BLOCKS_IN_VIEW = 8
ROWS_IN_VIEW = 6


def escape(text: str) -> str:
    return html.escape(printable(text))


def attributes(**values: str) -> str:
    return "".join(f' {name.rstrip("_")}="{escape(value)}"' for name, value in values.items()
                   if value)


def fold(summary: str, body: str, tone: str = "") -> str:
    return (f"<details><summary{attributes(class_=tone)}>{escape(summary)}</summary>"
            f"{body}</details>\n")


def render_cell(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return f"<td>{escape(cell)}"
    text = escape(cell.text)
    if cell.link:
        text = f'<a href="#{escape(cell.link)}">{text}</a>'
    return f"<td{attributes(class_=cell.tone, title=cell.hint, id=cell.anchor)}>{text}"


def render_table(table: Table) -> str:
    head = "".join(f'<th scope="col"><span>{escape(text)}</span>' for text in table.headers)
    body = "".join(f"<tr>{''.join(map(render_cell, row))}\n" for row in table.rows)
    return (f'<div class="scroll" tabindex="0"><table{" class=heat" if table.heat_map else ""}>'
            f"<thead><tr>{head}<tbody>\n{body}</table></div>\n")


def render_entry(entry: Entry) -> str:
    body = "".join(f"<p>{escape(line)}</p>" for line in entry.lines)
    if len(entry.hosts) > HOSTS_IN_VIEW:
        body += fold(f"on {some(entry.hosts, HOSTS_IN_VIEW)}",
                     f"<p>{escape(', '.join(entry.hosts))}</p>")
    elif entry.hosts:
        body += f"<p>on {escape(', '.join(entry.hosts))}</p>"
    if entry.table:
        rows, table = len(entry.table.rows), render_table(entry.table)
        body += fold(count(rows, "row"), table) if rows > ROWS_IN_VIEW else table
    return (f'<div class="entry {escape(entry.tone)}"><p class="title">{escape(entry.title)}</p>'
            f"{body}</div>\n")


def render_section(section: Section, level: int) -> str:
    parts = [render_block(block, level + 1) for block in section.blocks]
    if len(parts) > BLOCKS_IN_VIEW + 1 and isinstance(section.blocks[-1], Entry):
        rest = parts[BLOCKS_IN_VIEW:]
        parts[BLOCKS_IN_VIEW:] = [fold(f"{len(rest):,} more", "".join(rest))]
    # A browser opens the folds around an anchor that it goes to.
    body = f"<div{attributes(id=section.anchor)}>{''.join(parts)}</div>"
    if section.folded:
        return fold(section.title, body, section.tone)
    return f"<section><h{level}>{escape(section.title)}</h{level}>\n{body}</section>\n"


def render_block(block: Block, level: int) -> str:
    if isinstance(block, Section):
        return render_section(block, level) if block.blocks else ""
    if isinstance(block, Table):
        return render_table(block)
    if isinstance(block, Entry):
        return render_entry(block)
    return f"<p>{escape(block)}</p>\n"


def render(document: Document) -> str:
    style = Path(__file__).with_name("page.css").read_text()
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(document.conclusion.title)} - {escape(document.title)}</title>
<style>{style}</style>
<header><h1>{escape(document.title)}</h1><p>{escape(document.summary)}</p>
{render_entry(document.conclusion)}</header>
<main>{"".join(render_block(section, 2) for section in document.sections)}</main>
</html>
"""
