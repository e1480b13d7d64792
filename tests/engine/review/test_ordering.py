from engine.dialogs import Dialog, Message
from engine.predictions import PredictedCall, PredictedLookup, Prediction, Reason
from engine.review.ordering import HEAD, POOL, doubt_of, review_order
from kbs.query import Condition, Query
from kbs.tools import Call


def predicted(name, column, confidence):
    condition = Condition(column, "=", "x")
    reasons = (Reason(condition, "learned", 0, 0, 5),)
    return Prediction(
        name, (PredictedLookup(1, Query.of("t", condition), confidence, 1, reasons),), confidence
    )


def ordered(predictions, checked=(), dialogs=None):
    dialogs = dialogs or [Dialog(one.dialog_id, (Message("user", ""),)) for one in predictions]
    return review_order(map(doubt_of, predictions, dialogs), checked)


def alike(column, count, confidence=0.5):
    return [predicted(f"{column}{n}", column, confidence) for n in range(count)]


def test_doubtful_before_confident():
    assert ordered([predicted("sure", "a", 0.99), predicted("unsure", "a", 0.4)]) == ["unsure", "sure"]


def test_common_before_rare():
    assert ordered(alike("rare", 1) + alike("common", 20))[0] == "common0"


def test_the_head_of_the_queue_is_varied():
    order = ordered(alike("a", 30) + alike("b", 20) + alike("c", 20))
    assert {name[0] for name in order[:3]} == {"a", "b", "c"}


def test_what_was_checked_is_left_out_and_its_like_waits():
    order = ordered(alike("a", 30) + alike("b", 20), {"a0", "a1"})
    assert order[0] == "b0"
    assert len(order) == 48
    assert not {"a0", "a1"} & set(order)


def test_a_likely_missed_lookup_comes_early():
    quiet, suspect = Prediction("quiet", (), 0.99, 0.01), Prediction("suspect", (), 0.4, 0.6)
    assert ordered([quiet, *alike("a", 5, 0.95), suspect])[0] == "suspect"


def test_new_wording_comes_before_checked_wording():
    texts = ["cheap please", "cheap please", "penny pinching"]
    dialogs = [
        Dialog(f"a{n}", (Message("user", text), Message("assistant", ""))) for n, text in enumerate(texts)
    ]
    assert ordered(alike("a", 3), {"a0"}) == ["a1", "a2"]
    assert ordered(alike("a", 3), {"a0"}, dialogs) == ["a2", "a1"]


def test_every_dialog_comes_once_beyond_the_pool():
    predictions = [predicted(str(n), "abc"[n % 3], n % 101 / 100) for n in range(POOL + HEAD)]
    assert sorted(ordered(predictions), key=int) == [p.dialog_id for p in predictions]


def calling(name, confidence, *tools):
    return Prediction(
        name, (), confidence, calls=tuple(PredictedCall(Call(1, one), confidence) for one in tools)
    )


def test_every_tool_comes_up_before_any_comes_again_unless_it_was_checked():
    common = [calling(f"c{n}", 0.3, "get") for n in range(30)]
    rare = [
        calling("one", 1.0, "cancel"),
        calling("both", 0.99, "cancel", "refund"),
        calling("last", 0.9, "pay"),
    ]
    assert ordered(common + rare)[:4] == ["both", "c0", "last", "c1"]
    assert ordered(common + rare, {"both", "c0"})[:2] == ["last", "c1"]


def test_a_doubtful_write_comes_before_a_sure_one():
    writes = [calling(str(sure), sure, "cancel") for sure in (0.99, 0.9, 0.5)]
    assert ordered(writes) == ["0.5", "0.9", "0.99"]


def test_nothing_waiting():
    assert ordered([]) == ordered(alike("a", 1), {"a0"}) == []
