"""A column's cells as identifiers: their form, whether they are counted, and whether they name its rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kbs.headers import Header
from kbs.profile import Column
from kbs.table import Table

SAMPLE = 1000  # cells of a referring column that are tested, evenly spaced
HEAD = 100_000  # cells that show whether a column counts, even if a million of them are shuffled
UNIQUE = 0.98  # of a key's cells; an export may repeat a few rows
MOSTLY = 0.8  # of a column's values, for them to set its form
SPARSE = 50  # the usual gap between integers that are drawn at random rather than counted
DIGITS = 18  # that fit 64 bits

INTEGER = re.compile(r"([0-9]+)(?:\.0)?")  # a spreadsheet writes 12.0 in a column that has blanks
CODE = re.compile(r"\S*[\d@_]\S*|\+?[\d\s().-]+")
MOMENT = re.compile(r"\d{4}-\d\d-\d\d([t ]\d\d:.*)?|-?\d+[.,]\d+")  # or a measure: neither identifies
COUNTER = re.compile(rf"\D*(\d{{1,{DIGITS}}})")

Form = Literal["integer", "code", "words", "measure"]
Profiles = Mapping[str, Mapping[str, Column]]


def compared(cell: str) -> str:
    """A cell as links compare it."""
    return cell.strip().lower().removesuffix(".0")


class Values:
    """A column or a key of the logs. Only what survives the tests on a sample is read in full."""

    def __init__(self, name: str, cells: Sequence[str]) -> None:
        self.name, self.cells, self.header = name, cells, Header.of(name)

    @cached_property
    def sample(self) -> frozenset[str]:
        filled = self.cells if len(self.cells) <= SAMPLE or all(self.cells) else [*filter(None, self.cells)]
        return frozenset(map(compared, filled[:: 1 + len(filled) // SAMPLE])) - {""}

    @cached_property
    def all(self) -> frozenset[str]:
        return frozenset(map(compared, self.cells)) - {""}

    @cached_property
    def form(self) -> Form:
        forms: tuple[tuple[Form, re.Pattern[str]], ...] = (
            ("integer", INTEGER),
            ("measure", MOMENT),
            ("code", CODE),
        )
        for form, pattern in forms:
            if sum(map(bool, map(pattern.fullmatch, self.sample))) >= MOSTLY * len(self.sample):
                return form
        return "words"

    @cached_property
    def marks(self) -> set[str]:
        """Each value's punctuation: a cheap way to tell that two kinds of code can share nothing."""
        return {re.sub(r"\w", "", value) for value in self.sample}

    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        return _numbers(self.all)

    @cached_property
    def counted(self) -> bool:
        """Whether the values run 1, 2, 3 or 10, 20, 30, give or take some gaps."""
        head = set(map(compared, self.cells[:HEAD])) - {""}
        gaps = np.diff(_numbers(head))
        if len(gaps) < MOSTLY * len(head) - 1 or not len(gaps):
            return False
        return bool(np.median(gaps) < SPARSE * np.gcd.reduce(gaps))


def _numbers(values: Iterable[str]) -> NDArray[np.int64]:
    """The integers, or those that end codes such as C017, ascending."""
    return np.sort(np.fromiter({int(one[1]) for one in map(COUNTER.fullmatch, values) if one}, np.int64))


class TableColumn(Values):
    def __init__(self, table: Table, found: Column) -> None:
        super().__init__(found.name, table.cells[found.name])
        self.table, self.found = table, found
        self.first = found.name == table.columns[0]
        self.unique = found.distinct >= UNIQUE * (len(table) - found.blank) > found.blank
        bare_label = self.header.labelled and not self.header.subject
        self.own = found.primary or (self.unique and (bare_label or self.header.names(table.name)))

    @cached_property
    def rows(self) -> dict[str, int]:
        """A row that holds each value."""
        return {compared(cell): row for row, cell in enumerate(self.cells) if cell}

    @property
    def identifies(self) -> bool:
        """Prices and addresses can be unique too, and another table that copies one does not refer to it."""
        if self.found.primary:
            return True
        if self.first or self.header.labelled or self.found.role == "key":
            return self.form != "measure"
        return self.found.kind == "text" and self.form in ("code", "integer")

    @property
    def standing(self) -> tuple[object, ...]:
        """Of two tables with the same keys, the one that stands higher owns them."""
        return self.own, self.found.distinct, self.first, len(self.table.columns), self.table.name


def columns_of(tables: Mapping[str, Table], profiles: Profiles) -> list[TableColumn]:
    return [
        TableColumn(tables[table], found)
        for table, profile in profiles.items()
        for found in profile.values()
        if found.kind in ("text", "number") and found.distinct
    ]


def alike(one: Values, other: Values) -> bool:
    """Two columns headed `customer_no` agree. Two headed `id` do not."""
    return bool(one.header.subject) and one.header.subject == other.header.subject
