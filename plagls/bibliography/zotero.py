"""Zotero's storage directory: its layout, and the metadata in its attachments' names."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from plagls.bibliography.names import split_normalized_words
from plagls.core.metadata import YEAR_PATTERN, DocumentMetadata

_DATABASE_NAME = "zotero.sqlite"
_STORAGE_NAME = "storage"
_ITEM_KEY = "[0-9A-Z]{8}"
# An item's directory in the storage, in a copy of it, or in an export with files.
_ATTACHMENT_PATH = re.compile(
    rf"[/\\](?:{_STORAGE_NAME}[/\\]{_ITEM_KEY}|(?=[A-Z]*[0-9])(?=[0-9]*[A-Z]){_ITEM_KEY}"
    r"|files[/\\][0-9]+)[/\\](?P<stem>[^/\\]+)\.\w+$"
)
# Zotero's default: "{first creator} - {year} - {title}". ZotFile's has "_" as the separator.
_FILE_NAME = re.compile(
    rf"(?P<creators>[^\d_]+?)(?: - |_)(?:(?P<year>{YEAR_PATTERN})(?: - |_))?(?P<title>.+)"
)
_ET_AL = re.compile(r" (?:et al\.?|u\. ?a\.|e\.a\.|等)$")
_CONJUNCTION = re.compile(r" (?:and|und|et|y|e|en|och|og|&|и|和) ")
_SNAPSHOT_ASSET = re.compile(r"\.(?:css|js|png|jpe?g|gif|svg|webp|ico|woff2?|ttf|eot|json)$", re.I)


def is_zotero_directory(directory: Path) -> bool:
    """Return whether `directory` is Zotero's data directory, or its storage directory."""
    return directory.name == _STORAGE_NAME or (directory / _DATABASE_NAME).exists()


def find_support_files(root: Path, paths: Collection[str]) -> list[str]:
    """Return those of `paths`, the files below `root`, that are Zotero's own or a page's assets."""
    prefix = os.path.join(root, "")  # noqa: PTH118
    support_files: list[str] = []
    if prefix + _DATABASE_NAME in paths:  # styles, translators, caches and the database's backups
        support_files += (
            prefix + name
            for name in (path.removeprefix(prefix) for path in paths)
            if not name.startswith(_STORAGE_NAME + os.sep) and (os.sep in name or ".sqlite" in name)
        )
    snapshot_directories = {
        path.rpartition(os.sep)[0]
        for path in paths
        if path.endswith((".html", ".htm")) and _ATTACHMENT_PATH.search(path)
    }
    if snapshot_directories:
        support_files += (
            path
            for path in paths
            if path.rpartition(os.sep)[0] in snapshot_directories and _SNAPSHOT_ASSET.search(path)
        )
    return support_files


def apply_file_name(path: str, embedded: DocumentMetadata) -> DocumentMetadata:
    """Return `embedded`, corrected by the name of the file at `path` if Zotero gave that name.

    The name has at most two family names and a truncated title, so fields that extend it stay.
    """
    attachment = _ATTACHMENT_PATH.search(path)
    fields = attachment and _FILE_NAME.fullmatch(attachment["stem"])
    if not fields or embedded.is_submission:
        return embedded
    creators, et_al_count = _ET_AL.subn("", fields["creators"])
    if not (fields["year"] or et_al_count):  # "Report - Final.pdf" kept its own name
        return embedded
    family_names = _CONJUNCTION.split(creators)
    if len(family_names) != 2 or " for " in creators or " of " in creators:
        family_names = [creators]
    authors = (*(f"{name}," for name in family_names), *("others",) * et_al_count)
    embedded_words = set(split_normalized_words(" ".join(embedded.authors)))
    has_same_authors = embedded_words.issuperset(split_normalized_words(" ".join(family_names)))
    has_same_title = join_title_words(embedded.title).startswith(join_title_words(fields["title"]))
    return embedded._replace(
        title=embedded.title if has_same_title and embedded.title else fields["title"],
        authors=embedded.authors if has_same_authors else authors,
        year=fields["year"] or embedded.year,
    )


def join_title_words(title: str) -> str:
    """Return the letters of `title`, since a file name lacks some of its punctuation."""
    return "".join(split_normalized_words(title))
