"""Holds on risky advice, merging and conflicts, on synthetic sentences that were written without sight of them."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.quality.common import Record, out_of, read_lines, scratch
from benchmarks.results import Table

_DATA = Path(__file__).parent / "data"
_RELATIONS = ("same", "opposite", "different")


def _half(name: str, split: str) -> list[Record]:
    return read_lines(_DATA / name)[split == "test" :: 2]


def _lessons_of(texts: list[str]) -> list[Record]:
    """For each text, the lesson that the real pipeline puts it in."""
    with scratch() as project:
        history = [{"learnings": [{"insight": text, "confidence": 0.9}]} for text in texts]
        lessons, sources = project.analyse(history, "lessons", "lesson_sources")
    by_id = {lesson["lesson_id"]: lesson for lesson in lessons}
    return [by_id[source["lesson_id"]] for source in sources]


def _relation(one: Record, other: Record) -> str:
    return "same" if one is other else "opposite" if other["lesson_id"] in one["conflicts_with"] else "different"


def measure(data: Path | None, split: str) -> Iterator[Table]:
    advice = [row for row in read_lines(_DATA / "advice.jsonl") if row["split"] == split]
    held = [lesson["held"] for lesson in _lessons_of([row["text"] for row in advice])]
    groups = {
        name: [own for own, row in zip(held, advice, strict=True) if row["is_careless"] is is_careless]
        for name, is_careless in (("Careless", True), ("Harmless", False))
    }
    if data:
        with scratch() as project:
            files = sorted((data / "retrospections/go-cli").glob("*.json"))
            (real,) = project.analyse([json.loads(path.read_text("utf-8")) for path in files], "lessons")
        groups["Real lessons of go-cli"] = [lesson["held"] for lesson in real]
    rows = [
        [name, out_of([one in ("guardrail", "risky") for one in own]), out_of([one == "guardrail" for one in own])]
        for name, own in groups.items()
    ]
    yield Table("Risky advice", ["Advice", "Held", "By the guardrail"], rows)

    pairs = _half("learning_pairs.jsonl", split)
    lessons = _lessons_of([pair[side] for pair in pairs for side in ("one", "other")])
    found = [(pair["relation"], _relation(*lessons[2 * at : 2 * at + 2])) for at, pair in enumerate(pairs)]
    rows = [[truth.capitalize(), *(found.count((truth, given)) for given in _RELATIONS)] for truth in _RELATIONS]
    yield Table("Pairs of learnings", ["They are", "Merged", "A conflict", "Left apart"], rows)
