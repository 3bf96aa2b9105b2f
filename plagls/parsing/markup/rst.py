"""reStructuredText. The name of a scope is the minimum indent of the lines in it."""

import re

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import AnnotationKind
from plagls.parsing.markup import lexer
from plagls.parsing.markup.lexer import (
    LINE_START,
    UNLIMITED,
    BlockScanner,
    Lexer,
    LexerRule,
    LexerScope,
    split_names,
)

_ADORNMENT = r"(?P<char>[=\-`:'\"~^_*+#<>.])(?P=char){2,}+[ \t]*+$"
_QUOTATION_DIRECTIVES = frozenset(("epigraph", "pull-quote", "highlights"))
_NON_PROSE_DIRECTIVES = split_names("""
    code code-block sourcecode literalinclude include math raw image toctree meta index doctest
    highlight bibliography contents graphviz plot testcode testoutput
""")
_NON_PROSE_ROLES = "code|literal|ref|numref|doc|eq|file|samp|kbd|func|class|meth|mod|attr|py:\\w++"
_BODY_PREFIX = "body"  # names a scope in which a deeper indent is not a block quotation
_MAX_INDENT_TABS = 8
_LIST_MARKERS = re.compile(r"[ \t]*+(?:(?:[-*+•]|\(?(?:\d{1,3}|[#a-zA-Z])[.)]|\.\.) ++)*+")
_INDENT = re.compile(r"[ \t]*+")


def _get_indent(scanner: BlockScanner, offset: int) -> int:
    line = _INDENT.match(scanner.text, scanner.text.rfind("\n", 0, offset) + 1)
    return len(line[0].expandtabs()) if line else 0


def _handle_line_start(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Close the scopes that the line's indent ends, then apply the line rules."""
    indent = _get_indent(scanner, match.start())
    while scanner.scopes and int(scanner.scopes[-1][0].name.removeprefix(_BODY_PREFIX)) > indent:
        scanner.close_scope(scanner.scopes[-1][0].name, match.start())
    scope_name = scanner.scopes[-1][0].name if scanner.scopes else "0"
    if match.start() == 0 and scope_name.isdecimal() and indent > int(scope_name):
        scanner.open_scope(
            LexerScope(str(indent), AnnotationKind.QUOTATION, max_blank_lines=UNLIMITED),
            match.end(),
        )
    _LINE_LEXER.apply_rules(scanner, LINE_START)


def _open_body(
    scanner: BlockScanner, match: re.Match[str], kind: AnnotationKind | None, label: str = ""
) -> None:
    scanner.mask_paragraph_break(*match.span())
    name = f"{_BODY_PREFIX}{_get_indent(scanner, match.start()) + 1}"
    scanner.open_scope(LexerScope(name, kind, label, max_blank_lines=UNLIMITED), match.start())


def _build_dedent_pattern(margin: int) -> str:
    """Return a pattern for the start of a line that is indented by at most `margin` columns."""
    indents = (
        rf"\t{{{tab_count}}} {{0,{margin - 8 * tab_count}}}"
        for tab_count in range(min(margin // 8, _MAX_INDENT_TABS) + 1)
    )
    return rf"^(?=(?:{'|'.join(indents)})\S)"


def _mask_body(
    scanner: BlockScanner, match: re.Match[str], kind: AnnotationKind | None = None
) -> None:
    end_pattern = _build_dedent_pattern(_get_indent(scanner, match.start()))
    lexer.mask_until(end_pattern, kind)(scanner, match)


def _handle_directive(scanner: BlockScanner, match: re.Match[str]) -> None:
    if match["name"] in _NON_PROSE_DIRECTIVES:
        _mask_body(scanner, match, AnnotationKind.FORMULA if match["name"] == "math" else None)
    else:
        _open_body(
            scanner,
            match,
            AnnotationKind.QUOTATION if match["name"] in _QUOTATION_DIRECTIVES else None,
        )


def _handle_note_definition(scanner: BlockScanner, match: re.Match[str]) -> None:
    if re.match(r"[\d#*]+$|#", match["key"]):
        _open_body(scanner, match, AnnotationKind.NOTE, f"^{match['key']}")
    else:
        _open_body(scanner, match, AnnotationKind.BIBLIOGRAPHY)


def _handle_note_reference(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    scanner.add_annotation(AnnotationKind.CITATION, *match.span(), f"^{match['key']}")


def _handle_list_item(scanner: BlockScanner, match: re.Match[str]) -> None:
    _open_body(scanner, match, AnnotationKind.LIST)


def _handle_field(scanner: BlockScanner, match: re.Match[str]) -> None:
    _open_body(scanner, match, None)


def _handle_heading(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.add_annotation(AnnotationKind.HEADING, *match.span())
    scanner.offset = match.start()


def _handle_table_border(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())
    if not _is_in_table(scanner):
        scanner.open_scope(
            LexerScope(str(_get_indent(scanner, match.start())), AnnotationKind.TABLE),
            match.start(),
        )


def _is_in_table(scanner: BlockScanner) -> bool:
    return bool(scanner.scopes) and scanner.scopes[-1][0].kind is AnnotationKind.TABLE


def _handle_cell_separator(scanner: BlockScanner, match: re.Match[str]) -> None:
    if _is_in_table(scanner):
        scanner.mask_paragraph_break(*match.span())
    else:
        scanner.mask_separator(*match.span())


def _handle_literal_block(scanner: BlockScanner, match: re.Match[str]) -> None:
    line = scanner.text[scanner.text.rfind("\n", 0, match.start()) + 1 : match.start()]
    markers = _LIST_MARKERS.match(line)
    margin = len(markers[0].expandtabs()) if markers else 0
    scanner.mask_separator(match.start() + 1, match.end())
    scanner.open_scope(
        LexerScope(_build_dedent_pattern(margin), is_masked=True, max_blank_lines=UNLIMITED),
        match.end(),
    )


def _handle_interpreted_text(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Mask the markup around the group `text`, and annotate `match` if it is a link."""
    scanner.mask_separator(match.start(), match.start("text"))
    scanner.mask_separator(match.end("text"), match.end())
    if match[0].endswith("_"):
        scanner.add_annotation(
            AnnotationKind.CITATION, *match.span(), match["key"] or match["text"]
        )


# Tried after a line's indent.
_LINE_LEXER = Lexer(
    (
        LexerRule(
            LINE_START, r"\+[-=+]{3,}+[ \t]*+$|==++(?: ++==++)++[ \t]*+$", _handle_table_border
        ),
        LexerRule(LINE_START, _ADORNMENT, lexer.mask_paragraph_break),
        LexerRule(LINE_START, rf".++(?=\n{_ADORNMENT})", _handle_heading),
        LexerRule(LINE_START, r"\.\. \[(?P<key>[^\[\]\s]++)\]", _handle_note_definition),
        LexerRule(
            LINE_START, r"\.\. (?P<name>[\w-]++) ?::(?:(?<=figure::).*+)?", _handle_directive
        ),
        LexerRule(LINE_START, r"\.\. [\w-]++(?::[\w-]++)++::.*+", _handle_field),
        # An empty comment does not include the indented block after it.
        LexerRule(LINE_START, r"\.\.(?=[ \t]*+\n[ \t]*+\n)", lexer.mask_paragraph_break),
        LexerRule(LINE_START, r"\.\.(?= |$)|__ ", _mask_body),
        LexerRule(LINE_START, r">>> ", lexer.mask_until(r"(?!)", max_blank_lines=0)),
        LexerRule(LINE_START, r"(?:[-*+•]|\(?(?:\d{1,3}|#)[.)]) ++", _handle_list_item),
        LexerRule(LINE_START, r":[\w -]++:(?: (?!(?:\S++ ){5}).{0,60}+$|(?= |$))", _handle_field),
    )
)

parse_block = Lexer(
    (
        LexerRule(LINE_START, r"[ \t]*+(?=\S)", _handle_line_start),
        LexerRule("\\", r"\\ ", lexer.mask_inline),
        LexerRule("\\", r"\\\S", lexer.unescape_character),
        LexerRule(":", r"::(?=[ \t]*+\n[ \t]*+\n)", _handle_literal_block),
        LexerRule(":", r":math:`[^`]*+`", lexer.mask_formula),
        LexerRule(":", r":(?:foot)?cite(?::\w++)?:`(?P<key>[^`]*+)`", lexer.mask_citation),
        LexerRule(":", rf":(?:{_NON_PROSE_ROLES}):`[^`]*+`", lexer.mask_separator),
        LexerRule(":", r":[\w-]{1,30}+:(?=`)", lexer.mask_separator),
        LexerRule("`", r"``(?:[^`]++|`(?!`))++(?<!\s)``", lexer.mask_separator),
        LexerRule("`", r"``", lexer.mask_separator),
        LexerRule(
            "`",
            r"(?<!\w)`(?P<text>[^`<]*+)(?:<(?P<key>[^`<>]*+)>)?`_{0,2}",
            _handle_interpreted_text,
        ),
        LexerRule("[", r"\[(?P<key>\d++|\*|#[\w-]*+)\]_", _handle_note_reference),
        LexerRule("[", r"\[(?P<key>[\w.-]++)\]_", lexer.mask_citation),
        LexerRule("|", r"\|\w[\w-]*+\|_{0,2}", lexer.mask_separator),
        LexerRule("|", r"\| ?", _handle_cell_separator),
        LexerRule("*", r"\*++", lexer.mask_inline),
        LexerRule("_", r"(?<=[^\W_])__?(?!\w)", lexer.mask_separator),
    )
)


def parse_metadata(prefix: str) -> DocumentMetadata:
    def get_field(name: str) -> str:
        field_match = re.search(rf"^:{name}: (.++)", prefix, re.IGNORECASE | re.MULTILINE)
        return field_match[1] if field_match else ""

    title = re.match(rf"\s*+(?:[^\w\n]++\n)?(.++)\n{_ADORNMENT}", prefix, re.MULTILINE)
    return DocumentMetadata(title[1] if title else "", (get_field("authors?"),), get_field("date"))
