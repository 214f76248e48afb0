"""Where things lie in a chart. Across is in per cent of its width, so that it fits any screen; down is in pixels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from itertools import groupby, islice

from retro_pipeline.analysis.rates import rate_in
from retro_pipeline.analysis.time_buckets import FEWEST_A_POINT, TimeBucket, between_breaks
from retro_pipeline.metrics.trend_wording import dollars
from retro_pipeline.records.comparisons import Difference
from retro_pipeline.records.lessons import Lesson, LessonEffect
from retro_pipeline.records.measures import Measure
from retro_pipeline.records.results import Rate, TrendResult
from retro_pipeline.reports.lesson_verdict import is_worth_telling
from retro_pipeline.reports.periods import Period
from retro_pipeline.reports.queries.lessons import LessonFindings
from retro_pipeline.reports.queries.views import View

PLOT_HEIGHT, STRIP_HEIGHT = 140, 30
_ROUND_TOPS = (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)
_MOST_TICKS = 5
_AGAINST = {"failure": "their failures", "friction": "high friction", "success": "unfinished work"}
_NARROWEST_BAR = 0.6
_CROWDED = 14  # marks that are nearer than this share a label


@dataclass(frozen=True)
class Tick:
    at: float
    label: str
    is_short: bool = False  # a mark that does not cross the chart


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    y_low: float
    y_high: float
    days: Period
    sessions: int
    rate: Rate


@dataclass(frozen=True)
class Level:
    """The rate before or after a change that the trend test found."""

    x_first: float
    x_last: float
    y: float


@dataclass(frozen=True)
class TrendPlot:
    measure: Measure
    runs: list[list[Point]]  # no line is drawn across a break
    grid: list[Tick]
    levels: list[Level]

    @property
    def points(self) -> list[Point]:
        return [point for run in self.runs for point in run]


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    height: float


@dataclass(frozen=True)
class Charts:
    """Those of one view, on one axis of time."""

    ticks: list[Tick]
    marks: list[Tick]
    trends: list[TrendPlot]
    bars: dict[str, list[Bar]]  # by pattern
    bar_top: float  # the share of sessions that a full bar stands for


@dataclass(frozen=True)
class ForestRow:
    lesson: Lesson | None  # None for all together
    effect: LessonEffect
    x: float
    x_low: float
    x_high: float

    @property
    def name(self) -> str:
        return self.lesson.text if self.lesson else f"All lessons together: {_AGAINST[self.effect.measure]}"


@dataclass(frozen=True)
class Forest:
    rows: list[ForestRow]
    ticks: list[Tick]


@dataclass(frozen=True)
class Interval:
    """A difference with its interval, on an axis whose middle is 0."""

    x: float
    x_low: float
    x_high: float


def gap_plot(found: Difference) -> Interval | None:
    """The axis reaches as far as the larger of the two figures, so that a small difference looks small."""
    if found.gap is None or found.low is None or found.high is None:
        return None
    reach = max(found.figure.value or 0, found.baseline.value or 0, abs(found.low), abs(found.high)) or 1
    return Interval(*(50 + 46 * one / reach for one in (found.gap, found.low, found.high)))


def charts_of(view: View, trends: Mapping[str, TrendResult], zone: tzinfo) -> Charts | None:
    if not (days := view.days):
        return None
    plots = [
        _trend_plot(measure, view, days, trends.get(measure.name), zone)
        for measure, points in view.points.items()
        if points
    ]
    met = {
        id_: [(one, len(one.met[id_])) for one in view.bars if id_ in one.met]
        for id_ in (one.pattern.pattern_id for one in view.patterns)
    }
    # A lone session after a break would flatten all the other bars.
    telling = [(one, count) for own in met.values() for one, count in own if 2 * one.tally.sessions >= FEWEST_A_POINT]
    top = _round_top(max((count / one.tally.sessions for one, count in telling), default=1))
    bars = {id_: [_bar(one, count, days, top) for one, count in own] for id_, own in met.items()}
    return Charts(_time_ticks(days), list(_mark_labels(view, days)), plots, bars, top)


def _across(ordinal: float, days: Period) -> float:
    return min(100.0, max(0.0, 100 * (ordinal - days.first.toordinal()) / days.days))


def _round_top(highest: float) -> float:
    return next(top for top in _ROUND_TOPS if top >= min(1.0, highest))


def _trend_plot(measure: Measure, view: View, days: Period, trend: TrendResult | None, zone: tzinfo) -> TrendPlot:
    rates = [(one, rate_in(one.tally, measure)) for one in view.points[measure]]
    top = _top_of(measure, [found for _, found in rates])

    def down(share: float | None) -> float:
        return PLOT_HEIGHT * (1 - min(1.0, (share or 0) / top))

    points = [
        Point(
            _across(one.middle, days),
            *(down(found.value), down(found.low), down(found.high or found.value)),
            days=Period(one.first, one.last),
            sessions=one.tally.of(measure).sessions,
            rate=found,
        )
        for one, found in rates
    ]
    levels = [Level(first, last, down(share)) for first, last, share in _levels(trend, days, zone) if first < last]
    remaining = iter(points)
    runs = [list(islice(remaining, len(run))) for run in between_breaks(view.points[measure])]
    grid = [Tick(down(at), dollars(at) if measure.is_in_dollars else f"{at:.0%}") for at in (0, top / 2, top)]
    return TrendPlot(measure, runs, grid, levels)


def _top_of(measure: Measure, rates: Sequence[Rate]) -> float:
    if not measure.is_in_dollars:
        return 1.0 if measure.higher_is_better else _round_top(max(one.high or 0 for one in rates))
    # The interval of a few sessions' cost can be very wide, and would flatten the line.
    highest = max(0.02, *(min(one.high or 0, 1.5 * (one.value or 0)) or one.value or 0 for one in rates))
    scale = 10.0 ** math.ceil(math.log10(highest))
    return scale * _round_top(highest / scale)


def _levels(trend: TrendResult | None, days: Period, zone: tzinfo) -> list[tuple[float, float, float | None]]:
    if not (trend and trend.has_changed and trend.changed_at and trend.before and trend.after):
        return []
    change = _across(trend.changed_at.astimezone(zone).toordinal() + 0.5, days)
    return [(0, change, trend.before.value), (change, 100, trend.after.value)]


def _bar(bucket: TimeBucket, count: int, days: Period, top: float) -> Bar:
    start, end = _across(bucket.first.toordinal(), days), _across(bucket.last.toordinal() + 1, days)
    width = max(_NARROWEST_BAR, end - start)
    return Bar(
        min(start, 100 - width), width, height=max(2, STRIP_HEIGHT * min(1, count / bucket.tally.sessions / top))
    )


def _mark_labels(view: View, days: Period) -> Iterator[Tick]:
    """The marks' numbers. Of several that are close together, the first carries the label for all."""
    places = [_across(mark.day.toordinal() + 0.5, days) for mark in view.annotations]
    anchors: list[float] = []
    for place in places:
        anchors.append(anchors[-1] if anchors and place - anchors[-1] < _CROWDED else place)
    for _, group in groupby(range(len(places)), anchors.__getitem__):
        first, *others = group
        label = f"{first + 1}–{others[-1] + 1}" if others else str(first + 1)
        yield from (Tick(places[at], label * (at == first), view.annotations[at].is_routine) for at in (first, *others))


def _time_ticks(days: Period) -> list[Tick]:
    if days.days <= 100:
        step = next(step for step in (1, 2, 3, 7, 14, 21) if days.days <= step * _MOST_TICKS)
        chosen = [days.first + timedelta(days=offset) for offset in range(step // 2, days.days, step)]
        ticks = [Tick(_across(day.toordinal() + 0.5, days), f"{day:%b} {day.day}") for day in chosen]
    else:
        months = range(12 * days.first.year + days.first.month, 12 * days.last.year + days.last.month)
        step = next((step for step in (1, 2, 3, 6) if len(months) <= step * _MOST_TICKS), 0)
        step = step or 12 * math.ceil(len(months) / 12 / _MOST_TICKS)
        chosen = [date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
        chosen = [day for day in chosen if 3 < _across(day.toordinal(), days) < 97]
        years = [0, *(day.year for day in chosen)]
        forms = (
            "%Y" if step >= 12 else "%b" if day.year == last else "%b ’%y"
            for day, last in zip(chosen, years, strict=False)
        )
        ticks = [
            Tick(_across(day.toordinal(), days), day.strftime(form)) for day, form in zip(chosen, forms, strict=True)
        ]
    return [tick for tick in ticks if 3 < tick.at < 97]  # or the label would be cut off


def forest_of(lessons: LessonFindings) -> Forest:
    effects: Sequence[tuple[Lesson | None, LessonEffect | None]] = [
        *((None, effect) for effect in lessons.together),
        *((one.lesson, one.effect) for one in lessons.tried),
    ]
    measured = [
        (lesson, effect, (effect.change, effect.change_low or 0, effect.change_high or 0))
        for lesson, effect in effects
        if effect and effect.change is not None and is_worth_telling(effect)
    ]
    reach = _round_top(max((abs(end) for *_, ends in measured for end in ends), default=1))

    def across(change: float) -> float:
        return 50 + 46 * change / reach

    rows = [ForestRow(lesson, effect, *map(across, ends)) for lesson, effect, ends in measured]
    changes = (-reach, -reach / 2, 0, reach / 2, reach)
    return Forest(rows, [Tick(across(one), f"{100 * one:+.0f}".replace("-", "−") if one else "0") for one in changes])
