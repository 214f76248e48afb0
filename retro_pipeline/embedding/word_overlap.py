"""The stand-in for a model that is not there: vectors whose cosine is the overlap of the texts' terms."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.terms import terms

WORD_OVERLAP = "word-overlap"
_DIMENSIONS = 1024


class WordOverlapEmbedder:
    name = WORD_OVERLAP

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.zeros((len(texts), _DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            for term, weight in terms(text).items():
                code = zlib.crc32(term.encode())
                # A sign from the hash makes collisions cancel out on average.
                vectors[row, code % _DIMENSIONS] += weight if code >> 31 else -weight
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors
