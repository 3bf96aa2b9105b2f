"""The characters of a PDF page, as PDFium extracts them."""

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from plagls.parsing.extractors.pdf.bulk_calls import get_address, read_loose_char_boxes
from plagls.parsing.extractors.pdf.hidden_runs import PLACEHOLDER

LINE_END_HYPHEN = "\ufffe"  # PDFium's code for a hyphen at the end of a line

_IS_BLANK = np.isin(np.arange(256), (0, 9, 10, 13, 32, 0xA0))  # by code point, up to 255


class PageChars:
    """`text`, `code_points` and `boxes` have one element per character."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self.text_page = text_page = page.get_textpage()
        self.address = get_address(text_page.raw)
        self.page_box = np.array(page.get_bbox(), np.float32)
        count = text_page.count_chars()
        text: str = text_page.get_text_range(errors="replace")
        if len(text) != count:  # omitted or paired characters would misalign the indices
            codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
            text = "".join(
                LINE_END_HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes
            )
            text = PLACEHOLDER.sub("\ufffd", text)
        self.text = text
        self.code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        self.nonblank_indices = np.flatnonzero(~_IS_BLANK[np.minimum(self.code_points, 255)])
        self.boxes = read_loose_char_boxes(self.address, count, self.nonblank_indices)
