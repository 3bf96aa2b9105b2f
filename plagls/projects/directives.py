"""Finds the commands with which a markup file names other files."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from plagls.core.lines import LineTable

QUARTO_SYNTAX = "quarto"  # of a Quarto project file
_CACHED_FILE_COUNT = 256


class DirectiveKind(Enum):
    INPUT = auto()
    CHAPTER = auto()  # \include, which \includeonly can exclude, or a Quarto book's chapter
    IMPORT = auto()  # its directory is relative to the root document
    SUBIMPORT = auto()  # its directory is relative to the current import directory
    PDF = auto()  # \includepdf of all pages
    PDF_EXCERPT = auto()
    INCLUDE_ONLY = auto()
    BIBLIOGRAPHY = auto()
    MACRO = auto()  # the definition of a macro without parameters
    CALL = auto()  # any other command with an argument
    BEGIN_PREAMBLE = auto()
    BEGIN_DOCUMENT = auto()


class Directive(NamedTuple):
    kind: DirectiveKind
    target: str = ""  # a file name; for a macro, its replacement text
    qualifier: str = ""  # an import's directory, or a macro's name
    line: int = 0  # 1-based; 0 if unknown
    is_optional: bool = False  # the file need not exist
    is_nested: bool = False  # it is within braces or an abstract
    wrapper: str = ""  # the macro with parameters whose definition it is in


_ARGUMENT = r"(?:[^{}]|\{[^{}]{0,200}+\}){0,2000}+"
_LATEX_TOKEN = re.compile(
    # The lookahead rejects most offsets at once.
    rf"""(?=[%\\{{}}])(?:%.*+
    |\\begin\{{(?P<code>[vV]erbatim\*?|lstlisting|minted|comment|alltt|filecontents\*?)\}}
        [\s\S]*?(?:\\end\{{(?P=code)\}}|\Z)
    |\\iffalse\b[\s\S]*?(?:\\(?:fi|else)\b|\Z)
    |\\let\s?\\[a-zA-Z@]++\s?=?\s?\\[a-zA-Z@]++
    |\\(?:verb\*?|lstinline)(?P<delimiter>[^\w\s{{\[]).{{0,200}}?(?P=delimiter)
    |\\(?:(?:re)?newcommand\*?\{{?|def)\\(?P<macro>[a-zA-Z]++)\}}?
        \{{(?P<body>[^{{}}\\%\n]{{0,200}}+)\}}
    |\\(?:(?:re)?newcommand\*?\{{?|def)\\(?P<wrapper>[a-zA-Z]++)(?:\}}?\[\d\](?!\[)|\#1)
    |\\(?P<import>(?:sub)?(?:import|inputfrom|includefrom))\*?
        \s*+\{{(?P<directory>{_ARGUMENT})\}}\s*+\{{(?P<file>{_ARGUMENT})\}}
    |\\(?P<command>input|include(?:only|standalone|pdf)?|subfile(?:include)?
        |(?:Input)?IfFileExists|bibliography|add(?:bibresource|globalbib|sectionbib)|documentclass)
        \s*+(?:\[(?P<options>[^\[\]]{{0,2000}}+)\]\s*+)?\{{(?P<argument>{_ARGUMENT})\}}
    |\\input[ \t]++(?P<bare>[^\s{{}}%\\]++)
    |(?P<begin>\\begin\s?\{{document\}})
    |(?P<end>\\end\s?\{{document\}}|^\\endinput\b)
    |(?P<open>\{{|\\begin\{{abstract\}})|(?P<close>\}}|\\end\{{abstract\}})
    |\\(?P<call>[a-zA-Z]++)(?=\{{(?P<call_argument>[^{{}}\n]{{1,200}}+)\}})
    |\\[^a-zA-Z])""",
    re.VERBOSE | re.MULTILINE,
)
_ALL_PAGES = re.compile(r"\bpages\s*=\s*(?:\{\s*1?-(?:last)?\s*\}|1?-(?:last)?\s*(?:,|\Z))")
_LATEX_COMMENT = re.compile(r"%.*+")
_TYPST_STRING = r'"(?:[^"\\\n]|\\.){0,2000}+"'
_TYPST_TOKEN = re.compile(
    rf"""https?://[^\s"]*+|//.*+|/\*[\s\S]*?(?:\*/|\Z)|\\.|``(?!`)
    |(?P<fence>`++)[\s\S]*?(?:(?P=fence)|\Z)
    |(?:\#|^[ \t]++|[{{(:=;,][ \t]*+)include\b[ \t(]*+(?P<include>{_TYPST_STRING})
        (?P<concatenation>[ \t]*+\+)?
    |\#include\b[ \t]*+(?P<expression>[^\s"].{{0,80}})
    |\bbibliography\((?P<arguments>(?:[^()]|\([^()]{{0,2000}}+\)){{0,2000}}+)""",
    re.VERBOSE | re.MULTILINE,
)
_TYPST_CATALOG_NAME = re.compile(r'"([^"\n]+?\.(?:bib|ya?ml))"')
_MARKDOWN_TOKEN = re.compile(
    r"""^[ \t]*+(?P<fence>`{3,}+|~{3,}+)
        (?:\{r\b[^\n]{0,200}?\bchild\ ?=\ ?["'](?P<child>[^"'\n]++))?
        [\s\S]*?(?:^[ \t]*+(?P=fence)|\Z)
    |<!--[\s\S]*?(?:-->|\Z)|`[^`\n]{1,500}+`
    |(?<!\{)\{\{<\s*+include\s++(?P<include>[^\n>]{1,500}+)>\}\}""",
    re.VERBOSE | re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"---[ \t]*+\n([\s\S]*?\n)(?:---|\.\.\.)[ \t]*+$", re.MULTILINE)
_BIBLIOGRAPHY_FIELD = re.compile(r"^bibliography:.*+(?:\n[ \t-].*+)*+", re.MULTILINE)


@lru_cache(_CACHED_FILE_COUNT)
def scan_directives(text: str, syntax_name: str) -> tuple[Directive, ...]:
    """Return the directives of `text` in order, except those in comments and code.

    Raise ValueError if `text` is a Quarto project file with invalid YAML.
    """
    scan = {
        "latex": _scan_latex,
        "typst": _scan_typst,
        "markdown": _scan_markdown,
        QUARTO_SYNTAX: _scan_quarto_project,
    }[syntax_name]
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (located := list(scan(text))):
        return ()
    lines = LineTable(text)
    return tuple(
        directive if offset is None else directive._replace(line=lines.get_position(offset)[0])
        for offset, directive in located
    )


type _LocatedDirectives = Iterator[tuple[int | None, Directive]]


def _scan_latex(text: str) -> _LocatedDirectives:
    depth = 0
    tested_names = set()
    wrapper_name = ""  # of the macro with parameters whose definition is being scanned
    for match in _LATEX_TOKEN.finditer(text):
        if match["open"]:
            depth += 1
        elif match["close"]:
            depth = max(depth - 1, 0)
            wrapper_name = wrapper_name if depth else ""
        elif match["wrapper"]:
            wrapper_name = match["wrapper"]
        elif match["end"] and not depth:
            return
        elif match["command"] == "IfFileExists":
            tested_names.add(_clean_latex_name(match["argument"]).removesuffix(".tex"))
        else:
            for directive in _convert_latex_command(match):
                if directive.target.removesuffix(".tex") in tested_names:
                    directive = directive._replace(is_optional=True)
                yield match.start(), directive._replace(is_nested=depth > 0, wrapper=wrapper_name)


def _clean_latex_name(argument: str) -> str:
    return " ".join(_LATEX_COMMENT.sub("", argument).split()).replace('"', "")


def _convert_latex_command(match: re.Match[str]) -> Iterator[Directive]:
    name = _clean_latex_name(match["argument"] or match["bare"] or match["file"] or "")
    command = match["command"] or ""
    if match["macro"]:
        yield Directive(DirectiveKind.MACRO, match["body"], match["macro"])
    elif match["call"]:
        yield Directive(DirectiveKind.CALL, match["call_argument"], match["call"])
    elif match["begin"]:
        yield Directive(DirectiveKind.BEGIN_DOCUMENT)
    elif match["import"]:
        is_relative = match["import"].startswith("sub")
        kind = DirectiveKind.SUBIMPORT if is_relative else DirectiveKind.IMPORT
        yield Directive(kind, name, _clean_latex_name(match["directory"]))
    elif command == "documentclass":
        yield Directive(DirectiveKind.BEGIN_PREAMBLE, name)
    elif command == "includeonly":
        yield Directive(DirectiveKind.INCLUDE_ONLY, name)
    elif command == "includepdf":
        is_whole = _ALL_PAGES.search(match["options"] or "")  # the default is the first page
        kind = DirectiveKind.PDF if is_whole else DirectiveKind.PDF_EXCERPT
        yield Directive(kind, name if name.lower().endswith(".pdf") else f"{name}.pdf")
    elif command == "include":
        yield Directive(DirectiveKind.CHAPTER, name)
    elif command.startswith("subfile"):
        directory, _, file_name = name.rpartition("/")
        yield Directive(DirectiveKind.SUBIMPORT, file_name, directory)
    elif command == "bibliography":
        for item in filter(None, map(str.strip, name.split(","))):
            yield Directive(DirectiveKind.BIBLIOGRAPHY, item.removesuffix(".bib") + ".bib")
    elif command.startswith("add"):
        yield Directive(DirectiveKind.BIBLIOGRAPHY, name)
    elif name:
        yield Directive(DirectiveKind.INPUT, name, is_optional=command == "InputIfFileExists")


def _scan_typst(text: str) -> _LocatedDirectives:
    for match in _TYPST_TOKEN.finditer(text):
        if match["include"] and not match["concatenation"]:
            name = match["include"][1:-1]
            # Without "#", the match may be prose that has the word "include".
            if match[0].startswith("#") or name.endswith(".typ"):
                yield match.start(), Directive(DirectiveKind.INPUT, name)
        elif expression := match["include"] or match["expression"]:
            yield match.start(), Directive(DirectiveKind.INPUT, f"#{expression}")
        elif match["arguments"]:
            for name in _TYPST_CATALOG_NAME.findall(match["arguments"]):
                yield match.start(), Directive(DirectiveKind.BIBLIOGRAPHY, name)


def _scan_markdown(text: str) -> _LocatedDirectives:
    front_matter = _FRONT_MATTER.match(text)
    # Only this field is parsed, since the others may have R code or shortcodes, which are not YAML.
    if front_matter and (field := _BIBLIOGRAPHY_FIELD.search(text, *front_matter.span(1))):
        try:
            names = _list_strings(_load_yaml(field[0]).get("bibliography"))
        except ValueError:
            names = [field[0].partition(":")[2].strip()]
        yield from ((field.start(), Directive(DirectiveKind.BIBLIOGRAPHY, name)) for name in names)
    if "{{<" in text or "child" in text:
        for match in _MARKDOWN_TOKEN.finditer(text):
            if name := match["include"] or match["child"]:
                yield match.start(), Directive(DirectiveKind.INPUT, name.strip().strip("\"'"))


def _scan_quarto_project(text: str) -> _LocatedDirectives:
    project = _load_yaml(text)
    for name in _list_strings(project.get("bibliography")):
        yield None, Directive(DirectiveKind.BIBLIOGRAPHY, name)
    book = project.get("book")
    pending = [book.get("appendices"), book.get("chapters")] if isinstance(book, dict) else []
    visited_ids = set()  # YAML aliases can repeat a node exponentially often
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            if node.lower().endswith((".qmd", ".md", ".rmd", ".ipynb")):  # not a part's title
                yield None, Directive(DirectiveKind.CHAPTER, node)
        elif id(node) not in visited_ids:
            visited_ids.add(id(node))
            if isinstance(node, list):
                pending += reversed(node)
            elif isinstance(node, dict):
                pending += map(node.get, ("chapters", "href", "file", "part"))


def _load_yaml(text: str) -> dict[str, object]:
    from plagls.bibliography.yaml_catalogs import load_yaml

    value = load_yaml(text)
    return value if isinstance(value, dict) else {}


def _list_strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]
