"""Finds the reference list that a writer typed in one file of a project, for all of its files."""

import re
from functools import lru_cache

from plagls.attribution.draft_works import find_list_spans, read_draft_works
from plagls.attribution.reference_lists import find_list_headings
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.errors import PlaglsError
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax
from plagls.projects.file_tree import FileTree
from plagls.projects.project import Project, get_project_syntax

type TypedEntries = tuple[tuple[str, str], ...]

_CACHED_FILE_COUNT = 256
_MIN_LIST_FRACTION = 0.5  # of a file's characters; a shorter list may be that chapter's own
_HEADING_MARKUP = re.compile(r"\\[a-z]++|\{[#.][^{}\n]{0,100}+\}|<[\w:-]{1,100}+>")


def find_typed_entries(tree: FileTree, project: Project) -> TypedEntries:
    """Return no entries unless just one file has a list, and is the root or is mostly that list."""
    if len(project.parts) == 1:
        return ()
    shared_lists = []
    for path in project.parts:
        try:
            text = tree.read_text(path) if get_project_syntax(path) else ""
        except PlaglsError:
            continue  # the project has a notice for it
        entries, fraction = _read_list(text, path.name)
        if entries:
            is_shared = path == project.root or fraction >= _MIN_LIST_FRACTION
            shared_lists.append(entries if is_shared else ())
    return shared_lists[0] if len(shared_lists) == 1 else ()


@lru_cache(_CACHED_FILE_COUNT)
def _read_list(raw_text: str, file_name: str) -> tuple[TypedEntries, float]:
    """Return the entries of the list in `raw_text`, and the fraction of the text that they are."""
    syntax = find_syntax(file_name)
    if not (syntax and find_list_headings(_HEADING_MARKUP.sub("", raw_text))):  # avoids a parse
        return (), 0
    text = parse_markup(raw_text, syntax.parse_block)
    works = read_draft_works(text, DraftCatalog())
    if not works.list_words:
        return (), 0
    list_chars = sum(span.end - span.start for span, _ in find_list_spans(text))
    return tuple((label, entry) for label, entry, _ in works.entries), list_chars / len(raw_text)
