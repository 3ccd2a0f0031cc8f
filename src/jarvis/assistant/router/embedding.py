"""The sentence embedding model, on onnxruntime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

_MOST_TOKENS = 40
_BATCH = 64


class Embedder:
    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(folder / "model_quantized.onnx"), options)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return a unit vector for each text. Texts of the same length are run together, so none is padded."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        vectors: dict[int, Floats] = {}
        for length in set(map(len, tokens)):
            alike = [index for index, ids in enumerate(tokens) if len(ids) == length]
            for batch in (alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH)):
                ids = np.array([tokens[index] for index in batch], np.int64)
                given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                vectors.update(zip(batch, self._session.run(None, given)[0].mean(axis=1), strict=True))
        stacked = np.stack([vectors[index] for index in range(len(texts))])
        unit: Floats = stacked / np.linalg.norm(stacked, axis=1, keepdims=True)
        return unit
