"""What one digit can make of the call under the cursor: a runner-up, or an argument with another value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from heapq import merge
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from annotator.review.arguments import ABSENT, Argument
from annotator.review.surroundings import Placed
from annotator.review.values import given, other_values
from annotator.tui.draft import Draft
from kbs.binding import values_at
from kbs.tools import Call

MOST = 9  # a digit each
FOR_MARKED = 3  # values
LEAST_DOUBT = 0.05  # of an argument, however sure the model is
UNLIKELY = 0.005  # a runner-up below this is not worth a line of a small terminal


@dataclass(frozen=True)
class Alternative:
    """A runner-up has its `chance`, and another `value` its `argument`."""

    call: Call
    chance: float | None = None
    argument: Argument | None = None
    value: Any = None


def runners_up(draft: Draft) -> list[tuple[Placed, float]]:
    """Of the call or look-up under the cursor, likeliest first."""
    stop, kb, name = draft.stop, draft.kb, draft.item.dialog.id
    assert stop
    calls = [(replace(call, turn=stop.turn), p) for call, p in (stop.guess.runners_up if stop.guess else ())]
    rivals = [(stop.calling(call, kb, name), p) for call, p in calls if call.tool in kb.tools]
    rivals += [
        (stop.asking(one.query, kb, name), one.probability) for one in stop.choices[1:] if kb.fits(one.query)
    ]
    found: dict[Placed, float] = {}
    for rival, chance in sorted(rivals, key=lambda pair: -pair[1]):
        if rival.placed != stop.placed and chance >= UNLIKELY:
            found.setdefault(rival.placed, chance)
    return list(found.items())


def alternatives(draft: Draft) -> list[Alternative]:
    """The marked argument's next values, the runners-up, and then the other arguments' by their doubt."""
    if not (draft.stop and draft.stop.call):
        return []
    marked = _with_others(draft, draft.argument) if draft.argument else iter(())
    rivals = [Alternative(one.call, chance) for one, chance in runners_up(draft) if one.call]
    rest = (one for one in draft.arguments if one != draft.argument and one.value is not ABSENT)
    others = (
        one for _, one in merge(*map(partial(_with_chances, draft), rest), key=itemgetter(0), reverse=True)
    )
    found: dict[Call, Alternative] = {}
    for one in chain(islice(marked, FOR_MARKED), rivals[:FOR_MARKED], others, marked):
        found.setdefault(one.call, one)
        if len(found) == MOST:
            break
    return list(found.values())


def _with_chances(draft: Draft, argument: Argument) -> Iterator[tuple[float, Alternative]]:
    """Roughly: each value is taken to be half as likely as the one before."""
    doubt = max(LEAST_DOUBT, draft.doubt(argument))
    return ((doubt * 0.5**rank, one) for rank, one in enumerate(_with_others(draft, argument), 1))


def _with_others(draft: Draft, argument: Argument) -> Iterator[Alternative]:
    assert draft.stop and draft.stop.call
    call, tool = draft.stop.call, draft.kb.tools.get(draft.stop.call.tool)
    for value in other_values(draft.here, argument, draft.stop.guess) if tool else ():
        if value not in values_at(call.arguments, argument.path):  # a list seldom has an item twice
            yield Alternative(given(draft.here, call, argument, value), None, argument, value)
