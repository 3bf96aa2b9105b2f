"""Finds the project that a file is a part of."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from plagls.core.errors import PlaglsError
from plagls.projects.directives import QUARTO_SYNTAX
from plagls.projects.file_tree import FileTree
from plagls.projects.project import QUARTO_PROJECT_NAMES, Project, get_project_syntax, load_project

_MAX_ROOT_DISTANCE = 4  # in directories, counting the file's own
_ROOT_SUFFIXES = {"latex": (".tex", ".latex", ".ltx"), "typst": (".typ",), "markdown": (".qmd",)}


class RootFinder:
    """Caches what it reads, so use one for each version of the files."""

    def __init__(self, tree: FileTree, workspace: Path | None = None) -> None:
        """The root of a file in `workspace` is not looked for above it."""
        self._tree = tree
        self._workspace = workspace
        self._load_project = cache(self._load_project_uncached)
        self._find_quarto_config = cache(self._find_quarto_config_uncached)
        self._index_projects = cache(self._index_projects_uncached)

    def find_project(self, path: Path) -> Project | None:
        """Return the largest project that has `path`, or None for a format without includes."""
        if not (syntax_name := get_project_syntax(path)):
            return None
        own_project = self._load_project(path, syntax_name, None)
        if syntax_name == QUARTO_SYNTAX or own_project.is_latex_document:
            return own_project
        directories = tuple(self._iter_directories(path))
        if syntax_name == "markdown" and (config := self._find_quarto_config(directories)):
            book = self._load_project(config, QUARTO_SYNTAX, None)
            return book if path in book.parts else self._load_project(config, QUARTO_SYNTAX, path)
        indexes = (self._index_projects(directory, syntax_name) for directory in directories)
        if projects := [index[path] for index in indexes if path in index]:
            project = max(projects, key=_rank_project)
            if path in project.parts:
                return project
            return self._load_project(project.root, syntax_name, path)
        return own_project

    def _load_project_uncached(self, root: Path, syntax_name: str, extra: Path | None) -> Project:
        return load_project(self._tree, root, syntax_name, extra)

    def _iter_directories(self, path: Path) -> Iterator[Path]:
        for directory in path.parents[:_MAX_ROOT_DISTANCE]:
            yield directory
            if directory == self._workspace:
                return

    def _find_quarto_config_uncached(self, directories: tuple[Path, ...]) -> Path | None:
        for directory in directories:
            for name in QUARTO_PROJECT_NAMES:
                try:
                    if self._tree.locate_file(directory / name, directory):
                        return directory / name
                except PlaglsError:
                    continue
        return None

    def _index_projects_uncached(self, directory: Path, syntax_name: str) -> dict[Path, Project]:
        """Map each part of a project whose root is in `directory` to the best such project."""
        projects = [
            self._load_project(path, syntax_name, None)
            for path in reversed(self._tree.list_files(directory))
            if path.suffix.lower() in _ROOT_SUFFIXES[syntax_name]
        ]
        return {
            path: project
            for project in sorted(projects, key=_rank_project)
            for path in (*project.parts, *project.excluded_paths)
        }


def _rank_project(project: Project) -> tuple[bool, int]:
    return project.is_latex_document, len(project.parts) + len(project.excluded_paths)
