"""What every back end provides, and the choice among them."""

import logging
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.hub import ModelUnavailable
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.embedding.transformers import TransformersEmbedder
from retro_pipeline.embedding.word_overlap import WordOverlapEmbedder
from retro_pipeline.records.policy import DEFAULT_MODEL, Embedding

log = logging.getLogger(__name__)

Embed = Callable[[Sequence[str]], NDArray[np.float32]]


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Returns one unit vector per text, as rows. A text's vector does not depend on the texts beside it."""


def model_name(settings: Embedding) -> str:
    return settings.model.removeprefix("sentence-transformers/")


def choose_embedder(settings: Embedding, offline: bool) -> Embedder:
    """Returns the policy's model, downloaded if need be, or word overlap if it is unavailable.

    The model loads on first use.
    """
    name = model_name(settings)
    try:
        if name == DEFAULT_MODEL and settings.backend == "auto":
            return OnnxEmbedder(offline)
        return TransformersEmbedder(name, offline)
    except ModelUnavailable as error:
        log.warning("The embedding model %s is not available (%s). Comparing texts by their words.", name, error)
        return WordOverlapEmbedder()
