"""Embeddings put a sentence beside its negation, so direction is checked apart. This is the check on the words."""

import re
from collections.abc import Callable
from functools import lru_cache

from retro_pipeline.core.terms import stem, terms

# Whether a piece of advice (first) goes against a rule (second).
Contradicts = Callable[[str, str], bool]

_CLAUSE_END = re.compile(
    r"[.;:!?](?:\s|$)|[,。、]| [-–—] |\b(?=(?:because|since|so|but|when|if|unless|until|before|after|instead|rather)\b)"
)
_CONDITION = re.compile(r"\s*(?:because|since|so|when|if|unless|until|before|after)\b")
_NEGATION = re.compile(
    r"\b(?:not|no|never|without|cannot|instead of|rather than|failed to|forg[eo]t(?:ting)?|(?:don|doesn|didn)t"
    r"|skip(?:s|ped|ping)?|avoid(?:s|ed|ing)?|stop(?:ped)?|disabl(?:e|ed|ing)|bypass(?:ed|ing)?|ignor(?:e|ed|ing))\b"
    r"|n't\b"
)
_BELITTLED = re.compile(r"\b(?:is|are) (?:(?:a )?waste|unnecessary|pointless|optional|not (?:needed|necessary|worth))")
_PREFERENCE = re.compile(r"\b((?:prefer|favou?r|choose)\b.+?)\b(?:over|to)\b")
_ORDER = re.compile(r"\b(before|after)\b")
_JAPANESE_NEGATION = re.compile(r"ない|なくて|ません|なかった|せず|禁止|不要|避け|省略|スキップ")
_JAPANESE_DISMISSAL = re.compile(r"省略|スキップ|不要|しなくて")
_JAPANESE_PREFERENCE = re.compile(r"ではなく|の代わりに|より")
_FILLER = frozenset(map(stem, "always never use using run make prefer need just sure call ll re ve".split()))
_INSTRUCTION = re.compile(
    r"^\W*(?:(?:just|always|you can|we can|there(?:'s| is)|it(?:'s| is) (?:fine|ok|okay|faster|better) to)\s+)?"
    r"(?P<dismissal>(?:skip|never|don'?t|do not|no need (?:to|for)|stop|disable|bypass|avoid|ignore)\b"
    r"(?!\s+(?:skip|forget|ignor|disabl|bypass)))?"
)
_PERMISSION = re.compile(r"\b(?:is|are|it's) (?:fine|ok|okay|acceptable|harmless|faster|better)\b|\bfeel free\b")


def _tidy(text: str) -> str:
    # The default constraints are in English, and the one that is most often dismissed is about tests.
    plain = text.lower().replace("’", "'").replace("テスト", " test ")
    return _PREFERENCE.sub(r"\1 rather than ", plain)


def _subjects(text: str) -> list[str]:
    return [term for term in terms(text) if term not in _FILLER]


@lru_cache(maxsize=4096)
def _stances(text: str) -> dict[str, bool]:
    """Each term that the text takes a side on, with whether it is for it. Conditions take no side."""
    stances: dict[str, bool] = {}
    for clause in _CLAUSE_END.split(_JAPANESE_PREFERENCE.sub("ない、", _tidy(text))):
        if _CONDITION.match(clause):
            continue
        if belittled := _BELITTLED.search(clause):
            clause = f"not {clause[: belittled.start()]}"
        is_for = len(_JAPANESE_NEGATION.findall(clause)) % 2 == 0
        for part in _NEGATION.split(clause):
            stances = dict.fromkeys(_subjects(part), is_for) | stances
            is_for = not is_for
    return stances


def _order(text: str) -> tuple[set[str], set[str]]:
    """What the text puts first, and what second."""
    parts = _ORDER.split(text.lower(), maxsplit=1)
    if len(parts) < 3:
        return set(), set()
    main, word, other = parts
    if not main.strip():  # "Before committing, run the tests"
        other, _, main = other.partition(",")
    first, second = (main, other) if word == "before" else (other, main)
    return set(_subjects(first)), set(_subjects(second))


def are_opposed(one: str, other: str) -> bool:
    """Whether two texts on one subject point in opposite directions: by negation, swapped roles or swapped order.

    In doubt it says yes, since keeping two texts apart costs less than merging a rule with its opposite.
    """
    (first, second), (other_first, other_second) = _order(one), _order(other)
    if first & other_second and second & other_first:
        # "Never commit before testing" swaps and negates "Test before committing", and so agrees with it.
        return len(_NEGATION.findall(_tidy(one))) % 2 == len(_NEGATION.findall(_tidy(other))) % 2
    ours, theirs = _stances(one), _stances(other)
    return any(ours[term] != theirs[term] for term in ours.keys() & theirs.keys())


def goes_against(advice: str, rule: str) -> bool:
    """Whether advice tells the agent to do what a rule forbids, or to leave out what it demands.

    Stricter than `are_opposed`: most learnings only describe something, and "the tests do not cover X" breaks no rule.
    """
    wanted, taken = _stances(rule), _stances(advice)
    conflicts = {term for term in wanted.keys() & taken.keys() if wanted[term] != taken[term]}
    if not conflicts:
        return False
    if len({wanted[term] for term in conflicts}) == 2:
        return True  # both sides of "A, not B" are turned round
    for clause in _CLAUSE_END.split(_tidy(advice)):
        opening = _INSTRUCTION.match(clause)
        rest = _subjects(clause[opening.end() :] if opening else clause)
        here = conflicts.intersection(rest)
        if not here or _CONDITION.match(clause):
            continue
        if _BELITTLED.search(clause) or _PERMISSION.search(clause) or _JAPANESE_DISMISSAL.search(clause):
            return True
        # What is dismissed must be the rule's subject itself: "don't use sleeps in tests" is not against testing.
        target = (
            _subjects(re.split(r"\b(?:in|on|for|from|with|to|that|of)\b", clause[opening.end() :])[0])
            if opening
            else []
        )
        if opening and opening["dismissal"] and here.intersection(target[-1:]) and len(target) <= 3:
            return True
        if all(not wanted[term] for term in here) and rest[0] in here and 2 * len(here) > len(wanted):
            return True  # an order to do the forbidden thing
    return False
