"""A desk's own calls in training formats: their results, and what is withheld with them."""

import json
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from annotator.exports import ExportOptions
from annotator.exports.entries import Context
from annotator.review.calls import queries
from annotator.values.records import Annotated, AnnotatedCall, AnnotatedLookup, Review
from engine.predictions import Origin
from kbs.binding import bind
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.table import Table
from kbs.tools import Binding, Call, ParameterBinding, Tool
from tests import shop
from tests.exporting import exported, read_lines, talk, write
from tests.lamps import chat
from tests.shop import enum, tool

TOOLS = [
    tool("get_order", "order_no"),
    tool("cancel_order", "order_no reason", reason=enum("late", "unwanted")),
    tool("create_order", "client_id"),
    tool("get_postage", "zone"),
    tool("search_kb", "query", "Search the help articles."),
]
KB = shop.KB.with_tools(bind(TOOLS, shop.KB))
GET = Call(1, "get_order", {"order_no": "W501"})
CANCEL = Call(3, "cancel_order", {"order_no": "W501", "reason": "late"})
CANCELLING = ["Where is W501?", "It is open.", "Too late. Cancel it", "All done, ref RF-20417.", "Ta", "Bye"]


def made(call, confidence=1.0, origins=(), kb=KB):
    return AnnotatedCall(call, kb.tools[call.tool].kind, confidence, "predicted", origins)


def dialog(texts, *calls, confidence=1.0, kb=KB):
    made_calls = tuple(made(one, kb=kb) if isinstance(one, Call) else one for one in calls)
    lookups = tuple(
        AnnotatedLookup(one.call.turn, query, one.confidence, "predicted", call=number)
        for number, one in enumerate(made_calls)
        for query in queries(kb, "d", one.call)
    )
    return Annotated("d", chat(*texts), {}, confidence, Review(), lookups, calls=made_calls)


@pytest.fixture
def export(tmp_path):
    def export(one, format="openai", sure=None, **options):
        export.report = write(
            tmp_path / "out.jsonl", [one], KB, ExportOptions(format, **options), context=Context(sure=sure)
        )
        return read_lines(tmp_path / "out.jsonl")

    return export


def calls(line):
    return [call["function"] for message in line["messages"] for call in message.get("tool_calls", ())]


def results(line):
    return [json.loads(message["content"]) for message in line["messages"] if message["role"] == "tool"]


def withheld(line):
    return [message["content"] for message in line["messages"] if message.get("weight") == 0]


@pytest.mark.parametrize("format", ["openai", "mistral"])
def test_a_write_s_result_has_the_changed_record_and_the_new_code(export, format):
    (line,) = export(dialog(CANCELLING, GET, CANCEL), format)
    before, after = results(line)
    assert (before["status"], after["status"], after["reference"]) == ("OPEN", "CXL", "RF-20417")
    assert (withheld(line), line["messages"][-1]["content"]) == ([], "Bye")
    schemas = {one["function"]["name"]: one["function"]["parameters"] for one in line["tools"]}
    for call in calls(line):
        Draft202012Validator(schemas[call["name"]]).validate(json.loads(call["arguments"]))


@pytest.mark.parametrize(("reason", "why"), [(None, "reason of cancel_order is open"), ("rain", "schema")])
def test_an_open_or_invalid_call_is_withheld_with_its_reply(export, reason, why):
    faulty = replace(CANCEL, arguments={"order_no": "W501", "reason": reason})
    (line,) = export(dialog(CANCELLING, GET, faulty))
    assert ([call["name"] for call in calls(line)], withheld(line)) == (["get_order"], [CANCELLING[3]])
    assert why in export.report.omitted[0].reason


@pytest.mark.parametrize("report", ["Updated!", "All moved for you", "Sorted, that's cancelled."])
def test_each_format_withholds_a_report_with_no_write_as_its_trainer_needs(export, report):
    one = dialog([*CANCELLING[:3], report, *CANCELLING[4:]], GET)
    assert withheld(export(one)[0]) == [report]
    rows = export(one, "trl")
    assert [row["completion"][0]["content"] for row in rows] == ["", "It is open.", "Bye"]
    assert {"role": "assistant", "content": report} in rows[-1]["prompt"]
    assert export(one, "mistral")[0]["messages"][-1]["content"] == "It is open."


def test_an_id_that_a_write_made_and_nobody_said_is_the_same_in_both_places(export):
    create = Call(1, "create_order", {"client_id": "C101"})
    cancel = Call(3, "cancel_order", {"order_no": None, "reason": "unwanted"})
    texts = ["C101 here, order one", "Done.", "No, cancel that", "Cancelled."]
    (line,) = export(
        dialog(texts, create, made(cancel, origins=(Origin("order_no", call=0, field="order_no"),)))
    )
    code = json.loads(calls(line)[1]["arguments"])["order_no"]
    assert results(line)[0]["order_no"] == code and code not in KB.values("orders", "order_no")
    assert withheld(line) == []


def test_an_optional_read_is_context_where_a_reply_needs_it(export):
    maybe = Call(3, "get_order", {"order_no": "W502"}, optional=True)
    for reply, weights in (("It went to LS1 4AB.", [None]), ("That was on 2030-02-11.", [None, 0])):
        texts = ["W501?", "Placed on 2030-01-04.", "And W502?", reply]
        (line,) = export(dialog(texts, GET, maybe), redact=False)
        assert [one.get("weight") for one in line["messages"] if "tool_calls" in one] == weights
        assert line["messages"][-1] == {"role": "assistant", "content": reply}


def test_a_stale_cell_is_not_paired_with_the_reply_that_contradicts_it(export):
    (line,) = export(dialog(["Where is W501?", "W501 is sent.", "Ta", "Bye"], GET))
    assert withheld(line) == ["W501 is sent."] and "status" not in results(line)[0]


def test_a_write_that_the_dump_already_shows_makes_the_read_before_it_stale(export):
    get, cancel = (replace(one, arguments={**one.arguments, "order_no": "W502"}) for one in (GET, CANCEL))
    (line,) = export(dialog(["Where is W502?", "Still with us.", *CANCELLING[2:]], get, cancel))
    assert withheld(line) == ["Still with us."] and "status" not in results(line)[0]


def test_so_is_a_row_that_comes_with_the_record(tmp_path):
    plans = shop.table("plans", "plan_id | team_id | seats\nS701 | T101 | 11\nS702 | T102 | 4")
    kb = KnowledgeBase([shop.table("teams", "team_id | title\nT101 | Oak\nT102 | Elm"), plans])
    tools = [
        tool("get_team", "team_id", "A team with its plan."),
        tool("update_plan", "plan_id", seats=shop.WHOLE),
    ]
    get, update = (
        Call(1, "get_team", {"team_id": "T101"}),
        Call(3, "update_plan", {"plan_id": "S701", "seats": 11}),
    )
    texts = ["I am T101", "You have twenty seats.", "Make it 11 seats", "Done."]
    one = dialog(texts, get, update, kb=(kb := kb.with_tools(bind(tools, kb))))
    write(tmp_path / "out.jsonl", [one], kb, ExportOptions("openai"))
    (line,) = read_lines(tmp_path / "out.jsonl")
    assert withheld(line) == texts[1:2] and "S701" in (read := str(results(line)[0])) and "seats" not in read


def test_a_given_tool_returns_the_categories_that_agents_may_retell(tmp_path):
    cells = {
        "invoice_no": [f"V10{n}" for n in range(6)],
        "failure": ["card_expired", "no_funds", ""] * 2,
        "extra": ["never pays up", "", ""] * 2,
        "scanner": ["SC11", "SC12"] * 3,
    }
    kb = KnowledgeBase([Table("invoices", cells)])
    kb = kb.with_tools(bind([tool("get_invoice", "invoice_no")], kb))
    one = dialog(
        ["V100?", "Your Visa is out of date."], Call(1, "get_invoice", {"invoice_no": "V100"}), kb=kb
    )
    write(tmp_path / "out.jsonl", [one], kb, ExportOptions("openai"))
    assert results(*read_lines(tmp_path / "out.jsonl")) == [{"invoice_no": "V100", "failure": "card_expired"}]


@pytest.mark.parametrize(("price", "marked"), [("£4.50", False), ("£4.70", True)])
def test_an_amount_is_grounded_in_cents(export, price, marked):
    texts = ["Postage to the south?", f"That is {price}.", "Ta", "Bye"]
    (line,) = export(dialog(texts, Call(1, "get_postage", {"zone": "south"})))
    assert bool(withheld(line)) == marked


def test_a_text_search_returns_the_article_that_was_used(export):
    search = Call(1, "search_kb", {"query": "my lamp broke"}, used=("id", "2"))
    (line,) = export(dialog(["My lamp broke", "Write to us within a month."], search), max_rows=1)
    assert [row["body"] for row in results(line)[0]["rows"]] == [shop.PROSE.format("A repair")]


def test_a_doubtful_dialog_is_kept_up_to_its_first_doubtful_call(export):
    (line,) = export(dialog(CANCELLING, GET, made(CANCEL, 0.6), confidence=0.5), sure=(0.9, 0.9))
    assert (line["messages"][-1]["content"], export.report.doubtful) == ("It is open.", 1)
    with pytest.raises(AnnotatorError, match="first call is doubtful"):
        export(dialog(CANCELLING, made(GET, 0.6), confidence=0.5), sure=(0.9, 0.9))


@pytest.mark.parametrize(
    ("reply", "marked"),
    [("Ash is $131.17.", []), ("One is $152.23, code RG-7003.", []), ("One is $999.01.", ["$999.01"])],
)
def test_a_row_that_no_message_names_still_bears_a_value_out(tmp_path, reply, marked):
    rugs = {
        "name": ["Ash", "Fern", "Moss", "Reed"],
        "size": ["large"] * 4,
        "price": ["131.17", "140.19", "152.23", "177.29"],
        "code": ["RG-7001", "RG-7002", "RG-7003", "RG-7004"],
    }
    binding = Binding("read", "rugs", (ParameterBinding(("size",), "column", "rugs", "size"),))
    tool = Tool("find_rugs", "", {"properties": {"size": {"type": "string"}}}, binding)
    search = AnnotatedCall(Call(1, "find_rugs", {"size": "large"}), "read", 1.0, "predicted")
    kb = KnowledgeBase([Table("rugs", rugs)]).with_tools([tool])
    (line,), _ = exported(tmp_path, talk(["A large rug?", reply], calls=(search,)), kb=kb)
    assert [mark["text"] for mark in line.get("ungrounded", ())] == marked
