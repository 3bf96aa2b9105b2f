"""Labelled drafts for translation detection. The two splits share no source, prompt or language."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

from plagls.analysis.segmentation import analyze_text
from plagls.core.spans import Span
from plagls.detection.semantic.sentences import split_sentences
from plagls.index.reader import IndexReader
from plagls.parsing.decoding import decode_text
from plagls.parsing.document import MaskedText, ParsedDocument

_HONEST_ESSAYS_PER_PROMPT = 20
_MIN_CLAUSE_WORDS = 5


class Split(NamedTuple):
    parity: int  # of the sorted articles that are sources, and of the sorted prompts
    languages: tuple[str, ...]


SPLITS = {
    "tuning": Split(1, ("dan", "ell", "fin", "arb", "deu", "zho-CN")),
    "held-out": Split(0, ("fra", "rus", "tur")),
}


class LabelledQuery(NamedTuple):
    group: str
    text: str
    true_span: Span | None  # None: any finding is a false positive


class Trial(NamedTuple):
    references: list[str]
    queries: list[LabelledQuery]


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes())


def index_texts(texts: Sequence[str]) -> IndexReader:
    """A text's doc id is its index in `texts`."""
    documents = (ParsedDocument(MaskedText.from_plain_text(text)) for text in texts)
    return IndexReader.from_documents({f"/{n:06}": d for n, d in enumerate(documents)})


def list_sentences(text: str) -> list[str]:
    sentences = split_sentences(text, analyze_text(text))
    return list(map(sentences.get_text, range(len(sentences))))


def read_articles(data: Path, language: str, parity: int) -> list[str]:
    paths = sorted((data / "translations" / language).iterdir())
    return list(map(read_text, paths[parity::2]))


def read_distractors(data: Path, step: int) -> list[str]:
    """Return every `step`th of 3,200 English web pages and 100 novels (92 MB)."""
    paths = [*sorted((data / "pan13/src").iterdir()), *sorted((data / "novels").rglob("*.txt"))]
    return list(map(read_text, paths[::step]))


def read_essays_by_prompt(data: Path) -> dict[str, list[dict[str, Any]]]:
    essays = defaultdict(list)
    for line in (data / "learner-essays/essays.jsonl").read_bytes().splitlines():
        essay = json.loads(line)
        essays[essay["prompt"]].append(essay)
    return essays


def _merge_lines(lines: list[str]) -> list[str]:
    def remove_boundaries(text: str) -> str:
        return re.sub(r"[.!?。]\W*(\w)", lambda match: f", {match[1].lower()}", text)

    return [remove_boundaries(" ".join(pair)) for pair in batched(lines, 2, strict=False)]


def _split_line(line: str) -> str:
    """End a sentence at the comma that is nearest to the middle, or else at the middle."""
    words = line.split()
    middle = len(words) // 2
    if middle < _MIN_CLAUSE_WORDS:
        return line
    cuts = range(_MIN_CLAUSE_WORDS, len(words) - _MIN_CLAUSE_WORDS + 1)
    cut = min(cuts, key=lambda i: (not words[i - 1].endswith(","), abs(i - middle)))
    head, tail = " ".join(words[:cut]).rstrip(","), " ".join(words[cut:])
    return f"{head}. {tail[0].upper()}{tail[1:]}"


# For each group: the number of lines that are taken, and how they are changed.
PASSAGE_KINDS: dict[str, tuple[int, Callable[[list[str]], list[str]]]] = {
    "one sentence": (1, list),
    "two sentences": (2, list),
    "four sentences": (4, list),
    "four, merged in pairs": (4, _merge_lines),
    "two, each split": (2, lambda lines: list(map(_split_line, lines))),
    "four, reversed": (4, lambda lines: lines[::-1]),
}


def create_translation_trial(data: Path, split: Split, draft: str, source: str) -> Trial:
    """Insert lines of a news article into another that has no source, in the language `draft`."""
    rng = random.Random(f"{draft} {source}")
    translations = read_articles(data, draft, split.parity)
    hosts = read_articles(data, draft, 1 - split.parity)
    queries = []
    for translation, host in zip(translations, hosts, strict=True):
        lines, host_lines = translation.splitlines(), host.splitlines(keepends=True)
        for group, (line_count, change_lines) in PASSAGE_KINDS.items():
            first_line = rng.randrange(max(len(lines) - line_count + 1, 1))
            passage = "\n".join(change_lines(lines[first_line : first_line + line_count]))
            prefix = "".join(host_lines[: rng.randrange(len(host_lines))])
            text = f"{prefix}{passage}\n{host.removeprefix(prefix)}"
            queries.append(LabelledQuery(group, text, Span(len(prefix), len(prefix + passage))))
    return Trial(read_articles(data, source, split.parity), queries)


def generate_essay_trials(data: Path, split: Split, translated_path: Path) -> Iterator[Trial]:
    """For each prompt, honest English essays against the translations of two others."""
    translated: dict[str, str] = json.loads(translated_path.read_bytes())
    for _, essays in sorted(read_essays_by_prompt(data).items())[1 - split.parity :: 2]:
        if references := [translated[e["id"]] for e in essays if e["id"] in translated]:
            honest = [e for e in essays if e["id"] not in translated][:_HONEST_ESSAYS_PER_PROMPT]
            yield Trial(references, [LabelledQuery("honest", e["text"], None) for e in honest])
