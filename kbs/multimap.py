"""Indexes of text that hold no object for each key, so that they are small and forked workers share them."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

HASH_BITS = 64
BLOCK = 48  # keys


class Multimap:
    """From text to numbers in 14 bytes an entry, where a dictionary of lists takes 200.

    Each key stands for its own place, or for that of `numbers`. It is kept only as its 64-bit hash.
    """

    def __init__(self, keys: Iterable[str], numbers: Sequence[int] | None = None) -> None:
        hashes = np.fromiter(map(hash, keys), np.int64)
        order = (
            hashes.argsort(kind="stable") if numbers is None else np.lexsort((np.asarray(numbers), hashes))
        )
        hashes = hashes[order]
        self._hashes = array("q", hashes.tobytes())
        self._numbers = array(
            "i", (order if numbers is None else np.take(numbers, order)).astype("i").tobytes()
        )
        # A search of a large array mostly waits for memory, so a hash's first bits say where to look.
        bits = max(1, len(hashes).bit_length() - 2)
        self._shift, self._middle = HASH_BITS - bits, 1 << bits - 1
        sizes = np.bincount((hashes >> self._shift) + self._middle + 1, minlength=2 * self._middle + 1)
        self._starts = array("i", sizes.cumsum().astype("i").tobytes())

    def __getitem__(self, key: str) -> Sequence[int]:
        """Ascending; none for an unknown key."""
        hashes, hashed = self._hashes, hash(key)
        bucket = (hashed >> self._shift) + self._middle
        stop = self._starts[bucket + 1]
        start = bisect_left(hashes, hashed, self._starts[bucket], stop)
        if start == stop or hashes[start] != hashed:
            return ()
        return self._numbers[start : bisect_right(hashes, hashed, start, stop)]

    def repeats(self) -> Iterator[tuple[int, int]]:
        """Each number whose key has a lesser one, with the least."""
        hashes, numbers = np.asarray(self._hashes), np.asarray(self._numbers)
        later = np.flatnonzero(hashes[1:] == hashes[:-1]) + 1
        return zip(numbers[later].tolist(), numbers[hashes.searchsorted(hashes[later])].tolist(), strict=True)


class Prefixes:
    """The beginnings of keys that have no white space. Sorted, they are the lines of a few long strings."""

    def __init__(self, keys: Iterable[str]) -> None:
        ordered = sorted(keys)
        # Each block ends with the next one's first key.
        blocks = (ordered[start : start + BLOCK + 1] for start in range(0, len(ordered) or 1, BLOCK))
        self._blocks = ["\n".join(["", *block, ""]) for block in blocks]

    def __contains__(self, prefix: str) -> bool:
        """Whether a longer key starts with it."""
        line = f"\n{prefix}"
        block = self._blocks[bisect_right(self._blocks, f"{line} ", 1) - 1]
        last = block.rfind(line)
        return last >= 0 and block[last + len(line)] != "\n"
