"""The step that keeps one report per period on disk."""

import re
from datetime import date
from pathlib import Path
from typing import cast

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import done_by, step
from retro_pipeline.lessons.steps import lesson_effects
from retro_pipeline.metrics.meta_retrospections import meta_retrospections
from retro_pipeline.metrics.patterns import patterns
from retro_pipeline.proposals.steps import proposals
from retro_pipeline.records.bookkeeping import Progress, SessionChange
from retro_pipeline.records.policy import Frequency
from retro_pipeline.reports.period_note import render_period
from retro_pipeline.reports.periods import Period, changed_days, periods_due

_REPORT_FILE = re.compile(r"(\d{4}-\d\d-\d\d)-(?:daily|weekly|monthly)\.md")


def written_reports(workspace: Workspace) -> dict[Path, date]:
    """The periodic reports on disk with their first days, oldest first."""
    reports = {}
    for path in sorted(workspace.reports.glob("*.md")):
        try:
            reports[path] = date.fromisoformat(path.name[:10] if _REPORT_FILE.fullmatch(path.name) else "")
        except ValueError:
            continue
    return reports


def _rewrite_all(run: Run, today: date) -> None:
    """After a rebuild, or once a session is forgotten, any report may say what no longer holds."""
    for path, first in written_reports(run.workspace).items():
        period = Period.around(first, cast(Frequency, path.stem.rpartition("-")[2]))
        write_if_changed(path, render_period(run.workspace, run.store, run.policy, period, is_over=period.last < today))


@step(meta_retrospections, patterns, lesson_effects, proposals)
def weekly_report(run: Run) -> int:
    """One Markdown file in .claude/retro/reports per week (or day or month, as the policy says): what changed, what
    needs a decision, what to spot-check. Every run writes those that are overdue, since laptops run no daemon."""
    policy, frequency = run.policy, run.policy.review.frequency
    today = run.now.astimezone(policy.zone).date()
    written = written_reports(run.workspace).values()
    if not run.store.first(Progress, step="weekly_report"):
        _rewrite_all(run, today)
    due = set(periods_due(run.store, policy, run.now, max(written, default=None)))
    revision = run.store.highest(SessionChange, "revision")
    # A session that was edited or came late changes its own period's report, and the comparison in the next.
    for day in changed_days(run.store, policy.zone, done_by(run.store, "weekly_report")) if written else ():
        period = Period.around(day, frequency)
        due |= {period} if min(written) <= period.first <= today else set()
        due |= {period.after} if period.after.first in written else set()
    if run.options.is_scheduled:
        due.add(Period.around(today, frequency).before)
    rewritten = sum(
        write_if_changed(
            run.workspace.reports / f"{period.first}-{frequency}.md",
            render_period(run.workspace, run.store, policy, period, is_over=period.last < today),
        )
        for period in sorted(due)
    )
    with run.store.transaction():
        run.store.save([Progress(step="weekly_report", unit="revision", done=revision, basis="")])
    return rewritten
