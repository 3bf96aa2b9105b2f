"""Paraphrases between classmates.

One search covers the whole class, so that a passage counts only if it follows one classmate much
more closely than the others, in terms that the others do not use.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from plagls.attribution.classifier import classify_attribution
from plagls.core.findings import Finding, FindingCode, Match, Source
from plagls.core.spans import Span, merge_spans
from plagls.detection.detector import Detector, DetectorFailure, Query
from plagls.detection.overlap_resolution import subtract_spans
from plagls.detection.runner import DetectorRunner
from plagls.detection.stock_wording.match_filter import is_stock_match
from plagls.engine.exclusion import remove_spans, split_detection


class ClassParaphrases(NamedTuple):
    findings: list[Finding]  # outside the spans of the lexical findings
    spans_by_path: dict[str | None, list[Span]]  # all that follows each classmate's file
    failures: Sequence[DetectorFailure]


def find_class_paraphrases(
    detectors: Sequence[Detector],
    query: Query,
    excluded_spans: Sequence[Span],
    lexical_findings: Iterable[Finding],
    is_common_text: Callable[[Source], bool],
) -> ClassParaphrases:
    """`query` has the class's index. The reworded `lexical_findings` are searched again."""
    text = query.get_masked_text()
    lexical_matches = [
        Match(f.code, f.span, f.score, f.source) for f in lexical_findings if f.source
    ]
    copies = [match for match in lexical_matches if match.code is FindingCode.COPIED]
    search_query = remove_spans(query._replace(prior_matches=copies), excluded_spans)
    detection = DetectorRunner(detectors).run_deferred_detectors(search_query)
    lexical_spans = merge_spans(match.span for match in lexical_matches)
    result = ClassParaphrases([], {}, detection.failures)
    for match in split_detection(detection, excluded_spans, search_query).matches:
        if is_common_text(match.source) or is_stock_match(text, query.tokens, match, query.reader):
            continue
        result.spans_by_path.setdefault(match.source.path, []).append(match.span)
        for part in subtract_spans(match, lexical_spans, query.tokens):
            result.findings.extend(classify_attribution(text, query.tokens, part))
    return result
