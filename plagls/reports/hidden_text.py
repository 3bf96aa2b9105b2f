"""The messages of `hidden-text` findings, and the views of a text that has hidden parts."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from plagls.core.formatting import format_count
from plagls.core.hidden_text import HiddenTextEffect, HiddenTextEvidence
from plagls.core.spans import Span
from plagls.engine.result import Result
from plagls.parsing.document import INLINE_MASK, AnnotationKind, HiddenReason, MaskedText
from plagls.reports.escaping import sanitize_prose
from plagls.reports.paths import format_path

_REASON_TEXTS: dict[str, str] = {
    HiddenReason.COLOR: "in the colour of the background",
    HiddenReason.TINY: "too small to read",
    HiddenReason.FORMATTING: "formatted as hidden",
    HiddenReason.OFF_PAGE: "off the page",
    HiddenReason.COVERED: "covered",
    HiddenReason.ASSISTIVE: "marked for screen readers",
}
_EFFECT_TEXTS = {
    HiddenTextEffect.SPLITS_WORDS: "splits or joins words",
    HiddenTextEffect.FAKES_ATTRIBUTION: "puts quotation marks or a citation on a matched passage",
    HiddenTextEffect.INTERRUPTS_MATCH: "interrupts a matched passage",
    HiddenTextEffect.PADS_TEXT: "adds to the length",
}
HIDDEN_TEXT_DETAIL = (
    "A reader cannot see this text, so it was left out of the matching and the word count, and is "
    "no part of the similarity. Delete it, or make it visible."
)


def format_hidden_text_message(evidence: HiddenTextEvidence) -> str:
    size = format_count(evidence.char_count, "character")
    if evidence.fragment_count > 1:
        size += f" in {format_count(evidence.fragment_count, 'fragment')}"
    reasons = " or ".join(_REASON_TEXTS.get(reason, reason) for reason in evidence.reasons)
    content = f"“{sanitize_prose(evidence.excerpt)}”" if evidence.excerpt else "spaces"
    return f"Hidden text {_EFFECT_TEXTS[evidence.effect]} ({size}, {reasons}): {content}."


def format_hidden_text_lines(results: Iterable[Result]) -> list[str]:
    """Return the path and the message of each `hidden-text` finding in `results`."""
    return [
        f"{format_path(result.path)}: {format_hidden_text_message(finding.hidden_text)}"
        for result in results
        for finding in result.findings
        if finding.hidden_text
    ]


def _split_hidden_ranges(text: MaskedText, span: Span) -> Iterator[tuple[Span, bool]]:
    """Yield consecutive ranges that cover `span`, each with whether it is hidden."""
    offset = span.start
    start_index, end_index = (
        bisect_left(text.annotations, edge, key=lambda a: a.start) for edge in span
    )
    for kind, start, end, _ in text.annotations[start_index:end_index]:
        if kind is AnnotationKind.HIDDEN and start >= offset:
            yield Span(offset, start), False
            offset = min(end, span.end)
            yield Span(start, offset), True
    yield Span(offset, span.end), False


def mask_hidden_text(text: MaskedText, displayed_text: str) -> str:
    """Return `displayed_text`, which has the offsets of `text`, with the hidden ranges masked."""
    return "".join(
        span.get_text(text.masked if is_hidden else displayed_text)
        for span, is_hidden in _split_hidden_ranges(text, Span(0, len(displayed_text)))
    )


def split_hidden_fragments(text: MaskedText, span: Span) -> list[tuple[str, bool]]:
    """Return the prose in `span`, including hidden text, with whether each fragment is hidden."""
    return [
        (part.get_text(text.raw if is_hidden else text.masked).replace(INLINE_MASK, ""), is_hidden)
        for part, is_hidden in _split_hidden_ranges(text, span)
        if part.start < part.end
    ]


def bracket_hidden_text(text: MaskedText, span: Span) -> str:
    """Return the prose in `span`, with each hidden fragment between ⟦ and ⟧."""
    fragments = split_hidden_fragments(text, span)
    return "".join(f"⟦{part}⟧" if is_hidden else part for part, is_hidden in fragments)
