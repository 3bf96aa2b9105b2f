"""Segments: immutable inverted indexes of a batch of documents.

A position counts tokens. Each document starts on a block of 64 positions, so that one lookup by
block gives a posting's document, or the offset from which to read its text.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.char_folding import fold_text
from plagls.analysis.tokenizer import HashArray, tokenize_text
from plagls.core.arrays import interleave_arrays
from plagls.index.checksums import ArrayFile, CorruptionError
from plagls.index.fingerprints import (
    INDEXED_SKIP_DISTANCE,
    MAX_BIGRAM_SPAN_TOKENS,
    POSITION_MASK,
    Fingerprints,
    compute_rare_words,
    compute_skip_bigrams,
    compute_winnowed_ngrams,
)

BLOCK_BITS = 6
BLOCK_TOKENS = 1 << BLOCK_BITS
_BATCH_SIZE = 1 << 17  # characters or postings processed at once, so arrays fit the CPU cache
_CHUNK_BOUNDARY = re.compile(r"(?<=\w)[ 。]")
_CHUNK_SEPARATOR = " \n "
_BUCKET_BITS = 5  # a bucket has 16 to 32 postings
_BUCKET_ALIGNMENT = 8  # a bucket starts at a multiple of this many postings
MIN_BUCKETED_POSTINGS = 1 << 17  # fewer fit the CPU cache
_SEARCH_STEPS = (32, 16, 8, 4, 2, 1)


class SegmentFiles(NamedTuple):
    postings: ArrayFile
    offsets: ArrayFile
    buckets: ArrayFile


class Segment(NamedTuple):
    """The methods verify what they read from `files`, and raise CorruptionError."""

    # One uint64 per posting, fingerprint in the high bits and position in the low, so that a
    # plain sort builds the index.
    postings: HashArray
    offsets: NDArray[np.uint32]  # (blocks,) of each block's first token in its document's text
    buckets: NDArray[np.uint32]  # by a fingerprint's top bits: an index at or before its postings
    files: SegmentFiles | None = None  # None for a segment built in memory

    @classmethod
    def from_postings(cls, postings: HashArray, offsets: NDArray[np.uint32]) -> Segment:
        """Sort `postings` in place, and compute the buckets."""
        postings.sort()
        prefix_bits = max(len(postings).bit_length() - _BUCKET_BITS, 1)
        prefixes = (postings[::_BUCKET_ALIGNMENT] >> np.uint64(64 - prefix_bits)).view(np.int64)
        counts = np.bincount(prefixes, minlength=1 << prefix_bits)
        buckets = (counts.cumsum() - counts - 1).clip(0) * _BUCKET_ALIGNMENT
        return cls(postings, offsets, buckets.astype(np.uint32))

    def verify_all(self) -> None:
        for file in self.files or ():
            file.verify_all()

    def read_postings(self, indices: NDArray[np.intp]) -> HashArray:
        if self.files:
            self.files.postings.verify_rows(indices)
        return self.postings[indices]

    def read_offset(self, block: int) -> int:
        if self.files:
            self.files.offsets.verify_rows(np.array([block]))
        return int(self.offsets[block])

    def find_posting_bounds(self, fingerprints: HashArray) -> NDArray[np.intp]:
        """Return the start and the end of the postings of each of `fingerprints`, interleaved."""
        starts = self.find_lower_bounds(fingerprints)
        bounds = starts.repeat(2)
        if len(self.postings):
            # An absent fingerprint needs no second search. The first one verified these rows.
            first_postings = self.postings.take(starts, mode="clip")
            present = np.flatnonzero(first_postings & ~POSITION_MASK == fingerprints)
            bounds[2 * present + 1] = self.find_lower_bounds(fingerprints[present] | POSITION_MASK)
        return bounds

    def find_lower_bounds(self, targets: HashArray) -> NDArray[np.intp]:
        """Return, for each of `targets`, the index of the first posting that is not less."""
        indices = self._search_postings(targets)
        if self.files and (posting_count := len(self.postings)):
            # The postings were sorted when written, so two intact neighbours that enclose the
            # target prove the result. The buckets and the search's other probes need no checksum.
            neighbours = interleave_arrays(indices - 1, indices).clip(0, posting_count - 1)
            values = self.read_postings(neighbours)
            too_high = (indices > 0) & (values[0::2] >= targets)
            too_low = (indices < posting_count) & (values[1::2] < targets)
            if too_high.any() or too_low.any():
                raise CorruptionError(self.files.postings.path.with_suffix(".*"))
        return indices

    def _search_postings(self, targets: HashArray) -> NDArray[np.intp]:
        """Return `postings.searchsorted(targets)`, five times as fast.

        NumPy's searches wait for each cache miss in turn. These advance in lockstep instead.
        """
        if len(self.postings) < MIN_BUCKETED_POSTINGS:
            return self.postings.searchsorted(targets)
        prefixes = targets >> np.uint64(65 - len(self.buckets).bit_length())
        starts = self.buckets.take(prefixes.view(np.int64)).astype(np.intp) - 1
        indices = starts.copy()
        for step in _SEARCH_STEPS:  # a branchless binary search
            indices += (self.postings.take(indices + step, mode="clip") < targets) * step
        overflowed = (indices - starts == sum(_SEARCH_STEPS)).nonzero()[0]
        indices += 1
        indices[overflowed] = self.postings.searchsorted(targets[overflowed])
        return np.minimum(indices, len(self.postings))


class Extent(NamedTuple):
    """The location of one document in a segment."""

    first_block: int
    token_count: int

    @property
    def blocks(self) -> slice:
        # The padding prevents a skip-bigram from spanning two documents.
        block_count = (self.token_count + MAX_BIGRAM_SPAN_TOKENS) // BLOCK_TOKENS + 1
        return slice(self.first_block, self.first_block + block_count)


class _PendingChunk(NamedTuple):
    text: str
    offset: int  # in its document
    is_last: bool


class SegmentBuilder:
    """Builds a segment in memory. It tokenizes short texts together, and long ones in chunks."""

    def __init__(self, expected_chars: int) -> None:
        """`expected_chars` sizes the postings buffer, which grows if necessary."""
        self.extents: list[Extent] = []  # one for each text; complete after `build_segment`
        self._pending_chunks: list[_PendingChunk] = []
        self._pending_chars = 0
        self._current_extent = Extent(0, 0)
        self._postings = np.empty(expected_chars // 3, np.uint64)
        self._posting_count = 0
        self._blocks = [np.empty(0, np.intp)]
        self._block_offsets = [np.empty(0, np.intp)]

    def add_text(self, text: str) -> None:
        start = 0
        while boundary := _CHUNK_BOUNDARY.search(text, start + _BATCH_SIZE):
            self._add_chunk(_PendingChunk(text[start : boundary.start()], start, is_last=False))
            start = boundary.start()
        self._add_chunk(_PendingChunk(text[start:], start, is_last=True))

    def build_segment(self) -> Segment:
        if self._pending_chunks:
            self._flush_chunks()
        offsets = np.zeros(self._current_extent.first_block, np.uint32)
        offsets[np.concatenate(self._blocks)] = np.concatenate(self._block_offsets)
        offsets[[extent.first_block for extent in self.extents]] = 0
        return Segment.from_postings(self._postings[: self._posting_count], offsets)

    def _add_chunk(self, chunk: _PendingChunk) -> None:
        self._pending_chunks.append(chunk)
        self._pending_chars += len(chunk.text)
        if self._pending_chars >= _BATCH_SIZE:
            self._flush_chunks()

    def _flush_chunks(self) -> None:
        chunks = self._pending_chunks
        self._pending_chunks = []
        self._pending_chars = 0
        tokens = tokenize_text(fold_text(_CHUNK_SEPARATOR.join(chunk.text for chunk in chunks)))
        # (chunks + 1,) where each chunk starts in the joined text, in characters and in tokens.
        char_starts = np.cumsum([0, *(len(chunk.text) + len(_CHUNK_SEPARATOR) for chunk in chunks)])
        token_starts = tokens.starts.searchsorted(char_starts)
        token_counts = np.diff(token_starts)
        first_positions = np.array(self._allocate_positions(chunks, token_counts.tolist()))
        positions = np.arange(token_starts[-1])
        positions += np.repeat(first_positions - token_starts[:-1], token_counts)
        self._append_postings(
            compute_skip_bigrams(
                tokens.hashes, tokens.prefix_stems, positions, INDEXED_SKIP_DISTANCE
            ),
            positions,
        )
        self._append_postings(compute_winnowed_ngrams(tokens.hashes, positions), positions)
        self._append_postings(compute_rare_words(tokens.hashes), positions)
        block_starts = np.flatnonzero(positions & (BLOCK_TOKENS - 1) == 0)
        offset_shifts = np.array([chunk.offset for chunk in chunks]) - char_starts[:-1]
        chunk_indices = token_starts.searchsorted(block_starts, "right") - 1
        self._blocks.append(positions[block_starts] >> BLOCK_BITS)
        self._block_offsets.append(tokens.starts[block_starts] + offset_shifts[chunk_indices])

    def _allocate_positions(
        self, chunks: list[_PendingChunk], token_counts: list[int]
    ) -> list[int]:
        """Extend the extents by `chunks`, and return the first position of each chunk."""
        first_positions = []
        for chunk, token_count in zip(chunks, token_counts, strict=True):
            first_block, preceding_tokens = self._current_extent
            first_positions.append(first_block * BLOCK_TOKENS + preceding_tokens)
            self._current_extent = Extent(first_block, preceding_tokens + token_count)
            if chunk.is_last:
                self.extents.append(self._current_extent)
                self._current_extent = Extent(self._current_extent.blocks.stop, 0)
        return first_positions

    def _append_postings(self, fingerprints: Fingerprints, positions: NDArray[np.intp]) -> None:
        start = self._posting_count
        end = self._posting_count = start + len(fingerprints.token_indices)
        if end > len(self._postings):
            self._postings = np.resize(self._postings[:start], end * 3 // 2)
        low_bits = positions.view(np.uint64)[fingerprints.token_indices]
        np.bitwise_or(fingerprints.hashes, low_bits, out=self._postings[start:end])


def merge_segments(
    parts: Sequence[tuple[Segment, Sequence[Extent]]],
) -> tuple[Segment, list[Extent]]:
    """Return one segment with only the listed extents of each part, and their new extents."""
    postings = [np.empty(0, np.uint64)]
    offsets = []
    new_extents = []
    next_block = 0
    for segment, extents in parts:
        segment.verify_all()  # or corrupt postings would be written with valid checksums
        new_blocks = np.full(len(segment.offsets), -1)  # by old block; -1 if it is deleted
        for extent in extents:
            new_extents.append(new_extent := Extent(next_block, extent.token_count))
            new_blocks[extent.blocks] = np.arange(next_block, new_extent.blocks.stop)
            offsets.append(segment.offsets[extent.blocks])
            next_block = new_extent.blocks.stop
        shifts = ((new_blocks - np.arange(len(new_blocks))) << BLOCK_BITS).view(np.uint64)
        for start in range(0, len(segment.postings), _BATCH_SIZE):
            batch = segment.postings[start : start + _BATCH_SIZE]
            blocks = (batch & POSITION_MASK).view(np.int64) >> BLOCK_BITS
            postings.append((batch + shifts[blocks])[new_blocks[blocks] >= 0])
    return Segment.from_postings(np.concatenate(postings), np.concatenate(offsets)), new_extents
