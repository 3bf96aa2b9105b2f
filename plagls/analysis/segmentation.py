"""Token sequences, with sentence and paragraph boundaries.

Every flag depends only on nearby tokens, so an edit changes only the tokens around it.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis import char_folding as chars
from plagls.analysis.char_folding import CodePointArray, fold_text
from plagls.analysis.tokenizer import HashArray, HashedWordSet, tokenize_text
from plagls.core.arrays import interleave_arrays
from plagls.core.spans import Span, TextChange

# Token flags.
PARAGRAPH_START = 1 << 0  # starts a paragraph
SENTENCE_START = 1 << 1  # starts a sentence
AFTER_PUNCTUATION = 1 << 2  # follows a comma, bracket, period or terminator
JOINED = 1 << 3  # follows a hyphen or apostrophe, with no whitespace
CAPITALIZED = 1 << 4  # starts with an uppercase letter
HAS_DIGIT = 1 << 5  # contains a digit
OBFUSCATED = 1 << 6  # mixes Latin letters with homoglyphs or zero-width characters
UNSPACED = 1 << 7  # a character or syllable of a script without spaces

# A hard-wrapped line has a length in this range, so any other line ends a paragraph.
_MIN_WRAPPED_LINE_CHARS = 40
_MAX_WRAPPED_LINE_CHARS = 120
_PARAGRAPH_SEPARATOR = 0x2029
_CONTEXT_TOKENS = _MAX_WRAPPED_LINE_CHARS + 10  # no text further away affects a token's flags

_ABBREVIATIONS = """
    mr mrs ms dr prof st jr sr mt rev hon gen col lt sgt capt gov sen rep messrs mme mlle
    al vs cf ca pp vol vols ch chap sec fig figs eq eqs ed eds approx dept univ inc ltd co corp
    ibid viz resp jan feb apr aug sep sept oct nov dec bzw vgl usw ggf evtl nr hrsg abs sra dra
    pág núm sig dott dhr mevr blz bijv np tzn tzw ул стр рис проф
"""
_OPENING_PUNCTUATION = re.compile(r"[\"'‘“„«‹(\[¿¡「『]*\Z")
_CLOSING_PUNCTUATION = re.compile(
    r"[\u0300-\u036f]*(?:[)\]\"'’”»›%]*[.!?…؟。！？।]+[)\]\"'’”“»›」』]*)?"
)


@dataclass(frozen=True, slots=True)
class TokenSequence:
    """`Tokens` with their flags. Each array has shape (tokens,)."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    hashes: HashArray
    prefix_stems: HashArray
    flags: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, token_range: slice) -> TokenSequence:
        return TokenSequence(
            self.starts[token_range],
            self.ends[token_range],
            self.hashes[token_range],
            self.prefix_stems[token_range],
            self.flags[token_range],
        )

    def shift_by(self, delta: int) -> TokenSequence:
        return TokenSequence(
            self.starts + delta, self.ends + delta, self.hashes, self.prefix_stems, self.flags
        )

    def find_range(self, span: Span) -> slice:
        """Return the range of the tokens that start in `span`."""
        return slice(
            int(self.starts.searchsorted(span.start)), int(self.starts.searchsorted(span.end))
        )

    def count_words(self) -> int:
        """Count joined tokens once: "don't" and "well-known" are one word each."""
        return int(np.count_nonzero(self.flags & JOINED == 0))

    def get_sentence_bounds(self) -> NDArray[np.intp]:
        """Return (sentences + 1,): each sentence's first token index, then the token count."""
        is_bound = np.ones(len(self) + 1, np.bool_)
        is_bound[1:-1] = self.flags[1:] & SENTENCE_START
        return np.flatnonzero(is_bound)

    def get_span(self, text: str, start_index: int, end_index: int) -> Span:
        """Return the span in `text` of the tokens from `start_index` to the exclusive `end_index`.

        At a sentence boundary, the span includes the opening or closing punctuation.
        """
        start, end = int(self.starts[start_index]), int(self.ends[end_index - 1])
        if self.flags[start_index] & SENTENCE_START:
            min_start = max(start - 3, int(self.ends[start_index - 1]) + 1 if start_index else 0)
            if opening := _OPENING_PUNCTUATION.search(text, min(min_start, start), start):
                start = opening.start()
        ends_sentence = end_index == len(self) or self.flags[end_index] & SENTENCE_START
        if ends_sentence and (closing := _CLOSING_PUNCTUATION.match(text, end)):
            end = closing.end()
        return Span(start, end)


class _FlagTables(NamedTuple):
    """Token flags, indexed by a union of character classes."""

    by_gap: NDArray[np.uint8]  # the characters between the previous token and this one
    by_initial: NDArray[np.uint8]  # the token's first character
    by_body: NDArray[np.uint8]  # all of its characters


@cache
def _get_abbreviation_set() -> HashedWordSet:
    return HashedWordSet(_ABBREVIATIONS.split())


@cache
def _get_flag_tables() -> _FlagTables:
    classes = np.arange(1 << 16, dtype=np.uint16)

    def has_class(mask: int) -> NDArray[np.bool_]:
        return classes & mask > 0

    def build_table(masks_by_flag: dict[int, NDArray[np.bool_]]) -> NDArray[np.uint8]:
        table = np.zeros(len(classes), np.uint8)
        for flag, mask in masks_by_flag.items():
            np.bitwise_or(table, flag, out=table, where=mask)
        return table

    punctuation = chars.COMMA | chars.BRACKET | chars.PERIOD | chars.TERMINATOR
    gap_masks = {
        SENTENCE_START: has_class(chars.WIDE_TERMINATOR),
        AFTER_PUNCTUATION: has_class(punctuation),
        JOINED: has_class(chars.JOINER) & ~has_class(chars.WHITESPACE),
    }
    initial_masks = {CAPITALIZED: has_class(chars.UPPER), UNSPACED: has_class(chars.UNSPACED)}
    body_masks = {
        HAS_DIGIT: has_class(chars.DIGIT),
        OBFUSCATED: has_class(chars.LATIN) & has_class(chars.HOMOGLYPH | chars.INVISIBLE),
    }
    return _FlagTables(*map(build_table, (gap_masks, initial_masks, body_masks)))


def analyze_text(text: str) -> TokenSequence:
    """Tokenize `text`, and compute the flags of each token."""
    folded = fold_text(text)
    starts, ends, hashes, prefix_stems = tokenize_text(folded)
    if not starts.size:
        return TokenSequence(starts, ends, hashes, prefix_stems, np.zeros(0, np.uint8))
    classes = np.zeros(len(text) + 1, np.uint16)
    classes[:-1] = folded.char_classes
    unions = np.bitwise_or.reduceat(classes, interleave_arrays(starts, ends))  # token, gap, ...
    initial_classes = classes[starts]
    gap_classes = np.zeros(len(starts), np.uint16)
    # For an empty gap, reduceat returns the next character's classes.
    np.copyto(gap_classes[1:], unions[1:-1:2], where=starts[1:] > ends[:-1])

    tables = _get_flag_tables()
    flags = tables.by_gap.take(gap_classes)
    flags |= tables.by_initial.take(initial_classes)
    flags |= tables.by_body.take(unions[0::2])
    paragraph_starts = _find_paragraph_starts(folded.code_points, starts, initial_classes)
    flags[paragraph_starts] |= PARAGRAPH_START | SENTENCE_START
    candidates = (gap_classes & (chars.PERIOD | chars.TERMINATOR) > 0).nonzero()[0]
    previous = candidates - 1
    is_boundary = _is_sentence_boundary(
        gap_classes[candidates],
        initial_classes[candidates],
        (ends - starts)[previous],
        hashes[previous],
        initial_classes[previous],
    )
    flags[candidates[is_boundary]] |= SENTENCE_START
    return TokenSequence(starts, ends, hashes, prefix_stems, flags)


def _is_sentence_boundary(
    gap_classes: NDArray[np.uint16],
    next_initial_classes: NDArray[np.uint16],
    previous_lengths: NDArray[np.intp],
    previous_hashes: HashArray,
    previous_initial_classes: NDArray[np.uint16],
) -> NDArray[np.bool_]:
    """Return, for each gap that contains a period or a terminator, whether it ends a sentence."""
    is_cased = previous_initial_classes & (chars.UPPER | chars.LOWER) > 0
    is_abbreviation = (gap_classes & chars.TERMINATOR == 0) & (
        ((previous_lengths == 1) & is_cased) | _get_abbreviation_set().contains(previous_hashes)
    )
    # A lowercase letter starts a sentence only if the gap has no quote or bracket, and the
    # previous token is too long to be an unlisted abbreviation.
    allows_lowercase = (gap_classes & (chars.QUOTE | chars.BRACKET) == 0) & (previous_lengths > 3)
    is_spaced_boundary = (gap_classes & chars.WHITESPACE > 0) & (
        (next_initial_classes & chars.LOWER == 0) | allows_lowercase
    )
    is_unspaced_boundary = (next_initial_classes & chars.UPPER > 0) & (previous_lengths > 2)
    is_boundary: NDArray[np.bool_] = is_spaced_boundary | is_unspaced_boundary
    is_boundary &= ~is_abbreviation & (gap_classes & chars.COMMA == 0)
    return is_boundary


def _find_paragraph_starts(
    code_points: CodePointArray, starts: NDArray[np.intp], initial_classes: NDArray[np.uint16]
) -> NDArray[np.intp]:
    """Return the indices of the tokens that start a paragraph, unsorted and with duplicates."""
    breaks = ((code_points == 10) | (code_points == 13)).nonzero()[0]
    line_lengths = breaks.copy()
    line_lengths[1:] -= breaks[:-1] + 1
    # The LF of a CRLF ends no line of its own.
    is_line_end = (code_points[breaks] == 13) | (code_points[breaks - 1] != 13) | (breaks == 0)
    next_tokens = starts.searchsorted(breaks[is_line_end])
    line_lengths = line_lengths[is_line_end]
    is_start = (line_lengths < _MIN_WRAPPED_LINE_CHARS) | (line_lengths > _MAX_WRAPPED_LINE_CHARS)
    is_start &= initial_classes.take(next_tokens, mode="clip") & chars.LOWER == 0
    is_start[1:] |= next_tokens[1:] == next_tokens[:-1]  # after a blank line
    after_separators = starts.searchsorted((code_points == _PARAGRAPH_SEPARATOR).nonzero()[0])
    indices = np.concatenate(([0], next_tokens[is_start], after_separators))
    return np.asarray(indices[indices < len(starts)])


def extend_to_affected_tokens(
    tokens: TokenSequence, change: TextChange, old_length: int
) -> TextChange:
    """Return `change`, extended over the `tokens`, from before it, that it can alter."""
    start_index, end_index = tokens.starts.searchsorted((change.start, change.old_end)).tolist()
    start_index -= _CONTEXT_TOKENS
    end_index += _CONTEXT_TOKENS
    old_end = tokens.starts.item(end_index) if end_index < len(tokens) else old_length
    start = tokens.starts.item(start_index) if start_index > 0 else 0
    return TextChange(start, old_end, old_end + change.length_delta)


def update_tokens(tokens: TokenSequence, text: str, change: TextChange) -> TokenSequence:
    """Return `analyze_text(text)`, given the `tokens` from before `change`.

    Tokens within _CONTEXT_TOKENS of `change` are replaced. Their flags need as much context again.
    """
    change_start, change_end = tokens.starts.searchsorted((change.start, change.old_end)).tolist()
    replace_start = max(0, change_start - _CONTEXT_TOKENS)
    replace_end = min(len(tokens), change_end + _CONTEXT_TOKENS)
    context_start = max(0, replace_start - _CONTEXT_TOKENS)
    context_end = min(len(tokens), replace_end + _CONTEXT_TOKENS)
    start_offset = int(tokens.starts[context_start]) if context_start else 0
    end_offset = len(text)
    if context_end < len(tokens):
        end_offset = int(tokens.starts[context_end]) + change.length_delta
    window = analyze_text(text[start_offset:end_offset]).shift_by(start_offset)
    replacement = window[replace_start - context_start : len(window) - (context_end - replace_end)]
    parts = tokens[:replace_start], replacement, tokens[replace_end:]
    updated = TokenSequence(
        *(np.concatenate([getattr(p, field) for p in parts]) for field in TokenSequence.__slots__)
    )
    for offsets in (updated.starts, updated.ends):
        offsets[replace_start + len(replacement) :] += change.length_delta
    return updated
