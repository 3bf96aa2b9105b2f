"""Aggregates the findings of each file by student and by pair of students.

Every sequence parameter has one element for each file, indexed by doc id.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plagls.collusion.evidence import Decision, PairWording, decide_pairs
from plagls.collusion.ngrams import OwnerCounts
from plagls.collusion.parsed_submissions import ParsedSubmission
from plagls.collusion.results import (
    CommonPassage,
    PairMatch,
    StudentPair,
    StudentResult,
    WordShares,
)
from plagls.collusion.submission_checker import SubmissionResult
from plagls.collusion.weighted_finding import WeightedFinding
from plagls.core.arrays import sort_distinct
from plagls.core.authors import Author
from plagls.core.findings import Finding, Severity, SourceKind
from plagls.core.roster import Roster
from plagls.core.spans import Span
from plagls.engine.result import Result


class PairAggregate(NamedTuple):
    pairs: list[StudentPair]  # by descending similarity
    ambiguous_passages: list[CommonPassage]  # long runs of two students who are not a pair
    has_unknown_source: bool


class _ClassmateMatch(NamedTuple):
    """A finding in the file `doc_id`, whose source is a classmate's file."""

    doc_id: int
    weighted: WeightedFinding

    def is_reverse_of(self, other: _ClassmateMatch) -> bool:
        """Return True if `other` is the same passage, with query and source exchanged."""
        source = other.weighted.finding.source
        return (
            self.doc_id == other.weighted.source_doc_id
            and other.doc_id == self.weighted.source_doc_id
            and source is not None
            and source.span.get_overlap(self.weighted.finding.span) > 0
        )


def aggregate_pairs(
    submissions: Sequence[ParsedSubmission],
    results: Sequence[SubmissionResult],
    identical_ids: Sequence[frozenset[int]],
    owner_ids: Sequence[int],
    bigram_counts: OwnerCounts,
) -> PairAggregate:
    word_counts = Counter[Author]()
    matches_by_pair: dict[tuple[Author, Author], list[_ClassmateMatch]] = defaultdict(list)
    for doc_id, (submission, result) in enumerate(zip(submissions, results, strict=True)):
        word_counts[submission.author] += result.word_count
        for weighted in result.classmate_findings:
            source_author = submissions[weighted.source_doc_id].author
            matches_by_pair[submission.author, source_author].append(
                _ClassmateMatch(doc_id, weighted)
            )

    def compute_share(author: Author, source_author: Author) -> float:
        findings_by_doc_id = defaultdict(list)
        for doc_id, weighted in matches_by_pair[author, source_author]:
            findings_by_doc_id[doc_id].append(weighted)
        flagged_count = sum(map(_count_flagged_words, findings_by_doc_id.values()))
        return flagged_count / max(word_counts[author], 1)

    owner_by_author = {s.author: i for s, i in zip(submissions, owner_ids, strict=True)}
    wordings = {}
    for authors in list(matches_by_pair):
        first, second = sorted(authors, key=lambda author: author.label)
        wordings[first, second] = PairWording(
            [
                [match.weighted.wording for match in matches_by_pair[key] if match.weighted.wording]
                for key in ((first, second), (second, first))
            ],
            len({owner_by_author[first], owner_by_author[second]}),
        )
    decisions = decide_pairs(wordings, bigram_counts, len(word_counts))
    pairs = []
    ambiguous_passages: list[CommonPassage] = []
    for (first, second), decision in decisions.by_pair.items():
        if decision is Decision.INDEPENDENT:
            continue
        if compute_share(second, first) > compute_share(first, second):
            first, second = second, first
        forward = matches_by_pair[first, second]
        reverse = matches_by_pair[second, first]
        matches = forward + [m for m in reverse if not _is_duplicate_match(m, forward)]
        if decision is Decision.AMBIGUOUS:
            ambiguous_passages += (
                CommonPassage(
                    submissions[i].get_passage_text(w.finding.span),
                    (first, second),
                    is_ambiguous=True,
                )
                for i, w in matches
                if w.wording and w.wording.has_long_run
            )
        else:
            pairs.append(
                StudentPair(
                    (first, second),
                    (compute_share(first, second), compute_share(second, first)),
                    any(w.source_doc_id in identical_ids[i] for i, w in matches),
                    [PairMatch(submissions[i].path, w.finding) for i, w in matches],
                )
            )
    pairs.sort(key=lambda pair: (-pair.shares[0], -pair.shares[1], [a.label for a in pair.authors]))
    return PairAggregate(pairs, ambiguous_passages, decisions.has_unknown_source)


def aggregate_students(
    submissions: Sequence[ParsedSubmission],
    results: Sequence[SubmissionResult],
    pairs: Sequence[StudentPair],
    roster: Roster,
) -> list[StudentResult]:
    """Return the students by descending similarity. A classmate is a source only within `pairs`."""
    reported_pairs = {frozenset(pair.authors) for pair in pairs}
    results_by_author: dict[Author, list[Result]] = defaultdict(list)
    counts_by_author: dict[Author, Counter[str]] = defaultdict(Counter)
    for submission, result in zip(submissions, results, strict=True):
        classmate_findings = [
            weighted
            for weighted in result.classmate_findings
            if frozenset((submission.author, submissions[weighted.source_doc_id].author))
            in reported_pairs
        ]
        prior_findings = _drop_duplicate_priors(result.prior_findings, classmate_findings, roster)
        classmate_findings += _select_kind(prior_findings, SourceKind.CLASSMATE)
        earlier_findings = _select_kind(prior_findings, SourceKind.EARLIER)
        later_findings = _select_kind(prior_findings, SourceKind.LATER)
        reference_findings = [
            *earlier_findings,
            *later_findings,
            *result.own_findings,
            *result.material_findings,
        ]
        flagged_count = _count_flagged_words(classmate_findings + reference_findings)
        counts_by_author[submission.author].update(
            classmates=_count_flagged_words(classmate_findings),
            earlier=_count_flagged_words(earlier_findings),
            readings=_count_flagged_words(result.material_findings),
            common=result.common_word_count,
            flagged=flagged_count,
            total=result.word_count,
        )
        findings = [*_merge_sources(classmate_findings), *(w.finding for w in reference_findings)]
        results_by_author[submission.author].append(
            Result(
                submission.path,
                submission.document,
                result.word_count,
                flagged_count / max(result.word_count, 1),
                sorted(findings, key=lambda finding: finding.span),
                result.notices,
                result.is_complete,
                root_path=submission.project.root_path,
                unchecked_works=result.unchecked_works,
            )
        )
    students = []
    for author, group in {s.author: s.group for s in submissions}.items():
        counts = counts_by_author[author]
        total = max(counts["total"], 1)
        shares = WordShares(*(counts[field] / total for field in WordShares._fields))
        students.append(
            StudentResult(
                author, group, results_by_author[author], counts["flagged"] / total, shares
            )
        )
    # Ties are ordered by length, because alphabetical order would identify anonymized students.
    return sorted(students, key=lambda student: (-student.similarity, -student.word_count))


def _is_warning(weighted: WeightedFinding) -> bool:
    return weighted.finding.severity is Severity.WARNING


def _count_flagged_words(findings: Iterable[WeightedFinding]) -> int:
    """Return the number of distinct counted words in the warnings of one file."""
    token_indices = [weighted.counted_tokens for weighted in findings if _is_warning(weighted)]
    return len(sort_distinct(np.concatenate(token_indices))) if token_indices else 0


def _select_kind(findings: list[WeightedFinding], kind: SourceKind) -> list[WeightedFinding]:
    return [w for w in findings if w.finding.source and w.finding.source.kind is kind]


def _is_duplicate_match(match: _ClassmateMatch, reverse_matches: list[_ClassmateMatch]) -> bool:
    """Return True if `reverse_matches` has the passage of `match`, as a warning if that is one."""
    return any(
        _is_warning(other.weighted) or not _is_warning(match.weighted)
        for other in reverse_matches
        if match.is_reverse_of(other)
    )


def _get_source_author(weighted: WeightedFinding) -> Author | None:
    source = weighted.finding.source
    return source.metadata.submitted_by if source else None


def _drop_duplicate_priors(
    prior_findings: list[WeightedFinding], classmate_findings: list[WeightedFinding], roster: Roster
) -> list[WeightedFinding]:
    """The references may contain a classmate's submission in another format."""
    return [
        prior
        for prior in prior_findings
        if not any(
            classmate.finding.span.get_overlap(prior.finding.span)
            and roster.is_same_person(_get_source_author(prior), _get_source_author(classmate))
            for classmate in classmate_findings
        )
    ]


def _merge_sources(findings: list[WeightedFinding]) -> Iterable[Finding]:
    """Merge the findings that have the same span into one with `other_sources`."""
    merged: dict[Span, Finding] = {}
    for finding in (weighted.finding for weighted in findings):
        first = merged.setdefault(finding.span, finding)
        if first is not finding and finding.source:
            merged[finding.span] = replace(
                first, other_sources=(*first.other_sources, finding.source)
            )
    return merged.values()
