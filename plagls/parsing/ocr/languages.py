"""Selects among Tesseract's installed languages. Each one that is enabled slows recognition."""

from collections.abc import Sequence

_ENGLISH = "eng"
_MAX_LANGUAGES_PER_SCRIPT = 2
# By the script names of Tesseract's `osd` model, in order of preference.
_LANGUAGES_BY_SCRIPT = {
    "Arabic": "ara fas urd",
    "Bengali": "ben",
    "Cyrillic": "rus ukr bul srp bel mkd kaz",
    "Devanagari": "hin mar nep",
    "Fraktur": "deu_latf frk",
    "Greek": "ell grc",
    "Han": "chi_sim chi_tra jpn",
    "Hangul": "kor",
    "Hebrew": "heb",
    "Hiragana": "jpn",
    "Japanese": "jpn",
    "Kannada": "kan",
    "Katakana": "jpn",
    "Korean": "kor",
    "Malayalam": "mal",
    "Tamil": "tam",
    "Telugu": "tel",
    "Thai": "tha",
}


def select_default_language(installed: Sequence[str]) -> str:
    return _ENGLISH if _ENGLISH in installed else installed[0]


def select_script_language(script: str, installed: Sequence[str]) -> str:
    """Return the `-l` value for an image in `script`."""
    matches = [code for code in _LANGUAGES_BY_SCRIPT.get(script, "").split() if code in installed]
    return "+".join(matches[:_MAX_LANGUAGES_PER_SCRIPT]) or select_default_language(installed)


def detect_text_language(text: str, installed: Sequence[str]) -> str | None:
    """Return the language of a first recognition `text`, if it is among `installed`."""
    if len(installed) < 2:
        return None
    import chardet
    from langcodes import Language

    tag = chardet.detect(text.encode("utf-8-sig"))["language"]
    if (
        tag
        and Language.get(tag).is_valid()
        and (code := Language.get(tag).to_alpha3()) in installed
    ):
        return code
    return None
