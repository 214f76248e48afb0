"""Tells a statement that was reworded from one that was replaced by another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from retro_pipeline.language.opposites import are_antonyms, are_opposed, neutral_subjects
from retro_pipeline.rules.statements import Statement

_CODE = re.compile(r"`([^`]+)`")
# Shares of the terms that two wordings have in common: of the shorter one's, and of the longer one's.
_OF_THE_SHORTER, _OF_THE_LONGER = 0.8, 0.4
_ACROSS_FILES = 0.6  # of the longer one's
_RESPELLED = 0.85


def rewordings(old: Sequence[Statement], new: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    """Pairs the indices of old and new statements that are one rule, the likest first. In doubt they are two."""
    holders = defaultdict(list)
    for index, one in enumerate(old if new else ()):
        for term in _terms(one.text):
            holders[term].append(index)
    pairs = [
        (-likeness, old[index].path != one.path, abs(old[index].line - one.line), index, new_index)
        for new_index, one in enumerate(new if old else ())
        for index in {index for term in _terms(one.text) for index in holders[term]}
        if (likeness := _likeness(old[index], one))
    ]
    paired_old, paired_new = set(), set()
    for *_, index, new_index in sorted(pairs):
        if index not in paired_old and new_index not in paired_new:
            paired_old.add(index)
            paired_new.add(new_index)
            yield index, new_index


@lru_cache(maxsize=8192)
def _terms(text: str) -> frozenset[str]:
    return frozenset(neutral_subjects(text) or [text])


def _likeness(old: Statement, new: Statement) -> float:
    """Returns 0 for two different rules, and more than 1 for the same words."""
    if old.text == new.text:
        return 2
    before, after = _terms(old.text), _terms(new.text)
    shorter, longer = sorted((len(before), len(after)))
    if (shared := len(before & after)) < longer * (_OF_THE_LONGER if old.path == new.path else _ACROSS_FILES):
        return 0
    dropped, added = before - after, after - before
    respelled = sum(any(_is_respelled(one, other) for other in added) for one in dropped)
    if shared + respelled < shorter * _OF_THE_SHORTER or shared == 1 < longer:
        return 0
    if any(are_antonyms(one, other) for one in dropped for other in added) or are_opposed(old.text, new.text):
        return 0
    return 0 if _names_another(old.text, new.text) else shared / longer


def _names_another(old: str, new: str) -> bool:
    """Tells whether the commands or paths that it names were exchanged, and not just mended or added to."""
    before, after = ({*_CODE.findall(text)} for text in (old, new))
    if not (before and after) or before & after:
        return False
    return not any(one in other or other in one or _is_respelled(one, other) for one in before for other in after)


def _is_respelled(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() >= _RESPELLED
