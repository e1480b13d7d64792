"""A dialog as the research formats see it: speakers who alternate, with slots and values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from annotator.exports.entries import Export
from annotator.exports.entry import Entry
from annotator.exports.making import Capacity
from annotator.exports.names import ascii_names
from annotator.grounding.exchanges import Exchange
from kbs.binding.schemas import as_text
from kbs.errors import AnnotatorError
from kbs.query import Query

MOST_CATEGORIES = 50
MOST_SPLITS = 50
NO_CATEGORY = ("dontcare", "?")  # ConvLab gives these a meaning of its own


def equalities(query: Query) -> dict[str, str]:
    """The conditions that a format with no operators can hold."""
    return {column: str(value) for column, op, value in query.where if op == "=" and value}


def equality_only(one: Exchange) -> str | None:
    """The refusal of a format with no operators. It holds a read as its look-ups."""
    if one.query is None:
        return None if one.kind == "write" else "the format has no read without a table"
    if one.query.order or one.query.limit is not None:
        return "the format has no sorts or limits"
    if len(equalities(one.query)) < len(one.query.conditions):
        return "the format has only `column = value`, once for each column"
    return None


SLOTS_ONLY = Capacity(equality_only)
INTENT = "Search"


@dataclass
class Turn:
    """A run of one speaker's messages. A user's has a `state`, and an agent's has `calls`, both by service.

    A service is a table, or a tool that writes. The formats have room for one call a service and turn.
    Any before it are `earlier`.
    """

    role: str
    texts: list[str] = field(default_factory=list)
    calls: dict[str, Exchange] = field(default_factory=dict)
    earlier: dict[str, list[Exchange]] = field(default_factory=dict)
    state: dict[str, dict[str, str]] = field(default_factory=dict)
    keywords: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(self.texts)


def alternating(entry: Entry, export: Export) -> list[Turn]:
    """System prompts are left out. An empty list, reported, where nobody else speaks."""
    turns: list[Turn] = []
    places: dict[int, int] = {}
    for number, message in enumerate(entry.messages):
        if message["role"] != "system":
            if not turns or turns[-1].role != message["role"]:
                turns.append(Turn(message["role"]))
            turns[-1].texts.append(message["content"])
            places[number] = len(turns) - 1
    if not turns:
        export.omit(entry, "it holds only a system prompt")
        return []
    for call in (one for one in entry.exchanges if not one.refusal):
        turn, service = turns[places[call.turn]], call.query.table if call.query else call.call.tool
        if service in turn.calls:
            turn.earlier.setdefault(service, []).append(turn.calls.pop(service))
        turn.calls[service] = call
    _add_states(turns, places, entry, export)
    return turns


def _add_states(turns: list[Turn], places: dict[int, int], entry: Entry, export: Export) -> None:
    """A table's state lasts until it changes. A look-up, which a person may have corrected, overrules it."""
    wanted: dict[int, dict[str, Query]] = {}
    for message, query in [
        *((s.turn, s.query) for s in entry.states),
        *((c.turn, c.query) for c in entry.exchanges),
    ]:
        if query and export.shown.fits(query):
            wanted.setdefault(places.get(message, 0) - 1, {})[query.table] = query
    keywords = {places.get(state.turn, 0) - 1: state.keywords for state in entry.states}
    state: dict[str, dict[str, str]] = {}
    for place, turn in enumerate(turns):
        for table, query in wanted.get(place, {}).items():
            state = {**{t: s for t, s in state.items() if t != table}, table: equalities(query)}
            export.report.partial_states += len(state[table]) < len(query.conditions)
        if turn.role == "user":
            turn.state, turn.keywords = state, keywords.get(place, ())


def service_call(call: Exchange) -> dict[str, Any]:
    if call.query:
        return {"method": INTENT, "parameters": equalities(call.query)}
    return {"method": call.call.tool, "parameters": _slot_values(call.call.arguments)}


def results(call: Exchange) -> list[dict[str, str]]:
    """A write that was turned down has none."""
    if call.query:
        return list(call.result["rows"])
    value = call.value
    return [_slot_values(value if isinstance(value, dict) else {"result": value})] if call.call.ok else []


def total(call: Exchange) -> int:
    return int(call.result["total"] if call.query else call.call.ok)


def _slot_values(values: Mapping[str, Any]) -> dict[str, str]:
    """Every value is a string, so a list or an object is its JSON text."""
    return {name: as_text(value) for name, value in values.items() if value is not None}


def earlier_calls(turn: Turn, service: str) -> list[dict[str, Any]]:
    return [
        service_call(call) | {"results": results(call), "total": total(call)}
        for call in turn.earlier.get(service, ())
    ]


class Slots:
    """Each column as a slot. It is categorical if people search on it and it has few values.

    Those are its own and any that the dialogs ask for in vain, so it is described once they are all seen.
    """

    def __init__(self, export: Export) -> None:
        self._kb = kb = export.shown
        self.writes: dict[str, dict[str, bool]] = {}  # by tool, its slots, and whether each is a parameter
        self._values = {
            (table, name): dict.fromkeys(kb.values(table, name))
            for table, columns in kb.profiles.items()
            for name, column in columns.items()
            if column.role == "search"
            and column.distinct <= MOST_CATEGORIES
            and export.privacy.is_listable(table, name)
        }

    def see(self, turns: list[Turn]) -> None:
        for turn in turns:
            calls = [*turn.calls.values(), *(call for some in turn.earlier.values() for call in some)]
            for write in (call for call in calls if not call.query):
                slots = self.writes.setdefault(write.call.tool, {})
                slots |= dict.fromkeys(write.call.arguments, True)
                slots |= {name: False for row in results(write) for name in row if name not in slots}
            asked = [(call.query.table, equalities(call.query)) for call in calls if call.query]
            for table, values in [*turn.state.items(), *asked]:
                for column, value in values.items():
                    if len(known := self._values.get((table, column), {})) <= MOST_CATEGORIES:
                        known[value] = None

    def of(self, table: str) -> dict[str, dict[str, Any]]:
        described = {}
        for name in self.writes[table] if table in self.writes else self._kb.profiles[table]:
            known = self._values.get((table, name), {})
            values = [
                one for one in known if one.lower() not in NO_CATEGORY and len(known) <= MOST_CATEGORIES
            ]
            described[name] = {
                "description": f"{name} in {table}",
                "is_categorical": bool(values),
                "possible_values": values,
            }
        return described


class SplitNames(dict[str | None, str]):
    """Each split's name in file names and ids, as it is first met."""

    def __init__(self, unsplit: str) -> None:
        self.unsplit = unsplit

    def __missing__(self, split: str | None) -> str:
        if len(self) >= MOST_SPLITS:
            raise AnnotatorError(
                f"The dialogs have over {MOST_SPLITS} splits. Give --make-splits or --drop-key split."
            )
        names = [given or self.unsplit for given in [*self, split]]
        self[split] = ascii_names(dict.fromkeys(names))[names[-1]]
        return self[split]
