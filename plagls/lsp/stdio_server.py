"""The language server that an editor starts for itself, on stdio."""

from collections.abc import Mapping
from typing import Any

from plagls.lsp.catalog_watcher import CatalogWatcher
from plagls.lsp.dispatch import NOTIFICATION_HANDLERS, REQUEST_HANDLERS
from plagls.lsp.document import OpenDocument
from plagls.lsp.framing import read_body
from plagls.lsp.handlers import drafts, lifecycle, references
from plagls.lsp.jsonrpc import ErrorCode, LifecycleState, MessageHandler, ResponseError
from plagls.lsp.session import ClientSession, format_client_message
from plagls.lsp.status import StatusParams, StatusState
from plagls.lsp.stdio import StdioTransport
from plagls.lsp.types import (
    DidChangeConfigurationParams,
    DidChangeWorkspaceFoldersParams,
    InitializeParams,
    JsonObject,
    MessageType,
    TextDocumentIdentifier,
)
from plagls.lsp.uris import get_file_path
from plagls.lsp.workspace import Workspace
from plagls.services.scheduler import Scheduler

_DID_CHANGE_CONFIGURATION = "workspace/didChangeConfiguration"


class LocalSession(ClientSession):
    def __init__(
        self, stdio: StdioTransport, cli_overrides: Mapping[str, Any], scheduler: Scheduler
    ) -> None:
        request_handlers: dict[str, MessageHandler] = REQUEST_HANDLERS | {
            "initialize": _handle_initialize,
            "plagls/addReferences": references.handle_add_references,
            "plagls/draftText": drafts.handle_draft_text,
            "plagls/useReferences": _handle_use_references,
        }
        notification_handlers: dict[str, MessageHandler] = NOTIFICATION_HANDLERS | {
            "initialized": _handle_initialized,
            _DID_CHANGE_CONFIGURATION: _handle_did_change_configuration,
            "workspace/didChangeWorkspaceFolders": _handle_did_change_workspace_folders,
        }
        super().__init__(stdio.write_bytes, request_handlers, notification_handlers, scheduler)
        self.stdio = stdio
        self.workspace = Workspace(self, cli_overrides)
        self._offered_uris: set[str] = set()
        self._catalog_watcher = CatalogWatcher(scheduler, self.documents.values)

    def _publish_check(self, document: OpenDocument) -> None:
        super()._publish_check(document)
        self._catalog_watcher.update_paths()

    def offer_references(self, status: StatusParams) -> None:
        """Ask once for each directory. A client that receives `plagls/status` asks by itself."""
        uri = status.nearby_references
        is_needed = status.state is StatusState.EMPTY and uri not in self._offered_uris
        if uri and is_needed and not self.get_initialization_option("status"):
            self._offered_uris.add(uri)
            self.scheduler.start_task(self._prompt_for_references(uri))

    async def _prompt_for_references(self, uri: str) -> None:
        accept_action = {"title": "Compare"}
        params = {
            "type": MessageType.INFO,
            "message": format_client_message(f"Compare with the files in {get_file_path(uri)}?"),
            "actions": [accept_action, {"title": "Not Now"}],
        }
        answer = await self.endpoint.send_request("window/showMessageRequest", params, None)
        if answer == accept_action:
            _handle_use_references(self, TextDocumentIdentifier(uri))


async def serve_stdio(cli_overrides: Mapping[str, Any], scheduler: Scheduler) -> int:
    """Serve until `exit` or the end of stdin, and return the exit status that LSP specifies."""
    stdio = StdioTransport()
    endpoint = LocalSession(stdio, cli_overrides, scheduler).endpoint
    while not endpoint.has_received_exit and (body := await read_body(stdio.reader)) is not None:
        if pending_handler := endpoint.handle_message(body):
            await pending_handler
    return 0 if endpoint.state is LifecycleState.SHUT_DOWN else 1


def _handle_initialize(session: LocalSession, params: InitializeParams) -> JsonObject:
    result = lifecycle.handle_initialize(session, params)
    uris = [folder.uri for folder in params.workspace_folders or ()]
    if not uris and params.root_uri:
        uris = [params.root_uri]
    session.workspace.change_folders(added_uris=uris, removed_uris=[])
    session.workspace.pushed_section = session.get_initialization_option("plagls")
    if params.process_id:
        session.stdio.watch_parent_process(params.process_id)
    return result


def _handle_initialized(session: LocalSession, params: object) -> None:
    session.workspace.request_reload()
    if session.get_client_capability("workspace.didChangeConfiguration.dynamicRegistration"):
        registration = {
            "id": _DID_CHANGE_CONFIGURATION,
            "method": _DID_CHANGE_CONFIGURATION,
            "registerOptions": {"section": "plagls"},
        }
        request = session.endpoint.send_request(
            "client/registerCapability", {"registrations": [registration]}
        )
        session.scheduler.start_task(request)


def _handle_use_references(session: LocalSession, params: TextDocumentIdentifier) -> None:
    if not (path := get_file_path(params.uri)):
        raise ResponseError(ErrorCode.INVALID_PARAMS, "uri must be a status's nearbyReferences.")
    if path.is_dir():  # a client repeats its stored answers, also for a deleted directory
        session.workspace.add_nearby_directory(path.parent)


def _handle_did_change_configuration(
    session: LocalSession, params: DidChangeConfigurationParams
) -> None:
    if isinstance(params.settings, dict) and "plagls" in params.settings:
        can_pull = session.get_client_capability("workspace.configuration")
        session.workspace.pushed_section = None if can_pull else params.settings["plagls"]
    session.workspace.request_reload()


def _handle_did_change_workspace_folders(
    session: LocalSession, params: DidChangeWorkspaceFoldersParams
) -> None:
    session.workspace.change_folders(
        added_uris=[folder.uri for folder in params.event.added],
        removed_uris=[folder.uri for folder in params.event.removed],
    )
    session.workspace.request_reload()
