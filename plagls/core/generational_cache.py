"""A memo cache that keeps only the entries used in the last two generations."""

from collections.abc import Callable, Hashable, Mapping


class GenerationalCache[Key: Hashable, Value]:
    def __init__(self) -> None:
        self._current: dict[Key, Value] = {}
        self._previous: dict[Key, Value] = {}

    def __len__(self) -> int:
        """Return the number of entries in the current generation."""
        return len(self._current)

    def advance_generation(self) -> None:
        """Evict the entries that the current generation has not used."""
        self._current, self._previous = {}, self._current

    def get_value(self, key: Key) -> Value | None:
        """Return the value of `key`, and keep it for the next generation, or return None."""
        if (value := self._previous.get(key)) is None:
            return self._current.get(key)
        self._current[key] = value
        return value

    def store_entries(self, entries: Mapping[Key, Value]) -> None:
        self._current.update(entries)

    def get_or_compute[**Arguments](
        self,
        key: Key,
        compute: Callable[Arguments, Value],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Value:
        if (value := self.get_value(key)) is None:
            value = self._current[key] = compute(*args, **kwargs)
        return value
