"""Finds the names, numbers and single words in which two similar sentences differ."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from retro_pipeline.language.opposites import neutral_subjects

_EXCEPTION = re.compile(r"\b(?:except|unless)\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NAME = re.compile(r"`[^`]+`|--[a-z][\w-]+|\b\w\w+(?:[_./]\w+)+|\b[a-zA-Z][a-z]+[A-Z]\w+")


def swapped_words(one: str, other: str) -> tuple[str, str] | None:
    """Returns the words if they alone differ, as in "the staging (production) database is
    read-only".
    """
    ours, theirs = neutral_subjects(one), neutral_subjects(other)
    if len({*ours} - {*theirs}) > 2 or len({*theirs} - {*ours}) > 2:
        return None
    edits = [edit for edit in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes() if edit[0] != "equal"]
    if len(edits) != 1 or edits[0][0] != "replace":
        return None
    _, start, end, other_start, other_end = edits[0]
    is_short = max(end - start, other_end - other_start) <= 2
    return (" ".join(ours[start:end]), " ".join(theirs[other_start:other_end])) if is_short else None


def differ_in_a_particular(one: str, other: str) -> bool:
    """Tells whether each text gives a number or an identifier that the other lacks."""
    (numbers, names), (other_numbers, other_names) = _particulars(one), _particulars(other)
    if numbers - other_numbers and other_numbers - numbers:
        return True
    return any(name not in other.lower() for name in names) and any(name not in one.lower() for name in other_names)


@lru_cache(maxsize=20_000)
def _particulars(text: str) -> tuple[frozenset[str], tuple[str, ...]]:
    return frozenset(_NUMBER.findall(text)), tuple(name.strip("`").lower() for name in _NAME.findall(text))
