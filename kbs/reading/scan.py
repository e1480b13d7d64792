"""A message's tokens, with the look-ups of phrases that every reader makes."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import compress, count
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from kbs.reading.senses import Sense
from kbs.reading.vocabulary import Vocabulary, vocabulary_for
from kbs.text import Token, narrow

ATTACHED = re.compile(r"[\s\u200e\u200f]*|[-‐‑'’]")
"""What may stand between two words of one amount."""
BREAK = re.compile(r"[,;:!，、。]|\s[-–—]\s")
"""What no phrase runs across."""
LAST_GAP = 4  # characters, as of ",- €"
LONGEST_WHOLE = 4  # digits of a year, the longest whole number in a date or time
_WORD = itemgetter(0)


class Quantity(NamedTuple):
    """One reading of tokens `first` up to `last`.

    A time's value is minutes since midnight. A date's is YYYYMMDD, with zeros for what is not said.
    `unit` is a name in `units.toml`, a currency's sign, or "ordinal". `scale` is 1000 in "3k".
    A `relative` date is counted from today; where that day is not known, its value is 0.
    """

    first: int
    last: int
    kind: Literal["number", "time", "date"]
    value: float
    unit: str = ""
    relative: bool = False
    scale: float = 1


class Found(NamedTuple):
    """A phrase at tokens `first` up to `last`, with its values, the likeliest first."""

    first: int
    last: int
    values: tuple[Any, ...]

    @property
    def value(self) -> Any:
        return self.values[0]


class Scan:
    """It is `dated` once a reading has asked what day it is. Until then, all are the same on any day."""

    def __init__(
        self, text: str, tokens: Sequence[Token], vocabulary: Vocabulary, today: date | None
    ) -> None:
        self.text, self.tokens, self.vocabulary, self._today = text, tokens, vocabulary, today
        self.said: tuple[str, ...] = tuple(map(_WORD, tokens))
        self.dated = False

    @property
    def today(self) -> date | None:
        self.dated = True
        return self._today

    def places(self, senses: tuple[Sense, ...]) -> list[int]:
        """Where a phrase of one of the senses may start."""
        openers = self.vocabulary.openers(senses)
        if openers.isdisjoint(self.said):
            return []
        return list(compress(count(), map(openers.__contains__, self.said)))

    def word(self, place: int) -> str:
        return self.said[place] if 0 <= place < len(self.said) else ""

    def gap(self, place: int) -> str:
        """What stands before the token or, past the last one, after that."""
        if place < len(self.tokens):
            return self.tokens[place].gap
        return self.text[self.tokens[-1].end :][:LAST_GAP]

    def attached(self, place: int) -> bool:
        """Whether the token goes on from the one before, with no punctuation between."""
        return 0 < place < len(self.tokens) and ATTACHED.fullmatch(self.tokens[place].gap) is not None

    def at(self, sense: Sense, first: int) -> Found | None:
        """The longest phrase of the sense that starts at the token."""
        if first < len(self.said):
            for said, values in self.vocabulary.starting[sense].get(self.said[first], ()):
                if self._spells(said, first):
                    return Found(first, first + len(said), values)
        return None

    def after(self, sense: Sense, first: int) -> Found | None:
        """As `at`, where the phrase goes on from the token before."""
        found = self.at(sense, first)
        return found if found and self.attached(first) else None

    def before(self, sense: Sense, last: int) -> Found | None:
        """As `ending`, where the token goes on from the phrase."""
        found = self.ending(sense, last)
        return None if found and BREAK.search(self.gap(last)) else found

    def ending(self, sense: Sense, last: int) -> Found | None:
        """The longest phrase of the sense that ends before the token."""
        if last > 0:
            for said, values in self.vocabulary.ending[sense].get(self.said[last - 1], ()):
                if len(said) <= last and self._spells(said, last - len(said)):
                    return Found(last - len(said), last, values)
        return None

    def past(self, sense: Sense, place: int) -> int:
        """The place after a phrase that may or may not be there."""
        found = self.after(sense, place)
        return found.last if found else place

    def whole(self, first: int) -> Found | None:
        """A small whole number, in digits or words."""
        word = self.word(first)
        if word.isdecimal():
            return Found(first, first + 1, (int(word),)) if len(word) <= LONGEST_WHOLE else None
        found = self.at(Sense.NUMBER, first)
        return found._replace(values=(int(found.value),)) if found and found.value % 1 == 0 else None

    def _spells(self, said: tuple[str, ...], first: int) -> bool:
        last = first + len(said)
        return len(said) == 1 or (
            self.said[first:last] == said
            and not any(BREAK.search(token.gap) for token in self.tokens[first + 1 : last])
        )


def scan_of(text: str, tokens: Sequence[Token], language: str, today: date | None = None) -> Scan:
    return Scan(narrow(text), tokens, vocabulary_for(text, language), today)
