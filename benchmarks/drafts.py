"""Inputs for the server benchmarks: a large reference directory, and drafts that copy from it."""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from benchmarks.corpora import create_large_reference_directory
from plagls.parsing.decoding import decode_text

WORDS_PER_COPIED_PASSAGE = 700  # a draft has one copied passage for so many words
_TWO_SENTENCES = re.compile(r"(?<=\. )(?:[A-Z][a-z ,]{90,200}\. ){2}")


def parse_data_directory(description: str | None) -> Path:
    """Return the command line's `--data` directory."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="has novels/, pan13/, papers/")
    return Path(parser.parse_args().data).resolve()


@contextmanager
def create_indexed_course(data_directory: Path) -> Iterator[Path]:
    """Yield a temporary workspace whose references are 92 MB of web pages and novels."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory).resolve()
        os.environ["PLAGLS_CACHE_DIR"] = str(root / "cache")
        create_large_reference_directory(data_directory, root)
        subprocess.run([sys.executable, "-m", "plagls", "index"], cwd=root, check=True)
        yield root


def generate_draft(data_directory: Path, min_word_count: int, seed: int = 0) -> list[str]:
    """Return the paragraphs of a draft. The first is copied from a reference."""
    rng = random.Random(seed)
    original_paragraphs = _load_original_paragraphs(data_directory)
    index = rng.randrange(len(original_paragraphs))
    paragraphs = []
    word_count = copied_count = 0
    while word_count < min_word_count:
        if word_count >= copied_count * WORDS_PER_COPIED_PASSAGE:
            paragraphs.append(rng.choice(_load_reference_passages(data_directory)))
            copied_count += 1
        else:
            paragraphs.append(original_paragraphs[index % len(original_paragraphs)])
            index += 1
        word_count += len(paragraphs[-1].split())
    return paragraphs


@cache
def _load_reference_passages(data_directory: Path) -> list[str]:
    paths = sorted((data_directory / "novels").iterdir())[:20]
    texts = (" ".join(decode_text(path.read_bytes()).split()) for path in paths)
    return [passage for text in texts for passage in _TWO_SENTENCES.findall(text)]


@cache
def _load_original_paragraphs(data_directory: Path) -> list[str]:
    paths = sorted((data_directory / "papers" / "text").iterdir())
    texts = (decode_text(path.read_bytes()) for path in paths)
    return [line for text in texts for line in text.splitlines() if line.strip()]
