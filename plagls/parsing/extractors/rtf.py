"""Extracts the text of Rich Text Format files.

striprtf returns only plain text, so notes, text boxes and paragraph properties are encoded with
sentinels that it preserves. They are noncharacters, which Unicode reserves for internal use.
"""

import re

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import AnnotationKind, HiddenReason, ParsedDocument
from plagls.parsing.extractors.rtf_visibility import CONTROL_WORDS, DELETED, RtfVisibility
from plagls.parsing.extractors.text_builder import (
    TextBuilder,
    classify_style,
    get_block_indent,
    to_superscript,
)
from plagls.parsing.visibility import TWIPS_PER_POINT, parse_number

_NOTE_START, _NOTE_END, _FORMAT_START, _FORMAT_END = "\ufdd0\ufdd1\ufdd2\ufdd3"
_BOX_START, _BOX_END = "\ufdd4\ufdd5"
_SHAPE_WORDS = ("shp", "shpgrp", "shpinst")  # striprtf skips their groups, which contain text boxes
_PARAGRAPH_WORDS = ("pard", "par", "cell", "row", "nestcell", "s", "li", "fi", "ls")
_REASONS = ("", DELETED, *HiddenReason)  # the sentinel `hidden` has an index into this
_WORDS = "|".join(("footnote", "fldinst", *_SHAPE_WORDS, *_PARAGRAPH_WORDS, *CONTROL_WORDS))
_CONTROL = re.compile(
    rf"\\[\\{{}}]|[{{}}]|(?:\\\*\s*+)?\\(?P<word>{_WORDS})"
    r"(?![a-z])(?P<number>-?\d{1,9})? ?"
)
_SENTINEL_SEQUENCE = re.compile(
    f"{_NOTE_START}([^{_NOTE_END}]*+){_NOTE_END}|{_FORMAT_START}([a-z]++)(-?\\d*+){_FORMAT_END}"
    f"|{_BOX_START}([^{_BOX_START}{_BOX_END}]*+){_BOX_END}"
)
_RAISED_NUMBERS = re.compile(
    r"(\\super(?![a-z])(?:\s*+\\[a-z]++-?+\d*+)*+\s*+)(\d[\d,-]*+)(?=\s*+(?:\}|\\nosupersub))"
)
_STYLE = re.compile(r"\{\\s(\d++)(?:[^{};]|\{[^{}]*+\})*? ([^\\{};]++);\}")


def _format_reason(reason: str) -> str:
    return f"{_FORMAT_START}hidden{_REASONS.index(reason)}{_FORMAT_END}"


def _insert_sentinels(source: str, visibility: RtfVisibility) -> str:
    group_suffixes: list[str] = []  # the text to insert at the end of each open group

    reason = ""

    def track_visibility(control: re.Match[str]) -> str:
        nonlocal reason
        replacement = replace_control(control)
        if control[0] == "{":
            visibility.open_group()
        elif control[0] == "}":
            visibility.close_group()
        elif control["word"] in CONTROL_WORDS:
            visibility.apply_control_word(control["word"], int(control["number"] or 1))
        previous_reason, reason = reason, visibility.get_hidden_reason()
        if reason == previous_reason:
            return replacement
        return replacement + _format_reason(reason)

    def replace_control(control: re.Match[str]) -> str:
        word = control["word"]
        if control[0] == "{":
            group_suffixes.append("")
        elif control[0] == "}" and group_suffixes:
            return group_suffixes.pop() + "}"
        elif word == "footnote" and group_suffixes:
            group_suffixes[-1] = _NOTE_END
            return _NOTE_START
        elif word in _SHAPE_WORDS:
            return ""
        elif word == "shptxt" and group_suffixes:
            if _BOX_END in group_suffixes or _NOTE_END in group_suffixes:
                return ""
            group_suffixes[-1] = _BOX_END
            return _BOX_START
        elif word == "fldinst":
            return r"\*\unread "
        elif word in _PARAGRAPH_WORDS:
            return f"{_FORMAT_START}{word}{control['number'] or ''}{_FORMAT_END}"
        return control[0]

    return _CONTROL.sub(track_visibility, source)


def _strip_markup(source: str) -> str:
    text: str = rtf_to_text(source, errors="replace")
    # Combine surrogate pairs, which encode the characters outside the Basic Multilingual Plane.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _get_property(source: str, name: str) -> str:
    property_match = re.search(rf"\{{\\{name} ([^{{}}]*+)\}}", source)
    code_page = re.search(r"\\ansicpg\d+", source)
    return (
        _strip_markup(f"{{{code_page[0] if code_page else ''} {property_match[1]}}}")
        if property_match
        else ""
    )


def _write_run(builder: TextBuilder, text: str, reason: str) -> None:
    if reason != DELETED:
        builder.write_run(text, HiddenReason(reason) if reason else None)


def _write_note(builder: TextBuilder, note: str, reference_reason: str) -> None:
    note_builder = TextBuilder()
    offset = 0
    reason = reference_reason
    for sentinel in _SENTINEL_SEQUENCE.finditer(f"{note}{_FORMAT_START}par{_FORMAT_END}"):
        _write_run(note_builder, note[offset : sentinel.start()], reason)
        offset = sentinel.end()
        if sentinel[2] == "hidden":
            reason = _REASONS[int(sentinel[3])]
        elif sentinel[2] == "par":
            note_builder.end_line()
    builder.add_built_note(
        note_builder, HiddenReason(reference_reason) if reference_reason else None
    )


def _decode_source(data: bytes) -> str:
    source = remove_pict_groups(data.decode("latin-1"))  # type: ignore[no-untyped-call]
    # Escape raw non-ASCII bytes, so that they are also decoded with the file's code page.
    source = re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):x}", source)
    source = re.sub(r"(\\\\)|\\(?:\r\n?|\n)", lambda end: end[1] or r"\par ", source)
    if not source.lstrip().startswith(r"{\rtf"):
        raise ValueError(r"data does not start with the RTF header {\rtf")
    return source


def write_document(builder: TextBuilder, data: bytes) -> None:
    _write_source(builder, _decode_source(data))


def _write_source(builder: TextBuilder, source: str) -> None:
    kinds_by_style = {
        number: classify_style(name.strip()) for number, name in _STYLE.findall(source)
    }
    visibility = RtfVisibility(source)
    source = _RAISED_NUMBERS.sub(lambda run: run[1] + to_superscript(run[2]), source)
    text = _strip_markup(_insert_sentinels(source, visibility))
    _write_paragraphs(builder, text, kinds_by_style, visibility.has_backdrop)
    builder.end_paragraph()


def _write_paragraphs(
    builder: TextBuilder,
    text: str,
    kinds_by_style: dict[str, AnnotationKind | None],
    has_backdrop: bool,
) -> None:
    """Write `text`, which has sentinels."""
    offset = 0
    reason = ""
    start = builder.length
    properties: dict[str, str] = {}
    pending_boxes: list[str] = []  # written after the current paragraph

    def write_boxes() -> None:
        while pending_boxes:
            builder.end_paragraph()
            _write_paragraphs(builder, pending_boxes.pop(0), kinds_by_style, has_backdrop)

    for sentinel in _SENTINEL_SEQUENCE.finditer(f"{text}{_FORMAT_START}par{_FORMAT_END}"):
        _write_run(builder, text[offset : sentinel.start()], reason)
        note, word, number, text_box = sentinel.groups()
        offset = sentinel.end()
        if note is not None:
            if reason != DELETED:
                _write_note(builder, note, reason)
        elif text_box is not None:
            if reason not in (DELETED, HiddenReason.FORMATTING):
                pending_boxes.append(f"{_format_reason(reason)}{text_box}")
        elif word == "hidden":
            reason = _REASONS[int(number)]
        elif word == "pard":
            properties = {}
        elif word in ("s", "li", "fi", "ls"):
            properties[word] = number
        elif word != "par" or reason not in (DELETED, HiddenReason.FORMATTING):
            if has_backdrop:
                builder.reveal_uncertain_text(start)
            kind = kinds_by_style.get(properties.get("s", "")) or (
                AnnotationKind.LIST if "ls" in properties else None
            )
            margins = (parse_number(properties.get(w, "")) / TWIPS_PER_POINT for w in ("li", "fi"))
            builder.end_paragraph(
                start, AnnotationKind.TABLE if "cell" in word else kind, get_block_indent(*margins)
            )
            write_boxes()
            start = builder.length
    write_boxes()  # if the last paragraph mark is hidden


def extract_document(data: bytes) -> ParsedDocument:
    source = _decode_source(data)
    builder = TextBuilder()
    _write_source(builder, source)
    return builder.build_document(
        DocumentMetadata(_get_property(source, "title"), (_get_property(source, "author"),))
    )
