"""English words with their frequency, stem and static embedding, looked up by token hash.

`training.word_table` writes the table.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.tokenizer import HashArray
from plagls.core.arrays import IndexArray

WORD_TABLE_PATH = Path(__file__).with_name("word_table.npz")
VECTOR_SCALE = 256  # a stored component is this multiple of the unit vector's


class WordTable(NamedTuple):
    """The arrays after `hashes` have one more row, the last, which stands for any unlisted word."""

    hashes: HashArray  # (words,) sorted
    surprisal_bits: NDArray[np.float32]  # (words + 1,) -log2 of the frequency in general use
    stem_ids: NDArray[np.int32]  # (words + 1,) equal for words with the same Snowball stem
    vectors: NDArray[np.int8]  # (words + 1, dimensions); zero for an unlisted word

    def find_rows(self, hashes: HashArray) -> IndexArray:
        """Return the row of each of the token `hashes`, or -1 for an unlisted word."""
        rows = self.hashes.searchsorted(hashes)
        return np.where(self.hashes.take(rows, mode="clip") == hashes, rows, -1)


@cache
def load_word_table() -> WordTable:
    with np.load(WORD_TABLE_PATH) as archive:
        return WordTable(*(archive[name] for name in WordTable._fields))
