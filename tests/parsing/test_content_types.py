"""Word 97-2003 files, subtitles, and files whose extension contradicts their content."""

from pathlib import Path

import pytest

from plagls.core.errors import SkippedFile
from plagls.parsing import batch

DOC = (Path(__file__).parent / "data" / "ferry.doc").read_bytes()  # saved by LibreOffice
FORMATTED_DOC = (Path(__file__).parent / "data" / "harbour.doc").read_bytes()  # likewise
SENTENCE = "The ferry left at dawn."
RTF = rb"{\rtf1 The ferry left at dawn.}"
VTT = b"""WEBVTT\n\nNOTE a comment\n\nintro\n00:01.000 --> 00:02.000 align:start
<v Ann>The ferry\n\n00:02.000 --> 00:03.000\nThe ferry\nleft <00:02.500>at dawn.\n"""
SRT = b"""1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>The ferry</i>\r\n\r
2\r\n00:00:02,000 --> 00:00:03,000\r\nleft at dawn.\r\n"""


def parse_content(name, data):
    return batch.parse_batch([(name, data)])[0]


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.vtt", VTT), ("a.srt", SRT), ("a.doc", RTF), ("b.doc", f"<html><p>{SENTENCE}".encode())],
)
def test_only_the_prose_is_read(name, data):
    assert parse_content(name, data).text.masked.strip() == SENTENCE


def test_doc_has_field_results_and_footnotes():
    assert " ".join(parse_content("a.doc", DOC).text.masked.split()) == (
        "The ferry left at dawn, and the café was shut.¹ See the timetable for more. "
        "Second paragraph ends here. ¹ Harbour records, page nine."
    )


def test_a_binary_file_named_as_text_is_parsed_in_a_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_parse_text_file", lambda *_: pytest.fail("parsed in process"))
    (tmp_path / "a.txt").write_bytes(DOC)
    assert "timetable" in parse_content("a.txt", tmp_path / "a.txt").text.masked


@pytest.mark.parametrize(
    ("data", "reason"),
    [(DOC[:2000], "damaged"), (b'<html><form><input type="password">', "sign-in page")],
    ids=["truncated", "sign-in"],
)
def test_an_unreadable_doc_is_skipped_with_its_reason(data, reason):
    result = parse_content("a.doc", data)
    assert isinstance(result, SkippedFile)
    assert reason in result.reason


def test_doc_leaves_out_hidden_and_deleted_text():
    document = parse_content("a.doc", FORMATTED_DOC)
    assert " ".join(document.text.masked.replace("\u2060", "").split()) == (
        "The harbour opened in spring at last. Shaded heading Dark cell"
    )
    hidden = [a for a in document.text.annotations if a.kind == "hidden"]
    assert [(document.text.raw[a.start : a.end], a.label) for a in hidden] == [
        ("white", "color"),
        ("vanished", "formatting"),
        ("tiny", "tiny"),
        ("styled", "color"),
    ]


def test_only_a_doc_with_a_picture_has_a_notice():
    assert not parse_content("a.doc", DOC).notice
    assert "pictures" in parse_content("a.doc", FORMATTED_DOC).notice
