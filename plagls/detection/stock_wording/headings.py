"""Titles and headings, from annotations, metadata and the layout of plain text."""

import re
from collections.abc import Iterator

from plagls.analysis.segmentation import analyze_text
from plagls.core.spans import Span
from plagls.detection.stock_wording.words import (
    Word,
    find_word_range,
    split_paragraphs,
    split_words,
)
from plagls.parsing.document import AnnotationKind, MaskedText

_MAX_TITLE_WORDS = 36
_MAX_HEADING_WORDS = 20
_MAX_CONSECUTIVE_HEADINGS = 2  # more unpunctuated lines are a list, a slide or verse
_MAX_TITLE_PARAGRAPH_INDEX = 3  # an author, a journal or a course may precede the title
_TERMINAL_PUNCTUATION = re.compile(r"[^\w\n]{0,4}?(?:[.。!！;；,，:：]|[?？][\"”’」])")
_INNER_PERIOD = re.compile(r"[^\W\d]{4}\.\s+\w|。.")
_QUOTED_TITLE_PATTERN = r"""["“‘«„][^"“”«»]{10,300}?["”’»“](?!\w)"""
_INTRODUCED_TITLE = re.compile(
    rf"""\b(?:article|book|chapter|essay|lecture|paper|poem|report|study|titled|entitled),?\s+
        {_QUOTED_TITLE_PATTERN}
    |{_QUOTED_TITLE_PATTERN}(?=,?\s+by\s+[A-Z])""",
    re.X,
)


def _is_unpunctuated(text: str, words: list[Word], indices: range, max_words: int) -> bool:
    """Return whether `indices` are at most `max_words` words that are not written as sentences."""
    if not 0 < len(indices) <= max_words:
        return False
    start, end = words[indices[0]].start, words[indices[-1]].end
    return not (_TERMINAL_PUNCTUATION.match(text, end) or _INNER_PERIOD.search(text, start, end))


def find_annotated_headings(text: MaskedText, words: list[Word]) -> Iterator[range]:
    """Yield the index range in `words` of each marked-up heading that has the form of one."""
    for kind, start, end, _ in text.annotations:
        if kind is AnnotationKind.HEADING:
            heading = find_word_range(words, Span(start, end))
            if _is_unpunctuated(text.masked, words, heading, _MAX_TITLE_WORDS):
                yield heading


def find_plain_headings(text: str, words: list[Word], is_document_start: bool) -> Iterator[range]:
    """Yield the index range of each short, unpunctuated paragraph that introduces other text."""
    candidates: list[range] = []
    for paragraph_index, paragraph in enumerate(split_paragraphs(words)):
        may_be_title = is_document_start and paragraph_index <= _MAX_TITLE_PARAGRAPH_INDEX
        max_words = _MAX_TITLE_WORDS if may_be_title else _MAX_HEADING_WORDS
        # In double-spaced text every line is a paragraph, and most start in lowercase.
        if text[words[paragraph.start].start].islower():
            candidates = []
            continue
        if _is_unpunctuated(text, words, paragraph, max_words):
            candidates.append(paragraph)
            continue
        is_front_matter = is_document_start and len(candidates) == paragraph_index
        if len(candidates) <= _MAX_CONSECUTIVE_HEADINGS:
            yield from candidates
        elif is_front_matter:
            yield max(candidates[: _MAX_TITLE_PARAGRAPH_INDEX + 1], key=len)
        candidates = []


def find_quoted_titles(text: str, words: list[Word]) -> Iterator[range]:
    """Yield the index range of each quoted phrase that its sentence presents as a work's title."""
    for match in _INTRODUCED_TITLE.finditer(text):
        title = find_word_range(words, Span(*match.span()))
        if len(title) <= _MAX_TITLE_WORDS and not _INNER_PERIOD.search(match[0]):
            yield title


def find_title_mentions(title: str, words: list[Word], language: str) -> Iterator[range]:
    """Yield the index range of each occurrence of `title` in `words`."""
    if not title:
        return
    title_stems = [word.stem for word in split_words(title, analyze_text(title), language)]
    if not 0 < len(title_stems) <= _MAX_TITLE_WORDS:
        return
    stems = [word.stem for word in words]
    for start, stem in enumerate(stems):
        if stem == title_stems[0] and stems[start : start + len(title_stems)] == title_stems:
            yield range(start, start + len(title_stems))
