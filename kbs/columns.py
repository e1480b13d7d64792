"""One column, indexed so that a condition costs the rows that meet it rather than the table's."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from kbs.cells import ORDERED, Kind, Notation, fold, items, magnitude, notation_of
from kbs.measures import Measure, measure_of, rescaled
from kbs.multimap import Multimap
from kbs.packed import Packed, packed
from kbs.query import Condition

Rows = NDArray[np.int32]
Mask = NDArray[np.bool_]
COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ROW_BITS = 32
PICKING = ("=", "in", "contains")  # the operators that name the cells which meet them


class ColumnIndex:
    """A column as its distinct cells, so that a condition is tested once for each."""

    def __init__(self, cells: Iterable[str], kind: Kind, header: str = "") -> None:
        places: dict[str, int] = defaultdict(count().__next__)
        self.kind, self.header = kind, header
        self.codes: Rows = np.fromiter(map(places.__getitem__, cells), np.int32)
        self.values = (
            cells if isinstance(cells, Packed) and len(cells) == len(places) else packed(list(places))
        )
        self.blank = places.get("", -1)

    @cached_property
    def notation(self) -> Notation | None:
        return notation_of(self.kind, self.values)

    @cached_property
    def magnitudes(self) -> NDArray[np.float64]:
        """Of each distinct cell; NaN where it has none."""
        return np.array([self.size_of(value) for value in self.values], dtype=np.float64)

    @cached_property
    def measure(self) -> Measure:
        return measure_of(self.header, self.values) if self.kind == "number" else Measure()

    @cached_property
    def timed(self) -> bool:
        """Whether it holds timestamps."""
        return self.kind == "date" and bool(np.any(self.magnitudes % 1 > 0))

    @cached_property
    def ranks(self) -> NDArray[np.float64]:
        """Numbers that sort as the distinct cells do; NaN where a cell has no place."""
        if self.kind in ORDERED:
            return self.magnitudes
        places = {text: place for place, text in enumerate(sorted(set(map(fold, self.values))))}
        return np.array([places[fold(value)] if value else np.nan for value in self.values], dtype=np.float64)

    @cached_property
    def respelled(self) -> dict[str, str]:
        """The cells that equal an earlier one, as "pop" does "Pop", with the first one's spelling."""
        repeats = () if self.kind == "date" else self._equal.repeats()
        return {self.values[code]: self.values[first] for code, first in repeats}

    @cached_property
    def _equal(self) -> Multimap:
        if self.kind not in ORDERED:
            return Multimap(map(str.lower, map(str.strip, self.values)))  # as `fold`, with no call for each
        sizes = self.magnitudes.tolist()
        keys = [_size_key(s) if s == s else fold(value) for value, s in zip(self.values, sizes, strict=True)]
        timed = [code for code, size in enumerate(sizes) if size % 1 > 0] if self.timed else []
        return Multimap(keys + [_size_key(sizes[code] // 1) for code in timed], [*range(len(keys)), *timed])

    @cached_property
    def _holding(self) -> Multimap:
        members = list(map(items, self.values))
        codes = [code for code, some in enumerate(members) for _ in some]
        return Multimap((fold(item) for some in members for item in some), codes)

    @cached_property
    def _postings(self) -> tuple[Rows, Sequence[int]]:
        """The rows in the order of their codes, and where each code's start."""
        # With its row in its low bits each code is distinct, and needs no stable sort, which is slow.
        order = np.sort(self.codes.astype(np.int64) << ROW_BITS | np.arange(len(self.codes))).astype(np.int32)
        return order, np.bincount(self.codes + 1, minlength=1).cumsum().astype(np.int32).data

    def prepare(self) -> None:
        """Work out now what a look-up needs, so that forked workers share it."""
        self.rows_of("")

    def rows_with(self, value: str) -> list[int]:
        rows: list[int] = self.rows_of(value).tolist()
        return rows

    def rows_of(self, value: str) -> Rows:
        """The rows that hold a value."""
        return self._rows(self._codes(value, self.kind == "list"))

    def picked(self, condition: Condition) -> Rows:
        """The rows that meet a condition with a `PICKING` operator, in order."""
        codes = {code for one in condition.values for code in self._codes(one, condition.op == "contains")}
        rows = self._rows(list(codes))
        return np.sort(rows) if len(codes) > 1 else rows

    def _codes(self, value: str, member: bool) -> Sequence[int]:
        if member:
            return self._holding[fold(value)]
        size = self.size_of(value) if self.kind in ORDERED else None
        return self._equal[fold(value) if size is None else _size_key(size)]

    def _rows(self, codes: Sequence[int]) -> Rows:
        order, starts = self._postings
        if len(codes) == 1:
            return order[starts[codes[0]] : starts[codes[0] + 1]]
        return np.concatenate([order[:0], *(order[starts[code] : starts[code + 1]] for code in codes)])

    def size_of(self, text: str) -> float | None:
        size = magnitude(self.kind, text, self.notation)
        if size is not None and self.kind == "number" and text.rstrip()[-1].isalpha():
            return rescaled(size, text, self.measure)
        return size

    def bound_of(self, text: str) -> float | None:
        """The size of a condition's value. A time of day counts only against timestamps."""
        size = self.size_of(text)
        return size // 1 if size and self.kind == "date" and not self.timed else size

    def is_whole_day(self, text: str) -> bool:
        """Whether the value is a date that stands for all of the day's timestamps."""
        return self.timed and (size := self.size_of(text)) is not None and size % 1 == 0

    def meets(self, condition: Condition) -> Mask:
        """For each distinct cell, whether it meets the condition."""
        _, op, value = condition
        values = (value,) if isinstance(value, str) else value
        if op in COMPARE:
            if self.kind not in ORDERED:
                return np.array(
                    [bool(v) and COMPARE[op](fold(v), fold(values[0])) for v in self.values], bool
                )
            bound = self.bound_of(values[0])
            sizes = np.floor(self.magnitudes) if self.is_whole_day(values[0]) else self.magnitudes
            return np.asarray(COMPARE[op](sizes, np.nan if bound is None else bound))
        met = np.zeros(len(self.values), dtype=bool)
        for one in values:
            met[list(self._codes(one, op == "contains"))] = True
        return ~met if op == "!=" else met


def _size_key(size: float) -> str:
    """Unlike any folded text, which never starts with a space."""
    return f" {size + 0.0}"
