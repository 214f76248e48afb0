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
from retro_pipeline.metrics.alerts import alerts
from retro_pipeline.metrics.thresholds import THRESHOLDS, Comparison, latest_figures
from retro_pipeline.orchestration.previews import markdown_value
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.reports.filters import code
from retro_pipeline.reports.markdown import escape
from retro_pipeline.store.contracts import constraint_violations
from retro_pipeline.store.store import Between

_CONTRACT = "table_contract"
_READABLE = "files_are_readable"
_PUBLISHED = "vectors_are_published"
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
        yield from (spec(one.name, description=f"Fails if {one.condition}.") for one in THRESHOLDS)


def materialise_first(steps: Sequence[Step]) -> str:
    return f"Materialise first what is out of date: {', '.join(step.name for step in steps)}."


def check_results(
    step: Step, run: Run, names: Collection[str], is_materialised: bool, obstacle: str | None
) -> Iterator[dg.AssetCheckResult]:
    """Yields the results of the step's asset checks. `obstacle` is what has just kept a publisher from its work."""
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
        latest = latest_figures(store, run.policy)
        for threshold in (one for one in THRESHOLDS if one.name in names):
            raised = [alert.message for alert in latest.alerts if alert.kind == threshold.kind] if latest else []
            yield _result(threshold.name, raised, threshold.compare(latest) if latest else None)


def _result(
    name: str,
    findings: list[str],
    comparison: Comparison | None = None,
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN,
) -> dg.AssetCheckResult:
    """Builds one asset check's result. Without a comparison, the value is the number of findings."""
    found = comparison or Comparison(len(findings), 0, bool(findings), "")
    metadata: dict[str, Any] = {"value": "unknown" if found.value is None else found.value, "limit": found.limit}
    if findings:
        listing = "\n".join(f"- {escape(finding)}" for finding in findings[:_FINDINGS_SHOWN])
        metadata |= {"count": len(findings), "findings": markdown_value(listing)}
    return dg.AssetCheckResult(
        check_name=name,
        passed=not found.is_past,
        severity=severity,
        metadata=metadata,
        description=found.explanation or None,
    )
