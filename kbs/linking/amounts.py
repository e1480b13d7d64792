"""Quantities as cells and bounds of the columns of numbers, times and dates."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import chain
from typing import Literal

import numpy as np

from kbs.cells import clock_of, moment
from kbs.columns import ColumnIndex
from kbs.linking.identifiers import MOST_SHARE
from kbs.linking.mentions import Mention, Place, mention_at
from kbs.measures import MINOR, Measure, is_money, measure_of
from kbs.memo import Memo
from kbs.quantities import Quantity
from kbs.reading.amounts import EVERYDAY_ORDINALS
from kbs.reading.relative_dates import stamp, unstamp
from kbs.reading.scan import Scan
from kbs.reading.senses import Sense
from kbs.reading.times import HOUR
from kbs.reading.units import CENT, MONEY, ORDINAL, dimension, tidy
from kbs.spelling import decimal, spell
from kbs.text import Token, header_words, stem

FEWEST_BOUNDED = 3  # distinct cells
SLACK = 0.5  # of a column's least and greatest number, within which an amount may bound it
UNIT_SLACK = 10  # times, where the amount's unit is the column's
MINUTES_SLACK = 120
DAYS_SLACK = 366
MOST_MOMENTS = 24  # timestamps of one day that a date is linked to; more are reached by a bound on the day
MOST_AT_A_TIME = 6  # timestamps of a column that a time with no date is linked to
ROUND_CENTS = (0, 50, 90, 95, 99)
LEAST_MINOR = 1000  # the median of a column in minor units
CLOCK_REACH = 2  # tokens between a date and its time
NEIGHBOURS = 8  # readings, among which those are
SECOND = 1 / 60
IMPLYING = (Sense.FREE, Sense.ARTICLE, Sense.ORDINAL)
Amount = tuple[Literal["number", "time", "date"], float, str, bool]
"""A quantity's kind, value and unit, and whether it is the only reading of its kind."""
Reading = tuple[Quantity, int, Amount, Sequence[Quantity], Sequence[Quantity]]
"""A quantity, with its rank among the readings of its kind. Beside a date are the readings of clocks, and
those of hours that may as well be bare numbers."""


class Ordered:
    """A column, with one cell of each size. They go by their whole size: a timestamp is under its day."""

    def __init__(self, place: Place, index: ColumnIndex, language: str) -> None:
        self.table, self.name = place
        self.index, self.kind = index, index.kind
        self.measure = measure_of(self.name, index.values, language) if self.kind == "number" else Measure()
        sized = np.flatnonzero(~np.isnan(index.magnitudes))
        sizes, firsts = np.unique(index.magnitudes[sized], return_index=True)
        lasts = sized[::-1][np.unique(index.magnitudes[sized[::-1]], return_index=True)[1]]
        wholes = np.floor(sizes) if self.kind == "date" else sizes
        order = np.lexsort((firsts, wholes))
        self.wholes, self._sizes = array("d", wholes[order].tobytes()), array("d", sizes[order].tobytes())
        self._codes = array("i", lasts[order].astype("i").tobytes())
        self.low, self.high = self.wholes[0], self.wholes[-1]
        self.may_be_bounded = index.timed or len(sizes) >= FEWEST_BOUNDED

    def cells(self, whole: float) -> list[tuple[float, str]]:
        """Each with its size."""
        start = bisect_left(self.wholes, whole)
        places = range(start, bisect_right(self.wholes, whole, start))
        return [(self._sizes[place], self.index.values[self._codes[place]]) for place in places]


class AmountIndex:
    def __init__(self, columns: Mapping[Place, ColumnIndex], language: str) -> None:
        self._language = language
        self._columns: dict[str, list[Ordered]] = defaultdict(list)
        self._counted: dict[str, list[Ordered]] = defaultdict(list)  # by the stems of their headers
        for place, index in columns.items():
            if not np.isnan(index.magnitudes).all():
                self._columns[index.kind].append(column := Ordered(place, index, language))
                for word in header_words(column.name) if index.kind == "number" else ():
                    self._counted[stem(word, language)].append(column)
        self._free = [c for c in self._columns["number"] if c.measure.dimension == MONEY and c.cells(0)]
        self._unmarked = [c for c in self._columns["number"] if _may_be_minor(c, language)]
        self._by_clock = _by_clock([column for column in self._columns["date"] if column.index.timed])
        self._cells, self._bounds = Memo(self._cells_of), Memo(self._bounds_of)

    def mentions(self, scan: Scan, amounts: Sequence[Quantity]) -> list[Mention]:
        found = self._held(scan.tokens, amounts) if amounts else []
        if amounts and self._by_clock:
            found += self._by_time(scan.tokens, amounts)
        for place in scan.places(IMPLYING) if self._free or self._counted else ():
            found += self._implied(scan, place)
        return found

    def _held(self, tokens: Sequence[Token], amounts: Sequence[Quantity]) -> list[Mention]:
        found: dict[tuple[int, Ordered, str], Mention] = {}
        for quantity, rank, amount, clocks, hours in _in_context(amounts):
            for column, size, value, unit, is_crowded in self._cells[amount]:
                first, last = quantity.first, quantity.last
                if column.kind == "date":
                    timed = size % 1 > 0
                    if clock := timed and next((c for c in (*clocks, *hours) if _is_at(size, c.value)), None):
                        first, last = min(first, clock.first), max(last, clock.last)
                    elif (timed and clocks) or is_crowded:
                        continue
                mention = mention_at(
                    tokens, first, last, column.table, column.name, value, column.kind, unit, rank
                )
                found.setdefault((first, column, value), mention)
        return list(found.values())

    def bounds(self, tokens: Sequence[Token], amounts: Sequence[Quantity]) -> list[Mention]:
        found: dict[tuple[int, Ordered, str], Mention] = {}
        for quantity, rank, amount, clocks, _ in _in_context(amounts):
            for column, size, value, unit in self._bounds[amount]:
                first, last = quantity.first, quantity.last
                if clocks and column.index.timed:
                    first, last = min(first, clocks[0].first), max(last, clocks[0].last)
                    value = spell(column.index, moment(int(size), clocks[0].value))
                mention = mention_at(
                    tokens, first, last, column.table, column.name, value, column.kind, unit, rank
                )
                found.setdefault((first, column, value), mention)
        return list(found.values())

    def _cells_of(self, said: Amount) -> list[tuple[Ordered, float, str, bool, bool]]:
        amount = Quantity(0, 0, *said[:3])
        sizes = [*self._sizes(amount, said[3]), *self._as_minor(amount)]
        if amount.kind == "date" and amount.value:  # "May 28" for a cell that says "28th"
            ordinals = [column for column in self._columns["number"] if column.measure.unit == ORDINAL]
            sizes += [(column, unstamp(amount.value)[2], True) for column in ordinals]
        found = [(column, column.cells(size), unit) for column, size, unit in sizes]
        return [(c, *cell, unit, len(cells) > MOST_MOMENTS) for c, cells, unit in found for cell in cells]

    def _bounds_of(self, said: Amount) -> list[tuple[Ordered, float, str, bool]]:
        nearest: dict[Ordered, tuple[float, bool]] = {}
        for column, size, unit in self._sizes(Quantity(0, 0, *said[:3]), said[3]):
            if column.may_be_bounded and _is_near(column, size, unit):
                # Of the years that a date may be in, the latest that the column reaches.
                inside = column.low <= size <= column.high
                if (
                    inside
                    or column not in nearest
                    or _distance(column, size) < _distance(column, nearest[column][0])
                ):
                    nearest[column] = size, unit
        return [
            (column, size, _spelled(column.index, size), unit) for column, (size, unit) in nearest.items()
        ]

    def _sizes(self, amount: Quantity, alone: bool) -> Iterator[tuple[Ordered, float, bool]]:
        """What the amount is in each column that it fits, and whether its unit says that it does."""
        for column in self._columns[amount.kind]:
            if amount.kind == "date":
                yield from ((column, day, False) for day in _days(column, amount, alone))
            elif amount.kind == "time":
                yield column, int(amount.value), False
            elif column.measure.unit == CENT and not amount.unit:  # nobody says 8450 for 84.50
                yield column, tidy(MINOR * amount.value), False
            elif converted := column.measure.of(amount):
                yield column, *converted

    def _as_minor(self, amount: Quantity) -> Iterator[tuple[Ordered, float, bool]]:
        """Money that a column of unnamed units lacks as it is said, but may hold in minor units."""
        is_sum = dimension(amount.unit) == MONEY or (not amount.unit and amount.value % 1)
        for column in self._unmarked if is_sum and amount.kind == "number" and amount.unit != CENT else ():
            if amount.value % 1 or not column.cells(amount.value):
                yield column, tidy(MINOR * amount.value), False

    def _by_time(self, tokens: Sequence[Token], amounts: Sequence[Quantity]) -> Iterator[Mention]:
        """Timestamps that are told by their time alone. Beside a date, it is the date that finds them."""
        counts = {one[:2] for one in amounts if one.kind == "number" and not one.unit}
        for place, one in enumerate(amounts):
            if one.kind == "time" and (one[:2] not in counts or one.value % HOUR):
                near = amounts[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
                if not any(day.kind == "date" and day.value and _is_beside(day, one) for day in near):
                    for column, value in self._by_clock.get(int(one.value), ()):
                        yield mention_at(
                            tokens, one.first, one.last, column.table, column.name, value, "partial"
                        )

    def _implied(self, scan: Scan, place: int) -> list[Mention]:
        """Words that are numbers only for some columns: "free" for a price, "second" before "floor"."""
        article = scan.at(Sense.NUMBER, place) and scan.at(Sense.ARTICLE, place)  # "une chambre"
        if found := scan.at(Sense.FREE, place):
            columns, size = self._free, 0
        elif (found := article or scan.at(Sense.ORDINAL, place)) and (
            article or found.value <= EVERYDAY_ORDINALS  # the rest are read anywhere
        ):
            noun = scan.word(scan.past(Sense.COUNTER, found.last))
            columns, size = self._counted.get(stem(noun, self._language), []), found.value
        else:
            return []
        return [
            mention_at(scan.tokens, place, found.last, column.table, column.name, value, "number")
            for column in columns
            for _, value in column.cells(size)
        ]


def _by_clock(columns: Sequence[Ordered]) -> dict[int, list[tuple[Ordered, str]]]:
    """Timestamps by their minute of the day, where few share it."""
    found: dict[int, list[tuple[Ordered, str]]] = defaultdict(list)
    for column in columns:
        minutes: dict[int, list[str]] = defaultdict(list)
        days = dict.fromkeys(int(size) for size in column.index.magnitudes.tolist() if size == size)
        for size, value in chain.from_iterable(map(column.cells, days)):
            if size % 1:
                minutes[int(clock_of(size))].append(value)
        for minute, values in minutes.items():
            if len(values) <= MOST_AT_A_TIME:
                found[minute] += [(column, value) for value in values]
    return dict(found)


def _in_context(amounts: Sequence[Quantity]) -> Iterator[Reading]:
    alike: dict[tuple[int, str], list[Quantity]] = {}
    for one in amounts:
        alike.setdefault((one.first, one.kind), []).append(one)
    for place, one in enumerate(amounts):
        readings = alike[one.first, one.kind]
        clocks: list[Quantity] = []
        hours: list[Quantity] = []
        if one.kind == "date":
            near = amounts[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
            for time in [q for q in near if q.kind == "time" and _is_beside(one, q)]:
                is_count = any(q[:2] == time[:2] and q.kind == "number" and not q.unit for q in near)
                (hours if is_count else clocks).append(time)
        yield one, readings.index(one), (one.kind, one.value, one.unit, len(readings) == 1), clocks, hours


def _may_be_minor(column: Ordered, language: str) -> bool:
    """Whether it is money in large whole numbers that mostly end as prices do. Rents look the same."""
    sizes = np.asarray(column.wholes)
    if column.measure.unit or not is_money(column.name, language) or (sizes % 1).any():
        return False
    return bool(np.median(sizes) >= LEAST_MINOR and np.isin(sizes % MINOR, ROUND_CENTS).mean() > MOST_SHARE)


def _is_beside(day: Quantity, other: Quantity) -> bool:
    return 0 <= max(other.first - day.last, day.first - other.last) <= CLOCK_REACH


def _is_at(size: float, minutes: float) -> bool:
    """Whether a timestamp is at the time: to the second, if that was said."""
    held = clock_of(size)
    return abs(held - minutes) < SECOND / 2 if minutes % 1 else int(held) == minutes


def _days(column: Ordered, amount: Quantity, alone: bool) -> Iterator[int]:
    """The ordinals that a date may be. What it leaves unsaid is taken from the column."""
    year, month, day = unstamp(amount.value)
    first, final = date.fromordinal(int(column.low)), date.fromordinal(int(column.high))
    if day and not month and alone and stamp(first.year, first.month, 0) == stamp(final.year, final.month, 0):
        month = first.month
    for one in [year] if year else range(first.year, final.year + 1):
        try:
            yield date(one, month, day).toordinal()
        except ValueError:
            continue


def _distance(column: Ordered, size: float) -> float:
    return max(0, column.low - size, size - column.high)


def _is_near(column: Ordered, size: float, unit: bool) -> bool:
    if column.index.kind != "number":
        return _distance(column, size) <= (MINUTES_SLACK if column.index.kind == "time" else DAYS_SLACK)
    if unit and column.low / UNIT_SLACK <= size <= column.high * UNIT_SLACK:
        return True
    return column.low - SLACK * abs(column.low) <= size <= column.high + SLACK * abs(column.high)


def _spelled(index: ColumnIndex, size: float) -> str:
    if index.kind != "number":
        return spell(index, size)
    return decimal(size).replace(".", "," if index.notation == "european" else ".")
