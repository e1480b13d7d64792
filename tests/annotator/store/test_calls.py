"""Calls from a prediction, through decisions, to training and the export."""

import csv
import shutil
from dataclasses import replace

import pytest

from annotator import AnnotatorError, Call, Filter, LogRecord, Lookup, PredictedCall, Project, Workbench
from annotator.exports import ExportOptions
from annotator.learning.regression_check import MANY
from engine.predictions import Contribution, Origin, Prediction
from kbs.tools import Binding
from tests.calling import TOOLS, calls, desk_with_tools, predicted, records, tool
from tests.desk import SIZE, chain, desk, prediction
from tests.exporting import read_lines
from tests.lamps import chat


@pytest.fixture(scope="module")
def shop_file(tmp_path_factory):
    project = desk_with_tools(tmp_path_factory.mktemp("calls") / "shop.duckdb")
    project.runs.add(map(predicted, range(SIZE)))
    return project.path


@pytest.fixture
def shop(shop_file, tmp_path):
    return Project(shutil.copy(shop_file, tmp_path))


@pytest.fixture
def ana(shop):
    return Workbench(shop, "ana")


def exported(project):
    project.export(path := project.path.with_name("out.jsonl"))
    return {line["id"]: line for line in read_lines(path)}


def test_a_predicted_call_is_stored_whole_and_gets_its_lookups(shop, ana):
    find, _, cancel = calls(0)
    rich = PredictedCall(
        replace(cancel, ok=False, arguments={"order": None, "details": {"sizes": [1, 2.5]}}),
        0.5,
        (Origin("order", 2, 0, 6, others=("#W711",)), Origin("details", call=0, field="id")),
        ((cancel, 0.25),),
        (Contribution("reported", "The agent reports it", 1.5),),
        implied=True,
    )
    given = replace(predicted(0), calls=(PredictedCall(find, 0.9), rich))
    trained = shop.runs.add([given])
    assert (trained.calls, trained.writes, trained.with_calls, trained.changed) == (2, 1, 1, 1)
    item = ana.item("d0")
    assert (item.prediction.calls, item.calls) == (given.calls, (find, rich.call))
    assert [(one.query, one.call) for one in item.prediction.lookups] == [(chain(0)[0].query, 0)]
    written = exported(shop)["d0"]["calls"][1]
    assert (written["ok"], written["arguments"]["order"]) == (False, None)
    assert written["from"] == {"details": {"call": 0, "field": "id"}}


@pytest.mark.parametrize("decided", [False, True])
def test_the_export_says_where_each_argument_came_from(shop, ana, decided):
    if decided:
        shop.runs.add([predicted(0, [])])
        ana.decide(ana.item("d0"), calls(0))
    line = exported(shop)["d0"]
    judged = (
        {"confidence": 1.0, "status": "corrected"} if decided else {"confidence": 0.95, "status": "predicted"}
    )
    assert line["calls"] == [
        {"turn": 1, "tool": "find_customer", "kind": "read", "arguments": {"email": "c0@x.org"}} | judged,
        {"turn": 1, "tool": "list_orders", "kind": "read", "arguments": {"customer": 1}}
        | {"from": {"customer": {"call": 0, "field": "id"}}, **judged},
        {"turn": 3, "tool": "cancel_order", "kind": "write", "arguments": calls(0)[2].arguments}
        | {"from": {"order": {"call": 1, "field": "order_no"}}, **judged},
    ]
    assert [(one["table"], one["call"]) for one in line["queries"]] == [
        ("customers", 0),
        ("orders", 1),
        ("items", 1),
    ]


def test_the_spreadsheet_has_a_row_for_a_write(shop, tmp_path):
    shop.export(tmp_path / "out.csv", ExportOptions(format="csv"))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["id"] == "d0"]
    assert [(row["call"], row["table"], row["kind"]) for row in rows] == [
        ("0", "customers", "read"),
        ("1", "orders", "read"),
        ("1", "items", "read"),
        ("2", "", "write"),
    ]
    assert (rows[3]["arguments_from"], rows[3]["agent"]) == (
        "order from order_no of call 1",
        "It is cancelled.",
    )


def test_deleting_a_call_renumbers_the_rest(shop, ana):
    ana.decide(ana.item("d0"), calls(0)[1:])
    line = exported(shop)["d0"]
    assert [one.get("from") for one in line["calls"]] == [None, {"order": {"call": 0, "field": "order_no"}}]
    assert [one["call"] for one in line["queries"]] == [0, 0]


def test_a_decision_on_lookups_neither_denies_nor_vouches_for_a_write(shop, ana, stand_in):
    ana.decide(ana.item("d0"), [chain(1)[0], *chain(0)[1:]])
    line = exported(shop)["d0"]
    assert line["review"]["of"] == "queries"
    assert [(one["arguments"], one["status"]) for one in line["calls"]] == [
        ({"email": "c1@x.org"}, "corrected"),
        ({"customer": 1}, "accepted"),
        (calls(0)[2].arguments, "predicted"),
    ]
    assert shop.import_labels(shop.path.with_name("out.jsonl")).known == 1
    shop.train(activate=False)
    assert (list(stand_in.teaching.labels), stand_in.teaching.calls) == (["d0"], {})


def test_a_run_of_lookups_gets_the_calls_that_express_them(shop, ana):
    shop.runs.add([prediction(0)])
    item = ana.item("d0")
    assert list(item.calls) == calls(0)[:2]
    ana.decide(item, [*item.calls, *item.lookups])
    assert (ana.dashboard().corrected, ana.item("d0").lookups) == (0, item.lookups)


def test_calls_and_their_lookups_are_taught(shop, ana, stand_in):
    ana.decide(ana.item("d0"), [*calls(0), calls(0)[2], Lookup(3, None)])
    ana.decide(ana.item("d1"), [])
    shop.train(activate=False)
    assert stand_in.teaching.calls == {"d0": (*calls(0), calls(0)[2]), "d1": ()}
    assert stand_in.teaching.labels == {"d0": (*chain(0), Lookup(3, None)), "d1": ()}


def test_reviewers_who_differ_only_in_a_write_conflict(shop, ana):
    bo = Workbench(shop, "bo")
    ana.decide(ana.item("d0"), calls(0))
    bo.decide(bo.item("d0"), calls(0, "wrong size"))
    ana.decide(ana.item("d1"), calls(1))
    bo.decide(bo.item("d1"), chain(1))
    assert (shop.status().shared, shop.status().conflicts, ana.dashboard().corrected) == (2, 1, 1)
    assert bo.undo() and bo.undo()
    assert (shop.status().conflicts, list(ana.item("d0").calls)) == (0, calls(0))


def test_a_later_run_is_compared_by_its_calls(shop, ana):
    ana.decide(ana.item("d0"), calls(0))
    ana.decide(ana.item("d1"), [*calls(1)[:2], replace(calls(1)[2], optional=True)])
    trained = shop.runs.add([predicted(n, calls(n)[: 2 + (n > 2)]) for n in range(SIZE)])
    assert (trained.changed, trained.doubted) == (3, 1)
    assert [one.id for one in ana.queue(filter=Filter("changed")).entries] == ["d2"]
    assert ana.queue(filter=Filter("all", tool="cancel_order")).total == SIZE - 1
    assert ana.dashboard().tools["cancel_order"] == SIZE - 3


def test_an_audit_judges_and_accepts_calls(shop, ana):
    audit = ana.start_audit(0.9, 2, seed=1)
    for dialog_id, reason in zip(audit.sample, ["Late", "wrong size"], strict=True):
        ana.decide(ana.item(dialog_id), calls(int(dialog_id[1]), reason))
    assert (ana.audit().right, ana.accept_rest(ana.audit())) == (1, SIZE - 2)
    shop.runs.add(predicted(n, []) for n in range(SIZE))
    bulk = next(one for one in shop.annotated() if one.review.state == "bulk")
    assert [(one.call, one.status) for one in bulk.calls] == [
        (one, "accepted") for one in calls(int(bulk.id[1]))
    ]


def test_appended_messages_get_the_predicted_calls_after_the_decided(shop, ana):
    ana.decide(ana.item("d0"), calls(0)[2:])
    shop.add([LogRecord("d0", records()[0].messages + chat("Mine is c1@x.org", "Found."))])
    later = [replace(one, turn=5) for one in calls(1)[:2]]
    shop.runs.add([predicted(0, [*calls(0), *later])])
    line = exported(shop)["d0"]
    assert [one["status"] for one in line["calls"]] == ["accepted", "predicted", "predicted"]
    assert (line["calls"][2]["from"]["customer"]["call"], line["queries"][-1]["call"]) == (1, 2)


def test_a_retrained_run_that_loses_the_writes_is_not_activated(shop, ana, stand_in):
    for n in range(6):
        ana.decide(ana.item(f"d{n}"), calls(n))
    stand_in.label = lambda dialogs: (
        replace(ana.item(one.id, 1).prediction, calls=predicted(int(one.id[1])).calls[:2]) for one in dialogs
    )
    trained = shop.train()
    assert (trained.comparison.lost, trained.run.active) == (6, False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (Call(2, "find_customer"), "is not the agent's"),
        (Call(1, "find"), "no tool 'find'. Use one of: find_customer"),
        (Call(1, "find_customer", {"mail": "a"}), "no parameter 'mail'. Use one of: email"),
        (Call(1, "find_customer", {"email": float("nan")}), "is not JSON"),
        (Call(1, "find_customer", {"email": {1: 2}}), "is not JSON"),
    ],
)
def test_a_call_that_cannot_be_kept_is_refused(shop, ana, call, message):
    with pytest.raises(AnnotatorError, match=message):
        ana.decide(ana.item("d0"), [call])
    with pytest.raises(AnnotatorError, match=message):
        shop.runs.add([predicted(0, [call])])
    assert (shop.status().checked, len(shop.runs.all())) == (0, 1)


def test_a_run_keeps_its_induced_tools_and_a_decision_outlives_them(tmp_path, stand_in):
    project, induced = desk(tmp_path), tuple(replace(one, induced=True) for one in TOOLS[:2])
    project.runs.add([predicted(0, calls(0)[:2])], tools=induced)
    ana = Workbench(project, "ana")
    assert project.runs.tools() == induced == tuple(ana.kb().tools.values())
    ana.decide(ana.item("d0"), calls(0)[:1])
    stand_in.induced = (replace(induced[0], name="by_email"),)
    stand_in.label = lambda dialogs: (predicted(int(one.id[1]), []) for one in dialogs)
    project.train()
    assert project.runs.tools() == stand_in.induced
    assert ana.item("d0").calls == (Call(1, "by_email", {"email": "c0@x.org"}),)


def test_the_commands_show_calls(shop, cli):
    where = f"--project {shop.path}"
    told = cli(f"explain d0 {where}")
    assert 'call 2: cancel_order(order="#W710", reason="late")' in told
    assert "order: from order_no in the result of call 1" in told
    assert "d7" in cli(f"queue --tool cancel_order {where}")
    assert "There is no tool 'cancel'" in cli(f"queue --tool cancel {where}", status=1)
    assert "24 predicted, of 3 tools" in cli(f"status {where}")


def test_a_decided_call_follows_its_tool_to_a_new_binding(shop, ana, stand_in):
    ana.decide(ana.item("d0"), calls(0))
    shop.add(tools=[replace(TOOLS[1], binding=replace(TOOLS[1].binding, linked=()))])
    shop.train(activate=False)
    assert ana.item("d0").lookups == stand_in.teaching.labels["d0"] == tuple(chain(0)[:2])


def test_an_id_that_a_write_created_comes_from_it_and_a_missing_reason_does_not(shop, ana):
    shop.add(
        tools=[
            tool(
                "add_item", Binding("write", effect="creates"), name="string", cart_id="string", why="string"
            )
        ]
    )
    made = [Call(1, "add_item", {"name": "kettle"}), Call(3, "add_item", {"cart_id": None, "why": None})]
    ana.decide(ana.item("d0"), made)
    assert exported(shop)["d0"]["calls"][1]["from"] == {"cart_id": {"call": 0, "field": "cart_id"}}


@pytest.mark.parametrize(("chance", "active"), [(0.4, True), (0.99, False)])
def test_a_retrained_run_need_not_repeat_a_guess_that_the_reviewer_only_left(
    tmp_path, stand_in, chance, active
):
    def guessing(dialog_id, reason):
        call = PredictedCall(calls(0, reason)[2], 0.6, (Origin("reason", chance=chance),))
        return Prediction(dialog_id, (), 0.6, calls=(call,))

    logs = [replace(records()[0], id=f"d{n}") for n in range(2 * MANY)]
    project = desk_with_tools(tmp_path / "many.duckdb", logs)
    project.runs.add(guessing(one.id, "late") for one in logs)
    bench, taught = Workbench(project), set()
    for one in logs:
        bench.decide(item := bench.item(one.id), item.calls)

    def train(dialogs, kb, settings, teaching, *rest):
        taught.clear()
        taught.update(teaching.calls)
        return stand_in

    stand_in.train = train
    stand_in.label = lambda some: (guessing(one.id, "late" if one.id in taught else "slow") for one in some)
    assert project.train().run.active == active
