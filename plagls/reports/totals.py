"""The total of each document over its files, and its findings by source, for every format."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from plagls.analysis.segmentation import analyze_text
from plagls.core.findings import Finding, Severity, Source, SourceKind
from plagls.engine.result import CheckReport, Result, count_words_within
from plagls.reports.coverage import Coverage, get_combined_coverage

type _SourceKey = tuple[str | None, SourceKind]


class SourceTotal(NamedTuple):
    source: Source  # of its first finding; all private sources of one kind count as one
    counts: Counter[Severity]  # of findings
    word_count: int  # of the document's words in those findings


class DocumentTotal(NamedTuple):
    path: str  # of the root document
    results: Sequence[Result]  # one for each file with prose, in reading order
    coverage: Coverage

    @property
    def words(self) -> int:
        return sum(result.words for result in self.results)

    @property
    def warning_count(self) -> int:
        return sum(len(result.warnings) for result in self.results)

    @property
    def similarity(self) -> float:
        return sum(r.similarity * r.words for r in self.results) / max(self.words, 1)

    @property
    def notices(self) -> list[str]:
        notices = (notice for result in self.results for notice in result.notices)
        return list(dict.fromkeys(notices))

    @property
    def unchecked_works(self) -> list[str]:
        return merge_unchecked_works(self.results)

    def compute_source_totals(self) -> list[SourceTotal]:
        """Return the sources with the most warnings first, and then those with the most words."""
        totals: dict[_SourceKey, SourceTotal] = {}
        for result in self.results:
            findings_by_source = defaultdict[_SourceKey, list[Finding]](list)
            for finding in result.findings:
                if source := finding.source:
                    key = source.path, source.kind
                    totals.setdefault(key, SourceTotal(source, Counter(), 0))
                    findings_by_source[key].append(finding)
            if not findings_by_source:
                continue
            tokens = analyze_text(result.document.text.masked)
            for key, findings in findings_by_source.items():
                source, counts, word_count = totals[key]
                counts.update(finding.severity for finding in findings)
                word_count += count_words_within(tokens, (finding.span for finding in findings))
                totals[key] = SourceTotal(source, counts, word_count)
        return sorted(totals.values(), key=lambda t: (-t.counts[Severity.WARNING], -t.word_count))


def merge_unchecked_works(results: Sequence[Result]) -> list[str]:
    works = {work for result in results for work in result.unchecked_works}
    return sorted(works, key=lambda work: (work.casefold(), work))


def compute_totals(report: CheckReport) -> list[DocumentTotal]:
    """Return one total for each document. A file that no other includes is one by itself."""
    results_by_root = defaultdict[str, list[Result]](list)
    for result in report.results:
        results_by_root[result.root_path or result.path].append(result)
    return [
        DocumentTotal(path, results, get_combined_coverage(results, report.scope))
        for path, results in results_by_root.items()
    ]
