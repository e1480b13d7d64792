"""Cells that the tables themselves show to be later than a dialog. What they were at the time is unknown."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from annotator.grounding.exchanges import Exchange
from annotator.grounding.values import leaves, squashed
from annotator.values.records import Annotated
from kbs.binding import Overlay, identifier
from kbs.binding.layout import children, is_state
from kbs.binding.schemas import as_text
from kbs.binding.words import says
from kbs.knowledge import KnowledgeBase
from kbs.links import Link

Row = Mapping[str, str]


class Staleness:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._states = {table: list(filter(is_state, columns)) for table, columns in kb.profiles.items()}
        self._times = {
            table: [name for name, one in columns.items() if one.kind == "date" and says(name, "happened")]
            for table, columns in kb.profiles.items()
        }
        self._histories = lru_cache(None)(self._linked_histories)

    def may_touch(self, table: str, plan: Sequence[Exchange]) -> bool:
        return bool(self._states[table]) or any(one.kind == "write" for one in plan)

    def removed(self, dialog: Annotated, played: Sequence[Exchange], changes: Overlay) -> list[Exchange]:
        """The results without such cells. `changes` are those of the dialog's writes."""
        started = _moment(dialog.extra.get("started") or next(iter(dialog.messages), {}).get("time"))
        done = list(played)
        if not (started or changes.cells):
            return done
        made = list(self._already_made(changes))
        for place, one in enumerate(played):
            if one.done:  # from here on the dialog sees its own changes
                break
            if not one.found or not (made or self._states[one.found.query.table]):
                continue
            table, rows = one.found.query.table, one.found.rows
            stale = {name for its, row, names in made if its == table and row in rows for name in names}
            if started and self._states[table]:
                stale.update(name for row in rows for name in self._later(table, row, started))
            stale -= {condition.column for condition in one.found.query.where}
            if made and (rest := self._without_linked(one.result, table, made)) != one.result:
                done[place] = one = one._replace(result=rest, stale=True)
            if stale and not self._is_told(stale, rows, dialog, one.turn):
                # A category is told in any words. Other values have a shape, and are marked as unsourced.
                columns = self._kb.profiles[table]
                worded = any(is_state(name) or columns[name].role == "search" for name in stale)
                result = without(one.result, stale)
                done[place] = one._replace(
                    result=result, stale=one.stale or (worded and result != one.result)
                )
        return done

    def _already_made(self, changes: Overlay) -> Iterator[tuple[str, Row, list[str]]]:
        """A write that changes nothing was in the dump already."""
        for (table, number), cells in changes.cells.items():
            if number < len(stored := self._kb.tables[table]):
                row, key = stored.row(number), identifier(self._kb, table)
                if all(row.get(name) == cell for name, cell in cells.items()):
                    yield table, row, [name for name in cells if name != key]

    def _without_linked(self, result: Any, table: str, made: Sequence[tuple[str, Row, list[str]]]) -> Any:
        """The rows that come with a record stand under their table's name."""
        for its, row, names in made if isinstance(result, Mapping) else ():
            key = identifier(self._kb, its)
            if (
                its != table
                and key
                and (key, row[key]) in [(n, as_text(v)) for n, v in leaves(result.get(its))]
            ):
                result = {**result, its: without(result[its], set(names))}
        return result

    def _later(self, table: str, row: Row, started: datetime) -> list[str]:
        """The row's states and later times, if something has happened to it since."""
        times = [name for name in self._times[table] if (_moment(row[name]) or started) > started]
        events = (
            self._kb.tables[link.table].cells[name][number]
            for link in self._histories(table)
            for number in self._kb.index(link.table, link.column).rows_of(row[link.key])
            for name in self._times[link.table]
        )
        has_moved = times or any((_moment(cell) or started) > started for cell in events)
        return self._states[table] + times if has_moved else []

    def _linked_histories(self, table: str) -> list[Link]:
        """To the tables that list a row's events, which have its states among their cells."""
        kb = self._kb
        states = {
            one for name in self._states[table] for one in kb.values(table, name) if not one.isdecimal()
        }
        return [
            link
            for link in children(kb, table)
            if self._times[link.table]
            and any(
                column.role == "search" and not states.isdisjoint(kb.values(link.table, name))
                for name, column in kb.profiles[link.table].items()
                if column.kind == "text"
            )
        ]

    def _is_told(self, stale: set[str], rows: Sequence[Row], dialog: Annotated, turn: int) -> bool:
        """A state that the reply gives in the table's own words did hold."""
        states = {squashed(row[name]) for row in rows for name in stale if is_state(name)}
        reply = squashed(dialog.messages[turn]["content"] or "")
        return bool(states) and all(not one.isdecimal() and one in reply for one in states)


def without(value: Any, names: set[str]) -> Any:
    if isinstance(value, Mapping):
        return {name: without(inner, names) for name, inner in value.items() if name not in names}
    return [without(inner, names) for inner in value] if isinstance(value, list) else value


def _moment(text: object) -> datetime | None:
    """As its clock read: logs and tables seldom both name their zone."""
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=None) if isinstance(text, str) else None
    return None
