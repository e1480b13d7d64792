"""What the words around one occurrence of a value say of it as a slot's argument."""

from collections.abc import Sequence
from math import inf, log1p

from engine.calls.analysis import AnalysedDialog
from engine.calls.options import NEVER, Option
from engine.calls.slots import Slot
from engine.calls.spans import Occurrence
from engine.calls.terms import CONCEPT, MessageTerms, term_of
from engine.factors import Features
from engine.turns.text import CURRENCIES, Text
from kbs.cells import ORDERED
from kbs.markers import DIRECTIONS, Meaning

BESIDE = 4  # tokens
LEADING = frozenset({"introduction", "from", "to", "new"})  # acts that count just before a value


def surroundings(
    dialog: AnalysedDialog, slot: Slot, option: Option, one: Occurrence, others: Sequence[Occurrence]
) -> Features:
    """`others` are the message's occurrences of the slot's other options."""
    at, first, last, quality, rank, unit = one
    message, text, records = dialog.messages[at], dialog.messages[at].text, dialog.records
    leading = (act for name in LEADING.intersection(message.acts) for act in message.acts[name])
    after = {act.name for act in leading if 1 <= first - act.last <= 2}
    word, words = text.words[first], [word for word in text.words[first:last] if not word[0].isdigit()]
    features: Features = {
        "named_beside": _nearness(message, one, slot.telling) * quality,
        "rival_named_beside": _nearness(message, one, slot.rivals),
        "negated": slot.sort != "flag" and message.is_negated(first),
        "in_question": text.asks and message.sentences[first] in message.questions,
        "inside_longer": (first, last) in text.inner,
        "second_reading": min(rank, 2),
        "bare_number": slot.sort != "number" and last - first == 1 and word.isdigit() and len(word) < 4,
        "everyday_words": slot.sort != "prose" and max(map(records.word_surprise, words), default=inf) < 1.5,
    }
    if dialog.by_customer[at] and (asked := dialog.questions[at + 1]):
        question = dialog.messages[asked[-1]].at.keys()
        features["asked_for"] = not question.isdisjoint(slot.named | slot.described)
        features["name_asked_for"] = slot.is_person and CONCEPT + "word:name" in question
    if after:
        origin, goal = slot.means("from"), slot.means("to")
        features["introduced"] = slot.is_person and dialog.by_customer[at] and "introduction" in after
        features["right_direction"] = origin != goal and ("from" if origin else "to") in after
        features["wrong_direction"] = origin != goal and ("to" if origin else "from") in after
        features["changed_to"] = slot.writes and ("to" in after or "new" in after)
        features["changed_from"] = slot.writes and not origin and "from" in after
    if others:
        features["among_others"] = log1p(len({other.first for other in others} - {first}))
    for other in others:
        if (other.first, other.last) == (first, last):
            features["ambiguous"] = 1
        elif other.first <= first and last <= other.last and other.quality >= quality:
            features["inside_longer"] = 1
    if slot.sort in ORDERED and (bound := _bound(text, one)):
        features["right_bound"] = bound == slot.binding.op[0]
        features["wrong_bound"] = not slot.writes and bound != slot.binding.op[0]
    if unit:
        terms = {term_of(word, records.language) for word in (unit, text.words[last - 1])}
        fits = slot.is_money if unit in CURRENCIES else not terms.isdisjoint(slot.named | slot.described)
        features["right_unit"] = fits
        features["wrong_unit"] = not fits and slot.sort == "number" and not slot.place
    if not option.in_table and slot.sort == "text" and (slot.place or slot.is_person):
        own = slot.place[1] if slot.place else ""
        features["another_column"] = any(
            first <= m.first and m.last <= last and m.how == "exact" and m.column != own for m in text.plain
        )
    return {name: value for name, value in features.items() if value}


def _nearness(message: MessageTerms, one: Occurrence, terms: frozenset[str]) -> float:
    """From 0 to 1: how closely one of the terms stands by the occurrence."""
    gap, offsets = NEVER, message.offsets
    for term in terms:
        for place in message.at.get(term, ()):
            if not one.first <= place < one.last:
                edge = one.first if place < one.first else one.last - 1
                gap = min(gap, abs(offsets[place] - offsets[edge]))
    return max(0.0, 1 - (gap - 1) / BESIDE)


def _bound(text: Text, one: Occurrence) -> str | None:
    """Which way the words bound an amount, if they do."""
    for marker in text.markers:
        if marker.meaning is Meaning.RANGE and marker.first <= one.first < marker.last:
            return "<" if one.last >= marker.last else ">"
        if marker.meaning in DIRECTIONS and {one.first - marker.last, marker.first - one.last} & {0, 1}:
            return DIRECTIONS[marker.meaning]
    return None
