"""The options that several commands share, and their conversion to settings."""

import argparse
from pathlib import Path
from typing import get_args

from plagls.cli.argument_parser import BooleanOnceAction
from plagls.config import SearchMethod, Sensitivity, Settings, StyleMethod, load_settings

_OPTIONS: dict[str, dict[str, object]] = {
    "references": {
        "action": "append",
        "metavar": "PATH",
        "type": lambda path: str(Path(path).absolute()),
        "help": "a reference folder or file; may be repeated (default: references/)",
    },
    "method": {"choices": get_args(SearchMethod), "help": "how to search (default: pairs)"},
    "style": {
        "choices": get_args(StyleMethod),
        "help": "how to find style shifts (default: segments)",
    },
    "sensitivity": {
        "choices": get_args(Sensitivity),
        "help": "high misses less, and raises more false alarms (default: normal)",
    },
    "meaning": {
        "action": BooleanOnceAction,
        "help": "also find translated and thoroughly reworded passages; needs plagls[meaning]",
    },
}


def add_options(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add the options in `names` to `parser`, or all of them if `names` is empty."""
    for name in names or _OPTIONS:
        parser.add_argument(f"--{name}", **_OPTIONS[name])  # type: ignore[arg-type]


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster; needs plagls[cluster]"
    )


def parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("give a number from 0 to 65535")
    return int(text)


def resolve_settings(args: argparse.Namespace) -> Settings:
    """Return the settings of the working directory, overridden by the options in `args`."""
    overrides = {name: getattr(args, name, None) for name in _OPTIONS}
    return load_settings(Path.cwd()).apply_overrides(overrides, "the command line")
