"""A batch together with every figure that was computed for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.metrics.batches import numbers
from retro_pipeline.records.figures import Application, Drift, Recurrence, RecurringIssue, Trend
from retro_pipeline.records.history import Batch, BatchMember, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.store.store import Store


@dataclass(frozen=True)
class BatchFigures:
    """A batch with all that was computed of it."""

    batch: Batch
    sessions: Sequence[Session]
    trend: Trend
    drift: Drift
    application: Application
    issues: Sequence[RecurringIssue]
    recurrence: Recurrence


def load_figures(store: Store, batches: Sequence[Batch]) -> list[BatchFigures]:
    """Loads the figures of consecutive batches whose analyses are all done."""
    wanted = numbers(batches)
    sessions = grouped_by(store.select(Session, batch_number=wanted, order_by="position"), "batch_number")
    issues = grouped_by(store.select(RecurringIssue, batch_number=wanted, order_by="-count"), "batch_number")
    return [
        BatchFigures(batch, sessions[batch.batch_number], trend, drift, applied, issues[batch.batch_number], recurrence)
        for batch, trend, drift, applied, recurrence in zip(
            batches,
            store.select(Trend, batch_number=wanted),
            store.select(Drift, batch_number=wanted),
            store.select(Application, batch_number=wanted),
            store.select(Recurrence, batch_number=wanted),
            strict=True,
        )
    ]


# What `load_figures` reads.
FIGURES = (Session, KeptCode, BatchMember, Trend, Drift, Application, RecurringIssue, Recurrence)
