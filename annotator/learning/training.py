"""From the project to the engine and back. The file is locked only to read a page or store a part."""

import math
import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from annotator.learning import regression_check
from annotator.learning.labelling import Labelling
from annotator.learning.lessons import Lessons
from annotator.learning.settings import check
from annotator.learning.table_versions import Labeller, by_day
from annotator.review import calls
from annotator.review.origins import traced
from annotator.store import (
    decisions,
    dialogs,
    figures,
    first_predictions,
    picks,
    proposals,
    runs,
    tables,
)
from annotator.store.database import Connection, Database
from annotator.store.old_models import CONVERTED
from annotator.store.tools import equipped
from annotator.values.reports import Caution, Run, Trained
from engine import model as engine
from engine.dialogs import Dialog
from engine.model import Model, Progress, Step
from engine.predictions import Phrase, PredictedLookup, Prediction
from engine.review.recalibration import Calibration
from engine.settings import Settings
from engine.workers import run_in_child
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.profile import Role
from kbs.tools import Tool

COUNTERS = ("epoch", "epochs")  # figures that say where training is, not how it goes
# A trained model holds all it has read. Past so many samples' worth of logs, that is mostly dead weight.
SAMPLES_A_RELOAD = 2
QUICKLY_LABELLED = 600  # dialogs; among so few, none need come first
OLD_RUN = (
    "This run is from an earlier release, and only its phrases are used. `annotator train` will do better."
)


def train(
    store: Database,
    settings: Settings | None,
    split: str | None,
    activate: bool,
    warm: bool,
    progress: Progress,
    first: Sequence[str] = (),
) -> Trained:
    began = time.monotonic()
    store.require_writable()
    with store.read() as db:
        kb = tables.knowledge(store, db)
        parent = runs.get(db) if warm and runs.active(db) else None
        if parent:
            settings, split = settings or parent.settings, split or parent.split
        settings = settings or Settings()
        check(settings)
        start = _warm_start(db, parent, settings, kb) if parent else None
        lessons = Lessons.read(db, kb, split)
        opined = proposals.numbers(db, split)
        sample = dialogs.choose(db, split, settings.sample + len(lessons.numbers), settings.seed)
        chosen = sorted({*sample, *lessons.numbers, *opined})
        everything = dialogs.choose(db)
        draft, calibration = _draft(db, settings, kb), picks.calibration(db)
        checks_regression = (
            activate and runs.active(db) is not None and runs.get(db).settings.model == settings.model
        )
    if not chosen:
        raise AnnotatorError("The project has no dialogs. Add some with `annotator ingest LOGS`.")
    if not kb.tables and settings.model != "sedst":
        raise AnnotatorError(
            "The project has no table. Add one with `annotator ingest --kb FILE`, or do without: "
            "`annotator keywords` lists what customers ask by, and `annotator train --model sedst` tracks it."
        )
    draft = replace(draft, split=split, trained_on=chosen, warm_from=parent.id if parent and start else None)
    hurried = bool(start and activate and first and len(everything) > QUICKLY_LABELLED)

    def sketch(start: bytes) -> None:
        examples, taught = lessons.on(dialogs.stream(store, lessons.numbers))
        if model := engine.refit(start, examples, kb, settings, taught):
            stored, phrases, tools = _to_store(model)
            run = replace(draft, taught=lessons.count(taught), model=stored, phrases=phrases, tools=tools)
            labelling = Labelling(store, run, kb, draft.edition, calibration, activate=False)
            labelling.sketch(_labeller(store, model, stored, settings), first, progress)

    if start and hurried:
        sketch(start)
    examples, taught = lessons.on(dialogs.stream(store, chosen))
    curves: dict[str, list[float]] = {}

    def watch(step: Step) -> None:
        for name, figure in step.figures.items():
            if name not in COUNTERS and math.isfinite(figure):
                curves.setdefault(name, []).append(float(figure))
        progress(step)

    def learn(report: Progress) -> Model:
        return engine.train(examples, kb, settings, taught, report, start)

    if len(everything) > SAMPLES_A_RELOAD * len(chosen):
        engine.index(examples, kb, settings)
        stored, phrases, tools = run_in_child(lambda report: _to_store(learn(report)), watch)
        model = engine.load(stored, kb, settings)
    else:
        stored, phrases, tools = _to_store(model := learn(watch))
    draft = replace(
        draft,
        taught=lessons.count(taught),
        tools=tools,
        model=stored,
        phrases=phrases,
        curves=curves,
        metrics={name: curve[-1] for name, curve in curves.items()}
        | {"seconds": time.monotonic() - began}
        | ({"opinions": len(opined)} if opined else {}),
    )

    def train_without(held_back: set[str]) -> Model:
        def testing(step: Step) -> None:
            progress(Step("Testing on held-back decisions", step.done))

        kept = replace(
            taught,
            labels={name: some for name, some in taught.labels.items() if name not in held_back},
            calls={name: some for name, some in taught.calls.items() if name not in held_back},
        )
        return engine.train(examples, kb, settings, kept, testing, start)

    comparison = (
        regression_check.compare(store, model, taught.labels, train_without) if checks_regression else None
    )
    activate = activate and not (comparison and comparison.worse)
    labelling = Labelling(store, draft, kb, draft.edition, calibration, activate)
    labeller = _labeller(store, model, stored, settings)
    if hurried and activate:
        labelling.begin_with(labeller, first, progress)
    trained = _finish(labelling, labeller, everything, progress)
    return replace(
        trained, warnings=tuple(model.warnings()), comparison=comparison, beliefs=dict(model.beliefs())
    )


def _labeller(store: Database, model: Model, stored: bytes, settings: Settings) -> Labeller:
    return by_day(tables.Archive(store), model, lambda past: engine.load(stored, past, settings))


def _to_store(model: Model) -> tuple[bytes, Sequence[Phrase], Sequence[Tool]]:
    return model.to_bytes(), model.vocabulary(), model.tools()


def _warm_start(db: Connection, parent: Run, settings: Settings, kb: KnowledgeBase) -> bytes | None:
    """The parent's weights, if they are those of the same kind of model over the same columns."""
    shapes = [(one.model, one.policy, one.reward, one.size, one.hops) for one in (parent.settings, settings)]
    if shapes[0] != shapes[1] or runs.roles(db, parent.id) != _roles(kb):
        return None
    whole = runs.attachment(db, parent.id, CONVERTED) is None
    return runs.attachment(db, parent.id, runs.MODEL) if whole else None


def _roles(kb: KnowledgeBase) -> dict[str, dict[str, Role]]:
    return {
        table: {name: found.role for name, found in columns.items()} for table, columns in kb.profiles.items()
    }


def _draft(db: Connection, settings: Settings, kb: KnowledgeBase) -> runs.Draft:
    return runs.Draft(settings, tables.edition(db), decisions.next_id(db) - 1, _roles(kb))


def adopt(
    store: Database,
    predictions: Iterable[Prediction],
    phrases: Sequence[Phrase],
    tools: Sequence[Tool],
    activate: bool,
) -> Trained:
    given = {prediction.dialog_id: prediction for prediction in predictions}
    with store.read() as db:
        kb, chosen = tables.knowledge(store, db), dialogs.numbered(db, given)
        draft = replace(
            _draft(db, Settings(), kb), phrases=phrases, tools=[replace(one, induced=True) for one in tools]
        )
    complete = partial(_completed, runs.equipped(kb, draft.tools))
    labelling = Labelling(store, draft, kb, draft.edition, Calibration(), activate)
    labeller = Labeller(lambda some: (complete(one, given[one.id]) for one in some))
    return _finish(labelling, labeller, chosen, lambda step: None)


def _completed(kb: KnowledgeBase, dialog: Dialog, prediction: Prediction) -> Prediction:
    """Each call with its look-ups, and with the earlier calls that gave its arguments, unless it says."""
    if not prediction.calls:
        return prediction
    if any(a.call.turn > b.call.turn for a, b in pairwise(prediction.calls)):
        raise AnnotatorError(f"The calls predicted for {dialog.id!r} are out of order. List them by turn.")
    lookups = list(prediction.lookups)
    for index, one in enumerate(prediction.calls):
        decisions.require_call(kb, dialog, one.call)
        for query in (
            () if any(found.call == index for found in lookups) else calls.queries(kb, dialog.id, one.call)
        ):
            new = PredictedLookup(one.call.turn, query, one.confidence)
            new = next(
                (old for old in lookups if (old.turn, old.query, old.call) == (new.turn, query, None)), new
            )
            lookups = [*(old for old in lookups if old is not new), replace(new, call=index)]
    prediction = replace(prediction, lookups=tuple(sorted(lookups, key=lambda one: one.turn)))
    found = traced(kb, dialog, calls.predicted(prediction, kb.tools)).calls or ()
    pairs = zip(prediction.calls, found, strict=True)
    return replace(
        prediction, calls=tuple(replace(one, origins=one.origins or new.origins) for one, new in pairs)
    )


def _finish(labelling: Labelling, labeller: Labeller, chosen: Sequence[int], progress: Progress) -> Trained:
    with labelling.finishing(labeller, chosen, progress) as (db, run):
        previous = runs.active(db)
        if labelling.activate:
            runs.activate(db, run)
        found = figures.trained(db, run, previous, labelling.kb)
        runs.prune(db)
    return found


def load(store: Database, run: int | None, past: KnowledgeBase | None = None) -> Model:
    """The run's model, over today's rows or `past` ones of the tables and columns that it was trained on."""
    with store.read() as db:
        found, kb = runs.get(db, run), past or tables.knowledge(store, db)
        stored, roles = runs.attachment(db, found.id, runs.MODEL), runs.roles(db, found.id)
    if stored is None:
        raise AnnotatorError(f"Run {found.id} has predictions but no model. Run `annotator train`.")
    if any(list(columns) != list(kb.profiles[table]) for table, columns in roles.items()):
        raise AnnotatorError(f"A table's columns have changed since run {found.id}. Run `annotator train`.")
    if roles != _roles(kb):
        flat = {(table, name): role for table, columns in roles.items() for name, role in columns.items()}
        recast = kb.with_roles(flat, roles)
        kb = recast if recast.tables.keys() == kb.tables.keys() else equipped(recast, kb.tools.values())
    return engine.load(stored, kb, found.settings)


def label(store: Database, run: int | None, progress: Progress, activate: bool) -> int:
    """With no `run`: the one that was stopped on its way to becoming active, or else the active one."""
    with store.read() as db:
        if run is None and (run := runs.awaited(db)) is not None:
            activate = True
        run, kb, edition = runs.require(db, run), tables.knowledge(store, db), tables.edition(db)
        kept, calibration = runs.labelled(db, run, edition), first_predictions.calibration(db, run)
        wanted = sorted(set(dialogs.choose(db)).difference(kept))
        if activate and runs.attachment(db, run, runs.MODEL) is None:
            wanted = []
        converted = runs.attachment(db, run, CONVERTED) is not None
    if not wanted:
        with store.write() as db:
            if activate:
                runs.activate(db, runs.require(db, run))
        return 0
    store.require_writable()
    model = load(store, run)
    labeller = by_day(tables.Archive(store), model, lambda past: load(store, run, past))
    labelling = Labelling(store, run, kb, edition, calibration, activate)
    with labelling.finishing(labeller, wanted, progress, kept) as (db, _):
        if activate:
            runs.activate(db, run)
    for warning in [OLD_RUN] if converted else model.warnings():
        warnings.warn(warning, Caution, stacklevel=3)
    return len(wanted)


def restore(store: Database, run: int | None) -> None:
    """Label again with an old run whose predictions were pruned."""
    with store.read() as db:
        pruned = run is not None and run != runs.active(db) and not runs.labelled(db, run)
    if pruned:
        label(store, run, lambda step: None, activate=False)
