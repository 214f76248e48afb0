"""The model of pushback: logistic regressions on hashed features. `benchmarks/train_pushback.py` fits them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.features import Features, context_features, turn_features

KINDS = ("correction", "failure_report", "omission", "review_finding")
THEMES = ("bug", "complexity", "incomplete", "instruction", "misread", "overreach", "workflow", "wrong_claim")
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
# Probabilities, set on the tuning labels: the first for the best F1, the second for quotes that are nearly all real.
PUSHBACK_FROM, QUOTABLE_FROM = 0.33, 0.8
_LONGEST_BARE_REPLY = 25  # characters


@dataclass(frozen=True)
class Estimate:
    """Holds the model's judgement of one turn. `kind` and `theme` are the likeliest ones if the turn is pushback."""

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
    """Holds the model's weights.

    Each array has a row per outcome, with a weight per bucket and then the intercept. `in_context` judges a turn that
    the agent took up. Where its reply tells nothing, `alone` judges the turn by itself.
    """

    in_context: NDArray[np.float16]
    alone: NDArray[np.float16]
    kind: NDArray[np.float16]
    theme: NDArray[np.float16]

    def estimate(self, follow_ups: Sequence[FollowUp]) -> list[Estimate]:
        whole = own, _ = turn_features(follow_ups), context_features(follow_ups)
        in_context, kind, theme = (_scores(weights, *whole) for weights in (self.in_context, self.kind, self.theme))
        log_odds = np.where([*map(has_a_telling_reply, follow_ups)], in_context[0], _scores(self.alone, own)[0])
        likeliest = zip(np.exp(-np.logaddexp(0, -log_odds)), kind.argmax(axis=0), theme.argmax(axis=0), strict=True)
        return [Estimate(round(float(chance), 4), KINDS[one], THEMES[other]) for chance, one, other in likeliest]

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))


def has_a_telling_reply(follow_up: FollowUp) -> bool:
    return sum(map(len, follow_up.replies)) > _LONGEST_BARE_REPLY


def _scores(weights: NDArray[np.float16], *parts: Features) -> NDArray[np.float64]:
    """Returns a row per outcome and a column per turn."""
    sizes = [np.diff(one.starts) for one in parts]
    turns = np.concatenate([np.repeat(np.arange(len(own)), own) for own in sizes])
    terms = np.hstack([weights[:, one.buckets] * one.values for one in parts])
    return np.asarray([np.bincount(turns, own, minlength=len(sizes[0])) for own in terms] + weights[:, -1:])


@cache
def shipped_model() -> PushbackModel:
    with np.load(WEIGHTS_FILE) as arrays:
        return PushbackModel(**arrays)
