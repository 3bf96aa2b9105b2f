"""Messages for files that cannot be parsed. Each has the form "cause; remedy"."""

from plagls.parsing import file_type
from plagls.parsing.limits import MB

ENCRYPTED = "protected by a password; save a copy without one"
NOT_TEXT = "not text, though named as if it were; save it as UTF-8 text, or mend its extension"
NO_TEXT = "holds no text; if it should, save it again as PDF or text"
NO_PROSE = "holds no prose; it is empty, or all code and comments"
DAMAGED = "damaged or cut short; download or save it again"
EMPTY = "empty (0 bytes); download or save it again"

_REASONS_BY_EXTENSIONS = {
    ".wps .wpd": "an old word-processor format; save it as .docx",
    ".ppt .pps": "an old PowerPoint format; save it as .pptx",
    ".pages .key": "an Apple iWork file; export it as PDF",
    ".gdoc .gslides .url .webloc .lnk": "only a link to a document; download the document itself",
    ".zip .7z .rar .tar .gz .tgz": "an archive; unpack it first",
    ".heic .heif": "a HEIF photograph; export it as JPEG",
    ".mp3 .m4a .wav .mp4 .mov .mkv .webm": "a recording; save its transcript as text",
    ".xls .xlsx .ods .csv .tsv": "a spreadsheet; save any prose in it as text",
}


def format_size_limit_error(max_bytes: int, qualifier: str = "for a file of its kind") -> str:
    return f"over the limit of {max_bytes // MB} MB {qualifier}; split it into parts"


def describe_unsupported_format(extension: str) -> str:
    for extensions, reason in _REASONS_BY_EXTENSIONS.items():
        if extension in extensions.split():
            return reason
    return f"plagls does not read {extension} files; save it as PDF, .docx or text"


def describe_unsupported_container(actual_type: str, data: bytes) -> str:
    """Return the reason to reject `data` if no extractor reads `actual_type`, otherwise ""."""
    if actual_type == file_type.OLE_TYPE:
        if file_type.is_encrypted_office_file(data):
            return ENCRYPTED
        return "an old Office format, or damaged; open it and save it as .docx or .pptx"
    if actual_type == file_type.ZIP_TYPE:
        return describe_unsupported_format(actual_type)
    return ""


def describe_extraction_failure(data: bytes) -> str:
    """Return the probable reason why an extractor raised an exception for `data`."""
    actual_type = file_type.detect_text_type(data)
    if actual_type == ".html":
        return "really a web page, perhaps a sign-in page; download it again, or rename it to .html"
    if actual_type == ".txt":
        return "really plain text; change its extension to .txt"
    return DAMAGED
