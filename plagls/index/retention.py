"""Where artifacts are stored, and when they and unused indexes are deleted.

A content artifact depends on one document's content. Its path includes a component that starts
with the document's digest, and all indexes share it. A corpus artifact depends on all documents
of a set of indexes.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from plagls.index.directory import IndexDirectory, get_indexes_root
from plagls.index.indexer import HASH_CHARS
from plagls.parsing.ocr.cache import delete_cached_results, delete_expired_results

_MAX_UNUSED_SECONDS = 90 * 24 * 3600
_INDEX_TAG_CHARS = 6  # the prefix of an index's name that identifies it in a set of indexes
_COLLECTION_MARKER_NAME = "needs-collection"


def get_content_artifact_root(indexes_root: Path) -> Path:
    return indexes_root.with_name("artifacts")


def get_corpus_artifact_root(directories: Iterable[IndexDirectory]) -> Path:
    paths = sorted(directory.path for directory in directories)
    tags = "-".join(path.name[:_INDEX_TAG_CHARS] for path in paths)
    return paths[0].parent.with_name("derived") / tags


def delete_corpus_artifacts(directory: IndexDirectory) -> None:
    """Delete the corpus artifacts of every set of indexes that includes `directory`."""
    pattern = f"*{directory.path.name[:_INDEX_TAG_CHARS]}*"
    _delete_paths(directory.path.parent.with_name("derived").glob(pattern))


def delete_content_artifacts(directory: IndexDirectory) -> None:
    """Delete the artifacts of the texts in `directory`, even if another index has them too."""
    digests = directory.list_digests()
    artifacts = _list_content_artifacts(get_content_artifact_root(directory.path.parent))
    _delete_paths(path for path, digest in artifacts if digest in digests)


def request_artifact_collection(directory: IndexDirectory) -> None:
    """Call this before deleting texts, so that their artifacts are deleted even after a crash."""
    with suppress(OSError):  # there are no artifacts
        (get_content_artifact_root(directory.path.parent) / _COLLECTION_MARKER_NAME).touch(0o600)


def delete_orphaned_artifacts() -> None:
    """If a collection was requested, delete the content artifacts whose text is in no index."""
    artifact_root = get_content_artifact_root(get_indexes_root())
    marker_path = artifact_root / _COLLECTION_MARKER_NAME
    if not marker_path.exists():
        return
    # A text is stored before its artifacts, so listing in this order never orphans a new one.
    artifacts = list(_list_content_artifacts(artifact_root))
    orphans = {digest for _, digest in artifacts}
    for index_path in get_indexes_root().glob("*"):
        orphans -= IndexDirectory(index_path).list_digests()
    _delete_paths(path for path, digest in artifacts if digest in orphans)
    _delete_paths([marker_path])


def evict_unused_indexes(source_exists: Callable[[str], bool]) -> None:
    """Delete each index that has long been unused, or whose source id fails `source_exists`."""
    delete_expired_results()
    for directory in map(IndexDirectory, get_indexes_root().glob("*")):
        with suppress(OSError):
            unused_seconds = time.time() - directory.source_id_path.stat().st_mtime
            source_id = os.fsdecode(directory.source_id_path.read_bytes())
            if unused_seconds > _MAX_UNUSED_SECONDS or not source_exists(source_id):
                request_artifact_collection(directory)
                delete_corpus_artifacts(directory)
                delete_cached_results(directory.read_manifest().list_ocr_hashes())
                shutil.rmtree(directory.path)


def _list_content_artifacts(artifact_root: Path) -> Iterator[tuple[Path, str]]:
    """Yield the path and digest of each artifact, which is a file or a directory."""
    for parent, directory_names, file_names in artifact_root.walk():
        for name in (*directory_names, *file_names):
            if len(digest := name.partition(".")[0]) >= HASH_CHARS:
                yield parent / name, digest
        directory_names[:] = [name for name in directory_names if len(name) < HASH_CHARS]


def _delete_paths(paths: Iterable[Path]) -> None:
    for path in list(paths):
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()
