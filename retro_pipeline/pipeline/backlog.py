"""Tells, without writing anything, how much work is waiting for a run."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.analysis.merging import Account, by_authority, merge_session
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.pipeline.discovery import Discovery
from retro_pipeline.pipeline.loading import load_accounts
from retro_pipeline.pipeline.step import done_by_each
from retro_pipeline.pipeline.steps import STEPS
from retro_pipeline.records.bookkeeping import SessionChange
from retro_pipeline.records.history import Batch, Session
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources.base import ReadContext
from retro_pipeline.sources.formats import FORMATS
from retro_pipeline.store.store import Store

# A sensor's tick has 60 seconds.
_SECONDS_TO_PEEK = 20


@dataclass(frozen=True)
class Backlog:
    waiting: int  # sessions that could join a batch and are in none; the count stops soon after a batch's size
    files: int
    has_unfinished_run: bool
    has_more_than_a_tick_can_read: bool


def measure_backlog(workspace: Workspace, store: Store, policy: Policy, now: datetime) -> Backlog:
    waiting = {session.session_id for session in store.select(Session, batch_number=None) if session.is_ready(now)}
    discovery, deadline = Discovery(workspace, store, policy.timezone), time.monotonic() + _SECONDS_TO_PEEK
    files = [file for format_ in FORMATS for file in discovery.changed_files(format_)]
    ran_out_of_time = False
    told: dict[str, dict[str, Account]] = defaultdict(dict)
    for file in files:
        if len(waiting) >= policy.automation.meta_retrospect_every_n_sessions:
            break
        if ran_out_of_time := time.monotonic() > deadline:
            break
        records = file.read(ReadContext(policy.zone)).records
        ids = [record.session_id for record in records]
        placed = dict(store.values(Session, "session_id batch_number", session_id=ids))
        # One file may say that a session is there, and another that it has ended.
        for stored in load_accounts(store, [id_ for id_ in ids if id_ not in told and id_ in placed]):
            told[stored[0].record.session_id] = {account.path: account for account in stored}
        for record in records:
            told[record.session_id][file.short_path] = Account(record, file.short_path)
            accounts = by_authority(list(told[record.session_id].values()))
            if accounts and placed.get(record.session_id) is None and merge_session(accounts, "").is_ready(now):
                waiting.add(record.session_id)
    return Backlog(len(waiting), len(discovery.found), has_unfinished_run(store), ran_out_of_time)


def has_unfinished_run(store: Store) -> bool:
    done = done_by_each(store)
    ends = {"revision": store.highest(SessionChange, "revision"), "batch": store.highest(Batch, "batch_number")}
    return any(done[step.name] < ends[step.unit] for step in STEPS if step.unit)
