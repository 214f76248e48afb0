"""The answer in a few plain lines, and what to do next. The dashboard and the terminal both open with it."""

from dataclasses import replace

from retro_pipeline.core.text import clip, counted, sentence, span_of_days, upper_first
from retro_pipeline.core.workspace import RETROSPECTIONS, claude_projects, codex_folders
from retro_pipeline.records.figures import Alert
from retro_pipeline.records.measures import MEASURES
from retro_pipeline.reports.answer import Answer, Item
from retro_pipeline.reports.issue_verdict import mistakes
from retro_pipeline.reports.lesson_verdict import lesson_steps, whether_they_are_used, whether_they_help
from retro_pipeline.reports.measure_verdict import comparisons, progress
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.rule_verdict import rules_answer

SYNTHETIC = "This history is synthetic."
UNFINISHED = "Some figures are missing or out of date, so this report is incomplete. Run `retro run`."
_MOST_STEPS = 3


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
    text = f"{counted(findings.session_count, 'session')} {span_of_days(first, last)} (time zone {zone})."
    if waiting := findings.waiting_count:
        text += (
            f" {waiting:,} {'is' if waiting == 1 else 'are'} still active or waiting for a batch, and not analysed yet."
        )
    return text


def answers(findings: Findings) -> list[Answer]:
    if not findings.history:
        return []
    by_topic = {
        "measures": [progress(findings)],
        "comparisons": [*comparisons(findings)],
        "issues": [mistakes(findings)],
        "rules": [*rules_answer(findings)],
        "lessons": [whether_they_are_used(findings), *([_effects(findings)] if findings.lessons.states else [])],
    }
    return [replace(answer, topic=topic) for topic, own in by_topic.items() for answer in own]


def _effects(findings: Findings) -> Answer:
    text, items = whether_they_help(findings)
    return Answer("Do its lessons help?", text, tuple(map(Item, items)))


def pressing_alerts(findings: Findings) -> list[Alert]:
    """Those about slips that the agent mends by itself are left to the dashboard."""
    slips = {pattern.pattern_id for pattern in findings.slips}
    return [alert for alert in findings.alerts if alert.subject not in slips]


def next_steps(findings: Findings, is_brief: bool = False) -> list[str]:
    """What to do about each issue stands with that issue. Brief steps put the decisions first, since their end may be
    cut off."""
    if not findings.session_count:
        return _how_to_get_data(findings)
    if not findings.history:
        return ["Run `retro run` again later: a session is analysed once it has ended or been idle for 30 minutes."]
    steps = [alert.action for alert in findings.alerts if not alert.kind.startswith("recurring")]
    steps += lesson_steps(findings)
    trend, alerted = findings.history[-1].trend, {alert.subject for alert in findings.alerts}
    steps += [
        f"{upper_first(MEASURES[name].subject)} has not recovered since it got worse. "
        f"`retro report --since {since}` shows that time."
        for name, result in trend.trends.items()
        if result.verdict == "degrading" and result.changed_at and name not in alerted
        for since in [result.changed_at.astimezone(findings.policy.zone).date()]
    ]
    steps = steps[:_MOST_STEPS]
    if waiting := findings.proposals.open:
        review = f"Run `retro review` to decide on {counted(len(waiting), 'proposal')}."
        title = clip(waiting[0].title, 100)
        title = f"{title.rpartition('`')[0].rstrip()}…" if title.endswith("…") and title.count("`") % 2 else title
        review += f" {'First' if waiting[1:] else 'It is'}: {sentence(title)}"
        steps.insert(0 if is_brief else len(steps), review)
    if len(steps) < _MOST_STEPS + bool(waiting) and _awaits_init(findings):
        steps.append(
            f"Run `retro init`, so that your agent gets the {counted(findings.lessons.deliverable, 'active lesson')}."
        )
    if broken := sum(skipped.is_yours_to_fix for skipped in findings.skipped):
        steps.append(f"Look at the {counted(broken, 'file')} with a problem, under Skipped in the dashboard.")
    if not steps and any(item.action for item in mistakes(findings).items):
        return ["Start with the first fix above."]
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
