"""Assigns failures to patterns, one at a time in order, so that a batch's patterns depend on nothing after it.

Tool errors and common asks go by their signature. Prose goes by average linkage: a failure joins the pattern that it is
most like on average, and where it shows two patterns to be one, the younger merges into the older.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.core.diagnosis.signatures import error_codes
from retro_pipeline.core.terms import overlap
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.language.opposites import are_opposed
from retro_pipeline.language.similarity import TextSimilarity
from retro_pipeline.records.history import Failure

PROSE_ORIGINS = ["reported", "pushback"]  # each is grouped by itself
# All cuts were set on the dev split of the grouping benchmark.
# One other text is easily matched by chance; the mean of several is not.
_CUT_FOR_A_PAIR, _CUT = 0.47, 0.41
# Where all failures are told in the same words, those words say little. So a text must also be like its pattern once
# what all patterns share is discounted, and the more so the more it is like the others.
_DISTINCT_CUT_PER_USUAL_LIKENESS = 4.0
_HIGHEST_DISTINCT_CUT = 0.49
# Assumed similarities to other patterns, which act as a prior while there are few real ones.
_IMAGINED_OTHERS = [0.05] * 6
_MOST_NEIGHBOURS = 1500
_MEMBERS_THAT_DECIDE_A_MERGE = 10
_SAME_WORDS = 0.97


@dataclass(frozen=True, slots=True)
class Membership:
    pattern_id: str
    likeness: float | None
    # Another pattern that this failure showed to be the same, and that goes by `pattern_id` from now on.
    absorbed: str | None = None


def current_id(pattern_id: str, merged_into: Mapping[str, str]) -> str:
    while pattern_id in merged_into:
        pattern_id = merged_into[pattern_id]
    return pattern_id


def group_failures(
    earlier: Sequence[Failure], new: Sequence[Failure], merged_into: Mapping[str, str], embed: Embed
) -> list[Membership]:
    """Returns the pattern of each new failure.

    Both lists are in order and have positions; the earlier failures already have patterns.
    """
    joined: dict[str, Membership] = {}
    for origin in PROSE_ORIGINS:
        known, own = ([one for one in part if one.origin == origin and not one.signature] for part in (earlier, new))
        memberships = _ProseGrouping(known, own, merged_into, embed).assign_all() if own else []
        joined |= zip((one.failure_id for one in own), memberships, strict=True)
    return [joined.get(one.failure_id) or Membership(one.own_pattern_id, 1.0) for one in new]


class _ProseGrouping:
    def __init__(
        self, earlier: Sequence[Failure], new: Sequence[Failure], merged_into: Mapping[str, str], embed: Embed
    ) -> None:
        self._failures, self._first_new = [*earlier, *new], len(earlier)
        self._merged_into = dict(merged_into)
        self._likeness = TextSimilarity([failure.description for failure in self._failures], embed)
        self._positions = np.array([failure.position for failure in self._failures])
        self._labels = np.zeros(len(self._failures), np.intp)
        self._ids: list[str] = []
        self._label_of: dict[str, int] = {}
        self._last_with_text: dict[str, int] = {}
        for row, failure in enumerate(earlier):
            self._place(row, current_id(str(failure.joined_pattern_id), merged_into))

    def assign_all(self) -> list[Membership]:
        memberships = []
        for row in range(self._first_new, len(self._failures)):
            memberships.append(membership := self._assign(row))
            self._place(row, membership.pattern_id)
            if membership.absorbed:
                self._merged_into[membership.absorbed] = membership.pattern_id
                self._labels[:row][self._labels[:row] == self._label_of[membership.absorbed]] = self._labels[row]
        return memberships

    def _place(self, row: int, pattern_id: str) -> None:
        if pattern_id not in self._label_of:
            self._label_of[pattern_id] = len(self._ids)
            self._ids.append(pattern_id)
        self._labels[row] = self._label_of[pattern_id]
        self._last_with_text[self._failures[row].own_pattern_id] = row

    def _id_at(self, row: int) -> str:
        return self._ids[int(self._labels[row])]

    def _assign(self, row: int) -> Membership:
        horizon = int(np.searchsorted(self._positions, self._positions[row] - LOOK_BACK, "right"))
        start, own_id = max(row - _MOST_NEIGHBOURS, horizon), self._failures[row].own_pattern_id
        if (twin := self._last_with_text.get(own_id, -1)) >= start:
            return Membership(self._id_at(twin), 1.0)
        joined = self._join(row, slice(start, row)) if start < row else None
        return joined or Membership(current_id(own_id, self._merged_into), None)

    def _join(self, row: int, window: slice) -> Membership | None:
        _, firsts, groups, sizes = np.unique(self._labels[window], True, True, True)

        def by_pattern(rows: Sequence[int], background: NDArray[np.bool_] | None = None) -> NDArray[np.float64]:
            alike = np.mean([self._likeness.between(one, window, background) for one in rows], axis=0)
            return np.asarray(np.bincount(groups, alike) / sizes)

        means = by_pattern([row])
        cuts = np.where(sizes == 1, _CUT_FOR_A_PAIR, _CUT)
        if not (means >= cuts).any():
            return None
        # One text a pattern, or a failure that keeps coming would make its own words common.
        background = np.isin(np.arange(len(groups)), firsts)
        distinct = by_pattern([row], background)
        usual = float(np.median(np.append(means, _IMAGINED_OTHERS)))
        needed = min(_DISTINCT_CUT_PER_USUAL_LIKENESS * usual, _HIGHEST_DISTINCT_CUT)
        near = [
            group
            for group in sorted(np.flatnonzero(means >= 0.7 * cuts), key=lambda one: (-distinct[one], firsts[one]))
            if not self._must_stay_apart(row, window.start + int(firsts[group]))
        ]
        fitting = (one for one in near if means[one] >= cuts[one] and distinct[one] >= needed)
        if (best := next(fitting, None)) is None:
            return None
        same = [best]
        if others := [group for group in near if group != best]:
            members = [*(window.start + np.flatnonzero(groups == best))[-_MEMBERS_THAT_DECIDE_A_MERGE:], row]
            linkage = by_pattern(members)
            closest = max(others, key=lambda group: linkage[group])
            if linkage[closest] >= _CUT and by_pattern(members, background)[closest] >= needed:
                same.append(closest)
        oldest, *absorbed = (self._id_at(window.start + first) for first in sorted(firsts[same]))
        return Membership(oldest, round(min(1, float(means[best])), 3), *absorbed)

    def _must_stay_apart(self, row: int, other_row: int) -> bool:
        one, other = self._failures[row].description, self._failures[other_row].description
        ours, theirs = error_codes(one), error_codes(other)
        if ours and theirs and ours != theirs:
            return True
        # Accounts of failures are full of "not", so only the same words turned round count as opposite.
        return overlap(one, other) >= _SAME_WORDS and are_opposed(one, other)
