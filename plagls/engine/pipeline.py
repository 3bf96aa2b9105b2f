"""One document against one snapshot: exclude templates, detect, and classify attribution."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from plagls.analysis.segmentation import TokenSequence
from plagls.attribution.cited_works import find_missing_quotations
from plagls.attribution.classifier import classify_attribution
from plagls.attribution.draft_works import NO_WORKS, DraftWorks
from plagls.core.findings import Finding, FindingCode, Match, Severity, Source, SourceKind
from plagls.core.spans import Span, merge_spans
from plagls.detection.detector import Detection, Query
from plagls.detection.runner import DetectorRunner
from plagls.detection.stock_wording.match_filter import StockMatchCache
from plagls.engine.attribution_cache import AttributionCache, AttributionInput
from plagls.engine.cited_quotations import locate_misquotations
from plagls.engine.exclusion import remove_spans
from plagls.engine.snapshot import Snapshot
from plagls.engine.source_kinds import (
    DocumentContext,
    SourcePartition,
    partition_sources,
    remove_own_copies,
)
from plagls.engine.source_ranking import RankedSearch, SearchKind
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.parsing.document import MaskedText
from plagls.parsing.incremental import IncrementalParser

type MatchRedactor = Callable[[Match], Match]


class DetectionPipeline:
    def __init__(
        self, snapshot: Snapshot, context: DocumentContext, redact_match: MatchRedactor | None
    ) -> None:
        self.snapshot = snapshot
        self.runner = DetectorRunner(snapshot.detectors)
        self.excluded_spans: Sequence[Span] = ()  # in the text of the last per-edit stage
        self.works = NO_WORKS  # the caller replaces it, since reading it takes the whole text
        self._path = context.path
        self._redact_match = redact_match
        own_paths = [str(context.path.resolve())] if context.path else []
        own_doc_ids = snapshot.index.find_doc_ids(own_paths)
        if own_doc_ids and not context.metadata.is_submission:
            context = context._replace(metadata=snapshot.index.documents[min(own_doc_ids)].metadata)
        self._base_partition = self._partition_without(context, own_doc_ids)
        self._partition = self._base_partition  # without the copies of the last checked text
        self._runners = {SearchKind.PRIMARY: self.runner}
        matcher = snapshot.template_matcher
        self._template_session = matcher.create_session() if matcher else None
        self._paths_tested_for_links: set[str | None] = set()
        self.attribution_cache = AttributionCache()
        self._matches: Sequence[Match] = ()

    def run_per_edit_stage(self, parser: IncrementalParser, tokens: TokenSequence) -> list[Finding]:
        query = Query(parser, tokens, self.snapshot.index)
        self.excluded_spans = self._find_excluded_spans(query)
        while True:
            self._partition = remove_own_copies(self.snapshot, self._base_partition, tokens)
            detection = RankedSearch(
                self._run_per_edit_detectors, self._partition, query, self.excluded_spans
            ).detect()
            if not (own_doc_ids := self._find_links_to_document(detection.matches)):
                break
            context = self._base_partition.context
            self._base_partition = self._partition_without(context, own_doc_ids)
        self._matches = detection.matches
        return self._create_findings(query, detection, self.attribution_cache, self.works)

    def prepare_deferred_stage(
        self, text: MaskedText, tokens: TokenSequence
    ) -> Callable[[DraftWorks], Detection]:
        """Return a job, safe on another thread, for the text of the last per-edit stage."""
        # An informational match must not stop the search for a source that gives a warning.
        prior_matches = [
            match
            for match in self._matches
            if not self._partition.get_kind(
                match.source.metadata, match.source.path
            ).is_informational
        ]
        query = Query(text, tokens, self.snapshot.index, prior_matches=prior_matches)
        search = RankedSearch(
            self._run_deferred_detectors, self._partition, query, self.excluded_spans
        )

        matched_spans = [*self.excluded_spans, *(match.span for match in self._matches)]

        def run_deferred_stage(works: DraftWorks) -> Detection:
            detection = search.detect()
            findings = self._create_findings(query, detection, AttributionCache(), works)
            if (library := self.snapshot.library).has_named_authors:
                spans = [*matched_spans, *(match.span for match in detection.matches)]
                missing = find_missing_quotations(text, spans, works, library, self._can_read)
                findings += locate_misquotations(missing, text, tokens, self.snapshot, works)
            return detection._replace(matches=(), findings=findings)

        return run_deferred_stage

    def _run_per_edit_detectors(self, kind: SearchKind, query: Query) -> Detection:
        if kind not in self._runners:
            self._runners[kind] = DetectorRunner(self.snapshot.detectors)
        return self._runners[kind].run_per_edit_detectors(query)

    def _run_deferred_detectors(self, kind: SearchKind, query: Query) -> Detection:
        """All searches share the sessions, so that no sentence is embedded for each of them."""
        return self.runner.run_deferred_detectors(query, index_only=kind is not SearchKind.PRIMARY)

    def _find_excluded_spans(self, query: Query) -> list[Span]:
        spans = merge_spans(self._partition.context.excluded_spans)
        if self._template_session and (matcher := self.snapshot.template_matcher):
            spans += matcher.find_spans(self._template_session, remove_spans(query, spans))
        return merge_spans(spans)

    def _partition_without(self, context: DocumentContext, doc_ids: DocIdSet) -> SourcePartition:
        context = context._replace(excluded_doc_ids=context.excluded_doc_ids | doc_ids)
        return partition_sources(self.snapshot, context)

    def _find_links_to_document(self, matches: Sequence[Match]) -> DocIdSet:
        """Return the sources of `matches` that are the checked file under another path."""
        paths = {s.path for match in matches for s in (match.source, *match.other_sources)}
        links = []
        for path in paths - self._paths_tested_for_links:
            with suppress(OSError, ValueError):
                if path and self._path and self._path.samefile(path):
                    links.append(path)
        self._paths_tested_for_links |= paths
        return self.snapshot.index.find_doc_ids(links) if links else NO_DOC_IDS

    def _create_findings(
        self, query: Query, detection: Detection, cache: AttributionCache, works: DraftWorks
    ) -> list[Finding]:
        """`query` includes the excluded text, whose quotation marks and citations still apply."""
        classify_match = partial(self._classify_match, cache.stock_matches)
        metadata = self._partition.context.metadata
        findings = cache.classify_matches(query, detection.matches, metadata, works, classify_match)
        return [*detection.findings, *findings]

    def _classify_match(
        self, stock_matches: StockMatchCache, key: AttributionInput, context_tokens: TokenSequence
    ) -> list[Finding]:
        # The published baselines are reproduced as published, without this filter.
        is_default_method = self.snapshot.settings.method == "pairs"
        index = self.snapshot.index
        if is_default_method and stock_matches.is_stock_match(
            key.text, context_tokens, key.match, index
        ):
            return []
        source = self._set_kind(key.match.source)
        other_sources = tuple(map(self._set_kind, key.match.other_sources))
        match = replace(key.match, source=source, other_sources=other_sources)
        if self._redact_match:
            match = self._redact_match(match)
        is_citable = None
        if source.kind in (SourceKind.CLASSMATE, SourceKind.EARLIER):
            is_citable = partial(self.snapshot.student_work.is_citable, key.match)
        findings = classify_attribution(
            key.text, context_tokens, match, is_citable, key.works, self.snapshot.library
        )
        if source.kind.is_informational:
            return [replace(finding, severity=Severity.INFORMATION) for finding in findings]
        return findings

    def _can_read(self, source: Source) -> bool:
        match = Match(FindingCode.COPIED, Span(0, 0), 0, source)
        return not self._redact_match or self._redact_match(match).source.path is not None

    def _set_kind(self, source: Source) -> Source:
        return replace(source, kind=self._partition.get_kind(source.metadata, source.path))
