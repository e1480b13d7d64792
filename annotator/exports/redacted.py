"""An entry with stand-ins for its people: the same in its messages, its calls and their results."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from annotator.exports.entry import Entry
from annotator.exports.lookups import Lookup
from annotator.grounding.exchanges import Exchange
from annotator.privacy import Redaction
from annotator.values.records import Annotated
from engine.predictions import State
from kbs.knowledge import KnowledgeBase
from kbs.text import words
from kbs.tools import Call

HIDDEN = "<REDACTED>"


def data_of(
    dialog: Annotated, lookups: Iterable[Lookup], exchanges: Iterable[Exchange], kb: KnowledgeBase
) -> Iterator[tuple[str | None, Any]]:
    """What says who the dialog is about, each part with its table if it has one."""
    yield None, dialog.extra
    for query in filter(
        None, [*(one.query for one in dialog.lookups), *(one.query for one in dialog.states)]
    ):
        yield query.table, [{one.column: one.value} for one in query.where]
    for one in dialog.calls:
        yield from ((table, {column: value}) for _, table, column, value in _arguments(one.call, kb))
        yield None, one.result
    yield from ((one.query.table, one.rows) for one in lookups if one.query)
    for exchange in exchanges:
        yield (exchange.found.query.table, exchange.found.rows) if exchange.found else (None, None)
        yield from _parts(exchange.result, _table(exchange), kb) if not exchange.query else ()


def _arguments(call: Call, kb: KnowledgeBase) -> Iterator[tuple[str, str | None, str, Any]]:
    """Each by name, with the table and column that it is bound to, or else with its own name for one."""
    tool = kb.tools.get(call.tool)
    bound = {one.path: one for one in tool.binding.parameters} if tool and tool.binding else {}
    for name, value in call.arguments.items():
        one = bound.get((name,))
        if one and one.role == "column" and one.column and not isinstance(value, Mapping):
            yield name, one.table, one.column, value
        else:
            yield name, None, name, value


def _table(one: Exchange) -> str | None:
    if one.query:
        return one.query.table
    return one.tool.binding.table if one.tool and one.tool.binding and not one.recorded else None


def _parts(result: Any, table: str | None, kb: KnowledgeBase) -> Iterator[tuple[str | None, Any]]:
    for record in result if isinstance(result, list) else [result]:
        if isinstance(record, dict) and kb.tables.keys().isdisjoint(record):
            yield table, record
        elif isinstance(record, dict):
            yield from ((_owner(name, value, table, kb), {name: value}) for name, value in record.items())


def _owner(name: str, value: Any, table: str | None, kb: KnowledgeBase) -> str | None:
    """The rows that come with a record stand under their table's name."""
    return name if name in kb.tables and isinstance(value, Mapping | list) else table


def _result(value: Any, table: str | None, header: str, redaction: Redaction, kb: KnowledgeBase) -> Any:
    if isinstance(value, list):
        return [_result(inner, table, header, redaction, kb) for inner in value]
    if not isinstance(value, dict):
        return redaction.value(value, table, header)
    columns = kb.profiles.get(table or "", ())
    return {
        name if name in columns else redaction.value(name): _result(
            inner, _owner(name, inner, table, kb), name, redaction, kb
        )
        if name in kb.tables or name == "rows"
        else redaction.value(inner, table, name)
        for name, inner in value.items()
    }


def redacted_call(call: Call, redaction: Redaction, kb: KnowledgeBase) -> Call:
    arguments = {
        name: redaction.value(value, table, column) for name, table, column, value in _arguments(call, kb)
    }
    used = call.used and (call.used[0], redaction.value(call.used[1], None, call.used[0]))
    return replace(call, arguments=arguments, used=used)


def redacted_exchange(one: Exchange, redaction: Redaction, kb: KnowledgeBase) -> Exchange:
    table = _table(one)
    only = one.tool.binding.returns.get(table or "", ()) if one.tool and one.tool.binding else ()
    return one._replace(
        call=redacted_call(one.call, redaction, kb),
        query=one.query and redaction.query(one.query),
        result=_result(one.result, table, only[0] if len(only) == 1 else "", redaction, kb),
        found=None,
    )


def redacted(entry: Entry, redaction: Redaction, kb: KnowledgeBase) -> Entry:
    """But for its look-ups, which have their stand-ins."""
    exchanges = tuple(redacted_exchange(one, redaction, kb) for one in entry.exchanges)
    messages = redaction.messages(entry.messages)

    def quoted(text: str, turn: int) -> str:
        """A piece of a message. One that is gone from it is hidden, even if it was only part of a value."""
        said = messages[turn]["content"] or ""
        return next((one for one in (redaction.text(text), text) if one in said), HIDDEN)

    said = (
        {word for message in messages for word in words(message["content"] or "")} if entry.states else set()
    )
    review = entry.review
    return entry._replace(
        id=redaction.text(entry.id),
        messages=messages,
        exchanges=exchanges,
        extra={**redaction.value(entry.extra), **{k: v for k, v in entry.extra.items() if k == "split"}},
        keys=redaction.value(entry.keys),
        review=replace(review, reviewer=redaction.value(review.reviewer), note=redaction.value(review.note)),
        calls=tuple(
            replace(one, call=redacted_call(one.call, redaction, kb), result=redaction.value(one.result))
            for one in entry.calls
        ),
        states=tuple(
            State(
                state.turn,
                state.query and redaction.query(state.query),
                tuple(word for word in state.keywords if said.issuperset(words(word))),
            )
            for state in entry.states
        ),
        unexplained=tuple(replace(one, text=quoted(one.text, one.turn)) for one in entry.unexplained),
        marks=tuple(mark._replace(text=quoted(mark.text, mark.turn)) for mark in entry.marks),
    )
