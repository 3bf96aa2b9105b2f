"""What an update of the index changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import PurePath

from plagls.core.errors import SkippedFile

_MAX_LISTED_NAMES = 3  # of one kind of change; a summary only counts more


@dataclass
class UpdateResult:
    """Lists of DocumentIds. `skipped` contains only the documents that this update read."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)

    def add_changes(self, other: UpdateResult) -> None:
        for kind in fields(self):
            getattr(self, kind.name).extend(getattr(other, kind.name))

    def summary(self) -> str:  # the name is public API
        paths_by_kind = {
            "added": self.added,
            "changed": self.changed,
            "renamed": self.renamed,
            "removed": self.removed,
            "skipped": [item.path for item in self.skipped],
        }
        parts = [
            f"{len(paths):,} {kind}{_format_names(paths)}"
            for kind, paths in paths_by_kind.items()
            if paths
        ]
        return ", ".join(parts) or "nothing changed"


def _format_names(paths: Sequence[str]) -> str:
    if len(paths) > _MAX_LISTED_NAMES:
        return ""
    return f" ({', '.join(sorted(PurePath(path).name for path in paths))})"
