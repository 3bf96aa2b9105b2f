"""Fixtures that tests/baselines/ and tests/evaluation/ share."""

import random
from pathlib import Path
from typing import NamedTuple

import pytest

from plagls.cli import main


class CliResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    def parse_rows(self):
        header, *lines = (line.split() for line in self.stdout.splitlines())
        return [dict(zip(header, line, strict=True)) for line in lines]


@pytest.fixture(autouse=True)
def use_temporary_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_cli(capsys):
    def run(command_line):
        return CliResult(main(command_line.split()), *capsys.readouterr())

    return run


@pytest.fixture
def write_file():
    def write_file(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())

    return write_file


@pytest.fixture(scope="session")
def generate_sentences():
    """Generates sentences of English stop words and pseudo-words. Two seeds share almost none."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]

    def generate_sentences(seed, count):
        rng = random.Random(seed)
        template = "The {} of {} {} was in a {} {} and {} with {} {}."
        words = ("".join(rng.choices(syllables, k=3)) for _ in range(8 * count))
        return [template.format(*(next(words) for _ in range(8))) for _ in range(count)]

    return generate_sentences


@pytest.fixture
def corpus(write_file, generate_sentences):
    """Three pairs with their truth: a copy, a copy with one word in four changed, and neither."""
    for index, kind in enumerate(("copied", "changed", "honest")):
        source = generate_sentences(index, 60)
        prefix = " ".join(generate_sentences(100 + index, 15)) + " "
        original = " ".join(source[10:40])
        words = original.split()
        if kind == "changed":
            words[1::15] = words[4::15] = ["other"] * 30
        passage = "" if kind == "honest" else " ".join(words)
        write_file(f"src/source{index}.txt", " ".join(source))
        write_file(
            f"susp/essay{index}.txt",
            f"{prefix}{passage} {' '.join(generate_sentences(200 + index, 15))}",
        )
        feature = (
            f'<feature name="plagiarism" this_offset="{len(prefix)}" this_length="{len(passage)}" '
            f'source_reference="source{index}.txt" source_length="{len(original)}" '
            f'source_offset="{" ".join(source).index(original)}"/>'
        )
        write_file(
            f"truth/{kind}/essay{index}-source{index}.xml",
            f'<document reference="essay{index}.txt">{feature if passage else ""}</document>',
        )
    write_file("pairs", "".join(f"essay{n}.txt source{n}.txt\n" for n in range(3)))
