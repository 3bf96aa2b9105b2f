"""Weighs the wording that two students share against the wording of everyone else.

The unit is a bigram of word stems that only those two use. A bigram that `n` other owners use
anywhere in their work weighs 1 / (1 + n)², so a restated question counts for little.
"""

from collections.abc import Hashable, Mapping, Sequence
from enum import Enum, auto
from math import log2
from typing import NamedTuple

import numpy as np

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.segmentation import TokenSequence
from plagls.analysis.tokenizer import HashArray
from plagls.collusion.common_text import MIN_LONG_RUN_WORDS
from plagls.collusion.ngrams import OwnerCounts, hash_ngrams
from plagls.collusion.passage_context import (
    MIN_RING_WORDS,
    PerTokenMask,
    count_words,
    has_question_mark,
    is_most_of_file,
    is_opening,
    mark_unquoted,
)
from plagls.core.arrays import intersect_arrays, sort_distinct
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

# The threshold falls from 24 bigrams for a class of two, in which nothing can be discounted, to 8
# for a class of 30. It follows about the 99.5th percentile of an honest student's best pair, on
# half of ELLIPSE's prompts. docs/accuracy.md has the rate of false pairs.
_MIN_EVIDENCE_BIGRAMS = 6
_SMALL_CLASS_BIGRAMS = 18
# Each doubling beyond this adds one bigram, because a student has more partners to match by chance.
# Without it, 4 honest students are named in a class of 300.
_LARGE_CLASS_OWNERS = 32
_SMALL_CLASS_HALVING_OWNERS = 4
# Sufficient without any discount, because the members of a ring discount each other.
_MIN_UNWEIGHTED_BIGRAMS = MIN_RING_WORDS / 2
# Students who draw on one unknown text form many weak pairs, and a few strong ones by chance.
# On the first 30 essays of each PERSUADE prompt with a reading, a factor of 4 names 6 of 210
# students, and 6 names 2.
_WEAK_PAIR_FRACTION = 1 / 3  # of the threshold
_THRESHOLD_FACTOR_PER_WEAK_PAIR = 6  # for one weak pair per student
_MIN_UNKNOWN_SOURCE_FACTOR = 1.75
# Sufficient without shared wording. Two restatements of one question are paraphrases of each other,
# and are shorter. docs/accuracy.md has the results.
_MIN_PARAPHRASED_WORDS = 60


class SharedPassage(NamedTuple):
    """One side of a match."""

    text: MaskedText  # of the whole file
    file_tokens: TokenSequence
    span: Span


class SharedWording(NamedTuple):
    """What the two sides of a match have in common, outside excluded text."""

    bigrams: HashArray  # sorted and distinct
    unquoted_bigrams: HashArray  # those that neither side quotes
    words_per_token: float
    has_long_run: bool  # of MIN_LONG_RUN_WORDS, unless both sides quote it
    is_quoted_by_both: bool  # for the most part, with no long run outside the quotations
    is_opening_question: bool  # both files start with it, and it is short and has a question mark
    paraphrased_word_count: int = 0  # that the paraphrase detector traced to the other side
    is_paraphrase: bool = False  # no other detector found the match


class Decision(Enum):
    INDEPENDENT = auto()
    AMBIGUOUS = auto()  # a long run, which may be from a prompt or from an unknown reading
    REPORTED = auto()


class PairDecisions[Key](NamedTuple):
    by_pair: dict[Key, Decision]
    has_unknown_source: bool  # many students share wording that no reference explains


class PairWording(NamedTuple):
    # One list for each direction in which the pair was checked.
    directions: Sequence[Sequence[SharedWording]]
    owner_count: int = 2  # 1 if the files are identical, since those have one owner


def hash_bigrams(tokens: TokenSequence) -> HashArray:
    return hash_ngrams(tokens.prefix_stems, 2)


def find_shared_wording(
    query: SharedPassage, source: SharedPassage, is_counted: PerTokenMask
) -> SharedWording:
    """`is_counted` has one element for each token of `query.span`."""
    query_range = query.file_tokens.find_range(query.span)
    source_range = source.file_tokens.find_range(source.span)
    query_tokens = query.file_tokens[query_range]
    source_tokens = source.file_tokens[source_range]
    is_unquoted = mark_unquoted(query.text, query_tokens)
    is_source_unquoted = mark_unquoted(source.text, source_tokens)
    query_bigrams = hash_bigrams(query_tokens)
    source_bigrams = hash_bigrams(source_tokens)
    has_long_run = False
    for start, source_start, length in find_exact_runs(query_tokens.hashes, source_tokens.hashes):
        run = slice(start, start + length)
        mask = is_unquoted[run] | is_source_unquoted[source_start : source_start + length]
        if count_words(query_tokens[run], mask & is_counted[run]) >= MIN_LONG_RUN_WORDS:
            has_long_run = True
    word_count = count_words(query_tokens)
    is_mostly_quoted = all(2 * mask.sum() < len(mask) for mask in (is_unquoted, is_source_unquoted))
    return SharedWording(
        intersect_arrays(_select_bigrams(query_bigrams, is_counted), source_bigrams),
        intersect_arrays(
            _select_bigrams(query_bigrams, is_counted & is_unquoted),
            _select_bigrams(source_bigrams, is_source_unquoted),
        ),
        word_count / max(len(query_tokens), 1),
        has_long_run,
        is_quoted_by_both=is_mostly_quoted and not has_long_run,
        is_opening_question=(
            is_opening(max(query_range.start, source_range.start))
            and 0 < word_count < MIN_RING_WORDS
            and not is_most_of_file(len(query_tokens), len(query.file_tokens))
            and has_question_mark(query.text, query_tokens)
        ),
    )


def decide_pairs[Key: Hashable](
    pairs: Mapping[Key, PairWording], counts: OwnerCounts, student_count: int
) -> PairDecisions[Key]:
    """`counts` has the bigrams of every file in `pairs`, and of the rest of the class."""
    other_count = max(counts.owner_count - 2, 0)
    threshold = _MIN_EVIDENCE_BIGRAMS + _SMALL_CLASS_BIGRAMS / (
        1 + other_count / _SMALL_CLASS_HALVING_OWNERS
    )
    threshold += max(0, log2(counts.owner_count / _LARGE_CLASS_OWNERS))
    evidence = {key: _weigh_pair(pair, counts) for key, pair in pairs.items()}
    weak_count = sum(
        weights.with_quotations >= _WEAK_PAIR_FRACTION * threshold
        and not weights.exceeds_threshold(threshold, 1)
        and not weights.has_long_run
        for weights in evidence.values()
    )
    # One weak pair in a small class is no pattern.
    factor = 1 + _THRESHOLD_FACTOR_PER_WEAK_PAIR * max(weak_count - 1, 0) / student_count
    has_unknown_source = factor >= _MIN_UNKNOWN_SOURCE_FACTOR
    if has_unknown_source:  # independent paraphrases of that source are paraphrases of each other
        evidence = {
            key: _weigh_pair(_drop_paraphrases(pair), counts) for key, pair in pairs.items()
        }
    decisions = {}
    for key, weights in evidence.items():
        if weights.exceeds_threshold(threshold, factor) or (
            weights.has_long_run and not has_unknown_source
        ):
            decisions[key] = Decision.REPORTED
        elif any(wording.has_long_run for side in pairs[key].directions for wording in side):
            decisions[key] = Decision.AMBIGUOUS
        else:
            decisions[key] = Decision.INDEPENDENT
    return PairDecisions(decisions, has_unknown_source)


class _Evidence(NamedTuple):
    """The totals of one pair. The first three count bigrams."""

    weighted: float
    with_quotations: float
    unweighted: float
    has_long_run: bool
    paraphrased_word_count: int

    def exceeds_threshold(self, threshold: float, factor: float) -> bool:
        min_unweighted = min(factor * _MIN_UNWEIGHTED_BIGRAMS, MIN_RING_WORDS)
        return (
            self.weighted >= factor * threshold
            or self.unweighted >= min_unweighted
            or self.paraphrased_word_count >= factor * _MIN_PARAPHRASED_WORDS
        )


def _drop_paraphrases(pair: PairWording) -> PairWording:
    directions = [
        [w._replace(paraphrased_word_count=0) for w in direction if not w.is_paraphrase]
        for direction in pair.directions
    ]
    return pair._replace(directions=directions)


def _weigh_pair(pair: PairWording, counts: OwnerCounts) -> _Evidence:
    """Return the maximum of each total over the directions of `pair`."""

    def sum_weights(bigram_arrays: list[HashArray]) -> float:
        bigrams = _unite_bigrams(bigram_arrays)
        other_counts = np.maximum(counts.get_counts(bigrams) - pair.owner_count, 0)
        return float((1 / (1 + other_counts) ** 2).sum())

    best = _Evidence(0, 0, 0, False, 0)
    for direction in pair.directions:
        if not (wordings := [w for w in direction if not w.is_opening_question]):
            continue
        scale = max(wording.words_per_token for wording in wordings)
        copied = [w.bigrams for w in wordings if not w.is_quoted_by_both]
        copied_count = len(_unite_bigrams(copied)) if copied else 0
        paraphrased_count = sum(
            w.paraphrased_word_count for w in wordings if not w.is_quoted_by_both
        )
        best = _Evidence(
            max(best.weighted, scale * sum_weights([w.unquoted_bigrams for w in wordings])),
            max(best.with_quotations, scale * sum_weights([w.bigrams for w in wordings])),
            max(best.unweighted, scale * copied_count),
            best.has_long_run or any(wording.has_long_run for wording in wordings),
            max(best.paraphrased_word_count, paraphrased_count),
        )
    return best


def _unite_bigrams(arrays: list[HashArray]) -> HashArray:
    """Each of `arrays` is sorted and distinct, and so is the result."""
    return arrays[0] if len(arrays) == 1 else sort_distinct(np.concatenate(arrays))


def _select_bigrams(bigrams: HashArray, mask: PerTokenMask) -> HashArray:
    """Return the `bigrams` whose two tokens are both in `mask`."""
    return bigrams[mask[:-1] & mask[1:]]
