"""Puts a measure's figures and trend into words, for alerts and reports alike."""

import math
from datetime import tzinfo

from retro_pipeline.analysis.comparison import FEWEST_TO_COMPARE
from retro_pipeline.analysis.rates import difference, rate_in
from retro_pipeline.analysis.trend import MIN_SESSIONS
from retro_pipeline.core.text import counted, listed, upper_first
from retro_pipeline.records.measures import Measure, Tally
from retro_pipeline.records.results import Rate, TrendResult


def dollars(amount: float) -> str:
    return f"${amount:,.0f}" if amount >= 10 else f"${amount:.2f}"


def figure_of(measure: Measure, value: float | None) -> str:
    """Formats a bare figure, such as `27%` or `$1.20`."""
    if value is None:
        return "unknown"
    return dollars(value) if measure.is_in_dollars else f"{value:.{1 if 0 < min(value, 1 - value) < 0.1 else 0}%}"


def describe_rate(measure: Measure, rate: Rate) -> str:
    """Formats a figure with its counts and interval."""
    if rate.value is None:
        return "unknown"
    units = counted(rate.total, measure.unit)
    if measure.is_in_dollars:
        ends = f"; {dollars(rate.low)}–{dollars(rate.high)}" if rate.low and rate.high else ""
        return f"{dollars(rate.value)} a {measure.unit} ({units}{ends})"
    return f"an estimated {rate.percent} (of {units}; {rate.interval})" if measure.is_an_estimate else str(rate)


def has_risen(measure: Measure, trend: TrendResult) -> bool:
    return (trend.verdict == "improving") == measure.higher_is_better


def describe_change(measure: Measure, trend: TrendResult, zone: tzinfo) -> str:
    """Says how and when a measure rose or fell, for a trend that has changed."""
    rose = has_risen(measure, trend)
    when = f" around {trend.changed_at.astimezone(zone):%Y-%m-%d}" if trend.changed_at else ""
    text = f"{upper_first(measure.subject)} {'rose' if rose else 'fell'}{when}"
    before, after = trend.before or trend.overall, trend.after or trend.overall
    span = f"from {describe_rate(measure, before)} to {describe_rate(measure, after)}."
    if ((after.value or 0) > (before.value or 0)) == rose:
        text += f", {span}"
    else:
        text += f" on like work; with the mix of work changing too, overall it went {span}"
    return f"{text} Near that time {listed(trend.also_changed)}." if trend.also_changed else text


def gap_between(measure: Measure, now: Tally, before: Tally) -> tuple[float, float, float] | None:
    """Returns the change from one period to the next, with its interval; None if either has too few sessions."""
    if min(now.of(measure).sessions, before.of(measure).sessions) < FEWEST_TO_COMPARE:
        return None
    return difference(rate_in(now, measure), rate_in(before, measure))


def describe_gap(measure: Measure, change: float, low: float, high: float) -> str:
    if not measure.is_in_dollars:
        return describe_points(change, low, high)
    amount, *ends = (f"{'-' if one < 0 else '+'}{dollars(abs(one))}" for one in (change, low, high))
    return f"{amount} ({ends[0]} to {ends[1]})"


def describe_points(change: float, low: float, high: float, decimals: int = 0) -> str:
    """Formats a change as in `+12 points (-3 to +25)`.

    An end near 0 gets a decimal, since its sign decides the verdict.
    """
    points, *ends = (
        f"{100 * share:+.{decimals if abs(share) > 0.005 else 1}f}" if abs(share) >= 0.0005 else "0"
        for share in (change, low, high)
    )
    return f"{points} point{'' if points in ('+1', '-1') else 's'} ({ends[0]} to {ends[1]})"


def describe_difference(measure: Measure, now: Tally, before: Tally) -> str:
    if not (gap := gap_between(measure, now, before)):
        return "Too few sessions to compare."
    verdict = "within chance" if gap[1] <= 0 <= gap[2] else "more than chance usually gives"
    rates = [rate_in(tally, measure) for tally in (now, before)]
    if measure.is_in_dollars:
        after, earlier = (round(one.value or 0, 2) for one in rates)
        return f"That is {describe_gap(measure, after - earlier, *gap[1:])}, {verdict}."
    after, earlier = (float(one.percent.rstrip("%")) for one in rates)
    if math.isclose(after - earlier, round(100 * gap[0])):
        return f"That is {describe_points(*gap)}, {verdict}."
    # 3% after 5% is 1 point less if they are 3.4% and 4.8%, which would look like a slip of arithmetic.
    after, earlier = (round(100 * (one.value or 0), 1) for one in rates)
    points = describe_points((after - earlier) / 100, *gap[1:], decimals=1)
    return f"That is {after:.1f}% after {earlier:.1f}%, or {points}, {verdict}."


def describe_reach(measure: Measure, trend: TrendResult) -> str:
    """Says how large a change would have been detected, for a trend that has not changed."""
    if trend.verdict == "insufficient_data":
        if trend.sessions >= MIN_SESSIONS:
            return "Too few sessions share a project, person and task type to compare like with like."
        return f"A verdict takes {MIN_SESSIONS} sessions, and even then only a very large change would show."
    if trend.detectable_change is None:
        return ""
    size = counted(max(1, round(trend.detectable_change * 100)), "point")
    if measure.is_in_dollars:  # its trend is that of the logarithm
        size = f"{math.expm1(trend.detectable_change):.0%}"
    return f"A change of about {size} would usually have shown; a smaller one may not."
