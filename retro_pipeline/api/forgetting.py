"""Removes a session, and sets the steps back so that the next run removes what was derived from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.locations import ENDED, file_stem
from retro_pipeline.engine.models import text_hash
from retro_pipeline.engine.run import Run
from retro_pipeline.history.evidence_step import delete_evidence
from retro_pipeline.history.loading import load_records
from retro_pipeline.history.record_writer import log_changes
from retro_pipeline.history.stored_events import delete_events
from retro_pipeline.history.text_steps import what_went_wrong
from retro_pipeline.hooks.enforcement.session_state import state_path
from retro_pipeline.hooks.spool import log_path
from retro_pipeline.proposals.journal import decisions_in_force
from retro_pipeline.proposals.preferences.topics import statement_of
from retro_pipeline.records.bookkeeping import Progress, Source, StoredRecord, StoredVector
from retro_pipeline.records.decisions import Forgotten
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.loose import shown
from retro_pipeline.records.preferences import Signal
from retro_pipeline.records.proposals import WITHDRAWN, Proposal
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.reports.period_steps import due_reports
from retro_pipeline.sources import saved_copies
from retro_pipeline.sources.json_lines import parse_object
from retro_pipeline.store.lookup import by_id_or_prefix, only_match
from retro_pipeline.store.store import Store


@dataclass(frozen=True)
class Forgetting:
    session_id: str
    began_at: datetime | None  # nothing made before can hold anything of it
    input_files: list[Path]
    decided_proposals: list[str]


def plan_forgetting(run: Run, identifier: str) -> Forgetting:
    store = run.store
    found = _named(store, identifier)
    sourced_records = load_records(store, [found.session_id])
    paths = {run.workspace.root / sourced.path for sourced in sourced_records} - {*_own_files(run, found.session_id)}
    return Forgetting(
        found.session_id,
        began_at=min((sourced.record.timestamp for sourced in sourced_records), default=None),
        input_files=sorted(path for path in paths if path.exists()),
        decided_proposals=[
            entry.proposal_id for entry in decisions_in_force(store) if found.session_id in entry.proposal.session_ids
        ],
    )


def _named(store: Store, identifier: str) -> StoredRecord | Session | Forgotten:
    """Finds the session by id or prefix. A forgotten one counts too, so that an interrupted command can be repeated."""
    if exact := store.first(StoredRecord, session_id=identifier) or store.first(Forgotten, session_id=identifier):
        return exact
    matches: list[Session | Forgotten | None] = [
        by_id_or_prefix(store, Session, "session_id", identifier),
        by_id_or_prefix(store, Forgotten, "session_id", identifier),
    ]
    if not (found := only_match([*{one.session_id: one for one in matches if one}.values()], "session_id", identifier)):
        raise RetroError(f"No stored session has the id {shown(identifier)}. `retro sessions` lists them.")
    return found


def forget(run: Run, session_id: str) -> None:
    """Removes a session and its files.

    If it is interrupted, the session is either still stored, or gone after the next run.
    """
    store = run.store
    for path in (*_own_files(run, session_id), run.workspace.last_summary):
        path.unlink(missing_ok=True)
    with store.transaction():
        store.delete(StoredVector, text_hash={*map(text_hash, _texts(store, session_id))})
        _release_sources(store, source_ids := store.values(StoredRecord, "source_id", session_id=session_id))
        delete_events(store, source_ids)
        delete_evidence(store, source_ids)
        store.delete(StoredRecord, session_id=session_id)
        store.save([Forgotten(session_id=session_id, forgotten_at=run.now)])
        store.save([_without_words(one) for one in store.select(Proposal, state=["open", "held", "dropped"])])
        store.delete(Progress, step=due_reports.name)  # so that every report on disk is written again
        log_changes(store, [session_id])


def read_again(run: Run, identifier: str) -> str:
    store = run.store
    if not (forgotten := by_id_or_prefix(store, Forgotten, "session_id", identifier)):
        raise RetroError(
            f"{shown(identifier)} was not forgotten. `retro export forgotten_sessions` lists those that were."
        )
    with store.transaction():
        store.delete(Forgotten, session_id=forgotten.session_id)
        store.update(Source, {"fingerprint": ""})  # which files mention it is no longer known, so read all
    return forgotten.session_id


def _release_sources(store: Store, source_ids: Sequence[int]) -> None:
    """Marks the files to be read again, so that their record counts and problems are brought up to date."""
    store.update(Source, {"fingerprint": "", "problem": None}, source_id=list(source_ids))


def _own_files(run: Run, session_id: str) -> Iterator[Path]:
    workspace, stem = run.workspace, file_stem(session_id)
    yield workspace.reflections / f"{stem}.json"
    yield Path(log_path(str(workspace.state), session_id))
    yield Path(state_path(str(workspace.state), session_id))
    yield workspace.state / ENDED / stem
    if workspace.is_a_project:
        yield from saved_copies.copies_of(workspace, session_id)
    for path in workspace.replies.glob("*.json"):
        if (parse_object(path.read_bytes()) or {}).get("session_id", session_id) == session_id:
            yield path


def _texts(store: Store, session_id: str) -> Iterator[str]:
    """Yields every text of the session that may have a vector.

    Where another session says the same, the vector is computed again when needed.
    """
    failures, signals = store.select(Failure, session_id=session_id), store.select(Signal, session_id=session_id)
    reflections = [row.document for row in store.select(Reflection, session_id=session_id)]
    records = [sourced.record for sourced in load_records(store, [session_id])]
    yield from _strings(to_jsonable_python([records, failures, signals, reflections]))
    yield from map(what_went_wrong, failures)
    yield from map(statement_of, signals)
    yield from (reflection.gist for reflection in reflections)
    for proposal in store.select(Proposal):
        if session_id in proposal.session_ids:
            yield from _strings(to_jsonable_python(proposal))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _without_words(proposal: Proposal) -> Proposal:
    """Blanks the proposal's texts, since any of them may quote the session.

    Those that the other sessions call for are drafted again, ids and all.
    """
    return replace(
        proposal,
        title=WITHDRAWN,
        problem="",
        root_cause=None,
        proposed_change="",
        expected_impact=None,
        text="",
        total=None,
        scores=[],
        details={},
        edits=[],
        session_ids=[],
    )
