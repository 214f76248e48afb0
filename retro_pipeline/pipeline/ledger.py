"""The lesson ledger: every lesson with its state, from the learnings, the deliveries and a person's decisions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from retro_pipeline.analysis.guardrail import objection
from retro_pipeline.analysis.lesson_merging import Seed
from retro_pipeline.analysis.lesson_states import Judge, Member, Usage, describe_lesson, staleness
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import decode_text
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.workspace import RULES, Workspace
from retro_pipeline.pipeline.global_lessons import global_lessons_of_others
from retro_pipeline.pipeline.lesson_placing import LessonIds, matcher_after
from retro_pipeline.pipeline.models import Models
from retro_pipeline.records.decisions import LessonDecision
from retro_pipeline.records.figures import Citation
from retro_pipeline.records.history import Batch, Failure, Learning, Session
from retro_pipeline.records.lessons import Delivery, Lesson, LessonSource
from retro_pipeline.records.policy import Policy
from retro_pipeline.store.store import Between, Store

_SESSIONS_FOR_STALENESS = 200


def read_rules(workspace: Workspace) -> str:
    path = workspace.root / RULES
    try:
        return decode_text(path.read_bytes()) if path.is_file() else ""
    except (OSError, ValueError) as error:
        raise RetroError(f"{path} cannot be read: {error}") from None


def load_members(store: Store, sources: Sequence[LessonSource]) -> list[Member]:
    """Outside a run, a source may be out of date; it is then left out."""
    learnings = {
        one.learning_key: one for one in store.select(Learning, learning_key=[s.learning_key for s in sources])
    }
    sessions = {one.session_id: one for one in store.select(Session, session_id=[s.session_id for s in sources])}
    return [
        Member(source, learning, sessions[source.session_id])
        for source in sources
        if (learning := learnings.get(source.learning_key))
        and learning.own_lesson_id == source.own_lesson_id
        and source.session_id in sessions
    ]


class LessonLedger:
    def __init__(self, workspace: Workspace, store: Store, policy: Policy, models: Models) -> None:
        self._workspace, self._store, self._policy, self._models = workspace, store, policy, models

    def all_lessons(self) -> list[Lesson]:
        """The project's own, and other projects' global ones."""
        sources = self._store.select(LessonSource, order_by="number")
        own = self._describe(load_members(self._store, sources))
        adopted, opposed = self._adopt({lesson.lesson_id for lesson in own})
        pairs = [*opposed, *((one.lesson_id, other) for one in sources for other in one.opposes or ())]
        return self._judge([*own, *adopted], pairs, {lesson.lesson_id for lesson in (*own, *adopted)})

    def lessons_with(self, stored: Sequence[Lesson], replaced: Collection[str], new: Sequence[Member]) -> list[Lesson]:
        """The stored lessons as they will be once the `replaced` sessions' learnings have given way to the new."""
        store, added = self._store, [member.source for member in new]
        pairs = [(lesson.lesson_id, other) for lesson in stored for other in lesson.conflicts_with]
        pairs += [(one.lesson_id, other) for one in added for other in one.opposes or ()]
        touched = {*store.values(LessonSource, "lesson_id", session_id=set(replaced)), *(s.lesson_id for s in added)}
        if (
            store.first(Batch, batch_number=store.highest(Batch, "batch_number"), policy_id=self._policy.policy_id)
            is None
        ):
            touched |= {lesson.lesson_id for lesson in stored}  # they were judged under another policy
        touched |= {id_ for pair in pairs if touched.intersection(pair) for id_ in pair}
        kept = store.select(LessonSource, lesson_id=touched, order_by="number")
        redone = self._describe([*load_members(store, [one for one in kept if one.session_id not in replaced]), *new])
        verdicts = {lesson.lesson_id: lesson.verdict for lesson in stored}
        redone = [replace(one, verdict=verdicts.get(one.lesson_id, one.verdict)) for one in redone]
        untouched = [lesson for lesson in stored if lesson.lesson_id not in touched and not lesson.is_adopted]
        own_ids = {lesson.lesson_id for lesson in (*untouched, *redone)}
        adopted, opposed = self._adopt(own_ids)
        known = own_ids | {lesson.lesson_id for lesson in adopted}
        return [*untouched, *self._judge([*redone, *adopted], [*pairs, *opposed], known, added)]

    def objection_to(self, advice: str) -> str | None:
        return objection(advice, self._policy.intent.constraints, self._models.contradicts)

    def _describe(self, members: Sequence[Member]) -> list[Lesson]:
        by_lesson: dict[str, list[Member]] = defaultdict(list)
        for member in members:
            by_lesson[member.source.lesson_id].append(member)
        failure_ids = [failure_id for member in members for failure_id in member.source.failure_ids]
        pattern_of = dict(self._store.values(Failure, "failure_id pattern_id", failure_id=failure_ids))
        usage = self._usage(members)
        lessons = [describe_lesson(own, usage[lesson_id], pattern_of) for lesson_id, own in by_lesson.items()]
        for lesson in lessons:
            lesson.stale = staleness(lesson, usage[lesson.lesson_id], self._session_times, self._is_gone)
        return lessons

    def _usage(self, members: Sequence[Member]) -> dict[str, Usage]:
        store = self._store
        lesson_of = {member.source.learning_key: member.source.lesson_id for member in members}
        by_id = {(one.source.project, one.source.own_lesson_id): one.source.lesson_id for one in members}
        projects = {member.session.session_id: member.source.project for member in members}
        drawn: dict[str, set[str]] = defaultdict(set)
        shown: dict[str, set[str]] = defaultdict(set)
        for session_id, item_id, withheld in store.values(
            Delivery, "session_id item_id withheld", session_id={*projects}
        ):
            if lesson_id := by_id.get((projects[session_id], item_id)):
                drawn[lesson_id].add(session_id)
                shown[lesson_id].update(() if withheld else [session_id])
        citations = store.values(Citation, "learning_key session_id", learning_key=list(lesson_of))
        times = dict(store.values(Session, "session_id timestamp", session_id=[citing for _, citing in citations]))
        applied: dict[str, dict[str, datetime]] = defaultdict(dict)
        for key, citing in citations:
            if citing in times:
                applied[lesson_of[key]][citing] = times[citing]
        return {id_: Usage(drawn[id_], shown[id_], [*applied[id_].values()]) for id_ in {*lesson_of.values()}}

    @cached_property
    def _session_times(self) -> list[datetime]:
        latest = self._store.select(Session, position=Between(), order_by="-position", limit=_SESSIONS_FOR_STALENESS)
        return sorted(session.timestamp for session in latest)

    def _is_gone(self, name: str) -> bool:
        """Only where its top folder is there: otherwise the name may never have been one of this project's files."""
        root, top = self._workspace.root, name.partition("/")[0]
        try:
            is_ours = not self._workspace.all_projects and top.strip(".") != "" and (root / top).is_dir()
            return is_ours and not (root / name).exists()
        except OSError:
            return False

    def _adopt(self, own_ids: set[str]) -> tuple[list[Lesson], list[tuple[str, str]]]:
        """Other projects' global lessons that this one has not learned itself, and which of ours they oppose."""
        offered = grouped_by(global_lessons_of_others(self._workspace), "lesson_id")
        if not (foreign := [copies[0] for lesson_id, copies in offered.items() if lesson_id not in own_ids]):
            return [], []
        number = self._store.highest(LessonSource, "number")
        matcher = matcher_after(self._store, self._models, number, room=len(foreign))
        adopted, opposed = [], []
        for lesson in foreign:
            seed = Seed(lesson.lesson_id, lesson.text, (self._workspace.name, None), lesson.last_session_id)
            if (placement := matcher.place(seed, number)).seed is seed:
                # What another project's trial and patterns say is not this project's evidence.
                adopted.append(
                    replace(lesson, is_adopted=True, verdict="too_early", pattern_ids=[], applied_sessions=0)
                )
                opposed += [(lesson.lesson_id, other) for other in placement.opposes]
        return adopted, opposed

    def _judge(
        self,
        lessons: Sequence[Lesson],
        opposed: Sequence[tuple[str, str]],
        known: set[str],
        unstored: Sequence[LessonSource] = (),
    ) -> list[Lesson]:
        decided = self._store.select(LessonDecision, order_by="decided_at")
        ids = LessonIds(self._store, [one.lesson_id for one in decided], unstored)
        decisions = {ids.current(one.lesson_id): one for one in decided}
        judge = Judge(self._policy.automation, self.objection_to, decisions, read_rules(self._workspace))
        opposites: dict[str, list[str]] = defaultdict(list)
        for one, other in opposed:
            if one in known and other in known:
                opposites[one].append(other)
                opposites[other].append(one)
        return [judge.judge(lesson, opposites[lesson.lesson_id]) for lesson in lessons]
