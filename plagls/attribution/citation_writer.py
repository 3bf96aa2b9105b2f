"""Writes citations of one source in a draft's style, and the entry that they need."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from plagls.attribution.citation_style import CitationStyle, infer_style
from plagls.attribution.citation_types import CitationKind
from plagls.attribution.citations import find_citations
from plagls.attribution.draft_works import DraftWorks, ListEntry, find_list_spans, read_draft_works
from plagls.attribution.list_edits import add_bibitem, add_list_entry, append_paragraph
from plagls.attribution.quotation_marks import Marks
from plagls.attribution.resolution import describe_work
from plagls.attribution.text_edits import CatalogAddition, TextEdit, expand_to_paragraphs
from plagls.bibliography.formatter import WorkFormatter, is_safe_key
from plagls.bibliography.works import WorkProfile
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.findings import Source
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText
from plagls.parsing.extractors.text_builder import to_superscript
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax

_MAX_PARSED_CHARS = 150_000  # at the end of a draft, which has its list and shows its style
_LATEX_COMMAND = re.compile(r"\\(cite|citep|parencite|autocite|footcite|supercite)\b")
# A document that contains one of these strings is built with a tool that resolves citation keys.
_KEY_SUPPORT_MARKERS_BY_SYNTAX = {
    "markdown": ("[@", "bibliography:"),
    "typst": ("#bibliography(",),
    "rst": (":cite:",),
    "latex": ("",),
}
_RAISED_FORMATS = {
    "latex": r"\textsuperscript{{{}}}",
    "html": "<sup>{}</sup>",
    "typst": "#super[{}]",
}
_INLINE_NOTE_FORMATS = {"latex": r"\footnote{{{}}}", "typst": "#footnote[{}]"}
_NUMBERED_STYLES = (
    CitationStyle.SQUARE_NUMBER,
    CitationStyle.ROUND_NUMBER,
    CitationStyle.RAISED_NUMBER,
)


class DraftLayout(NamedTuple):
    raw_text: str
    syntax_name: str
    tail: MaskedText
    works: DraftWorks
    list_span: Span | None  # in `tail`
    style: CitationStyle | None


@lru_cache(1)  # an editor asks for fixes whenever the cursor moves
def read_layout(raw_text: str, syntax_name: str, catalog: DraftCatalog) -> DraftLayout:
    offset = max(0, len(raw_text) - _MAX_PARSED_CHARS)
    start = expand_to_paragraphs(raw_text, Span(offset, offset)).start
    syntax = find_syntax("", syntax_name)
    tail = parse_markup(raw_text[start:], syntax and syntax.parse_block)
    works = read_draft_works(tail, catalog)
    list_spans = [span for span, _ in find_list_spans(tail)] if works.list_words else []
    list_span = list_spans[-1] if list_spans else None
    return DraftLayout(raw_text, syntax_name, tail, works, list_span, infer_style(tail, works))


def list_styles(layout: DraftLayout, source: Source) -> list[CitationStyle]:
    """Return the styles in which `source` can be cited, the draft's own first."""
    style = layout.style
    has_notes = layout.syntax_name in ("markdown", "text", *_INLINE_NOTE_FORMATS)
    if style in (None, CitationStyle.KEY) or (style is CitationStyle.NOTE and not has_notes):
        style = CitationStyle.AUTHOR_DATE
    entry = _find_entry(layout.works, source)
    if style in _NUMBERED_STYLES and not (layout.list_span or (entry and entry.label.isdecimal())):
        style = CitationStyle.AUTHOR_DATE
    assert style
    markers = _KEY_SUPPORT_MARKERS_BY_SYNTAX.get(layout.syntax_name, ())
    catalog = layout.works.catalog
    has_bibitems = "\\bibitem" in layout.raw_text
    can_list_key = (
        _find_listed_key(layout.works, source)
        or _get_bibtex_path(catalog)
        or has_bibitems
        or (is_safe_key(source.metadata.citation_key) and not catalog.is_complete)
    )
    supports_keys = any(m in layout.raw_text for m in markers) or (markers and catalog.paths)
    if not (supports_keys and can_list_key):
        return [style]
    if layout.style in (None, CitationStyle.KEY) or has_bibitems:
        is_listed_by_key = has_bibitems or catalog.is_complete
        return [CitationStyle.KEY] if is_listed_by_key else [CitationStyle.KEY, style]
    return [style, CitationStyle.KEY]


class CitationWriter:
    """`format_citation` collects in `edits` and `catalog_addition` what its result refers to."""

    def __init__(
        self, layout: DraftLayout, source: Source, style: CitationStyle, title_marks: Marks
    ) -> None:
        self.edits: list[TextEdit] = []  # with offsets into the whole draft
        self.catalog_addition: CatalogAddition | None = None
        self._layout = layout
        self._source = source
        self._style = style
        self._formatter = WorkFormatter(source, layout.syntax_name, title_marks)
        self._label: str | None = None
        self._note_count = 0

    def format_citation(self, page_labels: Sequence[str]) -> str:
        """Return the citation, after the space that it needs."""
        syntax_name = self._layout.syntax_name
        pages = ("--" if syntax_name == "latex" else "–").join(page_labels)
        unit = self._source.page_unit
        unit = ("pp." if len(page_labels) > 1 else "p.") if unit == "page" else unit
        locator = f"{unit} {pages}" if pages else ""
        if self._style is CitationStyle.NOTE:
            return self._format_note(self._formatter.format_note(pages))
        label, year = self.add_entry(), self._formatter.year
        match self._style:
            case CitationStyle.KEY:
                return self._format_key_citation(label, locator)
            case CitationStyle.SQUARE_NUMBER:
                return f" [{_join_fields(label, locator)}]"
            case CitationStyle.ROUND_NUMBER:
                return f" ({_join_fields(label, locator)})"
            case CitationStyle.RAISED_NUMBER:
                raised_format = _RAISED_FORMATS.get(syntax_name)
                return raised_format.format(label) if raised_format else to_superscript(label)
        short_forms = {
            CitationStyle.AUTHOR_PAGE: f" ({label} {pages})" if pages else "",
            CitationStyle.AUTHOR_DATE_WITHOUT_COMMA: f" ({_join_fields(f'{label} {year}', pages)})",
        }
        # With a name such as "bell hooks", only the full form reads as a citation.
        short_form = short_forms.get(self._style, "")
        syntax = find_syntax("", syntax_name)
        citations = find_citations(parse_markup(short_form, syntax and syntax.parse_block))
        if any(citation.names and citation.kind is CitationKind.CITATION for citation in citations):
            return short_form
        return f" ({_join_fields(label, year, locator)})"

    def add_entry(self) -> str:
        """List the source once, unless it is listed. Return its key, its number or its authors."""
        if self._label is None:
            self._label = self._add_key() if self._style is CitationStyle.KEY else self._add_item()
        return self._label

    def _add_item(self) -> str:
        raw_text, _, tail, works, list_span, _ = self._layout
        entry = _find_entry(works, self._source)
        is_numbered = self._style in _NUMBERED_STYLES
        if entry and (entry.label.isdecimal() or not is_numbered):
            return entry.label if is_numbered else self._formatter.format_label()
        number = works.last_number + 1 if works.last_number else 0
        if list_span:
            is_year_first = not is_numbered and self._style is not CitationStyle.AUTHOR_PAGE
            edit = add_list_entry(
                tail, list_span, self._formatter.format_entry(is_year_first), number
            )
            self.edits.append(edit.shift_by(len(raw_text) - len(tail.raw)))
        return str(number) if is_numbered else self._formatter.format_label()

    def _add_key(self) -> str:
        works = self._layout.works
        if key := _find_listed_key(works, self._source):
            return key
        used_keys = {*works.works_by_key, *map(str.casefold, works.texts_by_label)}
        key = self._formatter.create_key(used_keys)
        entry = self._formatter.format_entry(is_year_first=False)
        if edit := add_bibitem(self._layout.raw_text, key, entry):
            self.edits.append(edit)
        elif path := _get_bibtex_path(works.catalog):
            self.catalog_addition = CatalogAddition(path, self._formatter.format_bibtex(key))
        return key

    def _format_key_citation(self, key: str, locator: str) -> str:
        raw_text, syntax_name, *_ = self._layout
        if syntax_name == "latex":
            ((command, _),) = Counter(_LATEX_COMMAND.findall(raw_text) or ["cite"]).most_common(1)
            option = f"[{locator.replace(' ', '~')}]" if locator else ""
            return f"{'' if command == 'footcite' else '~'}\\{command}{option}{{{key}}}"
        if syntax_name == "markdown":
            return f" [@{_join_fields(key, locator)}]"
        if syntax_name == "typst":
            return f" @{key}[{locator}]" if locator else f" @{key}"
        return f" :cite:p:`{key}`"

    def _format_note(self, note: str) -> str:
        raw_text, syntax_name, _, works, *_ = self._layout
        if note_format := _INLINE_NOTE_FORMATS.get(syntax_name):
            return note_format.format(note)
        if not self._note_count and self._layout.list_span and not works.last_number:
            self._add_item()  # a note style may have a bibliography too
        last_number = max((int(n) for n in works.texts_by_label if n.isdecimal()), default=0)
        numbers = (n for n in count(max(last_number, self._note_count) + 1))
        self._note_count = next(n for n in numbers if f"[^{n}]" not in raw_text)
        if syntax_name == "markdown":
            mark = f"[^{self._note_count}]"
            self.edits.append(append_paragraph(raw_text, f"{mark}: {note}"))
        else:
            mark = to_superscript(str(self._note_count))
            self.edits.append(append_paragraph(raw_text, f"{mark} {note}"))
        return mark


def _join_fields(*fields: str) -> str:
    return ", ".join(filter(None, fields))


def _create_profile(source: Source) -> WorkProfile:
    return WorkProfile(source.path or "", source.metadata)


def _is_same_work(profile: WorkProfile, entry: str) -> bool:
    """An author's other work has another title."""
    metadata = profile.metadata
    return profile.has_title_in(entry) or (
        not metadata.title and profile.has_author_in(entry) and metadata.year in entry
    )


def _find_entry(works: DraftWorks, source: Source) -> ListEntry | None:
    profile = _create_profile(source)
    return next((entry for entry in works.entries if _is_same_work(profile, entry.text)), None)


def _find_listed_key(works: DraftWorks, source: Source) -> str:
    profile = _create_profile(source)
    candidates = [
        *((entry.citation_key, describe_work(entry)) for entry in works.catalog.entries),
        *((entry.label, entry.text) for entry in works.entries if not entry.label.isdecimal()),
    ]
    own_key = source.metadata.citation_key
    return next(
        (
            key
            for key, text in candidates
            if is_safe_key(key)
            and (_is_same_work(profile, text) or (key == own_key and profile.is_named_in(text)))
        ),
        "",
    )


def _get_bibtex_path(catalog: DraftCatalog) -> str:
    return next((path for path in catalog.paths if path.lower().endswith(".bib")), "")
