"""Word, PDF and other binary drafts, which a client opens as read-only `plagls-draft:` text."""

from plagls.core.errors import SkippedFile
from plagls.lsp.document import OpenDocument
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.line_index import LineIndex
from plagls.lsp.session import ClientSession
from plagls.lsp.types import JsonObject, TextDocumentIdentifier
from plagls.lsp.uris import DRAFT_SCHEME, get_document_path, get_scheme_and_name


async def handle_draft_text(session: ClientSession, params: TextDocumentIdentifier) -> JsonObject:
    """Return the file's current text, and check its document again if that is open."""
    path = get_document_path(params.uri)
    if not path or get_scheme_and_name(params.uri)[0] != DRAFT_SCHEME:
        raise ResponseError(ErrorCode.INVALID_PARAMS, f"uri must have the scheme {DRAFT_SCHEME}.")
    parsed = await session.draft_loader.load_draft(path)
    if document := session.get_document(params.uri):
        await reload_draft(session, document)
    return {"text": "" if isinstance(parsed, SkippedFile) else parsed.text.raw}


async def reload_draft(session: ClientSession, document: OpenDocument) -> None:
    """Take the text from the file. The client's copy lacks the masks and annotations."""
    if not document.path:
        return
    document.extraction = parsed = await session.draft_loader.load_draft(document.path)
    text = "" if isinstance(parsed, SkippedFile) else parsed.text.raw
    document.line_index = LineIndex.from_text(text, session.position_encoding)
    document.is_removed = False
    session.assign_folder(document)
