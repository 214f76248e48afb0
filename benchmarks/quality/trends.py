"""False alarms and power of the trend test, beside its peers on the same histories."""

import csv
import timeit
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.quality.common import START, percent, retrospections, scratch
from benchmarks.quality.trend_methods import BATCH, METHODS, Method, Outcomes, mann_kendall, ours
from benchmarks.results import Table
from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.records.history import Session

HISTORIES = 1000
_DROP = [0.8] * 100 + [0.5] * 100
_History = tuple[Outcomes, Sequence[str] | None]


def measure(data: Path | None, split: str) -> Iterator[Table]:
    seed = {"dev": 1, "test": 2}[split]
    yield _simulated(np.random.default_rng([seed, 0]))
    yield _all_measures(np.random.default_rng([seed, 1]), data)
    if data:
        yield _real_outcomes(np.random.default_rng([seed, 2]), data)
    yield _time_of_one_call()


def _draw(random: np.random.Generator, chances: ArrayLike, count: int = HISTORIES) -> list[_History]:
    return [(row, None) for row in (random.random((count, np.size(chances))) < np.asarray(chances)).astype(np.int64)]


def _ever_alarms(method: Method, history: _History) -> bool:
    outcomes, strata = history
    return any(method(outcomes[:end], strata and strata[:end]) for end in range(BATCH, len(outcomes) + 1, BATCH))


def _false_alarms(name: str, histories: Sequence[_History]) -> list[str]:
    return [name, *(percent([_ever_alarms(method, one) for one in histories]) for method in METHODS.values())]


def _found(name: str, histories: Sequence[_History], direction: int) -> list[str]:
    return [name, *(percent([method(*one) == direction for one in histories]) for method in METHODS.values())]


def _simulated(random: np.random.Generator) -> Table:
    rows = [
        *(_false_alarms(f"Unchanged at {p:.0%}: ever alarms", _draw(random, [p] * 200)) for p in (0.3, 0.5, 0.7, 0.9)),
        _found("80% to 50% at session 100: found at 200", _draw(random, _DROP), -1),
        _found("Steady climb from 40% to 80%: found at 200", _draw(random, np.linspace(0.4, 0.8, 200)), 1),
    ]
    long = percent([_ever_alarms(ours, one) for one in _draw(random, [0.7] * 1000)])
    rows.append(["Unchanged at 70% for 1,000 sessions: ever alarms", long, *["not run"] * (len(METHODS) - 1)])
    return Table(
        f"Trend: {HISTORIES:,} synthetic histories of 200 sessions, a look every 5", ["History", *METHODS], rows
    )


def _real_outcomes(random: np.random.Generator, data: Path, count: int = 300) -> Table:
    runs = defaultdict(list)
    with (data / "labelled/swebench_pro/outcomes.csv").open() as file:
        for row in csv.DictReader(file):
            runs[row["run"]].append((int(row["resolved"]), row["repo"]))

    def sample(run: str, size: int) -> list[tuple[int, str]]:
        return [runs[run][index] for index in random.permutation(len(runs[run]))[:size]]

    def history(tasks: Sequence[tuple[int, str]], with_strata: bool = False) -> _History:
        return np.array([solved for solved, _ in tasks]), [repo for _, repo in tasks] if with_strata else None

    def spliced(first: str, second: str) -> list[_History]:
        return [history(sample(first, 100) + sample(second, 100), with_strata=True) for _ in range(count)]

    names = sorted(runs)
    shuffled = [history(sample(names[number % len(names)], 200)) for number in range(count)]
    by_repository = [sorted(sample(names[n % len(names)], 200), key=lambda task: task[1]) for n in range(count)]
    sonnet = "claude-45sonnet-10132025"
    rows = [
        _false_alarms("One run, shuffled: ever alarms", shuffled),
        _false_alarms("Sorted by repository: ever alarms", [history(one, True) for one in by_repository]),
        _false_alarms("The same, repositories not given: ever alarms", [history(one) for one in by_repository]),
        _found("Spliced, 44% then 16%: found at 200", spliced(sonnet, "gptoss-paper"), -1),
        _found("Spliced, 25% then 44%: found at 200", spliced("claude-sonnet-4-paper", sonnet), 1),
    ]
    mbpp = np.array([record["outcome"] == "success" for record in retrospections(data, "mbpp-python")], np.int64)
    rows.append(
        ["mbpp-python: ever alarms", *("yes" if _ever_alarms(m, (mbpp, None)) else "no" for m in METHODS.values())]
    )
    return Table(f"Trend: {count} histories of 200 real SWE-bench Pro outcomes", ["History", *METHODS], rows)


def _all_measures(random: np.random.Generator, data: Path | None) -> Table:
    """Success and friction together, in a history that has no other measure."""

    def bursty(chances: ArrayLike) -> np.ndarray:
        steps = 1 + random.lognormal(2.5, 1, 200).astype(int)
        return np.column_stack([random.binomial(steps, np.minimum(1, random.gamma(2, 0.5, 200) * chances)), steps])

    def timeline(chances: ArrayLike, friction: np.ndarray) -> Timeline:
        outcomes = _draw(random, chances, 1)[0][0]
        return Timeline([_session(index, outcomes[index], *friction[index]) for index in range(200)])

    def ever_changes(one: Timeline) -> bool:
        return any(result.has_changed for end in range(BATCH, 201, BATCH) for result in one.trends_at(end).values())

    tries = range(HISTORIES)
    rows = [
        ["Unchanged: ever shows a change", percent([ever_changes(timeline([0.7] * 200, bursty(0.06))) for _ in tries])]
    ]
    if data:
        real = _real_friction(data)
        changes = [ever_changes(timeline([0.7] * 200, random.choice(real, 200))) for _ in tries]
        rows.append(["The same, with friction drawn from 108 real sessions", percent(changes)])
    drops = [timeline(_DROP, bursty(0.06)).trends_at(200)["success"] for _ in tries]
    doubled = [timeline([0.7] * 200, bursty(np.repeat([0.06, 0.12], 100))).trends_at(200)["friction"] for _ in tries]
    for name, results in (("Success 80% to 50%", drops), ("Friction 6% to 12%", doubled)):
        rows.append([f"{name} at session 100: found at 200", percent([one.verdict == "degrading" for one in results])])
    return Table(f"Trend: both measures together, {HISTORIES:,} synthetic histories", ["History", "Ours"], rows)


def _session(index: int, succeeded: int, mishaps: int, steps: int) -> Session:
    return Session(
        session_id=str(index),
        source="",
        project="",
        timestamp=START + timedelta(hours=index),
        outcome="success" if succeeded else "failure",
        tool_calls=int(steps),
        tool_errors=int(mishaps),
        position=index + 1,
        path="",
        line=0,
    )


def _real_friction(data: Path) -> np.ndarray:
    with scratch() as project:
        project.workspace.remember_transcripts([data / "transcripts/claude-one-project"])
        (sessions,) = project.analyse([], "sessions")
    counts = [(s["tool_errors"] + s["rejections"] + s["interrupts"], s["tool_calls"] + s["prompts"]) for s in sessions]
    return np.array(counts)


def _time_of_one_call() -> Table:
    outcomes = _draw(np.random.default_rng(0), _DROP, 1)[0][0]
    seconds = {
        name: min(timeit.repeat(lambda method=method: method(outcomes, None), number=20, repeat=10)) / 20
        for name, method in METHODS.items()
        if method in (ours, mann_kendall)
    }
    rows = [[name, f"{time * 1000:.2f} ms", f"{time / seconds['Mann-Kendall']:.2f}"] for name, time in seconds.items()]
    return Table("Trend: one call on 200 sessions", ["Method", "Time", "Ratio"], rows)
