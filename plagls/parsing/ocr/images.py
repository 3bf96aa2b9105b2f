"""Decodes images within the pixel limit, and prepares them for Tesseract."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps

from plagls.core.errors import PlaglsError
from plagls.parsing import limits
from plagls.parsing.rejections import DAMAGED

# Raster formats only. Pillow would run Ghostscript on an EPS file.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "DIB", "GIF", "WEBP", "AVIF", "JPEG2000")
_WHITE = 255
_SKEW_SAMPLE_SIDE_PIXELS = 1000
_MAX_SKEW_SAMPLE_POINTS = 30_000
_MIN_INK_CONTRAST = 25  # gray levels from the local mean
_BACKGROUND_SAMPLE_SIDE_PIXELS = 80
_MIN_UNEVEN_BACKGROUND_LEVELS = 60
_MIN_SKEW_DEGREES = 1.0  # Tesseract corrects less by itself
_MIN_SKEW_SCORE_RATIO = 1.3  # relative to no rotation; a photograph has no such peak

Image.MAX_IMAGE_PIXELS = None  # `decode_frame` applies limits.MAX_IMAGE_PIXELS to every frame


@contextmanager
def translate_decoder_errors() -> Iterator[None]:
    try:
        yield
    except PlaglsError, MemoryError:
        raise
    except Exception as error:  # Pillow raises many types for malformed files
        raise PlaglsError(DAMAGED) from error


def open_image(data: bytes) -> Image.Image:
    """Read only the header of `data`. Raise PlaglsError if it is not a supported image."""
    with translate_decoder_errors():
        return Image.open(BytesIO(data), formats=_FORMATS)


def decode_frame(image: Image.Image, frame_index: int = 0) -> Image.Image:
    """Return a frame as it is displayed. Raise PlaglsError if it is damaged or too large."""
    with translate_decoder_errors():
        image.seek(frame_index)
        if image.width * image.height > limits.MAX_IMAGE_PIXELS:
            raise PlaglsError(
                f"over the limit of {limits.MAX_IMAGE_PIXELS // 1_000_000} megapixels for an "
                "image; save it at a lower resolution"
            )
        frame = ImageOps.exif_transpose(image)
        x_dpi, y_dpi = map(float, image.info.get("dpi", (0, 0)))
        if y_dpi > 0 and 1.5 < x_dpi / y_dpi < 2.5:  # a fax has 204 by 98 dpi
            return convert_to_grayscale(frame).resize((frame.width, frame.height * 2))
        return convert_to_grayscale(frame)


def convert_to_grayscale(image: Image.Image) -> Image.Image:
    """Return a new 8-bit image. Transparent pixels get the background that contrasts more."""
    if image.mode.startswith(("I", "F")):  # `convert` would clip 16-bit samples
        samples = image.convert("F")
        scale = _WHITE / max(float(np.asarray(samples).max()), 1)
        return samples.point(lambda value: value * scale).convert("L")
    if not image.has_transparency_data:
        return image.convert("L")
    gray, alpha = image.convert("RGBA").convert("LA").split()
    histogram = gray.histogram(alpha)
    is_light = sum(histogram[128:]) > sum(histogram[:128])
    is_mostly_transparent = sum(histogram) < image.width * image.height / 2
    background = Image.new("L", image.size, 0 if is_light and is_mostly_transparent else _WHITE)
    background.paste(gray, mask=alpha)
    return background


def scale_image(image: Image.Image, factor: float) -> Image.Image:
    """Resize by `factor`, or by less if the result would exceed limits.MAX_OCR_PIXELS."""
    max_side_pixels = 32_000  # Tesseract's coordinates are 16-bit
    factor = min(
        factor,
        math.sqrt(limits.MAX_OCR_PIXELS / (image.width * image.height)),
        max_side_pixels / max(image.size),
    )
    size = max(round(image.width * factor), 1), max(round(image.height * factor), 1)
    return image.resize(size, Image.Resampling.LANCZOS)


def is_blank_image(image: Image.Image) -> bool:
    low_level, high_level = np.percentile(np.asarray(image.reduce(2)), [0.5, 99.5])
    return bool(high_level - low_level < 2 * _MIN_INK_CONTRAST)


def remove_uneven_background(image: Image.Image) -> Image.Image | None:
    """Return dark ink on white, or None if the background is already even.

    Tesseract applies one threshold to a whole image, and so loses text in a shadow.
    """
    sample = image.reduce(max(image.size) // _BACKGROUND_SAMPLE_SIDE_PIXELS + 1)
    background = sample.filter(ImageFilter.MedianFilter(7))
    low_level, high_level = np.percentile(np.asarray(background), [5, 95])
    if high_level - low_level < _MIN_UNEVEN_BACKGROUND_LEVELS:
        return None
    ink = ImageChops.difference(image, background.resize(image.size, Image.Resampling.BILINEAR))
    # The square root narrows the range of contrast between shadowed and lit text.
    return ImageOps.autocontrast(ink).point(lambda level: _WHITE - math.sqrt(_WHITE * level))


def deskew_image(image: Image.Image) -> Image.Image:
    """Rotate by up to 45 degrees, so that text lines become horizontal or vertical."""
    degrees = _estimate_skew(image)
    if abs(degrees) < _MIN_SKEW_DEGREES:
        return image
    background = int(np.argmax(image.histogram()))
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=background)


def _estimate_skew(image: Image.Image) -> float:
    """Return the counterclockwise rotation that gives the sharpest projection profile (Postl)."""
    sample = image.reduce(max(image.size) // _SKEW_SAMPLE_SIDE_PIXELS + 1)
    local_mean = np.asarray(sample.filter(ImageFilter.BoxBlur(4)), np.int16)
    rows, columns = np.nonzero(local_mean - np.asarray(sample) > _MIN_INK_CONTRAST)
    if not len(rows):
        return 0
    random = np.random.default_rng(0)
    selection = random.permutation(len(rows))[:_MAX_SKEW_SAMPLE_POINTS]
    # Jitter, or the pixel grid itself would score highest at 0 and 45 degrees.
    y, x = np.stack([rows, columns])[:, selection] + random.random((2, len(selection)))

    def score_angle(degrees: float) -> float:
        offsets = y * math.cos(math.radians(degrees)) - x * math.sin(math.radians(degrees))
        profile = np.bincount(((offsets - offsets.min()) / 2).astype(np.intp))
        return float(np.square(np.diff(profile)).sum())

    coarse = max(range(-90, 90), key=score_angle)
    best = max((coarse + step / 10 for step in range(-9, 10)), key=score_angle)
    skew = (best + 45) % 90 - 45
    return skew if score_angle(best) > score_angle(best - skew) * _MIN_SKEW_SCORE_RATIO else 0
