"""Synthetic courses for the paraphrase detector: references, and drafts that rewrite some of them.

A draft's own text comes from the same pool as the references and is often their nearest neighbour
in topic, and it is often a machine rewrite too. So neither topic nor style predicts the label.
"""

import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plagls.core.spans import Span
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from training.corpora import read_text

HELD_OUT_CORPUS = "hart-humanizers"
TEST_ORIGINAL_COUNT = 2000
MAX_EXPANSION = 1.3  # a rewrite with more words for each of its original's adds content
NEIGHBOUR_COUNT = 60
NEWS_STORIES_PER_AUTHOR = 40
SENTENCE_BOUNDARY = re.compile(r"(?<=[a-z]{3}[.!?])\s+(?=[A-Z])")
WORD = re.compile(r"\w+")


class Original(NamedTuple):
    corpus: str
    text: str
    rewrites: list[str]


class Draft(NamedTuple):
    text: str
    borrowed: list[tuple[Span, int]]  # each with the index of its original


class Course(NamedTuple):
    reader: IndexReader
    originals_by_doc_id: list[set[int]]
    drafts: list[Draft]


def read_json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def get_ngrams(text: str, size: int) -> set[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return set(zip(*(words[offset:] for offset in range(size)), strict=False))


def compute_trigram_overlap(rewrite: str, original: str) -> float:
    trigrams = get_ngrams(rewrite, 3)
    return len(trigrams & get_ngrams(original, 3)) / max(len(trigrams), 1)


def is_expansion(pair: dict) -> bool:
    return len(pair["rewrite"].split()) > MAX_EXPANSION * len(pair["original"].split())


def select_test_pairs(pairs: list[dict]) -> list[dict]:
    """Return paragraph-length pairs in a fixed random order, no two originals sharing an 8-gram."""
    selected: list[dict] = []
    seen: set[tuple[str, ...]] = set()
    for pair in random.Random(1).sample(pairs, len(pairs)):
        is_eligible = 60 <= len(pair["rewrite"].split()) <= 400 and not is_expansion(pair)
        if is_eligible and seen.isdisjoint(ngrams := get_ngrams(pair["original"], 8)):
            seen |= ngrams
            selected.append(pair)
            if len(selected) == TEST_ORIGINAL_COUNT:
                break
    return selected


def read_training_originals(data: Path) -> list[Original]:
    """Return the texts that share no 8-gram with a test original or with HELD_OUT_CORPUS."""
    pairs = read_json_lines(data / "paraphrases" / "pairs.jsonl")
    held_out = select_test_pairs(pairs) + [p for p in pairs if p["corpus"] == HELD_OUT_CORPUS]
    held_out_ngrams = set().union(*(get_ngrams(pair["original"], 8) for pair in held_out))
    rewrites = defaultdict(list)
    for pair in pairs:
        if len(pair["rewrite"].split()) >= 25 and not is_expansion(pair):
            rewrites[pair["corpus"], pair["original"]].append(pair["rewrite"])
    candidates = [Original(*key, texts) for key, texts in rewrites.items()]
    for essay in read_json_lines(data / "source-essays" / "essays.jsonl"):
        candidates.append(Original("source-essays", essay["text"], []))
    for author in sorted(path for path in (data / "journalists").iterdir() if path.is_dir()):
        stories = sorted(author.iterdir())[:NEWS_STORIES_PER_AUTHOR]
        candidates += (Original("journalists", read_text(path), []) for path in stories)
    originals = []
    seen: set[tuple[str, ...]] = set()
    for original in candidates:
        ngrams = get_ngrams(original.text, 8)
        is_near_copy = len(ngrams & seen) > 0.05 * len(ngrams)
        if ngrams and not is_near_copy and held_out_ngrams.isdisjoint(ngrams):
            seen |= ngrams
            originals.append(original)
    return originals


def read_background(data: Path) -> list[str]:
    """Return 92 MB of unrelated references."""
    paths = sorted([*(data / "pan13" / "src").iterdir(), *(data / "novels").iterdir()])
    return list(map(read_text, paths))


def is_validation_original(original: Original) -> bool:
    return zlib.crc32(original.text.encode()) % 10 == 0


def find_neighbours(originals: Sequence[Original]) -> list[list[int]]:
    """Return each original's NEIGHBOUR_COUNT nearest others by TF-IDF cosine, nearest first."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, dtype=np.float32)
    vectors = vectorizer.fit_transform(original.text for original in originals)
    similarities = (vectors @ vectors.T).toarray()
    np.fill_diagonal(similarities, -1)
    return np.argsort(-similarities)[:, :NEIGHBOUR_COUNT].tolist()


def create_reader(texts: Iterable[str]) -> IndexReader:
    """Doc ids follow the order of `texts`."""
    return IndexReader.from_documents(
        {f"{i:06}": ParsedDocument(MaskedText.from_plain_text(t)) for i, t in enumerate(texts)}
    )


class CourseGenerator:
    def __init__(self, originals: Sequence[Original], seed: int) -> None:
        self._originals = originals
        self._neighbours = find_neighbours(originals)
        self._rng = random.Random(seed)
        # A heavier rewrite is drawn more often, because the lexical detector finds the others.
        self._rewrite_weights = [
            [0.02 / (0.02 + compute_trigram_overlap(text, o.text) ** 2) for text in o.rewrites]
            for o in originals
        ]

    def generate_small_courses(self, count: int) -> Iterator[Course]:
        """Yield courses of 1 to 30 references on one topic."""
        for _ in range(count):
            centre = self._rng.randrange(len(self._originals))
            size = self._rng.choice((1, 1, 2, 3, 5, 10, 30))
            members = [centre, *self._neighbours[centre][: 2 * size + 8]]
            references = self._rng.sample(members, size)
            if self._rng.random() < 0.3:
                references += self._rng.sample(range(len(self._originals)), 20)
            yield self._create_course(set(references), members, 3 + size // 5, ())

    def generate_large_course(self, draft_count: int, background: Sequence[str] = ()) -> Course:
        members = range(len(self._originals))
        references = set(self._rng.sample(members, len(members) // 2))
        return self._create_course(references, members, draft_count, background)

    def _create_course(
        self,
        references: set[int],
        members: Sequence[int],
        draft_count: int,
        background: Sequence[str],
    ) -> Course:
        rng = self._rng
        groups: list[list[int]] = []
        for index in rng.sample(sorted(references), len(references)):
            if groups and rng.random() < 0.4:  # so that an original is often part of a longer text
                groups[-1].append(index)
            else:
                groups.append([index])
        for group in [group for group in groups if rng.random() < 0.08]:  # overlapping sources
            groups += ([*group, rng.choice(groups)[0]] for _ in range(rng.choice((1, 1, 2, 4))))
        texts = ["\n\n".join(self._originals[index].text for index in group) for group in groups]
        sources = [i for i in members if i in references and self._originals[i].rewrites]
        source_weights = [sum(self._rewrite_weights[index]) for index in sources]
        others = [index for index in members if index not in references]
        drafts = []
        for _ in range(draft_count if others else 0):
            if sources and rng.random() < 0.55:
                [source] = rng.choices(sources, source_weights)
                drafts.append(self._create_draft(references, source, source))
            else:
                drafts.append(self._create_draft(references, rng.choice(others), None))
        doc_originals = [*map(set, groups), *(set() for _ in background)]
        return Course(create_reader([*texts, *background]), doc_originals, drafts)

    def _create_draft(self, references: set[int], topic: int, source: int | None) -> Draft:
        rng = self._rng
        neighbours = [index for index in self._neighbours[topic] if index not in references]
        is_on_topic = rng.random() < 0.6
        parts: list[tuple[str, int | None]] = []
        for _ in range(rng.choice((0, 1, 2, 2, 3))):
            index = rng.randrange(len(self._originals))
            if is_on_topic and neighbours:
                index = rng.choice(neighbours[:6])
            if index not in references:
                parts.append((self._draw_passage(index, rewrite_probability=0.3), None))
        if source is None:
            middle = [(self._draw_passage(topic, 0.4, excerpt_probability=0.25), None)]
        else:
            middle = [(self._draw_passage(source, rewrite_probability=0.96), source)]
            sentences = SENTENCE_BOUNDARY.split(middle[0][0])
            if len(sentences) > 3 and neighbours and rng.random() < 0.15:
                cut = rng.randrange(1, len(sentences))
                own = self._draw_passage(rng.choice(neighbours[:6]), 0.3, excerpt_probability=1)
                halves = " ".join(sentences[:cut]), " ".join(sentences[cut:])
                middle = [(halves[0], source), (own, None), (halves[1], source)]
        position = rng.randint(0, len(parts))
        parts[position:position] = middle
        text, borrowed = "", []
        for part, original_index in parts:
            if original_index is not None:
                borrowed.append((Span(len(text), len(text) + len(part)), original_index))
            is_inline = part.endswith((".", "!", "?")) and rng.random() < 0.35
            text += part + (" " if is_inline else "\n\n")
        return Draft(text, borrowed)

    def _draw_passage(
        self, index: int, rewrite_probability: float, excerpt_probability: float = 0.45
    ) -> str:
        rng, original = self._rng, self._originals[index]
        text = original.text
        if original.rewrites and rng.random() < rewrite_probability:
            [text] = rng.choices(original.rewrites, self._rewrite_weights[index])
        sentences = SENTENCE_BOUNDARY.split(text.strip())
        if rng.random() < excerpt_probability:
            count = rng.choice((1, 2, 2, 2, 2, 3, 3, 4, 6))
            start = rng.randint(0, max(len(sentences) - count, 0))
            return " ".join(" ".join(sentences[start : start + count]).split())
        return " ".join(text.split()) if rng.random() < 0.5 else text.strip()
