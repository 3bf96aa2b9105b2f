"""The detector behind the `meaning` setting."""

import threading

from plagls.config import Settings
from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.detection.detector import CostClass, Detection, Query
from plagls.detection.semantic.model import EmbeddingModel, require_semantic_packages
from plagls.detection.semantic.subword_store import SubwordStore
from plagls.detection.semantic.translations import find_translations
from plagls.index.reader import IndexReader


class SemanticDetector:
    """Shared by any number of documents and threads. The first `update` loads the model."""

    name = "meaning"
    cost = CostClass.DEFERRED
    uses_index = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store: SubwordStore | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[SemanticDetector], tuple[Settings]]:
        """A worker process loads the model and the subwords itself."""
        return SemanticDetector, (self._settings,)

    def update(self, index: IndexReader, progress: ProgressCallback | None = None) -> None:
        """Tokenize the documents that are new. A later call, on any thread, supersedes this one.

        `progress` receives bytes while the model downloads, then words. It may raise to cancel.
        """
        self._get_store().update_subwords(index, progress or ignore_progress)

    def create_session(self) -> SemanticDetector:
        """All documents share the caches, which are keyed by text, so a session has no state."""
        self._get_store()
        return self

    def detect(self, query: Query) -> Detection:
        """Search the references that have been tokenized so far."""
        store = self._get_store()
        store.load_in_worker(query.reader)
        if scorer := store.get_scorer(query.reader):
            return Detection(find_translations(query, scorer, self._settings.sensitivity))
        return Detection()

    def _get_store(self) -> SubwordStore:
        """Resolve the model on first use, so that a missing one cannot stop other detectors."""
        with self._lock:
            if self._store is None:
                require_semantic_packages()
                self._store = SubwordStore(EmbeddingModel.from_settings(self._settings))
            return self._store
