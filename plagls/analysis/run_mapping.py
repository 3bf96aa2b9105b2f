"""Maps part of an exact run from the checked document to its source."""

from plagls.analysis.segmentation import TokenSequence
from plagls.core.findings import ExactRun
from plagls.core.spans import Span


def map_tokens_to_source(
    run: ExactRun, token_range: slice, query_tokens: TokenSequence, source_tokens: TokenSequence
) -> Span:
    """Return the source span of `query_tokens[token_range]`, a non-empty part of `run`.

    Whitespace differs between the two texts, so tokens are mapped by position. If markup in the
    source adds tokens to the run, offsets are interpolated instead.
    """
    query_range = query_tokens.find_range(run.span)
    source_range = source_tokens.find_range(run.source_span)
    first, last = token_range.start, token_range.stop - 1
    if query_range.stop - query_range.start == source_range.stop - source_range.start:
        shift = source_range.start - query_range.start
        return Span(int(source_tokens.starts[first + shift]), int(source_tokens.ends[last + shift]))
    scale = (run.source_span.end - run.source_span.start) / (run.span.end - run.span.start)
    start, end = (
        run.source_span.start + round((int(offset) - run.span.start) * scale)
        for offset in (query_tokens.starts[first], query_tokens.ends[last])
    )
    return Span(start, min(end, run.source_span.end))
