"""One text, read once for all that look for something in it."""

import re
from functools import lru_cache
from typing import NamedTuple

from annotator.privacy import names
from annotator.privacy.columns import Sensitivity
from annotator.privacy.people import Known, People
from annotator.privacy.tokens import Token, phrases, tokens
from annotator.privacy.vocabulary import openings, topics_of

NEAR = 25  # characters between a term such as `born` and its value
NEXT = 12  # for a value that follows its term at once
NO_TOPICS: frozenset[str] = frozenset()
AMOUNT_OPENS = re.compile(r"(?:[$€£¥₹#]|\d[.,:/-]|[A-Za-z_])$")
AMOUNT_GOES_ON = re.compile(r"[.,:/]\d|-\d\d(?!\d\d)|[A-Za-z_%]| ?[€$£]")


class Found(NamedTuple):
    """`like` is the name that it is a misspelling or an inflection of."""

    start: int
    end: int
    kind: Sensitivity
    like: str = ""


@lru_cache(5000)  # a dialog is read twice
def _read(text: str) -> tuple[list[Token], dict[int, frozenset[str]]]:
    """The tokens, and the topics of terms by where those end."""
    said, cues = tokens(text), dict[int, frozenset[str]]()
    for _, last, term in phrases(said, openings()):
        if topics := topics_of(term):
            cues[said[last].end] = cues.get(said[last].end, NO_TOPICS) | topics
    return said, cues


class Scan:
    """`people` is what the tables hold, and `held` what the text's own dialog does.

    A customer's message has the topics that the agent `asked` about before it. `runs` are the phrases that
    may be known values.
    """

    def __init__(self, text: str, people: People, held: Known, asked: frozenset[str] | None = None) -> None:
        self.text, self.people, self.held, self.asked = text, people, held, asked or NO_TOPICS
        self.by_customer = asked is not None
        self.everyday = names.everyday(people.language)
        self.said, self.cues = _read(text)
        self.runs = list(phrases(self.said, people.known.openings)) if people.known.openings else []
        if held.openings:
            self.runs = sorted({*self.runs, *phrases(self.said, held.openings)})

    @property
    def topics(self) -> frozenset[str]:
        return NO_TOPICS.union(*self.cues.values())

    def follows(self, topic: str, start: int, reach: int = NEAR) -> bool:
        """Whether a term of the topic stands shortly before, with no other number between."""
        ends = [end for end in range(start - reach, start + 1) if topic in self.cues.get(end, ())]
        return bool(ends) and not re.search(r"\d\d", self.text[ends[-1] : start])

    def before(self, place: int) -> frozenset[str]:
        """The topics of the term that ends just before that token."""
        is_close = place > 0 and len(self.gap(place)) < NEXT // 2
        return self.cues.get(self.said[place - 1].end, NO_TOPICS) if is_close else NO_TOPICS

    def key(self, place: int) -> str:
        return self.said[place].key if 0 <= place < len(self.said) else ""

    def gap(self, place: int) -> str:
        """What stands before that token."""
        if not 0 < place < len(self.said):
            return "\n"
        return self.text[self.said[place - 1].end : self.said[place].start]

    def is_capital(self, place: int) -> bool:
        return 0 <= place < len(self.said) and self.text[self.said[place].start].isupper()

    def in_amount(self, start: int, end: int) -> bool:
        """Whether digits are part of an amount, a date or a code."""
        opened = AMOUNT_OPENS.search(self.text[max(0, start - 2) : start])
        return bool(opened or AMOUNT_GOES_ON.match(self.text, end))

    def found(self, first: int, last: int, kind: Sensitivity) -> Found:
        return Found(self.said[first].start, self.said[last].end, kind)
