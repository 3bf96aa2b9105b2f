"""The job that imports an assignment's uploads, compares its class and stores the results."""

import time
from collections.abc import Sequence
from enum import StrEnum

from msgspec import structs

from plagls.archive.corpus_source import describe_submission
from plagls.archive.database import Archive
from plagls.archive.jobs import find_job
from plagls.archive.models import Assignment
from plagls.archive.repository import select_current_submissions
from plagls.collusion.parsed_submissions import parse_submissions
from plagls.collusion.results import ClassComparison
from plagls.config import Settings
from plagls.core.errors import PlaglsError, describe_error
from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.core.roster import EMPTY_ROSTER
from plagls.engine.result import ClassScope
from plagls.lms.submission import Submission
from plagls.services.archive_index import ArchiveIndexManager, list_assignment_sources
from plagls.services.compare import ClassInput, compare_class
from plagls.services.coursework import COMPARE_JOB
from plagls.services.result_storage import store_comparison
from plagls.services.upload_import import import_uploads

_PROGRESS_INTERVAL_SECONDS = 0.5


class Stage(StrEnum):
    IMPORTING = "importing"
    INDEXING = "indexing"
    COMPARING = "comparing"


def compare_assignment(
    archive: Archive, settings: Settings, assignment_id: int, _: ProgressCallback | None = None
) -> None:
    """Run the job, and report progress in its row. The last parameter is for a subprocess call."""
    try:
        _run_stages(archive, structs.replace(settings, style="off"), assignment_id)
    except Exception as error:
        # Only this process has the stack, and an arbitrary exception may not be picklable.
        raise PlaglsError(describe_error(error)) from None


def _run_stages(archive: Archive, settings: Settings, assignment_id: int) -> None:
    import_uploads(archive, assignment_id, _start_stage(archive, assignment_id, Stage.IMPORTING))
    files = []
    row_ids = {}
    with archive.begin_read() as session:
        if not (assignment := session.get(Assignment, assignment_id)):
            return
        sources = list_assignment_sources(session, archive, assignment)
        submissions = session.scalars(select_current_submissions(assignment_id)).all()
        for submission in submissions:
            metadata = describe_submission(submission, assignment.course)
            for document in submission.documents:
                path = f"{document.id:010}/{document.name}"
                row_ids[path] = document.id
                files.append(
                    Submission(
                        path,
                        metadata.submitted_by,
                        archive.blobs.get_path(document.sha256),
                        document.name,
                        submission.group_name,
                        metadata.submitted_at,
                        metadata.assignment_id,
                        metadata.imported_at,
                        skip_reason=document.rejection_reason,
                    )
                )
    manager = ArchiveIndexManager(settings, sources)
    progress = _start_stage(archive, assignment_id, Stage.INDEXING)
    manager.update(progress)
    manager.update_subwords(progress)
    progress = _start_stage(archive, assignment_id, Stage.COMPARING)
    class_row_ids = set(row_ids.values())
    row_ids |= {path: i for path, i in manager.get_row_ids().items() if i not in class_row_ids}
    store_comparison(
        archive,
        assignment_id,
        _compare_files(manager, assignment_id, files, progress),
        manager,
        row_ids,
        [submission.id for submission in submissions],
    )


def _compare_files(
    manager: ArchiveIndexManager,
    assignment_id: int,
    files: Sequence[Submission],
    progress: ProgressCallback,
) -> ClassComparison:
    """A class with no readable file is a result here, and not an error."""
    indexed_copies = manager.snapshot.submissions.find_by_assignment(str(assignment_id))
    try:
        return compare_class(
            manager, ClassInput(files), progress=progress, ignored_ids=indexed_copies
        )
    except PlaglsError:
        candidates = [file for file in files if not file.skip_reason]
        parsed, unparsed = parse_submissions(candidates, EMPTY_ROSTER, ignore_progress)
        if parsed:
            raise
    skipped = [*unparsed, *manager.skipped]
    return ClassComparison([], [], [], {}, skipped, ClassScope(0, 0, 0, 0), (), {})


def _start_stage(archive: Archive, assignment_id: int, stage: Stage) -> ProgressCallback:
    next_write_time = 0.0

    def write_progress(completed: int, total: int) -> None:
        nonlocal next_write_time
        if time.monotonic() >= next_write_time:
            with archive.begin_write() as session:
                if job := find_job(session, COMPARE_JOB, assignment_id):
                    job.progress = {"stage": stage, "completed": completed, "total": total}
            next_write_time = time.monotonic() + _PROGRESS_INTERVAL_SECONDS

    write_progress(0, 0)
    return write_progress
