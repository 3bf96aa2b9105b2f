"""The URIs and ranges at which a client can open the references of one snapshot."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from plagls.config import Settings
from plagls.core.filesystem import write_atomically
from plagls.core.findings import Source
from plagls.core.spans import Span
from plagls.index.reader import IndexReader, StaleIndexError
from plagls.lsp.line_index import LineIndex
from plagls.lsp.types import Location, Position, Range
from plagls.services.source_access import SourceAccessPolicy

_SOURCE_URI_SCHEME = "plagls-source"
_INITIAL_LOOKBEHIND_CHARS = 1024  # searched for the start of a passage's line
_MAX_CACHED_LOCATIONS = 4096
_LINE_BREAK = re.compile("[\r\n]")


class SourceExcerpt(NamedTuple):
    """A passage of a source, within the document that a client opens for it."""

    uri: str
    line_index: LineIndex  # of a text that includes the start of the passage's first line
    first_line: int  # the 0-based line of the document at which that text starts
    span: Span  # of the passage in that text

    @property
    def range(self) -> Range:
        return self.get_ranges([self.span])[0]

    def get_ranges(self, spans: list[Span]) -> list[Range]:
        """Convert `spans` in `line_index.text` to ranges in the whole document."""

        def shift_position(position: Position) -> Position:
            return Position(position.line + self.first_line, position.character)

        return [
            Range(shift_position(lsp_range.start), shift_position(lsp_range.end))
            for lsp_range in self.line_index.get_ranges(spans)
        ]


class SourceLocator:
    """Locates sources. If `shared`, clients are remote, and get `plagls-source:` URIs."""

    def __init__(self, index: IndexReader, settings: Settings, shared: bool) -> None:
        self._index = index
        self._is_shared = shared
        self._directories = settings.reference_directories
        # Not lru_cache, whose reference cycle would keep a superseded index's files mapped.
        self._locations: dict[tuple[str | None, Span, str], Location | None] = {}

    def get_relative_path(self, path: str) -> str:
        """Return `path` from its reference directory, whose name is first if there are several."""
        directory = next((d for d in self._directories if Path(path).is_relative_to(d)), None)
        if directory is None:  # a document of the web app's archive
            return Path(path).name
        has_prefix = len(self._directories) > 1 or directory == Path(path)
        base_directory = directory.parent if has_prefix else directory
        return Path(path).relative_to(base_directory).as_posix()

    def get_location(self, source: Source, encoding: str) -> Location | None:
        locations = self._locations  # another thread may replace the attribute
        key = (source.path, source.span, encoding)
        if key not in locations:
            if len(locations) > _MAX_CACHED_LOCATIONS:
                locations = self._locations = {}
            excerpt = self.open_excerpt(*key)
            locations[key] = excerpt and Location(excerpt.uri, excerpt.range)
        return locations[key]

    def open_excerpt(self, path: str | None, span: Span, encoding: str) -> SourceExcerpt | None:
        """Return None if the source is redacted, or has just been deleted."""
        if path is None or (doc_id := self._index.find_doc_id(path)) is None:
            return None
        try:
            lookbehind_chars = _INITIAL_LOOKBEHIND_CHARS
            while True:
                start = max(0, span.start - lookbehind_chars)
                source = self._index.read_source(doc_id, Span(start, span.end))
                if not start or _LINE_BREAK.search(source.text or "", 0, span.start - start):
                    break
                lookbehind_chars *= 8
            line_index = LineIndex.from_text(source.text or "", encoding)
            uri = self._create_uri(doc_id)
            return SourceExcerpt(uri, line_index, source.line - 1, span.shift_by(-start))
        except StaleIndexError:
            return None

    def read_public_text(self, uri: str, policy: SourceAccessPolicy) -> str | None:
        """Return a source's whole text. `uri` is compared with the index's, and never opened."""
        if not self._is_shared:
            return None
        for doc_id, document in enumerate(self._index.documents):
            is_readable = policy.can_read(document.path, document.metadata)
            if is_readable and unquote(self._create_uri(doc_id)) == unquote(uri):
                return self._index.read_document(doc_id).text.raw
        return None

    def _create_uri(self, doc_id: int) -> str:
        """For a local client, this writes the extracted text of a binary source to the cache."""
        document = self._index.documents[doc_id]
        is_extracted = document.content.is_extracted
        if self._is_shared:
            name = self.get_relative_path(document.path) + (".txt" if is_extracted else "")
            return f"{_SOURCE_URI_SCHEME}:/{quote(name, errors='replace')}"
        path = Path(document.path)
        if is_extracted and (directory := self._index.get_artifact_path("extracted")):
            # Named by digest, so that the index deletes it with the reference.
            path = directory / document.digest / f"{path.name}.txt"
            data = self._index.read_document(doc_id).text.raw.encode(errors="replace")
            if not path.exists() or path.read_bytes() != data:
                write_atomically(path, data)
        return path.as_uri()
