"""The interface through which an extractor requests OCR.

An extractor only decides which images need OCR, and writes the resulting text. The session caches,
parallelizes, and reports every image that was not read: an extractor adds no notice, and raises no
error, for those. It may return a document without text.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from plagls.core.errors import PlaglsError
from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.core.spans import Span, merge_spans
from plagls.parsing import limits
from plagls.parsing.document import AnnotationKind, ParsedDocument
from plagls.parsing.ocr.result import OcrText
from plagls.parsing.ocr.status import OcrError, OcrMode, OcrStatus

if TYPE_CHECKING:
    from PIL.Image import Image

    from plagls.parsing.ocr.cache import CacheEntry
    from plagls.parsing.ocr.tesseract import Tesseract

_RENDER_DPI = 300
_POINTS_PER_INCH = 72
_UNREAD = OcrText(is_read=False)
_DEFERRED_REASON = "OCR has not finished; it runs in the background"
_UNDECODABLE_REASON = "damaged, or in a vector format; if it has text, save the document as PDF"
_ILLEGIBLE_REASON = (
    "OCR found little that is legible; use a sharper scan of printed text, or install Tesseract's "
    "data for its language"
)


class ImageRequest(NamedTuple):
    key: str  # identifies the image within the file's content, such as "page 3"
    # Called on the extractor's thread, and only on a cache miss. It may raise PlaglsError.
    load_image: Callable[[], Image]
    page_number: int | None = None  # 1-based; all text of this page is labelled as OCR
    is_picture: bool = False  # part of a page; annotate its text with AnnotationKind.OCR


def recognize_images(requests: Sequence[ImageRequest]) -> list[OcrText]:
    """Return the text of each image. Pass all images of a file at once, to use all cores."""
    return get_session().recognize_images(requests) if requests else []


def compute_render_scale(width_points: float, height_points: float) -> float:
    """Return the pixels per point at which to render a page: 300 dpi, within the pixel limit."""
    area = max(width_points, 1) * max(height_points, 1)
    return float(min(_RENDER_DPI / _POINTS_PER_INCH, (limits.MAX_OCR_PIXELS / area) ** 0.5))


class OcrSession:
    """The OCR state of one file while it is extracted."""

    def __init__(
        self, data: bytes, mode: OcrMode, progress: ProgressCallback = ignore_progress
    ) -> None:
        self._data = data
        self._mode = mode
        self._progress = progress
        self._requests: dict[str, ImageRequest] = {}
        self._texts: dict[str, OcrText] = {}
        self._failures: dict[str, str] = {}  # "cause; remedy", by key
        self._queue: dict[str, ImageRequest] = {}
        self._unreadable_keys: set[str] = set()
        self._status = OcrStatus.FINISHED

    def run_extractor(self, extract_document: Callable[[bytes], ParsedDocument]) -> ParsedDocument:
        """Extract the file, and again if queued images have text. Raise OcrError if it has none."""
        with _current_session.set(self):
            document = extract_document(self._data)
            if any(text.paragraphs for text in self.recognize_images(list(self._queue.values()))):
                document = extract_document(self._data)
        if count := len(self._unreadable_keys):
            subject = f"{count:,} pictures were" if count > 1 else "a picture was"
            notices = (document.notice, f"{subject} not read: {_UNDECODABLE_REASON}")
            document = replace(document, notice="; ".join(filter(None, notices)))
        if not self._requests:
            return document
        notice = "; ".join(filter(None, (document.notice, self._format_failures())))
        if notice and not document.text.raw.strip():
            raise OcrError(notice, self._status)
        return replace(
            document,
            notice=notice,
            ocr_spans=self._find_ocr_spans(document),
            ocr_status=self._status,
        )

    def queue_image(self, request: ImageRequest) -> OcrText:
        """Return no text now, and the text when the extractor runs for the second time."""
        self._queue.setdefault(request.key, request)
        return self._texts.get(request.key, _UNREAD)

    def report_unreadable_picture(self, key: str) -> None:
        """Add the picture `key`, which no decoder accepts, to the notice."""
        self._unreadable_keys.add(key)

    def recognize_images(self, requests: Sequence[ImageRequest]) -> list[OcrText]:
        new = {request.key: request for request in requests if request.key not in self._requests}
        allowed = list(new.values())[: max(limits.MAX_OCR_IMAGES - len(self._requests), 0)]
        self._requests |= new
        for key in list(new)[len(allowed) :]:
            self._failures[key] = (
                f"over the limit of {limits.MAX_OCR_IMAGES:,} images for OCR; split it into parts"
            )
        if allowed:
            self._recognize_new_images(allowed)
        return [self._texts.get(request.key, _UNREAD) for request in requests]

    @cached_property
    def _tesseract(self) -> Tesseract | None:
        from plagls.parsing.ocr.tesseract import load_tesseract

        tesseract = load_tesseract()
        return tesseract and tesseract._replace(is_low_priority=self._mode is OcrMode.BACKGROUND)

    def _recognize_new_images(self, requests: list[ImageRequest]) -> None:
        from plagls.parsing.ocr.cache import OcrCache, compute_content_hash, delete_expired_results
        from plagls.parsing.ocr.installation import get_install_command

        if not (tesseract := self._tesseract):
            self._status = OcrStatus.UNAVAILABLE
            reason = f"OCR needs Tesseract; install it with `{get_install_command()}`"
            self._failures |= {request.key: reason for request in requests}
            return
        delete_expired_results()
        engine_key = " ".join((tesseract.version, *tesseract.languages))
        cache = OcrCache(compute_content_hash(self._data), engine_key)
        entries = {request.key: cache.read_entry(request.key) for request in requests}
        loaders = [
            (request.key, request.load_image)
            for request in requests
            if not ((entry := entries[request.key]) and entry.is_final)
        ]
        if loaders and self._mode is not OcrMode.CACHE_ONLY:
            from plagls.parsing.ocr.executor import recognize_in_parallel

            entries |= recognize_in_parallel(tesseract, cache, loaders, self._progress)
        for key, entry in entries.items():
            self._record_entry(key, entry)

    def _record_entry(self, key: str, entry: CacheEntry | None) -> None:
        if not (entry and entry.is_final):
            self._status = OcrStatus.PENDING
        if not entry:
            self._failures[key] = _DEFERRED_REASON
            return
        self._texts[key] = entry.text
        # A picture without text is normal. Such a page may be handwritten.
        lacks_text = not (entry.text.paragraphs or entry.text.is_blank)
        if (
            entry.error
            or not entry.text.is_legible
            or (lacks_text and not self._requests[key].is_picture)
        ):
            self._failures[key] = entry.error or _ILLEGIBLE_REASON

    def _format_failures(self) -> str:
        requests_by_reason = defaultdict[str, list[ImageRequest]](list)
        for key, reason in self._failures.items():
            requests_by_reason[reason].append(self._requests[key])
        return "; ".join(
            f"{_describe_images(requests)} not read: {reason}"
            for reason, requests in requests_by_reason.items()
        )

    def _find_ocr_spans(self, document: ParsedDocument) -> tuple[Span, ...]:
        annotations = document.text.annotations
        spans = [
            Span(start, end) for kind, start, end, _ in annotations if kind is AnnotationKind.OCR
        ]
        boundaries = [*document.page_starts, len(document.text.raw)]
        for key, text in self._texts.items():
            _, _, number, is_picture = self._requests[key]
            if text.paragraphs and not is_picture and number and number < len(boundaries):
                spans.append(Span(boundaries[number - 1], boundaries[number]))
        return tuple(merge_spans(sorted(spans)))


_current_session = ContextVar[OcrSession]("ocr_session")


def get_session() -> OcrSession:
    """Return the session of the running extractor."""
    if session := _current_session.get(None):
        return session
    raise PlaglsError("OCR was requested outside OcrSession.run_extractor")


def _describe_images(requests: list[ImageRequest]) -> str:
    """Return a subject and its verb, such as "pages 1-3, 7 and 2 pictures were"."""
    numbers = sorted({r.page_number for r in requests if r.page_number and not r.is_picture})
    pictures = [request for request in requests if request.is_picture or not request.page_number]
    subjects = []
    if numbers:
        subjects.append(_format_pages(numbers))
    if pictures:
        subject = f"{len(pictures):,} pictures" if len(pictures) > 1 else "a picture"
        picture_pages = sorted({r.page_number for r in pictures if r.page_number})
        subjects.append(
            f"{subject} on {_format_pages(picture_pages)}" if picture_pages else subject
        )
    return f"{' and '.join(subjects)} {'were' if len(numbers) + len(pictures) > 1 else 'was'}"


def _format_pages(numbers: list[int]) -> str:
    runs = merge_spans(Span(number, number + 1) for number in numbers)
    ranges = (f"{start}-{end - 1}" if end - start > 1 else str(start) for start, end in runs)
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(ranges)}"
