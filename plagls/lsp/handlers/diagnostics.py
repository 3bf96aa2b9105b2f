"""`textDocument/diagnostic`: pull diagnostics."""

from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.session import ClientSession
from plagls.lsp.types import JsonObject, TextDocumentParams


async def handle_document_diagnostic(
    session: ClientSession, params: TextDocumentParams
) -> JsonObject:
    """Respond once the document is checked, and never for a version that has been superseded."""
    if document := session.get_document(params.text_document.uri):
        line_index = document.line_index
        await document.check_complete.wait()
    if not document or session.get_document(document.uri) is not document:
        return {"kind": "full", "items": []}
    if document.line_index is not line_index:
        data = {"retriggerRequest": True}
        raise ResponseError(ErrorCode.SERVER_CANCELLED, "The document changed.", data)
    return {"kind": "full", "items": document.last_check.diagnostics}
