"""How much larger an index is than those on which the detectors were trained."""

from plagls.index.reader import IndexReader

_TRAINED_INDEX_TOKENS = 16_000_000  # 92 MB
_MAX_SCALE = 16.0  # bounds the postings that a check reads


def get_index_scale(reader: IndexReader) -> float:
    """Return the factor, at least 1, by which a term of a given rarity has more postings."""
    return min(max(reader.token_count / _TRAINED_INDEX_TOKENS, 1), _MAX_SCALE)
