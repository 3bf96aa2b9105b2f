"""What attribution needs to read from the references. The engine implements it over an index."""

from collections.abc import Sequence
from typing import Protocol

from plagls.bibliography.works import WorkProfile
from plagls.core.findings import Source
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span


class ReferenceLibrary(Protocol):
    """A `path` is that of an indexed reference. Text is masked."""

    def get_profile(self, path: str) -> WorkProfile: ...

    def read_text(self, path: str, span: Span | None = None) -> str: ...

    def read_source(self, path: str, span: Span) -> Source: ...

    def contains_words(self, path: str, text: str) -> bool:
        """Return whether the reference has the letters of `text` in a row."""

    def find_readings(self, work_text: str) -> Sequence[WorkProfile]:
        """Return the readings that an entry, a note or a citation's names clearly refer to."""

    def find_keyed_work(self, citation_key: str) -> DocumentMetadata | None: ...
