"""An index from text to numbers that costs twelve bytes an entry, where a dictionary of lists costs 200."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

FEW = 4  # entries, which most keys do not exceed


class Multimap:
    """Keys are kept only as their 64-bit hashes. With no object in it, forked workers never copy it."""

    def __init__(self, entries: Iterable[tuple[str, int]]) -> None:
        hashes, numbers = array("q"), array("i")
        for key, number in entries:
            hashes.append(hash(key))
            numbers.append(number)
        order = np.argsort(hashes, kind="stable")
        self._hashes = array("q", np.asarray(hashes)[order].tobytes())
        self._numbers = array("i", np.asarray(numbers)[order].tobytes())

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, key: str) -> Sequence[int]:
        """In the order that they were given; none for an unknown key."""
        hashes, hashed = self._hashes, hash(key)
        start = bisect_left(hashes, hashed)
        near = min(start + FEW, len(hashes) - 1)  # a search far into a large array mostly waits for memory
        stop = near if near >= 0 and hashes[near] > hashed else len(hashes)
        return self._numbers[start : bisect_right(hashes, hashed, start, stop)]
