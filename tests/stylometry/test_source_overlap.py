import pytest

from plagls import Checker


@pytest.fixture
def check_essay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))

    def get_passages(text, reference):
        """Return the texts of the style shifts, and the count of findings with a source."""
        (tmp_path / "references").mkdir()
        (tmp_path / "references/source.txt").write_text(reference, encoding="utf-8")
        (tmp_path / "essay.txt").write_text(text, encoding="utf-8")
        findings = Checker.for_folders("references").check_file("essay.txt").findings
        passages = [f.span.get_text(text) for f in findings if f.code == "style-shift"]
        return passages, len([finding for finding in findings if finding.source])

    return get_passages


def test_copied_passage_has_no_style_finding(samples, check_essay):
    assert check_essay(samples.insert_passage(samples.column), samples.column) == ([], 1)


@pytest.mark.parametrize("copied_index", [0, 1])
def test_only_the_paragraph_without_a_source_is_flagged(samples, check_essay, copied_index):
    paragraphs = samples.column.split("\n\n")
    reference = " ".join(paragraphs.pop(copied_index).split()[15:50])
    assert check_essay(samples.insert_passage(samples.column), reference) == (paragraphs, 1)


def test_source_in_another_paragraph_does_not_change_the_finding(samples, check_essay):
    reference = samples.report.split("\n\n")[3]
    assert check_essay(samples.insert_passage(samples.column), reference) == ([samples.column], 1)
