"""Tells what became of each line that a session wrote, from the versions of the repository's files."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from retro_pipeline.metrics.kept_code.file_versions import FileVersions
from retro_pipeline.metrics.kept_code.matching import Line, Text

# Another file has taken over lines if it has half of those that are missing, or a fifth and at least five. Fewer are
# boilerplate that it would have had anyway. Of lines that had landed, three suffice: a file may be split into many.
_MOST, _SOME, _FEWEST_OF_SOME, _FEWEST_LANDED = 0.5, 0.2, 5, 3


class Fate(IntEnum):
    """Says where a written line was found. If several apply, the lowest value counts."""

    THERE_BEFORE = 0
    KEPT = 1
    REWRITTEN = 2
    ON_BRANCH = 3
    NEVER_COMMITTED = 4


@dataclass
class Judgement:
    lines: Counter[Fate] = field(default_factory=Counter)
    lost_by_file: Counter[str] = field(default_factory=Counter)


def judge(files: Mapping[str, Iterable[Line]], versions: FileVersions) -> Judgement:
    """Judges the lines of each file, which is named by its path in the repository."""
    judgement = Judgement()
    for path, lines in sorted(files.items()):
        fates = Counter(_fates(path, lines, versions).values())
        del fates[Fate.THERE_BEFORE]
        judgement.lines += fates
        judgement.lost_by_file += {path: fates.total() - fates[Fate.KEPT]}
    return judgement


def _fates(path: str, lines: Iterable[Line], versions: FileVersions) -> dict[Line, Fate]:
    fates = _fates_in(path, lines, versions)
    if missing := [line for line, fate in fates.items() if fate > Fate.KEPT]:
        for destination in _destinations(path, fates, versions):
            for line, fate in _fates_in(destination, missing, versions).items():
                if fate != Fate.THERE_BEFORE:  # the other file's own line is no sign of a move
                    fates[line] = min(fates[line], fate)
    return fates


def _fates_in(path: str, lines: Iterable[Line], versions: FileVersions) -> dict[Line, Fate]:
    fates = dict.fromkeys(lines, Fate.NEVER_COMMITTED)
    waiting = list(fates)
    # A line is taken for a part of a longer one only if no version has it whole.
    for as_a_part in (False, True):
        for fate, texts in _versions_by_fate(path, versions):
            for text in texts if waiting else ():
                found = {line for line in waiting if text.has(line, as_a_part)}
                fates |= dict.fromkeys(found, fate)
                if not (waiting := [line for line in waiting if line not in found]):
                    return fates
        waiting = [line for line in waiting if line.may_be_a_part]
    return fates


def _versions_by_fate(path: str, versions: FileVersions) -> Iterable[tuple[Fate, Iterable[Text]]]:
    yield Fate.THERE_BEFORE, versions.earlier(path)
    yield Fate.KEPT, versions.last(path)
    yield Fate.REWRITTEN, versions.committed(path, landed=True)
    yield Fate.ON_BRANCH, versions.committed(path, landed=False)


def _destinations(path: str, fates: Mapping[Line, Fate], versions: FileVersions) -> set[str]:
    missing = {line.text for line, fate in fates.items() if fate > Fate.KEPT}
    landed = {line.text for line, fate in fates.items() if fate == Fate.REWRITTEN}
    needed = min(_MOST * len(missing), max(_SOME * len(missing), _FEWEST_OF_SOME))
    return {
        other
        for other, text in versions.possible_destinations(path)
        if len(found := missing & text.lines) >= needed or len(found & landed) >= _FEWEST_LANDED
    }
