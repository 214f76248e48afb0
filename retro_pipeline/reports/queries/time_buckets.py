"""Loads a history as time buckets, fine enough for each of the periods that will be looked at."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta, tzinfo
from itertools import pairwise

from retro_pipeline.analysis.time_buckets import TimeBucket, joined
from retro_pipeline.reports.periods import Period
from retro_pipeline.store.store import Store
from retro_pipeline.store.tallies import occurrences_in, tallies_in

_MOST_A_PERIOD = 120
# Mostly multiples of each other, so that periods which end on one day share their edges.
_WIDTHS_IN_DAYS = (1, 7, 28, 84, 336, 3360, 33600)
_DAY = timedelta(days=1)


def load_buckets(
    store: Store, zone: tzinfo, periods: Sequence[Period], as_a_whole: Sequence[Period] = ()
) -> dict[str | None, list[TimeBucket]]:
    """Returns each project's buckets that have sessions, oldest first. The key None holds all projects together.

    None of them crosses the edge of a period. Those `as_a_whole` are not cut finer than that.
    """
    edges = {edge for period in periods for edge in _cuts(period)}
    edges |= {edge for period in (*periods, *as_a_whole) for edge in (period.first, period.last + _DAY)}
    found: dict[str | None, list[TimeBucket]] = defaultdict(list)
    for first, end in pairwise(sorted(edges)):
        for project, bucket in _load(store, zone, Period(first, end - _DAY)).items():
            found[project].append(bucket)
    return found


def within(buckets: Iterable[TimeBucket], period: Period) -> list[TimeBucket]:
    return [bucket for bucket in buckets if bucket.first in period]


def _cuts(period: Period) -> Iterator[date]:
    width = next(width for width in _WIDTHS_IN_DAYS if period.days <= width * _MOST_A_PERIOD)
    return (period.last - (days - 1) * _DAY for days in range(width, period.days, width))


def _load(store: Store, zone: tzinfo, days: Period) -> dict[str | None, TimeBucket]:
    times = days.times(zone)
    if not (groups := tallies_in(store, times)):
        return {}
    met: dict[str | None, dict[str, list[int]]] = defaultdict(dict)
    for project, pattern_id, position in occurrences_in(store, times):
        for own_met in (met[project], met[None]):
            own_met.setdefault(pattern_id, []).append(position)
    buckets: dict[str | None, TimeBucket] = {}
    for project, first_at, tally in sorted(groups, key=lambda group: group.project):
        first = first_at.astimezone(zone).date()
        middle = (first.toordinal() + days.last.toordinal() + 1) / 2
        buckets[project] = TimeBucket(first, days.last, middle, tally, met[project])
    return buckets | {None: replace(joined(list(buckets.values())), met=met[None])}
