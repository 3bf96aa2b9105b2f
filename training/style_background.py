"""Fits the background n-gram model."""

from collections import defaultdict
from functools import cache

import numpy as np
from textblob.en import lexicon

from plagls.analysis.language_detection import get_stop_words
from plagls.analysis.tokenizer import hash_words
from plagls.analysis.word_frequencies import load_frequency_bands
from plagls.detection.baselines.zechner_intrinsic.feature_spaces import PENN_TAGS
from plagls.detection.stylometry import ngram_counts
from plagls.detection.stylometry.ngram_counts import BackgroundModel, compute_keys, count_ngrams
from plagls.detection.stylometry.preprocessing import AuthoredText
from training.style_splices import LabeledText

# A key is kept only if this fraction of authors use it, so that the model reveals no single text.
MIN_AUTHOR_RATIO_BY_KIND = {
    ngram_counts.WORD: 0.004,
    ngram_counts.NAME: 0.008,
    ngram_counts.STEM: 0.004,
}
DEFAULT_MIN_AUTHOR_RATIO = 0.009
# Per author; other genres have weight 1.
GENRE_WEIGHTS = {"papers": 4.0, "news": 4.0, "learners": 0.4, "pupils": 0.4}

AuthoredSample = tuple[LabeledText, AuthoredText]


@cache
def _build_lexicon_model() -> BackgroundModel:
    """Return a model with only the POS tags and shapes of English words, for shape n-grams."""
    stop_words = sorted(get_stop_words("en"))
    words = list(
        dict.fromkeys(
            [*stop_words, *(word for band in load_frequency_bands("en") for word in band)]
        )
    )
    tag_ids = {tag: ngram_counts.FIRST_TAG_SHAPE + n for n, tag in enumerate(PENN_TAGS.split())}
    tags = np.array([tag_ids.get(lexicon.get(word), 0) for word in words], np.uint8)
    shapes = tags.copy()
    shapes[: len(stop_words)] = ngram_counts.FIRST_WORD_SHAPE + np.arange(len(stop_words))
    keys = compute_keys(hash_words(words), ngram_counts.WORD)
    keys, tags, shapes = (np.insert(array[::-1], 0, 0) for array in (keys, tags, shapes))
    zeros = np.zeros(len(keys), np.float32)
    return BackgroundModel(keys, zeros, zeros, tags, shapes)


def fit_background(samples: list[AuthoredSample]) -> BackgroundModel:
    lexicon_model = _build_lexicon_model()
    keys_by_author = defaultdict(list)
    weighted_chunk_count = 0.0
    for text, authored in samples:
        weight = GENRE_WEIGHTS.get(text.genre, 1.0)
        keys_by_author[text.author, weight].append(count_ngrams(authored, lexicon_model).keys)
        weighted_chunk_count += weight * authored.chunk_count
    key_counts = [
        np.unique(np.concatenate(keys), return_counts=True) for keys in keys_by_author.values()
    ]
    weights = np.repeat(
        [weight for _, weight in keys_by_author], [len(keys) for keys, _ in key_counts]
    )
    keys, key_ids = np.unique(np.concatenate([keys for keys, _ in key_counts]), return_inverse=True)
    author_ratios = np.bincount(key_ids, weights) / sum(weight for _, weight in keys_by_author)
    chunk_ratios = (
        np.bincount(key_ids, weights * np.concatenate([n for _, n in key_counts]))
        / weighted_chunk_count
    )
    min_ratios = np.full(ngram_counts.KEY_KIND_MASK + 1, DEFAULT_MIN_AUTHOR_RATIO)
    min_ratios[list(MIN_AUTHOR_RATIO_BY_KIND)] = list(MIN_AUTHOR_RATIO_BY_KIND.values())
    kept = np.flatnonzero(author_ratios >= min_ratios[keys & ngram_counts.KEY_KIND_MASK])
    kept = kept[author_ratios[kept].argsort(kind="stable")]
    keys = np.insert(keys[kept], 0, 0)
    chunk_idf, author_idf = (
        np.insert(np.round(-4 * np.log2(ratios[kept])) / 4, 0, unknown_key_idf).astype(np.float32)
        for ratios, unknown_key_idf in ((chunk_ratios, 15), (author_ratios, 9))
    )
    lexicon_indices = lexicon_model.find_indices(keys)
    return BackgroundModel(
        keys,
        chunk_idf,
        author_idf,
        lexicon_model.pos_tags[lexicon_indices],
        lexicon_model.shapes[lexicon_indices],
    )
