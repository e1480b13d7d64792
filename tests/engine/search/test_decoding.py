"""From candidates to a dialog's look-ups, with their reasons and what they leave unexplained."""

import pytest

from kbs.query import Order
from tests.engine.search.rugs import BLUE, MODEL, RED, read


def predicted(*texts):
    return MODEL.predictions([MODEL.pipeline.decode(read(*texts))])[0]


def placed(*texts):
    return [(lookup.turn, lookup.query) for lookup in predicted(*texts).lookups]


def test_hindsight_overrules_the_policy():
    assert placed("I like red. I like blue.", "Try Aro.") == [(1, RED)]
    assert placed("I like red. I like blue.", "Try Bexa.") == [(1, BLUE)]


def test_a_second_offer_is_no_second_look_up_but_a_new_condition_is():
    talk = "a red rug", "Try Aro.", "another?", "Try Cuno.", "make it blue", "Try Bexa."
    assert placed(*talk) == [(1, RED), (5, BLUE)]


def test_a_step_is_one_distribution_over_its_candidates_and_stopping():
    decoded = MODEL.pipeline.decode(read("red or blue", "Try Aro.", "small", "Try Cuno."))
    assert [step.turn for step, _ in decoded.lookups] == [1, 3]
    assert [sum(step.chances.values()) for step in decoded.steps] == pytest.approx([1] * len(decoded.steps))


def test_a_carried_condition_keeps_the_words_that_first_asked_for_it():
    *_, last = predicted("a red rug", "Try Aro.", "a small one", "Try Cuno.").lookups
    assert [(one.message, one.start, one.end) for one in last.reasons] == [(0, 2, 5), (2, 2, 7)]


def test_values_from_nowhere_are_in_the_ledger_and_lower_the_confidence():
    plain = predicted("a red rug", "Try Aro.")
    odd = predicted("a red rug", "Try Aro. It is kept by Mirela Voss in bay 7731.")
    assert not plain.unexplained
    assert [line.text for line in odd.unexplained] == ["Mirela Voss", "7731"]
    assert odd.confidence < plain.confidence


def test_the_cheapest_is_a_sort():
    [(_, query)] = placed("the cheapest red rug", "Try Aro.")
    assert (query.conditions, query.order) == (RED.conditions, (Order("price"),))
