"""The references' bags of words, cached by content. They contain hashes and offsets, never text."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.detection.baselines.bag_of_words import (
    HASHED_COLUMN_COUNT,
    Bags,
    CorpusBags,
    concatenate_bags,
)
from plagls.index.artifact_cache import ArrayCache
from plagls.index.reader import IndexReader

_VERSION = 1  # increment when sentences, chunks, their words or the arrays change
_CSR_ARRAY_NAMES = ("data", "indices", "indptr")


def load_reference_bags(
    index: IndexReader,
    method: str,
    parameters: str,
    compute_bags: Callable[[str, TokenSequence], Bags],
) -> CorpusBags:
    """Return the bags of every document in `index`. Only those that are not cached are computed.

    `parameters` identifies the settings that `compute_bags` depends on.
    """
    cache = ArrayCache(index.get_artifact_path(f"{method}/references"), f"{_VERSION} {parameters}")
    parts = []
    for doc_id, document in enumerate(index.documents):
        if cached := cache.load_arrays(document.digest):
            matrix = cached["data"], cached["indices"], cached["indptr"]
            bags = Bags(
                cached["spans"],
                csr_array(matrix, shape=(len(cached["spans"]), HASHED_COLUMN_COUNT)),
            )
        else:
            text = index.read_document(doc_id).text.masked
            bags = compute_bags(text, analyze_text(text))
            weights = {name: getattr(bags.weights, name) for name in _CSR_ARRAY_NAMES}
            cache.save_arrays(document.digest, {"spans": bags.spans, **weights})
        parts.append(bags)
    bag_counts = np.array([len(part.spans) for part in parts], np.intp)
    return CorpusBags(*concatenate_bags(parts), np.arange(len(parts)).repeat(bag_counts))
