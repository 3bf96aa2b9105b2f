"""Properties of a shared passage that suggest a prompt or a third source, and not a classmate."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import UNSPACED, TokenSequence
from plagls.attribution.citation_scope import ATTRIBUTION_CONTEXT_CHARS
from plagls.attribution.quotations import find_quotations
from plagls.parsing.document import MaskedText

type PerTokenMask = NDArray[np.bool_]

# These three are conventions, not measurements: no corpus labels prompts and rings.
MIN_RING_WORDS = 200  # longer than a pasted question, and shorter than a page
_MAX_HEADER_TOKENS = 30  # a name, a date and a title
_MOST_OF_FILE_FRACTION = 0.75
_CACHED_PASSAGE_COUNT = 64
UNSPACED_TOKENS_PER_WORD = 2  # Chinese characters or Thai syllables
_QUESTION_MARK = re.compile("[?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}]")
# Each member of a ring is compared with every other, in the same passage.
_find_quotations = lru_cache(_CACHED_PASSAGE_COUNT)(find_quotations)


def count_words(tokens: TokenSequence, mask: PerTokenMask | None = None) -> float:
    """Return the length in words of `tokens`, or of those in `mask`, in any script."""
    flags = tokens.flags if mask is None else tokens.flags[mask]
    unspaced_count = int(np.count_nonzero(flags & UNSPACED))
    return len(flags) - unspaced_count + unspaced_count / UNSPACED_TOKENS_PER_WORD


def is_opening(start_token: int) -> bool:
    return start_token <= _MAX_HEADER_TOKENS


def is_most_of_file(token_count: int, file_token_count: int) -> bool:
    return token_count >= _MOST_OF_FILE_FRACTION * file_token_count


def has_question_mark(text: MaskedText, tokens: TokenSequence) -> bool:
    """Search `tokens`, which are consecutive in `text`, and the punctuation after the last."""
    return bool(_QUESTION_MARK.search(text.masked, int(tokens.starts[0]), int(tokens.ends[-1]) + 2))


def mark_unquoted(text: MaskedText, tokens: TokenSequence) -> PerTokenMask:
    """Mark the `tokens`, which are consecutive in `text`, that are outside quotations."""
    mask = np.ones(len(tokens), np.bool_)
    if len(tokens):
        start = max(0, int(tokens.starts[0]) - ATTRIBUTION_CONTEXT_CHARS)
        end = int(tokens.ends[-1]) + ATTRIBUTION_CONTEXT_CHARS
        for span in _find_quotations(text.get_slice(start, end)):
            mask[tokens.find_range(span.shift_by(start))] = False
    return mask
