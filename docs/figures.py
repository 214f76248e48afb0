"""Fills the marked places in the manual with the figures that the benchmarks saved in `benchmarks/results/`.

    <!--table:PART/TITLE--> ... <!--/table-->          a whole table, under its title
    <!--PART/TITLE/ROW/COLUMN--> ... <!--/-->          one cell; a row goes by its first cell

Names are written in lower case, with one hyphen for each run of spaces and punctuation, and `*` stands for any text.
Each must match exactly one title, row or column.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from benchmarks.results import Table, saved_tables

_TABLE = re.compile(r"(<!--table:(\w+)/([^/>\s]+)-->)(?:(?!<!--).)*(<!--/table-->)", re.DOTALL)
_CELL = re.compile(r"(<!--(\w+)/([^/>\s]+)/([^/>\s]+)/([^/>\s]+)-->)[^<]*(<!--/-->)")
_MARKER = re.compile(r"<!--\S*/\S*?-->")
# Markdown takes a line that begins with a comment for raw HTML, and would end the paragraph there.
_OPENS_A_LINE = re.compile(r"^ *(?:[-*] |\d+\. )?<!--\w+/.*?-->", re.MULTILINE)


@dataclass
class FilledPage:
    text: str
    shown: set[tuple[str, str]] = field(default_factory=set)  # the part and the title of each table that it draws on
    problems: list[str] = field(default_factory=list)


def fill(text: str) -> FilledPage:
    """Returns the page with current figures. A place that cannot be filled keeps its text, and is a problem."""
    page = FilledPage(text)

    def replacement(found: re.Match[str]) -> str:
        opening, part, title, *cell, closing = found.groups()
        try:
            table = _table(part, title)
            content = _cell(table, *cell) if cell else f"\n\n**{table.title}**\n\n{table.markdown}\n\n"
        except LookupError as error:
            page.problems.append(f"{opening}: {error}")
            return found[0]
        page.shown.add((part, table.title))
        return opening + content + closing

    page.text = _CELL.sub(replacement, _TABLE.sub(replacement, text))
    stray = _MARKER.findall(_CELL.sub("", _TABLE.sub("", text)))
    page.problems += [f"{marker}: it is malformed, or lacks its other end" for marker in stray]
    page.problems += [f"{marker}: a cell must not begin a line" for marker in _OPENS_A_LINE.findall(text)]
    return page


def _table(part: str, title: str) -> Table:
    if not (tables := list(saved_tables(part).values())):
        raise LookupError(f"nothing is saved for {part}; run that benchmark with `--only {part} --save`")
    return tables[_index_of("table", title, [one.title for one in tables])]


def _cell(table: Table, row: str, column: str) -> str:
    header, *rows = table.cells
    return rows[_index_of("row", row, [one[0] for one in rows])][_index_of("column", column, header)]


def _index_of(kind: str, pattern: str, names: Sequence[str]) -> int:
    slugs = [re.sub(r"[\W_]+", "-", name.lower()).strip("-") for name in names]
    matches = [index for index, slug in enumerate(slugs) if fnmatchcase(slug, pattern)]
    if len(matches) != 1:
        raise LookupError(f"{pattern} must match one {kind}, and matches {len(matches)} of: {', '.join(slugs)}")
    return matches[0]
