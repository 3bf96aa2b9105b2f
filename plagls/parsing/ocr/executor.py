"""Recognizes images in parallel, with one Tesseract per core across all plagls processes."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

from filelock import FileLock, Timeout
from PIL.Image import Image

from plagls.core.errors import PlaglsError
from plagls.core.filesystem import create_private_directory, get_cache_directory
from plagls.core.parallel import get_core_count
from plagls.core.progress import ProgressCallback
from plagls.parsing.ocr.cache import MAX_ATTEMPTS, CacheEntry, OcrCache
from plagls.parsing.ocr.images import convert_to_grayscale
from plagls.parsing.ocr.recognition import recognize_image
from plagls.parsing.ocr.result import OcrText
from plagls.parsing.ocr.tesseract import Tesseract, TesseractError

_POLL_INTERVAL_SECONDS = 0.05


def recognize_in_parallel(
    tesseract: Tesseract,
    cache: OcrCache,
    loaders: Sequence[tuple[str, Callable[[], Image]]],
    progress: ProgressCallback,
) -> dict[str, CacheEntry]:
    """Recognize and cache the image of each (key, loader). Loaders run on the calling thread.

    `progress` receives image counts, and is called repeatedly while this thread waits.
    """
    core_count = get_core_count()
    entries: dict[str, CacheEntry] = {}
    futures: list[Future[None]] = []

    def store_entry(key: str, entry: CacheEntry) -> None:
        cache.write_entry(key, entry)
        entries[key] = entry

    def recognize_and_store(key: str, image: Image, permit: ExitStack) -> None:
        with permit:
            try:
                store_entry(key, CacheEntry(recognize_image(tesseract, image)))
            except TesseractError as error:
                previous = cache.read_entry(key)
                attempt_count = previous.attempt_count + 1 if previous else 1
                reason = f"{error}; try again, or save it as text"
                store_entry(key, CacheEntry(OcrText(is_read=False), reason, attempt_count))

    with ThreadPoolExecutor(core_count, "plagls-ocr") as pool:
        for key, load_image in loaders:
            while True:
                progress(len(entries), len(loaders))
                futures = [future for future in futures if not future.done() or future.exception()]
                running_count = sum(not future.done() for future in futures)
                if running_count < core_count and (permit := _acquire_permit(core_count)):
                    break
                time.sleep(_POLL_INTERVAL_SECONDS)
            with permit:
                try:
                    image = convert_to_grayscale(load_image())
                except PlaglsError as error:
                    store_entry(key, CacheEntry(OcrText(is_read=False), str(error), MAX_ATTEMPTS))
                else:
                    futures.append(pool.submit(recognize_and_store, key, image, permit.pop_all()))
        while wait(futures, _POLL_INTERVAL_SECONDS).not_done:
            progress(len(entries), len(loaders))
    for future in futures:
        future.result()
    progress(len(entries), len(loaders))
    return entries


def _acquire_permit(permit_count: int) -> ExitStack | None:
    """Try an interprocess semaphore of lock files. Closing the result releases the permit."""
    permit = ExitStack()
    for index in range(permit_count):
        try:
            path = create_private_directory(get_cache_directory() / "locks") / f"ocr-{index}"
            permit.enter_context(FileLock(path, timeout=0, mode=0o600, thread_local=False))
        except Timeout:
            continue
        except OSError:
            pass  # with a read-only cache, only this process's thread count is a bound
        return permit
    return None
