"""For any text, attribution terminates and returns sorted spans within the text."""

from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.attribution.fixes import create_fixes
from plagls.attribution.quotations import find_quotations
from plagls.attribution.reference_lists import find_reference_lists
from plagls.core.findings import FindingCode
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax

FRAGMENTS = [
    *"\"'“”‘’„«»「」`()[].,;:?—>*\t\n\r\u2029\u2060¹张 ",
    *["\n\n", "\n    ", "\nReferences\n", "\nAmes, A. (2019). ", "\n[1] ", " as she writes:\n"],
    *[" Ames", " et al.", " (2019)", " (Ames 4)", " p. 4", " [3]", "12", " https://a.org"],
    *[r"\cite{a}", r"\citet{a}", r"\footnote{", "}", "[^1]", "\n[^1]: ", "&quot;", "<q>", "[@a]"],
    *[" tides turn twice a day", " The moon drags the sea."] * 6,
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def assert_sorted_and_in_bounds(spans, text):
    offsets = [0, *(offset for span in spans for offset in span), len(text)]
    assert offsets == sorted(offsets)


@settings(derandomize=True, deadline=None, max_examples=250)
@given(
    before=TEXTS,
    inside=TEXTS,
    after=TEXTS,
    source_suffix=TEXTS,
    code=st.sampled_from([FindingCode.COPIED, FindingCode.REWORDED, FindingCode.TRANSLATED]),
    file_name=st.sampled_from(["a.txt", "a.md", "a.tex", "a.html"]),
)
def test_findings_and_fixes_stay_in_bounds(
    classify_match, before, inside, after, source_suffix, code, file_name
):
    source_text = inside + source_suffix
    findings, text = classify_match(
        f"{before}⟦{inside}⟧{after}", source_text, code, file_name, is_obfuscated=True
    )
    syntax = find_syntax(file_name)
    masked_text = parse_markup(text, syntax.parse_block)
    assert_sorted_and_in_bounds(find_quotations(masked_text), text)
    assert_sorted_and_in_bounds(find_reference_lists(masked_text), text)
    relative_spans = [finding.span.shift_by(-len(before)) for finding in findings]
    assert_sorted_and_in_bounds(relative_spans, inside)
    for finding in findings:
        assert finding.source.span.get_text(source_text) == finding.source.text
        for fix in create_fixes(text, syntax.name, finding):
            assert_sorted_and_in_bounds([edit.span for edit in fix.edits], text)
