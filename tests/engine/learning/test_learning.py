"""What unlabelled logs teach, on a small synthetic catalogue: synonyms, ways of reporting, and doubt."""

from functools import cache
from random import Random

from engine.dialogs import Lookup, Teaching
from engine.model import train
from engine.settings import Settings
from kbs.knowledge import KnowledgeBase
from kbs.table import Table
from tests.engine.test_engine import NAMES, dialog, queries, where

WOODS = ["oak", "pine", "teak", "birch", "maple", "cherry"]
ROOMS = ["kitchen", "garden"]
ROWS = [
    {
        "model": name,
        "wood": WOODS[n % 6] if n < 6 else Random(n).choice(WOODS),
        "room": ROOMS[n // 6 % 2],
        "foldable": "no" if n % 5 else "yes",
        "code": f"T{4100 + 37 * n}",
    }
    for n, name in enumerate(NAMES)
]
KB = KnowledgeBase([Table.from_rows("tables", ROWS)])
NICKNAMES = {"teak": "jati"}
REQUESTS = ["I want one in {wood} for the {room}", "A {room} one, made of {wood} please"]
PADDING = ["", "Hello. ", "Good evening. ", "Lovely weather. "]


def logs(talk, count=90):
    random = Random(0)
    rows = (random.choice(ROWS) for _ in range(count))
    return [dialog(str(n), *talk(row, random), "thanks", "Bye.") for n, row in enumerate(rows)]


def at_once(row, random):
    wood = NICKNAMES.get(row["wood"], row["wood"])
    asked = random.choice(REQUESTS).format(wood=wood, room=row["room"])
    return random.choice(PADDING) + asked, f"Try the {row['model']}."


@cache
def plain():
    return train(logs(at_once), KB, Settings(), Teaching())


def predict(model, *texts):
    [prediction] = model.label([dialog("new", *texts)])
    return prediction


def test_a_word_that_predicts_the_row_offered_is_learned_and_idle_words_are_not():
    assert [(p.text, p.column, p.value) for p in plain().vocabulary()] == [("jati", "wood", "teak")]
    talk = dialog("new", "I want one in jati for the kitchen", f"Try the {NAMES[2]}.")
    assert queries(plain(), talk) == [where("tables", wood="teak", room="kitchen")]


def test_a_decided_condition_is_put_down_to_the_word_that_other_dialogs_use_too():
    """Most rows have the value, so the offers alone say too little."""
    rows = [row | {"size": "small" if n % 4 == 1 else "medium"} for n, row in enumerate(ROWS)]
    kb, medium = KnowledgeBase([Table.from_rows("tables", rows)]), [r for r in rows if r["size"] == "medium"]

    def sized(n, word, filler=""):
        row = medium[n]
        text = f"{filler} I want a {word} one in {row['wood']} for the {row['room']}"
        asked = where("tables", wood=row["wood"], room=row["room"], size="medium")
        return dialog(f"{word}{n}", text, f"Try the {row['model']}."), (Lookup(1, asked),)

    fillers = ["Crikey", "Gadzooks", "Yikes", "Blimey"]
    decided = [
        sized(n, word, fillers[n]) for n, word in enumerate(["middling", "midsize", "modest", "midway"])
    ]
    others = [sized(n, "middling")[0] for n in range(4, 16)]
    teaching = Teaching({talk.id: lookups for talk, lookups in decided})
    model = train([*logs(at_once), *others, *dict(decided)], kb, Settings(), teaching)
    learned = " ".join(phrase.text for phrase in model.vocabulary() if phrase.value == "medium")
    assert "middling" in learned and "crikey" not in learned


def test_no_synonym_is_learned_when_they_are_turned_off():
    assert not train(logs(at_once), KB, Settings(synonyms=False), Teaching()).vocabulary()


def test_a_question_on_a_flag_of_the_row_in_hand_is_no_search():
    asked = ["Is it foldable? And what is its code?", f"No, it is not foldable. It is {ROWS[1]['code']}."]
    prediction = predict(plain(), "I want one in pine for the kitchen", f"Try the {NAMES[1]}.", *asked)
    assert [lookup.turn for lookup in prediction.lookups] == [1]


def test_confidence_falls_when_the_row_offered_is_not_in_the_result():
    right, wrong = (
        predict(plain(), "I want one in oak for the kitchen", f"Try the {NAMES[n]}.") for n in (0, 7)
    )
    assert right.confidence > 0.95 > wrong.confidence


def in_two_steps(reply):
    def talk(row, _):
        size = sum(other["wood"] == row["wood"] for other in ROWS)
        asked = reply.format(size=size, **row) + " Which room is it for?"
        return f"I want one in {row['wood']}", asked, f"The {row['room']}", f"Try the {row['model']}."

    model, [first, *_] = train(logs(talk), KB, Settings(), Teaching()), logs(talk)
    return [lookup.turn for prediction in model.label([first]) for lookup in prediction.lookups]


def test_a_true_count_shows_a_search():
    assert in_two_steps("We have {size} in {wood}.") == [1, 3]


def test_wording_that_nothing_ever_bears_out_does_not_teach_itself_to_be_a_search():
    assert in_two_steps("We do have tables in {wood}.") == [3]
