"""Assigns failures to patterns, one at a time in order, so that no later failure changes an earlier one's pattern.

Tool errors go by their signature. Prose goes by average linkage on a blend of meaning and shared terms.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.analysis.batching import LOOK_BACK
from retro_pipeline.core.terms import is_unspaced, overlap, terms
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.embedding.opposites import are_opposed
from retro_pipeline.records.history import Failure

_MEANING_WEIGHT = 0.3
# Texts in two scripts share no terms, so their cosine stands alone, less this much.
_CROSS_SCRIPT_DISCOUNT = 0.28
# The likeness needed to join rises with the text's usual likeness to other patterns: where all failures are told in
# the same words, those words say little. All four were set on the dev split of the grouping benchmark.
_LOWEST_CUT, _HIGHEST_CUT = 0.34, 0.52
_CUT_BASE, _CUT_PER_USUAL_LIKENESS = 0.18, 2.5
# One other text is easily matched by chance; the mean of several is not.
_CUT_FOR_A_PAIR = 0.07
# Stands in for other patterns while there are few.
_IMAGINED_OTHERS = [0.05] * 6
_MOST_NEIGHBOURS = 1500
_SAME_WORDS = 0.8


@dataclass(frozen=True, slots=True)
class Membership:
    pattern_id: str
    likeness: float | None


def group_failures(earlier: Sequence[Failure], new: Sequence[Failure], embed: Embed) -> list[Membership]:
    """The pattern of each new failure. Both lists are in order and have positions; the earlier have patterns too."""
    known = [failure for failure in earlier if failure.origin == "reported"]
    prose = iter(_group_prose(known, [failure for failure in new if failure.origin == "reported"], embed))
    return [next(prose) if one.origin == "reported" else Membership(one.own_pattern_id, 1.0) for one in new]


def _group_prose(earlier: Sequence[Failure], new: Sequence[Failure], embed: Embed) -> list[Membership]:
    if not new:
        return []
    failures = [*earlier, *new]
    likeness = _Likeness([failure.description for failure in failures], embed)
    positions = np.array([failure.position for failure in failures])
    numbers: dict[str, int] = {}
    labels = np.zeros(len(failures), np.intp)
    pattern_ids = [str(failure.pattern_id) for failure in earlier]
    last_with_text: dict[str, int] = {}
    memberships = []
    for row, failure in enumerate(failures):
        if row >= len(earlier):
            start = max(row - _MOST_NEIGHBOURS, int(np.searchsorted(positions, positions[row] - LOOK_BACK, "right")))
            twin = last_with_text.get(failure.own_pattern_id, -1)
            found = (twin, 1.0) if twin >= start else _best_match(likeness, labels, start, row)
            memberships.append(
                Membership(pattern_ids[found[0]], found[1]) if found else Membership(failure.own_pattern_id, None)
            )
            pattern_ids.append(memberships[-1].pattern_id)
        labels[row] = numbers.setdefault(pattern_ids[row], len(numbers))
        last_with_text[failure.own_pattern_id] = row
    return memberships


def _best_match(likeness: "_Likeness", labels: NDArray[np.intp], start: int, row: int) -> tuple[int, float] | None:
    """The closest member of the pattern that the text at `row` joins, and its mean likeness to that pattern."""
    if start == row:
        return None
    alike = likeness.to_earlier(row, start)
    groups = np.unique(labels[start:row], return_inverse=True)[1]
    sizes = np.bincount(groups)
    means = np.bincount(groups, alike) / sizes
    usual = float(np.median(np.append(means, _IMAGINED_OTHERS)))
    cut = min(_HIGHEST_CUT, max(_LOWEST_CUT, _CUT_BASE + _CUT_PER_USUAL_LIKENESS * usual))
    for group in sorted(
        np.flatnonzero(means >= cut + _CUT_FOR_A_PAIR / sizes**2), key=lambda candidate: -means[candidate]
    ):
        nearest = start + int(np.argmax(np.where(groups == group, alike, -1)))
        one, other = likeness.texts[row], likeness.texts[nearest]
        # Accounts of failures are full of "not", so only the same words turned round count as opposite.
        if not (overlap(one, other) >= _SAME_WORDS and are_opposed(one, other)):
            return nearest, round(float(means[group]), 3)
    return None


class _Likeness:
    def __init__(self, texts: Sequence[str], embed: Embed) -> None:
        self.texts = texts
        self._vectors = embed(texts)
        self._unspaced = np.array([is_unspaced(text) for text in texts])
        postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for row, text in enumerate(texts):
            for term, weight in terms(text).items():
                postings[term].append((row, weight))
        self._postings = {
            term: (np.array([row for row, _ in found]), np.array([weight for _, weight in found]))
            for term, found in postings.items()
            if len(found) > 1
        }

    def to_earlier(self, row: int, start: int) -> NDArray[np.float64]:
        shared = np.zeros(len(self.texts))
        for term, weight in terms(self.texts[row]).items():
            if term in self._postings:
                rows, weights = self._postings[term]
                shared[rows] += weight * weights
        meaning = self._vectors[start:row] @ self._vectors[row]
        blend = _MEANING_WEIGHT * meaning + (1 - _MEANING_WEIGHT) * shared[start:row]
        other_script = self._unspaced[start:row] != self._unspaced[row]
        return np.asarray(np.where(other_script, np.maximum(blend, meaning - _CROSS_SCRIPT_DISCOUNT), blend))
