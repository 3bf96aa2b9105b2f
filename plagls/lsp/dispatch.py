"""The handler of each method that both the stdio server and the TCP server implement."""

from plagls.lsp.handlers import (
    code_actions,
    commands,
    definition,
    diagnostics,
    extensions,
    hover,
    lifecycle,
    reports,
    suppressions,
    text_sync,
)
from plagls.lsp.jsonrpc import MessageHandler
from plagls.lsp.suppression_store import DID_CHANGE_SUPPRESSIONS

REQUEST_HANDLERS: dict[str, MessageHandler] = {
    "shutdown": lifecycle.handle_shutdown,
    "textDocument/codeAction": code_actions.handle_code_action,
    "textDocument/definition": definition.handle_definition,
    "textDocument/diagnostic": diagnostics.handle_document_diagnostic,
    "textDocument/hover": hover.handle_hover,
    "workspace/executeCommand": commands.handle_execute_command,
    "plagls/comparison": extensions.handle_comparison,
    "plagls/findings": extensions.handle_findings,
    "plagls/report": reports.handle_report,
    "plagls/sourceText": extensions.handle_source_text,
}
NOTIFICATION_HANDLERS: dict[str, MessageHandler] = {
    "textDocument/didOpen": text_sync.handle_did_open,
    "textDocument/didChange": text_sync.handle_did_change,
    "textDocument/didClose": text_sync.handle_did_close,
    "workspace/didDeleteFiles": text_sync.handle_removed_files,
    "workspace/didRenameFiles": text_sync.handle_renamed_files,
    DID_CHANGE_SUPPRESSIONS: suppressions.handle_did_change_suppressions,
}
