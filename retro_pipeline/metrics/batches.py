"""Cuts sessions into batches, and finds the sessions and batches that one looks back on."""

from collections.abc import Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.policy import keep_policy, policy
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import done_by, mark_done, rewind, step
from retro_pipeline.history.session_steps import deliveries, sessions
from retro_pipeline.history.text_steps import failure_modes
from retro_pipeline.records.history import Batch, Session
from retro_pipeline.store.store import Between, Store


# It comes after every step per session, since each of those sets the batches' figures back.
@step(sessions, deliveries, failure_modes, policy, tables=(Batch,), unit="batch")
def batches(run: Run) -> int:
    """One row per batch of N consecutive sessions. A full batch keeps its id and members, and a session that arrives
    late joins the next. A manual run also makes an open batch of the remainder."""
    keep_policy(run)
    store = run.store
    with store.transaction():
        _place_waiting(run)
        # A changed threshold should show at once, so the batches that alerts are about take the new policy.
        for batch in latest_batches(store):
            if batch.policy_id != run.policy.policy_id:
                store.update(Batch, {"policy_id": run.policy.policy_id}, batch_number=batch.batch_number)
                rewind(store, batch.batch_number)
        stale = store.select(Batch, batch_number=Between(done_by(store, "batches") + 1))
        if stale:
            _refresh_times(store, stale)
            mark_done(store, "batches", stale[-1].batch_number)
    return len(stale)


def latest_batches(store: Store) -> list[Batch]:
    """The latest full batch and the open one, as far as they exist."""
    newest = store.select(Batch, order_by="-batch_number", limit=2)
    return newest[:1] if newest and newest[0].is_full else newest[::-1]


def _place_waiting(run: Run) -> None:
    store, size = run.store, run.policy.automation.meta_retrospect_every_n_sessions
    full = store.first(Batch, is_full=True, order_by="-batch_number")
    number, position = (full.batch_number + 1, full.last_position + 1) if full else (1, 1)
    open_batch = store.first(Batch, batch_number=number)
    members = store.select(Session, batch_number=number, order_by="position")
    waiting = [one for one in store.select(Session, batch_number=None) if one.is_ready(run.now)]
    plan = plan_batches(members, waiting, size, run.options.include_open)
    is_intact = bool(open_batch) and len(members) < size and plan == [members]
    if is_intact or not (plan or open_batch):
        return
    store.delete(Batch, batch_number=number)
    rewind(store, number)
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
    store.update_columns([session for own in plan for session in own], "batch_number position")


def _refresh_times(store: Store, stale: Sequence[Batch]) -> None:
    members = grouped_by(store.select(Session, batch_number=Between(stale[0].batch_number)), "batch_number")
    for batch in stale:
        batch.timestamp = max((session.timestamp for session in members[batch.batch_number]), default=batch.timestamp)
    store.update_columns(stale, "timestamp")


def plan_batches(
    open_members: Sequence[Session], waiting: Sequence[Session], size: int, include_open: bool
) -> list[list[Session]]:
    """The batches that follow the last full one. The open batch keeps its members and is filled first.

    Without `include_open`, sessions that would not complete a batch go on waiting.
    """
    queue = [*open_members, *_in_time_order(waiting)]
    if not include_open:
        queue = queue[: max(len(open_members), len(queue) // size * size)]
    return [_in_time_order(queue[start : start + size]) for start in range(0, len(queue), size)]


def _in_time_order(sessions: Sequence[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (session.timestamp, session.session_id))


def positions(batches: Sequence[Batch], look_back: int = 0) -> Between:
    """The positions of consecutive batches, and of so many sessions before them."""
    return Between(batches[0].first_position - look_back, batches[-1].last_position)


def numbers(batches: Sequence[Batch]) -> Between:
    return Between(batches[0].batch_number, batches[-1].batch_number)


def with_look_back(store: Store, batches: Sequence[Batch], look_back: int) -> list[Batch]:
    return store.select(Batch, last_position=positions(batches, look_back))
