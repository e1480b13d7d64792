"""Chats for fine-tuning: their shape in each dialect, the generated tools, and the user's own."""

import csv
import json
import re
from functools import partial

import pytest

from annotator.exports import ExportOptions
from annotator.readers import read_logs
from annotator.readers.calls import fit_calls
from annotator.values.records import Source
from engine.dialogs import Lookup
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.links import Link
from kbs.query import Condition, Order, Query
from kbs.table import Table
from tests import exporting
from tests.exporting import SHOP, talk, where, write
from tests.lamps import LAMPS, coloured

exported = partial(exporting.exported, ungrounded="keep")  # a line for each dialog, whole
ANN, HERS = where("people", email="ann@a.example"), where("orders", person_id="P-1001")
CHAIN = talk(
    ["I am ann@a.example. Red lamps?", "W5001, and Aster."],
    (1, ANN),
    (1, HERS, Source(HERS.where[0], 0, "person_id")),
    (1, coloured("red")),
)
CHEAPEST = Query("lamps", frozenset({Condition("price", "<=", "$35")}), (Order("price", True),), 2)


def said(*pairs):
    roles = {"u": "user", "a": "assistant", "s": "system"}
    return [{"role": roles[one[0]], "content": one[2:]} for one in pairs]


def outline(line):
    return [
        (m["role"][0], m["content"] if m["role"] != "tool" else "", len(m.get("tool_calls", ())))
        for m in line["messages"]
    ]


def calls(line):
    return [tuple(call["function"].values()) for m in line["messages"] for call in m.get("tool_calls", ())]


def test_a_chain_waits_and_the_rest_may_run_at_once(tmp_path):
    (line,), _ = exported(tmp_path, CHAIN, format="mistral", parallel_calls=True)
    assert [(role, count) for role, _, count in outline(line)] == list(
        zip("uattata", [0, 2, 0, 0, 1, 0, 0], strict=True)
    )
    assert [name for name, _ in calls(line)] == ["search_people", "search_lamps", "search_orders"]
    ids = [call["id"] for m in line["messages"] for call in m.get("tool_calls", ())]
    assert ids == [m["tool_call_id"] for m in line["messages"] if m["role"] == "tool"]
    assert len(set(ids)) == 3 and all(re.fullmatch(r"[A-Za-z0-9]{9}", one) for one in ids)
    assert {count for *_, count in outline(exported(tmp_path, CHAIN, format="trl")[0][0])} == {0, 1}


def test_the_cap_keeps_the_row_that_a_chain_takes_its_value_from(tmp_path):
    his = where("people", person_id="P-1003")
    steps = (1, where("orders", status="cancelled")), (1, his, Source(his.where[0], 0, "person_id"))
    (line,), _ = exported(tmp_path, talk(["Who?", "Found."], *steps), with_results=True, max_rows=1)
    assert [row["order_id"] for row in line["queries"][0]["results"]["rows"]] == ["W5004"]


def test_a_key_of_the_log_that_a_call_uses_is_told_to_the_model(tmp_path):
    kb = KnowledgeBase(SHOP.tables.values(), links={Link("people", "email", None, "login"): True})
    dialogs = [
        talk(["Me?", "Yes."], (1, ANN), id=who, extra={"login": f"{who}@a.example"}) for who in ("ann", "bo")
    ]
    (hers, his), _ = exported(tmp_path, *dialogs, kb=kb, format="trl", redact=True)
    (_, arguments), told = calls(hers)[0], hers["messages"][0]
    assert told == {"role": "system", "content": f"login: {arguments['where'][0]['values'][0]}"}
    assert "ann@" not in told["content"] and his["messages"][0]["role"] == "user"


def test_jsonl_and_csv_say_where_a_value_came_from(tmp_path):
    (line,), _ = exported(tmp_path, CHAIN)
    assert line["queries"][1]["where"][0]["from"] == {"lookup": 0, "column": "person_id"}
    write(tmp_path / "out.csv", [CHAIN, talk(["Dear?", "Birch"], (1, CHEAPEST))], SHOP, ExportOptions("csv"))
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["from"], rows[3]["order"], rows[3]["limit"]) == (
        "person_id from person_id of look-up 0",
        "price descending",
        "2",
    )


@pytest.mark.parametrize("format", ["trl", "openai", "mistral"])
def test_a_sort_is_written_with_its_rows_in_order_and_read_back(tmp_path, format):
    query = CHEAPEST._replace(limit=None)
    (line,), _ = exported(
        tmp_path, talk(["Dear?", "Aster"], (1, query), (1, CHEAPEST)), format=format, max_rows=2
    )
    assert [row["name"] for row in json.loads(line["messages"][2]["content"])["rows"]] == ["Birch", "Aster"]
    (record,) = read_logs([tmp_path / "out.jsonl"])
    assert fit_calls(record.calls, SHOP) == (Lookup(1, query), Lookup(1, CHEAPEST))


@pytest.mark.parametrize("format", ["sgd", "convlab"])
def test_several_calls_on_one_table_are_kept_and_a_sort_is_reported(tmp_path, format):
    dialog = talk(["Red or blue?", "Aster"], (1, coloured("red")), (1, coloured("blue")), (1, CHEAPEST))
    report = write(tmp_path / "out", [dialog], SHOP, ExportOptions(format, ungrounded="keep"))
    assert (report.lookups, [one.reason for one in report.omitted]) == (
        2,
        ["the format has no sorts or limits"],
    )
    (record,) = read_logs([tmp_path / "out"])
    assert fit_calls(record.calls, SHOP) == (Lookup(1, coloured("red")), Lookup(1, coloured("blue")))


def test_sgd_lists_a_value_that_was_asked_for_in_vain(tmp_path):
    write(tmp_path / "out", [talk(["Purple?", "No"], (1, coloured("purple")))], SHOP, ExportOptions("sgd"))
    slots = json.loads((tmp_path / "out/train/schema.json").read_text())[0]["slots"]
    assert slots[1]["possible_values"] == ["red", "blue", "green", "purple"]


def test_weight_and_name_are_kept_and_empty_replies_are_not(tmp_path):
    messages = said("u:Red?", "a:No lamps.", "u:Sure?", "a: ", "u:Hello?", "a:Aster.", "u:Thanks", "a:")
    messages[0]["name"], messages[1]["weight"], messages[5]["weight"] = "Ann Müller", "0", 1
    (line,), report = exported(tmp_path, talk(messages, (3, coloured("red"))), format="openai", redact=False)
    assert line["messages"] == [
        {"role": "user", "content": "Red?", "name": "Ann_Muller"},
        {"role": "assistant", "content": "No lamps.", "weight": 0},
        *said("u:Sure?", "u:Hello?"),
        {"role": "assistant", "content": "Aster.", "weight": 1},
    ]
    assert (report.lookups, report.omitted[0][:2]) == (0, ("d", 3))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"format": "openai"},
            [
                ("a", "Hi", 0),
                ("u", "So", 0),
                ("s", "Moved", 0),
                ("u", "Red?", 0),
                ("a", "Wait", 1),
                ("t", "", 0),
                ("a", "Aster", 0),
            ],
        ),
        (
            {"format": "mistral"},
            [("u", "So\n[system] Moved\nRed?", 0), ("a", "", 1), ("t", "", 0), ("a", "Wait\nAster", 0)],
        ),
        (
            {"format": "trl", "alternate": True},
            [("u", "So\n[system] Moved\nRed?", 0), ("a", "", 1), ("t", "", 0), ("a", "Wait\nAster", 0)],
        ),
    ],
)
def test_turns_take_the_order_that_the_dialect_needs(tmp_path, options, expected):
    messages = said("a:Hi", "u:So", "s:Moved", "u:Red?", "a:Wait", "a:Aster", "u:Bye")
    assert outline(exported(tmp_path, talk(messages, (5, coloured("red"))), **options)[0][0]) == expected


def test_trl_has_one_system_message_and_needs_a_customer(tmp_path):
    dialogs = (
        talk(said("s:Be brief", "s:Be kind", "u:Hi", "s:Moved", "a:Yes")),
        talk(said("a:Hello"), id="alone"),
    )
    (line,), report = exported(tmp_path, *dialogs, format="trl")
    assert "".join(role for role, *_ in outline(line)) == "suua"
    assert (report.dialogs, report.omitted) == (1, [("alone", None, "the customer says nothing")])


def test_tools_are_named_after_tables_in_any_script(tmp_path):
    kb = KnowledgeBase(Table(name, LAMPS.cells) for name in ["灯具", "门店", "заказы"])
    (line,), _ = exported(tmp_path, talk(["Hi", "Yes"]), kb=kb, format="openai")
    assert [tool["function"]["name"] for tool in line["tools"]] == [
        "search_DengJu",
        "search_MenDian",
        "search_zakazy",
    ]


def test_a_generated_tool_offers_what_is_used_in_any_split(tmp_path):
    dialogs = [talk([c, "No"], (1, coloured(c)), id=c, extra={"split": c}) for c in ("red", "mauve")]
    (line,), _ = exported(tmp_path, *dialogs, format="trl", split="red")
    condition = line["tools"][0]["function"]["parameters"]["properties"]["where"]["items"]["properties"]
    assert (condition["column"]["enum"], condition["op"]["enum"]) == (["colour"], ["="])
    assert condition["values"]["items"]["enum"] == ["blue", "green", "mauve", "red"]


def test_flat_arguments_hold_any_query(tmp_path):
    neither = Query.of("lamps", Condition("colour", "!=", "red"), Condition("colour", "!=", "blue"))
    dialog = talk(["Any?", "Yes"], (1, CHEAPEST), (1, neither))
    (line,), _ = exported(tmp_path, dialog, format="trl", arguments="flat")
    assert [arguments for _, arguments in calls(line)] == [
        {"max_price": "$35", "order_by": "price", "descending": True, "limit": 2},
        {"not_colour": "blue", "not_colour_2": "red"},
    ]


def tool(name, required=(), **properties):
    properties = {key: {"type": one} if isinstance(one, str) else one for key, one in properties.items()}
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "function", "function": {"name": name, "description": "", "parameters": parameters}}


TOOLS = [
    tool("cancel_order", ["person_id"], person_id="string"),
    tool("findCustomer", ["email"], email="string"),
    tool("list_orders_by_person", ["person"], person="string"),
    tool(
        "search_lamps",
        color={"type": "array", "items": {"enum": ["RED", "BLUE"]}},
        max_price="number",
        sort_by="string",
        direction={"enum": ["ASC", "DESC"]},
        limit="integer",
    ),
]


@pytest.fixture
def own(tmp_path):
    def export(document, *dialogs, **options):
        (tmp_path / "tools.json").write_text(document if isinstance(document, str) else json.dumps(document))
        return exported(tmp_path, *dialogs or [CHAIN], format="trl", tools=tmp_path / "tools.json", **options)

    return export


def test_the_user_s_tools_are_guessed_by_name_and_filled_by_type(own):
    more = talk(["Any?", "Yes"], (1, CHEAPEST), (1, coloured("green")), (1, Query("orders")), id="e")
    own(TOOLS)
    (first, second), report = own(TOOLS, CHAIN, more, redact=False)  # replaces the first export
    assert first["tools"] == TOOLS
    assert calls(first) + calls(second) == [
        ("findCustomer", {"email": "ann@a.example"}),
        ("list_orders_by_person", {"person": "P-1001"}),
        ("search_lamps", {"color": ["RED"]}),
        ("search_lamps", {"max_price": 35, "sort_by": "price", "direction": "DESC", "limit": 2}),
    ]
    assert report.omitted == [
        ("e", 1, "no tool takes lamps by colour"),
        ("e", 1, "no tool takes orders by nothing"),
    ]
    assert [line.split()[0] for line in report.tools] == [one["function"]["name"] for one in TOOLS]


def test_a_chain_is_not_written_without_its_start(own):
    (line,), report = own(TOOLS[2:])
    assert calls(line) == [("search_lamps", {"color": ["RED"]})]
    assert [one.reason for one in report.omitted] == [
        "no tool takes people by email",
        "it takes a value from a call that is left out",
    ]


def test_a_mapping_overrules_the_guess(own):
    tools = [tool("find", ["shade", "budget"], shade="string", budget={"type": ["integer", "null"]})]
    mapping = {
        "find": {
            "table": "lamps",
            "parameters": {"shade": "colour", "budget": {"column": "price", "op": "<"}},
        }
    }
    (line,), _ = own({"tools": tools, "mapping": mapping})
    assert calls(line) == [("find", {"shade": "red", "budget": None})]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('[\n{"name": "a",]', r"tools\.json, line 2"),
        ("", "is empty"),
        ([], "no tool of the desk's own in it"),
        ([{"description": "x"}], "tool 1 has no name"),
        ([{"name": "a"}, {"name": "a"}], "two tools"),
        ([{"name": "a", "parameters": {"properties": {"b": "string"}}}], "no JSON Schema"),
        ({"tools": TOOLS, "mapping": {"other": "lamps"}}, "no tool"),
        ({"tools": TOOLS, "mapping": {"search_lamps": "rugs"}}, "no table. Use one of 'lamps'"),
        (
            {"tools": TOOLS, "mapping": {"search_lamps": {"parameters": {"color": "hue"}}}},
            "no column of lamps",
        ),
    ],
)
def test_a_faulty_file_of_tools_is_refused_with_its_fault(own, tmp_path, document, message):
    with pytest.raises(AnnotatorError, match=message):
        own(document)
    assert not (tmp_path / "out.jsonl").exists()


def test_a_log_with_the_same_tools_is_not_taken_for_an_export(own, tmp_path):
    (tmp_path / "out.jsonl").write_text(json.dumps({"messages": said("u:Hi", "a:Yes"), "tools": TOOLS}))
    with pytest.raises(AnnotatorError, match="not an export"):
        own(TOOLS)
