"""Embeds texts on spare cores while other steps run, so that their vectors are there when a later step asks."""

import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.embedder import Embedder, choose_embedder
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.records.policy import Embedding

# Fewer are as quickly embedded when they are asked for. More would only wait in memory.
_FEWEST_TEXTS, _MOST_TEXTS, _TEXTS_A_TASK = 100, 100_000, 64
_LONG_QUEUE = 2000  # texts


class EmbedAhead:
    def __init__(self, settings: Embedding, offline: bool) -> None:
        self._settings, self._offline = settings, offline
        self._pool = ThreadPoolExecutor(1, initializer=_yield_to_the_run)
        self._under_way: dict[str, tuple[Future[NDArray[np.float32]], int]] = {}
        self._loading: Future[NDArray[np.float32]] | None = None

    @cached_property
    def embedder(self) -> Embedder:
        return choose_embedder(self._settings, self._offline)

    def begin(self, texts: Iterable[str]) -> None:
        """Starts embedding the texts in the background.

        Call it only if a model is known to be needed, since it may download one.
        """
        new = [text for text in dict.fromkeys(texts) if text not in self._under_way]
        if len(new) < _FEWEST_TEXTS or not isinstance(self.embedder, OnnxEmbedder):
            return  # the other back ends are not safe to call from two threads
        self.load()
        new = sorted(new[: _MOST_TEXTS - len(self._under_way)], key=len)
        for start in range(0, len(new), _TEXTS_A_TASK):
            task = self._pool.submit(self.embedder.embed, part := new[start : start + _TEXTS_A_TASK])
            self._under_way |= {text: (task, row) for row, text in enumerate(part)}

    def is_in_a_long_queue(self, text: str) -> bool:
        """Tells whether the text is best left to the step that needs it, so that those in between need not wait."""
        return len(self._under_way) >= _LONG_QUEUE and text in self._under_way

    def load(self) -> None:
        """Starts loading the model in the background, for texts that are not known yet."""
        if not self._loading and isinstance(self.embedder, OnnxEmbedder):
            self._loading = self._pool.submit(self.embedder.embed, [""])

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        wait([self._loading] if self._loading else [])
        begun = {text: self._under_way.pop(text) for text in texts if text in self._under_way}
        # A task that has not begun may stand behind many others, so its texts are embedded here.
        vectors = {text: task.result()[row] for text, (task, row) in begun.items() if not task.cancel()}
        if rest := [text for text in texts if text not in vectors]:
            vectors.update(zip(rest, self.embedder.embed(rest), strict=True))
        return [vectors[text] for text in texts]

    def stop(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _yield_to_the_run() -> None:
    if sys.platform == "linux":  # elsewhere this would lower the whole process, and not one thread
        os.nice(10)
