"""An unreadable file is skipped with a reason, and does not affect other files."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from parsing.file_builders import (
    build_docx,
    build_docx_run,
    build_epub,
    build_odt,
    build_pdf,
    build_pptx,
    build_pptx_shape,
    build_rtf,
    build_zip,
    draw_pdf_line,
)

from plagls.core.errors import SkippedFile
from plagls.core.parallel import get_core_count
from plagls.parsing import limits
from plagls.parsing.batch import parse_files
from plagls.parsing.decoding import decode_text
from plagls.parsing.registry import is_ignored_name, parse_file

WORD = build_docx(f"<w:p>{build_docx_run('Hello')}</w:p>")
PDF = build_pdf([draw_pdf_line(50, 50, "Hello")])
OLD_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(100)
KEY = "<" + "ab" * 32 + ">"
PDF_ENCRYPTION_TRAILER = (
    f"/ID [<ab> <ab>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {KEY} /U {KEY} >>"
)
requires_posix = pytest.mark.skipif(os.name != "posix", reason="uses pipes and signals")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "plain " * 50_000 + "café"),
        ("utf-8", "café \x01\x02\x1b page\x0c"),
        ("utf-8", "\x01\x02 only ASCII and controls"),
        ("utf-8", "a~{\\em b~} 1+AOk-2"),
        ("utf-8-sig", "café\r\nnext\r"),
        ("utf-16", "café\r\nnext"),
        ("utf-16-le", "A café without a byte order mark, as some programs save it."),
        ("cp1252", "“The café’s tables,” she said — and left."),
        ("cp1251", "Луна тянет за собой воду, и берег видит прилив дважды в день."),
        ("shift_jis", "月は海の水を引き寄せ、海岸では一日に二度潮が満ちます。"),
    ],
    ids=lambda value: value[:12].encode("ascii", "ignore").decode(),
)
def test_text_is_decoded_as_it_was_written(encoding, text):
    assert decode_text(text.encode(encoding)) == text


REJECTED_FILES = [
    (
        "locked.pdf",
        build_pdf([draw_pdf_line(50, 50, "Hello")], trailer=PDF_ENCRYPTION_TRAILER),
        "password",
    ),
    ("locked.docx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "password"),
    ("locked.odt", build_odt("", manifest="<encryption-data/>"), "password"),
    (
        "locked.epub",
        build_epub("A", encryption_xml='<CipherReference URI="b/part%200.xhtml"/>'),
        "DRM",
    ),
    ("cut.pdf", PDF[:60], "damaged"),
    ("cut.docx", WORD[:-40], "damaged"),
    ("cut.ipynb", b'{"cells": [', "damaged"),
    ("empty.docx", b"", "empty"),
    ("blank.docx", build_docx("<w:p/>"), "holds no text"),
    ("old.doc", OLD_OFFICE, "save it as .docx"),
    ("old.PPT", OLD_OFFICE, "save it as .pptx"),
    ("renamed.docx", OLD_OFFICE, "old Office format"),
    ("typed.docx", b"Just text", "really plain text"),
    ("typed.rtf", b"Just text", "really plain text"),
    ("sign-in.pdf", b"<!DOCTYPE html><html>", "really a web page"),
    ("photo.jpg", b"\xff\xd8\xff\xe0", "damaged"),
    ("archive.txt", build_zip({"a": "b"}), "unpack"),
    ("noise.txt", random.Random(1).randbytes(3000), "not text"),
    ("a.xyz", b"A", "does not read .xyz"),
]


@pytest.mark.parametrize(
    ("name", "data", "reason"), REJECTED_FILES, ids=[case[0] for case in REJECTED_FILES]
)
def test_a_file_that_cannot_be_read_says_why(name, data, reason):
    assert reason in parse_file(name, data).reason


@pytest.mark.parametrize("data", [b"", b"```\nAn unclosed fence.\n\nAll the rest."])
def test_a_file_without_prose_has_a_notice(data):
    assert "no prose" in parse_file("a.md", data).notice


def test_a_file_past_its_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    assert "limit of 250 MB" in parse_file("huge.txt", tmp_path / "huge.txt").reason


def test_a_zip_bomb_is_refused():
    assert (
        "when unpacked" in parse_file("a.docx", build_docx(" " * limits.MAX_UNPACKED_BYTES)).reason
    )


def test_an_xml_entity_reads_no_file(tmp_path):
    (tmp_path / "other").write_text("private")
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    data = build_zip({"word/document.xml": f"{entity}<d><body><p><t>A&e;</t></p></body></d>"})
    assert parse_file("a.docx", data).text.raw == "A\n\n"


def test_damage_anywhere_gives_a_document_or_a_reason():
    files = {
        "pdf": PDF,
        "docx": WORD,
        "pptx": build_pptx(build_pptx_shape("A")),
        "epub": build_epub("A"),
        "rtf": build_rtf("A"),
    }
    rng = random.Random(2)
    for extension, data in list(files.items()) * 30:
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.randrange(256)
        result = parse_file(f"a.{extension}", bytes(damaged))
        assert ";" in result.reason if isinstance(result, SkippedFile) else result.text.raw


@requires_posix
def test_a_pipe_or_an_absent_file_is_skipped(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    pipe, absent = parse_files((name, tmp_path / name) for name in ("pipe.txt", "absent.txt"))
    assert "not a regular file" in pipe.reason and "No such file" in absent.reason


def test_temporary_and_system_files_are_ignored():
    names = ["~$essay.docx", "._essay.md", ".git", "__MACOSX", "essay.md~", "essay.md"]
    assert [name for name in names if not is_ignored_name(name)] == ["essay.md"]


@pytest.fixture
def faulty_parser(tmp_path, monkeypatch):
    """Replace striprtf in workers with a parser that hangs, waits or crashes on request."""
    (tmp_path / "striprtf").mkdir()
    (tmp_path / "striprtf" / "__init__.py").touch()
    (tmp_path / "striprtf" / "striprtf.py").write_text(
        "import os, re, time\n"
        "def remove_pict_groups(source):\n"
        "    os.write(1, b'noise')\n"
        "    if 'hang' in source: re.match('(a+)+b', 'a' * 99)\n"
        f"    if 'wait' in source: open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n"
        "    if 'wait' in source: time.sleep(99)\n"
        "    os.abort()\n"
        "rtf_to_text = None\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_a_hang_or_a_crash_fails_only_its_file(faulty_parser, monkeypatch, capfd):
    monkeypatch.setattr(limits, "PARSE_TIMEOUT_SECONDS", 3)
    files = [
        ("a.rtf", build_rtf("hang")),
        ("b.rtf", build_rtf("crash")),
        ("c.txt", b"C"),
        ("D.DOCX", WORD),
    ]
    hung, crashed, text, word = parse_files(files)
    assert "within 3 seconds" in hung.reason and "crashed" in crashed.reason
    assert (text.text.raw, word.text.raw) == ("C", "Hello\n\n")
    assert capfd.readouterr() == ("", "")


def test_a_parser_sees_end_of_file_on_stdin(tmp_path, monkeypatch):
    """On Windows, loading NumPy blocks while another thread reads stdin (numpy#24290)."""
    (tmp_path / "striprtf").mkdir()
    (tmp_path / "striprtf" / "__init__.py").touch()
    (tmp_path / "striprtf" / "striprtf.py").write_text(
        "import os\n"
        "stdin_content = os.read(0, 1)\n"
        "def remove_pict_groups(source): return source\n"
        "def rtf_to_text(source, **options): return f'Read {len(stdin_content)} bytes.'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(limits, "PARSE_TIMEOUT_SECONDS", 10)
    [document] = parse_files([("a.rtf", build_rtf("A"))])
    assert not isinstance(document, SkippedFile), document.reason
    assert document.text.raw.strip() == "Read 0 bytes."


def test_core_count_is_a_valid_process_pool_size_on_windows(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 128)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        core_count = get_core_count()
    assert core_count == 61  # ProcessPoolExecutor raises ValueError above this


def write_script(tmp_path, source):
    (tmp_path / "script.py").write_text(
        f"import sys\nfrom plagls.parsing.batch import parse_files\n{source}"
    )
    return [sys.executable, tmp_path / "script.py"]


def test_a_script_needs_no_main_guard_and_the_working_directory_is_not_imported(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "zipfile.py").write_text("raise SystemExit")
    command = write_script(tmp_path, f"print(next(parse_files([('a.docx', {WORD})])).text.raw)")
    assert subprocess.check_output(command, cwd=tmp_path / "class").split() == [b"Hello"]


def test_text_needs_no_worker_and_no_heavy_library(tmp_path):
    source = "list(parse_files([('a.md', b'A'), ('b.txt', b'B')]))\nprint(*sys.modules)"
    loaded = subprocess.check_output(write_script(tmp_path, source), text=True).split()
    assert not {"plagls.parsing.worker_pool", "pypdfium2", "lxml", "numpy"} & set(loaded)


def wait_until(predicate):
    for _ in range(400):
        with suppress(OSError):
            if predicate():
                return True
        time.sleep(0.05)
    return False


@requires_posix
def test_a_worker_exits_with_its_parent(faulty_parser, tmp_path):
    with subprocess.Popen(
        write_script(tmp_path, f"list(parse_files([('a.rtf', {build_rtf('wait')})]))")
    ) as parent:
        started = wait_until((tmp_path / "pid").read_text)
        parent.kill()
    status = ["ps", "-o", "stat=", "-p", (tmp_path / "pid").read_text()]
    assert started
    assert wait_until(lambda: subprocess.run(status, capture_output=True).stdout[:1] in b"Z")
