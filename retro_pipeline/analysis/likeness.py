"""How alike two accounts of a failure are: in meaning, in terms and in phrases."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.terms import is_unspaced, phrases, terms
from retro_pipeline.embedding.embedder import Embed

# Set on the dev split of the grouping benchmark.
_MEANING_WEIGHT, _TERM_WEIGHT, _PHRASE_WEIGHT = 0.35, 0.65, 0.4
# Texts in two scripts share no terms, so their cosine stands alone, less this much.
_CROSS_SCRIPT_DISCOUNT = 0.18


def _wording(text: str) -> dict[str, float]:
    """Terms and phrases, scaled so that the product of two texts is the weighted sum of their two cosines."""
    parts = ((terms(text), _TERM_WEIGHT), (phrases(text), _PHRASE_WEIGHT))
    return {term: weight * share**0.5 for found, share in parts for term, weight in found.items()}


class Likeness:
    def __init__(self, texts: Sequence[str], embed: Embed) -> None:
        self._vectors = embed(texts)
        self._unspaced = np.array([is_unspaced(text) for text in texts])
        self._wordings = [_wording(text) for text in texts]
        postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for row, wording in enumerate(self._wordings):
            for term, weight in wording.items():
                postings[term].append((row, weight))
        self._postings = {
            term: (np.array([row for row, _ in found]), np.array([weight for _, weight in found]))
            for term, found in postings.items()
            if len(found) > 1
        }

    def between(self, row: int, others: slice) -> NDArray[np.float64]:
        """The likeness of one text to each of a run of others."""
        shared = np.zeros(len(self._wordings))
        for term, weight in self._wordings[row].items():
            if term in self._postings:
                rows, weights = self._postings[term]
                shared[rows] += weight * weights
        meaning = self._vectors[others] @ self._vectors[row]
        blend = _MEANING_WEIGHT * meaning + shared[others]
        other_script = self._unspaced[others] != self._unspaced[row]
        return np.asarray(np.where(other_script, np.maximum(blend, meaning - _CROSS_SCRIPT_DISCOUNT), blend))
