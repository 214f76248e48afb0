"""Turns one version of the instruction files into statements, and parses no section of a file twice."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.masking import mask, without_private_keys
from retro_pipeline.core.text import clip, digest
from retro_pipeline.records.rules import Origin
from retro_pipeline.rules.imports import FRONT_MATTER
from retro_pipeline.rules.loading import CODEX, POLICY, InstructionFile
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.sources.policy_file import parse_policy

_HEADING = re.compile(r"(#{1,6}) ")
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})(.*)")
_MOST_OF_A_FILE, _LONGEST_TEXT = 2000, 600


class Sentence(NamedTuple):
    text: str
    is_rule: bool
    check: dict[str, Any] | None
    line: int  # within its section


class FileVersion(NamedTuple):
    path: str
    origin: Origin
    agents: tuple[str, ...]
    applies_to: tuple[str, ...]
    sections: list[tuple[str, int]]  # the key of each, and what to add to its lines
    problem: str | None
    last_line_for_codex: int | None = None


class Statement(NamedTuple):
    text: str
    is_rule: bool
    check: dict[str, Any] | None
    origin: Origin
    agents: tuple[str, ...]
    applies_to: tuple[str, ...]
    path: str
    line: int

    @property
    def key(self) -> tuple[str, Origin, tuple[str, ...]]:
        """Returns the key that identifies a statement, in however many files it stands."""
        return self.text, self.origin, self.applies_to


Sections = dict[str, list[Sentence]]


def parsed(file: InstructionFile, known: Sections) -> FileVersion:
    """Parses the file, and adds its new sections to `known`.

    A commit changes few of them, and parsing is most of the work.
    """
    sections, problem = [], file.problem
    try:
        for text, offset in [(file.text, 0)] if file.origin == "policy" else _sections(file.text):
            if (key := digest(file.origin == "policy", text, length=12)) not in known:
                known[key] = list(_constraints(text) if file.origin == "policy" else _sentences(text))
            sections.append((key, offset))
    except (ValueError, RetroError) as error:
        sections, problem = [], str(error)
    return FileVersion(
        file.path, file.origin, file.agents, file.applies_to, sections, problem, file.last_line_for_codex
    )


def statements_of(files: Iterable[FileVersion], known: Sections) -> list[Statement]:
    found: dict[object, Statement] = {}
    for path, origin, readers, applies_to, sections, _, last_for_codex in files:
        own = [(sentence, offset) for key, offset in sections for sentence in known[key]]
        for (text, is_rule, check, line), offset in own[:_MOST_OF_A_FILE]:
            is_past_codex = last_for_codex is not None and line + offset > last_for_codex
            agents = tuple(one for one in readers if not (is_past_codex and one == CODEX))
            one = Statement(text, is_rule, check, origin, agents, applies_to, path, line + offset)
            if (first := found.setdefault(one.key, one)).agents != agents:
                found[one.key] = first._replace(agents=tuple(sorted({*first.agents, *agents})))
    return list(found.values())


def stated_texts(file: InstructionFile) -> list[str]:
    known: Sections = {}
    return [one.text for one in statements_of([parsed(file, known)], known)]


def _sentences(text: str) -> Iterator[Sentence]:
    return (Sentence(one.text, one.is_rule, one.check, one.line) for one in parse_instructions(text, ""))


def _constraints(text: str) -> Iterator[Sentence]:
    stated, lines = parse_policy(text, Path(POLICY)), text.split("\n")
    if not (first := stated.lines.get(("intent", "constraints"))):
        return
    for constraint in stated.policy.intent.constraints:
        words = " ".join(constraint.split())
        line = next((at for at, one in enumerate(lines[first - 1 :], first) if words[:40] in one), first)
        shown = clip(mask(words), _LONGEST_TEXT)
        yield Sentence(shown, True, next((one.check for one in _sentences(shown) if one.check), None), line)


@lru_cache(maxsize=64)
def _sections(text: str) -> list[tuple[str, int]]:
    """Cuts the text at its headings. Each part keeps the front matter and the headings above it, which bear on it."""
    text = without_private_keys(text).replace("\xa0", " ")  # Markdown takes no other space after `#` or `-`
    front = found[0].splitlines() if (found := FRONT_MATTER.match(text)) else []
    lines, start = text.split("\n"), len(front)
    above: dict[int, str] = {}
    context, sections = front, []
    for number, level in [*_headings(lines, start), (len(lines), 0)]:
        if number > start:
            sections.append(("\n".join([*context, *lines[start:number]]), start - len(context)))
        above = {depth: heading for depth, heading in above.items() if depth < level}
        context, start = [*front, *above.values()], number
        if level:
            above[level] = lines[number]
    return sections


def _headings(lines: list[str], start: int) -> Iterator[tuple[int, int]]:
    """Yields the index and the level of each heading that is outside code and comments."""
    fence, is_in_comment = "", False
    for number, line in enumerate(lines[start:], start):
        mark = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence:
            fence = "" if mark and mark[1].startswith(fence) and not mark[2].strip() else fence
        elif is_in_comment or "<!--" in line:
            opened, closed = line.rfind("<!--"), line.rfind("-->")
            is_in_comment = opened > closed or (is_in_comment and closed < 0)
        elif mark:
            fence = mark[1]
        elif heading := _HEADING.match(line):
            yield number, len(heading[1])
