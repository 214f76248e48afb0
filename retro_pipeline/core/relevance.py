"""Scores how well a text answers a query, by a TF-IDF cosine over terms and phrases. Hooks and search share it."""

import math
from collections.abc import Iterable, Mapping

from retro_pipeline.core.terms import phrase_weights, term_weights

# Set on the dev split of the retrieval benchmark.
_PHRASE_WEIGHT = 0.5
# Among a few texts every term is rare, so the IDF is computed as if there were this many more.
_BLANK_TEXTS = 20
_LONGEST_TEXT = 1500


def _last_name(word: str) -> str:
    """Shortens a path or link to its last part, since common prefixes would make unrelated texts seem related."""
    parts = [part for part in word.split("/") if part]
    return parts[-1] if len(parts) > 2 else word


def search_terms(text: str) -> dict[str, float]:
    """Returns the text's terms and phrases, each with a weight of at most 1. Only phrases hold a space."""
    text = text[:_LONGEST_TEXT]
    if "/" in text:
        text = " ".join(map(_last_name, text.split()))
    return term_weights(text) | {phrase: _PHRASE_WEIGHT * weight for phrase, weight in phrase_weights(text).items()}


class Idf:
    """Weighs terms by inverse document frequency, scaled so that a term found in one text has weight 1."""

    def __init__(self, counts: Mapping[str, int], texts: int) -> None:
        self._counts, self._texts = counts, texts + _BLANK_TEXTS
        self._highest = math.log(self._texts / 1.5)

    def of(self, term: str) -> float:
        return math.log(self._texts / (self._counts.get(term, 0) + 0.5)) / self._highest

    def weigh(self, terms: Mapping[str, float]) -> dict[str, float]:
        return {term: weight * min(1.0, self.of(term)) for term, weight in terms.items()}


def count_terms(texts: Iterable[Mapping[str, float]]) -> dict[str, int]:
    """Returns the number of texts that have each term."""
    counts: dict[str, int] = {}
    for terms in texts:
        for term in terms:
            counts[term] = counts.get(term, 0) + 1
    return counts


def length(weighed: Mapping[str, float]) -> float:
    """Returns the norm of a weighted text.

    Phrases add to a match and not to the length, or a text would lose by every pair of words that it has.
    """
    return math.hypot(*(weight for term, weight in weighed.items() if " " not in term)) or 1.0


def shared_weight(query: Mapping[str, float], text: Mapping[str, float]) -> float:
    """Returns the dot product of two weighted texts. Divided by both their lengths, it is their relevance."""
    return sum(weight * text[term] for term, weight in query.items() if term in text)
