"""Retrieval, the gate and the features, for one version of a document."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plagls.analysis.language_detection import detect_language
from plagls.analysis.segmentation import TokenSequence
from plagls.detection.paraphrase.features import (
    Passage,
    RegionContext,
    RegionFeatures,
    compute_features,
)
from plagls.detection.paraphrase.network import compute_gate_logits
from plagls.detection.paraphrase.regions import (
    MAX_SENTENCE_TOKENS,
    Region,
    find_regions,
    get_sentence_bounds,
)
from plagls.detection.paraphrase.retrieval import MAX_QUERY_TOKENS, Anchors, find_anchors
from plagls.detection.paraphrase.similarity import (
    FloatArray,
    SentenceAlignment,
    align_sentences,
    extract_content_words,
    get_stems,
)
from plagls.detection.paraphrase.word_table import load_word_table
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import Excerpt, IndexReader

_NO_ANCHOR_LOGIT = -10.0


class AlignedRegion(NamedTuple):
    query: Passage
    source: Passage
    excerpt: Excerpt
    alignment: SentenceAlignment
    features: RegionFeatures


class DocumentSearch:
    """`tokens` must not be empty."""

    def __init__(
        self, tokens: TokenSequence, reader: IndexReader, excluded_doc_ids: DocIdSet
    ) -> None:
        self._tokens = tokens
        self._reader = reader
        self.sentence_bounds = bounds = get_sentence_bounds(tokens)
        batch_starts = np.arange(0, len(tokens), MAX_QUERY_TOKENS - MAX_SENTENCE_TOKENS)
        batch_bounds = sorted({*bounds.searchsorted(batch_starts).tolist(), len(bounds) - 1})
        anchor_batches, topic_batches = [], []
        for first, end in pairwise(batch_bounds):
            anchors, topic_bits = find_anchors(
                tokens[bounds[first] : bounds[end]],
                bounds[first : end + 1] - bounds[first],
                reader,
                excluded_doc_ids,
            )
            anchor_batches.append(
                anchors._replace(sentence_indices=anchors.sentence_indices + first)
            )
            topic_batches.append(topic_bits)
        self.anchors = Anchors(*map(np.concatenate, zip(*anchor_batches, strict=True)))
        self._topic_bits = np.concatenate(topic_batches)
        # Both are (sentences,), and `find_regions` fills the second.
        self._anchor_doc_ids = np.full(len(bounds) - 1, -1)
        self._anchor_doc_ids[self.anchors.sentence_indices] = self.anchors.doc_ids
        self._gate_logits = np.full(len(bounds) - 1, _NO_ANCHOR_LOGIT, np.float32)

    def find_regions(self, weights: Mapping[str, FloatArray], min_logit: float) -> list[Region]:
        """Return the regions around the anchors that the gate scores at `min_logit` or more."""
        logits = compute_gate_logits(weights, self.anchors.features)
        self._gate_logits[self.anchors.sentence_indices] = logits
        return find_regions(self.anchors, logits, min_logit, self.sentence_bounds)

    def align_region(
        self, region: Region, mask_excerpt: Callable[[Excerpt], Excerpt] | None = None
    ) -> AlignedRegion | None:
        """Return None unless both sides of `region` are English."""
        bounds = self.sentence_bounds[region.start_sentence : region.end_sentence + 1]
        token_range = slice(int(bounds[0]), int(bounds[-1]))
        if not (query := create_passage(self._tokens[token_range], bounds - bounds[0])):
            return None
        excerpt = self._reader.read_excerpt(region.doc_id, region.start_block, region.end_block)
        if mask_excerpt:
            excerpt = mask_excerpt(excerpt)
        if not (source := create_passage(excerpt.tokens)):
            return None
        sentence_range = slice(region.start_sentence, region.end_sentence)
        context = RegionContext(
            self._topic_bits[token_range],
            self._document_stems,
            self._anchor_doc_ids[sentence_range] == region.doc_id,
            self._gate_logits[sentence_range],
            self.anchors.features[region.best_anchor],
        )
        alignment = align_sentences(query.words, source.words)
        features = compute_features(query, source, alignment, context)
        return AlignedRegion(query, source, excerpt, alignment, features)

    @cached_property
    def _document_stems(self) -> np.typing.NDArray[np.int64]:
        return np.sort(get_stems(self._tokens, load_word_table().find_rows(self._tokens.hashes)))


def create_passage(
    tokens: TokenSequence, sentence_bounds: np.typing.NDArray[np.intp] | None = None
) -> Passage | None:
    """Return None unless `tokens` are English and have a content word."""
    if detect_language(tokens.hashes) != "en":
        return None
    if sentence_bounds is None:
        sentence_bounds = get_sentence_bounds(tokens)
    words = extract_content_words(tokens, sentence_bounds)
    return Passage(tokens, sentence_bounds, words) if len(words.stems) else None
