"""What the calls so far have retrieved and used. It is carried from turn to turn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import fsum, log1p
from typing import NamedTuple

from engine.calls.analysis import AnalysedDialog
from engine.calls.options import PLACED, Option, places_in
from engine.calls.records import Key, Row
from engine.calls.results import Columns, Result, Results
from engine.calls.slots import Signature, Slot
from engine.calls.weights import Groups
from engine.factors import Features
from engine.turns.rowsets import Rowset
from kbs.tools import Call


@dataclass(eq=False, slots=True)
class Pointed:
    """The pointer's choice for a slot, its chance, and the next likeliest options."""

    slot: Slot
    option: Option
    chance: float
    others: Sequence[Option] = ()


@dataclass(eq=False, slots=True)
class Candidate:
    """`explains` are the terms that it accounts for in the reply."""

    signature: Signature
    call: Call
    pointed: Sequence[Pointed]
    groups: Groups
    features: Features
    result: Result = field(default_factory=Result)
    explains: Mapping[str, float] = field(default_factory=dict)
    own_score: float = 0.0
    score: float = 0.0  # with an opinion's word
    opinion: Call | None = None  # the opinion's call that it completes
    search: Call | None = None  # the search decoder's call that it stands for

    def is_like(self, call: Call) -> bool:
        """Whether it is the call, as far as that is known."""
        signature, loose = self.signature, (*call.loose, *call.open)
        if signature.name != call.tool or (call.used and self.call.used != call.used):
            return False
        return bool(self.call.used) or signature.compared(self.call.arguments, loose) == signature.compared(
            call.arguments, loose
        )

    def is_same(self, other: "Candidate") -> bool:
        if self.signature is not other.signature or self.call.used != other.call.used:
            return False
        return bool(self.call.used) or self.call.arguments == other.call.arguments


class Use(NamedTuple):
    call: int
    turn: int
    slot: Slot
    option: Option


class Retrieved(NamedTuple):
    call: int
    column: str


class DialogState:
    """`goals` are ids that a call is waiting for and nobody gave: the reads that give them are implied."""

    def __init__(self, dialog: AnalysedDialog) -> None:
        self.dialog = dialog
        self.taken: list[Candidate] = []
        self.rows: set[Row] = set()
        self.keys: dict[Key, Retrieved] = {}
        self.terms: set[str] = set()
        self.uses: dict[str, list[Use]] = {}
        self.goals: list[Key] = []
        self.unfetchable: set[Key] = set()
        self.postponed: set[tuple[Signature, frozenset[Key | None]]] = set()
        self.last_write = -1
        self.turn = 0
        self.made: list[Candidate] = []  # the calls taken at this turn
        self.unheld: set[str] = set()  # the reply's terms that no result holds
        self.fresh: set[str] = set()  # those of them that nobody has said before
        self.surprise = 0.0  # of the fresh terms, before any of this turn's calls
        self._explained: dict[tuple[Results, int, Columns], tuple[float, float]] = {}

    def begin(self, turn: int) -> None:
        self.turn, self.made, self.goals, self.unfetchable, self._explained = turn, [], [], set(), {}
        self.postponed.clear()
        first = self.dialog.first_term
        self.unheld = self.dialog.messages[turn].at.keys() - self.terms
        self.fresh = {term for term in self.unheld if first[term] == turn}
        self.surprise = self.dialog.records.counts.total_surprise(self.fresh)

    def most_explained(self, results: Results, rows: Rowset | None, fields: Columns) -> tuple[float, float]:
        """The most that one record explains of the fresh terms, and of the unheld ones, on a log scale."""
        fresh = unheld = 0.0
        for number in self.dialog.read(results.table, rows):
            found = self._explained.get(key := (results, number, fields))
            if found is None:
                terms = results.record(number, self.dialog.scope, fields).terms
                said, worth = terms.keys() & self.unheld, terms.__getitem__
                found = (fsum(map(worth, said & self.fresh)), fsum(map(worth, said))) if said else (0.0, 0.0)
                self._explained[key] = found
            fresh, unheld = found[0] if found[0] > fresh else fresh, found[1] if found[1] > unheld else unheld
        return log1p(fresh), log1p(unheld)

    def is_served_from(self, results: Results, numbers: Iterable[int], fields: Columns = None) -> bool:
        """Whether one of the records has the id that is needed."""
        return any(self.goals[-1] in results.record(n, self.dialog.scope, fields).keys for n in numbers)

    def postpones(self, candidate: Candidate) -> bool:
        """Whether the candidate takes an id that nobody gave, which then becomes the goal."""
        for one in candidate.pointed:
            key = one.option.key if one.option.in_table and self.givers(one.option) else None
            if key and key not in self.unfetchable and key not in self.goals:
                self.goals.append(key)
                self.postponed.add((candidate.signature, ids_of(candidate.pointed)))
                return True
        return False

    def is_served_by(self, candidate: Candidate) -> bool:
        """Whether a read gives the id that is needed, without taking one that is being waited for."""
        gives = self.goals[-1] in candidate.result.keys
        return gives and not any(one.option.key in self.goals for one in candidate.pointed)

    def give_up(self) -> None:
        self.unfetchable.add(self.goals.pop())

    def givers(self, option: Option) -> set[str] | None:
        """The reads that could give an id, if the agent cannot have had it before this turn's message."""
        if not option.key or option.logged or option.first_said < self.turn or option.key in self.keys:
            return None
        return self.dialog.records.fetchable.get(option.key[0])

    def take(self, candidate: Candidate) -> None:
        index, result = len(self.taken), candidate.result
        self.taken.append(candidate)
        self.made.append(candidate)
        self.postponed = {one for one in self.postponed if one[0] is not candidate.signature}
        own = {one.option.key for one in candidate.pointed}
        for one in candidate.pointed:
            if one.option.is_value:
                self.uses.setdefault(one.option.text, []).append(Use(index, self.turn, one.slot, one.option))
        for key, column in result.keys.items():
            if key not in own:
                self.keys.setdefault(key, Retrieved(index, column))
        self.goals = [goal for goal in self.goals if goal not in self.keys]
        self.rows.update(result.rows)
        self.terms.update(result.terms)
        self.unheld, self.fresh, self._explained = self.unheld - self.terms, self.fresh - self.terms, {}
        if candidate.signature.writes:
            self.last_write = self.turn


def places_of_record(state: DialogState, pointed: Sequence[Pointed]) -> list[tuple[int, int, int]]:
    """Where the exchange speaks of the record that a call is on. The signed-in customer is in every call."""
    record = next((one.option for one in pointed if one.option.key and not one.option.logged), None)
    exchange = (*state.dialog.requests[state.turn], state.turn)
    return places_in(state.dialog, record, exchange, PLACED) if record else []


def ids_of(pointed: Sequence[Pointed]) -> frozenset[Key | None]:
    """By these a postponed call is known again. None stands for any other value."""
    return frozenset(one.option.key for one in pointed if one.option.is_value and one.slot.sort != "prose")
