"""What labels show of each parameter: whether its values are said, or are the agents' own habit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from engine.calls.analysis import AnalysedDialog
from engine.calls.options import find_options
from engine.calls.slots import UNSET, Signature, Slot, canonical
from kbs.tools import Call

MOST_CONSTANTS = 12
CONSTANT = 0.15  # share of a slot's labelled values
UNSAID = 0.3  # share of a slot's values, until its labels tell


class Habits(NamedTuple):
    """By slot: the values that it takes unsaid in several dialogs, and the share of its values that are."""

    constants: dict[str, list[Any]]
    unsaid: dict[str, float]


def find_habits(
    signatures: Mapping[str, Signature], labels: Iterable[tuple[AnalysedDialog, Sequence[Call]]]
) -> Habits:
    given, unsettled = Counter[str](), Counter[str]()
    unsaid: dict[str, Counter[str]] = defaultdict(Counter)
    values: dict[tuple[str, str], Any] = {}
    for dialog, calls in labels:
        filled = [
            (slot, call)
            for call in calls
            if call.tool in signatures and not call.optional
            for slot in signatures[call.tool].slots
            if slot.sort != "key"
        ]
        unsettled.update({slot.name for slot, call in filled if slot.path[0] in call.loose})
        firsts = {  # a value counts once in a dialog, however many calls repeat it
            (slot, canonical(value)): (value, call.latest or call.turn)
            for slot, call in reversed(filled)
            for value in slot.given(call.arguments)
            if slot.path[0] not in call.loose and value not in UNSET
        }
        for (slot, text), (value, turn) in firsts.items():
            given[slot.name] += 1
            if not _is_said(dialog, slot, text, turn):
                unsaid[slot.name][text] += 1
                values[slot.name, text] = value
    constants = {
        name: [
            values[name, text]
            for text, n in counts.most_common(MOST_CONSTANTS)
            if n > 1 and (len(counts) <= MOST_CONSTANTS or n >= CONSTANT * given[name])
        ]
        for name, counts in unsaid.items()
        if given[name] > unsettled[name]
    }
    return Habits(constants, {name: (unsaid[name].total() + UNSAID) / (n + 1) for name, n in given.items()})


def _is_said(dialog: AnalysedDialog, slot: Slot, text: str, turn: int) -> bool:
    return any(one.text == text and one.first_said <= turn for one in find_options(dialog, slot))
