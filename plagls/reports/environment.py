"""The Jinja environment, stylesheet and script that static reports and the web app share."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from plagls.core.formatting import format_count, format_percent
from plagls.reports.coverage import format_result_line
from plagls.reports.paths import format_path
from plagls.reports.totals import DocumentTotal

_PACKAGE = "plagls.reports"
_STYLESHEET_NAMES = ("base.css", "views.css", "print.css")
_SCRIPT_NAMES = ("controls.js", "viewer.js")
_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")  # except tab and LF


def create_environment(*packages: str) -> Environment:
    """Return an environment that loads the `templates` of `packages`, and then the shared ones."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, _PACKAGE)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "format_count": format_count,
        "format_path": format_path,
        "format_percent": format_percent,
        "format_total": format_total,
        "format_time": format_time,
    }
    return environment


def format_total(total: DocumentTotal) -> str:
    return format_result_line(total.words, total.warning_count, total.similarity, total.coverage)


def format_time(unix_seconds: float) -> str:
    return f"{datetime.fromtimestamp(unix_seconds, UTC):%Y-%m-%d %H:%M} UTC"


def replace_control_characters(page: str) -> str:
    """Replace the characters that a terminal interprets, or that UTF-8 cannot encode."""
    return _CONTROL_OR_SURROGATE.sub("\N{REPLACEMENT CHARACTER}", page)


@cache
def read_stylesheet() -> str:
    return "".join(map(_read_asset, _STYLESHEET_NAMES))


@cache
def read_script() -> str:
    """Return the scripts, each in its own block scope. A static report needs them in ASCII."""
    return "".join(f"{{\n{_read_asset(name)}}}\n" for name in _SCRIPT_NAMES)


def _read_asset(name: str) -> str:
    return (files(_PACKAGE) / "assets" / name).read_text("utf-8")
