"""A period's report, worded as a note: what changed, what needs a decision, what to spot-check."""

from dataclasses import dataclass

from retro_pipeline.analysis.rates import rate_in
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted, listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.metrics.trend_wording import describe_change, describe_difference, gap_between
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.results import TREND_MEASURES, TrendMeasure
from retro_pipeline.reports.markdown import render
from retro_pipeline.reports.periods import Period
from retro_pipeline.reports.queries.period import PeriodFindings, gather_period
from retro_pipeline.reports.verdict import SYNTHETIC, UNFINISHED
from retro_pipeline.store.store import Store


@dataclass(frozen=True)
class Turn:
    """A change that the trend test shows at the period's end."""

    words: str
    is_new: bool
    is_bad: bool


def render_period(
    workspace: Workspace,
    store: Store,
    policy: Policy,
    period: Period,
    is_over: bool = True,
    is_unfinished: bool = False,
) -> str:
    found = gather_period(store, policy, period)
    # An unverified success is something to read, and comes under the spot check.
    alerts = [alert for alert in found.alerts if alert.kind != "unverified_success"]
    decisions = len(found.proposals) + len(found.harmful) + len(found.conflicts) + len(alerts)
    return render(
        "period",
        policy.zone,
        name=workspace.name,
        notices=[*[SYNTHETIC] * workspace.read_settings().synthetic, *[UNFINISHED] * is_unfinished],
        is_over=is_over,
        found=found,
        headline=_headline(found, decisions),
        issues=grouped_by(found.issues, "news"),
        alerts=alerts,
        decisions=decisions,
        measures=TREND_MEASURES,
        turns=_turns(found),
        rate_in=rate_in,
        describe_change=describe_change,
        describe_difference=describe_difference,
    )


def _turns(found: PeriodFindings) -> dict[TrendMeasure, Turn]:
    turns = {}
    for measure in TREND_MEASURES:
        if found.trend and (result := getattr(found.trend, measure)).has_changed:
            is_new = not found.trend_before or getattr(found.trend_before, measure).verdict != result.verdict
            is_bad = result.verdict == "degrading"
            rose = is_bad == (measure == "friction")
            words = ("has risen" if rose else "has fallen") if is_new else ("is still up" if rose else "is still down")
            turns[measure] = Turn(f"{measure} {words}", is_new, is_bad)
    return turns


def _headline(found: PeriodFindings, decisions: int) -> str:
    turns, is_comparable = _turns(found), False
    news = [turn.words for turn in turns.values() if turn.is_new or turn.is_bad]
    for measure in TREND_MEASURES:
        gap = gap_between(measure, found.tally, found.before)
        is_comparable |= gap is not None
        is_told = measure in turns and turns[measure].is_new
        if gap and not gap[1] <= 0 <= gap[2] and not is_told:
            news.append(f"{measure} was {'higher' if gap[0] > 0 else 'lower'} than in the period before")
    for kind, what in (("new", "new"), ("back", "back"), ("more", "more frequent"), ("less", "rarer")):
        if count := sum(issue.news == kind for issue in found.issues):
            news.append(f"{counted(count, 'recurring issue is', 'recurring issues are')} {what}")
    if any(mark.kind == "model" for mark in found.annotations):
        news.append("the model changed")
    quiet = "nothing changed by more than chance" if is_comparable else "too little to compare, and no new issue"
    waiting = f"{counted(decisions, 'thing needs', 'things need')} your decision" if decisions else "Nothing needs you"
    return f"In short: {listed(news) or quiet}. {waiting}."
