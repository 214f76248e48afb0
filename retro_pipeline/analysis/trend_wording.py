"""Puts a trend into a sentence, for alerts and reports alike."""

from datetime import tzinfo

from retro_pipeline.analysis.trend import MIN_SESSIONS
from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.results import TrendResult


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
