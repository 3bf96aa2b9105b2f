"""An open document. Edits are coalesced: at most one check runs, always of the latest text."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from plagls.core.draft_catalog import DraftCatalog
from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding, Source
from plagls.core.spans import Span, TextChange, map_span
from plagls.engine.document_analysis import DeferredResult
from plagls.engine.suppressions import SuppressedFinding
from plagls.lsp.diagnostics import DiagnosticConverter
from plagls.lsp.line_index import LineIndex
from plagls.lsp.source_locations import SourceLocator
from plagls.lsp.types import Diagnostic, Position
from plagls.lsp.uris import DRAFT_SCHEME, get_scheme_and_name, normalize_uri
from plagls.lsp.workspace_folder import FolderContext
from plagls.parsing.document import ParsedDocument
from plagls.parsing.incremental import UNKNOWN_ENDS, CommonEnds
from plagls.parsing.registry import Syntax
from plagls.projects.catalogs import OpenFileCatalogLoader
from plagls.services.error_reporting import format_error
from plagls.services.scheduler import CpuQuota, Scheduler, WorkKind

if TYPE_CHECKING:
    from plagls.services.analysis_worker import AnalysisWorker
    from plagls.services.snapshot_handle import Analysis

type DeferredJob = Callable[[], DeferredResult]


@dataclass(frozen=True, slots=True)
class DocumentCheck:
    """The result of checking one version of the text."""

    line_index: LineIndex
    findings: Sequence[Finding] = ()
    diagnostics: Sequence[Diagnostic] = ()  # one for each finding
    source_locator: SourceLocator | None = None  # None if the check was skipped or failed
    similarity: float | None = None
    notices: Sequence[str] = ()
    suppressed: Sequence[SuppressedFinding] = ()
    error_message: str = ""
    catalog: DraftCatalog = DraftCatalog()  # noqa: RUF009


@dataclass(frozen=True)
class DocumentOptions:
    """How one session's documents are checked."""

    scheduler: Scheduler
    cpu_quota: CpuQuota
    worker: AnalysisWorker | None  # None to check them in this process
    is_remote: bool
    debounce_seconds: float  # without an edit, after which the deferred detectors run
    has_related_information: bool
    on_checked: Callable[[OpenDocument], None]  # called only after a check of the current text


class DeferredState(Enum):
    """The state of the deferred detectors, such as stylometry, for one document."""

    IDLE = auto()  # they have run on the current text
    DEBOUNCING = auto()  # they must run once edits pause
    REQUESTED = auto()  # edits have paused, so the next check creates their job
    RUNNING = auto()  # the job is being created, or is running
    SUPERSEDED = auto()  # as RUNNING, but the text or the snapshot has changed since


class _CompletedJob(NamedTuple):
    analysis: Analysis  # which created the job
    result: DeferredResult


class OpenDocument:
    def __init__(
        self,
        uri: str,
        path: Path | None,
        syntax: Syntax | None,
        line_index: LineIndex,
        options: DocumentOptions,
    ) -> None:
        self.uri = uri
        self.path = path
        self.suppression_key = str(path or normalize_uri(uri))
        self.syntax = syntax
        self.is_read_only = get_scheme_and_name(uri)[0] == DRAFT_SCHEME
        self.extraction: ParsedDocument | SkippedFile | None = None  # of a read-only document
        self.line_index = line_index
        self.version: int | None = None
        self.folder: FolderContext | None = None  # None until the settings are loaded
        self.skip_reason = ""  # why the document is not checked
        self.is_removed = False  # its file was renamed or deleted
        self.last_check = DocumentCheck(line_index)
        self.unchecked_changes: list[TextChange] = []  # since the text of `last_check`
        self.check_complete = asyncio.Event()  # set while `last_check` is of the current text
        self.catalog_loader: OpenFileCatalogLoader | None = None  # None for a remote client
        self._options = options
        self._converter = DiagnosticConverter()
        self._analysis: Analysis | None = None
        self._analysis_folder: FolderContext | None = None
        self._analysis_extraction: ParsedDocument | None = None
        self._common_ends = UNKNOWN_ENDS  # with the text of the last check that started
        self._is_dirty = False
        self._is_checking = False
        self._is_closed = False
        self._deferred_state = DeferredState.IDLE
        self._debounce_timer: asyncio.TimerHandle | None = None
        self._completed_job: _CompletedJob | None = None  # the next check applies it

    def update_text(
        self, line_index: LineIndex, version: int | None, changes: Sequence[TextChange]
    ) -> None:
        """`changes` lead from the current text to that of `line_index`. They may be omitted."""
        old_length = len(self.line_index.text)
        common_ends = self._common_ends.apply_changes(old_length, changes)
        self._common_ends = common_ends if changes else UNKNOWN_ENDS
        self.line_index = line_index
        self.version = version
        if self.last_check.findings or self.last_check.suppressed or self._is_checking:
            self.unchecked_changes += changes
        self.request_check()

    def request_check(self) -> None:
        """Run the per-edit detectors now, and the deferred ones once edits pause."""
        if self._deferred_state in (DeferredState.RUNNING, DeferredState.SUPERSEDED):
            self._deferred_state = DeferredState.SUPERSEDED
        else:
            self._deferred_state = DeferredState.DEBOUNCING
        self.check_complete.clear()
        self._mark_dirty()

    def discard_analysis(self) -> None:
        """Check the text again, without the results that were cached for it."""
        self._analysis_folder = self.catalog_loader = None
        self.request_check()

    def close(self) -> None:
        self._is_closed = True
        self.check_complete.set()
        if self._debounce_timer:
            self._debounce_timer.cancel()

    def get_findings_at(self, span: Span) -> list[tuple[Finding, Span]]:
        """Return each finding that touches `span`, with its span in the current text.

        The narrowest is first, but those that end where `span` starts are last.
        """
        touching = []
        for finding in self.last_check.findings:
            start, end = current_span = map_span(finding.span, self.unchecked_changes)
            if start < end and start <= span.end and span.start <= end:
                touching.append((finding, current_span))
        return sorted(
            touching, key=lambda item: (item[1].end == span.start, item[1].end - item[1].start)
        )

    def find_source_at(self, position: Position) -> tuple[Source, Span] | None:
        """Return the source and current span of the first finding at `position` that has one."""
        offset = self.line_index.get_offset(position)
        for finding, span in self.get_findings_at(Span(offset, offset)):
            if finding.source:
                return finding.source, span
        return None

    def get_checked_text(self, finding: Finding) -> str:
        """Return the passage of one of `last_check.findings`, as it was when checked."""
        return finding.span.get_text(self.last_check.line_index.text)

    def _mark_dirty(self) -> None:
        self._is_dirty = True
        if self._debounce_timer:
            self._debounce_timer.cancel()
        if not self._is_checking and not self._is_closed:
            self._is_checking = True
            self._options.scheduler.start_task(self._run_check_loop())

    async def _run_check_loop(self) -> None:
        try:
            while self._is_dirty and self.folder and not self._is_closed:
                self._is_dirty = False
                await self._check_current_text(self.folder)
        finally:
            self._is_checking = False

    async def _check_current_text(self, folder: FolderContext) -> None:
        line_index = self.line_index
        change_count = len(self.unchecked_changes)
        needs_job = self._deferred_state is DeferredState.REQUESTED
        if needs_job:
            self._deferred_state = DeferredState.RUNNING
        check, job = await self._run_check(folder, line_index, needs_job)
        if self._is_closed:
            return
        self.last_check = check
        self.unchecked_changes = self.unchecked_changes[change_count:]
        if job and self._analysis:
            self._options.scheduler.start_task(self._run_job(self._analysis, job, line_index.text))
        elif needs_job:
            self._finish_job()
        if self._is_dirty:
            return
        self.check_complete.set()
        self._options.on_checked(self)
        if self._analysis and self._deferred_state is DeferredState.DEBOUNCING:
            self._debounce_timer = asyncio.get_running_loop().call_later(
                self._options.debounce_seconds, self._request_job
            )

    async def _run_check(
        self, folder: FolderContext, line_index: LineIndex, needs_job: bool
    ) -> tuple[DocumentCheck, DeferredJob | None]:
        """A check that is skipped or fails discards the analysis."""
        common_ends = self._common_ends
        self._common_ends = CommonEnds(len(line_index.text), len(line_index.text))
        completed_job = self._completed_job
        self._completed_job = None
        error_message = ""
        parsed = self.extraction
        if isinstance(parsed, SkippedFile):
            error_message = f"{Path(parsed.path).name}: {parsed.reason}."
        elif self.syntax and not self.skip_reason and (parsed or not self.is_read_only):
            args = (folder, self.syntax, parsed, line_index, common_ends, completed_job, needs_job)
            try:
                return await self._options.cpu_quota.run_in_pool(
                    WorkKind.CHECK, self._analyze_text, *args
                )
            except Exception as error:
                error_message = format_error(error, self._options.is_remote)
        self._analysis = self._analysis_folder = None
        return DocumentCheck(line_index, error_message=error_message), None

    def _analyze_text(
        self,
        folder: FolderContext,
        syntax: Syntax,
        parsed: ParsedDocument | None,
        line_index: LineIndex,
        common_ends: CommonEnds,
        completed_job: _CompletedJob | None,
        needs_job: bool,
    ) -> tuple[DocumentCheck, DeferredJob | None]:
        """Runs on a check thread, for one version at a time."""
        is_current = self._analysis_folder is folder and self._analysis_extraction is parsed
        if self._analysis is None or not is_current:
            self._analysis_folder = folder
            self._analysis_extraction = parsed
            loader = folder.create_catalog_loader(self.path)
            self._analysis = folder.snapshot_handle.create_analysis(
                syntax, self.path, loader, parsed, self._options.worker
            )
            self.catalog_loader = loader
        analysis = self._analysis
        if analysis.text is not line_index.text:
            analysis.update_text(line_index.text, common_ends)
        if completed_job and completed_job.analysis is analysis:
            analysis.apply_deferred_result(completed_job.result)
        findings = analysis.get_findings()
        # Read after `get_findings`, which may have repaired the snapshot.
        policy, locator = folder.snapshot_handle.policy, folder.get_source_locator()
        findings = list(map(policy.redact_finding, findings))
        findings, suppressed = folder.suppressions.partition_findings(
            findings, line_index.text, self.suppression_key, folder.get_source_key
        )
        diagnostics = self._converter.convert_findings(
            findings, line_index, locator if self._options.has_related_information else None
        )
        describe_failure = folder.index_service.failure_reporter.describe_failure
        notices = parsed.list_notices() if parsed else []
        notices += (*analysis.notices, *map(describe_failure, analysis.failures))
        similarity = analysis.compute_similarity(findings)
        check = DocumentCheck(
            line_index,
            findings,
            diagnostics,
            locator,
            similarity,
            notices,
            suppressed,
            catalog=analysis.works.catalog,
        )
        return check, analysis.create_deferred_job() if needs_job else None

    def _request_job(self) -> None:
        self._deferred_state = DeferredState.REQUESTED
        self._mark_dirty()

    async def _run_job(self, analysis: Analysis, job: DeferredJob, text: str) -> None:
        try:
            result = await self._options.cpu_quota.run_in_pool(WorkKind.DEFERRED, job)
        except Exception as error:
            reason = format_error(error, self._options.is_remote)
            result = DeferredResult(text, notices=[f"Style and meaning were not checked. {reason}"])
        self._completed_job = _CompletedJob(analysis, result)
        self._finish_job()
        self._mark_dirty()

    def _finish_job(self) -> None:
        is_superseded = self._deferred_state is DeferredState.SUPERSEDED
        self._deferred_state = DeferredState.DEBOUNCING if is_superseded else DeferredState.IDLE
