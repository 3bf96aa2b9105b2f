"""The one policy for who may read which source. All redaction goes through it."""

import glob
import os
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from plagls.config import Settings
from plagls.core.findings import Finding, Match, Source, SourceKind
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span
from plagls.engine.result import CheckReport, CheckScope


class Visibility(IntEnum):
    """How restricted a reference is."""

    PUBLIC = 0  # a reading that the `public` setting lists
    COURSE = 1  # any other reading
    PRIVATE = 2  # a student's work, even in a directory that `public` lists


class Audience(IntEnum):
    """Who receives a result. The value is the highest Visibility that it may read."""

    REMOTE = Visibility.PUBLIC  # a client of the course daemon
    STUDENT = Visibility.COURSE  # the reader of a report that may be passed to a student
    OWNER = Visibility.PRIVATE  # the user who has the reference files


class SourceAccessPolicy:
    """Create one for each snapshot, because it caches the files that the `public` globs match."""

    def __init__(self, audience: Audience, settings: Settings) -> None:
        self._audience = audience
        self._settings = settings
        self._is_public_by_path: dict[str, bool] = {}

    def get_visibility(self, path: str, metadata: DocumentMetadata) -> Visibility:
        if metadata.is_submission:
            return Visibility.PRIVATE
        if path not in self._is_public_by_path:
            ancestry = (Path(path), *Path(path).parents)
            self._is_public_by_path[path] = not self._public_paths.isdisjoint(ancestry)
        return Visibility.PUBLIC if self._is_public_by_path[path] else Visibility.COURSE

    def can_read(self, path: str | None, metadata: DocumentMetadata) -> bool:
        if self._audience is Audience.OWNER:
            return True
        return path is not None and self.get_visibility(path, metadata) <= self._audience

    def redact_match(self, match: Match) -> Match:
        """Remove `source.path` and `source.metadata` if the audience may not read the source.

        This runs before attribution. Otherwise a name in the text would count as a citation if it
        were the source's author, and the result would confirm a guess.
        """
        if self.can_read(match.source.path, match.source.metadata):
            return match
        kind = _redact_kind(match.source.kind)
        source = replace(match.source, path=None, metadata=DocumentMetadata(), kind=kind)
        return replace(match, source=source)

    def redact_finding(self, finding: Finding) -> Finding:
        """Remove all data about the sources that the audience may not read."""
        if self._audience is Audience.OWNER or finding.source is None:
            return finding
        readable = tuple(s for s in finding.other_sources if self.can_read(s.path, s.metadata))
        if self.can_read(finding.source.path, finding.source.metadata):
            return replace(finding, other_sources=readable)
        source = Source(None, Span(0, 0), None, kind=_redact_kind(finding.source.kind))
        return replace(finding, source=source, other_sources=readable, attribution_fault=None)

    @cached_property
    def _public_paths(self) -> set[Path]:
        root = self._settings.root
        names: list[str] = []
        for pattern in filter(None, self._settings.public):
            expanded = os.path.expanduser(pattern)  # noqa: PTH111
            names += (pattern, *glob.glob(expanded, root_dir=root, recursive=True))  # noqa: PTH207
        return {
            path for name in names for path in (self._settings.resolve_path(name), Path(root, name))
        }


class ListedSourcePolicy(SourceAccessPolicy):
    """For sources whose visibility is recorded, as in the archive, and not derived from paths."""

    def __init__(self, readable_paths: Container[str]) -> None:
        super().__init__(Audience.REMOTE, Settings())
        self._readable_paths = readable_paths

    def can_read(self, path: str | None, metadata: DocumentMetadata) -> bool:
        return path in self._readable_paths


def _redact_kind(kind: SourceKind) -> SourceKind:
    """Give a private reading the kind of a student's work, so that neither can be told apart.

    The other kinds only relate the source to the reader's own submission, and identify nobody.
    """
    return SourceKind.EARLIER if kind is SourceKind.READING else kind


def redact_notices(notices: Sequence[str]) -> list[str]:
    """Replace the notices about the references, whose paths may contain students' names."""
    if not notices:
        return []
    return [
        "Some references are missing or were read only in part, so a match may have been missed. "
        "The text report (--format text) names them."
    ]


def redact_report(report: CheckReport, own_paths: Collection[str] = ()) -> CheckReport:
    """Return `report` without the text, name or path of any student whose work is a source.

    Of the skipped files, only those in `own_paths`, which are the reader's, stay listed.
    """
    policy = SourceAccessPolicy(Audience.STUDENT, Settings())
    results = [
        replace(
            result,
            findings=[policy.redact_finding(f) for f in result.findings if not f.is_reference_list],
        )
        for result in report.results
    ]
    notices = redact_notices(report.notices)
    own_skipped = [file for file in report.skipped if file.path in own_paths]
    if other_count := len(report.skipped) - len(own_skipped):
        notices.append(
            f"Other files that could not be read, and so were not compared: {other_count}. "
            "Their names are left out, as they may name students."
        )
    scope = report.scope
    if isinstance(scope, CheckScope) and scope.directories:
        scope = scope._replace(directories=None)  # a directory may be named after a student
    return CheckReport(results, own_skipped, scope, notices)
