"""From the project to an export."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from annotator.exports import ExportOptions, ExportReport
from annotator.exports.card import Provenance
from annotator.exports.entries import Context, Dialogs
from annotator.exports.options import LOG_FORMATS
from annotator.exports.writing import write
from annotator.privacy import Policy
from annotator.store import annotations, audits, proposals, runs, teaching, versions
from annotator.store.database import Database
from annotator.store.status import SURE
from annotator.store.tables import knowledge
from kbs.errors import AnnotatorError


def export(
    store: Database,
    path: Path,
    options: ExportOptions | None,
    only: str,
    min_confidence: float | None,
    progress: Callable[[int], None],
) -> ExportReport:
    if path.resolve() == store.path.resolve():
        raise AnnotatorError(f"{path} is the project file itself. Export to another name.")
    sure = None
    with store.read() as db:
        kb, policy = runs.equipped(knowledge(store, db), runs.tools(db, runs.active(db))), Policy.of(db)
        caveat = audits.caveat(db, min_confidence) if only == "confident" else None
        wordings = teaching.wordings(db)
        if only == "confident" and options and options.format not in LOG_FORMATS and runs.active(db):
            # An audit proves a threshold for whole dialogs, and says nothing of calls in those below it.
            least = audits.threshold(db) if min_confidence is None else min_confidence
            sure = least, max(least, SURE) if min_confidence is None else least
    chosen = annotations.select(store, "all" if sure else only, min_confidence)
    options = options or ExportOptions()
    if chosen.archive.history.dated and not options.workers:  # each worker would load the past tables
        options = replace(options, workers=1)
    everything = partial(annotations.stream, store, "all", None)
    dialogs = Dialogs(_counted(chosen.rows(), progress), chosen.read, everything)
    provenance = partial(_provenance, store, only, min_confidence)
    context = Context(runs.language(store), policy, wordings, sure)
    report = write(path, dialogs, kb, options, provenance, context)
    report.warnings += [caveat] if caveat else []
    return report


def _counted(rows: Iterable[annotations.Row], progress: Callable[[int], None]) -> Iterable[annotations.Row]:
    for done, row in enumerate(rows, 1):
        yield row
        progress(done)


def _provenance(store: Database, only: str, min_confidence: float | None) -> Provenance:
    with store.read() as db:
        if only == "confident":
            least = audits.threshold(db) if min_confidence is None else min_confidence
            only = f"decided, or predicted with a confidence of at least {least:g}"
        run = runs.get(db) if runs.active(db) else None
        return Provenance(only, run, audits.find(db, None), versions.listed(db), proposals.sources(db))
