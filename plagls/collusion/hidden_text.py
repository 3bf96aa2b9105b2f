"""Adds `hidden-text` warnings to the results of a class."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from plagls.collusion.results import StudentResult
from plagls.core.authors import Author
from plagls.engine.hidden_text import MIN_DISTINCTIVE_CHARS, find_hidden_text
from plagls.engine.result import Result
from plagls.parsing.document import Annotation, AnnotationKind

# Hidden text that this much of a class has is the assignment's, such as a template's instructions.
_MIN_COMMON_AUTHORS = 3
_MIN_COMMON_FRACTION = 0.5


def add_hidden_text_findings(
    students: Sequence[StudentResult], template_text: str
) -> list[StudentResult]:
    authors_by_text = defaultdict[str, set[Author]](set)
    for student in students:
        for result in student.results:
            for annotation in result.document.text.annotations:
                if len(text := _get_hidden_text(result, annotation)) >= MIN_DISTINCTIVE_CHARS:
                    authors_by_text[text].add(student.author)
    min_count = max(_MIN_COMMON_AUTHORS, _MIN_COMMON_FRACTION * len(students))
    common_texts = {text for text, authors in authors_by_text.items() if len(authors) >= min_count}
    return [
        replace(
            student,
            results=[_add_findings(r, common_texts, template_text) for r in student.results],
        )
        for student in students
    ]


def _get_hidden_text(result: Result, annotation: Annotation) -> str:
    kind, start, end, _ = annotation
    return result.document.text.raw[start:end] if kind is AnnotationKind.HIDDEN else ""


def _add_findings(result: Result, common_texts: set[str], template_text: str) -> Result:
    text = result.document.text
    annotations = [a for a in text.annotations if _get_hidden_text(result, a) not in common_texts]
    text = text._replace(annotations=tuple(annotations))
    findings = [
        *result.findings,
        *find_hidden_text(text, result.words, result.findings, template_text),
    ]
    return replace(result, findings=sorted(findings, key=lambda finding: finding.span))
