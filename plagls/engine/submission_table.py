"""The students' work among the references, by author, assignment and time."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from plagls.core.authors import Author
from plagls.core.metadata import DocumentKind, DocumentMetadata
from plagls.core.roster import Roster
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.index.document_list import DocumentList

type _Times = int | NDArray[np.int64]  # 0 if unknown


def mark_later_work(
    submitted_at: _Times, imported_at: _Times, document: DocumentMetadata
) -> NDArray[np.bool_]:
    """An import time is only an upper bound, so it never puts a source after a true time."""
    document_time = document.submitted_at or document.imported_at or np.inf
    import_time = np.inf if document.submitted_at else document_time
    return np.where(submitted_at, submitted_at > document_time, imported_at > import_time)


class _SubmissionColumns(NamedTuple):
    submitted_at: NDArray[np.int64]  # (documents,)
    imported_at: NDArray[np.int64]
    doc_ids_by_assignment: dict[str, list[int]]
    doc_ids_by_author: dict[Author, list[int]]


class SubmissionTable:
    """Its first use reads every submission's metadata. No later one visits each submission."""

    def __init__(self, documents: DocumentList) -> None:
        self._documents = documents
        self.doc_ids = documents.select_kind(DocumentKind.SUBMISSION)
        self._authors_by_roster = WeakKeyDictionary[Roster, dict[object, list[Author]]]()

    def find_by_author(self, author: Author | None, roster: Roster) -> DocIdSet:
        if not (author and self.doc_ids):
            return NO_DOC_IDS
        doc_ids_by_author = self._columns.doc_ids_by_author
        if (authors_by_key := self._authors_by_roster.get(roster)) is None:
            authors_by_key = defaultdict(list)
            for other in doc_ids_by_author:
                for key in roster.list_identity_keys(other):
                    authors_by_key[key].append(other)
            self._authors_by_roster[roster] = authors_by_key
        keys = roster.list_identity_keys(author)
        return DocIdSet.from_ids(
            doc_id
            for other in {other for key in keys for other in authors_by_key.get(key, ())}
            if roster.is_same_person(author, other)
            for doc_id in doc_ids_by_author[other]
        )

    def find_by_assignment(self, assignment_id: str) -> DocIdSet:
        """An empty `assignment_id` is unknown, and matches nothing."""
        if not assignment_id:
            return NO_DOC_IDS
        return DocIdSet.from_ids(self._columns.doc_ids_by_assignment.get(assignment_id, ()))

    def find_later_work(self, document: DocumentMetadata) -> DocIdSet:
        columns = self._columns
        return DocIdSet.from_mask(
            mark_later_work(columns.submitted_at, columns.imported_at, document)
        )

    @cached_property
    def _columns(self) -> _SubmissionColumns:
        submitted_at, imported_at = np.zeros((2, len(self._documents)), np.int64)
        columns = _SubmissionColumns(
            submitted_at, imported_at, defaultdict(list), defaultdict(list)
        )
        for doc_id, document in self._documents.iter_documents(self.doc_ids):
            metadata = document.metadata
            submitted_at[doc_id] = metadata.submitted_at or 0
            imported_at[doc_id] = metadata.imported_at or 0
            columns.doc_ids_by_assignment[metadata.assignment_id].append(doc_id)
            if metadata.submitted_by:
                columns.doc_ids_by_author[metadata.submitted_by].append(doc_id)
        return columns
