"""Updates of recorded submissions from a new listing: changed labels and superseded uploads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from plagls.core.authors import Author, AuthorId, IdScope
from plagls.lms.import_records import ImportRecord, SubmissionRecord
from plagls.lms.items import CourseItem

type _OwnerKey = tuple[str, AuthorId]  # with the assignment id


def update_submission_records(
    records: dict[str, ImportRecord], origin: str, items: Sequence[CourseItem]
) -> list[CourseItem]:
    """Update the `records` of `origin` in place, and return the `items` to synchronize.

    Each record of a listed student gets that student's current identity. If its item is listed
    under a new label, it keeps its file; if its item is not listed, it is superseded.
    """
    names_by_owner = _find_record_owners(records, origin, items)
    items_by_owner: dict[_OwnerKey, list[CourseItem]] = defaultdict(list)
    for item in items:
        if item.submission:
            items_by_owner[_get_owner_key(item.submission)].append(item)
    updated_items: dict[int, CourseItem] = {}  # by the id() of the original
    for owner_key, names in names_by_owner.items():
        old_items = items_by_owner[owner_key]
        new_items = _update_owner(records, names, old_items)
        updated_items.update(zip(map(id, old_items), new_items, strict=True))
    return [updated_items.get(id(item), item) for item in items]


def _get_owner_key(submission: SubmissionRecord) -> _OwnerKey:
    return submission.assignment, submission.author.id


def _find_record_owners(
    records: dict[str, ImportRecord], origin: str, items: Sequence[CourseItem]
) -> dict[_OwnerKey, list[str]]:
    """Return the names of the records of each student who has one of `items`."""
    owners: dict[tuple[str, object], _OwnerKey] = {}
    for item in items:
        if submission := item.submission:
            owner_key = _get_owner_key(submission)
            owners[submission.assignment, submission.author.id] = owner_key
            owners[submission.assignment, ("submission", submission.submission)] = owner_key
            owners[submission.assignment, item.key.partition(" ")[0]] = owner_key
    candidates = {
        name: (record, record.submission)
        for name, record in records.items()
        if record.origin == origin and record.submission
    }
    found: dict[str, _OwnerKey] = {}
    for name, (record, submission) in candidates.items():
        lookup_keys: list[object] = [submission.author.id]
        if submission.submission:
            lookup_keys.insert(0, ("submission", submission.submission))
        # Version 1 has no account id. The members of a Canvas group have one item key.
        item_key = record.item.partition(" ")[0]
        if submission.id_scope is not IdScope.ACCOUNT and item_key.isdecimal() and record.url:
            lookup_keys.append(item_key)
        for lookup_key in lookup_keys:
            if owner := owners.get((submission.assignment, lookup_key)):
                found[name] = owner
                break
    # The earlier attempts of a student whom version 1 knew only by label follow the listed one.
    owners_by_old_id = {_get_owner_key(candidates[name][1]): owner for name, owner in found.items()}
    names_by_owner = defaultdict(list)
    for name, (_, submission) in candidates.items():
        if owner := found.get(name) or owners_by_old_id.get(_get_owner_key(submission)):
            names_by_owner[owner].append(name)
    return names_by_owner


def _update_owner(
    records: dict[str, ImportRecord], names: Sequence[str], items: Sequence[CourseItem]
) -> list[CourseItem]:
    """Update the records at `names`, and the `items`, of one student in one assignment."""
    old = {name: submission for name in names if (submission := records[name].submission)}
    new = [item.submission for item in items if item.submission]
    author = _select_author(new[0].author, [submission.author for submission in old.values()])
    unlisted = dict(old)
    for item in items:
        if name := _find_item_record(item, {name: records[name] for name in unlisted}):
            records[name] = structs.replace(records[name], item=item.record_key)
            del unlisted[name]
    # A download may be older than one that was imported before it.
    new_time = max(submission.submitted_at or 0 for submission in new)
    is_listing_stale = items[0].is_exported and any(
        0 < new_time < (submission.submitted_at or 0) for submission in unlisted.values()
    )
    for name, submission in old.items():
        if name in unlisted and not is_listing_stale:
            submission = structs.replace(submission, superseded=True)
        records[name] = records[name].with_submission(submission.with_author(author))
    return [
        replace(
            item,
            submission=structs.replace(
                submission.with_author(author), superseded=submission.superseded or is_listing_stale
            ),
        )
        for item, submission in zip(items, new, strict=True)
    ]


def _select_author(listed: Author, recorded: Sequence[Author]) -> Author:
    """Return `listed`, with its recorded name if the LMS now gives none, as after a suspension."""
    if listed.name == listed.id.key:
        for author in recorded:
            if author.name != listed.name:
                return author._replace(id=listed.id)
    return listed


def _find_item_record(item: CourseItem, records: dict[str, ImportRecord]) -> str | None:
    """Return the record of `item`, or else one that differs only in the student's directory."""
    expected_parts = item.record_key.split("/")
    student_index = 3  # in COURSE/submissions/ASSIGNMENT/STUDENT
    candidates = []
    for name, record in records.items():
        parts = record.item.split("/")
        if parts == expected_parts:
            return name
        parts[student_index : student_index + 1] = expected_parts[student_index : student_index + 1]
        if parts == expected_parts and expected_parts[1] == "submissions":
            candidates.append(name)
    current = (name for name in candidates if (s := records[name].submission) and not s.superseded)
    return next(current, candidates[0] if candidates else None)
