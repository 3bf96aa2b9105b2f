"""Converts a quick fix to an LSP workspace edit."""

from pathlib import Path

from plagls.attribution.text_edits import CatalogAddition, QuickFix
from plagls.core.spans import Span
from plagls.lsp.document import OpenDocument
from plagls.lsp.line_index import LineIndex
from plagls.lsp.session import ClientSession
from plagls.lsp.types import JsonObject
from plagls.parsing.decoding import decode_text


def create_workspace_edit(
    session: ClientSession, document: OpenDocument, fix: QuickFix
) -> JsonObject:
    ranges = document.line_index.get_ranges([edit.span for edit in fix.edits])
    edits = [
        {"range": lsp_range, "newText": edit.text}
        for lsp_range, edit in zip(ranges, fix.edits, strict=True)
    ]
    changes = [(document.uri, document.version, edits)]
    if addition := fix.catalog_addition:
        changes.append((Path(addition.path).as_uri(), None, [_append_to_file(session, addition)]))
    if not session.get_client_capability("workspace.workspaceEdit.documentChanges"):
        return {"changes": {uri: edits for uri, _, edits in changes}}
    return {
        "documentChanges": [
            {"textDocument": {"uri": uri, "version": version}, "edits": edits}
            for uri, version, edits in changes
        ]
    }


def _append_to_file(session: ClientSession, addition: CatalogAddition) -> JsonObject:
    text = decode_text(Path(addition.path).read_bytes())
    end = LineIndex.from_text(text, session.position_encoding).get_range(Span(len(text), len(text)))
    return {"range": end, "newText": ("\n" if text.endswith("\n") else "\n\n") + addition.text}
