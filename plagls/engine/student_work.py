"""Reads the students' work among the references, to see what that work itself attributes."""

from pathlib import Path

from plagls.attribution.third_party_text import CitedPassage, is_third_party_text
from plagls.core.authors import may_be_same_author
from plagls.core.errors import SkippedFile
from plagls.core.findings import Match, Source
from plagls.index.reader import IndexReader
from plagls.parsing.batch import parse_files
from plagls.parsing.document import Annotation, MaskedText


class StudentWorkReader:
    """Shared by all documents and threads that use one index."""

    def __init__(self, index: IndexReader) -> None:
        self._index = index
        self._annotations_by_doc_id: dict[int, tuple[Annotation, ...]] = {}

    def is_citable(self, match: Match, passage: CitedPassage) -> bool:
        """Return whether `passage` of `match.source`, which is not redacted, is a third party's."""
        doc_id = self._get_doc_id(match.source)
        text = self._index.read_document(doc_id).text
        is_widespread = any(self._are_independent(match.source, s) for s in match.other_sources)
        if is_third_party_text(text, passage, is_widespread):
            return True
        if not (annotations := self._load_annotations(doc_id, text)):
            return False
        return is_third_party_text(text._replace(annotations=annotations), passage, is_widespread)

    def _get_doc_id(self, source: Source) -> int:
        doc_id = self._index.find_doc_id(source.path or "")
        assert doc_id is not None
        return doc_id

    def _are_independent(self, first: Source, second: Source) -> bool:
        """Return False for one student's drafts, and for copies of one file."""
        digests = {self._index.documents[self._get_doc_id(s)].digest for s in (first, second)}
        authors = first.metadata.submitted_by, second.metadata.submitted_by
        return len(digests) > 1 and not may_be_same_author(*authors)

    def _load_annotations(self, doc_id: int, text: MaskedText) -> tuple[Annotation, ...]:
        """Parse a stored document again, because the index omits block quotations and notes."""
        document = self._index.documents[doc_id]
        if document.directory and doc_id not in self._annotations_by_doc_id:
            [parsed] = parse_files([(document.path, Path(document.path))])
            if not isinstance(parsed, SkippedFile) and parsed.text.raw == text.raw:
                self._annotations_by_doc_id[doc_id] = parsed.text.annotations
        return self._annotations_by_doc_id.get(doc_id, ())
