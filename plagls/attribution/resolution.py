"""Resolves a citation to the text of the works that it refers to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from plagls.attribution.citation_types import Citation, CitationForm, CitationKind
from plagls.attribution.draft_works import DraftWorks, clean_text, normalize_label
from plagls.attribution.library import ReferenceLibrary
from plagls.attribution.notes import refers_to_previous_work
from plagls.bibliography.names import DATE_PATTERN, split_normalized_words
from plagls.bibliography.works import get_content_words
from plagls.core.metadata import DocumentMetadata

_MAX_RANGE_LENGTH = 50
CITATION_KEY = re.compile(r"[^\s,;@\[\]{}]+")
_KEYS_IN_NOTE = re.compile(r"\(@([^()]*)\)")  # as `read_draft_works` adds them
_LEADING_NUMBERS = re.compile(r"\W*([\d\s,;，–—‐-]+)")
_NUMBER_RANGE = re.compile(r"(\d{1,4})(?:\s*[–—‐-]+\s*(\d{1,4}))?")
_DATE = re.compile(DATE_PATTERN)
# A style guide leaves these out of the reference list.
_UNLISTED_SOURCE = re.compile(
    r"personal|pers\. ?comm|lecture|interview|class|seminar|(?:cited|quoted|qtd\.?) (?:in|by)"
    r"|\bvs?\.? |\bAct\b|\bCode\b|\bBible\b|\bVersion\b|\d/\d",
    re.IGNORECASE,
)


class Resolution(NamedTuple):
    works: Sequence[str] = ()  # the text of each; empty if the citation cannot be resolved
    keys: Sequence[str] = ()
    lacks_entry: bool = False
    is_note: bool = False  # each of `works` may be a remark
    is_one_work: bool = False  # `works` are forms of one work


def describe_work(metadata: DocumentMetadata) -> str:
    return ". ".join(filter(None, ("; ".join(metadata.authors), metadata.year, metadata.title)))


def parse_numbers(text: str) -> list[int]:
    """Return the numbers at the start of a citation such as "[3, 7-9, p. 4]"."""
    leading = _LEADING_NUMBERS.match(normalize_label(text))
    return [
        number
        for first, last in _NUMBER_RANGE.findall(leading[1] if leading else "")
        for number in range(int(first), max(int(first), int(last or 0)) + 1)[:_MAX_RANGE_LENGTH]
    ]


class CitationResolver:
    """Resolves the `citations` of `text`, which are sorted."""

    def __init__(
        self, text: str, citations: Sequence[Citation], works: DraftWorks, library: ReferenceLibrary
    ) -> None:
        self._text = text
        self._citations = citations
        self._works = works
        self._library = library

    def resolve_citation(self, citation: Citation) -> Resolution:
        match citation.form:
            case CitationForm.NAMES:
                return self._resolve_names(citation)
            case CitationForm.KEYS:
                return self._resolve_keys(CITATION_KEY.findall(citation.label))
            case CitationForm.NUMBERS:
                return self._resolve_numbers(citation)
            case CitationForm.NOTE:
                return self._resolve_note(citation)
            case CitationForm.FIELD:
                return Resolution(citation.label.split("\n"))
            case CitationForm.PREVIOUS:
                return self._resolve_previous(citation)
        return Resolution(self._works.texts_by_label.get(normalize_label(citation.label), ()))

    def _resolve_names(self, citation: Citation) -> Resolution:
        written = clean_text(citation.span.get_text(self._text))
        works = []
        is_listed = not self._works.list_words or bool(self._works.catalog.entries)
        for names in citation.names.split("; "):
            name_words = get_content_words(names) or split_normalized_words(names)
            is_listed = is_listed or not self._works.list_words.isdisjoint(name_words)
            is_listed = is_listed or names.isupper()  # an abbreviation of an organization's name
            works += [
                entry.text
                for entry in self._works.entries
                if name_words and name_words[0] in get_content_words(entry.text)[:4]
            ]
        lacks_entry = (
            not is_listed
            and citation.kind is CitationKind.CITATION
            and bool(_DATE.search(written))
            and not _UNLISTED_SOURCE.search(written)
        )
        is_one_work = ";" not in written and len(works) < 2
        return Resolution([*works, written], lacks_entry=lacks_entry, is_one_work=is_one_work)

    def _resolve_keys(self, keys: Sequence[str]) -> Resolution:
        works = []
        for key in keys:
            if entry := self._works.works_by_key.get(key.casefold()):
                works.append(describe_work(entry))
            elif texts := self._works.texts_by_label.get(key):
                works += texts
            elif self._works.catalog.is_complete:
                continue
            elif entry := self._library.find_keyed_work(key):
                works.append(describe_work(entry))
            else:
                return Resolution(keys=keys)
        return Resolution(works, keys, lacks_entry=bool(keys and not works))

    def _resolve_numbers(self, citation: Citation) -> Resolution:
        works = self._works
        labels = [str(number) for number in parse_numbers(citation.label)]
        is_parenthesized = citation.label.startswith(("(", "（"))
        if is_parenthesized and not works.has_parenthesized_numbers:
            return Resolution()
        if citation.label.startswith(("[", "［")) and not works.last_number:
            return Resolution()  # it refers to a list that was not found, and not to a note
        if labels and all(label in works.texts_by_label for label in labels):
            texts = [text for label in labels for text in works.texts_by_label[label]]
            return Resolution(texts, is_note=not works.last_number)
        lacks_entry = (
            bool(labels and works.last_number and works.list_words)
            and not is_parenthesized
            and works.list_numbers.isdisjoint(labels)
            and not any(label in works.texts_by_label for label in labels)
        )
        return Resolution(lacks_entry=lacks_entry)

    def _resolve_note(self, citation: Citation) -> Resolution:
        if not refers_to_previous_work(citation.label):
            texts = self._works.texts_by_label.get(citation.note_label)
            if citation.label and len(texts or ()) != 1:
                texts = [citation.label]
        elif not (texts := self._works.texts_by_label.get(citation.note_label)):
            previous = self._resolve_previous(citation)
            if previous.works and (other_works := citation.label.partition(";")[2].strip()):
                return previous._replace(works=[*previous.works, other_works], is_one_work=False)
            return previous
        if not texts or any(refers_to_previous_work(text) for text in texts):
            return Resolution()
        keys = CITATION_KEY.findall(" ".join(_KEYS_IN_NOTE.findall(" ".join(texts))))
        return self._resolve_keys(keys) if keys else Resolution(texts, is_note=True)

    def _resolve_previous(self, citation: Citation) -> Resolution:
        earlier = (
            other
            for other in reversed(self._citations)
            if other.span.end <= citation.span.start
            and other.kind is CitationKind.CITATION
            and other.form is not CitationForm.PREVIOUS
            and not (other.form is CitationForm.NOTE and refers_to_previous_work(other.label))
        )
        previous = next(earlier, None)
        if previous is None:
            return Resolution()
        return self.resolve_citation(previous)._replace(lacks_entry=False, is_note=False)
