"""The command line. Each command is the module of its name, imported only when it runs."""

import argparse
import atexit
import gc
import io
import keyword
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from plagls.cli.argument_parser import StrictParser
from plagls.core.process_tuning import tune_process

COMMANDS = {
    "check": "check files or folders against the references",
    "serve": "run the language server",
    "web": "run the web app",
    "index": "bring a reference folder's index up to date",
    "status": "show the settings in force, and what is indexed",
    "style": "show how a document's style runs from start to end",
    "compare": "compare a class's submissions with each other",
    "import": "fill a reference folder from an LMS export",
    "sync": "fill a reference folder from Canvas or Moodle",
    "erase": "remove a student, an import or a term from a reference folder",
    "backup": "copy the web app's database and files",
    "align": "align pairs of documents, as in PAN's text-alignment task",
    "evaluate": "score detections against PAN truth",
    "sweep": "tabulate scores over a grid of parameters",
}
EXIT_FAILURE = 2


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = StrictParser(
        prog="plagls",
        description="A plagiarism checker that works like a spell checker.",
        epilog="Exit status: 0 with no warning, 1 with a warning, 2 if the job could not be done.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"plagls {name}: {summary}.")
        if name in arguments[:1]:
            module = import_module(f"plagls.cli.{name}{'_' if keyword.iskeyword(name) else ''}")
            module.add_arguments(command)
            options = {a.dest: a.option_strings[-1] for a in command._actions if a.option_strings}
            command.set_defaults(run=module.run, option_names=options)
    args = parser.parse_args(arguments)
    if args.version:
        print("plagls", import_module("importlib.metadata").version("plagls"))
        parser.exit()
    if not args.command:
        parser.error("name a command, as in `plagls check essay.md`")
    return args


def _validate_paths(args: argparse.Namespace) -> None:
    """Raise PlaglsError if a path option or environment variable has an unusable value."""
    from plagls.config.paths import validate_path

    values = {option: getattr(args, dest, None) for dest, option in args.option_names.items()}
    for variable in ("PLAGLS_CACHE_DIR", "SSL_CERT_FILE"):
        values[variable] = Path(os.environ.get(variable, ""))
    for name, value in values.items():
        if isinstance(value, Path):
            validate_path(name, str(value.absolute()))  # absolute, since `~` is literal here


def main(arguments: Sequence[str] | None = None) -> int:
    tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # skips the collection at exit, a tenth of a short run
    args = _parse_arguments(sys.argv[1:] if arguments is None else arguments)
    from plagls.cli.terminal import print_notice, print_traceback
    from plagls.core.errors import PlaglsError

    try:
        _validate_paths(args)
        status = int(args.run(args))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILURE
    except (PlaglsError, OSError) as error:
        print_notice(f"error: {error}")
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_FAILURE
    except Exception as error:
        # Python's own status for a crash is 1, which would read as "found a warning".
        print_traceback(error)
        return EXIT_FAILURE
    return status
