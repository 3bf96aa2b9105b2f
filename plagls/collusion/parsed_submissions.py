"""Parses the submissions of a class."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plagls.core.authors import Author
from plagls.core.errors import SkippedFile
from plagls.core.metadata import DocumentMetadata
from plagls.core.progress import ProgressCallback
from plagls.core.roster import Roster
from plagls.core.spans import Span
from plagls.lms.submission import Submission
from plagls.parsing.document import INLINE_MASK, ParsedDocument
from plagls.projects.assembly import ProjectContext, has_prose, parse_projects

_NO_WORDS_REASON = "no words were read; ask for a file that has the text"


@dataclass(frozen=True, slots=True)
class ParsedSubmission:
    """One readable file of one student."""

    path: str
    author: Author
    group: str  # empty if the author is in no group
    document: ParsedDocument
    project: ProjectContext = field(default_factory=ProjectContext)

    def get_passage_text(self, span: Span) -> str:
        """Return the text in `span` on one line, without markup."""
        return " ".join(span.get_text(self.document.text.masked).replace(INLINE_MASK, "").split())


def require_author(submission: Submission) -> Author:
    """Return `submission.author`, which `assign_authors` must have set."""
    if (author := submission.author) is None:
        raise ValueError(f"submission {submission.display_path} has no author")
    return author


def parse_submissions(
    submissions: Sequence[Submission], roster: Roster, progress: ProgressCallback
) -> tuple[list[ParsedSubmission], list[SkippedFile]]:
    """Return the readable `submissions` in order of path, which gives their doc ids."""
    submissions = sorted(submissions, key=lambda submission: submission.display_path)
    authors = [roster.resolve_author(require_author(s)) for s in submissions]
    group_by_author = {a: s.group for a, s in zip(authors, submissions, strict=True) if s.group}
    indexes = {submission.display_path: index for index, submission in enumerate(submissions)}
    files, skipped = parse_projects(submissions, progress)
    documents = dict(sorted((indexes[file.display_path], doc) for file, doc, _ in files))
    contexts = {indexes[file.display_path]: context for file, _, context in files}
    for index in [index for index, document in documents.items() if not has_prose(document)]:
        reason = documents.pop(index).notice or _NO_WORDS_REASON
        skipped.append(SkippedFile(submissions[index].display_path, reason))
    parsed = [
        ParsedSubmission(
            submissions[index].display_path,
            authors[index],
            group_by_author.get(authors[index], ""),
            # The file's own title and authors are dropped, since they may be those of a template.
            replace(
                document,
                metadata=submissions[index]
                .apply_to_metadata(DocumentMetadata())
                .with_submitter(authors[index]),
            ),
            contexts[index],
        )
        for index, document in documents.items()
    ]
    return parsed, skipped
