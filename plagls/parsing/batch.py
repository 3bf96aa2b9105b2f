"""Parses many files, so that a failure in one does not affect the others."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, compress
from operator import not_
from pathlib import Path

from plagls.core.errors import SkippedFile
from plagls.core.parallel import get_core_count, map_parallel
from plagls.parsing.document import ParsedDocument
from plagls.parsing.ocr.status import DEFAULT_OCR_OPTIONS, OcrOptions
from plagls.parsing.registry import has_binary_header, needs_worker, parse_file

InputFile = tuple[str, Path | bytes]  # a name, and a path or the content

_PENDING_FILES_PER_CORE = 4  # so that one slow file does not leave the other cores idle
_MIN_TEXT_FILES_PER_WORKER = 50  # fewer do not repay starting a process


def parse_files(
    files: Iterable[InputFile], ocr: OcrOptions = DEFAULT_OCR_OPTIONS
) -> Iterator[ParsedDocument | SkippedFile]:
    """Yield one result for each file, in order. Binary formats are parsed in subprocesses."""
    remaining = iter(files)
    for file in remaining:
        if _needs_isolation(file):
            yield from _parse_with_workers(chain([file], remaining), ocr)
        else:
            yield parse_file(*file)


def parse_batch(
    files: Sequence[InputFile], ocr: OcrOptions = DEFAULT_OCR_OPTIONS
) -> list[ParsedDocument | SkippedFile]:
    """Like `parse_files`, but text files also use all cores, under the rules of `map_parallel`."""
    isolation_flags = list(map(_needs_isolation, files))
    texts = list(compress(files, map(not_, isolation_flags)))
    parsed_texts = iter(
        list(
            map_parallel(
                _parse_text_file, None, texts, min_items_per_worker=_MIN_TEXT_FILES_PER_WORKER
            )
        )
    )
    extracted = iter(list(parse_files(compress(files, isolation_flags), ocr)))
    return [next(extracted if is_isolated else parsed_texts) for is_isolated in isolation_flags]


def parse_and_partition[Key](
    files: Mapping[Key, InputFile],
    parse: Callable[[Sequence[InputFile]], Iterable[ParsedDocument | SkippedFile]] = parse_batch,
) -> tuple[dict[Key, ParsedDocument], list[SkippedFile]]:
    """Parse `files`, and return the documents by key, and the failures."""
    documents: dict[Key, ParsedDocument] = {}
    skipped: list[SkippedFile] = []
    for key, result in zip(files, parse(list(files.values())), strict=True):
        if isinstance(result, SkippedFile):
            skipped.append(result)
        else:
            documents[key] = result
    return documents, skipped


def _needs_isolation(file: InputFile) -> bool:
    return needs_worker(file[0]) or has_binary_header(file[1])


def _parse_text_file(_: None, file: InputFile) -> ParsedDocument | SkippedFile:
    return parse_file(*file)


def _parse_with_workers(
    files: Iterable[InputFile], ocr: OcrOptions
) -> Iterator[ParsedDocument | SkippedFile]:
    from plagls.parsing.worker_pool import ParserPool

    core_count = get_core_count()
    pending: deque[Callable[[], ParsedDocument | SkippedFile]] = deque()
    with closing(ParserPool(core_count, ocr)) as pool:
        for file in files:
            is_isolated = _needs_isolation(file)
            pending.append(pool.submit(*file).result if is_isolated else partial(parse_file, *file))
            if len(pending) > _PENDING_FILES_PER_CORE * core_count:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()
