"""What an agent has in hand at some point of a dialog, and what can be worked out from it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from annotator.grounding.exchanges import Exchange, Found
from annotator.grounding.values import (
    CACHED_TEXTS,
    CURRENCY,
    PLACEHOLDER,
    Value,
    leaves,
    readings,
    squashed,
    stated_values,
)
from kbs.binding.schemas import as_text
from kbs.measures import scale_of
from kbs.text import words

SHORTEST_PART = 4  # characters that are unlikely to be inside another value by chance: "ending in 4928"
MOST_OPERANDS = 12  # the latest amounts that a total may be made of; more would add up to nearly anything
MOST_PARTS = 6  # the same, where unsaid cells count too
MOST_TIMES = 10  # that a price is multiplied: nights, tickets
LONG_NUMBER = 7  # digits of one that people know by its ending
CENTS = 100
DAY_OF_YEAR = 10_000  # the part of a date's size, YYYYMMDD, that stays when the year is left out


class Sources:
    """Most messages state no value, so what is heard and read is indexed only when one does."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.exchanges: list[Exchange] = []
        self.current: list[Found] = []  # what was read since the last write, and so still holds
        self._unread: list[Exchange] = []
        self._heard: list[str] = []
        self._cells: dict[str, None] = {}
        self._minor: set[float] = set()  # what cells in cents come to
        self._amounts: list[float] = []  # said by either side, and borne out

    def hear(self, text: str) -> None:
        """Words of the customer's, or a system prompt."""
        self._heard.append(text)
        self._amounts += [one.sizes[-1] for one in stated_values(text) if one.shape == "amount"]

    def read(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        self._unread.append(exchange)
        self.current = [*(() if exchange.done else self.current), *filter(None, [exchange.found])]

    @property
    def cells(self) -> Mapping[str, None]:
        """Every value of the calls and results so far, but for the rows that were abridged away."""
        for one in self._unread:
            self._index(one.asked, one.result if one.whole else one.value)
        self._unread.clear()
        return self._cells

    def _read_whole(self) -> bool:
        """Whether there were any such rows. They are read only if nothing else bears a value out."""
        abridged = [place for place, one in enumerate(self.exchanges) if one.whole]
        for place in abridged:
            one = self.exchanges[place]
            self.exchanges[place] = one = one._replace(result=one.value, whole=None)
            self._index(None, one.result)
        return bool(abridged)

    def _index(self, asked: object, result: object) -> None:
        found = leaves([asked, result])
        self._cells.update({value if type(value) is str else as_text(value): None for _, value in found})
        if minor := {name for name in dict(found) if _scale(name) > 1}:
            cells = ((name, as_text(value)) for name, value in found if name in minor)
            whole = ((name, text) for name, text in cells if text.removeprefix("-").isdecimal())
            self._minor.update(abs(float(text)) / _scale(name) for name, text in whole)
        if isinstance(result, list):
            self._cells[str(len(result))] = None

    def has_text(self, text: str) -> bool:
        return self._has_text(text) or (self._read_whole() and self._has_text(text))

    def _has_text(self, text: str) -> bool:
        return text in self.cells or _is_in(text, self._heard) or _is_in(text, self._cells)

    def has_id(self, text: str) -> bool:
        """People leave out an id's letters, and a short one is in most texts by chance."""
        if len(squashed(text)) < SHORTEST_PART:
            is_said = (words(text)[0] in words(one) for one in self._heard if words(text))
            return text in self.cells or any(is_said) or (self._read_whole() and text in self._cells)
        digits = re.sub(r"^\D*", "", squashed(text))
        return self.has_text(text) or (len(digits) >= SHORTEST_PART and _is_in(digits, self._heard))

    def unaccounted(self, text: str, values: Sequence[Value]) -> Iterator[Value]:
        """Of the values in an agent's message, those that are neither in hand nor worked out from it."""
        doubted = list[Value]()
        amounts = [value for value in values if value.shape == "amount"]
        for value in values:
            if value.shape == "count":
                continue
            is_held = self._holds(value, text) or (self._read_whole() and self._holds(value, text))
            # No later amount can be a part of the last, so its sums are tried before the slower reading.
            is_last = not doubted and amounts[-1:] == [value]
            if not (
                is_held or (is_last and any(map(self._adds_up, value.sizes))) or self._is_worded(value, text)
            ):
                doubted.append(value)
            elif value.shape == "amount":
                self._amounts.append(value.sizes[-1])
        for value in doubted:
            if value.shape == "amount" and any(map(self._adds_up, value.sizes)):
                self._amounts.append(value.sizes[-1])
            else:
                yield value

    def _holds(self, value: Value, text: str) -> bool:
        if value.text in self.cells or not self._minor.isdisjoint(value.sizes):
            return True
        if value.shape == "amount" and value.text.strip(f" {CURRENCY}") in self._cells:
            return True
        texts = [*self._heard, *self._cells]
        if value.shape == "code":
            is_placeholder = PLACEHOLDER.fullmatch(value.text)
            return any(value.text in one for one in texts) if is_placeholder else self.has_id(value.text)
        stated = chain.from_iterable(map(stated_values, texts))
        if not set(value.sizes).isdisjoint(chain.from_iterable(map(attrgetter("sizes"), stated))):
            return True
        if len(squashed(value.text)) >= SHORTEST_PART and not any(size % 1 for size in value.sizes):
            return self._has_text(value.text)
        return value.text.isdecimal() and any(_is_group(value, text, one) for one in texts)

    def _is_worded(self, value: Value, text: str) -> bool:
        """Whether it is in hand in another form: 19:30 as "half past seven"."""
        meant = {
            (kind, size)
            for start, end, kind, size in (readings(text, self._language) if value.shape != "code" else ())
            if start < value.end and value.start < end
        }
        for one in (*self._heard, *self._cells) if meant else ():
            for _, _, kind, size in readings(one, self._language):
                if (kind, size) in meant or (kind == "date" and (kind, size % DAY_OF_YEAR) in meant):
                    return True
        return False

    def _adds_up(self, size: float) -> bool:
        """Whether the amount is a total, a difference or a multiple of others."""
        wanted = round(size * CENTS) if size < float("inf") else 0
        said = [round(one * CENTS) for one in self._amounts[-MOST_OPERANDS:] if one < float("inf")]
        totals = _totals(said)
        if wanted in totals or any(
            amount * times == wanted for amount in said for times in range(MOST_TIMES + 1)
        ):
            return True
        columns = list(self._columns())
        operands = {
            *said,
            *map(sum, columns),
            *(round(one * CENTS) for one in self._minor if one < float("inf")),
        }
        if wanted % CENTS:  # with cents, a chance match is rare enough to let unsaid cells count too
            operands.update(cents for cell in self._cells if (cents := _cents(cell)) % CENTS)
            if any(total - wanted in totals for total in totals):
                return True
            # Some of a record's few amounts, such as the prices of the items being exchanged.
            parts = {total for column in columns if len(column) <= MOST_PARTS for total in _totals(column)}
            latest = _totals(said[-MOST_PARTS:])
            if any(total - wanted in parts or total + wanted in parts for total in latest):
                return True
        return wanted in operands or any(
            one - wanted in operands or wanted - one in operands for one in operands
        )

    def _columns(self) -> Iterator[list[int]]:
        for one in self.exchanges:
            columns: dict[str, list[int]] = {}
            for name, value in leaves(one.value):
                if cents := _cents(as_text(value)):
                    columns.setdefault(name, []).append(cents // _scale(name))
            yield from columns.values()


def _totals(amounts: Iterable[int]) -> set[int]:
    totals = {0}
    for amount in amounts:
        totals |= {total + amount for total in totals}
    return totals


_scale = lru_cache(CACHED_TEXTS)(scale_of)


def _is_in(text: str, texts: Iterable[str]) -> bool:
    wanted = squashed(text)
    return any(wanted in one for one in map(squashed, texts))


def _is_group(value: Value, text: str, source: str) -> bool:
    """Whether the digits are one group of a longer number in the source: 555 of "555 0199"."""
    before, after = squashed(text[: value.start])[-1:], squashed(text[value.end :])[:1]
    around = "".join(part for part in (before, squashed(value.text), after) if part.isdecimal())
    is_ending = source.isdecimal() and len(source) >= LONG_NUMBER and source.endswith(value.text)
    return is_ending or (len(around) > len(value.text) and around in squashed(source))


@lru_cache(CACHED_TEXTS)
def _cents(cell: str) -> int:
    """0 unless the cell is one number."""
    values = stated_values(cell)
    alone = len(values) == 1 and values[0].sizes and values[0].sizes[-1] < float("inf")
    return round(values[0].sizes[-1] * CENTS) if alone else 0
