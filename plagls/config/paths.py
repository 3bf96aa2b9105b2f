"""Validation of paths from settings, options and environment variables."""

import errno
import os
from pathlib import Path

from plagls.core.errors import PlaglsError

_MAX_NAME_LENGTH = 255
_ERROR_CANT_RESOLVE_FILENAME = 1921  # the Windows equivalent of ELOOP


def validate_path(name: str, value: str, root: str = ".") -> None:
    """Raise PlaglsError, naming `name` and `value`, if no file can have the path `value`.

    A missing or unreadable file is valid here: its consumer reports that.
    """
    if reason := _find_path_error(value, root):
        raise PlaglsError(f"{name}: {value!r} is not a usable path ({reason}). Correct it.")


def _find_path_error(value: str, root: str) -> str | None:
    if "\0" in value:
        return "it contains a NUL character"
    try:
        path = Path(root, Path(value).expanduser())
        if any(len(part) > _MAX_NAME_LENGTH for part in path.parts):
            return os.strerror(errno.ENAMETOOLONG)
        path.stat()
    except RuntimeError:
        return f"there is no home directory for {Path(value).parts[0]}"
    except ValueError as error:
        return str(error)
    except OSError as error:
        if (
            error.errno in (errno.ELOOP, errno.ENAMETOOLONG)
            or getattr(error, "winerror", None) == _ERROR_CANT_RESOLVE_FILENAME
        ):
            return error.strerror
    return None
