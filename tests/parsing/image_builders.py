"""Images of text, and a scripted substitute for Tesseract."""

import sys
import textwrap
from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageFont

from plagls.parsing.ocr.installation import find_tesseract

requires_tesseract = pytest.mark.skipif(not find_tesseract(), reason="Tesseract is not installed")
requires_shell = pytest.mark.skipif(sys.platform == "win32", reason="runs a shell script")


def render_text(text, font_size=28):
    lines = textwrap.wrap(text, 40)
    image = Image.new("L", (font_size * 24, font_size * (2 * len(lines) + 2)), "white")
    font = ImageFont.load_default(font_size)
    ImageDraw.Draw(image).text((font_size,) * 2, "\n".join(lines), "black", font, spacing=10)
    return image


def encode_images(*images, image_format="PNG", **options):
    buffer = BytesIO()
    images[0].save(buffer, image_format, append_images=images[1:], **options)
    return buffer.getvalue()


def build_blank_tiff(page_count):
    return encode_images(*[Image.new("L", (50, 50), "white")] * page_count, image_format="TIFF")


def write_mock_tesseract(path, text, command=":", languages="eng"):
    """Write a script that runs the shell `command`, then recognizes `text` in any image.

    It appends the arguments of each recognition to the returned log file.
    """
    rows = "".join(f"5\t1\t1\t1\t1\t1\t0\t0\t90\t30\t95\t{word}\n" for word in text.split())
    log_path = path.with_suffix(".log")
    log_path.touch()
    path.write_text(
        f"""#!/bin/sh
case $1 in
  --version) echo tesseract 5; exit;;
  --list-langs) printf '%s\\n' Languages: {languages}; exit;;
esac
echo "$@" >> '{log_path}'
{command}
cat <<'END'
{rows}END
"""
    )
    path.chmod(0o700)
    return log_path
