"""The import manifest: the origin and author of each file that `import` or `sync` wrote."""

import os
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.lms.import_records import FileRecord, ImportRecord, SubmissionRecord
from plagls.lms.manifest_upgrade import upgrade_records

IMPORT_MANIFEST_NAME = ".plagls-sources.json"
_FORMAT_VERSION = 2


class _ImportManifestHeader(msgspec.Struct):
    version: int


class _ImportManifest(_ImportManifestHeader):
    files: dict[str, FileRecord]  # by path relative to the manifest, with forward slashes
    submissions: dict[str, SubmissionRecord] = {}  # by the same paths; absent from version 1


def read_manifest(manifest_path: Path) -> dict[str, ImportRecord]:
    """Return the records by relative path. Raise PlaglsError if the file is invalid or newer."""
    try:
        text = manifest_path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_ImportManifestHeader).version
        if version > _FORMAT_VERSION:
            raise PlaglsError(
                f"{manifest_path} has format version {version}; this plagls reads version "
                f"{_FORMAT_VERSION}. Upgrade plagls."
            )
        manifest = msgspec.json.decode(text, type=_ImportManifest)
        if not all(map(_is_contained_path, manifest.files)):
            raise ValueError("it names a file outside its directory")
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise PlaglsError(
            f"{manifest_path}, which records the authors of imported files, cannot be read "
            f"({error}). Restore it, or delete it and import or sync again."
        ) from None
    legacy_records = {
        name: record
        for name, record in manifest.files.items()
        if record.student and name not in manifest.submissions
    }
    submissions = manifest.submissions | upgrade_records(manifest_path, legacy_records)
    return {
        name: ImportRecord(**msgspec.structs.asdict(record), submission=submissions.get(name))
        for name, record in manifest.files.items()
    }


def read_import_records(directory: Path) -> dict[Path, ImportRecord]:
    """Return the records of the import manifest in `directory`, if it has one, by full path."""
    manifest_path = directory / IMPORT_MANIFEST_NAME
    if not os.path.isfile(manifest_path):  # noqa: PTH113
        return {}
    return {directory / name: record for name, record in read_manifest(manifest_path).items()}


def _is_contained_path(relative_path: str) -> bool:
    path = PureWindowsPath(relative_path)  # accepts both separators
    return (
        bool(path.parts)
        and not path.anchor
        and ".." not in path.parts
        and "\0" not in relative_path
    )


def encode_manifest(records: dict[str, ImportRecord]) -> bytes:
    """Serialize `records`, keyed by relative path, as a manifest."""
    manifest = _ImportManifest(_FORMAT_VERSION, {}, {})
    for name, record in sorted(records.items()):
        fields = msgspec.structs.asdict(record)
        if submission := fields.pop("submission"):
            manifest.submissions[name] = submission
        manifest.files[name] = FileRecord(**fields)
    return msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"


def read_import_metadata(manifest_path: Path) -> dict[Path, DocumentMetadata]:
    """Return the metadata of each recorded file, by absolute path."""
    directory = manifest_path.absolute().parent
    return {
        directory / PurePosixPath(relative_path): record.create_metadata(relative_path)
        for relative_path, record in read_manifest(manifest_path).items()
    }
