"""Messages and cells as terms."""

import pytest

from engine.calls.terms import MOST_SURPRISE, LogCounts, phrase_terms
from tests.engine.calls.shop import analysed


def message(text):
    return analysed("Hello", text).messages[1]


def test_a_size_is_one_term_however_it_is_spaced():
    assert phrase_terms("16GB", "en") == [("16gb",)]
    assert message("It has 16 GB of memory").at["16gb"] == [2]


def test_an_amount_and_a_day_go_by_their_values():
    assert {"84.5", "3/9"} <= message("That is $84.50, due on March 9th").at.keys()


def test_the_best_run_counts_each_term_once_and_fades_with_distance():
    said = message("A brass bell is not what you had in mind at all, so take the brass lamp")
    score, first, last = said.match({"brass": 1.0, "lamp": 2.0})
    assert (score, said.text.words[first:last]) == (3.0, ("brass", "lamp"))
    assert not said.match({"rug": 2.0}).score


@pytest.mark.parametrize(
    ("text", "reports"),
    [
        ("Done, it has been cancelled.", True),
        ("I will have it cancelled.", False),
        ("Has it been cancelled?", False),
        ("It was not cancelled.", False),
    ],
)
def test_only_a_statement_of_fact_is_a_report(text, reports):
    assert (message(text).doneness > 0.5) == reports


def test_a_rarer_term_is_worth_more_up_to_a_limit():
    counts = LogCounts(10_000, {"the": 9000, "lamp": 200})
    assert 0 == counts.surprise("the") < counts.surprise("lamp") < counts.surprise("zither") == MOST_SURPRISE
