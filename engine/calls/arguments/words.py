"""An argument's features that hold a company's own words. Only its labels give them weights."""

from collections.abc import Iterable, Sequence

from engine.calls.analysis import SMALL_TABLE, AnalysedDialog, per_dialog
from engine.calls.options import Option
from engine.calls.slots import Slot
from engine.factors import Features

WORDS = "word\t"  # begins each of them
AFTER, BEFORE, ASKED, UNFILLED = (WORDS + part for part in ("after\t", "before\t", "asked\t", "unfilled"))
MOST_WORDS = 60
QUESTION = 12  # the last tokens of the agent's questions
BESIDE_WORTH, QUESTION_WORTH, EXCHANGE_WORTH = 0.7, 1.5, 2.0  # a bag of words counts as about so many


def is_of_value(feature: str) -> bool:
    """Whether it speaks for one value, and not for whichever is said in some place."""
    return feature.startswith(WORDS) and not feature.startswith((AFTER, BEFORE, ASKED, UNFILLED))


def word_features(dialog: AnalysedDialog, slot: Slot, option: Option, turn: int) -> Features:
    features: Features = {}
    said = [one for one in option.occurrences if one.message <= turn]
    for one in said[-3:]:
        left, right = dialog.messages[one.message].text.around(one.first, one.last)
        features[AFTER + left] = features[BEFORE + right] = BESIDE_WORTH
    if answers := [one.message for one in said if dialog.by_customer[one.message]][-2:]:
        features |= _asked(dialog, *answers)
    profiles, place = dialog.records.kb.profiles, slot.place
    if place and option.in_table and profiles[place[0]][place[1]].distinct <= SMALL_TABLE:
        features[WORDS + option.text] = 1
    if option.origin in ("member", "constant", "one", "omitted") or option.text in slot.constants:
        features |= _of_value(dialog, turn, option.text)
    return features


@per_dialog
def _asked(dialog: AnalysedDialog, *answers: int) -> Features:
    """The words of the agent's questions before these messages."""
    questions = (at for answer in answers for at in dialog.questions[answer + 1][-1:])
    terms = _known(dialog, (term for at in questions for term in _asking(dialog, at)))
    return {ASKED + term: QUESTION_WORTH / (len(terms) + 2) ** 0.5 for term in terms}


@per_dialog
def _of_value(dialog: AnalysedDialog, turn: int, value: str) -> Features:
    """A value that a slot often takes, and each word of the exchange with it."""
    terms = _exchanged(dialog, turn)
    worth = EXCHANGE_WORTH / (len(terms) + 4) ** 0.5
    return {WORDS + value: 1.0} | {f"{WORDS}{value}\t{term}": worth for term in terms}


@per_dialog
def _exchanged(dialog: AnalysedDialog, turn: int) -> Sequence[str]:
    return _known(dialog, (term for at in (*dialog.requests[turn], turn) for term in dialog.messages[at].at))


def _known(dialog: AnalysedDialog, terms: Iterable[str]) -> Sequence[str]:
    """Those of several dialogs. A rarer one may be somebody's name."""
    return sorted(dialog.records.counts.counts.keys() & set(terms))[:MOST_WORDS]


def _asking(dialog: AnalysedDialog, at: int) -> list[str]:
    message = dialog.messages[at]
    tokens = range(len(message.sentences))
    last = set(([one for one in tokens if message.sentences[one] in message.questions] or tokens)[-QUESTION:])
    return [term for term, places in message.at.items() if not last.isdisjoint(places)]
