"""The steps that group failures into patterns and follow those over time."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from retro_pipeline.analysis.grouping import PROSE_ORIGINS, current_id, group_failures
from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.analysis.pattern_history import Clock, Occasion, StateJudge
from retro_pipeline.analysis.recurring import find_recurring, has_recurred, is_slip, is_tight, positions_of
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step
from retro_pipeline.history.loading import TEXTS, load_texts
from retro_pipeline.language.pattern_wording import fix_of, mode_of, title_of
from retro_pipeline.metrics.batches import numbers, positions, with_look_back
from retro_pipeline.records.bookkeeping import PolicyInForce, PolicyVersion, StoredVector
from retro_pipeline.records.figures import Pattern, PatternMerge, Recurrence, RecurringIssue
from retro_pipeline.records.history import Batch, BatchMember, ClusteredFailure, Failure, FailureMode, Session
from retro_pipeline.records.schema import part_of
from retro_pipeline.store.queries import patterns_without_row, renamed_patterns
from retro_pipeline.store.store import Between, Store

_CLUSTERS = (Session, BatchMember, Failure, FailureMode, ClusteredFailure, PatternMerge)
_PATTERNS_AT_ONCE = 2000
_BOTH_IDS = "joined_pattern_id pattern_id"


def _merges(store: Store, up_to_batch: int | None = None) -> dict[str, str]:
    return dict(store.values(PatternMerge, "merged_id into_id", batch_number=Between(None, up_to_batch)))


def _follow_merges(run: Run) -> None:
    """Bring older failures' pattern ids in line with merges that were made, or undone by a change to their batch."""
    store, merged_into = run.store, _merges(run.store)
    for joined, stored in {
        *renamed_patterns(store),
        *store.values(ClusteredFailure, _BOTH_IDS, joined_pattern_id=[*merged_into]),
    }:
        if (current := current_id(joined, merged_into)) != stored:
            store.update(ClusteredFailure, {"pattern_id": current}, joined_pattern_id=joined)


@per_batch(
    version=2, reads=(*TEXTS, BatchMember, StoredVector), writes=(ClusteredFailure, PatternMerge), finish=_follow_merges
)
def pattern_clusters(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per failure, with the pattern that it belongs to: tool errors by signature, prose by meaning and shared
    terms. Failures are assigned in order, so patterns keep their ids as data grows."""
    first = chunk[0].first_position
    before = Between(first - LOOK_BACK, first - 1)
    earlier = run.store.select(Failure, position=before, origin=PROSE_ORIGINS, order_by="position ordinal")
    new, batch_of = [], {}
    for texts in load_texts(run.store, position=positions(chunk)):
        for failure in texts.failures:
            failure.position, batch_of[failure.failure_id] = texts.session.position, texts.session.batch_number
            new.append(failure)
    merges = []
    for failure, joined in zip(new, group_failures(earlier, new, _merges(run.store), run.models.embed), strict=True):
        failure.pattern_id = failure.joined_pattern_id = joined.pattern_id
        failure.likeness = joined.likeness
        if joined.absorbed:
            number = batch_of[failure.failure_id] or 0
            merges.append(PatternMerge(merged_id=joined.absorbed, into_id=joined.pattern_id, batch_number=number))
    run.store.insert([part_of(one, ClusteredFailure, batch_number=batch_of[one.failure_id]) for one in new])
    run.store.insert(merges)


def occasions_in(store: Store, span: Between, **filters: str) -> list[Occasion]:
    return [Occasion(*row) for row in store.values(Session, " ".join(Occasion._fields), position=span, **filters)]


@per_batch(version=3, reads=(*_CLUSTERS, PolicyVersion), writes=(RecurringIssue, Recurrence))
def recurring_issues(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch and issue that recurs in it: a pattern seen in the threshold's number of sessions, or a mode
    that fills that many of the batch's own."""
    store = run.store
    failures = store.select(Failure, position=positions(chunk, LOOK_BACK), order_by="position ordinal")
    places = [failure.position or 0 for failure in failures]
    in_view = with_look_back(store, chunk, LOOK_BACK)
    ends = {batch.batch_number: batch.last_position for batch in in_view}
    issues = store.select(RecurringIssue, batch_number=numbers(in_view))
    clock = Clock(occasions_in(store, positions(chunk, LOOK_BACK)))
    with_merges = {chunk[0].batch_number, *store.values(PatternMerge, "batch_number", batch_number=numbers(chunk))}
    for batch in chunk:
        if batch.batch_number in with_merges:
            # A batch sees the patterns as they were at its end, whatever has merged since.
            merged_into = _merges(store, batch.batch_number)
            for failure in failures:
                failure.pattern_id = current_id(str(failure.joined_pattern_id), merged_into)
            issues = [replace(issue, subject=current_id(issue.subject, merged_into)) for issue in issues]
        horizon = batch.first_position - LOOK_BACK
        issues = [issue for issue in issues if ends[issue.batch_number] >= horizon]
        visible = failures[bisect_left(places, horizon) : bisect_right(places, batch.last_position)]
        threshold = run.policy_with_id(batch.policy_id).thresholds.alert_on_recurring_issues
        found, recurrence = find_recurring(batch, visible, issues, threshold, clock)
        issues += found
        store.insert(found)
        store.insert([recurrence])


@step(version=4, reads=(*_CLUSTERS, Batch, RecurringIssue, PolicyInForce), writes=(Pattern,), unit="batch")
def patterns(run: Run, checkpoint: Checkpoint) -> int:
    """One row per group of failures that are the same, with a title, a state, what it has cost and a fix."""
    store = run.store
    later = Between(checkpoint.watermark + 1)
    settled, pending = store.first(Batch, batch_number=checkpoint.watermark), store.select(Batch, batch_number=later)
    since = Between(settled.last_position + 1 if settled else 1)
    touched = {
        *store.values(Pattern, "pattern_id", last_position=since),
        *store.values(PatternMerge, "merged_id", batch_number=later),
        *patterns_without_row(store),  # as when a change to its batch has undone a merge
    }
    if not (pending or touched):
        return 0
    last = pending[-1] if pending else settled
    threshold = run.policy.thresholds.alert_on_recurring_issues
    recurred = ["ongoing", "resolved", "regressed"]
    # A pattern's state also changes when it stays away, and when the threshold moves.
    touched |= {
        *store.values(ClusteredFailure, "pattern_id", position=since),
        *store.values(Pattern, "pattern_id", session_count=Between(threshold), state=["new", "ongoing", "regressed"]),
        *store.values(Pattern, "pattern_id", session_count=Between(1, threshold - 1), state=recurred),
        *store.values(Pattern, "pattern_id", session_count=Between(1, threshold - 1), is_convincing=True),
    }
    with store.transaction():
        store.delete(Pattern, pattern_id=touched)
        if last:
            judge = StateJudge(lambda first: occasions_in(store, Between(first)), last.last_position, threshold)
            for ids in run.in_chunks(sorted(touched), _PATTERNS_AT_ONCE, "patterns"):
                store.insert(_describe_patterns(store, list(ids), last.last_position, threshold, judge))
            checkpoint.advance(last.batch_number)
    return len(pending)


def patterns_within(
    store: Store, project: str, members: Mapping[str, Sequence[Failure]], threshold: int
) -> list[Pattern]:
    """Describes convincing patterns as one project alone has met them. `members` are its failures of each, in order."""
    sessions = store.values(Session, "session_id timestamp position", project=project)
    times = {session_id: at for session_id, at, _ in sessions}
    end = max((position or 0 for _, _, position in sessions), default=0)
    judge = StateJudge(lambda first: occasions_in(store, Between(first), project=project), end, threshold)
    return [_pattern(own, times, threshold, judge, is_convincing=True) for own in members.values()]


def _describe_patterns(store: Store, ids: list[str], end: int, threshold: int, judge: StateJudge) -> list[Pattern]:
    failures = store.select(Failure, pattern_id=ids, order_by="position ordinal")
    times = dict(store.values(Session, "session_id timestamp", session_id={one.session_id for one in failures}))
    convincing = set(store.values(RecurringIssue, "subject", subject=ids, is_convincing=True))
    members = grouped_by(
        [one for one in failures if (one.position or 0) <= end and one.session_id in times], "pattern_id"
    )
    return [_pattern(own, times, threshold, judge, pattern_id in convincing) for pattern_id, own in members.items()]


def _pattern(
    members: Sequence[Failure],
    times: Mapping[str, datetime],
    threshold: int,
    judge: StateJudge,
    is_convincing: bool,
) -> Pattern:
    places = positions_of(members)
    retries = [member.retries for member in members if member.retries is not None]
    minutes = [member.minutes for member in members if member.minutes is not None]
    prices = [member.cost_usd for member in members if member.cost_usd is not None]
    turns = sum(member.origin == "pushback" for member in members)
    return Pattern(
        pattern_id=str(members[0].pattern_id),
        title=title_of(members),
        session_count=len(places),
        state=judge.state(members[0].origin, places),
        mode=mode_of(members),
        failure_count=len(members),
        retries=sum(retries) if retries else None,
        minutes=round(sum(minutes), 1) if minutes else None,
        cost_usd=round(sum(prices), 2) if prices else None,
        turns=turns,
        cost=round(len(places) + turns / 2 + (sum(retries) + sum(minutes) + sum(prices)) / 10, 1),
        is_slip=is_slip(members, threshold),
        suggested_fix=fix_of(members),
        first_seen=min(times[member.session_id] for member in members),
        last_seen=max(times[member.session_id] for member in members),
        last_position=places[-1],
        is_convincing=has_recurred(members, threshold) and (is_convincing or is_tight(members)),
    )
