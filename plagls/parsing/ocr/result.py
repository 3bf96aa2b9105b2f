"""The text that OCR recognized in one image."""

import re
from typing import NamedTuple

_LINE_END_HYPHEN = re.compile(r"(?<=[^\W\d_])-\n(?=([^\W\d_]))")


class OcrLine(NamedTuple):
    """Coordinates are in pixels of the requested image, from the top left once it is upright."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


class OcrText(NamedTuple):
    """`paragraphs` is in reading order, and is empty if the image has no text or was not read."""

    paragraphs: tuple[tuple[OcrLine, ...], ...] = ()
    is_read: bool = True  # False if OCR is unavailable, deferred or failed
    is_legible: bool = True  # False if much of the text was recognized with low confidence
    is_blank: bool = True  # False if the image has any content, even without text

    def join_paragraphs(self) -> list[str]:
        """Return the text of each paragraph, with words that break at a line end rejoined."""
        texts = ("\n".join(line.text for line in lines) for lines in self.paragraphs)
        return [
            _LINE_END_HYPHEN.sub(lambda match: "" if match[1].islower() else "-", text).replace(
                "\n", " "
            )
            for text in texts
        ]
