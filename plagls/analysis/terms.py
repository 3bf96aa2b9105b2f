"""Language-specific term properties: stem, surprisal, and whether a token is a stop word."""

import math
import threading
import unicodedata
import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
import Stemmer  # type: ignore[import-not-found]
from numpy.typing import NDArray

from plagls.analysis.char_folding import HOMOGLYPHS, LOWERCASE_GREEK_HOMOGLYPHS
from plagls.analysis.language_detection import get_stop_words
from plagls.analysis.segmentation import UNSPACED, TokenSequence
from plagls.analysis.tokenizer import MAX_FULLY_HASHED_BYTES
from plagls.analysis.word_frequencies import LANGUAGES_WITHOUT_FREQUENCIES, load_frequency_bands
from plagls.core.lines import get_code_points

_MAX_SURPRISAL_BITS = 21.0  # for a word that is rarer than one in a million
_NUMBER_SURPRISAL_BITS = (9.0, 12.0, 14.0)  # for one, two, and more digits
_UNSPACED_SURPRISAL_BITS = 8.0  # for a Chinese character or a Thai syllable
_STOP_WORD_SURPRISAL_BITS = 7.0  # for one that the frequency list lacks
# Any other word's surprisal is estimated from its length.
_BASE_SURPRISAL_BITS = 5
_UNLISTED_BITS_PER_CHAR = 3  # the frequency list lacks the word, so it is rare
_NO_LIST_BITS_PER_CHAR = 1.3  # the language has no list, so the word may be common
_MAX_CACHED_WORDS = 150_000
_HASH_CACHE_SLOTS = 1 << 17
_NON_LATIN_LANGUAGES = frozenset("ar bg el fa he hi hy ja ko ne ru sr ta th uk yi zh".split())  # noqa: SIM905
_HOMOGLYPHS_TO_LATIN = str.maketrans(
    {char: latin for char, latin in HOMOGLYPHS.items() if char != "ı"} | LOWERCASE_GREEK_HOMOGLYPHS
)


class TermArrays(NamedTuple):
    """Each array has shape (tokens,)."""

    stems: NDArray[np.int64]  # the CRC-32 of the Snowball stem
    surprisal_bits: NDArray[np.float64]  # -log2 of the word's frequency in general use
    is_content: NDArray[np.bool_]  # not a stop word


class Lexicon(dict[str, int]):
    """A cache from a token's text to its packed term, for one language.

    From the high bits down, a packed term has the stem's hash (32 bits), the surprisal in tenths
    of a bit (8 bits) and `is_content` (1 bit).
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self._stop_words = get_stop_words(language)
        self._band_by_word: dict[str, int] = {}
        self._bits_per_char = _NO_LIST_BITS_PER_CHAR
        if language not in LANGUAGES_WITHOUT_FREQUENCIES:
            bands = enumerate(load_frequency_bands(language))
            self._band_by_word = {word: band for band, words in bands for word in words}
            self._bits_per_char = _UNLISTED_BITS_PER_CHAR
        # Direct-mapped by token hash: a packed term, and its XOR with that hash. So a row that
        # another thread is writing reads as a miss.
        self._hash_cache = np.zeros((_HASH_CACHE_SLOTS, 2), np.int64)
        self._stemmer_lock = threading.Lock()  # a stemmer keeps state between calls
        try:
            self._stemmer = Stemmer.Stemmer(language, 0)
        except KeyError:  # Snowball has no algorithm for this language
            self._stemmer = None

    def normalize_word(self, token_text: str) -> str:
        """Return `token_text` case-folded, without homoglyphs, format characters or hyphenation."""
        word = token_text.casefold()
        if word.isascii() and word.isalnum():
            return word
        word = unicodedata.normalize("NFKC", word)
        word = "".join(char for char in word if unicodedata.category(char)[0] in "LMN")
        if self.language in _NON_LATIN_LANGUAGES:
            return word
        return word.translate(_HOMOGLYPHS_TO_LATIN)

    def is_listed_word(self, word: str) -> bool:
        """Return whether the normalized `word` is more frequent than one in a million."""
        return word in self._band_by_word or word in self._stop_words

    def stem_word(self, word: str) -> str:
        with self._stemmer_lock:
            return str(self._stemmer.stemWord(word)) if self._stemmer else word

    def _get_surprisal_bits(self, word: str) -> float:
        if word.isdigit():
            return _NUMBER_SURPRISAL_BITS[min(len(word), len(_NUMBER_SURPRISAL_BITS)) - 1]
        if word in self._band_by_word:
            return self._band_by_word[word] / 100 * math.log2(10)
        if word in self._stop_words:
            return _STOP_WORD_SURPRISAL_BITS
        return min(_MAX_SURPRISAL_BITS, _BASE_SURPRISAL_BITS + len(word) * self._bits_per_char)

    def __missing__(self, token_text: str) -> int:
        if len(self) > _MAX_CACHED_WORDS:
            self.clear()
        word = self.normalize_word(token_text)
        stem_hash = zlib.crc32(self.stem_word(word).encode())
        is_content = word not in self._stop_words
        packed = stem_hash << 9 | int(self._get_surprisal_bits(word) * 10) << 1 | is_content
        self[token_text] = packed
        return packed

    def get_terms(self, text: str, tokens: TokenSequence) -> TermArrays:
        """Return the term of each of `tokens`, whose offsets are in `text`."""
        hashes = tokens.hashes.view(np.int64)
        slots = hashes & _HASH_CACHE_SLOTS - 1
        packed, checks = self._hash_cache.take(slots, 0).T
        is_cacheable = _mark_plain_tokens(text, tokens)
        if (missed := np.flatnonzero((packed ^ checks != hashes) | ~is_cacheable)).size:
            spans = zip(tokens.starts[missed].tolist(), tokens.ends[missed].tolist(), strict=True)
            packed[missed] = [self[text[start:end]] for start, end in spans]
            missed = missed[is_cacheable[missed]]
            self._hash_cache[slots[missed], 0] = packed[missed]
            self._hash_cache[slots[missed], 1] = packed[missed] ^ hashes[missed]
        surprisal_bits = (packed >> 1 & 255) / 10
        surprisal_bits[tokens.flags & UNSPACED > 0] = _UNSPACED_SURPRISAL_BITS
        return TermArrays(packed >> 9, surprisal_bits, packed & 1 > 0)


def _mark_plain_tokens(text: str, tokens: TokenSequence) -> NDArray[np.bool_]:
    """Mark the tokens whose hash determines their normalized word: short ones, in ASCII."""
    is_plain = tokens.ends - tokens.starts <= MAX_FULLY_HASHED_BYTES
    if len(tokens) and not (text := text[tokens.starts[0] : tokens.ends[-1]]).isascii():
        offsets = np.flatnonzero(get_code_points(text) > 127) + tokens.starts[0]
        indices = tokens.ends.searchsorted(offsets, "right")
        is_plain[indices[tokens.starts[indices] <= offsets]] = False
    return is_plain


@cache
def get_lexicon(language: str) -> Lexicon:
    """Return the shared lexicon of `language`, which is a result of `detect_language`."""
    return Lexicon(language)
