"""Finds the session that an id means, also one that no run has read yet."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.discovery import Discovery
from retro_pipeline.history.merging import SourcedRecord, merge_session
from retro_pipeline.history.unread_records import records_updated_by
from retro_pipeline.records.history import Session
from retro_pipeline.records.loose import shown
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources import retrospections, transcripts
from retro_pipeline.store.lookup import SHORTEST_PREFIX, only_match
from retro_pipeline.store.store import StartsWith, Store

_NEWEST = 50  # of each kind of file, and of the stored sessions


class NoSessionYet(RetroError):
    """The project has no session at all."""


def find_session(
    workspace: Workspace, store: Store, policy: Policy, identifier: str | None
) -> tuple[Session, list[SourcedRecord]]:
    """Finds a session by its id, a prefix of that, or its task's id. Without one, it finds the session active last."""
    discovery, changed = Discovery(workspace, store, policy.timezone), []
    for format_ in (transcripts.FORMAT, retrospections.FORMAT):
        files = sorted(discovery.changed_files(format_), key=lambda one: -one.modified_at)
        is_named = [one for one in files[_NEWEST:] if identifier and identifier in one.short_path]
        changed += [*files[:_NEWEST], *is_named[:_NEWEST]]
    filters: list[dict[str, Any]] = [
        {"session_id": identifier},
        {"task_id": identifier},
        {"session_id": StartsWith(identifier or "")},
    ]
    stored = {
        one.session_id: one
        for wanted in (filters if identifier else [{}])
        for one in store.select(Session, order_by="-timestamp", limit=_NEWEST, **wanted)
    }
    told = records_updated_by(workspace, store, policy, changed, list(stored))
    sessions = [
        merge_session(sourced_records, stored[id_].project if id_ in stored else workspace.name)
        for id_, sourced_records in sorted(
            told.items(), key=lambda item: (_last_active(item[1]), item[0]), reverse=True
        )
    ]
    if not (session := _named(sessions, identifier) if identifier else next(iter(sessions), None)):
        if identifier:
            raise RetroError(f"No session or task has the id {shown(identifier)}. `retro sessions` lists them.")
        raise NoSessionYet(
            f"{workspace.name} has no session to reflect on. For transcripts kept elsewhere, run "
            "`retro run --transcripts DIR` first."
        )
    return session, told[session.session_id]


def _last_active(sourced_records: Sequence[SourcedRecord]) -> datetime:
    active = [one.record.last_active_at for one in sourced_records if one.record.last_active_at]
    return max(active, default=sourced_records[0].record.timestamp)


def _named(sessions: Sequence[Session], identifier: str) -> Session | None:
    exact = [one for one in sessions if one.session_id == identifier]
    if exact := exact or [one for one in sessions if one.task_id == identifier]:
        return exact[0]
    begun = [one for one in sessions if len(identifier) >= SHORTEST_PREFIX and one.session_id.startswith(identifier)]
    return only_match(begun, "session_id", identifier)
