"""Reuses the findings of the matches whose context an edit has not changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from plagls.analysis.segmentation import TokenSequence
from plagls.attribution.citation_scope import ATTRIBUTION_CONTEXT_CHARS
from plagls.attribution.draft_works import NO_WORKS, DraftWorks
from plagls.core.findings import Finding, Match
from plagls.core.generational_cache import GenerationalCache
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span, TextChange
from plagls.detection.detector import Query
from plagls.detection.stock_wording.match_filter import StockMatchCache
from plagls.parsing.document import MaskedText

_MAX_UNUSED_STOCK_ENTRIES = 32


class AttributionInput(NamedTuple):
    """Everything that the attribution of a match depends on, with offsets relative to `text`."""

    text: MaskedText
    token_flags: bytes
    match: Match
    metadata: DocumentMetadata  # of the checked document
    works: DraftWorks

    def __hash__(self) -> int:
        # This runs for each match on each edit, and hashing the text is much slower.
        return hash(self.token_flags)


type MatchClassifier = Callable[[AttributionInput, TokenSequence], list[Finding]]


class _ClassifiedMatch(NamedTuple):
    match: Match
    findings: list[Finding]
    cache_entry: dict[AttributionInput, list[Finding]]  # with relative findings


class AttributionCache:
    """For one document. Its owner calls `record_change` for each edit."""

    def __init__(self) -> None:
        self.stock_matches = StockMatchCache()
        self._by_input = GenerationalCache[AttributionInput, list[Finding]]()
        # The last matches whose context is unchanged, by their current span.
        self._by_span: dict[tuple[int, int], _ClassifiedMatch] = {}
        self._metadata = DocumentMetadata()
        self._works = NO_WORKS

    def record_change(self, change: TextChange) -> None:
        """`change` covers every difference in the text, its annotations and its tokens."""
        max_end = change.start - ATTRIBUTION_CONTEXT_CHARS
        min_start = change.old_end + ATTRIBUTION_CONTEXT_CHARS
        delta = change.length_delta
        self._by_span = {
            (start, end) if end < max_end else (start + delta, end + delta): classified
            for (start, end), classified in self._by_span.items()
            if end < max_end or start > min_start
        }

    def classify_matches(
        self,
        query: Query,
        matches: Sequence[Match],
        metadata: DocumentMetadata,
        works: DraftWorks,
        classify_match: MatchClassifier,
    ) -> list[Finding]:
        """Call this once for each check. `classify_match` gets the tokens of its input's text."""
        self._by_input.advance_generation()
        # A reused match does not renew its entry, so these generations span many checks.
        if len(self.stock_matches) > len(matches) + _MAX_UNUSED_STOCK_ENTRIES:
            self.stock_matches.advance_generation()
        previous = self._by_span if works is self._works and metadata == self._metadata else {}
        self._by_span, self._metadata, self._works = {}, metadata, works
        all_findings = []
        for match in matches:
            old = previous.get(match.span)
            if (
                old
                and old.match.source is match.source
                and old.match.other_sources == match.other_sources
            ):
                self._by_input.store_entries(old.cache_entry)
                classified = old
                if delta := match.span.start - old.match.span.start:
                    findings = [finding.shift_by(delta) for finding in old.findings]
                    classified = _ClassifiedMatch(match, findings, old.cache_entry)
            else:
                classified = self._classify_by_input(query, match, classify_match)
            self._by_span[match.span] = classified
            all_findings += classified.findings
        return all_findings

    def _classify_by_input(
        self, query: Query, match: Match, classify_match: MatchClassifier
    ) -> _ClassifiedMatch:
        start = max(0, match.span.start - ATTRIBUTION_CONTEXT_CHARS)
        end = match.span.end + ATTRIBUTION_CONTEXT_CHARS
        tokens = query.tokens[query.tokens.find_range(Span(start, end))]
        key = AttributionInput(
            query.text.get_slice(start, end),
            tokens.flags.tobytes(),
            match.shift_by(-start),
            self._metadata,
            self._works,
        )
        findings = self._by_input.get_or_compute(
            key, lambda: classify_match(key, tokens.shift_by(-start))
        )
        shifted = [finding.shift_by(start) for finding in findings]
        return _ClassifiedMatch(match, shifted, {key: findings})
