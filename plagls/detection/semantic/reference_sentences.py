"""The sentences of an index's documents, with their languages and subwords."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import analyze_text
from plagls.core.arrays import IndexArray, concatenate_ranges
from plagls.core.spans import Span
from plagls.detection.semantic.encoder import SentenceEncoder, SubwordIds
from plagls.detection.semantic.sentences import read_sentence, split_sentences
from plagls.detection.semantic.subword_index import SubwordIndex
from plagls.index.artifact_cache import Arrays
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import IndexReader


def tokenize_reference(masked_text: str, encoder: SentenceEncoder) -> Arrays:
    """Return what is stored for one document. This does not run the transformer."""
    sentences = split_sentences(masked_text, analyze_text(masked_text))
    indices = range(len(sentences))
    subwords = [encoder.find_subwords(sentences.get_text(index)) for index in indices]
    return {
        "spans": np.array([sentences.get_span(i, i) for i in indices], np.uint32).reshape(-1, 2),
        "word_counts": sentences.word_counts.astype(np.float32),
        "languages": sentences.detect_languages().astype("S2"),
        "subword_counts": np.array(list(map(len, subwords)), np.uint16),
        "subword_ids": np.concatenate([np.empty(0, np.int32), *subwords]),
    }


class ReferenceSentences:
    """Sentence ids count through the documents of `index`, in doc id order. Thread-safe."""

    def __init__(
        self, index: IndexReader, documents: Sequence[Arrays], encoder: SentenceEncoder
    ) -> None:
        """`documents` are from `tokenize_reference`, by doc id. There must be at least one."""
        self.index = index
        self.encoder = encoder
        self._subword_ids = [arrays["subword_ids"] for arrays in documents]
        self._spans, self._word_counts, self._languages, subword_counts = (
            np.concatenate([arrays[name] for arrays in documents])
            for name in ("spans", "word_counts", "languages", "subword_counts")
        )
        self._document_bounds = np.cumsum([0, *(len(arrays["spans"]) for arrays in documents)])
        self._subword_bounds = np.concatenate(([0], subword_counts.cumsum(dtype=np.intp)))
        self.doc_ids = np.arange(len(documents)).repeat(np.diff(self._document_bounds))
        self.ids_by_language = {
            str(language.decode()): np.flatnonzero(self._languages == language)
            for language in sorted(set(self._languages.tolist()))
        }
        self._subword_indexes: dict[str, SubwordIndex] = {}
        self._lock = threading.Lock()

    def get_subword_index(self, language: str) -> SubwordIndex:
        """Its rows are `ids_by_language[language]`. It is built on first use."""
        with self._lock:
            if language not in self._subword_indexes:
                sentence_ids = self.ids_by_language[language]
                by_document = np.split(
                    sentence_ids, np.flatnonzero(np.diff(self.doc_ids[sentence_ids])) + 1
                )
                self._subword_indexes[language] = SubwordIndex(
                    np.concatenate([self._gather_subwords(ids) for ids in by_document]),
                    np.diff(self._subword_bounds)[sentence_ids],
                    self.encoder,
                )
            return self._subword_indexes[language]

    def mark_included(self, language: str, excluded_doc_ids: DocIdSet) -> NDArray[np.bool_]:
        """Return a mask of `ids_by_language[language]`."""
        return ~excluded_doc_ids.mark_members(self.doc_ids[self.ids_by_language[language]])

    def get_subwords(self, sentence_id: int) -> SubwordIds:
        doc_id = self.doc_ids[sentence_id]
        base = self._subword_bounds[self._document_bounds[doc_id]]
        start, end = self._subword_bounds[sentence_id : sentence_id + 2] - base
        subword_ids: SubwordIds = self._subword_ids[doc_id][start:end]
        return subword_ids

    def count_words(self, sentence_ids: range) -> float:
        return float(self._word_counts[sentence_ids.start : sentence_ids.stop].sum())

    def get_language(self, sentence_id: int) -> str:
        return str(self._languages[sentence_id].decode())

    def get_document_range(self, sentence_id: int) -> range:
        """Return the sentence ids of the document that contains `sentence_id`."""
        doc_id = self.doc_ids[sentence_id]
        return range(self._document_bounds[doc_id], self._document_bounds[doc_id + 1])

    def get_span(self, first_id: int, last_id: int) -> Span:
        return Span(int(self._spans[first_id, 0]), int(self._spans[last_id, 1]))

    def read_text(self, sentence_id: int) -> str:
        span = self.get_span(sentence_id, sentence_id)
        masked = self.index.read_masked_text(int(self.doc_ids[sentence_id]), span)
        return read_sentence(masked)

    def _gather_subwords(self, sentence_ids: IndexArray) -> SubwordIds:
        """Concatenate the subwords of sentences that are in one document."""
        doc_id = self.doc_ids[sentence_ids[0]]
        starts, ends = self._subword_bounds[sentence_ids], self._subword_bounds[sentence_ids + 1]
        base = self._subword_bounds[self._document_bounds[doc_id]]
        subword_ids: SubwordIds = self._subword_ids[doc_id]
        return subword_ids[concatenate_ranges(starts - base, ends - starts)]
