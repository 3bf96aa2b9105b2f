import os
from pathlib import Path

import pytest


@pytest.mark.parametrize("method", ["pairs", "clusters", "chunks"])
def test_every_method_aligns_the_pairs(run_cli, corpus, method):
    assert run_cli(f"align pairs src susp out --method {method}") == (0, "", "")
    rows = {row["kind"]: row for row in run_cli("evaluate truth out").parse_rows()}
    assert float(rows["copied"]["plagdet"]) > 0.85 and float(rows["changed"]["plagdet"]) > 0.8
    assert rows["honest"]["detections"] == "0"
    assert len(list(Path("out").iterdir())) == 3


def test_parallel_output_equals_serial_output(run_cli, write_file, generate_sentences, monkeypatch):
    write_file("susp/essay.txt", " ".join(generate_sentences(7, 6) + generate_sentences(150, 6)))
    for index in range(200):
        write_file(f"src/{index}.txt", " ".join(generate_sentences(index, 6)))
    write_file("pairs", "".join(f"essay.txt {index}.txt\n" for index in range(200)))
    outputs = {}
    for count in (1, 2):
        monkeypatch.setattr(os, "process_cpu_count", lambda count=count: count)
        run_cli(f"align pairs src susp out{count} --method chunks")
        outputs[count] = {path.name: path.read_text() for path in Path(f"out{count}").iterdir()}
    assert outputs[1] == outputs[2]
    detected = {name for name, xml in outputs[2].items() if "feature" in xml}
    assert detected == {"essay-7.xml", "essay-150.xml"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pairs_file_may_have_a_bom_crlf_and_spaces_in_names(run_cli, corpus, encoding):
    Path("susp/essay0.txt").rename("susp/my essay.txt")
    pairs_text = "my essay.txt\tsource0.txt\r\n\r\n essay1.txt  source1.txt \r\n"
    Path("pairs").write_bytes(pairs_text.encode(encoding))
    assert run_cli("align pairs src susp out").exit_code == 0
    assert "detected-plagiarism" in Path("out/my essay-source0.xml").read_text()


def test_a_missing_file_is_reported_and_the_rest_are_aligned(run_cli, corpus):
    run_cli("align pairs src susp out")
    Path("src/source1.txt").unlink()
    result = run_cli("align pairs src susp out")
    assert (
        result.exit_code == 2 and "source1.txt" in result.stderr and "1 of 3 pairs" in result.stderr
    )
    assert sorted(p.stem for p in Path("out").iterdir()) == ["essay0-source0", "essay2-source2"]


def test_truth_is_never_overwritten(run_cli, corpus):
    truth = Path("truth/copied/essay0-source0.xml")
    before = truth.read_bytes()
    assert "is a truth file" in run_cli("align pairs src susp truth/copied").stderr
    assert truth.read_bytes() == before


@pytest.mark.parametrize(
    ("pairs_text", "expected_message"),
    [
        ("\n", "lists no pairs"),
        ("a.txt b.txt\na.txt\n", "line 2"),
        ("a.txt b.txt\na.md b.txt\n", "also written to a-b.xml"),
    ],
)
def test_an_invalid_pairs_file_is_an_error(
    run_cli, write_file, corpus, pairs_text, expected_message
):
    write_file("pairs", pairs_text)
    result = run_cli("align pairs src susp out")
    assert result.exit_code == 2 and expected_message in result.stderr
