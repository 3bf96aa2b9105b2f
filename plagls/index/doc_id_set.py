"""Sets of doc ids, whose operations cost microseconds even in an index of a million documents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plagls.core.arrays import IndexArray


@dataclass(frozen=True)
class DocIdSet:
    """An immutable bit set. It iterates in ascending order."""

    bits: int = 0  # bit n is set if doc id n is a member

    @classmethod
    def from_ids(cls, doc_ids: Iterable[int]) -> DocIdSet:
        ids = np.fromiter(doc_ids, np.intp)
        return cls.from_mask(np.bincount(ids) > 0)

    @classmethod
    def from_mask(cls, is_member: NDArray[np.bool_]) -> DocIdSet:
        return cls(int.from_bytes(np.packbits(is_member, bitorder="little").tobytes(), "little"))

    @classmethod
    def from_count(cls, count: int) -> DocIdSet:
        """Return the doc ids from 0 to the exclusive `count`."""
        return cls((1 << count) - 1)

    def mark_members(self, doc_ids: IndexArray) -> NDArray[np.bool_]:
        return self._mask.take(doc_ids, mode="clip")

    def __contains__(self, doc_id: int) -> bool:
        return doc_id < len(self._mask) and bool(self._mask[doc_id])

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self._mask).tolist())

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __bool__(self) -> bool:
        return bool(self.bits)

    def __or__(self, other: DocIdSet) -> DocIdSet:
        return DocIdSet(self.bits | other.bits)

    def __and__(self, other: DocIdSet) -> DocIdSet:
        return DocIdSet(self.bits & other.bits)

    def __sub__(self, other: DocIdSet) -> DocIdSet:
        return DocIdSet(self.bits & ~other.bits)

    @cached_property
    def _mask(self) -> NDArray[np.bool_]:
        """By doc id. The last element is False, and stands for every greater one."""
        data = self.bits.to_bytes(self.bits.bit_length() // 8 + 1, "little")
        return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").view(np.bool_)


NO_DOC_IDS = DocIdSet()
