"""Tells whether a learning tells the agent to break a constraint, judged on the words.

Stricter than the check for opposites: most learnings only describe something, and a false charge tells a person to
delete good advice. "The tests do not cover X" and "Never weaken tests" both negate "test", and break no rule.
"""

import re
from collections.abc import Callable

from retro_pipeline.core.terms import stem
from retro_pipeline.language.opposites import BELITTLED, clauses, stances, subjects

# Whether a piece of advice (first) goes against a rule (second).
Contradicts = Callable[[str, str], bool]

_LEAD_IN = r"^\W*(?:(?:just|always|you can|we can|there(?:'s| is)|it(?:'s| is) (?:fine|ok|okay|faster|better) to)\s+)?"
_DISMISSAL = re.compile(
    _LEAD_IN + r"(?:skip|never|don'?t|do not|no need (?:to|for)|stop|disable|bypass|avoid|ignore)\b"
)
_LEFT_OUT = re.compile(r"\b(?:without|to (?:skip|bypass|disable))\b")
_CHOICE = re.compile(_LEAD_IN + r"(?:use|prefer|choose)\b")
_PERMISSION = re.compile(r"\b(?:is|are|it's) (?:fine|ok|okay|acceptable|harmless)\b")
_JAPANESE_DISMISSAL = re.compile(r"省略|スキップ|不要|しなくて")
_DESCRIBES = re.compile(r"^\W*(?:the|a|an|this|it|\w+ing|\w+[^se]s)\b|\b(?:is|are|was|were|has|had|\w\w+[^e\W]ed)\b")
# What follows these says when or why, and does not narrow what is dismissed.
_OCCASION = re.compile(r"\b(?:for|to|on|here|first)\b")
_NEUTRAL = frozenset(map(stem, "bother writing write add full whole unit suite".split()))


def contradicts(advice: str, rule: str) -> bool:
    """Tells whether advice tells the agent to do what a rule forbids, or to leave out what it demands."""
    wanted, taken = stances(rule), stances(advice)
    conflicts = {term for term in wanted.keys() & taken.keys() if wanted[term] != taken[term]}
    if not conflicts:
        return False
    dismissed = {term for term in conflicts if wanted[term]}
    if dismissed and dismissed != conflicts:
        # Both sides of "A, not B" are turned round.
        return not all(
            _DESCRIBES.search(clause) for clause in clauses(advice) if conflicts.intersection(subjects(clause))
        )
    if dismissed:
        return any(_dismisses(clause, dismissed) for clause in clauses(advice))
    forbidden = [term for term in subjects(rule) if wanted.get(term) is False]
    return any(_allows(clause, forbidden) for clause in clauses(advice))


def _dismisses(clause: str, demanded: set[str]) -> bool:
    if _JAPANESE_DISMISSAL.search(clause):
        return bool(demanded.intersection(subjects(clause)))
    if belittled := BELITTLED.search(clause):
        what = clause[: belittled.start()]
    elif opening := _DISMISSAL.match(clause):
        what = clause[opening.end() :]
    elif (left_out := _LEFT_OUT.search(clause)) and not _DESCRIBES.search(clause[: left_out.start()]):
        what = clause[left_out.end() :]
    else:
        return False
    # It must be the rule's subject itself, and not some kind of it or something done to it.
    named = set(subjects(_OCCASION.split(what)[0] or what)) - _NEUTRAL
    return bool(named) and named <= demanded


def _allows(clause: str, forbidden: list[str]) -> bool:
    named = subjects(clause)
    if permission := _PERMISSION.search(clause):
        before, after = clause[: permission.start()], clause[permission.end() :]
        allowed = subjects(after)[:1] if after.startswith(" to ") else subjects(before)[-1:]
        return any(term in forbidden for term in allowed)
    if not named or named[0] not in forbidden or 2 * len(set(named) & set(forbidden)) <= len(forbidden):
        return False
    opens_like_the_rule = len(forbidden) > 1 and named[0] == forbidden[0]
    return bool(_CHOICE.match(clause)) or (opens_like_the_rule and not _DESCRIBES.search(clause))
