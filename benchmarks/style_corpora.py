"""The labeled corpora on which both style rules are scored."""

import random
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from plagls.core.spans import Span
from plagls.evaluation.metrics import Case, Score, compute_score
from plagls.evaluation.pan import read_annotations
from training.corpora import read_text
from training.style_splices import (
    LabeledText,
    generate_short_splices,
    generate_splices,
    load_papers,
    load_posts,
    select_same_subject,
)

MIN_PAPER_WORDS = 1200


def load_long_papers(data_directory: Path) -> list[LabeledText]:
    return [
        paper for paper in load_papers(data_directory) if len(paper.text.split()) >= MIN_PAPER_WORDS
    ]


def load_pan11_books(data_directory: Path) -> list[LabeledText]:
    texts = []
    for path in sorted((data_directory / "pan11-intrinsic").glob("*.txt")):
        (truth,) = read_annotations(path.with_suffix(".xml"))
        texts.append(
            LabeledText("books", path.stem, "", read_text(path), tuple(c.span for c in truth.cases))
        )
    return texts


def load_labeled_corpora(data_directory: Path) -> dict[str, list[LabeledText]]:
    """Return corpora by name. Every second paper is spliced; the posts are not trained on."""
    unmodified = load_long_papers(data_directory)
    spliced = list(generate_splices(unmodified, select_same_subject, 1, random.Random(1)))
    splice_short = partial(generate_short_splices, unmodified[::2], select_same_subject)
    return {
        "papers": unmodified[0::2] + spliced[1::2],
        "short insertions": list(splice_short(rng=random.Random(1))),
        "short insertions from one paper": list(splice_short(rng=random.Random(1), max_donors=1)),
        "pan11": load_pan11_books(data_directory),
        "pan18": load_posts(data_directory)[1::6],
    }


def compute_pan_score(texts: list[LabeledText], detections: Iterable[list[Span]]) -> Score:
    return compute_score(
        [
            Case(str(index), span)
            for index, text in enumerate(texts)
            for span in text.inserted_spans
        ],
        [Case(str(index), span) for index, spans in enumerate(detections) for span in spans],
    )
