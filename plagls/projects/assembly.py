"""Parses the files to check, together with the files that they include."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from plagls.config import SETTINGS_FILE_NAME
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.errors import SkippedFile
from plagls.core.progress import ProgressCallback
from plagls.lms.submission import Submission
from plagls.parsing import rejections
from plagls.parsing.batch import parse_and_partition, parse_batch
from plagls.parsing.document import AnnotationKind, ParsedDocument
from plagls.parsing.incremental import parse_markup
from plagls.parsing.ocr.status import create_progress_options
from plagls.parsing.registry import find_syntax, is_text_format
from plagls.projects.catalogs import load_project_catalog
from plagls.projects.file_tree import DiskTree, FileTree, SubmissionTree
from plagls.projects.project import QUARTO_PROJECT_NAMES, Project, get_project_syntax
from plagls.projects.root_finder import RootFinder

# Beside a LaTeX file, these are its styles and the by-products of a build.
_LATEX_SUPPORT_NAME = re.compile(
    r"\.(?:sty|cls|bst|[bc]bx|aux|bbl|bcf|blg|fdb_latexmk|fls|lo[fgt]|out|run\.xml|synctex\.gz|toc"
    r"|pgf|tikz|pdf_tex)$"
)
_NOT_A_DRAFT_REASON = "a bibliography or a settings file; name the document that uses it"
_PREAMBLE_PREFIX = "\\documentclass{article}\n"


class ProjectContext(NamedTuple):
    """What a file gets from the project that it is a part of."""

    root_path: str = ""  # the display path of the root, if the document has several files
    catalog: DraftCatalog = DraftCatalog()
    notices: Sequence[str] = ()
    part_paths: Sequence[str] = ()  # absolute, of all files of the document

    def load_catalog(self, text: str) -> DraftCatalog:
        """A CatalogLoader for a file that is not being edited."""
        return self.catalog


class ParsedFile(NamedTuple):
    file: Submission
    document: ParsedDocument
    context: ProjectContext = ProjectContext()


class _PlannedDocument(NamedTuple):
    root_path: str
    files: list[Submission]  # in reading order; a Quarto project file is not one
    context: ProjectContext = ProjectContext()
    missing_text_notices: Sequence[str] = ()
    preamble_paths: frozenset[str] = frozenset()
    included_suffix: str = ""  # selects the parser of an included file of an unknown type


def parse_projects(
    files: Sequence[Submission], progress: ProgressCallback
) -> tuple[list[ParsedFile], list[SkippedFile]]:
    """Return each of `files`, and each file that one includes, once.

    A file with an author, or in a zip, can include only others of `files`. Bibliographies, and
    the parts of a document that have no prose, are neither returned nor skipped.
    """
    groups = defaultdict[object, list[Submission]](list)
    for file in files:
        groups[file.author or isinstance(file.content, Path)].append(file)
    plans = [plan for group in groups.values() for plan in _plan_documents(group)]
    ranks = {file.display_path: rank for rank, file in enumerate(files)}
    plans.sort(key=lambda plan: ranks[plan.root_path])
    inputs = {
        (plan_index, file_index): (_get_parser_name(file, plan), file.content)
        for plan_index, plan in enumerate(plans)
        for file_index, file in enumerate(plan.files)
    }
    documents, skipped = parse_and_partition(
        inputs, partial(parse_batch, ocr=create_progress_options(progress))
    )
    parsed_files: list[ParsedFile] = []
    for plan_index, plan in enumerate(plans):
        plan_documents = [documents.get((plan_index, index)) for index in range(len(plan.files))]
        if not plan.files:
            skipped += (SkippedFile(plan.root_path, reason) for reason in plan.missing_text_notices)
        parsed_files += _assemble_document(plan, plan_documents)
    for group in groups.values():
        if not any(_is_draft(Path(file.display_path)) for file in group):
            skipped += (SkippedFile(file.display_path, _NOT_A_DRAFT_REASON) for file in group)
    return parsed_files, skipped


def _is_draft(path: Path) -> bool:
    return path.suffix.lower() != ".bib" and path.name != SETTINGS_FILE_NAME


def _get_parser_name(file: Submission, plan: _PlannedDocument) -> str:
    name = file.display_path
    return name if not plan.included_suffix or is_text_format(name) else name + plan.included_suffix


def _plan_documents(files: list[Submission]) -> Iterator[_PlannedDocument]:
    """`files` have one author, or have none and are all on disk or all in zips."""
    is_on_disk = not files[0].author and isinstance(files[0].content, Path)
    tree: FileTree = DiskTree() if is_on_disk else SubmissionTree(files)
    files_by_path = {tree.identify_file(file.display_path): file for file in reversed(files)}
    finder = RootFinder(tree)
    projects = {p: project for p in files_by_path if (project := finder.find_project(p))}
    descendants = {path: project.list_descendants(path) for path, project in projects.items()}
    projects_by_id = {id(project): project for project in projects.values()}
    load_catalog = cache(lambda key: load_project_catalog(tree, projects_by_id[key]))
    claimed: set[Path] = set()
    for project in projects_by_id.values():
        # A draft that is named as a bibliography is still checked.
        claimed.update(p for p in project.catalog_paths if not is_text_format(p.name))
        # A listed symbolic link to another project's file is not a document of its own either.
        claimed.update(p for p in project.refused_paths if p.is_relative_to(project.root.parent))
    # The largest comes first, so that a chapter is claimed by the document that includes it.
    for path in sorted(projects, key=lambda path: (-len(descendants[path]), path)):
        if path in claimed or (is_on_disk and path.is_symlink() and path.resolve() in claimed):
            claimed.add(path)
            continue
        paths = [part for part in descendants[path] if part not in claimed]
        claimed.update(paths)
        for part in paths:
            files_by_path.setdefault(part, Submission(str(part), None, part, part.name))
        catalog, errors = load_catalog(id(projects[path]))
        plan = _plan_project(projects[path], {part: files_by_path[part] for part in paths})
        notices = [*plan.context.notices, *errors]
        yield plan._replace(context=plan.context._replace(catalog=catalog, notices=notices))
    has_latex = any(get_project_syntax(path) == "latex" for path in projects)
    for path, file in files_by_path.items():
        is_support_file = has_latex and _LATEX_SUPPORT_NAME.search(path.name)
        if _is_draft(path) and not (path in claimed or is_support_file):
            yield _PlannedDocument(file.display_path, [file])


def _plan_project(project: Project, files: dict[Path, Submission]) -> _PlannedDocument:
    """`files` are the parts of `project` that form one document, starting with its root."""
    root = next(iter(files))
    notices = [notice for notice in project.notices if notice.path in files]
    missing_text_notices = [notice.message for notice in notices if notice.is_text_missing]
    has_parts = len(files) > 1
    return _PlannedDocument(
        files[root].display_path,
        [file for path, file in files.items() if path.name not in QUARTO_PROJECT_NAMES],
        ProjectContext(
            files[root].display_path if has_parts else "",
            notices=[notice.message for notice in notices if not notice.is_text_missing],
            part_paths=list(map(str, files)) if has_parts else (),
        ),
        missing_text_notices,
        frozenset(
            file.display_path
            for path, file in files.items()
            if project.parts[path].is_preamble and not file.author
        ),
        ".tex" if project.syntax_name == "latex" else "",
    )


def _assemble_document(
    plan: _PlannedDocument, documents: list[ParsedDocument | None]
) -> list[ParsedFile]:
    """`documents` has None for a file that could not be parsed. The first file gets the notices."""
    parsed_files = []
    missing_text_notices = list(plan.missing_text_notices)
    for file, document in zip(plan.files, documents, strict=True):
        if document is None:
            missing_text_notices.append(f"{Path(file.display_path).name} could not be read")
            continue
        if file.display_path in plan.preamble_paths:
            document = _mask_preamble(document)
        if file.author or file.assignment_id:
            document = replace(document, metadata=file.apply_to_metadata(document.metadata))
        parsed_files.append(ParsedFile(file, document, plan.context._replace(notices=())))
    if not parsed_files:
        return []
    parsed_files = [p for p in parsed_files if has_prose(p.document)] or parsed_files[:1]
    file, document, _ = parsed_files[0]
    context = plan.context
    if missing_text_notices:
        # The document's own notice makes its coverage partial, in every report.
        if document.notice in ("", rejections.NO_PROSE):
            document = replace(document, notice=missing_text_notices.pop(0))
        context = context._replace(notices=[*missing_text_notices, *context.notices])
    return [ParsedFile(file, document, context), *parsed_files[1:]]


def _mask_preamble(document: ParsedDocument) -> ParsedDocument:
    syntax = find_syntax(".tex", "latex")
    text = parse_markup(_PREAMBLE_PREFIX + document.text.raw, syntax and syntax.parse_block)
    return replace(document, text=text.get_slice(len(_PREAMBLE_PREFIX), len(text.raw)))


def has_prose(document: ParsedDocument) -> bool:
    """Hidden text counts, because it may be a finding."""
    text = document.text
    return any(map(str.isalnum, text.masked)) or any(
        annotation.kind is AnnotationKind.HIDDEN for annotation in text.annotations
    )
