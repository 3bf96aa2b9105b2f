"""Parameters of the published style rule."""

from typing import Annotated, Literal, get_args

import msgspec

FeatureSpace = Literal["frequency", "punctuation", "tags", "pronouns", "stop-words"]
FEATURE_SPACES: tuple[FeatureSpace, ...] = get_args(FeatureSpace)
_SentenceCount = Annotated[int, msgspec.Meta(ge=0, le=10_000)]


class OutlierSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Zechner et al. (2009), intrinsic detection. `benchmarks.style_outliers` chose the values."""

    spaces: Annotated[tuple[FeatureSpace, ...], msgspec.Meta(min_length=1)] = (
        "tags",
        "pronouns",
        "punctuation",
    )
    window: _SentenceCount = 8  # the paper's k: half of them lie on each side of a sentence
    smoothing: _SentenceCount = 12  # the paper's l, also centred on the sentence
    epsilon: Annotated[float, msgspec.Meta(ge=0, le=100)] | None = None  # None: by sensitivity
