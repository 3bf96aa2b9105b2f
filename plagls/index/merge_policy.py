"""Keeps an index's segments few, and free of deleted documents."""

from dataclasses import dataclass
from itertools import chain

from msgspec.structs import replace

from plagls.index.directory import IndexDirectory
from plagls.index.document_table import DocumentTable
from plagls.index.manifest import Manifest, SegmentInfo
from plagls.index.segments import merge_segments

type Merge = list[str]  # the names of the segments that become one


@dataclass(frozen=True)
class MergePolicy:
    max_merged_tokens: int = 24 << 20  # deleting one document rewrites its whole segment
    floor_tokens: int = 1 << 16  # smaller segments all count as similar in size
    min_merged_segments: int = 3

    def find_merges(self, manifest: Manifest, previous: Manifest) -> list[Merge]:
        """Merge small segments of similar size, and rewrite those with deletions since `previous`.

        No segment then contains a deleted document. So posting counts cannot depend on the
        index's history, and no data of a deleted document remains.
        """
        tables = {name: segment.documents for name, segment in manifest.segments.items()}
        token_counts = {name: int(t.columns.token_counts.sum()) for name, t in tables.items()}
        small = self._find_small_segments(token_counts)
        with_deletions = {
            name
            for name in tables.keys() & previous.segments.keys()
            if len(tables[name]) < len(previous.segments[name].documents)
        }
        merges = [[name] for name in token_counts if name in with_deletions and name not in small]
        return [small, *merges] if small else merges

    def _find_small_segments(self, token_counts: dict[str, int]) -> Merge:
        names = []
        merged_tokens = 0
        for name in sorted(token_counts, key=token_counts.__getitem__):
            is_much_larger = token_counts[name] > max(2 * merged_tokens, self.floor_tokens)
            if is_much_larger or merged_tokens + token_counts[name] > self.max_merged_tokens:
                break
            names.append(name)
            merged_tokens += token_counts[name]
        return names if len(names) >= self.min_merged_segments else []


def apply_merges(directory: IndexDirectory, manifest: Manifest, merges: list[Merge]) -> Manifest:
    """Write the merged segments, and return a manifest that has them in place of their parts."""
    segments = directory.open_segments(manifest)
    infos = dict(manifest.segments)
    for merge in merges:
        entries = {name: list(infos.pop(name).documents) for name in merge}
        merged, extents = merge_segments(
            [(segments[name], [entry.extent for entry in entries[name]]) for name in merge]
        )
        merged_name, signatures = directory.write_segment(merged)
        table = DocumentTable.from_entries(
            replace(entry, segment=merged_name, extent=extent)
            for entry, extent in zip(chain(*entries.values()), extents, strict=True)
        )
        infos[merged_name] = SegmentInfo(signatures, table)
    return Manifest(infos, manifest.unindexed)
