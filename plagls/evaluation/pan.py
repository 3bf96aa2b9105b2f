"""PAN's XML for true and detected passages. Offsets count code points."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import NamedTuple
from xml.etree import ElementTree

from plagls.core.errors import PlaglsError
from plagls.core.findings import Finding, Match, Severity
from plagls.core.spans import Span
from plagls.evaluation.metrics import Case
from plagls.reports.escaping import sanitize_prose

_TRUTH_FEATURE_PATTERN = re.compile(rb"""name=["'](?:plagiarism|about)["']""")


class PanAnnotations(NamedTuple):
    """One <document> element of a truth or detections file."""

    path: Path
    reference: str  # the suspicious document's file name
    cases: dict[Case, str]  # maps each case to its kind of obfuscation

    @property
    def document(self) -> str:
        return PurePath(self.reference).stem


def format_pair_name(suspicious: str, source: str) -> str:
    return f"{PurePath(suspicious).stem}-{PurePath(source).stem}.xml"


def _is_attributed(finding: Finding | Match) -> bool:
    return isinstance(finding, Finding) and finding.severity is Severity.HINT


def convert_to_cases(document_name: str, findings: Iterable[Finding | Match]) -> list[Case]:
    """Return the cases that parsing the output of `format_detections_xml` would give."""
    document = PurePath(document_name).stem
    cases = []
    for finding in (finding for finding in findings if not _is_attributed(finding)):
        if (source := finding.source) and source.path:
            cases.append(Case(document, finding.span, PurePath(source.path).stem, source.span))
        else:
            cases.append(Case(document, finding.span))
    return cases


def _sanitize_file_name(path: str) -> str:
    """Return the base name without control characters or surrogates, which XML forbids."""
    return sanitize_prose(PurePath(path).name).encode(errors="replace").decode()


def _format_span_attributes(prefix: str, span: Span) -> dict[str, str]:
    return {f"{prefix}_offset": str(span.start), f"{prefix}_length": str(span.end - span.start)}


def format_detections_xml(document_name: str, findings: Iterable[Finding | Match]) -> str:
    """Return one <document>. Attributed passages are `fair-use` features, which scorers ignore."""
    root = ElementTree.Element("document", reference=_sanitize_file_name(document_name))
    for finding in findings:
        name = "fair-use" if _is_attributed(finding) else "detected-plagiarism"
        attributes = {"name": name, **_format_span_attributes("this", finding.span)}
        if (source := finding.source) and source.path:
            attributes["source_reference"] = _sanitize_file_name(source.path)
            attributes |= _format_span_attributes("source", source.span)
        ElementTree.SubElement(root, "feature", attributes)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def _parse_span(feature: ElementTree.Element, prefix: str) -> Span:
    start, length = (int(feature.attrib[f"{prefix}_{part}"]) for part in ("offset", "length"))
    if min(start, length) < 0:
        raise ValueError(f"{prefix}_offset or {prefix}_length is negative")
    return Span(start, start + length)


def _parse_document_element(path: Path, element: ElementTree.Element) -> PanAnnotations:
    annotations = PanAnnotations(path, element.attrib["reference"], {})
    for feature in element.iter("feature"):
        if not feature.get("name", "").endswith("plagiarism"):
            continue
        case = Case(annotations.document, _parse_span(feature, "this"))
        if source := PurePath(feature.get("source_reference", "")).stem:
            case = case._replace(source=source, source_span=_parse_span(feature, "source"))
        annotations.cases[case] = feature.get("obfuscation") or feature.get("type") or "unlabelled"
    return annotations


def read_annotations(path: Path) -> list[PanAnnotations]:
    """Parse every <document> in the XML file `path`, or in the XML files under that directory."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*.xml")) if not file.name.startswith("."))
        return [annotations for file in files for annotations in read_annotations(file)]
    if not path.exists():
        raise PlaglsError(f"{path} does not exist. Specify a PAN XML file or a directory.")
    try:
        documents = list(ElementTree.parse(path).iter("document"))
        if not documents:
            raise ValueError("it has no <document>")
        return [_parse_document_element(path, element) for element in documents]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        problem = f"an element lacks {error}" if isinstance(error, KeyError) else error
        raise PlaglsError(f"{path} is not PAN XML: {problem}. Correct or remove it.") from None


def is_truth_file(path: Path) -> bool:
    """Return True if `path` is a file of ground-truth labels rather than detections."""
    return path.is_file() and _TRUTH_FEATURE_PATTERN.search(path.read_bytes()) is not None
