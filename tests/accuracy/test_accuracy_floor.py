"""Recall floors and false-positive ceilings on fixtures/accuracy, through the command line."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import pytest

FIXTURE_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "accuracy"
LABEL_PATTERN = re.compile(r"<(\w+)>(.*?)</\1>", re.DOTALL)

# Fractions of characters. fixtures/accuracy/README.md has the measured values.
MIN_RECALL = {"copied": 0.99, "edited": 0.98, "reworded": 0.95, "obfuscated": 0.99}
MAX_FALSE_POSITIVE_RATE = 0.005
MAX_INTERLEAVED_FALSE_POSITIVE_RATE = 0.005
MIN_PLANTED_PAIR_SIMILARITY = 0.55


@dataclass(frozen=True)
class CheckedDraft:
    """Character offsets in one draft, after its label tags are removed."""

    offsets_by_label: dict[str, set[int]]
    flagged_offsets: set[int]
    correct_source_offsets: set[int]  # flagged, and attributed to the source on the draft's topic


def run_json_command(working_directory, *arguments):
    command = [sys.executable, "-m", "plagls", *arguments, "--format", "json", "--style", "off"]
    command += ["--references", FIXTURE_DIRECTORY / "sources"]
    process = subprocess.run(command, cwd=working_directory, capture_output=True)
    assert process.returncode in (0, 1) and process.stdout, process.stderr.decode()
    report = json.loads(process.stdout)
    assert report["skipped"] == []
    return report


def parse_labels(labelled_text):
    """Return the text without tags, and each label's offsets; untagged text is "original"."""
    parts = LABEL_PATTERN.split(labelled_text)  # untagged, label, tagged, untagged, ...
    fragments = [("original", parts[0])]
    for label, tagged, untagged in batched(parts[1:], 3, strict=True):
        fragments += [(label, tagged), ("original", untagged)]
    text, offsets_by_label = "", {}
    for label, fragment in fragments:
        offsets = range(len(text), len(text) + len(fragment))
        offsets_by_label.setdefault(label, set()).update(offsets)
        text += fragment
    return text, offsets_by_label


def get_offsets(findings):
    return {offset for finding in findings for offset in range(finding["start"], finding["end"])}


def check_drafts(directory, labelled_texts):
    """Check each text in `labelled_texts`, a mapping from file name to labelled text."""
    labels_by_name = {}
    for name, labelled_text in labelled_texts.items():
        text, labels_by_name[name] = parse_labels(labelled_text)
        (directory / name).write_bytes(text.encode())

    checked_drafts = []
    for document in run_json_command(directory, "check", *labels_by_name)["documents"]:
        name = Path(document["path"]).name
        warnings = [finding for finding in document["findings"] if finding["severity"] == "warning"]
        correct = [
            finding for finding in warnings if name.endswith(Path(finding["source"]["path"]).name)
        ]
        checked_drafts.append(
            CheckedDraft(labels_by_name[name], get_offsets(warnings), get_offsets(correct))
        )
    assert len(checked_drafts) == len(labels_by_name)
    return checked_drafts


def read_texts(directory_name):
    paths = (FIXTURE_DIRECTORY / directory_name).glob("*.txt")
    return {path.name: path.read_text("utf-8") for path in paths}


@pytest.fixture(scope="module")
def single_passage_drafts(tmp_path_factory):
    """One draft per passage, so that a match cannot extend from one passage over the next."""
    honest_texts = read_texts("honest")
    labelled_texts = {}
    for name, draft in read_texts("drafts").items():
        for label in MIN_RECALL:
            other_passages = rf"<(?!{label}>)(\w+)>.*?</\1>"
            body = re.sub(other_passages, "", draft, flags=re.DOTALL)
            labelled_texts[f"{label}-{name}"] = f"{honest_texts[name]}\n{body}"
    return check_drafts(tmp_path_factory.mktemp("drafts"), labelled_texts)


def compute_false_positive_rate(drafts):
    flagged_count = sum(
        len(draft.offsets_by_label["original"] & draft.flagged_offsets) for draft in drafts
    )
    return flagged_count / sum(len(draft.offsets_by_label["original"]) for draft in drafts)


@pytest.mark.parametrize("label", MIN_RECALL)
def test_recall_with_the_correct_source(single_passage_drafts, label):
    drafts = [draft for draft in single_passage_drafts if label in draft.offsets_by_label]
    assert len(drafts) == 4
    detected_count = sum(
        len(draft.offsets_by_label[label] & draft.correct_source_offsets) for draft in drafts
    )
    recall = detected_count / sum(len(draft.offsets_by_label[label]) for draft in drafts)
    assert recall >= MIN_RECALL[label]


def test_false_positive_rate_around_one_passage(single_passage_drafts):
    assert compute_false_positive_rate(single_passage_drafts) <= MAX_FALSE_POSITIVE_RATE


def test_false_positive_rate_between_consecutive_passages(tmp_path):
    drafts = check_drafts(tmp_path, read_texts("drafts"))
    assert compute_false_positive_rate(drafts) <= MAX_INTERLEAVED_FALSE_POSITIVE_RATE


def test_honest_texts_on_the_same_topics_have_no_findings(tmp_path):
    documents = run_json_command(tmp_path, "check", FIXTURE_DIRECTORY / "honest")["documents"]
    assert [document["findings"] for document in documents] == [[], [], [], []]


def test_compare_reports_only_the_planted_pair(tmp_path):
    report = run_json_command(tmp_path, "compare", FIXTURE_DIRECTORY / "class")
    assert len(report["students"]) == 6
    assert [sorted(pair["students"]) for pair in report["pairs"]] == [["student-a", "student-f"]]
    flagged_names = {student["name"] for student in report["students"] if student["similarity"]}
    assert flagged_names == {"student-a", "student-f"}
    assert report["pairs"][0]["similarity"] >= MIN_PLANTED_PAIR_SIMILARITY
