"""What the calls so far have retrieved and used. It is carried from turn to turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.calls.analysis import AnalysedDialog
from engine.calls.options import PLACED, Option, places_in
from engine.calls.records import Key, Row
from engine.calls.results import Result
from engine.calls.slots import Signature, Slot
from engine.calls.weights import Groups
from engine.factors import Features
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
        self.goals: list[frozenset[Key]] = []
        self.unfetchable: set[Key] = set()
        self.postponed: set[tuple[Signature, frozenset[Key | None]]] = set()
        self.last_write = -1
        self.turn = 0
        self.made: list[Candidate] = []  # the calls taken at this turn
        self.unheld: set[str] = set()  # the reply's terms that no result holds
        self.fresh: set[str] = set()  # those of them that nobody has said before
        self.news: set[str] = set()  # the fresh terms, before any of this turn's calls
        self.gains: dict[object, tuple[float, float]] = {}  # what each record would explain of the two

    def begin(self, turn: int) -> None:
        self.turn, self.made, self.goals, self.unfetchable, self.gains = turn, [], [], set(), {}
        self.postponed.clear()
        first = self.dialog.first_term
        self.unheld = self.dialog.messages[turn].at.keys() - self.terms
        self.fresh = self.news = {term for term in self.unheld if first[term] == turn}

    @property
    def needs(self) -> frozenset[Key]:
        return self.goals[-1] if self.goals else frozenset()

    def postpones(self, candidate: Candidate) -> bool:
        """Whether the candidate takes an id that nobody gave, which then becomes the goal."""
        options = (
            one.option for one in candidate.pointed if one.option.in_table and not self.is_sourced(one.option)
        )
        missing = [
            one.key for one in options if one.key and one.key not in self.unfetchable.union(*self.goals)
        ]
        self.goals += [frozenset(missing[:1])] * bool(missing)
        if missing:
            self.postponed.add(
                (
                    candidate.signature,
                    frozenset(
                        one.option.key
                        for one in candidate.pointed
                        if one.option.is_value and one.slot.sort != "prose"
                    ),
                )
            )
        return bool(missing)

    def is_served_by(self, candidate: Candidate) -> bool:
        """Whether a read gives the id that is needed, without taking one that is being waited for."""
        awaited = frozenset[Key]().union(*self.goals)
        return not self.needs.isdisjoint(candidate.result.keys) and awaited.isdisjoint(
            one.option.key for one in candidate.pointed
        )

    def give_up(self) -> None:
        self.unfetchable |= self.goals.pop()

    def is_sourced(self, option: Option) -> bool:
        """Whether the agent could have had an id before writing this turn's message."""
        return (
            option.key is None
            or option.logged is not None
            or option.key in self.keys
            or option.key[0] not in self.dialog.records.fetchable
            or option.first_said < self.turn
        )

    def is_out_of_reach(self, slot: Slot, option: Option) -> bool:
        """Whether nobody gave an id, and only the tool that would take it could."""
        if option.key is None or self.is_sourced(option):
            return False
        return self.dialog.records.fetchable[option.key[0]] == {slot.tool}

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
        self.goals = [goal for goal in self.goals if not goal <= self.keys.keys()]
        self.rows.update(result.rows)
        self.terms.update(result.terms)
        self.unheld, self.fresh, self.gains = self.unheld - self.terms, self.fresh - self.terms, {}
        if candidate.signature.writes:
            self.last_write = self.turn


def places_of_record(state: DialogState, pointed: Sequence[Pointed]) -> list[tuple[int, int, int]]:
    """Where the exchange speaks of the record that a call is on. The signed-in customer is in every call."""
    record = next((one.option for one in pointed if one.option.key and not one.option.logged), None)
    exchange = (*state.dialog.requests[state.turn], state.turn)
    return places_in(state.dialog, record, exchange, PLACED) if record else []
