"""Word frequencies, from the data files of the pinned wordfreq release.

Importing wordfreq takes ten times as long as reading one list, and the first check in an editor
waits for it. So this module reads the files itself, and raises an error if one is missing or has
another format. tests/engine/test_word_frequencies.py compares the result with wordfreq's API.
"""

import gzip
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from plagls.analysis.language_detection import UNKNOWN_LANGUAGE
from plagls.core.errors import PlaglsError

WORDFREQ_VERSION = "3.1.1"  # as pinned in pyproject.toml
# Results of `detect_language` for which wordfreq has no list under that code.
LANGUAGES_WITHOUT_FREQUENCIES = frozenset(
    {UNKNOWN_LANGUAGE, "eo", "et", "eu", "ga", "hy", "ne", "st", "th", "yi"}
)
WORDFREQ_LANGUAGE_CODES = {"no": "nb", "sr": "sh"}  # where they differ from ours
_EXPECTED_HEADER = {"format": "cB", "version": 1}


def load_frequency_bands(language: str) -> list[list[str]]:
    """Return the words of `language` by band: band n has the frequency 10 ** (-n / 100).

    The list ends at one in a million. Raise PlaglsError if it cannot be read, and ValueError for
    one of LANGUAGES_WITHOUT_FREQUENCIES.
    """
    if language in LANGUAGES_WITHOUT_FREQUENCIES:
        raise ValueError(f"language={language!r} has no word frequency list")
    file_name = f"small_{WORDFREQ_LANGUAGE_CODES.get(language, language)}.msgpack.gz"
    path, contents = _read_data_file(file_name, language)
    if not isinstance(contents, list) or contents[:1] != [_EXPECTED_HEADER]:
        raise _create_load_error(language, f"{path} lacks the header {_EXPECTED_HEADER}")
    return contents[1:]


@cache
def load_simplified_chinese_table() -> dict[int, str]:
    """Return a `str.translate` table from traditional characters to those of the Chinese list."""
    path, contents = _read_data_file("_chinese_mapping.msgpack.gz", "zh")
    if not isinstance(contents, dict):
        raise _create_load_error("zh", f"{path} does not contain a map")
    return contents


def _read_data_file(file_name: str, language: str) -> tuple[Path, object]:
    package = find_spec("wordfreq")
    if package is None or package.origin is None:
        raise _create_load_error(language, "wordfreq is not installed")
    path = Path(package.origin).with_name("data") / file_name
    try:
        return path, msgspec.msgpack.decode(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise _create_load_error(language, f"{path} is missing or unreadable") from error


def _create_load_error(language: str, reason: str) -> PlaglsError:
    return PlaglsError(
        f"Cannot load the word frequencies for language {language!r}: {reason}. "
        f"Reinstall plagls, which requires wordfreq {WORDFREQ_VERSION}."
    )
