"""Measures attribution on real student papers: python -m benchmarks.attribution --data DIR"""

import argparse
import re
import time
from pathlib import Path

from plagls.analysis.segmentation import analyze_text
from plagls.attribution.citation_scope import ATTRIBUTION_CONTEXT_CHARS
from plagls.attribution.classifier import classify_attribution
from plagls.attribution.quotations import find_quotations
from plagls.attribution.reference_lists import find_reference_lists
from plagls.core.findings import FindingCode, Match, Severity, Source
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText
from plagls.parsing.registry import parse_document

# A long quotation followed by brackets that contain a number, which are nearly always a citation.
CITED_QUOTATION = re.compile(r'(?<=\s)["“](\w[^"“”\n]{70,}\S)["”][., ]{0,2}[(\[][^()\n]*\d')


def is_classified_as_hint(paper: MaskedText, span: Span) -> bool:
    """Classify `span` as if it matched a reference verbatim."""
    passage = span.get_text(paper.raw)
    source = Source("a.txt", Span(0, len(passage)), passage)
    context_start = max(0, span.start - ATTRIBUTION_CONTEXT_CHARS)
    context = paper.get_slice(context_start, span.end + ATTRIBUTION_CONTEXT_CHARS)
    match = Match(FindingCode.COPIED, span.shift_by(-context_start), 1, source)
    findings = classify_attribution(context, analyze_text(context.masked), match)
    return [finding.severity for finding in findings] == [Severity.HINT]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    paths = sorted((parser.parse_args().data / "papers" / "text").iterdir())
    papers = [parse_document(path.name, path.read_bytes()).text for path in paths]
    total_chars = sum(len(paper.raw) for paper in papers)

    start_time = time.process_time()
    is_hint = [
        is_classified_as_hint(paper, Span(*quotation.span(1)))
        for paper in papers
        for quotation in CITED_QUOTATION.finditer(paper.raw)
    ]
    seconds_per_match = (time.process_time() - start_time) / len(is_hint)
    print(f"quotations before a bracketed number that are hints: {sum(is_hint)} of {len(is_hint)}")
    print(f"classify_attribution: {1000 * seconds_per_match:.2f} CPU ms per match")

    # These papers have no reference lists, so every detection is a false positive.
    false_positive_chars = sum(
        end - start for paper in papers for start, end in find_reference_lists(paper)
    )
    print(f"prose characters detected as a reference list: {false_positive_chars} of {total_chars}")
    for find_spans in (find_quotations, find_reference_lists):
        start_time = time.process_time()
        for paper in papers:
            find_spans(paper)
        scaled_seconds = (time.process_time() - start_time) * 20_000 / total_chars
        print(f"{find_spans.__name__}: {1000 * scaled_seconds:.2f} CPU ms per 20,000 characters")


if __name__ == "__main__":
    main()
