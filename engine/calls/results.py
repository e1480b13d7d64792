"""What a read returns: its rows with their linked ones, as terms that could be said and ids that could be
used.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from engine.calls.records import MOST_ROWS, Key, Records, Row
from engine.calls.terms import Weighted
from kbs.tools import Binding

CACHED_RECORDS = 5000
Columns = tuple[str, ...] | None


class Result(NamedTuple):
    """`rows` are those that are returned whole."""

    rows: Sequence[Row] = ()
    terms: Weighted = MappingProxyType({})
    keys: Mapping[Key, str] = MappingProxyType({})


def merged(results: Iterable[Result]) -> Result:
    rows, terms, keys = list[Row](), dict[str, float](), dict[Key, str]()
    for one in results:
        rows += one.rows
        terms |= one.terms
        keys |= one.keys
    return Result(rows, terms, keys)


class Results:
    """The records of one table. Reads that return the same columns and linked rows share them."""

    def __init__(self, records: Records, binding: Binding) -> None:
        self.records, self.binding, self.table = records, binding, str(binding.table)
        self.record = lru_cache(CACHED_RECORDS)(self._record)

    def _record(self, number: int, scope: str, fields: Columns) -> Result:
        """`scope` is the dialog's id, where each dialog has its own rows."""
        records, binding = self.records, self.binding
        main = self.table, number
        if fields is not None:
            return self._part(main, fields)
        rows = [main]
        for table in binding.linked:
            ways = [(column, place) for column, place in records.parents[main[0]] if place[0] == table]
            ways += [
                (key, (table, column))
                for column, (parent, key) in records.parents[table]
                if parent == main[0]
            ]
            for column, place in ways[:1]:
                found = records.holding(place, records.cell(main, column))
                if table in records.scoping:
                    found &= records.holding((table, records.scoping[table]), scope)
                rows += [(table, other) for other in found[:MOST_ROWS]]
        parts = [self._part(row, binding.returns.get(row[0])) for row in rows]
        return merged(parts) if len(parts) > 1 else parts[0]

    def _part(self, row: Row, columns: Columns) -> Result:
        terms, keys = self.records.terms(row, columns), self.records.keys(row)
        if columns is None:
            return Result([row], terms, keys)
        return Result([], terms, {key: column for key, column in keys.items() if column in columns})
