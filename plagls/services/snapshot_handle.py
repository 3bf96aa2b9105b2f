"""One client's view of an IndexService."""

from pathlib import Path
from typing import TYPE_CHECKING

from plagls.core.draft_catalog import CatalogLoader
from plagls.core.findings import Match
from plagls.engine.document_analysis import DocumentAnalysis
from plagls.engine.source_kinds import DocumentContext
from plagls.parsing.document import ParsedDocument
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import Syntax
from plagls.services.index_service import IndexService

if TYPE_CHECKING:
    from plagls.services.analysis_worker import AnalysisWorker
    from plagls.services.remote_analysis import RemoteAnalysis

type Analysis = DocumentAnalysis | RemoteAnalysis


class SnapshotHandle:
    """A SnapshotProvider that is pinned to one snapshot until `refresh_snapshot` is called.

    A new snapshot means a full check of each document, so a course's sessions refresh in turn.
    """

    def __init__(self, service: IndexService) -> None:
        self._service = service
        self.refresh_snapshot()

    @property
    def is_stale(self) -> bool:
        return self.snapshot is not self._service.manager.snapshot

    def refresh_snapshot(self) -> None:
        snapshot = self._service.manager.snapshot
        self.policy = self._service.get_access_policy(snapshot)
        self.snapshot = snapshot

    def repair_snapshot(self) -> None:
        try:
            if not self.is_stale:
                self._service.manager.repair_snapshot()
        finally:
            self.refresh_snapshot()
            self._service.request_update()

    def create_analysis(
        self,
        syntax: Syntax,
        path: Path | None,
        load_catalog: CatalogLoader | None = None,
        parsed: ParsedDocument | None = None,
        worker: AnalysisWorker | None = None,
    ) -> Analysis:
        """Its findings must still go through `policy.redact_finding`.

        With `parsed`, the analysis is of that text, which cannot be edited. `worker` is not used
        for that, for a file, or with `meaning`, whose model is loaded only once.
        """
        if worker and not (parsed or path or self.snapshot.settings.meaning):
            from plagls.services.remote_analysis import RemoteAnalysis

            return RemoteAnalysis(worker, self, syntax)
        return self.create_local_analysis(syntax, path, load_catalog, parsed)

    def create_local_analysis(
        self,
        syntax: Syntax,
        path: Path | None,
        load_catalog: CatalogLoader | None = None,
        parsed: ParsedDocument | None = None,
    ) -> DocumentAnalysis:
        parser = IncrementalParser(syntax.parse_block)
        if parsed:
            parser = IncrementalParser.from_masked_text(parsed.text)
        is_by_user = not self._service.is_shared
        context = DocumentContext(path, load_catalog=load_catalog, is_by_user=is_by_user)
        return DocumentAnalysis(self, parser, context, self._redact_match)

    def _redact_match(self, match: Match) -> Match:
        return self.policy.redact_match(match)
