"""The rows that a dialog brings near, and what reads return of them."""

from tests.engine.calls.shop import ORDERS, PEOPLE, analysed, greeted, model, tracked


def test_a_request_and_its_question_are_runs_of_messages():
    talk = analysed("Hello", "How can I help?", "Where is my order?", "Which one?")
    assert (talk.requests[3], talk.questions[3]) == (range(2, 3), range(1, 2))
    assert not talk.questions[1]


def test_links_lead_from_a_key_to_the_customers_own_rows_only():
    talk = analysed("Hello", "Hi", *greeted(27))
    assert [talk.near[row] for row in (("customers", 27), ("orders", 27))] == [(2, 0, True), (2, 1, True)]
    assert {row for row, near in talk.near.items() if near.tied and row[0] == "order_items"} == {
        ("order_items", number) for number in (81, 82, 83)
    }


def test_a_message_matches_best_the_row_that_it_speaks_of():
    matches = analysed(*tracked(27)).matches("orders")[1]
    assert max(matches, key=matches.get) == ("orders", 27)


def test_a_record_has_its_linked_rows_its_ids_and_its_amounts_as_people_say_them():
    order, calls = ORDERS[27], model().calls
    rows, terms, keys = calls.decoder.proposers["get_order"].results.record(27, "", None)
    assert rows == [("orders", 27), *(("order_items", number) for number in (81, 82, 83))]
    assert {"lamp", str(int(order["total_cents"]) / 100)} <= terms.keys()
    assert calls.desk.records.key(("orders", "customer_id"), PEOPLE[27]["customer_id"]) in keys


def test_decoding_leaves_nothing_behind_in_a_dialog():
    talk = analysed(*tracked(27))
    first, second = (model().calls.decode(talk, ()).state.taken for _ in range(2))
    assert [one.score for one in first] == [one.score for one in second]
    assert not talk.memo
