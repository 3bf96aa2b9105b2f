"""Incremental analysis gives the same result as a full check, after any sequence of edits."""

import random
from unittest.mock import Mock

import numpy as np
import pytest
from engine.passages import (
    BEES,
    COAST,
    ESTUARIES,
    GLACIERS,
    ORIGINAL_AFTER,
    ORIGINAL_BEFORE,
    TIDES,
    generate_sentences,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.analysis.segmentation import TokenSequence, analyze_text, update_tokens
from plagls.config import Settings
from plagls.core.spans import TextChange
from plagls.detection.lexical import detector
from plagls.engine.document_analysis import DocumentAnalysis, check_document
from plagls.parsing.incremental import CommonEnds, IncrementalParser, find_change
from plagls.parsing.registry import find_syntax, parse_document
from plagls.services.indexing import IndexManager

BOOK_SENTENCES = generate_sentences(1, 300)
FRAGMENTS = (
    *("", " ", "\n", "\n\n", "\r\n", ".", ", ", '"', "-\n", "é", "📚", "語", "\u200b", "Dr. "),
    *("```\n", "<!--", "-->", "> ", "# ", " (Example, 2019)", "\n\nReferences\n\n", "*"),
)


@pytest.fixture
def index_manager(course):
    course.add_reference("coast.txt", COAST)
    course.add_reference("nature.txt", f"{BEES} {GLACIERS} {ESTUARIES}")
    course.add_reference("book.txt", " ".join(BOOK_SENTENCES))
    manager = IndexManager(Settings(root=str(course.root)))
    manager.update()
    return manager


def create_analysis(index_manager, file_name):
    return DocumentAnalysis(index_manager, IncrementalParser(find_syntax(file_name).parse_block))


def apply_random_edit(text, rng):
    first_sentence = rng.randrange(len(BOOK_SENTENCES))
    copied = " ".join(BOOK_SENTENCES[first_sentence : first_sentence + rng.choice((1, 3, 80))])
    passages = [
        f" {passage} " for passage in (copied, copied, TIDES, BEES, ORIGINAL_BEFORE, ORIGINAL_AFTER)
    ]
    inserted = rng.choice((*FRAGMENTS, *passages))
    start = rng.randint(0, len(text))
    return text[:start] + inserted + text[start + rng.choice((0, 0, 1, 7, 300)) :]


@pytest.mark.parametrize("file_name", ["essay.txt", "essay.md"])
@pytest.mark.parametrize("seed", range(6))
def test_findings_after_edits_equal_those_of_a_full_check(index_manager, file_name, seed):
    rng = random.Random(seed)
    analysis = create_analysis(index_manager, file_name)
    text = "\n\n".join(generate_sentences(seed + 10, seed * 20))
    finding_count = 0
    for step in range(1, 41):
        text = apply_random_edit(text, rng)
        analysis.update_text(text)
        if step % 8:
            analysis.get_findings()  # fills the caches that later edits must invalidate
            continue
        document = parse_document(file_name, text.encode("utf-8-sig"))
        expected = check_document(index_manager, "", document).findings
        assert analysis.run_all_detectors() == expected
        finding_count += len(expected)
    assert finding_count > 0


def test_an_edit_realigns_only_its_own_region(index_manager, monkeypatch):
    original = [" ".join(generate_sentences(seed, 30)) for seed in (20, 21, 22)]
    text = "\n\n".join((original[0], TIDES, original[1], BEES, original[2]))
    analysis = create_analysis(index_manager, "essay.txt")
    analysis.update_text(text)
    assert len(analysis.get_findings()) == 2
    align_region = Mock(wraps=detector.align_region)
    monkeypatch.setattr(detector, "align_region", align_region)

    text = f"So {text}"
    analysis.update_text(text)
    assert len(analysis.get_findings()) == 2
    assert align_region.call_count == 0

    analysis.update_text(text.replace("clover", "lavender"))
    assert len(analysis.get_findings()) == 2
    assert align_region.call_count == 1


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 900), st.sampled_from(FRAGMENTS) | st.text())
    )
)
def test_updated_tokens_equal_those_of_a_full_analysis(edits):
    text = "\n".join(BOOK_SENTENCES[:60])
    tokens = analyze_text(text)
    for relative_offset, deleted_chars, inserted in edits:
        start = int(relative_offset * len(text))
        new_text = text[:start] + inserted + text[start + deleted_chars :]
        tokens = update_tokens(tokens, new_text, find_change(text, new_text))
        text = new_text
    expected = analyze_text(text)
    for field in TokenSequence.__slots__:
        np.testing.assert_array_equal(getattr(tokens, field), getattr(expected, field), field)


@pytest.mark.parametrize("seed", range(3))
def test_edits_of_a_long_draft_reuse_distant_findings_correctly(index_manager, seed):
    rng = random.Random(seed)
    paragraphs = []
    for index in range(12):  # far enough apart not to share their context, and some repeated
        paragraphs += (rng.choice((TIDES, BEES)), " ".join(generate_sentences(30 + index % 4, 50)))
    text = "\n\n".join(paragraphs)
    analysis = create_analysis(index_manager, "essay.md")
    analysis.update_text(text)
    for _ in range(15):
        analysis.get_findings()
        for _ in range(rng.choice((1, 3))):
            analysis.update_text(text := apply_random_edit(text, rng))
        fresh = create_analysis(index_manager, "essay.md")
        fresh.update_text(text)
        assert analysis.get_findings() == fresh.get_findings()


@pytest.mark.parametrize("seed", range(50))
def test_known_common_ends_do_not_alter_the_change(seed):
    rng = random.Random(seed)
    old_text = text = "".join(rng.choices("ab", k=20))
    changes = []
    for _ in range(rng.randint(1, 3)):
        start, end = sorted(rng.choices(range(len(text) + 1), k=2))
        inserted = "".join(rng.choices("ab", k=rng.randrange(4)))
        text = text[:start] + inserted + text[end:]
        changes.append(TextChange(start, end, start + len(inserted)))
    known = CommonEnds(20, 20).apply_changes(20, changes)
    assert find_change(old_text, text, known) == find_change(old_text, text)
