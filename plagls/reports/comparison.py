"""Renders a class comparison as text and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from plagls.collusion.results import ClassComparison, CommonPassage, StudentPair, StudentResult
from plagls.core.authors import Author
from plagls.core.findings import Severity, Source, SourceKind
from plagls.core.formatting import format_count, format_percent
from plagls.engine.result import Result
from plagls.reports.class_headline import format_headline
from plagls.reports.coverage import get_student_coverage
from plagls.reports.escaping import escape_controls, shorten_text
from plagls.reports.hidden_text import format_hidden_text_lines
from plagls.reports.json import encode_json, serialize_finding, serialize_skipped
from plagls.reports.messages import format_scope
from plagls.reports.paths import format_path
from plagls.reports.totals import merge_unchecked_works

IDENTICAL_NOTE = "identical: group work?"
_MAX_COMMON_TEXT_CHARS = 82  # leaves room for its prefix in a line of 96 columns


def get_display_names(comparison: ClassComparison) -> dict[Author, str]:
    """Return each student's name, with the id only if another student has the same name."""
    authors = [student.author for student in comparison.students]
    authors += comparison.find_unchecked_students()
    name_counts = Counter(author.name for author in authors)
    return {a: a.name if name_counts[a.name] == 1 else a.label for a in authors}


def format_incomplete_checks(comparison: ClassComparison) -> list[str]:
    """Return one line for each distinct notice of the files on which a detector failed."""
    paths_by_notice = defaultdict(list)
    for result in comparison.results:
        if not result.is_complete:
            for notice in result.notices:
                if notice != result.document.notice:
                    paths_by_notice[notice].append(result.path)
    return [
        f"{format_path(paths[0]) if len(paths) == 1 else format_count(len(paths), 'file')}: {text}"
        for text, paths in paths_by_notice.items()
    ]


def render_comparison_json(comparison: ClassComparison) -> str:
    # A name may come from a file name, so it may contain surrogates.
    names = {author: format_path(name) for author, name in get_display_names(comparison).items()}
    result_by_path = {result.path: result for result in comparison.results}
    return encode_json(
        {
            "headline": " ".join(format_headline(comparison)),
            "pairs": [_serialize_pair(pair, names, result_by_path) for pair in comparison.pairs],
            "students": [
                _serialize_student(student, names[student.author])
                | {"coverage": get_student_coverage(student, comparison)}
                for student in comparison.students
            ],
            "not_checked": [
                {"name": names[author], "skipped": serialize_skipped(files)}
                for author, files in comparison.find_unchecked_students().items()
            ],
            "clusters": [[names[a] for a in cluster] for cluster in comparison.find_clusters()],
            "groups": {
                group: [names[author] for author in members]
                for group, members in comparison.get_declared_groups().items()
            },
            "common": [
                {"text": text, "students": [names[a] for a in authors], "ambiguous": is_ambiguous}
                for text, authors, is_ambiguous in comparison.common_passages
            ],
            "skipped": serialize_skipped(comparison.skipped),
            "compared": format_scope(comparison.scope),
            "notices": comparison.notices,
        }
    )


def _serialize_pair(
    pair: StudentPair, names: Mapping[Author, str], result_by_path: Mapping[str, Result]
) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "students": [names[author] for author in pair.authors],
        "similarity": round(pair.similarity, 4),
        "shares": [round(share, 4) for share in pair.shares],
    }
    if pair.is_identical:
        fields["note"] = IDENTICAL_NOTE
    fields["passages"] = [
        {"path": format_path(path), **serialize_finding(finding, result_by_path[path])}
        for path, finding in pair.matches
    ]
    return fields


def _serialize_student(student: StudentResult, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "words": student.word_count,
        "similarity": round(student.similarity, 4),
        **{key: round(share, 4) for key, share in student.shares._asdict().items()},
        "unchecked_works": merge_unchecked_works(student.results),
        "documents": [
            {
                "path": format_path(result.path),
                "findings": [serialize_finding(finding, result) for finding in result.findings],
                "notices": result.notices,
            }
            for result in student.results
        ],
    }


def render_comparison_text(comparison: ClassComparison) -> str:
    names = get_display_names(comparison)
    sections = {
        "Students who share text, with how much of each one's work it is:": [
            *_format_pairs(comparison, names)
        ],
        "May be the prompt, a reading or a copy:": [
            line
            for passage in comparison.common_passages
            if passage.is_ambiguous
            for line in (
                _format_common_passage(passage),
                f"  {', '.join(names[author] for author in passage.authors)}",
            )
        ],
        "Matches with earlier work and readings, and style shifts:": [
            line
            for student in comparison.students
            for line in _format_reference_matches(student, names[student.author], comparison)
        ],
        "Hidden text:": format_hidden_text_lines(comparison.results),
        "Set aside as common:": [
            _format_common_passage(p) for p in comparison.common_passages if not p.is_ambiguous
        ],
        "Groups, whose members are not compared with each other:": [
            f"{group}: {', '.join(names[author] for author in members)}"
            for group, members in comparison.get_declared_groups().items()
        ],
        "Students with no readable file:": [
            f"{names[author]}: not checked: {files[0].reason}"
            for author, files in comparison.find_unchecked_students().items()
        ],
        "Skipped:": [f"{format_path(path)}: {reason}" for path, reason in comparison.skipped],
        "Read in part:": [
            f"{format_path(result.path)}: {result.document.notice}"
            for result in comparison.results
            if result.document.notice
        ],
        "Checked in part:": format_incomplete_checks(comparison),
    }
    lines = [line for text in format_headline(comparison) for line in (text, "")]
    for heading, entries in sections.items():
        if entries:
            lines += [heading, *(f"  {entry}" for entry in entries), ""]
    lines.append(f"Compared {format_scope(comparison.scope)}.")
    if any(result.findings for result in comparison.results):
        lines.append("A finding is evidence to read, not a verdict: --format html shows each one.")
    return "\n".join(map(escape_controls, lines))


def _format_common_passage(passage: CommonPassage) -> str:
    text = shorten_text(passage.text, _MAX_COMMON_TEXT_CHARS)
    return f"{len(passage.authors)} students: {text}"


def _format_pairs(comparison: ClassComparison, names: Mapping[Author, str]) -> Iterator[str]:
    """Yield each ring with its pairs indented, and then the other pairs."""
    for authors, pairs in comparison.find_rings():
        yield f"A group of {len(authors)}: {', '.join(names[author] for author in authors)}"
        yield from (f"  {_format_pair(pair, names)}" for pair in pairs)
    yield from (_format_pair(p, names) for p in comparison.find_pairs_outside_rings())


def _format_pair(pair: StudentPair, names: Mapping[Author, str]) -> str:
    first, second = (
        f"{names[author]} ({format_percent(share)})"
        for author, share in zip(pair.authors, pair.shares, strict=True)
    )
    if pair.is_identical:
        note = IDENTICAL_NOTE
    else:
        note = format_count(len(pair.matches), "passage")
        if not pair.similarity:
            note += ", with no warning"
    return f"{first} and {second}: {note}"


def _format_reference_matches(
    student: StudentResult, name: str, comparison: ClassComparison
) -> Iterator[str]:
    """Yield the number of findings for each source that is not a classmate's file."""
    class_paths = comparison.common_spans.keys()
    finding_counts = Counter(
        _format_source(finding.source)
        for result in student.results
        for finding in result.findings
        if finding.severity is not Severity.HINT
        and not finding.hidden_text
        and not (finding.source and finding.source.path in class_paths)
    )
    if finding_counts:
        yield (
            f"{name}: earlier {format_percent(student.shares.earlier)}, "
            f"readings {format_percent(student.shares.readings)}"
        )
    for label, count in finding_counts.most_common():
        yield f"{count:>4} × {label}"


def _format_source(source: Source | None) -> str:
    if source is None or source.path is None:
        return "style shift"
    if source.kind in (SourceKind.LATER, SourceKind.OWN):
        return f"{format_path(source.path)} ({source.kind} work, not counted)"
    return format_path(source.path)
