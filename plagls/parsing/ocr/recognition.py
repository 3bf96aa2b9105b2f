"""Recognizes one image: deskews it, and finds its orientation, scale and language."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

from PIL.Image import Image

from plagls.parsing.ocr import languages
from plagls.parsing.ocr.images import (
    deskew_image,
    is_blank_image,
    remove_uneven_background,
    scale_image,
)
from plagls.parsing.ocr.result import OcrLine, OcrText
from plagls.parsing.ocr.tesseract import RecognizedWord, Tesseract

# Mean confidences, from 0 to 100. Print scores over 85, and upside-down print under 50.
_MIN_UPRIGHT_CONFIDENCE = 75
_MIN_LEGIBLE_CONFIDENCE = 60
_MIN_PARAGRAPH_CONFIDENCE = 35  # less is the texture of an illustration
_MIN_ILLEGIBLE_WORDS = 20
_MIN_WORD_HEIGHT_PIXELS = 16  # accuracy falls below this, as in a screenshot
_TARGET_WORD_HEIGHT_PIXELS = 30
_UNSPACED_SCRIPT_GAP = re.compile(
    "(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])"
)


class _Attempt(NamedTuple):
    image: Image
    language: str
    words: list[RecognizedWord]
    scale: float  # of `image`, relative to the requested image

    @property
    def score(self) -> float:
        """Grows with the amount of confident text."""
        return sum(len(word.text) * (word.confidence / 100) ** 4 for word in self.words)

    @property
    def is_vertical(self) -> bool:
        boxes = [word.box for word in self.words]
        return sum((bottom - top) - (right - left) for left, top, right, bottom in boxes) > 0


def recognize_image(tesseract: Tesseract, original: Image) -> OcrText:
    """Recognize a grayscale image. Upright print in the default language takes one run."""

    def run_attempt(image: Image, language: str, scale: float) -> _Attempt:
        return _Attempt(image, language, tesseract.recognize_words(image, language), scale)

    def select_better(previous: _Attempt, attempt: _Attempt) -> _Attempt:
        # Tesseract reads some sideways text, but not in reading order.
        margin = 0.8 if previous.is_vertical and not attempt.is_vertical else 1
        return attempt if attempt.score > previous.score * margin else previous

    installed = tesseract.languages
    image = scale_image(original, 1)
    scale = image.width / original.width
    best = run_attempt(deskew_image(image), languages.select_default_language(installed), scale)
    if flattened := remove_uneven_background(image):
        best = select_better(best, run_attempt(deskew_image(flattened), best.language, scale))
    image = best.image
    if not best.words:
        return OcrText(is_blank=is_blank_image(image))

    if not _is_upright(best):
        if orientation := tesseract.detect_orientation(image):
            language = languages.select_script_language(orientation.script, installed)
            if orientation.clockwise_degrees or language != best.language:
                rotated = image.rotate(-orientation.clockwise_degrees, expand=True)
                best = select_better(best, run_attempt(rotated, language, scale))
        else:
            for degrees in (90, 270) if best.is_vertical else (180,):
                rotated = image.rotate(degrees, expand=True)
                best = select_better(best, run_attempt(rotated, best.language, scale))

    word_height = max(median(word.box[3] - word.box[1] for word in best.words), 1)
    if word_height < _MIN_WORD_HEIGHT_PIXELS:
        enlarged = scale_image(best.image, _TARGET_WORD_HEIGHT_PIXELS / word_height)
        if (factor := enlarged.width / best.image.width) > 1:
            best = select_better(best, run_attempt(enlarged, best.language, scale * factor))

    text = " ".join(word.text for word in best.words)
    if (detected := languages.detect_text_language(text, installed)) and detected != best.language:
        best = select_better(best, run_attempt(best.image, detected, best.scale))
    return _build_text(best)


def _is_upright(attempt: _Attempt) -> bool:
    is_confident = _compute_confidence(attempt.words) >= _MIN_UPRIGHT_CONFIDENCE
    return is_confident and not attempt.is_vertical


def _compute_confidence(words: Sequence[RecognizedWord]) -> float:
    """Return the mean confidence per character of `words`, which must not be empty."""
    char_count = sum(len(word.text) for word in words)
    return sum(len(word.text) * word.confidence for word in words) / char_count


def _build_text(attempt: _Attempt) -> OcrText:
    paragraphs = []
    for _, group in groupby(attempt.words, lambda word: word.paragraph_id):
        words = list(group)
        if _compute_confidence(words) >= _MIN_PARAGRAPH_CONFIDENCE:
            lines = groupby(words, lambda word: word.line_id)
            paragraphs.append(tuple(_build_line(list(line), attempt.scale) for _, line in lines))
    is_legible = (
        len(attempt.words) < _MIN_ILLEGIBLE_WORDS
        or _compute_confidence(attempt.words) >= _MIN_LEGIBLE_CONFIDENCE
    )
    return OcrText(tuple(paragraphs), is_legible=is_legible, is_blank=False)


def _build_line(words: list[RecognizedWord], scale: float) -> OcrLine:
    lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
    text = _UNSPACED_SCRIPT_GAP.sub("", " ".join(word.text for word in words))
    box = min(lefts), min(tops), max(rights), max(bottoms)
    return OcrLine(text, *(coordinate / scale for coordinate in box))
