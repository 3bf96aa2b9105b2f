"""An argument parser that rejects blank and repeated values.

With argparse's defaults, `--student "$UNSET"` reads as an absent option, `Path("")` as the working
directory, and the last of two values silently wins.
"""

import argparse
from functools import wraps
from typing import Any, NoReturn

from plagls.reports.escaping import escape_controls


class _NonBlankAction(argparse.Action):
    """Rejects a blank value before `type` converts it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        convert = kwargs.get("type") or str

        @wraps(convert, updated=())  # argparse's errors use the converter's __name__
        def convert_non_blank(text: str) -> object:
            if not text.strip():
                raise argparse.ArgumentTypeError("must not be blank")
            return convert(text)

        kwargs["type"] = convert_non_blank
        super().__init__(*args, **kwargs)


class _StoreOnceAction(_NonBlankAction):
    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        parser.record_occurrence(self)
        setattr(namespace, self.dest, values)


class _AppendAction(_NonBlankAction):
    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        setattr(namespace, self.dest, [*(getattr(namespace, self.dest) or ()), values])


class BooleanOnceAction(argparse.BooleanOptionalAction):
    """Accepts one of `--name` and `--no-name`."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        parser.record_occurrence(self)
        super().__call__(parser, namespace, values, option_string)


class StrictParser(argparse.ArgumentParser):
    """Parses one command line. Its subparsers and argument groups apply the same rules."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seen_actions: set[argparse.Action] = set()
        self.register("action", None, _StoreOnceAction)
        self.register("action", "store", _StoreOnceAction)
        self.register("action", "append", _AppendAction)

    def record_occurrence(self, action: argparse.Action) -> None:
        """Raise `ArgumentError` if `action` has already occurred."""
        if action in self._seen_actions:
            raise argparse.ArgumentError(action, "must not be repeated")
        self._seen_actions.add(action)

    def error(self, message: str) -> NoReturn:
        super().error(escape_controls(message))
