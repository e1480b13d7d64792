"""The values that a slot could take, and where they are said."""

from engine.calls.options import NEVER, PLACED, SPELLED_OUT, TOLD, find_options, places_in
from tests.engine.calls.shop import ITEMS, ORDERS, analysed, greeted, slot, tracked


def options(talk, *named):
    return {one.value: one for one in find_options(talk, slot(*named))}


def test_an_id_is_an_option_whether_it_is_said_or_only_in_a_near_row():
    said, unsaid = (
        options(analysed(*texts), "get_order", "order_id")[ORDERS[27]["order_id"]]
        for texts in (tracked(27), greeted(27))
    )
    assert (said.first_said, unsaid.first_said) == (0, NEVER)
    assert said.key == unsaid.key and unsaid.in_table


def test_an_id_is_told_by_its_rows_words_but_not_spelled_out():
    talk = analysed(*tracked(27), f"It is about {ITEMS[81]['item_id']}", "That is the brass lamp.")
    option = options(talk, "return_items", "item_ids")[ITEMS[81]["item_id"]]
    found = [
        [at for at, *_ in places_in(talk, option, range(4), least)] for least in (TOLD, PLACED, SPELLED_OUT)
    ]
    assert found == [[2, 3], [2, 3], [2]]


def test_a_value_that_is_taken_back_is_marked():
    found = options(analysed("Refund $5, sorry, I meant $8", "Done."), "refund_order", "amount_cents")
    assert found[500].corrected and not found[800].corrected
