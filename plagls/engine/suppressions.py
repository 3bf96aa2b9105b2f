"""Filters findings by ignored passages and sources, and by inline comments."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from plagls.core.findings import Finding, FindingCode
from plagls.core.method_cache import cache_method
from plagls.engine.inline_suppressions import find_suppressed_spans, subtract_suppressed_spans

_MAX_PASSAGE_GROWTH_CHARS = 20  # letters and digits that an ignored passage may gain at its ends
_MAX_CACHED_LOOKUPS = 8192  # the caches reduce an edit to one hash lookup for each finding
_SHINGLE_CHARS = 16  # about three words; characters also suit scripts that have no spaces
_MIN_STYLE_OVERLAP_FRACTION = 0.5  # of the shingles of the shorter passage


class IgnoreEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """An ignored passage, which has `text`, or an ignored source, which has `path`."""

    text: str = ""
    path: str = ""  # of a file or a directory
    document: str = ""  # the path to which a passage entry is limited; empty for all documents
    code: str = ""  # "style-shift" if the entry suppresses only that finding


class SuppressedFinding(NamedTuple):
    finding: Finding
    entries: tuple[IgnoreEntry, ...]  # that suppress it; empty for an inline comment


class Suppressions:
    """A set of ignore entries. Immutable.

    Their paths are absolute or relative to `root`. If `root` is None they are opaque keys, which
    are compared as strings and never reach the file system, so they may come from a remote client.
    """

    def __init__(self, root: Path | None = None, entries: Iterable[IgnoreEntry] = ()) -> None:
        self.root = root
        self.entries = tuple(dict.fromkeys(entries))
        self._passages = [
            (entry, text) for entry in self.entries if (text := _normalize_passage(entry.text))
        ]
        self._sources = [entry for entry in self.entries if entry.path]
        self._get_prefix = cache_method(self._compute_prefix, _MAX_CACHED_LOOKUPS)
        self._find_passage_entries = cache_method(self._match_passage, _MAX_CACHED_LOOKUPS)
        self._find_source_entries = cache_method(self._match_source, _MAX_CACHED_LOOKUPS)

    def create_passage_entry(self, finding: Finding, text: str, document: str) -> IgnoreEntry:
        """Return the entry that suppresses `finding`, whose passage is `text`, in `document`."""
        encodable_text = text.encode(errors="replace").decode()  # without lone surrogates
        return IgnoreEntry(
            text=" ".join(encodable_text.split()),
            document=self._get_stored_path(document),
            code=finding.code.value if finding.code is FindingCode.STYLE_SHIFT else "",
        )

    def create_source_entry(self, path: str) -> IgnoreEntry:
        return IgnoreEntry(path=self._get_stored_path(path))

    def copy_renamed_entries(self, old_path: Path, new_path: Path) -> list[IgnoreEntry]:
        """Return the entries of the documents in or at `old_path`, with their new paths."""
        entries = []
        for entry in self.entries:
            if entry.document and self._contains_path(str(old_path), entry.document):
                suffix = self._get_prefix(entry.document)[len(self._get_prefix(str(old_path))) :]
                document = self._get_stored_path(str(new_path / suffix))
                entries.append(msgspec.structs.replace(entry, document=document))
        return entries

    def partition_findings(
        self,
        findings: Sequence[Finding],
        raw_text: str,
        document: str,
        get_source_key: Callable[[str], str] = str,
    ) -> tuple[list[Finding], list[SuppressedFinding]]:
        """Split the `findings` of `document` into those that remain and those that are suppressed.

        `get_source_key` converts a source's absolute path to the form that the entries have.
        """
        inline_spans = find_suppressed_spans(raw_text) if findings else []
        if not self.entries and not inline_spans:
            return list(findings), []
        remaining: list[Finding] = []
        suppressed: list[SuppressedFinding] = []
        for original in findings:
            finding, entries = self._remove_ignored_sources(original, get_source_key)
            if not finding:
                entries += self._find_finding_entries(original, raw_text, document)
                suppressed.append(SuppressedFinding(original, entries))
                continue
            parts = list(subtract_suppressed_spans(finding, inline_spans, raw_text))
            if not parts or parts[0] is not finding:
                suppressed.append(SuppressedFinding(finding, ()))
            for part in parts:
                if entries := self._find_finding_entries(part, raw_text, document):
                    suppressed.append(SuppressedFinding(part, entries))
                else:
                    remaining.append(part)
        return remaining, suppressed

    def _find_finding_entries(
        self, finding: Finding, raw_text: str, document: str
    ) -> tuple[IgnoreEntry, ...]:
        if not self._passages:
            return ()
        is_style_shift = finding.code is FindingCode.STYLE_SHIFT
        return self._find_passage_entries(finding.span.get_text(raw_text), document, is_style_shift)

    def _match_passage(
        self, text: str, document: str, is_style_shift: bool
    ) -> tuple[IgnoreEntry, ...]:
        passage = _normalize_passage(text)

        def is_match(entry: IgnoreEntry, ignored: str) -> bool:
            if entry.document and not self._contains_path(entry.document, document):
                return False
            if entry.code == FindingCode.STYLE_SHIFT:
                return is_style_shift and _is_same_style_shift(passage, ignored)
            max_length = len(ignored) + _MAX_PASSAGE_GROWTH_CHARS
            return passage in ignored or (len(passage) <= max_length and ignored in passage)

        return tuple(entry for entry, ignored in self._passages if is_match(entry, ignored))

    def _match_source(self, key: str) -> tuple[IgnoreEntry, ...]:
        return tuple(entry for entry in self._sources if self._contains_path(entry.path, key))

    def _remove_ignored_sources(
        self, finding: Finding, get_source_key: Callable[[str], str]
    ) -> tuple[Finding | None, tuple[IgnoreEntry, ...]]:
        """Return `finding` without ignored sources, or None if all are, and the entries used."""
        if not self._sources:
            return finding, ()
        sources = []
        entries: tuple[IgnoreEntry, ...] = ()
        for source in finding.sources:
            if source.path and (matched := self._find_source_entries(get_source_key(source.path))):
                entries += matched
            else:
                sources.append(source)
        if not entries:
            return finding, ()
        if not sources:
            return None, entries
        if sources[0] is not finding.source and finding.attribution_fault:
            return None, entries  # the fault is relative to the ignored source
        filtered = replace(finding, source=sources[0], other_sources=tuple(sources[1:]))
        return filtered, entries

    def _contains_path(self, ancestor: str, path: str) -> bool:
        return self._get_prefix(path).startswith(self._get_prefix(ancestor))

    def _compute_prefix(self, path: str) -> str:
        """Return the canonical `path` with a final separator, for an ancestry test."""
        if self.root and "\0" not in path:
            real_path = os.path.realpath(self.root / path.replace("\\", "/"))
            path = unicodedata.normalize("NFC", os.path.normcase(real_path))
        return path.rstrip(os.sep) + os.sep

    def _get_stored_path(self, path: str) -> str:
        """Return `path` relative to `root` if possible, so that the workspace can be moved."""
        if not self.root:
            return path
        for candidate in (Path(path), (self.root / path).resolve()):
            for base_directory in (self.root, self.root.resolve()):
                if candidate.is_relative_to(base_directory):
                    return candidate.relative_to(base_directory).as_posix()
        return Path(path).as_posix()


def _normalize_passage(text: str) -> str:
    """Return the case-folded letters and digits of `text`, which wrapping and quoting preserve."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _is_same_style_shift(passage: str, ignored: str) -> bool:
    """An edit anywhere in a document can move the ends of a style shift, so overlap suffices."""
    shorter, longer = sorted((passage, ignored), key=len)
    starts = range(0, max(len(shorter) - _SHINGLE_CHARS, 0) + 1, _SHINGLE_CHARS)
    longer_shingles = {longer[i : i + _SHINGLE_CHARS] for i in range(len(longer))}
    shared_count = sum(shorter[i : i + _SHINGLE_CHARS] in longer_shingles for i in starts)
    return shared_count >= _MIN_STYLE_OVERLAP_FRACTION * len(starts)
