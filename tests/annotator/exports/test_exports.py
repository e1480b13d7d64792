import csv
import gzip
import json
import re
import zipfile
from collections import Counter
from dataclasses import replace

import pytest

from annotator.exports import ExportOptions
from annotator.readers import read_logs, read_tables
from annotator.readers.calls import fit_calls
from annotator.values.records import Annotated, AnnotatedLookup, Review
from engine.dialogs import Lookup
from engine.predictions import Entity, State
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.query import Condition, Query
from kbs.table import Table
from tests.exporting import write
from tests.lamps import LAMPS, chat, coloured

RUGS = Table("rugs", {"name": ["Old Moss", "Peat", "Reed"], "size": ["extra large", "small", "small"]})
KB = KnowledgeBase([LAMPS, RUGS])
CHEAP = Query.of("lamps", Condition("price", "<", "$30"))
LARGE = Query.of("rugs", Condition("size", "=", "extra large"))
FORMATS = ["jsonl", "babi", "convlab", "sgd", "trl", "openai", "mistral", "csv"]


def dialog(*lookups, id="d", messages=None, extra=None, **more):
    found = tuple(AnnotatedLookup(turn, query, 0.75, "predicted") for turn, query in lookups)
    messages = messages or chat("Red?", "Birch.", "Rugs?", "Old Moss.")
    return Annotated(id, messages, extra or {}, 0.5, Review(), found, **more)


@pytest.fixture
def export(tmp_path):
    def export(*dialogs, kb=KB, ungrounded="keep", **options):
        export.report = write(tmp_path / "out", dialogs, kb, ExportOptions(ungrounded=ungrounded, **options))
        return tmp_path / "out"

    return export


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_the_export_line(export):
    red = {"turn": 1, "table": "lamps", "where": [{"column": "colour", "op": "=", "value": "red"}]}
    written = dialog((1, coloured("red")), (3, None), extra={"shop": 4}, states=(State(1, coloured("red")),))
    plain = {"confidence": 0.75, "status": "predicted", "call": None}
    assert lines(export(written, with_states=True)) == [
        {
            "id": "d",
            "shop": 4,
            "messages": written.messages,
            "confidence": 0.5,
            "review": {"state": "unreviewed"},
            "calls": [],
            "queries": [
                red | {"sql": "SELECT * FROM lamps WHERE colour = 'red'"} | plain,
                {"turn": 3, "table": None, "where": [], "sql": None} | plain,
            ],
            "ungrounded": [
                {"turn": 3, "kind": "unsourced", "text": "Old Moss"},
                {"turn": 3, "kind": "incomplete", "text": "Old Moss."},
            ],
            "states": [red | {"keywords": []}],
        }
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"with_results": True},
        {"format": "openai", "ungrounded": None},
        {"redact_columns": ("name",)},
        {"drop_keys": ("shop",)},
    ],
    ids=str,
)
def test_workers_write_what_one_process_does(export, monkeypatch, options):
    monkeypatch.setattr("annotator.exports.entries.BATCH", 2)
    past = KnowledgeBase([LAMPS, Table("rugs", {"name": ["Fern"], "size": ["extra large"]})])
    dialogs = [
        dialog(
            (1, CHEAP if n % 2 else None),
            (3, LARGE),
            id=f"d{n}",
            messages=chat(f"I am a{n}@example.com", "Birch.", "Rugs?", "Old Moss."),
            extra={"shop": n},
            kb=past if n in (3, 4, 5) else None,
        )
        for n in range(15)
    ]
    alone, shared = ((lines(export(*dialogs, workers=n, **options)), export.report) for n in (1, 2))
    assert alone == shared
    assert len(shared[0]) == len(dialogs)
    if "with_results" in options:
        rugs = {line["id"]: line["queries"][1]["results"]["rows"][0]["name"] for line in shared[0]}
        assert [id for id, name in rugs.items() if name == "Fern"] == ["d3", "d4", "d5"]


@pytest.mark.parametrize("entities", [(Entity(1, 4, 7, "lamps", "name", "Elm"),), ()])
def test_the_cap_keeps_a_mentioned_row_in_its_place(export, entities):
    written = dialog((1, Query("lamps")), messages=chat("Any?", "Try Elm"), entities=entities)
    results = lines(export(written, with_results=True, max_rows=3))[0]["queries"][0]["results"]
    assert (results["total"], [row["name"] for row in results["rows"]]) == (6, ["Aster", "Birch", "Elm"])


@pytest.mark.parametrize("format", ["babi", "convlab", "sgd", "trl", "openai", "mistral"])
def test_an_export_is_read_back_with_its_calls(export, format):
    lookups = [[(1, coloured("red")), (3, LARGE)], [(1, coloured("mauve"))], [(3, Query("rugs"))], []]
    path = export(*(dialog(*found, id=str(n)) for n, found in enumerate(lookups)), format=format)
    calls = [fit_calls(record.calls, KB) for record in read_logs([path])]
    assert calls == [tuple(Lookup(*one) for one in found) for found in lookups]


@pytest.mark.parametrize("format", ["babi", "convlab", "sgd"])
def test_a_query_that_a_format_cannot_hold_is_reported_and_never_altered(export, format):
    both = Query("lamps", CHEAP.conditions | coloured("red").conditions)
    path = export(dialog((1, both), (3, LARGE)), dialog((1, None), (3, Query("gone")), id="e"), format=format)
    assert [omission[:2] for omission in export.report.omitted] == [("d", 1), ("e", 1), ("e", 3)]
    assert export.report.lookups == 1
    assert [fit_calls(record.calls, KB) for record in read_logs([path])] == [(Lookup(3, LARGE),), ()]


def test_babi_s_table_name_is_not_read_back_as_a_value(export):
    mats = Table("mats", {"name": ["Peat", "Reed"], "kind": ["mats", "rugs"], "size": ["small", "small"]})
    kb, small = KnowledgeBase([LAMPS, mats]), Query.of("mats", Condition("size", "=", "small"))
    (record,) = read_logs([export(dialog((1, small)), kb=kb, format="babi")])
    assert fit_calls(record.calls, kb) == (Lookup(1, small),)


def test_babi_follows_its_line_rules(export):
    messages = [
        *chat("", "Hi\tthere")[1:],
        *chat("Extra large"),
        *chat("rugs?", "Old Moss.", "Mauve?", "No", "Bye"),
    ]
    folder = export(dialog((3, LARGE), (5, coloured("mauve")), messages=messages), format="babi")
    assert (folder / "dialogs.txt").read_text().split("\n") == [
        "1 <SILENCE>\tHi there",
        "2 extra_large rugs?\tapi_call rugs extra_large",
        "3 Old_Moss R_size extra_large",
        "4 <SILENCE>\tOld_Moss .",
        "5 Mauve?\tapi_call lamps mauve",
        "6 api_call no result",
        "7 <SILENCE>\tNo",
        "8 Bye\t<SILENCE>",
        "",
        "",
    ]
    assert "1 api_call lamps mauve\n" in (folder / "candidates.txt").read_text()
    assert "1 Aster R_colour red\n" in (folder / "kb.txt").read_text()


def test_convlab_alternates_and_carries_the_state(export, tmp_path):
    messages = [
        {"role": "system", "content": "Be brief"},
        *chat("Red?", "Hm"),
        *chat("", "Birch", "Rugs?", "Peat")[1:],
    ]
    states = (State(2, coloured("blue")), State(5, LARGE))
    folder = export(
        dialog((3, coloured("red")), messages=messages, states=states, extra={"split": "dev"}),
        dialog((3, LARGE), id="rug"),
        format="convlab",
    )
    written, _ = json.loads(zipfile.ZipFile(folder / "data.zip").read("data/dialogues.json"))
    turns = written["turns"]
    assert (written["dialogue_id"], written["domains"]) == ("out-validation-0", ["lamps", "rugs"])
    assert [(t["utt_idx"], t["speaker"], t["utterance"]) for t in turns[:2]] == [
        (0, "user", "Red?"),
        (1, "system", "Hm Birch"),
    ]
    assert [(t["state"]["lamps"]["colour"], t["state"]["rugs"]["size"]) for t in turns[::2]] == [
        ("red", ""),
        ("red", "extra large"),
    ]
    used = Table("lamps", {column: LAMPS.cells[column] for column in ("name", "colour")})
    assert turns[1]["db_results"] == {"lamps": [used.row(0), used.row(1)]}
    assert [table.cells for table in read_tables([folder / "data.zip"])] == [used.cells, RUGS.cells]
    with pytest.raises(AnnotatorError, match="Export to my_chats"):
        write(tmp_path / "my-chats", [dialog()], KB, ExportOptions("convlab"))


def test_sgd_has_states_on_user_frames_and_calls_on_system_frames(export):
    folder = export(dialog((3, coloured("mauve")), states=(State(1, coloured("red")),)), format="sgd")
    (written,) = json.loads((folder / "train/dialogues_001.json").read_text())
    frames = [turn["frames"][0] for turn in written["turns"]]
    assert [frame["state"]["slot_values"] for frame in frames[::2]] == [
        {"colour": ["red"]},
        {"colour": ["mauve"]},
    ]
    assert (frames[3]["service_call"]["parameters"], frames[3]["service_results"]) == (
        {"colour": "mauve"},
        [],
    )
    assert [s["service_name"] for s in json.loads((folder / "train/schema.json").read_text())] == ["lamps"]


def test_the_two_dialects_of_tool_calls(export):
    written = dialog((1, CHEAP), messages=chat("Cheap?", "Aster", "Bye"))
    arguments = {"where": [{"column": "price", "op": "<", "values": ["$30"]}]}
    _, asked, answer, *rest = lines(export(written, format="trl"))[0]["messages"]
    assert asked["tool_calls"] == [
        {"type": "function", "function": {"name": "search_lamps", "arguments": arguments}}
    ]
    assert (answer["name"], json.loads(answer["content"])["total"], len(rest)) == ("search_lamps", 2, 2)
    _, asked, answer, *rest = lines(export(written, format="openai"))[0]["messages"]
    (call,) = asked["tool_calls"]
    assert (json.loads(call["function"]["arguments"]), call["id"], len(rest)) == (
        arguments,
        answer["tool_call_id"],
        1,
    )


def test_tool_names_are_legal_and_distinct(export):
    kb = KnowledgeBase(Table(name, RUGS.cells) for name in ["商品", "订单", "a b" * 40, "a_b" * 40])
    names = [tool["function"]["name"] for tool in lines(export(dialog(), kb=kb, format="openai"))[0]["tools"]]
    assert len(set(names)) == 4
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_csv_cells_never_become_formulas(export, text):
    path = export(dialog((1, coloured("red")), id=text, messages=chat(text, f"a;{text}")), format="csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["id"], row["user"], row["rows"]) == (f"'{text}", f"'{text}", "Aster; Birch")
    assert f'"a;{text}"' in path.read_text(encoding="utf-8")


def test_splits_are_made_from_the_seed_and_the_id(export):
    dialogs = [dialog(id=str(n), messages=chat(f"Lamp {n}?", "No.")) for n in range(500)]

    def splits(some, **options):
        return {line["id"]: line["split"] for line in lines(export(*some, make_splits=(8, 1, 1), **options))}

    made = splits(dialogs)
    assert Counter(made.values()) == pytest.approx({"train": 400, "dev": 50, "test": 50}, abs=20)
    assert splits(dialogs[::-7]).items() < made.items()
    assert splits(dialogs, seed=1) != made
    assert splits(dialogs, split="dev") == {id: "dev" for id, split in made.items() if split == "dev"}


def test_a_split_s_name_cannot_leave_the_folder(export):
    folder = export(*(dialog(extra={"split": name}) for name in ["../up", "up", "kb"]), format="babi")
    assert {file.name for file in folder.glob("*.txt")} == {
        "up.txt",
        "up_2.txt",
        "_kb.txt",
        "kb.txt",
        "candidates.txt",
    }


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_export_leaves_the_earlier_one(export, tmp_path, format, fault):
    def files():
        return {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}

    def failing():
        yield dialog(id="other")
        raise fault

    export(dialog(extra={"split": "dev"}), format=format)
    path, before = export(dialog(), format=format), files()
    assert not list(tmp_path.rglob("dev*"))
    with pytest.raises(AnnotatorError if isinstance(fault, OSError) else KeyboardInterrupt):
        write(path, failing(), KB, ExportOptions(format))
    assert files() == before


def test_nothing_but_an_export_is_replaced(export, lamps):
    (export(dialog(), format="sgd") / "train/notes.md").write_text("Mine")
    with pytest.raises(AnnotatorError, match=r"notes\.md"):
        export(dialog(), format="sgd")
    with pytest.raises(AnnotatorError, match="written as a file"):
        export(dialog())
    with pytest.raises(AnnotatorError, match="not an export"):
        write(lamps.path, [dialog()], KB)


def test_gz_compresses_and_a_line_is_never_split(tmp_path):
    written = replace(dialog(), messages=chat("a\u2028b\x85", "c"))
    write(tmp_path / "out.jsonl.gz", [written], KB)
    (line,) = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).decode().splitlines()
    assert json.loads(line)["messages"] == written.messages
