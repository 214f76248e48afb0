"""The report for a period, on request and on schedule."""

import re
from datetime import date
from pathlib import Path
from typing import cast

from retro_pipeline.analysis.rates import difference, friction_rate, success_rate
from retro_pipeline.analysis.trend_wording import describe_change
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.pipeline.alert_steps import meta_retrospections
from retro_pipeline.pipeline.pattern_steps import patterns
from retro_pipeline.pipeline.periods import Period, changed_days, gather_period, periods_due
from retro_pipeline.pipeline.run import Run
from retro_pipeline.pipeline.step import done_by, step
from retro_pipeline.records.bookkeeping import Progress, SessionChange
from retro_pipeline.records.policy import Frequency, Policy
from retro_pipeline.records.results import Rate
from retro_pipeline.reports.markdown import render
from retro_pipeline.store.store import Store

_REPORT_FILE = re.compile(r"(\d{4}-\d\d-\d\d)-(?:daily|weekly|monthly)\.md")
# With fewer sessions a side, the interval of a difference is itself not to be trusted.
_FEWEST_TO_COMPARE = 5


def render_period(
    workspace: Workspace,
    store: Store,
    policy: Policy,
    period: Period,
    is_over: bool = True,
    is_unfinished: bool = False,
) -> str:
    found = gather_period(store, policy, period)
    is_comparable = min(len(found.sessions), len(found.sessions_before)) >= _FEWEST_TO_COMPARE
    rates = []
    for name, measure in (("Success", success_rate), ("Friction", friction_rate)):
        now, before = measure(found.sessions), measure(found.sessions_before)
        if now.total or before.total:
            rates.append((name, now, before, _change(now, before) if is_comparable else "too few sessions to compare"))
    return render(
        "period",
        policy.zone,
        name=workspace.name,
        is_synthetic=workspace.read_settings().synthetic,
        is_over=is_over,
        is_unfinished=is_unfinished,
        found=found,
        rates=rates,
        describe_change=describe_change,
    )


def _change(now: Rate, before: Rate) -> str:
    if not (found := difference(now, before)):
        return "unknown"
    gap, low, high = (round(value * 100) for value in found)
    verdict = "within chance" if found[1] <= 0 <= found[2] else "more than chance usually gives"
    return f"{gap:+} points ({low:+} to {high:+}), {verdict}"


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


@step(meta_retrospections, patterns)
def weekly_report(run: Run) -> int:
    """One Markdown file in .claude/retro/reports per week (or day or month, as the policy says), compared with the
    one before. Every run writes those that are overdue, since laptops run no daemon."""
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
