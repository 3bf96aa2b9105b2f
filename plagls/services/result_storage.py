"""Replaces an assignment's stored results with those of a new comparison."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import msgspec
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from plagls.archive.columns import get_unix_time
from plagls.archive.database import Archive
from plagls.archive.models import (
    Assignment,
    CommonText,
    Document,
    DocumentText,
    Match,
    PairScore,
    StudentScore,
    Submission,
)
from plagls.archive.repository import list_prompts, list_readings
from plagls.archive.serialization import decode_document, encode_details, encode_document
from plagls.collusion.parsed_submissions import ParsedSubmission
from plagls.collusion.results import ClassComparison, WordShares
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span
from plagls.services.archive_index import ArchiveIndexManager
from plagls.services.coursework import request_comparison
from plagls.services.decisions import reapply_decisions

type _RowIds = Mapping[str, int]  # of documents, by path


def store_comparison(
    archive: Archive,
    assignment_id: int,
    comparison: ClassComparison,
    manager: ArchiveIndexManager,
    row_ids: _RowIds,
    submission_ids: Collection[int],
) -> None:
    """Store the results in one transaction. Rows that were deleted meanwhile get none."""
    texts = _encode_texts(comparison, manager, row_ids)
    match_rows = list(_iter_match_rows(comparison, row_ids))
    common_texts = list(_iter_common_texts(comparison))
    with archive.begin_write() as session:
        if not (assignment := session.get(Assignment, assignment_id)):
            return
        for table in (Match, StudentScore, PairScore, CommonText):
            session.execute(delete(table).filter_by(assignment_id=assignment_id))
        live_ids = set(session.scalars(select(Document.id)))
        _store_texts(session, assignment_id, {i: texts[i] for i in texts.keys() & live_ids})
        if match_rows := [
            {**row, "assignment_id": assignment_id}
            for row in match_rows
            if {row["document_id"], row["source_document_id"]} - {None} <= live_ids
        ]:
            session.execute(insert(Match).execution_options(render_nulls=True), match_rows)
        documents = {
            document.id: document
            for document in (
                *session.scalars(select(Document).filter_by(assignment_id=assignment_id)),
                *list_readings(session, assignment.course_id),
            )
        }
        documents_by_path = {path: documents[i] for path, i in row_ids.items() if i in documents}
        _update_documents(documents_by_path, comparison, manager)
        _add_scores(session, assignment_id, comparison, documents_by_path, submission_ids)
        for path, text, author_paths, is_ambiguous in common_texts:
            if owner := documents_by_path.get(path):
                sharers = filter(None, map(documents_by_path.get, author_paths))
                session.add(
                    CommonText(
                        assignment_id=assignment_id,
                        document_id=owner.id,
                        text=text,
                        submission_ids=[document.submission_id for document in sharers],
                        is_ambiguous=is_ambiguous,
                    )
                )
        assignment.checked_at = get_unix_time()
        assignment.check_summary = {
            "version": version("plagls"),
            "settings": msgspec.to_builtins(manager.settings) | {"root": "."},
            "scope": comparison.scope._asdict(),
            "has_unknown_source": comparison.has_unknown_source,
            "prompt_count": len(list_prompts(session, assignment_id)),
        }
        session.flush()
        reapply_decisions(session, assignment_id)


def _encode_texts(
    comparison: ClassComparison, manager: ArchiveIndexManager, row_ids: _RowIds
) -> dict[int, bytes]:
    """Encode the compared files and their sources. A submission's metadata is in its rows."""
    documents = {
        result.path: replace(result.document, metadata=DocumentMetadata())
        for result in comparison.results
    }
    index = manager.snapshot.index
    recorded_paths = {p for s in manager.sources for p, e in s.entries.items() if e.metadata}
    for source in (s for r in comparison.results for f in r.findings for s in f.sources):
        if source.path and source.path not in documents:
            doc_id = index.find_doc_id(source.path)
            assert doc_id is not None
            metadata = DocumentMetadata() if source.path in recorded_paths else source.metadata
            documents[source.path] = replace(index.read_document(doc_id), metadata=metadata)
    return {row_ids[path]: encode_document(document) for path, document in documents.items()}


def _store_texts(session: Session, assignment_id: int, texts: Mapping[int, bytes]) -> None:
    """If a new parser changed a text, other assignments' spans in it need a new comparison."""
    query = select(DocumentText).where(DocumentText.document_id.in_(texts))
    stored = {row.document_id: row for row in session.scalars(query)}
    changed_ids = []
    for document_id, data in texts.items():
        if not (row := stored.get(document_id)):
            session.add(DocumentText(document_id=document_id, data=data))
        elif row.data != data:
            is_same_text = decode_document(row.data).text.raw == decode_document(data).text.raw
            if not is_same_text:
                changed_ids.append(document_id)
            # The index does not keep a document's notice, so its copy replaces no equal text.
            if not is_same_text or session.get_one(Document, document_id).assignment_id in (
                None,
                assignment_id,
            ):
                row.data = data
    uses_changed = Match.document_id.in_(changed_ids) | Match.source_document_id.in_(changed_ids)
    for other_id in session.scalars(select(Match.assignment_id).where(uses_changed).distinct()):
        request_comparison(session, other_id)


def _iter_match_rows(comparison: ClassComparison, row_ids: _RowIds) -> Iterator[dict[str, Any]]:
    for result in comparison.results:
        for finding_index, finding in enumerate(result.findings):
            # A fault may quote the first source, so it must be deleted and redacted with that one.
            first_details = encode_details(finding)
            other_details = encode_details(replace(finding, attribution_fault=None))
            for source in finding.sources or [None]:
                details = first_details if source is finding.source else other_details
                yield {
                    "document_id": row_ids[result.path],
                    "finding_index": finding_index,
                    "start": finding.span.start,
                    "end": finding.span.end,
                    "severity": finding.severity,
                    "source_document_id": row_ids[source.path or ""] if source else None,
                    "source_start": source.span.start if source else 0,
                    "source_end": source.span.end if source else 0,
                    "source_kind": source.kind if source else None,
                    "details": {"finding": details, "source": source and encode_details(source)},
                }


def _iter_common_texts(comparison: ClassComparison) -> Iterator[tuple[str, str, list[str], bool]]:
    """Yield the path of a file that has each passage, its text, and a path for each author."""
    results_by_author = {student.author: student.results for student in comparison.students}
    normalized_texts: dict[str, str] = {}
    for text, authors, is_ambiguous in comparison.common_passages:
        for author, result in ((a, r) for a in authors for r in results_by_author[a]):
            if result.path not in normalized_texts:
                parsed = ParsedSubmission(result.path, author, "", result.document)
                whole_span = Span(0, len(result.document.text.masked))
                normalized_texts[result.path] = parsed.get_passage_text(whole_span)
            if text in normalized_texts[result.path]:
                paths = [results_by_author[sharer][0].path for sharer in authors]
                yield result.path, text, paths, is_ambiguous
                break


def _update_documents(
    documents: Mapping[str, Document], comparison: ClassComparison, manager: ArchiveIndexManager
) -> None:
    index = manager.snapshot.index
    check_results: dict[str, dict[str, Any]] = {
        document.path: {"notices": [document.content.notice] if document.content.notice else []}
        for _, document in index.documents.iter_documents(index.find_doc_ids(documents))
    }
    for result in comparison.results:
        check_results[result.path] = {
            "word_count": result.words,
            "similarity": result.similarity,
            "base_similarity": result.similarity,
            "is_complete": result.is_complete,
            "notices": list(result.notices),
            "common_spans": list(map(list, comparison.common_spans[result.path])),
        }
    skip_reasons = dict(comparison.skipped)
    for path, document in documents.items():
        document.skip_reason = document.rejection_reason or skip_reasons.get(path, "")
        document.check_result = check_results.get(path, {})


def _add_scores(
    session: Session,
    assignment_id: int,
    comparison: ClassComparison,
    documents: Mapping[str, Document],
    submission_ids: Collection[int],
) -> None:
    """Add the rows with the engine's figures. `reapply_decisions` completes them."""
    empty_shares = dict.fromkeys(WordShares._fields, 0.0)
    live_ids = session.scalars(select(Submission.id).filter_by(assignment_id=assignment_id))
    scores = {
        submission_id: StudentScore(
            submission_id=submission_id,
            assignment_id=assignment_id,
            word_count=0,
            is_complete=True,
            similarity=0.0,
            warning_count=0,
            shares=empty_shares,
            base_shares=empty_shares | {"similarity": 0.0},
        )
        for submission_id in set(submission_ids).intersection(live_ids)
    }
    submission_ids_by_author = {}
    for student in comparison.students:
        for result in student.results:
            if (document := documents.get(result.path)) and document.submission_id:
                submission_ids_by_author[student.author] = document.submission_id
                score = scores[document.submission_id]
                score.word_count += result.words
                score.is_complete &= result.is_complete and not result.document.notice
                score.warning_count += len(result.warnings)
                score.similarity = student.similarity
                score.shares = student.shares._asdict()
                score.base_shares = score.shares | {"similarity": student.similarity}
    for document in documents.values():
        if document.submission_id and document.skip_reason:
            scores[document.submission_id].is_complete = False
    session.add_all(scores.values())
    for pair in comparison.pairs:
        first_id, second_id = map(submission_ids_by_author.get, pair.authors)
        if first_id and second_id:
            session.add(
                PairScore(
                    first_submission_id=first_id,
                    second_submission_id=second_id,
                    assignment_id=assignment_id,
                    is_identical=pair.is_identical,
                    passage_count=len(pair.matches),
                    first_share=pair.shares[0],
                    second_share=pair.shares[1],
                    first_base_share=pair.shares[0],
                    second_base_share=pair.shares[1],
                )
            )
