import re

from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.core.spans import Span
from plagls.lsp.line_index import LineIndex
from plagls.lsp.types import Position

UNIT_BYTES = {"utf-8": 1, "utf-16": 2, "utf-32": 4}
MIXED_WIDTH_TEXTS = st.text("ab \r\n\f\x85\u2028é漢📚", max_size=12)


def compute_position(text, offset, encoding):
    *previous_lines, line = re.split("\r\n|\r|\n", text[:offset])
    codec = encoding if encoding == "utf-8" else f"{encoding}-le"
    return Position(len(previous_lines), len(line.encode(codec)) // UNIT_BYTES[encoding])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(MIXED_WIDTH_TEXTS, st.sampled_from(list(UNIT_BYTES)), st.data())
def test_positions_are_correct_after_arbitrary_edits(text, encoding, data):
    line_index = LineIndex.from_text(text, encoding)
    for _ in range(4):
        start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
        new_text = data.draw(MIXED_WIDTH_TEXTS)
        line_index = line_index.replace_span(Span(start, end), new_text)
        text = text[:start] + new_text + text[end:]
        assert line_index.text == text
        for offset in range(len(text) + 1):
            if text[offset - 1 : offset + 1] != "\r\n":
                position = compute_position(text, offset, encoding)
                assert line_index.get_range(Span(offset, offset)).start == position
                assert line_index.get_offset(position) == offset
