"""Cross-language retrieval of sentences, with an inverted index of the model's subwords.

A query's subwords are expanded to their nearest neighbours in the indexed vocabulary, by the
model's input embeddings. Those neighbours act as a bilingual dictionary.
"""

from itertools import batched

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from plagls.core.arrays import IndexArray
from plagls.detection.semantic.encoder import SentenceEncoder, SubwordIds, compute_cosines

_NEIGHBOUR_COUNT = 16  # of a subword; the cosine of the last one is its chance level
_FULL_MATCH_MARGIN = 0.15  # a neighbour that far above the chance level has full weight
_SUBWORDS_PER_BATCH = 256
# The postings of a subword are not read if they exceed both limits.
_MAX_SENTENCE_FRACTION = 0.03
_MAX_CHEAP_POSTINGS = 1000
_PRIOR_SENTENCES = 20  # smooths the inverse document frequencies of a small corpus
_LENGTH_EXPONENT = 0.4  # 0.5 would be a cosine, which favours short sentences
_LENGTH_PIVOT = 0.3  # of the mean squared length; it is added to each sentence's


def get_subword_weights(subword_ids: SubwordIds) -> NDArray[np.float32]:
    """Estimate information content by Zipf's law: a vocabulary is sorted by frequency."""
    weights: NDArray[np.float32] = np.log(subword_ids + 2, dtype=np.float32) ** 2
    return weights


class SubwordIndex:
    """The sentences of one language. Thread-safe."""

    def __init__(
        self, subword_ids: SubwordIds, subword_counts: IndexArray, encoder: SentenceEncoder
    ) -> None:
        """`subword_ids` concatenates each sentence's distinct subwords."""
        self._encoder = encoder
        frequencies = np.bincount(subword_ids, minlength=1)
        vocabulary = np.flatnonzero(frequencies).astype(np.int32)
        columns = (np.cumsum(frequencies > 0, dtype=np.int32) - 1)[subword_ids]
        row_bounds = np.concatenate(([0], subword_counts.cumsum()))
        sentence_count = len(subword_counts)
        shape = sentence_count, len(vocabulary)
        matrix = csr_array((np.ones(len(columns), np.int8), columns, row_bounds), shape)
        self._postings = matrix.tocsc()
        self._vectors = encoder.get_subword_vectors(vocabulary)
        frequencies = frequencies[vocabulary]
        rarities = np.log((sentence_count + _PRIOR_SENTENCES) / frequencies, dtype=np.float32)
        squared_lengths = matrix @ rarities**2
        pivot = _LENGTH_PIVOT * squared_lengths.mean() + 1
        self._length_weights = (squared_lengths + pivot) ** -_LENGTH_EXPONENT
        max_frequency = max(_MAX_SENTENCE_FRACTION * sentence_count, _MAX_CHEAP_POSTINGS)
        self._column_weights = np.where(frequencies <= max_frequency, rarities, 0)
        # By query subword: the columns of its neighbours, and their weights.
        self._expansions: dict[int, tuple[IndexArray, NDArray[np.float32]]] = {}

    def expand_subwords(self, subword_ids: SubwordIds) -> None:
        """Cache the neighbours of `subword_ids`. One call for a whole document is fastest."""
        uncached = {i for i in subword_ids.tolist() if i not in self._expansions}
        count = min(_NEIGHBOUR_COUNT, len(self._vectors))
        for batch in batched(uncached, _SUBWORDS_PER_BATCH, strict=False):
            batch_ids = np.array(batch, np.int32)
            cosines = compute_cosines(self._encoder.get_subword_vectors(batch_ids), self._vectors)
            columns = cosines.argpartition(-count)[:, -count:].copy()
            nearest = np.take_along_axis(cosines, columns, axis=1)
            margins = np.minimum(nearest - nearest.min(axis=1, keepdims=True), _FULL_MATCH_MARGIN)
            weights = margins * self._column_weights[columns]
            weights *= get_subword_weights(batch_ids)[:, None]
            for subword_id, row_columns, row_weights in zip(batch, columns, weights, strict=True):
                self._expansions[subword_id] = row_columns, row_weights

    def find_sentences(
        self, subword_ids: SubwordIds, is_included: NDArray[np.bool_], count: int
    ) -> IndexArray:
        """Return the indices of up to `count` sentences, best first. Indices break ties."""
        self.expand_subwords(subword_ids)
        expansions = [self._expansions[i] for i in subword_ids.tolist()]
        columns, weights = map(np.concatenate, zip(*expansions, strict=True))
        scores = self._postings[:, columns[weights > 0]] @ weights[weights > 0]
        scores *= self._length_weights
        scores[~is_included] = 0
        # Any `count` scores bound the best ones from below, and these are cheap to find.
        block_maxima = np.maximum.reduceat(
            scores, np.arange(0, len(scores), len(scores) // 512 + 1)
        )
        indices = np.flatnonzero((scores >= np.sort(block_maxima)[-count:][0]) & (scores > 0))
        return indices[np.argsort(-scores[indices], kind="stable")[:count]]
