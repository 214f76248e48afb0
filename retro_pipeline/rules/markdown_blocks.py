"""Reads a Markdown text as a flat list of headings, paragraphs, items and rows, each with what stands around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from retro_pipeline.core.limits import LONGEST_INSTRUCTION_LINE

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Kind = Literal["heading", "paragraph", "item", "row"]

_OPENS_AN_ITEM = re.compile(r"・|\d+[.)]\s+")  # Markdown sees no list in these where they follow a line of text
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_WIDEST_TABLE = 60
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "fish", "powershell", "text")


@dataclass(eq=False)
class Block:
    kind: Kind
    text: str
    first: int
    last: int
    headings: tuple["Block", ...] = ()  # the outermost first
    parents: tuple["Block", ...] = ()  # the items that it stands within
    lead: "Block | None" = None  # the paragraph before an item's list
    labels: tuple["Block", ...] = ()  # the paragraph that ends in a colon just before this one
    items: list["Block"] = field(default_factory=list)  # the list that follows it or that it holds
    is_header: bool = False  # a table's first row, which only names the columns
    code: str = ""  # the block of shell commands that follows it


@cache
def _parser(with_tables: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Rules often stand between tags such as <important>, so HTML is text. Inline markup stays as it is written.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).disable(["inline", "text_join"])
    return parser.enable("table") if with_tables else parser


def blocks_of(text: str) -> list[Block]:
    reader = _Reader()
    # Each row is filled up to its table's width, so a very wide one would take seconds.
    with_tables = all(line.count("|") <= _WIDEST_TABLE for line in text.split("\n"))
    for token in _parser(with_tables).parse(text):
        reader.read(token)
    return reader.blocks


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._headings: dict[int, Block] = {}  # by level
        self._items: list[Block | None] = []  # the open list items; None until one has text
        self._lead: Block | None = None
        self._cells: list[str] = []
        self._opened, self._line = "", 0

    def read(self, token: "Token") -> None:
        self._line = token.map[0] + 1 if token.map else self._line
        match token.type:
            case "list_item_open":
                self._items.append(None)
            case "list_item_close":
                self._items.pop()
            case "heading_open" | "paragraph_open" | "th_open" | "td_open":
                self._opened = token.tag
            case "fence" | "code_block" if self.blocks and token.info.strip().lower() in _SHELLS:
                self.blocks[-1].code = self.blocks[-1].code or token.content
            case "tr_close":
                self._add("row", " — ".join(self._cells), self._line, self._line).is_header = self._opened == "th"
                self._cells = []
            case "inline" if self._opened in ("th", "td"):
                self._cells.append(token.content.replace("**", "").strip())
            case "inline" if self._opened == "p":
                for kind, text, first, last in _parts(token.content, self._line):
                    self._add(kind, text, first, last)
            case "inline":
                level = int(self._opened[1])
                self._headings = {above: one for above, one in self._headings.items() if above < level}
                title = " ".join(token.content.replace("**", "").split())
                self._headings[level], self._lead = self._add("heading", title, self._line, self._line), None

    def _add(self, kind: Kind, text: str, first: int, last: int) -> Block:
        parents = tuple(one for one in self._items if one)
        block = Block(kind, text, first, last, tuple(self._headings.values()), parents)
        if kind == "paragraph" and self._items and not self._items[-1]:
            block.kind, block.text, self._items[-1] = "item", _CHECKBOX.sub("", text), block
        if block.kind == "item":
            block.lead = self._lead
            if owner := parents[-1] if parents else self._lead:
                owner.items.append(block)
        elif block.kind == "paragraph" and not parents:
            is_labelled = self.blocks and self.blocks[-1] is self._lead and not self._lead.code
            block.labels = (self.blocks[-1],) if is_labelled and self.blocks[-1].text.endswith(":") else ()
            self._lead = block
        self.blocks.append(block)
        return block


def _parts(paragraph: str, start: int) -> Iterator[tuple[Kind, str, int, int]]:
    """Splits a paragraph where a line is meant as an item or a row, and where it grows too long."""
    kind: Kind = "paragraph"
    text, first, last = "", start, start
    for number, line in enumerate((one.replace("**", "").strip() for one in paragraph.split("\n")), start):
        item, is_a_row = _OPENS_AN_ITEM.match(line), line.startswith("|")
        if text and (item or is_a_row or kind == "row" or len(text) > LONGEST_INSTRUCTION_LINE):
            yield kind, text, first, last
            text = ""
        if is_a_row:
            line = " — ".join(cell.strip() for cell in line.strip("|").split("|")) if re.search(r"\w", line) else ""
        if not text:
            kind, first = "item" if item else "row" if is_a_row else "paragraph", number
        text, last = f"{text} {line[item.end() if item else 0 :]}".strip(), number
    if text:
        yield kind, text, first, last
