"""Extracts the text of Word 97-2003 files, as [MS-DOC] 2.4.1 specifies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from itertools import accumulate, pairwise
from struct import unpack_from
from typing import NamedTuple

from olefile import OleFileIO  # type: ignore[import-untyped]

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.parsing import limits, rejections
from plagls.parsing.document import HiddenReason, ParsedDocument
from plagls.parsing.extractors.doc_formatting import DocFormatting, RunFormat, read_structure
from plagls.parsing.extractors.text_builder import TextBuilder

# Offsets and flags in the File Information Block.
_VERSION_OFFSET = 0x02
_FLAGS_OFFSET = 0x0A
_STORY_LENGTHS_OFFSET = 0x4C
_CLX_OFFSET = 0x1A2
_DRAWINGS_OFFSET = 0x22A
_MIN_VERSION = 0xC0
_ENCRYPTED_FLAG = 0x100
_TABLE_1_FLAG = 0x200

_COMPRESSED_FLAG = 1 << 30
_PIECE_BYTES = 12  # a character position and a piece descriptor
_PROPERTY_RECORD_TYPE = 1
_NOTE_MARK = "\x02"
_INLINE_PICTURE, _FLOATING_SHAPE = "\x01\x08"
_FIELD_BEGIN, _FIELD_SEPARATOR, _FIELD_END = "\x13\x14\x15"
_STRUCTURE_CHAR = re.compile(r"([\x01\x02\x07\x08\x0c-\x0e\x13-\x15])")
_PARAGRAPH_MARKS = frozenset("\r\x07\x0c\x0e")
_CONTROL_CHARS = dict.fromkeys(range(0x20)) | str.maketrans("\t\x0b\x1e", "  -")
# The fillColor or fillBlip property of a shape, which may be the page's background.
_SHAPE_FILL = re.compile(rb"\x81\x01(?!\xff\xff\xff)...\x00|\x86\x41", re.DOTALL)
_PICTURES_NOTICE = "the pictures in a .doc file are not read; save it as .docx"


class _Piece(NamedTuple):
    start: int  # a character position, like `end`
    end: int
    address: int
    char_bytes: int


class _Run(NamedTuple):
    text: str  # one structure character, or text without any
    format: RunFormat


def _read_pieces(clx: bytes) -> list[_Piece]:
    offset = 0
    while clx[offset] == _PROPERTY_RECORD_TYPE:
        offset += 3 + unpack_from("<H", clx, offset + 1)[0]
    piece_count = unpack_from("<I", clx, offset + 1)[0] // _PIECE_BYTES
    positions = unpack_from(f"<{piece_count + 1}I", clx, offset + 5)
    if positions[-1] > limits.MAX_TEXT_BYTES:
        raise PlaglsError(rejections.format_size_limit_error(limits.MAX_TEXT_BYTES, "of text"))
    if sorted(positions) != list(positions):
        raise PlaglsError(rejections.DAMAGED)
    descriptors_offset = offset + 5 + 4 * len(positions)
    pieces = []
    for index, (start, end) in enumerate(pairwise(positions)):
        address = unpack_from("<I", clx, descriptors_offset + 8 * index + 2)[0]
        if address & _COMPRESSED_FLAG:
            pieces.append(_Piece(start, end, (address ^ _COMPRESSED_FLAG) // 2, 1))
        else:
            pieces.append(_Piece(start, end, address, 2))
    return pieces


class _DocFile:
    def __init__(self, data: bytes) -> None:
        with OleFileIO(BytesIO(data)) as container:
            self._stream = stream = container.openstream("WordDocument").read()
            flags = unpack_from("<H", stream, _FLAGS_OFFSET)[0]
            if flags & _ENCRYPTED_FLAG:
                raise PlaglsError(rejections.ENCRYPTED)
            if unpack_from("<H", stream, _VERSION_OFFSET)[0] < _MIN_VERSION:
                raise PlaglsError("a format older than Word 97; save it as .docx")
            table = container.openstream("1Table" if flags & _TABLE_1_FLAG else "0Table").read()
        self._pieces = _read_pieces(read_structure(stream, table, _CLX_OFFSET))
        self._formatting = DocFormatting(stream, table)
        drawings = read_structure(stream, table, _DRAWINGS_OFFSET)
        self.has_filled_shape = bool(_SHAPE_FILL.search(drawings))

    def read_stories(self) -> list[list[_Run]]:
        boundaries = accumulate(unpack_from("<7I", self._stream, _STORY_LENGTHS_OFFSET), initial=0)
        return [_remove_instructions(self._iter_runs(*pair)) for pair in pairwise(boundaries)]

    def _iter_runs(self, story_start: int, story_end: int) -> Iterator[_Run]:
        for start, end, address, char_bytes in self._pieces:
            start_address = address + (max(start, story_start) - start) * char_bytes
            end_address = address + (min(end, story_end) - start) * char_bytes
            if start_address >= end_address:
                continue
            if end_address > len(self._stream):
                raise PlaglsError(rejections.DAMAGED)
            encoding = "cp1252" if char_bytes == 1 else "utf-16-le"
            for run_start, run_end, run_format in self._formatting.iter_runs(
                start_address, end_address
            ):
                text = self._stream[run_start:run_end].decode(encoding, "replace")
                yield from (_Run(part, run_format) for part in _STRUCTURE_CHAR.split(text) if part)


def _remove_instructions(runs: Iterable[_Run]) -> list[_Run]:
    """Keep the results of fields, and drop their instructions."""
    kept: list[_Run] = []
    field_starts: list[int] = []  # indexes in `kept`; -1 once the result has begun
    for run in runs:
        if run.text == _FIELD_BEGIN:
            field_starts.append(len(kept))
        elif run.text in (_FIELD_SEPARATOR, _FIELD_END) and field_starts:
            if (start := field_starts.pop()) >= 0:
                del kept[start:]
            if run.text == _FIELD_SEPARATOR:
                field_starts.append(-1)
        else:
            kept.append(run)
    return kept


def _split_notes(runs: list[_Run]) -> list[list[_Run]]:
    """Return the runs before the first note, and then those of each note."""
    notes: list[list[_Run]] = [[]]
    for run in runs:
        if run.text == _NOTE_MARK:
            notes.append([])
        else:
            notes[-1].append(run)
    return notes


def _write_story(
    builder: TextBuilder, runs: list[_Run], notes: Iterator[list[_Run]], may_have_backdrop: bool
) -> None:
    start = builder.length
    for text, (reason, is_deleted, is_in_table) in runs:
        if text == _NOTE_MARK:
            note_builder = TextBuilder()
            _write_story(note_builder, next(notes, []), iter(()), may_have_backdrop)
            if not is_deleted:
                builder.add_built_note(note_builder, reason)
        elif is_deleted:
            continue
        elif text in _PARAGRAPH_MARKS:
            if may_have_backdrop or is_in_table:
                builder.reveal_uncertain_text(start)
            builder.end_paragraph(start)
            start = builder.length
        else:
            leaves_gap = reason is HiddenReason.COLOR
            builder.write_run(text.translate(_CONTROL_CHARS), reason, leaves_gap=leaves_gap)
    builder.end_paragraph(start)


def extract_document(data: bytes) -> ParsedDocument:
    file = _DocFile(data)
    body, footnotes, headers, _macros, _comments, endnotes, text_boxes = file.read_stories()
    unnumbered_runs, *notes = _split_notes(footnotes + endnotes)
    # Footnotes and endnotes have the same mark, so their order is known only if one kind is used.
    if (footnotes and endnotes) or len(notes) != sum(run.text == _NOTE_MARK for run in body):
        unnumbered_runs += (run for note in notes for run in note)
        notes = []
    has_shape = any(run.text == _FLOATING_SHAPE for run in body + headers)
    may_have_backdrop = has_shape or file.has_filled_shape
    builder = TextBuilder()
    _write_story(builder, body, iter(notes), may_have_backdrop)
    _write_story(builder, text_boxes + unnumbered_runs, iter(()), may_have_backdrop)
    document = builder.build_document(DocumentMetadata())
    has_picture = any(run.text in (_INLINE_PICTURE, _FLOATING_SHAPE) for run in body + text_boxes)
    return replace(document, notice=_PICTURES_NOTICE) if has_picture else document
