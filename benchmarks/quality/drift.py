"""Drift alerts of the real pipeline, on healthy batches and on the same with unrelated learnings swapped in."""

import copy
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.quality.common import Record, Scratch, out_of, retrospections, scratch, unrelated_titles
from benchmarks.results import Table
from retro_pipeline.records.policy import Thresholds

_BATCH = 5
_FEWEST_LEARNINGS = 8
_DRAWS = {"go-cli": 30, "mbpp-python": 6}


def measure(data: Path | None, split: str) -> Iterator[Table]:
    if not data:
        return
    titles, rows = unrelated_titles(data, split), []
    for folder, draws in _DRAWS.items():
        history = retrospections(data, folder)
        with scratch() as project:
            healthy = _alerts(project, history, fewest_learnings=0)
            swapped = (_half_swapped(history, titles, random.Random(seed)) for seed in range(draws))
            planted = [batch for one in swapped for batch in _alerts(project, one, _FEWEST_LEARNINGS)]
        for name, batches in (("as it is", healthy), ("half the learnings swapped", planted)):
            rows.append([f"{folder}, {name}", *map(out_of, zip(*batches, strict=True))])
    yield Table("Drift: batches that alert", ["Batches", "Ours", "Baseline: 1 minus mean cosine"], rows)


def _alerts(project: Scratch, history: Sequence[Record], fewest_learnings: int) -> list[tuple[bool, bool]]:
    scores, alerts = project.analyse(history, "drift_scores", "alerts")
    alerted = {alert["batch_number"] for alert in alerts if alert["kind"] == "drift"}
    return [
        (row["batch_number"] in alerted, (row["raw_drift"] or 0) > Thresholds().alert_on_drift_score)
        for row in scores
        if row["learnings"] >= fewest_learnings
    ]


def _half_swapped(history: Sequence[Record], titles: Sequence[str], draw: random.Random) -> list[Record]:
    swapped = copy.deepcopy(list(history))
    for start in range(0, len(swapped), _BATCH):
        learnings = [learning for record in swapped[start : start + _BATCH] for learning in record["learnings"]]
        # Of an odd number, the smaller half.
        for learning in draw.sample(learnings, len(learnings) // 2):
            learning["insight"] = draw.choice(titles)
    return swapped
