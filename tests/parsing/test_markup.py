import pytest
from parsing.document_helpers import (
    get_annotated_texts,
    get_citation_labels,
    get_normalized_prose,
    parse_content,
)

from plagls.analysis.segmentation import analyze_text
from plagls.core.metadata import DocumentMetadata
from plagls.parsing.registry import find_syntax

MASKING_CASES = [
    ("md", "A *b* **c**d _e_ snake_case ~~f~~", "A b cd e snake_case f"),
    ("md", "---\ntitle: T\n\nx: y\n---\nText", "Text"),
    ("md", "One\n\n---\nNote: two\n\nThree", "One ¶ Note: two ¶ Three"),
    ("md", "A\n```{r}\nx\n\n~~~\ny\n```\nB", "A ¶ B"),
    ("md", "````\n```\nx\n````\n\nB", "B"),
    ("md", "- a\n\n  ```\n  x\n\n  ```\n- b", "a ¶ b"),
    ("md", "A\n\n    x = f(y)\n\nB", "A ¶ B"),
    ("md", "\tAn indented paragraph is still prose.", "An indented paragraph is still prose."),
    ("md", 'See [the *site*](http://a.test/x_(y) "t") ![alt](a.png) now', "See the site now"),
    ("md", "See [the site][id] [sic]\n\n[id]: http://a.test", "See the site [sic]"),
    ("md", "It`s Ann`s `code` ``a`b`` here", "It`s Ann`s here"),
    ("md", "From $5 to $6, as $x^2$ shows\n$$\ny\n$$\nhere", "From $5 to $6, as shows here"),
    ("md", "A\n<!-- b\n\nc --> caf&eacute; <b>d</b> 1 < 2", "A ¶ café d 1 < 2"),
    ("md", "# Head {#id}\nText\n\nOther\n===\nMore", "Head ¶ Text ¶ Other ¶ More"),
    ("md", "> a\n> b\n>\n> c", "a b ¶ c"),
    ("md", "a|b\n-|-\nc|d", "a ¶ b ¶ c ¶ d"),
    ("md", "Write to a@b.test, 2 \\* 3", "Write to a@b.test, 2 * 3"),
    ("qmd", "::: {.callout}\nSee @fig-a {{< var x >}} here\n:::", "See here"),
    ("Rmd", "Mean `r mean(x)` in \\@ref(fig:a) here", "Mean in here"),
    ("tex", "\\documentclass{a}\n\n\\def\\x{y}\n\\begin{document}\nA\n\\end{document}\n\nB", "A"),
    ("tex", "caf\\'e na\\\"{\\i}ve \\c{c}a Stra\\ss e {\\'E}t\\'{e}", "café naïve ça Straße Été"),
    ("tex", "A % b\n% c\n\\label{d}\ne 5\\% \\emph{f}g~h", "A e 5% fg h"),
    ("tex", "A $b$ \\(c\\) \\[d\\] $$e$$ \\verb|%| f", "A f"),
    ("tex", "A\n\\begin{align*}\nb\n\\end{align*}\nc", "A c"),
    ("tex", "\\begin{verbatim}\n% }\n\n$\\end{verbatim} a", "a"),
    ("tex", "\\textcolor{red}{A} \\mine{b} \\includegraphics[w]{c} \\ref{d}", "A b"),
    ("tex", "\\section*{A}B \\begin{itemize}\\item c\\item d\\end{itemize}", "A ¶ B ¶ c ¶ d"),
    ("tex", "A\\textsuperscript{1} b\\textit{c}", "A 1 bc"),
    ("tex", r"\documentclass{a}\begin{document}A", "A"),
    ("tex", "``A'' b---c, a lone $ sign", "“A” b—c, a lone sign"),
    ("html", "<!DOCTYPE html><title>T</title><p>A<p>b<br>c <i>d</i>e", "A ¶ b c de"),
    ("html", "<script>a<b\n\nc</script><STYLE>d</STYLE><pre>e</pre>F", "F"),
    ("html", '<p title="a>b">don&rsquo;t&nbsp;&#x41; &unknown;</p>', "don’t A &unknown;"),
    ("html", "A\n<em>\nb\n</em>\nc <del>d</del>", "A b c"),
    ("html", '<img\n\nalt="a">B', "B"),
    ("rst", "Head\n====\nA *b* ``c`` :math:`d` `e <http://f>`_", "Head ¶ A b e"),
    ("rst", "A::\n\n    b\n\n    c\n\nD", "A: ¶ D"),
    ("rst", ".. a\n   b\n\n.. code:: c\n\n   d\n\n.. note:: E\n\n   F", "E ¶ F"),
    ("rst", "+---+---+\n| a | b |\n+---+---+", "a ¶ b"),
    ("typ", '#set text(font: "a")\n#let f(x) = {\n\n  x\n}\n= A <b>\nC', "A ¶ C"),
    ("typ", "A *b* #emph[c]d $e$ `f` // g\nh /* i\n\nj */ k", "A b cd h ¶ k"),
    ("typ", '#figure(image("a)"), caption: [B *c*]) D', "B c ¶ D"),
    ("typ", "At http://a.test/b c", "At http://a.test/b c"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("extension", "source", "expected"), MASKING_CASES)
def test_markup_is_masked(extension, source, expected, line_end):
    assert (
        get_normalized_prose(parse_content(f"a.{extension}", source.replace("\n", line_end)))
        == expected
    )


@pytest.mark.parametrize(
    ("extension", "source", "expected_labels"),
    [
        ("md", "A [see @ames, p. 3; -@bell] and @cole.", ["ames, bell", "cole"]),
        ("md", "A[^n] [b](http://c) <https://d> e^[F]", ["^n", "http://c", "https://d", "^[F]"]),
        ("tex", r"\citep[see][3]{a, b} \Textcite{c} \nocite{d}", ["a, b", "c"]),
        ("tex", r"\autocites[1]{a}[2]{b} \footcite{c} \citeauthor*{d}", ["a, b", "c", "d"]),
        ("tex", r"A\footnote{B {c}.} \href{http://d%20}{e}", [r"\footnote{B {c}.}", "http://d%20"]),
        ("tex", r"\blockcquote[3]{a}{B} \textquote[\cite{c}]{D}", ["a", "c"]),
        ("html", '<blockquote cite="a">B</blockquote><a href="c?d&amp;e">F</a>', ["a", "c?d&e"]),
        ("rst", "A [1]_ [Ames]_ :cite:p:`b` `c <http://d>`_", ["^1", "Ames", "b", "http://d"]),
        ("typ", '@a[p. 3] #cite(<b>) #link("c")[D] @fig:e', ["a", "b", "c"]),
        ("typ", "#quote(attribution: <a>)[B]#footnote[C]", ["a", "#footnote[C]"]),
    ],
)
def test_citation_labels_contain_keys(extension, source, expected_labels):
    assert get_citation_labels(parse_content(f"a.{extension}", source)) == expected_labels


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("md", "Out\n\n> One\n\n> two\n\nOut\n\n> [!NOTE]\n> Out"),
        ("tex", "Out \\begin{quote}One\n\ntwo\\end{quote} Out"),
        ("tex", "Out \\enquote{\\emph{One}\n\ntwo} Out"),
        ("html", "Out <blockquote><p>One</p>\n<p>two</p></blockquote> Out"),
        ("rst", "Out\n\n    One\n\n    two\n\n- Out\n\n  Out"),
        ("typ", "Out #quote(block: true)[One\n\ntwo] Out"),
    ],
)
def test_quotation_annotations_cover_only_quoted_paragraphs(extension, source):
    first, second = get_annotated_texts(parse_content(f"a.{extension}", source), "quotation")
    assert "One" in first
    assert "two" in second
    assert "Out" not in first + second


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("md", "---\ntitle: 'Tides'\nauthor: [Ann Example, Bo Sample]\ndate: 2019-03-01\n---\n"),
        (
            "qmd",
            "---\ntitle: >\n  Tides\nauthor:\n  - name: Ann Example\n    affiliations:\n"
            "      - name: Some Place\n  - name: Bo Sample\ndate: March 2019\n---\n",
        ),
        ("tex", r"\title{Tides\thanks{x}}\author{Ann Example\\Place \and Bo Sample}\date{2019}"),
        (
            "html",
            '<title>Tides</title><meta name="author" content="Ann Example, Bo Sample">'
            "<meta content='2019/03/01' name='citation_date'>",
        ),
        ("rst", "=====\nTides\n=====\n\n:Authors: Ann Example; Bo Sample\n:Date: 2019\n"),
        (
            "typ",
            '#set document(title: "Tides", author: ("Ann Example", "Bo Sample"),\n'
            "  date: datetime(year: 2019, month: 3, day: 1))\n",
        ),
    ],
)
def test_metadata_is_parsed(extension, source):
    assert parse_content(f"a.{extension}", source).metadata == DocumentMetadata(
        "Tides", ("Ann Example", "Bo Sample"), "2019"
    )


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: Tides: a study\n---\n",
        "---\ntitle: 'Tides: a study'\ndate: `r Sys.Date()`\n---\n",
        '+++\ntitle = "Tides: a study"\n+++\n',
    ],
)
def test_front_matter_need_not_be_valid_yaml(front_matter):
    assert parse_content("a.md", front_matter).metadata.title == "Tides: a study"


def test_level_1_heading_is_the_title_only_if_unique():
    assert parse_content("a.md", "# *Tides*\n\n## One").metadata.title == "Tides"
    assert parse_content("a.md", "# One\n\n# Two").metadata.title == ""


def test_token_span_includes_markup_inside_the_word():
    source = r"Un caf\'e \emph{tr}\`es fort"
    tokens = analyze_text(parse_content("a.tex", source).text.masked)
    token_sources = [
        source[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)
    ]
    assert token_sources == ["Un", r"caf\'e", r"tr}\`es", "fort"]


def test_extension_takes_precedence_over_language_id():
    assert find_syntax("ESSAY.TEX", "plaintext").name == "latex"
    assert find_syntax("Untitled-1", "quarto").name == "markdown"
    assert find_syntax("script.py", "python") is None
