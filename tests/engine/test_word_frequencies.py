"""plagls reads wordfreq's data files itself, so these tests compare it with wordfreq's API."""

import gzip
import json
import sys
from importlib.metadata import version

import msgspec
import pytest
import wordfreq
from engine.passages import COAST, TIDES
from engine.processes import run_process

from plagls.analysis.language_detection import STOP_WORDS_PATH, UNKNOWN_LANGUAGE
from plagls.analysis.word_frequencies import (
    LANGUAGES_WITHOUT_FREQUENCIES,
    WORDFREQ_LANGUAGE_CODES,
    WORDFREQ_VERSION,
    load_frequency_bands,
)

WORDFREQ_CODE_BY_LANGUAGE = {
    language: WORDFREQ_LANGUAGE_CODES.get(language, language)
    for language in json.loads(STOP_WORDS_PATH.read_bytes())["languages"]
}


def test_the_pinned_release_is_installed():
    assert version("wordfreq") == WORDFREQ_VERSION


def test_languages_without_frequencies_are_those_that_wordfreq_lacks():
    available_codes = wordfreq.available_languages("small")
    missing = {
        language
        for language, code in WORDFREQ_CODE_BY_LANGUAGE.items()
        if code not in available_codes
    }
    assert missing | {UNKNOWN_LANGUAGE} == LANGUAGES_WITHOUT_FREQUENCIES


def test_frequency_bands_equal_those_of_the_public_api():
    for language, code in WORDFREQ_CODE_BY_LANGUAGE.items():
        if language not in LANGUAGES_WITHOUT_FREQUENCIES:
            expected = wordfreq.get_frequency_list(code, "small")
            assert load_frequency_bands(language) == expected, language


@pytest.mark.parametrize(
    ("contents", "expected_reason"),
    [
        (None, "is missing or unreadable"),
        (b"not gzip", "is missing or unreadable"),
        (gzip.compress(msgspec.msgpack.encode([{"format": "cB", "version": 2}])), "header"),
    ],
    ids=["missing", "corrupt", "other-version"],
)
def test_an_unusable_frequency_list_fails_the_check(course, contents, expected_reason):
    course.add_reference("coast.txt", COAST)
    course.write_file("essay.txt", TIDES)
    # `python -m` puts the working directory first on the path, so this shadows the real package.
    course.write_file("wordfreq/__init__.py", "")
    if contents:
        course.write_file("wordfreq/data/small_en.msgpack.gz", contents)
    result = run_process([sys.executable, "-m", "plagls", "check", "essay.txt"])
    assert result.returncode == 2, result.stdout
    assert "Cannot load the word frequencies for language 'en'" in result.stderr
    assert expected_reason in result.stderr
