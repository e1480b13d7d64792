"""A call's arguments so far, and what they and the earlier calls say of the next one."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from math import log

from engine.calls.analysis import AnalysedDialog, per_dialog
from engine.calls.options import NEVER, OPEN, PLACED, Option, places_in
from engine.calls.records import Key, Row
from engine.calls.results import Columns, Results
from engine.calls.slots import Signature, Slot
from engine.calls.state import DialogState, Pointed, places_of_record
from engine.calls.terms import number_term
from engine.factors import Features
from engine.turns.rowsets import Rowset
from kbs.memo import cached_property
from kbs.query import Condition
from kbs.tools import Call

LEAST_CHANCE = 1e-6
PAIRED = 0.4  # chance of a replacement, below which its item is doubted too
MOST_READ, MOST_PRICED = 12, 3  # rows of a value


@dataclass(eq=False)
class Context:
    """`values` are the `pointed` that have one. It `has_gap` if one is open, other than an id that no table
    holds.

    A read of a table has `results`. `rows` are those that its arguments so far pick, or None before the first
    that picks any.
    """

    signature: Signature
    state: DialogState
    results: Results | None = None
    pointed: tuple[Pointed, ...] = ()
    values: tuple[Pointed, ...] = ()
    has_gap: bool = False
    log_chance: float = 0.0
    rows: Rowset | None = None
    fields: Columns = None
    partner: Pointed | None = None

    def having(self, *pointed: Pointed) -> "Context":
        values, gap, chance, rows, fields = self.values, self.has_gap, self.log_chance, self.rows, self.fields
        for one in pointed:
            slot = one.slot
            chance += log(one.chance if one.chance > LEAST_CHANCE else LEAST_CHANCE)
            if not one.option.is_value:
                gap = gap or (one.option is OPEN and bool(slot.place or not slot.is_id))
                continue
            values += (one,)
            if self.results:
                # The members of a list are alternatives.
                is_further = slot.many and slot.binding.op == "=" and one is not pointed[0]
                found, fields = self._narrowed(slot, one.option, self.rows if is_further else rows, fields)
                rows = rows | found if is_further and rows is not None and found is not None else found
        pointed = self.pointed + pointed
        return Context(self.signature, self.state, self.results, pointed, values, gap, chance, rows, fields)

    def call(self, ok: bool = True, used: tuple[str, str] | None = None) -> Call:
        arguments = self.signature.arguments([(one.slot, one.option.value) for one in self.pointed])
        return Call(self.state.turn, self.signature.name, arguments, ok, used=used)

    def paired(self, slot: Slot) -> "Context":
        """Without the pairs whose second is in doubt or is used up, if a better one remains."""
        pairs = list(zip(self.led(slot), (one for one in self.pointed if one.slot is slot), strict=True))
        used, dropped = {first.option.text for first, _ in pairs}, list[Pointed]()
        ranked = sorted(pairs, key=lambda pair: -pair[0].chance * pair[1].chance * pair[1].option.is_value)
        for rank, (first, second) in enumerate(ranked):
            if rank and (not second.option.is_value or second.option.text in used or second.chance < PAIRED):
                dropped += [first, second]
            used.add(second.option.text)
        kept = Context(self.signature, self.state).having(*filterfalse(dropped.__contains__, self.pointed))
        return replace(self, pointed=kept.pointed, values=kept.values, has_gap=kept.has_gap)

    def led(self, slot: Slot) -> list[Pointed]:
        return [one for one in self.values if one.slot.path == slot.leader]

    def _narrowed(
        self, slot: Slot, option: Option, rows: Rowset | None, fields: Columns
    ) -> tuple[Rowset | None, Columns]:
        dialog, place = self.state.dialog, slot.picks
        if slot.binding.role == "fields":
            is_column = option.cell in dialog.records.kb.profiles[str(self.signature.binding.table)]
            return rows, (*(fields or ()), *[option.cell] * is_column)
        if place is None or isinstance(option.value, dict):
            return rows, fields
        if slot.binding.op == "=":
            found = dialog.records.holding(place, option.cell)
        else:
            found = dialog.records.meeting(place[0], Condition(place[1], slot.binding.op, option.cell))
        if rows is None:
            return dialog.scoped(place[0], found) if dialog.scopes else found, fields
        return rows & found, fields

    def allowed(self, slot: Slot, options: Sequence[Option]) -> tuple[Option, ...] | None:
        """A list's members are the record's, and a replacement is of its partner's kind, where any are."""
        if self.partner and slot.listed == len(slot.path):
            dialog, partner = self.state.dialog, self.partner.option
            theirs = _ids(dialog, partner) - {one.option.key for one in self.values if not one.slot.listed}
            found = [one for one in options if not theirs.isdisjoint(_ids(dialog, one))]
            return tuple(one for one in found if one.text != partner.text) or None
        if not self.partner and slot.means("new"):
            return None
        rows = set(self.partner.option.rows) if self.partner else self._anchor[0]
        return tuple([one for one in options if not rows.isdisjoint(one.rows)]) or None

    def calls_for(self, option: Option) -> bool:
        """Whether a read should weigh the option however little else speaks for it."""
        if not self.results:
            return False
        rows = Rowset([number for table, number in option.rows if table == self.results.table])
        return self.state.is_served_from(self.results, self.state.dialog.read(self.results.table, rows))

    @property
    def is_idle(self) -> bool:
        """Whether the call would so far ask for nothing, or change nothing."""
        if self.signature.binding.effect == "updates" and self.signature.writes:
            return (
                sum(one.slot.binding.role != "commit" for one in self.values) < 2
                and sum(slot.required and slot.binding.role != "commit" for slot in self.signature.slots) < 2
            )
        return not self.signature.writes and not self.values

    def holds(self, option: Option) -> bool:
        """Whether the record that a write touches has the value already."""
        return not self._anchor[0].isdisjoint(option.rows)

    def unfilled(self, slot: Slot, last: bool) -> Features:
        if slot.required:
            return {"open": 1, "open_id": slot.is_id and not slot.place, "open_field": bool(self.partner)}
        return {
            "left_out": 1,
            "left_out_last": last and slot.leader is None,
            "left_out_beside_key": any(
                one.slot.sort == "key" and not one.slot.required for one in self.values
            ),
            "left_out_idle": self.is_idle and slot.leader is None,
            "left_out_of_many": log(self.signature.optional),
            "left_out_field": slot.leader is not None,
        }

    def features(self, slot: Slot, option: Option, offered: int) -> Features:
        features: Features = {}
        state = self.state
        if option.key:
            if option.key in state.keys:
                features["retrieved"] = 1
            elif givers := state.givers(option):
                features["out_of_reach" if givers == {slot.tool} else "unsourced"] = 1
        if option.text in state.uses:
            self._add_uses(features, slot, option)
        for other in self.values:
            if other.option.text == option.text and other.slot is not slot and slot.sort != "flag":
                features["same_as_fellow"] = 1
        if self.values and option.occurrences:
            self._add_fellows(features, slot, option)
        if self.results:
            self._add_result(features, slot, option, self.results)
        elif option.rows:
            self._add_record(features, slot, option)
        if self.signature.writes and self.values and self.record_places:
            self._add_nearness(features, option)
        if self.partner and option.key:
            features["difference_said"] = self.is_difference_said(self.partner.option, option)
        if self.partner and option.member:
            messages, said = state.dialog.messages, self.partner.option.occurrences
            negated = any(messages[one.message].is_negated(one.first) for one in said)
            features["agrees_with_partner"] = negated == any("~no" in word for word in option.member.words)
        if slot.many:
            features["item"] = 1
            features["items_offered"] = log(offered)
        return features

    def _add_uses(self, features: Features, slot: Slot, option: Option) -> None:
        state, uses = self.state, self.state.uses[option.text]
        for use in uses:
            if use.slot is slot:
                features["used_this_turn" if use.turn == state.turn else "used_by_tool"] = 1
            elif use.slot.writes:
                continue
            elif use.slot.path == slot.path or (slot.place and use.slot.place == slot.place):
                features["used_alike"] = 1
            elif use.slot.place and slot.place and use.option.key != option.key:
                features["used_otherwise"] = 1
        if uses[-1].call == len(state.taken) - 1:
            features["used_last"] = 1

    def _add_fellows(self, features: Features, slot: Slot, option: Option) -> None:
        count, gap = bisect_left(option.occurrences, (self.state.turn + 1,)), NEVER
        said = option.occurrences[max(0, count - 3) : count]
        for other in self.values:
            for at, start, stop, _, _, _ in other.option.occurrences:
                for one in said:
                    if one.message != at:
                        continue
                    if one.first < stop and start < one.last:
                        features["same_words_as_fellow"] = other.slot.leader is None and slot.leader is None
                    else:
                        gap = min(gap, abs(one.first - start))
        if gap < NEVER:
            features["beside_fellow"] = 1 / log(2 + gap)

    @cached_property
    def record_places(self) -> list[tuple[int, int, int]]:
        """Where the exchange speaks of the record."""
        return places_of_record(self.state, self.values)

    def _add_nearness(self, features: Features, option: Option) -> None:
        """Where a message speaks of several records, a value goes with the one that it stands by."""
        own = self.record_places
        for at, first, last in places_in(self.state.dialog, option, {at for at, _, _ in own}, PLACED):
            if (
                gap := min(max(first - stop, start - last) for there, start, stop in own if there == at)
            ) >= 0:
                features["beside_record"] = max(1 / (1 + gap), features.get("beside_record", 0.0))

    def is_difference_said(self, old: Option, new: Option) -> bool:
        dialog, turn = self.state.dialog, self.state.turn
        amounts, lately = dialog.records.amounts, dialog.messages[dialog.questions[turn].start : turn + 1]
        differences = {
            number_term(round(abs(size - amounts(other)[column]), 2))
            for row in old.rows[:MOST_PRICED]
            for other in new.rows[:MOST_PRICED]
            for column, size in amounts(row).items()
            if column in amounts(other)
        }
        return any(term in one.at for term in differences if len(term) > 1 for one in lately)

    def _add_result(self, features: Features, slot: Slot, option: Option, results: Results) -> None:
        state, (rows, fields) = self.state, self._narrowed(slot, option, self.rows, self.fields)
        if rows is self.rows and fields == self.fields:
            return
        fresh, unheld = state.most_explained(results, rows, fields) if rows is None or rows else (0.0, 0.0)
        before = (0.0, 0.0) if slot.required else self._explained
        features["result_fresh"], features["result_unheld"] = fresh - before[0], unheld - before[1]
        if state.goals and option.key != state.goals[-1]:
            read = state.dialog.read(results.table, rows)
            features["result_needed"] = state.is_served_from(results, read, fields)
        if rows is not None and not rows:
            features["result_empty"] = 1
        elif rows is not None and self.rows is not None and len(rows) == len(self.rows):
            features["result_same"] = 1

    @cached_property
    def _explained(self) -> tuple[float, float]:
        assert self.results
        return self.state.most_explained(self.results, self.rows, self.fields)

    @cached_property
    def _anchor(self) -> tuple[frozenset[Row], frozenset[Key]]:
        """The rows of the record that a write touches, and the ids in them."""
        for one in self.values:
            if one.option.rows:
                return frozenset(one.option.rows), _ids(self.state.dialog, one.option)
        return frozenset(), frozenset()

    @cached_property
    def _shared(self) -> frozenset[Row]:
        """The rows that hold all the arguments so far that are in a row."""
        found: frozenset[Row] = frozenset()
        for one in self.values:
            found = found.intersection(one.option.rows) or found or frozenset(one.option.rows)
        return found

    def _add_record(self, features: Features, slot: Slot, option: Option) -> None:
        dialog, (rows, keys) = self.state.dialog, self._anchor
        if not rows:
            for row in option.rows[:MOST_READ]:
                if row[0] == self.signature.binding.table:
                    named = self.signature.qualifiers & dialog.records.statuses(row)
                    features["record_as_named"] = bool(named)
                    break
        elif not rows.isdisjoint(option.rows):
            # A dump that was taken after the chat has the new value.
            changing = not slot.required or slot.means("new")
            wished = changing and any(dialog.by_customer[one.message] for one in option.occurrences)
            features["in_record" if not changing else "in_later_dump" if wished else "in_record_already"] = 1
            features["in_same_row"] = not self._shared.isdisjoint(option.rows)
        elif (keys & _ids(dialog, option, MOST_READ)) - {option.key}:
            features["linked_to_record"] = 1


@per_dialog
def _ids(dialog: AnalysedDialog, option: Option, most: int | None = None) -> frozenset[Key]:
    """Those in the rows that hold a value."""
    return frozenset().union(*map(dialog.records.keys, option.rows[:most]))
