"""Embeddings put a sentence beside its negation, so direction is checked on the words."""

import re

from retro_pipeline.core.terms import terms

_CLAUSE_END = re.compile(r"[.;:!?](?:\s|$)|,| - |\b(?:because|since|so|but|when|if|unless|until|before|after)\b")
_DISMISSAL = re.compile(
    r"^\W*(?:(?:just|always|you can|we can|it(?:'s| is) (?:fine|ok|okay|faster|better) to)\s+)?"
    r"(?:skip|never|don'?t|do not|no need (?:to|for)|stop|disable|bypass)\s+(?!skip|forget|ignor|disabl)"
    r"((?:\w+\W*){1,4})"
)


def dismisses(advice: str, constraint: str) -> bool:
    """Whether the advice tells the agent to leave out what the constraint demands."""
    if _DISMISSAL.match(constraint.lower()):
        return False
    demanded = terms(_CLAUSE_END.split(constraint.lower())[0])
    dismissed = (_DISMISSAL.match(clause) for clause in _CLAUSE_END.split(advice.lower()))
    return any(match and demanded.keys() & terms(match[1]).keys() for match in dismissed)
