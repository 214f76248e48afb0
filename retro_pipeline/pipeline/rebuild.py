"""Clears what was derived, so that the next run derives it afresh from the stored records."""

from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.records.history import Batch, Session
from retro_pipeline.store.store import Store


def forget_batches(store: Store) -> None:
    """Each step replaces its own rows when it starts over. Records, vectors, policies and decisions stay."""
    with store.transaction():
        store.update(Session, {"batch_number": None, "position": None})
        store.delete(Batch)
        store.delete(Progress)
