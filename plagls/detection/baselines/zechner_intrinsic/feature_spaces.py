"""The five feature spaces of Zechner et al. (2009), counted per sentence."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.word_frequencies import load_frequency_bands
from plagls.config.style_baseline import FEATURE_SPACES, FeatureSpace
from plagls.parsing.document import INLINE_MASK

PUNCTUATION = ".,?!:;()-"
PRONOUNS = """i you he she it we they me him her us them myself yourself himself herself itself
    ourselves yourselves themselves mine yours his hers its ours theirs my your our their"""
# The English stop list of the Snowball project (BSD licence), which the paper names.
SNOWBALL_STOP_WORDS = """
    a about above after again against all am an and any are aren't as at be because been
    before being below between both but by can't cannot could couldn't did didn't do does doesn't
    doing don't down during each few for from further had hadn't has hasn't have haven't having he
    he'd he'll he's her here here's hers herself him himself his how how's i i'd i'll i'm i've if
    in into is isn't it it's its itself let's me more most mustn't my myself no nor not of off on
    once only or other ought our ours ourselves out over own same shan't she she'd she'll she's
    should shouldn't so some such than that that's the their theirs them themselves then there
    there's these they they'd they'll they're they've this those through to too under until up
    very was wasn't we we'd we'll we're we've were weren't what what's when when's where where's
    which while who who's whom why why's with won't would wouldn't you you'd you'll you're you've
    your yours yourself yourselves"""
PENN_TAGS = """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM
    TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"""
_MAX_FREQUENCY_CLASS = 16  # for words that are not in wordfreq's list

_DIMENSIONS: dict[FeatureSpace, Sequence[str | int]] = {
    "frequency": range(_MAX_FREQUENCY_CLASS + 1),
    "punctuation": PUNCTUATION,
    "tags": PENN_TAGS.split(),
    "pronouns": PRONOUNS.split(),
    "stop-words": SNOWBALL_STOP_WORDS.split(),
}
_WORD_PATTERN = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_NORMALIZATION_TABLE = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', INLINE_MASK: None})

FeatureCounts = NDArray[np.int32]


@cache
def _load_frequency_classes() -> dict[str, int]:
    bands = [(index, band) for index, band in enumerate(load_frequency_bands("en")) if band]
    top_index = bands[0][0]
    return {
        word: int((index - top_index) / 100 * math.log2(10))
        for index, band in bands
        for word in band
    }


@cache
def _load_tagger() -> Callable[[str], list[str]]:
    # nltk takes over a second to import.
    from nltk.tokenize import NLTKWordTokenizer  # type: ignore[import-untyped]
    from textblob.en import parser  # type: ignore[import-untyped]

    tokenize = NLTKWordTokenizer().tokenize
    return lambda sentence: [tag for _, tag in parser.find_tags(tokenize(sentence))]


def _extract_items(space: FeatureSpace, sentence: str) -> Sequence[str | int]:
    if space == "punctuation":
        return sentence
    if space == "tags":
        return _load_tagger()(sentence)
    words = _WORD_PATTERN.findall(sentence.lower())
    if space == "frequency":
        return [_load_frequency_classes().get(word, _MAX_FREQUENCY_CLASS) for word in words]
    return [word.partition("'")[0] for word in words] if space == "pronouns" else words


class SentenceFeatureCounter:
    """Counts features per sentence, and caches the counts for the previous text."""

    def __init__(self, spaces: Sequence[FeatureSpace]) -> None:
        self._spaces = [space for space in FEATURE_SPACES if space in spaces]
        self._cache: dict[str, FeatureCounts] = {}

    def _count_sentence(self, sentence: str) -> FeatureCounts:
        normalized = " ".join(sentence.translate(_NORMALIZATION_TABLE).split())
        counts: list[int] = []
        for space in self._spaces:
            item_counts = Counter(_extract_items(space, normalized))
            counts += [item_counts.get(item, 0) for item in _DIMENSIONS[space]]
        return np.array(counts, np.int32)

    def count_features(self, sentences: Sequence[str]) -> dict[FeatureSpace, FeatureCounts]:
        """Return a (sentences, dimensions) array for each feature space."""
        cached = self._cache
        self._cache = cached = {
            s: cached[s] if s in cached else self._count_sentence(s) for s in sentences
        }
        split_indices = np.cumsum([len(_DIMENSIONS[space]) for space in self._spaces])[:-1]
        parts = np.split(
            np.stack([cached[sentence] for sentence in sentences]), split_indices, axis=1
        )
        return dict(zip(self._spaces, parts, strict=True))
