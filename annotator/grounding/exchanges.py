"""A dialog's calls in the order made, and the look-ups that no tool makes among them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from annotator.grounding.values import leaves
from annotator.review.calls import expressed, queries
from annotator.values.records import Annotated, AnnotatedCall, LookupStatus
from kbs.binding.schemas import as_text
from kbs.knowledge import KnowledgeBase
from kbs.query import Query
from kbs.tools import Call, Tool, ToolKind

INEXPRESSIBLE = "it was marked as one that cannot be expressed"
GONE = "its table or a column is gone"
ORPHAN = "it takes a value from a call that is left out"


@dataclass(eq=False)
class Found:
    """The `numbers` of a result's rows, and the `total` of those that meet the query.

    `row` gives one as the table spells it. `names` are their own, squashed, if the table has any.
    """

    query: Query
    total: int
    numbers: Sequence[int]
    names: Sequence[str]
    row: Callable[[int], Mapping[str, str]]

    @cached_property
    def rows(self) -> list[Mapping[str, str]]:
        return list(map(self.row, self.numbers))

    def is_like(self, other: "Found") -> bool:
        return self is other or (self.query, self.total, self.rows) == (other.query, other.total, other.rows)


class Taken(NamedTuple):
    """The values of a `parameter` that come from a `field` in the result of the exchange at `place`."""

    place: int
    parameter: str
    field: str | None
    values: tuple[str, ...]


class Exchange(NamedTuple):
    """A call and its result. A bare look-up has a `query`, and a call with no tool's name.

    A write is `done` unless it was a quote or was turned down. A result that is `recorded` is the log's own
    text. A call with a `refusal` cannot be written, and one that is not `taught` is context only. A
    `stale` result has lost cells that are later than the dialog. A result that is abridged to some of its
    rows has a way to the `whole`.
    """

    call: Call
    status: LookupStatus
    kind: ToolKind = "read"
    tool: Tool | None = None
    query: Query | None = None
    lookups: tuple[int, ...] = ()
    takes: tuple[Taken, ...] = ()
    result: Any = None
    found: Found | None = None
    recorded: bool = False
    done: bool = False
    stale: bool = False
    refusal: str | None = None
    taught: bool = True
    whole: Callable[[], Any] | None = None

    @property
    def turn(self) -> int:
        return self.call.turn

    @property
    def value(self) -> Any:
        """The whole result, with a recorded one read as JSON if it is."""
        if self.recorded:
            with suppress(ValueError, RecursionError):
                return json.loads(self.result)
        return self.whole() if self.whole else self.result

    @property
    def asked(self) -> Mapping[str, Any]:
        """The arguments, or a bare look-up's values by column."""
        if self.query is None:
            return self.call.arguments
        return {
            name: [v for one in self.query.where if one.column == name for v in one.values]
            for name, *_ in self.query.where
        }


def planned(
    dialog: Annotated,
    kb: KnowledgeBase,
    keeps: Callable[[AnnotatedCall], bool],
    express: bool,
    optional: bool = False,
) -> list[Exchange]:
    """With no results yet. Nobody knows an `optional` call to have been made: a read may still be context.

    A call that is not kept counts as its look-ups. With `express`, a look-up becomes a tool's call if it can.
    """
    plan: list[Exchange] = []
    of_call: dict[int, int] = {}
    of_lookup: dict[int, int] = {}
    for number, lookups in _in_order(dialog):
        one = None if number is None else dialog.calls[number]
        if (
            one
            and one.call.optional
            and not (optional and one.kind == "read" and keeps(one) and not one.call.open)
        ):
            continue
        if one and number is not None and (keeps(one) or not lookups):
            of_call[number] = len(plan)
            of_lookup |= dict.fromkeys(lookups, len(plan))
            plan.append(_called(one, lookups, kb, of_call))
            continue
        for lookup in lookups:
            of_lookup[lookup] = _add_lookup(plan, dialog, lookup, kb, of_lookup, express)
        if number is not None:
            of_call[number] = of_lookup[lookups[0]]
    return plan


def _in_order(dialog: Annotated) -> Iterator[tuple[int | None, tuple[int, ...]]]:
    """Each call with its look-ups, and each look-up that has no call."""
    bare = [number for number, one in enumerate(dialog.lookups) if one.call is None][::-1]
    for number, one in enumerate(dialog.calls):
        own = tuple(place for place, lookup in enumerate(dialog.lookups) if lookup.call == number)
        place = one.call.turn, own[0] if own else len(dialog.lookups)
        while bare and (dialog.lookups[bare[-1]].turn, bare[-1]) < place:
            yield None, (bare.pop(),)
        yield number, own
    yield from ((None, (number,)) for number in reversed(bare))


def _called(
    one: AnnotatedCall, lookups: tuple[int, ...], kb: KnowledgeBase, places: Mapping[int, int]
) -> Exchange:
    takes = tuple(
        Taken(
            places[origin.call],
            origin.parameter,
            origin.field,
            tuple(as_text(value) for _, value in leaves(one.call.arguments.get(origin.parameter))),
        )
        for origin in one.origins
        if origin.call is not None and origin.call in places
    )
    tool, recorded = kb.tools.get(one.call.tool), one.result is not None
    kind = tool.kind if tool and tool.binding else one.kind
    return Exchange(
        one.call,
        one.status,
        kind,
        tool,
        None,
        lookups,
        takes,
        one.result,
        recorded=recorded,
        taught=not one.call.optional,
    )


def _add_lookup(
    plan: list[Exchange],
    dialog: Annotated,
    number: int,
    kb: KnowledgeBase,
    places: Mapping[int, int],
    express: bool,
) -> int:
    """Returns its place. The rows that come with a record are part of the call for that record."""
    lookup = dialog.lookups[number]
    turn, query = lookup.turn, lookup.query
    takes = tuple(
        Taken(places[one.lookup], one.condition.column, one.column, tuple(one.condition.values))
        for one in lookup.sources
        if one.lookup in places
    )
    bare = Exchange(Call(turn, ""), lookup.status, query=query, lookups=(number,), takes=takes)
    if query is None or not kb.fits(query):
        bare = bare._replace(refusal=GONE if query else INEXPRESSIBLE)
    elif express and kb.tools:
        call = expressed(kb, turn, query)
        for place, one in enumerate(plan):
            if one.turn == turn and (one.call == call or query in queries(kb, dialog.id, one.call)):
                plan[place] = one._replace(lookups=(*one.lookups, number))
                return place
        bare = bare._replace(call=call, tool=kb.tools[call.tool], query=None) if call else bare
    plan.append(bare)
    return len(plan) - 1


def whole_chains(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Without the result that gave it a value, a call would teach a model to make that value up."""
    done: list[Exchange] = []
    for one in exchanges:
        orphans = [taken for taken in one.takes if done[taken.place].refusal]
        if orphans and not one.refusal:
            cells = {as_text(cell) for kept in done if not kept.refusal for _, cell in leaves(kept.value)}
            if not all(taken.values and cells.issuperset(taken.values) for taken in orphans):
                one = one._replace(refusal=ORPHAN)
        done.append(one)
    return done
