"""`plagls/status`: what was compared with what, so that a skipped check is not read as clean."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from plagls.core.findings import Severity
from plagls.core.formatting import format_percent
from plagls.lsp.document import OpenDocument
from plagls.lsp.types import LspStruct
from plagls.lsp.workspace_folder import FolderContext
from plagls.reports.messages import format_scope
from plagls.services.error_reporting import REDACTED_ERROR_MESSAGE
from plagls.services.index_service import IndexService
from plagls.services.reference_files import find_nearby_references

_NO_DIRECTORY_MESSAGE = "No reference folder is chosen. Open a folder, or set `references`."
_MAX_STATUS_NOTICES = 20  # a status may be sent on each edit, and a thousand files may be skipped


class StatusState(StrEnum):
    """In descending order of priority."""

    ERROR = "error"
    INDEXING = "indexing"
    READY = "ready"
    EMPTY = "empty"
    UNCHECKED = "unchecked"


class StatusParams(LspStruct, frozen=True):
    uri: str | None  # None for the whole workspace
    state: StatusState
    message: str
    compared: str = ""
    similarity: float | None = None
    warnings: int | None = None
    notices: Sequence[str] = ()
    ignored: int = 0
    nearby_references: str | None = None  # the URI of a directory that is not compared with


def describe_scope(service: IndexService) -> str:
    if service.is_shared:
        return f"{service.scope.file_count:,} of the course's references; not the web"
    return format_scope(service.scope)


def get_folder_errors(folder: FolderContext) -> list[str]:
    service = folder.index_service
    errors = list(folder.settings_errors)
    if service.error_message:
        errors.append(REDACTED_ERROR_MESSAGE if service.is_shared else service.error_message)
    return errors


def truncate_notices(notices: Sequence[str], max_count: int = _MAX_STATUS_NOTICES) -> list[str]:
    if len(notices) <= max_count:
        return list(notices)
    return [*notices[:max_count], f"{len(notices) - max_count:,} more; `plagls status` lists them."]


def get_workspace_status(folders: Iterable[FolderContext]) -> StatusParams:
    """Return the status of the first folder whose state has the highest priority."""
    statuses = (
        StatusParams(
            None,
            *_get_state_and_message(folder, "Ready"),
            describe_scope(folder.index_service),
            notices=truncate_notices(folder.index_service.notices),
        )
        for folder in folders
    )
    return min(statuses, key=lambda status: list(StatusState).index(status.state))


def get_document_status(document: OpenDocument, folder: FolderContext) -> StatusParams:
    check = document.last_check
    service = folder.index_service
    if document.skip_reason:
        return StatusParams(document.uri, StatusState.UNCHECKED, document.skip_reason)
    if check.error_message:
        return StatusParams(document.uri, StatusState.ERROR, check.error_message)
    if check.similarity is None:
        return StatusParams(document.uri, StatusState.INDEXING, "Checking", describe_scope(service))
    nearby = document.path and find_nearby_references(document.path, service.manager.settings)
    return StatusParams(
        document.uri,
        *_get_state_and_message(folder, f"{format_percent(check.similarity)} matched"),
        describe_scope(service),
        round(check.similarity, 3),
        sum(finding.severity is Severity.WARNING for finding in check.findings),
        [*check.notices, *truncate_notices(service.notices)],
        len(check.suppressed),
        nearby.as_uri() if nearby else None,
    )


def _get_state_and_message(folder: FolderContext, ready_message: str) -> tuple[StatusState, str]:
    service = folder.index_service
    if errors := get_folder_errors(folder):
        return StatusState.ERROR, errors[0]
    if service.is_indexing:
        return StatusState.INDEXING, f"Indexing references ({service.progress_percent}%)"
    if folder.snapshot_handle.is_stale:
        return StatusState.INDEXING, "Taking up the new references"
    if folder.snapshot_handle.snapshot.index.documents:
        return StatusState.READY, ready_message
    if service.is_shared:
        return StatusState.EMPTY, "The course has no references yet."
    return StatusState.EMPTY, next(iter(service.notices), _NO_DIRECTORY_MESSAGE)
