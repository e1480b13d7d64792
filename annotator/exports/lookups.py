"""A dialog's look-ups as `jsonl` and `csv` write them: with their SQL, and its rows as the table stands."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from annotator.grounding.rows import Rows
from annotator.privacy import Privacy, Redaction
from annotator.values.records import Annotated, LookupStatus, Source
from kbs.knowledge import KnowledgeBase
from kbs.query import Query
from kbs.sql import to_sql

CACHED_QUERIES = 100_000


class Lookup(NamedTuple):
    """It has no `sql` if it has no query that the tables fit. `call` is its place in the entry's calls."""

    turn: int
    query: Query | None
    confidence: float
    status: LookupStatus
    sources: tuple[Source, ...]
    call: int | None
    sql: str | None = None
    total: int = 0
    rows: tuple[dict[str, str], ...] = ()


class Lookups:
    """With no `rows`, none are fetched."""

    def __init__(self, kb: KnowledgeBase, rows: Rows | None, privacy: Privacy) -> None:
        self._rows, self._privacy = rows, privacy
        self._sql = lru_cache(CACHED_QUERIES)(lambda query: to_sql(query, kb) if kb.fits(query) else None)

    def of(self, dialog: Annotated) -> Iterator[Lookup]:
        """With whole rows, which say who the dialog is about. Only `shown` ones are written."""
        for one in dialog.lookups:
            query, sql = one.query, self._sql(one.query) if one.query else None
            found = self._rows.of(query, dialog, one.turn) if self._rows and query and sql else (0, ())
            sources = one.sources if query else ()
            yield Lookup(one.turn, query, one.confidence, one.status, sources, one.call, sql, *found)

    def shown(self, real: Lookup, redaction: Redaction | None) -> Lookup:
        if real.query is None or not (real.rows or redaction):
            return real
        table = real.query.table
        rows = tuple(self._privacy.row(table, row) for row in real.rows)
        if redaction is None:
            return real._replace(rows=rows)
        query = redaction.query(real.query)
        sources = tuple(
            replace(one, condition=redaction.condition(table, one.condition)) for one in real.sources
        )
        return real._replace(
            query=query, sources=sources, sql=self._sql(query), rows=redaction.value(rows, table)
        )
