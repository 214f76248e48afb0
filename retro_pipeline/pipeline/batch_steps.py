"""The step that places sessions in batches."""

from collections.abc import Sequence

from retro_pipeline.analysis.batching import plan_batches
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.pipeline.policy_step import keep_policy, policy
from retro_pipeline.pipeline.run import Run
from retro_pipeline.pipeline.session_steps import deliveries, sessions
from retro_pipeline.pipeline.step import done_by, mark_done, rewind, step
from retro_pipeline.pipeline.text_steps import failure_modes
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
