"""The provenance of a report: its time, the version and settings, and the files' hashes."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from plagls.config import Settings, find_settings_file
from plagls.engine.result import Result
from plagls.lms.submission import Submission
from plagls.reports.paths import format_path


class FileRecord(NamedTuple):
    owner: str
    name: str
    word_count: int
    submitted_at: int | None  # Unix time, in seconds
    digest: str  # SHA-256, in hexadecimal; empty if unknown


class ReportRecord(NamedTuple):
    created_at: int  # Unix time, in seconds
    version: str
    settings_file: str  # empty if there is none
    settings: Settings
    digests: Mapping[str, str]  # SHA-256 in hexadecimal, by `Result.path`

    def format_settings(self) -> str:
        """Return the settings that affect findings, except paths, which may name students."""
        settings = self.settings
        meaning = "on" if settings.meaning else "off"
        return (
            f"method {settings.method}, sensitivity {settings.sensitivity}, "
            f"style {settings.style}, meaning {meaning}"
        )


def create_record(
    settings: Settings, digests: Mapping[str, str] | None = None, created_at: int | None = None
) -> ReportRecord:
    """`created_at` defaults to the current time."""
    settings_path = find_settings_file(Path(settings.root))
    return ReportRecord(
        int(time.time()) if created_at is None else created_at,
        _get_version(),
        settings_path.name if settings_path else "",
        settings,
        digests or {},
    )


def compute_digests(files: Iterable[Submission]) -> dict[str, str]:
    """Return the SHA-256 of each file that can be read, by its display path."""
    digests = {}
    for file in files:
        if not file.skip_reason:
            with suppress(OSError):  # the report lists the file as skipped
                digests[file.display_path] = sha256(file.read_bytes()).hexdigest()
    return digests


def list_file_records(
    owner: str, results: Iterable[Result], record: ReportRecord | None
) -> list[FileRecord]:
    digests = record.digests if record else {}
    return [
        FileRecord(
            owner,
            get_file_name(result.path),
            result.words,
            result.document.metadata.submitted_at,
            digests.get(result.path, ""),
        )
        for result in results
    ]


def get_file_name(path: str) -> str:
    return Path(format_path(path)).name


@cache
def _get_version() -> str:
    return version("plagls")
