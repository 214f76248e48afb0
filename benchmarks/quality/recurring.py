"""Recurring-issue alerts of the real pipeline, on failures that have nothing to do with each other."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.quality.common import Record, labelled, out_of, retrospections, scratch, unrelated_titles
from benchmarks.results import Table
from retro_pipeline.records.failure_modes import MODES, UNCLASSIFIED
from retro_pipeline.records.policy import Thresholds
from retro_pipeline.simulation.texts import STALE_SCHEMA_WORDINGS

_BATCH = 5
_FAVOURITE_MODES = [*["logic_error"] * 24, *["missed_edge_case"] * 15, *["incomplete_fix"] * 6, *MODES]


def measure(data: Path | None, split: str) -> Iterator[Table]:
    if not data:
        return
    draw, titles = random.Random(0), unrelated_titles(data, split)
    reflections = {row["task"]: row["text_masked"] for row in labelled(data, "reflexion/reflections.jsonl", split)}

    def histories(
        texts: Sequence[str], count: int, sessions: int, each: int, stated: Sequence[str] = ()
    ) -> list[list[Record]]:
        def failure(text: str) -> Record:
            return {"description": text, "mode": draw.choice(stated) if stated else None}

        drawn = [draw.sample(texts, sessions * each) for _ in range(count)]
        return [[{"failures": [*map(failure, one[n::sessions])]} for n in range(sessions)] for one in drawn]

    unrelated = {
        "Bug titles: 50 sessions, 1 each": histories(titles, 20, 50, 1),
        "Bug titles: 200 sessions, 2 each": histories(titles, 5, 200, 2),
        "Bug titles, any stated mode: 50 sessions, 2 each": histories(titles, 20, 50, 2, MODES),
        "Bug titles, three favourite modes: 50 sessions, 2 each": histories(titles, 20, 50, 2, _FAVOURITE_MODES),
        "Reflections on different tasks: 50 sessions, 1 each": histories(list(reflections.values()), 20, 50, 1),
        "mbpp-python as it is": [retrospections(data, "mbpp-python")],
    }
    rows = []
    for name, group in unrelated.items():
        with scratch() as project:
            results = [_alerts(*project.analyse(history, "failures", "alerts"), history) for history in group]
        ours, baseline = zip(*(batch for result in results for batch in result), strict=True)
        alerting = sum(any(alerted for alerted, _ in result) for result in results)
        rows.append([name, out_of(ours), f"{alerting} of {len(results)}", out_of(baseline)])
    yield Table(
        "Unrelated failures: batches that alert",
        ["Failures", "Ours", "Histories with any", "Baseline: three of a mode"],
        rows,
    )

    found = []
    with scratch() as project:
        for history in histories(titles, 20, 50, 1):
            for record, wording in zip(draw.sample(history, 3), draw.sample(STALE_SCHEMA_WORDINGS, 3), strict=True):
                record["failures"].append({"description": wording})
            (alerts,) = project.analyse(history, "alerts")
            found.append(any("migration" in alert["message"] for alert in alerts))
    row = ["One synthetic failure in three wordings, among 50 bug titles", out_of(found)]
    yield Table("A planted failure: histories that alert", ["History", "Ours"], [row])


def _alerts(failures: Sequence[Record], alerts: Sequence[Record], history: Sequence[Record]) -> list[tuple[bool, bool]]:
    """For each batch, whether we alert, and whether the baseline does: a mode of it is now at three in all history."""
    alerted = {alert["batch_number"] for alert in alerts if alert["kind"].startswith("recurring")}
    seen: Counter[str] = Counter()
    results = []
    for index in range(-(-len(history) // _BATCH)):
        modes = [f["mode"] for f in failures if (f["position"] - 1) // _BATCH == index and f["mode"] != UNCLASSIFIED]
        seen.update(modes)
        results.append((index + 1 in alerted, any(seen[m] >= Thresholds().alert_on_recurring_issues for m in modes)))
    return results
