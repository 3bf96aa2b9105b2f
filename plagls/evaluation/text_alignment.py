"""PAN's text-alignment task: a list of pairs, each a suspicious document and a source."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.config import Settings
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.findings import Match
from plagls.core.parallel import map_parallel
from plagls.detection.detector import Query
from plagls.detection.registry import create_search_detector, create_semantic_detector
from plagls.detection.runner import DetectorRunner
from plagls.detection.stock_wording.match_filter import is_stock_match
from plagls.evaluation.pan import format_pair_name
from plagls.evaluation.pan_conventions import apply_pan_conventions
from plagls.index.reader import IndexReader
from plagls.parsing.batch import parse_and_partition
from plagls.parsing.decoding import decode_text
from plagls.parsing.document import ParsedDocument

_MIN_SOURCES_PER_WORKER = 100  # fewer do not repay starting a process


class DocumentPair(NamedTuple):
    suspicious: Path
    source: Path

    @property
    def name(self) -> str:
        """The name of the pair's truth or detections file."""
        return format_pair_name(self.suspicious.name, self.source.name)


def read_pairs(
    pairs_path: Path, source_directory: Path, suspicious_directory: Path
) -> list[DocumentPair]:
    for directory in (source_directory, suspicious_directory):
        if not directory.is_dir():
            raise PlaglsError(
                f"{directory} is not a directory. Specify the directory of the texts."
            )
    if not pairs_path.is_file():
        raise PlaglsError(f"{pairs_path} is not a file. Specify the file that lists the pairs.")
    pairs: dict[str, DocumentPair] = {}
    for line_number, line in enumerate(decode_text(pairs_path.read_bytes()).splitlines(), 1):
        fields = line.split("\t" if "\t" in line.strip() else None)
        if not (names := [field.strip() for field in fields if field.strip()]):
            continue
        if len(names) != 2 or "\0" in line:
            raise PlaglsError(
                f"{pairs_path}, line {line_number}, is not a pair. Give a suspicious file name "
                "and a source file name, separated by a space, or by a tab if they contain spaces."
            )
        pair = DocumentPair(suspicious_directory / names[0], source_directory / names[1])
        if pairs.setdefault(pair.name, pair) != pair:
            raise PlaglsError(
                f"{pairs_path}, line {line_number}: an earlier pair is also written to "
                f"{pair.name}. Give the files names that differ before the extension."
            )
    if not pairs:
        raise PlaglsError(f"{pairs_path} lists no pairs. Give one `SUSPICIOUS SOURCE` a line.")
    return list(pairs.values())


def parse_paths(paths: Iterable[Path]) -> tuple[dict[Path, ParsedDocument], list[SkippedFile]]:
    """Parse each distinct path once. Return the documents by path, and the failures."""
    return parse_and_partition({path: (str(path), path) for path in paths})


@dataclass(frozen=True, eq=False)
class AlignmentInput:
    """One document of a pair. Its tokens and index are cached for its other pairs."""

    path: str
    document: ParsedDocument

    @cached_property
    def tokens(self) -> TokenSequence:
        return analyze_text(self.document.text.masked)

    @cached_property
    def index(self) -> IndexReader:
        return IndexReader.from_documents({self.path: self.document})


def align_pair(
    settings: Settings, suspicious: AlignmentInput, source: AlignmentInput
) -> list[Match]:
    """Return the passages that `suspicious` takes from its known `source`."""
    detectors = [create_search_detector(source.index, settings)]
    if settings.meaning:
        semantic_detector = _get_semantic_detector(settings)
        semantic_detector.update(source.index)
        detectors.append(semantic_detector)
    runner = DetectorRunner(detectors)
    query = Query(suspicious.document.text, suspicious.tokens, source.index)
    matches = runner.run_per_edit_detectors(query).matches
    deferred = runner.run_deferred_detectors(query._replace(prior_matches=matches))
    if deferred.failures:
        raise PlaglsError(deferred.failures[0].reason)
    return [
        match
        for match in (*matches, *deferred.matches)
        if settings.method != "pairs"
        or not is_stock_match(suspicious.document.text, suspicious.tokens, match, source.index)
    ]


_get_semantic_detector = cache(create_semantic_detector)

PairAlignment = tuple[DocumentPair, list[Match]]


def _align_source(
    shared: tuple[Settings, dict[Path, AlignmentInput], bool],
    task: tuple[ParsedDocument, list[DocumentPair]],
) -> list[PairAlignment]:
    """Align all pairs of one source. Its cache is then freed; those in `shared` are kept."""
    settings, suspicious_inputs, use_pan_conventions = shared
    document, pairs = task
    source = AlignmentInput(str(pairs[0].source), document)
    alignments = []
    for pair in pairs:
        matches = align_pair(settings, suspicious_inputs[pair.suspicious], source)
        # The published methods are evaluated as their papers describe them.
        if use_pan_conventions and settings.method == "pairs":
            matches = apply_pan_conventions(matches, source.index)
        alignments.append((pair, matches))
    return alignments


def align_pairs(
    settings: Settings,
    pairs: Sequence[DocumentPair],
    documents: Mapping[Path, ParsedDocument],
    *,
    use_pan_conventions: bool = True,
) -> Iterator[PairAlignment]:
    """Align `pairs` in parallel, and yield the results grouped by source."""
    by_source = defaultdict(list)
    for pair in pairs:
        by_source[pair.source].append(pair)
    tasks = [(documents[source], group) for source, group in by_source.items()]
    suspicious_inputs = {path: AlignmentInput(str(path), documents[path]) for path, _ in pairs}
    for alignments in map_parallel(
        _align_source,
        (settings, suspicious_inputs, use_pan_conventions),
        tasks,
        min_items_per_worker=_MIN_SOURCES_PER_WORKER,
    ):
        yield from alignments
