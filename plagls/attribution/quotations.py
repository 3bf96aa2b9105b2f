"""Detects quotations: by markup, by pairs of quotation marks, and by layout."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plagls.attribution.block_quotations import MAX_WRAPPED_LINE_CHARS, find_block_quotations
from plagls.attribution.citations import has_trailing_citation
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import INLINE_MASK, AnnotationKind, MaskedText

_MAX_MULTI_PARAGRAPH_CHARS = 2000  # unless each paragraph repeats the opening mark
_MAX_NESTING_DEPTH = 4  # unclosed marks of one family that a new opening mark leaves on the stack

# Every mark except an apostrophe inside a word. Text from TeX doubles its marks. The pattern starts
# with one character class, which `re` scans for quickly.
_QUOTATION_MARK = re.compile(
    rf"""["“”„‟«»‹›「」『』＂'‘’‚`<>]
    (?:(?<=<)<(?!<)|(?<=>)>(?!>)
    |(?<![<>])(?:(?<=`)`|(?<=')'(?!')|(?<![\w{INLINE_MASK}]['’‘`])|(?!{INLINE_MASK}*+\w)))""",
    re.X,
)
_SINGLE, _DOUBLE, _ANGLE = range(3)
_FAMILY_BY_MARK = dict.fromkeys("'‘’‚`", _SINGLE) | dict.fromkeys("«»‹›", _ANGLE)
_GUILLEMETS_BY_LIGATURE = {"<<": "«", ">>": "»"}
_OPENING_ONLY_MARKS = frozenset(("„", "‚", "「", "『", "``", "`"))
_CLOSING_ONLY_MARKS = frozenset("」』")
# Replaces the mark of a quotation whose closing mark may have been a possessive apostrophe.
_POSSESSIVE_SENTINEL = "s"
_ELISION = re.compile(r"(?:\d\ds?|tis|twas|em|til|cause|n|s|t)\b", re.I)  # '90s, 'tis
_PARAGRAPH_BREAK = re.compile(
    rf"\n[ \t\r]*+\n|\r\r|\u2029|(?<![^\n])[^\n]{{{MAX_WRAPPED_LINE_CHARS}}}[^\n]*+\n"
)


class _OpenQuotation(NamedTuple):
    start: int
    last_mark_offset: int  # `start`, or the last repetition of the mark at a paragraph's start
    mark: str


def find_quotations(masked_text: MaskedText) -> list[Span]:
    """Return quotations, including their marks, as sorted and disjoint spans."""
    annotated_spans = (
        Span(annotation.start, annotation.end)
        for annotation in masked_text.annotations
        if annotation.kind is AnnotationKind.QUOTATION
    )
    blocks = merge_spans((*annotated_spans, *find_block_quotations(masked_text)))
    return merge_spans(
        (*_join_paragraphs(masked_text.masked, blocks), *_pair_quotation_marks(masked_text))
    )


def _join_paragraphs(text: str, blocks: list[Span]) -> list[Span]:
    """Join each block with the next, if only whitespace is between them and it cites nothing."""
    joined: list[Span] = []
    for block in blocks:
        if (
            joined
            and text[joined[-1].end : block.start].isspace()
            and not has_trailing_citation(text, *joined[-1])
        ):
            block = Span(joined.pop().start, block.end)
        joined.append(block)
    return joined


def _pair_quotation_marks(masked_text: MaskedText) -> Iterator[Span]:
    """Yield the span of each pair of marks. Each family of marks has its own stack."""
    text = masked_text.masked
    stacks: tuple[list[_OpenQuotation], ...] = ([], [], [])
    for mark_match in _QUOTATION_MARK.finditer(text):
        mark = _GUILLEMETS_BY_LIGATURE.get(mark_match.group(), mark_match.group())
        start, end = mark_match.span()
        while text[start - 1 : start] == INLINE_MASK:  # the rest of an entity such as &ldquo;
            start -= 1
        while text[end : end + 1] == INLINE_MASK:
            end += 1
        family = _FAMILY_BY_MARK.get(mark, _DOUBLE)
        stack = stacks[family]
        is_opening = _is_opening_mark(
            masked_text, mark, start, end, stack[-1].mark if stack else ""
        )
        if is_opening is None and family == _SINGLE:
            continue
        if is_opening or (is_opening is None and not stack):
            if family != _SINGLE or not _ELISION.match(text, end):
                quotation = _OpenQuotation(start, start, mark)
                _push_quotation(stack, text, quotation, can_nest=family != _SINGLE)
        elif stack:
            quotation = stack.pop()
            # Only an unambiguous mark closes a quotation in a later paragraph.
            is_ambiguous = is_opening is None or family == _SINGLE or text[start - 1].isdigit()
            must_share_paragraph = (
                is_ambiguous or start - quotation.last_mark_offset > _MAX_MULTI_PARAGRAPH_CHARS
            )
            if must_share_paragraph and _PARAGRAPH_BREAK.search(
                text[quotation.last_mark_offset : start]
            ):
                stack.clear()
                if is_opening is None:
                    stack.append(_OpenQuotation(start, start, mark))
                continue
            yield Span(quotation.start, end)
            # In "the students' books" the mark may be an apostrophe, so a later one may close too.
            if family == _SINGLE and _may_be_possessive(text, start):
                stack.append(quotation._replace(mark=_POSSESSIVE_SENTINEL))


def _push_quotation(
    stack: list[_OpenQuotation], text: str, quotation: _OpenQuotation, can_nest: bool
) -> None:
    if (
        stack
        and stack[-1].mark == quotation.mark
        and _is_continuation_mark(text, stack[-1].last_mark_offset, quotation.start)
    ):
        stack[-1] = stack[-1]._replace(last_mark_offset=quotation.start)
        return
    if can_nest:
        del stack[:-_MAX_NESTING_DEPTH]
    else:
        stack.clear()
    stack.append(quotation)


def _is_continuation_mark(text: str, previous_mark_offset: int, offset: int) -> bool:
    """Return whether `offset` starts the paragraph after that of `previous_mark_offset`.

    A long quotation opens each paragraph with a mark, and closes only the last.
    """
    between = text[previous_mark_offset:offset]
    paragraph = between.rstrip()
    has_line_break = bool(between[len(paragraph) :].strip(" \t"))
    return has_line_break and not _PARAGRAPH_BREAK.search(paragraph)


def _may_be_possessive(text: str, offset: int) -> bool:
    """Return whether the mark at `offset` may be an apostrophe: "students' books", "goin' on"."""
    is_plural_or_clipped = text[offset - 1] == "s" or text[offset - 2 : offset] == "in"
    return is_plural_or_clipped and text[offset + 1 : offset + 3].lstrip()[:1].isalpha()


def _is_opening_mark(
    masked_text: MaskedText, mark: str, start: int, end: int, unclosed_mark: str
) -> bool | None:
    """Return True if `mark` opens a quotation, False if it closes one, or None if it may do either.

    Languages differ in which glyph opens, so the adjacent characters decide where they can.
    `unclosed_mark` is the top of the family's stack, or "".
    """
    if mark in _OPENING_ONLY_MARKS or mark in _CLOSING_ONLY_MARKS:
        return mark in _OPENING_ONLY_MARKS
    raw, text = masked_text.raw, masked_text.masked
    before = text[start - 1] if start else " "
    after = text[end : end + 1] or " "
    if mark in "«‹":
        return not (unclosed_mark in ("»", "›") and not before.isspace())
    if mark in "»›":
        return unclosed_mark not in ("«", "‹") and after.isalnum() and not before.isalnum()
    if unclosed_mark == _POSSESSIVE_SENTINEL and _may_be_possessive(text, start):
        return None
    has_space_before = not start or raw[start - 1].isspace() or before in "(["
    has_space_after = end == len(raw) or raw[end].isspace()
    if has_space_before != has_space_after:
        return has_space_before
    if mark in "“”" and not has_space_before and (before > "\u2e7f" or after > "\u2e7f"):
        return mark == "“"  # CJK text has no spaces
    if before.isalnum() != after.isalnum() and before not in ".!?":
        return after.isalnum()
    if before in ".,!?…" and not after.isalpha():
        return False
    return {"”": False, "‘": True}.get(mark)
