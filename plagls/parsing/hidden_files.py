"""Dot files that stand for a document, and so are reported as skipped instead of ignored."""

from pathlib import PurePath

from plagls.parsing.registry import get_rejection_reason, is_ignored_name

ICLOUD_REASON = "an iCloud placeholder without content; choose Download Now in Finder"
_DOT_FILE_REASON = "its name starts with a dot, which marks a hidden file; rename it"
_ICLOUD_SUFFIX = ".icloud"
_SIDECAR_PREFIXES = ("._", ".~", ".#")  # AppleDouble files, and editors' lock files


def get_icloud_target(name: str) -> str:
    """Return "essay.pdf" for the base name ".essay.pdf.icloud", and "" for any other file."""
    is_placeholder = name.startswith(".") and name.endswith(_ICLOUD_SUFFIX)
    return name[1 : -len(_ICLOUD_SUFFIX)] if is_placeholder else ""


def get_hidden_file_reason(name: str) -> str:
    """Return why the document with the base name `name` is skipped, or "" if it is no dot file."""
    if not name.startswith("."):
        return ""
    if get_icloud_target(name):
        return ICLOUD_REASON
    if name.startswith(_SIDECAR_PREFIXES) or not PurePath(name.lstrip(".")).suffix:
        return ""
    return "" if get_rejection_reason(name, 0) else _DOT_FILE_REASON


def is_ignored_submission_name(name: str) -> bool:
    return is_ignored_name(name) and not get_hidden_file_reason(name)
