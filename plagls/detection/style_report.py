"""The output of the style rules: `stylometry` and `baselines.zechner_intrinsic`."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from plagls.core.findings import Finding, FindingCode, Severity
from plagls.core.spans import Span
from plagls.core.style_evidence import StyleEvidence


@dataclass(frozen=True, slots=True, eq=False)
class StyleCurve:
    """One value for each analyzed character range, in document order."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    values: NDArray[np.float64]
    threshold: float
    label: str  # the quantity in `values`
    is_flagged_below_threshold: bool = False


@dataclass(frozen=True, slots=True)
class StyleReport:
    findings: list[Finding] = field(default_factory=list)
    notice: str = ""  # why the text was not analyzed, if the user should be notified
    curve: StyleCurve | None = None  # None if the text was not analyzed, e.g. it is too short


def create_style_finding(span: Span, score: float, evidence: StyleEvidence) -> Finding:
    return Finding(
        FindingCode.STYLE_SHIFT,
        span,
        round(score, 2),
        Severity.INFORMATION,
        style_evidence=evidence,
    )
