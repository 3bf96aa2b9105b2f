"""The option `--output`, which unlike a shell's redirection cannot truncate an input."""

import argparse
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.core.filesystem import write_atomically
from plagls.lms.own_output import is_own_output


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write the report here, not to stdout"
    )


def list_settings_inputs(settings: Settings) -> list[Path]:
    return [*settings.reference_directories, *map(settings.resolve_path, settings.templates)]


@contextmanager
def redirect_output(path: Path | None, input_paths: Iterable[Path | None]) -> Iterator[None]:
    """Write stdout to `path` on exit, unless the block raises an exception or prints nothing.

    `input_paths` are the files and directories that the command reads.
    """
    if path is None:
        yield
        return
    _validate_output_path(path, filter(None, input_paths))
    buffer = io.BytesIO()
    with redirect_stdout(io.TextIOWrapper(buffer, "utf-8", "backslashreplace")) as stream:
        yield
        stream.flush()
        if data := buffer.getvalue():
            write_atomically(path.resolve(), data)


def _validate_output_path(path: Path, input_paths: Iterable[Path]) -> None:
    target = path.resolve()
    if not target.parent.is_dir():
        raise PlaglsError(f"--output {path}: the directory {target.parent} does not exist")
    if not path.exists():
        return
    if not path.is_file():
        raise PlaglsError(f"--output {path} is not a regular file; name a file")
    # A link in an input directory is read too, wherever it points.
    ancestry = (target, *target.parents, *path.parent.resolve().parents, path.parent)
    is_input = any(
        input_path.exists() and any(map(input_path.samefile, ancestry))
        for input_path in input_paths
    )
    if is_input and not is_own_output(str(path), path):
        raise PlaglsError(f"--output {path} is one of the files to read; name a new file")
