"""Whether the agent is getting better, and whether a change of model or agent helps, in a few plain lines."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo

from retro_pipeline.core.text import clip, counted, listed, upper_first
from retro_pipeline.metrics.comparison_wording import OLD_AND_NEW, agent_name, caveats, overall_verdict, summarise
from retro_pipeline.metrics.trend_wording import describe_change, dollars, figure_of, has_risen
from retro_pipeline.records.claims import CLAIM_FAULTS
from retro_pipeline.records.comparisons import Comparison
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import (
    COST,
    FRICTION,
    KEPT_CODE,
    MEASURES,
    PUSHBACK,
    SUCCESS,
    UNBACKED_CLAIMS,
    Measure,
    Tally,
)
from retro_pipeline.records.pushback import Theme
from retro_pipeline.records.results import TrendResult
from retro_pipeline.reports.answer import Answer, Item
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.queries.measures import MeasureDetails

THEME_NAMES: dict[Theme, str] = {
    "bug": "work that is broken",
    "incomplete": "things left out",
    "misread": "an unwanted approach",
    "instruction": "ignored instructions",
    "overreach": "unasked changes",
    "complexity": "needless complexity",
    "wrong_claim": "untrue statements",
    "workflow": "branches, commits and tools",
}
_LARGE_CHANGE = 0.35
_FEWEST_OF_A_THEME = 3
_LEADING = 4
_HELPED = {"better": "Yes.", "worse": "No, it did worse."}


def progress(findings: Findings) -> Answer:
    trends, zone = findings.history[-1].trend.trends, findings.policy.zone
    changed = {name: one for name, one in trends.items() if one.has_changed}
    undone = {name: earlier for name, one in changed.items() if (earlier := _undone_by(one, name, findings))}
    items = list(_transcript_measures(trends, undone, findings.measures, zone))
    # The other measures have items of their own.
    in_full = [name for name in changed if name in (SUCCESS.name, FRICTION.name)]
    parts = [overall_trend(trends, undone), *(describe_change(MEASURES[name], changed[name], zone) for name in in_full)]
    # An outcome that is inferred from the last test run is nearly always a success, and so tells little.
    sources = [session.outcome_source for session in findings.sessions]
    is_told = bool({"reported", "model"} & {*sources})
    if not changed and (is_told or not items):
        if success := trends.get(SUCCESS.name):
            basis = "" if is_told else " where a test run or a commit tells"
            unknown = f"; unknown in {counted(sources.count(None), 'session')}" if None in sources else ""
            parts.append(f"Success is {success.overall}{basis}{unknown}.")
        if (friction := trends.get(FRICTION.name)) and not items:
            parts.append(f"Errors, rejections and interrupts per step: {friction.overall}.")
    return Answer("Is it getting better?", " ".join(parts), tuple(items))


def leading_measures(sessions: Sequence[Session], tally: Tally) -> list[Measure]:
    """Returns the few that a verdict is given in. An inferred outcome is nearly always a success, and tells little."""
    is_told = any(one.outcome_source in ("reported", "model") for one in sessions)
    order = (*[SUCCESS] * is_told, PUSHBACK, KEPT_CODE, COST, UNBACKED_CLAIMS, FRICTION)
    return [one for one in order if tally.of(one).sessions][:_LEADING]


def _undone_by(trend: TrendResult, name: str, findings: Findings) -> TrendResult | None:
    """Returns the fall before a rise that has led no further than to where that fall began."""
    earlier = (one.trend.trends.get(name) for one in reversed(findings.history))
    fall = next((one for one in earlier if one and one.verdict == "degrading"), None)
    if not (trend.verdict == "improving" and trend.after and fall and fall.before):
        return None
    gain = (trend.after.value or 0) - (fall.before.value or 0)
    return None if (gain > 0) == MEASURES[name].higher_is_better else fall


def overall_trend(trends: dict[str, TrendResult], undone: Mapping[str, TrendResult]) -> str:
    """Cost is told, but decides nothing: dearer work may be worth it."""
    verdicts = {one.verdict for name, one in trends.items() if name not in (COST.name, *undone)}
    if verdicts & {"improving", "degrading"}:
        return "Yes." if "degrading" not in verdicts else "In part." if "improving" in verdicts else "No, it got worse."
    if undone.keys() - {COST.name}:
        return "It has come out of a bad patch, but is no better than before that."
    if "stable" not in verdicts:
        return "Too early to tell."
    if any(one.has_changed for one in trends.values()):
        return "No clear change in its work."
    leading = next(one for name, one in trends.items() if one.verdict == "stable" and name != COST.name)
    if (leading.detectable_change or 0) > _LARGE_CHANGE:
        return f"No clear change, though in {counted(leading.sessions, 'session')} only a large one would show."
    return "No clear change."


def _transcript_measures(
    trends: dict[str, TrendResult], undone: Mapping[str, TrendResult], details: MeasureDetails, zone: tzinfo
) -> Iterator[Item]:
    causes_told = {
        cause for one in (SUCCESS, FRICTION) if one.name in trends for cause in trends[one.name].also_changed
    }

    def told(measure: Measure, usual: str, more: str = "", quote: str = "") -> Item:
        trend = trends.get(measure.name)
        if not (trend and trend.has_changed):
            return Item(f"{measure.title}: {usual}.{more}", quote=quote, subject_id=measure.name)
        change = _briefly(measure, trend, zone)
        if fall := undone.get(measure.name):
            change = f"{_briefly(measure, replace(fall, after=trend.before), zone)}, and {change}"
        untold = [cause for cause in trend.also_changed if cause not in causes_told]
        causes_told.update(untold)
        causes = f" Near that time {listed(untold)}." if untold else ""
        return Item(f"{upper_first(measure.subject)} {change}.{causes}{more}", quote=quote, subject_id=measure.name)

    if found := trends.get(PUSHBACK.name):
        common = [THEME_NAMES[one.theme] for one in details.themes[:2] if one.turns >= _FEWEST_OF_A_THEME]
        about, rate = f" Most often it is about {', then '.join(common)}." if common else "", found.overall
        yield told(PUSHBACK, f"about {rate.percent} of {counted(rate.total, 'follow-up')} ({rate.interval})", about)
    if found := trends.get(KEPT_CODE.name):
        rate, lost = found.overall, len(details.mostly_lost)
        under_half = f" {lost:,} of {counted(found.sessions, 'session')} kept under half." if lost else ""
        usual = f"{rate.percent} of {counted(rate.total, 'line')} after a week ({rate.interval})"
        yield told(KEPT_CODE, usual, _fate(details) + under_half)
    elif notes := Counter(one.note for one in details.unjudged if one.note):
        yield told(KEPT_CODE, "unknown", f" {notes.most_common(1)[0][0]}")
    if details.cost_usd:
        found, total = trends.get(COST.name), f"{dollars(details.cost_usd)} at list price"
        each = f", {dollars(found.overall.value or 0)} a prompt" if found else ""
        unpriced = [one.model or "an unnamed model" for one in details.models if one.cost_usd is None]
        more = f" In all {total}." if found and found.has_changed else ""
        more += " A subscription pays otherwise."
        more += f" {listed(unpriced)} {'have' if unpriced[1:] else 'has'} no known price." if unpriced else ""
        yield told(COST, total + each, more)
    if details.claims and (found := trends.get(UNBACKED_CLAIMS.name)):
        latest, rate = details.claims[0], found.overall
        quote = f"“{clip(latest.text, 100)}”, though {CLAIM_FAULTS[latest.reason]}." if latest.text else ""
        yield told(UNBACKED_CLAIMS, f"{rate.count:,} of the {rate.total:,} times that it said checks pass", quote=quote)


def _briefly(measure: Measure, trend: TrendResult, zone: tzinfo) -> str:
    before, after = (figure_of(measure, one.value if one else None) for one in (trend.before, trend.after))
    when = f" around {trend.changed_at.astimezone(zone):%Y-%m-%d}" if trend.changed_at else ""
    about = "about " * measure.is_an_estimate
    verb = "rose" if has_risen(measure, trend) else "fell"
    return f"{verb}{when}, from {about}{before} to {after}"


def _fate(details: MeasureDetails) -> str:
    """Where most of the lost lines went."""
    if not (written := details.traced("lines_written")):
        return ""
    losses = {
        "were rewritten after landing": details.traced("lines_rewritten"),
        "stayed on a branch": details.traced("lines_on_branch"),
        "are in no commit here": written - details.traced("lines_committed"),
    }
    fate, lines = max(losses.items(), key=lambda one: one[1])
    return f" {lines / written:.0%} {fate}." if 20 * lines >= written else ""


def comparisons(findings: Findings) -> Iterator[Answer]:
    details = findings.measures
    for change in details.model_changes[:1]:
        agent = f" in {agent_name(change.agent)}" if change.agent and details.agents else ""
        day = f"{change.changed_at.astimezone(findings.policy.zone):%Y-%m-%d}"
        question = f"Did the change from {change.old_model} to {change.new_model}{agent} ({day}) help?"
        yield Answer(question, _told(change.comparison, _HELPED, OLD_AND_NEW))
    if agents := details.agents:
        group, baseline = agents.group.name, agents.baseline.name
        figures = f"{group} {{group}}, {baseline} {{baseline}}"
        yield Answer(f"How does {group} do beside {baseline}?", _told(agents, {}, figures))


def _told(comparison: Comparison, openings: Mapping[str, str], figures: str) -> str:
    verdict = overall_verdict(comparison)
    sizes = figures.format(group=f"{comparison.group.sessions:,}", baseline=f"{comparison.baseline.sessions:,}")
    costs_differ = any(one.measure == COST.name and one.verdict in _HELPED for one in comparison.differences)
    opening = openings.get(verdict) or f"{upper_first(verdict)}{' in the work' * costs_differ} (sessions: {sizes})."
    return " ".join(filter(None, (opening, summarise(comparison, figures), caveats(comparison))))
