"""Compares the quotations that no detector matched with the works that they cite."""

from collections.abc import Iterable, Iterator

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.attribution.citation_scope import ATTRIBUTION_CONTEXT_CHARS
from plagls.attribution.classifier import classify_attribution
from plagls.attribution.draft_works import DraftWorks
from plagls.core.attribution_faults import Misquotation
from plagls.core.findings import Finding, Match
from plagls.core.spans import Span
from plagls.detection.matching import AlignedPassage, build_match
from plagls.engine.snapshot import Snapshot
from plagls.parsing.document import MaskedText

_MARGIN_TOKENS = 5  # of the source, on each side of where the quotation would be


def locate_misquotations(
    missing: Iterable[Finding],
    text: MaskedText,
    tokens: TokenSequence,
    snapshot: Snapshot,
    works: DraftWorks,
) -> Iterator[Finding]:
    """Yield each of `missing`, or a warning in its place if its work has nearly the same words.

    One changed word can make a short quotation too weak a match for a search of all references.
    """
    source_tokens: dict[int, TokenSequence] = {}
    for finding in missing:
        assert finding.source and finding.source.path
        doc_id = snapshot.index.find_doc_id(finding.source.path)
        assert doc_id is not None
        if doc_id not in source_tokens:
            source_tokens[doc_id] = analyze_text(snapshot.index.read_masked_text(doc_id))
        candidates = []
        if match := _match_passage(finding.span, tokens, doc_id, source_tokens[doc_id], snapshot):
            start = max(0, finding.span.start - ATTRIBUTION_CONTEXT_CHARS)
            context_span = Span(start, finding.span.end + ATTRIBUTION_CONTEXT_CHARS)
            candidates = [
                candidate.shift_by(start)
                for candidate in classify_attribution(
                    text.get_slice(*context_span),
                    tokens[tokens.find_range(context_span)].shift_by(-start),
                    match.shift_by(-start),
                    works=works,
                    library=snapshot.library,
                )
                if isinstance(candidate.attribution_fault, Misquotation)
            ]
        yield from candidates or [finding]


def _match_passage(
    span: Span,
    tokens: TokenSequence,
    doc_id: int,
    source_tokens: TokenSequence,
    snapshot: Snapshot,
) -> Match | None:
    quoted = tokens[tokens.find_range(span)]
    if not (runs := find_exact_runs(quoted.hashes, source_tokens.hashes)):
        return None
    start, source_start, _ = max(runs, key=lambda run: run[2])
    window_start = source_start - start
    window = source_tokens[
        max(0, window_start - _MARGIN_TOKENS) : window_start + len(quoted) + _MARGIN_TOKENS
    ]
    passage = AlignedPassage(
        Span(int(quoted.starts[0]), int(quoted.ends[-1])),
        doc_id,
        Span(int(window.starts[0]), int(window.ends[-1])),
        sum(length for _, _, length in runs) / len(quoted),
    )
    return build_match(passage, tokens, snapshot.index)
