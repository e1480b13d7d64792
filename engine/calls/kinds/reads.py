"""Reads of a table by their arguments. The evidence is what the result would explain of the agent's words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log, log1p

from engine.calls.analysis import SMALL_TABLE, AnalysedDialog
from engine.calls.arguments.context import Context, RowEvidence
from engine.calls.arguments.pointer import Pointer, values_of
from engine.calls.kinds import shared
from engine.calls.options import OPEN
from engine.calls.records import Row
from engine.calls.results import Result, Results, merged
from engine.calls.slots import Signature
from engine.calls.state import Candidate, DialogState
from engine.calls.terms import CONCEPT
from engine.factors import Features
from engine.turns.headers import TABLE
from kbs.binding.layout import name_column, people
from kbs.tools import Call

WIDTH = 4
CODED = re.compile(r"[\d@]")
OWNED = 8  # rows of one owner, which are read as one
TELLING, MUCH = 1.5, 20.0  # nats


@dataclass(frozen=True, eq=False)
class Reads:
    signature: Signature
    results: Results

    def _start(self, state: DialogState) -> Context:
        evidence = RowEvidence(self.signature, state, self.results) if self.signature.binding.table else None
        return Context(self.signature, state, evidence)

    def propose(self, state: DialogState, pointer: Pointer, expected: bool) -> Sequence[Candidate]:
        start = self._start(state)
        if not expected and not self._is_prompted(start, pointer):
            return []
        filled = pointer.fill(self.signature, state, start, WIDTH if self.signature.binding.table else 1)
        whole = (
            one
            for one in filled
            if not any(p.option is OPEN and (p.slot.place or not p.slot.is_id) for p in one.pointed)
        )
        return [self._candidate(context) for context in list(whole) or filled[:expected]]

    def _is_prompted(self, start: Context, pointer: Pointer) -> bool:
        """Whether the customer has just said a value for it, or some row would explain the reply or give an
        id.
        """
        state, slots = start.state, self.signature.slots
        request = state.dialog.request(state.turn)
        if not start.evidence:
            return shared.likeness(state.dialog, self.signature, (*request, state.turn)) > 0
        if state.goals:
            return start.evidence.best(None, None, whole=True)[2]
        if not slots or self._may_explain(state):
            return True
        said = (option for slot in slots if slot.place for option in pointer.evidence(slot).said_in(request))
        logged = (
            one
            for slot in slots
            if slot.sort == "key"
            for one in pointer.evidence(slot).options
            if one.logged
        )
        return any(
            not any(
                use.slot.tool == self.signature.name and use.turn == state.turn
                for use in state.uses.get(one.text, ())
            )
            for one in said
        ) or any(one.text not in state.uses for one in logged)

    def _may_explain(self, state: DialogState) -> bool:
        postings, gains = _postings(state.dialog, self), dict[int, float]()
        for term in sorted(postings.keys() & state.fresh):
            for number, worth in postings[term]:
                gains[number] = gains.get(number, 0.0) + worth
        return max(gains.values(), default=0.0) > TELLING

    def follow(
        self, state: DialogState, pointer: Pointer, call: Call, also: Sequence[Call], teaching: bool
    ) -> Candidate:
        return self._candidate(pointer.follow(self.signature, self._start(state), call, also, teaching))

    def _candidate(self, context: Context) -> Candidate:
        signature, state = self.signature, context.state
        dialog, turn = state.dialog, state.turn
        features = shared.exchange(dialog, turn) | shared.history(state, signature)
        features |= shared.arguments(state, signature, context.pointed)
        features["tool_named"] = log1p(shared.likeness(dialog, signature, (*dialog.request(turn), turn)))
        call = Call(turn, signature.name, signature.arguments(values_of(context.pointed)))
        if not context.evidence:
            features["no_table"] = 1
            return Candidate(
                signature,
                call,
                context.pointed,
                ("call", "call read", "call unshown", signature.name),
                features,
            )
        records = [
            context.evidence.record(number, context.fields) for number in context.evidence.read(context.rows)
        ]
        result = records[0] if len(records) == 1 else merged(records)
        features |= _of_result(context, result)
        features |= result_features(context, result)
        explains = {term: result.terms[term] for term in sorted(result.terms.keys() & state.fresh)}
        evidence = (
            "needed"
            if features["needed"]
            else "shown"
            if features["explains"] > log1p(TELLING)
            else "unshown"
        )
        return Candidate(
            signature,
            call,
            context.pointed,
            (
                "call",
                "call read",
                f"call {evidence}",
                *["call induced"] * signature.tool.induced,
                signature.name,
            ),
            features,
            result,
            explains,
        )


@lru_cache(shared.ONE_TURN)
def _postings(dialog: AnalysedDialog, reads: Reads) -> Mapping[str, Sequence[tuple[int, float]]]:
    """For each term of the dialog, the near rows whose records have it, with its worth."""
    found: dict[str, list[tuple[int, float]]] = {}
    for number in dialog.near_rows[str(reads.signature.binding.table)]:
        terms = reads.results.record(reads.signature, number, dialog.transcript.dialog.id).terms
        for term in terms.keys() & dialog.first_term.keys():
            found.setdefault(term, []).append((number, terms[term]))
    return found


def result_features(context: Context, result: Result) -> Features:
    """What a result explains of the reply, other than its own arguments."""
    state, own = context.state, context.own_terms
    dialog, turn, terms = state.dialog, state.turn, result.terms
    fresh = {term: terms[term] for term in sorted((terms.keys() & state.fresh) - own)}
    reply = dialog.messages[turn]
    return {
        "explains": log1p(sum(fresh.values())),
        "explains_surely": max(fresh.values(), default=0.0) / 3,
        "explains_together": log1p(reply.match(fresh).score),
        "explains_amounts": log1p(sum(worth for term, worth in fresh.items() if term[-1].isdigit())),
        "explains_much": min(MUCH, sum(fresh.values())) / MUCH,
        "explains_id": any(
            key not in state.keys and dialog.first_key.get(key) == turn and CODED.search(key[1])
            for key in result.keys
        ),
        "explains_share": sum(fresh.values()) / (1 + state.surprise),
    }


def _has_detail(context: Context, messages: range) -> bool:
    """Whether the messages give a parameter that the call leaves out, as the result has it."""
    dialog, given = context.state.dialog, {one.slot for one in context.values}
    return any(
        at in messages and m.how != "piece" and context.rows & dialog.records.holding(slot.place, m.value)
        for slot in context.signature.slots
        if slot.place
        and slot not in given
        and context.rows
        and slot.place[0] == context.signature.binding.table
        for at, m in dialog.mentions.get(slot.place, ())
    )


def _is_verifying(state: DialogState, table: str) -> bool:
    """Whether the reply asks who the customer is, and the answer tells."""
    dialog, persons = state.dialog, people(state.dialog.records.kb)
    answer = dialog.transcript.answer(state.turn)
    if (
        not answer
        or persons in (None, table)
        or any(one.signature.binding.table == persons for one in state.taken)
    ):
        return False
    return any(m.table == persons for m in (*answer.codes, *(m for m in answer.plain if m.how == "exact")))


def _is_unnamed(dialog: AnalysedDialog, row: Row, turn: int) -> bool:
    """Whether the row has a name in words, and nobody has said one of them."""
    records = dialog.records
    if (column := name_column(records.kb, row[0])) is None or CODED.search(records.cell(row, column)):
        return False
    terms = [term for term in records.terms(row, (column,)) if term[0] != CONCEPT]
    return bool(terms) and all(dialog.first_term.get(term, turn + 1) > turn for term in terms)


def _of_result(context: Context, result: Result) -> Features:
    state, table = context.state, str(context.signature.binding.table)
    dialog, turn, reply = state.dialog, state.turn, state.dialog.messages[state.turn]
    size = len(dialog.records.kb.tables[table]) if context.rows is None else len(context.rows)
    own = {one.option.key for one in context.values}
    said = {place for at in (*dialog.request(turn), turn) for place in dialog.transcript.texts[at].headers}
    denies = reply.text.denies or "failed" in reply.acts
    given = [
        one
        for one in context.values
        if one.option.first_said < turn and dialog.by_customer[one.option.first_said]
    ]
    just = [one for one in given if not one.option.logged and one.option.first_said in dialog.request(turn)]
    coded = any(one.option.key and CODED.search(one.option.cell) for one in just)
    owned = any(
        one.slot.place and one.slot.place[1] in dict(dialog.records.parents[table]) for one in context.values
    )
    answered = next((at for at in dialog.transcript.turns if at > turn), turn)
    main = [row for row in result.rows if row[0] == table]
    verifying = bool(size) and _is_verifying(state, table)
    pinned = size == 1 and len(given) == len(context.values) > 0 and not verifying
    return {
        "empty_for_code" if coded and len(context.values) == 1 else "empty": not size,
        "empty_and_denied": not size and denies,
        "empty_and_failed": not size
        and bool(just)
        and ("failed" in reply.acts or bool(reply.acts.get("no"))),
        "found_and_denied": bool(size) and "failed" in reply.acts,
        "result_size": log(max(1, size / OWNED if owned else size)),
        "counted": size > 1 and any(amount.value == size for amount in reply.text.amounts),
        "needed": own.isdisjoint(state.unfetchable)
        and any(key in result.keys and key not in own for key in state.needs),
        "signed_in": not state.taken and any(one.option.logged for one in context.values),
        "retrieved_already": bool(main) and state.rows.issuperset(main),
        "detail_follows": _has_detail(context, range(turn + 1, answered)),
        "identity_follows": verifying,
        "detail_left_out": _has_detail(context, dialog.request(turn)),
        "optional_chance": sum(
            log(max(one.chance, 1e-2)) for one in context.pointed if not one.slot.required
        ),
        "nothing_new": bool(size) and state.terms.issuperset(result.terms.keys() - context.own_terms),
        "asked_for": bool(just)
        and any(
            not dialog.messages[at].at.keys().isdisjoint(one.slot.named)
            for one in just
            for at in dialog.question(turn)
        ),
        "gives_id": pinned
        and any(
            key not in own and key not in state.keys and len(dialog.records.alike(key[0])) > 1
            for key in result.keys
        ),
        "key_just_given": pinned and bool(just) and (coded or len(given) > 1),
        "name_just_given": pinned and bool(just) and not coded and len(given) == 1,
        "code_just_given": coded and not verifying,
        "logged_and_said": any(one.option.logged and one in given for one in context.values),
        "from_result": any(one.option.key in state.keys and one not in given for one in context.values),
        "from_this_turn": any(
            state.taken[state.keys[key].call].call.turn == turn for key in own if key and key in state.keys
        ),
        "untied": len(dialog.records.kb.tables[table]) > SMALL_TABLE
        and any(
            one.option.key
            and one.option.first_said > turn
            and not one.option.logged
            and not any(dialog.near[row].tied for row in one.option.rows)
            for one in context.values
        ),
        "further_row_unnamed": len(main) == 1
        and not given
        and any(one.signature is context.signature and one.call.turn == turn for one in state.taken)
        and _is_unnamed(dialog, main[0], turn),
        "table_named": (table, TABLE) in said,
    }
