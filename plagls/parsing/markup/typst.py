"""Typst. Code is masked, except for the content blocks in it, which are prose."""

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
)

_MAX_BRACKET_BLANK_LINES = 12
_MAX_ATTRIBUTION_DISTANCE_CHARS = 200
_KINDS_BY_FUNCTION = {
    "quote": AnnotationKind.QUOTATION,
    "footnote": AnnotationKind.NOTE,
    "heading": AnnotationKind.HEADING,
    "table": AnnotationKind.TABLE,
    "list": AnnotationKind.LIST,
    "enum": AnnotationKind.LIST,
}
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_LABEL = r"[\w-]++(?:[.:][\w-]++)*+"
_CODE_TOKEN = re.compile(
    rf"{_STRING}|//.*+|/\*.*?(?:\*/|(?=\n)|\Z)|`[^`\n]*+`|[()\[{{}};\n]|\"[^\n]*+"
)
_ATTRIBUTION = re.compile(rf'attribution:\s*+(?:<({_LABEL})>|["\[]([^"\[\]]*+))')
_CLOSING_BRACKETS = {"(": ")", "{": "}"}
_STATEMENT_SCOPE = "\n"  # the name of a scope that ends with its line
_BLOCK_STATEMENT = "block"  # the label of a statement that ends with its body
_ELSE = re.compile(r"[ \t]*+else\b")
_PROSE_STRING = re.compile(r'"(?:[^\s"]++ ){7}.*"')
_CALL_SCOPE = "call"  # the name of a scope that ends with the last bracket of a call


def _mask_code(scanner: BlockScanner) -> None:
    """Mask code from `scanner.offset` until it ends or a content block opens."""
    while scanner.scopes and (scope := scanner.scopes[-1][0]).name in (
        ")",
        "}",
        _STATEMENT_SCOPE,
        _CALL_SCOPE,
    ):
        if scope.name == _CALL_SCOPE and not scanner.text.startswith(("(", "["), scanner.offset):
            scanner.close_scope(_CALL_SCOPE, scanner.offset)
            continue
        if (
            scope.label == _BLOCK_STATEMENT
            and scanner.text.endswith(("]", "}"), 0, scanner.offset)
            and not _ELSE.match(scanner.text, scanner.offset)
        ):
            scanner.close_scope(scope.name, scanner.offset)
            continue
        token = _CODE_TOKEN.search(scanner.text, scanner.offset)
        end = token.end() if token else len(scanner.text)
        if token and _PROSE_STRING.fullmatch(token[0]):
            scanner.mask_separator(scanner.offset, token.start())
            scanner.mask_paragraph_break(token.start(), token.start() + 1)
            scanner.mask_paragraph_break(end - 1, end)
        else:
            scanner.mask_separator(scanner.offset, end - 1 if token and token[0] == "\n" else end)
        scanner.offset = end
        if token is None:
            return
        if token[0] == "[":
            scanner.open_scope(
                LexerScope("]", label=scope.name, max_blank_lines=_MAX_BRACKET_BLANK_LINES),
                token.start(),
            )
            _mask_content_bracket(scanner, token, scope.name)
            return
        if token[0] in _CLOSING_BRACKETS:
            scanner.open_scope(
                LexerScope(_CLOSING_BRACKETS[token[0]], max_blank_lines=_MAX_BRACKET_BLANK_LINES),
                token.start(),
            )
        elif token[0] == scope.name or (token[0] == ";" and scope.name == _STATEMENT_SCOPE):
            scanner.close_scope(scope.name, end)


def _mask_content_bracket(
    scanner: BlockScanner, bracket: re.Match[str], parent_scope_name: str
) -> None:
    """Content in an argument list, such as a cell or a caption, is a separate paragraph."""
    if parent_scope_name == _CALL_SCOPE:
        scanner.mask_inline(*bracket.span())
    else:
        scanner.mask_paragraph_break(*bracket.span())


def _handle_line_start(scanner: BlockScanner, match: re.Match[str]) -> None:
    if scanner.scopes and scanner.scopes[-1][0].name in (")", "}", _STATEMENT_SCOPE):
        _mask_code(scanner)
    else:
        _LINE_LEXER.apply_rules(scanner, LINE_START)


def _handle_statement(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    scanner.open_scope(
        LexerScope(
            _STATEMENT_SCOPE,
            label=_BLOCK_STATEMENT if match["block"] else "",
            max_blank_lines=_MAX_BRACKET_BLANK_LINES,
        ),
        match.start(),
    )
    _mask_code(scanner)


def _handle_call(scanner: BlockScanner, match: re.Match[str]) -> None:
    kind = _KINDS_BY_FUNCTION.get(match["name"] or "")
    label = ""
    if kind:
        scanner.mask_separator(*match.span())
    else:
        scanner.mask_inline(*match.span())
    if match["target"]:
        kind = AnnotationKind.CITATION
        label = match["target"]
    elif kind is AnnotationKind.QUOTATION and (
        source := _ATTRIBUTION.search(
            scanner.text, scanner.offset, scanner.offset + _MAX_ATTRIBUTION_DISTANCE_CHARS
        )
    ):
        scanner.add_annotation(AnnotationKind.CITATION, *source.span(), source[1] or source[2])
    scanner.open_scope(
        LexerScope(_CALL_SCOPE, kind, label, max_blank_lines=_MAX_BRACKET_BLANK_LINES),
        match.start(),
    )
    _mask_code(scanner)


def _handle_opening_bracket(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.open_scope(LexerScope("]"), match.start())


def _handle_closing_bracket(scanner: BlockScanner, match: re.Match[str]) -> None:
    if (scope := scanner.close_scope("]", match.end())) and scope.label:
        _mask_content_bracket(scanner, match, scope.label)
        _mask_code(scanner)


def _handle_raw_block(scanner: BlockScanner, match: re.Match[str]) -> None:
    lexer.mask_until(match[0], max_blank_lines=UNLIMITED)(scanner, match)


def _handle_unicode_escape(scanner: BlockScanner, match: re.Match[str]) -> None:
    code_point = int(match[1], 16)
    scanner.substitute_text(
        *match.span(), " " if 0xD800 <= code_point <= 0xDFFF else chr(code_point)
    )


_LINE_LEXER = Lexer(
    (
        LexerRule(LINE_START, r"[ \t]*+=++ ", lexer.handle_heading_line),
        LexerRule(LINE_START, r"[ \t]*+(?:[-+/]|\d{1,3}\.) ", lexer.handle_list_item),
    )
)

parse_block = Lexer(
    (
        LexerRule(LINE_START, "", _handle_line_start),
        LexerRule("\\", r"\\u\{([\da-fA-F]{1,5})\}", _handle_unicode_escape),
        LexerRule("\\", r"\\\S", lexer.unescape_character),
        LexerRule("\\~", r".", lexer.mask_separator),
        LexerRule(":", r"(?:(?<=http)|(?<=https))://[^\s\[\]]*+", lexer.keep_match),
        LexerRule("/", r"//.*+", lexer.mask_separator),
        LexerRule("/", r"/\*", lexer.mask_until(r"\*/")),
        LexerRule("`", r"`{3,12}+", _handle_raw_block),
        LexerRule("`", r"`[^`]*+`", lexer.mask_separator),
        LexerRule("$", r"\$(?:[^$\\]++|\\[\s\S])*+\$", lexer.mask_formula),
        LexerRule("$", r"\$(?=[ \t]*+$)", lexer.mask_until(r"\$", AnnotationKind.FORMULA, 2)),
        LexerRule("<", rf"<{_LABEL}>", lexer.mask_separator),
        LexerRule("@", rf"@(?:fig|tab|tbl|sec|eq|ch|lst)[-:]{_LABEL}", lexer.mask_separator),
        LexerRule("@", rf"(?<!\w)@(?P<key>{_LABEL})(?:\[[^\[\]]*+\])?", lexer.mask_citation),
        LexerRule(
            "#",
            rf"#cite\(\s*+(?:<|label\(\")(?P<key>{_LABEL})(?:\"\))?[^()]*+\)",
            lexer.mask_citation,
        ),
        LexerRule(
            "#",
            r"#(?:set|show|let|import|include)\b|(?P<block>#(?:if|for|while|context)\b|#(?=\{))",
            _handle_statement,
        ),
        LexerRule(
            "#",
            rf'#(?:(?P<name>[^\W\d]{_LABEL}|\w)(?:(?<=#link)(?=\("(?P<target>[^"\n]*+)"))?|(?=[(\[]))',
            _handle_call,
        ),
        LexerRule("[", r"\[", _handle_opening_bracket),
        LexerRule("]", r"\]", _handle_closing_bracket),
        LexerRule("*", r"\*", lexer.mask_inline),
        LexerRule("_", r"(?<![^\W_])_|_(?![^\W_])", lexer.mask_inline),
    )
)


def parse_metadata(prefix: str) -> DocumentMetadata:
    """Return the metadata in `#set document(...)`, or in the arguments of a template."""
    call = re.search(r"^#(?:set document|show: ?[\w.-]+\.with)\(", prefix, re.MULTILINE)
    arguments = re.split(r"\n\)|\)\n(?![ \t])", prefix[call.end() :], maxsplit=1)[0] if call else ""
    title = re.search(r'\btitle:\s*+(?:"([^"]*+)"|\[([^\[\]]*+)\])', arguments)
    authors = re.search(rf"\bauthors?:[\s(]*+((?:{_STRING}[\s,]*+)++)", arguments)
    names = re.findall(r'"([^"]*+)"', authors[1]) if authors else []
    year = re.search(r"\bdate:\s*+datetime\(\s*+year:\s*+(\d++)", arguments)
    return DocumentMetadata(
        title=(title[1] or title[2] or "") if title else "",
        authors=tuple(names or re.findall(r'\bname:\s*+"([^"]*+)"', arguments)),
        year=year[1] if year else "",
    )
