"""Decides whether the citations of a passage lead to its source.

One citation that does, or whose work is in doubt, is enough.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from plagls.attribution.citation_scope import ScopedCitation
from plagls.attribution.citation_types import Citation, CitationForm, CitationKind
from plagls.attribution.citations import find_citations
from plagls.attribution.draft_works import DraftWorks, clean_text, normalize_label
from plagls.attribution.library import ReferenceLibrary
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.attribution.notes import is_remark, is_short_form
from plagls.attribution.resolution import CitationResolver, Resolution
from plagls.bibliography.works import WorkProfile, get_leading_names, list_capitalized_words
from plagls.core.attribution_faults import CitationProblem, WrongCitation
from plagls.core.findings import Source
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

_SOURCE_CONTEXT_CHARS = 600  # on each side; a citation in it is one that the source gives "there"
_MAX_PASTED_GAP_CHARS = 4  # between a word and the source's number: punctuation and a space
_MAX_BYLINE_WORDS = 8
_FOLLOWING_NUMBERS = re.compile(rf"\W{{0,{_MAX_PASTED_GAP_CHARS}}}(\d[\d,–\s-]*)")
_NON_DIGITS = re.compile(r"\D+")


class _Verdict(Enum):
    RIGHT = auto()
    UNRESOLVED = auto()  # another form of the same citation may decide


class CitationChecker:
    def __init__(self, context: MatchContext, works: DraftWorks, library: ReferenceLibrary) -> None:
        self._context = context
        self._library = library
        self._resolver = CitationResolver(context.text, context.citations, works, library)
        match = context.match
        # A redacted source has no path, so no result can confirm a guess at its author.
        is_reading = match.source.path and not match.source.metadata.is_submission
        sources = (match.source, *match.other_sources) if is_reading else ()
        self._paths = [source.path for source in sources if source.path]

    def leads_to_source(self, citation: Citation) -> bool:
        """Return whether `citation` resolves to the source, without the benefit of the doubt."""
        if citation.kind is not CitationKind.CITATION:
            return False
        resolution = self._resolver.resolve_citation(citation)
        return any(_is_named(self._library.get_profile(p), resolution) for p in self._paths)

    def find_wrong_citation(
        self, citations: Sequence[ScopedCitation], source: Source, is_copied: bool
    ) -> WrongCitation | None:
        """`source` is that of the passage. The result's span is in the context's text."""
        faults = []
        unresolved_spans = []
        for scoped in citations:
            verdict = self._judge_citation(scoped, source, is_copied)
            if verdict is _Verdict.RIGHT:
                return None
            if isinstance(verdict, WrongCitation):
                faults.append(verdict)
            elif not _may_be_locator(scoped.citation):
                unresolved_spans.append(scoped.citation.span)
        if all(any(span.get_overlap(f.span) for f in faults) for span in unresolved_spans):
            return min(faults, key=lambda f: f.problem is CitationProblem.PASTED, default=None)
        return None

    def _judge_citation(
        self, scoped: ScopedCitation, source: Source, is_copied: bool
    ) -> WrongCitation | _Verdict:
        citation = scoped.citation
        if citation.kind is not CitationKind.CITATION:
            return _Verdict.RIGHT
        resolution = self._resolver.resolve_citation(citation)
        profiles = [self._library.get_profile(path) for path in self._paths]
        is_named = any(_is_named(profile, resolution) for profile in profiles)

        def create_fault(problem: CitationProblem, text: str) -> WrongCitation:
            return WrongCitation(problem, citation.span, clean_text(text), is_named)

        written = citation.label or citation.span.get_text(self._context.text)
        # The writer's own number may equal the source's, so an entry for it has to be ruled out.
        may_be_own = not is_copied and self._may_be_source(profiles, resolution)
        if not (is_named or may_be_own) and self._is_pasted(scoped):
            return create_fault(CitationProblem.PASTED, written)
        if scoped.is_copied:
            return _Verdict.RIGHT
        if resolution.lacks_entry:
            if not is_named and self._paths and self._is_cited_by_source(resolution, source):
                return _Verdict.RIGHT
            return create_fault(CitationProblem.NO_ENTRY, written)
        if not resolution.works:
            return _Verdict.RIGHT if is_named else _Verdict.UNRESOLVED
        is_remark_only = resolution.is_note and all(map(is_remark, resolution.works))
        if is_remark_only and not is_named:
            return create_fault(CitationProblem.EMPTY_NOTE, resolution.works[0])
        if self._may_be_source(profiles, resolution) or self._is_cited_by_source(
            resolution, source
        ):
            return _Verdict.RIGHT
        return create_fault(CitationProblem.OTHER_WORK, resolution.works[0])

    def _may_be_source(self, profiles: Sequence[WorkProfile], resolution: Resolution) -> bool:
        if not profiles:
            return bool(resolution.works)
        if any(profile.metadata.citation_key in resolution.keys for profile in profiles):
            return True
        return any(
            profile.may_be_named_in(work) and not self._is_sibling_work(profile, work)
            for profile in profiles
            for work in resolution.works
        )

    def _is_sibling_work(self, profile: WorkProfile, work: str) -> bool:
        """Return whether `work` is another reading by the same author, going by both titles."""
        if not (profile.metadata.title and profile.has_known_author) or profile.has_title_in(work):
            return False
        # In a note with several works, the title may be that of another clause.
        clauses = work.split("; ")
        if len(clauses) > 1 and any(is_short_form(c) and profile.has_author_in(c) for c in clauses):
            return False
        return any(
            other.path not in self._paths
            and not set(other.author_words).isdisjoint(profile.author_words)
            and other.metadata.title
            and other.has_title_in(work)
            for other in self._library.find_readings(work)
        )

    def _is_pasted(self, scoped: ScopedCitation) -> bool:
        """Return whether the source has the same number after the same word."""
        citation, context = scoped.citation, self._context
        if citation.form is not CitationForm.NUMBERS or citation.label.startswith("("):
            return False
        if scoped.is_copied:
            return True
        path = context.match.source.path
        token_index = context.tokens.find_range(citation.span).start - 1
        if not path or token_index < 0 or context.run_indices[token_index] == NO_INDEX:
            return False
        start = context.map_token_to_source(token_index).end
        length = _MAX_PASTED_GAP_CHARS + len(citation.label) + 1
        following = self._library.read_text(path, Span(start, start + length))
        numbers = _FOLLOWING_NUMBERS.match(normalize_label(following))
        return bool(numbers and _get_digits(numbers[1]).startswith(_get_digits(citation.label)))

    def _is_cited_by_source(self, resolution: Resolution, source: Source) -> bool:
        """Return whether the source credits the passage to one of the works.

        It may name the author there, cite by number an author whom it names elsewhere, or be an
        anthology with that author's byline.
        """
        assert source.path
        names = {w for work in resolution.works for w in get_leading_names(work)}
        start = max(0, source.span.start - _SOURCE_CONTEXT_CHARS)
        nearby = self._library.read_text(
            source.path, Span(start, source.span.end + _SOURCE_CONTEXT_CHARS)
        )
        if not names.isdisjoint(list_capitalized_words(nearby)):
            return True
        whole_text = self._library.read_text(source.path)
        if names.isdisjoint(list_capitalized_words(whole_text)):
            return False
        citations = find_citations(MaskedText.from_plain_text(nearby))
        if any(c.form in (CitationForm.NUMBERS, CitationForm.PREVIOUS) for c in citations):
            return True
        lines = whole_text[: source.span.start].splitlines()
        return any(
            len(line.split()) <= _MAX_BYLINE_WORDS
            and not names.isdisjoint(list_capitalized_words(line))
            for line in lines
        )


def _may_be_locator(citation: Citation) -> bool:
    is_number = citation.form is CitationForm.NUMBERS and citation.label.startswith("(")
    return is_number or citation.form is CitationForm.LOCATOR


def _is_named(profile: WorkProfile, resolution: Resolution) -> bool:
    if profile.metadata.citation_key in resolution.keys:
        return True
    return any(map(profile.is_named_in, resolution.works))


def _get_digits(text: str) -> str:
    """Return the numbers of `text`, each followed by a space."""
    return "".join(f"{number} " for number in _NON_DIGITS.split(normalize_label(text)) if number)
