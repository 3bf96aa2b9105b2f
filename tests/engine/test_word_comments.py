"""`check --format docx` returns the same document, with a comment on each finding."""

import io
import random
import zipfile
from xml.sax.saxutils import escape

import pytest
from engine.passages import BEES, ESTUARIES, ORIGINAL_AFTER, ORIGINAL_BEFORE, TIDES
from lxml import etree
from parsing.file_builders import (
    OOXML_URI,
    build_docx,
    build_docx_run,
    build_relationships,
    build_xml,
    build_zip,
)

WORD = f"{{{OOXML_URI}/wordprocessingml/2006/main}}"


@pytest.fixture
def capsys(capsysbinary):
    """Decodes as Latin-1, so that stdout converts back to the same bytes."""

    class Capture:
        def readouterr(self):
            stdout, stderr = capsysbinary.readouterr()
            return stdout.decode("latin-1"), stderr.decode()

    return Capture()


def build_paragraph(*runs):
    return f"<w:p>{''.join(r if r.startswith('<w:') else build_docx_run(r) for r in runs)}</w:p>"


def read_parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def annotate_document(course, data, *options, expected_status=1):
    course.write_file("essay.docx", data)
    result = course.run_cli("check", "essay.docx", "--format", "docx", *options)
    assert result.status == expected_status, result.stderr
    return read_parts(result.stdout.encode("latin-1"))


def read_comments(parts):
    """Return the commented text and the text of each comment."""
    passages, open_ids, reference_ids = {}, set(), []
    for element in etree.fromstring(parts["word/document.xml"]).iter():
        comment_id = element.get(f"{WORD}id")
        match etree.QName(element).localname:
            case "commentRangeStart":
                passages[comment_id] = ""
                open_ids.add(comment_id)
            case "commentRangeEnd":
                open_ids.remove(comment_id)
            case "commentReference":
                reference_ids.append(comment_id)
            case "t" | "footnoteReference" as tag:
                for open_id in open_ids:
                    passages[open_id] += (element.text or "") if tag == "t" else "[note]"
    assert not open_ids
    assert sorted(reference_ids) == sorted(passages)
    return [
        (passages[comment.get(f"{WORD}id")], "\n".join(comment.itertext()))
        for comment in etree.fromstring(parts["word/comments.xml"])
    ]


def list_formatted_chars(parts):
    return [
        (char, tuple(child.tag for child in text.getparent().iterfind("{*}rPr/*")))
        for text in etree.fromstring(parts["word/document.xml"]).iter("{*}t")
        for char in text.text or ""
    ]


def test_comment_covers_the_copied_passage_and_shows_its_source(course):
    course.add_reference("tides.txt", TIDES)
    data = build_docx(build_paragraph(f"{ORIGINAL_BEFORE} {TIDES} {ORIGINAL_AFTER}"))
    parts = annotate_document(course, data)
    ((passage, comment),) = read_comments(parts)
    assert passage == TIDES
    assert comment.startswith("Warning: Same wording as tides.txt")
    assert TIDES[:60] in comment
    assert b'Target="comments.xml"' in parts["word/_rels/document.xml.rels"]
    changed = {name for name, content in read_parts(data).items() if parts[name] != content}
    assert changed == {"word/document.xml", "word/_rels/document.xml.rels"}


@pytest.mark.parametrize("seed", range(8))
def test_text_and_formatting_are_unchanged_however_runs_are_split(course, seed):
    generator = random.Random(seed)
    course.add_reference("tides.txt", TIDES)
    course.add_reference("bees.txt", BEES)
    text = f"{ORIGINAL_BEFORE}   {TIDES}  {BEES} {ORIGINAL_AFTER}"
    cuts = sorted(generator.sample(range(1, len(text)), generator.choice([2, 20, 200])))
    runs = []
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        middle = generator.randint(start, end)
        run = "<w:r><w:rPr>{}</w:rPr><w:t>{}</w:t><w:t>{}</w:t></w:r>".format(
            generator.choice(["", "<w:b/>", "<w:i/>"]),
            escape(text[start:middle]),
            escape(text[middle:end]),
        )
        runs.append(generator.choice(["{}", "<w:ins>{}</w:ins>"]).format(run))
    data = build_docx(build_paragraph(*runs))
    parts = annotate_document(course, data)
    assert [passage for passage, _ in read_comments(parts)] == [TIDES, BEES]
    assert list_formatted_chars(parts) == list_formatted_chars(read_parts(data))


def test_finding_in_a_note_or_text_box_is_anchored_in_the_body(course):
    course.add_reference("tides.txt", TIDES)
    course.add_reference("bees.txt", BEES)
    text_box = f"<w:txbxContent>{build_paragraph(BEES)}</w:txbxContent>"
    body = build_paragraph(ORIGINAL_BEFORE, '<w:r><w:footnoteReference w:id="2"/></w:r>')
    body += build_paragraph(f"<w:r><w:pict>{text_box}</w:pict></w:r>", ORIGINAL_AFTER)
    data = build_docx(body, f'<w:footnote w:id="2">{build_paragraph(TIDES)}</w:footnote>')
    parts = annotate_document(course, data)
    (box_passage, _), (note_passage, note_comment) = read_comments(parts)
    assert (box_passage, note_passage) == (BEES, "[note]")
    assert "in a note" in note_comment
    root = etree.fromstring(parts["word/document.xml"])
    assert root.find(".//{*}txbxContent//{*}commentRangeStart") is None


def test_existing_comments_are_kept(course):
    course.add_reference("tides.txt", TIDES)
    commented_run = (
        f'<w:commentRangeStart w:id="0"/>{build_docx_run(ORIGINAL_BEFORE)}'
        '<w:commentRangeEnd w:id="0"/><w:r><w:commentReference w:id="0"/></w:r>'
    )
    parts = read_parts(build_docx(build_paragraph(commented_run) + build_paragraph(TIDES)))
    parts["word/_rels/document.xml.rels"] = build_relationships(("comments", "comments.xml"))
    parts["word/comments.xml"] = build_xml(
        "w:comments", f'<w:comment w:id="0">{build_paragraph("Good start.")}</w:comment>'
    )
    first, second = read_comments(annotate_document(course, build_zip(parts)))
    assert first == (ORIGINAL_BEFORE, "Good start.")
    assert second[0] == TIDES


def test_clean_document_is_returned_unchanged(course):
    course.add_reference("tides.txt", TIDES)
    data = build_docx(build_paragraph(ORIGINAL_BEFORE))
    assert annotate_document(course, data, expected_status=0) == read_parts(data)


def test_document_that_was_compared_with_nothing_says_so(course):
    data = build_docx(build_paragraph(ORIGINAL_BEFORE))
    ((_, comment),) = read_comments(annotate_document(course, data, expected_status=0))
    assert "not checked" in comment


def test_other_students_are_named_only_for_a_teacher(course):
    directory = "Student Two_12_assignsubmission_file"
    course.write_file("last-year.zip", build_zip({f"{directory}/essay.txt": ESTUARIES}))
    assert course.run_cli("import", "last-year.zip").status == 0
    data = build_docx(build_paragraph(f"{ORIGINAL_BEFORE} {ESTUARIES}"))
    ((_, comment),) = read_comments(annotate_document(course, data))
    assert "a private source" in comment
    assert "Student Two" not in comment
    assert ESTUARIES[:30] not in comment
    ((_, comment),) = read_comments(annotate_document(course, data, "--for-teacher"))
    assert "Student Two" in comment


def test_control_characters_in_a_source_do_not_break_the_file(course):
    course.add_reference("tides.txt", TIDES.replace(" ", " \x07\ufffe", 1))
    parts = annotate_document(course, build_docx(build_paragraph(TIDES)))
    assert len(read_comments(parts)) == 1


@pytest.mark.parametrize(
    ("paths", "expected_error"),
    [(["a.txt"], "a.txt is not one"), (["a.txt", "b.txt"], "one Word file"), (["."], "one Word")],
)
def test_other_inputs_are_refused(course, paths, expected_error):
    course.write_file("a.txt", ORIGINAL_BEFORE)
    course.write_file("b.txt", ORIGINAL_AFTER)
    result = course.run_cli("check", *paths, "--format", "docx")
    assert (result.status, result.stdout) == (2, "")
    assert expected_error in result.stderr
