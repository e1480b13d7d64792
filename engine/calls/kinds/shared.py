"""Features that calls of every kind have: how the exchange goes, and what has been called before."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import log, log1p

from engine.calls.analysis import OPENING, AnalysedDialog, Talk
from engine.calls.options import OPEN, Option
from engine.calls.slots import Signature
from engine.calls.state import DialogState, Pointed
from engine.calls.terms import LogCounts, count_terms
from engine.factors import Features

STYLE = ("reply_length", "reply_finds", "reply_asks", "reply_only_asks", "customer_thanked", "customer_asks")
FEW_DIALOGS = 4
PLAINLY = 0.8  # reported
NAMED = 2.0  # nats of a row's terms
ONE_DIALOG = 64  # turns
ONE_TURN = 256  # entries that a cache needs for the steps before one message


@lru_cache(ONE_DIALOG)
def exchange(dialog: AnalysedDialog, turn: int) -> Features:
    """What every agent of these logs does says nothing, so the usual is taken off."""
    features = _exchange(dialog, turn)
    return features | {
        name: features.get(name, 0.0) - usual for name, usual in dialog.records.counts.style.items()
    }


def _exchange(dialog: Talk, turn: int) -> Features:
    messages, reply = dialog.messages, dialog.messages[turn]
    request, question = [messages[at] for at in dialog.request(turn)], dialog.question(turn)
    following = dialog.by_customer[turn + 1 : turn + 2]
    answer = messages[turn + 1] if following == [True] else None
    asked = bool(question) and (messages[question[-1]].text.asks or "offer" in messages[question[-1]].acts)
    agreed = dialog.agrees(turn)
    features = {
        "bias": 1,
        "reply_length": log1p(len(reply.text.words)) - 3,
        "reply_done": reply.doneness,
        "reply_holds": dialog.only_holds(turn),
        "reply_offers": not reply.questions.isdisjoint(reply.sentences_with("offer")),
        "reply_finds": "found" in reply.acts,
        "reply_fails": "failed" in reply.acts,
        "reply_refuses": "refusal" in reply.acts,
        "reply_asks": reply.text.asks,
        "reply_only_asks": reply.text.only_asks,
        "agent_goes_on": not all(map(dialog.only_holds, range(dialog.request(turn).stop, turn))),
        "after_holding": turn > 0 and dialog.only_holds(turn - 1),
        "no_request": not request,
        "first_reply": not question or not question.start,
        "last_message": not following,
        "customer_agreed": agreed,
        "customer_confirmed": agreed and asked,
        "customer_asks": any(message.text.asks for message in request),
        "customer_thanked": any("thanks" in message.acts for message in request),
        "customer_declined": any(act.first < OPENING for m in request for act in m.acts.get("no", ())),
        "answered_yes": bool(
            answer
            and (reply.text.asks or "offer" in reply.acts)
            and any(act.first < OPENING for act in answer.acts.get("yes", ()))
        ),
        "answered_thanks": bool(answer and "thanks" in answer.acts),
    }
    return {name: float(value) for name, value in features.items() if value}


def count_logs(talks: Sequence[Talk]) -> LogCounts:
    exchanges = [_exchange(talk, turn) for talk in talks for turn in talk.transcript.turns]
    style = {name: sum(one.get(name, 0.0) for one in exchanges) / (len(exchanges) + 1) for name in STYLE}
    reports = sum(any(talk.messages[turn].doneness > 0.5 for turn in talk.transcript.turns) for talk in talks)
    reporting = (reports + FEW_DIALOGS / 2) / (len(talks) + FEW_DIALOGS)
    agreed = [one.get("customer_agreed", 0.0) for one in exchanges if one.get("reply_done", 0.0) > PLAINLY]
    confirming = sum(agreed) / (len(agreed) + FEW_DIALOGS)
    return replace(
        count_terms(talk.messages for talk in talks), style=style, reporting=reporting, confirming=confirming
    )


@lru_cache(ONE_TURN)
def likeness(dialog: AnalysedDialog, signature: Signature, messages: Sequence[int]) -> float:
    """How much of the tool's name and description the messages say."""
    said = {term for at in messages for term in signature.terms.keys() & dialog.messages[at].at.keys()}
    return sum(signature.terms[term] for term in sorted(said))


def is_told(dialog: AnalysedDialog, option: Option, at: int) -> bool:
    """Whether a message says the value, or speaks of a row that it is the id of."""
    if any(one.message == at and one.quality > 0.3 for one in option.occurrences):
        return True
    matches = (dialog.matches(row[0], at).get(row) for row in option.rows[:2] if option.key)
    return any(match and match.score > NAMED for match in matches)


def is_corrected(dialog: AnalysedDialog, option: Option, turn: int) -> bool:
    said = [one for one in option.occurrences if one.message < turn]
    return bool(said) and said[-1] in option.corrected


def history(state: DialogState, signature: Signature) -> Features:
    turns = [one.call.turn for one in state.taken if one.signature is signature]
    return {
        "first_call": not state.taken and not signature.writes,
        "holding_unexplained": state.turn > 0
        and state.dialog.only_holds(state.turn - 1)
        and not (state.taken and state.taken[-1].call.turn >= state.turn - 1),
        "further_read": not signature.writes
        and bool(state.taken)
        and state.taken[-1].call.turn == state.turn,
        "tool_again": bool(turns) and turns[0] < state.turn,
        "tool_again_this_turn": bool(turns) and turns[-1] == state.turn,
    }


def arguments(state: DialogState, signature: Signature, pointed: Sequence[Pointed]) -> Features:
    dialog, turn = state.dialog, state.turn
    values = [one for one in pointed if one.option.is_value and one.slot.sort != "prose"]
    chances = [
        log(max(one.chance, 1e-3)) for one in pointed if one.slot.required and one.slot.sort != "prose"
    ]
    request = dialog.request(turn)
    said = [
        [o.message for o in one.option.occurrences if o.quality > 0.3 and o.message <= turn] for one in values
    ]
    asked = [any(is_told(dialog, one.option, at) for at in request) for one in values]
    unused = [not state.uses.get(one.option.text) for one in values]
    texts = {(one.slot, one.option.text) for one in values}
    unfetched = any(one.option.key in state.unfetchable for one in values)
    same = [
        taken.call.turn
        for taken in state.taken
        if taken.signature is signature and texts <= {(one.slot, one.option.text) for one in taken.pointed}
    ]
    return {
        "least_argument_chance": sum(chances) / len(chances)
        if chances and signature.writes
        else min(chances, default=0.0),
        "argument_open": any(
            one.option is OPEN and (one.slot.place or not one.slot.is_id) for one in pointed
        ),
        "no_arguments": not values and any(not slot.is_id or slot.place for slot in signature.slots),
        "argument_corrected": any(is_corrected(dialog, one.option, turn) for one in values),
        "argument_out_of_reach": any(state.is_out_of_reach(one.slot, one.option) for one in values),
        "argument_unfetched": unfetched,
        "key_open": any(one.option is OPEN and one.slot.sort == "key" for one in pointed),
        "new_argument_in_request": any(a and u for a, u in zip(asked, unused, strict=True)),
        "arguments_by_customer": bool(said)
        and sum(any(dialog.by_customer[at] for at in ats) for ats in said) / len(said),
        "arguments_in_reply": bool(said) and sum(turn in ats for ats in said) / len(said),
        "argument_from_reply": any(
            ats and ats[0] == turn and not state.is_sourced(one.option)
            for one, ats in zip(values, said, strict=True)
        ),
        "argument_unsourced": not all(state.is_sourced(one.option) for one in values),
        "resumed": (signature.writes or not unfetched)
        and (signature, frozenset(one.option.key for one in values)) in state.postponed,
        "argument_unsaid": any(
            not ats and not one.option.key and not one.option.member
            for one, ats in zip(values, said, strict=True)
        ),
        "argument_logged": any(one.option.logged for one in values),
        "call_again": bool(same),
        "call_again_this_turn": turn in same,
    }
