"""A small shop with linked tables, and dialogs to export from it."""

import json
from functools import cache, partial

from annotator.exports import ExportOptions, writing
from annotator.exports.card import Provenance
from annotator.exports.entries import Context, Dialogs
from annotator.values.records import Annotated, AnnotatedLookup, Review
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition, Query
from kbs.table import Table
from tests.lamps import LAMPS, chat

PEOPLE = Table(
    "people",
    {"person_id": ["P-1001", "P-1002", "P-1003"], "email": ["ann@a.example", "bo@b.example", "cy@c.example"]},
)
ORDERS = Table(
    "orders",
    {
        "order_id": ["W5001", "W5002", "W5003", "W5004"],
        "person_id": ["P-1001", "P-1001", "P-1002", "P-1003"],
        "status": ["pending", "cancelled", "pending", "cancelled"],
        "total": ["$120.50", "$1,030.25", "$75.00", "$19.99"],
        "due": ["2030-03-04", "2030-03-09", "2030-04-01", "2030-04-02"],
    },
)
SHOP = KnowledgeBase([LAMPS, PEOPLE, ORDERS])


def where(table, **values):
    return Query.of(table, *(Condition(column, "=", value) for column, value in values.items()))


def talk(texts, *lookups, id="d", extra=None, **more):
    """`texts` alternate from the customer, or are messages. A look-up is a turn, a query and any sources."""
    messages = chat(*texts) if isinstance(texts[0], str) else texts
    found = tuple(
        AnnotatedLookup(turn, query, 1.0, "predicted", tuple(rest)) for turn, query, *rest in lookups
    )
    return Annotated(id, messages, extra or {}, 1.0, Review(), found, **more)


def write(path, dialogs, kb, options=None, context=None):
    """With no project. The dialogs are first read once the export is under way."""
    held = cache(partial(list, dialogs))

    def places():
        yield from range(len(held()))

    given = Dialogs(places(), partial(map, lambda place: held()[place]), held)
    return writing.write(path, given, kb, options or ExportOptions(), Provenance, context or Context())


def exported(folder, *dialogs, kb=SHOP, **options):
    """The lines of an export, and its report."""
    report = write(folder / "out.jsonl", dialogs, kb, ExportOptions(**options))
    return read_lines(folder / "out.jsonl"), report


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
