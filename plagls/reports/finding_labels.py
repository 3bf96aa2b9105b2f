"""The short label of a finding, and the class that underlines it in an HTML report."""

from plagls.core.findings import Attribution, Finding, FindingCode, Severity, SourceKind

# By descending priority, for overlapping findings.
UNDERLINE_CLASSES = ("unattributed", "shared", "partial", "hint", "style", "concealed", "dismissed")
KIND_LABELS = {
    SourceKind.READING: "reading",
    SourceKind.CLASSMATE: "classmate",
    SourceKind.EARLIER: "earlier work",
    SourceKind.LATER: "later work",
    SourceKind.OWN: "own work",
}
_ATTRIBUTION_LABELS = {
    Attribution.NONE: "not attributed",
    Attribution.CITED: "cited",
    Attribution.QUOTED: "quoted without a citation",
    Attribution.QUOTED_AND_CITED: "quoted and cited",
}
# A match's label continues with its attribution, or with the kind of its source.
MATCH_LABELS: dict[str, str] = {
    FindingCode.COPIED: "Same wording",
    FindingCode.REWORDED: "Close wording",
    FindingCode.TRANSLATED: "Translated",
}
_OTHER_LABELS: dict[str, str] = {
    FindingCode.HIDDEN_TEXT: "Hidden text",
    FindingCode.STYLE_SHIFT: "Style shift",
    FindingCode.MISQUOTED: "Quotation differs from its source",
    FindingCode.WRONG_CITATION: "Citation does not match",
}


def format_finding_label(finding: Finding) -> str:
    if finding.code in _OTHER_LABELS:
        return _OTHER_LABELS[finding.code]
    if finding.is_reference_list:
        return "Same references"
    if finding.source and _is_student_work(finding):
        return f"{MATCH_LABELS[finding.code]}: {KIND_LABELS[finding.source.kind]}"
    label = f"{MATCH_LABELS[finding.code]}, {_ATTRIBUTION_LABELS[finding.attribution]}"
    if finding.code is FindingCode.COPIED and finding.attribution is Attribution.CITED:
        return f"{label} but not quoted"
    return label


def get_underline_class(finding: Finding) -> str:
    if finding.hidden_text:
        return "concealed"
    if _is_student_work(finding):
        return "shared" if finding.severity is Severity.WARNING else "hint"
    if finding.severity is Severity.WARNING:
        return "unattributed" if finding.attribution is Attribution.NONE else "partial"
    return "style" if finding.code is FindingCode.STYLE_SHIFT else "hint"


def _is_student_work(finding: Finding) -> bool:
    """Return True if the source is a student's work, so that no citation is missing."""
    source = finding.source
    is_reading = source is None or source.kind is SourceKind.READING
    return not is_reading and finding.severity is not Severity.HINT
