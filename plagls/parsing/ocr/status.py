"""How OCR is to run for a file, and how far it got."""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.progress import ProgressCallback


class OcrMode(Enum):
    FOREGROUND = auto()
    BACKGROUND = auto()  # at low priority
    CACHE_ONLY = auto()  # an image that is not in the cache stays pending


class OcrOptions(NamedTuple):
    mode: OcrMode = OcrMode.FOREGROUND
    # Receives a file's name, and its completed and total image counts. Called on any thread.
    on_progress: Callable[[str, int, int], None] = lambda name, completed, total: None


DEFAULT_OCR_OPTIONS = OcrOptions()


def create_progress_options(progress: ProgressCallback) -> OcrOptions:
    """Return options that pass `progress` the image counts of all files so far, summed."""
    counts_by_name: dict[str, tuple[int, int]] = {}

    def report_progress(name: str, completed: int, total: int) -> None:
        counts_by_name[name] = completed, total
        progress(*map(sum, zip(*counts_by_name.copy().values(), strict=True)))

    return OcrOptions(on_progress=report_progress)


class OcrStatus(IntEnum):
    """Index manifests store these values."""

    NOT_NEEDED = 0
    FINISHED = 1  # another attempt would read no more
    PENDING = 2  # some images were deferred, or had a failure that may not recur
    UNAVAILABLE = 3  # Tesseract is not installed

    @property
    def is_incomplete(self) -> bool:
        return self in (OcrStatus.PENDING, OcrStatus.UNAVAILABLE)


class OcrError(PlaglsError):
    """A file has no text apart from images that were not read."""

    def __init__(self, message: str, status: OcrStatus) -> None:
        super().__init__(message)
        self.status = status

    def to_skipped_file(self, name: str) -> SkippedFile:
        skipped = OcrSkippedFile(name, str(self))
        skipped.status = self.status
        return skipped


class OcrSkippedFile(SkippedFile):
    """The result of an OcrError."""

    status: OcrStatus
