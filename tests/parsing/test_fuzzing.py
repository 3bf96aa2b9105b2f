"""Property tests of every markup parser, on random text and random edits."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.parsing.incremental import IncrementalParser, parse_markup
from plagls.parsing.registry import find_syntax, parse_document

COMMON_TOKENS = [
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "    ",
    "\t",
    "word",
    "É",
    "𝒳",
    "Long line " * 21 + ".",
]
MARKUP_TOKENS = r"""
    md   ``` ~~~ ` --- title: > # - 1. | -|- [ ] ( ) ![ [^a] [^a]: ^[ [@a] @ $ $$ * _ \ <!-- --> <b> &amp; ::: {# ===
    tex  \ { } [ ] % $ $$ \[ \] \' \cite \cites \footnote{ \enquote{ \section{ \begin{quote} \end{quote} \label & ~ ``
    tex  \begin{equation} \end{equation} \begin{tabular} \documentclass \begin{document} \blockcquote \verb| \ss \title
    html < > </ = " <p> </p> <a href= </a> <blockquote> </blockquote> <script> </script> <!-- --> & &#1 ; <ol> <meta
    rst  .. :: : ` `` _ [1] [1]_ === +---+ | - * \ >>> note:: code:: :math: < >
    typ  # ( ) [ ] { } " #quote #footnote #let #link( ``` ` $ // /* */ = - @a <a> \ \u{41} _ attribution:
"""  # noqa: E501
TOKENS_BY_EXTENSION = {}
for extension, *tokens in map(str.split, MARKUP_TOKENS.strip().split("\n")):
    TOKENS_BY_EXTENSION.setdefault(extension, list(COMMON_TOKENS)).extend(tokens)


def generate_texts(extension, max_tokens):
    return st.lists(st.sampled_from(TOKENS_BY_EXTENSION[extension]), max_size=max_tokens).map(
        "".join
    )


@pytest.mark.parametrize("extension", TOKENS_BY_EXTENSION)
@settings(derandomize=True, deadline=None, max_examples=80)
@given(data=st.data())
def test_incremental_parse_equals_full_parse(extension, data):
    parse_block = find_syntax(f"a.{extension}").parse_block
    parser = IncrementalParser(parse_block)
    text = data.draw(generate_texts(extension, 60))
    integers = st.integers(0, 1000)
    for position, deleted_length, inserted_text in data.draw(
        st.lists(st.tuples(integers, integers, generate_texts(extension, 4)))
    ):
        parser.update_text(text)
        start = position % (len(text) + 1)
        text = text[:start] + inserted_text + text[start + deleted_length % 8 :]
    parser.update_text(text)
    masked_text = parser.get_masked_text()
    assert masked_text == parse_markup(text, parse_block)
    assert len(masked_text.masked) == len(text)
    for annotation in masked_text.annotations:
        assert 0 <= annotation.start <= annotation.end <= len(text)


@pytest.mark.parametrize("extension", TOKENS_BY_EXTENSION)
def test_repeated_token_is_parsed_with_bounded_state(extension):
    """Deep nesting must not overflow the stack, or grow the parser state without bound."""
    parse_block = find_syntax(f"a.{extension}").parse_block
    for token in TOKENS_BY_EXTENSION[extension]:
        text = token * 1100
        masked_text, state = parse_block(text, ())
        assert len(masked_text.masked) == len(text), token
        assert len(state) < 30, token
        assert parse_document(f"a.{extension}", text[:200].encode()).text.raw == text[:200]
