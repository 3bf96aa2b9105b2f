"""One client's capabilities, open documents, and the diagnostics and statuses sent to it."""

import asyncio
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from plagls.core.rate_limit import TokenBucket
from plagls.engine.suppressions import Suppressions
from plagls.lsp.document import DocumentCheck, DocumentOptions, OpenDocument
from plagls.lsp.jsonrpc import JsonRpcEndpoint, MessageHandler
from plagls.lsp.line_index import POSITION_ENCODINGS
from plagls.lsp.progress import WorkDoneProgressReporter
from plagls.lsp.status import (
    StatusParams,
    describe_scope,
    get_document_status,
    get_folder_errors,
    get_workspace_status,
    truncate_notices,
)
from plagls.lsp.types import InitializeParams, MessageType, get_nested
from plagls.lsp.uris import normalize_uri
from plagls.lsp.workspace_folder import FolderContext
from plagls.reports.escaping import sanitize_prose
from plagls.services.draft_loader import DraftLoader
from plagls.services.index_service import IndexService
from plagls.services.scheduler import CpuQuota, Scheduler

_PUBLISH_DIAGNOSTICS = "textDocument/publishDiagnostics"
_MAX_SHOWN_NOTICES = 3


def format_client_message(message: str) -> str:
    # VS Code renders [text](command:...) as a link, and a file name may have that form.
    return f"plagls: {sanitize_prose(message).replace('](', '] (')}"


class ClientSession:
    """The base of the stdio server's session and the TCP server's."""

    is_remote = False  # the client's URIs do not name this machine's files
    can_reindex = True
    debounce_seconds = 0.5
    max_open_documents = 10_000
    max_total_chars = 50_000_000  # of all open documents

    def __init__(
        self,
        write_bytes: Callable[[bytes], None],
        request_handlers: Mapping[str, MessageHandler],
        notification_handlers: Mapping[str, MessageHandler],
        scheduler: Scheduler,
        cpu_seconds: TokenBucket | None = None,
    ) -> None:
        self.endpoint = JsonRpcEndpoint(
            self, write_bytes, request_handlers, notification_handlers, self.is_remote
        )
        self.scheduler = scheduler
        self.cpu_quota = CpuQuota(scheduler, cpu_seconds)
        self.initialize_params = InitializeParams()
        self.documents: dict[str, OpenDocument] = {}  # by normalized URI
        self.folders: dict[Path | None, FolderContext] = {}
        self.client_suppressions = Suppressions()  # of the folder whose key is None
        self.draft_loader = DraftLoader(scheduler)
        self.configuration_loaded = asyncio.Event()
        self._revisions: dict[IndexService, int] = {}  # the last seen, of each service in use
        self._progress = WorkDoneProgressReporter(self.endpoint, scheduler)
        self._published_checks: dict[str, DocumentCheck] = {}
        self._sent_statuses: dict[str | None, StatusParams] = {}
        self._shown_messages: set[str] = set()

    def get_client_capability(self, dotted_path: str) -> Any:
        return get_nested(self.initialize_params.capabilities, dotted_path)

    def get_initialization_option(self, name: str) -> Any:
        return get_nested(self.initialize_params.initialization_options, name)

    @cached_property
    def position_encoding(self) -> str:
        offered = self.get_client_capability("general.positionEncodings")
        offered = offered if isinstance(offered, list) else []
        return next((name for name in offered if name in POSITION_ENCODINGS), "utf-16")

    @property
    def supports_code_action_literals(self) -> bool:
        capability = self.get_client_capability("textDocument.codeAction.codeActionLiteralSupport")
        return capability is not None

    @property
    def supports_diagnostic_refresh(self) -> bool:
        return bool(self.get_client_capability("workspace.diagnostics.refreshSupport"))

    @cached_property
    def uses_pull_diagnostics(self) -> bool:
        """Without refresh support, a client that pulls would miss the changes from a reindex."""
        can_pull = self.get_client_capability("textDocument.diagnostic") is not None
        accepts_push = self.get_client_capability("textDocument.publishDiagnostics") is not None
        return can_pull and (self.supports_diagnostic_refresh or not accepts_push)

    @cached_property
    def can_open_sources(self) -> bool:
        return not self.is_remote or bool(self.get_initialization_option("sourceText"))

    @cached_property
    def document_options(self) -> DocumentOptions:
        supports_related_information = any(
            self.get_client_capability(f"textDocument.{feature}.relatedInformation")
            for feature in ("publishDiagnostics", "diagnostic")
        )
        return DocumentOptions(
            self.scheduler,
            self.cpu_quota,
            self.cpu_quota.get_lane().worker,
            self.is_remote,
            self.debounce_seconds,
            supports_related_information and self.can_open_sources,
            self._publish_check,
        )

    def get_document(self, uri: str) -> OpenDocument | None:
        return self.documents.get(normalize_uri(uri))

    def show_message(self, message_type: MessageType, message: str) -> None:
        params = {"type": message_type, "message": format_client_message(message)}
        self.endpoint.send_notification("window/showMessage", params)

    def set_workspace_folders(self, folders: dict[Path | None, FolderContext]) -> None:
        """Subscribe to the index services of `folders`, and check every document again."""
        for service in self._revisions:
            service.listeners.discard(self._handle_index_change)
        self.folders = folders
        self.configuration_loaded.set()
        self._revisions = {f.index_service: f.index_service.revision for f in folders.values()}
        for folder in folders.values():
            folder.snapshot_handle.refresh_snapshot()
        for document in self.documents.values():
            self.assign_folder(document)
        for service in self._revisions:
            service.listeners.add(self._handle_index_change)
            self._handle_index_change(service)

    def find_folder(self, path: Path | None) -> FolderContext | None:
        """Return the innermost folder that contains `path`, or else the first."""
        ancestors = (path := path.resolve(), *path.parents) if path else ()
        containing_folders = (self.folders[p] for p in ancestors if p in self.folders)
        return next(containing_folders, None) or next(iter(self.folders.values()), None)

    def offer_references(self, status: StatusParams) -> None:
        """Called for a document whose status has `nearby_references`. Only a local session asks."""

    def assign_folder(self, document: OpenDocument) -> None:
        path = document.path
        document.folder = self.find_folder(path)
        if document.syntax:
            if document.is_removed:
                document.skip_reason = "The file was renamed or deleted."
            elif path and any(s.manager.is_reference_path(path) for s in self._revisions):
                document.skip_reason = "Files in a reference folder are not checked."
            else:
                document.skip_reason = ""
        document.request_check()

    def recheck_folder(self, folder: FolderContext) -> None:
        for document in self.documents.values():
            if document.folder is folder:
                document.request_check()

    def close_document(self, document: OpenDocument) -> None:
        document.close()
        del self.documents[normalize_uri(document.uri)]
        self._sent_statuses.pop(document.uri, None)
        previous = self._published_checks.pop(document.uri, None)
        was_published = previous and (previous.diagnostics or not document.skip_reason)
        if was_published and not self.uses_pull_diagnostics:
            params = {"uri": document.uri, "diagnostics": []}
            self.endpoint.send_notification(_PUBLISH_DIAGNOSTICS, params)

    def close_all_documents(self) -> None:
        for document in list(self.documents.values()):
            self.close_document(document)

    def close(self) -> None:
        self.endpoint.close()
        self.cpu_quota.leave_lane()
        self.close_all_documents()
        self.set_workspace_folders({})

    def _publish_check(self, document: OpenDocument) -> None:
        check = document.last_check
        previous = self._published_checks.get(document.uri)
        self._published_checks[document.uri] = check
        is_new_version = not previous or previous.line_index is not check.line_index
        has_changed = is_new_version or (previous and previous.diagnostics != check.diagnostics)
        if has_changed and (not document.skip_reason or (previous and previous.diagnostics)):
            if not self.uses_pull_diagnostics:
                params = {
                    "uri": document.uri,
                    "version": document.version,
                    "diagnostics": check.diagnostics,
                }
                self.endpoint.send_notification(_PUBLISH_DIAGNOSTICS, params)
            elif not is_new_version and self.supports_diagnostic_refresh:
                request = self.endpoint.send_request("workspace/diagnostic/refresh")
                self.scheduler.start_task(request)
        self._send_document_status(document)

    def _send_document_status(self, document: OpenDocument) -> None:
        if not document.folder:
            return
        status = get_document_status(document, document.folder)
        # A client shows the status of a binary draft, which it may have opened without being asked.
        has_error = document.last_check.error_message and not document.is_read_only
        if has_error and status != self._sent_statuses.get(document.uri):
            message = f"A document could not be checked. {status.message}"
            self.show_message(MessageType.ERROR, message)
        self._send_status(status)
        if status.nearby_references:
            self.offer_references(status)

    def _send_status(self, status: StatusParams) -> None:
        if status != self._sent_statuses.get(status.uri):
            self._sent_statuses[status.uri] = status
            if self.get_initialization_option("status"):
                self.endpoint.send_notification("plagls/status", status)

    def _handle_index_change(self, service: IndexService) -> None:
        if self._revisions[service] != service.revision:
            self._revisions[service] = service.revision
            refresh_snapshots = partial(self._refresh_snapshots, service)
            if self.is_remote and self.documents:
                lane = self.cpu_quota.get_lane()
                self.scheduler.start_task(lane.run_low_priority(refresh_snapshots))
            else:
                self.scheduler.start_task(refresh_snapshots())
        for document in self.documents.values():
            if document.check_complete.is_set():
                self._send_document_status(document)
        self._send_status(get_workspace_status(self.folders.values()))
        if self.get_client_capability("window.workDoneProgress") and self.can_reindex:
            self._progress.update_progress(service)
        self._show_new_messages()

    async def _refresh_snapshots(self, service: IndexService) -> None:
        """Switch to the latest snapshot of `service`, and wait until the documents are checked."""
        for folder in self.folders.values():
            if folder.index_service is service:
                folder.snapshot_handle.refresh_snapshot()
                self.recheck_folder(folder)
        if service in self._revisions:
            self._handle_index_change(service)
        for document in list(self.documents.values()):
            await document.check_complete.wait()

    def _show_new_messages(self) -> None:
        """Show each message once. A client that receives `plagls/status` is shown only errors."""
        messages: dict[str, MessageType] = {}
        for folder in self.folders.values():
            service = folder.index_service
            if not self.get_initialization_option("status"):
                notices = truncate_notices(service.notices, _MAX_SHOWN_NOTICES)
                messages |= dict.fromkeys(notices, MessageType.WARNING)
                if not service.is_indexing:
                    messages[f"Comparing with {describe_scope(service)}."] = MessageType.INFO
            messages |= dict.fromkeys(get_folder_errors(folder), MessageType.ERROR)
        for message, message_type in messages.items():
            if message not in self._shown_messages:
                self.show_message(message_type, message)
        if not any(service.is_indexing for service in self._revisions):
            self._shown_messages.clear()  # so that a resolved error is shown again if it recurs
        self._shown_messages.update(messages)
