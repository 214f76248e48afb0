"""Cuts a command's output down to the part that tells how it went."""

import re
from functools import cache, lru_cache

from retro_pipeline.core.diagnosis.known_errors import SHELL_ERRORS
from retro_pipeline.core.diagnosis.output_lines import (
    gap,
    line_count,
    plain,
    shortened,
    without_colours,
    without_task_prefix,
)
from retro_pipeline.core.diagnosis.toolchains import SIGNALS, names_of_kind, patterns
from retro_pipeline.core.lazy_re import lazy

# Between this many lines at either end, only those with a cue are looked at.
_LINES_AT_AN_END, _MOST_WITH_CUES = 400, 4000
_CUE = lazy(r"fail|error|exit|issue|panic|not ok|✖|\.go:|rc=|not recog")
_RULERS = tuple(character * 16 for character in "=-_.─━⎯* ")
_RULER = lazy(r"([=\-_.─━⎯* ])\1{15,}+")
# Most long outputs are source code, diffs, searches or JSON, whose lines need no closer look.
_CODE = lazy(r'\+[^+]|\d+[:→-]\D|"\w+":|// |.*[{(\[,;]$')
_EXIT_CODE = (
    r"(?i:.{0,40}?(?<![a-z])(?:exit(?:ed)?(?:[ _-]?(?:code|status))?|rc|ec|ret|code|status|result)"
    r"\W{1,3}-?\d{1,3}\W{0,5}$)"
)
# What a command may have echoed to mark its parts or their results, and a script's banner.
_MARKS = (r"-?\d{1,3}$", r"[=#*-]{2,} ?\w.{0,60}$", r"-{3}$", r"> \S+@\S* [\w:.-]+", r"[\w -]{1,30}[:=] ?\d{1,3}$")
_WORD_OF_RESULT = r"(?i:[\w :✓✅❌-]{0,40}\b(?:ok|pass(?:ed)?|fail(?:ed)?|success|clean|done)\W{0,3}$)"
_TROUBLE = (
    r"(?:E )?[\w.]*(?:Error|Exception)\b|(?i:fatal|error|panic)\b|CONFLICT \("
    r"|\S+\.\w{1,6}:\d+:|--> \S+:\d|[^\s/]*+/\S+\.\w{1,4}$"
)
_FAILURE, _RESULT, _NAME, _MARK, _CONTEXT = range(5)
_GAP_LENGTH = len(gap(1000)) + 1


def telling_part(output: str, limit: int) -> str:
    """Returns at most `limit` characters: both ends, and the lines between that tell of results, without colours.

    Each gap has a mark with its number of lines. An excerpt with more output after it can be cut again.
    """
    text = without_colours(output)
    if len(text) <= limit:
        return text
    lines = text.rstrip("\n").split("\n")
    excerpt = _Excerpt(lines, limit - 1)
    ranked = _telling_lines(lines)
    excerpt.take([len(lines) - 1, 0], 1)
    # One line of each sort comes before a second of any, so that many failed tests do not crowd out the summary.
    excerpt.take(_interleaved(ranked[_FAILURE] + ranked[_RESULT], 0, 1), 0.85)
    excerpt.take(_interleaved(ranked[_RESULT], 1, 4), 0.85)
    excerpt.take(_interleaved(ranked[_MARK], 0, 6), 0.7)
    excerpt.take(list(range(len(lines) - 2, 0, -1))[:3], 0.8, stops=True)
    excerpt.take(_interleaved(ranked[_NAME] + ranked[_FAILURE], 0, 12), 0.8)
    excerpt.take(_interleaved(ranked[_CONTEXT], 0, 6), 0.85)
    excerpt.take(range(len(lines) - 2, 0, -1), (1 + excerpt.share_used) / 2, stops=True)
    excerpt.take(range(1, len(lines)), 1, stops=True)
    excerpt.take(range(len(lines) - 2, 0, -1), 1, stops=True)
    return (excerpt.text() + "\n" * text.endswith("\n"))[-limit:] if limit > 0 else ""


class _Excerpt:
    def __init__(self, lines: list[str], limit: int) -> None:
        self.lines, self.limit = lines, max(1, limit)
        self.kept: dict[int, str] = {}
        self.length = _GAP_LENGTH

    @property
    def share_used(self) -> float:
        return self.length / self.limit

    def take(self, indices: "list[int] | range", share: float, stops: bool = False) -> None:
        """Adds those of the lines that fit within this share of the limit. `stops` ends at the first that does not."""
        for index in (index for index in indices if index not in self.kept):
            line = self.lines[index]
            if len(self.lines) > 2:
                line = shortened(line, 2000).rstrip()
                if any(ruler in line for ruler in _RULERS):
                    line = _RULER.sub(r"\1" * 8, line)
                line = shortened(line, min(300, self.limit // 3))
            else:
                line = shortened(line, self.limit // len(self.lines) - _GAP_LENGTH - 2)
            closed = sum(one in self.kept or not 0 <= one < len(self.lines) for one in (index - 1, index + 1))
            cost = len(line) + 1 + (1 - closed) * _GAP_LENGTH
            if self.length + cost <= share * self.limit:
                self.kept[index], self.length = line, self.length + cost
            elif stops:
                return

    def text(self) -> str:
        parts, previous = [], -1
        for index in [*sorted(self.kept), len(self.lines)]:
            if index > previous + 1:
                parts.append(gap(line_count(self.lines[previous + 1 : index])))
            if index in self.kept:
                parts.append(self.kept[index])
            previous = index
        return "\n".join(parts)


def _telling_lines(lines: list[str]) -> list[list[list[int]]]:
    """Returns, for each rank, the numbers of the lines of each sort. Lines that one pattern matches are of one sort."""
    rank_of = _any_telling_line()[1]
    indices = list(range(len(lines)))
    if len(lines) > 2 * _LINES_AT_AN_END:
        cued = [
            index for index in indices[_LINES_AT_AN_END:-_LINES_AT_AN_END] if _CUE.search(lines[index][:300].lower())
        ]
        cued = cued if len(cued) <= _MOST_WITH_CUES else cued[: _MOST_WITH_CUES // 2] + cued[-_MOST_WITH_CUES // 2 :]
        indices[_LINES_AT_AN_END:-_LINES_AT_AN_END] = cued
    sorts: dict[int, list[int]] = {}
    for index in indices:
        if sort := _sort_of(plain(lines[index])):
            sorts.setdefault(sort, []).append(index)
    ranked: list[list[list[int]]] = [[] for _ in range(_CONTEXT + 1)]
    for sort, members in sorted(sorts.items()):
        ranked[rank_of[sort]].append(members)
    return ranked


@lru_cache(maxsize=4096)
def _sort_of(line: str) -> int:
    """Returns the group of the first pattern that matches, with or without a task's prefix; else 0."""
    if not line or (_CODE.match(line) and not _CUE.search(line.lower())):
        return 0
    forms = (line, rest) if (rest := without_task_prefix(line)) else (line,)
    return min((found.lastindex or 0 for form in forms if (found := _any_telling_line()[0].match(form))), default=0)


def _interleaved(sorts: list[list[int]], first: int, end: int) -> list[int]:
    """Interleaves the lines of the sorts. Of each sort the last line comes first, and then the others in order."""
    return [members[turn - 1] for turn in range(first, end) for members in sorts if turn < len(members)]


@cache
def _any_telling_line() -> tuple[re.Pattern[str], dict[int, int]]:
    """Returns one expression whose last group tells which pattern matched, and the rank of each such group."""
    every = names_of_kind(None)
    by_rank = (
        (_FAILURE, patterns(every, *SIGNALS[:-2])),
        (_RESULT, [*patterns(every, *SIGNALS[-2:]), _EXIT_CODE]),
        (_NAME, patterns(every, "rule")),
        (_FAILURE, [f".*{re.escape(cue)}" for known in SHELL_ERRORS for cue in known.cues]),
        (_MARK, [*_MARKS, _WORD_OF_RESULT]),
        (_CONTEXT, [_TROUBLE]),
    )
    ranks = [rank for rank, sources in by_rank for _ in sources]
    sources = [source for _, some in by_rank for source in some]
    pattern = re.compile("|".join(f"(?:{source})(?P<sort{number}>)" for number, source in enumerate(sources)))
    return pattern, {pattern.groupindex[f"sort{number}"]: rank for number, rank in enumerate(ranks)}
