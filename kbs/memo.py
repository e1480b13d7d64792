"""Caches for what is asked of every word and every message, where the standard ones cost too much."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import compress, count
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")
MOST = 50_000


class Memo(dict[Key, Result]):
    """A hit takes half the time of `lru_cache`'s, as it keeps no order. When full, it starts afresh."""

    def __init__(self, work: Callable[[Key], Result], most: int = MOST) -> None:
        self._work, self._most = work, most

    def __missing__(self, key: Key) -> Result:
        if len(self) >= self._most:
            self.clear()
        found = self[key] = self._work(key)
        return found

    def places(self, keys: Iterable[Key]) -> Iterator[int]:
        """Where the keys are whose result is true."""
        return compress(count(), map(self.__getitem__, keys))


class cached_property(Generic[Result]):
    """As in `functools`, without the lock that Python 3.11 takes on each first use."""

    def __init__(self, work: Callable[[Any], Result]) -> None:
        self._work, self.__doc__ = work, work.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        found = instance.__dict__[self._work.__name__] = self._work(instance)
        return found
