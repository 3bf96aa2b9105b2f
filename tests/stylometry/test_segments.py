import pickle
import random
import re
import textwrap
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.spans import Span
from plagls.detection.stylometry import segmentation
from plagls.detection.stylometry.detector import StyleSession
from plagls.detection.stylometry.model import compute_window_features, load_model
from plagls.detection.stylometry.windows import list_windows
from plagls.parsing.document import MaskedText
from plagls.reports.messages import format_detail

FRENCH = (
    "Le boulanger se lève avant le jour pour pétrir la pâte, et il la laisse reposer dans un "
    "coin tiède de la cuisine. Quand les premiers clients arrivent, le pain est déjà sorti du "
    "four et toute la rue en profite. "
)


def wrap_lines(text):
    return "\n".join(textwrap.fill(line, 72) for line in text.split("\n"))


def generate_report_paragraphs(samples):
    sentences = re.split(r"(?<=\.)\s+", samples.report)
    rng = random.Random(1)
    return [" ".join(rng.sample(sentences, 5)) for _ in range(220)]


@pytest.mark.parametrize("sensitivity", ["low", "normal", "high"])
def test_single_author_text_has_no_finding(samples, sensitivity):
    report = samples.analyze_style(samples.report, sensitivity=sensitivity)
    assert (report.findings, report.notice) == ([], "")
    assert report.curve.values.max() < report.curve.threshold


@pytest.mark.parametrize("paragraph_index", [0, 2, 4, 8])
def test_inserted_passage_is_located_exactly(samples, paragraph_index):
    assert samples.get_flagged_words(samples.insert_passage(samples.column, paragraph_index)) == [
        samples.column.split()
    ]


def test_a_passage_inside_a_paragraph_is_found_at_high_sensitivity(samples):
    passage = samples.column.replace("\n\n", " ")
    text = samples.report.replace("At the upper stations", f"{passage} At the upper stations")
    (finding,) = samples.analyze_style(text, sensitivity="high").findings
    overlap = finding.span.get_overlap(
        Span(text.index(passage), text.index(passage) + len(passage))
    )
    assert overlap > 0.7 * max(len(passage), finding.span.end - finding.span.start)


def test_detail_has_measurements_and_disclaimer(samples):
    (finding,) = samples.analyze_style(samples.insert_passage(samples.column)).findings
    assert (finding.code, finding.severity, finding.source) == ("style-shift", "information", None)
    # 17 in 163 words: an 's after a noun is not counted.
    assert "104 contractions in 1,000 words, where the rest has none" in format_detail(finding)
    assert "It lacks key words of the rest: “marsh”, “sediment”" in format_detail(finding)
    assert "a reason to look, not proof" in format_detail(finding)


def analyze_with_model(text, model):
    rule = segmentation.SegmentRule(model)
    return rule.analyze_style(MaskedText.from_plain_text(text), analyze_text(text), "high")


@pytest.mark.parametrize("ignored_input", ["wording", "style"])
def test_detail_omits_what_the_classifier_ignores(samples, ignored_input):
    text = samples.insert_passage(samples.column)
    model = load_model()
    authored = samples.extract_authored_text(text)
    windows = list_windows(authored, 0, authored.chunk_count, 20)
    features = compute_window_features(authored, windows, model.background, model.representation)
    is_ignored = np.repeat(features._fields, [f.shape[1] for f in features]) == ignored_input
    # Fix the ignored inputs at their values for the most likely window.
    fixed_values = np.hstack(features)[model.compute_log_odds(features).argmax()] * is_ignored
    weights = model.classifier.hidden1_weights
    classifier = replace(
        model.classifier,
        hidden1_weights=weights * ~is_ignored[:, None],
        hidden1_bias=model.classifier.hidden1_bias + fixed_values @ weights,
    )
    findings = analyze_with_model(text, replace(model, classifier=classifier)).findings
    detail = format_detail(max(findings, key=lambda finding: finding.score))
    assert ("in 1,000 words" in detail) == (ignored_input == "wording")
    assert ("less common words" in detail) == (ignored_input == "style")


def test_finding_does_not_cover_a_quotation_inside_the_passage(samples):
    first, second = samples.column.split("\n\n")
    quotation = "“" + " ".join(samples.report.split()[:60]) + "”"
    text = samples.insert_passage(f"{first}\n\n{quotation}\n\n{second}")
    assert samples.get_flagged_words(text) == [first.split(), second.split()]


def test_several_short_passages_are_found_at_high_sensitivity(samples):
    first, second = samples.column.split("\n\n")
    text = samples.insert_passage(first, 1) + "\n\n" + second
    assert samples.get_flagged_words(text, sensitivity="high") == [first.split(), second.split()]


def test_text_under_400_words_is_judged(samples):
    passage = samples.column.split("\n\n")[0]
    text = "\n\n".join([*samples.report.split("\n\n")[:3], passage])
    assert len(text.split()) < 400
    assert samples.get_flagged_words(text, sensitivity="high") == [passage.split()]


@pytest.mark.parametrize("style", ["segments", "outliers"])
def test_findings_are_hashable_and_picklable(samples, style):
    text = samples.insert_passage(samples.column)
    findings = samples.analyze_style(text, style=style, sensitivity="high").findings
    assert findings[0].style_evidence is not None
    assert set(pickle.loads(pickle.dumps(findings))) == set(findings)


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("'", "’").replace(". ", ".  "),
        wrap_lines,
        lambda text: wrap_lines(text).replace("\n", "\r\n"),
    ],
)
def test_whitespace_and_quote_variants_do_not_affect_results(samples, reformat):
    text = samples.insert_passage(samples.column)
    expected, actual = samples.analyze_style(text), samples.analyze_style(reformat(text))
    np.testing.assert_array_equal(expected.curve.values, actual.curve.values)
    assert list(map(format_detail, actual.findings)) == list(map(format_detail, expected.findings))


@pytest.mark.parametrize(
    ("name", "add_markup"),
    [
        ("a.md", lambda text: "# Survey\n\n" + text.replace("sediment", "*sediment*")),
        ("a.html", lambda text: "<h1>Survey</h1><p>" + text.replace("\n\n", "</p><p>") + "</p>"),
        ("a.tex", lambda text: "\\section{Survey}\n" + text.replace("creeks", "\\emph{creeks}")),
        ("a.txt", lambda text: "Survey\n\n" + text.replace("\n\nThe edge", "\n\nEdge\n\nThe edge")),
    ],
)
def test_markup_and_headings_do_not_affect_curve(samples, name, add_markup):
    text = samples.insert_passage(samples.column)
    actual = samples.analyze_style(add_markup(text), name)
    np.testing.assert_array_equal(actual.curve.values, samples.analyze_style(text).curve.values)


@pytest.mark.parametrize(
    ("name", "format_passage"),
    [
        ("a.txt", lambda text: f"“{text}”"),
        ("a.md", lambda text: f"> {text}"),
        ("a.md", lambda text: "- " + text.replace(". ", ".\n- ")),
        ("a.txt", lambda text: "• " + text.replace(". ", ".\n• ")),
        ("a.txt", lambda text: "1. " + text.replace(". ", ".\r\n2. ")),
        ("a.md", lambda text: f"| Advice |\n| --- |\n| {text} |"),
        ("a.txt", lambda _: "\n".join(f"oven {n}\t{n * 7}.5\t{n}0\t12." for n in range(40))),
        ("a.txt", lambda _: "Then f(x) = a x + b y, so y = 2 z - k. " * 15),
        ("a.txt", lambda _: FRENCH * 4),
    ],
)
def test_non_authored_text_is_excluded(samples, name, format_passage):
    text = samples.insert_passage(format_passage(samples.column.replace("\n\n", " ")))
    values = samples.analyze_style(text, name).curve.values
    assert values == pytest.approx(samples.analyze_style(samples.report).curve.values, abs=0.1)


def test_bibliography_is_excluded(samples):
    entry = (
        "Placeholder, A. ({}). You and your oven: what I wish I had known about the loaf. Press."
    )
    entries = "\n\n".join(entry.format(year) for year in range(1990, 2002))
    values = samples.analyze_style(f"{samples.report}\n\nReferences\n\n{entries}\n").curve.values
    np.testing.assert_array_equal(values, samples.analyze_style(samples.report).curve.values)


@pytest.mark.parametrize("text", ["", "...", "Bonjour.", "The marsh is wide. " * 45])
def test_short_text_has_empty_report(samples, text):
    report = samples.analyze_style(text)
    assert (report.findings, report.notice, report.curve) == ([], "", None)


@pytest.mark.parametrize("style", ["segments", "outliers"])
def test_another_language_gets_a_notice(samples, style):
    report = samples.analyze_style(FRENCH * 20, style=style)
    assert report.findings == []
    assert "English" in report.notice


def test_style_off_has_no_findings_or_notice(samples):
    assert samples.get_flagged_words(samples.insert_passage(samples.column), style="off") == []
    assert samples.analyze_style(FRENCH * 20, style="off").notice == ""


def test_finding_is_stable_while_typing(samples):
    sentence = " The rods were left in place, so that the survey can be repeated."
    for length in range(0, len(sentence) + 1, 3):
        text = samples.insert_passage(samples.column) + sentence[:length]
        assert samples.get_flagged_words(text) == [samples.column.split()]


def test_edit_rescores_only_nearby_blocks(samples, monkeypatch):
    paragraphs = generate_report_paragraphs(samples)
    session = StyleSession(Settings())
    spy = Mock(wraps=segmentation.compute_window_features)
    monkeypatch.setattr(segmentation, "compute_window_features", spy)
    text = "\n\n".join(paragraphs)
    assert (
        session.analyze_style(MaskedText.from_plain_text(text), analyze_text(text)).findings == []
    )
    block_count = spy.call_count
    text = "\n\n".join([*paragraphs[:30], samples.column, *paragraphs[30:]])
    edited = session.analyze_style(MaskedText.from_plain_text(text), analyze_text(text))
    assert spy.call_count - block_count <= 4 <= block_count / 2
    assert [finding.span.get_text(text) for finding in edited.findings] == [samples.column]
    assert edited.findings == samples.analyze_style(text).findings
    np.testing.assert_array_equal(edited.curve.values, samples.analyze_style(text).curve.values)


def test_a_passage_as_long_as_a_chapter_is_found_whole(samples):
    paragraphs = generate_report_paragraphs(samples)[:80]
    rng = random.Random(1)
    sentences = re.split(r"(?<=[.?!])\s+", samples.column)
    chapter = "\n\n".join(" ".join(rng.sample(sentences, 12)) for _ in range(25))
    text = "\n\n".join([*paragraphs[:40], chapter, *paragraphs[40:]])
    (finding,) = samples.analyze_style(text).findings
    overlap = finding.span.get_overlap(
        Span(text.index(chapter), text.index(chapter) + len(chapter))
    )
    assert overlap > 0.7 * max(len(chapter), finding.span.end - finding.span.start)


FRAGMENTS = [
    "the marsh ",
    "It is. ",
    "\n\n",
    "“",
    "”",
    "- ",
    "of 12 ",
    "é漢",
    "and so? ",
    "\r",
    "I ",
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("style", ["segments", "outliers"])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from([1, 3, 250])), max_size=12))
def test_any_text_gives_ordered_findings_and_a_finite_curve(samples, style, fragments):
    text = "".join(fragment * repeat_count for fragment, repeat_count in fragments)
    report = samples.analyze_style(text, style=style, sensitivity="high")
    edges = [edge for finding in report.findings for edge in finding.span]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    if report.curve is not None:
        assert report.curve.values[~np.isfinite(report.curve.values)].tolist() == []
