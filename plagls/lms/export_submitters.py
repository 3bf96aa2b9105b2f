"""Resolution of authors and groups from all the files of one submission download."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from plagls.core.authors import Author
from plagls.lms.blackboard_receipts import BlackboardReceipt
from plagls.lms.export_filenames import ExportFilename, find_common_prefix, resolve_moodle_authors


class ExportFile(NamedTuple):
    filename: ExportFilename
    read_bytes: Callable[[], bytes]
    receipt: BlackboardReceipt | None = None


class Submitter(NamedTuple):
    author: Author
    group: str = ""


def resolve_submitters(files: Sequence[ExportFile]) -> dict[Author, Submitter]:
    """Map the author in each file's name to the student's identity and group."""
    submitters = _resolve_moodle_submitters(
        [file for file in files if file.filename.lms_name == "Moodle"]
    )
    authors_by_attachment = defaultdict(set)
    for filename, _, _ in files:
        if filename.lms_name != "Moodle":
            submitters[filename.author] = Submitter(filename.author)
        if filename.attachment_id:
            authors_by_attachment[filename.attachment_id].add(filename.author)
    for attachment_id, members in authors_by_attachment.items():
        if len(members) > 1:
            for member in members:
                submitters[member] = Submitter(member, f"group {attachment_id}")
    for filename, _, receipt in files:
        if receipt and receipt.author:
            submitters[filename.author] = Submitter(receipt.author)
    return submitters


def _resolve_moodle_submitters(files: Sequence[ExportFile]) -> dict[Author, Submitter]:
    files_by_participant = defaultdict(list)
    for file in files:
        files_by_participant[file.filename.author].append(file)
    submitters = {participant: Submitter(participant) for participant in files_by_participant}
    for members in _find_moodle_groups(files_by_participant):
        prefix = find_common_prefix([member.name for member in members], "-")
        for member in members:
            name = member.name.removeprefix(prefix) or member.name
            submitters[member] = Submitter(member._replace(name=name), prefix.removesuffix("-"))
    authors = resolve_moodle_authors(submitter.author for submitter in submitters.values())
    return {
        participant: Submitter(authors[author], group)
        for participant, (author, group) in submitters.items()
    }


def _find_moodle_groups(files_by_participant: dict[Author, list[ExportFile]]) -> list[list[Author]]:
    """Return the members of each group.

    Older Moodle versions repeat a group's files under "{group}-{name}" for each member. Personal
    names may contain hyphens too, so the members' files must be identical.
    """
    if not all("-" in participant.name for participant in files_by_participant):
        return []
    candidates = defaultdict(list)
    for participant, files in files_by_participant.items():
        contents = frozenset(file.read_bytes() for file in files)
        candidates[participant.name.partition("-")[0], contents].append(participant)
    return [members for members in candidates.values() if len(members) > 1]
