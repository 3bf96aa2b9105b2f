"""LSP structures, under the specification's names. Fields that plagls does not read are omitted."""

from enum import IntEnum
from typing import Any

import msgspec

type JsonObject = dict[str, Any]


class MessageType(IntEnum):
    ERROR = 1
    WARNING = 2
    INFO = 3


class LspStruct(msgspec.Struct, frozen=True, rename="camel"):
    pass


class Position(LspStruct, frozen=True, gc=False):
    line: int
    character: int


class Range(LspStruct, frozen=True, gc=False):
    start: Position
    end: Position


class Location(LspStruct, frozen=True):
    uri: str
    range: Range


class DiagnosticRelatedInformation(LspStruct, frozen=True):
    location: Location
    message: str


class Diagnostic(LspStruct, frozen=True, omit_defaults=True):
    range: Range
    severity: int
    code: str
    source: str
    message: str
    related_information: tuple[DiagnosticRelatedInformation, ...] = ()


class TextDocumentIdentifier(LspStruct, frozen=True):
    uri: str


class VersionedTextDocumentIdentifier(TextDocumentIdentifier, frozen=True):
    version: int | None = None


class TextDocumentItem(VersionedTextDocumentIdentifier, frozen=True, kw_only=True):
    text: str
    language_id: str = ""


class TextDocumentContentChangeEvent(LspStruct, frozen=True):
    text: str
    range: Range | None = None


class WorkspaceFolder(LspStruct, frozen=True):
    uri: str


class InitializeParams(LspStruct, frozen=True):
    capabilities: Any = None
    initialization_options: Any = None
    process_id: int | None = None
    root_uri: str | None = None
    workspace_folders: list[WorkspaceFolder] | None = None


class DidOpenTextDocumentParams(LspStruct, frozen=True):
    text_document: TextDocumentItem


class DidChangeTextDocumentParams(LspStruct, frozen=True):
    text_document: VersionedTextDocumentIdentifier
    content_changes: list[TextDocumentContentChangeEvent]


class TextDocumentParams(LspStruct, frozen=True):
    text_document: TextDocumentIdentifier


class TextDocumentPositionParams(TextDocumentParams, frozen=True):
    position: Position


class TextDocumentRangeParams(TextDocumentParams, frozen=True):
    range: Range


class CodeActionParams(TextDocumentRangeParams, frozen=True):
    context: Any = None


class ExecuteCommandParams(LspStruct, frozen=True):
    command: str
    arguments: list[Any] | None = None


class DidChangeConfigurationParams(LspStruct, frozen=True):
    settings: Any = None


class WorkspaceFoldersChangeEvent(LspStruct, frozen=True):
    added: tuple[WorkspaceFolder, ...] = ()
    removed: tuple[WorkspaceFolder, ...] = ()


class DidChangeWorkspaceFoldersParams(LspStruct, frozen=True):
    event: WorkspaceFoldersChangeEvent


class FileOperation(LspStruct, frozen=True):
    uri: str = ""  # of a FileDelete
    old_uri: str = ""  # of a FileRename
    new_uri: str = ""


class FileOperationParams(LspStruct, frozen=True):
    """DeleteFilesParams or RenameFilesParams."""

    files: list[FileOperation]


def get_nested(value: Any, dotted_path: str) -> Any:
    """Return the value at `dotted_path` in nested JSON objects, or None if it is absent."""
    for key in dotted_path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
