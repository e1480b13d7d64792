"""Calls on the screen: shown, explained, edited and saved."""

import json
from dataclasses import replace

import pytest

from annotator import Call, Lookup, PredictedCall, PredictedLookup, Workbench
from benchmarks.answers import Answers
from benchmarks.keys import ARGUMENT, DIALOG, READ, count
from engine.predictions import Contribution, Origin
from tests.calling import TOOLS, calls, desk_with_tools, predicted
from tests.desk import SIZE, by
from tests.reviewing import reviewing

SIZES = [(80, 24), (140, 45)]
WHY = "list_orders gave the order, only the agent says the reason, but the reply says “cancelled”."


def prediction(n):
    """The true calls, with a doubt about the order that is cancelled."""
    find, orders, cancel = calls(n)
    other = replace(cancel, arguments={**cancel.arguments, "order": "#W717"})
    origins = (Origin("order", call=1, field="order_no"), Origin("reason", others=("broken", "too dear")))
    factors = (Contribution("reported", "The reply reports an action", 2.5, -1.0),)
    doubted = PredictedCall(cancel, 0.6, origins, ((other, 0.3),), factors)
    return replace(predicted(n), calls=(PredictedCall(find, 0.99), PredictedCall(orders, 0.95), doubted))


@pytest.fixture
def project(tmp_path):
    project = desk_with_tools(tmp_path / "desk.duckdb")
    project.tools.set("cancel_order", {"changes": {"customer_id": "0"}})
    project.runs.add(map(prediction, range(SIZE)))
    return project


def saved(project, dialog_id):
    return [one.call for one in Workbench(project).item(dialog_id).decision.calls]


@pytest.mark.parametrize("size", SIZES)
async def test_a_record_is_one_call_with_its_sql_reasons_and_reward(project, size):
    async with reviewing(project, size=size) as ana:
        await ana.press("shift+tab")
        assert "list_orders: customer = 1 → 1 row · 95%" in ana.screen and "items:" not in ana.screen
        assert "find_customer gave the customer, and the reply has its" in ana.screen
        assert "SELECT * FROM orders" in ana.screen and "recall 1.00" in ana.screen
        await ana.press("w")
        assert "SELECT * FROM items WHERE order_no = '#W710'" in ana.screen
        await ana.press("escape", "shift+tab")
        assert "The customer gave the email, and list_orders needs" in ana.screen
        assert "reward do not apply" in ana.screen and "reward 0.00" not in ana.screen
        await ana.press("enter")
    assert saved(project, "d0") == calls(0)
    assert not Workbench(project).dashboard().corrected


@pytest.mark.parametrize("size", SIZES)
async def test_a_write_shows_what_it_changes_and_its_weights_are_a_key_away(project, size):
    async with reviewing(project, size=size) as ana:
        assert "Changes orders #W710: customer_id 1 → 0" in ana.screen
        assert "do not apply to a write" in ana.screen and "+2.5" not in ana.screen
        await ana.press("w")
        assert WHY in " ".join(ana.screen.split())
        assert "Not order = #W717 (30%): nobody says that order." in ana.screen
        assert "+2.5  -1.0  The reply reports an action" in ana.screen
        await ana.press("escape", "x")
        assert "Turned down: it changes nothing." in ana.screen
        await ana.press("enter")
    assert not saved(project, "d0")[2].ok


def test_explain_gives_the_same_sentences(project, cli):
    text = cli("explain d0 --project desk.duckdb")
    assert WHY in text and "+2.50" in text
    found = json.loads(cli("explain d0 --json --project desk.duckdb"))
    assert found["calls"][2]["why"][1] == "Not order = #W717 (30%): nobody says that order."


async def test_calls_are_deleted_moved_and_given_other_values(project):
    async with reviewing(project) as ana:
        assert "1 order = #W717 30%" in ana.screen and "2 reason = broken" in ana.screen
        await ana.press("2", "enter", "d", "enter", "[", "enter", "1", "0", "right", "space", "enter")
        await ana.press(
            "right", "v", *"too", "enter", "enter", "right", "v", *"my own", "enter", "enter", "n"
        )
    assert [saved(project, f"d{n}")[2:] for n in range(7)] == [
        calls(0, "broken")[2:],
        [],
        [replace(calls(2)[2], turn=1)],
        [Call(3, "cancel_order", {"order": "#W713"})],
        calls(4, "too dear")[2:],
        calls(5, "my own")[2:],
        [],
    ]


async def test_the_least_sure_argument_is_marked_first(project):
    origins = (Origin("order", chance=0.99), Origin("reason", others=("broken",), chance=0.55))
    project.runs.add([replace(predicted(0), calls=(PredictedCall(calls(0)[2], 0.6, origins),))])
    async with reviewing(project) as ana:
        await ana.press("g", *"d0", "enter")
        assert "›reason = late" in ana.screen
        await ana.press("1", "enter")
    assert saved(project, "d0") == calls(0, "broken")[2:]


async def test_with_no_model_a_missed_call_is_filled_from_the_chat_and_earlier_results(project):
    project.runs.add(predicted(n, calls(n)[:1]) for n in range(SIZE))
    async with reviewing(project) as ana:
        await ana.press("a")
        assert "cancel_order: order = open" in ana.screen and "every row" not in ana.screen
        await ana.press("1", "down", "a", *"can", "enter", "enter")
    assert saved(project, "d0") == [*calls(0)[:2], Call(3, "cancel_order", {"order": "#W710"})]


async def test_the_models_call_is_offered_first_and_goes_before_the_call_that_needs_it(project, stand_in):
    stand_in.label = lambda some: (predicted(n, calls(n)[1:]) for n in (int(one.id[1:]) for one in some))
    stand_in.suggest_calls = lambda dialog, standing, turn: [PredictedCall(calls(0)[0], 0.4)]
    project.train()
    async with reviewing(project) as ana:
        await ana.press("a")
        assert "1 ✓ find_customer: email = c0@x.org" in ana.screen
        await ana.press("1", "enter")
    assert saved(project, "d0") == calls(0)


async def test_a_read_is_edited_as_sql_and_a_tool_is_swapped(project):
    async with reviewing(project) as ana:
        await ana.press("shift+tab", "e", "ctrl+u")
        await ana.paste("select * from orders where customer_id = 3")
        await ana.press("enter", "enter", "t", *"find", "enter", "enter")
    assert saved(project, "d0")[1] == calls(2)[1]
    assert saved(project, "d1")[2] == replace(calls(1)[0], turn=3)


async def test_deleting_the_only_call_beside_a_bare_look_up_denies_it(project):
    bare = by("items", "article", "kettle")
    project.runs.add([replace(predicted(0, calls(0)[2:]), lookups=(PredictedLookup(1, bare, 0.99),))])
    async with reviewing(project) as ana:
        await ana.press("d", "enter")
    item = Workbench(project).item("d0")
    assert (item.calls, item.lookups) == ((), (Lookup(1, bare),))


async def test_another_reviewers_write_is_shown_where_it_differs(project):
    for name, reason in (("ben", "broken"), ("ana", "late")):
        bench = Workbench(project, name)
        bench.decide(bench.item("d0"), calls(0, reason))
    async with reviewing(project) as ana:
        await ana.press("g", *"d0", "enter")
        assert "≠ ben: cancel_order: order = #W710, reason = broken" in ana.screen


async def test_the_key_count_follows_the_real_screen(project):
    project.runs.add([replace(prediction(0), calls=prediction(0).calls[::2])])
    gold = [{"turn": one.turn, "tool": one.tool, "arguments": one.arguments} for one in calls(0, "broken")]
    answers = Answers(
        {f"d{n}": {"calls": gold if n == 0 else []} for n in range(SIZE)},
        None,
        {one.name: one for one in TOOLS},
    )
    assert await count(project, answers, 1) == {READ: [3], ARGUMENT: [2], DIALOG: [6]}
    assert saved(project, "d0") == calls(0, "broken")


async def test_a_report_is_ungrounded_while_its_write_is_missing_as_in_the_export(project, tmp_path):
    async with reviewing(project) as ana:
        assert "Ungrounded" not in ana.screen
        await ana.press("d")
        assert "Ungrounded: no call makes the change in “It is cancelled" in ana.screen
        await ana.press("tab", "tab", "tab")
        assert ana.session.draft.stop.turn == 3
        await ana.press("enter")
    project.export(tmp_path / "out.jsonl")
    first, second, *_ = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(one["turn"], one["kind"]) for one in first["ungrounded"]] == [(3, "action")]
    assert not second.get("ungrounded")


async def test_the_search_lists_dialogs_beneath_its_filter_by_tool(project):
    async with reviewing(project) as ana:
        await ana.press("/")
        await ana.sees("I am c7@x.org")
        assert "any tool" in ana.screen and "8 dialogs" in ana.screen
