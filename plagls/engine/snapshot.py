"""An immutable view of everything that documents are compared with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from html import unescape
from typing import TYPE_CHECKING, Protocol

from plagls.config import Settings
from plagls.core.metadata import DocumentKind
from plagls.detection.detector import Detector
from plagls.detection.registry import (
    create_paraphrase_detector,
    create_search_detector,
    create_style_detector,
)
from plagls.engine.reference_library import IndexedLibrary
from plagls.engine.submission_table import SubmissionTable
from plagls.engine.template_matching import TemplateMatcher
from plagls.engine.templates import Templates, load_templates
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import IndexReader
from plagls.parsing.document import ParsedDocument

if TYPE_CHECKING:
    from plagls.engine.student_work import StudentWorkReader


@dataclass(frozen=True, eq=False)
class Snapshot:
    settings: Settings
    index: IndexReader
    templates: Templates
    semantic_detector: Detector | None = None  # outlives snapshots, because it holds a model
    finds_paraphrases: bool = True

    def __reduce__(self) -> tuple[Callable[..., Snapshot], tuple[object, ...]]:
        """Pickle the inputs only, without a model: a worker creates its own detectors."""
        return Snapshot, (self.settings, self.index, self.templates, None, self.finds_paraphrases)

    @cached_property
    def detectors(self) -> list[Detector]:
        mask_excerpt = self.template_matcher.mask_excerpt if self.template_matcher else None
        detectors = [create_search_detector(self.index, self.settings, mask_excerpt=mask_excerpt)]
        if self.finds_paraphrases and self.paraphrase_detector:
            detectors.append(self.paraphrase_detector)
        if self.settings.style != "off":
            detectors.append(create_style_detector(self.settings))
        if self.semantic_detector:
            detectors.append(self.semantic_detector)
        return detectors

    @cached_property
    def paraphrase_detector(self) -> Detector | None:
        """It searches the index of its query, which need not be this snapshot's."""
        mask_excerpt = self.template_matcher.mask_excerpt if self.template_matcher else None
        return create_paraphrase_detector(self.settings, mask_excerpt)

    @cached_property
    def doc_ids(self) -> DocIdSet:
        return DocIdSet.from_count(len(self.index.documents))

    @cached_property
    def doc_ids_by_kind(self) -> dict[DocumentKind, DocIdSet]:
        return {kind: self.index.documents.select_kind(kind) for kind in DocumentKind}

    @cached_property
    def submissions(self) -> SubmissionTable:
        return SubmissionTable(self.index.documents)

    @cached_property
    def library(self) -> IndexedLibrary:
        return IndexedLibrary(self.index)

    @cached_property
    def student_work(self) -> StudentWorkReader:
        from plagls.engine.student_work import StudentWorkReader  # not needed to index

        return StudentWorkReader(self.index)

    @cached_property
    def template_documents(self) -> dict[str, ParsedDocument]:
        """The files in the `templates` setting, and the references that are templates."""
        documents = dict(self.templates.documents)
        for doc_id in self.doc_ids_by_kind[DocumentKind.TEMPLATE]:
            documents[self.index.documents[doc_id].path] = self.index.read_document(doc_id)
        return documents

    @cached_property
    def template_text(self) -> str:
        """The text of all templates, hidden text included, with whitespace collapsed."""
        texts = (document.text.raw for document in self.template_documents.values())
        return " ".join(unescape(" ".join(texts)).split())

    @cached_property
    def template_matcher(self) -> TemplateMatcher | None:
        return TemplateMatcher(self.template_documents) if self.template_documents else None


class SnapshotProvider(Protocol):
    @property
    def snapshot(self) -> Snapshot:
        """The snapshot to check against now."""

    def repair_snapshot(self) -> None:
        """Replace a snapshot that raised StaleIndexError."""


class InMemorySnapshotProvider:
    """Provides one in-memory index, for every detector but the semantic one."""

    def __init__(
        self,
        settings: Settings,
        index: IndexReader,
        templates: Templates | None = None,
        finds_paraphrases: bool = True,
    ) -> None:
        """`templates` replace those in `settings`."""
        templates = templates or load_templates(settings)
        self.snapshot = Snapshot(settings, index, templates, finds_paraphrases=finds_paraphrases)

    def repair_snapshot(self) -> None:
        """An in-memory index cannot become stale."""
