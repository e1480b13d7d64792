"""Many texts in one string.

A list takes 60 bytes for each beside its characters. And a forked worker copies every page of them that it
reads, as reading one writes its reference count.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import index
from typing import SupportsIndex, TypeVar, overload

import numpy as np

MANY = 10_000  # texts; fewer are left as they are, since a list is faster
BLOCK = 1000  # texts that are unpacked at a time
END = "\0"
Texts = TypeVar("Texts", bound=Sequence[str])


class Packed(Sequence[str]):
    def __init__(self, texts: Sequence[str], joined: str) -> None:
        self._joined, self._size = joined, len(texts)
        lengths = np.fromiter(chain([-1], map(len, texts)), np.int64) + 1
        self._starts = array("I", lengths.cumsum().astype("I").tobytes())

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, place: SupportsIndex) -> str: ...

    @overload
    def __getitem__(self, place: slice) -> list[str]: ...

    def __getitem__(self, place: SupportsIndex | slice) -> str | list[str]:
        if isinstance(place, slice):
            return [self[one] for one in range(self._size)[place]]
        if (place := index(place)) < 0:
            place = range(self._size)[place]
        return self._joined[self._starts[place] : self._starts[place + 1] - 1]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self._block, range(0, self._size, BLOCK)))

    def _block(self, first: int) -> list[str]:
        last = min(first + BLOCK, self._size)
        return self._joined[self._starts[first] : self._starts[last] - 1].split(END)


def packed(texts: Texts) -> Texts | Packed:
    """The same texts, in less memory if there are many."""
    if len(texts) < MANY or isinstance(texts, Packed):
        return texts
    joined = END.join(texts)
    fits = joined.count(END) < len(texts) and len(joined) < np.iinfo("I").max
    return Packed(texts, joined) if fits else texts
