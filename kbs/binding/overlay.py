"""The rows as one dialog's writes have left them, without a copy of the tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kbs.binding import layout
from kbs.binding.queries import cell_of, scoped
from kbs.binding.schemas import as_text, values_at
from kbs.columns import ColumnIndex
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition, Query
from kbs.tools import Binding, Call, ParameterBinding, Tool

Cells = Mapping[str, str]


def is_carried_out(call: Call, tool: Tool) -> bool:
    """Whether it is a write that was neither turned down nor only asked for a quote."""
    if not (tool.binding and tool.kind == "write" and call.ok):
        return False
    return all(
        given == [one.commit] if (given := values_at(call.arguments, one.path)) else one.implied
        for one in tool.binding.parameters
        if one.role == "commit"
    )


@dataclass(frozen=True)
class Overlay:
    """`cells` are those that differ, by table and row. Numbers past a table's end are new rows."""

    cells: Mapping[tuple[str, int], Cells] = field(default_factory=dict)

    def row(self, kb: KnowledgeBase, table: str, number: int) -> dict[str, str]:
        stored = kb.tables[table]
        before = stored.row(number) if number < len(stored) else dict.fromkeys(stored.columns, "")
        return {**before, **changed} if (changed := self.cells.get((table, number))) else before

    def rows(self, kb: KnowledgeBase, query: Query) -> Sequence[int]:
        """As `kb.rows`. A row that meets the query only since it changed comes last."""
        changed = [number for table, number in self.cells if table == query.table]
        if not changed or query.searches:
            return kb.rows(query).data  # a view, as a search may find most of a large table
        meeting = [number for number in changed if self._meets(kb, query, number)]
        stored = kb.rows(query._replace(limit=None)).tolist()
        kept = [number for number in stored if number not in changed or number in meeting]
        return list(dict.fromkeys(kept + meeting))[: query.limit]

    def _meets(self, kb: KnowledgeBase, query: Query, number: int) -> bool:
        row, columns = self.row(kb, query.table, number), kb.profiles[query.table]
        return all(
            ColumnIndex([row[one.column]], columns[one.column].kind, one.column).meets(one)[0]
            for one in query.conditions
        )

    def after(
        self, call: Call, tool: Tool, kb: KnowledgeBase, dialog: str | None = None, created: str | None = None
    ) -> "Overlay":
        """With what the call changes. `created` is the id of the record that it makes, if that is known."""
        write = tool.binding
        if not (write and write.table in kb.tables and is_carried_out(call, tool)):
            return self
        touch, cells = Touch(call, write, write.table, kb, self, dialog), dict(self.cells)
        for place, new in touch.changes(created):
            cells[place] = {**cells.get(place, {}), **new}
        return Overlay(cells)


@dataclass(frozen=True)
class Touch:
    """A write's call, beside the rows as they were `before` it."""

    call: Call
    write: Binding
    table: str
    kb: KnowledgeBase
    before: Overlay
    dialog: str | None

    def given(self, bound: ParameterBinding) -> list[str]:
        values = values_at(self.call.arguments, bound.path)
        return [
            cell_of(one, bound, self.kb) if bound.column else as_text(one)
            for one in values
            if one is not None
        ]

    def find(self, table: str, *conditions: Condition) -> Sequence[int]:
        return self.before.rows(self.kb, scoped(Query.of(table, *conditions), self.kb, self.dialog))

    def column_for(self, bound: ParameterBinding) -> str | None:
        """The record's own column for a parameter, which may be bound to the key that it refers to."""
        if bound.role != "column" or bound.table == self.table:
            return bound.column if bound.role == "column" else None
        links = layout.parents(self.kb, self.table)
        referring = (link.column for link in links if link[2:] == (bound.table, bound.column))
        return next(referring, bound.column if bound.column in self.kb.profiles[self.table] else None)

    def own_cells(self) -> dict[str, str]:
        single = [(one, cells[0]) for one in self.write.parameters if len(cells := self.given(one)) == 1]
        return {column: cell for one, cell in single if (column := self.column_for(one))}

    @property
    def adds_row(self) -> bool:
        """Whether the table keeps what is made. A table of things on offer does not keep their bookings."""
        key = layout.identifier(self.kb, self.table)
        if self.write.effect != "creates" or not key or not self.write.parameters:
            return False
        own = self.own_cells()
        picks = layout.name_column(self.kb, self.table) in own and not layout.parents(self.kb, self.table)
        return key not in own and not (picks and self.record() is not None)

    def record(self) -> int | None:
        """The one row that the arguments name."""
        own, key = self.own_cells(), layout.identifier(self.kb, self.table)
        if key in own:
            own = {key: own[key]}
        elif self.write.effect != "creates":  # the other arguments may be its new cells
            telling = (name for name in own if layout.tells_apart(self.kb, self.table, name))
            own = next(({name: own[name]} for name in telling), own)
        found = (
            self.find(self.table, *(Condition(name, "=", cell) for name, cell in own.items())) if own else []
        )
        return found[0] if len(found) == 1 else None

    def named_rows(self) -> Iterator[tuple[ParameterBinding, dict[str, str]]]:
        """The rows of other tables that an argument names by its key."""
        for one in self.write.parameters:
            table, column = one.table or "", one.column or ""
            if table != self.table and one.role == "column" and column == layout.identifier(self.kb, table):
                for cell in self.given(one):
                    for number in self.find(table, Condition(column, "=", cell))[:1]:
                        yield one, self.before.row(self.kb, table, number)

    def changes(self, created: str | None) -> Iterator[tuple[tuple[str, int], Cells]]:
        if self.adds_row:
            made = [number + 1 for table, number in self.before.cells if table == self.table]
            yield (self.table, max([len(self.kb.tables[self.table]), *made])), self._new_row(created)
        elif self.write.effect != "creates" and (number := self.record()) is not None:
            updates = self.write.effect == "updates"
            if cells := {**(self.own_cells() if updates else {}), **self.write.changes}:
                yield (self.table, number), cells
            if updates:
                yield from self._replaced_parts(self.before.row(self.kb, self.table, number))

    def _new_row(self, created: str | None) -> dict[str, str]:
        """A row on offer gives the record its like-named cells. A row that it only refers to gives none."""
        columns, key = self.kb.profiles[self.table], layout.identifier(self.kb, self.table) or ""
        referred = {link.target for link in layout.parents(self.kb, self.table)}
        copied = {
            name: cell
            for bound, row in self.named_rows()
            for name, cell in row.items()
            if name in columns and not layout.is_state(name)
            if bound.table not in referred or 2 * len(row.keys() & columns.keys()) > len(row)
        }
        within = {scope: self.dialog} if self.dialog and (scope := layout.scope(self.kb, self.table)) else {}
        return {**copied, **self.own_cells(), **self.write.changes, **within, key: created or ""}

    def _replaced_parts(self, record: Cells) -> Iterator[tuple[tuple[str, int], Cells]]:
        """Where one list names parts of the record and another what takes their places."""
        named = list(self.named_rows())
        for old in self.write.parameters:
            part, column = old.table or "", old.column or ""
            link = layout.link_between(self.kb, self.table, part) if old.role == "column" else None
            if not link or part == self.table:
                continue
            keys = [one[2:] for one in layout.parents(self.kb, part) if one.column == column]
            fresh = [row for bound, row in named if (bound.table, bound.column) in keys]
            taken: set[int] = set()
            for cell, row in zip(self.given(old), fresh, strict=False):
                found = self.find(
                    part, Condition(link[1], "=", record[link[0]]), Condition(column, "=", cell)
                )
                for number in [one for one in found if one not in taken][:1]:
                    taken.add(number)
                    same = {name: new for name, new in row.items() if name in self.kb.profiles[part]}
                    yield (part, number), {**same, column: row[keys[0][1]]}
