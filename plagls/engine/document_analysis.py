"""Incremental analysis of one document. A batch check is an analysis with one version."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import analyze_text, extend_to_affected_tokens, update_tokens
from plagls.attribution.cited_works import list_unchecked_works
from plagls.attribution.draft_works import NO_WORKS, DraftWorks, read_draft_works
from plagls.core.draft_catalog import CatalogLoader, DraftCatalog
from plagls.core.findings import Finding, Severity
from plagls.core.roster import EMPTY_ROSTER, Roster
from plagls.core.spans import Span, TextChange, map_span
from plagls.detection.detector import DetectorFailure
from plagls.engine.hidden_text import find_hidden_text
from plagls.engine.pipeline import DetectionPipeline, MatchRedactor
from plagls.engine.result import Result, compute_similarity
from plagls.engine.snapshot import SnapshotProvider
from plagls.engine.source_kinds import DocumentContext
from plagls.engine.style_overlap import trim_style_findings
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.index.reader import StaleIndexError
from plagls.parsing.document import MaskedText, ParsedDocument
from plagls.parsing.incremental import UNKNOWN_ENDS, CommonEnds, IncrementalParser


class DeferredResult(NamedTuple):
    """The output of the deferred detectors for one version of the text."""

    text: str
    findings: Sequence[Finding] = ()
    notices: Sequence[str] = ()
    failures: Sequence[DetectorFailure] = ()
    excluded_spans: Sequence[Span] = ()  # which the detectors did not see
    works: DraftWorks | None = None  # which the text lists; None if they could not be read


class DocumentAnalysis:
    """Not thread-safe, except that a deferred job may run on another thread."""

    def __init__(
        self,
        provider: SnapshotProvider,
        parser: IncrementalParser,
        context: DocumentContext | None = None,
        redact_match: MatchRedactor | None = None,
    ) -> None:
        """`redact_match` runs on each match before its attribution is classified."""
        self.parser = parser
        self.tokens = analyze_text(parser.masked)
        self.works = NO_WORKS  # as of the last deferred job, so that no edit rereads the text
        self._provider = provider
        self._context = context or DocumentContext()
        self._redact_match = redact_match
        self._pipeline: DetectionPipeline | None = None
        self._deferred_result = DeferredResult("")

    @property
    def text(self) -> str:
        return self.parser.raw

    @property
    def notices(self) -> Sequence[str]:
        return self._deferred_result.notices

    @property
    def failures(self) -> Sequence[DetectorFailure]:
        return self._deferred_result.failures

    def update_text(self, text: str, known: CommonEnds = UNKNOWN_ENDS) -> None:
        old_length = len(self.parser.raw)
        change = self.parser.update_text(text, known)
        if self._pipeline:
            self._pipeline.attribution_cache.record_change(
                extend_to_affected_tokens(self.tokens, change, old_length)
            )
        self.tokens = update_tokens(self.tokens, self.parser.masked, change)
        if self._deferred_result.findings:
            findings = _map_findings(self._deferred_result.findings, self.parser.raw_change)
            self._deferred_result = self._deferred_result._replace(findings=findings)

    def get_findings(self) -> list[Finding]:
        """Run the per-edit detectors, and add the last result of the deferred ones."""
        findings = self._retry_if_stale(self._run_per_edit_stage)
        deferred_findings = _remove_hidden_findings(self._deferred_result.findings, findings)
        findings = trim_style_findings(
            findings + deferred_findings, self.parser.masked, self.tokens
        )
        if self.parser.may_have_hidden_text:
            text = self.parser.get_masked_text()
            template_text = self._provider.snapshot.template_text
            findings += find_hidden_text(text, self.tokens.count_words(), findings, template_text)
        return sorted(findings, key=lambda finding: finding.span)

    def create_deferred_job(
        self, works: DraftWorks | None = None
    ) -> Callable[[], DeferredResult] | None:
        """Return a job for the text of the last `get_findings`, or None if it has nothing to do.

        It reads the works that the text lists, unless `works` has them.
        """
        pipeline = self._get_pipeline()
        text = self.parser.raw
        spans = pipeline.excluded_spans
        previous = self._deferred_result
        is_new_query = previous.text is not text or previous.excluded_spans != spans
        # Citations are checked against the index, and a catalog may have changed.
        uses_files = self._context.load_catalog or pipeline.snapshot.library.has_named_authors
        detectors = pipeline.runner.deferred_detectors
        if not (is_new_query or uses_files or any(d.uses_index for d in detectors)):
            return None
        masked_text = self.parser.get_masked_text()
        run_stage = pipeline.prepare_deferred_stage(masked_text, self.tokens)

        def run_deferred_job() -> DeferredResult:
            current_works = works or self._read_works(masked_text)
            _, findings, notices, failures = run_stage(current_works)
            return DeferredResult(text, findings, notices, failures, spans, current_works)

        return run_deferred_job

    def apply_deferred_result(self, result: DeferredResult) -> None:
        """Store `result`, unless the text has changed since its job was created."""
        if result.text == self.parser.raw:
            self._deferred_result = result
            # An equal value is not stored, since cache keys compare faster if they share one.
            if result.works and result.works != self.works:
                self.works = result.works

    def run_all_detectors(self) -> list[Finding]:
        return self._retry_if_stale(self._run_both_stages)

    def compute_similarity(self, findings: Iterable[Finding]) -> float:
        return compute_similarity(self.tokens, findings)

    def _run_both_stages(self) -> list[Finding]:
        self.works = self._read_works(self.parser.get_masked_text())
        findings = self.get_findings()
        had_deferred_findings = bool(self._deferred_result.findings)
        if job := self.create_deferred_job(self.works):
            self.apply_deferred_result(job())
        if had_deferred_findings or self._deferred_result.findings:
            return self.get_findings()
        return findings

    def _run_per_edit_stage(self) -> list[Finding]:
        pipeline = self._get_pipeline()
        pipeline.works = self.works
        return pipeline.run_per_edit_stage(self.parser, self.tokens)

    def _read_works(self, text: MaskedText) -> DraftWorks:
        load_catalog = self._context.load_catalog
        return read_draft_works(text, load_catalog(text.raw) if load_catalog else DraftCatalog())

    def _retry_if_stale(self, run: Callable[[], list[Finding]]) -> list[Finding]:
        try:
            return run()
        except StaleIndexError:
            self._provider.repair_snapshot()
            return run()

    def _get_pipeline(self) -> DetectionPipeline:
        snapshot = self._provider.snapshot
        if not self._pipeline or self._pipeline.snapshot is not snapshot:
            self._pipeline = DetectionPipeline(snapshot, self._context, self._redact_match)
        return self._pipeline


def _remove_hidden_findings(
    deferred_findings: Sequence[Finding], per_edit_findings: Sequence[Finding]
) -> list[Finding]:
    if not any(finding.source for finding in deferred_findings):
        return list(deferred_findings)
    spans = chain.from_iterable(finding.span for finding in per_edit_findings)
    starts, ends = np.fromiter(spans, np.intp).reshape(-1, 2).T

    def is_hidden(deferred: Finding) -> bool:
        indices = np.flatnonzero((starts < deferred.span.end) & (ends > deferred.span.start))
        return any(_hides_finding(per_edit_findings[index], deferred) for index in indices.tolist())

    return [f for f in deferred_findings if not (f.source and is_hidden(f))]


def _hides_finding(per_edit: Finding, deferred: Finding) -> bool:
    """Information hides neither a warning nor a hint."""
    return per_edit.severity is not Severity.INFORMATION or deferred.severity is per_edit.severity


def _map_findings(findings: Sequence[Finding], change: TextChange) -> list[Finding]:
    """Move `findings` with their text, so that they stay visible until the next deferred job."""
    return [
        replace(finding, span=span)
        for finding in findings
        if (span := map_span(finding.span, [change])).start < span.end
    ]


def check_document(
    provider: SnapshotProvider,
    path: str,
    document: ParsedDocument,
    excluded_doc_ids: DocIdSet = NO_DOC_IDS,
    *,
    roster: Roster = EMPTY_ROSTER,
    excluded_spans: Sequence[Span] = (),
    load_catalog: CatalogLoader | None = None,
    is_by_user: bool = False,
) -> Result:
    """Run every detector once. `excluded_spans`, sorted and disjoint, are treated as templates."""
    parser = IncrementalParser.from_masked_text(document.text)
    context = DocumentContext(
        Path(path) if path else None,
        document.metadata,
        roster,
        excluded_doc_ids,
        excluded_spans,
        load_catalog,
        is_by_user,
    )
    analysis = DocumentAnalysis(provider, parser, context)
    findings = analysis.run_all_detectors()
    notices = document.list_notices()
    notices += analysis.notices
    notices += (failure.format_notice() for failure in analysis.failures)
    return Result(
        path,
        document,
        analysis.tokens.count_words(),
        analysis.compute_similarity(findings),
        findings,
        notices,
        is_complete=not analysis.failures,
        unchecked_works=list_unchecked_works(
            document.text, analysis.works, provider.snapshot.library
        ),
    )
