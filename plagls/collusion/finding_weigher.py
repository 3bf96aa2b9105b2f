"""Decides which words of a submission's findings count, and measures their shared wording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.segmentation import JOINED, analyze_text
from plagls.collusion.common_text import MIN_COMMON_RUN_WORDS
from plagls.collusion.context import ComparisonContext
from plagls.collusion.evidence import SharedPassage, SharedWording, find_shared_wording
from plagls.collusion.passage_context import PerTokenMask
from plagls.collusion.weighted_finding import WeightedFinding
from plagls.core.findings import Finding, FindingCode, Severity, SourceKind
from plagls.engine.snapshot import SnapshotProvider
from plagls.index.reader import IndexReader

_MIN_REMAINING_WORDS = 8  # of a finding, after its excluded words are removed


class FindingWeigher:
    """For one submission. Its owner extends the two masks as it finds course material."""

    def __init__(self, context: ComparisonContext, doc_id: int, is_excluded: PerTokenMask) -> None:
        self._context = context
        self._text = context.submissions[doc_id].document.text
        self._tokens = context.tokens[doc_id]
        self.is_excluded = is_excluded
        self.is_derived = np.zeros_like(is_excluded)  # from course material, in any wording

    def mark_exact_runs(
        self, finding: Finding, index: IndexReader, min_length: int
    ) -> PerTokenMask:
        """Mark the tokens of `finding` in an exact run with its source of at least `min_length`."""
        assert finding.source
        [doc_id] = index.find_doc_ids([finding.source.path or ""])
        source_tokens = analyze_text(index.read_masked_text(doc_id, finding.source.span))
        query_hashes = self._tokens.hashes[self._tokens.find_range(finding.span)]
        mask = np.zeros(len(query_hashes), np.bool_)
        for start, _, length in find_exact_runs(query_hashes, source_tokens.hashes):
            mask[start : start + length] = length >= min_length
        return mask

    def weigh_findings(
        self, findings: Sequence[Finding], provider: SnapshotProvider, kind: SourceKind
    ) -> list[WeightedFinding]:
        return [weighted for f in findings if (weighted := self._weigh_finding(f, provider, kind))]

    def _weigh_finding(
        self, finding: Finding, provider: SnapshotProvider, kind: SourceKind
    ) -> WeightedFinding | None:
        """Weigh a match with a submission. Return None if too much of it is excluded."""
        index = provider.snapshot.index
        if (
            not finding.source
            or (source_id := index.find_doc_id(finding.source.path or "")) is None
        ):
            return None
        token_range = self._tokens.find_range(finding.span)
        is_counted = ~self.is_excluded[token_range]
        if self.is_derived[token_range].any():
            # Independent paraphrases of the same material are similar, but not verbatim.
            is_verbatim = self.mark_exact_runs(finding, index, MIN_COMMON_RUN_WORDS)
            is_counted &= ~self.is_derived[token_range] | is_verbatim
        if not (weighted := self.filter_short_finding(finding, is_counted)):
            return None
        source_text = index.read_document(source_id).text
        if provider is self._context.class_provider:
            file_tokens = self._context.tokens[source_id]
        else:
            file_tokens = analyze_text(source_text.masked)
        wording = find_shared_wording(
            SharedPassage(self._text, self._tokens, finding.span),
            SharedPassage(source_text, file_tokens, finding.source.span),
            is_counted,
        )
        is_restated = finding.is_paraphrase or finding.code is FindingCode.TRANSLATED
        wording = wording._replace(is_paraphrase=is_restated)
        return WeightedFinding(
            _apply_source_kind(finding, kind, wording), weighted.counted_tokens, source_id, wording
        ).count_paraphrased_words(self._tokens, [finding.span] if is_restated else ())

    def filter_short_finding(
        self, finding: Finding, is_counted: PerTokenMask
    ) -> WeightedFinding | None:
        """Return None if `is_counted` leaves fewer than _MIN_REMAINING_WORDS, and not all."""
        token_range = self._tokens.find_range(finding.span)
        is_word_start = self._tokens.flags[token_range] & JOINED == 0
        counted_tokens = token_range.start + np.flatnonzero(is_counted & is_word_start)
        if is_counted.all() or len(counted_tokens) >= _MIN_REMAINING_WORDS:
            return WeightedFinding(finding, counted_tokens)
        return None


def _apply_source_kind(finding: Finding, kind: SourceKind, wording: SharedWording) -> Finding:
    """Set the kind of each source of `finding`, and the severity that follows from it."""
    severity = finding.severity
    if wording.is_quoted_by_both:  # so it is from a third source
        severity = Severity.HINT
    elif kind in (SourceKind.OWN, SourceKind.LATER) and severity is Severity.WARNING:
        severity = Severity.INFORMATION
    source, *other_sources = (replace(source, kind=kind) for source in finding.sources)
    return replace(finding, severity=severity, source=source, other_sources=tuple(other_sources))
