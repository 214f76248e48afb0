"""Fits the shipped model of pushback to all labelled turns: `python -m benchmarks.train_pushback`.

It needs the public sets in RETRO_DATA, the corpora in RETRO_CORPORA, and the default embedding model.
"""

import csv
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut

from benchmarks.quality.common import data_folder
from benchmarks.synthetic_pushback import Labelled, synthetic_turns
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.history.evidence.follow_ups import follow_ups
from retro_pipeline.language.pushback.features import (
    BUCKETS,
    Features,
    context_features,
    turn_features,
    word_bucket,
    words_of,
)
from retro_pipeline.language.pushback.model import KINDS, THEMES, WEIGHTS_FILE, PushbackModel
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext

_OUR_LABELS = Path(__file__).parent / "quality/data/pushback_labels.csv"
_FEWEST_TURNS = 3  # that have a feature, or it gets no weight
_SMOOTHING = 5
_DECIMALS = 2  # of a weight; more would only make the file larger
_DIRECTIONS = 64  # of meaning, kept of the words' vectors
_MEANING_WEIGHT = 1.2
_embedder = cache(OnnxEmbedder)
_vectors: dict[str, NDArray[np.float32]] = {}


@dataclass(frozen=True)
class _Settings:
    looseness: float  # the inverse of the penalty on weights
    synthetic_weight: float  # of a synthetic row, where a real one has 1
    contrast: float  # how much less the features that divide the real turns are penalised


_IN_CONTEXT, _ALONE, _CLASSES = _Settings(0.8, 0.3, 1.3), _Settings(2, 2, 0.3), _Settings(2, 0.5, 0.7)


def labelled_turns(data: Path | None) -> list[Labelled]:
    """Empty without the public labels or the corpora."""
    if not (data and (corpora := os.environ.get("RETRO_CORPORA"))):
        return []
    labels: dict[tuple[str, str, int], tuple[dict[str, str], str]] = {}
    for split, path in (("dev", _OUR_LABELS), ("test", data / "labelled/pushback/labels.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            labels |= {
                (row["corpus"], row["session_id"], int(row["line"])): (row, split) for row in csv.DictReader(file)
            }
    found = []
    for corpus in sorted({corpus for corpus, _, _ in labels}):
        for path in sorted(Path(corpora, corpus, "transcripts").rglob("*.jsonl")):
            conversation = transcripts.read(path, ReadContext()).conversation
            for follow_up in follow_ups(conversation.events, has_begun=True) if conversation else ():
                if label := labels.get((corpus, path.stem.removeprefix("rollout-"), follow_up.line)):
                    found.append(Labelled(corpus, follow_up, label[0]["kind"], label[0]["theme"], label[1]))
    return found


@dataclass(frozen=True)
class _Rows:
    """Turns to learn from. `meanings` has a vector for the bucket of each known word."""

    features: sparse.csr_array
    is_real: NDArray[np.bool_]
    meanings: sparse.csr_array

    def only(self, chosen: NDArray[np.bool_]) -> "_Rows":
        return _Rows(self.features[chosen], self.is_real[chosen], self.meanings)

    def scores(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(self.features @ weights[:-1] + weights[-1])


def fit(real_turns: Sequence[Labelled]) -> PushbackModel:
    """Learns from these and from the synthetic turns that are not held out."""
    turns = [*real_turns, *synthetic_turns("dev")]
    said = [turn.follow_up for turn in turns]
    alone = _Rows(_matrix(turn_features(said)), np.arange(len(turns)) < len(real_turns), _meanings(turns))
    whole = _Rows(alone.features + _matrix(context_features(said)), alone.is_real, alone.meanings)
    truth = np.array([turn.is_pushback for turn in turns])
    corpora, kinds, themes = (np.array([getattr(one, name) for one in turns]) for name in ("corpus", "kind", "theme"))

    # Each corpus is scored by a model that has not seen it, as the shipped one will not have seen a user's.
    unseen = np.zeros((2, len(turns)))
    for _, held in LeaveOneGroupOut().split(real_turns, groups=corpora[alone.is_real]):
        seen = corpora != corpora[held[0]]
        for scores, rows, settings in zip(unseen, (alone, whole), (_ALONE, _IN_CONTEXT), strict=True):
            scores[held] = rows.scores(_regression(rows.only(seen), truth[seen], settings))[held]
    unseen, real_truth = unseen[:, alone.is_real], truth[alone.is_real]

    by_itself, in_context = _regression(alone, truth, _ALONE), _regression(whole, truth, _IN_CONTEXT)
    pushbacks = whole.only(truth)
    return PushbackModel(
        in_context=_compact([_calibrated(in_context, unseen[1], real_truth)]),
        alone=_compact([_calibrated(by_itself, unseen[0], real_truth)]),
        kind=_compact([_regression(pushbacks, kinds[truth] == one, _CLASSES) for one in KINDS]),
        theme=_compact([_regression(pushbacks, themes[truth] == one, _CLASSES) for one in THEMES]),
    )


def _matrix(features: Features) -> sparse.csr_array:
    matrix = sparse.csr_array(tuple(features), shape=(len(features.starts) - 1, BUCKETS))
    matrix.sum_duplicates()
    return matrix


def _meanings(turns: Sequence[Labelled]) -> sparse.csr_array:
    """Returns short vectors, by bucket, for the English words that either side wrote around at least two turns."""
    texts = (" ".join([turn.follow_up.text[:800], *turn.follow_up.replies[:2]])[:1500] for turn in turns)
    counts = Counter(word for text in texts for word in set(words_of(text)))
    # Of words that share a bucket, the commonest comes last and keeps it.
    ranked = sorted((count, word) for word, count in counts.items() if count > 1 and word.isascii())
    words = {word_bucket(word): word for _, word in ranked}
    if new := [word for word in words.values() if word not in _vectors]:
        _vectors.update(zip(new, _embedder().embed(new), strict=True))
    vectors = np.array([_vectors[word] for word in words.values()], np.float64)
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -_DIRECTIONS:]
    vectors *= _MEANING_WEIGHT / np.linalg.norm(vectors, axis=1, keepdims=True)
    places = np.repeat(list(words), _DIRECTIONS), np.tile(np.arange(_DIRECTIONS), len(words))
    return sparse.csr_array((vectors.ravel(), places), shape=(BUCKETS, _DIRECTIONS))


def _regression(rows: _Rows, truth: NDArray[np.bool_], settings: _Settings) -> NDArray[np.float64]:
    """Fits features scaled by their naive Bayes log ratios, and the sum of the words' vectors.

    Both are folded into the weights, so a word gets weight from those of like meaning and no vector is shipped.
    """
    present, share = (rows.features > 0).astype(np.float32), truth[rows.is_real].mean()
    used = np.flatnonzero(present.sum(axis=0) >= _FEWEST_TURNS)
    with_it, without = ((rows.is_real & side) @ present for side in (truth, ~truth))
    ratio = (with_it[used] / max(share, 0.01) + _SMOOTHING) / (without[used] / (1 - share) + _SMOOTHING)
    scale = 0.6 + settings.contrast * np.abs(np.log(ratio))
    # The last column takes up that synthetic turns are pushback more often, and is then dropped.
    parts = [rows.features[:, used] @ sparse.diags_array(scale), rows.features @ rows.meanings, ~rows.is_real[:, None]]
    design = sparse.csr_matrix(sparse.hstack(parts))
    design.indices, design.indptr = design.indices.astype(np.int32), design.indptr.astype(np.int32)
    regression = LogisticRegression(
        C=settings.looseness, solver="liblinear", dual=True, tol=0.05, intercept_scaling=3, max_iter=500, random_state=0
    ).fit(design, truth, np.where(rows.is_real, 1, settings.synthetic_weight))
    of_features, of_meanings = np.split(regression.coef_[0, :-1], [len(used)])
    weights = np.append(rows.meanings @ of_meanings, regression.intercept_[0])
    weights[used] += of_features * scale
    return weights


def _calibrated(
    weights: NDArray[np.float64], scores: NDArray[np.float64], truth: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Folds Platt's scaling of the scores into the weights."""
    platt = LogisticRegression(C=100).fit(scores[:, None], truth)
    scaled: NDArray[np.float64] = weights * platt.coef_[0, 0]
    scaled[-1] += platt.intercept_[0]
    return scaled


def _compact(weights: Sequence[NDArray[np.float64]]) -> NDArray[np.float16]:
    return (np.array(weights).round(_DECIMALS) + 0.0).astype(np.float16)  # the sum leaves no negative zero


def main() -> None:
    if not (turns := labelled_turns(data_folder())):
        sys.exit("Set RETRO_DATA to the public sets' folder, and RETRO_CORPORA to that of the corpora.")
    fit(turns).save(WEIGHTS_FILE)
    print(f"Wrote {WEIGHTS_FILE}, from {len(turns):,} turns.")


if __name__ == "__main__":
    main()
