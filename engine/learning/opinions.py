"""How far a source of opinions is believed on a company's own data, and the labels that its opinions give."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from engine.calls.analysis import AnalysedDialog
from engine.calls.kinds.reads import TELLING
from engine.calls.model import UNMEASURED, CallModel
from engine.calls.opinions import NEARBY, Opinion
from engine.calls.slots import canonical
from engine.calls.state import Candidate
from engine.learning.calls import Labelled
from engine.workers import map_batches
from kbs.tools import Call

PLAUSIBLE = -3.5  # the decoder's own log odds, from which a call is borne out
SURE = 0.6  # chance from which a filled blank is learned from
WORTH = 0.7  # of a decision
IMAGINED = 2.0  # dialogs of middling agreement, which temper a share of few
MEASURED = 40  # dialogs of a source, at most
FEWEST = 10  # sure calls, from which a share of them counts
Opined = tuple[AnalysedDialog, Sequence[Call]]
"""A dialog with an opinion, and the search decoder's calls."""


def measure_beliefs(
    model: CallModel, opinions: Sequence[Opined], labelled: Sequence[Labelled]
) -> dict[str, float]:
    """For each source, how far it agrees with the decisions and, where there are none, with the decoder.

    Each dialog counts alike, so that one with forty guessed searches does not settle it.
    """
    sources: dict[str, list[Opined]] = defaultdict(list)
    for one in opinions:
        sources[one[0].transcript.dialog.source].append(one)
    shares: dict[str, list[float]] = defaultdict(list)
    for source, these in sources.items():
        these = these[:: 1 + len(these) // MEASURED]
        found = _found_share(model, these)
        borne_out = [share for one in these if (share := _borne_out_share(model, *one)) is not None]
        shares[source] = [(share + (share if found is None else found)) / 2 for share in borne_out]
    for dialog, calls, *_ in labelled:
        logged = dialog.transcript.dialog
        if logged.opinion:
            shares[logged.source].append(fmean(_has(calls, call) for call in logged.opinion))
    return {
        source: round((sum(these) + IMAGINED * UNMEASURED) / (len(these) + IMAGINED), 3)
        for source, these in shares.items()
    }


def _has(calls: Sequence[Call], call: Call) -> bool:
    """Whether one of the calls is of the tool, near the turn, and differs in no more than half its values."""

    def agrees(other: Call) -> bool:
        both = [
            canonical(value) == canonical(other.arguments[name])
            for name, value in call.arguments.items()
            if value is not None and other.arguments.get(name) is not None and not (call.used or other.used)
        ]
        return 2 * sum(both) >= len(both)

    return any(
        other.tool == call.tool
        and other.turn - NEARBY <= call.turn <= (other.latest or other.turn) + NEARBY
        and agrees(other)
        for other in calls
    )


def _found_share(model: CallModel, opinions: Sequence[Opined]) -> float | None:
    """The share of the decoder's surest calls that the opinions have, beyond what another dialog's would."""
    own, chance = list[bool](), list[bool]()
    for (dialog, given), (other, _) in zip(opinions, [*opinions[1:], opinions[0]], strict=True):
        logged = dialog.transcript.dialog
        for step in model.decoder.decode(dialog, model.context(dialog, given)).steps:
            if (
                step.taken
                and step.chances.get(step.taken, 0.0) > SURE
                and not step.implied
                and not (logged.reads_only and step.taken.signature.writes)
            ):
                own.append(_has(logged.opinion or (), step.taken.call))
                chance.append(_has(other.transcript.dialog.opinion or (), step.taken.call))
    return (
        max(0.0, (sum(own) - sum(chance)) / (len(own) - sum(chance)))
        if len(own) - sum(chance) >= FEWEST
        else None
    )


def _borne_out_share(model: CallModel, dialog: AnalysedDialog, given: Sequence[Call]) -> float | None:
    """The share of an opinion's calls that the chat and the tables bear out."""
    said, opinion = dialog.transcript.dialog.opinion, model.opinion(dialog, given)
    if not said or not opinion:
        return None
    searched, opinion.reliance = len(said) - len(opinion.pending), 1.0
    state = model.decoder.decode(dialog, model.context(dialog, given, opinion=opinion)).state
    return (searched + sum(bool(one.opinion) and _is_borne_out(one) for one in state.taken)) / len(said)


def _is_borne_out(taken: Candidate) -> bool:
    invented = any(one.option.origin == "stray" and one.slot.sort == "key" for one in taken.pointed)
    resumed = taken.features.get("resumed") or taken.features.get("needed")
    return (
        not invented and not taken.features.get("key_open") and (taken.own_score > PLAUSIBLE or bool(resumed))
    )


def _is_doubted(taken: Candidate) -> bool:
    """A read that its result contradicts, or a read or quote that nothing shows: models guess at those."""
    features = taken.features
    if taken.signature.writes or taken.search or features.get("needed"):
        return bool(features.get("quote")) and taken.own_score < PLAUSIBLE
    is_idle = features.get("tool_again_this_turn") and sum(taken.explains.values()) < TELLING
    return bool(
        is_idle
        or (taken.own_score < PLAUSIBLE and (features.get("found_and_denied") or features.get("no_table")))
    )


def verified(model: CallModel, opinions: Sequence[Opined], workers: int | None) -> Iterator[Labelled]:
    """The believed opinions as the tables complete them. What is in doubt is unknown, and teaches nothing."""
    read = ((dialog, given, model.opinion(dialog, given)) for dialog, given in opinions)
    believed = [(dialog, given, opinion) for dialog, given, opinion in read if opinion and opinion.reliance]
    completed = map_batches(
        lambda batch: [_completed(model, *believed[n]) for n in batch], range(len(believed)), workers
    )
    for calls, (dialog, _, opinion) in zip(completed, believed, strict=True):
        yield Labelled(dialog, calls, opinion.reads_only, WORTH * opinion.reliance)


def _completed(
    model: CallModel, dialog: AnalysedDialog, given: Sequence[Call], opinion: Opinion
) -> list[Call]:
    steps = model.decoder.decode(dialog, model.context(dialog, given, opinion=opinion)).steps
    calls = [replace(call, optional=True) for call in opinion.pending]
    for step in steps:
        if taken := step.taken:
            said = taken.opinion.arguments if taken.opinion else {}
            unsure = {
                one.slot.path[0]
                for one in taken.pointed
                if one.slot.path[0] in taken.call.arguments
                and (one.slot.sort == "prose" or (said.get(one.slot.path[0]) is None and one.chance < SURE))
            }
            known = (taken.opinion or step.implied or taken.search) and not _is_doubted(taken)
            calls.append(replace(taken.call, optional=not known, loose=tuple(sorted(unsure))))
    return calls
