"""Finds the words to highlight in a passage that is shown next to its counterpart."""

from itertools import pairwise

import numpy as np

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.language_detection import get_multilingual_stop_set
from plagls.analysis.segmentation import analyze_text
from plagls.core.arrays import find_true_ranges
from plagls.core.spans import Span

type HighlightedText = list[tuple[str, bool]]  # fragments, each with whether it is shared


def find_shared_spans(text: str, other_text: str) -> list[Span]:
    """Return the spans of the content words and exact runs that `text` shares with `other_text`."""
    tokens = analyze_text(text)
    other_tokens = analyze_text(other_text)
    is_shared = np.isin(tokens.prefix_stems, other_tokens.prefix_stems)
    is_shared &= ~get_multilingual_stop_set().contains(tokens.hashes)
    for start, _, length in find_exact_runs(tokens.hashes, other_tokens.hashes):
        is_shared[start : start + length] = True
    starts, ends = find_true_ranges(is_shared).T
    return list(
        map(Span, tokens.starts[starts].tolist(), tokens.ends[ends - 1].tolist(), strict=True)
    )


def split_shared_fragments(text: str, other_text: str) -> HighlightedText:
    """Split all of `text` at the boundaries of `find_shared_spans`. No fragment is empty."""
    return split_fragments(text, find_shared_spans(text, other_text))


def split_fragments(text: str, marked_spans: list[Span]) -> HighlightedText:
    """Split all of `text` at the boundaries of `marked_spans`, which are sorted and disjoint."""
    offsets = [offset for span in marked_spans for offset in span]
    return [
        (text[start:end], index % 2 == 1)
        for index, (start, end) in enumerate(pairwise([0, *offsets, len(text)]))
        if start < end
    ]
