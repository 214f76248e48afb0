"""Any model that sentence-transformers can load. Needs the [models] extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.hub import announce_download, cached_file, download_failure

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


class TransformersEmbedder:
    def __init__(self, name: str, offline: bool = False) -> None:
        self.name = name
        folder = Path(name).expanduser()
        self._location = str(folder) if folder.is_dir() else name if "/" in name else f"sentence-transformers/{name}"
        self._model: Any = None
        if not folder.is_dir() and not self._is_cached():
            announce_download(self._location, offline)
            try:
                self._model = self._load(local_files_only=False)
            except Exception as error:  # see hub.fetch_files
                raise download_failure(error) from error

    def _is_cached(self) -> bool:
        try:
            return any(cached_file(self._location, weights) for weights in _WEIGHTS)
        except ValueError as error:  # not a valid name on the hub
            raise download_failure(error) from error

    def _load(self, local_files_only: bool) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()  # type: ignore[no-untyped-call]
        return SentenceTransformer(self._location, device="cpu", local_files_only=local_files_only)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if self._model is None:
            self._model = self._load(local_files_only=True)
        vectors = self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)
