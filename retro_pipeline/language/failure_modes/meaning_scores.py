"""Scores how close the meaning of a text is to each mode's examples."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.embedding.word_overlap import WordOverlapEmbedder
from retro_pipeline.records.failure_modes import MODES, UNCLASSIFIED

_RIDGE = 3.0
_TERM_WEIGHT = 0.7


@cache
def examples() -> dict[str, str]:
    """Returns each example sentence with its mode."""
    modes = {}
    mode = UNCLASSIFIED
    for line in files(__package__).joinpath("examples.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            mode = line.strip("[]")
        elif line and not line.startswith("#"):
            modes[line] = mode
    return modes


def _features(texts: Sequence[str], embed: Embed) -> NDArray[np.float32]:
    """Returns each text's embedding joined with its term vector.

    The embedding alone takes any remark on tests for a flaky test.
    """
    return np.hstack([embed(texts), _TERM_WEIGHT * WordOverlapEmbedder().embed(texts)])


def meaning_scores(texts: Sequence[str], embed: Embed) -> list[NDArray[np.float64]]:
    """Returns for each text one score per mode, above zero where the mode fits better than `unclassified`.

    A ridge regression is fitted to the examples on the spot, so it suits whichever model `embed` uses.
    """
    known = _features(list(examples()), embed).astype(np.float64)
    centre = known.mean(axis=0)
    known -= centre
    targets = np.array([[mode == column for column in (*MODES, UNCLASSIFIED)] for mode in examples().values()], float)
    weights = known.T @ np.linalg.solve(known @ known.T + _RIDGE * np.eye(len(known)), targets)
    # Row by row: the rounding of a matrix product can depend on how many rows it has.
    fits = [(vector - centre) @ weights for vector in _features(texts, embed)]
    return [fit[:-1] - max(fit[-1], 0.0) for fit in fits]
