"""Finds phrases in a sentence, in time linear in its length.

A phrase is a row of slots with spaces between them. A slot lists its words as `a|b`, and any form of a word fits.
`..` allows a few other words between two slots, and `$name` stands for a class of words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from retro_pipeline.core.terms import stem

_MAX_GAP_WORDS = 4
_WORD = re.compile(r"[a-z0-9_]+")
_CONTRACTED_NOT = re.compile(r"n['’]t\b|(?<=\bcan)not\b")
_SHORT_FORMS = {"ca": "can", "wo": "will", "used": "use", "uses": "use", "using": "use", "ran": "run"}
_DENIALS = frozenset({"no", "not", "nor", "without", "neither"})
_ARTICLES = frozenset({"a", "an", "any"})


class _Slot(NamedTuple):
    stems: frozenset[str]
    gap_words: int


@lru_cache(maxsize=50_000)
def _root(word: str) -> str:
    # The stem of `noted` would be `not`.
    root = _SHORT_FORMS.get(word) or stem(word)
    return word if root in _DENIALS else root


def _slots(phrase: str, word_classes: Mapping[str, str]) -> list[_Slot]:
    slots = []
    gap_words = 0
    for part in phrase.split():
        if part == "..":
            gap_words += _MAX_GAP_WORDS
            continue
        words = [word for name in part.split("|") for word in (word_classes[name] if name[0] == "$" else name).split()]
        slots.append(_Slot(frozenset(map(_root, words)), gap_words))
        gap_words = 0
    return slots


def _fits(slots: Sequence[_Slot], stems: Sequence[str], start: int) -> bool:
    if not slots:
        return True
    wanted, gap_words = slots[0]
    for place in range(start, min(len(stems), start + gap_words + 1)):
        if stems[place] in wanted and _fits(slots[1:], stems, place + 1):
            return True
    return False


def _is_denied(stems: Sequence[str], start: int) -> bool:
    """Tells whether the phrase is negated, as in "no syntax errors" and "not a timeout"."""
    before = [word for word in stems[max(0, start - 2) : start] if word not in _ARTICLES]
    return bool(before) and before[-1] in _DENIALS


class PhraseFinder:
    def __init__(self, phrases: Iterable[str], word_classes: Mapping[str, str]) -> None:
        self._by_first_stem: dict[str, list[tuple[int, list[_Slot]]]] = defaultdict(list)
        # Japanese has no spaces between words, so its phrases are slots of substrings, in order.
        self._unspaced: list[tuple[int, re.Pattern[str]]] = []
        for number, phrase in enumerate(phrases):
            if phrase.isascii():
                first, *rest = _slots(phrase, word_classes)
                for first_stem in first.stems:
                    self._by_first_stem[first_stem].append((number, rest))
            else:
                self._unspaced.append((number, re.compile(".{0,12}".join(f"(?:{slot})" for slot in phrase.split()))))

    def find(self, sentence: str) -> set[int]:
        """Returns the indices of the phrases that the sentence contains and does not negate."""
        stems = [_root(word) for word in _WORD.findall(_CONTRACTED_NOT.sub(" not", sentence.lower()))]
        found = {
            number
            for start, word in enumerate(stems)
            for number, rest in self._by_first_stem.get(word, ())
            if _fits(rest, stems, start + 1) and not _is_denied(stems, start)
        }
        if not sentence.isascii():
            found.update(number for number, pattern in self._unspaced if pattern.search(sentence))
        return found
