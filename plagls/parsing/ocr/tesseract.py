"""Runs the Tesseract executable. Images go through a pipe, so none is written to disk."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from plagls.parsing import limits
from plagls.parsing.ocr.installation import find_tesseract

if TYPE_CHECKING:
    from PIL.Image import Image

_ORIENTATION_MODEL = "osd"
_BACKGROUND_NICENESS = 10
_TSV_COLUMN_COUNT = 12
_TSV_WORD_LEVEL = "5"


class TesseractError(Exception):
    """Tesseract crashed, timed out or could not be started."""


class RecognizedWord(NamedTuple):
    text: str
    confidence: float  # from 0 to 100
    paragraph_id: tuple[str, str]
    line_id: str
    box: tuple[int, int, int, int]  # left, top, right, bottom


class Orientation(NamedTuple):
    clockwise_degrees: int  # the rotation that makes the image upright
    script: str  # such as "Latin" or "Cyrillic"


class Tesseract(NamedTuple):
    path: str
    version: str = ""
    languages: tuple[str, ...] = ()  # the installed models, such as "eng" and "chi_sim"
    is_low_priority: bool = False

    def recognize_words(self, image: Image, language: str) -> list[RecognizedWord]:
        """Return the words of `image` in reading order. `language` may be like "deu+eng"."""
        output = self.run_command(["-l", language, "-c", "tessedit_create_tsv=1"], image)
        words = []
        for row in output.splitlines():
            cells = row.split("\t")
            if len(cells) == _TSV_COLUMN_COUNT and cells[0] == _TSV_WORD_LEVEL:
                left, top, width, height = map(int, cells[6:10])
                box = left, top, left + width, top + height
                if text := cells[11].strip():
                    words.append(
                        RecognizedWord(text, float(cells[10]), (cells[2], cells[3]), cells[4], box)
                    )
        return words

    def detect_orientation(self, image: Image) -> Orientation | None:
        """Return None if `image` has too little text, or the `osd` model is not installed."""
        with suppress(TesseractError):
            arguments = ["-l", _ORIENTATION_MODEL, "--psm", "0", "-c", "min_characters_to_try=20"]
            output = self.run_command(arguments, image)
            if match := re.search(r"Rotate: (\d+).*?Script: (\w+)", output, re.DOTALL):
                return Orientation(int(match[1]), match[2])
        return None

    def run_command(self, arguments: list[str], image: Image | None = None) -> str:
        """Return the standard output. Raise TesseractError on any failure."""
        encoded_image = BytesIO()
        if image:
            image.save(encoded_image, "PPM")
            arguments = ["stdin", "stdout", *arguments]
        try:
            with subprocess.Popen(
                [self.path, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # pages run in parallel instead
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as process:
                if self.is_low_priority:
                    _lower_priority(process.pid)
                try:
                    output, _ = process.communicate(
                        encoded_image.getvalue(), limits.OCR_TIMEOUT_SECONDS
                    )
                finally:
                    process.kill()
        except subprocess.TimeoutExpired:
            raise TesseractError(f"OCR took over {limits.OCR_TIMEOUT_SECONDS} seconds") from None
        except OSError as error:
            raise TesseractError(f"Tesseract could not be started ({error.strerror})") from None
        if process.returncode:
            raise TesseractError(f"Tesseract exited with status {process.returncode}")
        return output.decode(errors="replace")


def load_tesseract() -> Tesseract | None:
    """Return None unless Tesseract is installed, starts, and has at least one language."""
    if path := find_tesseract():
        with suppress(TesseractError):
            version = Tesseract(path).run_command(["--version"]).partition("\n")[0].strip()
            _, *models = Tesseract(path).run_command(["--list-langs"]).splitlines() or [""]
            if languages := sorted(set(models) - {_ORIENTATION_MODEL, "equ", "snum", ""}):
                return Tesseract(path, version, tuple(languages))
    return None


def _lower_priority(process_id: int) -> None:
    import psutil  # type: ignore[import-untyped]

    is_windows = sys.platform == "win32"
    with suppress(psutil.Error):
        priority = psutil.BELOW_NORMAL_PRIORITY_CLASS if is_windows else _BACKGROUND_NICENESS
        psutil.Process(process_id).nice(priority)
