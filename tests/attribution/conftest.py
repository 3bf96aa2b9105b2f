"""Classifies a match that is marked in the text, without running a detector."""

import re
from difflib import SequenceMatcher

import pytest

from plagls.analysis.segmentation import analyze_text
from plagls.attribution.classifier import classify_attribution
from plagls.core.findings import ExactRun, FindingCode, Match, Source
from plagls.core.spans import Span
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax

WORD = re.compile(r"\w+")
MIN_RUN_WORDS = 3


def find_exact_runs(query_text, span, source_text):
    query_words = list(WORD.finditer(query_text, *span))
    source_words = list(WORD.finditer(source_text))
    matcher = SequenceMatcher(
        a=[word.group().lower() for word in query_words],
        b=[word.group().lower() for word in source_words],
        autojunk=False,
    )
    return tuple(
        ExactRun(
            Span(query_words[query_index].start(), query_words[query_index + size - 1].end()),
            Span(source_words[source_index].start(), source_words[source_index + size - 1].end()),
            size,
        )
        for query_index, source_index, size in matcher.get_matching_blocks()
        if size >= MIN_RUN_WORDS
    )


@pytest.fixture(scope="session")
def classify_match():
    """Classify the match between ⟦ and ⟧. Return the findings, and the text without the markers."""

    def classify_marked_text(
        marked_text,
        source_text,
        code=FindingCode.COPIED,
        file_name="essay.txt",
        is_obfuscated=False,
        **source_fields,
    ):
        text = marked_text.replace("⟦", "").replace("⟧", "")
        span = Span(marked_text.index("⟦"), marked_text.index("⟧") - 1)
        masked_text = parse_markup(text, find_syntax(file_name).parse_block)
        default_fields = {"path": "/course/tides.txt", "text": source_text, "line": 1}
        source = Source(span=Span(0, len(source_text)), **default_fields | source_fields)
        runs = find_exact_runs(masked_text.masked, span, source_text)
        match = Match(code, span, 0.9, source, runs, is_obfuscated=is_obfuscated)
        return classify_attribution(masked_text, analyze_text(masked_text.masked), match), text

    return classify_marked_text
