from annotator import Call, Tool
from annotator.review.arguments import ABSENT, arguments_of, opened, with_value
from annotator.review.surroundings import Surroundings
from annotator.review.values import given, other_values
from kbs.knowledge import KnowledgeBase
from kbs.table import Table
from kbs.tools import Binding, ParameterBinding
from tests.engine.test_engine import dialog

TEXT = {"type": "string"}
LIST = {"type": "array", "items": TEXT}
PERSON = {"type": "object", "properties": {"name": TEXT, "born": TEXT}, "required": ["name", "born"]}
FIELDS = {"items": LIST, "new_items": LIST, "people": {"type": "array", "items": PERSON}, "note": TEXT}
SWAP = Tool("swap", "", {"type": "object", "properties": FIELDS, "required": list(FIELDS)[:3]})
WHOLE = {"items": ["a"], "new_items": ["b"], "people": [{"name": "Ana", "born": "1990"}]}


def changed(arguments, name, value):
    call = Call(1, "swap", arguments)
    (argument,) = (one for one in arguments_of(call, SWAP) if one.name == name)
    return with_value(call, SWAP, argument, value).arguments


def test_required_parameters_start_open():
    blank = {"items": [None], "new_items": [None], "people": [{"name": None, "born": None}]}
    assert opened(Call(1, "swap"), SWAP).arguments == blank
    assert changed(WHOLE, "people.born", ABSENT)["people"] == [{"name": "Ana", "born": None}]
    assert changed({**WHOLE, "people": None}, "people.name", "Ben")["people"] == [
        {"name": "Ben", "born": None}
    ]


def test_lists_that_pair_up_gain_and_lose_items_together():
    longer = changed(WHOLE, "items 2", "c")
    assert longer == {**WHOLE, "items": ["a", "c"], "new_items": ["b", None]}
    assert changed(longer, "new_items 2", ABSENT) == WHOLE


def test_a_list_of_objects_gains_one_with_its_required_fields():
    assert changed(WHOLE, "people.name 2", "Ben")["people"][1] == {"name": "Ben", "born": None}


def test_a_call_of_an_unknown_tool_shows_what_it_has():
    found = arguments_of(Call(1, "gone", {"a": [1, 2], "b": None}), None)
    assert [(one.name, one.value) for one in found] == [("a", [1, 2]), ("b", None)]


def test_a_new_member_of_a_list_is_filled_from_the_row_that_the_talk_describes():
    pairs = [("legs", "steel"), ("top", "oak"), ("top", "smoked glass")]
    kb = KnowledgeBase([Table.from_rows("extras", [{"part": part, "finish": one} for part, one in pairs])])
    extra = {"type": "object", "properties": {"part": TEXT, "finish": TEXT}}
    bound = tuple(ParameterBinding(("extras", name), "column", "extras", name) for name in ("part", "finish"))
    schema = {"type": "object", "properties": {"extras": {"type": "array", "items": extra}}}
    kb = kb.with_tools([Tool("order", "", schema, Binding("write", None, bound))])
    here, call = Surroundings(kb, dialog("d", "In smoked glass please", "Ordered."), 1), Call(1, "order")
    [argument] = here.arguments(call)
    assert next(other_values(here, argument)) == "top"
    assert given(here, call, argument, "top").arguments == {
        "extras": [{"part": "top", "finish": "smoked glass"}]
    }
