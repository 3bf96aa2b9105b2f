"""Progress reporting."""

from collections.abc import Callable

type ProgressCallback = Callable[[int, int], None]  # receives the completed and total amounts


def ignore_progress(completed: int, total: int) -> None:
    """A ProgressCallback that does nothing."""
