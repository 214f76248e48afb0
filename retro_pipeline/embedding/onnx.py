"""The default model on ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.hub import fetch_files
from retro_pipeline.records.policy import DEFAULT_MODEL

_REPOSITORY = f"Xenova/{DEFAULT_MODEL}"
_DIMENSIONS = 384
_MAX_TOKENS = 256  # as sentence-transformers sets it for this model
_TOKENS_PER_PASS, _MOST_THREADS = 512, 8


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
        # Or importing it writes a device id into the home folder, and starts an uploader.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # a plan for each length of text takes 50 MB more, and saves no time
        options.intra_op_num_threads = 1  # a pass for each core is faster than all cores on one pass
        return onnxruntime.InferenceSession(str(self._model_file), options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        # Texts of one length go together: no padding to compute, and none to change a vector.
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        passes = [
            rows[start : start + _TOKENS_PER_PASS // length]
            for length, rows in by_length.items()
            for start in range(0, len(rows), _TOKENS_PER_PASS // length)
        ]
        session, vectors = self._session, np.zeros((len(texts), _DIMENSIONS), np.float32)

        def compute(rows: list[int]) -> None:
            ids = np.array([tokens[row] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            list(pool.map(compute, passes))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
