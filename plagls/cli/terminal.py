"""Notices and progress, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.reports.escaping import escape_controls

_REDRAW_INTERVAL_SECONDS = 0.05


def print_notice(message: str) -> None:
    print(f"plagls: {escape_controls(message)}", file=sys.stderr)


def print_traceback(error: BaseException) -> None:
    """Print a traceback with its exception messages escaped, since they may contain file names."""
    import traceback

    for entry in traceback.format_exception(error):
        # Stack frames are indented, and are the only entries that span lines by design.
        lines = entry.splitlines() if entry.startswith("  ") else [entry.strip("\n")]
        print(*map(escape_controls, lines), sep="\n", file=sys.stderr)


@contextmanager
def show_progress(label: str) -> Iterator[ProgressCallback]:
    """Show a progress bar if stderr is a terminal, and erase it on exit."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    from rich import console, progress

    # `auto_refresh` would start a thread, and workers could then not be forked.
    bar = progress.Progress(
        console=console.Console(stderr=True), transient=True, auto_refresh=False
    )
    task_id = bar.add_task(label, total=None)
    next_redraw_time = 0.0

    def update_bar(completed: int, total: int) -> None:
        nonlocal next_redraw_time
        if time.monotonic() >= next_redraw_time:
            next_redraw_time = time.monotonic() + _REDRAW_INTERVAL_SECONDS
            bar.update(task_id, completed=completed, total=total, refresh=True)

    with bar:
        yield update_bar
