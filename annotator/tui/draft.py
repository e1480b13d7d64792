"""A dialog's calls while they are being corrected. A draft is a value: each edit gives a new one."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse
from typing import Any

from annotator.review.arguments import ABSENT, Argument
from annotator.review.calls import expressed, given_tools, with_calls
from annotator.review.surroundings import Surroundings, origins_of
from annotator.review.values import given
from annotator.tui.stops import Stop, stops_of
from annotator.values.records import AnnotatedLookup, Annotation
from annotator.values.views import Item
from engine.dialogs import Lookup
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition, Query
from kbs.tools import Call

EXCLUSIVE = ("=", "in")


def with_condition(query: Query, condition: Condition) -> Query:
    """A column equals one thing at a time, so a new equality takes the place of an old one."""

    def clashes(old: Condition) -> bool:
        if old.op == condition.op == "matches":
            return True
        return old.column == condition.column and old.op in EXCLUSIVE and condition.op in EXCLUSIVE

    return query._replace(conditions=frozenset([condition, *filterfalse(clashes, query.conditions)]))


def without(query: Query, condition: Condition | None) -> Query:
    left = query._replace(conditions=query.conditions - {condition})
    return left if left.searches else left._replace(used=None)


def with_row_used(query: Query, kb: KnowledgeBase) -> Query:
    """A text search names the row used: the one that an equality singles out, or else the likest."""
    if not query.searches:
        return query
    for one in query.where:
        if one.op == "=" and kb.is_unique(query.table, one.column):
            return without(query, one)._replace(used=(one.column, str(one.value)))
    table = kb.tables[query.table]
    key = next((name for name in table.columns if kb.is_unique(table.name, name)), None)
    if query.used or not key or not len(rows := kb.rows(query)):
        return query
    return query._replace(used=(key, table.cells[key][rows[0]]))


def toggled(query: Query, condition: Condition) -> Query:
    return (without if condition in query.conditions else with_condition)(query, condition)


@dataclass(frozen=True)
class Draft:
    item: Item
    kb: KnowledgeBase = field(repr=False)
    stops: tuple[Stop, ...]
    cursor: int = 0
    marked: int | None = (
        None  # the argument or offered condition of the cursor's stop; None: the doubtful one
    )
    before: "Draft | None" = None  # what undo returns to

    @classmethod
    def of(cls, item: Item, kb: KnowledgeBase, lookups: Sequence[Lookup] | None = None) -> "Draft":
        """With `lookups`, as an edit of the item's own, which undo takes back."""
        shown = item.annotation
        if lookups is not None:
            given = tuple(AnnotatedLookup(one.turn, one.query, 1.0, "corrected") for one in lookups)
            shown = with_calls(kb, item.dialog, Annotation(given), shown)
        stops = _arranged(item, list(stops_of(item, shown, kb)))
        draft = cls(item, kb, stops, next((place for place, stop in enumerate(stops) if stop.filled), 0))
        if lookups is not None:
            changed = min((one.turn for one in {*lookups} ^ {*item.lookups}), default=0)
            return replace(draft.at_turn(changed), before=cls.of(item, kb))
        loose = item.prediction.unexplained if item.prediction and not draft.entries else ()
        return draft.at_turn(min(line.turn for line in loose)) if loose else draft

    @cached_property
    def lookups(self) -> tuple[Lookup, ...]:
        return tuple(lookup for stop in self.stops for lookup in stop.lookups)

    @cached_property
    def entries(self) -> tuple[Call | Lookup, ...]:
        """What accepting saves."""
        return tuple(one for stop in self.stops for one in ([stop.call] if stop.call else stop.lookups))

    @property
    def calls(self) -> list[Call]:
        """With the look-ups that induced tools express."""
        found = (one.call or expressed(self.kb, one.turn, one.query) for one in self.stops)
        return list(filter(None, found))

    @property
    def original(self) -> "Draft":
        first = self
        while first.before:
            first = first.before
        return first

    @property
    def judges_calls(self) -> bool:
        """Whether a call that it lacks is denied, even if only look-ups are left."""
        return bool(given_tools(self.kb)) or any(stop.call for stop in self.original.stops)

    @property
    def noun(self) -> str:
        return "call" if given_tools(self.kb) else "look-up"

    @property
    def edited(self) -> bool:
        return self.entries != self.original.entries

    @cached_property
    def here(self) -> Surroundings:
        assert self.stop
        earlier, later = (
            [stop.placed for stop in stops if stop.call or stop.query]
            for stops in (self.stops[: self.cursor], self.stops[self.cursor + 1 :])
        )
        return Surroundings(self.kb, self.item.dialog, self.stop.turn, earlier, later, self.item.prediction)

    @cached_property
    def arguments(self) -> list[Argument]:
        return self.here.arguments(self.stop.call) if self.stop and self.stop.call else []

    @cached_property
    def focus(self) -> int:
        """At first an open argument, else one that the runner-up has otherwise, else the least sure."""
        if self.marked is not None:
            return min(self.marked, max(0, len(self.arguments) - 1)) if self.arguments else self.marked
        guess = self.stop.guess if self.stop else None
        rivals = [call for call, _ in guess.runners_up if call.tool == guess.call.tool] if guess else []
        rival = self.here.arguments(rivals[0]) if rivals else self.arguments
        doubts = [
            (one.value is not None, one in rival, one.value is ABSENT, -self.doubt(one))
            for one in self.arguments
        ]
        return doubts.index(min(doubts)) if doubts else 0

    def doubt(self, argument: Argument) -> float:
        """The model's chance that it is wrong. Once it has been changed there is none."""
        guess = self.stop.guess if self.stop else None
        if not guess or argument not in self.here.arguments(guess.call):
            return 0.0
        return max((1 - one.chance for one in origins_of(argument, guess)), default=0.0)

    @property
    def argument(self) -> Argument | None:
        return self.arguments[self.focus] if self.arguments else None

    @property
    def stop(self) -> Stop | None:
        """None in a dialog with no agent message."""
        return self.stops[self.cursor] if self.stops else None

    @property
    def query(self) -> Query | None:
        return self.stop.query if self.stop else None

    @property
    def condition(self) -> Condition | None:
        return self.stop.offered[self.focus] if self.stop and self.stop.offered else None

    def at_doubt(self, among: int) -> "Draft":
        """To the least confident call of the first stops."""
        sure = {
            n: one.confidence
            for n, stop in enumerate(self.stops[:among])
            if (one := stop.guess or stop.origin)
        }
        return self.at(min(sure, key=sure.__getitem__, default=self.cursor))

    def step(self, by: int) -> "Draft":
        return self.at(max(0, min(len(self.stops) - 1, self.cursor + by)))

    def at(self, cursor: int) -> "Draft":
        return self if cursor == self.cursor else replace(self, cursor=cursor, marked=None)

    def at_turn(self, turn: int) -> "Draft":
        """To the first stop at or after a message."""
        return self.at(next((n for n, stop in enumerate(self.stops) if stop.turn >= turn), self.cursor))

    def jump(self, by: int, loose: Container[int] = ()) -> "Draft":
        """To the next call or `loose` message in a direction, going round at the ends."""
        places = ((self.cursor + by * far) % len(self.stops) for far in range(1, len(self.stops) + 1))
        worth = (place for place in places if self.stops[place].filled or self.stops[place].turn in loose)
        return self.at(next(worth, self.cursor))

    def shift_focus(self, by: int) -> "Draft":
        count = len(self.arguments or (self.stop.offered if self.stop else ()))
        return replace(self, marked=(self.focus + by) % count) if count else self

    def ask(self, query: Query | None) -> "Draft":
        """Give the cursor's stop a query, or with None mark it as one that cannot be expressed."""
        assert self.stop
        if self.stop.filled and query == self.stop.query and (query or not self.stop.call):
            return self
        return self._edit(self.stop.asking(query, self.kb, self.item.dialog.id), self.stop)

    def call(self, call: Call) -> "Draft":
        """Give the cursor's stop a call. The mark moves on to an argument that is still open."""
        assert self.stop
        if call == self.stop.call:
            return self
        edited = self._edit(self.stop.calling(call, self.kb, self.item.dialog.id), self.stop)
        same = edited.arguments and self.stop.call and self.stop.call.tool == call.tool
        return replace(edited, marked=self.focus) if same and not call.open else edited

    def give(self, value: Any) -> "Draft":
        """The marked argument's value."""
        assert self.stop and self.stop.call and self.argument
        return self.call(given(self.here, self.stop.call, self.argument, value))

    def toggle(self) -> "Draft":
        if not self.query or not (condition := self.condition):
            return self
        return self.ask(toggled(self.query, condition))

    def add(self, query: Query, likely: Sequence[Condition] = ()) -> "Draft":
        """A look-up before the cursor's message, after any that are there, with more conditions to toggle."""
        assert self.stop
        offered = tuple(dict.fromkeys([*query.where, *likely]))
        new = Stop(self.stop.turn, True, query, offered=offered)
        return self._edit(new.asking(query, self.kb, self.item.dialog.id), None)

    def take(self, chain: Sequence[Stop], place: slice) -> "Draft":
        """Several calls before the cursor's message as one edit, in `place` among the stops."""
        stops = list(self.stops)
        stops[place] = chain
        arranged = _arranged(self.item, [stop for stop in stops if stop.filled])
        cursor = next(n for n, one in enumerate(arranged) if one is chain[-1])
        return Draft(self.item, self.kb, arranged, cursor, before=self)

    def reorder(self, by: int) -> "Draft":
        """The cursor's call, past its neighbour before the same message."""
        stops, place = list(self.stops), self.cursor + by
        if not (self.stop and 0 <= place < len(stops) and stops[place].turn == self.stop.turn):
            return self
        stops[self.cursor], stops[place] = stops[place], stops[self.cursor]
        return replace(self, stops=tuple(stops), cursor=place, before=self)

    def delete(self) -> "Draft":
        return self._edit(None, self.stop)

    def move(self, by: int) -> "Draft":
        """The cursor's call, to the agent's next or previous message."""
        assert self.stop
        turns = sorted({stop.turn for stop in self.stops})
        place = turns.index(self.stop.turn) + by
        return self._edit(self.stop.moved(turns[place]), self.stop) if 0 <= place < len(turns) else self

    def carry(self) -> "Draft":
        """Repeat the cursor's correction in the later look-ups on its table, which often share the fault."""
        stop, query = self.stop, self.query
        if not (stop and query and stop.origin and stop.origin.query.table == query.table):
            return self
        if (
            stop.call
            and self.kb.tools.get(stop.call.tool)
            and any(self.kb.is_unique(query.table, one.column) for one in query.where)
        ):
            return self  # a later fetch is of another record
        lost, gained = (
            stop.origin.query.conditions - query.conditions,
            query.conditions - stop.origin.query.conditions,
        )

        def corrected(later: Stop) -> Stop:
            if not later.query or later.query.table != query.table:
                return later
            kept = later.query.conditions - lost
            # A column that the later look-up has its own word on was asked about again.
            new = {c for c in gained if c[:2] not in {other[:2] for other in kept}}
            if kept | new == later.query.conditions:
                return later
            return later.asking(later.query._replace(conditions=kept | new), self.kb, self.item.dialog.id)

        stops = (*self.stops[: self.cursor + 1], *map(corrected, self.stops[self.cursor + 1 :]))
        carried = replace(self, stops=stops, before=self)
        return carried if carried.lookups != self.lookups else self

    def likely_query(self, default_table: str) -> Query:
        """A start for a new look-up: the model's state there, else the look-up before, else a whole table."""
        assert self.stop
        turn, prediction = self.stop.turn, self.item.prediction
        taken = [stop.query for stop in self.stops if stop.turn == turn]
        for state in prediction.states if prediction else ():
            if state.turn == turn and state.query and state.query not in taken:
                return state.query
        named = [e.table for e in prediction.entities if e.message >= turn] if prediction else []
        earlier = [stop.query for stop in self.stops if stop.query and stop.turn <= turn]
        table = named[0] if named else earlier[-1].table if earlier else default_table
        return next((q for q in reversed(earlier) if q.table == table and q not in taken), Query(table))

    def _edit(self, new: Stop | None, old: Stop | None) -> "Draft":
        assert self.stop
        filled = [new if stop is old else stop for stop in self.stops if stop.filled]
        if not (old and old.filled):
            filled.append(new)
        stops = _arranged(self.item, [stop for stop in filled if stop])
        near = (p for p, stop in enumerate(stops) if (stop is new if new else stop.turn == self.stop.turn))
        edited = Draft(self.item, self.kb, stops, next(near, 0), before=self)
        if new and new.query and not new.call and self.query and self.query.table == new.query.table:
            added = new.query.conditions - self.query.conditions
            focus = next(iter(added)) if len(added) == 1 else self.condition
            return replace(edited, marked=new.offered.index(focus) if focus in new.offered else 0)
        return edited


def _arranged(item: Item, filled: list[Stop]) -> tuple[Stop, ...]:
    """In dialog order, with an empty stop at each agent message that has no call."""
    turns = {turn for turn, message in enumerate(item.dialog.messages) if message.role == "assistant"}
    empty = map(Stop, turns - {stop.turn for stop in filled})
    return tuple(
        sorted([*(stop for stop in filled if stop.turn in turns), *empty], key=lambda stop: stop.turn)
    )
