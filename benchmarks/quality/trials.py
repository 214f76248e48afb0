"""Whether trials find a lesson that helps or hurts, and leave useless ones alone. All of it is simulated."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.quality.common import percent
from benchmarks.results import Table
from retro_pipeline.analysis.rates import difference
from retro_pipeline.records.lessons import ALL_LESSONS, LessonEffect
from retro_pipeline.simulation.scenario import jump, steady
from retro_pipeline.simulation.trials import TrueEffect, looks_at_trial

_RATE = 0.3
_HELPFUL, _HARMFUL = TrueEffect(steady(0.4), steady(0.1)), TrueEffect(steady(0.1), steady(0.4))
_USELESS = TrueEffect(steady(0.4), steady(0.4))
# The patch that prompted the lesson lasts for a while after it was written.
_PATCH = jump(0.6, 0.2, at=15)
_ON_ONE_FAILURE = [TrueEffect(steady(0.4), steady(0.1), "shared"), TrueEffect(steady(0.4), steady(0.4), "shared")]


@dataclass(frozen=True)
class Case:
    truths: Sequence[TrueEffect]
    runs: int
    sessions: int = 150
    every: int = 5
    before: int = 0
    rate: float = _RATE


_CASES = {
    "helpful": Case([_HELPFUL], 1000),
    "helpful among 20": Case([_HELPFUL, *[_USELESS] * 20], 500),
    "harmful": Case([_HARMFUL], 1000),
    "harmful, long": Case([_HARMFUL], 300, sessions=300),
    "harmful among 20": Case([_HARMFUL, *[_USELESS] * 20], 100),
    "useless": Case([_USELESS] * 20, 500),
    "useless, long": Case([_USELESS] * 20, 100, sessions=1000, every=25),
    "bad patch": Case([TrueEffect(_PATCH, _PATCH)] * 20, 200, before=30),
    "bad patch, no hold-out": Case([TrueEffect(_PATCH, _PATCH)] * 20, 100, every=150, before=30, rate=0),
    "free rider": Case(_ON_ONE_FAILURE, 100, sessions=1000, every=25),
    "whole": Case([_HELPFUL], 300, sessions=400, every=10),
}


@dataclass(frozen=True)
class Outcome:
    ours: set[tuple[str, str]]  # each lesson with each verdict that it ever had
    peer: set[str]  # lessons that a 95% interval of the difference ever set apart
    last: dict[str, LessonEffect]
    first_was_covered: bool


def _run(name: str, seed: int) -> Outcome:
    case, ours, peer, was_covered = _CASES[name], set(), set(), True
    true_change = case.truths[0].given(case.sessions) - case.truths[0].without(case.sessions)
    for look in looks_at_trial(case.truths, seed, case.sessions, case.rate, case.every, case.before):
        for lesson_id, effect in look.items():
            ours.add((lesson_id, effect.verdict))
            if (gap := difference(effect.with_lesson, effect.without_lesson)) and not gap[1] <= 0 <= gap[2]:
                peer.add(lesson_id)
        if (first := look.get("0")) and first.change is not None:
            was_covered &= first.change_low <= true_change <= first.change_high
    return Outcome(ours, peer - {ALL_LESSONS}, look, was_covered)


def _flags_any(outcome: Outcome, but: str = "") -> bool:
    return any(verdict in ("helps", "hurts") and id_ not in (ALL_LESSONS, but) for id_, verdict in outcome.ours)


def measure(data: Path | None, split: str) -> Iterator[Table]:
    first_seed = 0 if split == "test" else 10**6
    with ProcessPoolExecutor() as pool:
        runs = {
            name: list(pool.map(partial(_run, name), range(first_seed, first_seed + case.runs), chunksize=20))
            for name, case in _CASES.items()
        }

    def found(title: str, name: str, verdict: str, lesson_id: str = "0") -> list[object]:
        own = runs[name]
        peer = "not run" if lesson_id == ALL_LESSONS else percent([lesson_id in one.peer for one in own])
        return [title, len(own), percent([(lesson_id, verdict) in one.ours for one in own]), peer]

    def flagged(title: str, name: str, but: str = "") -> list[object]:
        own = runs[name]
        return [title, len(own), percent([_flags_any(one, but) for one in own]), percent([o.peer - {but} for o in own])]

    useless, helpful = runs["useless"], runs["helpful"]
    rows = [
        found("One lesson, 40% to 10%: found", "helpful", "helps"),
        found("The same beside 20 useless ones: found", "helpful among 20", "helps"),
        found("One lesson, 10% to 40%: flagged as harmful", "harmful", "hurts"),
        found("The same within 300 sessions", "harmful, long", "hurts"),
        found("The same within 150, beside 20 useless ones", "harmful among 20", "hurts"),
        flagged("20 useless lessons, failures at 40%: any is ever flagged", "useless"),
        flagged("The same over 1,000 sessions, a look every 25", "useless, long"),
        flagged("20 useless ones written in a bad patch, 60% then 20%: any is ever flagged", "bad patch"),
        flagged("The same with no hold-out, before and after", "bad patch, no hold-out"),
        flagged("A useless lesson on a helpful one's failure, 1,000 sessions: flagged", "free rider", but="0"),
        found("Lessons as a whole, 40% to 10%: found within 400 sessions", "whole", "helps", ALL_LESSONS),
        [
            "The helpful lesson's interval always holds the truth",
            len(helpful),
            percent([o.first_was_covered for o in helpful]),
            "",
        ],
        ["A useless lesson's does", len(useless), percent([one.first_was_covered for one in useless]), ""],
    ]
    header = ["Case", "Runs", "Ours", "A 95% interval at each look"]
    yield Table(f"Lesson trials: simulated, hold-out {_RATE}, 150 eligible sessions, a look every 5", header, rows)
