"""The default model on ONNX Runtime."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.hub import fetch_files
from retro_pipeline.records.policy import DEFAULT_MODEL

_REPOSITORY = f"Xenova/{DEFAULT_MODEL}"
_DIMENSIONS = 384
_MAX_TOKENS = 256  # as sentence-transformers sets it for this model
_TOKENS_PER_PASS = 2048


class OnnxEmbedder:
    name = DEFAULT_MODEL

    def __init__(self, offline: bool = False) -> None:
        # Not the int8 file: it quantises per pass, so a text's vector would depend on its neighbours.
        self._model_file, self._tokenizer_file = fetch_files(
            _REPOSITORY, ["onnx/model.onnx", "tokenizer.json"], offline
        )

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._tokenizer_file))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Spinning threads would take the cores from the analysis that follows each pass.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(str(self._model_file), options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        # Texts of one length go together: no padding to compute, and none to change a vector.
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors = np.zeros((len(texts), _DIMENSIONS), np.float32)
        for length, rows in by_length.items():
            step = _TOKENS_PER_PASS // length
            for start in range(0, len(rows), step):
                part = rows[start : start + step]
                ids = np.array([tokens[row] for row in part], np.int64)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                vectors[part] = self._session.run(None, inputs)[0].mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
