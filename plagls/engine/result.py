"""The results of a check."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import JOINED, TokenSequence, analyze_text
from plagls.core.arrays import concatenate_ranges
from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding, Severity
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import ParsedDocument


def count_words_within(tokens: TokenSequence, spans: Iterable[Span]) -> int:
    offsets = list(chain.from_iterable(merge_spans(spans)))
    starts, ends = tokens.starts.searchsorted(offsets).reshape(-1, 2).T
    flags = tokens.flags[concatenate_ranges(starts, ends - starts)]
    return int(np.count_nonzero(flags & JOINED == 0))


def compute_similarity(tokens: TokenSequence, findings: Iterable[Finding]) -> float:
    """Return the fraction of the words that are inside warnings, other than for hidden text."""
    spans = (f.span for f in findings if f.severity is Severity.WARNING and not f.hidden_text)
    flagged_count = count_words_within(tokens, spans)
    return flagged_count / tokens.count_words() if flagged_count else 0.0


@dataclass(frozen=True, slots=True)
class Result:
    """The findings in one document."""

    path: str
    document: ParsedDocument
    words: int
    similarity: float  # the fraction of its words that are inside warnings
    findings: Sequence[Finding]
    notices: Sequence[str] = ()
    is_complete: bool = True  # False if a detector failed; a notice then gives the reason
    unchecked_works: Sequence[str] = ()  # cited, but not known to be among the references
    root_path: str = ""  # of the document of several files that this file is a part of

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is Severity.WARNING]

    def with_findings(self, findings: Sequence[Finding]) -> Result:
        """Return a copy with `findings`, and with `similarity` recomputed."""
        similarity = compute_similarity(analyze_text(self.document.text.masked), findings)
        return replace(self, findings=findings, similarity=similarity)


class CheckScope(NamedTuple):
    """The references that documents were compared with."""

    file_count: int
    directories: tuple[str, ...] | None  # relative to the settings' root; None if redacted


class ClassScope(NamedTuple):
    """The size of a class, and of the references that it was compared with."""

    file_count: int
    student_count: int
    earlier_count: int
    reading_count: int


@dataclass(frozen=True, slots=True)
class CheckReport:
    """The results of one run."""

    results: Sequence[Result]
    skipped: Sequence[SkippedFile]  # references, and files that were to be checked
    scope: CheckScope | ClassScope
    notices: Sequence[str] = ()
