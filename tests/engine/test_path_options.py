"""Unusable paths and links in options, environment variables and output directories."""

import os
from pathlib import Path

import pytest

from plagls.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs symlinks")


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loop").symlink_to("loop")
    Path("class").mkdir()
    Path("class/a.txt").write_text("The moon drags two bulges of water around the planet.")


@pytest.mark.parametrize("value", ["loop", "x" * 300, "a\0b"], ids=["loop", "long", "NUL"])
@pytest.mark.parametrize(("command", "option"), [("import", "--into"), ("compare", "--groups")])
def test_invalid_path_option(capsys, command, option, value):
    assert main([command, "class", option, value]) == 2
    assert f"{option}: {str(Path(value).absolute())!r} is not a usable" in capsys.readouterr().err


@pytest.mark.parametrize("variable", ["PLAGLS_CACHE_DIR", "SSL_CERT_FILE"])
def test_invalid_path_variable(capsys, monkeypatch, variable):
    monkeypatch.setenv(variable, "loop")
    assert main(["check", "class"]) == 2
    assert f"{variable}: {str(Path('loop').absolute())!r} is not" in capsys.readouterr().err


def test_import_refuses_a_dangling_reference_directory(capsys):
    Path("references").symlink_to("outside")
    assert main(["import", "class"]) == 2
    assert "references is a dangling link" in capsys.readouterr().err
    assert not Path("outside").exists()


def test_align_does_not_write_through_a_link():
    Path("pairs").write_text("a.txt a.txt\n")
    Path("out").mkdir()
    Path("out/a-a.xml").symlink_to("../outside")
    assert main(["align", "pairs", "class", "class", "out"]) == 0
    assert Path("out/a-a.xml").is_file() and not Path("outside").exists()
