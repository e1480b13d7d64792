"""Text cells that are quantities, such as "the 9th", "Friday" or "2 - 4 hours", in any wording."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import date
from itertools import pairwise

from kbs.linking.mentions import Cell, Columns, Mention, mention_at
from kbs.quantities import Quantity, quantities, whole_readings
from kbs.reading.relative_dates import stamp, unstamp
from kbs.reading.senses import Sense
from kbs.reading.units import MEASURES, dimension, tidy
from kbs.reading.vocabulary import vocabulary_for
from kbs.text import Token, tokenize, words

MOST_VALUES = 1000  # a column with more holds names or codes
LONGEST = 24  # characters
LONGEST_NUMERAL = 4  # characters; longer ones are codes
LONGEST_LINK = 2  # tokens between the ends of a range


class WordedIndex:
    def __init__(self, columns: Columns, language: str) -> None:
        self._cells: dict[Hashable, list[Cell]] = defaultdict(list)
        for place, values in columns.items():
            for value in values if len(values) <= MOST_VALUES else ():
                for key in dict.fromkeys(_cell_keys(value, language)) if len(value) <= LONGEST else ():
                    self._cells[key].append((*place, value))

    def mentions(self, tokens: Sequence[Token], amounts: Sequence[Quantity]) -> Iterator[Mention]:
        if not self._cells:
            return
        ranges = [(low, high, _range_key(low, high)) for low, high in _ranges(amounts)]
        found = [one for one in ranges if one[2] in self._cells]
        ends = {amount for low, high, _ in found for amount in (low, high)}
        found += [(one, one, key) for one in amounts if one not in ends for key in _message_keys(one)]
        for low, high, key in found:
            for cell in self._cells.get(key, ()):
                yield mention_at(tokens, low.first, high.last, *cell, "inflected")


def _cell_keys(value: str, language: str) -> Iterator[Hashable]:
    said, vocabulary = words(value), vocabulary_for(value, language)
    if not said or not all(
        len(word) <= LONGEST_NUMERAL if word[0].isdecimal() else vocabulary.has(word) for word in said
    ):
        return
    if not any(map(str.isdecimal, value)):
        weekdays = vocabulary.starting[Sense.WEEKDAY].get(said[0], ())
        yield from (("weekday", int(days[0])) for phrase, days in weekdays if phrase == said)
    elif readings := whole_readings(value, language):
        dated = [one for one in readings if one.kind == "date" and one.value]
        yield from map(_key, dated or [one for one in readings if one.kind != "date"][:1])
    else:
        tokens = tokenize(value)
        for low, high in _ranges(quantities(value, tokens, language=language)):
            if (low.first, high.last) == (0, len(tokens)):
                yield _range_key(low, high)


def _message_keys(amount: Quantity) -> Iterator[Hashable]:
    yield _key(amount)
    if amount.kind == "date":
        year, month, day = unstamp(amount.value)
        yield from (("date", stamp(0, one, day)) for one in (month, 0))
        if year and amount.relative:
            yield "weekday", date(year, month, day).weekday()


def _key(amount: Quantity) -> Hashable:
    if amount.kind != "number":
        return amount.kind, amount.value
    return dimension(amount.unit), tidy(amount.value * MEASURES.get(amount.unit, ("", 1))[1])


def _range_key(low: Quantity, high: Quantity) -> Hashable:
    return _key(low), _key(high)


def _ranges(amounts: Sequence[Quantity]) -> Iterator[tuple[Quantity, Quantity]]:
    numbers = (amount for amount in amounts if amount.kind == "number")
    return ((low, high) for low, high in pairwise(numbers) if 0 <= high.first - low.last <= LONGEST_LINK)
