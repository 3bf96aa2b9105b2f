"""A passage as words with their information content, in any script."""

from bisect import bisect_left
from dataclasses import dataclass

from plagls.analysis.segmentation import (
    AFTER_PUNCTUATION,
    CAPITALIZED,
    HAS_DIGIT,
    JOINED,
    PARAGRAPH_START,
    SENTENCE_START,
    UNSPACED,
    TokenSequence,
)
from plagls.analysis.terms import get_lexicon
from plagls.analysis.word_segmentation import SEGMENTABLE_TEXT, segment_words
from plagls.core.spans import Span

# The frequency lists of Chinese and Japanese also contain the particles and auxiliaries that their
# short stop-word lists lack. A word that is more frequent than 1 in 1,000 counts as one.
_MAX_SEGMENTED_STOP_WORD_BITS = 10.0
_STOP_WORD_WEIGHT = 0.5  # grammar largely predicts a stop word


@dataclass(slots=True)
class Word:
    """One token or, in Chinese and Japanese, the tokens of one dictionary word."""

    start: int  # offsets in the text
    end: int
    token_index: int  # of its first token
    stem: int | str
    bits: float  # its surprisal, weighted if it is a stop word
    is_content: bool
    flags: int  # of its first token

    @property
    def is_capitalized(self) -> bool:
        return bool(self.flags & CAPITALIZED)

    @property
    def has_digit(self) -> bool:
        return bool(self.flags & HAS_DIGIT)

    @property
    def is_joined(self) -> bool:
        return bool(self.flags & JOINED)

    @property
    def follows_punctuation(self) -> bool:
        return bool(self.flags & (AFTER_PUNCTUATION | SENTENCE_START))


def split_words(text: str, tokens: TokenSequence, language: str) -> list[Word]:
    """Return the words of `tokens`, whose offsets are in `text`."""
    terms = get_lexicon(language).get_terms(text, tokens)
    weighted_bits = terms.surprisal_bits.copy()
    weighted_bits[~terms.is_content] *= _STOP_WORD_WEIGHT
    words = list(
        map(
            Word,
            tokens.starts.tolist(),
            tokens.ends.tolist(),
            range(len(tokens)),
            terms.stems.tolist(),
            weighted_bits.tolist(),
            terms.is_content.tolist(),
            tokens.flags.tolist(),
            strict=True,
        )
    )
    if language in ("zh", "ja") and (tokens.flags & UNSPACED).any():
        return _merge_characters(text, words, language)
    return words


def _merge_characters(text: str, token_words: list[Word], language: str) -> list[Word]:
    """Replace the one-character words of `token_words` by dictionary words."""
    words = []
    character_runs: list[list[Word]] = []
    for word in token_words:
        if not SEGMENTABLE_TEXT.match(text, word.start):
            words.append(word)
        elif (
            character_runs
            and character_runs[-1][-1].token_index == word.token_index - 1
            and not word.follows_punctuation
        ):
            character_runs[-1].append(word)
        else:
            character_runs.append([word])
    for run in character_runs:
        index = 0
        run_text = "".join(text[character.start] for character in run)
        for char_count, stem, bits in segment_words(run_text, language):
            first, last = run[index], run[index + char_count - 1]
            is_content = bits > _MAX_SEGMENTED_STOP_WORD_BITS
            weighted_bits = bits if is_content else bits * _STOP_WORD_WEIGHT
            words.append(
                Word(
                    first.start,
                    last.end,
                    first.token_index,
                    stem,
                    weighted_bits,
                    is_content,
                    first.flags,
                )
            )
            index += char_count
    return sorted(words, key=lambda word: word.start)


def split_sentences(words: list[Word]) -> list[range]:
    """Return the index range of each sentence of `words`."""
    return _split_at_flag(words, SENTENCE_START)


def split_paragraphs(words: list[Word]) -> list[range]:
    """Return the index range of each paragraph of `words`."""
    return _split_at_flag(words, PARAGRAPH_START)


def _split_at_flag(words: list[Word], flag: int) -> list[range]:
    starts = [index for index, word in enumerate(words) if not index or word.flags & flag]
    return list(map(range, starts, [*starts[1:], len(words)], strict=True))


def find_word_range(words: list[Word], span: Span) -> range:
    """Return the index range of the `words` that start in `span`."""
    return range(*(bisect_left(words, offset, key=lambda word: word.start) for offset in span))
