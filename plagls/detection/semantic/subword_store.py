"""The subwords of indexed documents, computed once for each content digest."""

import threading

from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.detection.semantic.encoder import SentenceEncoder
from plagls.detection.semantic.link_scoring import LinkScorer
from plagls.detection.semantic.model import EmbeddingModel
from plagls.detection.semantic.reference_sentences import ReferenceSentences, tokenize_reference
from plagls.index.artifact_cache import ArrayCache, Arrays
from plagls.index.reader import IndexReader, StaleIndexError

_VERSION = 2  # increment when sentences are split, tokenized or stored differently


class SubwordStore:
    def __init__(self, model: EmbeddingModel) -> None:
        self.encoder: SentenceEncoder | None = None
        self._model = model
        self._producer_key = f"{_VERSION} {model.cache_key}"
        self._arrays_by_digest: dict[str, Arrays] = {}
        self._scorer: LinkScorer | None = None  # over those arrays; None after they change
        self._latest_index: IndexReader | None = None
        self._open_lock = threading.Lock()
        self._update_lock = threading.Lock()
        self._arrays_lock = threading.Lock()

    def update_subwords(self, index: IndexReader, progress: ProgressCallback) -> None:
        """Tokenize the documents that are not cached. Return early if a later call is waiting."""
        self._latest_index = index
        with self._update_lock:
            cache = self._get_cache(index)
            self.encoder = self.encoder or self._model.load(progress)
            self._load_cached_arrays(index)
            doc_ids = {document.digest: doc_id for doc_id, document in enumerate(index.documents)}
            # The shortest first, so that most documents can be matched soon.
            pending = sorted(
                (index.documents[doc_id].token_count, digest)
                for digest, doc_id in doc_ids.items()
                if digest not in self._arrays_by_digest
            )
            completed_tokens = 0
            total_tokens = sum(token_count for token_count, _ in pending)
            for token_count, digest in pending:
                if self._latest_index is not index:
                    return
                try:
                    masked_text = index.read_document(doc_ids[digest]).text.masked
                except StaleIndexError:  # the document was deleted after `index` was opened
                    continue
                arrays = tokenize_reference(masked_text, self.encoder)
                cache.save_arrays(digest, arrays)
                with self._arrays_lock:
                    self._arrays_by_digest[digest] = arrays
                    self._scorer = None
                completed_tokens += token_count
                progress(completed_tokens, total_tokens)

    def load_in_worker(self, index: IndexReader) -> None:
        """Load the model and the subwords in a worker process, where no update is requested.

        They come from the cache that its parent filled, unless `index` is in memory.
        """
        with self._open_lock:
            if self._latest_index is not None or self.encoder or not index.documents:
                return
            if self._get_cache(index).path is None:
                self.update_subwords(index, ignore_progress)
            elif self._update_lock.acquire(blocking=False):  # a check never waits for an update
                try:
                    self._load_cached_arrays(index)
                    if self._arrays_by_digest:
                        self.encoder = self._model.load(ignore_progress)
                finally:
                    self._update_lock.release()

    def get_scorer(self, index: IndexReader) -> LinkScorer | None:
        """Return a scorer over the documents of `index` that have been tokenized so far.

        It is the same object, with the same caches, until `index` or those documents change.
        """
        with self._arrays_lock:
            if not (self.encoder and index.documents):
                return None
            if not (self._scorer and self._scorer.references.index is index):
                empty = tokenize_reference("", self.encoder)
                documents = [self._arrays_by_digest.get(d.digest, empty) for d in index.documents]
                self._scorer = LinkScorer(ReferenceSentences(index, documents, self.encoder))
            return self._scorer

    def _get_cache(self, index: IndexReader) -> ArrayCache:
        return ArrayCache(index.get_artifact_path("meaning"), self._producer_key)

    def _load_cached_arrays(self, index: IndexReader) -> None:
        """Load the cached arrays of the documents in `index`, and release all others."""
        cache = self._get_cache(index)
        digests = {document.digest for document in index.documents}
        loaded = {
            digest: arrays
            for digest in digests - self._arrays_by_digest.keys()
            if (arrays := cache.load_arrays(digest))
        }
        with self._arrays_lock:
            current = self._arrays_by_digest
            retained = loaded | {digest: current[digest] for digest in digests & current.keys()}
            if retained.keys() != current.keys():
                self._arrays_by_digest = retained
                self._scorer = None
