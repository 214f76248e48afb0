"""What the store says of the lessons, gathered for the dashboard and the terminal."""

from collections import Counter
from dataclasses import dataclass

from retro_pipeline.analysis.rates import rate
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.lessons.states import earns_delivery
from retro_pipeline.lessons.trials import deciding_effect
from retro_pipeline.records.lessons import (
    ALL_LESSONS,
    DELIVERED_STATES,
    UNCONTROLLED,
    Delivery,
    Funnel,
    Lesson,
    LessonEffect,
    LessonOccasion,
)
from retro_pipeline.records.policy import Automation
from retro_pipeline.records.results import Rate
from retro_pipeline.store.store import Between, Not, StartsWith, Store

_TRIED_IN_FULL, _MOST_LISTED = 12, 50


@dataclass(frozen=True)
class LessonTrial:
    lesson: Lesson
    funnel: Funnel
    effect: LessonEffect | None


@dataclass(frozen=True)
class Conduct:
    """Says how far the recent sessions kept to earlier lessons, by their transcripts."""

    kept_to_all: Rate  # of the sessions for which one was due
    given: int  # those of them to which a hook gave one that was due
    most_missed: list[tuple[Lesson, Rate, str]]  # each with what a check of it most often found


@dataclass(frozen=True)
class LessonFindings:
    conduct: Conduct
    states: Counter[str]
    has_deliveries: bool
    fixes_delivered: int
    uncontrolled: int  # lessons given over MCP to a session that named no id
    together: list[LessonEffect]  # the weightiest first
    tried: list[LessonTrial]  # those with a verdict, then the most often eligible
    more_tried: int
    helpful: list[Lesson]
    harmful: list[Lesson]
    conflicts: list[tuple[Lesson, Lesson]]
    quoting_a_tool: list[Lesson]
    risky: list[Lesson]  # the most confident
    held_only_for_risk: int
    from_clone: int
    stale: list[Lesson]  # the oldest of those that are delivered: a stale candidate costs nothing
    blocked: list[Lesson]

    @property
    def deliverable(self) -> int:
        return sum(self.states[state] for state in DELIVERED_STATES)


def gather_lessons(store: Store, automation: Automation) -> LessonFindings:
    delivered = list(DELIVERED_STATES)
    effects = grouped_by(store.select(LessonEffect), "lesson_id")
    funnels = {funnel.lesson_id: funnel for funnel in store.select(Funnel)}
    tried = [
        LessonTrial(
            lesson, funnels[lesson.lesson_id], deciding_effect(own) if (own := effects[lesson.lesson_id]) else None
        )
        for lesson in store.select(Lesson, lesson_id=set(funnels))
    ]
    tried.sort(key=lambda one: ({"hurts": 0, "helps": 1}.get(one.lesson.verdict, 2), -one.funnel.eligible))
    risky = store.values(Lesson, "lesson_id confidence independent_sessions", held="risky")
    together = effects[ALL_LESSONS]
    return LessonFindings(
        conduct=_conduct(store),
        states=Counter({state: store.count(Lesson, state=state) for state in store.values(Lesson, "state")}),
        has_deliveries=store.first(Delivery) is not None,
        fixes_delivered=store.count(Delivery, kind="fix", withheld=False),
        uncontrolled=store.count(Delivery, session_id=StartsWith(UNCONTROLLED)),
        together=sorted(together, key=lambda one: one is not deciding_effect(together)),
        tried=tried[:_TRIED_IN_FULL],
        more_tried=max(0, len(tried) - _TRIED_IN_FULL),
        helpful=store.select(Lesson, verdict="helps", state=[*delivered, "rule"]),
        harmful=harmful_lessons(store),
        conflicts=open_conflicts(store),
        quoting_a_tool=store.select(Lesson, held="tool_output", order_by="-last_learned_at", limit=_MOST_LISTED),
        risky=store.select(Lesson, held="risky", order_by="-confidence -last_learned_at", limit=_MOST_LISTED),
        held_only_for_risk=sum(earns_delivery(confidence, sessions, automation) for _, confidence, sessions in risky),
        from_clone=store.count(Lesson, held="clone"),
        stale=store.select(Lesson, stale=Between(), state=delivered, order_by="last_used_at", limit=_MOST_LISTED),
        blocked=store.select(Lesson, held="guardrail", order_by="-last_learned_at"),
    )


def harmful_lessons(store: Store) -> list[Lesson]:
    """Returns the lessons that a trial has found to hurt, and that are still delivered."""
    return store.select(Lesson, verdict="hurts", state=list(DELIVERED_STATES))


def open_conflicts(store: Store) -> list[tuple[Lesson, Lesson]]:
    """Returns the pairs of opposite lessons that nobody has settled, the latest first. The first of a pair is held."""
    held = store.select(Lesson, held=Between(), conflicts_with=Not([]), order_by="-last_learned_at")
    rivals = store.select(Lesson, lesson_id=[other for lesson in held for other in lesson.conflicts_with])
    by_id = {lesson.lesson_id: lesson for lesson in rivals}
    conflicts: dict[frozenset[str], tuple[Lesson, Lesson]] = {}
    for lesson in held:
        for other in (by_id[id_] for id_ in lesson.conflicts_with if id_ in by_id):
            conflicts.setdefault(frozenset((lesson.lesson_id, other.lesson_id)), (lesson, other))
    return list(conflicts.values())


def _conduct(store: Store) -> Conduct:
    occasions = store.select(LessonOccasion)
    by_session, by_lesson = (grouped_by(occasions, key) for key in ("session_id", "lesson_id"))
    misses = Counter(one.lesson_id for one in occasions if not one.followed)
    lessons = store.select(Lesson, lesson_id={id_ for id_, count in misses.items() if count > 1})
    lessons.sort(key=lambda one: (-misses[one.lesson_id], one.lesson_id))
    return Conduct(
        kept_to_all=rate(sum(all(one.followed for one in own) for own in by_session.values()), len(by_session)),
        given=len({one.session_id for one in occasions if one.was_delivered}),
        most_missed=[(one, *_missed(by_lesson[one.lesson_id])) for one in lessons],
    )


def _missed(occasions: list[LessonOccasion]) -> tuple[Rate, str]:
    missed = [one for one in occasions if not one.followed]
    details = Counter(one.detail for one in missed if one.judged_by == "check")
    return rate(len(missed), len(occasions)), next((detail for detail, _ in details.most_common(1)), "")
