"""Does a lesson help? Its funnel, and how sessions went with and without it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.analysis.randomised_trial import Observation, can_tell, compare_arms
from retro_pipeline.analysis.rates import difference, rate_of
from retro_pipeline.core.holdout import chance_outside_control, control_chance
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.metrics.trend_wording import describe_points
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.lessons import ALL_LESSONS, Delivery, Funnel, LessonEffect, LessonVerdict, Measure
from retro_pipeline.records.results import Rate

_SESSIONS_A_SIDE = 100  # of a before-and-after comparison
_WEIGHTIEST_FIRST: tuple[LessonVerdict, ...] = ("hurts", "helps", "no_clear_effect", "too_early")

# Pattern ids, each with its origin: only a retrospection can show a reported one, and only a transcript the others.
Patterns = Mapping[str, str]

_WHAT = {
    "failure": "Its failure occurred",
    "friction": "Friction was above the usual",
    "success": "The work failed or was left partial",
}


@dataclass(frozen=True)
class TriedLesson:
    patterns: Patterns
    written_in: Set[str]  # session ids
    cited_in: Set[str]


@dataclass(frozen=True)
class TrialSession:
    """Holds a session with the failures that it met."""

    session: Session
    failures: Sequence[Failure]

    def met(self, patterns: Patterns, since: datetime | None = None) -> bool | None:
        """Tells whether one of the patterns occurred, or returns None if the session could not show it.

        A reported failure has no time to compare with `since`.
        """
        shows = {"reported": self.session.has_retrospection}
        if not any(shows.get(origin, self.session.tool_calls is not None) for origin in patterns.values()):
            return None
        return any(
            one.pattern_id in patterns and not (since and one.occurred_at and one.occurred_at < since)
            for one in self.failures
        )


class Trials:
    def __init__(
        self, trial_sessions: Sequence[TrialSession], draws: Sequence[Delivery], lessons: Mapping[str, TriedLesson]
    ) -> None:
        """`trial_sessions` are in time order. `draws` name lessons by their present ids, once a session."""
        self._trial_sessions = {trial_session.session.session_id: trial_session for trial_session in trial_sessions}
        self._in_order, self._times = (
            trial_sessions,
            [trial_session.session.timestamp for trial_session in trial_sessions],
        )
        self._lessons, self._was_rough = (
            lessons,
            _rough_sessions([trial_session.session for trial_session in trial_sessions]),
        )
        self._by_lesson: dict[str, list[Delivery]] = defaultdict(list)
        self._by_session: dict[str, list[Delivery]] = defaultdict(list)
        self._fixes = grouped_by([draw for draw in draws if draw.kind == "fix"], "session_id")
        self._aimed_at: Counter[tuple[str, str]] = Counter()
        for draw in draws:
            self._by_session[draw.session_id].append(draw)
            if draw.item_id in lessons:
                self._by_lesson[draw.item_id].append(draw)
            self._aimed_at.update((draw.session_id, pattern_id) for pattern_id in self._aims_of(draw))

    def _aims_of(self, draw: Delivery) -> Patterns:
        return self._lessons[draw.item_id].patterns if draw.item_id in self._lessons else {}

    def funnels(self) -> Iterator[Funnel]:
        for lesson_id, draws in sorted(self._by_lesson.items()):
            lesson, delivered = self._lessons[lesson_id], [draw for draw in draws if not draw.withheld]
            known = [
                (self._trial_sessions[one.session_id], one)
                for one in delivered
                if one.session_id in self._trial_sessions
            ]
            came_back = sum(bool(trial_session.met(lesson.patterns, draw.drawn_at)) for trial_session, draw in known)
            yield Funnel(
                lesson_id=lesson_id,
                eligible=len(draws),
                delivered=len(delivered),
                withheld=len(draws) - len(delivered),
                applied=sum(draw.session_id in lesson.cited_in for draw in delivered),
                came_back=came_back if lesson.patterns else None,
            )

    def effects(self) -> list[LessonEffect]:
        """Returns the lessons' effects, measured against the hold-out wherever there is one, else before and after."""
        whole = {(ALL_LESSONS, measure): self._whole_trial(measure) for measure in _MEASURES}
        single = {
            (lesson_id, measure): self._trial(lesson_id, measure)
            for lesson_id in sorted(self._by_lesson)
            for measure in _measures_of(self._lessons[lesson_id].patterns)
        }
        effects = []
        for family in (whole, single):
            tests = sum(map(can_tell, family.values()))
            for (lesson_id, measure), observations in family.items():
                trial = _randomised(lesson_id, measure, observations, tests) if observations else None
                effects.append(trial or self._before_and_after(lesson_id, measure))
        return [effect for effect in effects if effect]

    def _went_badly(
        self, trial_session: TrialSession, measure: Measure, patterns: Patterns, since: datetime | None
    ) -> bool | None:
        if measure == "failure":
            return trial_session.met(patterns, since)
        if measure == "friction":
            return self._was_rough.get(trial_session.session.session_id)
        return None if trial_session.session.succeeded is None else not trial_session.session.succeeded

    def _trial(self, lesson_id: str, measure: Measure) -> list[Observation]:
        patterns, observations = self._lessons[lesson_id].patterns, []
        for draw in self._by_lesson[lesson_id]:
            if not (trial_session := self._trial_sessions.get(draw.session_id)) or not 0 < draw.probability < 1:
                continue
            # A control session lacks the other lessons and the known fixes too. Where those bear on the same outcome,
            # counting it would give this lesson the credit for them.
            is_alone = self._is_alone(draw, measure, patterns)
            went_badly = self._went_badly(trial_session, measure, patterns, draw.drawn_at)
            if went_badly is not None and (is_alone or not draw.is_control):
                chance = draw.probability if is_alone else chance_outside_control(draw.holdout_rate)
                observations.append(Observation(chance, draw.withheld, went_badly))
        return observations

    def _is_alone(self, draw: Delivery, measure: Measure, patterns: Patterns) -> bool:
        others = self._by_session[draw.session_id]
        if measure != "failure":
            return len(others) == 1
        # A later fix answers a tool error that has happened, and so cannot change whether it did.
        has_a_fix = any(
            fix.drawn_at <= draw.drawn_at or patterns.get(fix.item_id) == "reported"
            for fix in self._fixes[draw.session_id]
        )
        return not has_a_fix and all(self._aimed_at[draw.session_id, one] == 1 for one in patterns)

    def _whole_trial(self, measure: Measure) -> list[Observation]:
        observations = []
        for session_id, draws in self._by_session.items():
            first = min(draws, key=lambda draw: draw.drawn_at)
            if not (trial_session := self._trial_sessions.get(session_id)) or not first.holdout_rate:
                continue
            # What a session is eligible for later can depend on what it was shown, so only the first draws count.
            patterns = {
                k: v for draw in draws if draw.drawn_at == first.drawn_at for k, v in self._aims_of(draw).items()
            }
            if (went_badly := self._went_badly(trial_session, measure, patterns, first.drawn_at)) is not None:
                observations.append(Observation(control_chance(first.holdout_rate), first.is_control, went_badly))
        return observations

    def _before_and_after(self, lesson_id: str, measure: Measure) -> LessonEffect | None:
        """Compares the sessions before a lesson's delivery with those since.

        The sessions that wrote the lesson are left out: it was written because they went badly.
        """
        ids = list(self._by_lesson) if lesson_id == ALL_LESSONS else [lesson_id]
        delivered = [draw for id_ in ids for draw in self._by_lesson[id_] if not draw.withheld]
        if not delivered or (lesson_id == ALL_LESSONS and measure == "failure"):
            return None
        patterns = self._lessons[ids[0]].patterns
        got_it = {draw.session_id for draw in delivered}
        authors = {session_id for id_ in ids for session_id in self._lessons[id_].written_in} - got_it
        projects = {self._trial_sessions[one].session.project for one in got_it if one in self._trial_sessions}
        turn = bisect_left(self._times, min(draw.drawn_at for draw in delivered))

        def outcomes(trial_sessions: Sequence[TrialSession], keep: Callable[[str], bool]) -> Iterator[bool | None]:
            for trial_session in trial_sessions:
                if trial_session.session.project in projects and keep(trial_session.session.session_id):
                    yield self._went_badly(trial_session, measure, patterns, None)

        earlier = self._in_order[max(0, turn - _SESSIONS_A_SIDE) : turn]
        before = rate_of(outcomes(earlier, lambda id_: id_ not in authors and id_ not in got_it))
        after = rate_of(outcomes(self._in_order[turn : turn + _SESSIONS_A_SIDE], lambda id_: id_ not in authors))
        if not (change := difference(after, before)):
            return None
        return LessonEffect(
            lesson_id=lesson_id,
            measure=measure,
            design="observational",
            with_lesson=after,
            without_lesson=before,
            change=change[0],
            change_low=change[1],
            change_high=change[2],
        )


_MEASURES: tuple[Measure, ...] = ("failure", "friction", "success")


def _measures_of(patterns: Patterns) -> Sequence[Measure]:
    return _MEASURES[:1] if patterns else _MEASURES[1:]


def _rough_sessions(sessions: Sequence[Session]) -> dict[str, bool]:
    """Tells for each session with a transcript whether it had more friction than the sessions before it."""
    rough, mishaps, steps = {}, 0, 0
    for session in sessions:
        if session.steps:
            rough[session.session_id] = session.mishaps * max(1, steps) > mishaps * session.steps
            mishaps, steps = mishaps + session.mishaps, steps + session.steps
    return rough


def _randomised(lesson_id: str, measure: Measure, observations: Sequence[Observation], tests: int) -> LessonEffect:
    found = compare_arms(observations, tests)
    change, low, high = found.change or (None, None, None)
    return LessonEffect(
        lesson_id=lesson_id,
        measure=measure,
        design="randomised",
        with_lesson=found.with_lesson,
        without_lesson=found.without_lesson,
        change=change,
        change_low=low,
        change_high=high,
        log10_bayes_factor=found.log10_bayes_factor,
        verdict=found.verdict,
    )


def deciding_effect(effects: Sequence[LessonEffect]) -> LessonEffect:
    """Picks, among one lesson's measures, the effect that decides its verdict."""
    return min(effects, key=lambda one: (_WEIGHTIEST_FIRST.index(one.verdict), one.design != "randomised"))


def _share(rate: Rate) -> str:
    return "no session yet" if rate.value is None else f"{rate.value:.0%} ({rate.count:,} of {rate.total:,})"


def describe_effect(effect: LessonEffect) -> str:
    is_whole = effect.lesson_id == ALL_LESSONS
    what = "A failure that a lesson is about occurred" if is_whole and effect.measure == "failure" else None
    given, held_out = _share(effect.with_lesson), _share(effect.without_lesson)
    if effect.design == "observational":
        sides = f"{held_out} of sessions before {'the' if is_whole else 'its'} first delivery and {given} after"
    else:
        sides = f"{given} of sessions with {'lessons' if is_whole else 'it'} and {held_out} without"
    text = f"{what or _WHAT[effect.measure]} in {sides}"
    if effect.change is None or effect.change_low is None or effect.change_high is None:
        return f"{text}."
    return f"{text}: {describe_points(effect.change, effect.change_low, effect.change_high)}."
