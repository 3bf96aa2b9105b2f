"""Collection of submissions and their authors from directories and LMS downloads."""

import re
import zipfile
from pathlib import PureWindowsPath

import pytest
from courses.builders import create_zip_bytes, format_moodle_path, write_files, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.core.authors import Author, AuthorId, IdScope, may_be_same_author
from plagls.core.errors import PlaglsError
from plagls.lms.archive_reader import MAX_ARCHIVE_BYTES, MAX_FILE_BYTES
from plagls.lms.export_filenames import (
    normalize_canvas_name,
    normalize_moodle_name,
    parse_export_filenames,
)
from plagls.lms.filenames import sanitize_path
from plagls.lms.submissions import collect_submissions
from plagls.parsing.registry import is_ignored_name

RECEIPT = """Name: Student {0} (s_{1})
Assignment: Essay_1
Date Submitted: Monday, 2 March 2026 10:00:00 o'clock GMT
Current Mark: Needs Marking

Submission Field:
{2}

Comments:
There are no student comments for this assignment.

Files:
\tOriginal filename: essay.txt
"""
NO_TEXT = "There is no student submission text data for this assignment."
ATTEMPT = "Essay_1_s_{}_attempt_2026-03-0{}-10-00-00"

property_test_settings = settings(derandomize=True, max_examples=150, deadline=500, database=None)


@pytest.fixture(params=["zip", "unpacked"])
def collect_download(request, tmp_path):
    """Return a function that collects files from a zip, or from the equivalent directory."""
    write = write_zip if request.param == "zip" else write_files
    return lambda files: collect_submissions(write(tmp_path / "download.zip", files))


def list_authors_and_names(collected):
    """Return (author label, original name) for each submission in `collected`."""
    return [(file.author.label if file.author else "", file.original_name) for file in collected[0]]


def test_moodle_layouts(collect_download):
    files = {
        "Student A_1_assignsubmission_file/part/one_2.txt": "a",
        "Student A_1_assignsubmission_onlinetext/onlinetext.html": "b",
        "Student B_2_assignsubmission_file_/essay.txt": "c",
        "Student C_3_assignsubmission_file_essay.txt": "d",
        "Student C_4_assignsubmission_file_essay.txt": "e",
        "__MACOSX/Student A_1_assignsubmission_file/._one.txt": "",
    }
    assert list_authors_and_names(collect_download(files)) == [
        ("Student A", "part/one_2.txt"),
        ("Student A", "onlinetext.html"),
        ("Student B", "essay.txt"),
        ("Student C [#3]", "essay.txt"),
        ("Student C [#4]", "essay.txt"),
    ]


def test_moodle_groups_are_distinguished_from_hyphenated_names(collect_download):
    names = {"Team-1-Student A": "ours", "Team-1-Student B": "ours", "Team-2-Student C": "other"}
    files, _ = collect_download(
        {format_moodle_path(name, n): text for n, (name, text) in enumerate(names.items())}
    )
    assert [(file.author.label, file.group) for file in files[:2]] == [
        ("Student A", "Team-1"),
        ("Student B", "Team-1"),
    ]
    files, _ = collect_download(
        {format_moodle_path(n, 9): "same" for n in ("First-A One", "First-B Two", "Third")}
    )
    assert {file.group for file in files} == {""}


def test_canvas_layouts(collect_download):
    online_text = (
        "<head>\n<title>E: Student B</title>\n</head>\n<body>\n<h1>E: Student B</h1><p>Mine"
    )
    collected = collect_download(
        {
            "LATE_anon_aB3xZ_70_essay.txt": "a",
            "astudent_LATE_11_71_draft_2_3_final.txt": "b",
            "bstudent_12_text.html": online_text,
            "cstudent_13_link.html": "c",
        }
    )
    assert list_authors_and_names(collected) == [
        ("anon [#aB3xZ]", "essay.txt"),
        ("astudent [11]", "draft_2_3_final.txt"),
        ("bstudent [12]", "text.html"),
    ]
    assert collected[0][2].read_bytes().split() == [b"<head>", b"<p>Mine"]
    assert "a link" in collected[1][0].reason


def test_blackboard_receipts_give_only_names_and_online_text(collect_download):
    collected = collect_download(
        {
            ATTEMPT.format(1, 1) + ".txt": RECEIPT.format("A", 1, NO_TEXT).replace("\n", "\r\n"),
            ATTEMPT.format(1, 1) + "_essay.txt": "first",
            ATTEMPT.format(1, 2) + "_essay.txt": "second",
            ATTEMPT.format(2, 1) + ".txt": RECEIPT.format("B", 2, "<p>Typed.</p>"),
        }
    )
    assert [(file.author.label, file.read_bytes()) for file in collected[0]] == [
        ("Student A [s_1]", b"second"),
        ("Student B [s_2]", b"<p>Typed.</p>"),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["essay_2026_1_a.txt", "essay_2026_2_b.txt", "essay_2026_3_c.txt"],
        ["a_2026_1_essay.txt", "b_2026_2_essay.txt"],
        ["a_1_2_essay.txt", "b.txt", "c.txt"],
        ["essay_a_final_2026-03-01-10-00-00.txt"],
    ],
)
def test_ordinary_names_are_not_parsed_as_lms_names(collect_download, names):
    assert list_authors_and_names(collect_download(dict.fromkeys(names, "text"))) == [
        ("", name) for name in names
    ]


def test_participant_numbers_are_scoped_to_one_download(collect_download):
    files = {f"draft/{format_moodle_path('A', 1)}": "a", f"final/{format_moodle_path('A', 7)}": "b"}
    assert list_authors_and_names(collect_download(files)) == [("A", "essay.txt")] * 2


def test_a_submission_cannot_name_its_own_author(tmp_path):
    record = '{"origin": "", "item": "", "sha256": [], "student": "b"}'
    manifest = f'{{"version": 1, "files": {{"essay.txt": {record}}}}}'
    write_files(tmp_path, {"a/essay.txt": "text", "a/.plagls-sources.json": manifest})
    assert list_authors_and_names(collect_submissions(tmp_path)) == [("", "a/essay.txt")]


def test_submitted_zip_is_expanded(collect_download):
    files = {
        format_moodle_path("A", 1, "all.zip"): create_zip_bytes({"in/essay.txt": "a"}),
        format_moodle_path("B", 2, "b.zip"): "x",
    }
    collected = collect_download(files)
    assert list_authors_and_names(collected) == [("A", "all.zip/in/essay.txt")]
    assert "not a whole zip" in collected[1][0].reason


def test_names_in_utf_8_without_the_flag(tmp_path):
    data = create_zip_bytes({format_moodle_path("Zo??", 1): "text"}).replace(
        b"Zo??", "Zoë".encode()
    )
    (tmp_path / "s.zip").write_bytes(data)
    assert list_authors_and_names(collect_submissions(tmp_path / "s.zip")) == [("Zoë", "essay.txt")]


def test_link_cycle_is_walked_once_and_dangling_link_is_reported(tmp_path):
    write_files(tmp_path, {"a/essay.txt": "a", "a/~$essay.docx": "", ".git/x.txt": ""})
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "gone.txt").symlink_to(tmp_path / "nowhere")
    files, skipped = collect_submissions(tmp_path)
    assert [file.display_path for file in files] == [str(tmp_path / "a/essay.txt")]
    assert [file.path for file in skipped] == [str(tmp_path / "gone.txt")]


def write_zip_with_declared_sizes(path, members):
    """Write each (name, size) of `members` as one byte, with `size` in the central directory."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, size in members:
            archive.writestr(name, "x")
            archive.getinfo(name).file_size = size
    return path


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_duplicate_member_names_are_numbered_and_oversized_members_skipped(tmp_path):
    members = [("a.txt", 1), ("a.txt", 1), ("large.txt", MAX_FILE_BYTES + 1)]
    collected = collect_submissions(write_zip_with_declared_sizes(tmp_path / "s.zip", members))
    assert list_authors_and_names(collected) == [("", "a (2).txt"), ("", "a.txt")]
    assert "larger than" in collected[1][0].reason


def test_oversized_archive_is_an_error(tmp_path):
    file_count = MAX_ARCHIVE_BYTES // MAX_FILE_BYTES + 1
    members = [(f"{index}.txt", MAX_FILE_BYTES) for index in range(file_count)]
    with pytest.raises(PlaglsError, match="unpacks to more"):
        collect_submissions(write_zip_with_declared_sizes(tmp_path / "s.zip", members))


def test_authors_have_scoped_ids(collect_download):
    files, _ = collect_download(
        {"LATE_anon_aB3xZ_70_essay.txt": "a", "astudent_11_71_essay.txt": "b"}
    )
    assert [file.author.id for file in files] == [
        AuthorId(IdScope.ASSIGNMENT, "aB3xZ", files[0].assignment_id, "Canvas"),
        AuthorId(IdScope.ACCOUNT, "11", "", "Canvas"),
    ]


def test_author_is_unchanged_by_a_manifest_round_trip(run_cli, references_directory, tmp_path):
    names = ["Student A", "Student B", "Student B", "Team [C]"]
    files = {format_moodle_path(name, index): "text" for index, name in enumerate(names)}
    export = write_zip(tmp_path / "s.zip", files)
    assert run_cli("import", export).status == 0
    expected = [file.author for file in collect_submissions(export)[0]]
    assert [file.author for file in collect_submissions(references_directory)[0]] == expected
    assert len(set(expected)) == len(names)


def create_participant(name, number, download):
    return Author(name, AuthorId(IdScope.ASSIGNMENT, number, download, "Moodle"))


def create_account(name, key, site_url=""):
    return Author.from_account(name, key, "Canvas", site_url)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (create_participant("A One", "3", "x"), create_participant("A One", "4", "y"), True),
        (create_participant("A One", "3", "x"), create_participant("A One", "4", "x"), False),
        (create_participant("A One", "3", "x"), create_participant("B Two", "3", "y"), False),
        (create_participant("Group 1", "3", "x"), create_participant("Group 1", "3", "y"), False),
        (create_participant("A One", "3", "x"), create_account("onea", "11"), True),
        (create_account("onea", "11"), create_account("twoa", "11", "https://a.example"), True),
        (create_account("onea", "11"), create_account("onea", "12"), False),
        (
            create_account("onea", "11", "https://a.example"),
            create_account("twob", "11", "https://b.example"),
            False,
        ),
        (create_account("onea", "11"), Author.from_account("B Two", "11", "Brightspace"), False),
        (None, None, False),
    ],
)
def test_author_comparison_is_symmetric(first, second, expected):
    assert may_be_same_author(first, second) == may_be_same_author(second, first) == expected


NAME_FRAGMENTS = [
    "_",
    "/",
    "\\",
    "..",
    ".",
    " ",
    "12",
    "LATE",
    "anon",
    "_assignsubmission_",
    "file",
    "C:",
]
NAME_FRAGMENTS += [
    "_attempt_2026-03-01-10-00-00",
    ".txt",
    "text.html",
    "~$",
    "con",
    "\0",
    "\udc80",
    "#",
]
name_strategy = st.lists(st.sampled_from(NAME_FRAGMENTS) | st.text(max_size=4), max_size=12).map(
    "".join
)
full_name_strategy = st.text(
    st.characters(categories=["L"]) | st.sampled_from(" '-,_"), min_size=1, max_size=20
)


@property_test_settings
@given(st.lists(name_strategy | name_strategy.map(lambda name: name * 500), max_size=4))
def test_arbitrary_paths_parse_without_error(paths):
    filenames = parse_export_filenames(paths)
    assert len(filenames) == len(paths)
    for filename in filter(None, filenames):
        assert filename.author.name and filename.original_name, filename


@property_test_settings
@given(
    full_name_strategy,
    st.integers(1, 10**12),
    st.sampled_from(["a.txt", "1_2_3.txt", "x_9_text.html"]),
)
def test_export_filename_round_trip(full_name, user_id, file):
    for lms_name, name, template in [
        ("Moodle", normalize_moodle_name(full_name), "{}_{}_assignsubmission_file_{}"),
        ("Canvas", normalize_canvas_name(full_name), "{}_LATE_{}_77_{}"),
    ]:
        [parsed] = parse_export_filenames([template.format(name, user_id, file)])
        assert (parsed.lms_name, parsed.author.name, parsed.original_name) == (lms_name, name, file)
        assert parsed.author.id.key == str(user_id)


@property_test_settings
@given(st.lists(name_strategy | name_strategy.map(lambda name: name * 50), min_size=1, max_size=4))
def test_sanitized_path_is_relative_valid_and_not_ignored(parts):
    path = sanitize_path(parts)
    assert not PureWindowsPath(path).anchor
    for part in path.split("/"):
        assert 0 < len(part.encode()) < 128 and not is_ignored_name(part)
        assert not re.search(r'(?i)[\0\\:*?"<>|]|[. ]\Z|\Acon(\.|\Z)', part)


@property_test_settings
@given(st.data())
def test_corrupt_zip_is_an_error_or_a_skipped_file(tmp_path_factory, data):
    archive_bytes = bytearray(
        create_zip_bytes(
            {format_moodle_path("A", 1): "text " * 40, format_moodle_path("B", 2): "other " * 40}
        )
    )
    for _ in range(3):
        archive_bytes[data.draw(st.integers(0, len(archive_bytes) - 1))] = data.draw(
            st.integers(0, 255)
        )
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(archive_bytes)
    try:
        files, _ = collect_submissions(path)
    except PlaglsError as error:
        assert "damaged.zip" in str(error)
    else:
        assert {file.read_bytes() for file in files} <= {b"text " * 40, b"other " * 40}
