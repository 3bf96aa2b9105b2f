"""A plagiarism checker that works like a spell checker. docs/checking.md describes this API."""

from importlib import import_module

from plagls.core.process_tuning import tune_process

TYPE_CHECKING = False  # importing `typing` would slow `plagls --help`
if TYPE_CHECKING:
    from plagls.api import Checker, Finding, PlaglsError, Result, Source

__all__ = ["Checker", "Finding", "PlaglsError", "Result", "Source"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'plagls' has no attribute {name!r}")
    tune_process()
    return getattr(import_module("plagls.api"), name)
