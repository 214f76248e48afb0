"""Names the failure mode of a text, from cues in its wording and, given a model, from its meaning."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.text import ends_of
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.language.failure_modes.cue_scores import cue_scores
from retro_pipeline.language.failure_modes.meaning_scores import meaning_scores
from retro_pipeline.records.failure_modes import MODES, UNCLASSIFIED

__all__ = ["classify_modes"]

_ENDS_OF_A_TEXT = 6000  # long output has its error at the start or at the end
_MAX_EMBEDDED_CHARACTERS = 800  # the vector of a longer text tells its topic, not what went wrong
_MEANING_WEIGHT = 9.0
_UNBACKED_DOUBT = 0.8
_MAX_OBJECTION = 1.0  # meaning can overrule a fair cue, but not a strong one
_MIN_SCORE = 1.5
_MIN_LEAD = 0.1


def classify_modes(texts: Sequence[str], embed: Embed | None = None) -> list[str]:
    """Returns one of `MODES` for each text, or `unclassified` where the evidence is weak or split.

    `embed` gives unit vectors. It is asked for a fixed set of examples on each call, so it should cache.
    """
    distinct = list(dict.fromkeys(texts))
    short = [text for text in distinct if text.strip() and len(text) <= _MAX_EMBEDDED_CHARACTERS]
    meanings = dict(zip(short, meaning_scores(short, embed), strict=True)) if embed is not None and short else {}
    modes = {text: _classify(text, meanings.get(text)) for text in distinct}
    return [modes[text] for text in texts]


def _classify(text: str, meaning: NDArray[np.float64] | None) -> str:
    scores = cue_scores(ends_of(text, _ENDS_OF_A_TEXT))
    if meaning is not None:
        # Likeness that no real cue backs is often a shared topic and no more.
        doubt = _UNBACKED_DOUBT * (scores < _MIN_SCORE)
        scores = scores + np.maximum(_MEANING_WEIGHT * meaning, -_MAX_OBJECTION) - doubt
    second, best = np.argsort(scores)[-2:]
    is_clear = scores[best] >= _MIN_SCORE and scores[best] - scores[second] >= _MIN_LEAD
    return MODES[int(best)] if is_clear else UNCLASSIFIED
