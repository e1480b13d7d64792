"""What a prediction says of its calls: origins, factors, confidence and the ledger."""

import pytest

from engine.calls.confidence import missed
from engine.calls.ledger import ledger
from tests.engine.calls.shop import ORDERS, decoded, predicted, tracked
from tests.engine.test_engine import dialog


def test_an_origin_has_the_words_that_gave_the_argument_and_the_factors_say_why():
    asked, told = tracked(27)
    [found] = predicted(dialog("new", asked, told))
    [origin] = found.origins
    assert (origin.message, asked[origin.start : origin.end]) == (0, ORDERS[27]["order_id"])
    assert "explains" in [one.factor for one in found.factors]


def test_a_read_that_the_reply_bears_out_is_surer():
    asked, told = tracked(27)
    shown, unshown = (predicted(dialog("new", asked, reply)) for reply in (told, "I see it. What is wrong?"))
    assert shown[0].confidence > max((one.confidence for one in unshown), default=0.0)


def test_each_step_shares_out_all_the_chance_and_small_talk_misses_little():
    assert all(sum(step.chances.values()) == pytest.approx(1) for step in decoded(*tracked(27)).steps)
    assert missed(decoded("Good morning", "Good morning!")) < 0.1


def test_the_ledger_has_the_cells_that_a_result_explains_and_the_values_that_none_does():
    asked, told = tracked(27)
    book = ledger(decoded(asked, f"{told} Your voucher is worth $731.19.").state)
    assert ("orders", "status") in [(one.table, one.column) for one in book.entities]
    assert [(line.side, line.text.lstrip("$")) for line in book.unexplained] == [("agent", "731.19")]
