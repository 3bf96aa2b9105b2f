"""The lexical detector: seeding, alignment and match building, each cached by its inputs."""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from plagls.analysis.segmentation import TokenSequence
from plagls.core.findings import Match
from plagls.core.generational_cache import GenerationalCache
from plagls.core.spans import Span
from plagls.detection.detector import CostClass, Detection, Query
from plagls.detection.lexical.alignment import RegionPassage, align_region
from plagls.detection.lexical.candidate_regions import (
    CandidateRegion,
    find_independent_ranges,
    find_regions,
)
from plagls.detection.lexical.seeds import SeedFinder, Seeds
from plagls.detection.lexical.thresholds import LexicalThresholds
from plagls.detection.matching import AlignedPassage, build_match, merge_passages
from plagls.detection.overlap_resolution import resolve_overlaps
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import Excerpt, IndexReader

# Adjacent passages of the query are merged if the gap between their sources is within both limits.
_MAX_SOURCE_GAP_CHARS = 600
_MAX_SOURCE_GAP_CHARS_PER_TOKEN = 6  # of the merged passage; a token is about this long


@dataclass(frozen=True)
class LexicalDetector:
    reader: IndexReader
    thresholds: LexicalThresholds
    mask_excerpt: Callable[[Excerpt], Excerpt] | None = None  # hides a reference's template text
    name = "pairs"
    cost = CostClass.PER_EDIT
    uses_index = True

    def create_session(self) -> LexicalSession:
        return LexicalSession(self.reader, self.thresholds, self.mask_excerpt)


@dataclass(slots=True)
class _GroupResult:
    """The matches of one group of `find_independent_ranges`, and the cache entries behind them."""

    offset: int  # of the group's text, when `matches` were last used
    matches: list[Match] = field(default_factory=list)
    regions: dict[Hashable, list[RegionPassage]] = field(default_factory=dict)
    relative_matches: dict[Hashable, Match] = field(default_factory=dict)

    def get_matches_at(self, offset: int) -> list[Match]:
        if offset != self.offset:
            self.matches = [match.shift_by(offset - self.offset) for match in self.matches]
            self.offset = offset
        return self.matches


class LexicalSession:
    """Caches are keyed by text, so their entries stay valid when an edit moves that text."""

    def __init__(
        self,
        reader: IndexReader,
        thresholds: LexicalThresholds,
        mask_excerpt: Callable[[Excerpt], Excerpt] | None = None,
    ) -> None:
        self._reader = reader
        self._mask_excerpt = mask_excerpt
        self._thresholds = thresholds.scale_to_index(reader.token_count)
        self._finder_cache = GenerationalCache[DocIdSet, SeedFinder]()
        self._group_cache = GenerationalCache[Hashable, _GroupResult]()
        self._region_cache = GenerationalCache[Hashable, list[RegionPassage]]()
        self._match_cache = GenerationalCache[Hashable, Match]()

    def detect(self, query: Query) -> Detection:
        for cache in (self._finder_cache, self._group_cache, self._region_cache, self._match_cache):
            cache.advance_generation()
        text, tokens, excluded_doc_ids = query.text.masked, query.tokens, query.excluded_doc_ids
        finder = self._finder_cache.get_or_compute(
            excluded_doc_ids,
            lambda: SeedFinder(self._reader, excluded_doc_ids, self._thresholds.min_seed_support),
        )
        seeds = finder.find_seeds(tokens)
        ranges = find_independent_ranges(seeds)
        groups = []
        new_groups: dict[Hashable, _GroupResult] = {}
        is_new = []
        token_count = len(tokens)
        for _, start, end in ranges:
            offset = tokens.starts.item(start) if start > 0 else 0
            end_offset = tokens.starts.item(end) if end < token_count else len(text)
            flags = tokens.flags[max(start, 0) : end].tobytes()
            key = finder, text[offset:end_offset], flags, min(start, 1), end - start
            group = self._group_cache.get_value(key) or new_groups.get(key)
            is_new.append(group is None)
            if group is None:
                group = new_groups[key] = _GroupResult(offset)
            self._region_cache.store_entries(group.regions)
            self._match_cache.store_entries(group.relative_matches)
            groups.append((group, offset))
        if new_groups:
            is_selected = np.repeat(is_new, [seed_count for seed_count, _, _ in ranges])
            new_seeds = Seeds._make(array[is_selected] for array in seeds)
            self._fill_groups(list(new_groups.values()), text, tokens, new_seeds)
            self._group_cache.store_entries(new_groups)
        return Detection([m for group, offset in groups for m in group.get_matches_at(offset)])

    def _fill_groups(
        self, groups: list[_GroupResult], masked_text: str, tokens: TokenSequence, seeds: Seeds
    ) -> None:
        """Find the matches of `groups`, which are sorted and have exactly `seeds`."""

        def find_group(offset: int) -> _GroupResult:
            return groups[bisect_right(groups, offset, key=attrgetter("offset")) - 1]

        passages = []
        for region in find_regions(seeds, tokens):
            group = find_group(tokens.starts.item(region.start_token))
            passages += self._get_passages(masked_text, tokens, region, group)
        matches = []
        for passage in merge_passages(
            passages, 0, _MAX_SOURCE_GAP_CHARS, _MAX_SOURCE_GAP_CHARS_PER_TOKEN
        ):
            span = tokens.get_span(masked_text, *passage.span)
            group = find_group(span.start)
            matches.append(self._get_match(masked_text, tokens, passage._replace(span=span), group))
        for match in resolve_overlaps(matches, tokens):
            find_group(match.span.start).matches.append(match)

    def _get_passages(
        self, masked_text: str, tokens: TokenSequence, region: CandidateRegion, group: _GroupResult
    ) -> list[AlignedPassage]:
        """Return the passages of `region`. Each `span` is a range of `tokens`."""
        start, end, doc_id, start_block, end_block = region
        region_text = masked_text[tokens.starts[start] : tokens.ends[end - 1]]
        cache_key = region_text, tokens.flags[start:end].tobytes(), doc_id, start_block, end_block

        def compute_passages() -> list[RegionPassage]:
            excerpt = self._reader.read_excerpt(doc_id, start_block, end_block)
            if self._mask_excerpt and not len((excerpt := self._mask_excerpt(excerpt)).tokens):
                return []
            return align_region(masked_text, tokens[start:end], excerpt, self._thresholds)

        group.regions[cache_key] = self._region_cache.get_or_compute(cache_key, compute_passages)
        return [
            AlignedPassage(
                Span(start + p.start_token, start + p.end_token),
                doc_id,
                p.source_span,
                p.score,
                p.is_summary,
            )
            for p in group.regions[cache_key]
        ]

    def _get_match(
        self, masked_text: str, tokens: TokenSequence, passage: AlignedPassage, group: _GroupResult
    ) -> Match:
        span = passage.span
        cache_key = span.get_text(masked_text), *passage[1:]
        relative_match = group.relative_matches[cache_key] = self._match_cache.get_or_compute(
            cache_key,
            lambda: build_match(passage, tokens, self._reader).shift_by(-span.start),
        )
        return relative_match.shift_by(span.start)
