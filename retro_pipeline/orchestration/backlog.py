"""Tells, without writing anything, how much work is waiting for a run."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.discovery import Discovery, InputFile
from retro_pipeline.history.loading import load_session_records
from retro_pipeline.history.merging import SourcedRecord, by_authority, merge_session
from retro_pipeline.integrations.team.workspaces import label_of
from retro_pipeline.metrics.kept_code.step import sessions_come_due
from retro_pipeline.orchestration.steps import FORMATS, PIPELINE, TABLE_STEPS
from retro_pipeline.records.bookkeeping import PolicyInForce, PolicyVersion, Source
from retro_pipeline.records.history import Session
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources.base import ReadContext
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.locking import is_running
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Between, Store

# Dagster ends a sensor's tick after 60 seconds.
_SECONDS_TO_PEEK = 20


@dataclass(frozen=True)
class Backlog:
    waiting: int  # sessions that could join a batch and are in none; the count stops soon after a batch's size
    files: int
    has_unfinished_run: bool
    has_more_than_a_tick_can_read: bool
    has_code_to_judge: bool  # a session's seven days have passed since the last run


@dataclass(frozen=True)
class UnreadFiles:
    discovery: Discovery
    changed: list[InputFile]  # the new ones too
    vanished: list[Source]

    def formats(self) -> set[str]:
        return {*(file.format.name for file in self.changed), *(source.format for source in self.vanished)}


def find_unread(workspace: Workspace, store: Store) -> UnreadFiles:
    """Finds the input files that no run has read, by their sizes and times alone.

    The policy that was read last gives the time zone, since it is part of their fingerprints.
    """
    in_force = store.first(PolicyVersion, policy_id=store.values(PolicyInForce, "policy_id"))
    discovery = Discovery(workspace, store, in_force.content.timezone if in_force else None)
    changed = [file for format_ in FORMATS for file in discovery.changed_files(format_)]
    gone = discovery.missing() - {*map(discovery.source_id, discovery.unreadable)}
    return UnreadFiles(discovery, changed, store.select(Source, source_id=gone, present=True))


def measure_backlog(store: Store, unread: UnreadFiles, policy: Policy, now: datetime) -> Backlog:
    waiting = {session.session_id for session in store.select(Session, batch_number=None) if session.is_ready(now)}
    deadline, ran_out_of_time = time.monotonic() + _SECONDS_TO_PEEK, False
    told: dict[str, dict[str, SourcedRecord]] = defaultdict(dict)
    for file in unread.changed:
        if len(waiting) >= policy.automation.meta_retrospect_every_n_sessions:
            break
        if ran_out_of_time := time.monotonic() > deadline:
            break
        records = file.read(ReadContext(policy.zone)).records
        ids = [record.session_id for record in records]
        placed = dict(store.values(Session, "session_id batch_number", session_id=ids))
        # One file may say that a session is there, and another that it has ended.
        for stored in load_session_records(store, [id_ for id_ in ids if id_ not in told and id_ in placed]):
            told[stored[0].record.session_id] = {account.path: account for account in stored}
        for record in records:
            told[record.session_id][file.short_path] = SourcedRecord(record, file.short_path)
            accounts = by_authority(list(told[record.session_id].values()))
            if accounts and placed.get(record.session_id) is None and merge_session(accounts, "").is_ready(now):
                waiting.add(record.session_id)
    files, has_code_to_judge = len(unread.discovery.found), bool(sessions_come_due(store, now))
    return Backlog(len(waiting), files, has_unfinished_run(store), ran_out_of_time, has_code_to_judge)


def has_unfinished_run(store: Store) -> bool:
    """Tells whether a step has yet to follow what another step, a command or an upgrade has changed."""
    return bool(store.first(PolicyVersion) and PIPELINE.out_of_date(TABLE_STEPS, store))


@dataclass(frozen=True)
class WorkspaceStatus:
    workspace: str
    sessions: int
    state: str
    dashboard: Path | None


def status_of(workspace: Workspace) -> WorkspaceStatus:
    with store_or_empty(workspace) as store:
        sessions = store.count(Session)
    state = "running" if is_running(workspace) else "work waiting" if waiting_work(workspace) else "up to date"
    return WorkspaceStatus(
        label_of(workspace), sessions, state, workspace.dashboard if workspace.dashboard.exists() else None
    )


def waiting_work(workspace: Workspace) -> str | None:
    """Returns a hash of what a run would have to do, or None if there is nothing. It reads no input file."""
    try:
        policy = read_policy(workspace).policy
    except RetroError as error:
        return digest(error)  # the run names the cause
    with store_or_empty(workspace) as store:
        unread = find_unread(workspace, store)
        discovery, changed = unread.discovery, [(file.source_id, file.fingerprint) for file in unread.changed]
        reported = set(store.values(Source, "source_id", present=True, problem=Between()))
        changed += [(one, "") for one in sorted({*map(discovery.source_id, discovery.unreadable)} - reported)]
        ready = store.count(Session, batch_number=None, ready_at=Between(None, datetime.now(UTC)))
        is_new_policy = not store.first(PolicyInForce, policy_id=policy.policy_id)
        if changed or ready or is_new_policy or has_unfinished_run(store):
            return digest(changed, ready, policy.policy_id)
    return None
