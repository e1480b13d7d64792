"""A call's result, in the shape that its tool would give it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any

from kbs.binding import layout
from kbs.binding.overlay import Overlay, Touch, is_carried_out
from kbs.binding.queries import queries_of, scoped
from kbs.binding.schemas import as_text, values_at
from kbs.binding.words import says
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition, Query
from kbs.tools import Binding, Call, Tool

Shown = Callable[[str, str], bool]
Pick = Callable[[Query, Sequence[int]], Sequence[int]]

REFUSED = "The request was turned down."
NOT_FOUND = "Not found."
LISTED = 10  # rows of a search, unless the caller picks them
CACHED_CELLS = 20_000
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,6})?")


def result_of(
    call: Call,
    tool: Tool,
    kb: KnowledgeBase,
    *,
    dialog: str | None = None,
    overlay: Overlay | None = None,
    shown: Shown = lambda table, column: True,
    pick: Pick = lambda query, rows: rows[:LISTED],
    created: str | None = None,
    queries: Sequence[Query] = (),
) -> Any:
    """A JSON value: a record with its linked rows, a list, an id, a write's record, or {"error": ...}.

    `overlay` holds the dialog's earlier writes, and `dialog` is its id. Only the `shown` columns are given.
    `pick` chooses among the row numbers that a search finds; if it leaves some out, the result is
    {"total": ..., "rows": [...]}. `created` is the code that a write gave out. `queries`, a read's own, save
    working them out again.
    """
    if not call.ok:
        return {"error": REFUSED if tool.kind == "write" else NOT_FOUND}
    view = _View(kb, overlay or Overlay(), dialog, shown)
    if tool.binding and tool.kind == "write":
        return _written(call, tool, tool.binding, view, created)
    if tool.binding and (queries := queries or queries_of(call, tool, kb, dialog)):
        return _read(call, tool.binding, queries, view, pick)
    return {"ok": True}


@dataclass(frozen=True)
class _View:
    kb: KnowledgeBase
    overlay: Overlay
    dialog: str | None
    shown: Shown
    _readers: dict[str, dict[str, Callable[[str], Any]]] = field(default_factory=dict)  # of shown columns

    def values(self, table: str, row: Mapping[str, str], only: Sequence[str] | None = None) -> dict[str, Any]:
        if table not in self._readers:
            hidden, columns = layout.scope(self.kb, table), self.kb.profiles[table].items()
            self._readers[table] = {
                name: _reader(one.kind) for name, one in columns if name != hidden and self.shown(table, name)
            }
        readers = self._readers[table]
        return {name: readers[name](row[name]) for name in only or row if name in readers}

    def record(
        self, table: str, number: int, read: Binding, only: Sequence[str] | None = None
    ) -> dict[str, Any]:
        row = self.overlay.row(self.kb, table, number)
        record = self.values(table, row, only or read.returns.get(table))
        for other in read.linked:
            if (link := layout.link_between(self.kb, table, other)) and (
                parts := self._parts(other, link[1], row[link[0]], read)
            ) is not None:
                is_parent = any(one.target == other for one in layout.parents(self.kb, table))
                record[other] = next(iter(parts), None) if is_parent else parts
        return record

    def _parts(self, table: str, column: str, cell: str, read: Binding) -> list[Any] | None:
        """None if nothing of the table may be shown."""
        only = read.returns.get(table) or [name for name in self.kb.tables[table].columns if name != column]
        if not any(self.shown(table, name) for name in only):
            return None
        query = scoped(Query.of(table, Condition(column, "=", cell)), self.kb, self.dialog)
        numbers = self.overlay.rows(self.kb, query) if cell else []
        parts = [self.values(table, self.overlay.row(self.kb, table, number), only) for number in numbers]
        return [_bare(part) for part in parts] if table in read.returns else parts


@cache
def _reader(kind: str) -> Callable[[str], Any]:
    """Results share the values of equal cells, so none may be changed in place."""
    return lru_cache(CACHED_CELLS)(partial(_value, kind))


def _value(kind: str, cell: str) -> Any:
    if kind == "number" and PLAIN_NUMBER.fullmatch(cell):
        return float(cell) if "." in cell else int(cell)
    if kind == "flag" and cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if cell.startswith(("{", "[")):
        try:
            return json.loads(cell, parse_constant=str)
        except (ValueError, RecursionError):
            return cell
    return cell or None


def _bare(record: dict[str, Any]) -> Any:
    return next(iter(record.values())) if len(record) == 1 else record


def _read(call: Call, read: Binding, queries: Sequence[Query], view: _View, pick: Pick) -> Any:
    main, kb = queries[0], view.kb
    table, rows = main.table, view.overlay.rows(kb, main)
    only = _fields(call, read, table, kb)
    is_bare = len(read.returns.get(table, ())) == 1 and not read.linked
    if is_bare:  # a table may list a value many times
        (column,) = read.returns[table]
        firsts: dict[str, int] = {}
        for number in rows:
            firsts.setdefault(view.overlay.row(kb, table, number)[column], number)
        rows = [number for cell, number in firsts.items() if cell]
    picked = rows if read.single and len(rows) < 2 else pick(main, rows)
    records = [view.record(table, number, read, only) for number in picked]
    found: list[Any] = [_bare(record) for record in records] if is_bare else records
    if read.single and len(rows) < 2:
        return found[0] if found else {"error": NOT_FOUND}
    for beside in queries[1:]:
        if not layout.link_between(kb, table, beside.table):
            more = view.overlay.rows(kb, beside)
            found += [view.values(beside.table, view.overlay.row(kb, beside.table, one)) for one in more]
    return found if len(picked) == len(rows) else {"total": len(rows), "rows": found}


def _fields(call: Call, read: Binding, table: str, kb: KnowledgeBase) -> list[str] | None:
    """The columns that the call picks, after those that say whose they are."""
    picked = [
        one.members.get(as_text(value), "")
        for one in read.parameters
        if one.role == "fields"
        for value in values_at(call.arguments, one.path)
    ]
    names = (layout.identifier(kb, table), layout.name_column(kb, table), *picked)
    return list(dict.fromkeys(filter(None, names))) if picked else None


def _written(call: Call, tool: Tool, write: Binding, view: _View, created: str | None) -> dict[str, Any]:
    """The record as the call leaves it, and the arguments that it does not show."""
    kb, done = view.kb, is_carried_out(call, tool)
    result: dict[str, Any] = {}
    kept = {one.path[0] for one in write.parameters if one.role == "commit"}
    if write.table in kb.tables:
        touch = Touch(call, write, write.table, kb, view.overlay, view.dialog)
        after = _View(kb, view.overlay.after(call, tool, kb, view.dialog, created), view.dialog, view.shown)
        made = next((row for _, row in after.overlay.cells.keys() - view.overlay.cells.keys()), None)
        number = made if touch.adds_row else touch.record()
        if number is not None:
            result = after.record(write.table, number, _record_of(write.table, kb))
            result = {name: one for name, one in result.items() if one is not None or not touch.adds_row}
            if done and write.effect == "acts" and not write.changes:  # its old state may no longer hold
                result = {name: one for name, one in result.items() if not layout.is_state(name)}
            row = after.overlay.row(kb, write.table, number)
            held = [
                one for one in write.parameters if touch.given(one) == [row.get(touch.column_for(one) or "")]
            ]
            kept |= {one.path[0] for one in held}
        for bound, row in touch.named_rows():
            if not touch.column_for(bound) and write.table and not layout.children(kb, bound.table or ""):
                other = bound.table or ""
                result[other] = [*result.get(other, ()), view.values(other, row)]
                if done and not touch.adds_row and _dates(other, kb):  # it has moved to that time
                    result = {
                        name: one for name, one in result.items() if name not in _dates(write.table, kb)
                    }
    hidden = {
        one.path[0] for one in write.parameters if one.column and not view.shown(one.table or "", one.column)
    }
    asked = {name: value for name, value in call.arguments.items() if name not in kept | hidden}
    code = {"reference": created} if created and done and created not in map(as_text, result.values()) else {}
    return {"ok" if done else "preview": True, **result, **({"request": asked} if asked else {}), **code}


def _dates(table: str, kb: KnowledgeBase) -> list[str]:
    columns = kb.profiles[table].items()
    return [name for name, one in columns if one.kind == "date" and not says(name, "bookkeeping")]


def _record_of(table: str, kb: KnowledgeBase) -> Binding:
    """The fullest way in which the desk's reads give one of the table's records."""
    reads = [one.binding for one in kb.tools.values() if one.binding and one.binding.table == table]
    whole = [read for read in reads if read.single and table not in read.returns]
    return max(whole, key=lambda read: len(read.linked), default=Binding("read", table))
