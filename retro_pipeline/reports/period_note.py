"""A period's report, worded as a note: what changed, what needs a decision, what to spot-check."""

from dataclasses import dataclass

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted, listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.metrics.trend_wording import gap_between, has_risen
from retro_pipeline.records.measures import MEASURES
from retro_pipeline.records.policy import Policy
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
        turns=_turns(found),
    )


def _turns(found: PeriodFindings) -> dict[str, Turn]:
    turns, earlier = {}, found.trend_before.trends if found.trend_before else {}
    for name, result in found.trend.trends.items() if found.trend else ():
        if result.has_changed:
            is_new = name not in earlier or earlier[name].verdict != result.verdict
            rose = has_risen(MEASURES[name], result)
            words = ("has risen" if rose else "has fallen") if is_new else ("is still up" if rose else "is still down")
            turns[name] = Turn(f"{MEASURES[name].subject} {words}", is_new, is_bad=result.verdict == "degrading")
    return turns


def _headline(found: PeriodFindings, decisions: int) -> str:
    turns, is_comparable = _turns(found), False
    news = [turn.words for turn in turns.values() if turn.is_new or turn.is_bad]
    for name, measure in MEASURES.items():
        gap = gap_between(measure, found.tally, found.before)
        is_comparable |= gap is not None
        is_told = name in turns and turns[name].is_new
        if gap and not gap[1] <= 0 <= gap[2] and not is_told:
            news.append(f"{measure.subject} was {'higher' if gap[0] > 0 else 'lower'} than in the period before")
    for kind, what in (("new", "new"), ("back", "back"), ("more", "more frequent"), ("less", "rarer")):
        if count := sum(issue.news == kind for issue in found.issues):
            news.append(f"{counted(count, 'recurring issue is', 'recurring issues are')} {what}")
    if any(mark.kind == "model" for mark in found.annotations):
        news.append("the model changed")
    quiet = "nothing changed by more than chance" if is_comparable else "too little to compare, and no new issue"
    waiting = f"{counted(decisions, 'thing needs', 'things need')} your decision" if decisions else "Nothing needs you"
    return f"In short: {listed(news) or quiet}. {waiting}."
