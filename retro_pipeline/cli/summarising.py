"""Makes of the findings what a run prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_jsonable_python

from retro_pipeline.cli.summary import Summary
from retro_pipeline.cli.terminal import Paragraph
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import counted
from retro_pipeline.records.figures import Alert
from retro_pipeline.reports.answer import Answer
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.verdict import answers, next_steps, pressing_alerts, scope_line

_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class _Detail:
    """How much of each part is shown."""

    items: int
    alerts: int
    steps: int
    item_lines: int
    step_lines: int
    answer_lines: int
    quote_lines: int = 1
    action_lines: int = 1
    has_gaps: bool = False


# The first that fits is used.
_DETAILS = (
    _Detail(7, 5, 6, item_lines=3, step_lines=4, answer_lines=6, quote_lines=2, action_lines=3, has_gaps=True),
    _Detail(5, 3, 6, item_lines=2, step_lines=3, answer_lines=4, action_lines=2, has_gaps=True),
    _Detail(5, 2, 3, item_lines=2, step_lines=2, answer_lines=4, action_lines=2),
    _Detail(4, 2, 2, item_lines=2, step_lines=2, answer_lines=3),
    _Detail(4, 1, 2, item_lines=1, step_lines=1, answer_lines=3),
    _Detail(3, 1, 1, item_lines=1, step_lines=1, answer_lines=2),
    _Detail(3, 1, 1, item_lines=1, step_lines=1, answer_lines=2, quote_lines=0),
    _Detail(2, 1, 1, item_lines=1, step_lines=1, answer_lines=2, quote_lines=0),
    _Detail(1, 1, 1, item_lines=1, step_lines=1, answer_lines=2, quote_lines=0),
    _Detail(1, 1, 1, item_lines=1, step_lines=1, answer_lines=1, quote_lines=0, action_lines=0),
)


def summarise(findings: Findings, lasting_warnings: Sequence[str] = ()) -> Summary:
    problems = [skipped for skipped in findings.skipped if skipped.is_yours_to_fix]
    warnings = [f"{skipped.path}: {skipped.reason}" for skipped in problems[:_PROBLEMS_SHOWN]]
    if more := problems[_PROBLEMS_SHOWN:]:
        warnings.append(f"The dashboard lists {counted(len(more), 'more file')} with a problem.")
    told, pressing, steps = answers(findings), pressing_alerts(findings), next_steps(findings, is_brief=True)
    elsewhere = Commands.from_anywhere(findings.workspace, Path.cwd())
    return Summary(
        name=findings.workspace.name,
        scope=scope_line(findings),
        notice=f" It is synthetic; reach it with {elsewhere.options}" if findings.is_synthetic else "",
        screens=[list(_paragraphs(findings, told, pressing, steps, detail)) for detail in _DETAILS],
        warnings=[*lasting_warnings, *warnings],
        document=to_jsonable_python(_as_document(findings)),
    )


def _paragraphs(
    findings: Findings, told: Sequence[Answer], pressing: Sequence[Alert], steps: Sequence[str], detail: _Detail
) -> Iterator[Paragraph]:
    gap = [Paragraph()] * detail.has_gaps
    for answer in told:
        yield from gap
        yield Paragraph(answer.text, lead=answer.question, most_lines=detail.answer_lines)
        for item in answer.items[: detail.items]:
            yield Paragraph(item.text, tail=item.note, bullet="  - ", most_lines=detail.item_lines)
            if item.quote and detail.quote_lines:
                yield Paragraph(item.quote, bullet="    ", most_lines=detail.quote_lines, style="dim")
            if item.action and detail.action_lines:
                yield Paragraph(item.action, bullet="    → ", most_lines=detail.action_lines)
        if answer.rest:
            yield Paragraph(answer.rest, bullet="  - ", most_lines=detail.item_lines)
    if alerts := pressing[: detail.alerts]:
        yield from gap
        yield _heading("Alerts", findings.alerts, len(alerts))
        for alert in alerts:
            text = alert.message if detail.has_gaps else alert.gist
            yield Paragraph(text, tail=f"(retro audit {alert.alert_id})", bullet="  - ", most_lines=detail.answer_lines)
    yield from gap
    yield _heading("What to do next", steps, detail.steps)
    for number, step in enumerate(steps[: detail.steps], 1):
        yield Paragraph(step, bullet=f"  {number}. ", most_lines=detail.step_lines)
    yield from gap
    yield Paragraph(str(findings.workspace.shown(findings.workspace.dashboard)), lead="Dashboard:", wrap=False)
    if findings.session_count:
        yield Paragraph(str(findings.workspace.shown(findings.workspace.page)), lead="Page:", wrap=False)


def _heading(title: str, items: Sequence[object], shown: int) -> Paragraph:
    return Paragraph(f"({shown} of {len(items)}; the dashboard has all)" if items[shown:] else "", lead=title)


def _as_document(findings: Findings) -> dict[str, object]:
    root = findings.workspace.root
    return {
        "sessions": findings.session_count,
        "new_sessions": 0,
        "waiting_sessions": findings.waiting_count,
        "files": {"found": findings.files_found, "used": findings.files_used},
        "skipped": [
            {"path": str(root / one.path), "reason": one.reason, "is_problem": one.is_problem}
            for one in findings.skipped
        ],
        "alerts": [
            {name: getattr(alert, name) for name in ("alert_id", "kind", "subject", "message", "action")}
            for alert in findings.alerts
        ],
        "open_proposals": [{"id": one.id, "title": one.title} for one in findings.proposals.open],
        "latest_batch": findings.latest_meta,
        "dashboard": str(findings.workspace.shown(findings.workspace.dashboard)),
        "page": str(findings.workspace.shown(findings.workspace.page)),
    }
