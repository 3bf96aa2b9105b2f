"""Sentences as unit term-frequency vectors."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from plagls.analysis.language_detection import get_multilingual_stop_set
from plagls.analysis.segmentation import TokenSequence
from plagls.analysis.tokenizer import HASH_MULTIPLIER
from plagls.core.arrays import IndexArray
from plagls.detection.baselines.bag_of_words import Bags, count_terms


def build_sentence_vectors(tokens: TokenSequence) -> Bags:
    """Return one unit vector for each sentence that has a content word.

    The stop list is multilingual, so that a vector does not depend on the detected language.
    """
    bounds = tokens.get_sentence_bounds()
    spans = np.stack((tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1]), axis=1)
    sentence_indices = np.repeat(np.arange(len(spans)), np.diff(bounds))
    is_content_word = ~get_multilingual_stop_set().contains(tokens.hashes)
    bags = count_terms(spans, sentence_indices[is_content_word], tokens.hashes[is_content_word])
    counts = bags.weights.data
    indptr = bags.weights.indptr
    counts /= np.repeat(np.sqrt(np.add.reduceat(counts**2, indptr[:-1])), np.diff(indptr))
    return bags


def compute_row_cosines(
    query_vectors: csr_array[np.float32],
    query_indices: IndexArray,
    source_vectors: csr_array[np.float32],
    source_indices: IndexArray,
) -> NDArray[np.float64]:
    """Return the cosine of rows `query_indices[i]` and `source_indices[i]`, for each i."""
    products = (
        query_vectors[query_indices]
        .multiply(source_vectors[source_indices])
        .sum(axis=1, dtype=np.float64)
    )
    # Rounded, so that floating-point error cannot put a cosine above a threshold that it equals.
    return np.asarray(products).round(6)


def compute_fingerprints(vectors: csr_array[np.float32]) -> NDArray[np.int64]:
    """Return a 20-bit hash of the terms of each row."""
    term_hashes = vectors.indices.astype(np.uint64) * HASH_MULTIPLIER
    return (np.add.reduceat(term_hashes, vectors.indptr[:-1]) >> np.uint64(44)).view(np.int64)
