"""The texts on which the window classifier is trained, and their sampled, labeled windows."""

import random
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import analyze_text
from plagls.core.spans import Span
from plagls.detection.stylometry.model import compute_window_features
from plagls.detection.stylometry.ngram_counts import BackgroundModel
from plagls.detection.stylometry.preprocessing import extract_authored_text
from plagls.detection.stylometry.representation import StyleRepresentation
from plagls.detection.stylometry.segmentation import (
    MIN_AUTHORED_TOKENS,
    MIN_LONG_PASSAGE_TOKENS,
    MIN_LONG_TEXT_TOKENS,
    MIN_PASSAGE_TOKENS,
    compute_prior_log_odds,
)
from plagls.detection.stylometry.windows import list_windows
from plagls.parsing.document import MaskedText
from training import style_splices as corpora
from training.style_background import AuthoredSample
from training.style_classifier import WindowExample
from training.style_splices import (
    LabeledText,
    generate_collections,
    generate_short_splices,
    remove_paragraph_breaks,
    select_most_similar,
    select_same_author,
    select_same_subject,
)

# A window is positive if its intersection over union with an inserted passage meets both.
MIN_POSITIVE_IOU = 0.4
MIN_RATIO_TO_BEST_IOU = 0.85
MIN_HARD_IOU = 0.7  # with any spliced passage
# The expected sample size per text, for each class of window.
SAMPLED_WINDOWS = 50
SAMPLED_PARAGRAPH_WINDOWS = 50
SAMPLED_HARD_WINDOWS = 12  # per passage
SAMPLED_POSITIVE_WINDOWS = 5  # per passage

type KeyTables = tuple[BackgroundModel, StyleRepresentation]


class Dataset(NamedTuple):
    name: str
    weight: float  # per example
    texts: Iterable[LabeledText]
    is_page_scale: bool = False


def extract_samples(texts: Iterable[LabeledText]) -> Iterator[AuthoredSample]:
    """Preprocess `texts`, and convert their spans to indices of authored tokens."""
    for text in texts:
        tokens = analyze_text(text.text)
        authored = extract_authored_text(MaskedText.from_plain_text(text.text), tokens)
        if authored and authored.token_count >= MIN_AUTHORED_TOKENS:
            offsets = tokens.starts[authored.token_indices]
            inserted_spans, own_spans = (
                tuple(Span(*offsets.searchsorted(span)) for span in spans)
                for spans in (text.inserted_spans, text.own_spans)
            )
            text = text._replace(text="", inserted_spans=inserted_spans, own_spans=own_spans)
            yield text, authored


def _sample_novels(
    data_directory: Path, count: int, word_range: tuple[int, int], rng: random.Random
) -> list[LabeledText]:
    novels = corpora.load_novels(data_directory)
    return [part for n in novels for part in corpora.sample_chapters(n, count, word_range, rng)]


def load_single_author_texts(data_directory: Path) -> list[LabeledText]:
    """Return the texts for the background model and the representation."""
    return [
        *corpora.load_papers(data_directory),
        *corpora.load_essays(data_directory),
        *corpora.load_news(data_directory),
        *corpora.load_learner_essays(data_directory),
        *corpora.load_pupil_essays(data_directory),
        *_sample_novels(data_directory, 3, (2000, 4000), random.Random(0)),
        *(p for p in corpora.load_posts(data_directory)[0:800:2] if not p.inserted_spans),
    ]


def build_datasets(data_directory: Path) -> list[Dataset]:
    """Return the datasets. A change of subject occurs with, and without, a change of author."""
    rng = random.Random(0)
    splice = partial(corpora.generate_splices, rng=rng)
    splice_long = partial(splice, min_words=MIN_LONG_PASSAGE_TOKENS * 2 // 3)
    splice_short = partial(generate_short_splices, rng=rng)
    # Passages from one source resemble each other, which must not hide them.
    splice_one_donor = partial(splice_short, max_donors=1, mid_paragraph_ratio=0.3)
    papers = corpora.load_papers(data_directory)
    essays = corpora.load_essays(data_directory)
    news = corpora.load_news(data_directory)
    learners = corpora.load_learner_essays(data_directory)
    pupils = corpora.load_pupil_essays(data_directory)
    excerpts = _sample_novels(data_directory, 3, (1000, 7000), rng)
    volumes = _sample_novels(data_directory, 3, (6000, 30_000), rng)
    theses = [paper for paper in papers if len(paper.text.split()) >= MIN_LONG_TEXT_TOKENS * 0.7]
    drafts = [
        [
            p._replace(text=corpora.sample_excerpt(p.text, round(len(p.text.split()) * ratio), rng))
            for p in papers
        ]
        for ratio in (0.2, 0.4, 0.7)
    ]
    spliced = list(splice(papers, select_same_subject, 1))
    unbroken = papers + list(splice(papers, select_same_author, 2))
    unbroken += splice(papers, select_most_similar, 1)
    return [
        Dataset("papers", 3.0, papers),
        Dataset("drafts", 1.5, [draft for version in drafts for draft in version]),
        Dataset("essays", 1.0, essays),
        Dataset("school", 1.0, learners + pupils),
        Dataset("novels", 2.0, excerpts),
        Dataset("posts", 0.25, corpora.load_posts(data_directory)[0::2]),
        Dataset("threads", 0.2, corpora.load_threads(data_directory)),
        Dataset("unbroken", 1.0, remove_paragraph_breaks(unbroken, rng)),
        Dataset("own papers", 1.0, splice(papers, select_same_author, 10)),
        Dataset("own drafts", 1.0, splice(drafts[1], select_same_author, 4)),
        Dataset("own novels", 1.0, splice(excerpts, select_same_author, 1)),
        Dataset("own news", 2.0, generate_collections(news, 45, False, rng)),
        Dataset("other news", 2.0, generate_collections(news, 45, True, rng)),
        Dataset("other papers", 1.0, splice(papers, select_same_subject, 5)),
        Dataset("other drafts", 1.0, splice(drafts[0] + drafts[1], select_same_subject, 1)),
        Dataset("other similar", 1.0, splice(papers, select_most_similar, 2)),
        Dataset("other twice", 0.7, splice(spliced, select_same_subject, 1)),
        Dataset("other short", 0.4, splice_short(papers + drafts[1], select_same_subject)),
        Dataset("other repeated", 0.6, splice_one_donor(papers + drafts[1], select_same_subject)),
        Dataset("own repeated", 1.0, splice_one_donor(papers * 2, select_same_author)),
        Dataset("other essays", 0.7, splice(essays[::2], select_most_similar, 1)),
        Dataset(
            "other school", 0.7, splice(learners + pupils, select_same_subject, 1, min_words=40)
        ),
        Dataset("other novels", 1.0, splice(excerpts, select_same_subject, 2)),
        Dataset("long", 2.0, volumes + theses, True),
        Dataset("long own", 1.0, splice_long(theses, select_same_author, 3), True),
        Dataset("long novels", 1.0, splice_long(volumes, select_same_subject, 2), True),
        Dataset("long theses", 1.0, splice_long(theses, select_most_similar, 4), True),
    ]


def _compute_ious(starts: np.ndarray, ends: np.ndarray, spans: Iterable[Span]) -> np.ndarray:
    """Return (spans, windows) intersections over unions."""
    span_starts, span_ends = np.array(spans, np.intp).reshape(-1, 2).T[..., None]
    overlaps = np.minimum(ends, span_ends) - np.maximum(starts, span_starts)
    return overlaps.clip(0) / (np.maximum(ends, span_ends) - np.minimum(starts, span_starts))


def generate_examples(
    dataset: Dataset, tables_by_fold: list[KeyTables]
) -> Iterator[tuple[int, WindowExample]]:
    """Yield a fold and an example for each inserted passage, and for the rest of each text.

    The examples' likelihoods multiply to an approximation of the semi-Markov likelihood.
    """
    rng = np.random.default_rng(0)
    for text, authored in extract_samples(dataset.texts):
        if dataset.is_page_scale:
            authored = authored.merge_into_pages()
        min_tokens = MIN_LONG_PASSAGE_TOKENS if dataset.is_page_scale else MIN_PASSAGE_TOKENS
        windows = list_windows(authored, 0, authored.chunk_count, min_tokens)
        if not len(windows.starts):
            continue
        starts, ends = authored.chunk_bounds[np.array(windows)]
        ious = _compute_ious(starts, ends, text.inserted_spans)
        min_ious = np.maximum(MIN_POSITIVE_IOU, MIN_RATIO_TO_BEST_IOU * ious.max(1, keepdims=True))
        is_hard = _compute_ious(starts, ends, text.inserted_spans + text.own_spans) >= MIN_HARD_IOU
        probabilities = np.zeros(len(starts))
        for masks, sample_size in (
            ([np.ones(len(starts))], SAMPLED_WINDOWS),
            ([authored.is_paragraph_bound[np.array(windows)].all(0)], SAMPLED_PARAGRAPH_WINDOWS),
            (is_hard, SAMPLED_HARD_WINDOWS),
            (ious >= min_ious, SAMPLED_POSITIVE_WINDOWS),
        ):
            for mask in masks:
                probabilities += mask * sample_size / max(1, mask.sum())
        sampled = np.flatnonzero(rng.random(len(starts)) < probabilities)
        features = compute_window_features(
            authored, windows.select_subset(sampled), *tables_by_fold[text.fold]
        )
        columns = np.hstack(features).astype(np.float16)
        priors = compute_prior_log_odds(authored.token_count) - np.log(
            probabilities[sampled].clip(max=1)
        )
        is_positive = (ious >= min_ious).any(0)[sampled]
        passage_ids = np.vstack((np.zeros(len(starts)), ious)).argmax(0)[sampled]  # 0 for none
        for passage_id in np.unique(passage_ids):
            mask = passage_ids == passage_id
            if is_positive[mask].any() == bool(passage_id):
                example = columns[mask], priors[mask], is_positive[mask], dataset.weight
                yield text.fold, WindowExample(*example)
