"""Templates: prompts and cover sheets, whose text is never a finding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plagls.config import Settings
from plagls.core.directory_walk import StatSignature, walk_directory
from plagls.core.errors import RetryableSkippedFile, SkippedFile
from plagls.core.filesystem import get_cache_directory
from plagls.parsing.batch import parse_and_partition, parse_files
from plagls.parsing.document import ParsedDocument
from plagls.parsing.registry import is_ignored_name


@dataclass(frozen=True, eq=False)
class Templates:
    signatures: dict[str, StatSignature] = field(default_factory=dict)  # by path
    documents: dict[str, ParsedDocument] = field(default_factory=dict)  # by path
    skipped: Sequence[SkippedFile] = ()
    has_retryable_failures: bool = False


def load_templates(settings: Settings, previous: Templates | None = None) -> Templates:
    """Parse `settings.templates`. Return `previous` if parsing would change nothing."""
    signatures: dict[str, StatSignature] = {}
    for path in map(settings.resolve_path, settings.templates):
        signatures |= _read_signatures(path)
    if previous and previous.signatures == signatures and not previous.has_retryable_failures:
        return previous
    if not signatures:
        return Templates()
    # Not parse_batch, whose workers may import the main module of a program that uses the API.
    files = {name: (name, Path(name)) for name in signatures}
    documents, failures = parse_and_partition(files, parse_files)
    return Templates(
        signatures,
        documents,
        [
            SkippedFile(name, f"this template was not applied: {reason}")
            for name, reason in failures
        ],
        any(isinstance(failure, RetryableSkippedFile) for failure in failures),
    )


def _read_signatures(path: Path) -> dict[str, StatSignature]:
    """Return the signature of the file `path`, or of each file below the directory `path`."""
    if path.is_dir():
        files = walk_directory(path, is_ignored_name, [get_cache_directory()]).files
        return {str(path / name): signature for name, signature in files.items()}
    if not path.exists():
        return {str(path): (0, 0, 0)}
    status = path.stat()
    return {str(path): (status.st_size, status.st_mtime_ns, status.st_ctime_ns)}
