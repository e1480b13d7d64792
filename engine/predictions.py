"""What a trained model says, with its evidence. Spans are character offsets into a message.

These have no slots: workers send them by the million, and pickling slots is five times as slow.
"""

from dataclasses import dataclass
from typing import Any, Literal

from kbs.query import Condition, Query
from kbs.tools import Call


@dataclass(frozen=True)
class Reason:
    """The words behind a condition. `message` is None where no words were found."""

    condition: Condition
    how: str
    message: int | None = None
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Entity:
    """A cell that the agent says."""

    message: int
    start: int
    end: int
    table: str
    column: str
    value: str


@dataclass(frozen=True)
class RunnerUp:
    query: Query
    probability: float
    policy_probability: float


@dataclass(frozen=True)
class Contribution:
    """What one factor added to a look-up's log odds, and to those of the best other account."""

    factor: str
    help: str
    points: float
    runner_up: float = 0.0


@dataclass(frozen=True)
class Unexplained:
    """A line of the ledger: a value that an agent says from nowhere, or a customer gives to no look-up."""

    turn: int
    start: int
    end: int
    text: str
    side: Literal["agent", "customer"]


@dataclass(frozen=True)
class PredictedLookup:
    turn: int
    query: Query
    confidence: float
    policy_probability: float = 1.0
    reasons: tuple[Reason, ...] = ()
    runners_up: tuple[RunnerUp, ...] = ()
    factors: tuple[Contribution, ...] = ()  # the weightiest first
    call: int | None = None  # the index of the call that it is the SQL of


@dataclass(frozen=True)
class Origin:
    """Where an argument's value came from: some words, a field of an earlier call's result, or a log's key.

    With none of these it is a default or a guess from the schema. `others` are the next likeliest values,
    and `chance` is its own.
    """

    parameter: str
    message: int | None = None
    start: int = 0
    end: int = 0
    call: int | None = None
    field: str | None = None
    key: str | None = None
    others: tuple[Any, ...] = ()
    chance: float = 1.0


@dataclass(frozen=True)
class PredictedCall:
    """`implied` says that it shows only through a later call, which needs an id from its result."""

    call: Call
    confidence: float
    origins: tuple[Origin, ...] = ()
    runners_up: tuple[tuple[Call, float], ...] = ()
    factors: tuple[Contribution, ...] = ()  # the weightiest first
    implied: bool = False


@dataclass(frozen=True)
class State:
    """What the user wants before the agent message at `turn`: a query or, with no table, keywords."""

    turn: int
    query: Query | None
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prediction:
    """`confidence` is the chance that the whole list is right, and `missed` that it lacks a look-up."""

    dialog_id: str
    lookups: tuple[PredictedLookup, ...]
    confidence: float
    missed: float = 0.0
    entities: tuple[Entity, ...] = ()
    states: tuple[State, ...] = ()
    unexplained: tuple[Unexplained, ...] = ()
    calls: tuple[PredictedCall, ...] = ()


@dataclass(frozen=True)
class Forecast:
    """From the past alone: the chance that a look-up comes next, and its likeliest query."""

    probability: float
    query: Query | None


@dataclass(frozen=True)
class Phrase:
    """Words that mean a cell's value, the look-ups that bear it out, and some of their dialogs' ids."""

    text: str
    table: str
    column: str
    value: str
    support: int
    examples: tuple[str, ...] = ()
