"""Tells when one model, client or policy took over from another. Trying one out, or using two, is no switch."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

FEWEST_A_SIDE = 5  # sessions
_SWITCH_PENALTY = FEWEST_A_SIDE - 0.5
_CLEAR_MAJORITY = 0.75


class Switch(NamedTuple):
    old: str
    new: str
    start: int  # the index at which the old value's time began
    at: int  # the index of the first session of the new value's time
    end: int  # the index after its last


def switches(values: Sequence[str]) -> list[Switch]:
    """Returns the places where one value clearly replaced another. The values are in time order."""
    found = []
    for (old, start, at), (new, _, end) in pairwise(_eras(values)):
        before, after = Counter(values[start:at]), Counter(values[at:end])
        if _holds(before, old, new) and _holds(after, new, old):
            found.append(Switch(old, new, start, at, end))
    return found


def _holds(counts: Counter[str], value: str, rival: str) -> bool:
    own = counts[value]
    return own >= max(FEWEST_A_SIDE, counts.total() / 2, _CLEAR_MAJORITY * (own + counts[rival]))


class _Cutting(NamedTuple):
    score: float  # the values that fit their stretch, less the penalties
    starts: tuple[tuple[str, int], ...]


def _eras(values: Sequence[str]) -> list[tuple[str, int, int]]:
    """Cuts the values into stretches of one value each, with exceptions, by Viterbi's method.

    Returns each stretch's value, start and end.
    """
    ending_with: dict[str, _Cutting] = {}
    best, index = _Cutting(0, ()), 0
    for value, run in groupby(values):
        length = len(list(run))
        own = ending_with.get(value, _Cutting(0, ((value, 0),)))
        if best.score - _SWITCH_PENALTY > own.score:
            own = _Cutting(best.score - _SWITCH_PENALTY, (*best.starts, (value, index)))
        own = ending_with[value] = own._replace(score=own.score + length)
        best = own if own.score > best.score else best
        index += length
    return [(value, start, end) for (value, start), (_, end) in pairwise([*best.starts, ("", index)])]
