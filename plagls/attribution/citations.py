"""Detects in-text citations, by their format or by markup."""

import re
from collections.abc import Iterator

from plagls.analysis.language_detection import get_stop_words
from plagls.attribution.citation_types import (
    CIRCLED_NUMBERS,
    CLOSING_MARKS,
    PREVIOUS_WORK_PATTERN,
    SUPERSCRIPTS,
    Citation,
    CitationForm,
    CitationKind,
    normalize_citation_text,
)
from plagls.attribution.legal_citations import find_legal_spans
from plagls.attribution.markup_citations import find_markup_citations
from plagls.bibliography.names import DATE_PATTERN, LINK_PATTERN, NAME_PATTERN
from plagls.core.metadata import YEAR_PATTERN
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

MAX_SENTENCE_CHARS = 400  # limits a backward search for the author's name
_MAX_NAMES_CHARS = 90  # of the names before "(2019)"

_REPORTING_VERB = r"""
    (?:(?:argu|not|stat|observ|describ|conclud|defin|propos|declar|believ|continu
    |emphasi[sz]|demonstrat|estimat|indicat|advis)(?:es?|ed)|(?:claim|explain|suggest|report|assert
    |maintain|contend|remark|comment|insist|point|add|warn|show|recommend|ask|recall)(?:s|ed)?
    |writes?|wrote|says?|said|puts?|finds?|found|holds?|schreibt|écrit|escribe|scrive)\b"""

_BRACKETS = re.compile(
    r"[(\[（［]((?:[^()\[\]（）［］]|[(\[][^()\[\]]{1,99}+[)\]]){1,400}+)[)\]）］]"
)
_SIGNAL_PHRASE = re.compile(
    r"""(?:(?:see|also|e\.\ ?g\.?|cf\.?|compare|for\ example|for\ instance|as|cited|quoted|qtd\.?
    |reviewed|adapted|from|source:|vgl\.|siehe|zit\.|nach|voir|véase|ver|zie|см\.)[,\ ]+
    (?:in\ |by\ )?)*+""",
    re.X | re.I,
)
_LOCATOR_LABEL = (
    r"(?:pp?|pgs?|pages?|paras?|pars?|S|s|с|ص|págs?|blz|str|ll?|lines?|slides?|loc|§+|¶)"
)
_NUMBERS = r"\d{1,4}[a-e]?(?:ff?\.?)?(?: ?[-–—.:,]{1,2} ?\d{1,4}[a-e]?){0,12}+"
_LOCATOR = rf"(?:{_LOCATOR_LABEL}\.? ?(?:[A-Ze]?{_NUMBERS}|(?<=[. ])[ivxlc]+\b))"
_ACT_AND_SCENE = r"[IVXivx]{1,5}[.,] ?(?:[IVXivx]{1,5}[.,] ?)?"
_ET_AL = r"(?:[ea]t[. ]{1,2}al\b\.?|u\. ?a\.|и др\.|and (?:h[ie][sr] )?(?:colleagues|others)|等)"
_CONJUNCTION = r"(?:and|&|und|et|y|e|en|och|og|i|и|ve|vs?\.)"
_AUTHORS = (
    rf"{NAME_PATTERN}\.?(?:,? ?(?:{_ET_AL}"
    rf"|(?:(?:{_CONJUNCTION}|of|for|on|the|in|to) ){{0,2}}{NAME_PATTERN}\.?)){{0,12}}+"
)
_QUOTED_TITLE = r"[\"“‘'][^\"“”]{1,120}[\"”’']"
_REMARK = r"(?:, [^\d]{1,40})?"  # ", emphasis added"
_AUTHOR_DATE = re.compile(
    rf"(?:(?:[a-z][^\d]{{0,80}}?\b)?(?:see|cf\.|by|following|others,) )?"
    rf"({_AUTHORS}|{_QUOTED_TITLE})"
    rf"(?: ?[,，:]? ?[(\[]?{DATE_PATTERN}(?![-–]\d+$| (?!and|cited|for)[a-z]{{3}})"
    r"|, (?:personal communication|(?:\w+ ){0,3}lecture|interview))"
)
# Directly after a quotation, any name or title with a locator is a citation: "(Acad. II.38)".
_NAME_AND_LOCATOR = re.compile(
    rf"(?:[a-z ]{{1,25}}, )?[\"“]?({NAME_PATTERN})"
    r"(?:.{0,80}?(?:[A-Z]\S*|[,.\"”]|page))? ?\d[\d.:,– -]*n?"
)
_AUTHOR_PAGE = re.compile(
    rf"({_AUTHORS}|{_QUOTED_TITLE})(?:,? {_QUOTED_TITLE})?[,:]? ?"
    rf"(?:{_LOCATOR}|(?<= )(?:{_NUMBERS}|[ivxl]+))\.?{_REMARK}"
)
_AUTHOR_ONLY = re.compile(rf"({_AUTHORS}|(?=.[^a-z]){_QUOTED_TITLE})(?:,? [\"“].{{1,80}})?")
# "ibid.", a URL, a key, a locator such as "p. 4", or a footnote's "(Place: Publisher, 2019)".
_AUTHORLESS_CITATION = re.compile(
    rf"{PREVIOUS_WORK_PATTERN}|(?i:op\. ?cit)|{LINK_PATTERN}|-?@\w|\^[\w-]+$"
    r"|[\w.-]{2,40}\.(?:com|org|net|gov|edu)\b"
    rf"|(?:(?:{DATE_PATTERN}[,:] ?)?{_LOCATOR}"
    rf"|{DATE_PATTERN}(?:: ?|, )(?!{YEAR_PATTERN})(?:{_NUMBERS}|[ivxl]+))\.?(?:, .*)?$"
    rf"|{NAME_PATTERN}(?:,? {NAME_PATTERN}){{0,3}}: {_AUTHORS}, {YEAR_PATTERN}$"
)
_BARE_DATE = re.compile(rf"{DATE_PATTERN}(?:(?:[,/] ?| and ){DATE_PATTERN})*")
_BARE_NUMBERS = re.compile(
    rf"(?!0|{YEAR_PATTERN})(?:{_ACT_AND_SCENE})?{_NUMBERS}(?:, {_LOCATOR}|{_REMARK})"
)
_INTEGERS = re.compile(r"[\d ,–-]+")
_ALPHABETIC_KEY = re.compile(r"[A-Z][A-Za-z]{1,4}\+?\d\d[a-z]?")  # [Ame19]
# Capitalized words that precede a year or a number, but are not an author's name.
_DATED_NON_AUTHOR = re.compile(
    r"""(?:In|Since|Until|Before|After|From|By|Around|About|Circa|Born|Died|Founded|Est|AD|BC|CE|FY
    |January|February|March|April|May|June|July|August|September|October|November|December
    |Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Spring|Summer|Autumn|Fall|Winter|[A-Z])\.?
    |(?:.*\ )?(?:War(?:\ I+)?|Revolution|Games)""",
    re.X,
)
_NON_AUTHOR = re.compile(
    rf"""(?:Fig(?:ure|ura)?s?|Tab(?:le|elle|leau|la)?s?|Abb(?:ildung)?|Eqn?s?|Equations?|Appendix
    |Sections?|Chapters?|Part|Step|Phase|Stage|Level|Grade|Group|Type|Model|Case|Week|Day|Year|Age
    |Experiment|Study|Trial|Sample|Question|Item|Exhibit|Graph|Chart|Panel|Box|Version|Room|No)
    \.?(?:\ [A-Z]|\ [IVX]+)?|\w*\d\w*|{_DATED_NON_AUTHOR.pattern}""",
    re.X,
)
_ABBREVIATION = re.compile(r" ?[\[(][A-Z]{2,10}[\])]")  # "(World Tide Office [WTO], 2019)"
# "(bell hooks, 2000)", "(May, 2019, p. 4)"
_ANY_TEXT_AND_DATE = re.compile(
    rf"(.{{1,120}}?), (?P<date>{DATE_PATTERN})(?P<locator>, {_LOCATOR})?"
)
_TRAILING_NAMES = re.compile(
    rf"(?<![\w'’-])(?P<article>[Tt]he )?(?P<names>{NAME_PATTERN}"
    rf"(?:,? (?:{_ET_AL}(?:['’]s?)?|(?:(?:{_CONJUNCTION}|of) )?{NAME_PATTERN})){{0,8}}+)"
    r"(?:(?:(?<=['’]s)|(?<=s['’]))(?: [a-z-]+){1,4})?,? ?\Z"
)
_ET_AL_OR_POSSESSIVE = re.compile(rf"{_ET_AL}|['’]s?\Z")
_REPORTING_CLAUSE = re.compile(
    rf",?\s+(?:[a-z]+\s+)?{_REPORTING_VERB}|\s+(?:study|paper|article)", re.X
)
_AUTHOR_LEAD_IN = re.compile(r"(?:according to|by|(?:ed|found|shown|given|seen|as) in) \Z")
_SPEAKER = re.compile(
    rf"(?<![\w'’-])(?:(?:[Aa]ccording\s+to|[Ll]aut|[Ss]elon|[Ss]egún|[Ss]econdo)\s+"
    rf"({NAME_PATTERN}(?:\s+{NAME_PATTERN}){{0,3}})"
    rf"|({NAME_PATTERN})(?:\s+et\s+al\.)?\s+(?:\w+ly\s+|also\s+)?{_REPORTING_VERB})",
    re.X,
)
_CLAUSE_END = re.compile(r"[ \t]*(?:[.,;:。\r\n\u2029]|\Z)")
_NOTE_MARK = re.compile(
    rf"""[0-9{SUPERSCRIPTS}†‡](?:
        (?:(?<=[^\W\d]{{4}}[.,;]\d)|(?<=\)[.,]\d)|(?<=[^\s\d]["”’»]\d)|(?<=["”’»][.,]\d))
        \d{{0,2}}(?:[,–-]\d{{1,3}}){{0,6}}(?=[.,]?(?:\s|\Z))
        |(?<=(?:[.]["”]|["”][.])\ \d)\d?(?=\ [A-Z]|[ \t]*(?:[\r\n]|\Z))
        |(?<=\D)(?:(?<=[.,;:"”’'»)。」].)|(?<=[^\W\d]{{4}}.)
            |(?<=[^\W\d]{{2}}.)(?:(?<![²³†‡])|(?=[{SUPERSCRIPTS}])))  # not an exponent, as in km²
        [{SUPERSCRIPTS}]*(?:[,–-][{SUPERSCRIPTS}]+)*)
    |(?<=\S)[{CIRCLED_NUMBERS}]""",
    re.X,
)
_URL_OR_KEY = re.compile(rf"{LINK_PATTERN}[^\s<>()]*[\w/]|@(?<![\w.\[]@)[^\W\d][\w:-]*\d\w*")


def find_citations(masked_text: MaskedText) -> list[Citation]:
    """Return all citations and candidates, unsorted, except those of kind SPEAKER."""
    text = masked_text.masked
    citations = [
        *find_markup_citations(masked_text),
        *_find_bracketed_citations(text, 0, len(text)),
    ]
    citations += _find_legal_citations(text)
    patterns = {_NOTE_MARK: CitationForm.NUMBERS}
    if any(marker in text for marker in ("://", "www.", "doi:", "@")):  # avoids a slow search
        patterns[_URL_OR_KEY] = CitationForm.OTHER
    for pattern, form in patterns.items():
        for match in pattern.finditer(text):
            span = Span(*match.span())
            citations.append(Citation(span, span, label=match.group(), form=form))
    return citations


def find_speakers(text: str, span: Span) -> Iterator[Citation]:
    """Yield phrases such as "Ames writes" that are within about one sentence of `span`."""
    start = max(0, span.start - MAX_SENTENCE_CHARS)
    for match in _SPEAKER.finditer(text, start, span.end + _MAX_NAMES_CHARS):
        yield Citation(
            Span(*match.span()),
            Span(match.end(), match.end()),
            match[1] or match[2],
            is_narrative=True,
            kind=CitationKind.SPEAKER,
        )


def has_trailing_citation(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` ends with a citation, ignoring a final period."""
    end = start + len(text[start:end].rstrip().removesuffix("."))
    start = max(start, end - 2 * _MAX_NAMES_CHARS)
    return any(mark.end() == end for mark in _NOTE_MARK.finditer(text, start, end)) or any(
        citation.span.end == end and citation.kind is CitationKind.CITATION
        for citation in _find_bracketed_citations(text, start, end)
    )


def _find_legal_citations(text: str) -> Iterator[Citation]:
    for span in find_legal_spans(text):
        label = normalize_citation_text(span.get_text(text))
        is_previous = re.search(rf"\b{PREVIOUS_WORK_PATTERN}", label)
        form = CitationForm.PREVIOUS if is_previous else CitationForm.OTHER
        yield Citation(span, span, label=label, form=form)


def _find_bracketed_citations(text: str, start: int, end: int) -> Iterator[Citation]:
    for brackets in _BRACKETS.finditer(text, start, end):
        span = Span(*brackets.span())
        prefix = normalize_citation_text(text[max(0, span.start - _MAX_NAMES_CHARS) : span.start])
        items = [
            item[signal_phrase.end() :]
            for raw_item in re.split("[;；؛]", _ABBREVIATION.sub("", brackets[1]))
            for item in [normalize_citation_text(raw_item.replace("&", " & "))]
            if (signal_phrase := _SIGNAL_PHRASE.match(item))
        ]
        if names := [name for item in items if (name := _parse_authors(item))]:
            yield Citation(span, span, "; ".join(names), form=CitationForm.NAMES)
        elif citation := _parse_ambiguous_brackets(text, span, items, prefix):
            yield citation
        else:
            yield from _find_bracketed_citations(text, span.start + 1, span.end - 1)


def _parse_authors(item: str) -> str:
    """Return the authors or title of an author-date or author-page `item`, or ""."""
    if _AUTHORLESS_CITATION.match(item):
        return ""
    if match := _AUTHOR_DATE.match(item):
        return "" if _DATED_NON_AUTHOR.fullmatch(match[1]) else match[1]
    match = _AUTHOR_PAGE.fullmatch(item)
    return match[1] if match and not _NON_AUTHOR.fullmatch(match[1]) else ""


def _parse_ambiguous_brackets(
    text: str, span: Span, items: list[str], prefix: str
) -> Citation | None:
    """Classify the brackets at `span` by their context.

    `items` is their content, split at semicolons, and `prefix` is the normalized text before them.
    """
    item = items[0]
    is_square = text[span.start] in "[［"
    follows_quotation = prefix.rstrip(".,").endswith(tuple(CLOSING_MARKS))
    if _BARE_DATE.fullmatch(item):
        citation = _parse_narrative_citation(text, span, prefix, is_certain=not item[-1].isdigit())
        return citation or Citation(span, span, kind=CitationKind.YEAR)
    if any(map(_AUTHORLESS_CITATION.match, items)):
        citation = None
        if _BARE_DATE.match(item):
            citation = _parse_narrative_citation(text, span, prefix, is_certain=True)
        form = (
            CitationForm.PREVIOUS if re.match(PREVIOUS_WORK_PATTERN, item) else CitationForm.OTHER
        )
        if re.match(_LOCATOR, item):
            form = CitationForm.LOCATOR
        return citation or Citation(span, span, label=item, form=form)
    if _BARE_NUMBERS.fullmatch(item):
        # "(2)" also numbers the items of a list, and "(3.5)" is more often a measurement.
        if _is_at_line_end(text, span):  # an equation number is too, but follows no period
            ends_clause = prefix.endswith(".")
        else:
            ends_clause = bool(_INTEGERS.fullmatch(item) and _CLAUSE_END.match(text, span.end))
        if is_square or follows_quotation or ends_clause:
            is_narrative = is_square and bool(_REPORTING_CLAUSE.match(text, span.end))
            label = normalize_citation_text(span.get_text(text))
            return Citation(span, span, "", label, is_narrative, form=CitationForm.NUMBERS)
    elif is_square and _ALPHABETIC_KEY.fullmatch(item):
        return Citation(span, span, label=item)
    elif not is_square and _AUTHOR_ONLY.fullmatch(item) and not _NON_AUTHOR.fullmatch(item):
        is_certain = follows_quotation or _ET_AL_OR_POSSESSIVE.search(item) or item[0] in '"“'
        kind = CitationKind.CITATION if is_certain else CitationKind.NAME
        return Citation(span, span, item, kind=kind, form=CitationForm.NAMES)
    elif follows_quotation and _is_name_with_locator(item):
        return Citation(span, span, label=item)
    elif match := _ANY_TEXT_AND_DATE.match(item):
        is_certain = follows_quotation or bool(match["locator"]) or not match["date"][0].isdigit()
        kind = CitationKind.CITATION if is_certain else CitationKind.NAME
        return Citation(span, span, match[1], kind=kind, form=CitationForm.NAMES)
    return None


def _is_name_with_locator(item: str) -> bool:
    match = _NAME_AND_LOCATOR.fullmatch(item)
    return bool(match and not _NON_AUTHOR.fullmatch(match[1]))


def _is_at_line_end(text: str, span: Span) -> bool:
    return text[span.end : span.end + 2].strip(" ")[:1] in "\r\n\u2029"


def _parse_narrative_citation(
    text: str, brackets: Span, prefix: str, is_certain: bool
) -> Citation | None:
    """Join the date in `brackets` with the names at the end of `prefix`: "Ames (2019)".

    `is_certain` means that the content of `brackets` cannot be the date of an event.
    """
    match = _TRAILING_NAMES.search(prefix)
    if not match:
        return None
    names = match["names"]
    lead_in = prefix[: match.start()].lower()
    is_certain = is_certain or bool(
        _ET_AL_OR_POSSESSIVE.search(names)
        or _REPORTING_CLAUSE.match(text, brackets.end)
        or _AUTHOR_LEAD_IN.search(lead_in)
    )
    # "the Treaty of Ghent (1814)" and "in Paris (1919)." date an event.
    is_location = (
        lead_in.endswith((" in ", " at "))
        and " and " not in names
        and bool(_CLAUSE_END.match(text, brackets.end))
    )
    is_event = bool(match["article"] or is_location or _DATED_NON_AUTHOR.fullmatch(names))
    # "As" and "While" are capitalized only because they start the sentence.
    first_word, _, remainder = names.partition(" ")
    if remainder[:1].isupper() and first_word.lower().rstrip(",") in get_stop_words("en"):
        names = remainder
    start = text.rfind(names.split()[0], max(0, brackets.start - _MAX_NAMES_CHARS), brackets.start)
    if start < 0:
        start = brackets.start
    kind = CitationKind.NAME if is_event and not is_certain else CitationKind.CITATION
    span = Span(start, brackets.end)
    return Citation(span, brackets, names, is_narrative=True, kind=kind, form=CitationForm.NAMES)
