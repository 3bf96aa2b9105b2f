"""The works that a draft's citation keys can refer to."""

from collections.abc import Callable
from typing import NamedTuple

from plagls.core.metadata import DocumentMetadata


class DraftCatalog(NamedTuple):
    """The .bib and CSL-JSON files of a draft, or of the root document that includes it."""

    entries: tuple[DocumentMetadata, ...] = ()  # each has a `citation_key`
    paths: tuple[str, ...] = ()  # absolute, of the files that are on this machine's disk
    is_complete: bool = False  # every file that the draft names was parsed, and it names some
    # The number, or "", and the text of each entry of a reference list in another file.
    typed_entries: tuple[tuple[str, str], ...] = ()


# Receives the draft's raw text. In an editor, it is called off the typing path, once edits pause.
type CatalogLoader = Callable[[str], DraftCatalog]
