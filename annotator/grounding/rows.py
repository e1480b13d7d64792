"""Which of a look-up's rows its result holds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from annotator.grounding.names import RowNames
from annotator.grounding.values import CACHED_TEXTS, leaves
from annotator.values.records import Annotated
from engine.predictions import Entity
from kbs.binding.schemas import as_text
from kbs.knowledge import KnowledgeBase
from kbs.linking import Linker
from kbs.query import Condition, Query


class Rows:
    """`cap` is the most that a result holds, unless the dialog goes on to use more."""

    def __init__(self, kb: KnowledgeBase, cap: int, language: str) -> None:
        self._kb, self._cap, self._language = kb, cap, language
        self.names = RowNames(kb)
        self.key = lru_cache(None)(kb.key)
        self._cells = lru_cache(CACHED_TEXTS)(self._cells_in)

    def picked(self, query: Query, found: Sequence[int], dialog: Annotated, turn: int) -> list[int]:
        """Of the rows found before the message at `turn`. Those that the dialog's writes added all stay."""
        if len(found) <= self._cap:
            return list(found)
        shown, rows, stored = self._shown(query, dialog, turn), np.asarray(found), self._kb.rows(query)
        if getattr(found, "obj", None) is stored or np.array_equal(rows, stored):  # mostly a view of those
            return shown
        return list(rows[np.isin(rows, shown) | (rows >= len(self._kb.tables[query.table]))].tolist())

    def of(self, query: Query, dialog: Annotated, turn: int) -> tuple[int, tuple[dict[str, str], ...]]:
        """The total, and the rows to write, as the table stands."""
        numbers = self._shown(query, dialog, turn)
        return len(self._kb.rows(query)), tuple(map(self._kb.tables[query.table].row, numbers))

    def _shown(self, query: Query, dialog: Annotated, turn: int) -> list[int]:
        used = chain(self._said(dialog, turn, query.table), self._passed_on(query, dialog, turn))
        return shown_rows(query, used, self._kb, self._cap)

    def _said(self, dialog: Annotated, turn: int, table: str) -> Iterator[Entity]:
        """The cells that the agent says from `turn` on. With no model to find them, the plainly said ones."""
        yield from (entity for entity in dialog.entities if entity.message >= turn)
        modelled = dialog.entities or (dialog.states and dialog.review.state == "unreviewed")
        for number, message in enumerate(() if modelled else dialog.messages):
            if number >= turn and message["role"] == "assistant":
                yield from (
                    Entity(number, 0, 0, table, *cell)
                    for cell in self._cells(message["content"] or "", table)
                )

    def _cells_in(self, text: str, table: str) -> list[tuple[str, str]]:
        """By column and value. A name settles which row is meant, and is quick to find."""
        if named := [(self.key(table) or "", name) for _, its, name in self.names.find(text) if its == table]:
            return named
        found = self._linker.link(text)
        return [(one.column, one.value) for one in found if one.table == table and one.how != "partial"]

    def _passed_on(self, query: Query, dialog: Annotated, turn: int) -> Iterator[Entity]:
        """The cells that later calls take from the result, each as if a message of its own said it."""
        cells = [
            (source.column, value)
            for lookup in dialog.lookups
            for source in lookup.sources
            if dialog.lookups[source.lookup].query == query
            for value in source.condition.values
        ]
        cells += [
            (origin.field, as_text(value))
            for one in dialog.calls
            for origin in one.origins
            if origin.field and origin.call is not None and dialog.calls[origin.call].call.turn == turn
            for _, value in leaves(one.call.arguments.get(origin.parameter))
        ]
        for place, (column, value) in enumerate(cells, len(dialog.messages)):
            yield Entity(place, 0, 0, query.table, column, value)

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self._kb, self._language)


def shown_rows(query: Query, said: Iterable[Entity], kb: KnowledgeBase, cap: int) -> list[int]:
    """At most `cap` row numbers in the result's order, or more if the agent goes on to mention more.

    A mentioned row takes the place of a late one and is not moved up: a model trained on the export would
    learn to offer whatever comes first.
    """
    rows = kb.rows(query)
    if len(rows) <= cap:
        return list(rows.tolist())
    if query.searches:  # they are ranked, with the one that was used first
        return list(rows[: max(cap, bool(query.used))].tolist())
    kept = _mentioned(query, said, kb)
    for row in rows[:cap].tolist():
        if len(kept) < cap:
            kept.add(row)
    return list(rows[np.isin(rows, list(kept))].tolist()) if query.order else sorted(kept)


def _mentioned(query: Query, said: Iterable[Entity], kb: KnowledgeBase) -> set[int]:
    """For each cell said, the first row that holds it and most of the message's other cells."""
    rows, columns = kb.rows(query), kb.profiles[query.table]
    messages: dict[int, set[Condition]] = {}
    for entity in said:
        if entity.table == query.table and entity.column in columns:
            listed = columns[entity.column].kind == "list"
            cell = Condition(entity.column, "contains" if listed else "=", entity.value)
            messages.setdefault(entity.message, set()).add(cell)
    mentioned: set[int] = set()
    for cells in messages.values():
        naming = [one for one in cells if one.op == "=" and kb.is_unique(query.table, one.column)]
        named = [row for one in naming for row in kb.index(query.table, one.column).picked(one).tolist()]
        held = [row for row in named if _is_among(row, rows, query)]
        table = kb.tables[query.table].cells
        if len(naming) == len(cells) or (
            len(held) == len(named) == 1
            and all(one[1:] == ("=", table[one.column][held[0]]) for one in cells)
        ):
            mentioned.update(held)
            continue
        # Mostly one row holds them all, and the indexes find it without a pass over the result.
        may_be_one = query.limit is None and (held or not naming)
        if may_be_one and len(full := kb.rows(query._replace(conditions=query.conditions | cells))):
            mentioned.add(int(full[0]))
            continue
        holders = [kb.meeting(query.table, cell, rows) for cell in cells if held or cell not in naming]
        agreeing = sum(holders, np.int16(0))
        mentioned.update(int(rows[(holds * agreeing).argmax()]) for holds in holders if holds.any())
    return mentioned


def _is_among(row: int, rows: NDArray[np.int32], query: Query) -> bool:
    """With no sort, a result is in the table's order."""
    return row in (rows if query.order else rows[rows.searchsorted(np.int32(row)) :][:1].data)
