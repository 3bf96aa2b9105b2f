"""Checks files against the references: call `load_documents`, then `check_documents`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.parallel import Cluster, map_parallel
from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.core.roster import EMPTY_ROSTER, Roster
from plagls.engine.document_analysis import check_document
from plagls.engine.result import CheckReport, Result
from plagls.lms.submission import Submission
from plagls.lms.submissions import collect_submissions
from plagls.parsing.document import ParsedDocument
from plagls.projects.assembly import ProjectContext, parse_projects
from plagls.services.indexing import IndexManager
from plagls.services.recognition import recognize_submissions


class CheckInput(NamedTuple):
    documents: Sequence[tuple[str, ParsedDocument]]  # each with its display path
    skipped: Sequence[SkippedFile] = ()
    submissions: Sequence[Submission] = ()  # those of `documents` that have an author
    contexts: Mapping[str, ProjectContext] = MappingProxyType({})  # by display path
    files: Sequence[Submission] = ()  # those of `documents`


def load_documents(
    paths: Iterable[Path], progress: ProgressCallback = ignore_progress
) -> CheckInput:
    """Parse the files, directories and zips at `paths`, and the files that they include.

    Raise PlaglsError if one of `paths` is missing.
    """
    files: list[Submission] = []
    skipped: list[SkippedFile] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise PlaglsError(f"{path} does not exist; check its spelling")
        collected, uncollected = collect_submissions(path)
        files += collected
        skipped += uncollected
    return parse_check_input(files, skipped, progress)


def parse_check_input(
    files: Sequence[Submission],
    skipped: Sequence[SkippedFile] = (),
    progress: ProgressCallback = ignore_progress,
) -> CheckInput:
    parsed, unparsed = parse_projects(files, progress)
    return CheckInput(
        [(file.display_path, document) for file, document, _ in parsed],
        [*skipped, *unparsed],
        [file for file in files if file.author],
        {file.display_path: context for file, _, context in parsed},
        [file for file, _, _ in parsed],
    )


def check_documents(
    manager: IndexManager,
    check_input: CheckInput,
    *,
    roster: Roster = EMPTY_ROSTER,
    apply_suppressions: bool = False,
    progress: ProgressCallback = ignore_progress,
    cluster: Cluster | None = None,
) -> CheckReport:
    """Check each document, on all cores or on `cluster`. The caller updates `manager` first.

    The report is not redacted: see `source_access.redact_report`. Do not set `apply_suppressions`
    for students' work, because a student can write an inline suppression.
    """
    files = {s.display_path: s for s in recognize_submissions(manager, check_input.submissions)}
    documents = [
        (path, replace(document, metadata=files[path].apply_to_metadata(document.metadata)))
        if path in files
        else (path, document)
        for path, document in check_input.documents
    ]
    results = []
    shared = manager, roster, dict(check_input.contexts)
    has_model = manager.settings.meaning
    for result in map_parallel(
        _check_named_document, shared, documents, cluster=cluster, share_memory=has_model
    ):
        results.append(result)
        progress(len(results), len(documents))
    if apply_suppressions:
        results = _remove_suppressed_findings(results, Path(manager.settings.root))
    skipped = [*check_input.skipped, *manager.skipped]
    return CheckReport(results, skipped, manager.scope, manager.notices)


def _check_named_document(
    shared: tuple[IndexManager, Roster, dict[str, ProjectContext]], item: tuple[str, ParsedDocument]
) -> Result:
    manager, roster, contexts = shared
    path, document = item
    context = contexts.get(path, ProjectContext())
    # A document never matches itself, in any of its files.
    doc_ids = manager.snapshot.index.find_doc_ids(context.part_paths)
    result = check_document(
        manager,
        path,
        document,
        doc_ids,
        roster=roster,
        load_catalog=context.load_catalog,
        is_by_user=True,
    )
    notices = [*result.notices, *context.notices]
    return replace(result, notices=notices, root_path=context.root_path)


def _remove_suppressed_findings(results: Iterable[Result], root: Path) -> list[Result]:
    from plagls.engine.ignore_file import load_suppressions

    suppressions = load_suppressions(root)
    return [
        result.with_findings(
            suppressions.partition_findings(
                result.findings, result.document.text.raw, str(Path(result.path).absolute())
            )[0]
        )
        for result in results
    ]
