"""Detects legal citations, which stand in the text without brackets (Bluebook, OSCOLA)."""

import re
from collections.abc import Iterator

from plagls.core.metadata import YEAR_PATTERN
from plagls.core.spans import Span

_MAX_PREFIX_CHARS = 300  # of the parties, or the authors and the title
_MAX_ABBREVIATION_CHARS = 6
_PINPOINT = r"(?:,?\ (?:at\ )?(?:¶\ ?)?\d{1,5}(?:[-–]\d{1,5})?(?:\ n\.\ ?\d+)?|\ \[\d+\]){0,4}+"
_COURT_AND_YEAR = rf"\ \([^()]{{0,60}}{YEAR_PATTERN}\)"
# Each alternative starts with a rare character, so that a search skips most text.
_CORE = re.compile(
    rf"""\d(?<!\d\d)\d{{0,3}}\ (?:[A-Z][\w'’]{{0,12}}\.\ ?|&\ ){{1,6}}(?:\d(?:d|th|st)\ )?
        (?:at\ |§+\ ?)?\d[\w.()]*?(?=[\s,;]|\.(?:\s|\Z)){_PINPOINT}(?:{_COURT_AND_YEAR})?
    |\d(?<!\d\d)\d{{0,3}}\ (?:[A-Z][\w'’.]*+\ |(?:of|and|the|&)\ ){{1,8}}\d{{1,5}}{_PINPOINT}
        {_COURT_AND_YEAR}
    |\d(?<=[^\W\d]\s\d)\d{{0,3}}(?:[-–]\d+)?{_COURT_AND_YEAR}(?=\.)
    |\[{YEAR_PATTERN}\]\ (?:\d\ )?[A-Z][A-Za-z]{{1,5}}(?:\ [A-Z][a-z]{{1,4}})?\ \d{{1,5}}{_PINPOINT}
    |I(?<=[.”"’?!]\sI)(?:d|bid)\.(?=\ at\ |\ §|\s+[A-Z]|\s*\Z|\s*\n)(?:\ §\ ?\d+)?{_PINPOINT}
    |s(?<=\ss)upra(?:\ note\ \d+)?,?\ at\ \d+{_PINPOINT}""".replace("\\ ", r"(?:\s{1,12}+)"),
    re.X,
)
_CONNECTORS = frozenset(
    "v v. vs. of the and & in re ex rel. for on a an to et al. also generally e.g., see cf.".split()  # noqa: SIM905
)


def find_legal_spans(text: str) -> Iterator[Span]:
    """Yield each citation with its parties, or its authors and title."""
    for core in _CORE.finditer(text):
        start = _find_start(text, core.start())
        is_book = core[0][0].isdigit() and not re.search(r"\d\s+[A-Z]", core[0].partition("(")[0])
        if not is_book or "," in text[start : core.start()]:
            yield Span(start, core.end())


def _find_start(text: str, offset: int) -> int:
    """Return the start of the capitalized words before `offset`, within the sentence."""
    window_start = max(0, offset - _MAX_PREFIX_CHARS)
    start = offset
    for word in reversed(list(re.finditer(r"\S+", text[window_start:offset]))):
        content = word[0].strip("\u2060")
        if text.count("\n", window_start + word.end(), offset) > 2 or not content:
            break
        if content not in _CONNECTORS:
            is_sentence_end = content.endswith(tuple('”"’?!')) or (
                content.endswith(".") and len(content) > _MAX_ABBREVIATION_CHARS
            )
            if is_sentence_end or content[0].islower():
                break
            start = window_start + word.start()
    return start
