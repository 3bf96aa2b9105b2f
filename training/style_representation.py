"""Fits the style representation by contrastive learning, with the subject controlled.

A passage must be closer to other texts by its author than to other authors' on the same subject.
"""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy

from plagls.detection.stylometry import ngram_counts as kinds
from plagls.detection.stylometry import representation
from plagls.detection.stylometry.ngram_counts import BackgroundModel, count_ngrams
from plagls.detection.stylometry.representation import StyleRepresentation
from training.style_background import AuthoredSample

MAX_AUTHOR_IDF_BITS = 5.25  # of a key that gets a weight
PASSAGE_CHUNKS = 7
# Passages per text, and the share of the batches.
GENRE_SAMPLING = {
    "papers": (10, 6),
    "news": (2, 2),
    "novels": (2, 1),
    "learners": (1, 1),
    "pupils": (1, 1),
}
TEXT_WEIGHTS = {"papers": 3.0, "news": 0.7, "novels": 1.0}  # in the keys' statistics
DEFAULT_TEXT_WEIGHT = 0.4
SAME_TEXT_PROBABILITY = 0.3  # of keeping a pair whose author has no other text
MIN_SUBJECT_TEXTS = 6
STEP_COUNT = 300
BATCH_SIZE = 32
LEARNING_RATE = 0.02
KEY_WEIGHT_PENALTY = 1e-3  # on each key's own log-weight
SUBJECT_DIRECTION_COUNT = 12


class _Pairs(NamedTuple):
    """Passages on one subject, each with other text by its author. Rates are per token."""

    genre: str
    authors: np.ndarray  # (pairs,)
    passage_rates: sparse.csr_array  # (pairs, keys)
    context_rates: sparse.csr_array


def _count_keys(
    sample: AuthoredSample, background: BackgroundModel, row_ids: np.ndarray
) -> sparse.csr_array:
    """Return (chunks, rows) counts. Column 0, which no key has, holds the chunk's token count."""
    _, authored = sample
    keys, chunk_ids, counts = count_ngrams(authored, background)
    columns = row_ids[background.find_indices(keys)]
    known = columns > 0
    values = np.r_[counts[known], np.diff(authored.chunk_bounds)].astype(np.float32)
    coordinates = (
        np.r_[chunk_ids[known], np.arange(authored.chunk_count)].astype(np.int32),
        np.r_[columns[known], np.zeros(authored.chunk_count)].astype(np.int32),
    )
    return sparse.csr_array((values, coordinates), (authored.chunk_count, int(row_ids.max()) + 1))


def _convert_to_rates(counts: list[np.ndarray]) -> sparse.csr_array:
    return sparse.vstack([sparse.csr_array(row[None, 1:] / row[0]) for row in counts], "csr")


def _sample_pairs(
    samples: list[AuthoredSample], counts: list[sparse.csr_array], rng: random.Random
) -> list[_Pairs]:
    indices_by_author, indices_by_subject = defaultdict(list), defaultdict(list)
    for index, (text, _) in enumerate(samples):
        if text.genre in GENRE_SAMPLING:
            indices_by_author[text.author].append(index)
            indices_by_subject[text.genre, text.subject].append(index)
    groups = []
    for (genre, _), indices in indices_by_subject.items():
        authors, passages, contexts = [], [], []
        for index in indices * GENRE_SAMPLING[genre][0]:
            text, authored = samples[index]
            others = [other for other in indices_by_author[text.author] if other != index]
            if not others and genre == "papers" and rng.random() > SAME_TEXT_PROBABILITY:
                continue
            if not (size := min(PASSAGE_CHUNKS, authored.chunk_count // (1 if others else 3))):
                continue
            start = rng.randint(0, authored.chunk_count - size)
            authors.append(text.author)
            passages.append(counts[index][start : start + size].sum(0))
            if others:
                others = rng.sample(others, min(len(others), 3 if genre == "news" else 1))
                contexts.append(sum(counts[other].sum(0) for other in others))
            else:
                contexts.append(counts[index].sum(0) - passages[-1])
        if len(set(authors)) > 1:
            rates = map(_convert_to_rates, (passages, contexts))
            groups.append(_Pairs(genre, np.array(authors), *rates))
    return groups


def _measure_keys(
    samples: list[AuthoredSample], counts: list[sparse.csr_array]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the keys' mean rates, (keys, 4) statistics, and (subjects, keys) deviations."""
    totals = [matrix.sum(0) for matrix in counts]
    rates = _convert_to_rates(totals)
    weights = np.array([TEXT_WEIGHTS.get(text.genre, DEFAULT_TEXT_WEIGHT) for text, _ in samples])
    weights /= weights.sum()
    mean_rates = rates.T @ weights + 1e-7
    subjects = np.array([text.genre + text.subject for text, _ in samples])
    masks = [subjects == subject for subject in np.unique(subjects)]
    deviations = np.stack(
        [
            (rates[mask].mean(0) - mean_rates) * np.sqrt(weights[mask].sum())
            for mask in masks
            if mask.sum() >= MIN_SUBJECT_TEXTS
        ]
    )
    poisson_variance = mean_rates * (weights @ [1 / total[0] for total in totals])
    statistics = np.log(
        np.column_stack(
            (
                mean_rates,
                abs((rates * rates).T @ weights - mean_rates**2) / poisson_variance + 0.3,
                (rates > 0).T @ weights / mean_rates + 1,
                (deviations**2).sum(0) / poisson_variance + 0.01,
            )
        )
    )
    return mean_rates, (statistics - statistics.mean(0)) / statistics.std(0), deviations


def _standardize_rates(rates: sparse.csr_array, mean_rates: np.ndarray) -> torch.Tensor:
    mean_rates = mean_rates.astype(np.float32)
    return torch.from_numpy((rates.toarray() - mean_rates) / np.sqrt(mean_rates))


def _fit_weights(
    groups: list[_Pairs], mean_rates: np.ndarray, properties: np.ndarray, rng: random.Random
) -> np.ndarray:
    """Minimize InfoNCE over cosines. A log-weight is a function of `properties` plus a residual."""
    inputs = torch.tensor(properties, dtype=torch.float32)
    network = torch.nn.Sequential(
        torch.nn.Linear(inputs.shape[1], 16), torch.nn.Tanh(), torch.nn.Linear(16, 1)
    )
    residuals = torch.zeros(len(inputs), requires_grad=True)
    log_scale = torch.tensor(3.0, requires_grad=True)
    optimizer = torch.optim.Adam([*network.parameters(), residuals, log_scale], LEARNING_RATE)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 1 - 2 / STEP_COUNT)
    pair_counts = defaultdict(int)
    for group in groups:
        pair_counts[group.genre] += len(group.authors)
    shares = [GENRE_SAMPLING[g.genre][1] * len(g.authors) / pair_counts[g.genre] for g in groups]
    for _, authors, *rates in rng.choices(groups, shares, k=STEP_COUNT):
        batch = rng.sample(range(len(authors)), min(BATCH_SIZE, len(authors)))
        passages, contexts = (_standardize_rates(part[batch], mean_rates) for part in rates)
        squares = (2 * (network(inputs)[:, 0] + residuals)).exp()
        cosines = (passages * squares) @ contexts.T
        cosines = cosines / torch.outer(passages**2 @ squares, contexts**2 @ squares).sqrt()
        is_same_author = authors[batch][:, None] == authors[batch]
        np.fill_diagonal(is_same_author, False)
        logits = (cosines * log_scale.exp()).masked_fill(torch.from_numpy(is_same_author), -1e4)
        targets = torch.arange(len(batch))
        loss = (cross_entropy(logits, targets) + cross_entropy(logits.T, targets)) / 2
        optimizer.zero_grad()
        (loss + KEY_WEIGHT_PENALTY * (residuals**2).sum()).backward()
        optimizer.step()
        scheduler.step()
    weights = (network(inputs)[:, 0] + residuals).exp().detach()
    return (weights / weights.norm()).numpy()


def _fit_subject_directions(
    mean_rates: np.ndarray, deviations: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the (keys, directions) principal components of the subjects' mean vectors."""
    subjects = deviations / np.sqrt(mean_rates) * weights
    return np.linalg.svd(subjects, full_matrices=False)[2][:SUBJECT_DIRECTION_COUNT].T


def _assign_groups(key_kinds: np.ndarray, is_stop_word: np.ndarray) -> np.ndarray:
    groups = np.full(len(key_kinds), representation.SYNTAX, np.uint8)
    content_kinds = kinds.WORD, kinds.NAME, kinds.PREFIX, kinds.SUFFIX
    groups[np.isin(key_kinds, content_kinds)] = representation.CONTENT_WORDS
    groups[is_stop_word | (key_kinds == kinds.WORD_BIGRAM)] = representation.FUNCTION_WORDS
    form_kinds = kinds.PUNCTUATION, kinds.OPENING_WORD, kinds.OPENING_SHAPES, kinds.SENTENCE_LENGTH
    groups[np.isin(key_kinds, form_kinds)] = representation.SENTENCE_FORM
    return groups


def fit_representation(
    samples: list[AuthoredSample], background: BackgroundModel
) -> StyleRepresentation:
    rng = random.Random(0)
    torch.manual_seed(0)
    key_kinds = background.keys & kinds.KEY_KIND_MASK
    # Stems repeat the words, and trigrams get almost no weight.
    has_weight = (background.author_idf <= MAX_AUTHOR_IDF_BITS) & ~np.isin(
        key_kinds, (kinds.STEM, kinds.SHAPE_TRIGRAM)
    )
    row_ids = (has_weight.cumsum() * has_weight).astype(np.uint16)
    key_kinds = key_kinds[has_weight]
    is_stop_word = background.shapes[has_weight] >= kinds.FIRST_WORD_SHAPE
    counts = [_count_keys(sample, background, row_ids) for sample in samples]
    mean_rates, statistics, deviations = _measure_keys(samples, counts)
    properties = np.column_stack(
        (statistics, np.eye(kinds.KEY_KIND_MASK + 1)[key_kinds], is_stop_word)
    )
    groups = _sample_pairs(samples, counts, rng)
    weights = _fit_weights(groups, mean_rates, properties, rng)
    arrays = (
        (weights / np.sqrt(mean_rates)).astype(np.float32),
        _assign_groups(key_kinds, is_stop_word),
        (weights * np.sqrt(mean_rates)).astype(np.float32),
        _fit_subject_directions(mean_rates, deviations, weights).astype(np.float16),
    )
    return StyleRepresentation(row_ids, *(np.insert(array, 0, 0, axis=0) for array in arrays))
