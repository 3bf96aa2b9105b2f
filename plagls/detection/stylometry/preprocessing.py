"""Selects the tokens of the author's own prose, and splits them into chunks of a few sentences."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from plagls.analysis.language_detection import get_stop_set
from plagls.analysis.segmentation import (
    HAS_DIGIT,
    JOINED,
    PARAGRAPH_START,
    SENTENCE_START,
    TokenSequence,
)
from plagls.analysis.tokenizer import HASH_MULTIPLIER, HashArray
from plagls.attribution.quotations import find_quotations
from plagls.attribution.reference_lists import find_reference_lists
from plagls.core.arrays import IndexArray, find_equal_runs
from plagls.core.spans import Span
from plagls.parsing.document import AnnotationKind, MaskedText

_TARGET_CHUNK_TOKENS = 50
_PAGE_RADIUS_CHUNKS = 4
_AFFIX_CHARS = 3
_MAX_WORD_CHARS = 13  # longer words share one length
_MIN_PARAGRAPH_TOKENS = 30  # consecutive shorter paragraphs are chunked as one
_MAX_QUOTED_TERM_TOKENS = 3  # a quotation this short is a term in the author's own sentence
_MAX_HEADING_TOKENS = 40
_MIN_STOP_WORD_RATIO = 0.15  # per paragraph; English prose has 0.3 to 0.6
_MAX_SYMBOL_RATIO = 0.45  # a sentence with more numbers and single letters is a table or formula

# One bit per class. Variants that depend on the editor or file format share a class, and
# whitespace is ignored.
_PUNCTUATION_CLASSES = [
    ".…",
    "?",
    "!",
    ",",
    ";",
    ":",
    "(",
    ")",
    "[]",
    "-‐‑–—",
    '"“”„«»',
    "'‘’`",
    "/",
    "%",
    "&",
]
_PUNCTUATION_CLASSES += ["=<>+^|±×≤≥≈−"]
(
    PERIOD,
    QUESTION,
    EXCLAMATION,
    COMMA,
    SEMICOLON,
    COLON,
    OPENING_PARENTHESIS,
    _CLOSING_PARENTHESIS,
    SQUARE_BRACKET,
    DASH,
) = (1 << bit for bit in range(10))
APOSTROPHE = 1 << 11
_OPERATOR = 1 << 15
_PUNCTUATION_BITS = np.zeros(0x2300, np.uint16)
for _bit, _characters in enumerate(_PUNCTUATION_CLASSES):
    _PUNCTUATION_BITS[[ord(character) for character in _characters]] = 1 << _bit
_LIST_ITEM_PATTERN = re.compile(r"\n[ \t]*+(?:[-*+•◦▪‣]|\(?\d{1,2}[.)]|\(?[a-z]\))[ \t]+[^\n]+")


@dataclass(frozen=True, slots=True)
class AuthoredText:
    """The authored tokens, in chunks. Arrays have shape (tokens,) unless stated otherwise."""

    token_indices: IndexArray  # into the document's tokens
    hashes: HashArray
    prefix_stems: HashArray
    spellings: HashArray  # bytes 0-2: the first letters; 3-5: the last letters; 6: the length
    flags: NDArray[np.uint8]
    punctuation: NDArray[np.uint32]  # bits 0-15: all classes after the token; 16-31: the first
    is_chunk_start: NDArray[np.bool_]  # unchanged when chunks are merged into pages
    chunk_bounds: IndexArray  # (chunks + 1,) the first token of each chunk, then the token count
    is_paragraph_bound: NDArray[np.bool_]  # (chunks + 1,)

    @property
    def chunk_count(self) -> int:
        return len(self.chunk_bounds) - 1

    @property
    def token_count(self) -> int:
        return len(self.hashes)

    def slice_chunks(self, start: int, end: int) -> AuthoredText:
        token_range = slice(self.chunk_bounds[start], self.chunk_bounds[end])
        return AuthoredText(
            self.token_indices[token_range],
            self.hashes[token_range],
            self.prefix_stems[token_range],
            self.spellings[token_range],
            self.flags[token_range],
            self.punctuation[token_range],
            self.is_chunk_start[token_range],
            self.chunk_bounds[start : end + 1] - self.chunk_bounds[start],
            self.is_paragraph_bound[start : end + 1],
        )

    def find_chunk_boundaries(self, radius: int) -> IndexArray:
        """Return the chunks whose hash is the minimum within `radius`, with 0 and `chunk_count`.

        Paragraph starts are preferred. This is content-defined chunking: boundaries are about
        `2 * radius` chunks apart, and an edit does not move distant ones.
        """
        if self.chunk_count <= 2 * radius:
            return np.array([0, self.chunk_count])
        starts = self.chunk_bounds[:-1]
        priorities = self.hashes[starts] * HASH_MULTIPLIER + self.hashes.take(
            starts + 1, mode="clip"
        )
        priorities = (priorities * HASH_MULTIPLIER >> np.uint64(40)).astype(np.intp) - (
            self.is_paragraph_bound[:-1] << 24
        )
        is_minimum = sliding_window_view(priorities, 2 * radius + 1).argmin(1) == radius
        return np.concatenate(([0], np.flatnonzero(is_minimum) + radius, [self.chunk_count]))

    def merge_into_pages(self) -> AuthoredText:
        """Return the same tokens in chunks of about a page, to detect chapter-length passages."""
        boundaries = self.find_chunk_boundaries(_PAGE_RADIUS_CHUNKS)
        return replace(
            self,
            chunk_bounds=self.chunk_bounds[boundaries],
            is_paragraph_bound=self.is_paragraph_bound[boundaries],
        )

    def compute_digest(self) -> bytes:
        """Hash every input of the features. The position in the document is excluded."""
        arrays = (
            self.hashes,
            self.spellings,
            self.flags,
            self.punctuation,
            self.is_chunk_start,
            self.chunk_bounds,
            self.is_paragraph_bound,
        )
        return xxh3_128_digest(b"".join(array.tobytes() for array in arrays))


def _compute_spellings(code_points: NDArray[np.uint32], tokens: TokenSequence) -> HashArray:
    packed = np.zeros((len(tokens), 8), np.uint8)
    for index in range(_AFFIX_CHARS):
        packed[:, index] = code_points[np.minimum(tokens.starts + index, tokens.ends - 1)]
        packed[:, _AFFIX_CHARS + index] = code_points[
            np.maximum(tokens.ends - _AFFIX_CHARS + index, tokens.starts)
        ]
    packed |= 0x20  # lower case, for ASCII and Latin-1
    packed[:, 2 * _AFFIX_CHARS] = np.minimum(tokens.ends - tokens.starts, _MAX_WORD_CHARS)
    packed[:, -1] = 0
    return packed.view("<u8").ravel()


def _find_trailing_punctuation(
    code_points: NDArray[np.uint32], tokens: TokenSequence
) -> NDArray[np.uint32]:
    bits = _PUNCTUATION_BITS.take(code_points, mode="clip")
    offsets = np.flatnonzero(bits > 0)
    token_indices = tokens.starts.searchsorted(offsets) - 1
    is_between_tokens = (token_indices >= 0) & (offsets >= tokens.ends[token_indices])
    token_indices = token_indices[is_between_tokens]
    found_bits = bits[offsets[is_between_tokens]].astype(np.uint32)
    starts, _ = find_equal_runs(token_indices)
    punctuation = np.zeros(len(tokens), np.uint32)
    punctuation[token_indices[starts]] = (
        np.bitwise_or.reduceat(found_bits, starts) | found_bits[starts] << 16
    )
    return punctuation


def _find_list_items(text: str, tokens: TokenSequence) -> list[Span]:
    """Return lines that start with a bullet or number, except wrapped lines within a sentence."""
    items: list[Span] = []
    for line in _LIST_ITEM_PATTERN.finditer(
        "\n" + text.replace("\r", "\n").replace("\u2029", "\n")
    ):
        span = Span(line.start(), line.end() - 1)
        token_index = min(int(tokens.starts.searchsorted(span.start)), len(tokens) - 1)
        follows_colon = text[max(0, span.start - 4) : span.start].rstrip().endswith(":")
        if (
            tokens.flags[token_index] & SENTENCE_START
            or follows_colon
            or (items and span.start - items[-1].end <= 2)
        ):
            items.append(span)
    return items


def _get_prose_mask(tokens: TokenSequence, punctuation: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return False for the tokens of sentences that resemble a heading, table row or formula."""
    bounds = tokens.get_sentence_bounds()
    sizes = np.diff(bounds)
    is_single_letter = (tokens.ends - tokens.starts == 1) & (tokens.flags & JOINED == 0)
    is_symbol = is_single_letter | (tokens.flags & HAS_DIGIT > 0) | (punctuation & _OPERATOR > 0)
    is_mostly_words = (
        np.add.reduceat(is_symbol, bounds[:-1], dtype=np.intp) <= _MAX_SYMBOL_RATIO * sizes
    )
    is_terminated = (
        punctuation[bounds[1:] - 1] & (PERIOD | QUESTION | EXCLAMATION | COLON | COMMA) > 0
    )
    return np.repeat(is_mostly_words & (is_terminated | (sizes > _MAX_HEADING_TOKENS)), sizes)


def _get_english_mask(tokens: TokenSequence) -> NDArray[np.bool_]:
    """Return False for the tokens of paragraphs of another language, code or a list of names."""
    starts = np.flatnonzero(tokens.flags & PARAGRAPH_START > 0)
    sizes = np.diff(starts, append=len(tokens))
    # Elisions leave single letters in many languages.
    is_stop_word = get_stop_set("en").contains(tokens.hashes) & (tokens.ends - tokens.starts > 1)
    stop_word_ratio = np.add.reduceat(is_stop_word, starts, dtype=np.intp) / sizes
    return np.repeat(
        (stop_word_ratio >= _MIN_STOP_WORD_RATIO) | (sizes < _MIN_PARAGRAPH_TOKENS), sizes
    )


def _find_authored_tokens(
    text: MaskedText, tokens: TokenSequence, punctuation: NDArray[np.uint32]
) -> IndexArray:
    is_authored = _get_prose_mask(tokens, punctuation) & _get_english_mask(tokens)
    spans = find_reference_lists(text) + _find_list_items(text.masked, tokens)
    spans += [
        Span(annotation.start, annotation.end)
        for annotation in text.annotations
        if annotation.kind != AnnotationKind.CITATION
    ]
    for excluded_spans, max_kept_tokens in (
        (spans, 0),
        (find_quotations(text), _MAX_QUOTED_TERM_TOKENS),
    ):
        for start, end in tokens.starts.searchsorted(excluded_spans).tolist():
            if end - start > max_kept_tokens:
                is_authored[start:end] = False
    return np.flatnonzero(is_authored)


def _compute_chunk_bounds(sentence_bounds: IndexArray, paragraph_bounds: IndexArray) -> IndexArray:
    """Split each paragraph evenly at sentence bounds. All bounds are token indices."""
    is_long = np.diff(paragraph_bounds) >= _MIN_PARAGRAPH_TOKENS
    paragraph_bounds = paragraph_bounds[
        np.concatenate(([True], is_long[1:] | is_long[:-1], [True]))
    ]
    paragraph_ids = paragraph_bounds.searchsorted(sentence_bounds[:-1], "right") - 1
    sizes = np.diff(paragraph_bounds)[paragraph_ids]
    midpoints = (sentence_bounds[:-1] + sentence_bounds[1:]) // 2 - paragraph_bounds[paragraph_ids]
    chunk_indices = (
        midpoints * ((sizes + _TARGET_CHUNK_TOKENS // 2) // _TARGET_CHUNK_TOKENS) // sizes
    )
    is_start = (np.diff(chunk_indices) != 0) | (np.diff(paragraph_ids) != 0)
    return sentence_bounds[np.concatenate(([True], is_start, [True]))]


def extract_authored_text(text: MaskedText, tokens: TokenSequence) -> AuthoredText | None:
    """Return the author's own prose, or None if every token is excluded."""
    code_points = np.frombuffer(text.masked.encode("utf-32-le", "replace"), "<u4")
    punctuation = _find_trailing_punctuation(code_points, tokens)
    token_indices = _find_authored_tokens(text, tokens, punctuation)
    if not token_indices.size:
        return None

    def find_bounds(flag: int) -> IndexArray:
        starts = token_indices.searchsorted(np.flatnonzero(tokens.flags & flag > 0))
        bounds: IndexArray = np.concatenate(([0], starts, [len(token_indices)]))
        return bounds[find_equal_runs(bounds)[0]]

    paragraph_bounds = find_bounds(PARAGRAPH_START)
    bounds = _compute_chunk_bounds(find_bounds(SENTENCE_START), paragraph_bounds)
    is_paragraph_bound = paragraph_bounds[paragraph_bounds.searchsorted(bounds)] == bounds
    is_chunk_start = np.zeros(len(token_indices), np.bool_)
    is_chunk_start[bounds[:-1]] = True
    return AuthoredText(
        token_indices,
        tokens.hashes[token_indices],
        tokens.prefix_stems[token_indices],
        _compute_spellings(code_points, tokens)[token_indices],
        tokens.flags[token_indices],
        punctuation[token_indices],
        is_chunk_start,
        bounds,
        is_paragraph_bound,
    )
