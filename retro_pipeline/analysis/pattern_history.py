"""Works out how a pattern has gone over time, from the positions of the sessions that met it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.analysis.rates import chance_of_at_least
from retro_pipeline.records.results import PatternState

_RECENT = 20  # sessions
_NEW_FOR = 10  # sessions after it began to recur
_SHORTEST_QUIET = 20  # sessions; work of one kind comes in spells, so a shorter quiet proves nothing
_CHANCE_OF_QUIET = 0.02
_CHANCE_OF_SURGE = 0.002


@dataclass(frozen=True)
class Clock:
    """Counts only the sessions that could show a failure: a transcript's silence says nothing of a reported one."""

    with_retrospection: Sequence[int]  # positions, ascending
    with_transcript: Sequence[int]
    crew_runs: Sequence[int] = ()
    with_follow_up: Sequence[int] = ()

    def read(self, origin: str, positions: Iterable[int]) -> list[int]:
        special = {"reported": self.with_retrospection, "crew": self.crew_runs, "pushback": self.with_follow_up}
        witnesses = special.get(origin, self.with_transcript)
        return [bisect_right(witnesses, position) for position in positions]


def pattern_state(positions: Sequence[int], end: int, threshold: int) -> PatternState:
    """Returns the pattern's state after the session at `end`. `positions` are distinct and ascending."""
    if len(positions) < threshold:
        return "new"
    if _has_stopped(positions, len(positions), end - positions[-1], threshold):
        return "resolved"
    if last_return(positions, threshold) is not None:
        return "regressed"
    return "new" if end - positions[threshold - 1] < _NEW_FOR else "ongoing"


def last_return(positions: Sequence[int], threshold: int) -> int | None:
    """The position at which it last came back after it had been resolved, if that was within the look-back."""
    for count in range(len(positions) - 1, 0, -1):
        if positions[count] <= positions[-1] - LOOK_BACK:
            break
        if _has_stopped(positions, count, positions[count] - positions[count - 1] - 1, threshold):
            return positions[count]
    return None


def _has_stopped(positions: Sequence[int], count: int, quiet: int, threshold: int) -> bool:
    """Whether, after its first `count` sessions, so long a quiet would be a surprise had nothing changed.

    With k gaps over a span, a Poisson process of unknown rate stays quiet with chance (span / (span + quiet)) ** k.
    """
    if count < threshold or quiet < _SHORTEST_QUIET:
        return False
    first = bisect_right(positions, positions[count - 1] - LOOK_BACK)
    span, gaps = positions[count - 1] - positions[first], count - 1 - first
    return quiet >= LOOK_BACK or (gaps > 0 and (span / (span + quiet)) ** gaps <= _CHANCE_OF_QUIET)


def has_surged(positions: Sequence[int], end: int, threshold: int) -> bool:
    """Whether the latest sessions hold far more than their share of its occurrences since it first appeared."""
    earlier = bisect_right(positions, end - _RECENT)
    if earlier < threshold or len(positions) - earlier < 3:
        return False
    # The first occurrence only starts the clock.
    recent_share = _RECENT / (end - positions[0])
    return chance_of_at_least(len(positions) - earlier, len(positions) - 1, recent_share) < _CHANCE_OF_SURGE
