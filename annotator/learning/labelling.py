"""Labelling a project's dialogs and storing the predictions, a part at a time so that a kill loses little."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import Any

from annotator.learning.table_versions import Labeller
from annotator.store import decisions, dialogs, first_predictions, runs, tables
from annotator.store.database import Connection, Database
from annotator.store.spool import Spool, spooling
from engine.progress import Progress, Step
from engine.review.ordering import HEAD, Doubt, doubt_of, review_order
from engine.review.recalibration import Calibration
from engine.workers import map_batches
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase

PART = 20_000  # dialogs: a minute or two of work
SKETCHED = "Retraining in full"
THE_REST = "Labelling the rest"
STRETCH = 100_000  # dialogs
REPORTED_EVERY = 100  # dialogs


@dataclass
class Labelling:
    """`run` is a stored run, or a draft that is stored with the first predictions."""

    store: Database
    run: int | runs.Draft
    kb: KnowledgeBase
    edition: int
    calibration: Calibration
    activate: bool
    stage: str = "Labelling"

    def sketch(self, labeller: Labeller, ids: Sequence[str], progress: Progress) -> None:
        """Store these dialogs' predictions, for review to show until the next run is stored."""
        with self._storing(labeller, ids) as (db, run):
            runs.attach(db, run, runs.SKETCH, b"")
        progress(Step(SKETCHED, 0.0))

    def begin_with(self, labeller: Labeller, ids: Sequence[str], progress: Progress) -> None:
        """Store these dialogs' predictions now. They are labelled again with the rest, to be ranked."""
        with self._storing(labeller, ids) as (db, _):
            runs.prune(db)
        self.stage = THE_REST
        progress(Step(self.stage, 0.0))

    @contextmanager
    def _storing(self, labeller: Labeller, ids: Sequence[str]) -> Iterator[tuple[Connection, int]]:
        with self.store.read() as db:
            wanted = sorted(dialogs.in_turn(db, ids))
        with spooling(runs.SPOOLED) as spool:
            deque(self._spooled(labeller, wanted, spool, lambda step: None), maxlen=0)
            with self.store.write() as db:
                yield db, self._put(db, spool)

    @contextmanager
    def finishing(
        self, labeller: Labeller, wanted: Sequence[int], progress: Progress, kept: Sequence[int] = ()
    ) -> Iterator[tuple[Connection, int]]:
        """Label `wanted`, and rank them with those `kept`. Gives the last transaction, and the run."""
        earlier = runs.stream(self.store, self.run, kept) if isinstance(self.run, int) else ()
        with spooling(runs.SPOOLED) as spool:
            fresh = self._spooled(labeller, wanted, spool, progress)
            ranked = self._ranked(chain(map(doubt_of, earlier, dialogs.stream(self.store, kept)), fresh))
            with self.store.write() as db:
                run = self._put(db, spool)
                runs.put_ranks(db, run, ranked)
                yield db, run

    def _spooled(
        self, labeller: Labeller, wanted: Sequence[int], spool: Spool, progress: Progress
    ) -> Iterator[Doubt]:
        """Workers take and give rows, which cost far less to pass than dialogs and predictions."""

        def rows(stored: Iterable[Sequence[Any]]) -> Iterator[tuple[dict[str, Any], Doubt]]:
            ahead, behind = tee(map(dialogs.of_row, stored))
            for found, dialog in zip(map(self.calibration.apply, labeller.label(ahead)), behind, strict=True):
                yield runs.spooled(found, dialog, self.kb), doubt_of(found, dialog)

        stream = dialogs.rows_of(self.store, wanted)
        made = rows(stream) if labeller.workers == 1 else map_batches(rows, stream, labeller.workers)
        for done, (row, doubt) in enumerate(made):
            if done and done % PART == 0:
                with self.store.write() as db:
                    self._put(db, spool)
                spool.clear()
            if done % REPORTED_EVERY == 0:
                progress(Step(self.stage, done / len(wanted)))
            spool.append(row)
            yield doubt
        progress(Step("Storing", 1.0))

    def _put(self, db: Connection, spool: Spool) -> int:
        if tables.edition(db) != self.edition:
            raise AnnotatorError(
                "The tables changed in the meantime, so the labels were not stored. Run the command again."
            )
        if isinstance(self.run, runs.Draft):
            self.run = runs.add(db, self.run)
            first_predictions.keep_calibration(db, self.run, self.calibration)
        if self.activate:
            runs.attach(db, self.run, runs.AWAITED, b"")
        runs.put_predictions(db, runs.require(db, self.run), self.edition, spool)
        return self.run

    def _ranked(self, labelled: Iterator[Doubt]) -> list[int]:
        """The review order, worked out now so that the first screen does not wait for it.

        Long logs are ranked a stretch at a time, so that memory stays level, and the stretches take turns.
        """
        with self.store.read() as db:
            checked = decisions.settled(db)
        stretches = []
        for first in labelled:
            order = review_order(chain([first], islice(labelled, STRETCH - 1)), checked)
            with self.store.read() as db:
                stretches.append(dialogs.in_turn(db, order))
        longest = max(map(len, stretches), default=0)
        return [
            n for start in range(0, longest, HEAD) for one in stretches for n in one[start : start + HEAD]
        ]
