import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls import Checker
from plagls.bibliography.resolver import Catalog, is_catalog_file
from plagls.core.authors import Author
from plagls.core.metadata import DocumentMetadata

EMBEDDED_METADATA = DocumentMetadata(title="Scan 4")
STUDENT = Author.from_name("Student A")
TIDES_METADATA = DocumentMetadata(
    "Tides & the Moon", ("Müller, Ada", "van der Berg, Bo"), "2019", "muller2019"
)
BIBTEX = r"""
@string{moon = "Tides \& the {Moon}"}
@Article{muller2019,
  Author = {M{\"u}ller, Ada and Bo van der Berg},
  title = moon,
  date = {2019-04-01},
  file = {FILE},
}
"""
CSL_ITEM = {
    "id": "muller2019",
    "title": "Tides & the <i>Moon</i>",
    "author": [
        {"family": "Müller", "given": "Ada"},
        {"family": "Berg", "given": "Bo", "non-dropping-particle": "van der"},
    ],
    "issued": {"date-parts": [[2019, 4]]},
}


@pytest.fixture
def load_catalog(tmp_path):
    def write_and_load(text, file_name="works.bib", encoding="utf-8"):
        (tmp_path / file_name).write_bytes(text.encode(encoding))
        return Catalog([tmp_path / file_name])

    return write_and_load


def test_catalog_file_is_recognized_by_extension():
    assert [is_catalog_file(file_name) for file_name in ("a.BIB", "a.json", "a.txt")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "field",
    [
        "week_3.pdf",
        r":week\_3.pdf:PDF",
        "Snapshot:files/1/page.html:text/html;Full Text:files/2/week_3.pdf:application/pdf",
        r"Full Text:C\:\\Users\\someone\\Zotero\\week_3.pdf:application/pdf",
        r":C$\backslash$:/Users/someone/week{\_}3.pdf:pdf",
    ],
)
def test_entry_is_resolved_by_file_field(load_catalog, tmp_path, field):
    catalog = load_catalog(BIBTEX.replace("FILE", field))
    assert (
        catalog.resolve_metadata(tmp_path / "week_3.pdf", EMBEDDED_METADATA),
        catalog.skipped,
    ) == (TIDES_METADATA, [])


@pytest.mark.parametrize(
    ("text", "file_name"),
    [(BIBTEX, "works.bib"), (json.dumps([CSL_ITEM], ensure_ascii=False), "works.json")],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_entry_is_resolved_by_key_or_title(load_catalog, tmp_path, text, file_name, encoding):
    catalog = load_catalog(text.replace("\n", "\r\n"), file_name, encoding)
    assert (
        catalog.resolve_metadata(tmp_path / "Muller2019.pdf", EMBEDDED_METADATA) == TIDES_METADATA
    )
    assert (
        catalog.resolve_metadata(tmp_path / "a.pdf", DocumentMetadata("TIDES & THE MOON"))
        == TIDES_METADATA
    )
    assert (
        catalog.resolve_metadata(tmp_path / "tides-the-moon.pdf", EMBEDDED_METADATA)
        == TIDES_METADATA
    )


def test_ambiguous_or_mismatched_entry_is_not_used(load_catalog, tmp_path):
    (tmp_path / "one").mkdir()
    (tmp_path / "one/a.pdf").touch()
    catalog = load_catalog(
        BIBTEX.replace("FILE", "one/a.pdf")
        + "@book{x, title={Introduction}, year=2001, file={x/same.pdf}}\n"
        + "@book{y, title={On Winds Aloft}, year=2002, file={y/same.pdf}}\n"
        + "@book{z, title={On Winds Aloft}, year=2003}\n"
    )
    for file_name, embedded_metadata in [
        ("muller2020.pdf", EMBEDDED_METADATA),
        ("two/a.pdf", EMBEDDED_METADATA),
        ("same.pdf", EMBEDDED_METADATA),
        ("b.pdf", DocumentMetadata("Introduction")),
        ("b.pdf", DocumentMetadata("On Winds Aloft")),
        ("b.pdf", DocumentMetadata("Tides & the Moon", ("Cy Cole",))),
        ("b.pdf", DocumentMetadata("Tides & the Moon").with_submitter(STUDENT)),
    ]:
        assert (
            catalog.resolve_metadata(tmp_path / file_name, embedded_metadata) == embedded_metadata
        )


def test_submission_keeps_submitter_and_url(load_catalog, tmp_path):
    embedded_metadata = DocumentMetadata(url="https://example.org/1").with_submitter(STUDENT)
    metadata = load_catalog(BIBTEX).resolve_metadata(tmp_path / "muller2019.pdf", embedded_metadata)
    assert (metadata.is_submission, metadata.submitted_by, metadata.url) == (
        True,
        STUDENT,
        embedded_metadata.url,
    )


def test_organization_name_is_not_split(load_catalog, tmp_path):
    catalog = load_catalog("@misc{a, author={{Wind and Tide Office}}}")
    assert catalog.resolve_metadata(tmp_path / "a.pdf", EMBEDDED_METADATA).authors == (
        "Wind and Tide Office,",
    )


@pytest.mark.parametrize(
    ("text", "file_name", "expected_reason"),
    [
        ("@book{a,\n title={Open\n" + BIBTEX, "works.bib", "line 1"),
        (json.dumps([{"id": "a", "author": 3}, CSL_ITEM]), "works.json", "entry 1"),
    ],
)
def test_invalid_entry_is_reported_and_others_are_parsed(
    load_catalog, tmp_path, text, file_name, expected_reason
):
    catalog = load_catalog(text, file_name)
    assert expected_reason in catalog.skipped[0].reason
    assert (
        catalog.resolve_metadata(tmp_path / "muller2019.pdf", EMBEDDED_METADATA) == TIDES_METADATA
    )


@pytest.mark.parametrize(
    ("text", "file_name"),
    [
        ("", "a.bib"),
        ("notes", "a.bib"),
        ("{}", "a.json"),
        ("[1,", "a.json"),
        ("[" * 9999, "a.json"),
    ],
    ids=lambda value: value[:8],
)
def test_invalid_catalog_file_is_reported(load_catalog, text, file_name):
    [skipped] = load_catalog(text, file_name).skipped
    assert "export it again" in skipped.reason


@pytest.mark.parametrize(
    ("text", "file_name"), [(BIBTEX, "a.bib"), (json.dumps([CSL_ITEM]), "a.json")]
)
def test_checker_reports_catalog_metadata(tmp_path, text, file_name):
    passage = "The moon drags two bulges of water around the turning planet every single day."
    (tmp_path / file_name).write_text(text, "utf-8")
    (tmp_path / "muller2019.txt").write_text(passage, "utf-8")
    [finding] = Checker.for_folders(tmp_path, style="off").check_text(passage).findings
    assert finding.source.metadata == TIDES_METADATA


FRAGMENTS = ["@book{", "a,", "author=", "title=", "file=", " and ", "@string{", r"\frac", r"\href"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*FRAGMENTS, *'{}",\\#%\n\0é'])).map("".join))
def test_malformed_entry_does_not_affect_valid_entry(tmp_path_factory, noise):
    path = tmp_path_factory.getbasetemp() / "noise.bib"
    path.write_text(f"{BIBTEX}\n@book{{b, author={{{noise}}}, title={{{noise}}}}}", "utf-8")
    assert (
        Catalog([path]).resolve_metadata(path.with_name("muller2019.pdf"), EMBEDDED_METADATA)
        == TIDES_METADATA
    )
