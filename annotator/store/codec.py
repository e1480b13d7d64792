"""Calls, look-ups and predictions as the project file's JSON, with the facts that the queue filters on."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple, TypeVar

from pydantic_core import from_json, to_json

from annotator.review.calls import given_tools
from annotator.values.records import AnnotatedCall, AnnotatedLookup, Annotation, LookupStatus, RecordedCall
from engine.dialogs import Lookup
from engine.predictions import (
    Contribution,
    Entity,
    Origin,
    PredictedCall,
    PredictedLookup,
    Prediction,
    Reason,
    RunnerUp,
    State,
    Unexplained,
)
from engine.scoring.calls import compared
from kbs.cells import fold
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition, Query
from kbs.tools import Call

FACTS = {
    **{"signature": "int64", "table_names": "strings", "column_names": "strings", "empty": "bool"},
    **{"calls": "string", "call_signature": "int64", "tool_names": "strings"},
}
PREDICTED = "confidence, lookups, evidence, calls"
# The same without the explanations, which are most of a prediction's size.
OUTLINED = PREDICTED.replace(
    "evidence", """json_merge_patch(evidence, '{"lookups": null, "factors": null, "calls": null}')"""
)
T = TypeVar("T")
CallEvidence = tuple[tuple[Origin, ...], tuple[tuple[Call, float], ...], tuple[Contribution, ...], bool]


class Signatures(NamedTuple):
    """`calls` is None unless the calls are known, and are of the desk's own tools."""

    lookups: int
    calls: int | None

    def agree(self, other: "Signatures") -> bool:
        """By the calls where both have them, as `status.differ` does in SQL."""
        return (
            self.lookups == other.lookups if None in (self.calls, other.calls) else self.calls == other.calls
        )


def dumps(value: object) -> str:
    """Five times as fast as the standard library, which would take a third of an ingest's time."""
    return to_json(value, fallback=lambda scalar: scalar.item()).decode()  # numpy's numbers


def typed(kind: type[T], stored: str | bytes) -> T:
    """What `dumps` was given. Its fields' names are stored, so renaming one takes a migration."""
    found: T = _adapter(kind).validate_json(stored)  # type: ignore[arg-type]
    return found


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # it would delay every command

    return TypeAdapter(kind)


def digest(text: str, *more: str) -> int:
    """Of the texts with a NUL between them."""
    hashed = hashlib.sha256(text.encode())
    for part in more:
        hashed.update(b"\0")
        hashed.update(part.encode())
    return int.from_bytes(hashed.digest()[:8], signed=True)


def timestamp(moment: datetime | None = None) -> str:
    """In UTC and of one width, so that times order as text."""
    moment = moment or datetime.now(UTC)
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def signature(lookups: Iterable[Lookup | AnnotatedLookup]) -> int:
    """Equal for two lists of look-ups that say the same."""
    return digest("".join(sorted(dumps((one.turn, one.query and _spelled(one.query))) for one in lookups)))


def signatures(found: Annotation, kb: KnowledgeBase) -> Signatures:
    tools = given_tools(kb)
    if found.calls is None or not tools or any(one.call.tool not in tools for one in found.calls):
        return Signatures(signature(found.lookups), None)
    calls = (one.call for one in found.calls)
    said = sorted(dumps((one.turn, compared(one, tools), one.ok, one.optional, one.loose)) for one in calls)
    unexpressed = signature(one for one in found.lookups if one.call is None)
    return Signatures(signature(found.lookups), digest(dumps([said, unexpressed])))


def _spelled(query: Query) -> tuple[object, ...]:
    """A query with no sort keeps the signature that stored projects have for it."""
    plain = query.table, sorted(fold(str(condition)) for condition in query.conditions)
    if query.used:
        return (*plain, query.order, query.limit, query.used)
    return (*plain, query.order, query.limit) if query.order or query.limit is not None else plain


def columns_of(query: Query) -> list[str]:
    return [*(one.column for one in query.where), *(key.column for key in query.order)]


def shape(query: Query) -> str:
    """A query without its values."""
    tests = ", ".join(f"{one.column} {one.op}" for one in query.where) or "no condition"
    return f"{query.table}: {tests}" + "".join(f", by {key}" for key in query.order)


def decided(found: Annotation, kb: KnowledgeBase) -> tuple[str, dict[str, Any]]:
    """The stored form of the look-ups, and the `FACTS`, which hold the calls."""
    lookups, signed = found.lookups, signatures(found, kb)
    stored = [
        {
            "turn": one.turn,
            "query": _query_out(one.query),
            "confidence": one.confidence,
            "status": one.status,
            "rows": len(kb.rows(one.query)) if one.query and kb.fits(one.query) else None,
            "call": one.call,
        }
        for one in lookups
    ]
    queries = [one.query for one in lookups if one.query]
    return dumps(stored), {
        "signature": signed.lookups,
        "calls": dumps(found.calls) if found.calls or signed.calls is not None else None,
        "call_signature": signed.calls,
        "tool_names": [one.call.tool for one in found.calls or ()],
        "table_names": sorted({query.table for query in queries}),
        "column_names": sorted({name for query in queries for name in columns_of(query)}),
        "empty": any(one["rows"] == 0 for one in stored),
    }


def read_decided(stored: str) -> tuple[AnnotatedLookup, ...]:
    """Bulk acceptance copies a prediction's look-ups as they are, so `predicted` reads as `accepted`."""
    return tuple(
        AnnotatedLookup(
            one["turn"],
            _query_in(one["query"]),
            one["confidence"],
            _decided(one["status"]),
            call=one.get("call"),
        )
        for one in json.loads(stored)
    )


def read_decided_calls(stored: str) -> tuple[AnnotatedCall, ...]:
    found = typed(tuple[AnnotatedCall, ...], stored)
    return tuple(replace(one, status=_decided(one.status)) for one in found)


def _decided(status: str) -> LookupStatus:
    return "corrected" if status == "corrected" else "accepted"


def still_fits(stored: str, kb: KnowledgeBase) -> bool:
    """Whether each query's columns exist, and it returns rows if it did when it was stored."""
    return all(
        kb.fits(query) and (not one["rows"] or len(kb.rows(query)) > 0)
        for one in json.loads(stored)
        if (query := _query_in(one["query"]))
    )


def evidence(prediction: Prediction) -> str:
    """All of a prediction that its lists of look-ups and calls do not say."""
    return dumps(
        {
            "missed": prediction.missed,
            "lookups": [
                [
                    one.policy_probability,
                    [[r.condition.to_json(), r.how, r.message, r.start, r.end] for r in one.reasons],
                    [[r.query.to_json(), r.probability, r.policy_probability] for r in one.runners_up],
                ]
                for one in prediction.lookups
            ],
            "factors": [
                [[f.factor, f.help, f.points, f.runner_up] for f in one.factors] for one in prediction.lookups
            ],
            "unexplained": [[u.turn, u.start, u.end, u.text, u.side] for u in prediction.unexplained],
            "entities": [
                [e.message, e.start, e.end, e.table, e.column, e.value] for e in prediction.entities
            ],
            "states": [[s.turn, _query_out(s.query), s.keywords] for s in prediction.states],
            "calls": [[one.origins, one.runners_up, one.factors, one.implied] for one in prediction.calls],
        }
    )


def read_prediction(
    dialog_id: str, confidence: float, lookups: str, stored_evidence: str, stored_calls: str | None
) -> Prediction:
    """From a row's `PREDICTED` or `OUTLINED`."""
    found, listed = from_json(stored_evidence), from_json(lookups)
    explained = found.get("lookups") or [(1.0, (), ())] * len(listed)
    factors = found.get("factors") or [()] * len(listed)  # the first release stored none
    predicted = (
        PredictedLookup(
            one["turn"],
            Query.from_json(one["query"]),
            one["confidence"],
            probability,
            tuple([Reason(Condition.from_json(condition), *rest) for condition, *rest in reasons]),
            tuple([RunnerUp(Query.from_json(query), *rest) for query, *rest in others]),
            tuple(starmap(Contribution, weighed)),
            one.get("call"),
        )
        for one, (probability, reasons, others), weighed in zip(listed, explained, factors, strict=True)
    )
    return Prediction(
        dialog_id,
        tuple(predicted),
        confidence,
        found["missed"],
        tuple(starmap(Entity, found["entities"])),
        tuple(State(turn, _query_in(query), tuple(words)) for turn, query, words in found["states"]),
        tuple(starmap(Unexplained, found.get("unexplained", ()))),
        _predicted_calls(stored_calls, found.get("calls")) if stored_calls else (),
    )


def _predicted_calls(stored: str, evidence: list[Any] | None) -> tuple[PredictedCall, ...]:
    made = typed(list[AnnotatedCall], stored)
    reasons = (
        _adapter(list[CallEvidence]).validate_python(evidence)
        if evidence
        else [(one.origins,) for one in made]
    )
    return tuple(
        PredictedCall(one.call, one.confidence, *more) for one, more in zip(made, reasons, strict=True)
    )


def ledger(lines: Iterable[Unexplained]) -> str:
    return dumps([[one.turn, one.start, one.end, one.text, one.side] for one in lines])


def read_ledger(stored: str) -> tuple[Unexplained, ...]:
    return tuple(Unexplained(*line) for line in json.loads(stored))


def calls(lookups: Iterable[Lookup]) -> str:
    return dumps([[one.turn, _query_out(one.query)] for one in lookups])


def read_calls(stored: str) -> tuple[Lookup, ...]:
    return tuple(Lookup(turn, _query_in(query)) for turn, query in json.loads(stored))


def read_opinion(stored: str | None) -> tuple[Call, ...]:
    return typed(tuple[Call, ...], stored) if stored else ()


def recorded(found: Iterable[RecordedCall]) -> str:
    return dumps([[one.call, _query_out(one.query), one.result] for one in found])


def read_recorded(stored: str) -> tuple[RecordedCall, ...]:
    found = typed(list[tuple[Call, dict[str, Any] | None, Any]], stored)
    return tuple(RecordedCall(call, _query_in(query), result) for call, query, result in found)


def _query_out(query: Query | None) -> dict[str, Any] | None:
    return None if query is None else query.to_json()


def _query_in(stored: dict[str, Any] | None) -> Query | None:
    return None if stored is None else Query.from_json(stored)
