"""What the project gives out: each dialog with its decision or prediction."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from annotator.review import calls
from annotator.review.chains import sources
from annotator.review.ledger import still_unexplained
from annotator.store import audits, codec, decisions, dialogs, runs, verdicts
from annotator.store.database import Database
from annotator.store.status import STATUS
from annotator.store.tables import Archive, knowledge
from annotator.values.records import Annotated, Review
from engine.dialogs import CallVerdict
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.tools import Tool

if TYPE_CHECKING:
    import polars

Row = tuple[Any, ...]
SELECTED = {
    "all": "true",
    "confident": "NOT pending OR confidence >= {}::DOUBLE",
    "reviewed": "NOT pending",
    "checked": "NOT pending AND state = 'checked'",
}
NOTHING = {
    "all": "The project has no dialogs. Add some with `annotator ingest`.",
    "confident": "No dialog is decided or has a confidence of {:g} or more. Lower --min-confidence.",
    "reviewed": "No dialog is reviewed as it now stands. Run `annotator review`, or use --only all.",
    "checked": "No dialog is checked as it now stands. Run `annotator review`, or use --only all.",
}


@dataclass(frozen=True)
class Selection:
    """The `chosen` dialogs by number, each with its decision's id. Their `rows` are cheap to send a worker.

    If they are to be `reviewed`, one that has changed since is left out. Unless `judged`, so are verdicts.
    """

    store: Database
    archive: Archive
    run: int | None
    induced: Sequence[Tool]
    chosen: dict[int, int | None]
    reviewed: bool = False
    judged: bool = True

    def __iter__(self) -> Iterator[Annotated]:
        return self.read(self.rows())

    def rows(self) -> Iterator[Row]:
        for page in dialogs.pages(list(self.chosen)):
            among, rulings = dialogs.among(page), [ruling for n in page if (ruling := self.chosen[n])]
            with self.store.read() as db:
                rows = db.execute(
                    f"""SELECT id, messages, extra, p.* EXCLUDE (n), r.* EXCLUDE (n)
                    FROM (SELECT n, id, messages, extra FROM dialogs WHERE {among})
                    LEFT JOIN (
                        SELECT n, {codec.OUTLINED} FROM predictions WHERE run = ? AND {among}
                    ) p USING (n)
                    LEFT JOIN (
                        SELECT n, {decisions.FIELDS}, digests, ledger FROM decisions
                        LEFT JOIN (SELECT decision AS id, digests FROM seen_versions) USING (id)
                        WHERE {dialogs.among(rulings, "id")}
                    ) r USING (n)
                    ORDER BY n""",
                    [self.run],
                ).fetchall()
                judged = verdicts.standing(db, page) if self.judged else {}
            yield from ((row, judged.get(row[0], ())) for row in rows)

    def read(self, rows: Iterable[Row]) -> Iterator[Annotated]:
        equipped = lru_cache(1)(partial(runs.equipped, induced=self.induced))
        for row in rows:
            annotated = _annotated(self.archive, equipped, *row)
            if not self.reviewed or annotated.review.state != "unreviewed":
                yield annotated


def stream(store: Database, only: str, min_confidence: float | None) -> Iterator[Annotated]:
    return iter(select(store, only, min_confidence))


def select(store: Database, only: str, min_confidence: float | None) -> Selection:
    """The run and the decisions are those of this moment, whatever happens while the caller reads on."""
    if only not in SELECTED:
        raise AnnotatorError(f"Cannot select {only!r} dialogs. Use one of: {', '.join(SELECTED)}.")
    with store.read() as db:
        run = runs.active(db)
        if min_confidence is None:
            min_confidence = audits.threshold(db) if only == "confident" else 0.0
        test = SELECTED[only].format(f"'{float(min_confidence)!r}'")
        chosen = dict(
            db.execute(f"WITH {STATUS} SELECT n, decision FROM status WHERE {test} ORDER BY n").fetchall()
        )
        if not chosen and only == "confident":
            runs.require(db)  # with no run, no threshold would help
        induced = runs.tools(db, run)
    if not chosen:
        raise AnnotatorError(NOTHING[only].format(min_confidence))
    return Selection(store, Archive(store), run, induced, chosen, only in ("reviewed", "checked"))


def predicted(store: Database, chosen: Sequence[int]) -> Iterator[Annotated]:
    """These dialogs in file order, with the active run's predictions whatever was decided."""
    with store.read() as db:
        run = runs.active(db)
        induced = runs.tools(db, run)
    return iter(Selection(store, Archive(store), run, induced, dict.fromkeys(sorted(chosen)), judged=False))


def _annotated(
    archive: Archive,
    equipped: Callable[[KnowledgeBase], KnowledgeBase],
    row: Row,
    judged: Sequence[CallVerdict],
) -> Annotated:
    dialog_id, messages, extra = row[0], from_json(row[1]), from_json(row[2])
    prediction = None if row[3] is None else codec.read_prediction(dialog_id, *row[3:7])
    confidence, review = prediction.confidence if prediction else 0.0, Review()
    dialog = dialogs.as_dialog(dialog_id, messages, extra)
    *decided, seen, imported = row[7:]
    decision = None if decided[0] is None else decisions.read(decided)
    decision = decision if decision and decisions.applies(decision, dialog) else None
    kb, kept = archive.at(tuple(json.loads(seen))) if decision and seen else archive.of(dialog), None
    # A review vouches for the whole list, and nobody has seen the messages that were appended since.
    if decision and decision.seen == len(messages):
        partly = bool(calls.given_tools(kb)) and calls.current(kb, decision.annotation).calls is None
        review = Review(
            decision.state, decision.reviewer, decision.at, decision.note, "queries" if partly else None
        )
        confidence, kept = decision.confidence, imported
    shown = decisions.combined(equipped(kb), dialog, decision, prediction, judged)
    found = (prediction.entities, prediction.states) if prediction else ((), ())
    traced = zip(shown.lookups, sources(kb, dialog, shown.lookups), strict=True)
    lookups = tuple(replace(one, sources=origins) if origins else one for one, origins in traced)
    ledger = codec.read_ledger(kept) if kept else still_unexplained(kb, prediction, lookups)
    past = None if kb is archive.current else kb
    return Annotated(
        dialog_id, messages, extra, confidence, review, lookups, *found, ledger, past, shown.calls or ()
    )


def frame(store: Database, run: int | None) -> "polars.DataFrame":
    import polars as pl  # slow to load, and wanted only here

    from kbs.sql import to_sql

    with store.read() as db:
        run, kb = runs.require(db, run), knowledge(store, db)
        chosen = runs.labelled(db, run)
    rows: list[tuple[object, ...]] = []
    for prediction in runs.stream(store, run, chosen):
        found: list[tuple[object, ...]] = [
            (one.turn, one.query.table, to_sql(one.query, kb), one.confidence) for one in prediction.lookups
        ]
        rows += [(prediction.dialog_id, prediction.confidence, *one) for one in found or [(None,) * 4]]
    schema = {
        "id": str,
        "dialog_confidence": float,
        "turn": int,
        "table": str,
        "sql": str,
        "confidence": float,
    }
    return pl.DataFrame(rows, schema=schema, orient="row")
