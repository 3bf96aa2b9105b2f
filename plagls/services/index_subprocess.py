"""Updates an index in a subprocess, so that a course daemon's clients keep the interpreter lock."""

from collections.abc import Sequence
from functools import partial

from plagls.core.errors import SkippedFile
from plagls.core.parallel import Cluster, call_in_subprocess
from plagls.core.progress import ProgressCallback
from plagls.corpus.corpus_index import CorpusIndex
from plagls.corpus.index_update import update_index
from plagls.corpus.ocr_policy import DEFAULT_OCR_POLICY, OcrPolicy
from plagls.corpus.source import CorpusSource
from plagls.index.update_result import UpdateResult


def update_in_subprocess(
    source: CorpusSource,
    progress: ProgressCallback | None,
    rebuild: bool = False,
    cluster: Cluster | None = None,
    ocr_policy: OcrPolicy = DEFAULT_OCR_POLICY,
) -> tuple[CorpusIndex, UpdateResult]:
    """Run `update_index` in a low-priority process, with which a `cluster` cannot be shared."""
    if cluster:
        raise ValueError("cluster must be None for an update in a subprocess")
    unlisted, result = call_in_subprocess(
        partial(_run_update, source, rebuild, ocr_policy), progress
    )
    return CorpusIndex.open(source)._replace(unlisted=unlisted), result


def _run_update(
    source: CorpusSource, rebuild: bool, ocr_policy: OcrPolicy, progress: ProgressCallback
) -> tuple[Sequence[SkippedFile], UpdateResult]:
    """Return only what is not stored: the parent maps the index itself."""
    index, result = update_index(source, progress, rebuild, ocr_policy=ocr_policy)
    return index.unlisted, result
