"""`textDocument/codeAction`: quick fixes that quote, cite or ignore a passage."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from plagls.attribution.fixes import create_fixes
from plagls.core.findings import Finding, Severity
from plagls.core.spans import Span
from plagls.engine.inline_suppressions import create_suppression_fix
from plagls.lsp.diagnostics import DiagnosticConverter
from plagls.lsp.document import OpenDocument
from plagls.lsp.handlers.commands import APPLY_EDIT_COMMAND
from plagls.lsp.handlers.suppressions import create_ignore_commands, create_restore_actions
from plagls.lsp.session import ClientSession
from plagls.lsp.types import CodeActionParams, JsonObject, get_nested
from plagls.lsp.workspace_edits import create_workspace_edit

_MAX_FINDINGS = 3  # a selection of the whole document would otherwise fill the menu


def handle_code_action(session: ClientSession, params: CodeActionParams) -> list[JsonObject]:
    document = session.get_document(params.text_document.uri)
    kinds = get_nested(params.context, "only")
    if not document or (isinstance(kinds, list) and kinds and "quickfix" not in kinds):
        return []
    selection = document.line_index.get_span(params.range)
    findings = document.get_findings_at(selection)
    actions = [
        action
        for finding, span in findings[:_MAX_FINDINGS]
        for action in _create_actions(session, document, finding, span)
        if "edit" not in action or not document.is_read_only
    ]
    actions += islice(create_restore_actions(document, selection), _MAX_FINDINGS)
    if session.supports_code_action_literals:
        return actions
    return [_convert_to_command(action) for action in actions]


def _create_actions(
    session: ClientSession, document: OpenDocument, finding: Finding, span: Span
) -> Iterator[JsonObject]:
    """Yield actions for the current text, if the passage at `span` has not changed since."""
    line_index = document.line_index
    if not document.syntax or span.get_text(line_index.text) != document.get_checked_text(finding):
        return
    finding = replace(finding, span=span)
    diagnostics = DiagnosticConverter().convert_findings([finding], line_index)

    def create_action(title: str, **fields: object) -> JsonObject:
        return {"title": title, "kind": "quickfix", "diagnostics": diagnostics, **fields}

    catalog = document.last_check.catalog
    for index, fix in enumerate(
        create_fixes(line_index.text, document.syntax.name, finding, catalog)
    ):
        action = create_action(fix.title, edit=create_workspace_edit(session, document, fix))
        if index == 0 and session.get_client_capability(
            "textDocument.codeAction.isPreferredSupport"
        ):
            action["isPreferred"] = True
        yield action
    for command in create_ignore_commands(document, finding, diagnostics[0].range):
        yield create_action(command["title"], command=command)
    if finding.severity is not Severity.HINT:
        fix = create_suppression_fix(line_index.text, document.syntax.name, span)
        yield create_action(fix.title, edit=create_workspace_edit(session, document, fix))


def _convert_to_command(action: JsonObject) -> JsonObject:
    command: JsonObject | None = action.get("command")
    if command:
        return command
    return {"title": action["title"], "command": APPLY_EDIT_COMMAND, "arguments": [action["edit"]]}
