"""The lesson ledger: every lesson with its state, from the learnings, the deliveries and a person's decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property, partial
from heapq import nlargest
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.core.files import read_text
from retro_pipeline.core.workspace import RULES, Workspace
from retro_pipeline.engine.models import Models
from retro_pipeline.history.loading import TEXTS
from retro_pipeline.language.guardrail import guardrail_of
from retro_pipeline.language.risky_subjects import risk_of
from retro_pipeline.lessons.deduplication import REACH, Exemplar, LessonMatcher
from retro_pipeline.lessons.global_lessons import global_lessons_of_others
from retro_pipeline.lessons.ledger_scope import lessons_in_play, with_dependencies
from retro_pipeline.lessons.states import (
    LessonMember,
    StateResolver,
    Usage,
    age_limit,
    describe_lesson,
    lesson_of_entry,
    staleness,
)
from retro_pipeline.records.bookkeeping import Progress, StoredVector
from retro_pipeline.records.decisions import LessonDecision
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.figures import Citation
from retro_pipeline.records.history import Batch, BatchMember, ClusteredFailure, Failure, Learning, Session
from retro_pipeline.records.lessons import Delivery, Lesson, LessonSource
from retro_pipeline.records.policy import Policy
from retro_pipeline.store.lookup import LessonIds
from retro_pipeline.store.store import Between, Store

_SESSIONS_FOR_STALENESS = 200
# Raise it when the same learnings would give other lessons or states, as with a stricter guardrail.
LEDGER_VERSION = 3
# What the ledger reads.
LEDGER = (
    *TEXTS,
    Batch,
    BatchMember,
    ClusteredFailure,
    LessonSource,
    Citation,
    Delivery,
    Entry,
    LessonDecision,
    StoredVector,
)


def read_rules(workspace: Workspace) -> str:
    path = workspace.root / RULES
    try:
        return read_text(path) if path.is_file() else ""
    except (OSError, ValueError) as error:
        raise RetroError(f"{path} cannot be read: {error}") from None


def is_gone(workspace: Workspace, name: str) -> bool:
    """Tells whether a named file is missing. Its top folder must exist, or it may never have been this project's."""
    top = name.partition("/")[0]
    note_consulted(workspace.root / top)
    note_consulted(workspace.root / name)
    try:
        is_ours = not workspace.all_projects and top.strip(".") != "" and (workspace.root / top).is_dir()
        return is_ours and not (workspace.root / name).exists()
    except OSError:
        return False


def load_members(store: Store, sources: Sequence[LessonSource]) -> list[LessonMember]:
    """Loads the learning and the session of each source.

    Outside a run a source may be out of date, and is then left out.
    """
    learnings = {
        one.learning_key: one for one in store.select(Learning, learning_key=[s.learning_key for s in sources])
    }
    sessions = {one.session_id: one for one in store.select(Session, session_id=[s.session_id for s in sources])}
    return [
        LessonMember(source, learning, sessions[source.session_id])
        for source in sources
        if (learning := learnings.get(source.learning_key))
        and learning.own_lesson_id == source.own_lesson_id
        and source.session_id in sessions
    ]


class LessonLedger:
    def __init__(self, workspace: Workspace, store: Store, policy: Policy, models: Models) -> None:
        self._workspace, self._store, self._policy, self._models = workspace, store, policy, models
        self.objection_to = guardrail_of(policy, models.contradicts)
        self._trusts_clone = workspace.trusts_clone

    def may_pass_on(self, advice: str) -> bool:
        """Tells whether the advice may go to the agent at once.

        It is for advice that is no lesson, and so cannot wait for a person's review.
        """
        return not (self.objection_to(advice) or risk_of(advice))

    def all_lessons(self) -> list[Lesson]:
        """Returns the lessons that this workspace's sessions wrote, and those from elsewhere."""
        sources = self._store.select(LessonSource, order_by="number")
        return self._judge(self._describe(load_members(self._store, sources)), sources)

    def lessons_after(self, touched: set[str]) -> tuple[list[Lesson], dict[str, Lesson]]:
        """Returns the lessons that can have changed with the touched ones, both as derived now and as stored."""
        store, touched = self._store, touched | with_dependencies(self._store)
        # A lesson from elsewhere, or one that a person decided on, may have to be known again by its words.
        beside = lessons_in_play(store) if self._from_elsewhere or store.first(LessonDecision) else []
        touched |= {lesson.lesson_id for lesson in self._from_elsewhere}
        stored = {lesson.lesson_id: lesson for lesson in (*beside, *store.select(Lesson, lesson_id=touched))}
        sources = sorted(store.select(LessonSource, lesson_id=touched), key=lambda source: source.number)
        own = self._describe(load_members(store, sources))
        kept = [one for one in beside if one.lesson_id not in touched and not (one.is_adopted or one.entry_id)]
        return self._judge([*map(copy, kept), *own], sources, stored.values()), stored

    def lessons_with(
        self, stored: Sequence[Lesson], replaced: Collection[str], new: Sequence[LessonMember]
    ) -> list[Lesson]:
        """Returns the stored lessons as they will be once the `replaced` sessions have their new learnings."""
        store, added = self._store, [member.source for member in new]
        own = {lesson.lesson_id: lesson for lesson in stored if not (lesson.is_adopted or lesson.entry_id)}
        touched = {*store.values(LessonSource, "lesson_id", session_id=set(replaced)), *(s.lesson_id for s in added)}
        sources = store.select(LessonSource, lesson_id=touched, order_by="number")
        # While a run derives the sources afresh, a stored lesson has none, and knows more than its newest learnings.
        touched -= own.keys() - {source.lesson_id for source in sources}
        members = [*load_members(store, [one for one in sources if one.session_id not in replaced]), *new]
        redone = self._describe([member for member in members if member.source.lesson_id in touched])
        lessons = [*(lesson for lesson in own.values() if lesson.lesson_id not in touched), *redone]
        opposing = [*store.select(LessonSource, opposes=Between()), *added]
        judged = self._judge(lessons, opposing, self._still_judged(stored))
        verdicts = {lesson.lesson_id: lesson.verdict for lesson in stored}
        for lesson in judged:
            lesson.verdict = verdicts.get(lesson.lesson_id, lesson.verdict)
        return judged

    def _still_judged(self, stored: Sequence[Lesson]) -> Sequence[Lesson]:
        """Returns the stored lessons if this version judged them under this policy, and else none."""
        latest, done = self._store.first(Batch, order_by="-batch_number"), self._store.first(Progress, step="lessons")
        is_current = (
            latest
            and done
            and (latest.policy_id, latest.batch_number) == (self._policy.policy_id, done.watermark)
            and done.cache_key.startswith(f"v{LEDGER_VERSION} ")
        )
        return stored if is_current else ()

    def matcher_of(self, lessons: Sequence[Lesson], room: int = 0) -> LessonMatcher:
        """Builds a matcher that finds which of the project's latest shared lessons says the same as a text.

        Wrap the text with `exemplar_of`.
        """
        shared = [one for one in lessons if one.scope != "private"]
        if len(shared) > REACH:
            shared = nlargest(REACH, shared, key=lambda one: (one.last_used_at or one.last_learned_at, one.lesson_id))
        known = [(self.exemplar_of(one.text, one.lesson_id), 0) for one in shared]
        return LessonMatcher(known, self._models.embed, self._models.are_opposed, room)

    @staticmethod
    def exemplar_of(text: str, lesson_id: str = "") -> Exemplar:
        return Exemplar(lesson_id, text, pool=None, session_id=lesson_id)

    def _describe(self, members: Sequence[LessonMember]) -> list[Lesson]:
        by_lesson: dict[str, list[LessonMember]] = defaultdict(list)
        for member in members:
            by_lesson[member.source.lesson_id].append(member)
        failure_ids = [failure_id for member in members for failure_id in member.source.failure_ids]
        pattern_of = dict(self._store.values(Failure, "failure_id pattern_id", failure_id=failure_ids))
        usage = self._usage(members)
        lessons = [
            describe_lesson(own, usage[lesson_id], pattern_of, self._trusts_clone)
            for lesson_id, own in by_lesson.items()
        ]
        met_in: dict[str, set[int]] = defaultdict(set)
        pattern_ids = {*pattern_of.values()} - {None}
        for pattern_id, position in self._store.values(Failure, "pattern_id position", pattern_id=pattern_ids):
            met_in[pattern_id].add(position)

        @cache
        def count_and_last(*ids: str) -> tuple[int, int]:
            positions = set[int]().union(*(met_in[pattern_id] for pattern_id in ids))
            return len(positions), max(positions, default=0)

        for lesson in lessons:
            lesson.failure_sessions, last_met = count_and_last(*lesson.pattern_ids)
            lesson.last_position = max(lesson.last_position or 0, last_met)
            lesson.stale = staleness(lesson, self.stale_before, partial(is_gone, self._workspace))
        return lessons

    def _usage(self, members: Sequence[LessonMember]) -> dict[str, Usage]:
        store = self._store
        lesson_of = {member.source.learning_key: member.source.lesson_id for member in members}
        by_id = {(one.source.project, one.source.own_lesson_id): one.source.lesson_id for one in members}
        projects = {member.session.session_id: member.source.project for member in members}
        drawn: dict[str, set[str]] = defaultdict(set)
        delivered: dict[str, set[str]] = defaultdict(set)
        draws = store.values(Delivery, "session_id item_id withheld", session_id={*projects})
        for session_id, item_id, withheld in draws:
            if lesson_id := by_id.get((projects[session_id], item_id)):
                drawn[lesson_id].add(session_id)
                delivered[lesson_id].update(() if withheld else [session_id])
        citations = store.values(Citation, "learning_key session_id", learning_key=list(lesson_of))
        told = store.values(Session, "session_id timestamp position", session_id=[citing for _, citing in citations])
        times, positions = {id_: time for id_, time, _ in told}, {id_: position or 0 for id_, _, position in told}
        applied: dict[str, dict[str, datetime]] = defaultdict(dict)
        for key, citing in citations:
            if citing in times:
                applied[lesson_of[key]][citing] = times[citing]
        usage: dict[str, Usage] = defaultdict(Usage)
        for id_ in {*drawn, *applied}:
            last = max(map(positions.__getitem__, applied[id_]), default=0)
            usage[id_] = Usage(drawn[id_], delivered[id_], [*applied[id_].values()], last)
        return usage

    @cached_property
    def stale_before(self) -> datetime | None:
        latest = self._store.select(Session, position=Between(), order_by="-position", limit=_SESSIONS_FOR_STALENESS)
        return age_limit(sorted(session.timestamp for session in latest))

    @cached_property
    def _from_elsewhere(self) -> list[Lesson]:
        """Returns the lessons that no session of this project wrote: logged entries, and others' global lessons."""
        entries = self._store.select(Entry, order_by="-recurrences logged_at")
        logged = [lesson for entry in entries if (lesson := lesson_of_entry(entry))]
        for lesson in logged:
            lesson.last_used_at = lesson.last_learned_at
            lesson.stale = staleness(lesson, self.stale_before, partial(is_gone, self._workspace))
        # What another project's trial and patterns say is not this project's evidence.
        blank: dict[str, Any] = {
            "verdict": "too_early",
            "pattern_ids": [],
            "failure_sessions": 0,
            "applied_sessions": 0,
            "last_position": None,
        }
        return [*logged, *(replace(one, is_adopted=True, **blank) for one in global_lessons_of_others(self._workspace))]

    def _adopt(self, own: Sequence[Lesson]) -> tuple[list[Lesson], list[tuple[str, str]]]:
        """Returns the lessons from elsewhere that these sessions have not learned, and the lessons that they oppose."""
        for lesson in own:
            lesson.logged_as = None
        known = {lesson.lesson_id: lesson for lesson in own}
        if not (foreign := [copy(one) for one in self._from_elsewhere if one.lesson_id not in known]):
            return [], []
        matcher, adopted, opposed = self.matcher_of(own, room=len(foreign)), [], []
        matcher.expect([one.text for one in foreign])
        for lesson in (one for one in foreign if one.lesson_id not in known):
            exemplar = self.exemplar_of(lesson.text, lesson.lesson_id)
            if (placement := matcher.place(exemplar, 0)).exemplar is exemplar:
                adopted.append(known.setdefault(lesson.lesson_id, lesson))
                opposed += [(lesson.lesson_id, other) for other in placement.opposes]
            elif lesson.entry_id and (self._trusts_clone or not lesson.from_clone):
                same = known[placement.exemplar.lesson_id]
                same.logged_as = [*(same.logged_as or ()), lesson.entry_id]
                # The entry may be counting these very sessions, so the two are not added.
                same.independent_sessions = max(same.independent_sessions, lesson.independent_sessions)
        return adopted, opposed

    def _decisions(self, lessons: Sequence[Lesson]) -> dict[str, LessonDecision]:
        """Returns a person's decisions, keyed by each lesson's present id.

        One whose first learning is gone is known again by its text.
        """
        decided, present = self._store.select(LessonDecision, order_by="decided_at"), {one.lesson_id for one in lessons}
        ids = LessonIds(self._store, [one.lesson_id for one in decided])
        matcher = cache(lambda: self.matcher_of(lessons))
        decisions = {}
        for decision in decided:
            lesson_id = ids.current(decision.lesson_id)
            if lesson_id not in present and decision.text:
                same, _ = matcher().compare(self.exemplar_of(decision.text), 0)
                lesson_id = same.lesson_id if same else lesson_id
            decisions[lesson_id] = decision
        return decisions

    def _judge(
        self, own: Sequence[Lesson], sources: Sequence[LessonSource], judged: Iterable[Lesson] = ()
    ) -> list[Lesson]:
        """Gives each lesson its state.

        A lesson that was `judged` before and passed is not screened for harmful words again.
        """
        in_use = [one for one in judged if one.state not in ("retired", "rule")]
        allowed = {one.text for one in in_use if one.held not in ("guardrail", "clone")}
        harmless = {one.text for one in in_use if not (one.held or one.decided_as or one.is_adopted)}
        adopted, opposed = self._adopt(own)
        lessons = {lesson.lesson_id: lesson for lesson in (*own, *adopted)}
        opposites: dict[str, list[Lesson]] = defaultdict(list)
        for one, other in [*opposed, *((s.lesson_id, id_) for s in sources for id_ in s.opposes or ())]:
            if one in lessons and other in lessons:
                opposites[one].append(lessons[other])
                opposites[other].append(lessons[one])
        decisions = self._decisions(list(lessons.values()))
        resolver = StateResolver(
            self._policy.automation,
            lambda text: None if text in allowed else self.objection_to(text),
            decisions,
            read_rules(self._workspace),
            self._trusts_clone,
            harmless,
        )
        return [resolver.resolve(lesson, opposites[lesson_id]) for lesson_id, lesson in lessons.items()]
