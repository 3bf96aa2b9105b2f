"""A second opinion on the passages that the paraphrase detector nearly reports.

Honest essays on one prompt are as similar as a rewrite and its source, so a cosine is no evidence.
The evidence is a passage's lead: how much closer it is to the source than its neighbours are.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from plagls.config import Sensitivity, Settings
from plagls.core.errors import PlaglsError
from plagls.detection.detector import Query
from plagls.detection.paraphrase.passages import (
    ParaphraseThresholds,
    ScoredSentence,
    select_passages,
)
from plagls.detection.semantic.encoder import SentenceEncoder
from plagls.detection.semantic.model import EmbeddingModel
from plagls.detection.semantic.sentences import read_sentence, split_sentences

_MIN_CANDIDATE_LOGIT = -4.0  # for each sentence of a candidate
_MIN_CANDIDATE_TOKENS = 35
_MIN_SOURCE_SENTENCES = 2  # a single one is often a prompt that both texts restate
_MAX_REPORTED_FRACTION = 0.7  # of a candidate's text; with more, the transformer is not run
_MISSING_CONTEXT_COSINE = 0.55  # typical of honest text on the source's topic
# A candidate's score is its mean logit, plus a term for its lead and one for its length.
_MIN_SCORES: dict[Sensitivity, float] = {"low": 2.0, "normal": 1.0, "high": 0.0}
_MIN_LEAD = 0.2
_NEUTRAL_LEAD = 0.3
_MAX_LEAD = 0.4
_LEAD_WEIGHT = 10.0
_NEUTRAL_TOKENS = 60
_LOG_LENGTH_WEIGHT = 2.0
_MIN_SENTENCE_LEAD = 0.05  # a sentence with less keeps its logit


class RewriteRescorer:
    """It only raises logits, so `meaning` removes no finding. Thread-safe."""

    def __init__(self, settings: Settings, thresholds: ParaphraseThresholds) -> None:
        self._settings = settings
        self._thresholds = thresholds
        self._min_score = _MIN_SCORES[settings.sensitivity]
        self._encoder: SentenceEncoder | None = None

    def __call__(self, query: Query, region: list[ScoredSentence]) -> list[ScoredSentence]:
        def get_key(sentence: ScoredSentence) -> tuple[bool, int]:
            is_candidate = sentence.logit >= _MIN_CANDIDATE_LOGIT and not sentence.is_matched
            return is_candidate, sentence.paragraph

        rescored = []
        for (is_candidate, _), group in groupby(region, get_key):
            run = list(group)
            if is_candidate and self._is_borderline(run) and (encoder := self._load_encoder()):
                run = self._rescore_run(run, _measure_leads(run, query, encoder))
            rescored += run
        return rescored

    def _load_encoder(self) -> SentenceEncoder | None:
        """The `meaning` detector downloads the model, and reports why if it is unavailable."""
        try:
            if not self._encoder:
                self._encoder = EmbeddingModel.from_settings(self._settings).load_converted()
        except PlaglsError:
            return None
        return self._encoder

    def _is_borderline(self, run: Sequence[ScoredSentence]) -> bool:
        thresholds = self._thresholds
        reported_chars = sum(p.span.end - p.span.start for p in select_passages(run, thresholds))
        return (
            sum(map(_count_tokens, run)) >= _MIN_CANDIDATE_TOKENS
            and len({sentence.source_span for sentence in run}) >= _MIN_SOURCE_SENTENCES
            and reported_chars <= _MAX_REPORTED_FRACTION * (run[-1].span.end - run[0].span.start)
            and _score_run(run, _MAX_LEAD) >= self._min_score
        )

    def _rescore_run(self, run: list[ScoredSentence], leads: list[float]) -> list[ScoredSentence]:
        run_lead = fmean(leads, list(map(_count_tokens, run)))
        if run_lead < _MIN_LEAD or _score_run(run, run_lead) < self._min_score:
            return run
        return [
            sentence._replace(logit=max(sentence.logit, self._thresholds.min_passage_logit))
            if lead >= _MIN_SENTENCE_LEAD
            else sentence
            for sentence, lead in zip(run, leads, strict=True)
        ]


def _count_tokens(sentence: ScoredSentence) -> int:
    return sentence.token_range.end - sentence.token_range.start


def _score_run(run: Sequence[ScoredSentence], lead: float) -> float:
    token_counts = list(map(_count_tokens, run))
    return (
        fmean([sentence.logit for sentence in run], token_counts)
        + _LEAD_WEIGHT * (min(lead, _MAX_LEAD) - _NEUTRAL_LEAD)
        + _LOG_LENGTH_WEIGHT * math.log(sum(token_counts) / _NEUTRAL_TOKENS)
    )


def _measure_leads(
    run: Sequence[ScoredSentence], query: Query, encoder: SentenceEncoder
) -> list[float]:
    """Return each sentence's best cosine with the run's sources, minus the context's best."""
    sources = [
        read_sentence(query.reader.read_masked_text(run[0].doc_id, span))
        for span in {sentence.source_span for sentence in run}
    ]

    def measure_cosine(text: str) -> float:
        return max(encoder.compute_similarity(text, source) for source in sources)

    masked = query.text.masked
    context = split_sentences(masked, query.tokens).list_context(run[0].token_range.start)
    baseline = max(map(measure_cosine, context), default=_MISSING_CONTEXT_COSINE)
    return [measure_cosine(read_sentence(s.span.get_text(masked))) - baseline for s in run]
