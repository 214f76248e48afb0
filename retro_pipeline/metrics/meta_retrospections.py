"""The step that puts a batch's figures together as its meta-retrospection, in the store and in a file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from retro_pipeline.analysis.drift import describe_drift
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.metrics.batch_figures import FIGURES, BatchFigures, load_figures
from retro_pipeline.metrics.batches import numbers
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.figures import Alert, StoredMeta
from retro_pipeline.records.history import Batch, batch_id
from retro_pipeline.records.meta_retrospection import IssueSummary, MetaRetrospection
from retro_pipeline.records.policy import Policy

_BATCH_FILE = re.compile(r"batch-(\d{4,})\.json")


def summarise_batch(figures: BatchFigures, alerts: Sequence[Alert], policy: Policy) -> MetaRetrospection:
    verdict = figures.trend.success.verdict
    fixes = [f"{issue.title}: {issue.suggested_fix}" for issue in figures.issues if issue.is_convincing]
    return MetaRetrospection(
        batch_id=figures.batch.batch_id,
        timestamp=figures.batch.timestamp,
        policy_version=policy.version,
        policy_id=figures.batch.policy_id,
        is_full=figures.batch.is_full,
        sessions_analyzed=[session.session_id for session in figures.sessions],
        success_rate=figures.trend.success_rate,
        success_trend="stable" if verdict == "insufficient_data" else verdict,
        trend=figures.trend.success,
        friction_trend=figures.trend.friction,
        measures=figures.trend.measures,
        recurring_issues=[IssueSummary.model_validate(issue, from_attributes=True) for issue in figures.issues],
        recurring_issue_rate=figures.recurrence.recurring_issue_rate,
        learning_application_rate=figures.application.learning_application_rate,
        pool_application_rate=figures.application.pool_application_rate,
        learnings_total=figures.application.learnings_total,
        learnings_applied=figures.application.learnings_applied,
        drift_score=figures.drift.drift_score,
        raw_drift=figures.drift.raw_drift,
        drift_details=describe_drift(figures.drift),
        topic_shift=figures.drift.topic_shift,
        recommendations=[*(alert.action for alert in alerts if not alert.kind.startswith("recurring")), *fixes],
    )


def _prepared_folder(run: Run) -> Path:
    run.workspace.prepare_cache(folder := run.workspace.meta_retrospections)
    return folder


def _write_file(run: Run, stored: StoredMeta) -> None:
    path = run.resource(_prepared_folder) / f"{batch_id(stored.batch_number)}.json"
    write_if_changed(path, stored.document.model_dump_json(indent=2) + "\n")


def _match_files_to_store(run: Run) -> None:
    """Writes again the files that someone deleted, and removes those of batches that no longer exist."""
    stored = set(run.store.values(StoredMeta, "batch_number"))
    folder = run.resource(_prepared_folder) if stored else run.workspace.meta_retrospections
    files = (entry.name for entry in os.scandir(folder) if not entry.is_symlink()) if folder.is_dir() else ()
    on_disk = {int(found[1]): found[0] for found in map(_BATCH_FILE.fullmatch, files) if found}
    for meta in run.store.select(StoredMeta, batch_number=stored - on_disk.keys()):
        _write_file(run, meta)
    for number in on_disk.keys() - stored:
        # Other programs may keep files here too; ours name their policy.
        if b'"policy_id"' in (path := folder / on_disk[number]).read_bytes():
            path.unlink()


@per_batch(version=1, reads=(*FIGURES, Alert, PolicyVersion), writes=(StoredMeta,), finish=_match_files_to_store)
def meta_retrospections(run: Run, chunk: Sequence[Batch]) -> None:
    """One row, and one JSON file in .claude/cache/meta-retrospections, per batch: its finished analysis."""
    raised = grouped_by(run.store.select(Alert, batch_number=numbers(chunk), order_by="kind subject"), "batch_number")
    rows = [
        StoredMeta(
            batch_number=one.batch.batch_number,
            document=summarise_batch(one, raised[one.batch.batch_number], run.policy_with_id(one.batch.policy_id)),
            run_id=run.options.run_id,
        )
        for one in load_figures(run.store, chunk)
    ]
    run.store.insert(rows)
    for row in rows:
        _write_file(run, row)
