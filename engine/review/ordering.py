"""The review queue: a few dialogs that show every tool, then those whose correction should mend the most.

A dialog's doubt is shared among its traits, such as a query's shape, a contested condition or a phrase.
A trait is worth more the more doubt it carries in all the logs, and less each time it has been checked.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.dialogs import Dialog
from engine.predictions import PredictedCall, PredictedLookup, Prediction

HEAD = 200  # dialogs picked one by one, each unlike those before it; retraining renews the queue long before
POOL = 4000  # the best dialogs that the head is picked from, so that its cost does not grow with the logs
REPEAT = 0.6  # what is left of a trait's worth after one more dialog with it
TABLES_SHARE = 0.25  # of a dialog's doubt, as which tables it uses is a broad trait
TOOL_SHARE = 0.25  # likewise, of a call's doubt
REASON_SHARE = 0.5  # of a reason's doubt, for how it was said and again for the very words
WORD = re.compile(r"[^\W\d_]{3,12}")

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Traits = list[tuple[Hashable, float]]


class Doubt(NamedTuple):
    """A dialog's doubt by trait. A tool's trait is its name, and any other is a hash."""

    dialog_id: str
    shares: dict[int | str, float]


@dataclass(frozen=True)
class _Doubts:
    """A sparse matrix: `amount[i]` of the doubt of dialog `dialog[i]` lies on trait `trait[i]`."""

    dialog: Indexes
    trait: Indexes
    amount: Floats

    def of(self, chosen: NDArray[np.bool_]) -> "_Doubts":
        kept = chosen[self.dialog]
        return _Doubts(self.dialog[kept], self.trait[kept], self.amount[kept])

    def gains(self, worth: Floats, dialogs: int) -> Floats:
        return np.bincount(self.dialog, self.amount * worth[self.trait], dialogs).astype(np.float64)


def review_order(found: Iterable[Doubt], checked: Container[str] = ()) -> list[str]:
    """The ids not yet checked, best first."""
    ids, doubts, tools = _collect(found)
    waiting = np.array([name not in checked for name in ids], dtype=bool)
    if not waiting.any():
        return []
    worth = np.log1p(np.bincount(doubts.trait, doubts.amount * waiting[doubts.dialog]))
    worth *= REPEAT ** np.bincount(doubts.of(~waiting).trait, minlength=len(worth))

    def ranked() -> Indexes:
        best_first: Indexes = np.argsort(-doubts.gains(worth, len(ids)), kind="stable")
        return np.compress(waiting[best_first], best_first)

    head = []
    unseen = tools & (np.bincount(doubts.of(~waiting).trait, minlength=len(worth)) == 0)
    while unseen.any():
        shown = np.bincount(doubts.dialog, unseen[doubts.trait], len(ids))
        best = np.where(shown == shown.max(), doubts.gains(worth, len(ids)), -1.0).argmax()
        own = doubts.trait[doubts.dialog == best]
        worth[own] *= REPEAT
        waiting[best] = unseen[own] = False
        head.append(best)

    pool = np.sort(ranked()[:POOL])
    pooled = doubts.of(np.isin(np.arange(len(ids)), pool))
    pooled = _Doubts(np.searchsorted(pool, pooled.dialog), pooled.trait, pooled.amount)
    for _ in range(min(HEAD, len(pool))):
        best = np.where(waiting[pool], pooled.gains(worth, len(pool)), -1.0).argmax()
        worth[pooled.trait[pooled.dialog == best]] *= REPEAT
        waiting[pool[best]] = False
        head.append(pool[best])
    return [ids[place] for place in (*head, *ranked())]


def _collect(found: Iterable[Doubt]) -> tuple[list[str], _Doubts, NDArray[np.bool_]]:
    """With which of the traits are tools."""
    ids: list[str] = []
    numbers: defaultdict[int | str, int] = defaultdict(count().__next__)
    sizes, traits, amounts = array("q"), array("q"), array("d")
    for dialog_id, shares in found:
        ids.append(dialog_id)
        sizes.append(len(shares))
        traits.extend(map(numbers.__getitem__, shares))
        amounts.extend(shares.values())
    doubts = _Doubts(np.repeat(np.arange(len(ids)), sizes), np.asarray(traits), np.asarray(amounts))
    return ids, doubts, np.array([isinstance(trait, str) for trait in numbers], dtype=bool)


def doubt_of(prediction: Prediction, dialog: Dialog) -> Doubt:
    """The hashes hold in one process and in those forked from it."""
    shares: dict[int | str, float] = {}
    for trait, amount in _traits(prediction, dialog):
        key = trait if isinstance(trait, str) else hash(trait)
        shares[key] = shares.get(key, 0.0) + amount
    return Doubt(prediction.dialog_id, shares)


def _traits(prediction: Prediction, dialog: Dialog) -> Traits:
    tables = frozenset([entity.table for entity in prediction.entities])
    some = bool(prediction.lookups or prediction.calls)
    missed = prediction.missed if some else max(prediction.missed, 1 - prediction.confidence)
    searched = frozenset([lookup.query.table for lookup in prediction.lookups])
    traits: Traits = [
        (("missed", tables, some), missed),
        (("tables", searched), TABLES_SHARE * (1 - prediction.confidence)),
    ]
    for lookup in prediction.lookups:
        traits += _lookup_traits(lookup, dialog)
    reads = {lookup.call for lookup in prediction.lookups}
    for index, call in enumerate(prediction.calls):
        traits.append((call.call.tool, TOOL_SHARE * (1 - call.confidence)))
        if index not in reads:
            traits += _call_traits(call, dialog)
    return traits


def _call_traits(guess: PredictedCall, dialog: Dialog) -> Traits:
    call, doubt = guess.call, 1 - guess.confidence
    traits: Traits = [(("arguments", call.tool, frozenset(call.arguments), call.open), doubt)]
    for origin in guess.origins:
        trait = "from", call.tool, origin.parameter, origin.message is None, origin.field, origin.key
        traits.append((trait, 2 * REASON_SHARE * doubt / len(guess.origins)))
    for other, chance in guess.runners_up:
        differing = [name for name, one in call.arguments.items() if other.arguments.get(name) != one]
        traits.append((("contested", call.tool, other.tool, frozenset(differing)), min(doubt, chance)))
    return traits + _request_traits(dialog, call.turn, doubt)


def _lookup_traits(lookup: PredictedLookup, dialog: Dialog) -> Traits:
    table, conditions = lookup.query.table, lookup.query.conditions
    doubt = 1 - lookup.confidence
    traits: Traits = [(("shape", table, frozenset([condition[:2] for condition in conditions])), doubt)]
    for reason in lookup.reasons:
        said = "" if reason.message is None else dialog.messages[reason.message].content
        share = REASON_SHARE * doubt / len(lookup.reasons)
        traits.append((("how", table, reason.condition.column, reason.how), share))
        traits.append((("said", table, reason.condition, said[reason.start : reason.end].casefold()), share))
    for other in lookup.runners_up:
        share = min(doubt, other.probability)
        for condition in sorted(conditions ^ other.query.conditions, key=str):
            traits.append((("contested", table, condition[:2], condition in conditions), share))
    return traits + _request_traits(dialog, lookup.turn, doubt)


def _request_traits(dialog: Dialog, turn: int, doubt: float) -> Traits:
    """The request's own wording: a phrase that the model cannot read yet is in no reason."""
    words = dict.fromkeys(WORD.findall(dialog.messages[turn - 1].content.casefold()) if turn else ())
    return [(("word", word), doubt / len(words)) for word in words]
