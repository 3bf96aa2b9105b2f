"""A grid of settings, from arguments such as `clusters.k=2,20,200`."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from plagls.config import Settings
from plagls.core.errors import PlaglsError

_MAX_GRID_POINTS = 10_000


class GridPoint(NamedTuple):
    values: dict[str, str]  # by key, as given on the command line
    settings: Settings


def _parse_axes(arguments: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for argument in arguments:
        key, _, value_list = (part.strip() for part in argument.partition("="))
        values = [value.strip() for value in value_list.split(",")]
        if not key or not all(values):
            raise PlaglsError(
                f"`{argument}` is not of the form KEY=VALUES. An example is `chunks.size=250,500`."
            )
        if key in axes:
            raise PlaglsError(f"`{key}` is given twice. List all its values once, with commas.")
        axes[key] = values
    return axes


def _apply_value(settings: Settings, key: str, text: str) -> Settings:
    table, _, name = key.rpartition(".")
    section = getattr(settings, table, None) if table else settings
    value: Any
    if isinstance(getattr(section, name, None), tuple):
        value = text.split("+")
    else:
        try:
            value = msgspec.json.decode(text, type=bool | int | float)
        except msgspec.DecodeError:
            value = text
    return settings.apply_overrides(
        {table: {name: value}} if table else {name: value}, f"{key}={text}"
    )


def parse_grid(arguments: Sequence[str], settings: Settings) -> list[GridPoint]:
    """Return the validated Cartesian product of `arguments`. The last key changes fastest."""
    axes = _parse_axes(arguments)
    if (point_count := math.prod(map(len, axes.values()))) > _MAX_GRID_POINTS:
        raise PlaglsError(
            f"the grid has {point_count} points; the maximum is {_MAX_GRID_POINTS}. Split it."
        )
    points = []
    for combination in itertools.product(*axes.values()):
        values = dict(zip(axes, combination, strict=True))
        point_settings = settings
        for key, text in values.items():
            point_settings = _apply_value(point_settings, key, text)
        points.append(GridPoint(values, point_settings))
    return points
