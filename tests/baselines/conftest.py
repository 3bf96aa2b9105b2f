import random
from pathlib import Path
from typing import NamedTuple

import pytest

from plagls.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def rows(self):
        header, *lines = (line.split() for line in self.out.splitlines())
        return [dict(zip(header, line, strict=True)) for line in lines]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plagls(capsys):
    def run(line):
        return Outcome(main(line.split()), *capsys.readouterr())

    return run


@pytest.fixture
def write():
    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())

    return write


@pytest.fixture(scope="session")
def sentences():
    """Sentences of English stop words and made-up content words; two seeds share almost none."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]

    def sentences(seed, count):
        rng = random.Random(seed)
        frame = "The {} of {} {} was in a {} {} and {} with {} {}."
        words = ("".join(rng.choices(syllables, k=3)) for _ in range(8 * count))
        return [frame.format(*(next(words) for _ in range(8))) for _ in range(count)]

    return sentences


@pytest.fixture
def corpus(write, sentences):
    """Three pairs with their truth: a copy, a copy with one word in four changed, and neither."""
    for number, kind in enumerate(("copied", "changed", "honest")):
        source, own = sentences(number, 60), " ".join(sentences(100 + number, 15)) + " "
        original = " ".join(source[10:40])
        words = original.split()
        if kind == "changed":
            words[1::15] = words[4::15] = ["other"] * 30
        passage = " ".join(words) * (kind != "honest")
        write(f"src/source{number}.txt", " ".join(source))
        write(f"susp/essay{number}.txt", f"{own}{passage} {' '.join(sentences(200 + number, 15))}")
        feature = (
            f'<feature name="plagiarism" this_offset="{len(own)}" this_length="{len(passage)}" '
            f'source_reference="source{number}.txt" source_length="{len(original)}" '
            f'source_offset="{" ".join(source).index(original)}"/>'
        )
        write(
            f"truth/{kind}/essay{number}-source{number}.xml",
            f'<document reference="essay{number}.txt">{feature * bool(passage)}</document>',
        )
    write("pairs", "".join(f"essay{n}.txt source{n}.txt\n" for n in range(3)))
