from dataclasses import replace

import pytest

from annotator import AnnotatorError, Filter, Project, Settings
from annotator.values.records import LogRecord
from engine.dialogs import Lookup, PhraseRule
from kbs.table import Table
from tests.lamps import LAMPS, Sketch, chat, lookup, messages, predict, predictions, records


def test_training_takes_a_sample_and_every_checked_dialog_and_labels_all(lamps, ana, stand_in):
    audit = ana.start_audit(0.9, 1, seed=0)
    ana.decide(ana.item(audit.sample[0]), [lookup("red")])
    assert ana.accept_rest(audit) == 2
    ana.decide(ana.item("d0"), [Lookup(3, None)])
    rule = PhraseRule("navy", "lamps", "colour", "blue")
    ana.teach(rule)
    trained = lamps.train(Settings(sample=2))
    assert stand_in.teaching.labels == {"d0": (Lookup(3, None),), audit.sample[0]: (lookup("red"),)}
    assert stand_in.teaching.phrases == (rule,)
    assert set(stand_in.teaching.labels) < {dialog.id for dialog in stand_in.dialogs}
    assert len(stand_in.dialogs) <= 6
    assert (trained.dialogs, trained.run.taught, trained.run.curves) == (10, 2, {"reward": [0.25, 0.5]})
    assert lamps.status().untaught == 0


def test_a_split_keeps_other_decisions_out(lamps, ana, stand_in):
    ana.decide(ana.item("d9"), [])
    lamps.train(split="train")
    assert (len(stand_in.dialogs), stand_in.teaching.labels) == (7, {})
    with pytest.raises(AnnotatorError, match="one of: test, train"):
        lamps.train(split="dev")


def test_a_decision_teaches_only_the_messages_that_it_saw(lamps, ana, stand_in):
    ana.decide(ana.item("d0"), [])
    lamps.add([LogRecord("d0", messages(0) + chat("And green?", "Elm."))])
    lamps.train()
    assert (len(stand_in.dialogs[0].messages), stand_in.teaching.labels) == (4, {"d0": ()})


def test_a_warm_start_needs_the_same_columns(lamps, ana, stand_in):
    first = lamps.train(Settings(seed=7), "train").run
    second = lamps.train(warm=True).run
    assert (stand_in.warm, second.settings.seed, second.split, second.warm_from) == (
        b"weights",
        7,
        "train",
        first.id,
    )
    ana.set_role("lamps", "price", "readout")
    assert lamps.runs.model().kb.profiles["lamps"]["price"].role == "search"
    assert lamps.train(warm=True).run.warm_from is stand_in.warm is None


def test_changed_predictions_are_counted(lamps):
    changed = [
        replace(p, lookups=()) if p.dialog_id < "d3" else replace(p, confidence=0.1) for p in predictions()
    ]
    trained = lamps.runs.add(changed, activate=False)
    assert (trained.changed, trained.lookups, trained.run.active, lamps.runs.get().id) == (3, 7, False, 1)


def test_the_project_is_free_during_training(lamps, ana, stand_in):
    def meddle(step):
        if step.done == 0.25:
            ana.decide(ana.item("d0"), [])
            lamps.forget(["d1"])

    trained = lamps.train(progress=meddle)
    assert (trained.dialogs, trained.run.forgotten, trained.doubted) == (9, 1, 0)
    assert lamps.status().untaught == 1


def test_label_does_only_what_is_missing(lamps, ana, stand_in):
    lamps.train()
    lamps.add([LogRecord("new", chat("blue one?", "Cove."))])
    assert (lamps.label(), lamps.label()) == (1, 0)
    assert ana.item("new").lookups == (lookup("blue"),)
    lamps.add(tables=[Table("lamps", {name: cells[:4] for name, cells in LAMPS.cells.items()})])
    assert lamps.label() == 11
    lamps.add(tables=[Table("lamps", {"name": ["Aster"]})])
    with pytest.raises(AnnotatorError, match="columns have changed"):
        lamps.label()


def test_an_old_run_is_labelled_again_when_wanted(lamps, ana, stand_in):
    oldest, old, *_ = [lamps.train().run.id for _ in range(5)]
    assert ana.item("d0", oldest).prediction is ana.item("d0", old).prediction is None
    assert len(lamps.predictions(oldest)) == 10
    lamps.runs.activate(old)
    assert (lamps.runs.get().id, lamps.status().unlabelled) == (old, 0)


def test_predictions_as_a_frame(lamps):
    lamps.runs.add([predictions()[0], replace(predictions()[1], lookups=())])
    assert lamps.predictions().rows() == [
        ("d0", 0.55, 1, "lamps", "SELECT * FROM lamps WHERE colour = 'red'", 0.55),
        ("d1", 0.6, None, None, None, None),
    ]


def test_settings_are_checked_before_training(lamps, stand_in):
    with pytest.raises(AnnotatorError, match="The setting policy cannot be 'best'"):
        lamps.train(Settings(policy="best"))


def test_without_a_table_only_sedst_trains(tmp_path, stand_in):
    project = Project(tmp_path / "logs.duckdb")
    project.add(records())
    with pytest.raises(AnnotatorError, match="--model sedst"):
        project.train()
    assert project.train(Settings(model="sedst")).changed is None


def stop_at(dialog_id, stand_in):
    def label(dialogs):
        for dialog in dialogs:
            if dialog.id == dialog_id:
                raise KeyboardInterrupt
            yield predict(dialog)

    stand_in.label = label


def test_a_stopped_training_goes_on_labelling_where_it_was(lamps, ana, stand_in, monkeypatch):
    monkeypatch.setattr("annotator.learning.labelling.PART", 3)
    whole = lamps.train().run.id
    expected = lamps.predictions(), ana.queue().entries
    stop_at("d8", stand_in)
    with pytest.raises(KeyboardInterrupt):
        lamps.train()
    assert (lamps.runs.get().id, lamps.status().unlabelled) == (whole, 0)

    stop_at("d5", stand_in)  # which is stored already, and must not be labelled again
    assert (lamps.label(), lamps.runs.get().id, lamps.label()) == (4, whole + 1, 0)
    assert lamps.predictions().equals(expected[0])
    assert [entry.id for entry in ana.queue().entries] == [entry.id for entry in expected[1]]


def test_picking_a_run_gives_up_the_stopped_one(lamps, stand_in, monkeypatch):
    monkeypatch.setattr("annotator.learning.labelling.PART", 3)
    stop_at("d8", stand_in)
    with pytest.raises(KeyboardInterrupt):
        lamps.train()
    lamps.runs.activate(1)
    assert (lamps.label(), lamps.runs.get().id) == (0, 1)


def test_review_shows_a_warm_retraining_as_soon_as_it_has_the_dialogs_that_come_first(
    lamps, ana, stand_in, monkeypatch
):
    monkeypatch.setattr("annotator.learning.training.QUICKLY_LABELLED", 0)
    active = lamps.train().run.id
    stop_at("d2", stand_in)
    with pytest.raises(KeyboardInterrupt):
        lamps.train(warm=True, first=["d7", "gone", "d4"])
    assert [ana.item(one).run for one in ("d0", "d4", "d7")] == [active, active + 1, active + 1]
    assert (lamps.runs.get().id, ana.item("d4", active).run) == (active, active)
    ana.decide(ana.item("d4"), [lookup("red")])

    stop_at("d7", stand_in)
    assert (lamps.label(), lamps.runs.get().id, ana.item("d0").run) == (8, active + 1, active + 1)


def stop_training(step):
    if step.stage == "Training":
        raise KeyboardInterrupt


def test_review_shows_a_sketch_before_the_retraining_and_the_next_run_replaces_it(
    lamps, ana, stand_in, monkeypatch
):
    monkeypatch.setattr("annotator.learning.training.QUICKLY_LABELLED", 0)
    stand_in.refit = lambda *given: Sketch(0.125)
    active = lamps.train().run.id
    before = ana.item("d4").entry.confidence
    for first in ("d7", "d4"):
        with pytest.raises(KeyboardInterrupt):
            lamps.train(warm=True, first=[first], progress=stop_training)
    assert (ana.item("d7").run, ana.item("d4").run) == (active, active + 1)
    assert ana.item("d4").entry.confidence == 0.125 != before
    assert (lamps.label(), lamps.runs.get().id) == (0, active)  # a sketch is not vetted, so never awaited

    assert lamps.train(warm=True, first=["d4"]).run.id == active + 1
    assert (ana.item("d4").entry.confidence, len(lamps.predictions())) == (
        before,
        len(lamps.predictions(active)),
    )


def test_a_sketch_that_was_picked_is_kept(lamps, stand_in, monkeypatch):
    monkeypatch.setattr("annotator.learning.training.QUICKLY_LABELLED", 0)
    stand_in.refit = lambda *given: Sketch(0.125)
    sketch = lamps.train().run.id + 1
    with pytest.raises(KeyboardInterrupt):
        lamps.train(warm=True, first=["d4"], progress=stop_training)
    lamps.runs.activate(sketch)
    assert (lamps.status().unlabelled, lamps.train().run.id) == (0, sketch + 1)


def test_review_keeps_to_the_active_run_while_a_fresh_training_labels(lamps, ana, stand_in, monkeypatch):
    monkeypatch.setattr("annotator.learning.labelling.PART", 3)
    stop_at("d8", stand_in)
    with pytest.raises(KeyboardInterrupt):
        lamps.train()
    assert ana.item("d0").run == 1


def test_long_logs_are_ranked_in_stretches_that_take_turns(lamps, ana, monkeypatch):
    monkeypatch.setattr("annotator.learning.labelling.STRETCH", 4)
    monkeypatch.setattr("annotator.learning.labelling.HEAD", 2)
    lamps.train()
    queued = [int(entry.id[1:]) for entry in ana.queue(filter=Filter("all")).entries]
    assert [number // 4 for number in queued] == [0, 0, 1, 1, 2, 2, 0, 0, 1, 1]
    assert sorted(queued) == list(range(10))


def test_dialogs_and_predictions_are_stored_whole_over_several_pages(tmp_path, stand_in, monkeypatch):
    monkeypatch.setattr("annotator.store.spool.BATCH", 2)
    monkeypatch.setattr("annotator.store.spool.PAGE", 4)
    project, given = Project(tmp_path / "paged.duckdb"), list(records())
    project.add(given[3:6], [LAMPS])
    assert project.add(given).new == 7
    assert [dialog.id for dialog in project.dialogs()] == [f"d{n}" for n in (3, 4, 5, 0, 1, 2, 6, 7, 8, 9)]
    assert project.train().dialogs == 10
