"""Text document synchronization: documents that are opened, changed, closed, renamed or deleted."""

from dataclasses import replace
from pathlib import Path
from time import thread_time

from plagls.config import SETTINGS_FILE_NAME
from plagls.core.filesystem import get_cache_directory
from plagls.core.spans import Span, TextChange
from plagls.engine.ignore_file import IGNORE_FILE_NAME
from plagls.lsp.document import OpenDocument
from plagls.lsp.handlers.drafts import reload_draft
from plagls.lsp.handlers.suppressions import copy_renamed_entries
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.line_index import LineIndex
from plagls.lsp.session import ClientSession
from plagls.lsp.types import (
    DidChangeTextDocumentParams,
    DidOpenTextDocumentParams,
    FileOperationParams,
    MessageType,
    TextDocumentParams,
)
from plagls.lsp.uris import (
    DRAFT_SCHEME,
    NOTEBOOK_CELL_SCHEME,
    get_document_path,
    get_scheme_and_name,
    normalize_uri,
)
from plagls.parsing.registry import PLAIN_TEXT, Syntax, find_syntax


def handle_did_open(session: ClientSession, params: DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if previous_document := session.get_document(item.uri):
        session.close_document(previous_document)
    if len(session.documents) >= session.max_open_documents:
        message = f"At most {session.max_open_documents} documents can be open. Close some."
        raise ResponseError(ErrorCode.REQUEST_FAILED, message)
    scheme, name = get_scheme_and_name(item.uri)
    path = None if session.is_remote else get_document_path(item.uri)
    syntax = PLAIN_TEXT if scheme == DRAFT_SCHEME else find_syntax(name, item.language_id)
    empty_index = LineIndex.from_text("", session.position_encoding)
    document = OpenDocument(item.uri, path, syntax, empty_index, session.document_options)
    document.version = item.version
    if reason := _get_skip_reason(scheme, name, path, syntax):
        _exclude_document(document, reason)
    elif document.is_read_only:
        session.scheduler.start_task(reload_draft(session, document))
    elif _exceeds_size_limit(session, document, len(item.text)):
        _exclude_oversized_document(session, document)
    else:
        document.line_index = LineIndex.from_text(item.text, session.position_encoding)
    session.assign_folder(document)
    session.documents[normalize_uri(item.uri)] = document


async def handle_did_change(session: ClientSession, params: DidChangeTextDocumentParams) -> None:
    document = session.get_document(params.text_document.uri)
    if not document or not document.syntax:
        return
    if document.is_read_only:
        document.version = params.text_document.version
        session.scheduler.start_task(reload_draft(session, document))
        return
    # A new object even if nothing changes, because each version is published.
    line_index = replace(document.line_index)
    changes = []
    for event in params.content_changes:
        start_time = thread_time()
        span = line_index.get_span(event.range) if event.range else Span(0, len(line_index.text))
        line_index = line_index.replace_span(span, event.text)
        changes.append(TextChange(span.start, span.end, span.start + len(event.text)))
        # "Replace all" can send thousands of changes in one message.
        await session.cpu_quota.charge_cpu_time(thread_time() - start_time)
    if _exceeds_size_limit(session, document, len(line_index.text)):
        document.version = params.text_document.version
        _exclude_oversized_document(session, document)
        return
    document.update_text(line_index, params.text_document.version, changes)
    if document.is_removed:  # the edit shows that it is still in use
        document.is_removed = False
        session.assign_folder(document)


def handle_did_close(session: ClientSession, params: TextDocumentParams) -> None:
    if document := session.get_document(params.text_document.uri):
        session.close_document(document)


def handle_removed_files(session: ClientSession, params: FileOperationParams) -> None:
    """An editor may keep a renamed or deleted file's document open, but hidden, for minutes."""
    prefixes = tuple(normalize_uri(file.old_uri or file.uri) + "/" for file in params.files)
    for uri, document in session.documents.items():
        if (uri + "/").startswith(prefixes):
            document.is_removed = True
            session.assign_folder(document)


async def handle_renamed_files(session: ClientSession, params: FileOperationParams) -> None:
    handle_removed_files(session, params)
    await copy_renamed_entries(session, params)


def _get_skip_reason(scheme: str, name: str, path: Path | None, syntax: Syntax | None) -> str:
    is_part_of_file = path is not None and scheme in (DRAFT_SCHEME, NOTEBOOK_CELL_SCHEME)
    if scheme not in ("file", "untitled") and not is_part_of_file:
        return "Only files and untitled documents are checked."
    if name in (SETTINGS_FILE_NAME, IGNORE_FILE_NAME):
        return "plagls' own files are not checked."
    if path and path.resolve().is_relative_to(get_cache_directory().resolve()):
        return "This is the text of a reference."
    return "" if syntax else "This kind of file is not prose."


def _exclude_document(document: OpenDocument, reason: str) -> None:
    """Discard the text of `document`, and ignore its changes until it is opened again."""
    document.syntax = None
    document.skip_reason = reason
    empty_index = LineIndex.from_text("", document.line_index.encoding)
    document.update_text(empty_index, document.version, [])


def _exceeds_size_limit(session: ClientSession, document: OpenDocument, new_length: int) -> bool:
    lengths = (len(d.line_index.text) for d in session.documents.values() if d is not document)
    return sum(lengths) + new_length > session.max_total_chars


def _exclude_oversized_document(session: ClientSession, document: OpenDocument) -> None:
    reason = (
        f"The open documents are over the limit of {session.max_total_chars:,} characters. "
        "Close or split some, and open this one again."
    )
    _exclude_document(document, reason)
    session.show_message(MessageType.WARNING, reason)
