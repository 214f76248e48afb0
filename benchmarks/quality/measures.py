"""False alarms and power of all measures together, in trends and in comparisons.

The corpora's rows need a `retro run` in each `RETRO_CORPORA/NAME/project`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.quality.common import START, corpus_stores, percent
from benchmarks.results import Table
from retro_pipeline.analysis.comparison import compare
from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.records.history import Session
from retro_pipeline.simulation.scenario import jump
from retro_pipeline.simulation.teams import changes_ever_shown, team_history

HISTORIES = 400
_LONGEST = 200


def measure(data: Path | None, split: str) -> Iterator[Table]:
    seeds = range(first := {"dev": 0, "test": 10_000}[split], first + HISTORIES)

    def handover(index: int) -> tuple[float, ...]:
        return (0.8, 0.1, 0.1) if index < 100 else (0.1, 0.8, 0.1)

    rows = [
        _unchanged("Simulated", [team_history(seed) for seed in seeds]),
        _unchanged("Simulated, only the mix of people changes", [team_history(seed, who=handover) for seed in seeds]),
    ]
    for name, sessions in _corpora():
        rows.append(_unchanged(f"{name}, shuffled", [_shuffled(sessions, seed) for seed in seeds]))
        if len({one.person for one in sessions}) > 2:
            by_person = [_shuffled(sessions, seed, by_person=True) for seed in seeds]
            rows.append(_unchanged(f"{name}, one person after another", by_person))
    header = ["History", "Ever alerts", "Ever shows a change, for the better too", "Its halves clearly differ"]
    yield Table(f"All measures together: {HISTORIES} unchanged histories of up to {_LONGEST} sessions", header, rows)

    rows = []
    for name, is_estimated in (("Known for sure", False), ("Estimated, with an AUC of 0.86", True)):
        histories = [team_history(seed, pushback=jump(0.15, 0.3, at=100), is_estimated=is_estimated) for seed in seeds]
        at_the_end = [Timeline(one).trends_at(200)["pushback"].verdict == "degrading" for one in histories]
        ever = [("pushback", "degrading") in changes_ever_shown(one) for one in histories]
        rows.append([name, percent(ever), percent(at_the_end)])
    header = ["Each turn's pushback is", "Alerts by session 200", "Shows at session 200"]
    yield Table("Pushback rises from 15% to 30% at session 100", header, rows)


def _unchanged(name: str, histories: Sequence[Sequence[Session]]) -> list[str]:
    shown = [{verdict for _, verdict in changes_ever_shown(one)} for one in histories]
    halves = (compare("", one[: len(one) // 2], "", one[len(one) // 2 :]) for one in histories)
    differ = [any(found.verdict in ("better", "worse") for found in one.differences) for one in halves]
    return [name, percent(["degrading" in one for one in shown]), percent(shown), percent(differ)]


def _corpora() -> Iterator[tuple[str, list[Session]]]:
    return ((name, sessions) for name, store in corpus_stores() if (sessions := store.select(Session)))


def _shuffled(sessions: Sequence[Session], seed: int, by_person: bool = False) -> list[Session]:
    random = np.random.default_rng(seed)
    drawn = [sessions[index] for index in random.permutation(len(sessions))[:_LONGEST]]
    if by_person:
        turn = {person: random.random() for person in sorted({str(one.person) for one in drawn})}
        drawn.sort(key=lambda one: turn[str(one.person)])
    return [replace(one, timestamp=START + timedelta(hours=at), position=at + 1) for at, one in enumerate(drawn)]
