"""Synthetic histories that are large."""

import random

from benchmarks.quality.common import Record
from retro_pipeline.simulation.texts import ONE_OFF_FAILURES, TOPICS

_LESSONS = 10_000


def many_lessons(chance: random.Random) -> list[Record]:
    """Words follow Zipf's law, so that common ones have long lists in the index. A number keeps each lesson apart."""
    sentences = [*ONE_OFF_FAILURES, *(text for topic in TOPICS for text in topic.learnings)]
    words = list(dict.fromkeys(" ".join(sentences).lower().split()))
    words += ["".join(chance.choices("bdfgklmnprstvaeiou", k=7)) for _ in range(8000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [f"{' '.join(chance.choices(words, weights, k=22))} {number}" for number in range(_LESSONS)]
    return [
        {"learnings": [{"insight": text, "confidence": 0.9} for text in texts[start : start + 5]]}
        for start in range(0, _LESSONS, 5)
    ]
