"""What the grading view shows for one file. It never contains another student's name or text."""

from collections.abc import Sequence

from plagls.archive.columns import JsonObject
from plagls.archive.models import Document, StudentScore, Submission
from plagls.core.formatting import format_percent
from plagls.web.config import MAX_DOCUMENT_BYTES

DOWNLOAD_FAILED_REASON = "it could not be downloaded from the LMS"
TOO_LARGE_REASON = f"larger than {MAX_DOCUMENT_BYTES // 10**6} MB; save its text in a smaller file"
PENDING_REPORT = {"processingProgress": "Pending", "priority": 0}

_ERROR_CODES = {DOWNLOAD_FAILED_REASON: "DOWNLOAD_FAILED", TOO_LARGE_REASON: "ASSET_TOO_LARGE"}
_ATTENTION_PRIORITY = 1  # the lowest that Canvas shows as "Needs attention"
# A finding is evidence and not a verdict, so neither colour is red or green.
_NEUTRAL_COLOR = "#6B7280"
_ATTENTION_COLOR = "#B45309"
_MAX_COMMENT_CHARS = 1000
_SUPERSEDED_REPORT = {
    "processingProgress": "NotProcessed",
    "priority": 0,
    "comment": "A later attempt replaced this one. Only the last attempt is compared.",
}


def build_report(
    submission: Submission | None,
    score: StudentScore | None,
    asset_id: str,
    *,
    has_comparison_failed: bool,
) -> JsonObject:
    """Return the fields of the report on `asset_id` that depend on its result."""
    if submission is None:
        return PENDING_REPORT
    if not submission.is_current:
        return _SUPERSEDED_REPORT
    # A zip has one document for each member.
    documents = [d for d in submission.documents if d.external_id == asset_id]
    if score is None:
        failure = _build_failure("The comparison failed on the plagls server.")
        return failure if has_comparison_failed else PENDING_REPORT
    checked = [d for d in documents if d.check_result.get("word_count")]
    if checked:
        return _build_result(checked, score, is_whole=len(checked) == len(documents))
    reason = next((d.skip_reason for d in documents if d.skip_reason), "")
    is_empty = not reason or not any(d.byte_count for d in documents)
    code = _ERROR_CODES.get(reason, "ASSET_TOO_SMALL" if is_empty else "UNSUPPORTED_ASSET_TYPE")
    return _build_failure(f"Not checked: {reason or 'it contains no words'}") | {"errorCode": code}


def _build_failure(comment: str) -> JsonObject:
    return {
        "processingProgress": "Failed",
        "priority": _ATTENTION_PRIORITY,
        "comment": comment[:_MAX_COMMENT_CHARS],
    }


def _build_result(
    documents: Sequence[Document], score: StudentScore, *, is_whole: bool
) -> JsonObject:
    results = [document.check_result for document in documents]
    word_count = sum(result["word_count"] for result in results)
    similarity = sum(result["similarity"] * result["word_count"] for result in results) / word_count
    is_complete = is_whole and all(r["is_complete"] and not r["notices"] for r in results)
    # A warning such as hidden text adds nothing to any file's similarity.
    has_warnings = score.warning_count > 0 and (similarity > 0 or score.similarity == 0)
    description = "Has passages to review." if has_warnings else "No warnings."
    if not is_complete:
        description = "Only partly checked; the report says why."
    needs_attention = has_warnings or not is_complete
    return {
        "processingProgress": "Processed",
        "result": format_percent(similarity) + ("" if is_complete else " (partial)"),
        "priority": _ATTENTION_PRIORITY if needs_attention else 0,
        "indicationColor": _ATTENTION_COLOR if needs_attention else _NEUTRAL_COLOR,
        "indicationAlt": description,
        "comment": f"{description} A match is evidence to read, not a verdict.",
    }
