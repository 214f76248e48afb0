"""Detects opposite sentences by their words, since embeddings put a sentence beside its negation."""

import math
import re
from collections.abc import Callable
from functools import lru_cache

from retro_pipeline.core.terms import stem, terms

AreOpposed = Callable[[str, str], bool]

_CLAUSE_END = re.compile(
    r"[.;:!?](?:\s|$)|[,。、]| [-–—] |\b(?=(?:because|since|so|but|when|if|unless|until|before|after|instead|rather)\b)"
)
_CONDITION = re.compile(r"\s*(?:because|since|so|when|if|unless|until|before|after)\b")
_NEGATION = re.compile(
    r"\b(?:not|no|never|without|cannot|instead of|rather than|failed to|forg[eo]t(?:ting)?|(?:don|doesn|didn)t"
    r"|skip(?:s|ped|ping)?|avoid(?:s|ed|ing)?|stop(?:ped)?(?= \w+ing\b)|(?:turn|switch) off"
    r"|disabl(?:e|ed|ing)|bypass(?:ed|ing)?|ignor(?:e|ed|ing))\b"
    r"|n't\b"
)
BELITTLED = re.compile(
    r"\b(?:is|are) (?:(?:a )?waste|unnecessary|pointless|optional|not (?:needed|necessary|worth))"
    r"|\b(?:can|may) be (?:skipped|left out)"
)
_PREFERENCE = re.compile(r"\b((?:prefer|favou?r|choose)\b.+?)\b(?:over|to)\b")
_KEPT_OUT = re.compile(r"\bkeep ([^,.;]{1,60}?) out of\b")
_ORDER = re.compile(r"\b(before|after)\b")
_JAPANESE_NEGATION = re.compile(r"ない|なくて|ません|なかった|せず|禁止|不要|避け|省略|スキップ")
_JAPANESE_PREFERENCE = re.compile(r"ではなく|の代わりに|より")
_ANTONYMS = [
    {*map(stem, pair.split("/"))}
    for pair in """increase/decrease increase/reduce raise/lower high/low higher/lower large/small larger/smaller
    long/short longer/shorter add/remove keep/delete keep/remove include/exclude allow/deny allow/forbid accept/reject
    show/hide required/optional public/private true/false first/last safe/unsafe mutable/immutable
    tabs/spaces sync/async synchronous/asynchronous absolute/relative uppercase/lowercase
    ascending/descending eagerly/lazily""".split()
]
_FILLER = frozenset(map(stem, "always never use using run make prefer need just sure call ll re ve".split()))


def _tidy(text: str) -> str:
    # The default constraints are in English, and the one that is most often dismissed is about tests.
    plain = text.lower().replace("’", "'").replace("テスト", " test ")
    return _KEPT_OUT.sub(r"not keep \1 in", _PREFERENCE.sub(r"\1 rather than ", plain))


def clauses(text: str) -> list[str]:
    """Returns the text's clauses in lower case, without those that only state a condition or a reason."""
    parts = _CLAUSE_END.split(_JAPANESE_PREFERENCE.sub("ない、", _tidy(text)))
    return [part for part in parts if not _CONDITION.match(part)]


def subjects(text: str) -> list[str]:
    return [term for term in terms(text) if term not in _FILLER]


@lru_cache(maxsize=20_000)
def neutral_subjects(text: str) -> list[str]:
    """Returns the text's subject terms without negations. The result is cached, so do not change it."""
    return subjects(_NEGATION.sub(" ", _tidy(text)))


def negations(text: str) -> int:
    return len(_NEGATION.findall(_tidy(text))) + (0 if text.isascii() else len(_JAPANESE_NEGATION.findall(text)))


def are_antonyms(one: str, other: str) -> bool:
    """Tells whether two word stems are antonyms."""
    return {one, other} in _ANTONYMS


def subject_overlap(one: str, other: str) -> float:
    """Measures how far two texts are about the same things, whichever side they take."""
    ours, theirs = ({*neutral_subjects(text)} for text in (one, other))
    return len(ours & theirs) / math.sqrt(len(ours) * len(theirs)) if ours and theirs else 0


@lru_cache(maxsize=4096)
def stances(text: str) -> dict[str, bool]:
    """Returns each term that the text takes a side on, with whether it is for it."""
    sides: dict[str, bool] = {}
    for clause in clauses(text):
        if belittled := BELITTLED.search(clause):
            clause = f"not {clause[: belittled.start()]}"
        is_for = len(_JAPANESE_NEGATION.findall(clause)) % 2 == 0
        for part in _NEGATION.split(clause):
            sides = dict.fromkeys(subjects(part), is_for) | sides
            is_for = not is_for
    return sides


@lru_cache(maxsize=4096)
def _order(text: str) -> tuple[set[str], set[str]]:
    """Returns what the text puts first, and what second."""
    parts = _ORDER.split(text.lower(), maxsplit=1)
    if len(parts) < 3:
        return set(), set()
    main, word, other = parts
    if not main.strip():  # "Before committing, run the tests"
        other, _, main = other.partition(",")
    first, second = (main, other) if word == "before" else (other, main)
    return set(subjects(first)), set(subjects(second))


def are_opposed(one: str, other: str) -> bool:
    """Tells whether two texts on one subject point in opposite directions: by negation, swapped roles or swapped order.

    In doubt it says yes, since keeping two texts apart costs less than merging a rule with its opposite.
    """
    (first, second), (other_first, other_second) = _order(one), _order(other)
    if first & other_second and second & other_first:
        # "Never commit before testing" swaps and negates "Test before committing", and so agrees with it.
        return negations(one) % 2 == negations(other) % 2
    return disputed_share(one, other) > 0


def disputed_share(one: str, other: str) -> float:
    """Returns the share of terms on which the texts differ, among those that both take a side on."""
    ours, theirs = stances(one), stances(other)
    common = ours.keys() & theirs.keys()
    return sum(ours[term] != theirs[term] for term in common) / max(1, len(common))


def swaps_roles(one: str, other: str) -> bool:
    """Tells whether each text is for something that the other is against."""
    ours, theirs = stances(one), stances(other)
    return len({ours[term] for term in ours.keys() & theirs.keys() if ours[term] != theirs[term]}) == 2
