"""Measures how similar two descriptions of a failure are, in meaning, terms and phrases."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.terms import is_unspaced, phrases, terms
from retro_pipeline.embedding.embedder import Embed

# Set on the dev split of the grouping benchmark.
_MEANING_WEIGHT, _TERM_WEIGHT, _PHRASE_WEIGHT = 0.35, 0.65, 0.4
# Texts in two scripts share no terms, so their cosine stands alone, less this much.
_CROSS_SCRIPT_DISCOUNT = 0.18
# A background of a few texts says little, so it is diluted with this many that share nothing.
_BLANK_TEXTS = 25
_RAREST_SHARE = 0.005

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class TextSimilarity:
    def __init__(self, texts: Sequence[str], embed: Embed) -> None:
        self._vectors = embed(texts)
        self._unspaced = np.array([is_unspaced(text) for text in texts])
        self._terms, self._phrases = (_Weights([*map(split, texts)]) for split in (terms, phrases))

    def between(self, row: int, others: slice, background: Mask | None = None) -> Floats:
        """Returns the similarity of one text to each text in a range.

        With a `background`, which marks some of the others, what those have in common counts for little.
        """
        vectors, own = self._vectors[others], self._vectors[row]
        plain = meaning = vectors @ own
        if background is not None:
            mean = vectors[background].sum(axis=0) / (background.sum() + _BLANK_TEXTS)
            theirs, ours, square = vectors @ mean, own @ mean, mean @ mean
            meaning = (plain - theirs - ours + square) / np.sqrt((1 - 2 * theirs + square) * (1 - 2 * ours + square))
        blend = (
            _MEANING_WEIGHT * meaning
            + _TERM_WEIGHT * self._terms.cosines(row, others, background)
            + _PHRASE_WEIGHT * self._phrases.cosines(row, others, background)
        )
        other_script = self._unspaced[others] != self._unspaced[row]
        return np.asarray(np.where(other_script, np.maximum(blend, plain - _CROSS_SCRIPT_DISCOUNT), blend))


class _Weights:
    """Stores each text's term weights, normalised to unit length, as a sparse matrix."""

    def __init__(self, texts: Sequence[dict[str, float]]) -> None:
        numbers: dict[str, int] = {}
        self._terms = np.array([numbers.setdefault(term, len(numbers)) for text in texts for term in text], np.intp)
        self._weights = np.array([weight for text in texts for weight in text.values()])
        self._rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        self._starts = np.cumsum([0, *map(len, texts)])
        self._vocabulary = len(numbers)

    def cosines(self, row: int, others: slice, background: Mask | None) -> Floats:
        own, theirs = slice(*self._starts[[row, row + 1]]), slice(*self._starts[[others.start, others.stop]])
        rows, found, count = self._rows[theirs] - others.start, self._terms[theirs], others.stop - others.start
        weights, own_weights, lengths = self._weights[theirs], self._weights[own], np.ones(count)
        if background is not None:
            shares = np.bincount(found[background[rows]], minlength=self._vocabulary) / (
                background.sum() + _BLANK_TEXTS
            )
            weights = weights * _idf(shares[found])
            own_weights = own_weights * _idf(shares[self._terms[own]])
            lengths = np.sqrt(np.bincount(rows, weights**2, count) * (own_weights @ own_weights)) + 1e-12
        query = np.zeros(self._vocabulary)
        query[self._terms[own]] = own_weights
        return np.asarray(np.bincount(rows, weights * query[found], count) / lengths)


def _idf(shares: Floats) -> Floats:
    """Returns the inverse document frequency of terms, from the shares of texts that have them."""
    return np.maximum(-np.log(shares + _RAREST_SHARE), 0.25)
