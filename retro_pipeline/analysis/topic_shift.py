"""Has the work moved to other topics? A permutation test in which whole sessions change places."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.terms import stem, terms
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.records.results import TopicShift

EARLIER_SESSIONS = 30
_PERMUTATIONS = 499
_LEVEL = 0.01


def find_topic_shift(earlier: Sequence[str], latest: Sequence[str], embed: Embed) -> TopicShift | None:
    """Tests whether the latest sessions are about other topics than the earlier ones.

    Each text is one session's goal. The statistic is the distance between the two groups' mean vectors.
    """
    if len(earlier) < 10 or len(latest) < 3:
        return None
    vectors = embed([*earlier, *latest])
    contrasts = _contrasts(len(earlier), len(latest))
    distances = ((contrasts @ (vectors @ vectors.T)) * contrasts).sum(axis=1)
    p_value = float(np.mean(distances >= distances[0] - 1e-6))
    return TopicShift(round(p_value, 3), len(earlier), _new_words(earlier, latest)) if p_value <= _LEVEL else None


@cache
def _contrasts(earlier: int, latest: int) -> NDArray[np.float64]:
    """Returns the true split as weights, then shuffles of it. A fixed seed makes the answer repeatable."""
    true_split = np.repeat([-1 / earlier, 1 / latest], [earlier, latest])
    shuffles = np.random.default_rng(0).permuted(np.tile(true_split, (_PERMUTATIONS, 1)), axis=1)
    return np.vstack([true_split, shuffles])


def _new_words(earlier: Sequence[str], latest: Sequence[str]) -> list[str]:
    before, now = (Counter(term for text in texts for term in terms(text)) for texts in (earlier, latest))
    spelling = {stem(word): word.lower() for text in reversed(latest) for word in re.findall(r"\w{3,}", text)}
    gains = {term: count / len(latest) - before[term] / len(earlier) for term, count in now.items() if count > 1}
    return [
        spelling[term] for term in sorted(gains, key=lambda t: -gains[t]) if gains[term] > 0.3 and term in spelling
    ][:5]
