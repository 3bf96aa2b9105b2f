"""Merges the metadata in a directory: LMS file names, import manifests, BibTeX and CSL-JSON."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from plagls.bibliography.resolver import Catalog, is_catalog_file
from plagls.bibliography.zotero import apply_file_name
from plagls.core.errors import PlaglsError, RetryableSkippedFile, SkippedFile
from plagls.core.metadata import DocumentId, DocumentMetadata
from plagls.corpus.source import ResolvedMetadata
from plagls.lms.export_filenames import find_export_authors, parse_export_filenames
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, read_import_metadata
from plagls.lms.own_output import OWN_OUTPUT_REASON, is_own_output


def resolve_directory_metadata(
    root: Path, parsed: Mapping[DocumentId, DocumentMetadata | None], *, is_complete: bool = True
) -> ResolvedMetadata:
    """Implement CorpusSource.resolve_metadata for the files below `root`.

    A document below an unreadable import manifest is a submission, even if no author is known.
    """
    manifest_paths = [Path(path) for path in parsed if path.endswith(IMPORT_MANIFEST_NAME)]
    catalog_paths = [
        Path(path)
        for path in parsed
        if is_catalog_file(path) and not path.endswith(IMPORT_MANIFEST_NAME)
    ]
    imported, skipped_manifests = _read_import_manifests(manifest_paths)
    private_prefixes = tuple(_get_prefix(Path(path).parent) for path, _ in skipped_manifests)
    catalog = Catalog(catalog_paths)
    downloaded = _find_downloaded_files(root, parsed, is_complete)
    imported_ids = set(map(str, imported))
    resolved = {}
    for document_id, metadata in parsed.items():
        if metadata is None:
            continue
        if download_record := downloaded.get(document_id):
            metadata = _merge_import_record(metadata, download_record)
        if document_id not in imported_ids:
            metadata = apply_file_name(document_id, metadata)
        if manifest_paths or catalog_paths:  # pathlib is slow
            path = Path(document_id)
            if record := imported.get(path):
                metadata = _merge_import_record(metadata, record)
            metadata = catalog.resolve_metadata(path, metadata)
            if document_id.startswith(private_prefixes):
                metadata = metadata.with_submitter(metadata.submitted_by)
        resolved[document_id] = metadata
    skipped_catalogs = map(_classify_catalog_failure, catalog.skipped)
    return ResolvedMetadata(resolved, [*skipped_manifests, *skipped_catalogs])


def _get_prefix(directory: Path) -> str:
    return os.path.join(directory, "")  # noqa: PTH118


def _read_import_manifests(
    paths: Iterable[Path],
) -> tuple[dict[Path, DocumentMetadata], list[SkippedFile]]:
    """Return the records by path, and the failures. A file's nearest manifest takes precedence."""
    imported: dict[Path, DocumentMetadata] = {}
    skipped = []
    for path in sorted(paths, key=lambda path: len(path.parts)):
        if path.exists() and not path.is_file():  # reading a pipe would block
            skipped.append(SkippedFile(str(path), f"{path} is not a regular file; delete it"))
            continue
        try:
            imported |= read_import_metadata(path)
        except PlaglsError as error:
            is_io_error = isinstance(error.__context__, OSError)
            failure_type = RetryableSkippedFile if is_io_error else SkippedFile
            skipped.append(failure_type(str(path), str(error)))
    return imported, skipped


def _merge_import_record(metadata: DocumentMetadata, record: DocumentMetadata) -> DocumentMetadata:
    merged = metadata._replace(title=record.title or metadata.title, url=record.url or metadata.url)
    if record.is_submission:
        return merged.with_submitter(record.submitted_by)._replace(
            submitted_at=record.submitted_at,
            imported_at=record.imported_at,
            assignment_id=record.assignment_id,
        )
    return merged._replace(kind=record.kind)


def _classify_catalog_failure(failure: SkippedFile) -> SkippedFile:
    """Return `failure` as retryable if its file cannot be read, rather than not be parsed."""
    try:
        with Path(failure.path).open("rb") as file:
            file.read(1)
    except OSError:
        return RetryableSkippedFile(*failure)
    if is_own_output(failure.path, Path(failure.path)):
        return SkippedFile(failure.path, OWN_OUTPUT_REASON)
    return failure


def _find_downloaded_files(
    root: Path, document_ids: Iterable[DocumentId], is_complete: bool
) -> dict[DocumentId, DocumentMetadata]:
    """Return the authors and times that the file names of an unpacked LMS download give."""
    prefix = _get_prefix(root)
    # Moodle names a directory after each student, and `root` may be that directory or inside it.
    [root_label] = parse_export_filenames([(root / "file").as_posix()])
    name_start = 0 if root_label and root_label.lms_name == "Moodle" else len(prefix)
    ids_by_name = {
        document_id[name_start:].replace(os.sep, "/"): document_id
        for document_id in document_ids
        if document_id.startswith(prefix)
    }
    parsed = zip(
        ids_by_name.values(),
        parse_export_filenames(list(ids_by_name), is_complete=is_complete),
        strict=True,
    )
    filenames = {document_id: filename for document_id, filename in parsed if filename}
    authors = find_export_authors(list(filenames.values()))
    records = {}
    for (document_id, filename), author in zip(filenames.items(), authors, strict=True):
        assignment_id = ascii((prefix[:name_start], *filename.download_key))
        metadata = DocumentMetadata(submitted_at=filename.submitted_at, assignment_id=assignment_id)
        records[document_id] = metadata.with_submitter(author.with_assignment(assignment_id))
    return records
