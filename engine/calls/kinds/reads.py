"""Reads of a table by their arguments. The evidence is what the result would explain of the agent's words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum, log, log1p

from engine.calls.analysis import SMALL_TABLE, AnalysedDialog, per_dialog
from engine.calls.arguments.context import Context
from engine.calls.arguments.pointer import Pointer
from engine.calls.kinds import shared
from engine.calls.options import Option
from engine.calls.records import Row
from engine.calls.results import Result, Results, merged
from engine.calls.slots import Signature
from engine.calls.state import Candidate, DialogState
from engine.calls.terms import CONCEPT, Weighted
from engine.calls.weights import Groups
from engine.factors import Features
from engine.turns.headers import TABLE
from engine.turns.rowsets import Rowset
from kbs.binding.layout import name_column
from kbs.tools import Call

WIDTH = 4
CODED = re.compile(r"[\d@]")
OWNED = 8  # rows of one owner, which are read as one
TELLING, MUCH = 1.5, 20.0  # nats
SHOWN = log1p(TELLING)


@dataclass(frozen=True, eq=False)
class Reads:
    signature: Signature
    results: Results

    def _start(self, state: DialogState) -> Context:
        return Context(self.signature, state, self.results if self.signature.binding.table else None)

    def propose(self, state: DialogState, pointer: Pointer, expected: bool) -> Sequence[Candidate]:
        is_ready = state.turn >= pointer.earliest(self.signature)
        if not expected and not (is_ready and self._is_prompted(state, pointer)):
            return []
        filled = pointer.fill(self._start(state), WIDTH if self.signature.binding.table else 1, not expected)
        if expected:
            filled = [one for one in filled if not one.has_gap] or filled[:1]
        common = self._of_tool(state) if filled else {}
        return [self._candidate(one, common.copy()) for one in filled]

    def _is_prompted(self, state: DialogState, pointer: Pointer) -> bool:
        """Whether the customer has just said a value for it, or some row would explain the reply or give an
        id.
        """
        dialog, turn, signature = state.dialog, state.turn, self.signature
        if not signature.binding.table:
            return shared.likeness(dialog, signature, turn) > 0
        if state.goals:
            return state.is_served_from(self.results, dialog.near_rows[self.results.table])
        if not signature.slots:
            return True
        for terms in _telling(dialog, self.results).get(turn, ()):
            if fsum(map(terms.__getitem__, state.fresh.intersection(terms))) > TELLING:
                return True
        for slot in signature.slots:
            if slot.place:
                options = pointer.evidence(slot)
                for at in dialog.requests[turn]:
                    for _, option in options.said.get(at, ()):
                        uses = state.uses.get(option.text, ())
                        if not any(use.turn == turn and use.slot.tool == slot.tool for use in uses):
                            return True
                if options.logged and not options.logged <= state.uses.keys():
                    return True
        return False

    def follow(
        self, state: DialogState, pointer: Pointer, call: Call, also: Sequence[Call], teaching: bool
    ) -> Candidate:
        return self._candidate(pointer.follow(self._start(state), call, also, teaching), self._of_tool(state))

    def _of_tool(self, state: DialogState) -> Features:
        """The features that no argument changes."""
        dialog, turn, table = state.dialog, state.turn, self.signature.binding.table
        features = shared.of_step(state, self.signature)
        features["tool_named"] = log1p(shared.likeness(dialog, self.signature, turn))
        if not table:
            return features | {"no_table": 1}
        for at in (*dialog.requests[turn], turn):
            if (table, TABLE) in dialog.transcript.texts[at].headers:
                features["table_named"] = 1
        return features

    def _candidate(self, context: Context, features: Features) -> Candidate:
        signature, dialog, results = self.signature, context.state.dialog, context.results
        shared.add_arguments(features, context)
        if not results:
            groups: Groups = "call", "call read", "call unshown", signature.name
            return Candidate(signature, context.call(), context.pointed, groups, features)
        read = dialog.read(results.table, context.rows)
        records = [results.record(number, dialog.scope, context.fields) for number in read]
        result, own = records[0] if len(records) == 1 else merged(records), own_terms(context)
        _add_result(features, context, result, own)
        explains = add_explained(features, context.state, result, own)
        is_shown = features.get("explains", 0.0) > SHOWN
        evidence = "call needed" if features.get("needed") else "call shown" if is_shown else "call unshown"
        groups = "call", "call read", evidence, *["call induced"] * signature.tool.induced, signature.name
        return Candidate(signature, context.call(), context.pointed, groups, features, result, explains)


@per_dialog
def _telling(dialog: AnalysedDialog, results: Results) -> Mapping[int, Sequence[Weighted]]:
    """By turn, the terms of each near record that holds much of what the reply is first to say."""
    first, found = dialog.first_term, dict[int, list[Weighted]]()
    for number in dialog.near_rows[results.table]:
        terms, worths = results.record(number, dialog.scope, None).terms, dict[int, float]()
        for term in terms.keys() & first.keys():
            worths[first[term]] = worths.get(first[term], 0.0) + terms[term]
        for turn, worth in worths.items():
            if worth >= TELLING:
                found.setdefault(turn, []).append(terms)
    return found


def add_explained(features: Features, state: DialogState, result: Result, own: set[str]) -> Weighted:
    """What a result explains of the reply, other than its `own` terms. Returns that with them."""
    explains, fresh, total, amounts = {}, {}, 0.0, 0.0
    for term in sorted(result.terms.keys() & state.fresh):
        worth = explains[term] = result.terms[term]
        if term not in own:
            fresh[term] = worth
            total, amounts = total + worth, amounts + worth * term[-1].isdigit()
    if fresh:
        features["explains"] = log1p(total)
        features["explains_surely"] = max(fresh.values()) / 3
        features["explains_together"] = log1p(state.dialog.messages[state.turn].match(fresh).score)
        features["explains_amounts"] = log1p(amounts)
        features["explains_much"] = min(MUCH, total) / MUCH
        features["explains_share"] = total / (1 + state.surprise)
    return explains


def own_terms(context: Context) -> set[str]:
    """The arguments' terms, if they were there to be repeated."""
    state, found = context.state, set[str]()
    for one in context.values:
        if one.slot.place and one.option.first_said < state.turn:
            found.update(state.dialog.records.cell_terms(one.slot.place, one.option.cell))
    return found


def _add_details(features: Features, context: Context, rows: Rowset) -> None:
    """Whether the customer gives a parameter that the call leaves out, as the result has it."""
    dialog, turn, given = context.state.dialog, context.state.turn, [one.slot for one in context.values]
    answered = next((at for at in dialog.transcript.turns if at > turn), turn)
    for slot in context.signature.slots:
        if slot.place and slot.place == slot.picks and slot not in given:
            for at, m in dialog.mentions.get(slot.place, ()):
                is_near = m.how != "piece" and (turn < at < answered or at in dialog.requests[turn])
                if is_near and rows.intersect(dialog.records.holding(slot.place, m.value)):
                    features["detail_follows" if at > turn else "detail_left_out"] = 1


def _is_verifying(state: DialogState, table: str) -> bool:
    """Whether the reply asks who the customer is, and the answer tells."""
    answer, persons = state.dialog.transcript.answer(state.turn), state.dialog.records.people
    if not answer or persons in (None, table) or not (answer.mentions or answer.codes):
        return False
    tables = {m.table for m in answer.codes} | {m.table for m in answer.plain if m.how == "exact"}
    return persons in tables and all(one.signature.binding.table != persons for one in state.taken)


def _is_unnamed(dialog: AnalysedDialog, row: Row, turn: int) -> bool:
    """Whether the row has a name in words, and nobody has said one of them."""
    records = dialog.records
    if (column := name_column(records.kb, row[0])) is None or CODED.search(records.cell(row, column)):
        return False
    terms = [term for term in records.terms(row, (column,)) if term[0] != CONCEPT]
    return bool(terms) and all(dialog.first_term.get(term, turn + 1) > turn for term in terms)


def _add_result(features: Features, context: Context, result: Result, repeated: set[str]) -> None:
    state, dialog, turn, values = context.state, context.state.dialog, context.state.turn, context.values
    table, records, reply = str(context.signature.binding.table), dialog.records, dialog.messages[turn]
    size = len(records.kb.tables[table]) if context.rows is None else len(context.rows)
    given, just = _add_sources(features, context, table)
    coded = bool(just) and any(one.key and CODED.search(one.cell) for one in just)
    own = [one.option.key for one in values]
    verifying = bool(size) and _is_verifying(state, table)
    features["identity_follows" if verifying else "code_just_given"] = verifying or coded
    if not size:
        features["empty_for_code" if coded and len(values) == 1 else "empty"] = 1
        features["empty_and_denied"] = reply.text.denies or "failed" in reply.acts
        features["empty_and_failed"] = bool(just) and ("failed" in reply.acts or "no" in reply.acts)
    else:
        features["found_and_denied"] = "failed" in reply.acts
        features["nothing_new"] = result.terms.keys() - repeated <= state.terms
    if size > 1:
        referring = dict(records.parents[table])
        owned = any(one.slot.place and one.slot.place[1] in referring for one in values)
        features["result_size"] = log(max(1, size / OWNED if owned else size))
        features["counted"] = any(amount.value == size for amount in reply.text.amounts)
    elif size and given == len(values) > 0 and not verifying:
        unknown = result.keys.keys() - state.keys.keys()
        features["gives_id"] = any(key not in own and len(records.alike(key[0])) > 1 for key in unknown)
        features["key_just_given" if coded or given > 1 else "name_just_given"] = bool(just)
    if state.goals and state.unfetchable.isdisjoint(own):
        features["needed"] = state.goals[-1] in result.keys and state.goals[-1] not in own
    for key in (
        result.keys.keys() & dialog.first_key.keys() if reply.text.mentions or reply.text.codes else ()
    ):
        if dialog.first_key[key] == turn and key not in state.keys and CODED.search(key[1]):
            features["explains_id"] = 1
    if main := [row for row in result.rows if row[0] == table]:
        features["retrieved_already"] = state.rows.issuperset(main)
        if len(main) == 1 and not given and "tool_again_this_turn" in features:
            features["further_row_unnamed"] = _is_unnamed(dialog, main[0], turn)
    if context.rows and (context.signature.optional or len(values) < len(context.pointed)):
        _add_details(features, context, context.rows)


def _add_sources(features: Features, context: Context, table: str) -> tuple[int, list[Option]]:
    """Where the arguments come from. Returns how many the customer gave, and those that they just have."""
    state, given, just = context.state, 0, []
    dialog, turn = state.dialog, state.turn
    for one in context.pointed:
        option = one.option
        if not one.slot.required:
            features["optional_chance"] = features.get("optional_chance", 0.0) + log(max(one.chance, 1e-2))
        is_given = option.first_said < turn and dialog.by_customer[option.first_said]
        given += is_given
        if option.logged:
            features["signed_in"] = not state.taken
            if is_given:
                features["logged_and_said"] = 1
        elif option.first_said in dialog.requests[turn]:
            just.append(option)
            for at in dialog.questions[turn]:
                if not dialog.messages[at].at.keys().isdisjoint(one.slot.named):
                    features["asked_for"] = 1
        elif option.key and option.first_said > turn and not option.tied:
            features["untied"] = len(dialog.records.kb.tables[table]) > SMALL_TABLE
        if option.key in state.keys:
            if not is_given:
                features["from_result"] = 1
            if state.taken[state.keys[option.key].call].call.turn == turn:
                features["from_this_turn"] = 1
    return given, just
