"""Works out how a pattern has gone over time, from the sessions that met it and those that could have."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from math import prod, sqrt
from typing import NamedTuple

from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.analysis.rates import chance_of_at_least
from retro_pipeline.records.results import PatternState

_RECENT = 20  # sessions
_USUAL_REACH = 10 * LOOK_BACK  # sessions; few states depend on older ones
_NEW_FOR = 10  # sessions after it began to recur
# Work of one kind comes in spells, so a shorter quiet proves nothing.
_QUIET_SESSIONS, _QUIET_WORKING_DAYS, _QUIET_DAYS = 20, 4, 7
_CHANCE_OF_QUIET = 0.05
_CHANCE_OF_SURGE = 0.002
_BACK_FOR_SESSIONS, _BACK_FOR_DAYS = 20, 14  # a return is news until both have passed
_SHARE_OF_OLD_RATE = 0.75  # for a return to count
# A session counts once however often it meets a pattern, so its exposure levels off. It is half at these sizes.
_HALF_CALLS, _HALF_FOLLOW_UPS = 50, 5
_ALIKE_IN_A_DAY = 0.05  # how far one day's sessions repeat each other


class Witness(NamedTuple):
    """Describes a session in which a pattern could have occurred."""

    position: int
    day: int
    setting: Hashable  # who worked, with which agent and on what: each meets errors of its own
    exposure: float = 1


class Occasion(NamedTuple):
    """The columns of a session that say which patterns it could have shown."""

    position: int
    timestamp: datetime
    person: str | None
    agent: str | None
    project: str
    source: str
    has_retrospection: bool
    tool_calls: int | None
    follow_ups: int | None

    def exposure(self, origin: str) -> float:
        """Returns how much chance, from 0 to 1, the session had to show a failure of this origin.

        Only a retrospection can show a reported failure, and a short transcript has little chance to show any.
        """
        if origin == "reported":
            return self.has_retrospection
        if origin == "crew":
            return "crew" in self.source.split("+")
        size, half = (self.follow_ups, _HALF_FOLLOW_UPS) if origin == "pushback" else (self.tool_calls, _HALF_CALLS)
        return size / (size + half) if size else 0


class Clock:
    """Holds, for each origin of failures, the sessions that could show one."""

    def __init__(self, occasions: Iterable[Occasion]) -> None:
        self._occasions = sorted(occasions, key=_position)
        self._witnesses: dict[str, list[Witness]] = {}

    def course(self, origin: str, positions: Sequence[int], end: int, threshold: int) -> "Course":
        if origin not in self._witnesses:
            self._witnesses[origin] = [
                Witness(one.position, one.timestamp.toordinal(), (one.person, one.agent, one.project), exposure)
                for one in self._occasions
                if (exposure := one.exposure(origin))
            ]
        return Course(self._witnesses[origin], positions, end, threshold)


class StateJudge:
    """Judges patterns' states at `end` from the latest sessions. It loads all only if a state depends on earlier ones.

    `occasions_from` gives the sessions from a position on.
    """

    def __init__(self, occasions_from: Callable[[int], Iterable[Occasion]], end: int, threshold: int) -> None:
        self._occasions_from, self._end, self._threshold = occasions_from, end, threshold
        self._start = max(0, end - _USUAL_REACH)
        self._latest = Clock(occasions_from(self._start))

    @cached_property
    def _whole(self) -> Clock:
        return Clock(self._occasions_from(0))

    def state(self, origin: str, positions: Sequence[int]) -> PatternState:
        course = self._latest.course(origin, positions, self._end, self._threshold)
        if self._start and course.needs_earlier_sessions():
            course = self._whole.course(origin, positions, self._end, self._threshold)
        return course.state()


def _position(session: Witness | Occasion) -> int:
    return session.position


class _Stretch(NamedTuple):
    """Holds the cases and the exposure of some sessions by setting, discounted for repetition within a day."""

    met: dict[Hashable, float]
    exposure: dict[Hashable, float]

    def expects(self, later: "_Stretch") -> float:
        """Returns the number of cases that a later stretch would have at this one's rates."""
        return sum(met / self.exposure[one] * later.exposure.get(one, 0) for one, met in self.met.items())


class Course:
    """Describes one pattern's history up to the session at `end`.

    `positions` are those of the sessions that met it, ascending.
    """

    def __init__(self, witnesses: Sequence[Witness], positions: Sequence[int], end: int, threshold: int) -> None:
        self._witnesses, self._threshold = witnesses, threshold
        *ticks, self._now = (bisect_right(witnesses, at, key=_position) - 1 for at in (*positions, end))
        self._met = [max(0, tick) for tick in ticks]  # indices of witnesses, as is `_now`

    def state(self) -> PatternState:
        if len(self._met) < self._threshold:
            return "new"
        if self._has_stopped(len(self._met), self._now):
            return "resolved"
        if self.back_since() is not None:
            return "regressed"
        return "new" if self._now - self._met[self._threshold - 1] < _NEW_FOR else "ongoing"

    def needs_earlier_sessions(self) -> bool:
        """Tells whether sessions before the first witness could change `state`.

        That looks back from each case within the look-back, and from the one before those.
        """
        if len(self._met) < self._threshold:
            return False
        return self._met[max(0, bisect_right(self._met, self._now - LOOK_BACK) - 1)] < LOOK_BACK

    def back_since(self) -> int | None:
        """Returns the position at which a resolved pattern came back, if it did so lately and at about its old rate."""
        # A single case may be a stray, so a return needs another after it.
        for count in range(len(self._met) - 2, self._threshold - 1, -1):
            back = self._met[count]
            if self._now - back >= LOOK_BACK:
                break
            if self._has_stopped(count, back - 1):
                is_old = self._now - back >= _BACK_FOR_SESSIONS and self._lasts(back, self._now, _BACK_FOR_DAYS)
                since = self._stretch(back, self._now)
                is_as_bad = sum(since.met.values()) > _SHARE_OF_OLD_RATE * self._before(count).expects(since)
                return self._witnesses[back].position if is_as_bad and not is_old else None
        return None

    def has_surged(self) -> bool:
        """Tells whether the latest sessions hold far more than their share of its cases since it first appeared."""
        met, earlier = self._met, bisect_right(self._met, self._now - _RECENT)
        if earlier < self._threshold or len(met) - earlier < 3:
            return False
        # The first occurrence only marks the start of the observation, and is not counted.
        return chance_of_at_least(len(met) - earlier, len(met) - 1, _RECENT / (self._now - met[0])) < _CHANCE_OF_SURGE

    def _has_stopped(self, count: int, until: int) -> bool:
        """Whether, after its first `count` sessions, the quiet up to `until` would be a surprise had nothing changed.

        After k cases in a span, a Poisson process of unknown rate stays quiet with chance (span / (span + quiet)) ** k.
        Each setting has its own rate, so the quiet of those who never met the pattern counts for nothing.
        """
        last = self._met[count - 1]
        if until - last < _QUIET_SESSIONS or not self._lasts(last, until, _QUIET_DAYS):
            return False
        if until - last >= LOOK_BACK:
            return True
        before = self._before(count)
        days = {one.day for one in self._witnesses[last + 1 : until + 1] if before.met.get(one.setting)}
        if len(days) < _QUIET_WORKING_DAYS:
            return False
        span, quiet = before.exposure, self._stretch(last, until).exposure
        chance = prod((span[one] / (span[one] + quiet.get(one, 0))) ** met for one, met in before.met.items())
        # Every gap is another chance to be wrong, so a pattern with many needs a greater surprise.
        return chance <= _CHANCE_OF_QUIET / sum(before.met.values())

    def _lasts(self, start: int, until: int, days: int) -> bool:
        # A session that arrived late is out of order, so the last one need not be the latest.
        due = self._witnesses[start].day + days
        return any(self._witnesses[at].day >= due for at in range(until, start, -1))

    def _before(self, count: int) -> _Stretch:
        last = self._met[count - 1]
        return self._stretch(self._met[bisect_right(self._met, last - LOOK_BACK)], last)

    def _stretch(self, after: int, until: int) -> _Stretch:
        """Returns the stretch of sessions after `after`.

        That session is left out, since a first case only marks the start of the observation.
        """
        exposures: dict[tuple[Hashable, int], float] = defaultdict(float)
        for one in self._witnesses[after + 1 : until + 1]:
            exposures[one.setting, one.day] += one.exposure
        own = self._met[bisect_left(self._met, after + 1) : bisect_right(self._met, until)]
        cases = Counter((self._witnesses[at].setting, self._witnesses[at].day) for at in own)
        stretch = _Stretch(defaultdict(float), defaultdict(float))
        for (setting, day), exposure in exposures.items():
            # A day's sessions share their task, so a busy day counts for less than its sum, and a burst of cases too.
            weight = 1 / (1 + _ALIKE_IN_A_DAY * exposure)
            stretch.met[setting] += weight * sqrt(cases[setting, day])
            stretch.exposure[setting] += weight * exposure
        return stretch
