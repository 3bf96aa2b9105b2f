"""Retrieval by subwords, and the language of each sentence that it searches."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.analysis.segmentation import analyze_text
from plagls.detection.semantic.sentences import split_sentences
from plagls.detection.semantic.subword_index import SubwordIndex

VOCABULARY_SIZE = 500
ENGLISH = "The owl waits in the barn until it is dark, and then it hunts over the fields. "
GERMAN = "Die Eule wartet in der Scheune, bis es dunkel ist, und jagt dann über den Feldern. "


def create_index(sentences):
    """Subword i + VOCABULARY_SIZE is the translation of subword i: their vectors are similar."""
    rng = np.random.default_rng(1)
    vectors = np.tile(rng.integers(-50, 51, (VOCABULARY_SIZE, 128), np.int8), (2, 1))
    vectors += rng.integers(-50, 51, vectors.shape, np.int8)
    encoder = SimpleNamespace(get_subword_vectors=vectors.__getitem__)
    return SubwordIndex(np.concatenate(sentences), np.array(list(map(len, sentences))), encoder)


def generate_sentences(count):
    rng = np.random.default_rng(count)
    return [np.sort(rng.choice(VOCABULARY_SIZE, 12, replace=False)) for _ in range(count)]


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(2, 1500))
def test_a_translation_ranks_its_source_first_unless_that_is_excluded(sentence_count):
    sentences = generate_sentences(sentence_count)
    index = create_index(sentences)
    query = sentences[-1] + VOCABULARY_SIZE
    is_included = np.ones(sentence_count, np.bool_)
    ranking = index.find_sentences(query, is_included, sentence_count + 600).tolist()
    assert ranking[0] == sentence_count - 1
    is_included[-1] = False
    assert index.find_sentences(query, is_included, 5).tolist() == ranking[1:6]


def test_a_ranking_does_not_depend_on_earlier_queries():
    sentences = generate_sentences(200)
    fresh_index, used_index = create_index(sentences), create_index(sentences)
    used_index.expand_subwords(np.arange(2 * VOCABULARY_SIZE))
    arguments = sentences[7] + VOCABULARY_SIZE, np.ones(200, np.bool_), 24
    expected = fresh_index.find_sentences(*arguments).tolist()
    assert used_index.find_sentences(*arguments).tolist() == expected


def test_each_part_of_a_bilingual_text_has_its_own_language():
    text = f"{ENGLISH * 8}Barn owls nest near farms. {GERMAN * 3}{ENGLISH}"
    languages = split_sentences(text, analyze_text(text)).detect_languages().tolist()
    assert languages[:8] + languages[9:] == ["en"] * 8 + ["de"] * 3 + ["en"]
