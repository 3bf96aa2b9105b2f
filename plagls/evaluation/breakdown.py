"""Scores detections against the ground truth, by kind of obfuscation."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from plagls.core.errors import PlaglsError
from plagls.evaluation.metrics import Case, Score, compute_score, find_overlaps
from plagls.evaluation.pan import PanAnnotations, read_annotations

OVERALL_KIND = "whole"
# A search can report a source that no truth file pairs with the document.
_UNLISTED_KIND = "unlisted-pairs"


class EvaluationResult(NamedTuple):
    scores: dict[str, Score]  # by kind; OVERALL_KIND is last
    unmatched_truth: list[Path]  # files without a detections file; scored as undetected
    unmatched_detections: list[Path]  # files without a truth file; not scored


def read_truth(path: Path) -> list[PanAnnotations]:
    if truth := read_annotations(path):
        return truth
    raise PlaglsError(f"{path} contains no .xml files. Specify the directory of PAN truth files.")


def _score_by_directory(truth: list[PanAnnotations], detected: list[Case]) -> dict[str, Score]:
    """PAN's text-alignment corpora have one directory for each kind."""
    directory_by_pair = {
        annotations.path.stem: annotations.path.parent.name for annotations in truth
    }
    cases: dict[str, list[Case]] = defaultdict(list)
    detections: dict[str, list[Case]] = defaultdict(list)
    for annotations in truth:
        cases[annotations.path.parent.name] += annotations.cases
    for case in detected:
        detections[directory_by_pair.get(f"{case.document}-{case.source}", _UNLISTED_KIND)].append(
            case
        )
    return {
        kind: compute_score(cases[kind], detections[kind]) for kind in sorted({*cases, *detections})
    }


def _score_by_label(truth: list[PanAnnotations], detected: list[Case]) -> dict[str, Score]:
    """Score each label on its documents' detections, except those of other labels' cases."""
    labels = {case: label for annotations in truth for case, label in annotations.cases.items()}
    labels_by_detection = defaultdict(set)
    for case, detection in find_overlaps(labels, detected):
        labels_by_detection[detection].add(labels[case])
    scores = {}
    for label in sorted(set(labels.values())):
        cases = [case for case in labels if labels[case] == label]
        documents = {case.document for case in cases}
        label_detections = (
            detection
            for detection in detected
            if detection.document in documents
            and label in labels_by_detection.get(detection, {label})
        )
        scores[label] = compute_score(cases, label_detections)
    return scores


def score_kinds(truth: list[PanAnnotations], detected: list[Case]) -> dict[str, Score]:
    is_pairwise = all(
        annotations.path.stem.startswith(f"{annotations.document}-") for annotations in truth
    )
    has_kind_directories = (
        is_pairwise and len({annotations.path.parent for annotations in truth}) > 1
    )
    scores = (_score_by_directory if has_kind_directories else _score_by_label)(truth, detected)
    return scores | {
        OVERALL_KIND: compute_score(
            (case for annotations in truth for case in annotations.cases), detected
        )
    }


def evaluate_detections(
    truth: list[PanAnnotations], detections: list[PanAnnotations]
) -> EvaluationResult:
    """Score `detections` against `truth`.

    A detections file for one pair corresponds to the truth file of the same name. Any other
    corresponds to all the truth files of its document.
    """
    names = {annotations.path.name for annotations in truth}
    documents = {annotations.document for annotations in truth}
    detected: list[Case] = []
    matched_names = set()
    matched_documents = set()
    unmatched_detections = []
    for annotations in detections:
        if annotations.path.name in names:
            matched_names.add(annotations.path.name)
        elif annotations.document in documents and not annotations.path.stem.startswith(
            f"{annotations.document}-"
        ):
            matched_documents.add(annotations.document)
        else:
            unmatched_detections.append(annotations.path)
            continue
        detected += annotations.cases
    unmatched_truth = [
        annotations.path
        for annotations in truth
        if annotations.path.name not in matched_names
        and annotations.document not in matched_documents
    ]
    return EvaluationResult(score_kinds(truth, detected), unmatched_truth, unmatched_detections)
