"""The step that judges by their behaviour whether sessions kept to earlier lessons, as is done for written rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.file_kinds import kind_of_file
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.history.rule_actions import SessionPart, replay
from retro_pipeline.history.stored_events import EVENTS
from retro_pipeline.language.asks import ask_with_rule
from retro_pipeline.lessons.asked_commands import command_asked_for
from retro_pipeline.lessons.conventions import check_of, conventions, subject_of
from retro_pipeline.lessons.states import SESSIONS_TO_ACTIVATE
from retro_pipeline.records.bookkeeping import StoredRecord, TranscriptEvidence
from retro_pipeline.records.events import JudgedCheck, ToolCall
from retro_pipeline.records.history import Batch, BatchMember, ClusteredFailure, Failure, Session
from retro_pipeline.records.lessons import DELIVERED_STATES, Delivery, Lesson, LessonOccasion, LessonSource
from retro_pipeline.reflection.lint_rules import FIXER, LINT_RULE
from retro_pipeline.rules.derivation import derive_check
from retro_pipeline.rules.occasions import parts_of
from retro_pipeline.store.lookup import LessonIds
from retro_pipeline.store.store import Between, Store

if TYPE_CHECKING:
    from retro_pipeline.core.rule_checks import Check

_FEWEST_SESSIONS, _STRIDE, _MOST_LESSONS = 100, 20, 200
_CODE = re.compile(r"`([^`]+)`")

Place = tuple[str, int]


class _Judgement(NamedTuple):
    followed: bool
    path: str
    line: int
    detail: str = ""


@dataclass
class _Conduct:
    """Holds what one session did."""

    session: Session
    parts: Sequence[SessionPart]
    failures: Sequence[Failure]
    has_linted: bool
    taught_by: Mapping[str, Set[str]]  # the ids of the failures from which each lesson was drawn

    @cached_property
    def edits(self) -> dict[str, Place]:
        """Returns the first edit of each kind of file."""
        edits = [(part.path, edit) for part in self.parts for edit in part.events.edits]
        return {kind_of_file(edit.file): (path, edit.line) for path, edit in reversed(edits)}

    @cached_property
    def calls(self) -> list[tuple[str, ToolCall]]:
        return [(part.path, call) for part in self.parts for call in part.events.calls]

    def occasion_for(self, lesson: Lesson) -> Place | None:
        """Returns where the lesson's failure could have occurred.

        Its occurring does not by itself make an occasion, or the count would be biased toward breaches.
        """
        if lesson.file_kinds:
            if (LINT_RULE.match(lesson.text) or FIXER.match(lesson.text)) and not self.has_linted:
                return None
            return next((self.edits[kind] for kind in lesson.file_kinds if kind in self.edits), None)
        named = [name for name in _CODE.findall(lesson.text) if name[0] != "-"]
        commands = {step.name for name in named for step in invocations(name)[-1:]}
        for path, call in self.calls if named else ():
            is_a_candidate = call.action == "shell" and any(name.split()[0] in call.target for name in commands if name)
            is_run = is_a_candidate and any(step.name in commands for step in invocations(call.target))
            if is_run or (call.action in ("read", "edit") and call.target in named):
                return path, call.line
        return None

    def failure_against(self, lesson: Lesson) -> Failure | None:
        """Returns the session's failure that goes against the lesson, if any.

        A lesson about one lint rule or missing file is not broken by another of the same pattern.
        """
        if FIXER.match(lesson.text) or check_of(lesson):  # a failure's row tells neither
            return next((one for one in self.failures if one.failure_id in self.taught_by[lesson.lesson_id]), None)
        for one in self.failures:
            names = {name.rpartition("/")[2] for name in one.details or ()}
            is_by_name = LINT_RULE.match(lesson.text) or (names and one.signature == "guessed_path")
            if subject_of(lesson) in names if is_by_name else one.pattern_id in lesson.pattern_ids:
                return one
        return None


def _known_since(store: Store, lessons: Sequence[Lesson]) -> dict[str, datetime]:
    """Returns for each lesson the time after which sessions are judged by it.

    The sessions that made it active are left out, since they were chosen for going against it.
    """
    sources = store.values(LessonSource, "lesson_id session_id", lesson_id=[one.lesson_id for one in lessons])
    times = dict(store.values(Session, "session_id timestamp", session_id={id_ for _, id_ in sources}))
    learned: dict[str, list[datetime]] = {one.lesson_id: [] for one in lessons}
    for lesson_id, session_id in (pair for pair in sources if pair[1] in times):
        learned[lesson_id].append(times[session_id])
    return {
        one.lesson_id: max(sorted(learned[one.lesson_id])[:SESSIONS_TO_ACTIVATE], default=one.first_learned_at)
        for one in lessons
    }


def _taught_by(store: Store) -> dict[str, set[str]]:
    """Returns the ids of the failures that each lesson was drawn from.

    Lessons that name a lint fixer share theirs, since they do one job.
    """
    texts = dict(store.values(Lesson, "lesson_id text", file_kinds=Between()))
    of_fixers = set[str]()
    found = defaultdict(set, {id_: of_fixers for id_, text in texts.items() if FIXER.match(text)})
    for source in store.select(LessonSource, lesson_id=list(texts)):
        found[source.lesson_id].update(source.failure_ids)
    return found


def _check_of(store: Store, lesson: Lesson) -> "Check | None":
    """Derives the lesson's check. A common ask is worded as it is delivered, with the project's own command."""
    ask = ask_with_rule(lesson.text)
    command = command_asked_for(store, ask)
    return derive_check(ask.rule_with(command) if ask and command else lesson.text)


def _occasions(
    run: Run, conduct: _Conduct, due: Sequence[Lesson], all_checks: "Mapping[str, Check]", given: set[str]
) -> Iterator[LessonOccasion]:
    checks = {one.lesson_id: all_checks[one.lesson_id] for one in due if one.lesson_id in all_checks}
    judged: dict[str, _Judgement] = {}
    for past, occasion in replay(conduct.parts, checks, run.resource(judge_of).tasks) if checks else ():
        earlier = judged.get(occasion.key)
        if occasion.followed is not None and (not earlier or (earlier.followed and not occasion.followed)):
            judged[occasion.key] = _Judgement(occasion.followed, past.path, past.line, occasion.detail)
    for lesson in due:
        if lesson.lesson_id not in checks and (place := conduct.occasion_for(lesson)):
            met = conduct.failure_against(lesson)
            judged[lesson.lesson_id] = (
                _Judgement(False, met.path, met.line, met.title or "") if met else _Judgement(True, *place)
            )
        if lesson.lesson_id in judged:
            yield LessonOccasion(
                session_id=conduct.session.session_id,
                lesson_id=lesson.lesson_id,
                batch_number=conduct.session.batch_number or 0,
                judged_by="check" if lesson.lesson_id in checks else "pattern",
                was_delivered=lesson.lesson_id in given,
                **judged[lesson.lesson_id]._asdict(),
            )


class _Criteria(NamedTuple):
    """Holds the lessons and checks by which sessions are judged."""

    first_position: int
    lessons: list[Lesson]
    checks: "dict[str, Check]"
    since: dict[str, datetime]


def _criteria(store: Store) -> _Criteria | None:
    """Returns the window of sessions to judge, and the lessons to judge them by.

    The window moves in strides, so that a new session seldom causes the others to be judged again.
    """
    first = max(0, store.highest(BatchMember, "position") - _FEWEST_SESSIONS) // _STRIDE * _STRIDE + 1
    if not store.first(Session, position=Between(first), agent=Between()):
        return None
    states = [*DELIVERED_STATES, "rule"]
    in_use = store.select(Lesson, state=states, order_by="-session_count lesson_id", limit=_MOST_LESSONS)
    chosen = {one.lesson_id for own in conventions(in_use).values() for one in own}
    in_use = [one for one in in_use if not one.file_kinds or one.lesson_id in chosen or one.state == "rule"]
    # A failure that an author reports leaves no trace in a transcript.
    pattern_ids = {pattern_id for one in in_use for pattern_id in one.pattern_ids}
    shown = set(store.values(Failure, "pattern_id", pattern_id=pattern_ids, origin=["evidence", "pushback"]))
    checks = {one.lesson_id: check for one in in_use if (check := _check_of(store, one))}
    lessons = [one for one in in_use if shown.intersection(one.pattern_ids) or one.lesson_id in checks]
    return _Criteria(first, lessons, checks, _known_since(store, lessons)) if lessons else None


def _what_is_judged(run: Run) -> str:
    if not (criteria := _criteria(run.store)):
        return ""
    lessons = sorted(criteria.lessons, key=lambda one: one.lesson_id)
    facts = [(one.text, one.file_kinds, one.pattern_ids, criteria.checks.get(one.lesson_id)) for one in lessons]
    pattern_ids = {pattern_id for one in lessons for pattern_id in one.pattern_ids}
    merged = sorted(run.store.values(ClusteredFailure, "joined_pattern_id pattern_id", pattern_id=pattern_ids))
    return digest(criteria.first_position, facts, merged, sorted(criteria.since.items()))


def _judge(run: Run, sessions: Sequence[Session], criteria: _Criteria) -> Iterator[LessonOccasion]:
    store, ids, (_, lessons, checks, since) = run.store, [one.session_id for one in sessions], criteria
    failures = grouped_by(store.select(Failure, session_id=ids, order_by="ordinal"), "session_id")
    linted = set(
        store.values(JudgedCheck, "session_id", session_id=ids, kind="lint", verdict=["passed", "lint_findings"])
    )
    taught_by = _taught_by(store)
    draws = store.select(Delivery, session_id=ids)
    present, draws_in = LessonIds(store, {one.item_id for one in draws}), grouped_by(draws, "session_id")
    for session, parts in parts_of(store, [one for one in sessions if one.timestamp > min(since.values())]):
        id_ = session.session_id
        given, withheld = (
            {present.current(one.item_id, session.project) for one in draws_in[id_] if one.withheld is side}
            for side in (False, True)
        )
        due = [
            one
            for one in lessons
            if session.timestamp > since[one.lesson_id]
            and one.lesson_id not in withheld
            and (one.is_adopted or one.project == session.project)
        ]
        yield from _occasions(
            run, _Conduct(session, parts, failures[id_], id_ in linted, taught_by), due, checks, given
        )


@per_batch(
    version=1,
    reads=(
        *(Lesson, LessonSource, Delivery, Session, BatchMember, Failure, ClusteredFailure),
        *(JudgedCheck, StoredRecord, TranscriptEvidence, *EVENTS),
    ),
    writes=(LessonOccasion,),
    cache_key=_what_is_judged,
    runs_on_demand=True,
)
def lesson_occasions(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per recent session and earlier lesson that it had occasion to apply, with the line that shows whether it
    did. It needs only transcripts: a lesson is judged by its check, or else by whether its failure came again."""
    store = run.store
    if chunk[-1].last_position + _FEWEST_SESSIONS + _STRIDE < store.highest(BatchMember, "position"):
        return
    if criteria := _criteria(store):
        recent = Between(max(criteria.first_position, chunk[0].first_position), chunk[-1].last_position)
        store.insert(list(_judge(run, store.select(Session, position=recent, agent=Between()), criteria)))
