"""Loads stored results as the engine's types, with only the sources that a reader may see."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from plagls.archive.corpus_source import describe_submission
from plagls.archive.models import Course, Decision, DecisionEffect, Document, Match, Submission
from plagls.archive.people import create_author
from plagls.archive.serialization import apply_details, load_texts
from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding, FindingCode, Severity, Source, SourceKind
from plagls.core.spans import Span
from plagls.engine.result import Result
from plagls.lms.filenames import add_copy_number
from plagls.parsing.document import ParsedDocument
from plagls.services.source_access import Audience, ListedSourcePolicy, Visibility

type AudienceFunction = Callable[[Document], Audience]


class StoredWork(NamedTuple):
    """One attempt. A finding that a decision sets aside is information, and not a warning."""

    submission: Submission
    results: list[Result]
    common_spans: dict[str, list[Span]]  # by path
    skipped: list[SkippedFile]


def can_read_document(
    document: Document, get_audience: AudienceFunction, is_student_work: bool = False
) -> bool:
    visibility = Visibility.PUBLIC if document.is_public else Visibility.COURSE
    if document.submission_id or is_student_work:
        visibility = Visibility.PRIVATE
    return visibility <= get_audience(document)


def format_document_path(session: Session, document: Document, assignment_id: int) -> str:
    """Return the name of `document` as a source, in a report on `assignment_id`."""
    if not (submission := document.submission):
        return document.name
    parts = [create_author(submission.person).label, document.name]
    if submission.assignment_id != assignment_id:
        course = session.get_one(Course, document.course_id)
        parts.insert(0, course.label)
    return "/".join(parts)


class WorkLoader:
    """Reads the rows of `submissions`, which belong to one assignment, and of their sources."""

    def __init__(
        self,
        session: Session,
        submissions: Sequence[Submission],
        get_audience: AudienceFunction,
    ) -> None:
        own_ids = [document.id for submission in submissions for document in submission.documents]
        query = select(Match).where(Match.document_id.in_(own_ids)).order_by(Match.id)
        matches = session.scalars(query).all()
        document_ids = {*own_ids, *filter(None, (match.source_document_id for match in matches))}
        documents = session.scalars(
            select(Document)
            .where(Document.id.in_(document_ids))
            .options(joinedload(Document.submission).joinedload(Submission.person))
            .order_by(Document.id)
        ).all()
        self._texts = load_texts(session, document_ids)
        self._paths: dict[int | None, str] = {}
        self._decisions = _load_decisions(session, own_ids)
        self.digests: dict[str, str] = {}  # of the files of `submissions`, by path
        self._readable_paths = set()
        path_counts = Counter[str]()
        for document in documents:
            path = format_document_path(session, document, submissions[0].assignment_id)
            path_counts[path] += 1
            if path_counts[path] > 1:
                path = add_copy_number(path, path_counts[path])
            self._paths[document.id] = path
            if document.id in own_ids:
                self.digests[path] = document.sha256
            if not (text := self._texts.get(document.id)):
                continue
            if can_read_document(document, get_audience, text.metadata.is_submission):
                self._readable_paths.add(path)
            if document.submission:
                course = session.get_one(Course, document.course_id)
                metadata = describe_submission(document.submission, course)
                self._texts[document.id] = replace(text, metadata=metadata)
        self._matches_by_document: dict[int, list[Match]] = defaultdict(list)
        self._matches_by_span: dict[tuple[str, Span], list[Match]] = defaultdict(list)
        for match in matches:
            self._matches_by_document[match.document_id].append(match)
            span = Span(match.start, match.end)
            self._matches_by_span[self._paths[match.document_id], span].append(match)

    def load_work(self, submission: Submission, *, omit_decided: bool = False) -> StoredWork:
        work = StoredWork(submission, [], {}, [])
        for document in submission.documents:
            path, stored = self._paths[document.id], document.check_result
            if not stored:
                work.skipped.append(SkippedFile(PurePosixPath(path).name, document.skip_reason))
                continue
            work.common_spans[path] = [Span(*span) for span in stored["common_spans"]]
            work.results.append(
                Result(
                    path,
                    self._texts[document.id],
                    stored["word_count"],
                    stored["similarity"],
                    self._build_findings(document.id, omit_decided),
                    stored["notices"],
                    stored["is_complete"],
                )
            )
        return work

    def find_matches(self, path: str, finding: Finding) -> list[Match]:
        """Return the row of each source of `finding`, which may be redacted, in its order."""
        source_paths = [source.path for source in finding.sources] or [None]
        return [
            match
            for source_path in source_paths
            for match in self._matches_by_span[path, finding.span]
            if self._get_visible_source_path(match) == source_path
            and match.details["finding"]["code"] == finding.code
        ]

    def find_decision(self, match: Match) -> Decision | None:
        """Return a decision that sets aside all of `match`."""
        return self._decisions.get(match.id)

    def _get_visible_source_path(self, match: Match) -> str | None:
        path = self._paths.get(match.source_document_id)
        return path if path in self._readable_paths else None

    def _build_findings(self, document_id: int, omit_decided: bool) -> list[Finding]:
        policy = ListedSourcePolicy(self._readable_paths)
        findings = []
        for _, group in groupby(self._matches_by_document[document_id], lambda m: m.finding_index):
            # A source that is still in force takes the place of one that is set aside.
            matches = sorted(group, key=lambda match: match.id in self._decisions)
            if omit_decided:
                matches = [match for match in matches if match.id not in self._decisions]
            if matches:
                findings.append(policy.redact_finding(self._build_finding(matches)))
        return findings

    def _build_finding(self, matches: Sequence[Match]) -> Finding:
        first = matches[0]
        severity = first.severity
        if severity is Severity.WARNING and first.id in self._decisions:
            severity = Severity.INFORMATION
        sources = [
            self._build_source(m, m.source_document_id) for m in matches if m.source_document_id
        ]
        finding = Finding(
            FindingCode.COPIED,  # replaced from the details
            Span(first.start, first.end),
            0,
            severity,
            source=sources[0] if sources else None,
            other_sources=tuple(sources[1:]),
        )
        return apply_details(finding, first.details["finding"])

    def _build_source(self, match: Match, document_id: int) -> Source:
        document: ParsedDocument = self._texts[document_id]
        span = Span(match.source_start, match.source_end)
        source = Source(
            self._paths[document_id],
            span,
            span.get_text(document.text.raw),
            metadata=document.metadata,
            kind=match.source_kind or SourceKind.READING,
        )
        return apply_details(source, match.details["source"])


def _load_decisions(session: Session, document_ids: Sequence[int]) -> dict[int, Decision]:
    """Return the latest decision that covers each match, by match id."""
    query = (
        select(Match.id, Decision)
        .join(DecisionEffect, DecisionEffect.match_id == Match.id)
        .join(Decision, Decision.id == DecisionEffect.decision_id)
        .where(Match.document_id.in_(document_ids))
        .where(DecisionEffect.start == Match.start, DecisionEffect.end == Match.end)
        .order_by(Decision.id)
    )
    return dict(session.execute(query).all())
