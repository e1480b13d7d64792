"""Fitting the call decoder to a company's labels, which can teach it anything at all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.words import WORDS, is_of_value
from engine.calls.decoder import Decoded
from engine.calls.guide import GoldConstraint, Lesson
from engine.calls.model import CallModel
from engine.learning.grouped import GroupedChoices, fit_groups
from engine.learning.habits import find_habits
from kbs.tools import Call

# How hard an argument's weight is held to the prior's, in choices.
SHARED_STRENGTH, OWN_STRENGTH, WORD_STRENGTH = 2.0, 1.0, 0.3
FIRMER = 2.5  # times as hard, for a call's: more groups add up to it, and it carries over better
BIASES = frozenset({"bias", "left_out", "item", "open"})  # a few labels settle these
ITERATIONS = 60


class Labelled(NamedTuple):
    """A dialog's known calls. With `reads_only`, its writes are unknown."""

    dialog: AnalysedDialog
    calls: Sequence[Call]
    reads_only: bool = False
    worth: float = 1.0


def fit_labels(model: CallModel, labelled: Sequence[Labelled]) -> tuple[CallModel, list[Decoded]]:
    """Decode along the labels, and fit the choices that they settle, held near the prior's weights."""
    if not labelled:
        return model, []
    signatures = {name: one.signature for name, one in model.decoder.proposers.items()}
    habits = find_habits(signatures, ((one.dialog, one.calls) for one in labelled))
    model = model.having(constants=habits.constants)
    decoder, followed = replace(model.decoder, lexical=True), []
    parts = {one.worth: (GroupedChoices(), GroupedChoices()) for one in labelled}
    for dialog, calls, reads_only, worth in labelled:
        known = [call for call in calls if call.tool in signatures and call.turn in dialog.transcript.turns]
        guide = GoldConstraint(
            [call for call in known if call.tool not in model.searched],
            Lesson(parts[worth][0].teach, parts[worth][1].teach, reads_only),
        )
        given = [call for call in known if call.tool in model.searched and not call.optional]
        followed.append(decoder.decode(dialog, model.context(dialog, given, guide)))

    def of_argument(group: str, name: str) -> float:
        if is_of_value(name):  # where people say the value, those of a few labels tell nothing of the next
            return WORD_STRENGTH / habits.unsaid.get(group, 1.0)
        if group.partition("\t")[0] not in signatures:
            return SHARED_STRENGTH
        return WORD_STRENGTH if name in BIASES or name.startswith(WORDS) else OWN_STRENGTH

    def of_call(group: str, name: str) -> float:
        return FIRMER * of_argument(group, name)

    fitted = model.prior
    for kind, l2_strength in enumerate((of_argument, of_call)):
        choices = [(part[kind], worth) for worth, part in parts.items()]
        fitted = fit_groups(choices, fitted, l2_strength, True, decoder.weights, ITERATIONS)
    return model.having(weights=(fitted - model.prior).rounded()), followed
