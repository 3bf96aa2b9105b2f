import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from plagls.cli import main


@pytest.fixture
def run_cli(samples, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("COLUMNS", "80")
    Path("original.txt").write_text(samples.report, encoding="utf-8")
    Path("a&b.txt").write_text(samples.insert_passage(samples.column), encoding="utf-8")
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def test_the_terminal_shows_the_curve_the_threshold_and_the_passage(run_cli):
    status, stdout, _ = run_cli("style", "a&b.txt")
    assert status == 0
    for part in ("threshold 2.0", "█", "╌", "─^^^", "From line 9 to line 11", "1 passage stands"):
        assert part in stdout
    assert max(map(len, stdout.splitlines())) <= 80


def test_single_author_text_has_curve_and_no_passage(run_cli):
    _, stdout, _ = run_cli("style", "original.txt")
    assert "█" in stdout
    assert "^" not in stdout
    assert stdout.endswith("No passage stands out.\n")


@pytest.mark.parametrize(("style", "sign"), [("segments", -1), ("outliers", 1)])
def test_the_svg_shades_where_the_curve_crosses_the_threshold(run_cli, style, sign):
    options = "--format", "svg", "--style", style, "--sensitivity", "high"
    image = ElementTree.fromstring(run_cli("style", "a&b.txt", *options)[1])
    assert image.find("{*}title").text.startswith("a&b.txt")
    shaded = image.find("{*}rect[@class='flagged']")
    left, width = float(shaded.get("x")), float(shaded.get("width"))
    threshold_y = float(image.find("{*}path[@class='threshold']").get("d").split()[1].split("H")[0])
    points = [map(float, p.split(",")) for p in image.find("{*}polyline").get("points").split()]
    y_values = [y for x, y in points if left + 2 < x < left + width - 2]
    assert min((y - threshold_y) * sign for y in y_values) > 0


def test_error_names_cause_when_there_is_no_curve(run_cli):
    Path("short.txt").write_text("The marsh is wide.")
    for arguments, cause in (
        (["short.txt"], "200 words"),
        (["absent.txt"], "absent.txt"),
        (["original.txt", "--style", "off"], "--style segments"),
    ):
        status, stdout, stderr = run_cli("style", *arguments)
        assert (status, stdout) == (2, "")
        assert cause in stderr


def test_check_reports_a_shift_by_default_and_does_not_fail(run_cli, samples):
    status, stdout, _ = run_cli("check", "a&b.txt", "--format", "json")
    (document,) = json.loads(stdout)["documents"]
    assert (status, document["similarity"]) == (0, 0)
    assert [(f["code"], f["text"]) for f in document["findings"]] == [
        ("style-shift", samples.column)
    ]
