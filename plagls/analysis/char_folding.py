"""Character classes, and the folded bytes by which tokens are compared.

Folding removes case, accents and invisible characters, and maps a Cyrillic or Greek homoglyph to
the Latin letter that it resembles. Queries and sources are folded alike, so real Cyrillic and
Greek still match only themselves. Index fingerprints depend on every mapping here.
"""

import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CodePointArray = NDArray[np.uint8 | np.uint32]

SEPARATOR_BYTE = 32  # separates tokens in folded text

# Character classes, as bit flags. UNSPACED is a script that has no spaces between words.
UPPER, LOWER, DIGIT, LATIN, HOMOGLYPH, INVISIBLE, UNSPACED = (1 << bit for bit in range(7))
WHITESPACE, PERIOD, TERMINATOR, WIDE_TERMINATOR, COMMA, BRACKET, QUOTE, JOINER = (
    1 << bit for bit in range(7, 15)
)
_CLASSIFIED = 1 << 15

# Keyed by the lowercase letter, so that case still folds; some are homoglyphs only in uppercase.
# Unicode's confusables table cannot replace this one. It is case-sensitive (Cyrillic "Т" is "T",
# but "т" is not "t"), and it merges distinct letters of one alphabet (Greek "ο" and "σ").
HOMOGLYPHS = dict(
    zip(
        "авекмнорстухіјѕһԁԛԝӏαβεζηικμνορτυχϲɑɡı",
        "abekmhopctyxijshdqwlabezhikmnoptyxcagi",
        strict=True,
    )
)
# Greek letters that resemble a different Latin letter in lowercase than in uppercase.
LOWERCASE_GREEK_HOMOGLYPHS = {"ν": "v", "υ": "u", "η": "n", "γ": "y", "ω": "w"}
_ASCII_EQUIVALENTS = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"}  # NFKD has none
_PUNCTUATION_BY_CLASS = {
    PERIOD: ".",
    TERMINATOR: "!?…؟։۔‼⁇",
    WIDE_TERMINATOR: "。！？｡।॥።။។",
    COMMA: ",;:–—،؛、，；：",
    BRACKET: "()[]{}（）",
    QUOTE: "\"'‘’‚“”„«»‹›「」『』",
    JOINER: "-‐‑'’",
}
_IDEOGRAPHIC_NAME_PREFIXES = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC")
# Thai and Lao have no spaces, but these vowels mark syllable boundaries.
_SYLLABLE_INITIAL_VOWELS = "เแโใไເແໂໃໄ"
_SYLLABLE_FINAL_VOWELS = "ะาະາ"
_HYPHENS = (ord("-"), 0x2010, 0xAD)
_VOWEL_SIGN_RANGE = range(0x900, 0x1AB0)  # combining marks in this range are vowels, not accents
_HYPHENATION_LOOKAHEAD_CHARS = 12

# Indexed by code point, and filled on first use: up to four folded bytes, and the classes.
_folded_bytes_table = np.zeros(0x110000, np.dtype("<u4"))
_class_table = np.zeros(0x110000, np.uint16)


class FoldedText(NamedTuple):
    code_points: CodePointArray  # (characters,)
    folded_bytes: NDArray[np.uint8]  # (bytes,)
    char_offsets: NDArray[np.intp] | None  # (bytes,); None if each character folds to one byte

    @property
    def char_classes(self) -> NDArray[np.uint16]:
        return _class_table.take(self.code_points)


def _is_ideographic(char: str) -> bool:
    return unicodedata.name(char, "").startswith(_IDEOGRAPHIC_NAME_PREFIXES)


def _fold_char(char: str) -> bytes:
    """Return the folded bytes of `char`, which is already decomposed and case-folded."""
    code_point = ord(char)
    category = unicodedata.category(char)
    if category[0] == "M" and code_point not in _VOWEL_SIGN_RANGE:
        return b""
    if category == "Cf" or char in "\N{ARABIC TATWEEL}\u115f\u1160":
        return b""
    if category[0] not in "LMN" or char == "ʼ":
        return b" "
    if category == "Nd":
        return b"%d" % unicodedata.digit(char)
    if char.isascii():
        return char.encode()
    if latin := HOMOGLYPHS.get(char) or _ASCII_EQUIVALENTS.get(char):
        return latin.encode()
    if _is_ideographic(char):
        high_byte, low_byte = 128 | code_point >> 7 & 127, 128 | code_point & 127
        return bytes((SEPARATOR_BYTE, high_byte, low_byte, SEPARATOR_BYTE))
    folded = bytes((128 + code_point % 127,))
    if char in _SYLLABLE_INITIAL_VOWELS:
        return b" " + folded
    if char in _SYLLABLE_FINAL_VOWELS:
        return folded + b" "
    return folded


def _classify_char(char: str) -> tuple[bytes, int]:
    """Return the folded bytes and the class flags of `char`."""
    category = unicodedata.category(char)
    name = unicodedata.name(char, "")
    # Superscripts and symbols are footnote markers and the like, not part of a word.
    visible = " " if category[0] in "SPZ" or category == "No" else char
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", visible).casefold())
    base = decomposed[:1]
    membership = {
        UPPER: char.isupper(),
        LOWER: char.islower(),
        DIGIT: category == "Nd",
        LATIN: name.startswith("LATIN") and char not in "ɑɡ",
        HOMOGLYPH: char != "ı" and (base in HOMOGLYPHS or base in LOWERCASE_GREEK_HOMOGLYPHS),
        INVISIBLE: char in "\u200b\u200c\u200d\ufeff\u2061\u2062\u2063\u034f\u180e",
        UNSPACED: _is_ideographic(base or " ") or name.startswith(("THAI", "LAO")),
        WHITESPACE: char.isspace(),
    } | {flag: char in members for flag, members in _PUNCTUATION_BY_CLASS.items()}
    classes = _CLASSIFIED | sum(flag for flag, is_member in membership.items() if is_member)
    return b"".join(map(_fold_char, decomposed))[:4], classes


def _fill_tables(code_points: list[int]) -> None:
    for code_point in code_points:
        folded, classes = _classify_char(chr(code_point))
        _folded_bytes_table[code_point] = int.from_bytes(folded, "little")
        _class_table[code_point] = classes


_fill_tables(list(range(128)))
_ASCII_FOLD_TABLE = _folded_bytes_table[:256].astype(np.uint8).tobytes()


def fold_text(text: str) -> FoldedText:
    """Fold `text`. ASCII takes one `translate` call; only other characters need further work."""
    ascii_bytes = text.encode("ascii", "replace")
    folded = np.frombuffer(bytearray(ascii_bytes).translate(_ASCII_FOLD_TABLE), np.uint8)
    code_points: CodePointArray = np.frombuffer(ascii_bytes, np.uint8)
    non_ascii_offsets = np.empty(0, np.intp)
    packed_bytes = _folded_bytes_table[:0]
    if not text.isascii():
        code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        non_ascii_offsets = np.flatnonzero(code_points > 127)
        non_ascii = code_points[non_ascii_offsets]
        if not (classes := _class_table[non_ascii]).all():
            _fill_tables(list(set(non_ascii[classes == 0].tolist())))
        packed_bytes = _folded_bytes_table[non_ascii]
        folded[non_ascii_offsets] = packed_bytes
        _fold_lowercase_greek(text, code_points, folded, non_ascii_offsets, non_ascii)
    hyphenation_offsets = _find_hyphenation_offsets(code_points, folded)
    is_resized = (packed_bytes == 0) | (packed_bytes > 255)
    if not hyphenation_offsets.size and not is_resized.any():
        return FoldedText(code_points, folded, None)
    folded[hyphenation_offsets] = 0
    expanded = _expand_bytes(folded, non_ascii_offsets[is_resized], packed_bytes[is_resized])
    return FoldedText(code_points, *expanded)


def _fold_lowercase_greek(
    text: str,
    code_points: CodePointArray,
    folded: NDArray[np.uint8],
    non_ascii_offsets: NDArray[np.intp],
    non_ascii: CodePointArray,
) -> None:
    """Apply LOWERCASE_GREEK_HOMOGLYPHS to `folded`, in place, next to Latin letters only."""
    for greek, latin in LOWERCASE_GREEK_HOMOGLYPHS.items():
        if greek in text:
            offsets = non_ascii_offsets[non_ascii == ord(greek)]
            left_classes = _class_table[code_points.take(offsets - 1, mode="clip")]
            right_classes = _class_table[code_points.take(offsets + 1, mode="clip")]
            folded[offsets[(left_classes | right_classes) & LATIN > 0]] = ord(latin)


def _find_hyphenation_offsets(
    code_points: CodePointArray, folded: NDArray[np.uint8]
) -> NDArray[np.intp]:
    """Return the offsets of each hyphen, line break and indentation that splits a word."""
    line_breaks = (code_points[2:] <= 13).nonzero()[0] + 2
    previous = code_points[line_breaks - 1]
    is_hyphen = (previous == _HYPHENS[0]) | (previous == _HYPHENS[1]) | (previous == _HYPHENS[2])
    offsets: list[int] = []
    for offset in line_breaks[is_hyphen].tolist():
        window = code_points[offset : offset + _HYPHENATION_LOOKAHEAD_CHARS]
        lookahead = "".join(map(chr, window.tolist()))
        next_line = lookahead.removeprefix("\r").removeprefix("\n").lstrip(" \t")
        follows_word = folded[offset - 2] != SEPARATOR_BYTE
        if lookahead[0] in "\r\n" and next_line[:1].islower() and follows_word:
            offsets += range(offset - 1, offset + len(lookahead) - len(next_line))
    return np.array(offsets, np.intp)


def _expand_bytes(
    folded: NDArray[np.uint8], offsets: NDArray[np.intp], packed_bytes: NDArray[np.uint32]
) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Replace `folded[offsets]` with `packed_bytes`, 0 to 4 bytes each, and delete zero bytes.

    Return the bytes, and the character offset of each.
    """
    if not packed_bytes.any():
        char_offsets = np.flatnonzero(folded != 0)
        return folded[char_offsets], char_offsets
    widened = folded.astype("<u4")
    widened[offsets] = packed_bytes
    byte_indices = np.flatnonzero(widened.view(np.uint8) != 0)
    return widened.view(np.uint8)[byte_indices], byte_indices >> 2
