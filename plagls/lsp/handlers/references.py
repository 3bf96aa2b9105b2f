"""Reindexing the references, and adding files to them."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from plagls.core.errors import PlaglsError
from plagls.core.formatting import format_count
from plagls.index.update_result import UpdateResult
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.session import ClientSession
from plagls.lsp.status import describe_scope, truncate_notices
from plagls.lsp.types import JsonObject, LspStruct, MessageType
from plagls.lsp.uris import get_document_path, get_file_path
from plagls.services.index_service import IndexService
from plagls.services.reference_files import copy_references
from plagls.services.scheduler import WorkKind

_MAX_LISTED_SKIPPED_FILES = 3


class AddReferencesParams(LspStruct, frozen=True):
    files: Sequence[str]
    scope_uri: str = ""  # the document or workspace folder whose references receive the files


async def reindex_references(session: ClientSession) -> JsonObject:
    """Update every folder's index, even if one fails."""
    if not session.can_reindex:
        raise ResponseError(ErrorCode.FORBIDDEN, "Re-indexing needs the teacher's token.")
    await session.configuration_loaded.wait()
    if not session.folders:
        raise PlaglsError("The settings could not be applied, so there is nothing to index.")
    services = dict.fromkeys(folder.index_service for folder in session.folders.values())
    configured = [service for service in services if service.manager.settings.references != ()]
    summaries = []
    has_changes = False
    last_error = None
    for service in configured or services:
        try:
            result = await service.update_index()
            has_changes |= result != UpdateResult()
            summaries.append(_describe_update(service, result))
        except PlaglsError as error:
            last_error = error
    if last_error:
        raise last_error
    summary = ". ".join(summaries)
    session.show_message(MessageType.INFO, f"{'Re-indexed: ' if has_changes else ''}{summary}.")
    return {"summary": summary}


async def handle_add_references(session: ClientSession, params: AddReferencesParams) -> JsonObject:
    """Copy the files to the first reference directory, and index them."""
    paths = [path for uri in params.files if (path := get_file_path(uri))]
    if not paths or len(paths) != len(params.files):
        raise ResponseError(ErrorCode.INVALID_PARAMS, "files must be a list of file: URIs.")
    await session.configuration_loaded.wait()
    if not (folder := session.find_folder(get_document_path(params.scope_uri))):
        raise PlaglsError("The settings could not be applied, so there is no reference folder.")
    service = folder.index_service
    await session.scheduler.run_in_pool(
        WorkKind.FILE_IO, copy_references, service.manager.settings, paths
    )
    return {"summary": _describe_update(service, await service.update_index())}


def _describe_update(service: IndexService, result: UpdateResult) -> str:
    """The watcher usually indexes a change first, so an empty `result` names the latest one."""
    has_changes = result != UpdateResult()
    sentences = [result.summary() if has_changes else "Up to date"]
    sentences.append(f"Comparing with {describe_scope(service)}")
    if service.latest_change and not has_changes:
        time, changes = service.latest_change
        time_format = "%H:%M" if time.date() == datetime.now(time.tzinfo).date() else "%d %b %H:%M"
        sentences.append(f"Latest change ({time:{time_format}}): {changes.summary()}")
    if skipped := [f"{Path(path).name} ({reason})" for path, reason in service.manager.skipped]:
        names = "; ".join(truncate_notices(skipped, _MAX_LISTED_SKIPPED_FILES)).rstrip(".")
        sentences.append(f"Skipped {format_count(len(skipped), 'file')}: {names}")
    return ". ".join(sentences)
