from itertools import combinations, pairwise

import numpy as np
import pytest

from plagls.detection.stylometry.decoding import compute_chunk_log_odds, find_passages
from plagls.detection.stylometry.model import load_model
from plagls.detection.stylometry.ngram_counts import count_ngrams
from plagls.detection.stylometry.representation import KEY_GROUPS, compute_style_features
from plagls.detection.stylometry.windows import CandidateWindows, list_windows


@pytest.mark.parametrize("seed", range(10))
def test_posterior_equals_sum_over_all_segmentations(seed):
    rng = np.random.default_rng(seed)
    chunk_count = 7
    ranges = sorted(rng.permutation(list(combinations(range(chunk_count + 1), 2)))[:9].tolist())
    log_odds = rng.normal(0, 2, len(ranges))
    covered_odds, total_odds = np.zeros(chunk_count), 0
    for size in range(len(ranges) + 1):
        for indices in combinations(range(len(ranges)), size):
            if all(ranges[a][1] <= ranges[b][0] for a, b in pairwise(indices)):
                odds = np.exp(log_odds[list(indices)].sum())
                total_odds += odds
                for index in indices:
                    covered_odds[slice(*ranges[index])] += odds
    actual = compute_chunk_log_odds(CandidateWindows(*np.array(ranges).T), log_odds, chunk_count)
    assert 1 / (1 + np.exp(-actual)) == pytest.approx(covered_odds / total_odds, abs=1e-4)


def test_passages_are_limited_to_half_of_the_text():
    log_odds = np.array([5, 5, -9, 3, 3, -9, 4, 4, -9, -9.0])
    assert find_passages(log_odds, np.arange(11) * 50, 2) == [(0, 2), (6, 8)]


def test_gram_cosine_equals_cosine_of_dense_vectors(samples):
    model = load_model()
    representation = model.representation
    text = samples.extract_authored_text(samples.insert_passage(samples.column))
    ngrams = count_ngrams(text, model.background)
    row_ids = representation.row_ids[model.background.find_indices(ngrams.keys)]
    vectors = -np.outer(np.diff(text.chunk_bounds), representation.mean_vector)
    vectors[ngrams.chunk_ids, row_ids] += ngrams.counts * representation.key_weights[row_ids]
    directions = representation.subject_directions.astype(float)
    vectors -= vectors @ directions @ directions.T
    windows = list_windows(text, 0, text.chunk_count, 20)
    inside = np.stack([vectors[start:end].sum(0) for start, end in zip(*windows, strict=True)])
    outside = vectors.sum(0) - inside
    expected = (inside * outside).sum(1) / np.sqrt((inside**2).sum(1) * (outside**2).sum(1))
    bounds = text.chunk_bounds.astype(np.float32)
    features = compute_style_features(ngrams, model.background, representation, bounds, windows)
    assert features[:, len(KEY_GROUPS)] == pytest.approx(expected, abs=1e-3)
