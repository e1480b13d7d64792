"""Schemas as slots, and values as a call's arguments."""

import pytest

from engine.calls.slots import canonical, shape_of
from tests.engine.calls.shop import signature, slot


def test_the_records_key_is_filled_first_and_what_may_be_left_out_last():
    assert signature("cancel_order").slots[0].path == ("order_id",)
    assert [one.required for one in signature("book_fitting").slots] == [True] * 3 + [False] * 2


def test_values_go_back_into_lists_and_objects_and_blanks_are_left_out():
    items = slot("return_items", "item_ids")
    assert signature("return_items").arguments([(items, "A"), (items, "B")]) == {"item_ids": ["A", "B"]}
    floor, lift = (slot("book_fitting", "access", name) for name in ("floor", "lift"))
    arguments = signature("book_fitting").arguments([(floor, 2), (lift, "")])
    assert arguments == {"access": {"floor": 2}}
    assert (floor.given(arguments), lift.given(arguments)) == ([2], [])


@pytest.mark.parametrize(
    "pair", [("Too_Slow", "too slow"), (8.50, "8.500"), ("9:30", "09:30"), ([1, 2], [2, 1])]
)
def test_spellings_of_one_value_compare_equal(pair):
    assert len(set(map(canonical, pair))) == 1


def test_a_shape_keeps_only_the_kinds_of_words():
    assert shape_of("12 Elm St") == shape_of("430 Juniper Avenue") != shape_of("12345")
