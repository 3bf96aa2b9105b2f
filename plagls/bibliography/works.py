"""Decides whether the text of a citation, a note or an entry refers to a reference file."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain
from pathlib import PurePath

from plagls.analysis.language_detection import get_stop_words
from plagls.bibliography.names import get_family_name, split_normalized_words
from plagls.core.metadata import YEAR_PATTERN, DocumentMetadata

FRONT_MATTER_CHARS = 1500  # a title page, with its byline
_MAX_TITLE_LINE_CHARS = 160
_MIN_TITLE_OVERLAP = 0.75  # of a title's content words
_MIN_DISTINCTIVE_TITLE_WORDS = 2
_MIN_NAME_SIMILARITY = 0.8  # allows a typing error, or a case ending
_MIN_FUZZY_NAME_CHARS = 5
_FILLER_WORDS = frozenset(["al", "et", "see", "cf", "also", "ibid", "pp", "ed", "eds", "eg"])
_ORGANIZATION_WORDS = frozenset(
    """agency association bureau center centre college commission committee council department
    foundation institute international ministry national office organisation organization research
    service society trust university""".split()  # noqa: SIM905
)
_NAME_BEFORE_YEAR = re.compile(rf"[^\W\d_]{{2,}}(?=[ _(-]*(?:et[ _-]?al[ ._(-]*)?{YEAR_PATTERN})")
_NAME_END = re.compile(r"[.,;:()“‘\"，：《]|\b(?:and|et)\b")
_SUBTITLE = re.compile(r"[:：?] ?.*| [-–—] .*")


@lru_cache(4096)
def get_content_words(text: str) -> tuple[str, ...]:
    """Return the normalized words of `text`, without initials, stop words and "et al."."""
    ignored_words = get_stop_words("en") | _FILLER_WORDS
    words = split_normalized_words(text)
    return tuple(word for word in words if len(word) > 1 and word not in ignored_words)


def get_leading_names(text: str) -> set[str]:
    """Return the first and the last word of the name that an entry or a note starts with."""
    words = next(filter(None, map(get_content_words, _NAME_END.split(text))), ())
    words = tuple(word for word in words if word not in _ORGANIZATION_WORDS) or words
    return {*words[:1], *words[-1:]}


def list_capitalized_words(text: str) -> set[str]:
    """Return the normalized words of `text` that do not start with a lowercase letter."""
    words = {word for word in re.findall(r"[^\W\d_]+", text) if not word[0].islower()}
    return set(split_normalized_words(" ".join(words)))


def get_author_words(metadata: DocumentMetadata, path: str) -> list[tuple[str, ...]]:
    """Return the words of each family name, or the name in a file name like ames2019.pdf."""
    names = [get_family_name(author) for author in metadata.authors if author != "others"]
    if not names and (name_match := _NAME_BEFORE_YEAR.match(PurePath(path).stem)):
        names = [name_match.group()]
    words = (get_content_words(name) or tuple(split_normalized_words(name)) for name in names)
    # An organization needs all of its words. "García Márquez" is often cited as "Márquez".
    return [w[-1:] if _ORGANIZATION_WORDS.isdisjoint(w) else w for w in words if w]


def _get_script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _contains_word(words: Sequence[str], word: str) -> bool:
    """Chinese and Japanese have no spaces, so a name may be part of a longer token."""
    if word in words:
        return True
    return unicodedata.east_asian_width(word[0]) == "W" and any(word in other for other in words)


def _are_similar(first: str, second: str) -> bool:
    return (
        min(len(first), len(second)) >= _MIN_FUZZY_NAME_CHARS
        and first[0] == second[0]
        and SequenceMatcher(a=first, b=second).ratio() >= _MIN_NAME_SIMILARITY
    )


class WorkProfile:
    """What identifies a reference: its metadata, its file name and its first page."""

    def __init__(self, path: str, metadata: DocumentMetadata, front_matter: str = "") -> None:
        self.path = path
        self.metadata = metadata
        self.author_words = get_author_words(metadata, path)
        file_name = PurePath(path).stem
        first_line = front_matter.strip().partition("\n")[0].strip()
        if len(first_line) > _MAX_TITLE_LINE_CHARS or first_line.endswith("."):
            first_line = ""
        titles = (metadata.title, first_line, "" if metadata.title else file_name)
        self.title_words = [
            words for title in titles if (words := get_content_words(_SUBTITLE.sub("", title)))
        ]
        self._front_words = list_capitalized_words(front_matter).union(
            split_normalized_words(f"{file_name} {metadata.title}")
        )
        self._acronyms = {
            acronym
            for author in metadata.authors
            if len(acronym := "".join(filter(str.isupper, author)).casefold()) > 1
        }

    @property
    def has_known_author(self) -> bool:
        """A file's author property often names whoever typed or scanned it.

        So it counts only if a catalog gave it, or the file name or the first page repeats it.
        """
        if not self.metadata.authors:  # "notes2019.pdf" has no author called Notes
            return False
        if self.metadata.citation_key:
            return True
        front_words = tuple(self._front_words)
        return any(_contains_word(front_words, words[-1]) for words in self.author_words)

    def has_author_in(self, text: str) -> bool:
        words = split_normalized_words(text)
        return not self._acronyms.isdisjoint(get_content_words(text)[:1]) or any(
            all(_contains_word(words, word) for word in name_words)
            for name_words in self.author_words
        )

    def has_title_in(self, text: str) -> bool:
        words = split_normalized_words(text)
        return any(
            (len(title) >= _MIN_DISTINCTIVE_TITLE_WORDS or self.has_author_in(text))
            and sum(_contains_word(words, w) for w in title) >= _MIN_TITLE_OVERLAP * len(title)
            for title in self.title_words
        )

    def is_named_in(self, text: str) -> bool:
        """Return whether `text` has an author, the title, a short title or the URL."""
        words = set(get_content_words(text))
        return (
            self.has_author_in(text)
            or self.has_title_in(text)
            or (bool(words) and any(words.issubset(title) for title in self.title_words))
            or (bool(self.metadata.url) and self.metadata.url in text)
        )

    def may_be_named_in(self, text: str) -> bool:
        """Return False only if `text` clearly refers to another work."""
        words = get_content_words(text)
        if not self.has_known_author or not words or self.is_named_in(text):
            return True
        names = [get_content_words(get_family_name(author)) for author in self.metadata.authors]
        name_words = [word for name in names for word in name if word not in _ORGANIZATION_WORDS]
        leading_names = get_leading_names(text)
        # A co-author may stand anywhere in `text`, but a word of an organization's name is common.
        is_organization = not _ORGANIZATION_WORDS.isdisjoint(chain(*names))
        return (
            not name_words
            or not self._front_words.isdisjoint(leading_names)
            or _get_script(words[0]) != _get_script(name_words[0])  # a transliteration
            or any(
                word == name or _are_similar(word, name)
                for word in (leading_names if is_organization else words)
                for name in name_words
            )
        )
