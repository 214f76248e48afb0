"""Whether a learning counts as due for the task that it was written on, and not for others."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.quality.common import labelled, out_of, scratch, unrelated_titles
from benchmarks.quality.grouping import first_reflections
from benchmarks.results import Table

_POOL = 40


def measure(data: Path | None, split: str) -> Iterator[Table]:
    if not data:
        return
    goals = {row["task"]: row["text"] for row in labelled(data, "reflexion/tasks.jsonl", split)}
    insights = {row["task"]: row["text_masked"] for row in first_reflections(data, split) if row["task"] in goals}
    due: dict[str, list[bool]] = {}
    with scratch() as project:
        for draw in map(random.Random, range(5)):
            tasks = draw.sample(sorted(insights), 2 * _POOL)
            asked = {
                "A task that one of them was written on": [goals[task] for task in tasks[:_POOL]],
                "Another programming exercise": [goals[task] for task in tasks[_POOL:]],
                "An unrelated bug title": draw.sample(unrelated_titles(data, split), _POOL),
            }
            history = [{"learnings": [insights[task] for task in tasks[:_POOL]]}]
            history += [{"intent": goal, "learnings_applied": []} for group in asked.values() for goal in group]
            sessions, results = project.analyse(history, "sessions", "application_rates")
            missed = {session_id for result in results for session_id in result["missed_in"]}
            for index, session in enumerate(sessions[1:]):
                due.setdefault(list(asked)[index // _POOL], []).append(session["session_id"] in missed)
    rows = [[name, out_of(flags)] for name, flags in due.items()]
    yield Table(f"Application: sessions for which one of {_POOL} Reflexion learnings is due", ["Goal", "Ours"], rows)
