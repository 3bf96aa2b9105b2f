"""Checks of the plugin that need no Moodle."""

import re
import shutil
import subprocess
import zipfile

import pytest


@pytest.fixture(scope="module")
def sources(plugin_zip):
    with zipfile.ZipFile(plugin_zip) as archive:
        return {n: archive.read(n).decode() for n in archive.namelist() if not n.endswith("/")}


def test_zip_has_the_layout_that_the_installer_requires(sources):
    assert {name.partition("/")[0] for name in sources} == {"plagls"}
    assert "$plugin->component = 'plagiarism_plagls';" in sources["plagls/version.php"]


def test_every_language_string_is_defined(sources):
    defined = re.findall(
        r"^\$string\['(.+?)'\]", sources["plagls/lang/en/plagiarism_plagls.php"], re.M
    )
    code = "\n".join(text for name, text in sources.items() if "/lang/" not in name)
    pattern = r"(?:get_string\(|_exception\(|str\}\} )'?([\w:]+)'?, '?plagiarism_plagls"
    used = re.findall(pattern, code)
    assert len(used) > 20
    assert set(used) - set(defined) == set()
    assert defined == sorted(defined)


@pytest.mark.skipif(not shutil.which("php"), reason="needs PHP")
def test_php_syntax(sources):
    for name, text in sources.items():
        if name.endswith(".php"):
            process = subprocess.run(
                ["php", "-n", "-l"], input=text, text=True, capture_output=True
            )
            assert process.returncode == 0, f"{name}: {process.stdout}"
