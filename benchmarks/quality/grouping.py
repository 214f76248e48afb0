"""How well failures are grouped into patterns, beside two clusterings that see all the texts at once."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.quality.common import Record, labelled, out_of, scratch
from benchmarks.results import Table
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.records.policy import DEFAULT_MODEL

_SHUFFLES = 5
_MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
_PAIRS_PER_HISTORY = 20


def measure(data: Path | None, split: str) -> Iterator[Table]:
    if data:
        yield _reflections(data, split)
        yield _two_languages(data, split)


def first_reflections(data: Path, split: str) -> list[Record]:
    """The first of each task and run. Two belong together if they are on the same task."""
    firsts: dict[tuple[str, str], Record] = {}
    for row in labelled(data, "reflexion/reflections.jsonl", split):
        firsts.setdefault((row["task"], row["run"]), row)
    return list(firsts.values())


def pairwise_scores(groups: Sequence[Hashable], truth: Sequence[Hashable]) -> tuple[float, float, float]:
    """Precision, recall and F1 over pairs of texts."""

    def pairs(labels: Iterable[Hashable]) -> int:
        return sum(count * (count - 1) // 2 for count in Counter(labels).values())

    right, given, true = pairs(zip(groups, truth, strict=True)), pairs(groups), pairs(truth)
    return right / max(1, given), right / true, 2 * right / (given + true)


def _as_history(texts: Iterable[str]) -> list[Record]:
    # Two a session, so that all of them stay within the look-back. The mode is stated to spare the classifier.
    failures = [{"description": text, "mode": "logic_error"} for text in texts]
    return [{"failures": failures[start : start + 2]} for start in range(0, len(failures), 2)]


def _reflections(data: Path, split: str) -> Table:
    rows = first_reflections(data, split)
    texts, tasks = [row["text_masked"] for row in rows], [row["task"] for row in rows]
    ours = []
    with scratch() as project:
        for order in (rows, *(random.Random(seed).sample(rows, len(rows)) for seed in range(_SHUFFLES))):
            (failures,) = project.analyse(_as_history(row["text_masked"] for row in order), "failures")
            ours.append(pairwise_scores([one["pattern_id"] for one in failures], [row["task"] for row in order]))

    vectors = OnnxEmbedder().embed(texts)
    found = HDBSCAN(min_cluster_size=2, copy=True).fit_predict(vectors)
    weights = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)
    distances = 1 - (vectors @ vectors.T + (weights @ weights.T).toarray()) / 2
    linkages = (
        AgglomerativeClustering(None, metric="precomputed", linkage="average", distance_threshold=cut)
        for cut in np.arange(0.3, 0.7, 0.02)
    )
    best = max((pairwise_scores(one.fit_predict(distances), tasks) for one in linkages), key=lambda scores: scores[2])
    results = [
        ["Ours, in the file's order", *ours[0]],
        [f"Ours, mean of {_SHUFFLES} shuffles", *np.mean(ours[1:], axis=0).tolist()],
        ["HDBSCAN on embeddings", *pairwise_scores([g if g >= 0 else -1 - n for n, g in enumerate(found)], tasks)],
        ["Embeddings and TF-IDF, average linkage, best cut in hindsight", *best],
    ]
    return Table(
        f"Grouping: {len(rows)} Reflexion reflections, by pairs", ["Method", "Precision", "Recall", "F1"], results
    )


def _two_languages(data: Path, split: str) -> Table:
    pairs = labelled(data, "pyright_en_ja/pairs.jsonl", split)
    pairs = random.Random(0).sample(pairs, 10 * _PAIRS_PER_HISTORY)
    rows = []
    for model in (_MULTILINGUAL, DEFAULT_MODEL):
        joined, misled = [], []
        with scratch(f"embedding:\n  model: {model}") as project:
            for start in range(0, len(pairs), _PAIRS_PER_HISTORY):
                own = pairs[start : start + _PAIRS_PER_HISTORY]
                (failures,) = project.analyse(_as_history(one[key] for key in ("en", "ja") for one in own), "failures")
                ids = [failure["pattern_id"] for failure in failures]
                for english, japanese in zip(ids[: len(own)], ids[len(own) :], strict=True):
                    joined.append(japanese == english)
                    misled.append(japanese != english and japanese in ids[: len(own)])
        rows.append([model, out_of(joined), out_of(misled)])
    title = f"Grouping: Pyright messages in Japanese, after {_PAIRS_PER_HISTORY} in English"
    return Table(title, ["Model", "Joins its translation", "Joins another message"], rows)
