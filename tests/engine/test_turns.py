"""Dialogs read against a table."""

from datetime import date

import pytest

from engine.dialogs import Dialog, Message
from engine.predictions import Phrase
from engine.turns.reader import Glossary, Reader
from engine.turns.rowsets import Rowsets
from engine.turns.statistics import count
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition
from kbs.table import Table

TEAS = {"name": ["Red Dragon", "Mist", "Ember"], "colour": ["red", "green", "Red"], "price": ["9", "4", "7"]}
READER = Reader(KnowledgeBase([Table("teas", TEAS)]), "en", {})


def read(*messages):
    return READER.read(Dialog("d", tuple(Message(*one.split(": ")) for one in messages)))


def test_a_request_is_the_customers_last_run_of_messages():
    talk = read("assistant: Hi", "user: tea", "user: green", "assistant: Mist", "assistant: More?")
    assert talk.turns == [0, 3, 4]
    assert [talk.requests[turn] for turn in talk.turns] == [range(0), range(1, 3), range(1, 3)]
    assert talk.question(2) is talk.texts[0]


@pytest.mark.parametrize(
    ("content", "is_dated"),
    [("2 green teas", False), ("by tomorrow", True), ("May 3", True), ("Sat 5", True)],
)
def test_a_text_is_read_again_on_another_day_only_if_the_day_bears_on_it(content, is_dated):
    one, other = (READER.text(content, date(year, 1, 1)) for year in (2030, 2031))
    assert (one is not other) == (one.amounts != other.amounts) == is_dated


def test_a_value_inside_a_longer_one_is_no_plain_mention():
    [text] = read("user: Is Red Dragon green?").texts
    assert [(m.column, m.value) for m in text.plain] == [("name", "Red Dragon"), ("colour", "green")]
    assert "is <name>" in text.frame


def test_a_glossary_adds_learned_phrases_and_takes_away_rejected_ones():
    learned, rejected = (
        Phrase("crimson", "teas", "colour", "Red", 1),
        Phrase("mist", "teas", "name", "Mist", 0),
    )
    [text] = Glossary(READER, [learned], [], [rejected]).apply(read("user: crimson as mist")).texts
    assert [(m.value, m.how) for m in text.mentions] == [("red", "phrase")]


def test_a_result_is_in_the_agents_order_whatever_the_cells_case():
    rowsets = Rowsets(READER.cells, "teas", ("price", False))
    assert rowsets.rows(rowsets.result(frozenset([Condition("colour", "=", "red")])), 9) == [2, 0]
    assert rowsets.rows(rowsets.result(frozenset([Condition("price", "<=", "7")])), 9) == [1, 2]


def test_statistics_tell_the_customers_columns_from_the_agents():
    counted = count([read("user: a green tea", "assistant: Mist is green.")] * 5)
    assert counted.customers_column("teas", "name") < 0 < counted.customers_column("teas", "colour")
