"""The evidence for a paraphrase: each sentence beside the one that it follows."""

from collections.abc import Sequence
from typing import NamedTuple

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.language_detection import detect_language
from plagls.analysis.segmentation import analyze_text
from plagls.core.findings import Finding, FindingCode
from plagls.core.spans import Span, merge_spans
from plagls.reports.highlighting import HighlightedText, split_fragments

_MAX_RUN_FRACTION = 0.4  # of a passage's tokens in exact runs; with more, the runs show enough


class SentenceEvidence(NamedTuple):
    span: Span  # in the draft's text
    draft: HighlightedText
    source: HighlightedText  # empty if the sentence follows none of the source's


def _is_heavily_reworded(finding: Finding, draft_text: str, source_text: str) -> bool:
    """The lexical detector finds many paraphrases too, and they need the same evidence."""
    if finding.is_paraphrase or finding.code is not FindingCode.REWORDED:
        return finding.is_paraphrase
    hashes = analyze_text(draft_text).hashes
    runs = find_exact_runs(hashes, analyze_text(source_text).hashes)
    run_token_count = sum(length for _, _, length in runs)
    return run_token_count < _MAX_RUN_FRACTION * len(hashes) and detect_language(hashes) == "en"


def build_sentence_evidence(
    finding: Finding, draft_text: str, source_text: str
) -> list[SentenceEvidence]:
    """Return rows that cover `draft_text` in order, or none if shared wording is the evidence."""
    if not (source_text and _is_heavily_reworded(finding, draft_text, source_text)):
        return []
    # Imported here, because most reports have no paraphrase.
    from plagls.detection.paraphrase.sentence_pairs import pair_sentences

    return [
        SentenceEvidence(
            pair.span,
            _highlight_terms(draft_text, pair.span, pair.terms),
            _highlight_terms(source_text, pair.source_span, pair.source_terms),
        )
        for pair in pair_sentences(draft_text, source_text)
    ]


def _highlight_terms(text: str, span: Span, terms: Sequence[Span]) -> HighlightedText:
    spans = [term.shift_by(-span.start) for term in merge_spans(terms, max_gap=1)]
    return split_fragments(span.get_text(text), spans)
