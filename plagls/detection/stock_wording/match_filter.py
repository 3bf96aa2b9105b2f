"""Decides whether stock wording explains a match. docs/stock-wording.md describes the rules."""

from typing import NamedTuple

from plagls.analysis.segmentation import HAS_DIGIT, TokenSequence
from plagls.core.arrays import sort_distinct
from plagls.core.findings import FindingCode, Match
from plagls.core.generational_cache import GenerationalCache
from plagls.core.spans import Span
from plagls.detection.stock_wording.evidence import Evidence, measure_evidence
from plagls.detection.stock_wording.passage_pair import CONTEXT_TOKENS, PassagePair, align_passages
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText

# A match is stock wording if it meets all three limits. They were chosen on the tuning examples of
# tests/stock_wording and on 1,194 matches of copied or edited sentences from one half of MICUSP,
# of which 3 have less than 70 specific bits.
_MAX_SPECIFIC_BITS = 60.0  # about five content words
_MAX_SPECIFIC_FRACTION = 0.6  # of the shared bits: the discount must be the cause
_MIN_STOCK_FRACTION = 0.4  # of the total bits, so that a paraphrase with a name in it is kept
# In Chinese and Japanese, a mostly shared passage needs this much even without stock wording. Of
# 484 matches of copied Chinese news sentences (NTREX-128), only 12 headings have less.
_MIN_SEGMENTED_SPECIFIC_BITS = 50.0
_MIN_SEGMENTED_SHARED_FRACTION = 0.6  # of the total bits
_MAX_STOCK_DISTINCT_WORDS = 160  # a match with more is kept without being measured
_SOURCE_CONTEXT_CHARS = 600


def is_stock_match(
    text: MaskedText, tokens: TokenSequence, match: Match, reader: IndexReader
) -> bool:
    """Return whether `match` shares too little with its source apart from stock wording.

    `text` and `tokens` need only cover a few sentences on each side of `match`.
    """
    if not (pair := _align_match(text, tokens, match, reader)):
        return False
    return _is_stock_evidence(measure_evidence(pair, match.source.metadata.title), pair.language)


class _StockMatchKey(NamedTuple):
    text: MaskedText
    token_flags: bytes
    match: Match

    def __hash__(self) -> int:
        return hash(self.token_flags)


class StockMatchCache(GenerationalCache[_StockMatchKey, bool]):
    """For one index. An entry stays valid while edits are outside its match's context tokens."""

    def is_stock_match(
        self, text: MaskedText, tokens: TokenSequence, match: Match, reader: IndexReader
    ) -> bool:
        token_range = tokens.find_range(match.span)
        # One more token on each side includes the punctuation around the context.
        first, last = token_range.start - CONTEXT_TOKENS - 1, token_range.stop + CONTEXT_TOKENS
        start = int(tokens.starts[first]) if first >= 0 else 0
        end = int(tokens.ends[last]) if last < len(tokens) else len(text.masked)
        tokens = tokens[max(first, 0) : last + 1].shift_by(-start)
        key = _StockMatchKey(
            text.get_slice(start, end), tokens.flags.tobytes(), match.shift_by(-start)
        )
        return self.get_or_compute(key, is_stock_match, key.text, tokens, key.match, reader)


def _align_match(
    text: MaskedText, tokens: TokenSequence, match: Match, reader: IndexReader
) -> PassagePair | None:
    """Return None if `match` cannot be stock wording."""
    match_tokens = tokens[tokens.find_range(match.span)]
    distinct_word_count = len(
        sort_distinct(match_tokens.hashes[match_tokens.flags & HAS_DIGIT == 0])
    )
    if match.code is FindingCode.TRANSLATED or distinct_word_count > _MAX_STOCK_DISTINCT_WORDS:
        return None
    doc_id = reader.find_doc_id(match.source.path or "")
    if doc_id is None or not len(match_tokens):
        return None
    source_span = match.source.span
    start = max(0, source_span.start - _SOURCE_CONTEXT_CHARS)
    source_text = reader.read_masked_text(
        doc_id, Span(start, source_span.end + _SOURCE_CONTEXT_CHARS)
    )
    return align_passages(
        text, tokens, match.span, source_text, source_span.shift_by(-start), start == 0
    )


def _is_stock_evidence(evidence: Evidence, language: str) -> bool:
    total_bits, stock_bits, shared_bits, specific_bits = evidence
    # The lexical detector counts characters, so it accepts too short a passage in these languages.
    if (
        language in ("zh", "ja")
        and shared_bits >= _MIN_SEGMENTED_SHARED_FRACTION * total_bits
        and specific_bits < _MIN_SEGMENTED_SPECIFIC_BITS
    ):
        return True
    return (
        specific_bits < _MAX_SPECIFIC_BITS
        and specific_bits <= _MAX_SPECIFIC_FRACTION * shared_bits
        and stock_bits >= _MIN_STOCK_FRACTION * total_bits
    )
