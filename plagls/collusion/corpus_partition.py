"""Partitions the references of a course by their role in a class comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from plagls.collusion.parsed_submissions import require_author
from plagls.core.authors import Author
from plagls.core.findings import SourceKind
from plagls.core.metadata import DocumentKind, DocumentMetadata
from plagls.core.roster import Roster
from plagls.engine.snapshot import Snapshot
from plagls.engine.source_kinds import group_by_kind
from plagls.engine.submission_table import SubmissionTable
from plagls.index.doc_id_set import DocIdSet
from plagls.index.indexer import compute_digest
from plagls.index.reader import IndexReader
from plagls.lms.import_manifest import read_import_records
from plagls.lms.import_records import ImportRecord
from plagls.lms.submission import Submission


class _FileRelations(NamedTuple):
    """How the references relate to one compared file."""

    metadata: DocumentMetadata  # its time and assignment, without its author
    own: DocIdSet  # the author's other work
    excused: DocIdSet  # their other attempts at this assignment, and their group's work


@dataclass(frozen=True, slots=True)
class CorpusPartition:
    """Doc ids in the course's index. Copies of the files that are being compared are in no set."""

    course_material: DocIdSet
    prior_submissions: DocIdSet
    relations: Mapping[str, _FileRelations]  # by the display path of a compared file
    roster: Roster

    def classify_submissions(self, path: str, table: SubmissionTable) -> dict[SourceKind, DocIdSet]:
        """Return the `prior_submissions` that the file at `path` is checked against, by kind."""
        metadata, own_ids, excused_ids = self.relations[path]
        if not self.prior_submissions:
            return {}
        groups = group_by_kind(metadata, table, self.prior_submissions - excused_ids, own_ids)
        return {kind: doc_ids for kind, doc_ids in groups.items() if doc_ids}


def partition_corpus(
    snapshot: Snapshot, submissions: Sequence[Submission], roster: Roster, ignored_ids: DocIdSet
) -> CorpusPartition:
    index, table = snapshot.index, snapshot.submissions
    duplicates = DocIdSet.from_ids(_find_duplicates(index, submissions, roster)) | ignored_ids
    authors = set(map(require_author, submissions))
    own_ids = {author: table.find_by_author(author, roster) for author in authors}
    read_records = cache(read_import_records)

    def find_joint_work(author: Author) -> DocIdSet:
        """Return the other members' copies of what `author` submitted in a group."""
        paths = (
            path
            for doc_id in own_ids[author]
            for path in _find_group_paths(Path(index.documents[doc_id].path), read_records)
        )
        return index.find_doc_ids(paths) - own_ids[author]

    joint_ids = {author: find_joint_work(author) for author in own_ids}
    ids_by_group = defaultdict[str, DocIdSet](DocIdSet)
    for submission in submissions:
        if submission.group:
            author = require_author(submission)
            ids_by_group[submission.group] |= own_ids[author] | joint_ids[author]
    relations = {}
    for submission in submissions:
        author = require_author(submission)
        file_metadata = submission.apply_to_metadata(DocumentMetadata()).with_submitter(None)
        excused = joint_ids[author] | (ids_by_group[submission.group] - own_ids[author])
        excused |= own_ids[author] & table.find_by_assignment(file_metadata.assignment_id)
        relations[submission.display_path] = _FileRelations(file_metadata, own_ids[author], excused)
    readings = snapshot.doc_ids_by_kind[DocumentKind.READING]
    return CorpusPartition(readings - duplicates, table.doc_ids - duplicates, relations, roster)


def _find_group_paths(
    path: Path, read_records: Callable[[Path], dict[Path, ImportRecord]]
) -> Iterator[Path]:
    """Yield the files that were imported with `path` for any member of its author's group."""
    for records in map(read_records, path.parents):
        if (record := records.get(path)) and record.group:
            for other_path, other in records.items():
                if (other.origin, other.group) == (record.origin, record.group):
                    yield other_path


def _find_duplicates(
    index: IndexReader, submissions: Sequence[Submission], roster: Roster
) -> set[int]:
    """Return the references with a submission's content, and its author or file name."""
    if not index.documents:
        return set()
    digests = [compute_digest(s.display_path, s.read_bytes()) for s in submissions]
    doc_ids_by_digest = index.documents.find_by_digests(set(digests))
    duplicates = set()
    for submission, digest in zip(submissions, digests, strict=True):
        for doc_id in doc_ids_by_digest[digest]:
            document = index.documents[doc_id]
            if author := document.metadata.submitted_by:
                # The same file in another assignment is reused work.
                assignment_ids = {document.metadata.assignment_id, submission.assignment_id} - {""}
                is_duplicate = len(assignment_ids) < 2 and roster.is_same_person(
                    author, submission.author
                )
            else:
                is_duplicate = Path(document.path).name == Path(submission.display_path).name
            if is_duplicate:
                duplicates.add(doc_id)
    return duplicates
