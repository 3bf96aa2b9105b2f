"""The minimum information that a short aligned passage must share with its source."""

import numpy as np

from plagls.analysis.segmentation import CAPITALIZED
from plagls.analysis.terms import TermArrays
from plagls.detection.lexical.features import TokenFeatures

_MAX_STOCK_PHRASE_TOKENS = 30
_MIN_SHARED_BITS = 70.0  # a short passage that shares less is a stock phrase or a name


def is_stock_phrase(features: TokenFeatures, terms: TermArrays, token_range: slice) -> bool:
    """Return whether `token_range` shares no more than a stock phrase or a proper name.

    Only the first word of a name counts towards _MIN_SHARED_BITS, and a stop word counts half.
    """
    if token_range.stop - token_range.start > _MAX_STOCK_PHRASE_TOKENS:
        return False
    is_content = terms.is_content[token_range]
    # The source must have the capital too, or title case would turn any copy into a name.
    source_flags = features.flags[features.aligned_indices[token_range]]
    is_capital = features.flags[token_range] & source_flags & CAPITALIZED > 0
    # Where most stop words are capitalized too, capitals do not indicate names.
    capitals_mark_names = np.count_nonzero(is_capital[~is_content]) * 2 <= np.sum(~is_content) + 1
    is_name = is_capital[is_content] & capitals_mark_names
    continues_name = is_name & np.append(False, is_name[:-1])
    is_shared = features.aligned_indices[token_range][is_content] >= features.query_length
    surprisal_bits = terms.surprisal_bits[token_range]
    content_bits = surprisal_bits[is_content][is_shared & ~continues_name].sum()
    stop_word_bits = surprisal_bits[~is_content & (features.run_lengths[token_range] > 0)].sum()
    return bool(content_bits + stop_word_bits / 2 < _MIN_SHARED_BITS)
