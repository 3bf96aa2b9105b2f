"""Finds Tesseract, and names the command that installs it."""

import os
import platform
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_EXECUTABLE_VARIABLE = "PLAGLS_TESSERACT"
# An editor that is started from the Dock does not have these on its PATH.
_MACOS_DIRECTORIES = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")
# The Windows installer does not change PATH.
_WINDOWS_DIRECTORIES = (
    r"%ProgramFiles%\Tesseract-OCR",
    r"%ProgramFiles(x86)%\Tesseract-OCR",
    r"%LOCALAPPDATA%\Programs\Tesseract-OCR",
    r"%LOCALAPPDATA%\Tesseract-OCR",
)
_INSTALL_COMMANDS = {  # by sys.platform, or by an ID of os-release(5)
    "win32": "winget install UB-Mannheim.TesseractOCR",
    "darwin": "brew install tesseract",
    "debian": "sudo apt install tesseract-ocr",
    "ubuntu": "sudo apt install tesseract-ocr",
    "fedora": "sudo dnf install tesseract",
    "arch": "sudo pacman -S tesseract tesseract-data-eng",
    "suse": "sudo zypper install tesseract-ocr",
    "alpine": "sudo apk add tesseract-ocr tesseract-ocr-data-eng",
}
_FALLBACK_INSTALL_COMMAND = "conda install -c conda-forge tesseract"


def find_tesseract() -> str | None:
    """Return the path of the executable, or None. PLAGLS_TESSERACT overrides the search."""
    if override := os.environ.get(_EXECUTABLE_VARIABLE):
        return shutil.which(Path(override).absolute())
    directories = [*os.get_exec_path(), str(Path(sys.executable).parent)]
    name = "tesseract"
    if sys.platform == "win32":
        directories += map(os.path.expandvars, _WINDOWS_DIRECTORIES)
        name += ".exe"
    elif sys.platform == "darwin":
        directories += _MACOS_DIRECTORIES
    # Absolute paths only: the working directory may contain students' files.
    paths = (Path(directory, name) for directory in directories)
    return next((str(path) for path in paths if path.is_absolute() and shutil.which(path)), None)


def get_install_command() -> str:
    platform_ids = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        platform_ids += [release["ID"], *release.get("ID_LIKE", "").split()]
    commands = (_INSTALL_COMMANDS[key] for key in platform_ids if key in _INSTALL_COMMANDS)
    return next(commands, _FALLBACK_INSTALL_COMMAND)
