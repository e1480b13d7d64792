"""A call's arguments so far, and what they and the earlier calls say of the next one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum, log, log1p

from engine.calls.options import NEVER, OPEN, PLACED, Option, places_in
from engine.calls.records import MOST_ROWS, Key, Row
from engine.calls.results import Columns, Result, Results
from engine.calls.slots import Signature, Slot
from engine.calls.state import DialogState, Pointed, places_of_record
from engine.calls.terms import number_term
from engine.factors import Features
from engine.turns.rowsets import Rowset
from kbs.query import Condition
from kbs.tools import Call

LEAST_CHANCE = 1e-6
PAIRED = 0.4  # chance of a replacement, below which its item is doubted too
MOST_READ, MOST_PRICED = 12, 3  # rows of a value


class RowEvidence:
    """What each row of a read's table would explain of the reply, as the state stands."""

    def __init__(self, results: Results, state: DialogState) -> None:
        self.results, self.state = results, state
        self.near = state.dialog.near_rows[results.table]
        self._dialog_id = state.dialog.transcript.dialog.id

    def record(self, number: int, fields: Columns) -> Result:
        return self.results.record(number, self._dialog_id, fields)

    def read(self, rows: Rowset | None) -> Iterable[int]:
        """The rows of a result that the agent may have read. None stands for the whole table."""
        if rows is not None and len(rows) <= MOST_ROWS:
            return rows
        return [number for number in self.near if rows is None or number in rows][: 2 * MOST_ROWS]

    def best(self, rows: Rowset | None, fields: Columns) -> tuple[float, float]:
        """The most that a row explains of the fresh terms, and of the unheld ones."""
        state, fresh, unheld = self.state, 0.0, 0.0
        for number in self.read(rows):
            gains = state.gains.get(key := (self.results, number, fields))
            if gains is None:
                terms = self.record(number, fields).terms
                said = terms.keys() & state.unheld
                gains = state.gains[key] = (
                    (fsum(map(terms.__getitem__, said & state.fresh)), fsum(map(terms.__getitem__, said)))
                    if said
                    else (0.0, 0.0)
                )
            fresh, unheld = max(fresh, gains[0]), max(unheld, gains[1])
        return fresh, unheld

    def is_needed(self, numbers: Iterable[int], fields: Columns = None) -> bool:
        """Whether one of the rows gives the id that a call is waiting for."""
        return any(not self.state.needs.isdisjoint(self.record(number, fields).keys) for number in numbers)


@dataclass(eq=False)
class Context:
    """`values` are the `pointed` that have one. `rows` are those that a read's arguments so far pick, or None
    before the first that picks any."""

    signature: Signature
    state: DialogState
    evidence: RowEvidence | None = None
    pointed: tuple[Pointed, ...] = ()
    values: tuple[Pointed, ...] = ()
    log_chance: float = 0.0
    rows: Rowset | None = None
    fields: Columns = None
    partner: Pointed | None = None

    def having(self, *pointed: Pointed) -> "Context":
        values, rows, fields, chance = self.values, self.rows, self.fields, self.log_chance
        for one in pointed:
            chance += log(max(LEAST_CHANCE, one.chance))
            values += (one,) * one.option.is_value
            if self.evidence and one.option.is_value:
                # The members of a list are alternatives.
                is_further = one.slot.many and one.slot.binding.op == "=" and one is not pointed[0]
                found, fields = self._narrowed(
                    one.slot, one.option, self.rows if is_further else rows, fields
                )
                rows = rows | found if is_further and rows is not None and found is not None else found
        return Context(
            self.signature, self.state, self.evidence, self.pointed + pointed, values, chance, rows, fields
        )

    def beside(self, partner: Pointed) -> "Context":
        return replace(self, partner=partner)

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
        pointed = tuple(one for one in self.pointed if one not in dropped)
        return replace(self, pointed=pointed, values=tuple(one for one in pointed if one.option.is_value))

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
        return dialog.scoped(place[0], found) if rows is None else rows & found, fields

    def allowed(self, slot: Slot, options: Sequence[Option]) -> tuple[Option, ...] | None:
        """A list's members are the record's, and a replacement is of its partner's kind, where any are."""
        keys, partner = self.state.dialog.records.keys, self.partner
        if partner and slot.listed == len(slot.path):
            theirs = {key for row in partner.option.rows for key in keys(row)} - self._anchor_keys
            found = [
                one
                for one in options
                if one.text != partner.option.text
                and any(not theirs.isdisjoint(keys(row)) for row in one.rows)
            ]
        elif partner:
            found = [one for one in options if not set(partner.option.rows).isdisjoint(one.rows)]
        else:
            found = [
                one for one in options if not self._anchor[0].isdisjoint(one.rows) and not slot.means("new")
            ]
        return tuple(found) or None

    @cached_property
    def _anchor_keys(self) -> set[Key | None]:
        return {one.option.key for one in self.values if not one.slot.listed}

    def calls_for(self, option: Option) -> bool:
        """Whether a read should weigh the option however little else speaks for it."""
        if not self.evidence:
            return False
        rows = Rowset([number for table, number in option.rows if table == self.signature.binding.table])
        return self.evidence.is_needed(self.evidence.read(rows))

    @property
    def has_gap(self) -> bool:
        """Whether an argument is open, other than an id that no table holds."""
        return len(self.values) < len(self.pointed) and any(
            one.option is OPEN and (one.slot.place or not one.slot.is_id) for one in self.pointed
        )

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
        self._add_uses(features, slot, option)
        if self.values:
            self._add_fellows(features, slot, option)
        if self.evidence:
            self._add_result(features, slot, option)
        elif option.rows:
            self._add_record(features, slot, option)
        if self.signature.writes and self.values and self.record_places:
            self._add_nearness(features, option)
        if self.partner and option.key:
            features["difference_said"] = self.is_difference_said(self.partner.option, option)
        if slot.many:
            features["item"] = 1
            features["items_offered"] = log(offered)
        return features

    def _add_uses(self, features: Features, slot: Slot, option: Option) -> None:
        state = self.state
        if option.key:
            if option.key in state.keys:
                features["retrieved"] = 1
            elif not state.is_sourced(option):
                features["out_of_reach" if state.is_out_of_reach(slot, option) else "unsourced"] = 1
        uses = state.uses.get(option.text, ())
        for use in uses:
            if use.slot is slot:
                features["used_this_turn" if use.turn == state.turn else "used_by_tool"] = 1
            elif use.slot.writes:
                continue
            elif use.slot.path == slot.path or (slot.place and use.slot.place == slot.place):
                features["used_alike"] = 1
            elif use.slot.place and slot.place and use.option.key != option.key:
                features["used_otherwise"] = 1
        if uses and uses[-1].call == len(state.taken) - 1:
            features["used_last"] = 1

    def _add_fellows(self, features: Features, slot: Slot, option: Option) -> None:
        turn = self.state.turn
        said = [one for one in option.occurrences if one.message <= turn][-3:]
        gap, messages = NEVER, {one.message for one in said}
        for other in self.values:
            if other.option.text == option.text and other.slot is not slot and slot.sort != "flag":
                features["same_as_fellow"] = 1
            for theirs in other.option.occurrences if said else ():
                for one in said if theirs.message in messages else ():
                    if one.message == theirs.message:
                        if one.first < theirs.last and theirs.first < one.last:
                            features["same_words_as_fellow"] = (
                                other.slot.leader is None and slot.leader is None
                            )
                        else:
                            gap = min(gap, abs(one.first - theirs.first))
        if gap < NEVER:
            features["beside_fellow"] = 1 / log(2 + gap)
        if self.partner and option.member:
            negated = any(
                self.state.dialog.messages[o.message].is_negated(o.first)
                for o in self.partner.option.occurrences
            )
            features["agrees_with_partner"] = negated == any("~no" in word for word in option.member.words)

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

    def _add_result(self, features: Features, slot: Slot, option: Option) -> None:
        assert self.evidence
        rows, fields = self._narrowed(slot, option, self.rows, self.fields)
        if rows is self.rows and fields == self.fields:
            return
        fresh, unheld = self.evidence.best(rows, fields)
        before = self._before if not slot.required else (0.0, 0.0)
        features["result_fresh"] = log1p(fresh) - log1p(before[0])
        features["result_unheld"] = log1p(unheld) - log1p(before[1])
        if self.state.goals and option.key not in self.state.needs:
            features["result_needed"] = self.evidence.is_needed(self.evidence.read(rows), fields)
        if rows is not None and not rows:
            features["result_empty"] = 1
        elif rows is not None and self.rows is not None and len(rows) == len(self.rows):
            features["result_same"] = 1

    @cached_property
    def _before(self) -> tuple[float, float]:
        assert self.evidence
        return self.evidence.best(self.rows, self.fields)

    @cached_property
    def _anchor(self) -> tuple[frozenset[Row], frozenset[Key]]:
        """The rows of the record that a write touches, and the ids in them."""
        first = next((one.option for one in self.values if one.option.rows), None)
        rows = frozenset(first.rows if first else ())
        return rows, frozenset(key for row in rows for key in self.state.dialog.records.keys(row))

    @cached_property
    def _shared(self) -> frozenset[Row]:
        """The rows that hold all the arguments so far that are in a row."""
        found: frozenset[Row] = frozenset()
        for one in self.values:
            found = found.intersection(one.option.rows) or found or frozenset(one.option.rows)
        return found

    def _add_record(self, features: Features, slot: Slot, option: Option) -> None:
        records, (rows, keys) = self.state.dialog.records, self._anchor
        own = {key for row in option.rows[:MOST_READ] for key in records.keys(row)} - {option.key}
        changing = slot.means("new") or not slot.required
        if not rows:
            home = [row for row in option.rows[:MOST_READ] if row[0] == self.signature.binding.table]
            named = (
                term
                for row in home[:1]
                for term in records.statuses(row)
                if term in self.signature.qualifiers
            )
            features["record_as_named"] = any(named)
        elif not rows.isdisjoint(option.rows):
            # A dump that was taken after the chat has the new value.
            wished = any(self.state.dialog.by_customer[one.message] for one in option.occurrences)
            features["in_record" if not changing else "in_later_dump" if wished else "in_record_already"] = 1
            features["in_same_row"] = not self._shared.isdisjoint(option.rows)
        elif not keys.isdisjoint(own):
            features["linked_to_record"] = 1
