"""Parameters of the two published search methods. docs/methods.md describes them."""

from typing import Annotated

import msgspec

_Similarity = Annotated[float, msgspec.Meta(gt=0, le=1)]


class ClusterSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Zechner et al. (2009), external detection."""

    l: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 200  # noqa: E741  clusters
    k: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 200  # candidates in the nearest cluster
    alpha: _Similarity | None = None  # a sentence is flagged above this; None: by sensitivity
    beta: _Similarity = 0.2  # and its neighbours above this one


class ChunkSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Küppers and Conrad (2012)."""

    size: Annotated[int, msgspec.Meta(ge=20, le=100_000)] = 250  # characters
    threshold: _Similarity | None = None  # the minimum Dice coefficient; None: by sensitivity
    gap: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = 500  # closer matches are merged
    stemming: bool = False
    overlap: bool = False  # also start a chunk halfway through each chunk
