"""Lists what was not read, or not used, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from retro_pipeline.history.loading import load_session_records
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.records.history import Session
from retro_pipeline.sources import insights, reflections, spool, transcripts
from retro_pipeline.store.queries import orphaned_subagent_paths, sessions_told_twice
from retro_pipeline.store.store import Between, Store

_CLIENTS_OWN = (transcripts.FORMAT.name, insights.FORMAT.name)


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    is_problem: bool  # as opposed to a sound file that holds no session
    is_yours_to_fix: bool = False  # a damaged line in the client's own transcript is not


@dataclass(frozen=True)
class FileCounts:
    found: int
    used: int
    skipped: list[Skipped]


def account_for_files(store: Store) -> FileCounts:
    def inputs(**filters: Between) -> int:
        """The hooks' logs and reflections are our own files, and no input that a person would count."""
        ours = store.count(Source, present=True, format=[spool.FORMAT.name, reflections.FORMAT.name], **filters)
        return store.count(Source, present=True, **filters) - ours

    orphans = orphaned_subagent_paths(store)
    broken = store.select(Source, present=True, problem=Between(), order_by="path")
    unused = store.values(Source, "path unused_reason", present=True, problem=None, unused_reason=Between())
    return FileCounts(
        found=inputs(),
        used=inputs(records=Between(1)) - len(orphans),
        skipped=[
            *(Skipped(source.path, str(source.problem), True, _is_yours_to_fix(source)) for source in broken),
            *_doubts(store),
            *(Skipped(path, reason, is_problem=False) for path, reason in sorted(unused)),
            *(Skipped(path, "a sub-agent whose session is not there", is_problem=False) for path in orphans),
        ],
    )


def _is_yours_to_fix(source: Source) -> bool:
    return source.format != spool.FORMAT.name and (source.format not in _CLIENTS_OWN or not source.records)


def _doubts(store: Store) -> Iterator[Skipped]:
    """Sound files that probably do not say what their author meant."""
    for newest, *others in load_session_records(store, sessions_told_twice(store)):
        for other in others:
            ours, theirs = other.record, newest.record
            if ours.kind == "retrospection" and (ours.intent, ours.outcome) != (theirs.intent, theirs.outcome):
                reason = f"line {ours.line}: its session id is also that of {newest.path}, whose goal and outcome count"
                yield Skipped(other.path, reason, is_problem=True, is_yours_to_fix=True)
    for session in store.select(Session, timestamp=Between(datetime.now(UTC) + timedelta(days=2)), order_by="path"):
        reason = (
            f"line {session.line}: its time, {session.timestamp:%Y-%m-%d}, is in the future; it was read as written"
        )
        yield Skipped(session.path, reason, is_problem=True, is_yours_to_fix=True)
