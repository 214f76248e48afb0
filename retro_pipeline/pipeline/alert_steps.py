"""The steps that conclude each batch: its alerts and its meta-retrospection."""

import re
from collections.abc import Sequence

from retro_pipeline.analysis.alerts import raise_alerts
from retro_pipeline.analysis.batching import LOOK_BACK
from retro_pipeline.analysis.summary import summarise_batch
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.pipeline.batch_steps import latest_batches
from retro_pipeline.pipeline.figure_steps import application_rates, drift_scores, trends
from retro_pipeline.pipeline.loading import load_figures, numbers, with_look_back
from retro_pipeline.pipeline.muting import muted_subjects
from retro_pipeline.pipeline.pattern_steps import recurring_issues
from retro_pipeline.pipeline.run import Run
from retro_pipeline.pipeline.step import per_batch
from retro_pipeline.records.figures import Alert, StoredMeta
from retro_pipeline.records.history import Batch, batch_id
from retro_pipeline.store.store import Store

_BATCH_FILE = re.compile(r"batch-(\d{4,})\.json")


@per_batch(trends, drift_scores, application_rates, recurring_issues, tables=(Alert,))
def alerts(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch and finding that needs a person. An issue alerts when it first recurs, comes back or gets
    worse. Only the alerts of the latest full batch and the open one are shown."""
    figures = load_figures(run.store, with_look_back(run.store, chunk, LOOK_BACK))
    muted_at = muted_subjects(run.store)
    rows = []
    for index, batch in enumerate(chunk, len(figures) - len(chunk)):
        history = [one for one in figures[: index + 1] if one.batch.last_position >= batch.first_position - LOOK_BACK]
        rows += raise_alerts(history, run.policy_with_id(batch.policy_id), muted_at(batch.batch_number))
    run.store.insert(rows)


def current_alerts(store: Store) -> list[Alert]:
    """Those of the latest full batch and the open one, each finding once, the weightiest first."""
    latest = [batch.batch_number for batch in latest_batches(store)]
    found = store.select(Alert, batch_number=latest, order_by="batch_number")
    # The newest look at a trend replaces the one before.
    standing = {one.finding: one for one in found if one.kind != "trend" or one.batch_number == latest[-1]}
    weight = ("trend", "recurring_issue", "unverified_success", "drift", "application_rate", "recurring_issue_rate")
    return sorted(standing.values(), key=lambda one: (weight.index(one.kind), -len(one.session_ids), one.subject))


def _write_file(run: Run, stored: StoredMeta) -> None:
    path = run.workspace.meta_retrospections / f"{batch_id(stored.batch_number)}.json"
    write_if_changed(path, stored.document.model_dump_json(indent=2) + "\n")


def _match_files_to_store(run: Run) -> None:
    """Write the files that someone deleted, and remove those of batches that a rebuild did away with."""
    folder = run.workspace.meta_retrospections
    on_disk = {int(name[1]): path for path in folder.glob("batch-*.json") if (name := _BATCH_FILE.fullmatch(path.name))}
    stored = set(run.store.values(StoredMeta, "batch_number"))
    for meta in run.store.select(StoredMeta, batch_number=stored - on_disk.keys()):
        _write_file(run, meta)
    for number in on_disk.keys() - stored:
        # Other programs may keep files here too; ours name their policy.
        if b'"policy_id"' in on_disk[number].read_bytes():
            on_disk[number].unlink()


@per_batch(alerts, tables=(StoredMeta,), finish=_match_files_to_store)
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
