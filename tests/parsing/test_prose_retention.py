"""No valid markup loses prose. Each lexer is compared with a real parser."""

import random
import re
from itertools import count

import docutils.core
import docutils.nodes
import pypdfium2
import pyromark
import pytest
import typst
from pylatexenc.latex2text import LatexNodes2Text

from plagls.parsing.registry import parse_document

# Each § becomes a unique sentence.
MARKDOWN_BLOCKS = [
    *("§", "# §", "> §", "- §\n- §", "*§* `code` §", "a<b §, c>d §", "§ <!-- §", "§ <code> §"),
    *("[§](§)", "[§][§]", "{x=1 §", "[a]: b (§", "- a ` §\n- § ` b", "1. §\n\n    §"),
    *("```\n    ```\n```", "```\n> ```\n```", "- ```\n  code\n§", "> ```\n> code\n§"),
    *("§\n\n    ```\n§", "- $a §\n- § b$", "<!-- comment -->"),
]
RST_BLOCKS = [
    *("§", "- §\n- §", "1. §::\n\n       code\n\n   §", "§\n\n..\n\n   §", ".. note :: §"),
    *("``a'' § ``b'' §", ".. csv-table::\n\n   §", "§\n\n\t§::\n\n\t\tcode\n\n\t§"),
    *(".. comment", "§::\n\n    code", "*§* ``code`` §"),
]
LATEX_BLOCKS = [
    *("§", r"\emph{§} $x$ §", "% comment\n§", r"\begin{equation} x \ee §"),
    *("\\begin{align} x \\external\n\n§", r"\let\ifdraft\iffalse §", r"\[ x \] §"),
    r"\begin{equation} x \end {equation} §",
]
LATEX_PREAMBLE = (
    "\\documentclass{apa7}\n% \\begin{document}\n\\newcommand{\\ee}{\\end{equation}}\n"
    "\\abstract{§\n\n\\emph{§} §}\n\\unknown{code}\n\\begin{document}\n"
)
TYPST_BLOCKS = [
    *("§", "= §", "#let code = 1; §", "#if true [§] else [§] §", "#{ code } §", '#text("§")'),
    *("#for code in (1, 2) [§] §", "$\ncode\n\ncode $ § $code$", "#box(/* ( */ code)[§] §"),
]
# Without macro definitions, which the reference parser does not expand.
STANDARD_LATEX_BLOCKS = [
    *("§", r"\section*{§}", r"\textbf{§ \emph{§}} §", r"§ 50\% § \$3 § \& §", r"§ \\[2pt] §"),
    *(r"\begin{itemize} \item § \item[§] § \end{itemize}", r"§\footnote{§} §", "§ % x $\n§"),
    *(r"\begin{quote} § \end{quote}", r"\verb|$%{| §", r"§ \cite[p.~3]{key} §", r"{\em §} §"),
    *("\\begin{verbatim}\n$ % {\n\\end{verbatim}\n§", r"$$ x $$ § \( y \) §", r"\unknown{§} §"),
    *(r"\begin{tabular}{ll} § & § \\ § & § \end{tabular}", r"\url{http://a.test/b} §"),
]
STANDARD_TYPST_BLOCKS = [
    *("§", "= §", "- §\n  - §", "/ §: §", "*§* _§_ `code` §", "§ // code\n§", "§ /* code */ §"),
    *("#let code = 1; §", "#if true [§] §", "#emph[§].", '#text("§") §', "§#footnote[§] §"),
    *("#let f(x) = [#x]\n#f[§] §", "#quote(block: true)[§]", "#table(columns: 1, [§], [§])"),
    *("```\n$ # [\n```\n§", "§ \\$ § \\# § \\[ §", "https://a.test/b//c §", "$x$ § $ y $ §"),
    *("#figure([§], caption: [§])", "#set text(size: 9pt)\n§", "#{ [§] } §", "§ <label> §"),
]
MARKER = re.compile(r"marker\d+")


def generate_document(blocks, seed, preamble=""):
    indexes = count()
    template = preamble + "\n\n".join(random.Random(seed).choices(blocks, k=6)) + "\n"
    return re.sub(
        "§",
        lambda _: f"the marker{next(indexes)} boat left long before we had woken up today",
        template,
    )


def get_masked_text(name, source):
    return parse_document(name, source.encode()).text.masked


def render_markdown(source):
    return re.sub(r"(?s)<pre>.*?</pre>|<!--.*?-->|<[^<>]*>", "", pyromark.html(source))


def render_rst(source):
    tree = docutils.core.publish_doctree(source, settings_overrides={"report_level": 5})
    return " ".join(node.astext() for node in tree.findall(docutils.nodes.paragraph))


def render_typst(source):
    document = pypdfium2.PdfDocument(typst.compile(source.encode(), ignore_system_fonts=True))
    return " ".join(page.get_textpage().get_text_range() for page in document)


@pytest.mark.parametrize(
    ("name", "blocks", "render_text"),
    [
        ("a.md", MARKDOWN_BLOCKS, render_markdown),
        ("a.rst", RST_BLOCKS, render_rst),
        ("a.tex", STANDARD_LATEX_BLOCKS, LatexNodes2Text().latex_to_text),
        ("a.typ", STANDARD_TYPST_BLOCKS, render_typst),
    ],
)
def test_prose_that_a_reference_parser_renders_is_not_masked(name, blocks, render_text):
    for seed in range(60):
        source = generate_document(blocks, seed)
        expected = set(MARKER.findall(render_text(source)))
        assert expected - set(MARKER.findall(get_masked_text(name, source))) == set(), source


@pytest.mark.parametrize(
    ("name", "blocks", "preamble"),
    [("a.tex", LATEX_BLOCKS, LATEX_PREAMBLE), ("a.typ", TYPST_BLOCKS, "")],
)
def test_generated_prose_is_kept_and_code_is_masked(name, blocks, preamble):
    for seed in range(60):
        source = generate_document(blocks, seed, preamble)
        masked = get_masked_text(name, source)
        assert MARKER.findall(masked) == MARKER.findall(source), source
        assert "code" not in masked
