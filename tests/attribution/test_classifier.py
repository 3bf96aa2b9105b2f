import pytest

from plagls import Checker
from plagls.config import Settings
from plagls.core.findings import Finding, FindingCode
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span
from plagls.reports.messages import format_detail, format_message
from plagls.services.source_access import Audience, SourceAccessPolicy

FIRST = "the moon drags two bulges of water around the turning planet every single day"
SECOND = "Narrow bays funnel that water until it climbs far above its level in the open sea"
SOURCE_TEXT = f"{FIRST}.\n{SECOND}."
REWORDED = "Two watery bulges get dragged daily round our spinning planet by the moon"
AMES_METADATA = DocumentMetadata("Tides", ("Ada Ames",), "2019")


@pytest.fixture
def summarize_match(classify_match):
    """Return "SEVERITY CODE ATTRIBUTION" for each finding of the match between ⟦ and ⟧."""

    def classify_and_summarize(marked_text, source_text=SOURCE_TEXT, **options):
        findings, _ = classify_match(marked_text, source_text, **options)
        return [f"{finding.severity} {finding.code} {finding.attribution}" for finding in findings]

    return classify_and_summarize


def redact_finding(finding):
    return SourceAccessPolicy(Audience.REMOTE, Settings()).redact_finding(finding)


@pytest.mark.parametrize(
    "citation",
    [
        " (Ames, 2019, p. 4).",
        " (Ames 2019).",
        " (Ames et al. 2019: 4).",
        " (Ames & Bell, 2019a; Cole, 2020).",
        " (see also van der Berg, n.d.).",
        " (World Tide Office [WTO], 2019).",
        " (as cited in Ames, 2019).",
        " (qtd. in Ames 14).",
        " (Ames 14).",
        " (Ames, Tides 14–16, emphasis added).",
        " (Ames).",
        ' ("Tides" 4).',
        " (p. 4).",
        " (314).",
        " (Acad. II.38).",
        " (Ames &Bell, 2019).",
        " (Ames et.al , 2019).",
        " (Ames v. Bell, 1982, 221).",
        " (A. Ames, personal communication, May 2, 2019).",
        " (for a review, see Ames, 2019).",
        " (as is often said (Ames 69)).",
        " (example.org).",
        ". (152) Bell claims otherwise.",
        ". 10",
        " (3.1.56-60).",
        " (III.i.56).",
        " (2006, p. S3-72).",
        " (ibid., 129).",
        " (ibid: 601).",
        " (vgl. Müller 2019, S. 4).",
        " (Иванов, 2019, с. 4).",
        "（张三，2019）。",
        " [3].",
        " [3, 7–9].",
        " [3, p. 4].",
        " [Ame19].",
        " [@ames2019, p. 4].",
        "[^1].",
        ".¹²",
        "12",
        ".12",
        " (https://example.org/tides).",
        " https://example.org/tides",
        ". (Ames, 2019)",
        " (Ames,\n2019).",
        ", as Ames (2019) puts it.",
    ],
)
def test_quotation_followed_by_citation_is_hint(summarize_match, citation):
    text = f'Tides vary. It is said that "⟦{FIRST}⟧"{citation} They matter. So do winds.'
    assert summarize_match(text) == ["hint copied quoted-and-cited"]


@pytest.mark.parametrize(
    "lead_in",
    [
        "As Ames and Bell (2019) write, ",
        "Ames et al. (2019, p. 4) say that ",
        "In Ames's (2019) words, ",
        "According to the World Tide Office (2019), ",
        "Ames's model of tides (2019) has it that ",
        "Ames [3] says that ",
        "[3] says that ",
        "Ames (2019) measured the tides. She found that ",
        "Ames (2019) is clear about this:\n\n",
    ],
)
def test_quotation_preceded_by_citation_is_hint(summarize_match, lead_in):
    assert summarize_match(f'Tides vary. {lead_in}"⟦{FIRST}⟧."') == ["hint copied quoted-and-cited"]


@pytest.mark.parametrize(
    "text",
    [
        'One study notes, "⟦{}⟧" (though not for long).',
        'One study notes, "⟦{}⟧" (2019).',
        'One study notes, "⟦{}⟧" (1914-1918).',
        'One study notes, "⟦{}⟧" (March 2019).',
        'One study notes, "⟦{}⟧" (see Figure 2).',
        'One study notes, "⟦{}⟧" (n = 14).',
        'One study notes, "⟦{}⟧" (45%).',
        'One study notes, "⟦{}⟧" [sic].',
        'One study notes, "⟦{}⟧" (He died in 1945).',
        'One study notes, "⟦{}⟧" (0.25 cm).',
        'It was said ("⟦{}⟧") at the time.',
        'In 2019 it was said that "⟦{}⟧".',
        'After the French Revolution (1789) it was said that "⟦{}⟧".',
        'In the capital (Paris) it was said that "⟦{}⟧".',
        'We learn (1) that "⟦{}⟧", and (2) that bays matter.',
        'Over 3 m² and 2.5 hours "⟦{}⟧".',
        'Winds matter (Bell, 2010). One study notes, "⟦{}⟧".',
        'Winds matter. (Bell, 2010) One study notes, "⟦{}⟧".',
        'One study notes, "⟦{}⟧". Winds matter too (Bell, 2010).',
        'One study notes, "⟦{}⟧".\n\nAmes (2019) studied winds.',
    ],
)
def test_quotation_without_applicable_citation_is_warning(summarize_match, text):
    assert summarize_match(text.format(FIRST)) == ["warning copied quoted"]


@pytest.mark.parametrize(
    ("text", "expected_state"),
    [
        ("⟦{}⟧.", "the quotation marks and the citation are missing"),
        ("⟦{}⟧ (Ames, 2019).", "cited, but the quotation marks are missing"),
        ('"⟦{}⟧."', "quoted, but the citation is missing"),
        ('⟦"{}"⟧ (Ames, 2019).', "quoted and cited"),
    ],
)
def test_message_names_source_and_missing_attribution(classify_match, text, expected_state):
    [finding], _ = classify_match(text.format(FIRST), SOURCE_TEXT, metadata=AMES_METADATA, page=4)
    assert format_message(finding) == f"Same wording as “Tides”, page 4: {expected_state}."


def test_message_is_one_short_line_for_any_title(classify_match):
    [finding], _ = classify_match(
        f"⟦{FIRST}⟧", SOURCE_TEXT, metadata=DocumentMetadata("Ti\x1b[2Jdes\n" * 500)
    )
    assert format_message(finding).isprintable()
    assert len(format_message(finding)) < 150


def test_message_mentions_obfuscation(classify_match):
    [finding], _ = classify_match(f"⟦{FIRST}⟧", SOURCE_TEXT, is_obfuscated=True)
    assert "swapped" in format_message(finding)
    assert "swapped" in format_message(redact_finding(finding))


@pytest.mark.parametrize(
    "text",
    [
        "According to Ames, ⟦{}⟧.",
        "⟦{}⟧ (Ames).",
        "For Ames, ⟦{}⟧ (2019).",
        "Tides are old (Ames, 2019). They vary. ⟦{}⟧.",
    ],
)
def test_name_of_known_author_counts_as_citation(summarize_match, text):
    text = text.format(REWORDED)
    assert summarize_match(text, code=FindingCode.REWORDED, metadata=AMES_METADATA) == [
        "hint reworded cited"
    ]
    assert summarize_match(text, code=FindingCode.REWORDED) == ["warning reworded none"]


def test_speaker_with_year_counts_as_citation(summarize_match):
    assert summarize_match(f'Ames writes that "⟦{FIRST}⟧" (2019).') == [
        "hint copied quoted-and-cited"
    ]


def test_cited_translation_is_hint(summarize_match):
    text = "⟦Der Mond zieht täglich zwei Wasserberge um den Planeten⟧{}."
    assert summarize_match(text.format(" (Ames 2019)"), code=FindingCode.TRANSLATED) == [
        "hint translated cited"
    ]
    assert summarize_match(text.format(""), code=FindingCode.TRANSLATED) == [
        "warning translated none"
    ]


def test_cited_passage_with_few_substitutions_is_copied(summarize_match):
    edited = SOURCE_TEXT.replace("around", "about").replace("water until", "flood till")
    assert summarize_match(f"⟦{edited}⟧ (Ames, 2019)", code=FindingCode.REWORDED) == [
        "warning copied cited"
    ]


def test_ellipsis_and_brackets_do_not_end_quotation(summarize_match):
    text = '"⟦[T]he moon drags two bulges . . . around [our] turning planet⟧" (Ames 4).'
    assert summarize_match(text, code=FindingCode.REWORDED) == ["hint reworded quoted-and-cited"]


def test_copied_text_after_closing_mark_is_separate_finding(classify_match):
    (quoted, unquoted), text = classify_match(
        f'She says "⟦{FIRST}" (Ames, 2019). {SECOND}.⟧', SOURCE_TEXT
    )
    assert quoted.severity == "hint"
    assert quoted.span.get_text(text) == quoted.source.text == FIRST
    assert (unquoted.severity, unquoted.attribution) == ("warning", "cited")
    assert unquoted.span.get_text(text) == f"{SECOND}."
    assert unquoted.source.text == unquoted.source.span.get_text(SOURCE_TEXT) == SECOND
    assert unquoted.source.line == 2


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_checker_reports_source_line_of_each_split_finding(tmp_path, newline):
    (tmp_path / "tides.txt").write_bytes(f"Notes\n\n{SOURCE_TEXT}".replace("\n", newline).encode())
    checker = Checker.for_folders(tmp_path, style="off")
    findings = checker.check_text(f'She says "{FIRST}" (Ames, 2019). {SECOND}.').findings
    assert [(finding.severity, finding.source.line) for finding in findings] == [
        ("hint", 3),
        ("warning", 4),
    ]


@pytest.mark.parametrize(("unquoted_word_count", "finding_count"), [(1, 1), (3, 1), (5, 2), (8, 2)])
def test_few_unquoted_words_are_not_separate_finding(
    summarize_match, unquoted_word_count, finding_count
):
    words = FIRST.split()
    unquoted = " ".join(words[:unquoted_word_count])
    quoted = " ".join(words[unquoted_word_count:])
    text = f'So ⟦{unquoted} "{quoted}⟧" (Ames 4).'
    assert (
        summarize_match(text)
        == ["warning copied cited", "hint copied quoted-and-cited"][-finding_count:]
    )


@pytest.mark.parametrize(
    "text",
    [
        f'⟦As Ames and Bell (2019, p. 4) write, "{FIRST}."⟧',
        f'"⟦{FIRST}" (Ames et al., 2019, p. 4). "{SECOND}⟧" (p. 5).',
        f'"⟦{FIRST}" (Ames 4). She goes on to add, a page or two later on, "{SECOND}⟧" (5).',
        f'"⟦{FIRST}" is how she starts, before she turns to bays: "{SECOND}⟧. It is so" (Ames 4).',
        f'"⟦{FIRST}," Ames (2019) writes. "{SECOND}⟧."',
        f'"⟦{FIRST}.\n\n"{SECOND}⟧" (Ames 4).',
        f"Ames writes:\n\n⟦{FIRST}. {SECOND}.⟧ (Ames 4)\n\nSo tides vary.",
        f"Ames (2019) writes:\n\n    ⟦{FIRST}.\n    {SECOND}.⟧\n\nSo tides vary.",
        f'"⟦{FIRST}⟧."\n— Ames (2019)\n\nSo tides vary.',
    ],
)
def test_lead_ins_and_citations_do_not_split_match(summarize_match, text):
    assert summarize_match(text) == ["hint copied quoted-and-cited"]


def test_citation_that_matches_title_page_is_trimmed(classify_match):
    text = f'"⟦{FIRST}" (World Tide Office, 2019)⟧.'
    [finding], text = classify_match(text, f"{SOURCE_TEXT}\nWorld Tide Office, 2019")
    assert finding.span.get_text(text) == finding.source.text == FIRST


def test_cited_quotation_that_source_also_quotes_is_hint(summarize_match):
    sentence = f'Ames (2019) makes the point that "{FIRST}" (p. 4).'
    assert summarize_match(f"⟦{sentence}⟧", sentence) == ["hint copied quoted-and-cited"]


@pytest.mark.parametrize("citation", ["", " (Bell, 2010)"])
def test_marks_and_citations_copied_from_source_are_not_attribution(summarize_match, citation):
    paragraph = f'{SECOND}, for "{FIRST}"{citation}. Sailors have always known and feared as much.'
    assert summarize_match(f"⟦{paragraph}⟧", paragraph) == ["warning copied none"]


def test_citation_covers_all_of_long_quotation(summarize_match):
    text = f'"Look up. ⟦{FIRST}⟧. It never tires. It never stops" (Ames 4). So tides vary.'
    assert summarize_match(text) == ["hint copied quoted-and-cited"]


def test_unclosed_mark_does_not_start_quotation(summarize_match):
    text = f'She says "tides vary. ⟦{FIRST}⟧ (Ames 4). They are "regular" too.'
    assert summarize_match(text) == ["warning copied cited"]


def test_citation_covers_only_its_paragraph(classify_match):
    text = f"⟦{REWORDED}.\n\n{REWORDED} (Ames, 2019).\n\n{REWORDED}.\n\n{REWORDED}.⟧"
    findings, text = classify_match(text, SOURCE_TEXT, FindingCode.REWORDED)
    assert [(f.severity, f.span.get_text(text).count("bulges")) for f in findings] == [
        ("warning", 1),
        ("hint", 1),
        ("warning", 2),
    ]


def test_copied_paragraphs_are_one_finding(summarize_match):
    text = f"⟦{FIRST} (Ames, 2019).\n\n{SECOND}.⟧"
    assert summarize_match(text) == ["warning copied none"]


def test_reference_list_is_excluded_from_match(classify_match):
    entry = "Ames, A. (2019). How the moon moves the water of the sea. Tide Letters, 4(2), 1-9."
    assert classify_match(f"Tides vary.\n\n⟦{entry}⟧", entry)[0] == []
    paper = f"{SECOND}.\n\nReferences\n\n{entry}"
    [finding], text = classify_match(f"⟦{paper}⟧", paper)
    assert finding.span.get_text(text) == f"{SECOND}."


@pytest.mark.parametrize(
    ("file_name", "text", "expected"),
    [
        ("a.md", "> ⟦{}⟧ [@ames2019]", "hint copied quoted-and-cited"),
        ("a.md", "As @ames2019 says:\n\n> ⟦{}⟧.", "hint copied quoted-and-cited"),
        ("a.md", "> ⟦{}⟧.", "warning copied quoted"),
        ("a.md", 'So "*⟦{}⟧*".[^1]\n\n[^1]: Ames, Tides, 4.', "hint copied quoted-and-cited"),
        ("a.md", '[Ames](https://example.org) says "⟦{}⟧".', "hint copied quoted-and-cited"),
        ("a.md", "Tides vary.[^1]\n\n[^1]: ⟦{}⟧.", "warning copied none"),
        ("a.md", 'So "⟦{}⟧". <!-- (Ames, 2019) -->', "warning copied quoted"),
        ("a.html", "<p>So <q>⟦{}⟧</q> (Ames 4).</p>", "hint copied quoted-and-cited"),
        ("a.html", "<p>So &ldquo;⟦{}⟧&rdquo; (Ames 4).</p>", "hint copied quoted-and-cited"),
        ("a.tex", r"So ``⟦{}⟧''~\cite{{ames}}.", "hint copied quoted-and-cited"),
        (
            "a.tex",
            r"Tides vary. \citet{{a}} says \enquote{{⟦{}⟧}}.",
            "hint copied quoted-and-cited",
        ),
        ("a.tex", r"So ``⟦{}⟧''.\footnote{{Ames, Tides. Page 4.}}", "hint copied quoted-and-cited"),
        ("a.tex", r"So ``⟦{}⟧''. \citet{{bell}} studied winds. Bays too.", "warning copied quoted"),
        ("a.tex", r"Tides vary.\footnote{{⟦{}⟧.}}", "warning copied none"),
        (
            "a.tex",
            "\\citet{{a}} writes\n\\begin{{quote}}\n⟦{}⟧.\n\\end{{quote}}",
            "hint copied quoted-and-cited",
        ),
    ],
)
def test_markup_quotations_and_citations_are_recognized(summarize_match, file_name, text, expected):
    assert summarize_match(text.format(FIRST), file_name=file_name) == [expected]


def test_redacted_source_is_not_named(classify_match):
    text = f'"⟦{FIRST}⟧" (Bell, 2010).'
    [public], _ = classify_match(text, SOURCE_TEXT, metadata=AMES_METADATA, page=4)
    [private], _ = classify_match(
        text, SOURCE_TEXT, metadata=AMES_METADATA, page=4, path=None, text=None
    )
    redacted = redact_finding(public)
    expected_message = "Same wording as a private source: quoted and cited."
    assert format_message(redacted) == format_message(private) == expected_message
    assert format_detail(redacted) == format_detail(private)
    visible_data = repr((redacted.source, redacted.other_sources, format_detail(redacted)))
    for secret in ("Ames", "Tides", "tides.txt", "moon", "2019", "page=4", str(len(SOURCE_TEXT))):
        assert secret not in visible_data
    assert (redacted.span, redacted.severity) == (public.span, public.severity)


def test_redaction_does_not_change_finding_without_source():
    finding = Finding(FindingCode.STYLE_SHIFT, Span(0, 9), 0.5)
    assert redact_finding(finding) == finding
