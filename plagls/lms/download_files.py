"""Conversion of the files in an LMS's download to submissions, by their names and receipts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from plagls.core.errors import SkippedFile
from plagls.lms.blackboard_receipts import parse_receipt
from plagls.lms.export_filenames import ExportFilename, parse_export_filenames
from plagls.lms.export_submitters import ExportFile, resolve_submitters
from plagls.lms.submission import Submission
from plagls.lms.submission_identity import (
    assign_download_id,
    mark_earlier_attempts,
)
from plagls.parsing.decoding import decode_text

_BRIGHTSPACE_INDEX_NAME = "index.html"
# Canvas prefixes online text with the assignment's title and the student's name.
_CANVAS_HEADING = re.compile(r"<title>.{0,999}?</title>\s*</head>\s*<body>\s*<h1>.{0,999}?</h1>")


def apply_export_filenames(files: list[Submission], skipped: list[SkippedFile]) -> list[Submission]:
    """Return `files`, in order, with the fields in their LMS names and without the LMS's text."""
    filenames = parse_export_filenames(
        ["" if file.author else file.original_name for file in files]
    )
    index_paths = {
        str(PurePosixPath(filename.download_directory, _BRIGHTSPACE_INDEX_NAME))
        for filename in filenames
        if filename and filename.lms_name == "Brightspace"
    }
    results = []
    downloads = defaultdict(list)
    for file, filename in zip(files, filenames, strict=True):
        if export_file := _create_export_file(file, filename):
            downloads[export_file.filename.download_key].append((file, export_file))
        elif not file.author and file.original_name in index_paths:
            reason = "Brightspace's list of the submissions, which is no student's work"
            skipped.append(SkippedFile(file.display_path, reason))
        else:
            results.append(file)
    for download in downloads.values():
        submissions = list(_iter_download_submissions(download))
        results += (file for file in submissions if file.skip_reason)
        submissions = assign_download_id([file for file in submissions if not file.skip_reason])
        if download[0][1].filename.lms_name == "Moodle":
            results += _fill_online_text_times(submissions)
        else:
            results += mark_earlier_attempts(submissions)
    return sorted(results, key=lambda file: file.display_path)


def _iter_download_submissions(
    download: list[tuple[Submission, ExportFile]],
) -> Iterator[Submission]:
    submitters = resolve_submitters([export_file for _, export_file in download])
    for file, (filename, _, receipt) in download:
        author, group = submitters[filename.author]
        file = replace(
            file,
            author=author,
            group=group,
            original_name=filename.original_name,
            submitted_at=filename.submitted_at or file.submitted_at,
            sequence_number=filename.sequence_number,
        )
        if filename.kind == "file" or file.skip_reason:
            yield file
        elif filename.kind == "link":
            yield replace(file, skip_reason="a link to a web page; save the page as a file")
        elif filename.kind == "text":
            yield replace(file, content=_mask_canvas_heading(file.read_bytes()))
        elif receipt and receipt.online_text:
            display_path = f"{file.display_path}/text.html"
            yield replace(file, display_path=display_path, content=receipt.online_text.encode())


def _fill_online_text_times(download: list[Submission]) -> list[Submission]:
    """Give typed answers the time of the last upload, since Moodle dates them by the download."""
    latest_time = max((file.submitted_at for file in download if file.submitted_at), default=None)
    return [replace(file, submitted_at=file.submitted_at or latest_time) for file in download]


def _create_export_file(file: Submission, filename: ExportFilename | None) -> ExportFile | None:
    if filename is None:
        return None
    if filename.kind != "receipt" or file.skip_reason:
        return ExportFile(filename, file.read_bytes)
    receipt = parse_receipt(file.read_bytes())
    return ExportFile(filename, file.read_bytes, receipt) if receipt else None


def _mask_canvas_heading(content: bytes) -> bytes:
    """Replace the heading with spaces, which preserves the offsets of the text."""
    page = decode_text(content)
    return _CANVAS_HEADING.sub(lambda match: " " * len(match[0]), page, count=1).encode()
