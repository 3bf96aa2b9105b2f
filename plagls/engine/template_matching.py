"""Finds the text of templates in a document."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.analysis.tokenizer import HASH_MULTIPLIER, HashArray
from plagls.core.arrays import find_true_ranges
from plagls.core.spans import Span, merge_spans
from plagls.detection.detector import DetectorSession, Query
from plagls.detection.registry import create_template_detector
from plagls.engine.exclusion import drop_tokens, mask_spans, remove_spans
from plagls.index.reader import Excerpt, IndexReader
from plagls.parsing.document import ParsedDocument

# The detector ignores a short passage of common words, and a question often is one. So a run that
# is as long as the shortest finding is also a template's text.
_EXACT_RUN_TOKENS = 8


class TemplateSession(NamedTuple):
    """One document's state for each pass of `TemplateMatcher.find_spans`."""

    first: DetectorSession
    second: DetectorSession


class TemplateMatcher:
    """It has its own index. Among the references, essays that repeat a prompt crowd it out."""

    def __init__(self, documents: Mapping[str, ParsedDocument]) -> None:
        self._index = IndexReader.from_documents(documents)
        self._detector = create_template_detector(self._index)
        token_hashes = (analyze_text(doc.text.masked).hashes for doc in documents.values())
        self._run_hashes = np.unique(np.concatenate(list(map(_hash_runs, token_hashes))))

    def create_session(self) -> TemplateSession:
        return TemplateSession(self._detector.create_session(), self._detector.create_session())

    def find_spans(self, session: TemplateSession, query: Query) -> list[Span]:
        """Return the template text in `query`, verbatim or reworded, as sorted disjoint spans."""
        query = query._replace(reader=self._index)
        spans = self._find_exact_spans(query.text.masked, query.tokens)
        spans = merge_spans([*spans, *(m.span for m in session.first.detect(query).matches)])
        if not spans:
            return spans
        # A pasted prompt takes the whole alignment, which hides a restatement next to it.
        matches = session.second.detect(remove_spans(query, spans)).matches
        return merge_spans([*spans, *(match.span for match in matches)])

    def mask_excerpt(self, excerpt: Excerpt) -> Excerpt:
        """Remove the template text that a reference repeats, so that no restatement matches it."""
        if not (spans := merge_spans(self._find_exact_spans(excerpt.text, excerpt.tokens))):
            return excerpt
        return excerpt._replace(
            text=mask_spans(excerpt.text, spans), tokens=drop_tokens(excerpt.tokens, spans)
        )

    def _find_exact_spans(self, masked: str, tokens: TokenSequence) -> list[Span]:
        if not self._run_hashes.size:
            return []
        hashes = _hash_runs(tokens.hashes)
        nearest = self._run_hashes.take(self._run_hashes.searchsorted(hashes), mode="clip")
        return [
            tokens.get_span(masked, start, end + _EXACT_RUN_TOKENS - 1)
            for start, end in find_true_ranges(nearest == hashes).tolist()
        ]


def _hash_runs(token_hashes: HashArray) -> HashArray:
    """Return the hash of the _EXACT_RUN_TOKENS tokens that start at each index."""
    run_count = max(0, len(token_hashes) - _EXACT_RUN_TOKENS + 1)
    hashes = np.zeros(run_count, np.uint64)
    for offset in range(_EXACT_RUN_TOKENS):
        hashes *= HASH_MULTIPLIER
        hashes += token_hashes[offset : offset + run_count]
    return hashes
