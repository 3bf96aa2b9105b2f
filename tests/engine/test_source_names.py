"""The authors and titles of references, from their properties and from a Zotero library."""

import pytest
from lsp.texts import BEES, GLACIERS, TIDES

from plagls import Checker
from plagls.bibliography.names import get_family_name
from plagls.parsing.registry import parse_document


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("García Márquez, Gabriel José", ["García Márquez"]),
        ("van der Berg, Jan Willem", ["van der Berg"]),
        ("Pérez Soto, Ximena Itzel", ["Pérez Soto"]),
        ("Lloyd Webber, Andrew J.", ["Lloyd Webber"]),
        ("Ruiz Soto, Xia Yu; Ames, Ann", ["Ruiz Soto", "Ames"]),
        ("Ames, A., Berg, B. C., & Cole, D.", ["Ames", "Berg", "Cole"]),
        ("Ann Ames, Bo James", ["Ames", "James"]),
        ("Xia Ames, Bo James and Cy Cole", ["Ames", "James", "Cole"]),
        ("Ann Ames, Jan van der Berg", ["Ames", "van der Berg"]),
        ("Ann Ames, Jr.", ["Ames"]),
        ("Greg Guest", ["Guest"]),
        ("Dell, Melissa", ["Dell"]),
        ("Office for National Statistics", None),
        ("Food and Agriculture Organization", None),
        ("Department for Business, Energy and Industrial Strategy", None),
        ("Higher Education Student Agency", None),
        ("OECD", None),
        ("World Bank and United Nations", ["World Bank", "United Nations"]),
        *((junk, []) for junk in ("Guest", "Dell", "Dell PC", "HP", "Guest User", "jsmith")),
        *((junk, []) for junk in ("Microsoft Office User", "Microsoft Office", "Administrator")),
    ],
)
def test_author_field(field, expected):
    page = f'<meta name="author" content="{field}"><p>Text.</p>'
    authors = parse_document("a.html", page.encode()).metadata.authors
    assert list(map(get_family_name, authors)) == ([field] if expected is None else expected)


def get_source_metadata(checker, text):
    [finding] = checker.check_text(text).findings
    assert finding.other_sources == ()
    return finding.source.metadata


def test_zotero_library(course):
    files = {
        "zotero.sqlite": b"SQLite format 3\0",
        "styles/apa.csl": "<style/>",
        "storage/AB12CD34/Ames et al. - 2019 - Tides of the No.txt": TIDES,
        "storage/AB12CD34/.zotero-ft-cache": TIDES,
        "storage/EF56GH78/Full Text.txt": BEES,
        "storage/JK23LM45/van der Berg and Dell - 2020 - Ice.html": f"<p>{GLACIERS}</p>",
        "storage/JK23LM45/site.css": "p {}",
    }
    for name, contents in files.items():
        course.write_file(f"Zotero/{name}", contents)
    checker = Checker.for_folders("Zotero")
    assert checker.skipped == []
    assert get_source_metadata(checker, GLACIERS)[:3] == ("Ice", ("van der Berg,", "Dell,"), "2020")
    assert get_source_metadata(checker, TIDES).authors == ("Ames,", "others")

    course.write_file(
        "library.bib",
        """@book{ames, author={Ames, A. and others}, title={Tides of the North}, year=2019}
        @book{bees, title={Bees}, file={PDF:/other/storage/EF56GH78/Full Text.txt:text/plain}}
        @book{ants, title={Ants}, file={PDF:/other/storage/ZZ56GH78/Full Text.txt:text/plain}}""",
    )
    checker.update()
    assert get_source_metadata(checker, TIDES).citation_key == "ames"
    assert get_source_metadata(checker, BEES).citation_key == "bees"


def test_other_file_names_give_no_author(course):
    course.add_reference("READINGS/Lecture - 2019 - Tides.txt", TIDES)
    assert get_source_metadata(Checker.for_folders("references"), TIDES).authors == ()
