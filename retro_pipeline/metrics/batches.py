"""Cuts sessions into batches, and finds the sessions and batches that one looks back on."""

from collections.abc import Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step
from retro_pipeline.history.record_writer import log_changes
from retro_pipeline.records.bookkeeping import PolicyInForce, Progress, SessionChange
from retro_pipeline.records.history import Batch, BatchMember, Session
from retro_pipeline.records.schema import part_of
from retro_pipeline.store.store import Between, Store


@step(version=1, reads=(SessionChange, Session, PolicyInForce), writes=(Batch, BatchMember), unit="revision")
def batches(run: Run, checkpoint: Checkpoint) -> int:
    """One row per batch of N consecutive sessions. A full batch keeps its id and members, and a session that arrives
    late joins the next. A manual run also makes an open batch of the remainder."""
    store = run.store
    with store.transaction():
        changed = [*_follow_changes(store, checkpoint), *_place_waiting(run), *_take_new_policy(run)]
        if not changed:
            return 0
        checkpoint.rewind_children(min(changed))
        if affected := store.select(Batch, batch_number=Between(min(changed))):
            _refresh_times(store, affected)
    return len(affected)


def forget_batches(store: Store) -> None:
    """Makes the next run cut the batches afresh, and every step start over. Records, policies and decisions stay."""
    with store.transaction():
        for table in (BatchMember, Batch, Progress):
            store.delete(table)


def derive_again(store: Store, batch: Batch) -> None:
    """Makes the next run derive the batch's sessions and figures again, and the later batches that look back on it."""
    with store.transaction():
        log_changes(store, sorted(store.values(BatchMember, "session_id", batch_number=batch.batch_number)))


def latest_batches(store: Store) -> list[Batch]:
    """Returns the latest full batch and the open one, as far as they exist."""
    newest = store.select(Batch, order_by="-batch_number", limit=2)
    return newest[:1] if newest and newest[0].is_full else newest[::-1]


def _follow_changes(store: Store, checkpoint: Checkpoint) -> list[int]:
    """Returns the numbers of the batches that hold a changed session, and removes deleted sessions from theirs."""
    ids = store.values(SessionChange, "session_id", revision=Between(checkpoint.watermark + 1))
    placed = dict(store.values(BatchMember, "session_id batch_number", session_id=ids))
    store.delete(BatchMember, session_id=placed.keys() - store.values(Session, "session_id", session_id={*placed}))
    checkpoint.advance(store.highest(SessionChange, "revision"))
    return list(placed.values())


def _take_new_policy(run: Run) -> list[int]:
    """Gives the latest batches the present policy, so that a changed threshold shows in the alerts at once.

    Returns the numbers of those that had another.
    """
    outdated = [one.batch_number for one in latest_batches(run.store) if one.policy_id != run.policy.policy_id]
    run.store.update(Batch, {"policy_id": run.policy.policy_id}, batch_number=outdated)
    return outdated


def _place_waiting(run: Run) -> list[int]:
    """Puts the waiting sessions into batches. Returns the first batch that changes, if any does."""
    store, size = run.store, run.policy.automation.meta_retrospect_every_n_sessions
    full = store.first(Batch, is_full=True, order_by="-batch_number")
    number, position = (full.batch_number + 1, full.last_position + 1) if full else (1, 1)
    open_batch = store.first(Batch, batch_number=number)
    members = store.select(Session, batch_number=number, order_by="position")
    waiting = [one for one in store.select(Session, batch_number=None) if one.is_ready(run.now)]
    plan = plan_batches(members, waiting, size, run.options.include_open)
    is_intact = bool(open_batch) and len(members) < size and plan == [members]
    if is_intact or not (plan or open_batch):
        return []
    for table in (Batch, BatchMember):
        store.delete(table, batch_number=number)
    planned = []
    for batch_number, own in enumerate(plan, number):
        for session in own:
            session.batch_number, session.position = batch_number, position
            position += 1
        planned.append(
            Batch(
                batch_number=batch_number,
                is_full=len(own) == size,
                first_position=position - len(own),
                last_position=position - 1,
                timestamp=own[-1].timestamp,
                policy_id=run.policy.policy_id,
            )
        )
    store.insert(planned)
    store.insert([part_of(session, BatchMember) for own in plan for session in own])
    return [number]


def _refresh_times(store: Store, affected: Sequence[Batch]) -> None:
    members = grouped_by(store.select(Session, batch_number=Between(affected[0].batch_number)), "batch_number")
    for batch in affected:
        batch.timestamp = max((session.timestamp for session in members[batch.batch_number]), default=batch.timestamp)
    store.update_columns(affected, "timestamp")


def plan_batches(
    open_members: Sequence[Session], waiting: Sequence[Session], size: int, include_open: bool
) -> list[list[Session]]:
    """Returns the members of the batches that follow the last full one.

    The open batch keeps its members and is filled first. Without `include_open`, sessions that would not complete a
    batch go on waiting.
    """
    queue = [*open_members, *_in_time_order(waiting)]
    if not include_open:
        queue = queue[: max(len(open_members), len(queue) // size * size)]
    return [_in_time_order(queue[start : start + size]) for start in range(0, len(queue), size)]


def _in_time_order(sessions: Sequence[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (session.timestamp, session.session_id))


def positions(batches: Sequence[Batch], look_back: int = 0) -> Between:
    """Returns a filter for the positions of consecutive batches, and of `look_back` sessions before them."""
    return Between(batches[0].first_position - look_back, batches[-1].last_position)


def numbers(batches: Sequence[Batch]) -> Between:
    return Between(batches[0].batch_number, batches[-1].batch_number)


def with_look_back(store: Store, batches: Sequence[Batch], look_back: int) -> list[Batch]:
    return store.select(Batch, last_position=positions(batches, look_back))
