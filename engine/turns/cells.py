"""The tables as the cells that people say: one spelling of each, its rows, and the cells of a row."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from kbs.cells import items
from kbs.knowledge import KnowledgeBase
from kbs.linking.mentions import Cell
from kbs.query import Condition
from kbs.text import words

CACHED = 30_000
CACHED_ROWS = 10_000
NAMING = 0.2  # distinct cells for each row, from which a column's value names its rows


def _pieces(cell: str) -> list[str]:
    """The values in a cell that holds a JSON object, such as an item's options."""
    try:
        found = json.loads(cell) if cell.startswith("{") else {}
    except (ValueError, RecursionError):
        return []
    return [str(value) for value in found.values() if isinstance(value, str | int | float)]


class Cells:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.structured = {
            (table, name)
            for table, columns in kb.profiles.items()
            for name, column in columns.items()
            if any(map(_pieces, column.examples))
        }
        self._piece_rows: dict[Cell, list[int]] = defaultdict(list)
        for table, column in sorted(self.structured):
            for row, cell in enumerate(kb.tables[table].cells[column]):
                for piece in _pieces(cell):
                    self._piece_rows[table, column, piece].append(row)
        self.pieces: dict[str, list[tuple[tuple[str, ...], Cell]]] = defaultdict(list)  # by first word
        for found in self._piece_rows:
            if said := words(found[2]):
                self.pieces[said[0]].append((said, found))
        self.respelled: dict[tuple[str, str], dict[str, str]] = {}  # of the columns of single values
        for table, columns in kb.profiles.items():
            for name, profile in columns.items():
                kb.index(table, name).prepare()
                if (table, name) not in self.structured and profile.kind != "list":
                    self.respelled[table, name] = kb.index(table, name).respelled
        self.rows = lru_cache(CACHED)(self._rows)
        self.share = lru_cache(CACHED)(self._share)
        self.uniqueness = lru_cache(CACHED)(self._uniqueness)
        self.spelling = lru_cache(CACHED)(self._spelling)
        self.of_row = lru_cache(CACHED_ROWS)(self._of_row)
        self.inner = lru_cache(CACHED_ROWS)(self._inner)

    def kind(self, table: str, column: str) -> str:
        return self.kb.profiles[table][column].kind

    def _uniqueness(self, table: str, column: str) -> float:
        """The column's distinct cells for each row. A list's members name no row."""
        if self.kind(table, column) == "list":
            return 0.0
        return self.kb.profiles[table][column].distinct / max(1, len(self.kb.tables[table]))

    def is_name(self, table: str, column: str) -> bool:
        return self.kind(table, column) == "text" and self.uniqueness(table, column) > NAMING

    def _share(self, table: str, column: str, value: str) -> float:
        """Of the table's rows. A value in no row counts as if one had it."""
        return max(1, len(self.rows(table, column, value))) / max(1, len(self.kb.tables[table]))

    def condition(self, table: str, column: str, value: str) -> Condition:
        """The plain way to ask for a value."""
        return Condition(column, "contains" if self.kind(table, column) == "list" else "=", value)

    def values(self, table: str, column: str, row: int) -> Sequence[str]:
        cell = self.kb.tables[table].cells[column][row]
        if (respelled := self.respelled.get((table, column))) is None:
            return _pieces(cell) if (table, column) in self.structured else items(cell)
        return [respelled.get(cell, cell) if respelled else cell] if cell else []

    def _rows(self, table: str, column: str, value: str) -> Sequence[int]:
        """A view of the column's index, so that a value in many rows is not copied."""
        return (
            self._piece_rows.get((table, column, value)) or self.kb.index(table, column).rows_of(value).data
        )

    def _spelling(self, table: str, column: str, value: str) -> str:
        """Cells that compare equal, as "Pop" and "pop" do, all go by the first one's spelling."""
        if (table, column) in self.structured or self.kind(table, column) in ("list", "date"):
            return value
        rows = self.rows(table, column, value)
        return self.kb.tables[table].cells[column][rows[0]] if rows else value

    def _of_row(self, table: str, row: int) -> frozenset[Cell]:
        columns = self.kb.profiles[table]
        return frozenset([(table, c, value) for c in columns for value in self.values(table, c, row)])

    def _inner(self, table: str, row: int) -> frozenset[str]:
        """The words of the row's cells that have several."""
        worded = (cell for cell in self.of_row(table, row) if self.kind(table, cell[1]) in ("text", "list"))
        return frozenset(word for *_, value in worded if " " in value for word in words(value))
