"""Decides which hidden text is a warning: text that would alter the result, or pad the document."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from typing import NamedTuple

from plagls.analysis.segmentation import analyze_text
from plagls.core.findings import Finding, FindingCode, Severity
from plagls.core.hidden_text import HiddenTextEffect, HiddenTextEvidence
from plagls.core.metadata import YEAR_PATTERN
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import INLINE_MASK, AnnotationKind, HiddenReason, MaskedText

MIN_DISTINCTIVE_CHARS = 20  # a letter or a quotation mark is the same in unrelated files
_MAX_GROUP_GAP_CHARS = 1500  # of visible text, between two fragments of one finding
_MAX_ATTRIBUTION_GAP_CHARS = 40  # of visible text, between a match and a mark or citation
_MAX_MARKUP_CHARS = 1000  # searched on each side of a fragment
_MIN_REPEATED_FRAGMENTS = 3  # fewer can be left over from editing
_MIN_PADDING_WORDS = 25
_MIN_PADDING_FRACTION = 0.05  # of the visible words
_MAX_EXCERPT_CHARS = 160
_MAX_WORD_CHARS = 30
_WORD_CHARACTERS = re.compile(r"\w+")
_ATTRIBUTION = re.compile(rf"""["“”„«»‘「」『』]|^['’]|['’]$|{YEAR_PATTERN}|\[\d|[⁰¹²³⁴-⁹]|\(\w""")


class _Fragment(NamedTuple):
    """Consecutive hidden text."""

    span: Span
    text: str
    reason: str


def find_hidden_text(
    text: MaskedText, word_count: int, findings: Iterable[Finding], template_text: str
) -> list[Finding]:
    """Return one warning for each group of nearby hidden fragments that has an effect.

    `word_count` and `findings` are those of the visible text. A fragment that occurs in
    `template_text`, whose whitespace is collapsed, is the teacher's and has no effect.
    """
    fragments = [
        fragment
        for fragment in _collect_fragments(text)
        if len(fragment.text) < MIN_DISTINCTIVE_CHARS or fragment.text not in template_text
    ]
    if not fragments:
        return []
    match_spans = merge_spans(
        finding.span
        for finding in findings
        if finding.source and finding.severity is Severity.WARNING
    )
    padding_count = _count_padding_words(fragments)
    is_padded = padding_count >= max(_MIN_PADDING_WORDS, _MIN_PADDING_FRACTION * word_count)
    warnings = []
    for group in _group_fragments(text, fragments):
        effect = _classify_effect(text, group, match_spans)
        if not effect and is_padded and _count_padding_words(group):
            effect = HiddenTextEffect.PADS_TEXT
        if effect:
            span = _extend_to_words(text.masked, group[0].span.start, group[-1].span.end)
            evidence = _build_evidence(effect, group)
            warnings.append(Finding(FindingCode.HIDDEN_TEXT, span, 1.0, hidden_text=evidence))
    return warnings


def _extend_to_words(masked: str, start: int, end: int) -> Span:
    """Include the visible word that touches each end of the range."""
    before = _WORD_CHARACTERS.match(masked[max(0, start - _MAX_WORD_CHARS) : start][::-1])
    after = _WORD_CHARACTERS.match(masked, end, end + _MAX_WORD_CHARS)
    return Span(start - (before.end() if before else 0), after.end() if after else end)


def _collect_fragments(text: MaskedText) -> list[_Fragment]:
    ranges: list[tuple[int, int, str]] = []
    for kind, start, end, reason in text.annotations:
        if kind is AnnotationKind.HIDDEN:
            if ranges and ranges[-1][1:] == (start, reason):
                start = ranges.pop()[0]
            ranges.append((start, end, reason))
    return [
        _Fragment(Span(start, end), " ".join(unescape(text.raw[start:end]).split()), str(reason))
        for start, end, reason in ranges
    ]


def _count_visible_chars(masked: str) -> int:
    return len(masked) - sum(map(masked.count, (" ", "\n", INLINE_MASK)))


def _count_padding_words(fragments: Sequence[_Fragment]) -> int:
    texts = (f.text for f in fragments if f.reason != HiddenReason.ASSISTIVE)
    return analyze_text(" ".join(texts)).count_words()


def _group_fragments(text: MaskedText, fragments: Sequence[_Fragment]) -> Iterator[list[_Fragment]]:
    group = [fragments[0]]
    for fragment in fragments[1:]:
        gap = text.masked[group[-1].span.end : fragment.span.start]
        if _count_visible_chars(gap) > _MAX_GROUP_GAP_CHARS:
            yield group
            group = []
        group.append(fragment)
    yield group


def _classify_effect(
    text: MaskedText, group: Sequence[_Fragment], match_spans: Sequence[Span]
) -> HiddenTextEffect | None:
    splitting_count = interrupting_count = 0
    has_attribution = False
    for fragment in group:
        distance = _get_match_distance(text, fragment.span, match_spans)
        if fragment.reason == HiddenReason.ASSISTIVE:
            # Between the links of a menu, a label for screen readers also touches two letters.
            splitting_count += distance < 0 and _is_between_letters(text, fragment.span)
            continue
        splitting_count += _is_between_letters(text, fragment.span)
        interrupting_count += distance < 0
        if distance <= _MAX_ATTRIBUTION_GAP_CHARS and _is_attribution(fragment.text):
            has_attribution = True
    if splitting_count >= _MIN_REPEATED_FRAGMENTS:
        return HiddenTextEffect.SPLITS_WORDS
    if has_attribution:
        return HiddenTextEffect.FAKES_ATTRIBUTION
    if interrupting_count >= _MIN_REPEATED_FRAGMENTS:
        return HiddenTextEffect.INTERRUPTS_MATCH
    return None


def _is_attribution(fragment: str) -> bool:
    return len(fragment.split()) < _MIN_PADDING_WORDS and bool(_ATTRIBUTION.search(fragment))


def _get_match_distance(text: MaskedText, span: Span, match_spans: Sequence[Span]) -> int:
    """Return the visible characters between `span` and the nearest match, or -1 inside one."""
    index = bisect_left(match_spans, span)
    distance = _MAX_MARKUP_CHARS
    for match_span in match_spans[max(0, index - 1) : index + 1]:
        if match_span.get_overlap(span) > 0:
            return -1
        start, end = min(span.end, match_span.end), max(span.start, match_span.start)
        if end - start < _MAX_MARKUP_CHARS:
            distance = min(distance, _count_visible_chars(text.masked[start:end]))
    return distance


def _is_between_letters(text: MaskedText, span: Span) -> bool:
    """Return whether a visible letter touches each end of `span`, apart from inline HTML tags."""
    raw, masked, _ = text
    start, end = span
    min_start, max_end = max(0, start - _MAX_MARKUP_CHARS), end + _MAX_MARKUP_CHARS
    while raw[start - 1 : start] == ">" and (tag_start := raw.rfind("<", min_start, start)) >= 0:
        start = tag_start
    while raw[end : end + 1] == "<" and (tag_end := raw.find(">", end, max_end)) >= 0:
        end = tag_end + 1
    return (
        masked[start - 1 : start].isalpha()
        and masked[end : end + 1].isalpha()
        and "\n" not in masked[start:end]
    )


def _build_evidence(effect: HiddenTextEffect, group: Sequence[_Fragment]) -> HiddenTextEvidence:
    excerpt = " … ".join(dict.fromkeys(fragment.text for fragment in group if fragment.text))
    if len(excerpt) > _MAX_EXCERPT_CHARS:
        excerpt = excerpt[:_MAX_EXCERPT_CHARS].rsplit(" ", 1)[0].rstrip(" …") + " …"
    return HiddenTextEvidence(
        effect,
        tuple(dict.fromkeys(fragment.reason for fragment in group)),
        len(group),
        sum(len(fragment.text.replace(" ", "")) or 1 for fragment in group),
        excerpt,
    )
