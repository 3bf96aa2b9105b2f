"""Detects prose that was typed into form fields or text boxes, which are not page content."""

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

_TEXT_KEYS_BY_SUBTYPE = {raw.FPDF_ANNOT_WIDGET: b"V", raw.FPDF_ANNOT_FREETEXT: b"Contents"}
_MIN_ANNOTATION_CHARS = 40  # a shorter value is a name, a date or a label
_MIN_DOCUMENT_CHARS = 150  # about one sentence; a cover sheet's title has fewer
_NOTICE = "text typed into form fields or text boxes was not read; print the file to a new PDF"


def count_typed_chars(page: pdfium.PdfPage) -> int:
    char_count = 0
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        if key := _TEXT_KEYS_BY_SUBTYPE.get(raw.FPDFAnnot_GetSubtype(annotation)):
            # The size is in bytes of UTF-16, with a terminator.
            length = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0) // 2 - 1
            if length >= _MIN_ANNOTATION_CHARS:
                char_count += length
        raw.FPDFPage_CloseAnnot(annotation)
    return char_count


def format_typed_text_notice(char_count: int) -> str:
    """Return "" if `char_count`, the sum over a document's pages, is too small to be prose."""
    return _NOTICE if char_count >= _MIN_DOCUMENT_CHARS else ""
