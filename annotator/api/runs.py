"""A project's runs."""

from collections.abc import Iterable, Sequence

from annotator.learning import training
from annotator.store import forgetting, runs
from annotator.store.database import Database
from annotator.values.reports import Run, Trained
from engine.model import Model, Progress
from engine.predictions import Phrase, Prediction
from kbs.tools import Tool


class Runs:
    """Wherever `run` is None, the active run is meant."""

    def __init__(self, store: Database) -> None:
        self._store = store

    def all(self) -> list[Run]:
        """Oldest first."""
        with self._store.read() as db:
            return runs.listed(db)

    def get(self, run: int | None = None) -> Run:
        """Raises an error that says to train if there is no run yet."""
        with self._store.read() as db:
            return runs.get(db, run)

    def activate(self, run: int, progress: Progress = lambda step: None) -> None:
        """Make a run the one that review and export use, labelling the dialogs that it lacks."""
        training.label(self._store, run, progress, activate=True)

    def model(self, run: int | None = None) -> Model:
        return training.load(self._store, run)

    def tools(self, run: int | None = None) -> tuple[Tool, ...]:
        """Those that the run induced from the logs."""
        with self._store.read() as db:
            return runs.tools(db, runs.require(db, run))

    def add(
        self,
        predictions: Iterable[Prediction],
        phrases: Sequence[Phrase] = (),
        *,
        tools: Sequence[Tool] = (),
        activate: bool = True,
    ) -> Trained:
        """Store predictions made elsewhere as a run with no model, to review and export them.

        A predicted call gets its look-ups. It is of one of the desk's tools, or of the run's induced `tools`.
        """
        return training.adopt(self._store, predictions, phrases, tools, activate)

    def drop(self, ids: Iterable[int]) -> None:
        """Erase runs from the file, with their models, predictions and audits."""
        forgetting.drop_runs(self._store, ids)
