"""Puts a trend into a sentence, for alerts and reports alike."""

from datetime import tzinfo

from retro_pipeline.analysis.rates import difference, rate_in, sessions_in
from retro_pipeline.analysis.trend import MIN_SESSIONS
from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.results import Tally, TrendMeasure, TrendResult

# With fewer sessions a side, the interval of a difference is itself not to be trusted.
_FEWEST_TO_COMPARE = 5


def describe_change(measure: str, trend: TrendResult, zone: tzinfo) -> str:
    """For a trend that has changed. `measure` is `success` or `friction`."""
    rose = (trend.verdict == "improving") == (measure == "success")
    when = f" around {trend.changed_at.astimezone(zone):%Y-%m-%d}" if trend.changed_at else ""
    text = f"{measure.capitalize()} {'rose' if rose else 'fell'}{when}"
    before, after = (one.value or 0 if one else 0 for one in (trend.before, trend.after))
    if (after > before) == rose:
        text += f", from {trend.before} to {trend.after}."
    else:
        text += (
            f" on like work; with the mix of work changing too, overall it went from {trend.before} to {trend.after}."
        )
    return f"{text} Near that time {listed(trend.also_changed)}." if trend.also_changed else text


def gap_between(measure: TrendMeasure, now: Tally, before: Tally) -> tuple[float, float, float] | None:
    """The change from one period to the next, with its interval; None if either has too few sessions."""
    if min(sessions_in(now, measure), sessions_in(before, measure)) < _FEWEST_TO_COMPARE:
        return None
    return difference(rate_in(now, measure), rate_in(before, measure))


def describe_points(change: float, low: float, high: float) -> str:
    """`+12 points (-3 to +25)`. An end near 0 gets a decimal, since its sign decides the verdict."""
    points, *ends = (
        f"{100 * share:+.{0 if abs(share) > 0.005 else 1}f}" if abs(share) >= 0.0005 else "0"
        for share in (change, low, high)
    )
    return f"{points} point{'' if points in ('+1', '-1') else 's'} ({ends[0]} to {ends[1]})"


def describe_difference(measure: TrendMeasure, now: Tally, before: Tally) -> str:
    if not (gap := gap_between(measure, now, before)):
        return "Too few sessions to compare."
    verdict = "within chance" if gap[1] <= 0 <= gap[2] else "more than chance usually gives"
    return f"That is {describe_points(*gap)}, {verdict}."


def describe_reach(trend: TrendResult) -> str:
    """For a trend that has not changed: how much that says."""
    if trend.verdict == "insufficient_data":
        if trend.sessions >= MIN_SESSIONS:
            return "Too few sessions share a project and task type to compare like with like."
        return f"A verdict takes {MIN_SESSIONS} sessions, and even then only a change of some 70 points would show."
    if trend.detectable_change is None:
        return ""
    points = counted(max(1, round(trend.detectable_change * 100)), "point")
    return f"A change of about {points} would usually have shown; a smaller one may not."
