"""Creates the detectors that the settings select.

Each is imported on first use, because indexing needs none of them and SciPy is slow to import.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from plagls.config import Settings
from plagls.detection.detector import Detector
from plagls.index.reader import Excerpt, IndexReader

if TYPE_CHECKING:
    from plagls.detection.semantic.detector import SemanticDetector


def create_search_detector(
    index: IndexReader, settings: Settings, mask_excerpt: Callable[[Excerpt], Excerpt] | None = None
) -> Detector:
    """Return the per-edit detector for `settings.method`. The baselines ignore `mask_excerpt`."""
    if settings.method == "clusters":
        from plagls.detection.baselines.clusters.detector import ClusterDetector

        return ClusterDetector(index, settings)
    if settings.method == "chunks":
        from plagls.detection.baselines.chunks.detector import ChunkDetector

        return ChunkDetector(index, settings)
    from plagls.detection.lexical.detector import LexicalDetector
    from plagls.detection.lexical.thresholds import SEARCH_THRESHOLDS

    return LexicalDetector(index, SEARCH_THRESHOLDS[settings.sensitivity], mask_excerpt)


def create_paraphrase_detector(
    settings: Settings, mask_excerpt: Callable[[Excerpt], Excerpt] | None = None
) -> Detector | None:
    """Return None for a baseline method, which is reproduced as published."""
    if settings.method != "pairs":
        return None
    from plagls.detection.paraphrase.detector import ParaphraseDetector
    from plagls.detection.paraphrase.passages import THRESHOLDS

    thresholds = THRESHOLDS[settings.sensitivity]
    if not settings.meaning:
        return ParaphraseDetector(thresholds, mask_excerpt)
    from plagls.detection.semantic.rewrite_rescoring import RewriteRescorer

    # The rescorer can accept regions that the default gate discards as hopeless.
    thresholds = thresholds._replace(min_gate_logit=THRESHOLDS["high"].min_gate_logit)
    return ParaphraseDetector(thresholds, mask_excerpt, RewriteRescorer(settings, thresholds))


def create_template_detector(index: IndexReader) -> Detector:
    """Return a detector for template text, which ignores `method` and `sensitivity`."""
    from plagls.detection.lexical.detector import LexicalDetector
    from plagls.detection.lexical.thresholds import SEARCH_THRESHOLDS

    return LexicalDetector(index, SEARCH_THRESHOLDS["normal"])


def create_style_detector(settings: Settings) -> Detector:
    from plagls.detection.stylometry.detector import StyleDetector

    return StyleDetector(settings)


def create_semantic_detector(settings: Settings) -> SemanticDetector:
    from plagls.detection.semantic.detector import SemanticDetector

    return SemanticDetector(settings)
