"""Our default embedder beside plain sentence-transformers, on the same texts and with both models loaded."""

import time
from collections.abc import Iterator
from statistics import median

from sentence_transformers import SentenceTransformer

from benchmarks.quality.common import data_folder, retrospections
from benchmarks.results import Table
from benchmarks.speed.varied import retrospection
from retro_pipeline.embedding.onnx import OnnxEmbedder

_TEXTS, _ROUNDS = 1000, 3


def _text_sets() -> dict[str, list[str]]:
    sets = {"Synthetic learnings": [retrospection(number) for number in range(_TEXTS)]}
    if data := data_folder():
        sets["Real learnings"] = retrospections(data, "go-cli") + retrospections(data, "mbpp-python")
    return {
        name: sorted({one["insight"] for record in records for one in record.get("learnings", ())})
        for name, records in sets.items()
    }


def measure() -> Iterator[Table]:
    ours, rows = OnnxEmbedder(), []
    peer = SentenceTransformer(f"sentence-transformers/{ours.name}", device="cpu")
    ways = (lambda texts: peer.encode(texts, normalize_embeddings=True), ours.embed)
    for name, texts in _text_sets().items():
        theirs, own = (embed(texts) for embed in ways)
        times: tuple[list[float], ...] = ([], [])
        for _ in range(_ROUNDS):
            for embed, taken in zip(ways, times, strict=True):
                began = time.perf_counter()
                embed(texts)
                taken.append((time.perf_counter() - began) * 1000 / len(texts))
        slow, fast = map(median, times)
        rows.append([f"{name} ({len(texts):,})", slow, fast, slow / fast, f"{(theirs * own).sum(axis=1).min():.6f}"])
    header = ["Texts", "sentence-transformers, ms a text", "Ours", "Times as fast", "Lowest cosine"]
    yield Table(f"Embedding: medians of {_ROUNDS}", header, rows)
