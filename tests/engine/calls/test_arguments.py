"""Arguments that are in no table: which words are their options, and which of those a write takes."""

from functools import cache

import pytest

from engine.calls.arguments.pointer import Pointer
from engine.dialogs import Teaching
from engine.learning.habits import find_habits
from engine.model import train
from engine.settings import Settings
from kbs.binding import bind
from kbs.tools import Call
from tests.engine.calls.shop import KB, LOGS, TEXT, tool
from tests.engine.test_engine import dialog

DAYS = {"type": "string", "enum": [f"{day}th" for day in range(4, 21)]}
HOURS = {"type": "string", "enum": [f"{hour} {half}" for half in ("am", "pm") for hour in range(1, 12)]}
TOOLS = [
    tool("book_van", "Book a van.", {"customer_name": TEXT, "start_date": DAYS, "end_date": DAYS}),
    tool("book_delivery", "Book a delivery.", {"time": HOURS}),
]


@cache
def model():
    return train(LOGS, KB.with_tools(bind(TOOLS, KB)), Settings(workers=1), Teaching())


def signatures():
    return {name: one.signature for name, one in model().calls.decoder.proposers.items()}


def likeliest(name, parameter, *texts):
    talk = model().analyse(dialog("new", *texts, "Done, it is booked."))
    [slot] = (one for one in signatures()[name].slots if one.path == (parameter,))
    return Pointer(talk, model().calls.decoder.weights).weighed(slot, len(texts))[0][1].value


@pytest.mark.parametrize(
    "texts", [["A van from the 12th to the 15th"], ["A van on the 12th", "And when is it back?", "The 15th"]]
)
def test_a_start_is_said_before_its_end(texts):
    assert [likeliest("book_van", one, *texts) for one in ("start_date", "end_date")] == ["12th", "15th"]


def test_a_name_may_follow_a_greeting():
    assert likeliest("book_van", "customer_name", "Hello Ottilie Varga here, I need a van") == "Ottilie Varga"


@pytest.mark.parametrize("later", [["Anything else?", "There will be 10 boxes"], ["How many boxes?", "10"]])
def test_a_number_that_counts_something_is_no_hour(later):
    assert likeliest("book_delivery", "time", "Deliver it at 6 pm", *later) == "6 pm"


def test_only_a_value_that_goes_unsaid_in_several_dialogs_is_a_habit():
    def habits(*labelled):
        return find_habits(
            signatures(),
            [
                (
                    model().analyse(dialog("new", text, "Done.")),
                    [Call(1, "book_delivery", {"time": "6 pm"})] * times,
                )
                for text, times in labelled
            ],
        )

    said, unsaid = habits(*[("At 6 pm please", 1)] * 3), habits(*[("As usual please", 1)] * 3)
    assert unsaid.constants == {"book_delivery\ttime": ["6 pm"]}
    assert not any(said.constants.values()) and not any(habits(("As usual please", 3)).constants.values())
    assert said.unsaid["book_delivery\ttime"] < 0.1 and unsaid.unsaid["book_delivery\ttime"] > 0.8
