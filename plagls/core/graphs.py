"""Algorithms on undirected graphs."""

from collections.abc import Iterable


def find_connected_components[T](edges: Iterable[tuple[T, T]]) -> list[list[T]]:
    """Return the nodes of each component, largest first."""
    components: dict[T, list[T]] = {}
    for edge in edges:
        first, second = (components.setdefault(node, [node]) for node in edge)
        if first is not second:
            first += second
            components |= dict.fromkeys(second, first)
    distinct = {component[0]: component for component in components.values()}
    return sorted(distinct.values(), key=len, reverse=True)
