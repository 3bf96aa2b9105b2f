"""`initialize`, with the server's capabilities, and `shutdown`."""

from functools import cache
from importlib.metadata import version

from plagls.lsp.handlers.commands import COMMANDS
from plagls.lsp.jsonrpc import LifecycleState
from plagls.lsp.session import ClientSession
from plagls.lsp.types import InitializeParams, JsonObject

_INCREMENTAL_SYNC_KIND = 2


def handle_initialize(session: ClientSession, params: InitializeParams) -> JsonObject:
    session.initialize_params = params
    session.endpoint.state = LifecycleState.RUNNING
    all_files = {"filters": [{"scheme": "file", "pattern": {"glob": "**"}}]}
    workspace: JsonObject = {"fileOperations": {"didRename": all_files, "didDelete": all_files}}
    if not session.is_remote:
        workspace["workspaceFolders"] = {"supported": True, "changeNotifications": True}
    capabilities = {
        "positionEncoding": session.position_encoding,
        "textDocumentSync": {"openClose": True, "change": _INCREMENTAL_SYNC_KIND},
        "hoverProvider": True,
        "definitionProvider": True,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "executeCommandProvider": {"commands": COMMANDS},
        "workspace": workspace,
    }
    if not session.supports_code_action_literals:
        capabilities["codeActionProvider"] = True
    if session.uses_pull_diagnostics:
        capabilities["diagnosticProvider"] = {
            "identifier": "plagls",
            "interFileDependencies": False,
            "workspaceDiagnostics": False,
        }
    server_info = {"name": "plagls", "version": _get_server_version()}
    return {"capabilities": capabilities, "serverInfo": server_info}


def handle_shutdown(session: ClientSession, params: object) -> None:
    session.endpoint.state = LifecycleState.SHUT_DOWN
    session.close_all_documents()


@cache
def _get_server_version() -> str:
    return version("plagls")
