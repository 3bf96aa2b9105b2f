"""Accuracy of both style rules: python -m benchmarks.style --data DIR --held-out DIR

Each text is analyzed by the model that `training.style --held-out` trained without its author.
"""

import argparse
import random
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from benchmarks.style_corpora import (
    MIN_PAPER_WORDS,
    compute_pan_score,
    load_labeled_corpora,
    load_long_papers,
)
from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.spans import Span
from plagls.detection.baselines.zechner_intrinsic.outlier_rule import OutlierRule
from plagls.detection.stylometry.model import load_model
from plagls.detection.stylometry.segmentation import LOG_ODDS_THRESHOLDS, SegmentRule
from plagls.evaluation.tables import format_table
from plagls.parsing.document import MaskedText
from training import style_splices as corpora
from training.style_splices import (
    LabeledText,
    generate_collections,
    generate_splices,
    select_most_similar,
    select_same_author,
    select_same_subject,
)

SpansByText = list[list[Span]]
MIN_LONG_PASSAGE_WORDS = 200
MIN_STORY_WORDS = 300
PROFICIENCY_BANDS = (1, 2), (2.5, 2.5), (3, 3), (3.5, 3.5), (4, 5)


def detect_spans(
    texts: list[LabeledText], model_directory: Path, include_baseline: bool
) -> list[SpansByText]:
    """Return the spans of `segments` at each sensitivity, then those of `outliers` if included."""
    columns = []
    for text in texts:
        masked_text = MaskedText.from_plain_text(text.text)
        tokens = analyze_text(text.text)
        rule = SegmentRule(load_model(model_directory / f"{text.fold}.npz"))
        reports = [
            rule.analyze_style(masked_text, tokens, sensitivity)
            for sensitivity in LOG_ODDS_THRESHOLDS
        ]
        if include_baseline:
            baseline = OutlierRule(Settings().outliers)
            reports += [
                baseline.analyze_style(masked_text, tokens, sensitivity)
                for sensitivity in LOG_ODDS_THRESHOLDS
            ]
        columns.append([[finding.span for finding in report.findings] for report in reports])
    return [list(detections) for detections in zip(*columns, strict=True)]


def format_flagged_rate(_: list[LabeledText], detections: SpansByText) -> str:
    return f"{fmean(map(bool, detections)):.1%}"


def format_located_rate(texts: list[LabeledText], detections: SpansByText) -> str:
    """Return the percentage of texts with character recall and precision of at least 0.5."""
    hits = []
    for text, spans in zip(texts, detections, strict=True):
        (passage,) = text.inserted_spans
        size = max(passage.end - passage.start, sum(span.end - span.start for span in spans))
        hits.append(sum(map(passage.get_overlap, spans)) >= size / 2)
    return f"{fmean(hits):.1%}"


def format_f1(texts: list[LabeledText], detections: SpansByText) -> str:
    return f"{compute_pan_score(texts, detections).f1:.3f}"


def _filter_by_passage_length(texts: Iterable[LabeledText], is_long: bool) -> list[LabeledText]:
    return [
        text
        for text in texts
        if (len(text.inserted_spans[0].get_text(text.text).split()) >= MIN_LONG_PASSAGE_WORDS)
        == is_long
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", default="", metavar="REGEX", help="run only these rows")
    parser.add_argument("--held-out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args()
    rng = random.Random(2)
    papers = load_long_papers(args.data)
    essays = corpora.load_essays(args.data)
    spliced = list(generate_splices(papers, select_same_subject, 2, rng, 0))
    novels = corpora.load_novels(args.data)
    volumes = [
        corpora.sample_chapters(n, 1, (20_000, 40_000), random.Random(n.author))[0] for n in novels
    ]
    learners = corpora.load_learner_essays(args.data)
    stories = [s for s in corpora.load_news(args.data) if len(s.text.split()) >= MIN_STORY_WORDS]
    experiments = [
        *(
            (f"F1: {name}", format_f1, texts, True)
            for name, texts in load_labeled_corpora(args.data).items()
        ),
        (f"flagged: papers of {MIN_PAPER_WORDS} words or more", format_flagged_rate, papers, True),
        ("flagged: school essays", format_flagged_rate, essays, False),
        *(
            (
                f"flagged: learners of proficiency {low} to {high}",
                format_flagged_rate,
                [essay for essay in learners if low <= essay.proficiency <= high],
                False,
            )
            for low, high in PROFICIENCY_BANDS
        ),
        (
            "flagged: one journalist's stories",
            format_flagged_rate,
            list(generate_collections(stories, 12, False, rng)),
            False,
        ),
        (
            "located: another journalist's story",
            format_located_rate,
            list(generate_collections(stories, 12, True, rng)),
            False,
        ),
        ("flagged: whole novels", format_flagged_rate, novels[::5], False),
        (
            "flagged: own passage on another subject",
            format_flagged_rate,
            list(generate_splices(papers, select_same_author, 2, rng, 0)),
            False,
        ),
        (
            "located: whole paragraphs",
            format_located_rate,
            _filter_by_passage_length(spliced, is_long=True),
            False,
        ),
        (
            "located: short passages",
            format_located_rate,
            _filter_by_passage_length(spliced, is_long=False),
            False,
        ),
        (
            "located: inside a paragraph",
            format_located_rate,
            _filter_by_passage_length(
                generate_splices(papers, select_same_subject, 1, rng, 1), True
            ),
            False,
        ),
        (
            "located: from the nearest paper",
            format_located_rate,
            _filter_by_passage_length(
                generate_splices(papers, select_most_similar, 1, rng, 0), True
            ),
            False,
        ),
        (
            "located: most paragraph breaks lost",
            format_located_rate,
            corpora.remove_paragraph_breaks(_filter_by_passage_length(spliced, is_long=True), rng),
            False,
        ),
        (
            "located: a chapter in a book",
            format_located_rate,
            list(generate_splices(volumes, select_same_subject, 1, rng, 0, 600)),
            False,
        ),
    ]
    rows = [
        [
            "",
            "texts",
            *(f"{rule} {s}" for rule in ("segments", "outliers") for s in LOG_ODDS_THRESHOLDS),
        ]
    ]
    for name, format_metric, texts, include_baseline in experiments:
        if not re.search(args.rows, name):
            continue
        cells = [
            format_metric(texts, detections)
            for detections in detect_spans(texts, args.held_out, include_baseline)
        ]
        rows.append([name, str(len(texts)), *cells, *[""] * (6 - len(cells))])
        print(*rows[-1], sep="  ", file=sys.stderr)  # progress
    print(format_table(rows, 1))


if __name__ == "__main__":
    main()
