"""Parses the binary drafts that an editor has open, once for each saved version."""

import asyncio
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from plagls.core.errors import SkippedFile
from plagls.parsing.document import ParsedDocument
from plagls.services.scheduler import Scheduler, WorkKind

_MAX_CACHED_DRAFTS = 8


class DraftLoader:
    """Use it on the event loop."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._locks = defaultdict[Path, asyncio.Lock](asyncio.Lock)
        self._parse_version = lru_cache(_MAX_CACHED_DRAFTS)(_parse_file_version)

    async def load_draft(self, path: Path) -> ParsedDocument | SkippedFile:
        """Calls for one `path` return in order, so the last has the file's latest version."""
        async with self._locks[path]:
            return await self._scheduler.run_in_pool(WorkKind.OCR, self._load_file, path)

    def _load_file(self, path: Path) -> ParsedDocument | SkippedFile:
        try:
            status = path.stat()
            version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            return self._parse_version(path, version)
        except OSError as error:
            return SkippedFile(str(path), error.strerror or str(error))
        except _UnreadableFileError as error:
            return error.skipped_file


class _UnreadableFileError(Exception):
    """Keeps a failure out of the cache: the file may only have been locked."""

    def __init__(self, skipped_file: SkippedFile) -> None:
        self.skipped_file = skipped_file


def _parse_file_version(path: Path, version: tuple[int, ...]) -> ParsedDocument:
    from plagls.parsing.batch import parse_files

    [parsed] = parse_files([(str(path), path)])
    if isinstance(parsed, SkippedFile):
        raise _UnreadableFileError(parsed)
    return parsed
