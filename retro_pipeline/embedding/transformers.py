"""Any model that sentence-transformers can load. Needs the [models] extra."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.errors import RetroError
from retro_pipeline.embedding.hub import announce_download, cached_file, download_failure

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


class HubModel:
    """A model in a folder or on the hub. It is downloaded at once if need be, and otherwise loaded on first use."""

    def __init__(self, class_name: str, name: str, default_owner: str, offline: bool) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            raise RetroError(
                f"The policy asks for {name} on sentence-transformers, which is not installed. "
                "Install retro-pipeline with its [models] extra, or remove `embedding` from the policy."
            )
        folder = Path(name).expanduser()
        self._class_name = class_name
        self._location = str(folder) if folder.is_dir() else name if "/" in name else f"{default_owner}/{name}"
        self._model: Any = None
        if not folder.is_dir() and not self._is_cached():
            announce_download(self._location, offline)
            try:
                self._model = self._load(local_files_only=False)
            except Exception as error:  # see hub.fetch_files
                raise download_failure(error) from error

    @property
    def loaded(self) -> Any:
        if self._model is None:
            try:
                self._model = self._load(local_files_only=True)
            except (OSError, ValueError) as error:
                raise RetroError(f"The model {self._location} cannot be loaded: {error}") from None
        return self._model

    def _is_cached(self) -> bool:
        try:
            return any(cached_file(self._location, weights) for weights in _WEIGHTS)
        except ValueError as error:  # not a valid name on the hub
            raise download_failure(error) from error

    def _load(self, local_files_only: bool) -> Any:
        import sentence_transformers
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        model_class = getattr(sentence_transformers, self._class_name)
        return model_class(self._location, device="cpu", local_files_only=local_files_only)


class TransformersEmbedder:
    def __init__(self, name: str, offline: bool = False) -> None:
        self.name = name
        self._model = HubModel("SentenceTransformer", name, "sentence-transformers", offline)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = self._model.loaded.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)
