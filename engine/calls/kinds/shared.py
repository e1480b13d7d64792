"""Features that calls of every kind have: how the exchange goes, and what has been called before."""

from collections.abc import Sequence
from dataclasses import replace
from math import fsum, log, log1p

from engine.calls.analysis import AnalysedDialog, Talk, per_dialog
from engine.calls.arguments.context import Context
from engine.calls.options import NEVER, OPEN, TOLD, places_in
from engine.calls.slots import Signature
from engine.calls.state import DialogState, Pointed, ids_of
from engine.calls.terms import LogCounts, count_terms
from engine.factors import Features

STYLE = ("reply_length", "reply_finds", "reply_asks", "reply_only_asks", "customer_thanked", "customer_asks")
FEW_DIALOGS = 4
PLAINLY = 0.8  # reported


@per_dialog
def exchange(dialog: AnalysedDialog, turn: int) -> Features:
    """What every agent of these logs does says nothing, so the usual is taken off."""
    features = _exchange(dialog, turn)
    for name, usual in dialog.records.counts.style.items():
        features[name] = features.get(name, 0.0) - usual
    return features


def _exchange(dialog: Talk, turn: int) -> Features:
    messages, reply = dialog.messages, dialog.messages[turn]
    request, question = dialog.requests[turn], dialog.questions[turn]
    features = {
        "bias": 1,
        "reply_length": log1p(len(reply.text.words)) - 3,
        "reply_done": reply.doneness,
        "reply_holds": dialog.only_holds(turn),
        "reply_offers": "offer" in reply.acts
        and not reply.questions.isdisjoint(reply.sentences_with("offer")),
        "reply_finds": "found" in reply.acts,
        "reply_fails": "failed" in reply.acts,
        "reply_refuses": "refusal" in reply.acts,
        "reply_asks": reply.text.asks,
        "reply_only_asks": reply.text.only_asks,
        "agent_goes_on": request.stop < turn and not all(map(dialog.only_holds, range(request.stop, turn))),
        "after_holding": request.stop < turn and dialog.only_holds(turn - 1),
        "no_request": not request,
        "first_reply": not question or not question.start,
        "last_message": turn + 1 == len(messages),
    }
    for message in messages[request.start : request.stop]:
        if message.opens_with("yes"):
            features["customer_agreed"] = 1
            features["customer_confirmed"] = bool(question) and messages[question[-1]].invites
        if message.text.asks:
            features["customer_asks"] = 1
        if "thanks" in message.acts:
            features["customer_thanked"] = 1
        if message.opens_with("no"):
            features["customer_declined"] = 1
    if turn + 1 < len(messages) and dialog.by_customer[turn + 1]:
        features["answered_yes"] = reply.invites and messages[turn + 1].opens_with("yes")
        features["answered_thanks"] = "thanks" in messages[turn + 1].acts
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


def likeness(dialog: AnalysedDialog, signature: Signature, turn: int) -> float:
    """How much of the tool's name and description the exchange says."""
    said: set[str] = set()
    for at in (*dialog.requests[turn], turn):
        said |= signature.terms.keys() & dialog.messages[at].at.keys()
    return fsum(map(signature.terms.__getitem__, said))


def of_step(state: DialogState, signature: Signature) -> Features:
    """The exchange's features, and those of the calls so far. A tool's candidates add their own to them."""
    taken, turn = state.taken, state.turn
    features = exchange(state.dialog, turn).copy()
    if not signature.writes and (state.made or not taken):
        features["further_read" if taken else "first_call"] = 1
    if "after_holding" in features and not (taken and taken[-1].call.turn >= turn - 1):
        features["holding_unexplained"] = 1
    for one in taken:
        if one.signature is signature:
            features["tool_again" if one.call.turn < turn else "tool_again_this_turn"] = 1
    return features


def add_arguments(features: Features, context: Context) -> None:
    state, signature = context.state, context.signature
    chances, values = [], []
    for one in context.pointed:
        if one.option is OPEN and one.slot.sort == "key":
            features["key_open"] = 1
        if one.slot.sort != "prose":
            if one.slot.required:
                chances.append(log(max(one.chance, 1e-3)))
            if one.option.is_value:
                values.append(one)
    if chances:
        features["least_argument_chance"] = sum(chances) / len(chances) if signature.writes else min(chances)
    features["argument_open"] = context.has_gap
    if not values:
        features["no_arguments"] = any(not slot.is_id or slot.place for slot in signature.slots)
    for one in values:
        _add_value(features, state, one, 1 / len(values))
    if state.postponed and (signature.writes or "argument_unfetched" not in features):
        features["resumed"] = (signature, ids_of(values)) in state.postponed
    if "tool_again" in features or "tool_again_this_turn" in features:
        texts = {(one.slot, one.option.text) for one in values}
        for taken in state.taken:
            if taken.signature is signature and texts <= {
                (its.slot, its.option.text) for its in taken.pointed
            }:
                features["call_again"] = 1
                features["call_again_this_turn"] = taken.call.turn == state.turn


def _add_value(features: Features, state: DialogState, pointed: Pointed, share: float) -> None:
    """`share` is the value's among the call's."""
    dialog, turn, option = state.dialog, state.turn, pointed.option
    first, by_customer, in_reply = NEVER, False, False
    for at, _, _, quality, _, _ in option.occurrences:
        if quality > TOLD.quality and at <= turn:
            first, by_customer, in_reply = min(first, at), by_customer or dialog.by_customer[at], at == turn
    if by_customer:
        features["arguments_by_customer"] = features.get("arguments_by_customer", 0.0) + share
    if in_reply:
        features["arguments_in_reply"] = features.get("arguments_in_reply", 0.0) + share
    if first < NEVER or option.key:
        if option.text not in state.uses and places_in(dialog, option, dialog.requests[turn], TOLD):
            features["new_argument_in_request"] = 1
    elif not option.member:
        features["argument_unsaid"] = 1
    if option.corrected:
        earlier = [one for one in option.occurrences if one.message < turn]
        if earlier and earlier[-1] in option.corrected:
            features["argument_corrected"] = 1
    if option.logged:
        features["argument_logged"] = 1
    if option.key in state.unfetchable:
        features["argument_unfetched"] = 1
    if givers := state.givers(option):
        features["argument_unsourced"] = 1
        if first == turn:
            features["argument_from_reply"] = 1
        if givers == {pointed.slot.tool}:
            features["argument_out_of_reach"] = 1
