"""LaTeX. The arguments of an unknown command are prose, so that no macro can hide text."""

import re
import unicodedata

from plagls.parsing.document import AnnotationKind
from plagls.parsing.markup import lexer
from plagls.parsing.markup.latex_commands import (
    ACCENTS,
    CODE_ENVIRONMENTS,
    ENVIRONMENTS_WITH_ARGUMENTS,
    FORMULA_ENVIRONMENTS,
    HEADING_COMMANDS,
    INLINE_COMMAND,
    KINDS_BY_ENVIRONMENT,
    LIGATURES,
    NON_PROSE_ARGUMENT_COUNTS,
    SYMBOLS,
)
from plagls.parsing.markup.lexer import (
    UNLIMITED,
    BlockScanner,
    Lexer,
    LexerRule,
    LexerScope,
)

GROUP_CONTENT = r"(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+"
GROUP = rf"\{{{GROUP_CONTENT}\}}"
OPTIONS = r"\*?(?:\[[^\[\]]*+\])*+"
_COMMAND_END = r"(?![a-zA-Z])"
# Document classes typeset the arguments of these commands, which may be in the preamble.
_FRONT_MATTER_COMMAND = (
    r"\\(?:[a-zA-Z]{0,12}[aA]bstract|authornote|acknowledge?ments?|dedication|summary|preface)\s?\{"
)
_END_MACRO_DEFINITION = (
    r"\\(?:(?:re)?newcommand\*?|providecommand|def)\{?\\(?P<macro>[a-zA-Z]++)\}?\s?"
    r"\{\s*+\\end\{\w++\*?\}[^{}]{0,40}+\}"
)
_PREAMBLE_SCOPE = "\\documentclass"
_END_MACRO_SCOPE = "\\newcommand"  # its label is the macros that end an environment, joined by |
_PREAMBLE_MASK_END = (
    rf"(?=(?<!\\)%|\\begin\s?\{{(?:document|abstract)\}}|{_FRONT_MATTER_COMMAND}"
    rf"|{_END_MACRO_DEFINITION})"
)
_MAX_END_MACRO_CHARS = 1000
_MAX_ARGUMENT_BLANK_LINES = 4  # for a note or a quotation

_ARGUMENT_PATTERNS_BY_COUNT = [
    re.compile(rf"(?:\s?(?:{GROUP}|\\\w++){OPTIONS}){{0,{count}}}") for count in range(4)
]


def _handle_accent(scanner: BlockScanner, match: re.Match[str]) -> None:
    letter = match["letter"].strip("{} ")[-1]
    scanner.substitute_text(
        *match.span(), unicodedata.normalize("NFC", letter + ACCENTS[match["accent"]])
    )


def _handle_symbol(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.substitute_text(*match.span(), SYMBOLS[match["name"]])


def _handle_ligature(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.substitute_text(*match.span(), LIGATURES[match[0]])


def _handle_citation(scanner: BlockScanner, match: re.Match[str]) -> None:
    groups = re.findall(r"\{([^{}]*+)\}", re.sub(r"\[[^\[\]]*+\]", "", match[0]))
    keys = (key.strip() for group in groups for key in group.split(","))
    scanner.mask_separator(*match.span())
    scanner.add_annotation(AnnotationKind.CITATION, *match.span(), ", ".join(keys))


def _create_argument_action(kind: AnnotationKind) -> lexer.LexerAction:
    """Return an action for a command whose match ends at the `{` of an argument of `kind`."""

    def run_action(scanner: BlockScanner, match: re.Match[str]) -> None:
        if kind is AnnotationKind.HEADING:
            scanner.mask_paragraph_break(*match.span())
            max_blank_lines = 0
        else:
            scanner.mask_separator(*match.span())
            max_blank_lines = _MAX_ARGUMENT_BLANK_LINES
        scanner.open_scope(LexerScope("}", kind, max_blank_lines=max_blank_lines), match.start())
        if kind is AnnotationKind.QUOTATION:
            _annotate_quotation_source(scanner, match)

    return run_action


def _annotate_quotation_source(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Annotate the source, which csquotes takes as a key or as text in the first option."""
    if source := match["key"] or match["options"].strip("*[]"):
        key_match = re.search(r"cite[^{}]{0,80}+\{([^{}]*+)\}", source)
        scanner.add_annotation(
            AnnotationKind.CITATION, *match.span(), key_match[1] if key_match else source
        )


def _handle_link(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    scanner.open_scope(LexerScope("}", AnnotationKind.CITATION, match["key"]), match.start())


def _resume_preamble(scanner: BlockScanner) -> None:
    """Mask up to the next comment, prose or end macro, if the innermost scope is the preamble."""
    if scanner.scopes and scanner.scopes[-1][0].name == _PREAMBLE_SCOPE:
        scope = LexerScope(_PREAMBLE_MASK_END, is_masked=True, max_blank_lines=UNLIMITED)
        scanner.open_scope(scope, scanner.offset)


def _begin_preamble(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    if not scanner.has_open_scope(_PREAMBLE_SCOPE):
        scanner.open_scope(LexerScope(_PREAMBLE_SCOPE, max_blank_lines=UNLIMITED), match.start())
    _resume_preamble(scanner)


def _open_front_matter(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())
    scanner.open_scope(LexerScope("}", max_blank_lines=UNLIMITED), match.start())


def _define_end_macro(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    previous = scanner.close_scope(_END_MACRO_SCOPE, match.start())
    macros = f"{match['macro']}|{previous.label}" if previous else match["macro"]
    label = macros[:_MAX_END_MACRO_CHARS].rstrip("|")
    scanner.scopes.insert(
        0, (LexerScope(_END_MACRO_SCOPE, None, label, max_blank_lines=UNLIMITED), 0)
    )
    _resume_preamble(scanner)


def _open_group(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_inline(*match.span())
    scanner.open_scope(LexerScope("}"), match.start())


def _close_group(scanner: BlockScanner, match: re.Match[str]) -> None:
    scope = scanner.close_scope("}", match.end())
    kind = scope and scope.kind
    if kind is AnnotationKind.HEADING:
        scanner.mask_paragraph_break(*match.span())
    elif kind:
        scanner.mask_separator(*match.span())
    else:
        scanner.mask_inline(*match.span())
    _resume_preamble(scanner)


def _mask_environment(scanner: BlockScanner, match: re.Match[str]) -> None:
    end_pattern = rf"\\end\s?\{{{re.escape(match['name'])}\}}"
    is_verbatim = not match["formula"] and match["name"] not in ("tikzpicture", "algorithmic")
    if not is_verbatim and scanner.scopes and scanner.scopes[0][0].name == _END_MACRO_SCOPE:
        end_pattern += rf"|\\(?:{scanner.scopes[0][0].label}){_COMMAND_END}"
    if match["formula"]:
        # TeX forbids a blank line in a formula, so a macro from another file must have ended it.
        lexer.mask_until(end_pattern, AnnotationKind.FORMULA, 0)(scanner, match)
    else:
        lexer.mask_until(end_pattern)(scanner, match)


def _begin_environment(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())
    if match["name"] == "abstract":
        scanner.open_scope(LexerScope("abstract", max_blank_lines=UNLIMITED), match.start())
    elif match["name"] == "document":
        scanner.close_scope(_PREAMBLE_SCOPE, match.start())
    elif kind := KINDS_BY_ENVIRONMENT.get(match["name"]):
        scanner.open_scope(
            LexerScope(match["name"], kind, max_blank_lines=UNLIMITED), match.start()
        )
        if kind is AnnotationKind.QUOTATION:
            _annotate_quotation_source(scanner, match)


def _end_environment(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())
    scanner.close_scope(match["name"], match.end())
    _resume_preamble(scanner)


def _handle_command(scanner: BlockScanner, match: re.Match[str]) -> None:
    if arguments := _ARGUMENT_PATTERNS_BY_COUNT[
        NON_PROSE_ARGUMENT_COUNTS.get(match["name"], 0)
    ].match(scanner.text, scanner.offset):
        scanner.offset = arguments.end()
    if INLINE_COMMAND.fullmatch(match["name"]):
        scanner.mask_inline(match.start(), scanner.offset)
    else:
        scanner.mask_separator(match.start(), scanner.offset)


def _handle_comment(scanner: BlockScanner, match: re.Match[str]) -> None:
    # As in TeX, a comment includes its line ending, unless the paragraph ends there.
    end = match.end()
    if scanner.text[end + 1 : end + 2].strip():
        end += 1
    scanner.mask_inline(match.start(), end)
    _resume_preamble(scanner)


parse_block = Lexer(
    (
        LexerRule("%", r"%.*+", _handle_comment),
        LexerRule("\\", r"\\documentclass", _begin_preamble),
        LexerRule("\\", _FRONT_MATTER_COMMAND, _open_front_matter),
        LexerRule("\\", _END_MACRO_DEFINITION, _define_end_macro),
        LexerRule("\\", r"\\let\s?\\[a-zA-Z@]++\s?=?\s?\\[a-zA-Z@]++", lexer.mask_separator),
        LexerRule("\\", r"\\string\\[a-zA-Z]++", lexer.mask_separator),
        LexerRule("\\", r"\\end\{document\}", lexer.mask_until(r"(?!)")),
        LexerRule(
            "\\", rf"\\iffalse{_COMMAND_END}", lexer.mask_until(rf"\\(?:fi|else){_COMMAND_END}")
        ),
        LexerRule("\\", r"\\\\\*?(?:\[[^\[\]]{0,20}\])?|\\[ ,;:!]", lexer.mask_separator),
        LexerRule("\\", r"\\[%&$#_{}]", lexer.unescape_character),
        LexerRule("\\", r"\\[-/@]", lexer.mask_inline),
        LexerRule("\\", r"\\\(", lexer.mask_until(r"\\\)", AnnotationKind.FORMULA, 0)),
        LexerRule("\\", r"\\\[", lexer.mask_until(r"\\\]", AnnotationKind.FORMULA, 0)),
        LexerRule("$", r"\$\$", lexer.mask_until(r"\$\$", AnnotationKind.FORMULA, 0)),
        LexerRule("$", r"\$(?:[^$\\]++|\\[\s\S])++\$", lexer.mask_formula),
        LexerRule("\\", r"\\(?:verb\*?|lstinline)([^\w\s{\[]).{0,200}?\1", lexer.mask_separator),
        LexerRule(
            "\\",
            rf"\\(?P<accent>[`'^~=.\"]|[urHvdckb]{_COMMAND_END}) ?"
            rf"(?P<letter>[a-zA-Z]|\\[ij]{_COMMAND_END} ?|\{{\\?[a-zA-Z]\}})",
            _handle_accent,
        ),
        LexerRule(
            "\\",
            rf"\\(?P<name>{'|'.join(SYMBOLS)}){_COMMAND_END}(?:\{{\}}|(?<!dots)(?<!TeX) )?",
            _handle_symbol,
        ),
        LexerRule(
            "\\",
            rf"\\begin\{{(?P<name>(?:(?P<formula>{FORMULA_ENVIRONMENTS})|{CODE_ENVIRONMENTS})\*?)\}}",
            _mask_environment,
        ),
        LexerRule(
            "\\",
            rf"\\begin\s?\{{(?P<name>({ENVIRONMENTS_WITH_ARGUMENTS})|\w++)\*?\}}(?P<options>{OPTIONS})"
            rf"(?(2)\{{(?P<key>{GROUP_CONTENT})\}}(?:{OPTIONS}{GROUP})*+)",
            _begin_environment,
        ),
        LexerRule("\\", r"\\end\s?\{(?P<name>\w++)\*?\}", _end_environment),
        LexerRule(
            "\\",
            rf"\\(?:item|par){_COMMAND_END}|\\bibitem{OPTIONS}{GROUP}",
            lexer.mask_paragraph_break,
        ),
        LexerRule(
            "\\",
            rf"\\(?:{HEADING_COMMANDS}){OPTIONS}\s?\{{",
            _create_argument_action(AnnotationKind.HEADING),
        ),
        LexerRule(
            "\\",
            rf"\\(?:(?:foot|end|side)note(?:text)?){OPTIONS}\s?\{{",
            _create_argument_action(AnnotationKind.NOTE),
        ),
        LexerRule(
            "\\",
            r"\\(?:enquote|say|epigraph|(?:foreign|hyphen)(?:text|block)?quote\*?\{\w++\}"
            rf"|(?:text|block)(c)?quote)(?P<options>{OPTIONS})"
            rf"(?(1)\{{(?P<key>[^{{}}]*+)\}}{OPTIONS})\s?\{{",
            _create_argument_action(AnnotationKind.QUOTATION),
        ),
        LexerRule(
            "\\",
            rf"\\[a-zA-Z]{{0,10}}[cC]ites(?:\([^()]*+\))*+(?:{OPTIONS}{GROUP})++",
            _handle_citation,
        ),
        LexerRule(
            "\\",
            rf"\\(?!nocite)[a-zA-Z]{{0,10}}[cC]ite[a-zA-Z]*+(?:<[^<>]*+>)?\s?{OPTIONS}\s?{GROUP}",
            _handle_citation,
        ),
        LexerRule("\\", r"\\(?:url|doi)\{(?P<key>[^{}]*+)\}", lexer.mask_citation),
        LexerRule("\\", r"\\href\{(?P<key>[^{}]*+)\}\{", _handle_link),
        LexerRule("\\", rf"\\[gex]?def\\[a-zA-Z@]++[#\d]*+{GROUP}", lexer.mask_separator),
        LexerRule("\\", rf"\\(?P<name>[a-zA-Z]++){OPTIONS}", _handle_command),
        LexerRule("{", r"\{", _open_group),
        LexerRule("}", r"\}", _close_group),
        LexerRule("&", r"&", lexer.mask_paragraph_break),
        LexerRule("~$\\", r".", lexer.mask_separator),
        LexerRule("`'-\"", r"``?|''|---?|\"`", _handle_ligature),
    )
)
