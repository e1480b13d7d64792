"""Searches for others like an item of the customer's. The search decoder knows no record, so misses them."""

from collections.abc import Iterator
from dataclasses import replace

from engine.calls.arguments.pointer import Pointer
from engine.calls.kinds import Proposer
from engine.calls.options import TOLD
from engine.calls.slots import Signature
from engine.calls.state import Candidate, DialogState
from kbs.binding import typed
from kbs.tools import Call

FEWEST = 2  # rows offered
NATURAL = frozenset({"result_size", "detail_follows", "argument_unsaid", "optional_chance"})
"""They speak against a read of a record, and are to be expected of such a search."""


def alternatives(proposer: Proposer, state: DialogState, pointer: Pointer) -> Iterator[Candidate]:
    for call in _calls(proposer.signature, state):
        found = proposer.follow(state, replace(pointer, trusts=True), call, (), False)
        found.features = {name: value for name, value in found.features.items() if name not in NATURAL}
        yield found


def _calls(signature: Signature, state: DialogState) -> Iterator[Call]:
    """By the most telling column in which the rows on offer are all like one that a record has."""
    dialog, records, table = state.dialog, state.dialog.records, str(signature.binding.table)
    told = {} if any(one.search for one in state.made) else dialog.matches(table).get(state.turn, {})
    if len(told) < FEWEST:
        return
    held = {key for key, found in state.keys.items() if not state.taken[found.call].search}
    own = [(table, n) for n in dialog.near_rows[table] if not held.isdisjoint(records.keys((table, n)))]
    least = max(TOLD.nats, max(told.values()).score / 2)
    offered = [row for row, match in told.items() if match.score > least and row not in own]
    shared = [
        (records.kb.profiles[table][slot.place[1]].distinct, slot.path[0], [value] if slot.many else value)
        for slot in signature.slots
        if own and len(offered) >= FEWEST and slot.place and slot.place[0] == table and len(slot.path) == 1
        if slot.binding.op == "=" and slot.sort in ("text", "enum")
        if len(cells := {records.cell(row, slot.place[1]) for row in offered}) == 1
        if any(records.cell(row, slot.place[1]) in cells for row in own)
        if (value := typed(min(cells), slot.schema)) != ""
    ]
    if shared:
        _, name, given = max(shared, key=lambda one: one[0])
        blanks = dict.fromkeys(signature.tool.parameters.get("required", ()))
        yield Call(state.turn, signature.name, blanks | {name: given})
