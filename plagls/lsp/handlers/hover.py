"""`textDocument/hover`: the source of the passage under the pointer."""

import re

from plagls.core.findings import Finding, Source
from plagls.core.spans import Span
from plagls.lsp.session import ClientSession
from plagls.lsp.source_locations import SourceLocator
from plagls.lsp.types import JsonObject, TextDocumentPositionParams
from plagls.reports.escaping import sanitize_prose
from plagls.reports.highlighting import HighlightedText, split_shared_fragments
from plagls.reports.messages import format_detail, format_locator, format_message, get_source_name
from plagls.reports.paraphrase_evidence import build_sentence_evidence

_MAX_EXCERPT_CHARS = 700
_ANCHOR_CHARS = 24  # from the pointer; searched for in the source, to center the excerpt
# Only what could start markup, an autolink or a list, because some editors show each backslash.
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*_\[\]<>&#|~$@]|:(?=/)|(?<=www)\.|(?<=\d)[.)](?= )|^[-+=]", re.IGNORECASE
)
_WHITESPACE = re.compile(r"\s+")


def handle_hover(session: ClientSession, params: TextDocumentPositionParams) -> JsonObject | None:
    document = session.get_document(params.text_document.uri)
    if not document or not (locator := document.last_check.source_locator):
        return None
    offset = document.line_index.get_offset(params.position)
    if not (findings := document.get_findings_at(Span(offset, offset))):
        return None
    formats = session.get_client_capability("textDocument.hover.contentFormat")
    is_markdown = isinstance(formats, list) and formats[:1] == ["markdown"]
    sections = [
        _format_finding(
            finding, document.get_checked_text(finding), offset - span.start, locator, is_markdown
        )
        for finding, span in findings
    ]
    separator = "\n\n---\n\n" if is_markdown else "\n\n"
    contents = {
        "kind": "markdown" if is_markdown else "plaintext",
        "value": separator.join(sections),
    }
    _, first_span = findings[0]
    return {"contents": contents, "range": document.line_index.get_range(first_span)}


def _format_finding(
    finding: Finding, query_text: str, offset: int, locator: SourceLocator, is_markdown: bool
) -> str:
    """`query_text` is the passage of `finding`, and `offset` is the pointer's position in it."""

    def escape_text(text: str) -> str:
        line = sanitize_prose(_WHITESPACE.sub(" ", text))
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line) if is_markdown else line

    def highlight_text(text: str) -> str:
        return f"**{escape_text(text)}**" if is_markdown else f"[{escape_text(text)}]"

    def format_quote(fragments: HighlightedText) -> str:
        parts = (
            highlight_text(text) if is_shared else escape_text(text)
            for text, is_shared in fragments
        )
        return f"> {''.join(parts).strip()}"

    format_heading = highlight_text if is_markdown else escape_text
    score = f"score {finding.score:.2f}"
    if finding.hidden_text:
        paragraphs = [escape_text(format_message(finding))]
    elif not (source := finding.source):
        paragraphs = [f"{format_heading('Style shift')} · {score}"]
    else:
        name, suffix = _format_source_label(source, locator)
        paragraphs = [f"{format_heading(name)}{escape_text(suffix)} · {score}"]
        if finding.attribution_fault:
            paragraphs.append(escape_text(format_message(finding)))
        sentences = build_sentence_evidence(finding, query_text, source.text or "")
        if sentences := [sentence for sentence in sentences if sentence.source]:
            nearest = min(
                sentences, key=lambda s: max(s.span.start - offset, offset + 1 - s.span.end)
            )
            paragraphs += (format_quote(nearest.draft), "follows", format_quote(nearest.source))
        elif source.text:
            paragraphs.append(format_quote(_extract_excerpt(source.text, query_text, offset)))
        if finding.other_sources:
            labels = ("".join(_format_source_label(s, locator)) for s in finding.other_sources)
            paragraphs.append(escape_text(f"Also in {'; '.join(labels)}."))
    return "\n\n".join(filter(None, [*paragraphs, escape_text(format_detail(finding))]))


def _format_source_label(source: Source, locator: SourceLocator) -> tuple[str, str]:
    """Return a name, and a suffix with the page or line. The relative path is in one of them."""
    name = get_source_name(source)
    if source.path is None:
        return name, ""
    path = locator.get_relative_path(source.path)
    suffix = f", {page_or_line}" if (page_or_line := format_locator(source)) else ""
    return (name, f" ({path}){suffix}") if source.metadata.title else (path, suffix)


def _extract_excerpt(source_text: str, query_text: str, offset: int) -> list[tuple[str, bool]]:
    """Return the part of `source_text` that aligns with `offset`, as (text, is_shared) pairs."""
    estimate = len(source_text) * offset // max(len(query_text), 1)
    anchor = query_text[offset : offset + _ANCHOR_CHARS]
    next_hit = source_text.find(anchor, estimate)
    previous_hit = source_text.rfind(anchor, 0, estimate + len(anchor))
    hits = [hit for hit in (next_hit, previous_hit) if hit >= 0]
    center = min(hits, key=lambda hit: abs(hit - estimate), default=estimate)
    start = max(0, min(center - _MAX_EXCERPT_CHARS // 2, len(source_text) - _MAX_EXCERPT_CHARS))
    excerpt = source_text[start : start + _MAX_EXCERPT_CHARS]
    if start:
        excerpt = "… " + excerpt.split(maxsplit=1)[-1] if excerpt.strip() else "…"
    if start + _MAX_EXCERPT_CHARS < len(source_text):
        excerpt = (excerpt.rsplit(maxsplit=1) or [""])[0] + " …"
    context_chars = 2 * _MAX_EXCERPT_CHARS
    query_context = query_text[max(0, offset - context_chars) : offset + context_chars]
    return split_shared_fragments(excerpt.strip(), query_context)
