"""OCR results on disk: an owner-only directory for each file's content, and an entry per image."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from plagls.core.filesystem import get_cache_directory, write_atomically
from plagls.parsing.ocr.result import OcrText

_HASH_CHARS = 32
MAX_ATTEMPTS = 3
_VERSION = 1  # increment when recognition changes
_MAX_AGE_SECONDS = 7 * 24 * 3600  # since the last write; reading does not extend it


class CacheEntry(NamedTuple):
    text: OcrText
    error: str = ""  # "cause; remedy"
    attempt_count: int = 0

    @property
    def is_final(self) -> bool:
        return not self.error or self.attempt_count >= MAX_ATTEMPTS


class OcrCache(NamedTuple):
    content_hash: str  # from compute_content_hash
    engine_key: str  # Tesseract's version and languages

    def read_entry(self, image_key: str) -> CacheEntry | None:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._get_path(image_key).read_bytes(), type=CacheEntry)
        return None

    def write_entry(self, image_key: str, entry: CacheEntry) -> None:
        with suppress(OSError):  # a full disk costs only the time to recognize the image again
            write_atomically(self._get_path(image_key), msgspec.msgpack.encode(entry))

    def _get_path(self, image_key: str) -> Path:
        name = compute_content_hash(f"{_VERSION} {self.engine_key} {image_key}".encode())
        return _get_cache_root() / self.content_hash / name


def compute_content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_HASH_CHARS]


def delete_results_by_digest(digests: Iterable[str]) -> None:
    """`digests` are the SHA-256 values of files."""
    delete_cached_results(digest[:_HASH_CHARS] for digest in digests if digest.isalnum())


def delete_cached_results(content_hashes: Iterable[str]) -> None:
    for content_hash in content_hashes:
        shutil.rmtree(_get_cache_root() / content_hash, ignore_errors=True)


def delete_expired_results() -> None:
    with suppress(OSError):
        min_time = time.time() - _MAX_AGE_SECONDS
        entries = list(os.scandir(_get_cache_root()))
        delete_cached_results(entry.name for entry in entries if entry.stat().st_mtime < min_time)


def _get_cache_root() -> Path:
    return get_cache_directory() / "ocr"
