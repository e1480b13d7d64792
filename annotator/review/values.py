"""The values that an argument could take at a place in a dialog, likeliest first."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from annotator.review.arguments import ABSENT, Argument, opened, with_value
from annotator.review.chains import TELLING, kin_of
from annotator.review.surroundings import Surroundings, origins_of
from engine.dialogs import Dialog
from engine.predictions import PredictedCall
from kbs.binding import argument_of, identifier, layout, typed, values_at
from kbs.binding.schemas import as_text
from kbs.columns import ColumnIndex
from kbs.knowledge import KnowledgeBase
from kbs.table import Table
from kbs.text import words
from kbs.tools import Call, Tool

PUNCTUATION = ".,;:!?()[]\"'“”*"
LONGEST_VALUE = 4  # words of a cell that is looked for in the messages
CHOICES = 100  # rows
RECENT = 6  # messages whose words tell the rows of a result apart


def other_values(here: Surroundings, argument: Argument, guess: PredictedCall | None = None) -> Iterator[Any]:
    """Lazily, as the later sources cost more."""
    seen = {"" if argument.value is ABSENT else as_text(argument.value)}
    for value in _values(here, argument, guess):
        if value is not None and value != "" and as_text(value) not in seen:
            seen.add(as_text(value))
            yield value


def _values(here: Surroundings, argument: Argument, guess: PredictedCall | None) -> Iterator[Any]:
    leaf, path = argument.leaf, argument.path
    if guess:
        if not isinstance(argument.address[-1], int):
            yield from values_at(guess.call.arguments, path)
        for origin in origins_of(argument, guess):
            whole = origin.parameter == ".".join(path)
            yield from values_at(origin.others, () if whole else path[1:])
    if leaf and (leaf.members or leaf.type == "boolean"):
        yield from leaf.members or (True, False)
        return
    yield from _sourced(here, argument)
    if place := _column(here.kb, argument):
        table = here.kb.tables[place[0]]
        rows = _described_rows(_talk(here.dialog, here.turn), table)
        yield from (as_value(table.cells[place[1]][row], argument, here.kb) for row in rows)
    for call in (one.call for one in reversed(here.earlier) if one.call):
        yield from (one.value for one in here.arguments(call) if one.path == path and one.value is not ABSENT)
    if leaf and leaf.type in ("integer", "number"):
        figures = (one for one in phrases(here.dialog, here.turn, 1) if re.search(r"\d", one))
        yield from (one for text in figures if not isinstance(one := as_value(text, argument, here.kb), str))


def _sourced(here: Surroundings, argument: Argument) -> Iterator[Any]:
    """Its column's cells that are said, logged or in a result. Rows that the talk describes come first."""
    kb, talk = here.kb, _talk(here.dialog, here.turn)
    held = sorted(here.result_cells(argument), key=lambda one: -_overlap(talk, kb.tables[one.table], one.row))
    cells = [one.value for one in held]
    if place := _column(kb, argument):
        cells[:0] = _cells_said(here.dialog, here.turn, kb.index(*place))
    return (as_value(cell, argument, kb) for cell in cells)


def _column(kb: KnowledgeBase, argument: Argument) -> tuple[str, str] | None:
    """The table and column that it is bound to, if the tables have them."""
    place = argument.place
    return place if place and place[1] in kb.profiles.get(place[0], ()) else None


@lru_cache(16)
def _talk(dialog: Dialog, turn: int) -> frozenset[str]:
    messages = dialog.messages[max(0, turn - RECENT) : turn + 1]
    return frozenset(word for message in messages for word in words(message.content))


def _overlap(talk: frozenset[str], table: Table, row: int) -> int:
    return len(talk.intersection(words(" ".join(table.row(row).values()))))


@lru_cache(16)
def _described_rows(talk: frozenset[str], table: Table) -> list[int]:
    """Of a list of choices, which agents know without looking it up. The best described come first."""
    if len(table) > CHOICES:
        return []
    overlaps = {row: _overlap(talk, table, row) for row in range(len(table))}
    return sorted(filter(overlaps.__getitem__, overlaps), key=lambda row: -overlaps[row])


def given(here: Surroundings, call: Call, argument: Argument, value: Any) -> Call:
    """The call with a value. A list's new member takes its other fields from a row that has it."""
    tool, place = here.kb.tools.get(call.tool), _column(here.kb, argument)
    call = with_value(call, tool, argument, value)
    is_member = len(argument.address) > 2 and isinstance(argument.address[-2], int)
    if not (is_member and argument.value is ABSENT and place):
        return call
    table, talk = here.kb.tables[place[0]], _talk(here.dialog, here.turn)
    rows = here.kb.index(*place).rows_with(as_text(value))[:CHOICES]
    row = table.row(max(rows, key=lambda one: _overlap(talk, table, one))) if rows else {}
    for other in here.arguments(call):
        is_beside = other.address[:-1] == argument.address[:-1] and other.value in (None, ABSENT)
        if is_beside and other.place and other.place[0] == place[0] and (cell := row.get(other.place[1])):
            call = with_value(call, tool, other, as_value(cell, other, here.kb))
    return call


@lru_cache(256)
def _cells_said(dialog: Dialog, turn: int, index: ColumnIndex) -> list[str]:
    texts = [
        *phrases(dialog, turn, LONGEST_VALUE if index.kind == "text" else 1),
        *dict(dialog.keys).values(),
    ]
    found = (index.rows_of(text) for text in texts if len(text) >= TELLING and index.kind != "list")
    return [index.values[index.codes[rows[0]]] for rows in found if len(rows)]


@lru_cache(16)
def phrases(dialog: Dialog, turn: int, longest: int) -> list[str]:
    """Every run of so many words or fewer up to the reply, the latest message's first."""
    found = (
        " ".join(said[first:last]).strip(PUNCTUATION)
        for message in dialog.messages[turn::-1]
        if message.role != "system"
        for said in map(str.split, message.content.splitlines())
        for first in range(len(said))
        for last in range(first + 1, min(first + longest, len(said)) + 1)
    )
    return list(dict.fromkeys(filter(None, found)))


def as_value(text: str, argument: Argument, kb: KnowledgeBase) -> Any:
    """Text in the parameter's type. What is no such value stays text."""
    leaf = argument.leaf
    if text.startswith(("{", "[")) and (not leaf or leaf.operators or leaf.type == "object"):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_constant=str)
    if not leaf:
        return text
    place = argument.place
    fits = argument.bound and place and place[1] in kb.profiles.get(place[0], ())
    value = argument_of(text, argument.bound, leaf, kb) if argument.bound and fits else None
    return typed(text, leaf.schema) if value is None else value


def described(value: Any, argument: Argument, kb: KnowledgeBase) -> str:
    """The rest of the row that an id names, as ids alone cannot be told apart."""
    if not (place := argument.place) or value is None or value is ABSENT:
        return ""
    kin = kin_of(kb.key_links)
    for table, column in kin.get(place, (place,)):
        if table in kb.tables and column == identifier(kb, table):
            for number in kb.index(table, column).rows_with(as_text(value))[:1]:
                row, columns = kb.tables[table].row(number), kb.profiles[table]
                own = (name for name in row if name != column and (table, name) not in kin)
                cells = [_plainly(row[name]) for name in own if columns[name].kind != "flag"]
                return ", ".join(filter(None, [*_parent_names(kb, table, row), *cells]))
    return ""


def row_name(argument: Argument, kb: KnowledgeBase) -> str:
    """Of the row that an id stands for, if it has one."""
    place = argument.place
    for table, column in kin_of(kb.key_links).get(place, (place,)) if place else ():
        if table in kb.tables and column == identifier(kb, table) and (name := layout.name_column(kb, table)):
            for number in kb.index(table, column).rows_with(as_text(argument.value))[:1]:
                return kb.tables[table].cells[name][number]
    return ""


def _parent_names(kb: KnowledgeBase, table: str, row: Mapping[str, str]) -> Iterator[str]:
    """A row with no name of its own goes by that of the row that it belongs to."""
    for link in layout.parents(kb, table) if not layout.name_column(kb, table) else ():
        if link.target and (name := layout.name_column(kb, link.target)):
            for number in kb.index(link.target, link.key).rows_with(row[link.column])[:1]:
                yield kb.tables[link.target].cells[name][number]


def _plainly(cell: str) -> str:
    """Of a JSON object, its values."""
    with suppress(ValueError, RecursionError):
        if cell.startswith("{"):
            return ", ".join(map(as_text, json.loads(cell).values()))
    return cell


def guessed_call(here: Surroundings, tool: Tool) -> Call:
    """With no model: a required argument takes the first value of its column that is in sight, or is open."""
    call = opened(Call(here.turn, tool.name), tool)
    for argument in here.arguments(call):
        if argument.value is None and (value := next(_sourced(here, argument), None)) is not None:
            call = with_value(call, tool, argument, value)
    return call
