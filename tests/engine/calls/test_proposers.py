"""Which candidates each kind of call offers at a turn, and their features."""

from engine.calls.arguments.pointer import Pointer
from engine.calls.kinds.gate import gate_log_odds
from engine.calls.state import DialogState
from tests.engine.calls.shop import ORDERS, analysed, cancelled, model, signature, tracked


def decoder():
    return model().calls.decoder


def proposed(name, state, expected=False):
    return decoder().proposers[name].propose(state, Pointer(state.dialog, decoder().weights), expected)


def before_last(*texts):
    state = DialogState(analysed(*texts))
    state.begin(len(texts) - 1)
    return state


def test_a_read_is_proposed_for_a_key_just_given_and_not_again_once_taken():
    state = before_last(*tracked(27))
    [read] = proposed("get_order", state)
    assert read.call.arguments == {"order_id": ORDERS[27]["order_id"]}
    assert read.features["code_just_given"] and read.features["explains"] > 1
    state.take(read)
    assert not state.fresh & read.explains.keys() and not proposed("get_order", state)


def test_small_talk_prompts_no_read_unless_one_is_expected():
    state = before_last("Good morning", "Good morning!")
    assert not proposed("get_order", state) and proposed("get_order", state, expected=True)


def test_the_gate_favours_the_write_that_is_reported_at_the_turn_of_its_report():
    talk = analysed(*tracked(27), *cancelled())
    log_odds = gate_log_odds(talk, decoder().proposers["cancel_order"].gate, decoder().weights)
    best = max((these, one.name, turn) for one, turns in log_odds.items() for turn, these in turns.items())
    assert best[1:] == ("cancel_order", 3)
    assert log_odds[signature("cancel_order")][1] < 0


def test_a_write_that_has_just_been_made_is_marked_as_such():
    state = before_last(*tracked(27), *cancelled())
    [write] = proposed("cancel_order", state)
    state.take(write)
    again = proposed("cancel_order", state)[0]
    for name in ("call_again_this_turn", "same_record_this_turn", "record_just_written"):
        assert again.features[name] and not write.features.get(name)
