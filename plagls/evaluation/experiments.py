"""Experiments: a labelled corpus that is parsed once and evaluated under many settings."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.core.parallel import map_parallel
from plagls.engine.document_analysis import check_document
from plagls.evaluation.grid import GridPoint
from plagls.evaluation.metrics import Case
from plagls.evaluation.pan import PanAnnotations, convert_to_cases
from plagls.evaluation.text_alignment import DocumentPair, align_pairs, parse_paths
from plagls.parsing.document import ParsedDocument
from plagls.services.indexing import IndexManager

NoticeCallback = Callable[[str], None]


@dataclass(frozen=True)
class Experiment:
    task: str
    truth: list[PanAnnotations]
    item_count: int  # pairs or documents
    detect: Callable[[Settings], Iterator[list[Case]]]  # yields the detections of each item
    get_relevant_keys: Callable[[Settings], set[str]]  # keys and tables that affect `detect`

    def validate_grid_keys(self, points: Sequence[GridPoint]) -> None:
        """Raise PlaglsError for a key without effect, whose equal rows would look like a result."""
        relevant_keys = set().union(*(self.get_relevant_keys(point.settings) for point in points))
        for key in points[0].values:
            if key.partition(".")[0] not in relevant_keys:
                raise PlaglsError(
                    f"`{key}` has no effect on {self.task} with these settings. "
                    "Remove it, or choose the --method or --style that it belongs to."
                )


def _sample_items[Item](items: list[Item], sample_size: int | None, seed: int) -> list[Item]:
    if sample_size is None or sample_size >= len(items):
        return items
    return [items[i] for i in sorted(random.Random(seed).sample(range(len(items)), sample_size))]


def _parse_corpus(paths: Sequence[Path]) -> dict[Path, ParsedDocument]:
    documents, skipped = parse_paths(paths)
    if skipped:
        raise PlaglsError(
            f"{len(skipped)} of the corpus's files cannot be read, so scores would be invalid. "
            f"The first is {skipped[0].path}: {skipped[0].reason}"
        )
    return documents


def create_alignment_experiment(
    truth: list[PanAnnotations], pairs: list[DocumentPair], sample_size: int | None, seed: int
) -> Experiment:
    truth_by_name = {item.path.name: item for item in truth}
    if missing := [pair.name for pair in pairs if pair.name not in truth_by_name]:
        raise PlaglsError(
            f"{len(missing)} of the pairs have no truth, such as {missing[0]}. "
            "List only the pairs that TRUTH covers."
        )
    pairs = _sample_items(pairs, sample_size, seed)
    documents = _parse_corpus([path for pair in pairs for path in pair])

    def detect(settings: Settings) -> Iterator[list[Case]]:
        for pair, matches in align_pairs(settings, pairs, documents):
            yield convert_to_cases(pair.suspicious.name, matches)

    def get_relevant_keys(settings: Settings) -> set[str]:
        return {"method", "sensitivity", settings.method}

    return Experiment(
        "alignment",
        [truth_by_name[pair.name] for pair in pairs],
        len(pairs),
        detect,
        get_relevant_keys,
    )


def _check_documents(
    documents: dict[Path, ParsedDocument],
    source_directory: Path | None,
    notify: NoticeCallback,
    settings: Settings,
) -> Iterator[list[Case]]:
    if source_directory:
        manager = IndexManager(
            replace(settings, references=(str(source_directory.resolve()),), style="off")
        )
    else:
        manager = IndexManager(replace(settings, references=(), meaning=False))
    manager.update()
    manager.update_subwords()
    for skipped in manager.skipped:
        notify(f"skipped {skipped.path}: {skipped.reason}")
    for notice in manager.notices:
        notify(notice)
    _ = manager.snapshot.detectors  # create them once here, instead of in each worker
    for cases, notices in map_parallel(_check_file, manager, list(documents.items())):
        for notice in notices:
            notify(notice)
        yield cases


def _check_file(
    manager: IndexManager, file: tuple[Path, ParsedDocument]
) -> tuple[list[Case], list[str]]:
    path, document = file
    result = check_document(manager, str(path), document)
    notices = [f"{path}: {notice}" for notice in result.notices]
    return convert_to_cases(path.name, result.findings), notices


def create_check_experiment(
    truth: list[PanAnnotations],
    suspicious_directory: Path,
    source_directory: Path | None,
    sample_size: int | None,
    seed: int,
    notify: NoticeCallback,
) -> Experiment:
    """Evaluate `plagls check` against `source_directory`, or stylometry if that is None."""
    names = _sample_items(sorted({item.reference for item in truth}), sample_size, seed)
    documents = _parse_corpus([suspicious_directory / Path(name).name for name in names])
    sampled_names = set(names)
    truth = [item for item in truth if item.reference in sampled_names]

    def get_relevant_keys(settings: Settings) -> set[str]:
        if source_directory:
            semantic_keys = {"meaning", "meaning_model"} if settings.meaning else {"meaning"}
            return {"method", "sensitivity", "templates", settings.method, *semantic_keys}
        return {"style", "sensitivity", settings.style}

    task = "a search" if source_directory else "style"
    detect = partial(_check_documents, documents, source_directory, notify)
    return Experiment(task, truth, len(documents), detect, get_relevant_keys)
