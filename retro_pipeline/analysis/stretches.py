"""A history as stretches of days, joined into the points of a chart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from retro_pipeline.records.results import Tally

_MOST_POINTS = 24
FEWEST_A_POINT = 10  # sessions
_SHORTEST_BREAK, _MOST_BREAKS = timedelta(days=14), 6


@dataclass(frozen=True)
class Stretch:
    """What the sessions of some consecutive days add up to."""

    first: date
    last: date  # included
    middle: float  # where its sessions lie on average, as a day's ordinal
    tally: Tally
    models: Counter[str]
    first_use: dict[str, date]  # of each model
    met: dict[str, list[int]]  # for each pattern, the positions of the sessions that met it, oldest first


def joined(parts: Sequence[Stretch]) -> Stretch:
    """At least one part, and none without sessions."""
    if len(parts) == 1:
        return parts[0]
    tally = Tally.summed(part.tally for part in parts)
    models: Counter[str] = Counter()
    first_use: dict[str, date] = {}
    met: defaultdict[str, list[int]] = defaultdict(list)
    for part in parts:
        models.update(part.models)
        for model, day in part.first_use.items():
            first_use[model] = min(day, first_use.get(model, day))
        for pattern_id, positions in part.met.items():
            met[pattern_id] += positions
    middle = sum(part.middle * part.tally.sessions for part in parts) / tally.sessions
    first, last = min(part.first for part in parts), max(part.last for part in parts)
    return Stretch(first, last, middle, tally, models, first_use, dict(met))


def between_breaks(stretches: Sequence[Stretch]) -> list[list[Stretch]]:
    """The stretches, divided wherever a long time had no session."""
    runs: list[list[Stretch]] = []
    for stretch in stretches:
        longest_pause = max(_SHORTEST_BREAK, (stretches[-1].last - stretches[0].first) / _MOST_BREAKS)
        if not runs or stretch.first - runs[-1][-1].last > longest_pause:
            runs.append([])
        runs[-1].append(stretch)
    return runs


def points_of(stretches: Sequence[Stretch], size_of: Callable[[Stretch], int]) -> list[Stretch]:
    """Neighbours joined until each has enough sessions for a rate, but never across a break."""
    counted = [stretch for stretch in stretches if size_of(stretch)]
    wanted = max(FEWEST_A_POINT, sum(map(size_of, counted)) // _MOST_POINTS)
    return [joined(group) for run in between_breaks(counted) for group in _groups(run, size_of, wanted)]


def _groups(stretches: Sequence[Stretch], size_of: Callable[[Stretch], int], wanted: int) -> list[list[Stretch]]:
    """A short rest goes to the last."""
    groups: list[list[Stretch]] = []
    size = wanted
    for stretch in stretches:
        if size >= wanted:
            groups.append([])
            size = 0
        groups[-1].append(stretch)
        size += size_of(stretch)
    if size < wanted / 2 and len(groups) > 1:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups
