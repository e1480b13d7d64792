"""Dialogs, their look-ups, and what people have taught about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from kbs.languages import find_language
from kbs.query import Query
from kbs.tools import Call

Speaker = Literal["user", "assistant", "system"]


@dataclass(frozen=True, slots=True)
class Message:
    role: Speaker
    content: str
    time: str | None = None  # ISO 8601, where the log has it


@dataclass(frozen=True, slots=True)
class Dialog:
    """`keys` are the log's own further keys, such as `started` or a customer's id, with their values as text.

    `opinion` has the calls that a model, the `source`, gave for it, with None for a blank. They are
    candidates, never decisions, and their turns may be wrong or past the end. With no opinion it is None.
    `proposed` are the source's look-ups that none of the desk's own tools expresses.
    An opinion of `reads_only` does not say whether there were writes.
    """

    id: str
    messages: tuple[Message, ...]
    keys: tuple[tuple[str, str], ...] = ()
    proposed: tuple["Lookup", ...] = ()
    opinion: tuple[Call, ...] | None = None
    source: str = ""
    reads_only: bool = False

    def key(self, name: str) -> str | None:
        return self.id if name == "id" else dict(self.keys).get(name)


def language_of(dialogs: Iterable[Dialog]) -> str:
    return find_language(message.content for dialog in dialogs for message in dialog.messages)


@dataclass(frozen=True, slots=True)
class Lookup:
    """A query before the agent message at `turn`. No query: it cannot be expressed."""

    turn: int
    query: Query | None


@dataclass(frozen=True, slots=True)
class PhraseRule:
    """A person's word that a phrase means a cell's value or, if not `means`, that it does not."""

    text: str
    table: str
    column: str
    value: str
    means: bool = True


@dataclass(frozen=True, slots=True)
class CallVerdict:
    """A person's word on one call, which says nothing of its dialog's others.

    A read's `query` identifies it where an induced tool has had another name since.
    """

    call: Call
    right: bool
    query: Query | None = None

    def is_on(self, call: Call, query: Query | None = None) -> bool:
        same = (call.tool, call.arguments) == (self.call.tool, self.call.arguments)
        renamed = call.tool != self.call.tool and query is not None and query == self.query
        return call.turn == self.call.turn and (same or renamed)


@dataclass(frozen=True)
class Teaching:
    """Checked decisions: each dialog's whole list of look-ups by its id, and rules on phrases.

    `calls` has the whole list of calls of those dialogs whose calls were decided.
    """

    labels: Mapping[str, tuple[Lookup, ...]] = field(default_factory=dict)
    phrases: tuple[PhraseRule, ...] = ()
    calls: Mapping[str, tuple[Call, ...]] = field(default_factory=dict)
