"""Resolves overlapping matches, so that each passage has one finding."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import replace

from plagls.analysis.run_mapping import map_tokens_to_source
from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.core.findings import ExactRun, Match, Source
from plagls.core.spans import Span
from plagls.detection.matching import classify_match

MIN_REMAINDER_TOKENS = 8
# A short remainder must itself share wording. Otherwise only the subtracted part may have matched.
_LONG_REMAINDER_TOKENS = 32
_MIN_REMAINDER_RUN_FRACTION = 0.25
_MIN_OTHER_SOURCE_OVERLAP = 0.5  # of a match's span, for another source to be listed with it
_MAX_OTHER_SOURCES = 5


def _compute_priority(match: Match) -> float:
    verbatim_chars = sum(run.span.end - run.span.start for run in match.runs)
    return match.score * (match.span.end - match.span.start) + verbatim_chars


def _find_overlapping(spans: Sequence[Span], span: Span) -> Sequence[Span]:
    """Return those of `spans`, which are sorted and disjoint, that overlap `span`."""
    start = bisect_left(spans, span.start + 1, key=lambda other: other.end)
    end = bisect_left(spans, span.end, key=lambda other: other.start)
    return spans[start:end]


def resolve_overlaps(matches: list[Match], tokens: TokenSequence) -> list[Match]:
    """Return disjoint matches, sorted by span.

    An overlap goes to the match of higher priority, which lists the other in `other_sources`.
    """
    accepted_spans: list[Span] = []
    match_by_span: dict[Span, Match] = {}
    ranked = sorted(matches, key=lambda m: (-_compute_priority(m), m.source.path, m.source.span))
    for match in ranked:
        for span in _find_overlapping(accepted_spans, match.span):
            accepted = match_by_span[span]
            listed_paths = {source.path for source in (accepted.source, *accepted.other_sources)}
            min_overlap = _MIN_OTHER_SOURCE_OVERLAP * (span.end - span.start)
            if (
                span.get_overlap(match.span) >= min_overlap
                and match.source.path not in listed_paths
            ):
                other_sources = (*accepted.other_sources, match.source)
                match_by_span[span] = replace(accepted, other_sources=other_sources)
        for remainder in subtract_spans(match, accepted_spans, tokens):
            insort(accepted_spans, remainder.span)
            match_by_span[remainder.span] = remainder
    return [match_by_span[span] for span in accepted_spans]


def add_other_sources(match: Match, others: Iterable[Match]) -> Match:
    """List with `match` the sources of those `others` that cover enough of it."""
    min_overlap = _MIN_OTHER_SOURCE_OVERLAP * (match.span.end - match.span.start)
    sources = {source.path: source for source in match.other_sources}
    for other in others:
        if other.span.get_overlap(match.span) >= min_overlap:
            for source in (other.source, *other.other_sources):
                sources.setdefault(source.path, source)
    sources.pop(match.source.path, None)
    return replace(match, other_sources=tuple(sources.values())[:_MAX_OTHER_SOURCES])


def subtract_spans(match: Match, spans: Sequence[Span], tokens: TokenSequence) -> list[Match]:
    """Return the parts of `match` outside `spans`, which are sorted and disjoint."""
    if not (overlapping := _find_overlapping(spans, match.span)):
        return [match]
    bounds = [match.span.start, *(bound for span in overlapping for bound in span), match.span.end]
    remainders = []
    for start, end in zip(bounds[0::2], bounds[1::2], strict=True):
        remaining = tokens[tokens.find_range(Span(start, max(start, end)))]
        if len(remaining) < MIN_REMAINDER_TOKENS:
            continue
        if end != match.span.end:
            end = int(remaining.ends[-1])
        remainder = narrow_match(match, Span(int(remaining.starts[0]), end), tokens)
        run_fraction = sum(run.word_count for run in remainder.runs) / len(remaining)
        if run_fraction >= _MIN_REMAINDER_RUN_FRACTION or len(remaining) >= _LONG_REMAINDER_TOKENS:
            remainders.append(remainder)
    return remainders


def _clip_run(run: ExactRun, span: Span, tokens: TokenSequence, source: Source) -> ExactRun:
    """Return the part of `run` in `span`. They overlap, and each starts at one of `tokens`."""
    clipped_span = Span(max(run.span.start, span.start), min(run.span.end, span.end))
    if clipped_span == run.span:
        return run
    source_text = run.source_span.shift_by(-source.span.start).get_text(source.text or "")
    source_tokens = analyze_text(source_text).shift_by(run.source_span.start)
    token_count = len(tokens[tokens.find_range(run.span)])
    token_range = tokens.find_range(clipped_span)
    if len(source_tokens) == token_count:
        source_span = map_tokens_to_source(run, token_range, tokens, source_tokens)
    else:
        # Markup adds source tokens. Clipping as many characters is exact if the markup is in the
        # part that remains, whereas interpolation would move the bound into a word.
        start = min(
            run.source_span.start + clipped_span.start - run.span.start, run.source_span.end
        )
        end = run.source_span.end - (run.span.end - clipped_span.end)
        source_span = Span(start, max(start, end))
    fraction = (token_range.stop - token_range.start) / max(token_count, 1)
    return ExactRun(clipped_span, source_span, round(run.word_count * fraction))


def narrow_match(match: Match, span: Span, tokens: TokenSequence) -> Match:
    """Restrict `match` to `span`, and its source to the bounds of its runs there, if it has any."""
    runs = tuple(
        _clip_run(run, span, tokens, match.source)
        for run in match.runs
        if run.span.get_overlap(span)
    )
    narrowed = replace(match, span=span, runs=runs)
    if not runs:
        return narrowed
    source_span = Span(
        min(run.source_span.start for run in runs), max(run.source_span.end for run in runs)
    )
    code = classify_match(runs, tokens[tokens.find_range(span)])
    return replace(narrowed, code=code, source=match.source.narrow_to(source_span))
