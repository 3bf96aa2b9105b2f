import csv
from pathlib import Path

import pytest

STYLE_SWEEP = "sweep --truth truth --suspicious susp"
SEARCH_SWEEP = f"{STYLE_SWEEP} --sources src"
ALIGN_SWEEP = f"{SEARCH_SWEEP} --pairs pairs"


def test_a_row_equals_the_result_of_align_and_evaluate(run_cli, write_file, corpus):
    grid = "chunks.size=100,400 chunks.threshold=0.4,1 chunks.overlap=true"
    rows = run_cli(f"{ALIGN_SWEEP} --method chunks {grid} --csv rows.csv").parse_rows()
    points = [(row["chunks.size"], row["chunks.threshold"]) for row in rows]
    assert points == [("100", "0.4"), ("100", "1"), ("400", "0.4"), ("400", "1")]
    assert list(csv.DictReader(Path("rows.csv").read_text().splitlines())) == rows
    write_file("plagls.toml", 'method = "chunks"\n[chunks]\nsize = 400\noverlap = true\n')
    run_cli("align pairs src susp out")
    plagdet = run_cli("evaluate truth out").parse_rows()[-1]["plagdet"]
    assert rows[2]["plagdet"] == plagdet != rows[0]["plagdet"]


def test_a_search_is_scored_by_kind(run_cli, corpus):
    rows = run_cli(f"{SEARCH_SWEEP} --by-kind method=clusters sensitivity=low,high").parse_rows()
    recall = {(row["sensitivity"], row["kind"]): float(row["recall"]) for row in rows}
    assert recall["low", "copied"] > 0.99 and recall["high", "changed"] > 0.99
    assert recall["low", "changed"] == 0


def test_a_style_sweep_accepts_lists_of_feature_spaces(run_cli, write_file, generate_sentences):
    original, inserted = (
        " ".join(generate_sentences(1, 40)) + " ",
        "And you, my friend: do you know us? " * 12,
    )
    write_file("susp/a.txt", original + inserted + original)
    span_attributes = f'this_offset="{len(original)}" this_length="{len(inserted)}"'
    write_file(
        "truth/a.xml",
        f'<document reference="a.txt"><feature name="plagiarism" {span_attributes}/></document>',
    )
    grid = "outliers.spaces=punctuation,pronouns+punctuation outliers.epsilon=1,50"
    rows = run_cli(f"{STYLE_SWEEP} --style outliers {grid}").parse_rows()
    assert [float(row["recall"]) > 0.8 for row in rows] == [True, False, True, False]


def test_a_sample_is_the_same_for_a_seed(run_cli, corpus):
    outputs = [
        run_cli(f"{ALIGN_SWEEP} method=chunks --sample 1 --seed {seed}").stdout
        for seed in (0, 0, 1)
    ]
    assert outputs[0] == outputs[1] != outputs[2]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("chunks.size", "not of the form KEY=VALUES"),
        ("chunks.width=3", "unknown field `width`"),
        ("method=chunks chunks.size=250,big", "chunks.size=big"),
        ("method=pairs method=chunks", "given twice"),
        ("clusters.k=2,20", "`clusters.k` has no effect"),
        ("method=chunks --sample 0", "--sample is 0; the minimum is 1"),
        (" ".join(f"key{n}=1,2" for n in range(40)), "Split it"),
    ],
)
def test_an_invalid_grid_is_rejected_before_any_output(
    run_cli, corpus, arguments, expected_message
):
    result = run_cli(f"{ALIGN_SWEEP} {arguments} --csv rows.csv")
    assert (
        result.exit_code == 2
        and expected_message in result.stderr
        and not Path("rows.csv").exists()
    )


def test_a_missing_document_stops_the_sweep(run_cli, corpus):
    Path("susp/essay1.txt").unlink()
    result = run_cli(f"{SEARCH_SWEEP} method=chunks")
    assert result.exit_code == 2 and "essay1.txt" in result.stderr
