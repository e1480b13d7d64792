"""A function's results by their argument, for what is asked of every word."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import compress, count
from typing import TypeVar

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
