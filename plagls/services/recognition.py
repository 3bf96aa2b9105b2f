"""Links the submissions that are checked or compared to their imports among the references."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from plagls.core.metadata import DocumentMetadata
from plagls.engine.snapshot import Snapshot
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.index.indexer import compute_digest
from plagls.lms.import_recognition import is_unrecorded_download, recognize_imports
from plagls.lms.submission import Submission
from plagls.services.indexing import IndexManager


def recognize_submissions(
    manager: IndexManager, submissions: Sequence[Submission], ignored_ids: DocIdSet = NO_DOC_IDS
) -> list[Submission]:
    """Return `submissions` with the ids and times of their imports. Labels do not change."""
    if not any(map(is_unrecorded_download, submissions)):
        return list(submissions)
    digests = {}
    for submission in filter(is_unrecorded_download, submissions):
        with suppress(OSError):  # it is reported when the file is parsed
            path = submission.display_path
            digests[path] = compute_digest(path, submission.read_bytes())
    known_files = _list_known_files(manager.snapshot, digests, ignored_ids)
    return recognize_imports(submissions, known_files, digests)


def _list_known_files(
    snapshot: Snapshot, digests: Mapping[str, str], ignored_ids: DocIdSet
) -> Iterator[tuple[str, DocumentMetadata]]:
    """Yield the files of the assignments that have one of `digests`."""
    documents = snapshot.index.documents
    copy_ids = chain.from_iterable(documents.find_by_digests(set(digests.values())).values())
    for assignment_id in sorted({documents[i].metadata.assignment_id for i in copy_ids}):
        doc_ids = snapshot.submissions.find_by_assignment(assignment_id) - ignored_ids
        yield from ((d.digest, d.metadata) for _, d in documents.iter_documents(doc_ids))
