"""The paraphrase detector. It keeps no state, so its findings depend only on text and index."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import PARAGRAPH_START
from plagls.core.findings import Match
from plagls.core.spans import Span
from plagls.detection.detector import CostClass, Detection, Query
from plagls.detection.matching import build_match
from plagls.detection.paraphrase.network import classify_sentences, load_weights
from plagls.detection.paraphrase.passages import (
    MIN_PASSAGE_TOKENS,
    ParaphraseThresholds,
    ScoredSentence,
    select_passages,
)
from plagls.detection.paraphrase.regions import Region
from plagls.detection.paraphrase.search import AlignedRegion, DocumentSearch
from plagls.index.reader import Excerpt

# Receives the consecutive sentences of one region, and returns them with new logits.
type Rescorer = Callable[[Query, list[ScoredSentence]], list[ScoredSentence]]

_MIN_SCORED_LOGIT = -6.0  # a region whose every sentence is at most this is dropped
_MIN_VERBATIM_RUN_WORDS = 6
_MAX_VERBATIM_FRACTION = 0.5  # of a passage's characters, in such runs


@dataclass(frozen=True)
class ParaphraseDetector:
    thresholds: ParaphraseThresholds
    mask_excerpt: Callable[[Excerpt], Excerpt] | None = None  # hides a reference's template text
    rescore_region: Rescorer | None = None
    name = "paraphrase"
    cost = CostClass.DEFERRED
    uses_index = True

    def create_session(self) -> ParaphraseDetector:
        return self

    def detect(self, query: Query) -> Detection:
        regions = self.score_regions(query)
        if self.rescore_region:
            regions = (self.rescore_region(query, region) for region in regions)
        passages = select_passages((s for region in regions for s in region), self.thresholds)
        matches = (build_match(passage, query.tokens, query.reader) for passage in passages)
        return Detection(
            [replace(match, is_paraphrase=True) for match in matches if not _is_verbatim(match)]
        )

    def score_regions(self, query: Query) -> Iterator[list[ScoredSentence]]:
        """Yield the sentences of each region that passes the gate. Regions may overlap."""
        tokens = query.tokens
        if not len(tokens) or len(query.excluded_doc_ids) >= len(query.reader.documents):
            return
        is_token_matched = np.zeros(len(tokens), np.bool_)
        for match in query.prior_matches:
            is_token_matched[tokens.find_range(match.span)] = True
        if np.count_nonzero(~is_token_matched) < MIN_PASSAGE_TOKENS:
            return
        search = DocumentSearch(tokens, query.reader, query.excluded_doc_ids)
        if not (regions := search.find_regions(load_weights(), self.thresholds.min_gate_logit)):
            return
        is_matched = np.logical_or.reduceat(is_token_matched, search.sentence_bounds[:-1])
        paragraphs = (tokens.flags & PARAGRAPH_START).cumsum()[search.sentence_bounds[:-1]]
        for region in regions:
            if is_matched[region.start_sentence : region.end_sentence].all():
                continue
            if not (aligned := search.align_region(region, self.mask_excerpt)):
                continue
            # Matched sentences are left out, or they would be evidence against their neighbours.
            is_scored = ~is_matched[region.start_sentence + aligned.query.words.sentence_indices]
            if not is_scored.any():
                continue
            logits = np.full(len(is_scored), _MIN_SCORED_LOGIT)
            logits[is_scored] = classify_sentences(aligned.features.select_sentences(is_scored))
            if logits.max() > _MIN_SCORED_LOGIT:
                yield _list_sentences(
                    query,
                    search.sentence_bounds,
                    region,
                    aligned,
                    logits.tolist(),
                    paragraphs,
                    is_matched,
                )


def _is_verbatim(match: Match) -> bool:
    """The lexical detector has already judged such a passage, which may be a long name."""
    run_chars = sum(
        run.span.end - run.span.start
        for run in match.runs
        if run.word_count >= _MIN_VERBATIM_RUN_WORDS
    )
    return run_chars > _MAX_VERBATIM_FRACTION * (match.span.end - match.span.start)


def _list_sentences(
    query: Query,
    bounds: NDArray[np.intp],
    region: Region,
    aligned: AlignedRegion,
    logits: Sequence[float],
    paragraphs: NDArray[np.integer],
    is_matched: NDArray[np.bool_],
) -> list[ScoredSentence]:
    """`bounds`, `paragraphs` and `is_matched` cover the sentences of the whole document."""
    excerpt, source, alignment = aligned.excerpt, aligned.source, aligned.alignment
    indices = (region.start_sentence + aligned.query.words.sentence_indices).tolist()
    next_indices = [*indices[1:], region.end_sentence]
    sentences = []
    for row, (index, next_index) in enumerate(zip(indices, next_indices, strict=True)):
        column = alignment.best_sources[row]
        source_index = source.words.sentence_indices[column]
        source_range = source.sentence_bounds[source_index : source_index + 2].tolist()
        sentences.append(
            ScoredSentence(
                query.tokens.get_span(query.text.masked, *bounds[index : index + 2].tolist()),
                region.doc_id,
                excerpt.tokens.get_span(excerpt.text, *source_range).shift_by(excerpt.offset),
                logits[row],
                max(float(alignment.scores[row, column]), 0),
                Span(int(bounds[index]), int(bounds[next_index])),
                int(paragraphs[index]),
                bool(is_matched[index]),
            )
        )
    return sentences
