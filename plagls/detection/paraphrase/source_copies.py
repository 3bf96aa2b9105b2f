"""Recognizes copies of one reference, such as its PDF and its Word file, from a query's postings.

Otherwise they would be each other's runners-up, and would make their words look common.
"""

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.tokenizer import HashArray
from plagls.core.arrays import IndexArray

_MIN_COPY_TERMS = 4  # documents that have fewer of the query's terms often have the same by chance
_MAX_LENGTH_RATIO = 1.1


def mark_source_copies(
    fingerprints: HashArray, doc_ids: IndexArray, token_counts: IndexArray
) -> NDArray[np.bool_]:
    """Return (documents,): true for all but one of those with the same terms and a similar length.

    `fingerprints` and `doc_ids` have one element for each term of the query in each document.
    `token_counts` is (documents,).
    """
    # Sums of 32-bit values are exact, so they do not depend on the order of the segments.
    signatures = np.bincount(doc_ids, (fingerprints >> np.uint64(32)).astype(np.float64))
    candidates = np.flatnonzero(np.bincount(doc_ids) >= _MIN_COPY_TERMS)
    is_copy = np.zeros(len(token_counts), np.bool_)
    sorted_signatures = np.sort(signatures[candidates])
    repeated = sorted_signatures[1:][sorted_signatures[1:] == sorted_signatures[:-1]]
    if repeated.size:
        candidates = candidates[np.isin(signatures[candidates], repeated)]
        candidates = candidates[np.lexsort((token_counts[candidates], signatures[candidates]))]
        previous, current = candidates[:-1], candidates[1:]
        is_copy[current] = (signatures[current] == signatures[previous]) & (
            token_counts[current] <= _MAX_LENGTH_RATIO * token_counts[previous]
        )
    return is_copy
