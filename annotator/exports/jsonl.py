"""The log line as it came in, with the calls and look-ups added."""

import json
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from annotator.exports.entries import Export
from annotator.exports.entry import Entry
from annotator.exports.lookups import Lookup
from annotator.exports.options import ExportOptions
from annotator.values.records import AnnotatedCall, Review
from kbs.query import Query

REVIEW_KEYS = [one.name for one in fields(Review)]
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def json_line(value: Any) -> str:
    """Many readers end a line at these three characters too, so they are written as escapes."""
    text = _ENCODER.encode(value)
    if not text.isascii():
        text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    return text + "\n"


def lines(export: Export) -> Iterator[tuple[str | None, str]]:
    """Each with its split."""
    return export.rendered(lambda entry: [(entry.split, json_line(_line(entry, export.options)))])


def _line(entry: Entry, options: ExportOptions) -> dict[str, Any]:
    line = {
        "id": entry.id,
        **entry.extra,
        "messages": entry.messages,
        "confidence": entry.confidence,
        "review": {key: value for key in REVIEW_KEYS if (value := getattr(entry.review, key))},
        "calls": list(map(call_json, entry.calls)),
        "queries": [_lookup(call, options.with_results) for call in entry.lookups],
    }
    if entry.unexplained:
        line["unexplained"] = [{"turn": u.turn, "text": u.text, "side": u.side} for u in entry.unexplained]
    if entry.marks:
        line["ungrounded"] = [{"turn": m.turn, "kind": m.kind, "text": m.text} for m in entry.marks]
    if entry.cut:
        line["cut"] = True
    if options.with_states:
        line["states"] = [
            {"turn": state.turn, **_query(state.query), "keywords": list(state.keywords)}
            for state in entry.states
        ]
    return line


def call_json(found: AnnotatedCall) -> dict[str, Any]:
    call = found.call
    written = {"turn": call.turn, "tool": call.tool, "kind": found.kind, "confidence": found.confidence}
    written |= {"status": found.status, "arguments": dict(call.arguments)}
    origins: dict[str, Any] = {}
    for origin in found.origins:
        origins.setdefault(origin.parameter, {"call": origin.call, "field": origin.field})
    unusual = {
        "from": origins or None,
        "ok": None if call.ok else False,
        "optional": call.optional or None,
        "loose": list(call.loose) or None,
        "latest": call.latest,
        "used": call.used and {"column": call.used[0], "value": call.used[1]},
        "result": found.result,
    }
    return written | {key: value for key, value in unusual.items() if value is not None}


def _query(query: Query | None) -> dict[str, Any]:
    return query.to_json() if query else {"table": None, "where": []}


def _lookup(call: Lookup, with_results: bool) -> dict[str, Any]:
    lookup = {"turn": call.turn, **_query(call.query), "sql": call.sql}
    for source in call.sources:
        if call.query:
            written = lookup["where"][call.query.where.index(source.condition)]
            written["from"] = {"lookup": source.lookup, "column": source.column}
    lookup |= {"confidence": call.confidence, "status": call.status, "call": call.call}
    if with_results:
        lookup["results"] = {"total": call.total, "rows": call.rows} if call.sql else None
    return lookup
