"""A per-instance method cache without a reference cycle."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from weakref import WeakMethod


def cache_method[Result](method: Callable[..., Result], max_size: int) -> Callable[..., Result]:
    """Return a cached form of the bound `method`, to be stored on its instance.

    A cycle would keep an old index mapped until a collection, and Windows could not delete it.
    """
    reference = WeakMethod(method)

    @lru_cache(max_size)
    def call_method(*arguments: Any) -> Result:
        bound_method = reference()
        assert bound_method, "the cache outlived its instance"
        return bound_method(*arguments)

    return call_method
