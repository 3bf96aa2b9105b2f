"""Ignoring and restoring findings: the code actions, their commands, and the entries' storage."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from plagls.core.errors import PlaglsError
from plagls.core.findings import Finding
from plagls.core.spans import Span, map_span
from plagls.engine.ignore_file import append_entries, remove_entries
from plagls.engine.suppressions import IgnoreEntry, Suppressions
from plagls.lsp.document import OpenDocument
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.session import ClientSession
from plagls.lsp.suppression_store import DID_CHANGE_SUPPRESSIONS, SuppressionChange
from plagls.lsp.types import FileOperationParams, JsonObject, Range, TextDocumentRangeParams
from plagls.lsp.uris import get_file_path
from plagls.lsp.workspace_folder import FolderContext
from plagls.reports.messages import get_source_name
from plagls.services.scheduler import WorkKind

IGNORE_PASSAGE_COMMAND = "plagls.ignorePassage"
IGNORE_SOURCE_COMMAND = "plagls.ignoreSource"
RESTORE_COMMAND = "plagls.restore"
SUPPRESSION_COMMANDS = (IGNORE_PASSAGE_COMMAND, IGNORE_SOURCE_COMMAND, RESTORE_COMMAND)
_STALE_RANGE_MESSAGE = "That passage has changed. Ask for the quick fix again."


def create_ignore_commands(
    document: OpenDocument, finding: Finding, lsp_range: Range
) -> Iterator[JsonObject]:
    yield _create_command("Ignore this passage", IGNORE_PASSAGE_COMMAND, document, lsp_range)
    if finding.source and finding.source.path:
        title = f"Ignore matches with {get_source_name(finding.source)}"
        yield _create_command(title, IGNORE_SOURCE_COMMAND, document, lsp_range)


def create_restore_actions(document: OpenDocument, selection: Span) -> Iterator[JsonObject]:
    """Yield a code action for each ignored finding that touches `selection`."""
    for finding, entries in document.last_check.suppressed:
        span = map_span(finding.span, document.unchecked_changes)
        if entries and span.start <= selection.end and selection.start <= span.end:
            title = "Stop ignoring this passage"
            if entries[0].path and finding.source:
                title = f"Stop ignoring matches with {get_source_name(finding.source)}"
            lsp_range = document.line_index.get_range(span)
            command = _create_command(title, RESTORE_COMMAND, document, lsp_range)
            yield {"title": title, "kind": "quickfix", "command": command}


def _create_command(title: str, name: str, document: OpenDocument, lsp_range: Range) -> JsonObject:
    arguments = [{"textDocument": {"uri": document.uri}, "range": lsp_range}]
    return {"title": title, "command": name, "arguments": arguments}


async def execute_suppression_command(
    session: ClientSession, command: str, target: TextDocumentRangeParams
) -> None:
    """The client names only a range, so it cannot make the server access a path of its choice."""
    document = session.get_document(target.text_document.uri)
    if not document or not (folder := document.folder):
        raise ResponseError(ErrorCode.INVALID_PARAMS, _STALE_RANGE_MESSAGE)
    span = document.line_index.get_span(target.range)
    if command == RESTORE_COMMAND:
        change = SuppressionChange(removed=_find_entries(document, span))
    else:
        change = SuppressionChange(added=[_create_entry(command, document, folder, span)])
    await _apply_change(session, folder, change)


def _find_entries(document: OpenDocument, span: Span) -> Sequence[IgnoreEntry]:
    for finding, entries in document.last_check.suppressed:
        if entries and map_span(finding.span, document.unchecked_changes) == span:
            return entries
    raise ResponseError(ErrorCode.INVALID_PARAMS, _STALE_RANGE_MESSAGE)


def _create_entry(
    command: str, document: OpenDocument, folder: FolderContext, span: Span
) -> IgnoreEntry:
    finding = next((f for f, other in document.get_findings_at(span) if other == span), None)
    if not finding:
        raise ResponseError(ErrorCode.INVALID_PARAMS, _STALE_RANGE_MESSAGE)
    if command == IGNORE_PASSAGE_COMMAND:
        text = document.get_checked_text(finding)
        return folder.suppressions.create_passage_entry(finding, text, document.suppression_key)
    if not finding.source or not finding.source.path:
        raise ResponseError(ErrorCode.INVALID_PARAMS, "That finding has no source to ignore.")
    return folder.suppressions.create_source_entry(folder.get_source_key(finding.source.path))


async def _apply_change(
    session: ClientSession, folder: FolderContext, change: SuppressionChange
) -> None:
    """Store `change` in the folder's ignore file or, if it has none, with the client."""
    if not (root := folder.suppressions.root):
        handle_did_change_suppressions(session, change)
        if session.get_initialization_option("storesSuppressions"):
            session.endpoint.send_notification(DID_CHANGE_SUPPRESSIONS, change)
        return
    edit_file = remove_entries if change.removed else append_entries
    async with folder.ignore_file_lock:
        folder.suppressions = await session.cpu_quota.run_in_pool(
            WorkKind.FILE_IO, edit_file, root, change.removed or change.added
        )
    session.recheck_folder(folder)


def handle_did_change_suppressions(session: ClientSession, params: SuppressionChange) -> None:
    """Change the entries of the documents that have no workspace folder on this machine."""
    try:
        entries = params.apply_to(session.client_suppressions.entries)
    except PlaglsError as error:
        raise ResponseError(ErrorCode.REQUEST_FAILED, str(error)) from None
    session.client_suppressions = Suppressions(None, entries)
    if folder := session.folders.get(None):
        folder.suppressions = session.client_suppressions
        session.recheck_folder(folder)


async def copy_renamed_entries(session: ClientSession, params: FileOperationParams) -> None:
    """Keep a renamed document's passages ignored. The old entries stay, for an undo."""
    for file in params.files:
        old_path, new_path = get_file_path(file.old_uri), get_file_path(file.new_uri)
        if not old_path or not new_path or session.is_remote:
            continue
        for folder in list(session.folders.values()):
            if entries := folder.suppressions.copy_renamed_entries(old_path, new_path):
                with suppress(PlaglsError):  # the findings are then shown again
                    await _apply_change(session, folder, SuppressionChange(added=entries))
