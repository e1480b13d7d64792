"""A column's index against a plain reading of its cells."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbs.columns import ColumnIndex
from kbs.knowledge import KnowledgeBase
from kbs.linking import Linker
from kbs.multimap import Multimap, Prefixes
from kbs.packed import MANY, packed
from kbs.query import Condition, Query
from kbs.table import Table


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.text("ab", max_size=3), st.integers(0, 99))), st.text("ab", max_size=3))
def test_a_multimap_gives_a_keys_numbers_ascending(entries, key):
    keys, numbers = [key for key, _ in entries], [number for _, number in entries]
    assert list(Multimap(keys, numbers)[key]) == sorted(number for other, number in entries if other == key)
    assert list(Multimap(keys)[key]) == [place for place, other in enumerate(keys) if other == key]


@pytest.mark.parametrize("step", [1, 3, 7, 10_000])
def test_a_prefix_is_the_beginning_of_a_longer_key(step):
    texts = ["".join(letters) for size in range(1, 6) for letters in product("a1,é", repeat=size)]
    keys = texts[step - 1 :: step]
    prefixes, expected = Prefixes(keys), {key[:cut] for key in keys for cut in range(1, len(key))}
    assert {text for text in texts if text in prefixes} == expected


def test_cells_that_compare_equal_go_by_the_first_ones_spelling():
    assert ColumnIndex(["Pop", "rock", "pop ", "POP"], "text").respelled == {"pop ": "Pop", "POP": "Pop"}
    assert ColumnIndex(["1.50", "2", "1.5"], "number").respelled == {"1.5": "1.50"}


def test_equal_sizes_are_one_value_and_other_text_is_compared_as_text():
    index = ColumnIndex(["-1", "-2", "1.50", "n/a", "1.5", "0", "-0", "N/A ", ""], "number")
    assert [index.rows_with(value) for value in ("-1", "1.500", "0", "n/a", "7")] == [
        [0],
        [2, 4],
        [5, 6],
        [3, 7],
        [],
    ]


def test_a_row_with_two_of_the_values_asked_for_is_picked_once_and_in_order():
    days = ColumnIndex(["2030-01-02 09:00", "2030-01-01 10:00", "2030-01-02 11:00"], "date")
    asked = Condition("", "in", ("2030-01-02", "2030-01-02 09:00", "2030-01-01"))
    assert days.picked(asked).tolist() == [0, 1, 2]


@pytest.mark.parametrize("odd", ["", "é中\n", "a\0b"])
def test_packed_texts_read_as_their_list_does(odd):
    texts = [odd, *map(str, range(MANY + 1)), odd]
    some = packed(texts)
    assert (len(some), list(some), some[5::997]) == (len(texts), texts, texts[5::997])
    assert [some[place] for place in (0, 7, -1, -len(texts))] == [odd, "6", odd, odd]
    for place in (len(texts), -len(texts) - 1):
        with pytest.raises(IndexError):
            some[place]


def test_a_value_is_found_in_a_column_of_many():
    kb = KnowledgeBase([Table("parcels", {"code": [f"PX{100_000 + 7 * row}" for row in range(MANY)]})])
    [mention] = Linker(kb).link("Where is px 100070?")[:1]
    [row] = kb.rows(Query.of("parcels", Condition("code", "=", mention.value)))
    assert kb.tables["parcels"].row(row) == {"code": "PX100070"}
