import random
import re
import textwrap
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.attribution.fixes import create_fixes
from plagls.config import Settings
from plagls.core.authors import Author
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.findings import FindingCode, Severity
from plagls.core.metadata import DocumentKind, DocumentMetadata, Publication
from plagls.engine.document_analysis import check_document
from plagls.engine.snapshot import InMemorySnapshotProvider
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from plagls.parsing.registry import find_syntax, parse_document
from plagls.services.source_access import Audience, SourceAccessPolicy

SENTENCES = [
    "The moon drags two bulges of water around the turning planet every single day.",
    "Narrow bays funnel that water until it climbs far above its level in the open sea.",
    'Sailors call the weakest of these a "neap tide" and plan their harbour work around it.',
    "Why should a distant rock command the timetable of every fishing village on earth?",
    "Friction along shallow coasts (mostly in the north) slowly lengthens our days.",
]
PASSAGE = SENTENCES[0][:-1]
AMES_METADATA = DocumentMetadata("Tides", ("Ada Ames",), "2019")
ORIGINAL_SENTENCE = "My grandmother kept a diary of the weather for forty years."


def find_warnings(text, file_name, metadata=AMES_METADATA, source_text=None, **pages):
    """Check `text` against SENTENCES. The index is in memory, to allow arbitrary `metadata`."""
    reference_text = MaskedText.from_plain_text(source_text or " ".join(SENTENCES))
    reference = ParsedDocument(reference_text, metadata, **{"page_starts": (0,)} | pages)
    index = IndexReader.from_documents({"/course/week_3.pdf": reference})
    provider = InMemorySnapshotProvider(Settings(style="off"), index)
    return check_document(
        provider, "", parse_document(file_name, text.encode("utf-8-sig"))
    ).warnings


def apply_best_fix(text, file_name="a.txt", metadata=AMES_METADATA):
    """Fix the only warning in `text`, and assert that no warning remains."""
    [finding] = find_warnings(text, file_name, metadata)
    fixed_text = create_fixes(text, find_syntax(file_name).name, finding)[0].apply_edits(text)
    assert find_warnings(fixed_text, file_name, metadata) == []
    return fixed_text


@pytest.mark.parametrize(
    ("file_name", "before", "after"),
    [
        ("a.txt", "{}.", '"{}" (Ames, 2019, p. 1).'),
        ("a.txt", "{} (Ames 4).", '"{}" (Ames 4).'),
        ("a.txt", '"{}."', '"{}" (Ames, 2019, p. 1).'),
        ("a.txt", "Die „Flut“ kommt. {}.", "Die „Flut“ kommt. „{}“ (Ames, 2019, p. 1)."),
        ("a.md", "- {}.", '- "{}" (Ames, 2019, p. 1).'),
        ("a.md", "> {}.\n\nSo.", "> {}. (Ames, 2019, p. 1)\n\nSo."),
        ("a.tex", "{}.", "``{}'' (Ames, 2019, p. 1)."),
        ("a.tex", r"\enquote{{{}}}.", r"\enquote{{{}}} (Ames, 2019, p. 1)."),
        (
            "a.tex",
            "\\begin{{quote}}\n{}.\n\\end{{quote}}\n",
            "\\begin{{quote}}\n{}. (Ames, 2019, p. 1)\n\\end{{quote}}\n",
        ),
        ("a.html", "<p>{}.</p>", "<p>&ldquo;{}&rdquo; (Ames, 2019, p. 1).</p>"),
    ],
)
def test_fix_adds_missing_marks_or_citation(file_name, before, after):
    assert apply_best_fix(before.format(PASSAGE), file_name) == after.format(PASSAGE)


@pytest.mark.parametrize(
    ("file_name", "preamble", "citation"),
    [
        ("a.tex", "", r"~\cite[p.~1]{ames2019}."),
        ("a.md", "Winds vary [@bell].\n\n", " [@ames2019, p. 1]."),
        ("a.md", "", " (Ames, 2019, p. 1)."),
        ("a.typ", '#bibliography("a.bib")\n\n', " @ames2019[p. 1]."),
    ],
)
def test_citation_key_is_used_if_document_supports_keys(file_name, preamble, citation):
    metadata = AMES_METADATA._replace(citation_key="ames2019")
    assert apply_best_fix(f"{preamble}{PASSAGE}.", file_name, metadata).endswith(citation)


@pytest.mark.parametrize(
    ("file_name", "metadata", "citation"),
    [
        (
            "a.txt",
            DocumentMetadata(authors=("Ames, A.", "Bo van der Berg")),
            "Ames and van der Berg, n.d.",
        ),
        (
            "a.txt",
            DocumentMetadata("", ("A Ames", "B Bell", "C Cole"), "2019"),
            "Ames et al., 2019",
        ),
        ("a.txt", DocumentMetadata("", ("World Tide Office,",), "2019"), "World Tide Office, 2019"),
        ("a.txt", DocumentMetadata("", ("Example Housing Trust",)), "Example Housing Trust, n.d."),
        ("a.txt", DocumentMetadata("On Tides"), '"On Tides", n.d.'),
        ("a.md", DocumentMetadata(), r'"week\_3.pdf", n.d.'),
        ("a.md", DocumentMetadata("<b>*C#*"), r'"\<b\>\*C\#\*", n.d.'),
        (
            "a.tex",
            DocumentMetadata(r"5% \input{x}", citation_key="a}b"),
            r"``5\% \textbackslash{}input\{x\}'', n.d.",
        ),
        ("a.html", DocumentMetadata("", ("R&D <Ltd>,",)), "R&amp;D &lt;Ltd&gt;, n.d."),
    ],
)
def test_citation_contains_only_known_metadata_and_escapes_it(file_name, metadata, citation):
    assert apply_best_fix(f"{PASSAGE}.", file_name, metadata).endswith(f" ({citation}, p. 1).")


def test_nested_double_marks_become_single():
    assert "a 'neap tide' and" in apply_best_fix(SENTENCES[2])


def test_reworded_passage_gets_only_citation(classify_match):
    marked_text = "⟦Two watery bulges get dragged daily round our spinning planet⟧ by it. So."
    [finding], text = classify_match(
        marked_text, PASSAGE, FindingCode.REWORDED, metadata=AMES_METADATA
    )
    [fix] = create_fixes(text, "text", finding)
    assert fix.title == "Add the citation (Ames, 2019)"
    assert fix.apply_edits(text).endswith("planet by it (Ames, 2019). So.")


@pytest.mark.parametrize(
    ("context", "citation", "entry"),
    [
        ("Winds vary (Bell 12). {}", " (Ames 1).", ""),
        ("Winds vary (Bell 2010, 12). {}", " (Ames 2019, 1).", ""),
        (
            "{}\n\nReferences\n\nBell, B. (2010). Winds. Example Press.",
            " (Ames, 2019, p. 1).",
            "References\n\nAmes, A. (2019). *Tides*.\n\nBell",
        ),
        (
            "Winds vary [1]. {}\n\nReferences\n\n[1] B. Bell, Winds. Example Press, 2010.",
            " [2, p. 1].",
            "2010.\n\n[2] Ames, A. *Tides*. 2019.",
        ),
        (
            "Winds vary [1]. {}\n\nReferences\n\n1. Bell B. Winds. 2010.\n2. Ames A. Tides. 2019.",
            " [2, p. 1].",
            "",
        ),
        (
            "Winds vary.[^1] {}\n\n[^1]: Bell, Winds, 12.",
            "[^2].",
            "[^2]: Ames, A., *Tides* (2019), 1.",
        ),
    ],
)
def test_fix_follows_the_style_and_lists_the_work(context, citation, entry):
    text = context.format(f"{ORIGINAL_SENTENCE}\n\n{PASSAGE}. That is all I know.")
    fixed_text = apply_best_fix(text, "a.md")
    assert f'"{PASSAGE}"{citation}' in fixed_text
    assert entry in fixed_text
    assert fixed_text.count("Tides") == (1 if entry else text.count("Tides"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'"{PASSAGE}" (Bell, 2010).', f'"{PASSAGE}" (Ames, 2019, p. 1).'),
        (f"{PASSAGE} (Bell, 2010).", f'"{PASSAGE}" (Ames, 2019, p. 1).'),
        (f'"{PASSAGE.replace("two", "three")}" (Ames 4).', f'"{PASSAGE}" (Ames 4).'),
        (f'"{PASSAGE.replace("turning ", "")}" (Ames 4).', f'"{PASSAGE}" (Ames 4).'),
        (f'"{PASSAGE.replace("drags", "never drags")}" (Ames 4).', f'"{PASSAGE}" (Ames 4).'),
        (
            f"{SENTENCES[0]} {SENTENCES[4]}",
            f'"{SENTENCES[0]} … {SENTENCES[4][:-1]}" (Ames, 2019, p. 1).',
        ),
    ],
)
def test_fix_corrects_the_citation_or_the_wording(before, after):
    assert apply_best_fix(before, metadata=AMES_METADATA._replace(citation_key="a")) == after


def test_each_paragraph_gets_its_printed_page():
    text = f"{SENTENCES[0]}\n\n{SENTENCES[1]}"
    pages = {"page_starts": (0, len(SENTENCES[0]) + 1), "page_labels": ("11", "12")}
    [finding] = find_warnings(text, "a.txt", **pages)
    fixed_text = create_fixes(text, "text", finding)[0].apply_edits(text)
    assert re.findall(r"p\. \d+", fixed_text) == ["p. 11", "p. 12"]


def test_pasted_number_is_removed():
    source_text = f"{PASSAGE} [17]. {SENTENCES[1]}"
    [finding] = find_warnings(source_text, "a.txt", source_text=source_text)
    fixed_text = create_fixes(source_text, "text", finding)[0].apply_edits(source_text)
    assert fixed_text == f'"{PASSAGE}. {SENTENCES[1][:-1]}" (Ames, 2019, p. 1).'


@pytest.mark.parametrize("seed", range(40))
def test_fix_quotes_only_the_source_and_keeps_the_writers_words(seed):
    generator = random.Random(seed)
    sentences = [s for s in generator.sample(SENTENCES, 3) if '"' not in s]
    words = " ".join(sentences).split()
    for index in generator.sample(range(1, len(words) - 1), generator.randint(0, 3)):
        words[index] = generator.choice(["quite", "frankly so", f"{words[index]} indeed"])
    text = original = f"{ORIGINAL_SENTENCE} {' '.join(words)} {ORIGINAL_SENTENCE}"
    for finding in reversed(find_warnings(text, "a.txt")):
        text = create_fixes(text, "text", finding)[0].apply_edits(text)
    assert find_warnings(text, "a.txt") == [], text

    def join_words(text):
        return " ".join(re.findall(r"\w+", text))

    for quotation in re.findall(r'"([^"]*)"', text):
        for segment in quotation.split("…"):
            assert join_words(segment) in join_words(" ".join(SENTENCES)), text
    assert join_words(text.replace("(Ames, 2019, p. 1)", "")) == join_words(original)


def test_submission_redacted_source_and_hint_have_no_fix():
    [copied] = find_warnings(PASSAGE, "a.txt")
    submission_metadata = AMES_METADATA.with_submitter(Author.from_name("Student A"))
    [submission] = find_warnings(PASSAGE, "a.txt", submission_metadata)
    redacted = SourceAccessPolicy(Audience.REMOTE, Settings()).redact_finding(copied)
    for finding in (submission, redacted, replace(copied, severity=Severity.HINT)):
        assert create_fixes(PASSAGE, "text", finding) == []


FIELD_TEXTS = st.text(st.sampled_from("Aab Ñé张-'.,&%_*<>@#\\{}[]()\"`$~;:/\n3"), max_size=12)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    file_name=st.sampled_from(["a.txt", "a.md", "a.tex", "a.html", "a.rst", "a.typ"]),
    start_index=st.integers(0, 4),
    sentence_count=st.integers(1, 3),
    separator=st.sampled_from([" ", "\n\n"]),
    template=st.sampled_from(["{}", "{} (Ames 4)", "“{}”", "*{}*"]),
    outer_separator=st.sampled_from([" ", "\n", "\n\n"]),
    width=st.sampled_from([60, 1000]),
    newline=st.sampled_from(["\n", "\r\n"]),
    metadata=st.builds(
        DocumentMetadata,
        FIELD_TEXTS,
        st.lists(FIELD_TEXTS, max_size=3).map(tuple),
        st.sampled_from(["", "2019"]),
        st.sampled_from(["", "ames2019"]),
        url=st.just(""),
        kind=st.just(DocumentKind.READING),
        submitted_by=st.none(),
        submitted_at=st.none(),
    ),
)
def test_fix_removes_warning(
    file_name,
    start_index,
    sentence_count,
    separator,
    template,
    outer_separator,
    width,
    newline,
    metadata,
):
    passage = separator.join(
        textwrap.fill(text, width) for text in SENTENCES[start_index : start_index + sentence_count]
    )
    text = outer_separator.join(
        [ORIGINAL_SENTENCE, template.format(passage), ORIGINAL_SENTENCE]
    ).replace("\n", newline)
    warnings = find_warnings(text, file_name, metadata)
    assert warnings
    for finding in reversed(warnings):
        text = create_fixes(text, find_syntax(file_name).name, finding)[0].apply_edits(text)
    assert find_warnings(text, file_name, metadata) == [], text


def test_number_comes_from_the_reference_list_in_another_file():
    text = f"Winds vary [1].\n\n{PASSAGE}."
    catalog = DraftCatalog(
        typed_entries=(("1", "B. Bell, Winds, 2010."), ("2", "A. Ames, Tides, 2019."))
    )
    [finding] = find_warnings(text, "a.md")
    fix = create_fixes(text, "markdown", finding, catalog)[0]
    assert fix.apply_edits(text).endswith('" [2, p. 1].')


@pytest.mark.parametrize("file_name", ["a.txt", "a.md"])
def test_added_entry_has_the_journal(file_name):
    metadata = AMES_METADATA._replace(publication=Publication("Seas", True, "12", "3", "1–9"))
    entry = "[1] B. Bell, Winds. Example Press, 2010."
    text = f"Winds vary [1].\n\n{PASSAGE}.\n\nReferences\n\n{entry}"
    fixed_text = apply_best_fix(text, file_name, metadata)
    assert fixed_text.replace("*", "").endswith("[2] Ames, A. Tides. Seas, 12(3), 1–9. 2019.")
