"""How a source relates to the checked document, by author and time."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.config import DEFAULT_REFERENCE_DIRECTORY
from plagls.core.draft_catalog import CatalogLoader
from plagls.core.findings import SourceKind
from plagls.core.metadata import DocumentKind, DocumentMetadata
from plagls.core.roster import EMPTY_ROSTER, Roster
from plagls.core.spans import Span
from plagls.engine.snapshot import Snapshot
from plagls.engine.submission_table import SubmissionTable, mark_later_work
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet


class DocumentContext(NamedTuple):
    """What is known about the checked document, apart from its text."""

    path: Path | None = None  # the document never matches this file
    metadata: DocumentMetadata = DocumentMetadata()
    roster: Roster = EMPTY_ROSTER
    excluded_doc_ids: DocIdSet = NO_DOC_IDS
    excluded_spans: Sequence[Span] = ()  # only for a text that is never edited
    load_catalog: CatalogLoader | None = None
    is_by_user: bool = False  # the user wrote the document, so the `own_work` setting applies


def classify_source(
    document: DocumentMetadata, source: DocumentMetadata, roster: Roster
) -> SourceKind:
    if not source.is_submission:
        return SourceKind.READING
    if roster.is_same_person(document.submitted_by, source.submitted_by):
        return SourceKind.OWN
    if document.assignment_id and document.assignment_id == source.assignment_id:
        return SourceKind.CLASSMATE
    is_later = mark_later_work(source.submitted_at or 0, source.imported_at or 0, document)
    return SourceKind.LATER if is_later else SourceKind.EARLIER


def group_by_kind(
    document: DocumentMetadata, table: SubmissionTable, doc_ids: DocIdSet, own_ids: DocIdSet
) -> dict[SourceKind, DocIdSet]:
    """Apply `classify_source` to the submissions `doc_ids`, given those by the same author."""
    other_ids = doc_ids - own_ids
    classmate_ids = other_ids & table.find_by_assignment(document.assignment_id)
    later_ids = (other_ids - classmate_ids) & table.find_later_work(document)
    return {
        SourceKind.OWN: doc_ids & own_ids,
        SourceKind.CLASSMATE: classmate_ids,
        SourceKind.EARLIER: other_ids - classmate_ids - later_ids,
        SourceKind.LATER: later_ids,
    }


@dataclass(frozen=True)
class SourcePartition:
    """The doc ids of one document's possible sources. Templates are in no part."""

    context: DocumentContext
    snapshot: Snapshot
    readings: DocIdSet
    other_students: DocIdSet  # classmates and earlier work
    own: DocIdSet = NO_DOC_IDS
    later: DocIdSet = NO_DOC_IDS
    own_work_paths: frozenset[str] = frozenset()  # those in `own` that the setting names

    def get_kind(self, source: DocumentMetadata, path: str | None = None) -> SourceKind:
        if path in self.own_work_paths:
            return SourceKind.OWN
        return classify_source(self.context.metadata, source, self.context.roster)


def partition_sources(snapshot: Snapshot, context: DocumentContext) -> SourcePartition:
    readings = snapshot.doc_ids_by_kind[DocumentKind.READING] - context.excluded_doc_ids
    submissions = snapshot.doc_ids_by_kind[DocumentKind.SUBMISSION] - context.excluded_doc_ids
    own = later = NO_DOC_IDS
    if context.metadata.is_submission:
        table = snapshot.submissions
        own = table.find_by_author(context.metadata.submitted_by, context.roster) & submissions
        later = group_by_kind(context.metadata, table, submissions, own)[SourceKind.LATER]
    elif context.is_by_user:
        own = _find_own_work(snapshot, readings | submissions)
    other_students = submissions - own - later
    own_work = () if context.metadata.is_submission else own
    own_work_paths = frozenset(map(snapshot.index.documents.get_path, own_work))
    return SourcePartition(
        context, snapshot, readings - own, other_students, own, later, own_work_paths
    )


def _find_own_work(snapshot: Snapshot, doc_ids: DocIdSet) -> DocIdSet:
    """A reference directory that is nested in an `own_work` directory is not own work."""
    settings = snapshot.settings
    if not settings.own_work:
        return NO_DOC_IDS
    references = settings.references or (DEFAULT_REFERENCE_DIRECTORY,)
    is_own_by_path = dict.fromkeys(map(settings.resolve_path, references), False)
    is_own_by_path |= dict.fromkeys(map(settings.resolve_path, settings.own_work), True)
    prefixes = sorted(((f"{p}{os.sep}", own) for p, own in is_own_by_path.items()), reverse=True)

    def is_own_work(path: str) -> bool:
        return next((own for prefix, own in prefixes if (path + os.sep).startswith(prefix)), False)

    return DocIdSet.from_ids(
        i for i in doc_ids if is_own_work(snapshot.index.documents.get_path(i))
    )


def remove_own_copies(
    snapshot: Snapshot, partition: SourcePartition, tokens: TokenSequence
) -> SourcePartition:
    """Exclude the references that are the checked submission itself, whose text is `tokens`.

    If the submission has no time, as in many downloads, it takes that of its copy.
    """
    index, context = snapshot.index, partition.context
    metadata = context.metadata
    if not metadata.is_submission:
        return partition
    copy_ids = [
        doc_id
        for doc_id in partition.own
        if index.documents[doc_id].token_count == len(tokens)
        and _may_be_same_submission(metadata, index.documents[doc_id].metadata)
        and np.array_equal(
            analyze_text(index.read_document(doc_id).text.masked).hashes, tokens.hashes
        )
    ]
    if not copy_ids:
        return partition
    copy = index.documents[copy_ids[0]].metadata
    metadata = metadata._replace(
        submitted_at=metadata.submitted_at or copy.submitted_at,
        imported_at=metadata.imported_at or copy.imported_at,
        assignment_id=metadata.assignment_id or copy.assignment_id,
    )
    excluded_doc_ids = context.excluded_doc_ids | DocIdSet.from_ids(copy_ids)
    return partition_sources(
        snapshot, context._replace(metadata=metadata, excluded_doc_ids=excluded_doc_ids)
    )


def _may_be_same_submission(first: DocumentMetadata, second: DocumentMetadata) -> bool:
    if first.assignment_id and second.assignment_id:
        return first.assignment_id == second.assignment_id
    if first.submitted_at and second.submitted_at:
        return first.submitted_at == second.submitted_at
    return True
