"""Asset checks. A broken table contract is an error and stops what follows; all else is a warning."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import dagster as dg

from retro_pipeline.core.text import listed
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.history.ingest import INGEST_STEP
from retro_pipeline.integrations.publishers.steps import qdrant_vectors
from retro_pipeline.metrics.alert_readings import AlertReading, current_readings
from retro_pipeline.metrics.alert_rules import ALERT_CONDITIONS
from retro_pipeline.metrics.alerts import alerts, current_alerts
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.records.results import AlertKind
from retro_pipeline.reports.filters import code
from retro_pipeline.reports.markdown import escape
from retro_pipeline.store.contracts import constraint_violations
from retro_pipeline.store.store import Between

_CONTRACT = "table_contract"
_READABLE = "files_are_readable"
_PUBLISHED = "vectors_are_published"
_ALERT_CHECKS: dict[str, AlertKind] = {
    "no_trend_for_the_worse": "trend",
    "drift_within_limit": "drift",
    "no_new_recurring_issue": "recurring_issue",
    "recurring_rate_within_limit": "recurring_issue_rate",
    "learnings_are_applied": "application_rate",
    "successes_are_verified": "unverified_success",
}
_FINDINGS_SHOWN = 20


def check_specs(step: Step) -> Iterator[dg.AssetCheckSpec]:
    spec = partial(dg.AssetCheckSpec, asset=step.name)
    if step.writes:
        tables = listed([table.table_name for table in step.writes])
        description = (
            f"Fails if a row of {tables} has a value outside its declared range or set, or a reference that leads "
            "nowhere. Beside a materialisation, a table of over 10,000 rows is checked in the rows just written."
        )
        yield spec(_CONTRACT, description=description, blocking=True)
    if step.name == INGEST_STEP:
        yield spec(_READABLE, description="Fails if an input file that is still there could not be read in full.")
    if step is qdrant_vectors:
        yield spec(
            _PUBLISHED, description="Fails if the policy names a Qdrant that has not got the store's present state."
        )
    if step is alerts:
        for name, kind in _ALERT_CHECKS.items():
            yield spec(name, description=f"Fails while an alert stands. {ALERT_CONDITIONS[kind]}")


def materialise_first(steps: Sequence[Step]) -> str:
    return f"Materialise first what is out of date: {', '.join(step.name for step in steps)}."


def check_results(
    step: Step, run: Run, names: Collection[str], is_materialised: bool, obstacle: str | None
) -> Iterator[dg.AssetCheckResult]:
    """`obstacle` is what has just kept a publisher from its work."""
    store = run.store
    is_judged = is_materialised or obstacle or (step is qdrant_vectors and not run.policy.publishing.qdrant)
    if not is_judged and (behind := PIPELINE.out_of_date([*PIPELINE.ancestors[step], step], store, run.policy)):
        # Old rows may pass or fail for reasons that no longer hold.
        why = f"Not checked. {materialise_first(behind)}"
        for name in names:
            yield dg.AssetCheckResult(
                check_name=name, passed=False, severity=dg.AssetCheckSeverity.WARN, description=why
            )
        return
    if _PUBLISHED in names:
        yield _result(_PUBLISHED, [obstacle] if obstacle else [])
    if _CONTRACT in names:
        broken = [one for table in step.writes for one in constraint_violations(store, table, is_materialised)]
        yield _result(_CONTRACT, broken, severity=dg.AssetCheckSeverity.ERROR)
    if _READABLE in names:
        problems = store.values(Source, "path problem", present=True, problem=Between())
        yield _result(_READABLE, [f"{code(path)}: {problem}" for path, problem in sorted(problems)])
    if step is alerts:
        raised, readings = current_alerts(store), current_readings(store, run.policy)
        for name, kind in _ALERT_CHECKS.items():
            if name in names:
                yield _result(name, [alert.message for alert in raised if alert.kind == kind], readings.get(kind))


def _result(
    name: str,
    findings: list[str],
    reading: AlertReading | None = None,
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN,
) -> dg.AssetCheckResult:
    """Without a reading, the value is the number of findings."""
    metadata: dict[str, Any] = {"value": len(findings), "limit": 0}
    if reading:
        metadata = {"value": "unknown" if reading.value is None else reading.value, "limit": reading.limit}
    if findings:
        listing = "\n".join(f"- {escape(finding)}" for finding in findings[:_FINDINGS_SHOWN])
        metadata |= {"count": len(findings), "findings": dg.MetadataValue.md(listing)}
    return dg.AssetCheckResult(
        check_name=name,
        passed=not findings,
        severity=severity,
        metadata=metadata,
        description=reading.explanation if reading else None,
    )
