"""`plagls import`, and the manifest that it writes."""

import io
import tarfile

import pytest
from courses.builders import format_moodle_path, read_visible_files, write_files, write_zip

from plagls.core.authors import Author, AuthorId, IdScope
from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentKind, DocumentMetadata
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, read_import_metadata
from plagls.lms.submissions import collect_submissions

CARTRIDGE = {
    "imsmanifest.xml": """<manifest xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1">
      <organizations><organization>
        <item identifierref="r1"><title>On tides</title></item>
        <item identifierref="r5"><title>Quiz 1</title></item>
      </organization></organizations>
      <resources>
        <resource identifier="r1" type="webcontent" href="web_resources/week%201.txt">
          <file href="web_resources/week%201.txt"/></resource>
        <resource type="webcontent"><file href="wiki_content/neaps.html"/></resource>
        <resource type="webcontent"><file href="../../out.txt"/><file href="gone.txt"/></resource>
        <resource type="associatedcontent/imscc_xmlv1p1/learning-application-resource">
          <file href="g4/essay.html"/><file href="g4/assignment_settings.xml"/></resource>
        <resource identifier="r5" type="imsqti_xmlv1p2"><file href="quiz.xml"/></resource>
        <resource type="imsdt_xmlv1p1"><file href="topic.xml"/></resource>
      </resources></manifest>""",
    "web_resources/week 1.txt": "reading",
    "wiki_content/neaps.html": "page",
    "../../out.txt": "path traversal",
    "g4/essay.html": "prompt",
    "topic.xml": "<topic><title>Forum</title><text>&lt;p&gt;Discuss.</text></topic>",
}


def create_file_element(digest, component, area, context_id, name, item_id=0):
    fields = {"contenthash": digest, "component": component, "filearea": area, "itemid": item_id}
    fields |= {"contextid": context_id, "filepath": "/", "filename": name}
    children = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items())
    return f'<file id="{digest}">{children}</file>'


BACKUP = {
    "moodle_backup.xml": """<moodle_backup><information>
        <original_wwwroot>https://moodle.example</original_wwwroot></information></moodle_backup>""",
    "users.xml": """<users><user id="5">
        <firstname>Student</firstname><lastname>A</lastname></user></users>""",
    "activities/resource_1/resource.xml": """<activity moduleid="1" contextid="11">
        <resource><name>Week 1</name></resource></activity>""",
    "activities/page_2/page.xml": """<activity moduleid="2" contextid="12">
        <page><name>Neaps</name><content>&lt;p&gt;Page.</content></page></activity>""",
    "activities/assign_3/assign.xml": """<activity moduleid="3" contextid="13"><assign>
        <name>Essay</name><intro>Explain.</intro><activity>$@NULL@$</activity><submissions>
        <submission id="8"><userid>5</userid><subplugin><submission_onlinetext>
        <onlinetext>Typed.</onlinetext></submission_onlinetext></subplugin></submission>
        </submissions></assign></activity>""",
    "files.xml": "<files>"
    + create_file_element("aa1", "mod_resource", "content", 11, "tides.txt")
    + create_file_element("da39", "mod_resource", "content", 11, ".")
    + create_file_element("bb2", "mod_resource", "content", 11, "absent.txt")
    + create_file_element(
        "cc3", "assignsubmission_file", "submission_files", 13, "essay.txt", item_id=8
    )
    + create_file_element("dd4", "mod_forum", "attachment", 14, "post.txt")
    + "</files>",
    "files/aa/aa1": "reading",
    "files/cc/cc3": "essay",
    "files/dd/dd4": "post",
}


def write_tar(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def test_import_common_cartridge(run_cli, references_directory, tmp_path):
    result = run_cli("import", write_zip(tmp_path / "tides.imscc", CARTRIDGE))
    files = read_visible_files(references_directory / "tides")
    assert b"<p>Discuss." in files.pop("prompts/Forum.html")
    assert files == {
        "web_resources/week 1.txt": b"reading",
        "wiki_content/neaps.html": b"page",
        "out.txt": b"path traversal",
        "prompts/essay.html": b"prompt",
    }
    assert "skipped gone.txt" in result.stderr and "skipped Quiz 1" in result.stderr
    metadata = read_import_metadata(references_directory / IMPORT_MANIFEST_NAME)
    assert metadata[references_directory / "tides/web_resources/week 1.txt"].title == "On tides"


@pytest.mark.parametrize("write_archive", [write_tar, write_zip])
def test_import_moodle_backup(run_cli, references_directory, tmp_path, write_archive):
    result = run_cli("import", write_archive(tmp_path / "tides.mbz", BACKUP))
    format_url = "https://moodle.example/mod/{}/view.php?id={}".format
    author = Author(
        "Student A", AuthorId(IdScope.ACCOUNT, "user 5", "https://moodle.example", "Moodle")
    )
    url = format_url("assign", 3)
    submission_metadata = DocumentMetadata(url=url, assignment_id=url).with_submitter(author)
    directory = references_directory / "tides"
    assert read_import_metadata(references_directory / IMPORT_MANIFEST_NAME) == {
        directory / "files/Week 1/tides.txt": DocumentMetadata(url=format_url("resource", 1)),
        directory / "pages/Neaps.html": DocumentMetadata("Neaps", url=format_url("page", 2)),
        directory / "prompts/Essay.html": DocumentMetadata(
            "Essay", url=format_url("assign", 3), kind=DocumentKind.TEMPLATE
        ),
        directory / "submissions/Essay/Student A/essay.txt": submission_metadata,
        directory / "submissions/Essay/Student A/onlinetext.html": submission_metadata,
    }
    assert read_visible_files(directory)["files/Week 1/tides.txt"] == b"reading"
    assert "skipped absent.txt" in result.stderr and "skipped post.txt" in result.stderr


def test_another_export_of_the_same_name_adds_and_never_replaces(
    run_cli, references_directory, tmp_path
):
    download = tmp_path / "submissions.zip"
    run_cli(
        "import",
        write_zip(
            download, {format_moodle_path("A", 1): "first", format_moodle_path("B", 2): "second"}
        ),
    )
    assert "0 added, 0 updated, 0 removed, 2 unchanged" in run_cli("import", download).stdout
    run_cli("import", write_zip(download, {format_moodle_path("A", 1): "next year"}))
    assert sorted(
        (file.author.label, file.read_bytes())
        for file in collect_submissions(references_directory)[0]
    ) == [
        ("A", b"first"),
        ("A", b"next year"),
        ("B", b"second"),
    ]


def test_plain_directory_gets_authors_from_paths(run_cli, references_directory, tmp_path):
    run_cli(
        "import", write_files(tmp_path / "2025", {"a.txt": "1", "b/x.txt": "2", "b/y.txt": "3"})
    )
    assert [
        file.author.label for file in collect_submissions(references_directory / "2025")[0]
    ] == [
        "a",
        "b",
        "b",
    ]


def test_corrupt_export_is_named_in_the_error(run_cli, references_directory, tmp_path):
    archive_bytes = write_tar(tmp_path / "truncated.mbz", BACKUP).read_bytes()
    (tmp_path / "truncated.mbz").write_bytes(archive_bytes[: len(archive_bytes) // 2])
    (tmp_path / "page.zip").write_text("<html>Log in</html>")
    write_zip(tmp_path / "bad.imscc", {"imsmanifest.xml": "<manifest>"})
    for name in ("truncated.mbz", "page.zip", "bad.imscc", "absent.zip"):
        result = run_cli("import", tmp_path / name)
        assert result.status == 2 and name in result.stderr and "Traceback" not in result.stderr
    assert not references_directory.exists()


def test_manifest_version_1_with_an_unknown_field_is_read(tmp_path):
    record = '{"origin": "s.zip", "item": "1", "sha256": ["00"], "student": "A", "later": 1}'
    (tmp_path / IMPORT_MANIFEST_NAME).write_text(
        f'{{"version": 1, "files": {{"a/b.txt": {record}}}}}'
    )
    metadata = read_import_metadata(tmp_path / IMPORT_MANIFEST_NAME)
    assert metadata[tmp_path / "a/b.txt"].submitted_by.label == "A"


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('{"version": 1, "fil', "cannot be read"),
        ('{"version": 3}', "Upgrade"),
        ('{"version":1,"files":{"../a":{"origin":"","item":"","sha256":[]}}}', "outside"),
    ],
)
def test_invalid_manifest_is_an_error(tmp_path, manifest, message):
    (tmp_path / IMPORT_MANIFEST_NAME).write_text(manifest)
    with pytest.raises(PlaglsError, match=message):
        read_import_metadata(tmp_path / IMPORT_MANIFEST_NAME)
