"""How often patterns are wrongly called resolved or regressed, and how often a real fix or return is found.

It needs a `retro run` in each `RETRO_CORPORA/NAME/project`. Every state is looked at after every session.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.quality.common import corpus_stores, percent
from benchmarks.results import Table
from retro_pipeline.analysis.pattern_history import Clock, Occasion
from retro_pipeline.analysis.recurring import positions_of
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.metrics.patterns import occasions_in
from retro_pipeline.records.history import Failure
from retro_pipeline.store.store import Between, Store

SHUFFLES = 40
PLANTINGS = 100
_THRESHOLD = 3
_COMMON = 10  # sessions
_PLANTED_SHARE = 0.3  # of the sessions
_CHANGED = {"resolved", "regressed"}


@dataclass(frozen=True)
class History:
    sessions: list[Occasion]
    patterns: list[tuple[str, list[int]]]  # the origin and the positions of each that has recurred

    def shuffled(self, seed: int) -> "History":
        """The calendar stays, with its bursts and breaks, and the sessions change places in it."""
        drawn = [self.sessions[at] for at in np.random.default_rng(seed).permutation(len(self.sessions))]
        pairs = list(zip(drawn, self.sessions, strict=True))
        moved = {one.position: slot.position for one, slot in pairs}
        return History(
            [one._replace(position=slot.position, timestamp=slot.timestamp) for one, slot in pairs],
            [(origin, sorted(moved[at] for at in positions)) for origin, positions in self.patterns],
        )

    def states(self) -> list[list[str]]:
        """Each pattern's state after each session."""
        clock, ends = Clock(self.sessions), [one.position for one in self.sessions]
        return [
            [clock.course(origin, [at for at in met if at <= end], end, _THRESHOLD).state() for end in ends]
            for origin, met in self.patterns
        ]

    def planted(self, seeds: Sequence[int], fixed: range) -> "History":
        """One tool error for each seed, which every call is as likely to meet, but none in the `fixed` sessions."""
        calls = np.array([one.tool_calls or 0 for one in self.sessions])
        hazard = min(
            np.geomspace(1e-4, 1, 400), key=lambda one: abs(np.mean(1 - np.exp(-one * calls)) - _PLANTED_SHARE)
        )
        chances = 1 - np.exp(-hazard * calls)
        chances[fixed] = 0
        met = (np.flatnonzero(np.random.default_rng(seed).random(len(calls)) < chances) for seed in seeds)
        return History(self.sessions, [("evidence", [self.sessions[at].position for at in own]) for own in met])


def measure(data: Path | None, split: str) -> Iterator[Table]:
    first = {"dev": 0, "test": 10_000}[split]
    histories = {name: history for name, store in corpus_stores() if (history := _history(store)).patterns}
    if not histories:
        return
    rows = [[name, *_unchanged(one, range(first, first + SHUFFLES))] for name, one in histories.items()]
    header = ["Corpus", "Patterns", "Shuffled: ever resolved or regressed", "True order: ever resolved"]
    header += ["Ever regressed", f"Ever regressed, of those in {_COMMON} sessions or more"]
    yield Table(f"States: patterns of {_THRESHOLD} sessions or more, {SHUFFLES} shuffles", header, rows)

    rows = [[name, *_planted(one, range(first, first + PLANTINGS))] for name, one in histories.items()]
    header = ["Corpus", "Never fixed: ever resolved", "Fixed halfway: resolved at the end"]
    header += ["Gone for the middle third: regressed afterwards"]
    yield Table(f"States: an error planted in {_PLANTED_SHARE:.0%} of the sessions, in their true order", header, rows)


def _unchanged(history: History, seeds: Sequence[int]) -> list[object]:
    wrong = [not _CHANGED.isdisjoint(states) for seed in seeds for states in history.shuffled(seed).states()]
    true = history.states()
    common = [states for states, (_, met) in zip(true, history.patterns, strict=True) if len(met) >= _COMMON]
    ever = [(true, "resolved"), (true, "regressed"), (common, "regressed")]
    return [len(true), percent(wrong), *(f"{sum(state in one for one in own)} of {len(own)}" for own, state in ever)]


def _planted(history: History, seeds: Sequence[int]) -> list[str]:
    count = len(history.sessions)
    third = range(count // 3, 2 * count // 3)
    steady, fixed, back = (history.planted(seeds, one).states() for one in (range(0), range(count // 2, count), third))
    return [
        percent(["resolved" in states for states in steady]),
        percent([states[-1] == "resolved" for states in fixed]),
        percent(["regressed" in states[third.stop :] for states in back]),
    ]


def _history(store: Store) -> History:
    patterns = grouped_by(store.select(Failure, position=Between(), order_by="position ordinal"), "pattern_id")
    met = [(members[0].origin, positions_of(members)) for members in patterns.values()]
    sessions = sorted(occasions_in(store, Between()), key=lambda one: one.position)
    return History(sessions, [one for one in met if len(one[1]) >= _THRESHOLD])
