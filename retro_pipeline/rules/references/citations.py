"""Places each name that a standing statement mentions in its file: on its line, and under its headings."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.files import read_text
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.records.rules import WrittenRule
from retro_pipeline.rules.references.mentions import Mention, folders_in, mentions_in, whole_name

_LONGEST_BLOCK = 30  # lines
_HEADING = re.compile(r"(#{1,6}) ")
_WORD = re.compile(r"[\w./-]+")
# A template's or a fixture's instructions describe the project that is made from it.
_IS_FOR_ANOTHER_PROJECT = re.compile(r"(?:^|[/_-])(?:examples?|templates?|fixtures?|testdata|vendor|third_party)/")
_ITEM = re.compile(r"\s*(?:[-*+] |\d+[.)] |\|)")


@dataclass(frozen=True)
class Citation:
    rule: WrittenRule
    mention: Mention
    line: int
    line_text: str
    folders: tuple[str, ...]  # those that the name may be relative to, the likeliest first

    @property
    def places(self) -> list[str]:
        """Returns the paths from the project's root that the name may stand for."""
        return [posixpath.normpath(posixpath.join(folder, self.mention.name)) for folder in self.folders]


def citations_of(root: Path, rules: Sequence[WrittenRule]) -> Iterator[Citation]:
    for path, own in grouped_by([one for one in rules if "`" in one.text or "/" in one.text], "path").items():
        if _IS_FOR_ANOTHER_PROJECT.search(path):
            continue
        lines = _lines_of(root / path)
        above = _lines_above(lines)
        for rule in (one for one in own if 0 < one.line <= len(lines)):
            headings, leads = above[rule.line - 1]
            for mention in mentions_in(rule.text, [*headings[-1:], *leads]):
                if (index := _index_of(mention.name, lines, rule.line - 1)) is not None:
                    spoken_of = folders_in([lines[index].partition(mention.name)[0], *leads[::-1], *headings[::-1]])
                    folders = dict.fromkeys([*spoken_of, posixpath.dirname(path), ""])
                    yield Citation(rule, mention, index + 1, lines[index], tuple(folders))


def named_places(root: Path, path: str) -> set[str]:
    """Returns every path that an instruction file may be naming. It is rough, so as to be quick."""
    places, folders = set[str](), {"", posixpath.dirname(path)}
    spoken_of: list[str] = []
    for line in _lines_of(root / path):
        if line.startswith("#"):
            spoken_of = folders_in([line]) or spoken_of
        if "`" in line or "/" in line:
            names = [word.rstrip(".") for word in _WORD.findall(line) if "/" in word or "." in word[:-1]]
            places.update(f"{folder}/{name}".lstrip("/") for name in names for folder in (*folders, *spoken_of))
    return places


def _lines_of(path: Path) -> list[str]:
    try:
        return read_text(path).split("\n")
    except (OSError, ValueError):
        return []  # the step that reads the statements has warned of it


def _index_of(name: str, lines: Sequence[str], first: int) -> int | None:
    near = enumerate(lines[first : first + _LONGEST_BLOCK], first)
    return next((index for index, line in near if name in line and whole_name(name).search(line)), None)


def _lines_above(lines: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """Returns, for each line, its headings and the lines that introduce it: a list's lead and its parent items."""
    found, is_fenced = [], False
    headings: dict[int, str] = {}
    leads: dict[int, str] = {}  # by indentation
    for line in lines:
        bare = line.strip()
        is_fenced ^= bare.startswith(("```", "~~~"))
        depth = len(line) - len(line.lstrip())
        if is_fenced or not bare:
            pass
        elif heading := _HEADING.match(line):
            headings = {level: text for level, text in headings.items() if level < len(heading[1])}
            headings[len(heading[1])], leads = line, {}
        elif _ITEM.match(line):
            leads = {own: text for own, text in leads.items() if own < depth} | {depth: line}
        elif not depth:
            leads = {-1: line} if bare.rstrip("*").endswith((":", "：")) else {}
        found.append(([*headings.values()], [text for text in leads.values() if text is not line]))
    return found
