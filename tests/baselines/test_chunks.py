import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls import Checker
from plagls.analysis.language_detection import detect_language, get_stop_words
from plagls.analysis.segmentation import analyze_text
from plagls.config.search_baselines import ChunkSettings
from plagls.detection.baselines.chunks.chunking import build_chunk_sets, find_chunk_spans
from plagls.detection.baselines.chunks.dice import ChunkIndex

fast_settings = settings(derandomize=True, deadline=None, database=None, max_examples=60)
WORDS = "the of and is Moon moon tide ebb kelp reef surf dune gull brine".split()  # noqa: SIM905
texts = st.lists(
    st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", ", ", " \r\n\t"])), max_size=60
).map(lambda parts: "The " + "".join(word + space for word, space in parts))


@pytest.fixture
def find_passages(write_file):
    def find_passages(source, text, **options):
        write_file("src/source.txt", source)
        checker = Checker.for_folders("src", method="chunks", style="off", chunks=options)
        return [finding.span.get_text(text) for finding in checker.check_text(text).findings]

    return find_passages


@fast_settings
@given(texts, st.integers(20, 60))
def test_chunks_are_windows_on_the_collapsed_text_extended_to_a_space(text, size):
    remaining, expected = " ".join(text.split()), []
    while remaining:
        end = f"{remaining} ".find(" ", min(size, len(remaining)))
        expected.append(remaining[:end].split())
        remaining = remaining[end + 1 :]
    assert [
        text[start:end].split() for start, end in find_chunk_spans(text, size, False)
    ] == expected


@fast_settings
@given(texts, texts, st.sampled_from([0.2, 0.4, 0.5, 1.0]), st.booleans())
def test_the_sparse_product_equals_the_double_loop(query, source, threshold, overlap):
    def build_python_sets(text):
        stop_words = get_stop_words(detect_language(analyze_text(text).hashes))
        chunks = (text[start:end].lower() for start, end in find_chunk_spans(text, 20, overlap))
        return list(filter(None, (set(re.findall(r"\w+", chunk)) - stop_words for chunk in chunks)))

    def build_sparse_sets(text):
        return build_chunk_sets(
            text, analyze_text(text), ChunkSettings(size=20, overlap=overlap)
        ).weights

    expected = {
        (i, j, coefficient)
        for i, a in enumerate(build_python_sets(query))
        for j, b in enumerate(build_python_sets(source))
        if (coefficient := 2 * len(a & b) / (len(a) + len(b))) >= threshold
    }
    index = ChunkIndex(build_sparse_sets(source))
    # The small batch size makes several batches.
    batches = index.find_similar_pairs(build_sparse_sets(query), threshold, pairs_per_batch=30)
    assert {hit for batch in batches for hit in zip(*batch, strict=True)} == expected


def test_a_coefficient_of_exactly_the_threshold_counts(find_passages):
    source = "The moon, tide, kelp, reef and surf"
    assert find_passages(source, text := "The moon, tide, bread, milk and cheese") == [text]
    assert find_passages(source, "The moon, tide, bread, milk, jam and cheese") == []


# Each is a template made of its language's stop words.
EUROPARL = {
    "da": "Det er ikke {} og jeg har af {} til at være med på en {}",
    "de": "Das ist nicht {} und wir haben mit {} auf der {} für die",
    "el": "Το {} και η {} δεν είναι για την {} από τον",
    "en": "This is not {} and we have been with {} for the {}",
    "es": "El {} y los {} no son para una {} pero con las que",
    "fi": "Se ei ole {} ja hän on {} mutta kun että {} oli",
    "fr": "Ce ne sont pas les {} et nous avons des {} dans une {} pour",
    "it": "Il {} non è della {} che sono per gli {} con una",
    "nl": "Het is niet een {} en wij zijn van de {} voor dat {} op",
    "pt": "O {} não é uma {} e os {} são para que com do",
    "sv": "Det är inte {} och jag har för {} att till med på en {}",
}


@pytest.mark.parametrize("language", EUROPARL)
def test_each_languages_stop_words_are_excluded(find_passages, language):
    source = EUROPARL[language].format("kelp", "reef", "surf")
    assert detect_language(analyze_text(source).hashes) == language
    assert find_passages(source, EUROPARL[language].format("jam", "milk", "bread")) == []
    assert find_passages(source, "Surf reef kelp") == ["Surf reef kelp"]


@pytest.mark.parametrize(("gap", "expected_count"), [(282, 1), (281, 2)])
def test_cases_merge_across_less_than_the_gap(find_passages, gap, expected_count):
    first, second, between = (" ".join(f"{letter}{n:08}" for n in range(28)) for letter in "abc")
    source, text = f"{first} {second}", f"{first} {between} {second}"
    assert text.index(second) - len(first) == 281
    assert len(find_passages(source, text, size=279, gap=gap)) == expected_count


def test_cases_far_apart_in_the_source_are_not_merged(find_passages, generate_sentences):
    source = " ".join(generate_sentences(1, 100))
    chunks = [source[start:end] for start, end in find_chunk_spans(source, 250, False)]
    assert len(find_passages(source, f"{chunks[2]} {chunks[20]}")) == 2


def test_stemming_is_off_by_default(find_passages):
    source, text = "The glaciers carved the deep valleys", "A glacier carves a valley deeply"
    assert find_passages(source, text) == []
    assert find_passages(source, text, stemming=True) == [text]


def test_overlap_finds_a_copy_that_straddles_two_chunks(find_passages):
    words = [f"w{n:08}" for n in range(104)]
    source, text = " ".join(words), " ".join(words[13:39])
    assert find_passages(source, text, threshold=0.9) == []
    assert find_passages(source, text, threshold=0.9, overlap=True) == [text]


def test_a_text_without_spaces_is_still_chunked():
    spans = find_chunk_spans("潮" * 2000, 250, False)
    assert len(spans) > 4
    assert spans[1:, 0].tolist() == spans[:-1, 1].tolist()
