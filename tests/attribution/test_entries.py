"""An entry that a quick fix adds has all the publication data of the source's catalog entry."""

import json

import pytest

from plagls.bibliography.formatter import WorkFormatter
from plagls.bibliography.resolver import Catalog
from plagls.core.findings import Source
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span

COMMON_FIELDS = "author = {Ames, Ada}, title = {Tides}, year = 2019"
BIBTEX_ARTICLE = (
    f"@article{{ames, {COMMON_FIELDS}, journal = {{Sea \\& Shore}}, volume = 12, number = 3,"
    " pages = {100--140}, doi = {10.1000/sea_1}}"
)
CSL_ARTICLE = {
    "id": "ames",
    "type": "article-journal",
    "author": [{"family": "Ames", "given": "Ada"}],
    "title": "Tides",
    "issued": {"date-parts": [[2019]]},
    "container-title": "Sea & Shore",
    "volume": 12,
    "issue": "3",
    "page": "100-140",
    "DOI": "10.1000/sea_1",
}
ARTICLE_ENTRY = "Tides. Sea & Shore, 12(3), 100–140. https://doi.org/10.1000/sea_1"


@pytest.fixture
def resolve_metadata(tmp_path):
    def write_and_resolve(text):
        path = tmp_path / ("works.json" if text.startswith("[") else "works.bib")
        path.write_text(text, encoding="utf-8")
        return Catalog([path]).resolve_metadata(tmp_path / "ames.pdf", DocumentMetadata())

    return write_and_resolve


def create_formatter(metadata, syntax_name="text"):
    return WorkFormatter(Source("ames.pdf", Span(0, 0), "", metadata=metadata), syntax_name, '""')


@pytest.mark.parametrize(
    ("catalog", "expected_ending"),
    [
        (BIBTEX_ARTICLE, ARTICLE_ENTRY),
        (json.dumps([CSL_ARTICLE]), ARTICLE_ENTRY),
        (f"@book{{ames, {COMMON_FIELDS}, publisher = {{Example Press}}}}", "Tides. Example Press."),
        (
            f"@incollection{{ames, {COMMON_FIELDS}, booktitle = {{Seas}}, pages = {{1-9}},"
            " publisher = {Example Press}}",
            "Tides. In Seas, 1–9. Example Press.",
        ),
    ],
)
def test_entry_has_the_publication_data(resolve_metadata, catalog, expected_ending):
    metadata = resolve_metadata(catalog)
    formatter = create_formatter(metadata)
    assert formatter.format_entry(is_year_first=True) == f"Ames, A. (2019). {expected_ending}"
    assert resolve_metadata(formatter.format_bibtex("ames")) == metadata


def test_journal_is_in_italics_and_its_article_is_not(resolve_metadata):
    entry = create_formatter(resolve_metadata(BIBTEX_ARTICLE), "latex").format_entry(False)
    assert entry.startswith(r"Ames, A. Tides. \emph{Sea \& Shore}, 12(3), 100–140. 2019.")


def test_unexpected_type_of_a_csl_field_does_not_reject_the_entry(resolve_metadata):
    item = CSL_ARTICLE | {"container-title": ["Seas"], "volume": None, "page": 1.5}
    metadata = resolve_metadata(json.dumps([item]))
    assert (metadata.year, metadata.publication.container) == ("2019", "Seas")
