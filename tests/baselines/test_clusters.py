import random
from pathlib import Path

import numpy as np
import pytest

from plagls import Checker
from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.config.search_baselines import ClusterSettings
from plagls.detection.baselines import bag_cache
from plagls.detection.baselines.clusters.detector import ClusterDetector
from plagls.detection.baselines.clusters.vectors import build_sentence_vectors
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from plagls.services.indexing import IndexManager

BEFORE = "Cold fog gathers over harbours."
COPIED = "Sediment settles behind weirs during droughts."
AFTER = "Herons stalk eels among reeds."
LAST = "Otters patrol muddy banks nightly."


@pytest.fixture
def find_passages(write_file):
    write_file("src/river.txt", f"{BEFORE} {COPIED} {AFTER} {LAST}")

    def find_passages(text, **options):
        checker = Checker.for_folders("src", method="clusters", style="off", clusters=options)
        return [finding.span.get_text(text) + "." for finding in checker.check_text(text).findings]

    return find_passages


def test_case_order_and_stop_words_do_not_matter_but_inflection_does(find_passages):
    shuffled = "In DROUGHTS it is behind the weirs that sediment settles."
    assert find_passages(shuffled) == [shuffled]
    assert find_passages("Sediments settled behind a weir in drought.") == []


def test_a_sentence_must_exceed_alpha(find_passages):
    three_of_four = "Herons stalk eels among boulders."
    assert find_passages(three_of_four, alpha=0.74) == [three_of_four]
    assert find_passages(three_of_four, alpha=0.75) == []


def test_neighbours_above_beta_are_added_in_both_directions_and_transitively(find_passages):
    text = f"Cold fog chills sailors. {COPIED} Herons stalk tiny frogs. Otters patrol wide lakes."
    assert find_passages(text, beta=0.4) == [text]
    assert find_passages(text, beta=0.5) == [COPIED]


def test_a_neighbour_must_match_the_neighbour_of_the_source_sentence(find_passages):
    assert find_passages(f"{COPIED} Otters patrol wide lakes.") == [COPIED]


def test_neighbours_do_not_extend_into_the_next_reference(find_passages, write_file):
    write_file("src/sea.txt", "Gulls follow trawlers homeward.")
    assert find_passages(f"{LAST} Gulls follow tractors inland.") == [LAST]


def test_only_consecutive_sentences_merge(find_passages):
    text = f"{COPIED} {BEFORE} Bakers knead dough. {LAST}"
    assert find_passages(text) == [f"{COPIED} {BEFORE}", LAST]


@pytest.fixture(scope="module")
def zipf_corpus(generate_sentences):
    """3,000 sentences whose words follow Zipf's law, as real ones do."""
    rng = random.Random(0)
    words = [w for s in generate_sentences(0, 2000) for w in s.split()[1:2]]
    weights = [1 / rank for rank in range(5, len(words) + 5)]
    text = " ".join(f"The {' '.join(rng.choices(words, weights, k=9))}." for _ in range(3000))
    index = IndexReader.from_documents({"/a.txt": ParsedDocument(MaskedText.from_plain_text(text))})
    return text, ClusterDetector(index, Settings(clusters=ClusterSettings(l=20, k=2)))


def test_the_clusters_are_balanced(zipf_corpus):
    sizes = zipf_corpus[1].clustering.cluster_sizes
    assert (len(sizes), sizes.sum()) == (20, 3000)
    assert sizes.min() > 0.5 * sizes.mean() and sizes.max() < 1.5 * sizes.mean()


@pytest.mark.parametrize("k", [1, 2, 40])
def test_a_query_takes_one_and_a_half_k_candidates_and_a_copy_is_among_them(zipf_corpus, k):
    text, detector = zipf_corpus
    queries, candidates = detector.clustering.find_candidates(
        build_sentence_vectors(analyze_text(text)).weights, k
    )
    assert set(np.bincount(queries)) == {k + k // 2}
    assert np.count_nonzero(queries == candidates) == 3000


def load_clustering(**options):
    clusters = ClusterSettings(**{"l": 5, "k": 2} | options)
    settings = Settings(root=str(Path.cwd()), references=("src",), clusters=clusters)
    manager = IndexManager(settings)
    manager.update()
    return ClusterDetector(manager.snapshot.index, settings).clustering


def test_a_new_reference_is_added_without_retraining(
    corpus, write_file, generate_sentences, monkeypatch
):
    before = load_clustering()
    analyzed_texts = []
    write_file("src/new.txt", new := " ".join(generate_sentences(50, 60)))
    monkeypatch.setattr(
        bag_cache, "analyze_text", lambda text: analyzed_texts.append(text) or analyze_text(text)
    )
    after = load_clustering()
    assert analyzed_texts == [new]
    np.testing.assert_array_equal(after.centroids.weights, before.centroids.weights)
    assert after.cluster_sizes.sum() == before.cluster_sizes.sum() + 60
    # Every cluster grows, although the new text shares no term with any centroid.
    np.testing.assert_array_less(before.cluster_sizes, after.cluster_sizes)
    queries, candidates = after.find_candidates(
        build_sentence_vectors(analyze_text(new)).weights, 2
    )
    assert np.count_nonzero(queries == candidates) == 60


def test_a_changed_l_or_a_much_larger_corpus_retrains_the_centroids(
    corpus, write_file, generate_sentences
):
    assert len(load_clustering().cluster_sizes) == 5
    assert len(load_clustering(l=50).cluster_sizes) == 9  # 180 sentences, at 20 or more per cluster
    write_file("src/new.txt", " ".join(generate_sentences(50, 200)))
    assert len(load_clustering(l=50).cluster_sizes) == 19


def test_a_replaced_corpus_retrains_the_centroids(corpus, write_file, generate_sentences):
    before = load_clustering().centroids.vocabulary
    for index, path in enumerate(Path("src").iterdir()):
        write_file(path, " ".join(generate_sentences(70 + index, 60)))
    assert np.isin(load_clustering().centroids.vocabulary, before).mean() < 0.1
