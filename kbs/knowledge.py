"""The tables together, with their profiles and cached query results."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from kbs.cells import Kind, items
from kbs.columns import PICKING, ColumnIndex, Mask, Rows
from kbs.links import Keyed, Link, borne_out, find_links, log_links
from kbs.measures import MINOR
from kbs.packed import MANY, packed
from kbs.profile import Column, Role, profile
from kbs.query import Condition, Query
from kbs.reading.units import CENT
from kbs.table import Table
from kbs.text_search import FEW, Scores, TextIndex, best, text_index
from kbs.tools import Tool

CACHED_CELLS = 20_000_000
ENTRY_CELLS = 2000  # what an entry of a cache costs beside its cells


class KnowledgeBase:
    """`profiles` saves profiling the tables again.

    A person's word overrules the cells: `roles` and `kinds` of a (table, column), and whether each of `links`
    holds. `dialogs` are searched for keys whose values a column holds.
    """

    def __init__(
        self,
        tables: Iterable[Table],
        profiles: Mapping[str, Mapping[str, Column]] | None = None,
        roles: Mapping[tuple[str, str], Role] | None = None,
        *,
        kinds: Mapping[tuple[str, str], Kind] | None = None,
        links: Mapping[Link, bool] | None = None,
        dialogs: Iterable[Keyed] = (),
    ) -> None:
        self.tables = {table.name: table for table in tables}
        self.tools: Mapping[str, Tool] = {}
        self._guessed = {
            name: profiles[name] if profiles else profile(table) for name, table in self.tables.items()
        }
        self.profiles = {name: dict(columns) for name, columns in self._guessed.items()}
        self.overruled = dict(roles or {})
        self.overruled_kinds = dict(kinds or {})
        self.overruled_links = {link: holds for link, holds in (links or {}).items() if self._joins(link)}
        self._by_kind: dict[tuple[str, str, Kind], ColumnIndex] = {}  # copies with other roles share it
        self._revise("kind", self.overruled_kinds)
        self._table_links, self._doubts = find_links(self.tables, self.profiles)
        self.tables = {name: _packed(table, self.profiles[name]) for name, table in self.tables.items()}
        self._listen(list(dialogs))

    def _listen(self, dialogs: list[Keyed]) -> None:
        self._log_links = (
            *borne_out(self._doubts, self.tables, self.profiles, dialogs),
            *log_links(self.tables, self.profiles, dialogs),
        )
        self._settle()

    def _settle(self) -> None:
        """Work out all that follows from the links found and from what people said."""
        found = dict.fromkeys((*self._table_links, *self._log_links), True) | self.overruled_links
        self.links = tuple(link for link, holds in found.items() if holds and self._joins(link))
        self.profiles = {name: dict(self._guessed[name]) for name in self.tables}
        ends = {(table, name) for link in self.links for table, name in (link[:2], link[2:]) if table}
        self._revise("kind", {end: "text" for end in ends if self._only_counts(*end)} | self.overruled_kinds)
        self._revise("role", self.overruled)
        # A cell that lists several keys equals none of them, so most who follow links want only these.
        self.key_links = tuple(
            link
            for link in self.links
            if link.target and self.profiles[link.table][link.column].kind != "list"
        )
        self._indexes: dict[tuple[str, str], ColumnIndex] = {}
        self._text_indexes: dict[tuple[str, str | None], TextIndex | None] = {}
        longest = max(map(len, self.tables.values()), default=0)
        cached = 1 + CACHED_CELLS // (longest + ENTRY_CELLS)
        self.mask, self.rows = lru_cache(cached)(self._mask), lru_cache(cached)(self._rows)
        self._met = lru_cache(cached)(self._meets)

    def _revise(self, field: str, changes: Mapping[tuple[str, str], Any]) -> None:
        for (table, column), new in changes.items():
            if column in self.profiles.get(table, ()):
                self.profiles[table][column] = replace(self.profiles[table][column], **{field: new})

    def _joins(self, link: Link) -> bool:
        ends = [(link.table, link.column)] + ([] if link.target is None else [(link.target, link.key)])
        return all(table in self.tables and column in self.tables[table].cells for table, column in ends)

    def _only_counts(self, table: str, column: str) -> bool:
        """Digits that are linked are no amount. But 12.0 has to stay a number, to equal 12."""
        found = self._guessed[table][column]
        return found.kind in ("number", "flag") and all(cell.isdigit() for cell in found.examples)

    def linked_to(self, dialogs: Iterable[Keyed]) -> "KnowledgeBase":
        """The same tables, with the links that these dialogs' keys and words give."""
        linked = copy(self)
        linked._listen(list(dialogs))
        return linked

    def with_roles(
        self, roles: Mapping[tuple[str, str], Role], tables: Iterable[str] | None = None
    ) -> "KnowledgeBase":
        """The same kinds and links with other roles overruled, over some of the tables or all."""
        recast = copy(self)
        recast.tables = {name: self.tables[name] for name in (self.tables if tables is None else tables)}
        recast.overruled = dict(roles)
        recast._settle()
        return recast

    def with_tools(self, tools: Iterable[Tool]) -> "KnowledgeBase":
        """The same tables, with the desk's tools."""
        equipped = copy(self)
        equipped.tools = {tool.name: tool for tool in tools}
        return equipped

    def key(self, table: str) -> str | None:
        """The column that names the table's rows."""
        return next((name for name, column in self.profiles[table].items() if column.role == "key"), None)

    def is_unique(self, table: str, column: str) -> bool:
        """Whether no two rows share a cell of the column, and most have one."""
        found, rows = self.profiles[table][column], len(self.tables[table])
        return found.distinct == rows - found.blank > found.blank

    def index(self, table: str, column: str) -> ColumnIndex:
        if (found := self._indexes.get((table, column))) is None:
            kind = self.profiles[table][column].kind
            found = self._by_kind.get((table, column, kind))
            found = found or ColumnIndex(self.tables[table].cells[column], kind, column)
            self._indexes[table, column] = self._by_kind[table, column, kind] = found
        return found

    def scale(self, table: str, column: str) -> int:
        """What a cell is divided by to give the amount that people say: 100 for money in minor units."""
        return MINOR if self.index(table, column).measure.unit == CENT else 1

    def text_index(self, table: str) -> TextIndex | None:
        """The search over the table's long text, if it has any."""
        if (table, None) not in self._text_indexes:
            self._text_indexes[table, None] = text_index(self.tables[table], self.profiles[table])
        return self._text_indexes[table, None]

    def _likeness(self, table: str, condition: Condition) -> Scores:
        """A search of any column of the text index reads them all. Another column is searched alone."""
        column, index = condition.column, self.text_index(table)
        if index is None or column not in index.columns:
            index = self._text_indexes.get((table, column)) or TextIndex(self.tables[table], column)
            self._text_indexes[table, column] = index
        return index.scores(" ".join(condition.values))

    def values(self, table: str, column: str) -> list[str]:
        """What a condition can ask of the column: its distinct cells, or their members if they are lists."""
        index = self.index(table, column)
        if index.kind == "list":
            return list(dict.fromkeys(item for value in index.values for item in items(value)))
        return list(filter(None, index.values))

    def fits(self, query: Query) -> bool:
        """Whether the query's table and columns exist."""
        columns = self.profiles.get(query.table)
        named = {one.column for one in query.conditions} | {key.column for key in query.order}
        named |= set(query.used[:1] if query.used else ())
        return columns is not None and named <= columns.keys()

    def _meets(self, table: str, condition: Condition) -> Mask:
        return self.index(table, condition.column).meets(condition)

    def _mask(self, table: str, condition: Condition) -> Mask:
        if condition.op == "matches":
            return self._likeness(table, condition) > 0
        return self._met(table, condition)[self.index(table, condition.column).codes]

    def meeting(self, table: str, condition: Condition, rows: Rows) -> Mask:
        """Which of these rows meet the condition."""
        if condition.op == "matches":
            return self.mask(table, condition).take(rows)
        return self._met(table, condition).take(self.index(table, condition.column).codes.take(rows))

    def _rows(self, query: Query) -> Rows:
        """The result's row numbers, in the query's order. Ties stay in table order."""
        table = query.table
        picked = {c: self.index(table, c.column).picked(c) for c in query.conditions if c.op in PICKING}
        # The fewer rows a condition leaves, the sooner it is tested.
        tests = [
            *sorted(picked, key=lambda condition: len(picked[condition])),
            *query.conditions - picked.keys(),
        ]
        rows = picked[tests.pop(0)] if picked else np.arange(len(self.tables[table]), dtype=np.int32)
        for condition in tests:
            if condition.op != "matches" and len(rows):
                rows = rows.compress(self.meeting(table, condition, rows))
        if query.searches:
            rows = self._found(query, rows)
        for column, descending in reversed(query.order):
            index = self.index(query.table, column)
            ranks = index.ranks[index.codes[rows]]
            rows = rows[np.argsort(-ranks if descending else ranks, kind="stable")]  # NaN sorts last
        return rows[: query.limit]

    def _found(self, query: Query, rows: Rows) -> Rows:
        """Of these rows the one used, and then the few that are most like the words."""
        scores = np.sum([self._likeness(query.table, one)[rows] for one in query.searches], axis=0)
        if query.used:
            scores[np.isin(rows, self.index(query.table, query.used[0]).rows_of(query.used[1]))] = np.inf
        return rows[best(scores, max(FEW, query.limit or 0))]


def _packed(table: Table, columns: Mapping[str, Column]) -> Table:
    """Cells that repeat much are small already, as they share their strings."""
    varied = {name: packed(cells) for name, cells in table.cells.items() if columns[name].distinct >= MANY}
    return replace(table, cells={**table.cells, **varied}) if varied else table
