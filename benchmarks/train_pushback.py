"""Fits the shipped model of pushback to all labelled turns: `python -m benchmarks.train_pushback`.

It needs the public sets in RETRO_DATA and the corpora in RETRO_CORPORA.
"""

import csv
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut

from benchmarks.quality.common import data_folder
from retro_pipeline.history.evidence.follow_ups import follow_ups
from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.features import BUCKETS, feature_matrix
from retro_pipeline.language.pushback.model import KINDS, THEMES, WEIGHTS_FILE, PushbackModel
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext

_OUR_LABELS = Path(__file__).parent / "quality/data/pushback_labels.csv"
_FEWEST_TURNS = 3  # that have a feature, or it gets no weight
_SMOOTHING = 5
_DECIMALS = 2  # of a weight; more would only make the file larger


@dataclass(frozen=True)
class Labelled:
    corpus: str
    follow_up: FollowUp
    kind: str
    theme: str
    split: str  # dev for our labels, test for the public ones

    @property
    def is_pushback(self) -> bool:
        return self.kind in KINDS


def labelled_turns(data: Path | None) -> list[Labelled]:
    """Empty without the public labels or the corpora."""
    if not (data and (corpora := os.environ.get("RETRO_CORPORA"))):
        return []
    labels = {}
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


def fit(turns: Sequence[Labelled], features: sparse.csr_array) -> PushbackModel:
    """`features` has a row for each turn."""
    is_pushback = np.array([turn.is_pushback for turn in turns])
    kinds, themes = (np.array([getattr(turn, name) for turn in turns])[is_pushback] for name in ("kind", "theme"))
    return PushbackModel(
        pushback=_calibrated(features, is_pushback, [turn.corpus for turn in turns])[None],
        kind=np.array([_one_against_the_rest(features[is_pushback], kinds == one) for one in KINDS]),
        theme=np.array([_one_against_the_rest(features[is_pushback], themes == one) for one in THEMES]),
    )


def _calibrated(features: sparse.csr_array, truth: NDArray[np.bool_], corpora: Sequence[str]) -> NDArray[np.float16]:
    """Platt's scaling, on each corpus's scores from a model that has not seen it, as it will not have seen a user's."""
    scores = np.zeros(len(truth))
    for seen, unseen in LeaveOneGroupOut().split(truth, groups=corpora):
        weights = _one_against_the_rest(features[seen], truth[seen]).astype(np.float32)
        scores[unseen] = features[unseen] @ weights[:-1] + weights[-1]
    platt = LogisticRegression(C=100).fit(scores[:, None], truth)
    weights = _one_against_the_rest(features, truth) * platt.coef_[0, 0]
    weights[-1] += platt.intercept_[0]
    return weights.round(_DECIMALS).astype(np.float16)


def _one_against_the_rest(features: sparse.csr_array, truth: NDArray[np.bool_]) -> NDArray[np.float16]:
    """A logistic regression on features scaled by their naive Bayes log ratios. The scale is then folded in."""
    present, share = (features > 0).astype(np.float32), truth.mean()
    with_it, without = present[truth].sum(axis=0), present[~truth].sum(axis=0)
    used = np.flatnonzero(with_it + without >= _FEWEST_TURNS)
    ratio = (with_it[used] / share + _SMOOTHING) / (without[used] / (1 - share) + _SMOOTHING)
    scale = 0.25 + 1.5 * np.abs(np.log(ratio))
    scaled = sparse.csr_matrix(features[:, used] @ sparse.diags_array(scale))
    scaled.indices, scaled.indptr = scaled.indices.astype(np.int32), scaled.indptr.astype(np.int32)
    regression = LogisticRegression(solver="liblinear", intercept_scaling=3).fit(scaled, truth)
    weights = np.zeros(BUCKETS + 1, np.float16)
    weights[used], weights[-1] = (regression.coef_[0] * scale).round(_DECIMALS), regression.intercept_[0]
    return weights


def main() -> None:
    if not (turns := labelled_turns(data_folder())):
        sys.exit("Set RETRO_DATA to the public sets' folder, and RETRO_CORPORA to that of the corpora.")
    fit(turns, feature_matrix([turn.follow_up for turn in turns])).save(WEIGHTS_FILE)
    print(f"Wrote {WEIGHTS_FILE}, from {len(turns):,} turns.")


if __name__ == "__main__":
    main()
