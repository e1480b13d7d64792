"""Words that stand for a value of a table."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from kbs.multimap import Multimap
from kbs.packed import packed
from kbs.text import Token

CLOSENESS = ("exact", "inflected", "fuzzy", "partial", "initials")
EXACT, INFLECTED, FUZZY, PARTIAL, INITIALS = range(len(CLOSENESS))
_START = attrgetter("start")
Place = tuple[str, str]
"""A table and a column."""
Cell = tuple[str, str, str]
"""A table, a column and a value."""
Columns = Mapping[Place, Sequence[str]]
"""The distinct values of each."""


class Entries(NamedTuple):
    """Values of a column, each with a key that is as close to it as `how` says."""

    place: Place
    keys: Iterable[str]
    values: Sequence[str]
    how: int = EXACT

    @classmethod
    def of(cls, place: Place, pairs: Sequence[tuple[str, str]], how: int = EXACT) -> "Entries":
        return cls(place, [key for key, _ in pairs], [value for _, value in pairs], how)


class CellIndex:
    """Cells by keys, each with a closeness."""

    def __init__(self, batches: Iterable[Entries]) -> None:
        self._batches: list[tuple[str, str, Sequence[str], int]] = []
        self._starts = [0]

        def keys() -> Iterator[Iterable[str]]:
            for place, some, values, how in batches:
                self._batches.append((*place, packed(values), how))
                self._starts.append(self._starts[-1] + len(values))
                yield some

        self._numbers = Multimap(chain.from_iterable(keys()))
        self.filled = self._starts[-1] > 0

    def __getitem__(self, key: str) -> list[tuple[Cell, int]]:
        found = []
        for number in self._numbers[key]:
            batch = bisect_right(self._starts, number) - 1
            table, column, values, how = self._batches[batch]
            found.append(((table, column, values[number - self._starts[batch]]), how))
        return found


class Mention(NamedTuple):
    """Tokens `first` up to `last`, characters `start` up to `end`, that stand for a value.

    `how` is one of CLOSENESS, the kind of a quantity, or "shape". `unit` is 1 where an amount's unit or
    currency is of its column. `rank` is 0 for the likeliest reading of a quantity, 1 for the next, and so on.
    """

    first: int
    last: int
    start: int
    end: int
    table: str
    column: str
    value: str
    how: str
    unit: int = 0
    rank: int = 0

    @property
    def place(self) -> tuple[str, str]:
        return self.table, self.column

    @property
    def cell(self) -> tuple[str, str, str]:
        return self.table, self.column, self.value

    @property
    def reading(self) -> tuple[int, int, str, str, str]:
        """Its tokens and its cell, however it was found."""
        return self.first, self.last, self.table, self.column, self.value


def mention_at(
    tokens: Sequence[Token],
    first: int,
    last: int,
    table: str,
    column: str,
    value: str,
    how: str,
    unit: int = 0,
    rank: int = 0,
) -> Mention:
    fields = first, last, tokens[first].start, tokens[last - 1].end, table, column, value, how, unit, rank
    return tuple.__new__(Mention, fields)  # a named tuple's own constructor runs in Python


def tokens_within(tokens: Sequence[Token], start: int, end: int) -> tuple[int, int] | None:
    """The tokens between two characters, unless they are only a piece of an identifier."""
    first, last = bisect_left(tokens, start, key=_START), bisect_left(tokens, end, key=_START)
    cut = first == last or tokens[first].inside or (last < len(tokens) and tokens[last].inside)
    return None if cut else (first, last)
