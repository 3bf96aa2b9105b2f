"""Encodes sentences as vectors, with a model that `onnx_export` has converted."""

import os
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

GRAPHS_FILE = "layers.msgpack"
TOKENS_FILE = "tokens.npy"
TOKENIZER_FILE = "tokenizer.json"
_MAX_WINDOW_TOKENS = 126  # plus two special tokens: the default model's training length
_MAX_CACHED_SENTENCES = 50_000  # about 35 MB with their texts

Vectors = NDArray[np.int8]  # (rows, width); only a row's direction is significant
SubwordIds = NDArray[np.int32]  # rows of the model's vocabulary


def quantize_rows(
    rows: NDArray[np.float32], max_code: int = 127
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return integer codes from `-max_code` to `max_code`, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), np.float32(1e-12)) / np.float32(max_code)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def compute_cosines(query_vectors: Vectors, source_vectors: Vectors) -> NDArray[np.float32]:
    """Return a (queries, sources) matrix.

    The dot products of int8 vectors are exact in float32, so summation order has no effect.
    """
    left, right = query_vectors.astype(np.float32), source_vectors.astype(np.float32)
    left_norms, right_norms = (np.sqrt(np.einsum("ij,ij->i", v, v)) for v in (left, right))
    cosines: NDArray[np.float32] = left @ right.T / np.maximum(left_norms[:, None] * right_norms, 1)
    return cosines


class SentenceEncoder:
    """Thread-safe. Inference runs on the calling thread."""

    def __init__(self, model_directory: Path) -> None:
        # ONNX Runtime sends telemetry unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The fused layer normalisation takes four times as long as the unfused one.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # it would cache a plan for every sequence length
        self._layers = [
            onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            for graph in msgspec.msgpack.decode((model_directory / GRAPHS_FILE).read_bytes())
        ]
        self._tokenizer = Tokenizer.from_file(model_directory / TOKENIZER_FILE).compile()
        # A plain view of the mapping, because indexing an np.memmap has a high overhead.
        self._token_embeddings = np.asarray(np.load(model_directory / TOKENS_FILE, mmap_mode="r"))
        self._embed_cached = lru_cache(_MAX_CACHED_SENTENCES)(self.embed_text)

    def find_subwords(self, text: str) -> SubwordIds:
        """Return the distinct subwords of `text`, sorted, or the start token if it has none."""
        start_id, *token_ids, _ = self._tokenize_text(text)
        return np.array(sorted(set(token_ids or [start_id])), np.int32)

    def get_subword_vectors(self, subword_ids: SubwordIds) -> Vectors:
        """Return the model's input embeddings, in which a subword is near its translations."""
        vectors: Vectors = self._token_embeddings["codes"][subword_ids]
        return vectors

    def compute_similarity(self, first_text: str, second_text: str) -> float:
        """Return the cosine of two texts' embeddings. Recent texts are not embedded again."""
        first, second = self._embed_cached(first_text), self._embed_cached(second_text)
        return float(compute_cosines(first, second)[0, 0])

    def embed_text(self, text: str) -> Vectors:
        """Run the transformer, and return one row.

        Texts are not batched: dynamic quantisation uses one scale for a whole tensor, so a text's
        vector would depend on the rest of its batch.
        """
        start_id, *token_ids, end_id = self._tokenize_text(text)
        window_count = len(token_ids) // _MAX_WINDOW_TOKENS + 1
        states = []
        for window in np.array_split(np.array(token_ids, np.intp), window_count):
            rows = self._token_embeddings[[start_id, *window, end_id]]
            state = (rows["codes"] * rows["scale"][:, None])[None]
            for layer in self._layers:
                state = layer.run(None, {"tokens": state})[0]
            states.append(state[0])
        return quantize_rows(np.vstack(states).sum(axis=0, keepdims=True))[0]

    def _tokenize_text(self, text: str) -> list[int]:
        """Return the ids of `text`, between those of the start and end tokens."""
        return list(self._tokenizer.encode(text, padding=None, truncation=None).ids)
