"""Checks the citations and quotations of a finding against its source."""

from collections.abc import Sequence
from copy import replace

from plagls.attribution.citation_check import CitationChecker
from plagls.attribution.library import ReferenceLibrary
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.attribution.match_splitting import MatchFragment, UsageKind, is_quoted_in_source
from plagls.attribution.misquotation import compare_quotation
from plagls.core.attribution_faults import CitationProblem, Misquotation
from plagls.core.findings import Attribution, Finding, FindingCode, Severity
from plagls.core.spans import Span

_UNCITED = {Attribution.CITED: Attribution.NONE, Attribution.QUOTED_AND_CITED: Attribution.QUOTED}


def verify_finding(
    finding: Finding,
    context: MatchContext,
    group: Sequence[MatchFragment],
    checker: CitationChecker,
    library: ReferenceLibrary,
) -> Finding:
    """Return `finding`, which is of `group`, with the first fault that is found."""
    assert finding.source
    citations = list(dict.fromkeys(c for fragment in group for c in fragment.citations))
    if finding.attribution in _UNCITED:
        is_copied = any(fragment.usage is UsageKind.COPIED for fragment in group)
        if fault := checker.find_wrong_citation(citations, finding.source, is_copied):
            fault = replace(fault, span=fault.span.shift_by(-finding.span.start))
            if fault.problem is CitationProblem.PASTED:
                finding = replace(finding, attribution=_UNCITED[finding.attribution])
            elif finding.severity is Severity.HINT:
                finding = replace(finding, code=FindingCode.WRONG_CITATION)
            elif finding.attribution_fault:
                return finding
            return replace(finding, severity=Severity.WARNING, attribution_fault=fault)
    return _check_wording(finding, context, group, library)


def _check_wording(
    finding: Finding,
    context: MatchContext,
    group: Sequence[MatchFragment],
    library: ReferenceLibrary,
) -> Finding:
    source = context.match.source
    if not source.path or source.metadata.is_submission or finding.code is FindingCode.TRANSLATED:
        return finding
    comparisons = [
        comparison
        for fragment in group
        if fragment.usage is UsageKind.QUOTED
        and context.quotation_indices[fragment.start_token] != NO_INDEX
        and (comparison := compare_quotation(context, *fragment[:2], library))
        # If both quote a third work, the source may be the one that is wrong.
        and not is_quoted_in_source(context, fragment)
    ]
    if not comparisons:
        return finding
    span = Span(
        min(finding.span.start, comparisons[0].span.start),
        max(finding.span.end, comparisons[-1].span.end),
    )
    assert finding.source
    source_spans = [finding.source.span, *(comparison.source_span for comparison in comparisons)]
    source_span = Span(min(source_spans).start, max(span.end for span in source_spans))
    differences = tuple(
        difference._replace(span=difference.span.shift_by(-span.start))
        for comparison in comparisons
        for difference in comparison.differences
    )
    return replace(
        finding,
        code=FindingCode.MISQUOTED,
        span=span,
        severity=Severity.WARNING,
        source=replace(library.read_source(source.path, source_span), kind=source.kind),
        attribution_fault=Misquotation(differences),
    )
