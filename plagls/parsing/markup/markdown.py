"""Markdown, with the extensions of GitHub, Pandoc, Quarto and R Markdown."""

import re

from plagls.parsing.document import AnnotationKind
from plagls.parsing.markup import lexer
from plagls.parsing.markup.html import TAG_RULES
from plagls.parsing.markup.html_elements import NON_PROSE_TAGS
from plagls.parsing.markup.lexer import (
    LINE_START,
    UNLIMITED,
    BlockScanner,
    Lexer,
    LexerRule,
    LexerScope,
)

FRONT_MATTER = r"(?:---|\+\+\+)[ \t]*+(?=\r?\n?(?:#.*+\n)*+[\w-]++[ \t]*+[:=])"
FRONT_MATTER_END = r"^(?:---|\.\.\.|\+\+\+)[ \t]*+$"
_MAX_FRONT_MATTER_BLANK_LINES = 12

_BULLET = r"(?:[-*+]|\d{1,3}[.)])[ \t]++"
_LINK_TEXT = r"(?:[^\[\]]++|\[[^\[\]]*+\])*+"
_LINK_TITLE = r"""(?:"[^"]*+"|'[^']*+'|\([^()]*+\))"""
# Pandoc allows spaces in a path; a longer run of words is a parenthetical remark.
_LINK_TARGET = (
    r"\(\s*+(?P<key><[^<>\n]*+>|(?:[^()\s]++|\([^()\s]*+\))*+(?: [^()\s\"']++){0,3}+)"
    rf"\s*+{_LINK_TITLE}?\s*+\)"
)
_LINK_LABEL = r"[^\[\]\s]*+(?:\s[^\[\]\s]++){0,3}+"
# CommonMark 6.6, with the expressions of MDX.
_TAG_REMAINDER = (
    r"/?[A-Za-z][\w:-]*+(?:\s++[A-Za-z_:][\w.:-]*+"
    r"""(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\{[^<>\n]*\}|[^\s"'<>`]++))?+)*+\s*+/?>"""
)
# An inline construct cannot continue into a list item, a heading or a code fence.
_SOFT_BREAK = rf"\n(?![ \t>]*+(?:{_BULLET}|#{{1,6}} |```|~~~))"
_CITATION_KEY = r"@(\w(?:\w|[:.#$%&+?<>~/-](?=\w))*+)"
_CROSS_REFERENCE = r"@(?:fig|tbl|sec|eq|lst|thm)[-:][\w-]++"
_TABLE_DELIMITER_ROW = r"(?=[^|\n]*+\|)(?=[^-\n]*+-)[ \t|:+=-]++$"
_NEXT_LINE_DELIMITER_ROW = re.compile(rf"\n{_TABLE_DELIMITER_ROW}", re.MULTILINE)
_CODE_SYMBOL = re.compile(r"[{}=<>_\\#$|*]|\w[(\[]|;[ \t]*+$", re.MULTILINE)
_SENTENCE_END = re.compile(r"[\w)\"”’][.!?][\"”’)]?(?:\s|$)|[。！？]")
_WORD_RUN = re.compile(r"(?:\b[^\W\d_]++,? ){8}")
_MAX_BLOCK_INDENT = 3
_MAX_ELEMENT_SEARCH_CHARS = 5000
_MIN_PROSE_CHARS = 30
_MIN_CHARS_PER_CODE_SYMBOL = 80


def _handle_front_matter(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())
    if scanner.is_first_block:
        scanner.open_scope(
            LexerScope(
                FRONT_MATTER_END, is_masked=True, max_blank_lines=_MAX_FRONT_MATTER_BLANK_LINES
            ),
            0,
        )


def _handle_code_fence(scanner: BlockScanner, match: re.Match[str]) -> None:
    fence = match["fence"]
    closing_fence = rf"{fence[0]}{{{len(fence)},}}+[ \t]*+$"
    column = len(scanner.text[match.start() : match.start("fence")].expandtabs(4))
    if ">" in match["prefix"]:
        end_pattern = rf"^[ \t>]*+{closing_fence}|^(?![ \t]*+>)"
    elif column > _MAX_BLOCK_INDENT or match["bullet"]:  # the fence ends with its container
        end_pattern = rf"^[ \t]{{0,{column + _MAX_BLOCK_INDENT}}}{closing_fence}|^(?=\S)"
    else:
        end_pattern = rf"^ {{0,{column + _MAX_BLOCK_INDENT}}}{closing_fence}"
    scanner.mask_paragraph_break(*match.span())
    scanner.open_scope(
        LexerScope(
            end_pattern, is_masked=True, max_blank_lines=0 if ">" in match["prefix"] else UNLIMITED
        ),
        0,
    )


def _handle_indented_block(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Mask `match` as code unless it resembles sentences, because writers also indent prose."""
    text = match[0]
    has_few_symbols = len(_CODE_SYMBOL.findall(text)) * _MIN_CHARS_PER_CODE_SYMBOL <= len(text)
    has_sentence = len(text) >= _MIN_PROSE_CHARS and _SENTENCE_END.search(text)
    if has_few_symbols and (has_sentence or _WORD_RUN.search(text)):
        scanner.offset = match.start()
    else:
        scanner.mask_paragraph_break(*match.span())


def _handle_block_quote(scanner: BlockScanner, match: re.Match[str]) -> None:
    if not scanner.has_open_scope(">"):
        scanner.open_scope(
            LexerScope(">", None if match["callout"] else AnnotationKind.QUOTATION), match.start()
        )
        scanner.mask_paragraph_break(*match.span())
    elif match["marker"] or not scanner.text[match.end() : scanner.find_line_end(match.end())]:
        scanner.mask_paragraph_break(*match.span())
    else:
        scanner.mask_separator(*match.span())


def _close_containers(scanner: BlockScanner, end: int) -> None:
    for name in (">", "list", "note"):
        scanner.close_scope(name, end)


def _handle_atx_heading(scanner: BlockScanner, match: re.Match[str]) -> None:
    _close_containers(scanner, match.start())
    lexer.handle_heading_line(scanner, match)


def _handle_setext_underline(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(match.start(), match.end() + 1)
    if match.start() and not scanner.scopes:
        heading_start = scanner.text.rfind("\n", 0, match.start() - 1) + 1
        scanner.add_annotation(AnnotationKind.HEADING, heading_start, match.start() - 1)
    _close_containers(scanner, match.start())


def _handle_note_definition(scanner: BlockScanner, match: re.Match[str]) -> None:
    _close_containers(scanner, match.start())
    scanner.mask_paragraph_break(*match.span())
    scanner.open_scope(LexerScope("note", AnnotationKind.NOTE, match["key"]), match.start())


def _handle_table_row(scanner: BlockScanner, match: re.Match[str]) -> None:
    if not scanner.has_open_scope("|") and _NEXT_LINE_DELIMITER_ROW.match(
        scanner.text, match.end()
    ):
        scanner.open_scope(LexerScope("|", AnnotationKind.TABLE), match.start())
    scanner.offset = match.start()


def _handle_cell_separator(scanner: BlockScanner, match: re.Match[str]) -> None:
    if scanner.has_open_scope("|"):
        scanner.mask_paragraph_break(*match.span())


def _handle_link(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_inline(match.start(), match.start() + 1)
    scanner.open_scope(LexerScope("]"), match.start())
    scanner.offset = match.start() + 1
    scanner.add_annotation(
        AnnotationKind.CITATION, *match.span(), "".join(match["key"].split()[:1]).strip("<>")
    )


def _handle_opening_bracket(scanner: BlockScanner, match: re.Match[str]) -> None:
    if scanner.has_open_scope("]"):
        scanner.open_scope(LexerScope("]", label="plain"), match.start())


def _handle_inline_note(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    scanner.open_scope(LexerScope("]", AnnotationKind.NOTE), match.start())


def _handle_closing_bracket(scanner: BlockScanner, match: re.Match[str]) -> None:
    scope = scanner.close_scope("]", match.start() + 1)
    if scope and not scope.kind and not scope.label:
        scanner.mask_inline(*match.span())
        return
    scanner.offset = match.start() + 1
    if scope and scope.kind:
        scanner.mask_separator(match.start(), scanner.offset)


def _handle_pandoc_citation(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    scanner.add_annotation(
        AnnotationKind.CITATION, *match.span(), ", ".join(re.findall(_CITATION_KEY, match[0]))
    )


def _handle_non_prose_start(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Open a comment or element, unless it starts inside a paragraph that does not close it."""
    start = match.start()
    terminator = f"</{match['name']}" if match["name"] else "-->"
    prefix = scanner.text[max(0, start - _MAX_BLOCK_INDENT - 1) : start].rstrip(" \t")
    is_block_start = not prefix or prefix.endswith(("\n", ">"))
    end = start + _MAX_ELEMENT_SEARCH_CHARS
    if is_block_start or scanner.text.find(terminator, start, end) >= 0:
        scanner.offset = start
        _TAG_LEXER.apply_rules(scanner, "<")
    else:
        scanner.mask_separator(*match.span())


_TAG_LEXER = Lexer(TAG_RULES)

parse_block = Lexer(
    (
        LexerRule(LINE_START, rf"\A{FRONT_MATTER}", _handle_front_matter),
        LexerRule(
            LINE_START,
            rf"(?P<prefix>[ \t>]*+)(?P<bullet>{_BULLET})?(?P<fence>`{{3,}}+(?!.*`)|~{{3,}}+).*+",
            _handle_code_fence,
        ),
        LexerRule(LINE_START, r" {0,3}#{1,6}+(?:[ \t]++|$)", _handle_atx_heading),
        LexerRule(LINE_START, r" {0,3}(?:=++|--++)[ \t]*+$", _handle_setext_underline),
        LexerRule(LINE_START, r"[ \t]*+(?:[-*_][ \t]*+){3,}+$", lexer.mask_paragraph_break),
        LexerRule(
            LINE_START, rf"{_TABLE_DELIMITER_ROW}|[ \t]*+:::++.*+", lexer.mask_paragraph_break
        ),
        LexerRule(
            LINE_START,
            rf"(?:[ \t]*+>)++[ \t]*+(?P<marker>{_BULLET}|#++ )?(?P<callout>\[!\w++\])?",
            _handle_block_quote,
        ),
        LexerRule(LINE_START, rf"[ \t]*+{_BULLET}(?:\[[ xX]\] )?", lexer.handle_list_item),
        LexerRule(LINE_START, r" {0,3}\[(?P<key>\^[^\[\]\s]++)\]:[ \t]*+", _handle_note_definition),
        LexerRule(
            LINE_START,
            rf" {{0,3}}\[[^\[\]\n]++\]:[ \t]*+\S++(?:[ \t]++{_LINK_TITLE})?[ \t]*+$",
            lexer.mask_paragraph_break,
        ),
        LexerRule(
            LINE_START,
            r"\A(?:(?: {4}| {0,3}\t)(?![ \t]*+[<$]).*+(?:\n|\Z))++(?=\s*+\Z)",
            _handle_indented_block,
        ),
        LexerRule(LINE_START, r"[^|\n]*+\|.*+", _handle_table_row),
        LexerRule("|", r"\|[ \t]?", _handle_cell_separator),
        LexerRule(
            "\\",
            r"\\[a-zA-Z]*?cite[a-z]*+(?:\[[^\[\]]*+\])*+\{(?P<key>[^{}]*+)\}",
            lexer.mask_citation,
        ),
        LexerRule(
            "\\",
            r"\\begin\{(?:equation|align|gather)",
            lexer.mask_until(r"\\end\{[\w*]++\}", AnnotationKind.FORMULA, 0),
        ),
        LexerRule(
            "\\",
            r"\\@ref\([^()]*+\)|\\(?:newpage|pagebreak)\b|\\(?=[ \t]*+$)",
            lexer.mask_separator,
        ),
        LexerRule("\\", r"\\[!-/:-@\[-`{-~]", lexer.unescape_character),
        # A backtick after a letter is a mistyped apostrophe.
        LexerRule(
            "`",
            rf"(?<!\w)(`{{1,8}}+)(?!`)(?:[^`\n]++|{_SOFT_BREAK}|(?!\1(?!`))`++){{1,40}}+\1",
            lexer.mask_separator,
        ),
        LexerRule("`", r"`++", lexer.keep_match),
        LexerRule(
            "$",
            r"\$\$(?=\s*+$|(?:[^$]++|\$(?!\$))*+\$\$)",
            lexer.mask_until(r"\$\$", AnnotationKind.FORMULA, 1),
        ),
        LexerRule(
            "$", rf"\$(?![\s$])(?:[^$`\n]++|{_SOFT_BREAK})++(?<![\s\\])\$(?!\d)", lexer.mask_formula
        ),
        LexerRule("!", rf"!\[{_LINK_TEXT}\](?:{_LINK_TARGET}|\[[^\[\]]*+\])", lexer.mask_separator),
        LexerRule("^", r"\^\[", _handle_inline_note),
        LexerRule("[", r"\[(?P<key>\^[^\[\]\s]++)\]", lexer.mask_citation),
        LexerRule("[", rf"\[{_LINK_TEXT}\]{_LINK_TARGET}", _handle_link),
        LexerRule("[", rf"\[{_CROSS_REFERENCE}\]", lexer.mask_separator),
        LexerRule(
            "[", r"\[(?:[^\[\]@]{0,80}+(?<=[\s-]))?-?@\w[^\[\]]{0,400}+\]", _handle_pandoc_citation
        ),
        LexerRule("[", rf"\[(?!\d++\])[^\[\]]++\]\[(?!\^)(?P<key>{_LINK_LABEL})\]", _handle_link),
        LexerRule("[", r"\[", _handle_opening_bracket),
        LexerRule("]", rf"\](?:{_LINK_TARGET}|\[{_LINK_LABEL}\])?", _handle_closing_bracket),
        LexerRule("@", rf"(?<!\w){_CROSS_REFERENCE}", lexer.mask_separator),
        LexerRule("@", rf"(?<![\w/]){_CITATION_KEY}", _handle_pandoc_citation),
        LexerRule(
            "{",
            r"\{\{[<%][^{}]*+\}\}|\{(?:[#.][A-Za-z]|-\}|[\w-]++=)[^{}\n]*+\}",
            lexer.mask_separator,
        ),
        LexerRule("<", r"<(?P<key>[a-z]{2,8}:(?://|\d)[^\s<>]++)>", lexer.mask_citation),
        LexerRule("<", rf"<(?!!--|{_TAG_REMAINDER})", lexer.keep_match),
        LexerRule(
            "<",
            rf"<(?:!--|(?P<name>(?i:{'|'.join(sorted(NON_PROSE_TAGS))}))>)",
            _handle_non_prose_start,
        ),
        *TAG_RULES,
        LexerRule("*~=", r"\*++|~~|(?<!=)==(?!=)", lexer.mask_inline),
        LexerRule("_", r"(?<![^\W_])_++|_++(?![^\W_])", lexer.mask_inline),
        LexerRule("_", r"_++", lexer.keep_match),
    )
)
