"""Puts a transcript's events into the store, and takes them out again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

from retro_pipeline.core.text import integer_key
from retro_pipeline.records.events import EVENT_TABLES, Events, FileEdit, ModelUsage, ToolCall, Transcript, Turn
from retro_pipeline.store.store import Store

# What `load_events` reads.
EVENTS = (Transcript, *EVENT_TABLES)
_TRANSCRIPTS_AT_ONCE = 20
_BYTES_IN_MEMORY, _BYTES_A_ROW = 50 << 20, 700


@dataclass
class _InMemory:
    """Caches the first events that were loaded from a store.

    Four steps of a run go through them, each from the start.
    """

    versions: list[str | None]
    events: dict[int, Events] = field(default_factory=dict)
    size: int = 0

    def offer(self, source_id: int, events: Events) -> None:
        texts = [one.text for one in events.turns] + [one.target + one.output for one in events.calls]
        texts += [one.added + one.removed for one in events.edits]
        size = _BYTES_A_ROW * sum(map(len, events.by_table)) + sum(map(len, texts))
        if self.size + size <= _BYTES_IN_MEMORY:
            self.events[source_id], self.size = events, self.size + size


_in_memory: WeakKeyDictionary[Store, _InMemory] = WeakKeyDictionary()


def load_events(store: Store, source_ids: Sequence[int], with_usage: bool = True) -> Iterator[tuple[int, Events]]:
    """Yields, in order, those of these transcripts that have events. Others may get the same objects: change none.

    Without `with_usage`, the replies' usage may be missing.
    """
    known = store.versions()
    versions = [known.get(table.table_name) for table in EVENTS]
    if not (kept := _in_memory.get(store)) or kept.versions != versions:
        kept = _in_memory[store] = _InMemory(versions)
    for start in range(0, len(source_ids), _TRANSCRIPTS_AT_ONCE):
        chunk = source_ids[start : start + _TRANSCRIPTS_AT_ONCE]
        loaded = read_events(store, [one for one in chunk if one not in kept.events], with_usage)
        for source_id, events in loaded.items() if with_usage else ():
            kept.offer(source_id, events)
        yield from ((one, found) for one in chunk if (found := loaded.get(one) or kept.events.get(one)))


def release_events(store: Store) -> None:
    """Frees the events that are kept in memory. A later call of `load_events` reads them again."""
    _in_memory.pop(store, None)


def read_events(store: Store, source_ids: list[int], with_usage: bool = True) -> dict[int, Events]:
    """Returns events that the caller may change."""
    directories = store.values(Transcript, "source_id directory", source_id=source_ids)
    loaded = {source_id: Events(directory) for source_id, directory in directories}
    for place, table in enumerate(EVENT_TABLES):
        rows: list[Any] = store.select(table, source_id=list(loaded)) if with_usage or table is not ModelUsage else []
        for row in rows:
            loaded[row.source_id].by_table[place].append(row)
    return loaded


def time_of_line(store: Store, path: str, line: int) -> datetime | None:
    """Returns when the call or the turn at a transcript's line was made."""
    place = {"source_id": integer_key(path), "line": line}
    return next((at for table in (ToolCall, Turn) for at in store.values(table, "at", **place) if at), None)


def save_events(store: Store, transcript: Transcript, events: Events, is_continued: bool) -> None:
    """Stores the events in place of the transcript's earlier ones, or if it `is_continued`, of those that changed."""
    source_id = transcript.source_id
    release_events(store)  # the versions change only when the transaction ends
    store.save([transcript])
    for table, rows in zip(EVENT_TABLES, events.by_table, strict=True):
        changed = {row.number for row in (events.calls if table is FileEdit else rows)}
        store.delete(table, source_id=source_id, **{"number": changed} if is_continued else {})
        for row in rows:
            row.source_id = source_id
        store.insert(rows)


def delete_events(store: Store, source_ids: Collection[int]) -> None:
    release_events(store)
    if stored := store.values(Transcript, "source_id", source_id=list(source_ids)):
        for table in EVENTS:
            store.delete(table, source_id=stored)
