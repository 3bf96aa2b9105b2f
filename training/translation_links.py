"""Fits the weights in `link_scoring.py`: python -m training.translation_links DIR ESSAYS

ESSAYS is the output of `benchmarks.meaning_essays`. Only the tuning split is read.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.meaning_trials import (
    SPLITS,
    generate_essay_trials,
    index_texts,
    list_sentences,
    read_articles,
)
from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.progress import ignore_progress
from plagls.detection.semantic.link_scoring import LinkFeatures, LinkScorer, QueryText
from plagls.detection.semantic.model import EmbeddingModel
from plagls.detection.semantic.sentences import split_sentences
from plagls.detection.semantic.subword_store import SubwordStore
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet

_SPLIT = SPLITS["tuning"]
_FOREIGN_SOURCE_LANGUAGES = ("fin", "deu")
_MIN_ESSAY_COVERAGE_MARGIN = 0.06  # over the background; links with less would only cost time
_ESSAY_EXAMPLE_WEIGHT = 3

type Example = tuple[LinkFeatures, bool]


def create_scorer(store: SubwordStore, references: list[str]) -> LinkScorer:
    store.update_subwords(index := index_texts(references), ignore_progress)
    scorer = store.get_scorer(index)
    assert scorer
    return scorer


def find_candidates(
    scorer: LinkScorer, text: str, excluded_doc_ids: DocIdSet, host: str = ""
) -> Iterator[tuple[int, int, LinkFeatures]]:
    """Yield the line in `text`, the source sentence id and the features of each best candidate.

    If there is a `host`, it is the context of every second sentence, as for an inserted one.
    """
    sentences = split_sentences(text, analyze_text(text))
    texts = list_sentences(text)
    host_texts = list_sentences(host)
    for language in scorer.list_source_languages(sentences.detect_languages()[0], excluded_doc_ids):
        scorer.prepare_retrieval(texts, language)
        for index, sentence in enumerate(texts):
            line = text.count("\n", 0, sentences.get_span(index, index).start)
            query = QueryText(sentence, float(sentences.word_counts[index]))
            context = host_texts if host and index % 2 else texts[:index] + texts[index + 1 :]
            candidates, background = scorer.retrieve_sources(sentence, language, excluded_doc_ids)
            for source_id, coverage in candidates[:1]:
                if host or coverage.mutual >= background + _MIN_ESSAY_COVERAGE_MARGIN:
                    source_ids = range(source_id, source_id + 1)
                    features = scorer.measure_features(query, source_ids, background)._replace(
                        cosine=scorer.measure_cosine(sentence, source_ids),
                        context_coverage=scorer.measure_context(source_ids, tuple(context)),
                    )
                    yield line, source_id, features


def generate_news_examples(
    store: SubwordStore, data: Path, draft_language: str, source_language: str
) -> Iterator[Example]:
    """Check an article against all the references, against its source alone, or all others."""
    sources = read_articles(data, source_language, _SPLIT.parity)
    drafts = read_articles(data, draft_language, _SPLIT.parity)
    hosts = read_articles(data, draft_language, 1 - _SPLIT.parity)
    scorer = create_scorer(store, sources)
    doc_ids = DocIdSet.from_count(len(sources))
    for doc_id, (draft, host) in enumerate(zip(drafts, hosts, strict=True)):
        own_ids = DocIdSet.from_ids([doc_id])
        included = (doc_ids, own_ids, doc_ids, doc_ids - own_ids)[doc_id % 4]
        for line, source_id, features in find_candidates(scorer, draft, doc_ids - included, host):
            offset = scorer.references.get_span(source_id, source_id).start
            if scorer.references.doc_ids[source_id] != doc_id:
                yield features, False
            # A line's neighbour is skipped: it often repeats it, or is in the same sentence.
            elif (distance := abs(sources[doc_id].count("\n", 0, offset) - line)) != 1:
                yield features, distance == 0


def generate_examples(data: Path, essays: Path) -> Iterator[Example]:
    store = SubwordStore(EmbeddingModel.from_settings(Settings()))
    for language in _SPLIT.languages:
        yield from generate_news_examples(store, data, language, "eng")
    for language in _FOREIGN_SOURCE_LANGUAGES:
        yield from generate_news_examples(store, data, "eng", language)
    for references, queries in generate_essay_trials(data, _SPLIT, essays):
        scorer = create_scorer(store, references)
        for query in queries:
            for *_, features in find_candidates(scorer, query.text, NO_DOC_IDS):
                yield from [(features, False)] * _ESSAY_EXAMPLE_WEIGHT


def fit_weights(rows: Sequence[LinkFeatures], labels: Sequence[bool]) -> LinkFeatures:
    signed_rows = np.array(rows) * np.where(labels, 1, -1)[:, None]

    def compute_loss(weights: NDArray[np.float64]) -> float:
        return float(np.logaddexp(0, -signed_rows @ weights).sum())

    fit = minimize(compute_loss, np.zeros(len(rows[0])))
    return LinkFeatures(*fit.x.round(2).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("essays", type=Path)
    args = parser.parse_args()
    rows, labels = zip(*generate_examples(args.data, args.essays), strict=True)
    print(f"{sum(labels)} translations among {len(labels)} links")
    print(fit_weights(rows, labels))
    print(fit_weights([row._replace(cosine=0) for row in rows], labels))


if __name__ == "__main__":
    main()
