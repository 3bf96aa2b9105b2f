import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.analysis.segmentation import analyze_text
from plagls.detection.semantic.sentences import split_sentences

CLEAN = "The moon drags two bulges of water around the planet every single day."


def get_sentence_texts(text):
    sentences = split_sentences(text, analyze_text(text))
    return [sentences.get_text(index) for index in range(len(sentences))]


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.replace("the planet", "the\r\nplanet"),
        CLEAN.replace("planet", "pla-\nnet"),
        CLEAN.replace("bulges", "  bul\u2060\u2060ges  "),
        CLEAN.replace("e", "\u0435").replace("n", "\u200bn"),
        CLEAN.replace("water", "wa\u00adter"),
    ],
)
def test_wrapping_and_obfuscation_are_normalized(variant):
    assert get_sentence_texts(variant) == [CLEAN]


def test_fragments_and_rows_of_numbers_are_excluded():
    assert get_sentence_texts(f"Results\n\nTrial 1 0.52 0.61 0.77 12\n\n{CLEAN} So there.") == [
        CLEAN
    ]


def test_unpunctuated_text_is_split_into_fragments():
    fragments = get_sentence_texts("tide " * 1000)
    assert sum(len(fragment.split()) for fragment in fragments) == 1000
    assert max(len(fragment.split()) for fragment in fragments) <= 70


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Tide ", "turns ", ". ", "\n", "潮", "7 ", "\ud800", "é" * 900])))
def test_sentences_are_always_encodable_and_bounded(parts):
    for text in get_sentence_texts("".join(parts)):
        assert len(text.encode()) < 10_000
