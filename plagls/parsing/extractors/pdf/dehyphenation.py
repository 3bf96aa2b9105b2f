"""Repairs end-of-line hyphenation and ligatures, using the document's own vocabulary."""

import re
import unicodedata
from collections import Counter

from plagls.parsing.extractors.pdf.chars import LINE_END_HYPHEN
from plagls.parsing.extractors.pdf.garbled_text import UNMAPPED_CHAR
from plagls.parsing.extractors.pdf.mismapped_ligatures import infer_word_repairs, repair_words

_HYPHENATED_WORD = re.compile(rf"(?<!\w)(\w++)[{LINE_END_HYPHEN}\xad] ?(\w*+)")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures, and shaped Arabic
# In an automatically hyphenated text, at least this share of split words also occur unsplit.
_MIN_JOINABLE_RATIO = 0.25
# Common contexts of each ligature ("_"), for fonts that encode it without a Unicode mapping.
_LIGATURE_CONTEXTS = {
    "ffi": "e_cien su_cien di_cul o_ce o_cial tra_c",
    "ff": "e_ect di_eren a_ect e_ort su_er o_er",
    "fi": "_rst _eld _nd _gur de_ni de_ne signi_c speci_c scienti_c bene_t",
    "fl": "in_uen re_ect con_ict _ow _uid _exib",
    "ti": "a_on c_on c_ve a_ve par_c",
}


def _infer_ligatures(text: str) -> dict[int, str]:
    """Map each unmapped code point in `text` to the ligature that its contexts match most."""
    match_counts = Counter[tuple[str, str]]()
    for code in UNMAPPED_CHAR.finditer(text):
        context = (
            f"{text[max(0, code.start() - 7) : code.start()]}_{text[code.end() : code.end() + 4]}"
        )
        for letters, patterns in _LIGATURE_CONTEXTS.items():
            match_counts[code[0], letters] += any(
                pattern in context for pattern in patterns.split()
            )
    return {
        ord(code): letters
        for (code, letters), count in match_counts.most_common()[::-1]
        if count > 1
    }


class Dehyphenator:
    def __init__(self, document_text: str) -> None:
        self._ligatures = _infer_ligatures(document_text)
        self._word_repairs = infer_word_repairs(document_text)
        text = self._expand_ligatures(document_text).lower()
        # The patterns are slow, so each runs only on the tokens that it can match, or once on each.
        tokens = (
            text.replace(f"{LINE_END_HYPHEN} ", LINE_END_HYPHEN).replace("\xad ", "\xad").split()
        )
        broken_tokens = [token for token in tokens if LINE_END_HYPHEN in token or "\xad" in token]
        parts = _HYPHENATED_WORD.split(" ".join(broken_tokens))  # text, prefix, suffix, text, ...
        unsplit_text = " ".join([*set(tokens).difference(broken_tokens), *parts[::3]])
        self._vocabulary = set(re.findall(r"\w+(?:-\w+)?", unsplit_text))
        hyphenated_words = list(zip(parts[1::3], parts[2::3], strict=True))
        joinable_count = sum(
            prefix + suffix in self._vocabulary for prefix, suffix in hyphenated_words
        )
        self._is_hyphenated = joinable_count >= len(hyphenated_words) * _MIN_JOINABLE_RATIO

    def _expand_ligatures(self, text: str) -> str:
        if text.isascii() and text.isprintable() and not self._word_repairs:
            return text
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = repair_words(text, self._word_repairs)
        text = UNMAPPED_CHAR.sub(lambda code: self._ligatures.get(ord(code[0]), " "), text)
        return _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)

    def _is_compound(self, prefix: str, suffix: str) -> bool:
        if (prefix + suffix).lower() in self._vocabulary:
            return False
        if f"{prefix}-{suffix}".lower() in self._vocabulary or not suffix.isalpha():
            return True
        if suffix[0].isupper() and prefix[-1].islower():
            return True
        are_known_words = prefix.lower() in self._vocabulary, suffix.lower() in self._vocabulary
        return len(prefix) > 2 and (
            all(are_known_words) if self._is_hyphenated else any(are_known_words)
        )

    def repair_text(self, text: str) -> str:
        def join_word(word: re.Match[str]) -> str:
            prefix, suffix = word.groups()
            return f"{prefix}-{suffix}" if self._is_compound(prefix, suffix) else prefix + suffix

        text = self._expand_ligatures(text)
        if LINE_END_HYPHEN not in text and "\xad" not in text:
            return text
        return _HYPHENATED_WORD.sub(join_word, text).replace(LINE_END_HYPHEN, "-")
