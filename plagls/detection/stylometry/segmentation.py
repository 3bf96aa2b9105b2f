"""Locates passages by other authors: scores every window of chunks, decodes, and explains."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from plagls.analysis.segmentation import TokenSequence
from plagls.config import Sensitivity
from plagls.core.arrays import IndexArray
from plagls.core.generational_cache import GenerationalCache
from plagls.core.spans import Span
from plagls.core.style_evidence import MarkerRateDifference, SegmentEvidence, StyleMarker
from plagls.detection.style_report import StyleCurve, StyleReport, create_style_finding
from plagls.detection.stylometry.ablation import AblationEffects, measure_effects
from plagls.detection.stylometry.decoding import compute_chunk_log_odds, find_passages
from plagls.detection.stylometry.measurements import (
    measure_differences,
    measure_vocabulary_overlap,
)
from plagls.detection.stylometry.model import StyleModel, compute_window_features, load_model
from plagls.detection.stylometry.ngram_counts import Float32Array
from plagls.detection.stylometry.preprocessing import AuthoredText, extract_authored_text
from plagls.detection.stylometry.windows import CandidateWindows, list_windows
from plagls.parsing.document import MaskedText

# docs/accuracy.md has the recall and false positive rate of each threshold.
LOG_ODDS_THRESHOLDS: dict[Sensitivity, float] = {"low": 3.5, "normal": 2.0, "high": -1.0}
MIN_AUTHORED_TOKENS = 200
MIN_PASSAGE_TOKENS = 20
MIN_LONG_TEXT_TOKENS = 4000  # such a text is also searched in page-sized chunks
MIN_LONG_PASSAGE_TOKENS = 900  # in that search
_MAX_BLOCK_CHUNKS = 128  # a longer text is scored in blocks, each against the text around it
_CONTEXT_CHUNKS = 32  # on each side of a block
_TRAINED_TEXT_TOKENS = 6000
_LENGTH_PENALTY = 1.0  # for longer texts: one book's pages vary more than the model expects
_SCORE_SCALE_LOG_ODDS = 2.0  # gives a finding a score of 0.73
_MIN_EFFECT_LOG_ODDS = 0.05  # a difference with less effect is not part of the explanation
_MAX_ABLATED_MARKERS = 6
_MIN_SPLIT_GAP_TOKENS = 20  # a finding does not continue across this much excluded text

type _BlockKey = tuple[bytes, int, int, int]  # the context's digest; start, end and `min_tokens`
type _AblationKey = tuple[_BlockKey, int, tuple[StyleMarker | None, ...]]


@dataclass(frozen=True, slots=True)
class _ScoredBlock:
    key: _BlockKey
    context: AuthoredText
    windows: CandidateWindows  # in the chunks of `context`
    log_odds: Float32Array  # (windows,) without the prior
    text_chunk_ids: IndexArray  # (context chunks + 1,) each bound, in the whole text's chunks

    def get_text_windows(self) -> CandidateWindows:
        return CandidateWindows(*(self.text_chunk_ids[bounds] for bounds in self.windows))


def compute_prior_log_odds(token_count: int) -> float:
    """Return the prior of one window. It falls with `token_count`, as there are more windows."""
    excess_ratio = max(1, token_count / _TRAINED_TEXT_TOKENS)
    return -math.log(token_count / 10) - _LENGTH_PENALTY * math.log(excess_ratio)


def _split_into_blocks(text: AuthoredText) -> list[tuple[int, int]]:
    if text.chunk_count <= _MAX_BLOCK_CHUNKS:
        return [(0, text.chunk_count)]
    ranges = pairwise(text.find_chunk_boundaries(_CONTEXT_CHUNKS).tolist())
    starts = [start for low, high in ranges for start in range(low, high, _MAX_BLOCK_CHUNKS)]
    return list(pairwise([*starts, text.chunk_count]))


def _score_block(
    text: AuthoredText, start: int, end: int, min_tokens: int, model: StyleModel
) -> tuple[CandidateWindows, Float32Array]:
    windows = list_windows(text, start, end, min_tokens)
    features = compute_window_features(text, windows, model.background, model.representation)
    return windows, model.compute_log_odds(features)


def _find_best_window(blocks: list[_ScoredBlock], passage: Span) -> tuple[_ScoredBlock, int]:
    """Return the block and the index of the most likely window that overlaps `passage`."""
    candidates = []
    for block in blocks:
        starts, ends = block.get_text_windows()
        indices = np.flatnonzero((starts < passage.end) & (ends > passage.start))
        if indices.size:
            candidates.append((block, int(indices[block.log_odds[indices].argmax()])))
    return max(candidates, key=lambda candidate: candidate[0].log_odds[candidate[1]])


def _split_at_gaps(text: AuthoredText, passage: Span) -> list[tuple[int, int]]:
    """Return the document's token ranges in `passage`, without long quotations and the like."""
    indices = text.token_indices[text.chunk_bounds[passage.start] : text.chunk_bounds[passage.end]]
    parts = np.split(indices, np.flatnonzero(np.diff(indices) > _MIN_SPLIT_GAP_TOKENS) + 1)
    min_tokens = min(MIN_PASSAGE_TOKENS, max(map(len, parts)))
    return [(int(part[0]), int(part[-1]) + 1) for part in parts if len(part) >= min_tokens]


class SegmentRule:
    """The default style rule. It caches the block scores and ablations of the previous text."""

    def __init__(self, model: StyleModel | None = None) -> None:
        self._model = model
        self._block_cache = GenerationalCache[_BlockKey, tuple[CandidateWindows, Float32Array]]()
        self._ablation_cache = GenerationalCache[_AblationKey, AblationEffects]()

    def analyze_style(
        self, text: MaskedText, tokens: TokenSequence, sensitivity: Sensitivity
    ) -> StyleReport:
        if len(tokens) < MIN_AUTHORED_TOKENS:
            return StyleReport()
        authored = extract_authored_text(text, tokens)
        if authored is None or authored.token_count < MIN_AUTHORED_TOKENS:
            return StyleReport()
        model = self._model or load_model()
        self._block_cache.advance_generation()
        self._ablation_cache.advance_generation()
        blocks = self._score_blocks(authored, model)
        windows = CandidateWindows(*np.hstack([block.get_text_windows() for block in blocks]))
        if not windows.starts.size:
            return StyleReport()
        scores = np.concatenate([block.log_odds for block in blocks], dtype=np.float64)
        scores += compute_prior_log_odds(authored.token_count)
        log_odds = compute_chunk_log_odds(windows, scores, authored.chunk_count)
        threshold = LOG_ODDS_THRESHOLDS[sensitivity]
        findings = []
        for passage in find_passages(log_odds, authored.chunk_bounds, threshold):
            evidence = self._explain_passage(text, tokens, authored, passage, blocks, model)
            peak = log_odds[passage.start : passage.end].max()
            score = 1 / (1 + math.exp(-peak / _SCORE_SCALE_LOG_ODDS))
            findings += [
                create_style_finding(tokens.get_span(text.masked, *token_range), score, evidence)
                for token_range in _split_at_gaps(authored, passage)
            ]
        starts = tokens.starts[authored.token_indices[authored.chunk_bounds[:-1]]]
        ends = tokens.ends[authored.token_indices[authored.chunk_bounds[1:] - 1]]
        curve = StyleCurve(starts, ends, log_odds, threshold, "log-odds of a second voice")
        return StyleReport(findings, curve=curve)

    def _score_blocks(self, text: AuthoredText, model: StyleModel) -> list[_ScoredBlock]:
        scales = [(text, MIN_PASSAGE_TOKENS)]
        if text.token_count >= MIN_LONG_TEXT_TOKENS:
            scales.append((text.merge_into_pages(), MIN_LONG_PASSAGE_TOKENS))
        blocks = []
        for scale, min_tokens in scales:
            chunk_ids = text.chunk_bounds.searchsorted(scale.chunk_bounds)
            for start, end in _split_into_blocks(scale):
                offset = max(0, start - _CONTEXT_CHUNKS)
                context = scale.slice_chunks(offset, min(scale.chunk_count, end + _CONTEXT_CHUNKS))
                limits = start - offset, end - offset, min_tokens
                key = context.compute_digest(), *limits
                scored = self._block_cache.get_or_compute(
                    key, _score_block, context, *limits, model
                )
                text_chunk_ids = chunk_ids[offset : offset + context.chunk_count + 1]
                blocks.append(_ScoredBlock(key, context, *scored, text_chunk_ids))
        return blocks

    def _explain_passage(
        self,
        text: MaskedText,
        tokens: TokenSequence,
        authored: AuthoredText,
        passage: Span,
        blocks: list[_ScoredBlock],
        model: StyleModel,
    ) -> SegmentEvidence:
        """Measure `passage` against the nearby text, and keep what its best window's score used."""
        context_start = max(0, passage.start - _MAX_BLOCK_CHUNKS)
        context_end = min(authored.chunk_count, passage.end + _MAX_BLOCK_CHUNKS)
        context = authored.slice_chunks(context_start, context_end)
        start, end = passage.shift_by(-context_start)
        in_passage = np.zeros(context.token_count, np.bool_)
        in_passage[context.chunk_bounds[start] : context.chunk_bounds[end]] = True
        differences = sorted(measure_differences(context, in_passage), key=lambda d: -d.z_score)
        differences = differences[:_MAX_ABLATED_MARKERS]

        block, window_index = _find_best_window(blocks, passage)
        markers = tuple(
            each.marker if isinstance(each, MarkerRateDifference) else None for each in differences
        )
        effects = self._ablation_cache.get_or_compute(
            (block.key, window_index, markers),
            measure_effects,
            block.context,
            block.windows,
            window_index,
            markers,
            model,
        )
        ranked = sorted(zip(effects.markers, differences, strict=True), key=lambda pair: -pair[0])

        def get_token_text(token_index: int) -> str:
            return text.masked[tokens.starts[token_index] : tokens.ends[token_index]]

        vocabulary = None
        if effects.wording >= _MIN_EFFECT_LOG_ODDS:
            vocabulary = measure_vocabulary_overlap(
                context, in_passage, model.background, get_token_text
            )
        return SegmentEvidence(
            tuple(difference for effect, difference in ranked if effect >= _MIN_EFFECT_LOG_ODDS),
            vocabulary,
            is_context_whole_document=context.chunk_count == authored.chunk_count,
        )
