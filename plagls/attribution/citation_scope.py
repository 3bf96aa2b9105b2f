"""Determines which citations apply to which part of a match, and whether they name its source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from typing import NamedTuple

from plagls.analysis.language_detection import get_stop_words
from plagls.attribution.citation_types import CLOSING_MARKS, Citation, CitationKind
from plagls.attribution.citations import MAX_SENTENCE_CHARS
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.bibliography.names import split_normalized_words
from plagls.bibliography.works import WorkProfile
from plagls.core.findings import Source

# Only this much text on each side of a match can affect its attribution.
ATTRIBUTION_CONTEXT_CHARS = 2000
# Measured to the start of a citation. The margin keeps the whole citation inside the context.
_MAX_CITATION_DISTANCE_CHARS = ATTRIBUTION_CONTEXT_CHARS - 400
# A citation was copied from the source if its exact run extends this far beyond it.
_MIN_COPIED_CONTEXT_TOKENS = 3

_ANAPHORA = re.compile(
    r"(?:\w+,? ){0,2}(?:s?he|they|his|her|their|the (?:authors?|study|paper|article|report|book"
    r"|researchers)|er|sie|ils?|elles?|él|ella)\b",
    re.I,
)


type CitationTest = Callable[[Citation], bool]


class ScopedCitation(NamedTuple):
    """A citation, with its position in the sentences and paragraphs of a MatchContext."""

    citation: Citation
    first_sentence: int
    last_sentence: int  # inclusive
    paragraph: int
    is_narrative: bool
    is_copied: bool  # the source has the same citation at the same position
    names_source: bool


class CitationScope:
    """The citations around one match."""

    def __init__(self, context: MatchContext, leads_to_source: CitationTest | None = None) -> None:
        self._context = context
        self._leads_to_source = leads_to_source
        self._profile = _get_source_profile(context.match.source)
        self.citations = [self._locate_citation(citation) for citation in context.citations]
        self._citation_starts = [citation.span.start for citation in context.citations]

    def find_covering_citations(
        self, start_token: int, end_token: int, is_quoted: bool, is_reworded: bool
    ) -> list[ScopedCitation]:
        """Return the citations that apply to a half-open token range of the match."""
        context = self._context
        tokens = context.tokens
        sentences, paragraphs = context.sentence_numbers, context.paragraph_numbers
        if is_quoted:  # a citation of a quotation applies to all of it
            quotation = context.quotations[context.quotation_indices[start_token]]
            quotation_range = tokens.find_range(quotation)
            start_token, end_token = quotation_range.start, quotation_range.stop
        min_offset = int(tokens.starts[start_token]) - _MAX_CITATION_DISTANCE_CHARS
        max_offset = int(tokens.ends[end_token - 1]) + _MAX_CITATION_DISTANCE_CHARS
        starts = self._citation_starts
        nearby = self.citations[bisect_left(starts, min_offset) : bisect_right(starts, max_offset)]
        if not nearby:
            return []
        first_paragraph = int(paragraphs[start_token])
        last_paragraph = int(paragraphs[end_token - 1])
        paragraph_start, paragraph_end = paragraphs.searchsorted(
            (first_paragraph, last_paragraph + 1)
        ).tolist()
        # A citation applies to all of the match that is in the same paragraph.
        first_sentence = int(sentences[max(paragraph_start, context.extended_range.start)])
        last_sentence = int(sentences[min(paragraph_end, context.extended_range.stop) - 1])
        sentence_start = int(sentences.searchsorted(first_sentence))
        is_block = is_quoted and start_token == sentence_start
        is_introduced, is_anaphoric = self._classify_sentence_start(sentence_start, is_block)
        # The citation of a paraphrase may be in the next sentence, if that ends the paragraph.
        allows_next_sentence = is_reworded and sentences[paragraph_end - 1] == last_sentence + 1

        def is_covering(scoped: ScopedCitation) -> bool:
            if scoped.first_sentence <= last_sentence and first_sentence <= scoped.last_sentence:
                return True
            if scoped.names_source and first_paragraph <= scoped.paragraph <= last_paragraph:
                # A mere mention of the author covers only what directly follows it.
                is_adjacent = scoped.last_sentence == first_sentence - 1
                return scoped.citation.kind is not CitationKind.SPEAKER or (
                    is_adjacent and (is_quoted or is_introduced or is_anaphoric)
                )
            if scoped.last_sentence == first_sentence - 1:
                return is_introduced or (is_anaphoric and scoped.is_narrative)
            if scoped.first_sentence != last_sentence + 1:
                return False
            names_other_author = (
                self._profile and self._profile.author_words and scoped.citation.names
            )
            if allows_next_sentence and not scoped.is_narrative and not names_other_author:
                return True
            return self._is_epigraph_attribution(scoped.citation)

        covering = self._filter_confirmed([scoped for scoped in nearby if is_covering(scoped)])
        if covering or not (self._leads_to_source and (is_quoted or is_reworded)):
            return covering
        # A number, a key or a note that resolves to the source covers as much as its author's name.
        return [
            scoped
            for scoped in nearby
            if first_paragraph <= scoped.paragraph <= last_paragraph
            and not scoped.is_copied
            and self._leads_to_source(scoped.citation)
        ]

    def _locate_citation(self, citation: Citation) -> ScopedCitation:
        context = self._context
        text, tokens, sentences = context.text, context.tokens, context.sentence_numbers
        token_range = tokens.find_range(citation.span)
        start_token, end_token = token_range.start, token_range.stop
        next_token = min(end_token, len(tokens) - 1)
        # A citation belongs to the words before it, unless it starts a sentence: "[3] shows".
        gap = text[tokens.ends[start_token - 1] if start_token else 0 : citation.span.start]
        follows_sentence_end = (
            not start_token or any(char in gap for char in ".!?\u2029") or gap.count("\n") > 1
        )
        precedes_lowercase = end_token < len(tokens) and text[tokens.starts[next_token]].islower()
        starts_sentence = (
            follows_sentence_end
            and (precedes_lowercase or citation.is_narrative)
            and not _is_end_of_quoted_question(gap)
        )
        has_words = start_token < end_token and not context.is_parenthetical[start_token]
        if starts_sentence:
            first_token = start_token if has_words else next_token
        else:
            first_token = max(start_token - 1, 0)
        last_token = end_token - 1 if has_words and not citation.is_narrative else first_token
        name_text = f"{citation.names} {citation.label}"
        if citation.kind is CitationKind.YEAR:  # the name may be anywhere earlier in the sentence
            sentence_offset = int(tokens.starts[sentences.searchsorted(sentences[first_token])])
            name_start = max(sentence_offset, citation.span.start - MAX_SENTENCE_CHARS)
            name_text = text[name_start : citation.span.start]
        return ScopedCitation(
            citation,
            int(sentences[first_token]),
            int(sentences[last_token]),
            int(context.paragraph_numbers[first_token]),
            is_narrative=citation.is_narrative or starts_sentence,
            is_copied=self._is_inside_run(start_token, end_token)
            and bool(citation.names or citation.parenthetical == citation.span),
            names_source=self._names_source(name_text, citation),
        )

    def _names_source(self, text: str, citation: Citation) -> bool:
        if not self._profile or not text.strip():
            return False
        is_title_allowed = citation.kind is CitationKind.NAME and not citation.is_narrative
        return self._profile.has_author_in(text) or (
            is_title_allowed and self._profile.has_title_in(text)
        )

    def _is_inside_run(self, start_token: int, end_token: int) -> bool:
        """Return whether one exact run contains the token range and some context on either side."""
        run_indices = self._context.run_indices
        if start_token == end_token:
            return False
        run_index = run_indices[start_token]
        if run_index == NO_INDEX or run_index != run_indices[end_token - 1]:
            return False
        return any(
            0 <= token_index < len(run_indices) and run_indices[token_index] == run_index
            for token_index in (
                start_token - _MIN_COPIED_CONTEXT_TOKENS,
                end_token - 1 + _MIN_COPIED_CONTEXT_TOKENS,
            )
        )

    def _classify_sentence_start(self, token_index: int, is_block: bool) -> tuple[bool, bool]:
        """Return (is_introduced, is_anaphoric) for the sentence that starts at `token_index`.

        It is introduced if the previous sentence leads into it, as with a colon. It is anaphoric
        if it refers to the subject of the previous sentence: "She found ...".
        """
        if not token_index:
            return False, False
        text, tokens = self._context.text, self._context.tokens
        start = int(tokens.starts[token_index])
        gap = text[tokens.ends[token_index - 1] : start]
        is_introduced = ":" in gap or (is_block and not any(char in gap for char in ".!?。"))
        return is_introduced, is_block or bool(_ANAPHORA.match(text, start))

    def _is_epigraph_attribution(self, citation: Citation) -> bool:
        """Return whether `citation` follows a dash on a new line: "— Ames (2019)"."""
        prefix = self._context.text[max(0, citation.span.start - 8) : citation.span.start]
        return "\n" in prefix and prefix.rstrip().endswith(("—", "–", "--", "―"))

    def _filter_confirmed(self, candidates: list[ScopedCitation]) -> list[ScopedCitation]:
        """Return the `candidates` that meet the condition of their CitationKind."""
        has_speaker = any(is_named_speaker(scoped.citation) for scoped in candidates)
        return [
            scoped
            for scoped in candidates
            if scoped.citation.kind is CitationKind.CITATION
            or scoped.names_source
            or (
                scoped.citation.kind is CitationKind.YEAR
                and has_speaker
                and self._is_after_closing_mark(scoped.citation)
            )
        ]

    def _is_after_closing_mark(self, citation: Citation) -> bool:
        prefix = self._context.text[max(0, citation.span.start - 4) : citation.span.start]
        return prefix.rstrip(". ").endswith(tuple(CLOSING_MARKS))


def get_cited_words(citations: Iterable[Citation]) -> frozenset[str]:
    """Return the normalized words of the names in `citations`, without "and" or "et al."."""
    words = (word for citation in citations for word in split_normalized_words(citation.names))
    return frozenset(words) - get_stop_words("en") - {"al", "et"}


def is_named_speaker(citation: Citation) -> bool:
    if citation.kind is not CitationKind.SPEAKER:
        return False
    return citation.names.lower() not in get_stop_words("en")


def _is_end_of_quoted_question(gap: str) -> bool:
    """Return whether `gap` is ? or ! and a closing mark, as in: "Is it so?" Ames (2019) asks."""
    return gap.rstrip(" ")[:-1] in ("?", "!") and gap[1] in CLOSING_MARKS


def _get_source_profile(source: Source) -> WorkProfile | None:
    if source.path is None or source.metadata.is_submission:
        return None
    return WorkProfile(source.path, source.metadata)
