"""The style detector, which runs the rule that `settings.style` selects."""

from dataclasses import dataclass

from plagls.analysis.language_detection import detect_language
from plagls.analysis.segmentation import TokenSequence
from plagls.config import Settings
from plagls.detection.baselines.zechner_intrinsic.outlier_rule import OutlierRule
from plagls.detection.detector import CostClass, Detection, Query
from plagls.detection.style_report import StyleReport
from plagls.detection.stylometry.segmentation import SegmentRule
from plagls.parsing.document import MaskedText

# With fewer tokens, the next sentence could change the detected language.
_MIN_LANGUAGE_NOTICE_TOKENS = 200
_NOT_ENGLISH_NOTICE = "style was not judged: plagls can judge the style of English prose only"


@dataclass(frozen=True)
class StyleDetector:
    settings: Settings
    name = "style"
    cost = CostClass.DEFERRED
    uses_index = False

    def create_session(self) -> StyleSession:
        return StyleSession(self.settings)


class StyleSession:
    """Caches work between versions of one document. Results depend on the current text only."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        is_baseline = settings.style == "outliers"
        self._rule = OutlierRule(settings.outliers) if is_baseline else SegmentRule()

    def detect(self, query: Query) -> Detection:
        report = self.analyze_style(query.get_masked_text(), query.tokens)
        notices = [report.notice] if report.notice else []
        return Detection(findings=report.findings, notices=notices)

    def analyze_style(self, text: MaskedText, tokens: TokenSequence) -> StyleReport:
        if self._settings.style == "off" or not len(tokens):
            return StyleReport()
        if detect_language(tokens.hashes) == "en":
            return self._rule.analyze_style(text, tokens, self._settings.sensitivity)
        if len(tokens) < _MIN_LANGUAGE_NOTICE_TOKENS:
            return StyleReport()
        return StyleReport(notice=_NOT_ENGLISH_NOTICE)
