"""The view model of one student's documents: a list of findings, and each one in place."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from plagls.core.authors import Author
from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding, FindingCode, Severity, Source, SourceKind
from plagls.core.spans import Span
from plagls.engine.result import CheckScope, ClassScope, Result
from plagls.parsing.registry import is_text_format
from plagls.reports.coverage import Coverage, format_summary, get_combined_coverage, get_coverage
from plagls.reports.evidence import EvidenceRow, build_evidence
from plagls.reports.finding_labels import (
    KIND_LABELS,
    MATCH_LABELS,
    format_finding_label,
    get_underline_class,
)
from plagls.reports.hidden_text import split_hidden_fragments
from plagls.reports.highlighting import find_shared_spans
from plagls.reports.layout import DocumentLayout, prepare_excerpt
from plagls.reports.messages import format_detail, format_locator, format_message, format_scope
from plagls.reports.paths import format_path
from plagls.reports.record import FileRecord, ReportRecord, get_file_name, list_file_records
from plagls.reports.review import NO_REVIEW, Review, ReviewState
from plagls.reports.style_figure import render_style_figure
from plagls.reports.totals import DocumentTotal, SourceTotal
from plagls.reports.view_model import (
    BlockView,
    Mark,
    StudentWork,
    build_block_views,
    format_excerpt,
    normalize_evidence,
)


class FindingView(NamedTuple):
    mark: Mark
    finding: Finding
    state: ReviewState
    message: str
    detail: str
    excerpt: str
    location: str
    source_name: str
    source_location: str  # the name and locator
    other_locations: list[str]
    pair_links: list[tuple[str, str]]  # each partner's name and URL
    evidence: list[EvidenceRow]
    shows_draft: bool  # the draft side of `evidence` adds to the marked text

    @property
    def is_warning(self) -> bool:
        return self.finding.severity is Severity.WARNING and not self.state.decision


class DocumentView(NamedTuple):
    element_id: str
    name: str
    result: Result
    coverage: Coverage
    summary: str
    findings: dict[str, FindingView]  # by element id, in order of position
    blocks: list[BlockView]
    has_common_text: bool
    style_svg: str  # empty if there is no curve


class StudentView(NamedTuple):
    element_id: str
    name: str
    scope: str
    documents: list[DocumentView]
    review: Review
    record: ReportRecord | None
    files: list[FileRecord]
    notices: Sequence[str]
    skipped: Sequence[SkippedFile]
    is_for_teacher: bool
    total: DocumentTotal
    sources: list[tuple[str, SourceTotal]]  # each with its name


class _Context(NamedTuple):
    element_id: str
    numbers: Iterator[int]
    review: Review
    pair_urls: Mapping[Author, str]
    work_by_path: Mapping[str, StudentWork]


def build_student_view(
    work: StudentWork,
    scope: CheckScope | ClassScope,
    *,
    pair_urls: Mapping[Author, str] | None = None,
    review: Review | None = None,
    record: ReportRecord | None = None,
    notices: Sequence[str] = (),
    skipped: Sequence[SkippedFile] = (),
    is_for_teacher: bool = False,
    element_id: str = "student",
    work_by_path: Mapping[str, StudentWork] | None = None,
) -> StudentView:
    """Show everything in `work`. For a student, redact its results first.

    `element_id` prefixes every id in the view. `work_by_path` has the classmates' files, whose
    passages are then located by heading and paragraph.
    """
    review = review or NO_REVIEW
    context = _Context(element_id, count(1), review, pair_urls or {}, work_by_path or {})
    documents = []
    for number, result in enumerate(work.results, 1):
        layout = work.layouts[result.path]
        shared_spans: list[Span] = []
        views = [
            _build_finding_view(result.path, finding, layout, context, shared_spans)
            for finding in sorted(result.findings, key=lambda finding: finding.span.start)
        ]
        common_spans = work.common_spans.get(result.path, ())
        documents.append(
            DocumentView(
                f"{element_id}-d{number}",
                get_file_name(result.path),
                result,
                get_coverage(result, scope),
                format_summary(result, scope),
                {view.mark.element_id: view for view in views},
                build_block_views(layout, [v.mark for v in views], shared_spans, common_spans),
                bool(common_spans),
                render_style_figure(result, layout, record.settings) if record else "",
            )
        )
    files = list_file_records(work.name, work.results, record)
    total = DocumentTotal("", work.results, get_combined_coverage(work.results, scope))
    sources = [(_format_source_name(t.source, context), t) for t in total.compute_source_totals()]
    return StudentView(
        element_id,
        work.name,
        format_scope(scope),
        documents,
        review,
        record,
        files,
        notices,
        skipped,
        is_for_teacher,
        total,
        sources,
    )


def _build_finding_view(
    path: str, finding: Finding, layout: DocumentLayout, context: _Context, shared_spans: list[Span]
) -> FindingView:
    """This also appends the words that the source has too to `shared_spans`."""
    source = finding.source
    draft_text = finding.span.get_text(layout.text)
    source_text = prepare_excerpt(source.path or "", source.text or "") if source else ""
    state = context.review.get_state([(path, finding)])
    if source_text and not state.decision:
        spans = find_shared_spans(draft_text, source_text)
        shared_spans += (span.shift_by(finding.span.start) for span in spans)
    if finding.hidden_text:
        evidence = [EvidenceRow(split_hidden_fragments(layout.document.text, finding.span), [])]
    else:
        evidence = build_evidence(finding, draft_text, source_text)
    number = next(context.numbers)
    underline_class = "dismissed" if state.decision else get_underline_class(finding)
    element_id = f"{context.element_id}-f{number}"
    authors = dict.fromkeys(s.metadata.submitted_by for s in finding.sources)
    is_self_evident = finding.code in (*MATCH_LABELS, FindingCode.STYLE_SHIFT)
    return FindingView(
        Mark(finding.span, element_id, number, underline_class, format_finding_label(finding)),
        finding,
        state,
        message=format_message(finding),
        detail=format_detail(finding),
        excerpt=format_excerpt(finding.hidden_text.excerpt if finding.hidden_text else draft_text),
        location=layout.format_location(finding.span.start),
        source_name=_format_source_name(source, context) if source else "",
        source_location=_format_source_location(source, context) if source else "",
        other_locations=[_format_source_location(s, context) for s in finding.other_sources],
        pair_links=[
            (a.name, context.pair_urls[a]) for a in authors if a and a in context.pair_urls
        ],
        evidence=normalize_evidence(evidence),
        shows_draft=len(evidence) > 1 or not is_self_evident,
    )


def _format_source_name(source: Source, context: _Context) -> str:
    """Unlike `get_source_name`, this tells apart sources with the same title or file name."""
    if source.path is None:
        return "Own work" if source.kind is SourceKind.OWN else "Another student's work"
    if work := context.work_by_path.get(source.path):
        return f"{work.name}: {get_file_name(source.path)}"
    if author := source.metadata.submitted_by:
        return f"{author.label} ({KIND_LABELS[source.kind]}): {get_file_name(source.path)}"
    return format_path(source.path)


def _format_source_location(source: Source, context: _Context) -> str:
    path = source.path or ""
    if work := context.work_by_path.get(path):
        locator = work.layouts[path].format_location(source.span.start)
    elif source.page or source.is_ocr or is_text_format(path):
        locator = format_locator(source)
    else:  # a word processor does not show the lines of the extracted text
        locator = ""
    name = _format_source_name(source, context)
    return f"{name}, {locator}" if locator else name
