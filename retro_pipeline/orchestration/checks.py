"""Asset checks. A broken table contract is an error and stops what follows; a policy's alert is a warning."""

from collections.abc import Iterator

import dagster as dg

from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.history.ingest import ingested_sources
from retro_pipeline.integrations.publishers.steps import qdrant_vectors
from retro_pipeline.metrics.alerts import alerts, current_alerts
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.records.results import AlertKind
from retro_pipeline.reports.filters import code
from retro_pipeline.reports.markdown import escape
from retro_pipeline.store.contracts import broken_promises
from retro_pipeline.store.store import Between

_CONTRACT = "table_contract"
_READABLE = "files_are_readable"
_PUBLISHED = "vectors_are_published"
_POLICY_CHECKS: dict[AlertKind, tuple[str, str]] = {
    "trend": ("no_trend_for_the_worse", "Neither success nor friction has lately turned for the worse."),
    "drift": ("drift_within_limit", "Drift is at most thresholds.alert_on_drift_score."),
    "recurring_issue": (
        "no_new_recurring_issue",
        "No issue has just reached thresholds.alert_on_recurring_issues, come back or got worse.",
    ),
    "recurring_issue_rate": (
        "recurring_rate_within_limit",
        "The share of recurring failures has not just passed thresholds.max_recurring_issue_rate.",
    ),
    "application_rate": (
        "learnings_are_applied",
        "Due learnings are not applied clearly less often than thresholds.min_learning_application_rate.",
    ),
    "unverified_success": ("successes_are_verified", "No reported success goes against its transcript."),
}


def check_specs(step: Step) -> Iterator[dg.AssetCheckSpec]:
    if step.tables:
        description = "Values are in their declared ranges and sets, and references lead somewhere."
        yield dg.AssetCheckSpec(_CONTRACT, asset=step.name, description=description, blocking=True)
    if step is ingested_sources:
        yield dg.AssetCheckSpec(_READABLE, asset=step.name, description="Every input file could be read in full.")
    if step is qdrant_vectors:
        yield dg.AssetCheckSpec(_PUBLISHED, asset=step.name, description="If the policy names a Qdrant, it is current.")
    if step is alerts:
        for name, description in _POLICY_CHECKS.values():
            yield dg.AssetCheckSpec(name, asset=step.name, description=description)


def check_results(step: Step, run: Run, obstacle: str | None) -> Iterator[dg.AssetCheckResult]:
    if step is qdrant_vectors:
        yield _result(_PUBLISHED, [obstacle] if obstacle else [])
    if step.tables:
        broken = [sentence for table in step.tables for sentence in broken_promises(run.store, table)]
        yield _result(_CONTRACT, broken, dg.AssetCheckSeverity.ERROR)
    if step is ingested_sources:
        problems = run.store.values(Source, "path problem", present=True, problem=Between())
        yield _result(_READABLE, [f"{code(path)}: {problem}" for path, problem in sorted(problems)])
    if step is alerts:
        raised = current_alerts(run.store)
        for kind, (name, _) in _POLICY_CHECKS.items():
            yield _result(name, [alert.message for alert in raised if alert.kind == kind])


def _result(
    name: str, findings: list[str], severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN
) -> dg.AssetCheckResult:
    listing = dg.MetadataValue.md("\n".join(f"- {escape(finding)}" for finding in findings[:20]))
    metadata = {"count": dg.MetadataValue.int(len(findings)), "findings": listing} if findings else None
    return dg.AssetCheckResult(check_name=name, passed=not findings, severity=severity, metadata=metadata)
