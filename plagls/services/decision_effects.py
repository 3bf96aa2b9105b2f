"""Finds the parts of an assignment's matches that a decision sets aside."""

from collections.abc import Iterator
from functools import cache

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.segmentation import analyze_text
from plagls.archive.models import Decision, DecisionKind, Document, Match, Submission
from plagls.archive.serialization import load_texts
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import MaskedText

_MIN_PROMPT_RUN_TOKENS = 5  # shorter runs of a prompt's words also occur by chance
_MIN_REMAINING_WORDS = 8  # as long as the shortest finding; a smaller remainder goes too
_MIN_REVERSE_OVERLAP_FRACTION = 0.5


class EffectFinder:
    def __init__(self, session: Session, assignment_id: int) -> None:
        self._session = session
        self._assignment_id = assignment_id
        self._load_text = cache(self._read_text)

    def find_effects(self, decision: Decision) -> Iterator[tuple[Match, Span]]:
        if decision.kind is DecisionKind.EXCLUDE:
            source_ids = self._select_versions(decision.source_document_id)
            for match in self._list_matches(Match.source_document_id.in_(source_ids)):
                yield match, Span(match.start, match.end)
            return
        prompt = decision.quote
        for document_id, span in self._locate_quote(decision):
            prompt = span.get_text(self._load_text(document_id).masked)
            yield from self._find_passage_effects(decision, document_id, span)
        if decision.kind is DecisionKind.PROMPT:
            yield from self._find_prompt_effects(prompt)

    def _read_text(self, document_id: int) -> MaskedText:
        document = load_texts(self._session, [document_id]).get(document_id)
        return document.text if document else MaskedText.from_plain_text("")

    def _list_matches(self, *conditions: ColumnElement[bool]) -> list[Match]:
        query = select(Match).filter_by(assignment_id=self._assignment_id).where(*conditions)
        return list(self._session.scalars(query))

    def _select_versions(self, document_id: int | None) -> Select[int]:
        """Select the document, and for a submission the files of all its author's attempts."""
        query = select(Document.id)
        if submission := self._session.get_one(Document, document_id).submission:
            return query.join(Submission).where(
                Submission.assignment_id == submission.assignment_id,
                Submission.person_id == submission.person_id,
            )
        return query.filter_by(id=document_id)

    def _locate_quote(self, decision: Decision) -> Iterator[tuple[int, Span]]:
        """Yield the occurrence nearest to the original offset, in each file that has the quote."""
        for document_id in self._session.scalars(self._select_versions(decision.document_id)).all():
            raw = self._load_text(document_id).raw
            end = decision.start + len(decision.quote)
            starts = {raw.find(decision.quote, decision.start), raw.rfind(decision.quote, 0, end)}
            if starts := starts - {-1}:
                start = min(starts, key=lambda offset: abs(offset - decision.start))
                yield document_id, Span(start, start + len(decision.quote))

    def _find_passage_effects(
        self, decision: Decision, document_id: int, span: Span
    ) -> Iterator[tuple[Match, Span]]:
        """Yield the matches of the passage, and those of other files whose source it is."""
        forward = [Match.document_id == document_id]
        reverse = [Match.source_document_id == document_id]
        if decision.kind is DecisionKind.PROMPT:
            forward.append(Match.source_document_id.is_not(None))
        elif decision.source_document_id:
            source_ids = self._select_versions(decision.source_document_id)
            forward.append(Match.source_document_id.in_(source_ids))
            reverse.append(Match.document_id.in_(source_ids))
        else:  # a finding without a source, such as hidden text
            forward.append(Match.source_document_id.is_(None))
            reverse.append(Match.source_document_id.is_(None))
        for match in self._list_matches(*forward, Match.start < span.end, Match.end > span.start):
            overlap = Span(max(match.start, span.start), min(match.end, span.end))
            yield from self._absorb_remainder(match, [overlap])
        for match in self._list_matches(*reverse):
            overlap_chars = span.get_overlap(Span(match.source_start, match.source_end))
            source_chars = match.source_end - match.source_start
            if overlap_chars > _MIN_REVERSE_OVERLAP_FRACTION * source_chars:
                yield match, Span(match.start, match.end)

    def _find_prompt_effects(self, prompt: str) -> Iterator[tuple[Match, Span]]:
        prompt_hashes = analyze_text(prompt).hashes

        @cache  # a passage has one match for each of its sources
        def find_prompt_spans(document_id: int, span: Span) -> list[Span]:
            passage = span.get_text(self._load_text(document_id).masked)
            tokens = analyze_text(passage)
            return merge_spans(
                tokens.get_span(passage, start, start + length).shift_by(span.start)
                for start, _, length in find_exact_runs(tokens.hashes, prompt_hashes)
                if length >= _MIN_PROMPT_RUN_TOKENS
            )

        for match in self._list_matches(Match.source_document_id.is_not(None)):
            if spans := find_prompt_spans(match.document_id, Span(match.start, match.end)):
                yield from self._absorb_remainder(match, spans)

    def _absorb_remainder(self, match: Match, spans: list[Span]) -> Iterator[tuple[Match, Span]]:
        """Yield `spans`, which are sorted and inside `match`, or all of it if little is left."""
        masked = self._load_text(match.document_id).masked
        starts = [match.start, *(span.end for span in spans)]
        ends = [*(span.start for span in spans), match.end]
        remainder = " ".join(masked[start:end] for start, end in zip(starts, ends, strict=True))
        if analyze_text(remainder).count_words() < _MIN_REMAINING_WORDS:
            spans = [Span(match.start, match.end)]
        yield from ((match, span) for span in spans)
