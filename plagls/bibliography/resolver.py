"""Resolves a document to its entry in the BibTeX or CSL-JSON files of its directory."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from plagls.bibliography.bibtex import parse_bibtex
from plagls.bibliography.csl import parse_csl
from plagls.bibliography.entries import CatalogEntry, ParsedCatalog
from plagls.bibliography.names import get_family_name, split_normalized_words
from plagls.bibliography.zotero import join_title_words
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.metadata import DocumentMetadata
from plagls.parsing import limits, rejections
from plagls.parsing.decoding import decode_text

_MIN_TITLE_WORDS = 3  # a shorter title, such as "Introduction", does not identify a work
_FILE_SEPARATOR = re.compile(r"(?<!\\)[;:]")  # Zotero and JabRef write description:path:type;...


class _CatalogAttachment(NamedTuple):
    metadata: DocumentMetadata
    path: str  # resolved against the catalog file's directory


def is_catalog_file(name: str) -> bool:
    return name.lower().endswith((".bib", ".json"))


class Catalog:
    """The entries of several catalog files. `skipped` lists those that were not fully parsed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.skipped: list[SkippedFile] = []
        self._directories = tuple({str(path.parent) for path in paths})
        self._metadata_by_key = defaultdict[str, set[DocumentMetadata]](set)
        self._metadata_by_title = defaultdict[tuple[str, ...], set[DocumentMetadata]](set)
        self._metadata_by_author_year = defaultdict[tuple[str, ...], set[DocumentMetadata]](set)
        self._attachments_by_name = defaultdict[str, list[_CatalogAttachment]](list)
        for path in paths:
            entries, error = _read_catalog(path)
            if error:
                self.skipped.append(SkippedFile(str(path), error))
            for entry in entries:
                self._add_entry(entry, path.parent)

    def resolve_metadata(self, path: Path, embedded: DocumentMetadata) -> DocumentMetadata:
        """Return `embedded`, the metadata in the file at `path`, updated from that file's entry.

        The entry is looked up by attachment path, attachment name, citation key and title. The
        first lookup with exactly one result is used. If there is none, `embedded` is returned.
        """
        attachments = self._attachments_by_name.get(fold_case(path.name), ())
        foreign = [a for a in attachments if not self._is_local_file(a.path)]
        for candidates in (
            {a.metadata for a in attachments if fold_case(a.path) == fold_case(str(path))},
            # An export may contain paths of the computer that it was made on. Many of Zotero's
            # attachments are named "Full Text.pdf", but each has its own directory.
            {a.metadata for a in foreign if Path(a.path).parent.name == path.parent.name},
            {a.metadata for a in foreign},
            self._metadata_by_key.get(fold_case(path.stem)),
            self._find_by_title(embedded.title, embedded),
            self._find_by_title(path.stem, embedded),
            self._find_by_title_prefix(embedded),
        ):
            if candidates and len(candidates) == 1:
                [metadata] = candidates
                return embedded._replace(
                    title=metadata.title or embedded.title,
                    authors=metadata.authors,
                    year=metadata.year,
                    citation_key=metadata.citation_key,
                    url=embedded.url or metadata.url,
                    publication=metadata.publication,
                )
        return embedded

    def _add_entry(self, entry: CatalogEntry, directory: Path) -> None:
        metadata = entry.metadata
        self._metadata_by_key[fold_case(metadata.citation_key)].add(metadata)
        self._metadata_by_title[_split_title(metadata.title)].add(metadata)
        self._metadata_by_author_year[_get_author_year(metadata)].add(metadata)
        for part in _FILE_SEPARATOR.split(entry.file_field):
            unescaped_part = re.sub(r"\\([:;_&%#])|[{}]", r"\1", part.strip())
            path = PurePosixPath(unescaped_part.replace("\\", "/"))
            if path.suffix:
                attachment = _CatalogAttachment(metadata, os.path.normpath(directory / path))
                self._attachments_by_name[fold_case(path.name)].append(attachment)

    def _is_local_file(self, path: str) -> bool:
        return path.startswith(self._directories) and os.path.exists(path)  # noqa: PTH110

    def _find_by_title(self, title: str, embedded: DocumentMetadata) -> set[DocumentMetadata]:
        """Return the entries with `title` that share an author with `embedded`, if it has any."""
        title_words = _split_title(title)
        if embedded.is_submission or len(title_words) < _MIN_TITLE_WORDS:
            return set()
        name_words = {word for name in embedded.authors for word in split_normalized_words(name)}
        return {
            metadata
            for metadata in self._metadata_by_title.get(title_words, ())
            if not name_words
            or any(
                not name_words.isdisjoint(split_normalized_words(get_family_name(author)))
                for author in metadata.authors
            )
        }

    def _find_by_title_prefix(self, embedded: DocumentMetadata) -> set[DocumentMetadata]:
        """Match the first author, the year and a title that a file name has truncated."""
        prefix = join_title_words(embedded.title)
        if embedded.is_submission or not (prefix and embedded.authors and embedded.year):
            return set()
        candidates = self._metadata_by_author_year.get(_get_author_year(embedded), ())
        return {entry for entry in candidates if join_title_words(entry.title).startswith(prefix)}


def _get_author_year(metadata: DocumentMetadata) -> tuple[str, ...]:
    """Only the last word of the family name is used, since particles are written in many ways."""
    family_name = get_family_name(metadata.authors[0]) if metadata.authors else ""
    return *split_normalized_words(family_name)[-1:], metadata.year


def fold_case(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _split_title(title: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold_case(title)))


def _read_catalog(path: Path) -> ParsedCatalog:
    try:
        if path.stat().st_size > limits.MAX_MARKUP_BYTES:
            return ParsedCatalog([], rejections.format_size_limit_error(limits.MAX_MARKUP_BYTES))
        text = decode_text(path.read_bytes())
    except OSError as error:
        return ParsedCatalog([], f"{error.strerror}; check that you may read it")
    except PlaglsError as error:
        return ParsedCatalog([], str(error))
    return parse_catalog(path.suffix, text)


def parse_catalog(extension: str, text: str) -> ParsedCatalog:
    if extension.lower() in (".yml", ".yaml"):
        from plagls.bibliography.yaml_catalogs import parse_yaml_catalog

        return parse_yaml_catalog(text)
    return parse_csl(text) if extension.lower() == ".json" else parse_bibtex(text)
