"""Splits a text into chunks of similar length, each represented as a set of terms."""

import re

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import detect_language, get_stop_set
from plagls.analysis.segmentation import TokenSequence
from plagls.analysis.terms import get_lexicon
from plagls.config.search_baselines import ChunkSettings
from plagls.core.arrays import concatenate_ranges
from plagls.detection.baselines.bag_of_words import Bags, count_terms

_MAX_EXTENSION_CHARS = 100  # some scripts have no spaces at which a chunk could end


def _compile_chunk_pattern(size: int) -> re.Pattern[str]:
    """Match `size` characters and the rest of the last word. A whitespace run counts as one."""
    return re.compile(rf"\S(?:\S|\s+){{0,{size - 1}}}\S{{0,{_MAX_EXTENSION_CHARS}}}")


def find_chunk_spans(text: str, size: int, overlap: bool) -> NDArray[np.intp]:
    """Return (chunks, 2) sorted character ranges. `overlap` adds chunks shifted by `size / 2`."""
    pattern = _compile_chunk_pattern(size)
    spans = [chunk.span() for chunk in pattern.finditer(text)]
    if (
        overlap
        and len(spans) > 1
        and (half_chunk := _compile_chunk_pattern(size // 2).search(text))
    ):
        spans = sorted(
            {*spans, *(chunk.span() for chunk in pattern.finditer(text, half_chunk.end()))}
        )
    return np.array(spans, np.intp).reshape(-1, 2)


def build_chunk_sets(text: str, tokens: TokenSequence, options: ChunkSettings) -> Bags:
    """Return binary bags without stop words. A span runs from the first token to the last."""
    language = detect_language(tokens.hashes)
    terms = tokens.hashes
    if options.stemming:
        terms = get_lexicon(language).get_terms(text, tokens).stems.view(np.uint64)
    token_ranges = tokens.starts.searchsorted(find_chunk_spans(text, options.size, options.overlap))
    token_starts, token_ends = token_ranges[token_ranges[:, 0] < token_ranges[:, 1]].T
    chunk_indices = np.repeat(np.arange(len(token_starts)), token_ends - token_starts)
    token_indices = concatenate_ranges(token_starts, token_ends - token_starts)
    is_content_word = ~get_stop_set(language).contains(tokens.hashes)[token_indices]
    spans = np.stack((tokens.starts[token_starts], tokens.ends[token_ends - 1]), axis=1)
    bags = count_terms(spans, chunk_indices[is_content_word], terms[token_indices[is_content_word]])
    bags.weights.data[:] = 1
    return bags
