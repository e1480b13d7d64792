"""Values that are in no table, as people typed them: a new address, a phone number, a name."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.calls.analysis import AnalysedDialog, per_dialog
from engine.calls.slots import Slot, shape_of
from engine.turns.text import Text, places
from kbs.languages import stop_words
from kbs.text import EMAIL

CAPITALISED = r"(?!I\b)[A-ZÀ-ÖØ-ÞА-Я][^\W\d_]*+(?:['’-][^\W\d_]+)?"
PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        EMAIL,
        r"(?<![\w.,])\+?\d(?:[ -]?\d){6,14}(?!\w)",  # a phone number
        r"(?<![\w.,$€£@])#?[^\W_]*\d(?:[\w-]*\w)?(?![\w@]|[.,:]\d)",  # a code
        rf"(?<![\w.,$€£])(?:\d+\w? )?{CAPITALISED}(?: {CAPITALISED})*+(?: \d+\w?\b)?",  # a street or a name
        rf"\b{CAPITALISED}(?: {CAPITALISED})*+",
        r"\b[A-Z]{2,3}\b",
        r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",
        r"""(?<=["“])[^"”\n]{2,60}(?=["”])""",
        r"^[^\W_][\w ]{1,30}(?=[.!]?$)",  # a short answer
    )
)
CACHED = 6000
OPENERS = ("yes", "no", "thanks", "request")
INITIALS = 3  # letters
RARE = 3.0  # nats
Typed = tuple[str, str, str, int, int]
"""Some words, their shape, their digits if they are nothing else, and their tokens."""


class Occurrence(NamedTuple):
    """Tokens `first` up to `last`. `quality` is 1 for all of a value, and `rank` 0 for the likeliest
    reading.
    """

    message: int
    first: int
    last: int
    quality: float = 1.0
    rank: int = 0
    unit: str = ""


@lru_cache(CACHED)
def _typed(text: Text) -> list[Typed]:
    starts = [token.start for token in text.tokens]
    dated = places(one for one in text.amounts if one.kind == "date" and not text.is_bare(one))
    found = {}
    for pattern in PATTERNS:
        for one in pattern.finditer(text.content, 0, text.tokens[-1].end if starts else 0):
            first, last = bisect_left(starts, one.start()), bisect_left(starts, one.end())
            if first < last and not (one[0].isalpha() and dated.issuperset(range(first, last))):
                digits = one[0].replace(" ", "").replace("-", "")
                found[first, last] = one[0], shape_of(one[0]), digits * digits.isdigit(), first, last
    return [one for one in found.values() if len(one[0]) > 1]


@per_dialog
def _typed_in(dialog: AnalysedDialog, by_anyone: bool) -> list[tuple[int, Typed]]:
    texts = enumerate(dialog.transcript.texts)
    return [(at, one) for at, text in texts if by_anyone or dialog.by_customer[at] for one in _typed(text)]


def spans(dialog: AnalysedDialog, slot: Slot) -> Iterator[tuple[str, Occurrence]]:
    """Words with the shape of the slot's values. An id of a table's is found by the table's own reader."""
    contact = slot.means("word:phone") or slot.means("word:email") or "@" in slot.shapes
    linked = slot.place and len(dialog.records.alike(slot.place)) > 1
    if not contact and (
        (slot.sort == "key" and (linked or slot.writes or "a" not in slot.shapes))
        or not (slot.required or slot.place or slot.shapes)
    ):
        return
    for at, (said, shape, digits, first, last) in _typed_in(dialog, slot.writes):
        if digits and shape not in slot.shapes and shape_of(digits) in slot.shapes:
            said, shape = digits, shape_of(digits)
        if not _fits(slot, shape, said):
            continue
        if shape != "a" or _is_name(dialog, at, first, last):
            yield said, Occurrence(at, first, last)
            continue
        first, said = first + 1, said.partition(" ")[2]  # as in "Hello Ann Lee here"
        if said[:1].isupper() and first < last and _is_name(dialog, at, first, last):
            yield said, Occurrence(at, first, last)


@per_dialog
def _is_name(dialog: AnalysedDialog, at: int, first: int, last: int) -> bool:
    """A capital at a sentence's start marks no name, unless the word is rare or another capital follows."""
    message, small = dialog.messages[at], stop_words(dialog.records.language)
    if any(act.first == first for name in OPENERS for act in message.acts.get(name, ())):
        return False
    if small.issuperset(message.text.words[first:last]):
        return False
    opens = not first or message.sentences[first - 1] != message.sentences[first]
    word, *others = message.text.words[first:last]
    is_full = bool(others) and word not in small and message.text.tokens[first + 1].typed.istitle()
    return not opens or (dialog.by_customer[at] and (is_full or dialog.records.word_surprise(word) > RARE))


def _fits(slot: Slot, shape: str, said: str) -> bool:
    if slot.is_person and (any(map(str.isdigit, said)) or (said.isupper() and len(said) <= INITIALS)):
        return False
    if slot.shapes:
        return shape in slot.shapes
    if slot.means("word:email"):
        return shape == "@"
    if slot.means("word:phone"):
        return sum(map(str.isdigit, said)) > 6
    return "x" in shape or len(shape) > 3 if slot.is_id else True
