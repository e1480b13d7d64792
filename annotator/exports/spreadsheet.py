"""A row for each look-up and each call that has none, for people with a spreadsheet."""

import csv
import json
from collections.abc import Iterator
from typing import TextIO

from annotator.exports.entries import Export
from annotator.exports.entry import Entry
from annotator.exports.lookups import Lookup

DIALOG = ("id", "split", "dialog_confidence", "review")
LOOKUP = ("turn", "table", "conditions", "sql", "confidence", "status", "total_rows", "rows", "user", "agent")
NOTES = ("order", "limit", "from", "ungrounded", "unexplained")
CALL = ("call", "tool", "kind", "arguments", "arguments_from", "ok")
FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def write(out: TextIO, export: Export) -> None:
    out.write("\ufeff")  # without it, Excel does not read UTF-8
    # Where the list separator is a semicolon, Excel would start a new cell at one that is not in quotes.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(DIALOG + LOOKUP + NOTES + CALL)
    writer.writerows(export.rendered(lambda entry: _cells(entry, export)))


def _cells(entry: Entry, export: Export) -> Iterator[list[object]]:
    dialog = [entry.id, entry.split or "", entry.confidence, entry.review.state]
    doubts = {
        "ungrounded": "; ".join(f"{mark.turn}: {mark.text} ({mark.kind})" for mark in entry.marks),
        "unexplained": "; ".join(f"{one.turn}: {one.text} ({one.side})" for one in entry.unexplained),
    }
    for row in list(_rows(entry, export)) or [{}]:
        row |= doubts
        cells = [*dialog, *(row.get(name, "") for name in LOOKUP + NOTES + CALL)]
        yield [_inert(cell) if isinstance(cell, str) else cell for cell in cells]


def _rows(entry: Entry, export: Export) -> Iterator[dict[str, object]]:
    """By turn, and within one by call."""
    lookups, numbers = entry.lookups, range(len(entry.calls))
    placed = [(one.turn, one.call, _lookup(one, export)) for one in lookups]
    with_sql = {one.call for one in lookups}
    placed += [(entry.calls[number].call.turn, number, {}) for number in numbers if number not in with_sql]
    for turn, number, cells in sorted(
        placed, key=lambda row: (row[0], len(numbers) if row[1] is None else row[1])
    ):
        asked = [message["content"] for message in entry.messages[:turn] if message["role"] == "user"]
        around = {"turn": turn, "user": asked[-1] if asked else "", "agent": entry.messages[turn]["content"]}
        yield around | ({} if number is None else _call(entry, number)) | cells


def _call(entry: Entry, number: int) -> dict[str, object]:
    found = entry.calls[number]
    return {
        "confidence": found.confidence,
        "status": found.status,
        "call": number,
        "tool": found.call.tool,
        "kind": found.kind,
        "arguments": json.dumps(dict(found.call.arguments), ensure_ascii=False),
        "arguments_from": "; ".join(
            f"{one.parameter} from {one.field} of call {one.call}" for one in found.origins
        ),
        "ok": "yes" if found.call.ok else "no",
    }


def _lookup(call: Lookup, export: Export) -> dict[str, object]:
    query = call.query
    key = export.kb.key(query.table) if query and export.kb.fits(query) else None
    return {
        "table": query.table if query else "",
        "conditions": " AND ".join(map(str, query.where)) if query else "",
        "sql": call.sql or "",
        "confidence": call.confidence,
        "status": call.status,
        "total_rows": call.total if call.sql else "",
        "rows": "; ".join(row[key] if key in row else next(iter(row.values()), "") for row in call.rows),
        "order": ", ".join(map(str, query.order)) if query else "",
        "limit": "" if query is None or query.limit is None else query.limit,
        "from": "; ".join(
            f"{s.condition.column} from {s.column} of look-up {s.lookup}" for s in call.sources
        ),
    }


def _inert(text: str) -> str:
    """A leading apostrophe makes a spreadsheet take the cell as text."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_SIGNS) or text.startswith(("\t", "\r")) else text
