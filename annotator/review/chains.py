"""Where a look-up's values came from: the same account for predictions and for decisions."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from annotator.values.records import AnnotatedLookup, Source
from engine.dialogs import Dialog, Lookup
from kbs.columns import Rows
from kbs.knowledge import KnowledgeBase
from kbs.links import Link, compared
from kbs.query import Condition, Query

TELLING = 3  # characters; a customer who says "2" has not given the id 2
FEW_ROWS = 500  # are compared sooner as a set than by numpy

Place = tuple[str, str]


def sources(
    kb: KnowledgeBase, dialog: Dialog, lookups: Sequence[Lookup | AnnotatedLookup]
) -> list[tuple[Source, ...]]:
    """For each look-up, the conditions whose value only an earlier one's result can have given."""
    found: list[tuple[Source, ...]] = []
    earlier: dict[int, Query] = {}
    for index, lookup in enumerate(lookups):
        query = lookup.query if lookup.query and kb.fits(lookup.query) else None
        found.append(
            tuple(
                source
                for condition in (query.where if query and earlier else ())
                if query and (source := _source(kb, query.table, condition, earlier))
                if not _given(kb, dialog, lookup.turn, query.table, condition)
            )
        )
        if query:
            earlier[index] = query
    return found


def _source(kb: KnowledgeBase, table: str, condition: Condition, earlier: dict[int, Query]) -> Source | None:
    """The first result to hold the value in a column of the same key, unless its own query supplied it."""
    place = table, condition.column
    kin = kin_of(kb.key_links).get(place, (place,) if kb.is_unique(*place) else ())
    for index, query in earlier.items() if condition.op in ("=", "in") else ():
        asked = {one.column for one in query.conditions if one.op in ("=", "in")}
        for column in (name for holder, name in kin if holder == query.table and name not in asked):
            index_of, found = kb.index(query.table, column), kb.rows(query)
            if all(_share_any(index_of.rows_of(value), found) for value in condition.values):
                return Source(condition, index, column)
    return None


def _share_any(one: Rows, other: Rows) -> bool:
    return (
        bool(np.isin(one, other).any())
        if len(one) + len(other) > FEW_ROWS
        else not set(one.data).isdisjoint(other.data)
    )


@lru_cache(8)
def kin_of(links: tuple[Link, ...]) -> dict[Place, tuple[Place, ...]]:
    """For each linked column, all that hold the same key, itself among them."""
    kin: dict[Place, tuple[Place, ...]] = {}
    for table, column, target, key in links:
        if target is not None:
            ends = (table, column), (target, key)
            joined = tuple(dict.fromkeys(place for end in ends for place in kin.get(end, (end,))))
            kin |= dict.fromkeys(joined, joined)
    return kin


def _given(kb: KnowledgeBase, dialog: Dialog, turn: int, table: str, condition: Condition) -> bool:
    """Whether the customer had said the value, or the log carries it."""
    keys = (link.key for link in kb.links if link[:3] == (table, condition.column, None))
    carried = {compared(dialog.key(name) or "") for name in keys}
    said = "\n".join(message.content for message in dialog.messages[:turn] if message.role == "user")
    return all(compared(value) in carried or says(said, value) for value in condition.values)


def says(text: str, value: str) -> bool:
    return said_at(text, value) is not None


def said_at(text: str, value: str, shortest: int = TELLING) -> tuple[int, int] | None:
    """Punctuation does not count: W62 is #W62."""
    parts, lower = re.findall(r"[^\W_]+", value), text.lower()
    if sum(map(len, parts)) < shortest or (
        value.isascii() and not all(one.lower() in lower for one in parts)
    ):
        return None  # which saves compiling a pattern for each key
    pattern = r"(?<![a-z\d])" + r"[\W_]*".join(map(re.escape, parts)) + r"(?![a-z\d])"
    return found.span() if (found := re.search(pattern, text, re.IGNORECASE)) else None
