"""The answer in a few plain lines, and what to do next. The dashboard and the terminal both open with it."""

from dataclasses import dataclass

from retro_pipeline.core.text import clip, counted
from retro_pipeline.core.workspace import RETROSPECTIONS, claude_projects, codex_folders
from retro_pipeline.metrics.trend_wording import describe_change
from retro_pipeline.records.figures import Trend
from retro_pipeline.reports.lesson_verdict import lesson_steps, whether_they_help
from retro_pipeline.reports.queries.findings import Findings

SYNTHETIC = "This history is synthetic."
UNFINISHED = "Some figures are missing or out of date, so this report is incomplete. Run `retro run`."
_MOST_STEPS = 3
_MOST_ISSUES = 5
_BRIEF_TITLE = 40
_LARGE_CHANGE = 0.35


@dataclass(frozen=True)
class Item:
    text: str
    note: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.note}".rstrip()


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    items: tuple[Item, ...] = ()


def notices(findings: Findings) -> list[str]:
    """What a reader must know before the figures."""
    no_model = (
        "The embedding model was not available, so texts were compared by word overlap, and drift covers only the "
        "constraints. The figures are redone once a run can load the model."
    )
    return [*[SYNTHETIC] * findings.is_synthetic, *[no_model] * findings.lacks_model, *findings.policy_warnings]


def scope_line(findings: Findings) -> str:
    if not findings.sessions or not findings.first_session_at:
        logged = (
            f" Read from .learnings: {counted(len(findings.entries), 'entry', 'entries')}." if findings.entries else ""
        )
        return f"No sessions yet.{logged}"
    zone = findings.policy.zone
    first, last = (
        f"{one.astimezone(zone):%Y-%m-%d}" for one in (findings.first_session_at, findings.sessions[-1].timestamp)
    )
    span = f"on {first}" if first == last else f"from {first} to {last}"
    text = f"{counted(findings.session_count, 'session')} {span} (time zone {zone})."
    if waiting := findings.waiting_count:
        text += (
            f" {waiting:,} {'is' if waiting == 1 else 'are'} still active or waiting for a batch, and not analysed yet."
        )
    return text


def answers(findings: Findings) -> list[Answer]:
    if not findings.history:
        return []
    return [
        Answer("Is it getting better?", _progress(findings, findings.history[-1].trend)),
        _mistakes(findings),
        Answer("Are its lessons put to use?", _lessons(findings)),
        *([_effects(findings)] if findings.lessons.states else []),
    ]


def _effects(findings: Findings) -> Answer:
    text, items = whether_they_help(findings)
    return Answer("Do its lessons help?", text, tuple(map(Item, items)))


def _progress(findings: Findings, trend: Trend) -> str:
    measures = {"success": trend.success, "friction": trend.friction}
    verdicts = {result.verdict for result in measures.values()}
    if changed := {name: result for name, result in measures.items() if result.has_changed}:
        opening = (
            "Yes." if "degrading" not in verdicts else "In part." if "improving" in verdicts else "No, it got worse."
        )
        return " ".join([opening, *(describe_change(name, one, findings.policy.zone) for name, one in changed.items())])
    parts = ["No clear change." if "stable" in verdicts else "Too early to tell."]
    if trend.success.verdict == "stable" and (trend.success.detectable_change or 0) > _LARGE_CHANGE:
        parts = [
            f"No clear change, though in {counted(trend.success.sessions, 'session')} only a large one would show."
        ]
    if trend.success.overall.total:
        parts.append(f"Success is {trend.success.overall}{_basis_of_outcomes(findings)}.")
    if trend.friction.overall.total:
        parts.append(f"Errors, rejections and interrupts per step: {trend.friction.overall}.")
    return " ".join(parts)


def _basis_of_outcomes(findings: Findings) -> str:
    sources = [session.outcome_source for session in findings.sessions]
    basis = "" if {"reported", "model"} & {*sources} else " where a test run or a commit tells"
    return basis + (f"; unknown in {counted(sources.count(None), 'session')}" if None in sources else "")


def _mistakes(findings: Findings) -> Answer:
    question, threshold = "What does it keep getting wrong?", findings.policy.thresholds.alert_on_recurring_issues
    patterns = [issue.pattern for issue in findings.issues if not issue.is_muted]
    heard = [Item(one.title, f"({counted(one.session_count, 'session')}, {one.state})") for one in patterns]
    heard += [Item(one.title, f"({counted(one.count, 'session')} of one batch)") for one in findings.mode_issues]
    stopped = tuple(Item(f"No longer seen: {pattern.title}") for pattern in findings.resolved[:2])
    if heard:
        count = len(heard) + findings.more_issues
        lead = f"{counted(count, 'recurring issue')}{'; the costliest first' if count > 1 else ''}."
        return Answer(question, lead, (*heard[:_MOST_ISSUES], *stopped))
    if findings.issues or stopped:
        return Answer(question, "Only what you have muted." if findings.issues else "Nothing at present.", stopped)
    return Answer(question, f"Nothing so far: no failure has clearly recurred in {counted(threshold, 'session')}.")


def _lessons(findings: Findings) -> str:
    if not findings.learning_count and findings.entries:
        return f"Unknown: no session cites the {counted(len(findings.entries), 'entry', 'entries')} in .learnings."
    if not findings.learning_count and (drawn := findings.reflections.lesson_count):
        lessons = counted(drawn, "lesson")
        return f"Unknown: reflections drew {lessons} from the transcripts, but no session says which it applied."
    if not findings.learning_count:
        return "It has written none down. After `retro init`, /retrospect at the end of a session does that."
    recent = findings.history[-1].application.recent
    if recent.total:
        text = f"An earlier learning was applied in {recent} of the recent sessions for which one was due."
    elif any(figures.application.recorded_sessions for figures in findings.history):
        text = f"Unknown: none of its {counted(findings.learning_count, 'learning')} has been due in a later session."
    else:
        text = (
            f"Unknown: it wrote {counted(findings.learning_count, 'learning')}, but no session says which it applied."
        )
    has_drifted = any(alert.kind == "drift" for alert in findings.alerts)
    return f"{text} Its latest learnings have drifted from your intent." if has_drifted else text


def next_steps(findings: Findings, is_brief: bool = False) -> list[str]:
    """Brief ones only hint at an issue's title, and put the decisions first, since their end may be cut off."""
    if not findings.session_count:
        return _how_to_get_data(findings)
    if not findings.history:
        return ["Run `retro run` again later: a session is analysed once it has ended or been idle for 30 minutes."]
    steps = [alert.action for alert in findings.alerts if not alert.kind.startswith("recurring")]
    steps += lesson_steps(findings)
    # What has been acted on is followed under Approved changes.
    handled = {id_ for one, _ in findings.proposals.approved if one.type == "improvement" for id_ in one.followed_ids}
    unhandled = [one.pattern for one in findings.issues if not (one.is_muted or one.pattern.pattern_id in handled)]
    proposed = {
        id_: f" ({one.id} proposes a change.)" for one in reversed(findings.proposals.open) for id_ in one.followed_ids
    }
    issues = [(one.title, one.suggested_fix + proposed.get(one.pattern_id, "")) for one in unhandled]
    issues += [(one.title, one.suggested_fix) for one in findings.mode_issues]
    fixes = [f"{clip(title, _BRIEF_TITLE) if is_brief else title} → {fix}" for title, fix in issues]
    trend, alerted = findings.history[-1].trend, {alert.subject for alert in findings.alerts}
    steps += [
        f"{measure.capitalize()} has not recovered since it got worse. `retro report --since {since}` shows that time."
        for measure, result in (("success", trend.success), ("friction", trend.friction))
        if result.verdict == "degrading" and result.changed_at and measure not in alerted
        for since in [result.changed_at.astimezone(findings.policy.zone).date()]
    ]
    steps = [*steps[:1], *fixes[:1], *steps[1:], *fixes[1:]][:_MOST_STEPS]
    if waiting := findings.proposals.open:
        review = f"Run `retro review` to decide on {counted(len(waiting), 'proposal')}."
        steps.insert(0 if is_brief else len(steps), review)
    if len(steps) < _MOST_STEPS + bool(waiting) and _awaits_init(findings):
        steps.append(
            f"Run `retro init`, so that Claude Code gets the {counted(findings.lessons.deliverable, 'active lesson')}."
        )
    if broken := sum(skipped.is_yours_to_fix for skipped in findings.skipped):
        steps.append(f"Look at the {counted(broken, 'file')} with a problem, under Skipped in the dashboard.")
    return steps or ["Nothing needs you now. Read the dashboard's spot-check sample to see whether you agree."]


def _awaits_init(findings: Findings) -> bool:
    is_connected = findings.lessons.has_deliveries or findings.workspace.receipt.exists()
    return bool(findings.lessons.deliverable) and findings.workspace.is_a_project and not is_connected


def _how_to_get_data(findings: Findings) -> list[str]:
    if findings.workspace.team:
        return ["No file in the team's inbox has given a session yet. `retro team share` sends a laptop's."]
    whose = "" if findings.workspace.all_projects else " for this project"
    steps = [
        f"Work with Claude Code or Codex, then run again. There is no usable transcript{whose} in {claude_projects()} "
        f"or {codex_folders()[0]}.",
        "For transcripts kept elsewhere, run `retro run --transcripts DIR`"
        + ("." if findings.workspace.all_projects else "; for all your projects, `retro run --all-projects`."),
        f"Or save retrospections as JSON files in `{RETROSPECTIONS.as_posix()}/`.",
        "`retro demo` shows the findings for a synthetic history.",
    ]
    if findings.entries:
        steps.insert(0, "Run `retro init`, so that Claude Code gets the logged fixes when their errors come back.")
    elif findings.files_found:
        steps.insert(
            0,
            f"{counted(findings.files_found, 'file')} found, and none gave a session. The dashboard says why.",
        )
    return steps
