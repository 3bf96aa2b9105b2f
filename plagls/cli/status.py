"""plagls status"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import msgspec

from plagls.cli.options import add_options, resolve_settings
from plagls.config import Settings, find_settings_file
from plagls.core.formatting import format_count
from plagls.reports.escaping import escape_controls
from plagls.reports.paths import format_path
from plagls.services.indexing import IndexManager, IndexStatus, read_cache_status


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser)


def _format_megabytes(byte_count: int) -> str:
    return f"{byte_count / 1e6:,.1f} MB"


def _format_settings(settings: Settings) -> Iterator[str]:
    values = msgspec.to_builtins(settings)
    values["references"] = [format_path(str(path)) for path in settings.reference_directories]
    for key, value in values.items():
        yield f"  {key} = {msgspec.json.format(msgspec.json.encode(value), indent=0).decode()}"


def _format_index_status(status: IndexStatus) -> str:
    state = "up to date" if status.is_current else "out of date; run `plagls index`"
    return (
        f"  {format_path(status.source_id)}: {format_count(status.document_count, 'file')}, "
        f"{status.token_count:,} words, {_format_megabytes(status.byte_count)}, {state}"
    )


def _format_status(manager: IndexManager) -> Iterator[str]:
    yield f"Settings, from {find_settings_file(Path.cwd()) or 'the defaults (no plagls.toml)'}"
    yield from _format_settings(manager.settings)
    yield "Indexes"
    yield from map(_format_index_status, manager.read_index_statuses())
    yield from (f"  {notice}" for notice in manager.notices)
    yield from (f"  skipped {format_path(path)}: {reason}" for path, reason in manager.skipped)
    cache = read_cache_status()
    yield f"Cache: {_format_megabytes(cache.byte_count)} in {cache.path}"


def run(args: argparse.Namespace) -> int:
    for line in _format_status(IndexManager(resolve_settings(args))):
        print(escape_controls(line))
    return 0
