"""A read's call as SQL, and SQL as a call."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from kbs.binding import layout
from kbs.binding.schemas import Leaf, as_text, leaves, typed, values_at
from kbs.binding.words import is_only, named_operator, says, split
from kbs.cells import fold
from kbs.knowledge import KnowledgeBase
from kbs.profile import is_yes
from kbs.query import Condition, Op, Order, Query
from kbs.tools import Binding, Call, ParameterBinding, Tool

_leaves: dict[int, tuple[Mapping[str, Any], dict[tuple[str, ...], Leaf]]] = {}
MOST_SCHEMAS = 2000
NUMBER = re.compile(r"-?[\d.]+")


def leaves_of(tool: Tool) -> Mapping[tuple[str, ...], Leaf]:
    """By path. A decoder asks for every candidate call, and a schema cannot be hashed."""
    if id(tool.parameters) not in _leaves:
        if len(_leaves) > MOST_SCHEMAS:
            _leaves.clear()
        _leaves[id(tool.parameters)] = tool.parameters, {one.path: one for one in leaves(tool.parameters)}
    return _leaves[id(tool.parameters)][1]


def queries_of(call: Call, tool: Tool, kb: KnowledgeBase, dialog: str | None = None) -> tuple[Query, ...]:
    """The query on the read's table, and then one for each linked table, if it finds a row to link from.

    `dialog` is the dialog's id, for tables in which each dialog has its own rows.
    A call with an open argument has none: without that condition it would be another query.
    """
    binding = tool.binding
    if binding is None or binding.kind == "write" or binding.table not in kb.tables or call.open:
        return ()
    table = binding.table
    asked = conditions_of(call, tool, kb)
    conditions = asked.pop(table, [])
    for other, tests in asked.items():
        if link := layout.link_between(kb, table, other):
            there = scoped(Query.of(other, *tests), kb, dialog)
            if not (joined := _joined(there, link[1], link[0], kb)):
                return (there,)
            conditions.append(joined)
    used = call.used if call.used and call.used[0] in kb.profiles[table] else None
    main = scoped(Query(table, frozenset(conditions), *_sort(call, binding, kb), used), kb, dialog)
    linked = (_linked(main, other, call, binding, kb) for other in binding.linked if other in kb.tables)
    return (main, *(scoped(query, kb, dialog) for query in linked if query))


def _sort(call: Call, read: Binding, kb: KnowledgeBase) -> tuple[tuple[Order, ...], int | None]:
    said = {
        one.control: (as_text(value), one.members)
        for one in read.parameters
        if one.control
        for value in values_at(call.arguments, one.path)[:1]
    }
    if not said:
        return (), None
    (key, columns), limit = said.get("order", ("", {})), said.get("limit", ("",))[0]
    way = said.get("descending", ("",))[0]
    descending = is_yes(way) or says(f"{way} {key}", "descending") or key.startswith("-")
    column = columns.get(key, key.lstrip("-"))
    order = (Order(column, descending),) if column in kb.profiles[read.table or ""] else ()
    return order, int(limit) if limit.isdecimal() and int(limit) else None


def scoped(query: Query, kb: KnowledgeBase, dialog: str | None) -> Query:
    column = layout.scope(kb, query.table) if dialog else None
    if not (column and dialog):
        return query
    return query._replace(conditions=query.conditions | {Condition(column, "=", dialog)})


def _linked(main: Query, other: str, call: Call, binding: Binding, kb: KnowledgeBase) -> Query | None:
    if link := layout.link_between(kb, main.table, other):
        joined = _joined(main, *link, kb)
        return Query.of(other, joined) if joined else None
    searching = [one for one in binding.parameters if is_only(one.path[-1], "search_text")]
    said = [as_text(value) for one in searching for value in values_at(call.arguments, one.path)]
    column = layout.name_column(kb, other)
    cells = _cells_with(said, kb, other, column) if column else []
    return Query.of(other, _among(column, cells)) if column and cells else None


def _joined(query: Query, column: str, other_column: str, kb: KnowledgeBase) -> Condition | None:
    cells = kb.tables[query.table].cells[column]
    found = {cells[row] for row in kb.rows(query).tolist()} - {""}
    return _among(other_column, found) if found else None


def _among(column: str, cells: Iterable[str]) -> Condition:
    values = tuple(sorted(set(cells)))
    return Condition(column, "=", values[0]) if len(values) == 1 else Condition(column, "in", values)


def conditions_of(call: Call, tool: Tool, kb: KnowledgeBase) -> dict[str, list[Condition]]:
    """What the arguments ask of each table."""
    found: dict[str, list[Condition]] = {}
    for parameter in tool.binding.parameters if tool.binding else ():
        if parameter.path[0] not in call.arguments:
            continue
        leaf, table = leaves_of(tool).get(parameter.path), parameter.table or ""
        if leaf and parameter.role in ("column", "text") and parameter.column in kb.profiles.get(table, ()):
            given = values_at(call.arguments, parameter.path)
            if tests := list(_tests(given, leaf, parameter, kb)):
                found.setdefault(table, []).extend(tests)
    return found


def _tests(given: list[Any], leaf: Leaf, bound: ParameterBinding, kb: KnowledgeBase) -> Iterator[Condition]:
    table, column = bound.table or "", bound.column or ""
    if bound.role == "text":
        yield from (
            Condition(column, "matches", said) for said in [" ".join(map(as_text, given))] if said.strip()
        )
        return
    plain: list[Any] = []
    asked = [(bound.op, plain)]
    for one in given:
        if isinstance(one, str) or not isinstance(one, Mapping):
            plain.append(one)
        else:
            asked += [
                (op, values_at(value, ())) for name, value in one.items() if (op := named_operator(name))
            ]
    for op, values in asked:
        cells = [cell_of(value, bound, kb) for value in values if not is_unset(value, leaf, bound, kb)]
        if cells and is_only(leaf.name, "search_text"):
            cells = _cells_with(cells, kb, table, column) or cells
        if cells and op in ("=", "in"):
            yield _among(column, cells)
        else:
            yield from (Condition(column, op, cell) for cell in cells)


def cell_of(value: Any, bound: ParameterBinding, kb: KnowledgeBase) -> str:
    """An argument as its column spells it."""
    text = as_text(value)
    text = bound.members.get(text, text)
    index = kb.index(bound.table or "", bound.column or "")
    if index.kind in ("text", "flag") and len(rows := index.rows_of(text)):
        first = index.values[index.codes[rows[0]]]
        is_held = text == first or text in [index.values[code] for code in index.codes[rows[:50]].tolist()]
        return text if is_held else first
    return text


def is_unset(value: Any, leaf: Leaf, bound: ParameterBinding, kb: KnowledgeBase) -> bool:
    """Whether the value stands for no condition: blank, "any", or what the description offers for that."""
    text = "" if value is None else as_text(value).strip()
    if not text:
        return True
    if leaf.type == "boolean":
        return False
    sentence = None
    if text in leaf.description:
        sentence = re.search(rf"(?<![\w-]){re.escape(text)}(?!\w|\.\d)[^.;,)]*", leaf.description)
    if NUMBER.fullmatch(text):
        return sentence is not None and (text.startswith("-") or says(sentence[0], "unset"))
    is_placeholder = is_only(text, "unset") or (sentence is not None and text.startswith(("_", "<", "*")))
    cell = bound.members.get(text, text)
    return is_placeholder and not len(kb.index(bound.table or "", bound.column or "").rows_of(cell))


def _cells_with(searches: Sequence[str], kb: KnowledgeBase, table: str, column: str) -> list[str]:
    """The names that a search finds: those that equal one of its terms, or else have all of its words."""
    index, found = kb.index(table, column), []
    for term in (term for search in searches for term in search.split(" OR ")):
        if len(rows := index.rows_of(term)):
            found.append(index.values[index.codes[rows[0]]])
        elif wanted := set(split(fold(term))):
            near = (cell for cell in index.values if fold(term)[:3] in fold(cell) or not cell.isascii())
            found += [cell for cell in near if wanted <= set(split(fold(cell)))]
    return found


def call_of(query: Query, turn: int, tools: Iterable[Tool], kb: KnowledgeBase) -> Call | None:
    """The call that asks for the query, or None if no tool can. A sort is asked for where a tool takes one.

    Of several tools, the one whose own table it is comes first, and then the one with least left open or out.
    """
    tests = [one for one in query.where if one.column != layout.scope(kb, query.table)]
    found = []
    for tool in tools:
        binding = tool.binding
        if binding is None or binding.kind == "write" or binding.table not in kb.tables:
            continue
        asked = tests if binding.table == query.table else _on_record(tests, query.table, binding, kb)
        if asked is not None and (call := _asking(asked, query, turn, tool, binding, kb)):
            left = len(binding.parameters) - len(call.arguments)
            found.append(((len(call.open), binding.table != query.table, bool(binding.returns), left), call))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _on_record(
    tests: list[Condition], table: str, read: Binding, kb: KnowledgeBase
) -> list[Condition] | None:
    """A query for the rows that come with a record, as one for the record."""
    link = layout.link_between(kb, read.table or "", table) if table in read.linked else None
    if link and [one.column for one in tests] == [link[1]]:
        return [tests[0]._replace(column=link[0])]
    return None


def _asking(
    tests: list[Condition], query: Query, turn: int, tool: Tool, read: Binding, kb: KnowledgeBase
) -> Call | None:
    known = leaves_of(tool)
    own = [one for one in read.parameters if one.table == read.table and one.path in known]
    given: dict[tuple[str, ...], Any] = {}
    for test in tests:
        if test.op == "matches" and (text := next((one for one in own if one.role == "text"), None)):
            given[text.path] = list(test.values) if known[text.path].many else " ".join(test.values)
            continue
        fitting = [one for one in own if one.role == "column" and one.column == test.column]
        if not any(_give(test, one, known[one.path], given, kb) for one in fitting):
            return None
    for one in read.parameters:
        leaf = known.get(one.path)
        if leaf and one.control and (value := _control(one, leaf, query)) is not None:
            given[one.path] = value
        if leaf and leaf.required and one.path not in given:
            if one in own and one.role in ("column", "text"):
                return None
            given[one.path] = leaf.schema.get("default")
    arguments: dict[str, Any] = {}
    for path in filter(given.__contains__, known):
        inner = arguments
        for name in path[:-1]:
            inner = inner.setdefault(name, {})
        inner[path[-1]] = given[path]
    return Call(turn, tool.name, arguments, used=query.used)


def _control(bound: ParameterBinding, leaf: Leaf, query: Query) -> Any:
    if bound.control == "limit":
        return None if query.limit is None else typed(str(query.limit), leaf.schema)
    if len(query.order) != 1:
        return None
    ((column, descending),) = query.order
    if bound.control == "order":
        named = (
            [member for member, its in bound.members.items() if its == column] if leaf.members else [column]
        )
        return min(named, key=lambda member: says(member, "descending") != descending, default=None)
    ways = [member for member in leaf.members if says(as_text(member), "descending") == descending]
    return descending if leaf.type == "boolean" else next(iter(ways), "desc" if descending else "asc")


def _give(
    test: Condition, bound: ParameterBinding, leaf: Leaf, given: dict[Any, Any], kb: KnowledgeBase
) -> bool:
    """Add the test to the arguments, if this parameter can take it."""
    values = [argument_of(cell, bound, leaf, kb) for cell in test.values]
    if None in values:
        return False
    before = given.get(leaf.path)
    is_own = test.op == bound.op or (test.op == "in" and bound.op == "=" and leaf.many)
    if leaf.plain and is_own and (before is None or (leaf.many and test.op == "contains")):
        given[leaf.path] = [*(before or ()), *values] if leaf.many else values[0]
        return True
    op: Op = "in" if test.op == "=" and "=" not in leaf.operators else test.op
    if op in leaf.operators and (
        before is None or (isinstance(before, dict) and leaf.operators[op] not in before)
    ):
        given[leaf.path] = {**(before or {}), leaf.operators[op]: values if op == "in" else values[0]}
        return True
    return False


def argument_of(cell: str, bound: ParameterBinding, leaf: Leaf, kb: KnowledgeBase) -> Any:
    """A cell as the parameter takes it. None if it cannot."""
    text = next((member for member, its in bound.members.items() if fold(its) == fold(cell)), cell)
    if bound.table and bound.column:
        index = kb.index(bound.table, bound.column)
        size = index.size_of(text) if index.kind in ("date", "number") else None
        if size is not None and index.kind == "date" and leaf.schema.get("format") == "date":
            return date.fromordinal(int(size)).isoformat()
        if size is not None and index.kind == "number" and leaf.type != "string" and not text.isdigit():
            text = as_text(size)
    value = typed(text, leaf.schema)
    if leaf.members:
        return value if value in leaf.members else None
    wanted = {"boolean": bool, "integer": int, "number": (int, float)}.get(leaf.type, object)
    return value if isinstance(value, wanted) else None  # type: ignore[arg-type]
