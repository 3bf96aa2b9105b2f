import pytest

from plagls import Checker


def check_with_template(tmp_path, monkeypatch, text, template, style):
    """Return the style-shift findings in `text` without, and then with, `template`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "references").mkdir()
    (tmp_path / "prompt.txt").write_text(template, encoding="utf-8")
    (tmp_path / "essay.txt").write_text(text, encoding="utf-8")
    results = []
    for templates in ([], ["prompt.txt"]):
        checker = Checker.for_folders("references", style=style, templates=templates)
        findings = checker.check_file("essay.txt").findings
        results.append([f.span.get_text(text) for f in findings if f.code == "style-shift"])
    return results


@pytest.mark.parametrize("style", ["segments", "outliers"])
def test_template_text_has_no_style_finding(samples, tmp_path, monkeypatch, style):
    text = samples.insert_passage(samples.column)
    without_template, with_template = check_with_template(
        tmp_path, monkeypatch, text, samples.column, style
    )
    assert len(without_template) == 1
    # The outlier rule also flags the least typical sentences of the text that remains.
    assert not any(passage in samples.column for passage in with_template)
    assert style == "outliers" or with_template == []


@pytest.mark.parametrize("sentence_range", [slice(3), slice(-3, None)])
def test_style_finding_is_trimmed_to_text_outside_template(
    samples, tmp_path, monkeypatch, sentence_range
):
    sentences = samples.column.split(". ")
    template = ". ".join(sentences[sentence_range])
    text = samples.insert_passage(samples.column)
    _, passages = check_with_template(tmp_path, monkeypatch, text, template, "segments")
    assert passages == [samples.column.replace(template, "").removeprefix(".").strip()]


def test_style_finding_outside_template_is_unchanged(samples, tmp_path, monkeypatch):
    text = samples.insert_passage(samples.column)
    template = samples.report.split("\n\n")[0]
    _, passages = check_with_template(tmp_path, monkeypatch, text, template, "segments")
    assert passages == [samples.column]
