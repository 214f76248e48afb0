"""The model of pushback: three logistic regressions on the same features. `benchmarks/train_pushback.py` fits them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.features import feature_matrix

KINDS = ("correction", "failure_report", "omission", "review_finding")
THEMES = ("bug", "complexity", "incomplete", "instruction", "misread", "overreach", "workflow", "wrong_claim")
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
# Probabilities, set on the tuning labels: the first for the best F1, the second for quotes that are nearly all real.
PUSHBACK_FROM, QUOTABLE_FROM = 0.3, 0.8


@dataclass(frozen=True)
class Estimate:
    """`kind` and `theme` are the likeliest ones if the turn is pushback."""

    probability: float
    kind: str
    theme: str

    @property
    def is_pushback(self) -> bool:
        return self.probability >= PUSHBACK_FROM

    @property
    def is_quotable(self) -> bool:
        return self.probability >= QUOTABLE_FROM


@dataclass(frozen=True)
class PushbackModel:
    """Each array has a row per outcome, with a weight per bucket and then the intercept."""

    pushback: NDArray[np.float16]
    kind: NDArray[np.float16]
    theme: NDArray[np.float16]

    def estimate(self, follow_ups: Sequence[FollowUp]) -> list[Estimate]:
        features = feature_matrix(follow_ups)
        pushback, kind, theme = (
            features @ weights[:, :-1].T.astype(np.float32) + weights[:, -1]
            for weights in (self.pushback, self.kind, self.theme)
        )
        likeliest = zip(expit(pushback[:, 0]), kind.argmax(axis=1), theme.argmax(axis=1), strict=True)
        return [Estimate(round(float(chance), 4), KINDS[one], THEMES[other]) for chance, one, other in likeliest]

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))


@cache
def shipped_model() -> PushbackModel:
    with np.load(WEIGHTS_FILE) as arrays:
        return PushbackModel(**arrays)
