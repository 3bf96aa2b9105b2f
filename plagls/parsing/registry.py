"""Selects and runs the parser for a file. Each parser module is imported on first use."""

import json
import os
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from stat import S_ISREG
from types import ModuleType
from typing import NamedTuple

from plagls.core.errors import PlaglsError, RetryableSkippedFile, SkippedFile
from plagls.core.metadata import DocumentMetadata
from plagls.parsing import file_type, limits, rejections
from plagls.parsing.decoding import decode_text
from plagls.parsing.document import ParsedDocument
from plagls.parsing.incremental import BlockParser, parse_markup
from plagls.parsing.metadata_normalization import normalize_metadata
from plagls.parsing.ocr.status import DEFAULT_OCR_OPTIONS, OcrError, OcrOptions

_MAX_METADATA_SEARCH_CHARS = 50_000

# Maps each module name in `markup` to its extensions and LSP language ids. The VS Code extension's
# build imports the same file.
_MARKUP_FORMATS: dict[str, dict[str, list[str]]] = json.loads(
    Path(__file__).with_name("prose_extensions.json").read_bytes()
)
# The formats whose `parse_metadata` is in a module of its own.
_METADATA_MODULES = {"latex": "latex_metadata", "markdown": "markdown_metadata"}
# Maps each extension to a module name in `extractors`.
_EXTRACTOR_MODULES = {
    ".pdf": "pdf.extractor",
    ".docx": "docx",
    ".doc": "doc",
    ".vtt": "subtitles",
    ".srt": "subtitles",
    ".pptx": "pptx",
    ".odt": "opendocument",
    ".odp": "opendocument",
    ".rtf": "rtf",
    ".epub": "epub",
    ".ipynb": "notebook",
    ".png": "image",
}
_EXTENSION_ALIASES = {".docm": ".docx", ".dotx": ".docx", ".pptm": ".pptx", ".ppsx": ".pptx"}
_EXTENSION_ALIASES |= dict.fromkeys(
    (".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".gif", ".bmp", ".webp", ".avif", ".jp2"), ".png"
)
_SYNTAX_NAMES_BY_EXTENSION = {
    key: name for name, markup in _MARKUP_FORMATS.items() for key in markup["extensions"]
}
_SYNTAX_NAMES_BY_LANGUAGE_ID = {
    key: name for name, markup in _MARKUP_FORMATS.items() for key in markup["language_ids"]
}


class Syntax(NamedTuple):
    """A format that can be checked while it is edited."""

    name: str  # text, markdown, latex, html, rst or typst
    parse_block: BlockParser | None


PLAIN_TEXT = Syntax("text", None)


def _get_extension(name: str) -> str:
    extension = os.path.splitext(name)[1].lower().rstrip(".")  # noqa: PTH122 (pathlib is slow)
    return _EXTENSION_ALIASES.get(extension, extension)


@cache
def _import_markup_module(name: str) -> ModuleType:
    return import_module(f"plagls.parsing.markup.{name}")


def find_syntax(name: str, language_id: str = "") -> Syntax | None:
    """Look up the extension of `name`, then the LSP `language_id`. None means not prose."""
    syntax_name = _SYNTAX_NAMES_BY_EXTENSION.get(
        _get_extension(name)
    ) or _SYNTAX_NAMES_BY_LANGUAGE_ID.get(language_id.lower())
    return load_syntax(syntax_name) if syntax_name else None


def load_syntax(name: str) -> Syntax:
    """`name` is that of a Syntax."""
    if name == PLAIN_TEXT.name:
        return PLAIN_TEXT
    return Syntax(name, _import_markup_module(name).parse_block)


def is_text_format(name: str) -> bool:
    """Return whether `name` has a readable format other than an image, which may have no text."""
    is_image = _EXTRACTOR_MODULES.get(_get_extension(name)) == "image"
    return not is_image and not get_rejection_reason(name, 0)


def needs_worker(name: str) -> bool:
    """Return whether the parser for `name` could hang or crash, and so needs a subprocess."""
    return _get_extension(name) in _EXTRACTOR_MODULES


def has_binary_header(content: Path | bytes) -> bool:
    """Return whether `content` has a magic number, and so needs a subprocess whatever its name."""
    if isinstance(content, Path):
        try:
            if not content.is_file():  # reading a pipe could block indefinitely
                return False
            with content.open("rb", buffering=0) as file:
                content = file.read(file_type.MAGIC_NUMBER_BYTES)
        except OSError:
            return False  # `parse_file` reports the error
    return file_type.has_magic_number(content)


def is_ignored_name(name: str) -> bool:
    """Return whether `name` is a hidden, system, backup or lock file, to be skipped silently."""
    is_system_file = name.lower() in ("__macosx", "thumbs.db", "desktop.ini", "icon\r")
    is_backup = name.endswith("~") or (name.startswith("#") and name.endswith("#"))
    return is_system_file or is_backup or name.startswith((".", "~$"))


def get_rejection_reason(name: str, size: int) -> str:
    """Return the reason not to open a file with this `name` and `size` in bytes, or ""."""
    extension = _get_extension(name)
    syntax_name = _SYNTAX_NAMES_BY_EXTENSION.get(extension or ".txt")
    if extension in _EXTRACTOR_MODULES:
        max_bytes = limits.MAX_BINARY_BYTES
    elif syntax_name:
        max_bytes = (
            limits.MAX_TEXT_BYTES if syntax_name == PLAIN_TEXT.name else limits.MAX_MARKUP_BYTES
        )
    else:
        return rejections.describe_unsupported_format(extension)
    return rejections.format_size_limit_error(max_bytes) if size > max_bytes else ""


def _run_extractor(name: str, extension: str, data: bytes, ocr: OcrOptions) -> ParsedDocument:
    from plagls.parsing.ocr.session import OcrSession

    if not data:
        raise PlaglsError(rejections.EMPTY)
    extractor = import_module(f"plagls.parsing.extractors.{_EXTRACTOR_MODULES[extension]}")
    try:
        session = OcrSession(data, ocr.mode, partial(ocr.on_progress, name))
        document = session.run_extractor(extractor.extract_document)
    except PlaglsError:
        raise
    except MemoryError:
        raise PlaglsError(
            rejections.format_size_limit_error(limits.MAX_WORKER_MEMORY_BYTES, "of memory")
        ) from None
    except Exception as error:  # the libraries raise undocumented exceptions for malformed files
        raise PlaglsError(rejections.describe_extraction_failure(data)) from error
    if not document.text.raw.strip():
        raise PlaglsError(rejections.NO_TEXT)
    return replace(document, metadata=normalize_metadata(document.metadata))


def parse_document(name: str, data: bytes, ocr: OcrOptions = DEFAULT_OCR_OPTIONS) -> ParsedDocument:
    """Parse `data` in this process. Raise `PlaglsError`, with the cause and remedy, on failure."""
    extension = _get_extension(name)
    actual_type = file_type.detect_binary_type(data, extension)
    reason = get_rejection_reason(name, len(data))
    if reason := reason or rejections.describe_unsupported_container(actual_type, data):
        raise PlaglsError(reason)
    if file_type.is_html_saved_as_word(data, extension):
        return replace(parse_document(f"{name}.html", data), is_extracted=True)
    extension = actual_type or extension
    if extension in _EXTRACTOR_MODULES:
        return _run_extractor(name, extension, data, ocr)
    syntax = find_syntax(name) or PLAIN_TEXT
    text = decode_text(data)
    if file_type.is_binary_content(text):
        raise PlaglsError(rejections.NOT_TEXT)
    masked_text = parse_markup(text, syntax.parse_block)
    metadata = DocumentMetadata()
    if syntax is not PLAIN_TEXT:
        prefix = text[:_MAX_METADATA_SEARCH_CHARS].replace("\r\n", "\n").replace("\r", "\n")
        module = _import_markup_module(_METADATA_MODULES.get(syntax.name, syntax.name))
        metadata = normalize_metadata(module.parse_metadata(prefix))
    is_blank = not masked_text.masked or masked_text.masked.isspace()
    return ParsedDocument(masked_text, metadata, notice=rejections.NO_PROSE if is_blank else "")


def parse_file(
    name: str, content: Path | bytes, ocr: OcrOptions = DEFAULT_OCR_OPTIONS
) -> ParsedDocument | SkippedFile:
    """Parse `content` in this process. An I/O error gives a `RetryableSkippedFile`."""
    try:
        if isinstance(content, Path):
            file_stat = content.stat()
            if not S_ISREG(file_stat.st_mode):  # reading a pipe could block indefinitely
                raise PlaglsError("not a regular file; save its text to one")
            if reason := get_rejection_reason(name, file_stat.st_size):
                raise PlaglsError(reason)
            content = content.read_bytes()
        return parse_document(name, content, ocr)
    except OcrError as error:
        return error.to_skipped_file(name)
    except PlaglsError as error:
        return SkippedFile(name, str(error))
    except OSError as error:
        reason = f"{error.strerror}; check that it is there and that you may read it"
        return RetryableSkippedFile(name, reason)
