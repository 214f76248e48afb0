"""The ways in which steps avoid doing work twice.

Each commits its rows together with its watermark, so a killed run loses and repeats nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Unpack

from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Declaration, Step, step
from retro_pipeline.records.bookkeeping import SessionChange
from retro_pipeline.records.history import Batch
from retro_pipeline.store.store import Between

_SESSIONS_PER_TRANSACTION = 1000
_BATCHES_PER_TRANSACTION = 200


def per_session(**declared: Unpack[Declaration]) -> Callable[[Callable[[Run, list[str]], None]], Step]:
    """Declares a step that replaces the rows of the sessions whose records have changed. It is given their ids."""
    declared |= {"unit": "revision", "reads": (SessionChange, *declared.get("reads", ()))}

    def declare(derive: Callable[[Run, list[str]], None]) -> Step:
        @wraps(derive)
        def compute(run: Run, checkpoint: Checkpoint) -> int:
            changes = run.store.select(SessionChange, revision=Between(checkpoint.watermark + 1), order_by="revision")
            for chunk in run.in_chunks(changes, _SESSIONS_PER_TRANSACTION, derive.__name__.replace("_", " ")):
                with run.store.transaction():
                    derive(run, [change.session_id for change in chunk])
                    checkpoint.advance(chunk[-1].revision)
            return len(changes)

        return step(**declared)(compute)

    return declare


def per_batch(
    *,
    events: Callable[[Run], Mapping[str, int]] | None = None,
    finish: Callable[[Run], None] | None = None,
    **declared: Unpack[Declaration],
) -> Callable[[Callable[[Run, Sequence[Batch]], None]], Step]:
    """Declares a step that adds the rows of consecutive batches, from those batches and what came before.

    `events` names the decisions that it uses, each with the first batch that it bears on. `finish` follows every run.
    """
    declared |= {"unit": "batch", "reads": (Batch, *declared.get("reads", ()))}
    by_batch = [row for row in declared["writes"] if any(column.name == "batch_number" for column in row.columns)]

    def declare(derive: Callable[[Run, Sequence[Batch]], None]) -> Step:
        def replace(run: Run, checkpoint: Checkpoint, chunk: Sequence[Batch]) -> None:
            """Deletes the rows above the watermark and derives the chunk, in the caller's one transaction."""
            for row in by_batch:
                run.store.delete(row, batch_number=Between(checkpoint.watermark + 1))
            checkpoint.rewind_children(checkpoint.watermark + 1)
            if chunk:
                derive(run, chunk)
                run.store.touch(by_batch[0])  # its children are set back, even if it has no row in these batches
                checkpoint.advance(chunk[-1].batch_number)

        @wraps(derive)
        def compute(run: Run, checkpoint: Checkpoint) -> int:
            store = run.store
            if events:
                with store.transaction():
                    checkpoint.rewind_to_events(events(run))
            pending = store.select(Batch, batch_number=Between(checkpoint.watermark + 1))
            for chunk in run.in_chunks(pending, _BATCHES_PER_TRANSACTION, derive.__name__.replace("_", " ")):
                with store.transaction():
                    replace(run, checkpoint, chunk)
            with store.transaction():
                if not pending:
                    replace(run, checkpoint, ())  # the last batches may be gone
                if finish:
                    finish(run)
            return len(pending)

        return step(**declared)(compute)

    return declare


def all_at_once(**declared: Unpack[Declaration]) -> Callable[[Callable[[Run], int]], Step]:
    """Declares a step that describes the whole history in one transaction. It is redone when what it reads changes."""

    def declare(derive: Callable[[Run], int]) -> Step:
        @wraps(derive)
        def compute(run: Run, checkpoint: Checkpoint) -> int:
            if checkpoint.is_current:
                return 0
            with run.store.transaction():
                return derive(run)

        return step(**declared)(compute)

    return declare
