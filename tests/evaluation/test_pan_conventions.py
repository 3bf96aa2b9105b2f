"""`align` fits its output to PAN's labels, unless it gets --no-pan-conventions."""

from pathlib import Path
from xml.etree import ElementTree

from engine.passages import BEES, COAST, ESTUARIES, MUDFLATS, TIDES


def align_text(run_cli, write_file, text, options=""):
    """Return the text of each detection in `text`."""
    write_file("susp/essay.txt", text)
    write_file("src/coast.txt", f"{COAST} {BEES}")
    write_file("pairs", "essay.txt coast.txt\n")
    assert run_cli(f"align pairs src susp out {options}").exit_code == 0
    return [
        text[int(feature.get("this_offset")) :][: int(feature.get("this_length"))]
        for feature in ElementTree.parse(Path("out/essay-coast.xml")).getroot()
    ]


def test_a_short_passage_is_written_only_without_the_conventions(run_cli, write_file):
    assert align_text(run_cli, write_file, MUDFLATS) == []
    assert align_text(run_cli, write_file, MUDFLATS, "--no-pan-conventions") == [MUDFLATS]


def test_passages_are_merged_across_a_gap_only_with_the_conventions(run_cli, write_file):
    text = f"{TIDES} I doubt it. {ESTUARIES}"
    assert align_text(run_cli, write_file, text) == [text]
    assert align_text(run_cli, write_file, text, "--no-pan-conventions") == [TIDES, ESTUARIES]
