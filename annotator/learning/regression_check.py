"""Whether a retrained model is shown to be as good as the active run, going by the decisions."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from annotator.review import calls
from annotator.store import codec, decisions, dialogs, picks, runs, tables
from annotator.store.database import Database
from annotator.store.status import SURE
from annotator.values.reports import Comparison
from annotator.values.views import Decision
from engine.dialogs import Dialog, Lookup
from engine.model import Model
from engine.predictions import Prediction
from engine.scoring.calls import match
from kbs.knowledge import KnowledgeBase
from kbs.tools import Call

FEWEST = 5  # held-back decisions that can tell two runs apart
MANY = 10  # held-back decisions, whose loss sets a stand-in well behind the model that is stored
MOST = 400  # of the latest decisions are compared
FEWEST_LOST = 2  # one dialog may be the reviewer's own slip
WATCHED = 40  # undecided dialogs, in which the sure calls are counted
LITTLE = 0.05  # the share of those that a run may change where the decisions cannot tell


@dataclass(frozen=True)
class _Case:
    dialog: Dialog
    decision: Decision
    before: Prediction
    new: bool  # decided since the active run was made


def compare(
    store: Database, model: Model, taught: Collection[str], train_without: Callable[[set[str]], Model]
) -> Comparison | None:
    """On all the decisions, then on those that neither was fitted to. With few, it must change little.

    If the model was fitted to nearly all, a second one is trained without half of the new ones, to stand in
    for it. So no decision is kept from the model that is stored.
    """
    with store.read() as db:
        kb = tables.knowledge(store, db)
    cases = _cases(store, kb)
    fresh = [case for case in cases if case.new]
    whole = _compared(kb, model, cases, held_back=False) if len(cases) >= FEWEST else None
    if whole and whole.worse:
        return whole
    if len(unseen := [case for case in fresh if case.dialog.id not in taught]) >= FEWEST:
        held = _compared(kb, model, unseen, held_back=True)
    elif unseen := fresh[1::2]:
        stand_in = train_without({case.dialog.id for case in unseen})
        held = _compared(kb, stand_in, unseen, held_back=True, handicapped=len(unseen) >= MANY)
    elif fresh:
        held = Comparison(0, True, 0, 0, False)
    else:
        return whole
    if held.dialogs >= FEWEST or held.faults:
        return held
    sure, changed = _changes(store, kb, model)
    return replace(held, sure=sure, changed=changed, worse=changed > max(FEWEST_LOST, LITTLE * sure))


def _changes(store: Database, kb: KnowledgeBase, model: Model) -> tuple[int, int]:
    """The active run's sure calls in some undecided dialogs, and how many of them the model does not make."""
    with store.read() as db:
        run = runs.require(db)
        chosen = picks.undecided(db, WATCHED)
    sure = changed = 0
    labelled = model.label(dialogs.stream(store, chosen))
    for before, after in zip(runs.stream(store, run, chosen), labelled, strict=True):
        kept = _made(kb, after)
        were = [made for made, confidence in _made(kb, before).items() if confidence >= SURE]
        sure, changed = sure + len(were), changed + sum(made not in kept for made in were)
    return sure, changed


def _made(kb: KnowledgeBase, prediction: Prediction) -> dict[Call | Lookup, float]:
    """An induced tool may change its name, so its calls go by their look-ups."""
    if calls.given_tools(kb):
        return {one.call: one.confidence for one in prediction.calls}
    return {Lookup(one.turn, one.query): one.confidence for one in prediction.lookups}


def _cases(store: Database, kb: KnowledgeBase) -> list[_Case]:
    with store.read() as db:
        run, checked = runs.active(db), decisions.checked(db, None)
        if run is None:
            return []
        known = checked.keys() & runs.labelled(db, run, tables.edition(db))
        chosen = sorted(sorted(known, key=lambda n: (checked[n].at, n))[-MOST:])
        numbers = dialogs.numbers(db, chosen)
        old = decisions.seen_by(db, run)
    before: Mapping[str, Prediction] = {one.dialog_id: one for one in runs.stream(store, run, chosen)}
    cases = []
    for dialog in dialogs.stream(store, chosen):
        n = numbers[dialog.id]
        decision = checked[n]
        fits = all(one.query and kb.fits(one.query) for one in decision.lookups)
        if fits and dialog.id in before and decision.digest == dialogs.digest_of(dialog):
            cases.append(_Case(dialog, decision, before[dialog.id], n not in old))
    return sorted(cases, key=lambda case: case.decision.at)


def _compared(
    kb: KnowledgeBase, model: Model, cases: Sequence[_Case], held_back: bool, handicapped: bool = False
) -> Comparison:
    """A `handicapped` model may be a standard error behind, and need not repeat the active run's guesses."""
    after: Iterable[Prediction] = model.label(case.dialog for case in cases)
    gains = [
        _faults(kb, case, case.before, handicapped) - _faults(kb, case, prediction, handicapped)
        for case, prediction in zip(cases, after, strict=True)
    ]
    lost, gained = sum(gain < 0 for gain in gains), sum(gain > 0 for gain in gains)
    slack = math.hypot(*gains) * handicapped
    # The active run may remember the others, and two equally good models differ by about this root.
    worse = sum(gains) < -slack if held_back else lost - gained >= max(FEWEST_LOST, math.sqrt(lost + gained))
    return Comparison(len(cases), held_back, lost, gained, worse, -sum(gains))


def _faults(kb: KnowledgeBase, case: _Case, prediction: Prediction, lenient: bool) -> int:
    """Calls to delete or to add, or look-ups where the decision is not on the desk's own tools."""
    predicted, decided = calls.predicted(prediction, kb.tools), case.decision.annotation
    if codec.signatures(decided, kb).calls is None:
        said, wanted = ({codec.signature([one]) for one in some.lookups} for some in (predicted, decided))
        return len(said ^ wanted)
    made = [one.call for one in calls.with_calls(kb, case.dialog, predicted).calls or ()]
    gold = [_vouched(one.call, case.before) if lenient else one.call for one in decided.calls or ()]
    return match(case.dialog, gold, made, kb.tools).faults


def _vouched(call: Call, shown: Prediction) -> Call:
    """Reviewers leave a guess that they cannot tell from the truth, which favours the run that made it."""
    origins = (origin for one in shown.calls if one.call == call for origin in one.origins)
    return replace(call, loose=(*call.loose, *(one.parameter for one in origins if one.chance < SURE)))
