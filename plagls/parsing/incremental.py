"""Incremental parsing of markup. An edit reparses only the blocks that it affects."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from plagls.core.spans import TextChange
from plagls.parsing.document import Annotation, AnnotationKind, MaskedText

# A line ending that is followed by blank lines, or that ends a single-line paragraph.
_BLOCK_END = re.compile(
    r"[\r\n](?:(?:(?<=\r)\n)?+(?:[ \t]*+(?>\r\n|\r|\n))++"
    r"|(?:(?<=</p>[\r\n])|(?<=[.!?>][\r\n])(?<=[^\r\n]{200}[\r\n]))(?:(?<=\r)\n)?+)"
)
_COMPARISON_CHUNK_CHARS = 8192

INITIAL_STATE = "start"  # the parser state before a document's first block

# A pure function from a block and the state before it (such as an unclosed code fence or comment)
# to the masked block and the state after it. Plain text needs no masking, and uses None instead.
# If it has a method `get_initial_state(text)`, that gives the state before the first block.
BlockParser = Callable[[str, Hashable], tuple[MaskedText, Hashable]]


class CommonEnds(NamedTuple):
    """Lower bounds on what two versions of a text have in common, which spare comparing that."""

    prefix_chars: int = 0
    suffix_chars: int = 0

    def apply_changes(self, length: int, changes: Iterable[TextChange]) -> CommonEnds:
        """Return the bounds after `changes` to the second version, which has `length`."""
        prefix_chars, suffix_chars = self
        for change in changes:
            prefix_chars = min(prefix_chars, change.start)
            suffix_chars = min(suffix_chars, length - change.old_end)
            length += change.length_delta
        return CommonEnds(prefix_chars, suffix_chars)


UNKNOWN_ENDS = CommonEnds()


def find_change(old_text: str, new_text: str, known: CommonEnds = UNKNOWN_ENDS) -> TextChange:
    """Return the smallest single replacement that converts `old_text` to `new_text`."""
    min_length = min(len(old_text), len(new_text))
    prefix_length = _get_common_length(
        min_length,
        lambda start, end: old_text[start:end] == new_text[start:end],
        known.prefix_chars,
    )
    suffix_length = _get_common_length(
        min_length - prefix_length,
        lambda start, end: (
            old_text[len(old_text) - end : len(old_text) - start]
            == new_text[len(new_text) - end : len(new_text) - start]
        ),
        known.suffix_chars,
    )
    return TextChange(prefix_length, len(old_text) - suffix_length, len(new_text) - suffix_length)


def _get_common_length(
    max_length: int, is_range_equal: Callable[[int, int], bool], min_length: int
) -> int:
    """Return the greatest length, up to `max_length`, for which `is_range_equal(0, length)`."""
    length = min(min_length, max_length)
    chunk_size = _COMPARISON_CHUNK_CHARS
    while chunk_size:
        if length + chunk_size <= max_length and is_range_equal(length, length + chunk_size):
            length += chunk_size
        else:
            chunk_size //= 2
    return length


class _ParsedBlock(NamedTuple):
    length: int
    state: Hashable  # the parser state before the block
    annotations: tuple[Annotation, ...]  # with offsets relative to the block


class IncrementalParser:
    """Maintains the masked text and annotations of a document across edits."""

    def __init__(self, parse_block: BlockParser | None) -> None:
        self.raw = self.masked = ""
        self.raw_change = TextChange(0, 0, 0)  # by the last `update_text`
        self.may_have_hidden_text = False  # True once any version has had some
        self._parse_block = parse_block
        self._blocks: list[_ParsedBlock] = []
        self._block_starts = [0]  # followed by the end of the last block

    @classmethod
    def from_masked_text(cls, masked_text: MaskedText) -> IncrementalParser:
        """Wrap `masked_text`, which is already parsed. The result must not be updated."""
        parser = cls(None)
        parser.raw = masked_text.raw
        parser.masked = masked_text.masked
        parser._blocks = [
            _ParsedBlock(len(masked_text.raw), INITIAL_STATE, masked_text.annotations)
        ]
        parser.may_have_hidden_text = _has_hidden_text(masked_text)
        parser._block_starts = [0, len(parser.raw)]
        return parser

    def update_text(self, text: str, known: CommonEnds = UNKNOWN_ENDS) -> TextChange:
        """Replace `raw` with `text`, and return the range in which `masked` may have changed."""
        change = self.raw_change = find_change(self.raw, text, known)
        self.raw = text
        if self._parse_block is None:
            self.masked = text
            return change
        initial_state: Hashable = INITIAL_STATE
        if get_initial_state := getattr(self._parse_block, "get_initial_state", None):
            initial_state = get_initial_state(text)
        if self._blocks and self._blocks[0].state != initial_state:
            change = TextChange(0, self._block_starts[-1], len(text))
        # An edit at the start of a block can move the end of the previous block.
        start_index = max(
            0, min(bisect_right(self._block_starts, change.start), len(self._blocks)) - 2
        )
        start = end = self._block_starts[start_index]
        state = self._blocks[start_index].state if start_index else initial_state
        blocks = []
        masked_blocks = []
        end_index = len(self._blocks)
        for block in _split_blocks(text, start):
            masked_text, next_state = self._parse_block(block, state)
            blocks.append(_ParsedBlock(len(block), state, masked_text.annotations))
            masked_blocks.append(masked_text.masked)
            self.may_have_hidden_text |= _has_hidden_text(masked_text)
            end += len(block)
            state = next_state
            if end >= change.new_end and (
                reusable_index := self._find_reusable_block(end - change.length_delta, state)
            ):
                end_index = reusable_index
                break
        old_end = self._block_starts[end_index]
        self.masked = "".join((self.masked[:start], *masked_blocks, self.masked[old_end:]))
        self._blocks[start_index:end_index] = blocks
        self._block_starts = [0, *accumulate(block.length for block in self._blocks)]
        return TextChange(start, old_end, end)

    def _find_reusable_block(self, old_offset: int, state: Hashable) -> int:
        """Return the index of the existing block that starts at `old_offset` in `state`, or 0."""
        index = bisect_left(self._block_starts, old_offset)
        is_block_start = index < len(self._blocks) and self._block_starts[index] == old_offset
        return index if is_block_start and self._blocks[index].state == state else 0

    def get_slice(self, start: int, end: int) -> MaskedText:
        start_index = max(0, bisect_right(self._block_starts, start) - 1)
        end_index = bisect_left(self._block_starts, end)
        annotations = [
            Annotation(kind, annotation_start + offset, annotation_end + offset, label)
            for block, offset in zip(
                self._blocks[start_index:end_index],
                islice(self._block_starts, start_index, end_index),
                strict=False,
            )
            for kind, annotation_start, annotation_end, label in block.annotations
        ]
        return MaskedText(self.raw, self.masked, tuple(annotations)).get_slice(start, end)

    def get_masked_text(self) -> MaskedText:
        return self.get_slice(0, len(self.raw))


def _has_hidden_text(text: MaskedText) -> bool:
    return any(annotation.kind is AnnotationKind.HIDDEN for annotation in text.annotations)


def _split_blocks(text: str, start: int) -> Iterator[str]:
    for boundary in _BLOCK_END.finditer(text, start):
        yield text[start : boundary.end()]
        start = boundary.end()
    if start < len(text):
        yield text[start:]


def parse_markup(text: str, parse_block: BlockParser | None) -> MaskedText:
    if parse_block is None:
        return MaskedText.from_plain_text(text)
    parser = IncrementalParser(parse_block)
    parser.update_text(text)
    return parser.get_masked_text()
