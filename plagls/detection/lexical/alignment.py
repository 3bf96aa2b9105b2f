"""Extension: classifies the tokens of a candidate region, and decodes its borrowed passages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import detect_language
from plagls.analysis.segmentation import UNSPACED, TokenSequence
from plagls.analysis.terms import TermArrays, get_lexicon
from plagls.core.spans import Span
from plagls.detection.lexical.boundaries import MIN_PASSAGE_TOKENS, trim_chance_tokens, trim_passage
from plagls.detection.lexical.features import TokenFeatures, compute_features
from plagls.detection.lexical.sentence_classifier import relabel_sentences
from plagls.detection.lexical.sentence_features import compute_sentence_features
from plagls.detection.lexical.source_ranges import SourceRangeFinder
from plagls.detection.lexical.thresholds import LexicalThresholds
from plagls.detection.lexical.token_classifier import classify_tokens
from plagls.detection.stock_wording.short_passages import is_stock_phrase
from plagls.index.reader import Excerpt

# The tokens of an exact run of this length get at least this logit, whatever the classifier says.
_MIN_CERTAIN_RUN_WORDS = 16
_CERTAIN_LOGIT = 8.0
# Independent work by classmates scores about 0.55, and edited copies about 0.9.
_TYPICAL_SCORE = 0.75
_LOGITS_PER_SCORE_UNIT = 6.0


class RegionPassage(NamedTuple):
    """A borrowed passage. Its half-open token range counts from the start of its region."""

    start_token: int
    end_token: int
    source_span: Span
    score: float  # the fraction of its surprisal that the source shares
    is_summary: bool


class RegionFeatures(NamedTuple):
    tokens: TokenFeatures
    query_terms: TermArrays
    source_terms: TermArrays


class TokenLabels(NamedTuple):
    """The token classifier's decision. Each array has shape (query tokens,)."""

    is_in_passage: NDArray[np.bool_]
    is_stock_phrase: NDArray[np.bool_]


def extract_region_features(
    masked_text: str, tokens: TokenSequence, excerpt: Excerpt
) -> RegionFeatures:
    # Both sides use one lexicon, so a misdetected language cannot make equal words differ.
    lexicon = get_lexicon(detect_language(excerpt.tokens.hashes))
    query_terms = lexicon.get_terms(masked_text, tokens)
    source_terms = lexicon.get_terms(excerpt.text, excerpt.tokens)
    features = compute_features(tokens, query_terms, excerpt.tokens, source_terms)
    return RegionFeatures(features, query_terms, source_terms)


def align_region(
    masked_text: str, tokens: TokenSequence, excerpt: Excerpt, thresholds: LexicalThresholds
) -> list[RegionPassage]:
    """Return the passages of `tokens`, a region of `masked_text`, that come from `excerpt`."""
    features, terms, source_terms = extract_region_features(masked_text, tokens, excerpt)
    logits, summary_logits = classify_tokens(features)
    labels = label_tokens(features, terms, logits, thresholds)
    # Sentences are only judged next to a passage, so they never make a region's first finding.
    if not labels.is_in_passage.any():
        return []
    sentences = compute_sentence_features(
        features, terms, source_terms, logits, labels.is_in_passage
    )
    is_borrowed = relabel_sentences(features, sentences, labels.is_in_passage, thresholds)
    locator = SourceRangeFinder(
        features, sentences, logits[features.query_length :] > thresholds.min_token_logit
    )

    passages = []
    for token_range in _find_ranges(is_borrowed & ~labels.is_stock_phrase, 0):
        start, end = trim_chance_tokens(features, *token_range)
        if end - start < MIN_PASSAGE_TOKENS:
            continue
        is_new = not labels.is_in_passage[start:end].any()
        if is_new and is_stock_phrase(features, terms, slice(start, end)):
            continue
        is_verbatim = (features.run_lengths[start:end] >= MIN_PASSAGE_TOKENS).all()
        is_summary = bool(not is_verbatim and summary_logits[start:end].mean() > 0)
        for part in locator.locate_passage(start, end):
            source_span = excerpt.tokens.get_span(excerpt.text, part.source_start, part.source_end)
            source_span = source_span.shift_by(excerpt.offset)
            score = _compute_score(features, terms, slice(part.start, part.end))
            passages.append(RegionPassage(part.start, part.end, source_span, score, is_summary))
    return passages


def label_tokens(
    features: TokenFeatures,
    terms: TermArrays,
    logits: NDArray[np.float32],
    thresholds: LexicalThresholds,
) -> TokenLabels:
    """Decode the token classifier's `logits` into passages that have enough evidence."""
    query_length = features.query_length
    tokens_per_word = np.where(features.flags & UNSPACED, 2, 1)
    is_certain = features.run_lengths >= tokens_per_word * _MIN_CERTAIN_RUN_WORDS
    logits = np.where(is_certain, np.maximum(logits, _CERTAIN_LOGIT), logits)
    is_borrowed = logits[:query_length] > thresholds.min_token_logit
    is_confident = logits >= thresholds.min_passage_logit

    labels = TokenLabels(*np.zeros((2, query_length), np.bool_))
    for token_range in _find_ranges(is_borrowed, thresholds.max_gap_tokens):
        start, end = trim_passage(features, is_confident, *token_range)
        if end - start < MIN_PASSAGE_TOKENS:
            continue
        score = _compute_score(features, terms, slice(start, end))
        top_logit = np.sort(logits[start:end])[-MIN_PASSAGE_TOKENS:].mean()
        passage_logit = top_logit + _LOGITS_PER_SCORE_UNIT * (score - _TYPICAL_SCORE)
        if passage_logit < thresholds.min_passage_logit:
            continue
        if is_stock_phrase(features, terms, slice(start, end)):
            labels.is_stock_phrase[start:end] = True
        else:
            labels.is_in_passage[start:end] = True
    return labels


def _compute_score(features: TokenFeatures, terms: TermArrays, token_range: slice) -> float:
    is_supported = features.support_bits[token_range] > 0
    is_supported |= features.run_lengths[token_range] > 0
    is_supported &= features.aligned_indices[token_range] >= features.query_length
    surprisal_bits = terms.surprisal_bits[token_range]
    return float(surprisal_bits[is_supported].sum() / surprisal_bits.sum())


def _find_ranges(mask: NDArray[np.bool_], max_gap: int) -> list[tuple[int, int]]:
    """Return the half-open ranges of True in `mask`, merged across gaps of up to `max_gap`."""
    indices = np.flatnonzero(mask)
    if not indices.size:
        return []
    breaks = np.flatnonzero(np.diff(indices) > max_gap + 1)
    firsts = [indices[0], *indices[breaks + 1]]
    lasts = [*indices[breaks], indices[-1]]
    return [(int(first), int(last) + 1) for first, last in zip(firsts, lasts, strict=True)]
