"""The tables as calls see them: the terms that each row would put in a message, and where its links lead."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from itertools import repeat
from math import sqrt

import numpy as np

from engine.calls.terms import (
    LogCounts,
    Weighted,
    cell_term,
    day_term,
    number_term,
    phrase_terms,
    term_of,
    time_term,
)
from engine.turns.cells import Cells
from engine.turns.headers import Place
from engine.turns.rowsets import Rowset
from kbs.binding.layout import people
from kbs.cells import clock_of, fold
from kbs.query import Condition, Query
from kbs.text import words
from kbs.tools import Tool

Row = tuple[str, int]
"""A table and a row's number."""
Key = tuple[Place, str]
"""A value of some linked columns, which go by the first of them."""

CACHED = 20_000
MOST_ROWS = 40  # of a result that an agent reads through
NEARLY_UNIQUE = 0.8  # distinct cells for each row; some emails are missing, and some are shared
SHORT_CELL = 3  # words, each of which is worth `LEAST_WORTH` however common it is
LONG_CELL = 12  # words, past which a cell is paraphrased and not read out
LEAST_WORTH = 0.9
PARAPHRASED = 0.35
UNSPOKEN = 0.25  # of a small integer id's worth, as any number might be one
BY_CONCEPT = 0.5
BY_PARENT = 0.7
FEW_VALUES = 8
MOST_CODES = 12  # values of a column
BY_PHRASE = 2.5  # nats of a phrase that is known to mean the cell
WIDER = 3
SMALL_ID = 4  # digits


class Records:
    def __init__(self, cells: Cells, tools: Sequence[Tool], counts: LogCounts, language: str) -> None:
        self.cells, self.kb, self.counts, self.language = cells, cells.kb, counts, language
        groups: dict[Place, tuple[Place, ...]] = {}
        self.parents: dict[str, list[tuple[str, Place]]] = {table: [] for table in self.kb.tables}
        for link in self.kb.key_links:
            ends = (str(link.target), link.key), (link.table, link.column)
            merged = tuple(dict.fromkeys(place for end in ends for place in groups.get(end, [end])))
            groups |= dict.fromkeys(merged, merged)
            self.parents[link.table].append((link.column, ends[0]))
        self._groups = groups
        self.logged = [link for link in self.kb.links if not link.target and link.key != "id"]
        self.scoping = {
            link.table: link.column for link in self.kb.links if (link.target, link.key) == (None, "id")
        }
        self.children, self.people = self._children(tools), people(self.kb)
        self._naming_columns = cache(self._find_naming_columns)
        self._largest = cache(lambda place: float(np.nanmax([0.0, *self.kb.index(*place).magnitudes])))
        self.fetchable: dict[Place, set[str]] = {}
        for place, tool in self._fetchable(tools):
            self.fetchable.setdefault(place, set()).add(tool)
        self.is_key = cache(self._is_key)
        self._key_columns = cache(
            lambda table: [c for c in self.kb.profiles[table] if self.is_key((table, c))]
        )
        self.holding = lru_cache(CACHED)(self._holding)
        self.meeting = lru_cache(CACHED)(self._meeting)
        self.terms = lru_cache(CACHED)(self._terms)
        self.naming = lru_cache(CACHED)(self._naming)
        self.keys = lru_cache(CACHED)(self._keys)
        self.statuses = lru_cache(CACHED)(self._statuses)
        self.word_surprise = lru_cache(CACHED)(lambda word: counts.surprise(term_of(word, language)))
        self.amounts = lru_cache(CACHED)(self._amounts)
        self.cell_terms = lru_cache(CACHED)(self._cell_terms)

    def alike(self, place: Place) -> tuple[Place, ...]:
        """The columns that hold the same things, by the links."""
        return self._groups.get(place, (place,))

    def home(self, place: Place) -> str:
        """The table whose rows a column's values stand for."""
        return self.alike(place)[0][0]

    def key(self, place: Place, value: str) -> Key:
        return self.alike(place)[0], fold(value)

    def cell(self, row: Row, column: str) -> str:
        return self.kb.tables[row[0]].cells[column][row[1]]

    def _holding(self, place: Place, value: str) -> Rowset:
        if place in self.cells.structured:
            return self.meeting(place[0], self.cells.condition(*place, value))
        return Rowset(self.cells.rows(*place, value), optimize=False)

    def _meeting(self, table: str, condition: Condition) -> Rowset:
        return Rowset(self.kb.rows(Query.of(table, condition)).tolist())

    def _is_key(self, place: Place) -> bool:
        column = self.kb.profiles[place[0]][place[1]]
        if place in self._groups:
            return True
        if place[0] in self.scoping:  # a key of one dialog's rows comes again in another's
            return column.kind == "text" and self._is_first(place)
        numbered = column.kind == "number" and self._is_first(place) and self.kb.is_unique(*place)
        return numbered or (column.kind == "text" and self.cells.uniqueness(*place) > NEARLY_UNIQUE)

    def _is_first(self, place: Place) -> bool:
        return place[1] == next(c for c in self.kb.profiles[place[0]] if c != self.scoping.get(place[0]))

    def _children(self, tools: Sequence[Tool]) -> dict[str, list[tuple[str, Place]]]:
        """The ways from a row to many that some tool takes, so that no other customer's rows are reached."""
        reads = [tool.binding for tool in tools if tool.binding and tool.kind == "read"]
        asked = {(p.table, p.column) for binding in reads for p in binding.parameters}
        together = {(binding.table, linked) for binding in reads for linked in binding.linked}
        returned = {binding.table for binding in reads} | {linked for _, linked in together}
        found: dict[str, list[tuple[str, Place]]] = {table: [] for table in self.kb.tables}
        for table, ups in self.parents.items():
            for column, (parent, key) in ups:
                if (table, column) in asked or (parent, table) in together or table not in returned:
                    found[parent].append((key, (table, column)))
        return found

    def _fetchable(self, tools: Sequence[Tool]) -> Iterator[tuple[Place, str]]:
        """The ids that a read gives, and does not only take, each with that read."""
        for tool, binding in ((one.name, one.binding) for one in tools if one.binding and one.kind == "read"):
            taken = {self.alike((str(p.table), str(p.column)))[0] for p in binding.parameters if p.column}
            for table in (binding.table, *binding.linked):
                for column in binding.returns.get(table or "") or self.kb.profiles.get(table or "", ()):
                    if {first := self.alike((str(table), column))[0]} != taken:
                        yield first, tool

    def leads(self, row: Row, scopes: Mapping[str, Rowset]) -> list[Row]:
        found: list[Row] = []
        for column, place in (*self.parents[row[0]], *self.children[row[0]]):
            if value := self.cell(row, column):
                rows = self.holding(place, value)
                rows = rows & scopes[place[0]] if place[0] in scopes else rows
                if len(rows) <= MOST_ROWS:
                    found += zip(repeat(place[0]), rows)
        return found

    def _keys(self, row: Row) -> Mapping[Key, str]:
        """The row's ids, each with its column."""
        cells = ((column, self.cell(row, column)) for column in self._key_columns(row[0]))
        return {self.key((row[0], column), cell): column for column, cell in cells if cell}

    def _amounts(self, row: Row) -> Mapping[str, float]:
        """The row's numbers as people say them, by column."""
        places = ((row[0], name) for name, one in self.kb.profiles[row[0]].items() if one.kind == "number")
        sizes = (
            (one, self.kb.index(*one).size_of(self.cell(row, one[1])))
            for one in places
            if not self.is_key(one)
        )
        return {place[1]: size / self.kb.scale(*place) for place, size in sizes if size}

    def _terms(self, row: Row, columns: tuple[str, ...] | None) -> Weighted:
        (table, number), scoping = row, self.scoping.get(row[0])
        found: dict[str, float] = {}
        for column in self.kb.profiles[table] if columns is None else columns:
            for value in self.cells.values(table, column, number) if column != scoping else ():
                terms = self.cell_terms((table, column), value)
                if not found.keys().isdisjoint(terms):
                    terms = {term: max(worth, found.get(term, 0.0)) for term, worth in terms.items()}
                found |= terms
        return found

    def _naming(self, row: Row) -> Weighted:
        """The terms by which people single a row out: its own, and the names of those it refers to."""
        found: dict[str, float] = {}
        for column, place in self.parents[row[0]]:
            rows, name = self.holding(place, self.cell(row, column)), self.kb.key(place[0])
            if len(rows) == 1 and name and name != place[1]:
                found |= {t: BY_PARENT * w for t, w in self.terms((place[0], rows[0]), (name,)).items()}
        return {**found, **self.terms(row, self._naming_columns(row[0]))}

    def _find_naming_columns(self, table: str) -> tuple[str, ...] | None:
        """All but those that refer to another row by a code."""
        columns = self.kb.profiles[table]
        coded = {
            c for c, _ in self.parents[table] if all(re.search(r"\d", one) for one in columns[c].examples)
        }
        return tuple(name for name in columns if name not in coded) if coded else None

    def _cell_terms(self, place: Place, value: str) -> Weighted:
        spelled = self._spelled(place, value)
        is_few = self.kb.profiles[place[0]][place[1]].distinct <= MOST_CODES
        return {**spelled, cell_term(place[1], value): BY_PHRASE} if is_few else spelled

    def _spelled(self, place: Place, value: str) -> Weighted:
        kind, surprise = self.cells.kind(*place), self.counts.surprise
        if kind == "flag":
            return {}
        if value.isdigit() and len(value) < SMALL_ID and self.is_key(place):
            return {value: UNSPOKEN * surprise(value)}
        size = self.kb.index(*place).size_of(value) if kind in ("number", "time", "date") else None
        if size is None:
            return self.worded(value)
        if kind == "number":
            found = [number_term(size / self.kb.scale(*place))]
        elif kind == "time":
            found = [time_term(size)]
        elif size > date.min.toordinal() + 31:
            day = date.fromordinal(int(size))
            found = [day_term(day.month, day.day), *[time_term(clock_of(size) // 1)] * (size % 1 > 0)]
        else:
            found = [day_term(0, int(size))]
        return {term: max(LEAST_WORTH, surprise(term)) for term in found}

    def _statuses(self, row: Row) -> set[str]:
        """The row's one-word cells in columns of a few values, by which a tool's name may say what it
        applies to.
        """
        columns = (
            c for c in self.kb.profiles[row[0]].values() if c.kind == "text" and c.distinct <= FEW_VALUES
        )
        cells = (words(self.cell(row, column.name)) for column in columns)
        return {term_of(said[0], self.language) for said in cells if len(said) == 1}

    def is_in_range(self, place: Place, cell: str) -> bool:
        """Whether an amount is of about the size of a column's."""
        index = self.kb.index(*place)
        return (index.size_of(cell) or 0.0) <= WIDER * (1 + self._largest(place))

    def worded(self, phrase: str) -> Weighted:
        said, surprise, found = phrase_terms(phrase, self.language), self.counts.surprise, {}
        share = PARAPHRASED if len(said) > LONG_CELL else 1 / sqrt(max(1, len(said)))
        floor = LEAST_WORTH if len(said) <= SHORT_CELL else 0.0
        for term, *concepts in said:
            found[term] = share * max(floor, surprise(term))
            for concept in concepts if floor else ():
                found[concept] = share * max(floor, surprise(concept)) * BY_CONCEPT
        return found
