import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.core.findings import Finding, FindingCode, Severity, Source
from plagls.core.spans import Span
from plagls.evaluation.metrics import Case, compute_score
from plagls.evaluation.pan import convert_to_cases, format_detections_xml, read_annotations


def build_xml(*features, name="plagiarism", document="a.txt"):
    """Each feature is an offset, a length and any other attributes."""
    tags = (
        f'<feature name="{name}" this_offset="{offset}" this_length="{length}" {attributes}/>'
        for offset, length, attributes in features
    )
    return f'<document reference="{document}">{"".join(tags)}</document>'


def format_source(offset, length, name="s.txt"):
    return f'source_reference="{name}" source_offset="{offset}" source_length="{length}"'


def test_a_case_detected_in_two_fragments_has_granularity_two(run_cli, write_file):
    write_file("truth/a-s.xml", build_xml((100, 100, format_source(0, 100))))
    write_file(
        "found/a-s.xml",
        build_xml((100, 25, format_source(0, 25)), (175, 50, format_source(75, 50))),
    )
    overall = run_cli("evaluate truth found").parse_rows()[-1]
    assert (overall["precision"], overall["recall"]) == ("0.7500", "0.5000")
    assert (overall["granularity"], overall["f1"]) == ("2.0000", "0.6000")
    assert overall["plagdet"] == f"{0.6 / math.log2(3):.4f}"


@pytest.mark.parametrize(
    "wrong_source", [format_source(500, 100), format_source(0, 100, "other.txt")]
)
def test_a_detection_with_the_wrong_source_scores_zero(run_cli, write_file, wrong_source):
    write_file("truth/a-s.xml", build_xml((100, 100, format_source(0, 100))))
    write_file("found/a-s.xml", build_xml((100, 100, wrong_source)))
    assert run_cli("evaluate truth found").parse_rows()[-1]["plagdet"] == "0.0000"


def test_intrinsic_truth_is_scored_by_its_obfuscation_labels(run_cli, write_file):
    write_file(
        "truth/a.xml",
        "\ufeff" + build_xml((0, 50, 'obfuscation="low"'), (90, 50, 'obfuscation="=x"')),
    )
    write_file("found/a.xml", build_xml((0, 50, ""), name="detected-plagiarism"))
    assert run_cli("evaluate truth found --format csv").stdout.splitlines() == [
        "kind,plagdet,precision,recall,granularity,f1,cases,detections",
        "'=x,0.0000,0.0000,0.0000,1.0000,0.0000,1,0",
        "low,1.0000,1.0000,1.0000,1.0000,1.0000,1,1",
        "whole,0.6667,1.0000,0.5000,1.0000,0.6667,2,1",
    ]


def test_unmatched_truth_and_detection_files_are_reported(run_cli, write_file):
    for name in ("truth/a-s.xml", "truth/a-t.xml", "found/a-s.xml", "found/a-u.xml"):
        write_file(name, build_xml((0, 10, format_source(0, 10, name[8]))))
    result = run_cli("evaluate truth found")
    assert "a-t.xml" in result.stderr and "a-u.xml" in result.stderr
    assert (result.parse_rows()[-1]["precision"], result.parse_rows()[-1]["recall"]) == (
        "1.0000",
        "0.5000",
    )


def test_a_search_of_the_whole_directory_is_scored_by_kind(run_cli, write_file, corpus):
    write_file("susp/essay2.txt", Path("src/source0.txt").read_text())
    write_file("found.xml", run_cli("check susp --references src --style off --format pan").stdout)
    rows = {row["kind"]: row for row in run_cli("evaluate truth found.xml").parse_rows()}
    assert float(rows["copied"]["plagdet"]) > 0.99
    assert rows["unlisted-pairs"]["detections"] == "1"


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("<document", "not PAN XML"),
        ("<html/>", "no <document>"),
        ("<document/>", "lacks 'reference'"),
        (build_xml(("x", 1, "")), "'x'"),
        (build_xml((0, -1, "")), "negative"),
        (build_xml((0, 1, ""), document="b.txt"), "nothing in found"),
    ],
)
def test_invalid_detections_are_an_error(run_cli, write_file, content, expected_message):
    write_file("truth/a.xml", build_xml((0, 10, "")))
    write_file("found/b.xml", content)
    result = run_cli("evaluate truth found")
    assert (result.exit_code, result.stdout) == (2, "") and expected_message in result.stderr


def test_detections_are_never_read_as_truth(run_cli, write_file):
    write_file("truth/a.xml", build_xml((0, 10, "")))
    write_file("truth/found/a.xml", build_xml((20, 10, "")))
    assert "is inside" in run_cli("evaluate truth truth/found").stderr


def test_findings_round_trip_through_xml_except_attributed_ones(write_file):
    finding_source = Source('/r/<"é&>.txt', Span(5, 9), "text")
    findings = [
        Finding(FindingCode.COPIED, Span(0, 4), 1, source=finding_source),
        Finding(FindingCode.COPIED, Span(10, 14), 1, Severity.HINT, source=finding_source),
        Finding(FindingCode.STYLE_SHIFT, Span(20, 30), 1, Severity.INFORMATION),
    ]
    write_file("a.xml", format_detections_xml("a.txt", findings))
    expected = [Case("a", Span(0, 4), '<"é&>', Span(5, 9)), Case("a", Span(20, 30))]
    assert list(read_annotations(Path("a.xml"))[0].cases) == expected
    assert convert_to_cases("a.txt", findings) == expected


spans = st.builds(
    lambda start, length: Span(start, start + length), st.integers(0, 40), st.integers(1, 20)
)
cases = st.sets(
    st.builds(Case, st.sampled_from("ab"), spans, st.sampled_from("st"), spans),
    min_size=1,
    max_size=6,
)


@settings(derandomize=True, deadline=None, database=None)
@given(cases, cases)
def test_the_metrics_equal_their_definition_over_sets_of_characters(truth, detections):
    def get_characters(case):
        return {(case.document, index) for index in range(*case.span)}, {
            (case.source, index) for index in range(*case.source_span)
        }

    def compute_mean_coverage(targets, others):
        total = 0
        for document_chars, source_chars in map(get_characters, targets):
            overlapping = [
                a | b
                for a, b in map(get_characters, others)
                if a & document_chars and b & source_chars
            ]
            total += len((document_chars | source_chars) & set().union(*overlapping)) / len(
                document_chars | source_chars
            )
        return total / len(targets)

    expected = compute_mean_coverage(detections, truth), compute_mean_coverage(truth, detections)
    assert compute_score(truth, detections)[:2] == pytest.approx(expected)
