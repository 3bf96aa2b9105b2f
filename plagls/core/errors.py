"""Errors, and descriptions of them that never contain document text."""

from typing import NamedTuple


class PlaglsError(Exception):
    """An operation failed. The message names the cause and the remedy, and quotes no document."""


class SkippedFile(NamedTuple):
    """A file that was not read. `reason` includes the remedy."""

    path: str
    reason: str


class RetryableSkippedFile(SkippedFile):
    """A failure that may not recur, such as a timeout or an I/O error. It is never cached."""


class TimedOutFile(RetryableSkippedFile):
    """A parser timeout. Each retry is slow, so an index limits their number."""


def describe_error(error: BaseException) -> str:
    """Return a message for the user, and log the stack of an unexpected `error`.

    The message of an unexpected exception may quote a document, so it is discarded.
    """
    if isinstance(error, PlaglsError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}."
    import logging
    import traceback

    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("plagls").error("%s, raised at:\n%s", type(error).__name__, frames)
    return f"Internal error in plagls ({type(error).__name__}). Please report it, with the log."
