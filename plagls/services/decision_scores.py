"""Updates stored scores for the decisions in force, without a new comparison.

The engine's figure is scaled by the fraction of its words that no decision sets aside. So a score
is exactly the engine's when nothing is set aside, and 0 when everything is.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.analysis.segmentation import JOINED, analyze_text
from plagls.archive.models import DecisionEffect, Document, Match, PairScore, StudentScore
from plagls.archive.serialization import load_texts
from plagls.core.findings import Severity, SourceKind
from plagls.core.spans import Span

_SOURCE_KINDS_BY_SHARE = {
    "classmates": SourceKind.CLASSMATE,
    "earlier": SourceKind.EARLIER,
    "readings": SourceKind.READING,
}


class _WordCounter:
    """Counts the words of matches, before and after decisions."""

    def __init__(self, session: Session, assignment_id: int, documents: Sequence[Document]) -> None:
        self._effects: dict[int, list[Span]] = defaultdict(list)
        query = select(DecisionEffect).join(Match).filter_by(assignment_id=assignment_id)
        for effect in session.scalars(query):
            self._effects[effect.match_id].append(Span(effect.start, effect.end))
        self._word_starts = {}  # by document id: the offsets of the words outside common text
        texts = load_texts(session, [document.id for document in documents])
        for document in documents:
            tokens = analyze_text(texts[document.id].text.masked)
            is_counted = tokens.flags & JOINED == 0
            for start, end in document.check_result["common_spans"]:
                is_counted[tokens.find_range(Span(start, end))] = False
            self._word_starts[document.id] = tokens.starts[is_counted]

    def is_set_aside(self, match: Match) -> bool:
        return Span(match.start, match.end) in self._effects.get(match.id, ())

    def compute_remaining_fraction(self, matches: Iterable[Match]) -> float:
        before, after = set[tuple[int, int]](), set[tuple[int, int]]()
        is_any_in_force = False
        for match in matches:
            if match.severity is Severity.WARNING and match.source_document_id:
                is_any_in_force |= not self.is_set_aside(match)
                words = self._find_words(match.document_id, Span(match.start, match.end))
                before |= words
                for span in self._effects.get(match.id, ()):
                    words -= self._find_words(match.document_id, span)
                after |= words
        return len(after) / len(before) if before else float(is_any_in_force)

    def _find_words(self, document_id: int, span: Span) -> set[tuple[int, int]]:
        start, end = np.searchsorted(self._word_starts[document_id], span).tolist()
        return {(document_id, index) for index in range(start, end)}


def update_scores(session: Session, assignment_id: int, document_ids: Collection[int]) -> None:
    """Update the students and pairs that have one of `document_ids`, whose effects changed."""
    documents = session.scalars(select(Document).filter_by(assignment_id=assignment_id)).all()
    submission_ids: dict[int | None, int | None] = {d.id: d.submission_id for d in documents}
    changed_ids = {submission_ids[document_id] for document_id in document_ids}
    documents = [d for d in documents if d.submission_id in changed_ids and d.check_result]
    counter = _WordCounter(session, assignment_id, documents)
    by_student, by_document, by_pair = defaultdict(list), defaultdict(list), defaultdict(list)
    for match in session.scalars(select(Match).filter_by(assignment_id=assignment_id)):
        submission_id = submission_ids[match.document_id]
        by_student[submission_id].append(match)
        by_document[match.document_id].append(match)
        by_pair[submission_id, submission_ids.get(match.source_document_id)].append(match)
    for document in documents:
        fraction = counter.compute_remaining_fraction(by_document[document.id])
        similarity = document.check_result["base_similarity"] * fraction
        document.check_result = document.check_result | {"similarity": similarity}
    query = select(StudentScore).where(StudentScore.submission_id.in_(changed_ids))
    for score in session.scalars(query):
        _update_student_score(score, by_student[score.submission_id], counter)
    for pair in session.scalars(select(PairScore).filter_by(assignment_id=assignment_id)):
        first_id, second_id = pair.first_submission_id, pair.second_submission_id
        forward, reverse = by_pair[first_id, second_id], by_pair[second_id, first_id]
        if first_id in changed_ids:
            pair.first_share = pair.first_base_share * counter.compute_remaining_fraction(forward)
        if second_id in changed_ids:
            pair.second_share = pair.second_base_share * counter.compute_remaining_fraction(reverse)
        if changed_ids & {first_id, second_id}:
            pair.passage_count = _count_passages(
                *([m for m in side if not counter.is_set_aside(m)] for side in (forward, reverse))
            )


def _update_student_score(score: StudentScore, matches: list[Match], counter: _WordCounter) -> None:
    base = score.base_shares
    score.similarity = base["similarity"] * counter.compute_remaining_fraction(matches)
    score.shares = score.shares | {
        name: base[name]
        * counter.compute_remaining_fraction(m for m in matches if m.source_kind is kind)
        for name, kind in _SOURCE_KINDS_BY_SHARE.items()
    }
    score.warning_count = len(
        {
            (match.document_id, match.finding_index)
            for match in matches
            if match.severity is Severity.WARNING and not counter.is_set_aside(match)
        }
    )


def _count_passages(forward: Sequence[Match], reverse: Sequence[Match]) -> int:
    """A passage that is found in both directions counts once."""
    return len(forward) + sum(
        not any(
            other.source_document_id == match.document_id
            and other.source_start < match.end
            and match.start < other.source_end
            for other in forward
        )
        for match in reverse
    )
