"""Groups a history into buckets of days, and joins those into the points of a chart."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from retro_pipeline.records.measures import Tally

_MOST_POINTS = 24
FEWEST_A_POINT = 10  # sessions
_SHORTEST_BREAK, _MOST_BREAKS = timedelta(days=14), 6


@dataclass(frozen=True)
class TimeBucket:
    """Holds the totals of the sessions of some consecutive days."""

    first: date
    last: date  # included
    middle: float  # where its sessions lie on average, as a day's ordinal
    tally: Tally
    met: dict[str, list[int]]  # for each pattern, the positions of the sessions that met it, oldest first


def joined(parts: Sequence[TimeBucket]) -> TimeBucket:
    """Adds buckets up to one. There must be at least one, and each must have sessions."""
    if len(parts) == 1:
        return parts[0]
    tally = Tally.summed(part.tally for part in parts)
    met: defaultdict[str, list[int]] = defaultdict(list)
    for part in parts:
        for pattern_id, positions in part.met.items():
            met[pattern_id] += positions
    middle = sum(part.middle * part.tally.sessions for part in parts) / tally.sessions
    first, last = min(part.first for part in parts), max(part.last for part in parts)
    return TimeBucket(first, last, middle, tally, dict(met))


def between_breaks(buckets: Sequence[TimeBucket]) -> list[list[TimeBucket]]:
    """Splits the buckets wherever a long time had no session."""
    runs: list[list[TimeBucket]] = []
    for bucket in buckets:
        longest_pause = max(_SHORTEST_BREAK, (buckets[-1].last - buckets[0].first) / _MOST_BREAKS)
        if not runs or bucket.first - runs[-1][-1].last > longest_pause:
            runs.append([])
        runs[-1].append(bucket)
    return runs


def points_of(buckets: Sequence[TimeBucket], size_of: Callable[[TimeBucket], int]) -> list[TimeBucket]:
    """Joins neighbouring buckets until each has enough sessions for a rate, but never across a break."""
    counted = [bucket for bucket in buckets if size_of(bucket)]
    wanted = max(FEWEST_A_POINT, sum(map(size_of, counted)) // _MOST_POINTS)
    return [joined(group) for run in between_breaks(counted) for group in _groups(run, size_of, wanted)]


def _groups(buckets: Sequence[TimeBucket], size_of: Callable[[TimeBucket], int], wanted: int) -> list[list[TimeBucket]]:
    """Groups neighbouring buckets up to the wanted size. A small remainder joins the last group."""
    groups: list[list[TimeBucket]] = []
    size = wanted
    for bucket in buckets:
        if size >= wanted:
            groups.append([])
            size = 0
        groups[-1].append(bucket)
        size += size_of(bucket)
    if size < wanted / 2 and len(groups) > 1:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups
