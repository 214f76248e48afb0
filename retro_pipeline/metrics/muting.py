"""Silences a recurring issue until it gets worse."""

from collections.abc import Callable
from dataclasses import dataclass

from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import Run
from retro_pipeline.metrics.batches import latest_batches
from retro_pipeline.records.decisions import Mute
from retro_pipeline.records.figures import Alert, RecurringIssue
from retro_pipeline.records.history import Batch, ClusteredFailure, Failure, Session
from retro_pipeline.records.loose import shown
from retro_pipeline.store.lookup import by_id_or_prefix, current_pattern_id, find_pattern
from retro_pipeline.store.store import Between, Store


def set_muted(run: Run, identifier: str, muted: bool) -> tuple[str, str]:
    """Mutes or unmutes a pattern, a failure mode, or the issue that an alert is about.

    Returns its subject and title.
    """
    store = run.store
    if not (latest := latest_batches(store)):
        raise RetroError("There is no batch yet, and so nothing to mute. Run `retro run` first.")
    subject, title = _subject(store, identifier)
    with store.transaction():
        store.delete(
            Mute, subject=[key for key in store.values(Mute, "subject") if current_pattern_id(store, key) == subject]
        )
        if muted:
            ended_at = max(batch.timestamp for batch in latest)
            store.insert([Mute(subject=subject, given_id=identifier, history_ended_at=ended_at, muted_at=run.now)])
    return subject, title


def _subject(store: Store, identifier: str) -> tuple[str, str]:
    if earlier := store.first(Mute, given_id=identifier):
        identifier = earlier.subject
    elif alert := by_id_or_prefix(store, Alert, "alert_id", identifier):
        if alert.kind != "recurring_issue":
            raise RetroError(f"{identifier} is a {alert.kind} alert. Only recurring issues can be muted.")
        identifier = alert.subject
    if pattern := find_pattern(store, identifier):
        return pattern.pattern_id, pattern.title
    if issue := store.first(RecurringIssue, subject=identifier):
        return issue.subject, issue.title
    raise RetroError(f"No pattern has the id {shown(identifier)}. `retro export patterns` lists them.")


@dataclass(frozen=True)
class Silence:
    """The batches in which a muted issue raises no alert."""

    subject: str
    first_batch: int  # the latest full one when it was muted; earlier alerts stay as they were raised
    end_batch: int | None  # the batch in which it got worse, and alerts again

    def lasts_in(self, batch_number: int) -> bool:
        return self.end_batch is None or batch_number < self.end_batch


# What `silences` reads, beside the sessions and batches.
MUTES = (Mute, Failure, ClusteredFailure, RecurringIssue)


def silences(store: Store) -> list[Silence]:
    found = {}
    for mute in store.select(Mute):
        subject, until_then = current_pattern_id(store, mute.subject), Between(None, mute.history_ended_at)
        surges = store.values(RecurringIssue, "batch_number", subject=subject, change="worse")
        # The batch that was open at the time grows, and its surge is the one that was muted.
        begun = store.values(Session, "batch_number", batch_number=surges, timestamp=until_then)
        first = store.first(Batch, is_full=True, timestamp=until_then, order_by="-batch_number")
        found[subject] = Silence(subject, first.batch_number if first else 1, min({*surges} - {*begun}, default=None))
    return list(found.values())


def muted_subjects(store: Store) -> Callable[[int], set[str]]:
    """Returns a function that gives, for a batch's number, the subjects that reports leave out."""
    found = silences(store)
    return lambda number: {one.subject for one in found if one.lasts_in(number)}
