"""Synthetic histories that are large."""

import random
import re
from pathlib import Path

from benchmarks.quality.common import Record
from retro_pipeline.simulation.texts import ONE_OFF_FAILURES, TOPICS

_LESSONS = 10_000
# A UUID, or the id of a reply, request or tool call, up to its last four characters.
_ID = re.compile(rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{8}|\b(?:msg|req|toolu)_\w{12,}(?=\w{4}\b))\w{4}")
# A letter after each makes nearly every sentence new, so that no cache of texts serves a copy.
_COMMON_WORD = re.compile(rb" (?:the|to|an?|in|is|it|we|you|this|that|and|of|for) ")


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


def with_fresh_ids(content: bytes, copy: int) -> bytes:
    return _ID.sub(rb"\g<1>%04x" % copy, content)


def copy_transcripts(source: Path, target: Path, copies: int) -> list[Path]:
    """The same sessions several times over, each time with ids of their own and with other words for some."""
    written = []
    for path in sorted(source.rglob("*.jsonl")):
        content = path.read_bytes()
        for copy in range(copies):
            own = target / f"copy-{copy}" / with_fresh_ids(path.name.encode(), copy).decode()
            own.parent.mkdir(parents=True, exist_ok=True)
            own.write_bytes(_COMMON_WORD.sub(rb"\g<0>%c " % (ord("a") + copy), with_fresh_ids(content, copy)))
            written.append(own)
    return written
