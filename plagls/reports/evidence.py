"""The evidence for a finding, as rows that put the draft's words beside the source's."""

from typing import NamedTuple

from plagls.core.attribution_faults import Misquotation
from plagls.core.findings import Finding
from plagls.reports.highlighting import HighlightedText, split_shared_fragments
from plagls.reports.paraphrase_evidence import build_sentence_evidence


class EvidenceRow(NamedTuple):
    """Either side may be empty. The fragments may contain masks and any line break."""

    draft: HighlightedText
    source: HighlightedText


def build_evidence(finding: Finding, draft_text: str, source_text: str) -> list[EvidenceRow]:
    """Return the rows for `finding`, given the displayed text of its span and of its source's.

    Both texts keep their offsets. `source_text` is empty if the source is absent or redacted.
    """
    if isinstance(finding.attribution_fault, Misquotation):
        return [
            EvidenceRow(
                split_shared_fragments(draft_text, source_text),
                split_shared_fragments(source_text, draft_text),
            ),
            *(
                EvidenceRow(
                    [(difference.quoted_text or "(left out)", False)],
                    [(difference.source_text or "(not there)", False)],
                )
                for difference in finding.attribution_fault.differences
            ),
        ]
    if sentences := build_sentence_evidence(finding, draft_text, source_text):
        return [EvidenceRow(sentence.draft, sentence.source) for sentence in sentences]
    source_fragments = split_shared_fragments(source_text, draft_text) if finding.source else []
    return [EvidenceRow(split_shared_fragments(draft_text, source_text), source_fragments)]
