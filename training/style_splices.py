"""Single-author texts, and synthetic plagiarism cases that splice in another author's passage."""

import heapq
import html
import json
import random
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, compress, pairwise
from pathlib import Path
from typing import NamedTuple

from plagls.core.spans import Span
from training.corpora import read_text

FOLD_COUNT = 3
_PARAGRAPH_END = re.compile(r"\n\s*")
_SENTENCE_END = re.compile(r"(?<=[a-z)]{2}[.?!]) +(?=[A-Z])")
_SOFT_LINE_BREAK = re.compile(r"(?<=[^\n]{58})[ \t]*\n(?=\S)")
_CHARS_PER_WORD = 6
_LONG_WORD = re.compile(r"[a-z]{6,}")
_KEYWORD_COUNT = 60
_MAX_INSERTION_ATTEMPTS = 60
_SHINGLE = re.compile(r"\bthe(?: [a-z]+){7}")


class LabeledText(NamedTuple):
    genre: str
    author: str
    subject: str  # authors on the same subject are the hardest to distinguish
    text: str
    inserted_spans: tuple[Span, ...] = ()  # the passages by other authors
    own_spans: tuple[Span, ...] = ()  # the passages from other texts by the same author
    proficiency: float = 0  # of a learner, from 1 to 5

    @property
    def fold(self) -> int:
        return zlib.crc32(self.author.encode()) % FOLD_COUNT


type DonorSelector = Callable[[LabeledText, list[LabeledText]], list[LabeledText]]


def _unwrap_lines(text: str) -> str:
    """Put each paragraph on one line, so that line wrapping does not reveal a splice."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if sum(len(line) for line in lines if len(line) > 130) < len(text) / 2:
        text = _SOFT_LINE_BREAK.sub(" ", text)
    return _PARAGRAPH_END.sub("\n\n", text.strip()) + "\n\n"


def load_papers(data_directory: Path) -> list[LabeledText]:
    return [
        LabeledText(
            "papers", path.name.rsplit(".", 2)[0], path.name[:3], _unwrap_lines(read_text(path))
        )
        for path in sorted((data_directory / "papers/text").iterdir())
    ]


def load_essays(data_directory: Path) -> list[LabeledText]:
    """Load the essays. They are anonymous, so essays that share shingles get the same author."""
    texts = []
    author_by_shingle = {}
    for path in sorted((data_directory / "essays").iterdir()):
        text = _unwrap_lines(read_text(path))
        shingles = _SHINGLE.findall(text)
        known_authors = [
            author_by_shingle[shingle] for shingle in shingles if shingle in author_by_shingle
        ]
        author = (
            max(known_authors, key=known_authors.count) if len(known_authors) > 2 else path.name
        )
        author_by_shingle |= dict.fromkeys(shingles, author)
        texts.append(LabeledText("essays", author, "", text))
    return texts


def load_novels(data_directory: Path) -> list[LabeledText]:
    return [
        LabeledText("novels", path.name.split("_")[0], "", read_text(path))
        for path in sorted((data_directory / "novels").iterdir())
    ]


def load_posts(data_directory: Path) -> list[LabeledText]:
    """Load PAN 2018. It labels only style changes, so all but the longest segment are inserted."""
    texts = []
    for path in sorted((data_directory / "pan18-style-change").glob("*.txt")):
        text = path.read_bytes().decode()
        changes = json.loads(path.with_suffix(".truth").read_bytes())["positions"]
        segments = list(map(Span, [0, *changes], [*changes, len(text)], strict=True))
        segments.remove(max(segments, key=lambda span: span.end - span.start))
        texts.append(LabeledText("posts", path.stem, "", text, tuple(segments)))
    return texts


def load_news(data_directory: Path) -> list[LabeledText]:
    """Load the news stories, except those that repeat a shingle of an earlier one."""
    texts = []
    seen_shingles = set()
    for path in sorted((data_directory / "journalists").glob("*/*")):
        text = _PARAGRAPH_END.sub("\n\n", html.unescape(read_text(path)).strip()) + "\n\n"
        shingles = _SHINGLE.findall(text)
        if seen_shingles.isdisjoint(shingles):
            seen_shingles.update(shingles)
            texts.append(LabeledText("news", path.parent.name, "", text))
    return texts


def _load_prompted_essays(path: Path, genre: str) -> list[LabeledText]:
    return [
        LabeledText(
            genre,
            f"{genre}-{record['id']}",
            record["prompt"],
            _PARAGRAPH_END.sub("\n\n", record["text"].strip()) + "\n\n",
            proficiency=record.get("proficiency", 0),
        )
        for record in map(json.loads, path.read_bytes().splitlines())
    ]


def load_learner_essays(data_directory: Path) -> list[LabeledText]:
    return _load_prompted_essays(data_directory / "learner-essays/essays.jsonl", "learners")


def load_pupil_essays(data_directory: Path) -> list[LabeledText]:
    return _load_prompted_essays(data_directory / "source-essays/essays.jsonl", "pupils")


def load_threads(data_directory: Path) -> list[LabeledText]:
    """Load PAN 2024's two-author texts on one topic. The shorter share counts as inserted."""
    texts = []
    for path in sorted((data_directory / "pan24-style").glob("*/train/problem-*.txt")):
        truth = json.loads(path.with_name(f"truth-{path.stem}.json").read_bytes())
        paragraphs = [f"{line}\n\n" for line in path.read_bytes().decode().strip().split("\n")]
        if truth["authors"] != 2 or len(paragraphs) != len(truth["changes"]) + 1:
            continue
        bounds = list(accumulate(map(len, paragraphs), initial=0))
        changes = [0, *compress(bounds[1:], truth["changes"]), bounds[-1]]
        segments = [Span(*pair) for pair in pairwise(changes)]
        inserted_spans = min(
            segments[0::2], segments[1::2], key=lambda spans: sum(s.end - s.start for s in spans)
        )
        author = path.relative_to(data_directory).as_posix()
        texts.append(LabeledText("threads", author, "", "".join(paragraphs), tuple(inserted_spans)))
    return texts


def _find_split_offsets(text: str, by_sentence: bool) -> list[int]:
    offsets = [0, *(match.end() for match in _PARAGRAPH_END.finditer(text))]
    if by_sentence:
        offsets += [match.end() for match in _SENTENCE_END.finditer(text)]
    return sorted(offsets)


def sample_excerpt(
    text: str, word_count: int, rng: random.Random, by_sentence: bool = False
) -> str:
    """Return about `word_count` words of `text`, as whole paragraphs or whole sentences."""
    size = word_count * _CHARS_PER_WORD
    offsets = _find_split_offsets(text, by_sentence)
    start = rng.choice([offset for offset in offsets if offset + size <= len(text)] or [0])
    end = min(
        (offset for offset in offsets if offset > start),
        key=lambda offset: abs(offset - start - size),
        default=len(text),
    )
    return text[start:end]


def sample_chapters(
    novel: LabeledText, count: int, word_range: tuple[int, int], rng: random.Random
) -> list[LabeledText]:
    starts = [rng.randrange(len(novel.text) * 9 // 10) for _ in range(count)]
    fragments = (_unwrap_lines(novel.text[start : start + word_range[1] * 8]) for start in starts)
    return [
        novel._replace(text=sample_excerpt(fragment, rng.randint(*word_range), rng))
        for fragment in fragments
    ]


def _insert_passage(
    host: LabeledText, passage: str, author: str, rng: random.Random, by_sentence: bool
) -> LabeledText:
    offset = rng.choice(
        [
            offset
            for offset in _find_split_offsets(host.text, by_sentence)
            if not any(span.start < offset < span.end for span in host.inserted_spans)
        ]
    )
    if by_sentence:
        passage = passage.rstrip() + " "
    inserted_spans, own_spans = (
        [span.shift_by(len(passage)) if span.start >= offset else span for span in spans]
        for spans in (host.inserted_spans, host.own_spans)
    )
    spans = own_spans if author == host.author else inserted_spans
    spans.append(Span(offset, offset + len(passage.rstrip())))
    return host._replace(
        text=host.text[:offset] + passage + host.text[offset:],
        inserted_spans=tuple(inserted_spans),
        own_spans=tuple(own_spans),
    )


def splice_passage(
    host: LabeledText, donor: LabeledText, rng: random.Random, by_sentence: bool, min_words: int
) -> LabeledText | None:
    passage = sample_excerpt(
        donor.text, round(1.2 * min_words * 7 ** rng.betavariate(2, 2)), rng, by_sentence
    )
    word_count = len(passage) / _CHARS_PER_WORD
    if not min_words <= word_count <= 10 * min_words or len(passage) > 0.7 * len(host.text):
        return None
    return _insert_passage(host, passage, donor.author, rng, by_sentence)


def generate_short_splices(
    texts: list[LabeledText],
    select_donors: DonorSelector,
    rng: random.Random,
    max_donors: int = _MAX_INSERTION_ATTEMPTS,
    mid_paragraph_ratio: float = 1,
) -> Iterator[LabeledText]:
    """Yield `texts`, with a tenth to a quarter of each in insertions of one to ten sentences."""
    for host in texts:
        donors = select_donors(host, [text for text in texts if text.fold == host.fold])
        if not donors:
            continue
        donors = rng.sample(donors, min(len(donors), max_donors))
        by_sentence = rng.random() < mid_paragraph_ratio
        min_length = len(host.text) / (1 - rng.uniform(0.1, 0.22))
        max_length = len(host.text) / 0.75
        for donor in rng.choices(donors, k=_MAX_INSERTION_ATTEMPTS):
            offsets = _find_split_offsets(donor.text, by_sentence=True)
            first = rng.randrange(len(offsets) - 1)
            last = min(first + rng.randint(1, 10), len(offsets) - 1)
            passage = " ".join(donor.text[offsets[first] : offsets[last]].split())
            if len(host.text) + len(passage) <= max_length:
                host = _insert_passage(host, f"{passage}\n\n", donor.author, rng, by_sentence)
            if len(host.text) >= min_length:
                yield host
                break


def generate_collections(
    texts: list[LabeledText], count: int, is_mixed: bool, rng: random.Random
) -> Iterator[LabeledText]:
    """Yield `count` concatenations of three to seven texts by each author.

    The subject changes between all parts. If `is_mixed`, one part is by another author.
    """
    for author in sorted({text.author for text in texts}):
        own_texts = [text for text in texts if text.author == author]
        fold = own_texts[0].fold
        donors = [text for text in texts if text.author != author and text.fold == fold]
        for _ in range(count):
            parts = rng.sample(own_texts, min(len(own_texts), rng.randint(3, 7)))
            if is_mixed:
                parts[rng.randrange(len(parts))] = rng.choice(donors)
            bounds = accumulate((len(part.text) for part in parts), initial=0)
            spans = [Span(*pair) for pair in pairwise(bounds)]
            yield own_texts[0]._replace(
                text="".join(part.text for part in parts),
                inserted_spans=tuple(compress(spans, (part.author != author for part in parts))),
                own_spans=tuple(compress(spans, (part.author == author for part in parts))),
            )


def remove_paragraph_breaks(texts: list[LabeledText], rng: random.Random) -> list[LabeledText]:
    """Replace 80% of paragraph breaks with spaces, as PDF extraction does. Offsets are kept."""
    return [
        text._replace(text=re.sub("\n\n", lambda _: rng.choice(("\n\n", *["  "] * 4)), text.text))
        for text in texts
    ]


def select_same_subject(host: LabeledText, texts: list[LabeledText]) -> list[LabeledText]:
    """Return the texts by other authors on the subject of `host`."""
    return [text for text in texts if text.subject == host.subject and text.author != host.author]


@cache
def _extract_keywords(text: str) -> frozenset[str]:
    counts = Counter(_LONG_WORD.findall(text.lower()))
    return frozenset(word for word, _ in counts.most_common(_KEYWORD_COUNT))


def select_most_similar(host: LabeledText, texts: list[LabeledText]) -> list[LabeledText]:
    """Return the other author's text that shares the most keywords with `host`."""
    host_keywords = _extract_keywords(host.text)
    others = (text for text in texts if text.author != host.author)
    return heapq.nlargest(
        1, others, key=lambda text: len(host_keywords & _extract_keywords(text.text))
    )


def select_same_author(host: LabeledText, texts: list[LabeledText]) -> list[LabeledText]:
    """Return the author's other texts: a change of subject alone must not be a finding."""
    return [text for text in texts if text.author == host.author and text.text != host.text]


def generate_splices(
    texts: list[LabeledText],
    select_donors: DonorSelector,
    splices_per_host: int,
    rng: random.Random,
    mid_paragraph_ratio: float = 0.25,
    min_words: int = 100,
) -> Iterator[LabeledText]:
    """Yield `texts` with a passage of `min_words` to `10 * min_words` words from the same fold.

    `mid_paragraph_ratio` is the fraction of passages that are inserted at a sentence bound.
    """
    folds = [[text for text in texts if text.fold == fold] for fold in range(FOLD_COUNT)]
    for host in texts:
        donors = select_donors(host, folds[host.fold])
        if not donors:
            continue
        for _ in range(splices_per_host):
            if spliced := splice_passage(
                host, rng.choice(donors), rng, rng.random() < mid_paragraph_ratio, min_words
            ):
                yield spliced
