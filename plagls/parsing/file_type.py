"""File type detection from content. A type is represented by its usual extension."""

import re
from codecs import BOM_UTF8

MAGIC_NUMBER_BYTES = 8
OLE_TYPE = ".ole"  # the container of legacy Office files, and of encrypted current ones
IMAGE_TYPE = ".png"  # represents every image format
ZIP_TYPE = ".zip"

_SAMPLE_SIZE = 20_000  # bytes or characters
_MAX_INVALID_CHAR_RATIO = 0.1

_MAGIC_NUMBERS = {
    OLE_TYPE: (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",),
    IMAGE_TYPE: (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"),
    ZIP_TYPE: (b"PK\x03\x04",),
    ".pdf": (b"%PDF-",),
    ".rtf": (b"{\\rtf",),
}
# An entry name or media type that is stored uncompressed in each zip-based format.
_ZIP_MARKERS = {
    ".epub": b"application/epub+zip",
    ".odt": b"opendocument.text",
    ".odp": b"opendocument.presentation",
    ".pptx": b"ppt/presentation.xml",
    ".docx": b"word/document.xml",
}


def has_magic_number(header: bytes) -> bool:
    return any(map(header.startswith, _MAGIC_NUMBERS.values()))


def _is_word_file(ole_data: bytes) -> bool:
    return "WordDocument".encode("utf-16-le") in ole_data


def is_html_saved_as_word(data: bytes, extension: str) -> bool:
    """Return whether `data` is HTML that was exported as .doc, and not a sign-in page."""
    return (
        extension == ".doc"
        and detect_text_type(data.removeprefix(BOM_UTF8)) == ".html"
        and not re.search(rb"(?i)<form\b|type=[\"']?password", data)
    )


def detect_binary_type(data: bytes, extension: str) -> str:
    """Return the type that the magic number of `data` indicates, or "" if it has none.

    `extension`, from the file name, decides between zip-based formats when `data` is ambiguous.
    """
    file_type = next((key for key, magic in _MAGIC_NUMBERS.items() if data.startswith(magic)), "")
    if file_type == OLE_TYPE and _is_word_file(data):
        return ".doc"
    if file_type != ZIP_TYPE:
        return file_type
    # A container has the markers of the documents that are embedded in it too.
    if extension in _ZIP_MARKERS and _ZIP_MARKERS[extension] in data:
        return extension
    # A truncated container may have lost its marker.
    fallback_type = extension if extension in _ZIP_MARKERS else ZIP_TYPE
    return next((key for key, marker in _ZIP_MARKERS.items() if marker in data), fallback_type)


def detect_text_type(data: bytes) -> str:
    """Return ".html" or ".txt" if the start of `data` resembles one of them, otherwise ""."""
    sample = data[:_SAMPLE_SIZE].lstrip().lower()
    if sample.startswith(b"<") and b"<html" in sample:
        return ".html"
    if sample and not sample.startswith((b"%pdf", b"{", b"pk")) and min(sample) >= ord("\t"):
        return ".txt"
    return ""


def is_encrypted_office_file(ole_data: bytes) -> bool:
    return "EncryptedPackage".encode("utf-16-le") in ole_data


def is_binary_content(text: str) -> bool:
    """Return whether `text` was decoded from binary data.

    Only NUL and undecodable bytes count, because real text has other control characters.
    """
    sample = text[:_SAMPLE_SIZE]
    invalid_char_count = sample.count("\0") + sample.count("\N{REPLACEMENT CHARACTER}")
    return invalid_char_count > len(sample) * _MAX_INVALID_CHAR_RATIO
