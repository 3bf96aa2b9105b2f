"""The public Python API, which docs/checking.md describes. It is a facade over the services."""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from plagls.config import Settings
from plagls.core import findings
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.engine import result
from plagls.engine.document_analysis import check_document
from plagls.index.update_result import UpdateResult
from plagls.lms.submission import Submission
from plagls.parsing.registry import parse_document
from plagls.reports.messages import format_detail, format_message, format_scope
from plagls.reports.totals import compute_totals
from plagls.services.check import check_documents, parse_check_input
from plagls.services.indexing import IndexManager

__all__ = ["Checker", "Finding", "PlaglsError", "Result", "Source"]

Source = findings.Source


@dataclass(frozen=True, slots=True)
class Finding(findings.Finding):
    """Evidence about one passage, with its text for display."""

    path: str = field(default="", compare=False)  # of the file that `span` is in

    @property
    def message(self) -> str:
        return format_message(self)

    @property
    def detail(self) -> str:
        return format_detail(self)


@dataclass(frozen=True, slots=True)
class Result(result.Result):
    """The findings in one document, over all of its files."""

    findings: list[Finding]
    parts: tuple[Result, ...] = ()  # one for each file, if the document includes others

    @property
    def warnings(self) -> list[Finding]:  # type: ignore[override]
        return [f for f in self.findings if f.severity is findings.Severity.WARNING]


def _get_fields(instance: Any) -> dict[str, Any]:
    return {item.name: getattr(instance, item.name) for item in fields(instance)}


class Checker:
    """Checks documents against reference directories. It may be shared between threads."""

    def __init__(self, manager: IndexManager) -> None:
        self._manager = manager

    @classmethod
    def for_folders(cls, *folders: str | Path, **settings: Any) -> Checker:
        """Build or update the indexes of `folders`. `settings` are keys of plagls.toml."""
        overrides = settings | {"references": [os.fspath(folder) for folder in folders]}
        defaults = Settings(root=str(Path.cwd()))
        checker = cls(IndexManager(defaults.apply_overrides(overrides, "Checker.for_folders")))
        checker.update()
        return checker

    def update(self) -> UpdateResult:
        """Index the references that have changed, and prepare them if `meaning` is on."""
        update_result = self._manager.update()
        self._manager.update_subwords()
        return update_result

    @property
    def skipped(self) -> list[SkippedFile]:
        return self._manager.skipped

    @property
    def notices(self) -> list[str]:
        return self._manager.notices

    def compared(self) -> str:
        return format_scope(self._manager.scope)

    def check_text(self, text: str, name: str = "text.txt") -> Result:
        """The extension of `name` selects the markup of `text`."""
        document = parse_document(name, text.encode("utf-8-sig", errors="replace"))
        checked = check_document(self._manager, "", document, is_by_user=True)
        return _convert_result(replace(checked, path=name))

    def check_file(self, path: str | Path) -> Result:
        """Check the file at `path`, with the files that it includes."""
        check_input = parse_check_input([Submission(str(path), None, Path(path), Path(path).name)])
        if not check_input.documents:
            reasons = (file.reason for file in check_input.skipped)
            raise PlaglsError(f"{path}: {next(reasons, 'it names no document')}")
        [total] = compute_totals(check_documents(self._manager, check_input))
        parts = tuple(map(_convert_result, total.results))
        if not parts[0].root_path:
            return parts[0]
        return replace(
            parts[0],
            path=total.path,
            words=total.words,
            similarity=total.similarity,
            findings=[finding for part in parts for finding in part.findings],
            notices=total.notices,
            is_complete=all(part.is_complete for part in parts),
            unchecked_works=total.unchecked_works,
            parts=parts,
        )


def _convert_result(checked: result.Result) -> Result:
    public_findings = [Finding(**_get_fields(f), path=checked.path) for f in checked.findings]
    return replace(Result(**_get_fields(checked)), findings=public_findings)
