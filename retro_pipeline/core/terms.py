"""A text's terms with fixed weights. They depend on no corpus, so old results hold as data grows."""

import math
import re
from functools import lru_cache
from itertools import pairwise

from retro_pipeline.core.lazy_re import lazy

# The classes with Japanese ranges take milliseconds to compile, so plain ASCII goes without them.
_ASCII_WORD = lazy(r"[A-Za-z0-9]+")
_WORD = lazy(r"[^\W\u3040-\u30ff\u3400-\u9fff_]+")
_UNSPACED = lazy(r"[\u30a0-\u30ff\u3400-\u9fff]+")
_CAMEL_HUMP = lazy(r"(?<=[a-z])(?=[A-Z][a-z])")
_STOP_WORDS = frozenset(
    """a about after again all also an and any are as at be because been before being both but by can could did didn
    do does doesn don each even for from had has have how if in instead into is isn it its just may more most must no
    not of on once one only or other our out over rather same should since so some such than that the their them then
    there these they this those though through to too until up us very was wasn we were what when where whether which
    while who why will with without would you your""".split()
)
_SUFFIXES = lazy(r"(?<=\w{3})(?:ations?|ating|ated|ates?|ings?|ed|ly|es|(?<!s)s|e)$")


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Returns a crude stem that a word's common forms share: `tests`, `tested` and `testing` give `test`."""
    root = _SUFFIXES.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word.lower()))
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] and root[-1] not in "ls" else root


# Words that any account of a failure uses, and that so say little about which failure it is.
_COMMONPLACE = frozenset(
    map(
        stem,
        """actual add agent approach attempt call case cause change check code correct current error expected fail
        failure file first fix function give given handle implementation incorrect initial initially input issue lead
        make manual manually method multiple need new output problem properly require result return run specifically
        test use used using value work wrong""".split(),
    )
)


def _words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def _unspaced_runs(text: str) -> list[str]:
    return [] if text.isascii() else _UNSPACED.findall(text)


def _stems(text: str) -> list[str]:
    return [stem(word) for word in map(str.lower, _words(text)) if len(word) > 1 and word not in _STOP_WORDS]


def _weight(term: str) -> float:
    return 0.25 if term in _COMMONPLACE else 1.0


def _unit_length(weights: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


@lru_cache(maxsize=50_000)
def _weighed_parts(word: str) -> list[tuple[str, float]]:
    """Splits a name in camel case into weighted stems, which together weigh as much as one word."""
    parts = [term for term in _stems(_CAMEL_HUMP.sub(" ", word)) if not term.isdigit()]
    return [(term, _weight(term) / math.sqrt(len(parts))) for term in parts]


def term_weights(text: str) -> dict[str, float]:
    """Returns the text's stems, and pairs of characters for Japanese and Chinese, each with a weight of at most 1."""
    weights: dict[str, float] = {}
    for word in _words(text):
        for term, weight in _weighed_parts(word):
            if weight > weights.get(term, 0):
                weights[term] = weight
    weights |= {run[start : start + 2]: 1 for run in _unspaced_runs(text) for start in range(max(1, len(run) - 1))}
    return weights


def phrase_weights(text: str) -> dict[str, float]:
    """Returns pairs of neighbouring stems, weighted like terms."""
    return {f"{a} {b}": _weight(a if a in _COMMONPLACE else b) for a, b in pairwise(_stems(text))}


@lru_cache(maxsize=20_000)
def terms(text: str) -> dict[str, float]:
    """Returns the text's term weights at unit length. The result is cached, so do not change it."""
    return _unit_length(term_weights(text))


@lru_cache(maxsize=5_000)
def phrases(text: str) -> dict[str, float]:
    """Returns the text's phrase weights at unit length. The result is cached, so do not change it."""
    return _unit_length(phrase_weights(text))


def overlap(one: str, other: str) -> float:
    """Returns the cosine of two texts' terms."""
    theirs = terms(other)
    return sum(weight * theirs.get(term, 0) for term, weight in terms(one).items())


def is_unspaced(text: str) -> bool:
    """Tells whether the text is written in Japanese or Chinese, names of code aside."""
    return sum(map(len, _unspaced_runs(text))) * 10 > len(text)
