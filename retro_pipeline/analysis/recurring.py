"""Finds a batch's recurring issues, and tells which of them are news."""

from collections.abc import Iterable, Sequence
from typing import Literal

from retro_pipeline.analysis.independence import occasions
from retro_pipeline.analysis.pattern_history import Clock
from retro_pipeline.analysis.rates import chance_of_at_least
from retro_pipeline.core.diagnosis.known_errors import SLIPS
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.language.pattern_wording import details_of, fix_of, fix_of_kind, mode_of, title_of
from retro_pipeline.records.failure_modes import MODES, UNCLASSIFIED
from retro_pipeline.records.figures import Recurrence, RecurringIssue
from retro_pipeline.records.history import Batch, Failure

# Among hundreds of sentences some resemble each other by chance. A pattern convinces if its members are nearly the
# same, or are this share of all that was reported.
_TIGHT_LIKENESS, _LOOSE_LIKENESS = 0.7, 0.4
_NOTABLE_SHARE = 0.1
_BATCHES_BETWEEN_SURGES = 6


def find_recurring(
    batch: Batch, in_view: Sequence[Failure], earlier: Sequence[RecurringIssue], threshold: int, clock: Clock
) -> tuple[list[RecurringIssue], Recurrence]:
    """Returns a batch's recurring issues, and the share of its failures that belong to them.

    `in_view` are the failures of the look-back and the batch, in order; `earlier` the look-back's issues.
    """
    own = [failure for failure in in_view if (failure.position or 0) >= batch.first_position]
    own_by_pattern = grouped_by(own, "pattern_id")
    by_pattern = grouped_by((failure for failure in in_view if failure.pattern_id in own_by_pattern), "pattern_id")
    reported = sum(failure.origin == "reported" for failure in in_view)
    known = [issue for issue in earlier if issue.is_convincing]
    issues = [
        _pattern_issue(batch, members, own_by_pattern[pattern_id], reported, known, threshold, clock)
        for pattern_id, members in by_pattern.items()
        if has_recurred(members, threshold)
    ]
    in_pattern = {failure_id for issue in issues for failure_id in issue.failure_ids}
    for mode, members in grouped_by(own, "mode").items():
        unexplained = [member for member in members if member.failure_id not in in_pattern]
        if mode != UNCLASSIFIED and len(sessions_of(members)) >= threshold and unexplained:
            by_chance = _chance_of_mode(unexplained, len(own), in_view[: len(in_view) - len(own)])
            issues.append(_mode_issue(batch, members, unexplained, by_chance, known, threshold))
    issues.sort(key=lambda issue: (-issue.count, issue.subject))
    return issues, _recurrence(batch, own, issues)


def positions_of(members: Iterable[Failure]) -> list[int]:
    return sorted({member.position for member in members if member.position is not None})


def sessions_of(members: Iterable[Failure]) -> list[str]:
    return list(dict.fromkeys(member.session_id for member in members))


def has_recurred(members: Sequence[Failure], threshold: int) -> bool:
    """Tells whether a pattern has occurred in enough sessions to count as recurring.

    Pushback must come in independent sessions: saying the same in three windows at once is saying it once.
    """
    if members[0].origin != "pushback":
        return len(sessions_of(members)) >= threshold
    firsts = {one.session_id: one.occurred_at for one in reversed(members)}
    return occasions(filter(None, firsts.values())) >= threshold


def is_slip(members: Sequence[Failure], threshold: int) -> bool:
    """Tells whether the pattern is a slip that any agent makes in any project.

    The same lint rule or missing file in several sessions is none, since its cause lies in this project.
    """
    signature = members[0].signature or ""
    is_common = signature in SLIPS or signature.startswith("lint|")
    return is_common and all(sessions < threshold for _, sessions in details_of(members))


def is_tight(members: Sequence[Failure]) -> bool:
    # A later member without a likeness matched no pattern when it came, and joined through a merge.
    likenesses = [member.likeness or _LOOSE_LIKENESS for member in members[1:]] or [1.0]
    return sum(likenesses) / len(likenesses) >= _TIGHT_LIKENESS


def _pattern_issue(
    batch: Batch,
    members: Sequence[Failure],
    own: Sequence[Failure],
    reported: int,
    known: Sequence[RecurringIssue],
    threshold: int,
    clock: Clock,
) -> RecurringIssue:
    pattern_id, origin = str(members[0].pattern_id), members[0].origin
    positions = positions_of(members)
    course = clock.course(origin, positions, batch.last_position, threshold)
    before = [issue for issue in known if issue.subject == pattern_id]
    is_notable = origin != "pushback" and len(positions) >= _NOTABLE_SHARE * reported
    is_convincing = bool(before) or is_tight(members) or is_notable
    told_lately = any(
        issue.change and batch.batch_number - issue.batch_number <= _BATCHES_BETWEEN_SURGES for issue in before
    )
    change: Literal["crossed", "regressed", "worse"] | None = None
    if is_convincing and not before:
        change = "crossed"
    elif is_convincing and _is_unreported_return(course.back_since(), members, before):
        change = "regressed"
    elif is_convincing and not told_lately and course.has_surged():
        change = "worse"
    return RecurringIssue(
        batch_number=batch.batch_number,
        subject=pattern_id,
        pattern_id=pattern_id,
        failure_mode=mode_of(members),
        title=title_of(members),
        count=len(positions),
        sessions=sessions_of(members),
        failure_ids=[member.failure_id for member in own],
        suggested_fix=fix_of(members),
        is_convincing=is_convincing,
        change=change,
    )


def _is_unreported_return(back_since: int | None, members: Sequence[Failure], before: Sequence[RecurringIssue]) -> bool:
    """Tells whether the pattern has come back, and no earlier batch has reported that."""
    if back_since is None:
        return False
    since = {member.failure_id for member in members if (member.position or 0) >= back_since}
    return all(since.isdisjoint(issue.failure_ids) for issue in before if issue.change == "regressed")


def _sessions_stating_the_mode(members: Iterable[Failure]) -> list[str]:
    """Returns the sessions whose authors stated the failure mode themselves.

    Unrelated failures often share a mode, and all the more so when a classifier picked it.
    """
    return sessions_of(member for member in members if member.mode_source == "stated")


def _chance_of_mode(members: Sequence[Failure], failures_in_batch: int, earlier: Sequence[Failure]) -> float:
    """Returns the probability that some mode fills this many sessions by chance.

    Authors have favourites, so its own usual share counts.
    """
    if 2 * len(members) <= failures_in_batch:
        return 1.0  # an author's favourite mode fills this much of any batch, even without a history
    stated = [failure.mode for failure in earlier if failure.mode_source == "stated"]
    # Rounded up by one, since a share from a few failures is easily too low.
    usual = max(1 / len(MODES), (stated.count(members[0].mode) + 1) / (len(stated) + len(MODES)))
    return len(MODES) * chance_of_at_least(len(_sessions_stating_the_mode(members)), failures_in_batch, usual)


def _mode_issue(
    batch: Batch,
    members: Sequence[Failure],
    unexplained: Sequence[Failure],
    by_chance: float,
    known: Sequence[RecurringIssue],
    threshold: int,
) -> RecurringIssue:
    mode = members[0].mode
    is_convincing = len(_sessions_stating_the_mode(unexplained)) >= threshold and (by_chance < 0.05 or threshold < 3)
    return RecurringIssue(
        batch_number=batch.batch_number,
        subject=mode,
        pattern_id=None,
        failure_mode=mode,
        title=f"Different failures of one kind: {mode.replace('_', ' ')}",
        count=len(sessions_of(members)),
        sessions=sessions_of(members),
        failure_ids=[member.failure_id for member in members],
        suggested_fix=fix_of_kind(members),
        is_convincing=is_convincing,
        change="crossed" if is_convincing and not any(issue.subject == mode for issue in known) else None,
    )


def _recurrence(batch: Batch, own: Sequence[Failure], issues: Sequence[RecurringIssue]) -> Recurrence:
    recurring = {failure_id for issue in issues for failure_id in issue.failure_ids}
    # A pattern is the closer description of a failure than its mode, so it is written last.
    by_closeness = sorted((issue for issue in issues if issue.is_convincing), key=lambda one: bool(one.pattern_id))
    subject_of = {failure_id: issue.subject for issue in by_closeness for failure_id in issue.failure_ids}
    # One session that meets an error ten times is one piece of evidence.
    met = {(failure.session_id, failure.pattern_id): subject_of.get(failure.failure_id) for failure in own}
    subjects = list(met.values())
    return Recurrence(
        batch_number=batch.batch_number,
        recurring_issue_rate=round(len(recurring) / len(own), 4) if own else 0,
        failures=len(own),
        occurrences={subject: subjects.count(subject) for subject in subjects if subject},
        other_occurrences=subjects.count(None),
    )
