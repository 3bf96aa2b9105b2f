"""Follows the includes of a root document, as LaTeX, Quarto and Typst do."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from plagls.core.errors import PlaglsError
from plagls.parsing.registry import find_syntax
from plagls.projects.directives import QUARTO_SYNTAX, Directive, DirectiveKind, scan_directives
from plagls.projects.file_tree import FileTree, OutsideProjectError

QUARTO_PROJECT_NAMES = ("_quarto.yml", "_quarto.yaml")
_MAX_INCLUDE_DEPTH = 50  # TeX's own limit is 15
_MAX_SHOWN_NAME_CHARS = 120
_PROSELESS_SUFFIXES = (".pgf", ".pdf_tex", ".pdf_t")  # generated figures
_INCLUDABLE_CLASSES = ("subfiles", "standalone")
_MACRO_USE = re.compile(r"\\([a-zA-Z]+)(?:\{\}| )?")


class Part(NamedTuple):
    parent: Path | None  # the file that includes it first
    is_preamble: bool = False  # it starts before LaTeX's \begin{document}


class ProjectNotice(NamedTuple):
    path: Path  # of the file that has the directive
    message: str
    is_text_missing: bool


@dataclass
class Project:
    """A root document and the files that it names. All paths are those of its FileTree."""

    root: Path
    syntax_name: str
    parts: dict[Path, Part] = field(default_factory=dict)  # in reading order, from the root
    excluded_paths: set[Path] = field(default_factory=set)  # by \includeonly
    refused_paths: set[Path] = field(default_factory=set)
    catalog_paths: list[Path] = field(default_factory=list)
    has_missing_catalog: bool = False
    is_latex_document: bool = False  # the root has a class that no included file can have
    bibitem_paths: list[Path] = field(default_factory=list)  # the parts with a reference list
    notices: list[ProjectNotice] = field(default_factory=list)

    def list_descendants(self, path: Path) -> list[Path]:
        """Return `path` and the files that it includes, directly or not, in reading order."""
        descendants = {path: None}
        for part_path, part in self.parts.items():
            if part.parent in descendants:
                descendants[part_path] = None
        return list(descendants)


def get_project_syntax(path: Path) -> str | None:
    """Return the syntax name of `path`, or None if that format cannot name other files."""
    if path.name in QUARTO_PROJECT_NAMES:
        return QUARTO_SYNTAX
    syntax = find_syntax(path.name)
    return syntax.name if syntax and syntax.name in ("latex", "typst", "markdown") else None


def load_project(tree: FileTree, root: Path, syntax_name: str, extra_part: Path | None) -> Project:
    """Each file is visited once. `extra_part` is visited last, unless `root` includes it."""
    loader = _ProjectLoader(tree, Project(root, syntax_name))
    loader.visit_file(root, Part(None), (root.parent,), 0)
    if extra_part and extra_part not in loader.project.parts:
        loader.visit_file(extra_part, Part(None), (extra_part.parent,), 0)
    return loader.project


class _ProjectLoader:
    def __init__(self, tree: FileTree, project: Project) -> None:
        self.project = project
        self._tree = tree
        self._directory = project.root.parent
        self._is_latex = project.syntax_name == "latex"
        self._is_in_preamble = False
        self._included_only: set[str] | None = None
        self._macros = {"jobname": project.root.stem}
        self._wrappers: dict[str, list[Directive]] = {}

    def visit_file(self, path: Path, part: Part, search_path: tuple[Path, ...], depth: int) -> None:
        """`search_path` has the directories that the names in `path` are relative to."""
        self.project.parts[path] = part
        if path.suffix.lower() == ".pdf":
            return
        syntax_name = "latex" if self._is_latex else get_project_syntax(path)
        try:
            text = self._tree.read_text(path) if syntax_name else ""
            directives = scan_directives(text, syntax_name) if syntax_name else ()
        except (PlaglsError, ValueError) as error:
            self._add_notice(path, 0, f"could not be read: {error}", is_text_missing=True)
            return
        has_own_class = False
        if self._is_latex and "\\bibitem" in text:
            self.project.bibitem_paths.append(path)
        for directive in self._expand_wrappers(directives):
            match directive.kind:
                case DirectiveKind.MACRO:
                    self._macros[directive.qualifier] = directive.target
                case DirectiveKind.BEGIN_PREAMBLE:
                    self._is_in_preamble = True
                    has_own_class = directive.target not in _INCLUDABLE_CLASSES
                case DirectiveKind.BEGIN_DOCUMENT:
                    self._is_in_preamble = False
                    self.project.is_latex_document |= has_own_class and not depth
                case DirectiveKind.INCLUDE_ONLY:
                    names = self._expand_macros(directive.target).split(",")
                    self._included_only = set(map(_normalize_chapter_name, names))
                case DirectiveKind.BIBLIOGRAPHY:
                    self._add_catalog(path, directive, search_path)
                case _:
                    self._follow_include(path, directive, search_path, depth)

    def _expand_wrappers(self, directives: Iterable[Directive]) -> Iterator[Directive]:
        """Replace each call of a macro with the directives in its definition."""
        for directive in directives:
            if directive.kind is DirectiveKind.CALL:
                for template in tuple(self._wrappers.get(directive.qualifier, ())):
                    yield template._replace(
                        target=template.target.replace("#1", directive.target),
                        qualifier=template.qualifier.replace("#1", directive.target),
                        line=directive.line,
                        is_nested=directive.is_nested,
                    )
            elif directive.wrapper and "#" in directive.target + directive.qualifier:
                self._wrappers.setdefault(directive.wrapper, []).append(directive)
            else:
                yield directive

    def _add_catalog(self, path: Path, directive: Directive, search_path: tuple[Path, ...]) -> None:
        name = self._expand_macros(directive.target)
        try:
            found = self._find_file([name], (*search_path, path.parent))
        except PlaglsError as error:
            self.project.has_missing_catalog = True
            message = f"the bibliography {_quote_name(name)} was not read: {error}"
            self._add_notice(path, directive.line, message, is_text_missing=False)
            return
        if found not in self.project.catalog_paths:
            self.project.catalog_paths.append(found)

    def _follow_include(
        self, path: Path, directive: Directive, search_path: tuple[Path, ...], depth: int
    ) -> None:
        name = self._expand_macros(directive.target)
        if name.endswith(_PROSELESS_SUFFIXES):
            return
        is_preamble = self._is_in_preamble and not directive.is_nested
        shown_name = name
        if directive.kind in (DirectiveKind.IMPORT, DirectiveKind.SUBIMPORT):
            directory = self._expand_macros(directive.qualifier)
            base = self._directory if directive.kind is DirectiveKind.IMPORT else search_path[0]
            search_path = (base / directory, *search_path)
            shown_name = f"{directory.rstrip('/')}/{name}" if directory else name
        is_excluded = (
            directive.kind is DirectiveKind.CHAPTER
            and self._included_only is not None
            and _normalize_chapter_name(name) not in self._included_only
        )
        try:
            if directive.kind is DirectiveKind.PDF_EXCERPT:
                raise PlaglsError("only some of its pages are included; check the PDF separately")
            if depth == _MAX_INCLUDE_DEPTH:
                raise PlaglsError(f"includes are nested over {_MAX_INCLUDE_DEPTH} deep")
            found = self._find_file(
                [f"{name}.tex", name] if self._is_latex else [name], search_path
            )
        except PlaglsError as error:
            # A preamble also names files of the TeX distribution, such as glyphtounicode.
            is_package = is_preamble and re.fullmatch(r"[\w.-]+", name)
            if not (directive.is_optional or is_excluded or is_package):
                message = f"{_quote_name(shown_name)} was not checked: {error}"
                self._add_notice(path, directive.line, message, is_text_missing=not is_preamble)
            return
        if is_excluded:
            self.project.excluded_paths.add(found)
            message = f"{_quote_name(name)} is left out by \\includeonly"
            self._add_notice(path, directive.line, message, is_text_missing=False)
        elif found not in self.project.parts:
            if self.project.syntax_name == "typst":
                search_path = (found.parent,)
            elif not self._is_latex:  # Quarto resolves a nested include from its chapter
                is_chapter = directive.kind is DirectiveKind.CHAPTER
                search_path = (found.parent,) if is_chapter else (*search_path, found.parent)
            self.visit_file(found, Part(path, is_preamble), search_path, depth + 1)

    def _find_file(self, names: list[str], search_path: tuple[Path, ...]) -> Path:
        """Return the first of `names` in `search_path`, or raise PlaglsError with the reason."""
        if names[-1].startswith("#") or (self._is_latex and re.search(r"[\\#]", names[-1])):
            raise PlaglsError("its name is computed; write the name out, or check the directory")
        if not self._is_latex and names[0].startswith("/"):  # from the project's directory
            names = [names[0].lstrip("/")]
            search_path = (self._directory,)
        is_outside = False
        for directory in search_path:
            for name in names:
                try:
                    if found := self._tree.locate_file(directory / name, self._directory):
                        return found
                except OutsideProjectError:
                    is_outside = True
                    self.project.refused_paths.add(Path(os.path.normpath(directory / name)))
        if is_outside:
            raise PlaglsError("it is outside the project's directory; copy it there")
        raise PlaglsError("there is no such file; correct the name, or add the file")

    def _expand_macros(self, name: str) -> str:
        return _MACRO_USE.sub(lambda match: self._macros.get(match[1], match[0]), name)

    def _add_notice(self, path: Path, line: int, message: str, *, is_text_missing: bool) -> None:
        name = Path(os.path.relpath(path, self._directory)).as_posix()
        location = f"{name}:{line}" if line else name
        self.project.notices.append(ProjectNotice(path, f"{location}: {message}", is_text_missing))


def _normalize_chapter_name(name: str) -> str:
    return name.strip().removeprefix("./").removesuffix(".tex")


def _quote_name(name: str) -> str:
    return f"“{name[:_MAX_SHOWN_NAME_CHARS]}”"
