"""The steps that keep one report per period on disk."""

import re
from datetime import date
from pathlib import Path
from typing import cast

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step, whole_policy
from retro_pipeline.records.bookkeeping import SessionChange
from retro_pipeline.records.policy import Frequency
from retro_pipeline.reports.period_note import render_period
from retro_pipeline.reports.periods import Period, changed_days, periods_due
from retro_pipeline.reports.queries.period import PERIOD_FINDINGS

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


def report_path(workspace: Workspace, period: Period, frequency: Frequency) -> Path:
    return workspace.reports / f"{period.first}-{frequency}.md"


def write_report(run: Run, period: Period, frequency: Frequency) -> bool:
    """Returns whether the file has changed."""
    is_over = period.last < run.now.astimezone(run.policy.zone).date()
    text = render_period(run.workspace, run.store, run.policy, period, is_over=is_over)
    return write_if_changed(report_path(run.workspace, period, frequency), text)


@step(version=1, reads=(*PERIOD_FINDINGS, SessionChange), unit="revision", settings=whole_policy)
def due_reports(run: Run, checkpoint: Checkpoint) -> int:
    """The periodic reports that are due, or that a changed session bears on. Every run writes them, since laptops run
    no daemon. Each shows as a partition of `weekly_report`."""
    policy, frequency = run.policy, run.policy.review.frequency
    today = run.now.astimezone(policy.zone).date()
    on_disk = written_reports(run.workspace)
    written = on_disk.values()
    # After a rebuild, or once a session is forgotten, any report may say what no longer holds.
    for path, first in on_disk.items() if checkpoint.is_first else ():
        its_frequency = cast(Frequency, path.stem.rpartition("-")[2])
        write_report(run, Period.around(first, its_frequency), its_frequency)
    due = set(periods_due(run.store, policy, run.now, max(written, default=None)))
    # A session that was edited or came late changes its own period's report, and the comparison in the next.
    for day in changed_days(run.store, policy.zone, checkpoint.watermark) if written else ():
        period = Period.around(day, frequency)
        due |= {period} if min(written) <= period.first <= today else set()
        due |= {period.after} if period.after.first in written else set()
    due |= {Period.around(day, frequency) for day in run.options.report_days}
    rewritten = sum(write_report(run, period, frequency) for period in sorted(due))
    with run.store.transaction():
        checkpoint.advance(run.store.highest(SessionChange, "revision"))
    return rewritten


@step(version=1, reads=PERIOD_FINDINGS, settings=whole_policy)
def weekly_report(run: Run, checkpoint: Checkpoint) -> int:
    """One Markdown file in .claude/retro/reports per week (or day or month, as the policy says): what changed, what it
    cost, what needs a decision, and the worst session."""
    frequency = run.policy.review.frequency
    return sum(write_report(run, Period.around(day, frequency), frequency) for day in run.options.report_days)
