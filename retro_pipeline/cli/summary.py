"""What a run prints: the findings on one screen, or as JSON."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.cli.terminal import Paragraph, print_json, screen_height
from retro_pipeline.core.text import counted
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.verdict import answers, next_steps, pressing_alerts, scope_line

log = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 3
_PROMPT_LINES = 2  # the command above, and the next prompt below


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


def print_findings(findings: Findings, new_sessions: int, as_json: bool) -> None:
    problems = [skipped for skipped in findings.skipped if skipped.is_yours_to_fix]
    warnings = [f"{skipped.path}: {skipped.reason}" for skipped in problems[:_PROBLEMS_SHOWN]]
    if more := problems[_PROBLEMS_SHOWN:]:
        warnings.append(f"The dashboard lists {counted(len(more), 'more file')} with a problem.")
    for warning in warnings:
        log.warning("%s", warning)
    if as_json:
        print_json(_as_document(findings, new_sessions))
        return
    for detail in _DETAILS:
        paragraphs = list(_paragraphs(findings, new_sessions, detail))
        if sum(one.height for one in paragraphs) <= screen_height() - _PROMPT_LINES:
            break
    for paragraph in paragraphs:
        paragraph.print()


def _paragraphs(findings: Findings, new_sessions: int, detail: _Detail) -> Iterator[Paragraph]:
    gap = [Paragraph()] * detail.has_gaps
    news = f" {new_sessions:,} new in this run." if findings.session_count else ""
    notice = f" It is synthetic; reach it with --project {_from_here(findings)}" * findings.is_synthetic
    yield Paragraph(scope_line(findings) + news + notice, lead=f"{findings.workspace.name}:")
    for answer in answers(findings):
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
    if alerts := pressing_alerts(findings)[: detail.alerts]:
        yield from gap
        yield _heading("Alerts", findings.alerts, len(alerts))
        for alert in alerts:
            text = alert.message if detail.has_gaps else alert.gist
            yield Paragraph(text, tail=f"(retro audit {alert.alert_id})", bullet="  - ", most_lines=detail.answer_lines)
    steps = next_steps(findings, is_brief=True)
    yield from gap
    yield _heading("What to do next", steps, detail.steps)
    for number, step in enumerate(steps[: detail.steps], 1):
        yield Paragraph(step, bullet=f"  {number}. ", most_lines=detail.step_lines)
    yield from gap
    yield Paragraph(str(findings.workspace.shown(findings.workspace.dashboard)), lead="Dashboard:", wrap=False)
    if findings.session_count:
        yield Paragraph(str(findings.workspace.shown(findings.workspace.page)), lead="Charts:", wrap=False)


def _from_here(findings: Findings) -> str:
    root, here = findings.workspace.shown(findings.workspace.root), Path.cwd()
    return shlex.quote(str(root.relative_to(here) if root.is_relative_to(here) else root))


def _heading(title: str, items: Sequence[object], shown: int) -> Paragraph:
    return Paragraph(f"({shown} of {len(items)}; the dashboard has all)" if items[shown:] else "", lead=title)


def _as_document(findings: Findings, new_sessions: int) -> dict[str, object]:
    root = findings.workspace.root
    return {
        "sessions": findings.session_count,
        "new_sessions": new_sessions,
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
