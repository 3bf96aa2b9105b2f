"""Which files' metadata a change can affect, so that an update resolves no others."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from pathlib import PurePath

from plagls.bibliography.resolver import fold_case, is_catalog_file
from plagls.core.metadata import DocumentId
from plagls.lms.export_filenames import get_download_prefix
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME

# A few files with one Canvas id are a download only if there is no other directory.
_MAX_LONE_DOWNLOAD_FILES = 3
_MAX_CHAR = chr(0x10FFFF)


def find_related_files(
    changed_ids: set[DocumentId], listed_ids: Set[DocumentId], metadata_ids: Set[DocumentId]
) -> set[DocumentId]:
    """Implement CorpusSource.find_related_ids for `resolve_directory_metadata`."""
    if len(listed_ids) <= len(changed_ids) + _MAX_LONE_DOWNLOAD_FILES or any(
        map(_is_bibliography, changed_ids)
    ):
        return changed_ids.union(listed_ids)
    paths = sorted(listed_ids)
    related = changed_ids | set(filter(_is_bibliography, metadata_ids))
    if len(related) > len(changed_ids):  # an attachment is looked up by name if it is missing
        names = {_get_folded_name(path) for path in changed_ids}
        related.update(path for path in paths if _get_folded_name(path) in names)
    for path in filter(_is_import_manifest, changed_ids):
        related.update(_select_prefixed(paths, _get_directory_prefix(path)))
    # A file's name is parsed together with its siblings', and with those of its Moodle download.
    for prefix in set(map(_get_directory_prefix, related)):
        related.update(p for p in _select_prefixed(paths, prefix) if os.sep not in p[len(prefix) :])
    for download_prefix in set(map(get_download_prefix, related)) - {None}:
        related.update(_select_prefixed(paths, download_prefix or ""))
    directories = set(_list_ancestor_prefixes(set(map(_get_directory_prefix, related))))
    related.update(path for path in metadata_ids if _get_directory_prefix(path) in directories)
    return related


def _is_import_manifest(path: str) -> bool:
    return path.endswith(IMPORT_MANIFEST_NAME)


def _is_bibliography(path: str) -> bool:
    return is_catalog_file(path) and not _is_import_manifest(path)


def _get_directory_prefix(path: str) -> str:
    return path[: path.rfind(os.sep) + 1]


def _get_folded_name(path: str) -> str:
    return fold_case(path.rpartition(os.sep)[2])


def _select_prefixed(sorted_paths: Sequence[DocumentId], prefix: str) -> Sequence[DocumentId]:
    start = bisect_left(sorted_paths, prefix)
    return sorted_paths[start : bisect_left(sorted_paths, prefix + _MAX_CHAR, start)]


def _list_ancestor_prefixes(prefixes: set[str]) -> Iterator[str]:
    for prefix in prefixes:
        yield prefix
        yield from (os.path.join(parent, "") for parent in PurePath(prefix).parents)  # noqa: PTH118
