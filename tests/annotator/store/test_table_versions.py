"""Replacing a table keeps the old one, for the decisions made on it and the dialogs of its day."""

import gzip
import json
from pathlib import Path

import pytest

from annotator import AnnotatorError, Filter, LogRecord, Project, Table, Workbench
from annotator.exports import ExportOptions
from engine.predictions import Prediction
from tests import FIXTURES
from tests.exporting import read_lines
from tests.lamps import LAMPS, StandIn, chat, lookup, messages
from tests.reviewing import reviewing


def priced(price):
    """The lamps, with another price for Aster, which is red."""
    return Table("lamps", {**LAMPS.cells, "price": [price, *LAMPS.cells["price"][1:]]})


def prices(project, **options):
    """For each dialog, that of its first result's first row."""
    out = project.path.with_name("out.jsonl")
    project.export(out, ExportOptions(with_results=True, **options))
    found = ((line["id"], one["results"]["rows"]) for line in read_lines(out) for one in line["queries"][:1])
    return {dialog_id: rows[0].get("price") for dialog_id, rows in found if rows}


def accept(bench, *ids):
    for item in map(bench.item, ids):
        bench.decide(item, item.lookups)


def test_a_decision_keeps_what_its_reviewer_saw(lamps, ana):
    accept(ana, "d0", "d1")
    assert lamps.add(tables=[priced("$21")]).drifted == 1  # d1 asked for blue
    accept(ana, "d3")
    lamps.add(tables=[priced("$22")])
    assert [prices(lamps)[one] for one in ("d0", "d3", "d6")] == ["$20", "$21", "$22"]
    assert [entry.id for entry in ana.queue("file", Filter("drifted")).entries] == ["d0", "d3"]
    accept(ana, "d0")
    assert (prices(lamps)["d0"], lamps.status().drifted) == ("$22", 1)
    ana.undo()
    assert prices(lamps)["d0"] == "$20"


def test_rows_in_another_order_or_put_back_are_no_change(lamps, ana):
    accept(ana, "d0")
    assert (
        lamps.add(tables=[Table("lamps", {name: cells[::-1] for name, cells in LAMPS.cells.items()})]).drifted
        == 0
    )
    assert [lamps.add(tables=[table]).drifted for table in (priced("$21"), LAMPS, LAMPS)] == [1, 0, 0]
    assert [(one.number, one.current) for one in lamps.versions()] == [
        (1, False),
        (2, False),
        (3, False),
        (4, True),
    ]
    assert prices(lamps)["d0"] == "$20"


def test_a_decision_outlives_the_column_that_it_names(lamps, ana):
    accept(ana, "d0")
    lamps.add(tables=[Table("lamps", {"name": LAMPS.cells["name"]})])
    assert prices(lamps) == {"d0": "$20"}
    assert lamps.export(lamps.path.with_name("out.csv"), ExportOptions("csv")).lookups == 1
    report = lamps.export(lamps.path.with_name("out"), ExportOptions("sgd", ungrounded="keep"))
    assert report.omitted[0].dialog_id == "d0"


class Pricing(StandIn):
    """Its confidence is Aster's price in the tables that it was given, in hundreds."""

    def train(self, dialogs, kb, *rest):
        return self.load(b"", kb, None)

    def load(self, stored, kb, settings):
        model = Pricing()
        model.price = int(kb.tables["lamps"].cells["price"][0][1:])
        return model

    def label(self, dialogs):
        return (Prediction(one.dialog_id, one.lookups, self.price / 100) for one in super().label(dialogs))


def test_a_dated_dialog_has_the_version_of_its_day(tmp_path, monkeypatch):
    monkeypatch.setattr("annotator.learning.training.engine", Pricing())
    days = {"early": "2019-12-31", "first": "2020-01-01T09:00:00", "late": "2020-06-01", "undated": "soon"}
    records = [LogRecord(name, chat("red one?", "Aster"), {"started": day}) for name, day in days.items()]
    timed = [{**message, "time": "2020-03-05T10:00:00Z"} for message in chat("red one?", "Aster")]
    project = Project(tmp_path / "p.duckdb")
    project.add([*records, LogRecord("timed", timed)], [priced("$10")], as_of="2020-01-01")
    project.add(tables=[priced("$30")], as_of="2020-06-01")
    project.train()
    assert prices(project)["timed"] == "$10"
    added = project.add(tables=[priced("$20")], as_of="2020-03-01")
    assert (added.tables_dated, added.tables_replaced, project.label()) == (("lamps",), (), 5)
    expected = {"early": 10, "first": 10, "late": 30, "undated": 30, "timed": 20}
    assert prices(project) == {name: f"${price}" for name, price in expected.items()}
    assert {one.id: round(one.confidence * 100) for one in project.annotated()} == expected
    project.add(tables=[priced("$20")], as_of="2020-03-01")
    project.add(tables=[priced("$40")])
    assert (len(project.versions()), prices(project)["late"], prices(project)["undated"]) == (4, "$30", "$40")


def test_workers_export_a_decision_with_the_version_that_it_saw(lamps, ana, monkeypatch):
    monkeypatch.setattr("annotator.exports.entries.BATCH", 1)
    accept(ana, "d3")
    lamps.add(tables=[priced("$22")])
    written = []
    for workers in (1, 2):
        report = lamps.export(
            out := lamps.path.with_name("out.jsonl"), ExportOptions(with_results=True, workers=workers)
        )
        written.append((out.read_text(), report))
    assert written[0] == written[1]
    lines = {line["id"]: line for line in map(json.loads, written[1][0].splitlines())}
    assert [lines[name]["queries"][0]["results"]["rows"][0]["price"] for name in ("d0", "d3")] == [
        "$22",
        "$20",
    ]


def test_an_old_version_s_values_are_redacted(lamps, ana):
    accept(ana, "d0")
    lamps.add(tables=[Table("lamps", {name: cells[1:] for name, cells in LAMPS.cells.items()})])
    lamps.export(
        out := lamps.path.with_name("out.jsonl"), ExportOptions("trl", redact_columns=("name",)), "reviewed"
    )
    assert "Birch" not in out.read_text() and "Aster" not in out.read_text()


def test_old_versions_survive_forgetting_and_can_be_erased(cli, lamps, ana):
    accept(ana, "d0", "d3")
    lamps.add(tables=[priced("$9876543")])
    lamps.add(tables=[priced("$22")])
    lamps.forget(["d3"])
    assert (prices(lamps)["d0"], "Drifted      1 " in cli("status")) == ("$20", True)
    cli("export out.jsonl --card")
    assert Path("out.card.md").read_text().count("| lamps |") == 3
    assert json.loads(cli("versions --drop-old --json"))["dropped"] == 2
    assert (prices(lamps)["d0"], lamps.status().drifted, len(lamps.versions())) == ("$22", 0, 1)


@pytest.mark.parametrize(("tables", "day"), [([LAMPS], "31/01/2030"), ([], "2030-01-31")])
def test_as_of_needs_a_day_and_a_table(lamps, tables, day):
    with pytest.raises(AnnotatorError, match="--as-of"):
        lamps.add(tables=tables, as_of=day)


def test_a_file_of_the_first_release_gets_versions(tmp_path):
    project = Project(tmp_path / "old.duckdb")
    stored = FIXTURES / "format-1.duckdb.gz"
    project.path.write_bytes(gzip.decompress(stored.read_bytes()))
    assert [(one.table, one.rows, one.at, one.current) for one in project.versions()] == [
        ("lamps", 5, None, True)
    ]
    before, table = prices(project), project.kb().tables["lamps"]
    project.add(tables=[Table("lamps", {**table.cells, "price": ["$1"] * len(table)})])
    decided = {one.id for one in project.annotated("reviewed")}
    assert prices(project) == {one: price if one in decided else "$1" for one, price in before.items()}
    assert project.status().drifted == len(decided & before.keys()) > 0
    Workbench(project, "ana").decide(Workbench(project).item("d0"), [lookup("blue")])
    assert prices(project)["d0"] == "$1"


def test_a_table_replaced_while_a_dialog_is_on_screen_does_not_reach_its_decision(lamps, ana):
    item = ana.item("d0")
    lamps.add(tables=[priced("$21")])
    ana.decide(item, item.lookups)
    assert (prices(lamps)["d0"], lamps.status().drifted) == ("$20", 1)


async def test_review_shows_each_dialog_the_rows_of_its_day(lamps):
    lamps.add(
        [LogRecord("d0", messages(0), {"started": "2020-02-02"})],
        [priced("$11")],
        replace=True,
        as_of="2020-01-01",
    )
    lamps.add(tables=[priced("$33")], as_of="2021-01-01")
    async with reviewing(lamps, size=(120, 40)) as reviewer:
        await reviewer.sees("$11", patience=2)
        await reviewer.press("enter", "enter", "enter")
        await reviewer.sees("$33", patience=5)
