"""A period's report, as a note to paste into a team's chat. Its ids stand at the end, in commands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from retro_pipeline.analysis.rates import rate_in
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted, listed, upper_first
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.metrics.trend_wording import figure_of, gap_between, has_risen
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES, SUCCESS, Measure
from retro_pipeline.records.policy import Policy
from retro_pipeline.reports.issue_verdict import describe_cost, is_a_burden, time_and_money
from retro_pipeline.reports.markdown import Markup, render
from retro_pipeline.reports.periods import Period
from retro_pipeline.reports.queries.period import Effort, PeriodFindings, PeriodIssue, gather_period
from retro_pipeline.reports.verdict import SYNTHETIC, UNFINISHED
from retro_pipeline.store.store import Store

_COSTLIEST_SHOWN = 3
_FEWEST_UNITS = 5  # a share of fewer would read as a finding
_NO_DECISION = ("unverified_success", "recurring_issue_rate")


@dataclass(frozen=True)
class Footnotes:
    """Numbers the commands that lead from a line of the note to its evidence or its decision."""

    command: Commands
    commands: list[str] = field(default_factory=list)

    def __call__(self, words: str, *arguments: str) -> Markup:
        if (command := self.command(words, *arguments)) not in self.commands:
            self.commands.append(command)
        return Markup(f"[{self.commands.index(command) + 1}]")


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
    # Unverified successes come under the spot check, and the issues behind a high rate are listed themselves.
    alerts = [alert for alert in found.alerts if alert.kind not in _NO_DECISION]
    decisions = len(found.proposals) + len(found.harmful) + len(found.conflicts) + len(alerts)
    issues = [one for one in found.issues if is_a_burden(one.pattern)]
    by_cost = sorted((one for one in issues if one.sessions), key=lambda one: (-one.minutes, -one.sessions))
    command = Commands.from_its_folder(workspace)
    return render(
        "period",
        policy.zone,
        name=workspace.name,
        notices=[*[SYNTHETIC] * workspace.read_settings().synthetic, *[UNFINISHED] * is_unfinished],
        is_over=is_over,
        found=found,
        headline=_headline(found, issues, decisions),
        measures=list(_measure_lines(found)),
        defined=[one for one in _told_measures(found) if one.total and not one.is_in_dollars],
        costliest=by_cost[:_COSTLIEST_SHOWN],
        issues=grouped_by(issues, "news"),
        alerts=alerts,
        decisions=decisions,
        turns=_turns(found),
        footnote=Footnotes(command),
        command=command,
        retire="audit" if workspace.all_projects else "retire",  # a lesson is retired in its own project
        spent=_spent,
        what_went_wrong=_what_went_wrong,
        describe_cost=describe_cost,
    )


def _told_measures(found: PeriodFindings) -> list[Measure]:
    """Leaves out a success that was only inferred from test runs, since nearly every session has it."""
    enough = [one for one in MEASURES.values() if found.tally.of(one).denominator >= _FEWEST_UNITS]
    return [one for one in enough if one is not SUCCESS or found.has_stated_outcomes]


def _measure_lines(found: PeriodFindings) -> Iterator[str]:
    """Yields a line for each measure that has clearly moved, and one for all of the others."""
    steady, uncompared = list[str](), list[str]()
    for measure in _told_measures(found):
        now, before = (rate_in(tally, measure) for tally in (found.tally, found.before))
        after, earlier = (
            figure_of(measure, one.value) if measure.is_in_dollars else one.percent for one in (now, before)
        )
        figure = f"{'about ' * measure.is_an_estimate}{after} {'over' if measure.is_in_dollars else 'of'} "
        figure += counted(now.total, measure.unit) + (f" (before: {earlier})" if before.total >= _FEWEST_UNITS else "")
        gap = gap_between(measure, found.tally, found.before)
        if gap and not gap[1] <= 0 <= gap[2]:
            yield f"**{upper_first(measure.subject)} was {'higher' if gap[0] > 0 else 'lower'}:** {figure}."
        else:
            (steady if gap else uncompared).append(f"{measure.subject.removeprefix('the share of ')} {figure}")
    for label, figures in (("Within chance", steady), ("Too few sessions to compare", uncompared)):
        if figures:
            yield f"{label}: {'; '.join(figures)}."


def _spent(effort: Effort) -> str:
    gap = f" for the {effort.sessions - effort.unpriced:,} with a price" if effort.unpriced and effort.cost_usd else ""
    return ", ".join([counted(effort.sessions, "session"), *time_and_money(effort.minutes, effort.cost_usd)]) + gap


def _what_went_wrong(session: Session) -> str:
    faults = ["it failed"] if session.outcome == "failure" else []
    if session.pushbacks:
        faults.append(f"{session.pushbacks:,} of {counted(session.follow_ups or 0, 'follow-up')} corrected the agent")
    if cost := listed(list(time_and_money(session.active_minutes, session.cost_usd))):
        faults.append(f"it took {cost}")
    return ", and ".join(faults) if len(faults) < 3 else listed(faults)


def _turns(found: PeriodFindings) -> dict[str, Turn]:
    turns, earlier = {}, found.trend_before.trends if found.trend_before else {}
    for name, result in found.trend.trends.items() if found.trend else ():
        if result.has_changed:
            is_new = name not in earlier or earlier[name].verdict != result.verdict
            rose = has_risen(MEASURES[name], result)
            words = ("has risen" if rose else "has fallen") if is_new else ("is still up" if rose else "is still down")
            turns[name] = Turn(f"{MEASURES[name].subject} {words}", is_new, is_bad=result.verdict == "degrading")
    return turns


def _headline(found: PeriodFindings, issues: Sequence[PeriodIssue], decisions: int) -> str:
    turns, is_comparable = _turns(found), False
    news = [turn.words for turn in turns.values() if turn.is_new or turn.is_bad]
    for measure in _told_measures(found):
        name, gap = measure.name, gap_between(measure, found.tally, found.before)
        is_comparable |= gap is not None
        is_told = name in turns and turns[name].is_new
        if gap and not gap[1] <= 0 <= gap[2] and not is_told:
            news.append(f"{measure.subject} was {'higher' if gap[0] > 0 else 'lower'} than in the period before")
    for kind, what in (("new", "new"), ("back", "back"), ("more", "more frequent"), ("less", "rarer")):
        if count := sum(issue.news == kind for issue in issues):
            news.append(f"{counted(count, 'recurring issue is', 'recurring issues are')} {what}")
    if any(mark.kind == "model" for mark in found.annotations):
        news.append("the model changed")
    quiet = "nothing changed by more than chance" if is_comparable else "too little to compare, and no new issue"
    waiting = (
        f"{counted(decisions, 'thing needs', 'things need')} a decision" if decisions else "Nothing needs a decision"
    )
    return f"In short: {listed(news) or quiet}. {waiting}."
