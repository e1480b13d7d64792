"""Writes. The evidence is a request, often a confirmation, and a report that repeats the arguments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log, log1p

from engine.calls.arguments.context import Context
from engine.calls.arguments.pointer import Pointer
from engine.calls.kinds import shared
from engine.calls.kinds.gate import LOOKED_BACK, WriteGate, gate_features, gate_log_odds
from engine.calls.options import OPEN, PLACED, SPELLED_OUT, TOLD, Option, places_in
from engine.calls.slots import Signature, Slot
from engine.calls.state import Candidate, DialogState, Pointed, places_of_record
from engine.calls.terms import CONCEPT
from engine.factors import Features, clipped
from kbs.memo import cached_property
from kbs.tools import Call

UNLIKELY = -5.0  # log odds from the exchange alone, below which no arguments are looked for
WIDEST = 4.0  # gap in log odds that still counts


@dataclass(frozen=True, eq=False)
class Writes:
    signature: Signature
    gate: WriteGate

    def propose(self, state: DialogState, pointer: Pointer, expected: bool) -> Sequence[Candidate]:
        log_odds = gate_log_odds(state.dialog, self.gate, pointer.weights)[self.signature]
        if not expected and log_odds[state.turn] < UNLIKELY:
            return []
        # A second call of the tool is most likely on another record, which may not be the likeliest.
        made = [one for one in state.made if one.signature is self.signature]
        filled = pointer.fill(Context(self.signature, state), 1 + bool(made))
        return [self._candidate(one, pointer) for one in filled if not made or _is_spoken_of(one, made)]

    def follow(
        self, state: DialogState, pointer: Pointer, call: Call, also: Sequence[Call], teaching: bool
    ) -> Candidate:
        found = self._candidate(pointer.follow(Context(self.signature, state), call, also, teaching), pointer)
        found.call = replace(found.call, ok=call.ok and (found.call.ok or not pointer.mends))
        return found

    @cached_property
    def _other_qualifiers(self) -> set[str]:
        """The words by which the table's other writes are named, and this one is not."""
        rivals = (one for one in self.gate.writes if one.binding.table == self.signature.binding.table)
        return {term for one in rivals for term in one.qualifiers} - self.signature.qualifiers

    def _candidate(self, context: Context, pointer: Pointer) -> Candidate:
        signature, state = self.signature, context.state
        dialog, turn, reply = state.dialog, state.turn, state.dialog.messages[state.turn]
        features = shared.of_step(state, signature) | gate_features(dialog, self.gate, turn, signature)
        log_odds = gate_log_odds(dialog, self.gate, pointer.weights)[signature]
        later = max([these for at, these in log_odds.items() if at > turn], default=UNLIKELY)
        features["later_better"] = clipped(later - log_odds[turn], 0, WIDEST)
        shared.add_arguments(features, context)
        values = [one for one in context.values if one.slot.sort != "prose"]
        self._add_values(features, context, values)
        _add_earlier_calls(features, context, values)
        features["new_code"] = signature.binding.effect == "creates" and any(
            dialog.first_term.get(reply.text.words[m.last - 1]) == turn for m in reply.text.codes
        )
        features["awaits_yes"] = "verb_pending" in features and "quote" not in features and not reply.doneness
        call = context.call(ok="failed" not in reply.acts or bool(reply.done))
        evidence = "call reported" if reply.doneness > 0.4 else "call unreported"
        groups = "call", "call write", evidence, signature.name
        return Candidate(signature, call, context.pointed, groups, features, explains=_repeated(context))

    def _add_values(self, features: Features, context: Context, values: Sequence[Pointed]) -> None:
        """What the talk says of the record, which comes first, and of the changes to it."""
        state, signature, changes = context.state, self.signature, []
        dialog, turn = state.dialog, state.turn
        for one in values:
            if one.slot.binding.role == "commit":
                if not one.option.commits(one.slot):
                    features["quote"] = 1
            elif not one.option.logged:
                changes.append(one.option)
            if one.option.key and not one.option.in_table and not one.slot.sets:
                features["record_unknown"] = 1
        for one in values[:1]:
            if row := next((row for row in one.option.rows if row[0] == signature.binding.table), None):
                cells, others = dialog.records.statuses(row), self._other_qualifiers
                features["record_as_other_named"] = bool(cells & others) and not cells & signature.qualifiers
                if one.option.key and one.slot.binding.role != "commit" and not one.option.logged:
                    del changes[0]
            if one.option.key and not places_in(dialog, one.option, (turn,), SPELLED_OUT):
                reported = (places_in(dialog, other, (turn,), SPELLED_OUT) for other in one.others)
                features["other_record_reported"] = any(reported)
        wished = _add_changes(features, state, changes) if changes else 0
        held = (
            signature.binding.effect == "updates"
            and not wished
            and any(context.holds(one.option) for one in values[1:])
            and all(context.holds(one.option) or not one.slot.place for one in values[1:])
        )
        features["nothing_to_change"] = held or context.is_idle
        for slot in signature.slots:
            if slot.leader and slot.sort == "key":
                pairs = zip(context.led(slot), (one for one in values if one.slot is slot), strict=False)
                if any(context.is_difference_said(old.option, new.option) for old, new in pairs):
                    features["difference_reported"] = 1


def _add_changes(features: Features, state: DialogState, changes: Sequence[Option]) -> int:
    """Returns how many the customer has asked for, or has just taken up the agent's offer of."""
    dialog, turn, question = state.dialog, state.turn, state.dialog.questions[state.turn]
    heard = range(max(0, turn - LOOKED_BACK), turn + 1)
    since = max(state.last_write if state.last_write < turn else 0, heard.start)
    wished = offered = unheard = reported = 0
    for option in changes:
        told = [at for at, _, _ in places_in(dialog, option, heard, TOLD)]
        is_offered = bool(places_in(dialog, option, question, TOLD))
        is_asked = any(at >= since and dialog.by_customer[at] for at in told)
        wished += is_asked or (is_offered and "customer_agreed" in features)
        offered += is_offered
        unheard += not told
        reported += bool(option.key and places_in(dialog, option, (turn,), PLACED))
    features["changes_wished"] = wished / len(changes) - 0.5
    features["changes_offered"] = offered / len(changes)
    features["many_unheard"] = log(max(1, unheard))
    features["rows_reported"] = log1p(reported)
    return wished


def _add_earlier_calls(features: Features, context: Context, values: Sequence[Pointed]) -> None:
    state, turn = context.state, context.state.turn
    for one in context.pointed:
        if one.option is OPEN and one.slot.is_id and not one.slot.place:
            features["id_not_created" if creator(state.taken, one.slot) is None else "id_created"] = 1
    for use in state.uses.get(values[0].option.text, ()) if values and values[0].option.key else ():
        if use.slot.writes:
            features["record_written"] = 1
            features["record_just_written"] = use.turn >= state.dialog.questions[turn].start
    if read := next((one for one in reversed(state.taken) if not one.signature.writes), None):
        features["follows_last_read"] = any(
            one.option.key in read.result.keys and not one.option.logged for one in values
        )
    if not state.made:
        return
    writes = [one for one in state.made if one.signature.writes]
    features["reply_explained"] = log1p(
        sum(sum(one.explains.values()) for one in state.made if one not in writes)
    )
    if not writes:
        return
    keys = {one.option.key for one in values if one.option.key}
    same = [one for one in writes if one.signature is context.signature]
    # A further write before one message has words of its own for its record.
    taken = [span for one in writes for span in places_of_record(state, one.pointed)]
    own = [
        at
        for at, first, last in context.record_places
        if not any(at == there and first < stop and start < last for there, start, stop in taken)
    ]
    features |= {
        "write_this_turn": 1,
        "same_record_this_turn": bool(keys)
        and any(keys <= {its.option.key for its in one.pointed} for one in same),
        "variant_this_turn": any(_is_variant(context, one) for one in same),
        "further_record_named": bool(own),
        "further_record_reported": turn in own,
    }


def _differing(context: Context, made: Sequence[Candidate]) -> list[Option]:
    theirs = {(one.slot, one.option.text) for other in made for one in other.pointed}
    return [one.option for one in context.values if (one.slot, one.option.text) not in theirs]


def _is_spoken_of(context: Context, made: Sequence[Candidate]) -> bool:
    """Whether the exchange has a value that the calls just made lack, if this one has any."""
    dialog, turn, new = context.state.dialog, context.state.turn, _differing(context, made)
    exchange = range(dialog.questions[turn].start, turn + 1)
    return not new or any(places_in(dialog, option, exchange, TOLD) for option in new)


def _is_variant(context: Context, made: Candidate) -> bool:
    """Whether the call differs from one just made only in values that the reply does not tell apart."""
    dialog, turn = context.state.dialog, context.state.turn
    return not any(
        option.key or (option.in_table and places_in(dialog, option, (turn,), TOLD))
        for option in _differing(context, [made])
    )


def _repeated(context: Context) -> dict[str, float]:
    """The terms of the arguments that the request or the reply has."""
    dialog, turn = context.state.dialog, context.state.turn
    request, found = dialog.requests[turn], {"": 0.0}
    for one in context.values:
        option = one.option
        if not option.key or not option.rows:
            if one.slot.sort != "prose" and one.slot.required:
                said = [request.start <= o.message <= turn and o.quality > 0.5 for o in option.occurrences]
                found[option.text] = 2.0 * any(said)
        elif one.slot.listed or one is not context.values[0]:
            terms = dialog.records.naming(option.rows[0])
            for at in (*request, turn):
                found |= {term: terms[term] for term in sorted(terms.keys() & dialog.messages[at].at.keys())}
    return found


def creator(taken: Sequence[Candidate], slot: Slot) -> int | None:
    """The earlier write that made the thing whose id the slot takes. It needs no such id itself."""
    thing = {term for term in slot.named if term != "id" and term[0] != CONCEPT}
    makers = [
        (thing <= one.signature.terms.keys(), index)
        for index, one in enumerate(taken)
        if one.signature.writes and one.call.ok
        if not any(other.required and other.path[-1] == slot.path[-1] for other in one.signature.slots)
        if thing <= one.signature.terms.keys() or one.signature.binding.effect == "creates"
    ]
    return min(makers, key=lambda maker: not maker[0])[1] if makers else None
