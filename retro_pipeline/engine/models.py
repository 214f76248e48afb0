"""The models that a run works with, and its cache of vectors."""

import logging
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.terms import is_unspaced
from retro_pipeline.core.text import digest
from retro_pipeline.embedding.ahead import EmbedAhead
from retro_pipeline.embedding.embedder import Embedder
from retro_pipeline.embedding.hub import ModelUnavailable
from retro_pipeline.embedding.word_overlap import WORD_OVERLAP, WordOverlapEmbedder
from retro_pipeline.language.constraints import contradicts
from retro_pipeline.language.nli import InferenceCheck
from retro_pipeline.language.opposites import are_opposed
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, Learning
from retro_pipeline.records.policy import DEFAULT_MODEL, Embedding
from retro_pipeline.records.preferences import Signal
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.store.store import Store

log = logging.getLogger(__name__)

_VECTORS_IN_MEMORY = 50_000
# Half precision moves a cosine by less than 0.001. Fresh vectors are rounded too, as if from the cache.
_STORED_AS = "<f2"


def has_prose(store: Store) -> bool:
    """Tells whether the store has texts that only an embedding model can compare.

    Tool errors are compared by their signatures, and the evidence analyst always says the same thing in the same words.
    """
    with store.joining_only(()):
        learning = store.first(Learning, origin="reported") or store.first(Learning, worded_by_model=True)
        told = (store.first(table) for table in (Entry, Signal, Instruction))
        return bool(learning or store.first(Failure, origin=["reported", "pushback"], signature=None) or any(told))


def text_hash(text: str) -> str:
    return digest(text, length=24)


class Models:
    def __init__(
        self,
        store: Store,
        settings: Embedding,
        offline: bool,
        on_the_side: bool = False,
        ahead: EmbedAhead | None = None,
    ) -> None:
        """`on_the_side` is for use outside a run: the store is only read, and may not hold the texts yet."""
        self._store, self._keeps_vectors = store, not on_the_side
        self._vectors: OrderedDict[str, NDArray[np.float32]] = OrderedDict()  # the last used comes last
        self._settings, self._offline = settings, offline
        self._ahead = ahead or EmbedAhead(settings, offline)
        self._is_needed = on_the_side or has_prose(store)

    @cached_property
    def _embedder(self) -> Embedder:
        return self._ahead.embedder if self._is_needed else WordOverlapEmbedder()

    @cached_property
    def _inference(self) -> InferenceCheck | None:
        if self._is_needed and (name := self._settings.contradiction_model):
            try:
                return InferenceCheck(name, self._offline)
            except ModelUnavailable as error:
                log.warning("%s is not available (%s). Checking by words.", name, error)
        return None

    @property
    def names(self) -> list[str]:
        return [model.name for model in (self._embedder, self._inference) if model]

    def contradicts(self, advice: str, rule: str) -> bool:
        return self._inference.contradicts(advice, rule) if self._inference else contradicts(advice, rule)

    def are_opposed(self, one: str, other: str) -> bool:
        return are_opposed(one, other) or bool(self._inference and self._inference.are_opposed(one, other))

    @property
    def knows_meaning(self) -> bool:
        return self._embedder.name != WORD_OVERLAP

    def understands(self, text: str) -> bool:
        """Tells whether the embedding model can read the text's language.

        The default model reads English only. One that the policy names is trusted to read its user's texts.
        """
        return self.knows_meaning and not (self._embedder.name == DEFAULT_MODEL and is_unspaced(text))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Returns one vector per text. Call it inside a transaction, or what it computes is not cached."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        self._hold(texts)
        return np.array([self._vectors[text] for text in texts])

    def expect(self, texts: Iterable[str]) -> None:
        """Prefetches the vectors of texts that `embed` will be given a few at a time.

        One query and full batches for the model cost less.
        """
        if self.knows_meaning:
            self._hold(texts)

    def _hold(self, texts: Iterable[str]) -> None:
        wanted = dict.fromkeys(texts)
        if missing := [text for text in wanted if text not in self._vectors]:
            found = self._stored_or_computed(missing) if self.knows_meaning else self._embedder.embed(missing)
            self._vectors.update(zip(missing, found, strict=True))
        for text in wanted:
            self._vectors.move_to_end(text)
        while len(self._vectors) > max(_VECTORS_IN_MEMORY, len(wanted)):
            self._vectors.popitem(last=False)

    def embed_queries(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Embeds search queries. It caches nothing, and works after the store is closed."""
        return self._embedder.embed(texts)

    def _stored_or_computed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        model, hashes = self._embedder.name, [*map(text_hash, texts)]
        stored = dict(self._store.values(StoredVector, "text_hash vector", model=model, text_hash=hashes))
        if new := {key: text for key, text in zip(hashes, texts, strict=True) if key not in stored}:
            vectors = self._ahead.embed(list(new.values()))
            stored |= {key: vector.astype(_STORED_AS).tobytes() for key, vector in zip(new, vectors, strict=True)}
            if self._keeps_vectors:
                self._store.insert([StoredVector(model=model, text_hash=key, vector=stored[key]) for key in new])
        return [np.frombuffer(stored[key], _STORED_AS).astype(np.float32) for key in hashes]
