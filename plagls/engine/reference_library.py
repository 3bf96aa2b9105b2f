"""Looks up the references of a snapshot as works: by author, title and citation key."""

import re
from collections import defaultdict
from functools import cached_property

from plagls.bibliography.names import split_normalized_words
from plagls.bibliography.works import FRONT_MATTER_CHARS, WorkProfile, get_content_words
from plagls.core.findings import Source
from plagls.core.metadata import YEAR_PATTERN, DocumentKind, DocumentMetadata
from plagls.core.method_cache import cache_method
from plagls.core.spans import Span
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import IndexReader

# With more readings, one is looked up by its metadata and file name alone, without being read.
_MAX_READ_FRONT_MATTERS = 300
_CACHED_TEXT_COUNT = 8
_MAX_NAMES_ONLY_WORDS = 6  # a longer text is an entry, which has a title too


class IndexedLibrary:
    """A ReferenceLibrary. It is shared between threads."""

    def __init__(self, index: IndexReader) -> None:
        self._index = index
        self._profiles: dict[str, WorkProfile] = {}
        self._read_letters = cache_method(self._extract_letters, _CACHED_TEXT_COUNT)

    def get_profile(self, path: str) -> WorkProfile:
        if path not in self._profiles:
            metadata = self._index.documents[self._get_doc_id(path)].metadata
            front_matter = self.read_text(path, Span(0, FRONT_MATTER_CHARS))
            self._profiles[path] = WorkProfile(path, metadata, front_matter)
        return self._profiles[path]

    def read_text(self, path: str, span: Span | None = None) -> str:
        return self._index.read_masked_text(self._get_doc_id(path), span)

    def read_source(self, path: str, span: Span) -> Source:
        return self._index.read_source(self._get_doc_id(path), span)

    def contains_words(self, path: str, text: str) -> bool:
        return _keep_letters(text) in self._read_letters(path)

    def find_readings(self, work_text: str) -> list[WorkProfile]:
        words = get_content_words(work_text)
        paths = {path for word in words for path in self._paths_by_word.get(word, ())}
        profiles = [self._listed_profiles[path] for path in sorted(paths)]
        if titled := [profile for profile in profiles if profile.has_title_in(work_text)]:
            return titled
        years = set(re.findall(YEAR_PATTERN, work_text))
        return [
            profile
            for profile in profiles
            if profile.has_author_in(work_text)
            and (profile.metadata.year in years or not (years and profile.metadata.year))
            and (len(words) <= _MAX_NAMES_ONLY_WORDS or not profile.metadata.title)
        ]

    def find_keyed_work(self, citation_key: str) -> DocumentMetadata | None:
        return self._metadata_by_key.get(citation_key)

    @cached_property
    def has_named_authors(self) -> bool:
        return any(metadata.authors for metadata in self._described_readings.values())

    def _get_doc_id(self, path: str) -> int:
        doc_id = self._index.find_doc_id(path)
        assert doc_id is not None
        return doc_id

    def _extract_letters(self, path: str) -> str:
        return _keep_letters(self.read_text(path))

    @cached_property
    def _described_readings(self) -> dict[str, DocumentMetadata]:
        documents = self._index.documents
        doc_ids = DocIdSet.from_mask(documents.columns.is_described > 0)
        doc_ids &= documents.select_kind(DocumentKind.READING)
        return {d.path: d.metadata for _, d in documents.iter_documents(doc_ids)}

    @cached_property
    def _listed_profiles(self) -> dict[str, WorkProfile]:
        documents = self._index.documents
        doc_ids = documents.select_kind(DocumentKind.READING)
        if len(doc_ids) <= _MAX_READ_FRONT_MATTERS:
            return {path: self.get_profile(path) for path in map(documents.get_path, doc_ids)}
        return {
            d.path: WorkProfile(d.path, d.metadata) for _, d in documents.iter_documents(doc_ids)
        }

    @cached_property
    def _paths_by_word(self) -> dict[str, list[str]]:
        """A title is listed under its two longest words, which are likely to be rare."""
        paths = defaultdict(list)
        for path, profile in self._listed_profiles.items():
            words = {name[-1] for name in profile.author_words}
            words.update(*(sorted(title, key=len)[-2:] for title in profile.title_words))
            for word in words:
                paths[word].append(path)
        return paths

    @cached_property
    def _metadata_by_key(self) -> dict[str, DocumentMetadata]:
        return {m.citation_key: m for m in self._described_readings.values() if m.citation_key}


def _keep_letters(text: str) -> str:
    return "".join(split_normalized_words(text))
