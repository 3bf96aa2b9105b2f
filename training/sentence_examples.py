"""Drafts that interleave borrowed sentences with original ones on the same topic."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from plagls.evaluation.pan import read_annotations
from training.corpora import read_text

BORROWED = "borrowed"
INTERLEAVED = "original, interleaved"  # between borrowed sentences, or directly after them
SEPARATE = "original, separate"  # in a paragraph before or after

_SENTENCE_BOUNDARY = re.compile(r"(?<=[a-z]{3}[.!?]) +(?=[A-Z])")
# By the minimum fraction of a rewrite's word trigrams that its original has.
_MIN_OVERLAP_BY_BAND = {"light": 0.25, "medium": 0.08, "heavy": 0.0}
_DRAFTS_BY_BAND = {"light": 300, "medium": 600, "heavy": 600}
_PARAPHRASE_POOL_SIZE = 5000
_MAX_NEIGHBOUR_COSINE = 0.45  # a more similar original may be a version of the same text
_COPY_DRAFT_COUNT = 300
_PAN_DRAFTS_PER_KIND = 100


class LabelledDraft(NamedTuple):
    corpus: str
    fragments: list[tuple[str, str]]  # (label, text)
    source: str


def _split_sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_BOUNDARY.split(" ".join(text.split())) if part]


def _extract_ngrams(text: str, size: int) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(size)), strict=False))


def _read_jsonl(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _interleave_sentences(
    borrowed: list[str], original: list[str], rng: random.Random
) -> list[tuple[str, str]]:
    pool = rng.sample(original, len(original))

    def take_sentences(count: int) -> str:
        return " ".join(pool.pop() for _ in range(min(count, len(pool))))

    fragments = [(SEPARATE, take_sentences(2) + "\n\n")]
    insertion_probability = rng.choice((0, 0.3))
    for sentence in borrowed:
        fragments.append((BORROWED, sentence + ("\n\n" if rng.random() < 0.15 else " ")))
        if pool and rng.random() < insertion_probability:
            words = take_sentences(1).split()
            if rng.random() < 0.3:  # short sentences are the hardest, and rare in the corpora
                words = words[: rng.randint(2, 9)]
            fragments.append((INTERLEAVED, " ".join(words).rstrip(".,;:") + ". "))
    if rng.random() < 0.3:
        fragments.append((INTERLEAVED, take_sentences(2)))
    return [*fragments, (SEPARATE, "\n\n" + take_sentences(5))]


def _build_tfidf_vectors(texts: list[str]) -> csr_array[np.float64]:
    vocabulary: dict[str, int] = {}
    cells = [
        (row, vocabulary.setdefault(word, len(vocabulary)))
        for row, text in enumerate(texts)
        for word in sorted(set(re.findall("[a-z]{4,}", text.lower())))
    ]
    rows, columns = np.array(cells).T
    weights = np.log(len(texts) / np.bincount(columns))[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return csr_array((weights, (rows, columns)), shape=(len(texts), len(vocabulary)))


def _generate_paraphrase_drafts(directory: Path, rng: random.Random) -> Iterator[LabelledDraft]:
    """Original sentences come from the other texts that are most similar to the source."""
    pairs = _read_jsonl(directory / "paraphrases/pairs.jsonl")
    pair_by_opening = {
        pair["original"][:60]: pair
        for pair in rng.sample(pairs, len(pairs))
        if 80 <= len(pair["rewrite"].split()) <= min(400, 1.3 * len(pair["original"].split()))
    }
    pairs = list(pair_by_opening.values())[:_PARAPHRASE_POOL_SIZE]
    vectors = _build_tfidf_vectors([pair["original"] for pair in pairs])
    counts = Counter[str]()
    for index, pair in enumerate(pairs):
        trigrams = _extract_ngrams(pair["rewrite"], 3)
        overlap = len(trigrams & _extract_ngrams(pair["original"], 3)) / max(len(trigrams), 1)
        band = next(band for band, minimum in _MIN_OVERLAP_BY_BAND.items() if overlap >= minimum)
        counts[band] += 1
        if counts[band] > _DRAFTS_BY_BAND[band]:
            continue
        cosines = vectors @ vectors[[index]].toarray()[0]
        source_ngrams = _extract_ngrams(pair["original"], 7)
        original: list[str] = []
        for neighbour in np.argsort(-cosines)[1:10]:
            text = pairs[neighbour]["original"]
            if len(original) > 12 or cosines[neighbour] > _MAX_NEIGHBOUR_COSINE:
                continue
            if source_ngrams.isdisjoint(_extract_ngrams(text, 7)):
                original += _split_sentences(text)
        fragments = _interleave_sentences(_split_sentences(pair["rewrite"]), original, rng)
        yield LabelledDraft(f"paraphrases, {band}", fragments, pair["original"])


def _edit_sentences(sentences: list[str], rng: random.Random) -> list[str]:
    """Delete every fifth word of about half of `sentences`."""
    return [
        " ".join(w for i, w in enumerate(sentence.split()) if i % 5 != 3 or w.endswith("."))
        if rng.random() < 0.5
        else sentence
        for sentence in sentences
    ]


def _generate_copy_drafts(directory: Path, rng: random.Random) -> Iterator[LabelledDraft]:
    """Original sentences come from an essay on the same prompt, or from the rest of the paper."""
    essays_by_prompt = defaultdict(list)
    for essay in _read_jsonl(directory / "learner-essays/essays.jsonl"):
        essays_by_prompt[essay["prompt"]].append(essay["text"])
    groups = [essays for essays in essays_by_prompt.values() if len(essays) > 1]
    for _ in range(_COPY_DRAFT_COUNT):
        source, other = rng.sample(rng.choice(groups), 2)
        borrowed = _edit_sentences(_split_sentences(source)[3:10], rng)
        fragments = _interleave_sentences(borrowed, _split_sentences(other), rng)
        yield LabelledDraft("learner-essays", fragments, source)
    for path in rng.sample(sorted((directory / "papers/text").iterdir()), _COPY_DRAFT_COUNT):
        if len(sentences := _split_sentences(read_text(path))) > 50:
            borrowed = _edit_sentences(sentences[12:19], rng)
            fragments = _interleave_sentences(borrowed, sentences[30:50], rng)
            yield LabelledDraft("papers", fragments, " ".join(sentences[5:30]))


def _generate_pan_drafts(directory: Path, rng: random.Random) -> Iterator[LabelledDraft]:
    annotations = [item for item in read_annotations(directory / "pan13") if item.cases]
    for prefix in ("03", "04", "05"):  # the kinds with obfuscation
        of_kind = [item for item in annotations if item.path.parent.name.startswith(prefix)]
        for item in rng.sample(of_kind, _PAN_DRAFTS_PER_KIND):
            text = read_text(directory / f"pan13/susp/{item.document}.txt")
            cases = sorted(item.cases, key=lambda case: case.span)
            fragments, offset = [], 0
            for start, end in (case.span for case in cases):
                fragments += [(SEPARATE, text[offset:start]), (BORROWED, text[start:end])]
                offset = end
            source = read_text(directory / f"pan13/src/{cases[0].source}.txt")
            yield LabelledDraft("pan13", [*fragments, (SEPARATE, text[offset:])], source)


def generate_drafts(directory: Path) -> Iterator[LabelledDraft]:
    """Yield the same drafts on every run, from the corpora in `directory`."""
    rng = random.Random(7)
    yield from _generate_paraphrase_drafts(directory, rng)
    yield from _generate_copy_drafts(directory, rng)
    yield from _generate_pan_drafts(directory, rng)
    for path in sorted((directory / "rewrites/rewritten").iterdir()):
        source = read_text(directory / "rewrites/originals" / path.name)
        yield LabelledDraft("rewrites", [(BORROWED, read_text(path))], source)
