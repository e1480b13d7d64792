"""An argument's features that hold a company's own words. Only its labels give them weights."""

from collections.abc import Iterable, Sequence

from engine.calls.analysis import SMALL_TABLE, AnalysedDialog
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
    answers = [one.message for one in said if dialog.by_customer[one.message]][-2:]
    questions = (at for answer in answers for at in dialog.question(answer + 1)[-1:])
    asked = _known(dialog, (term for at in questions for term in _asking(dialog, at)))
    features |= {ASKED + term: QUESTION_WORTH / (len(asked) + 2) ** 0.5 for term in asked}
    profiles, place = dialog.records.kb.profiles, slot.place
    if place and option.in_table and profiles[place[0]][place[1]].distinct <= SMALL_TABLE:
        features[WORDS + option.text] = 1
    if option.origin in ("member", "constant", "one", "omitted") or option.text in slot.constants:
        exchange = (term for at in (*dialog.request(turn), turn) for term in dialog.messages[at].at)
        terms = _known(dialog, exchange)
        worth = EXCHANGE_WORTH / (len(terms) + 4) ** 0.5
        features |= {WORDS + option.text: 1.0} | {f"{WORDS}{option.text}\t{term}": worth for term in terms}
    return features


def _known(dialog: AnalysedDialog, terms: Iterable[str]) -> Sequence[str]:
    """Those of several dialogs. A rarer one may be somebody's name."""
    return sorted(dialog.records.counts.counts.keys() & set(terms))[:MOST_WORDS]


def _asking(dialog: AnalysedDialog, at: int) -> list[str]:
    message = dialog.messages[at]
    tokens = range(len(message.sentences))
    last = set(([one for one in tokens if message.sentences[one] in message.questions] or tokens)[-QUESTION:])
    return [term for term, places in message.at.items() if not last.isdisjoint(places)]
