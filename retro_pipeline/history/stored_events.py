"""Puts a transcript's events into the store, and takes them out again."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from retro_pipeline.records.events import EVENT_TABLES, Events, FileEdit, ModelUsage, Transcript
from retro_pipeline.store.store import Store

# What `load_events` reads.
EVENTS = (Transcript, *EVENT_TABLES)
_TRANSCRIPTS_AT_ONCE = 20


def load_events(store: Store, source_ids: Sequence[int], with_usage: bool = True) -> Iterator[tuple[int, Events]]:
    """Yields, in order, those of these transcripts that have events. Only a few are in memory at a time."""
    for start in range(0, len(source_ids), _TRANSCRIPTS_AT_ONCE):
        chunk = list(source_ids[start : start + _TRANSCRIPTS_AT_ONCE])
        directories = dict(store.values(Transcript, "source_id directory", source_id=chunk))
        loaded = {source_id: Events(directories[source_id]) for source_id in chunk if source_id in directories}
        for place, table in enumerate(EVENT_TABLES if loaded else ()):
            rows: list[Any] = (
                store.select(table, source_id=list(loaded)) if with_usage or table is not ModelUsage else []
            )
            for row in rows:
                loaded[row.source_id].by_table[place].append(row)
        yield from loaded.items()


def save_events(store: Store, transcript: Transcript, events: Events, is_continued: bool) -> None:
    """Stores the events in place of the transcript's earlier ones, or if it `is_continued`, of those that changed."""
    source_id = transcript.source_id
    store.save([transcript])
    for table, rows in zip(EVENT_TABLES, events.by_table, strict=True):
        changed = {row.number for row in (events.calls if table is FileEdit else rows)}
        store.delete(table, source_id=source_id, **{"number": changed} if is_continued else {})
        for row in rows:
            row.source_id = source_id
        store.insert(rows)


def delete_events(store: Store, source_ids: Collection[int]) -> None:
    if stored := store.values(Transcript, "source_id", source_id=list(source_ids)):
        for table in EVENTS:
            store.delete(table, source_id=stored)
