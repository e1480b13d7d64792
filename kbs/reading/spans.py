"""The readings that start at one token, of every kind, cached by the words around it that bear on them."""

import re
from datetime import date
from functools import lru_cache
from operator import attrgetter

from kbs.memo import Memo
from kbs.reading.amounts import amounts, currency_before
from kbs.reading.dates import dates
from kbs.reading.relative_dates import relative_dates
from kbs.reading.scan import Quantity, Scan
from kbs.reading.times import times
from kbs.reading.vocabulary import Vocabulary
from kbs.text import Token

BEHIND, AHEAD = 6, 32  # tokens that a reading can depend on
OTHER = "_"  # stands for any word that does not bear on one
LARGE = re.compile(r"[1-9]\d{4,6}|(?!(?:19|20)\d\d\.)(?:3[2-9]|[4-9]\d|[1-9]\d{2,6})[.,](?!00)\d\d")
"""Numerals that are no date or time, nor a part of one. They are too many to cache, and read as nines do."""
NINES = str.maketrans("012345678", "9" * 9)
CACHED = 50_000
Span = tuple[tuple[str, ...], tuple[str, ...], bool, bool, int]
"""Words, the gaps around them, whether another word is before and after them, and the place to read from."""
_GAP = attrgetter("gap")


def span_readings(scan: Scan, place: int) -> list[Quantity]:
    said, vocabulary = scan.said, scan.vocabulary
    bears, pairs, size = vocabulary.bears, vocabulary.pairs, len(said)
    first, last = place, place + 1
    while first and place - first < BEHIND and (bears[said[first - 1]] or _is_paired(said, first - 1, pairs)):
        first -= 1
    while last < size and last - place < AHEAD and (bears[said[last]] or _is_paired(said, last, pairs)):
        last += 1
    shift, words = max(0, first - 1), said[first:last]
    alike = tuple(map(_alike.__getitem__, words))
    gaps = (*map(_GAP, scan.tokens[first:last]), scan.gap(last))
    found = _on_the_day(scan, (alike, gaps, first > 0, last < size, place - shift))
    if alike != words:  # nines serve where no reading takes them in, and where one is the whole number
        taken = {at + shift for one in found for at in range(one.first, one.last)}
        changed = [at for at in range(first, last) if at in taken and alike[at - first] != said[at]]
        if changed == [place] and len(found) == 1 and found[0].value == _size(alike[place - first]):
            found = [Quantity(*found[0][:3], _size(said[place]), *found[0][4:])]
        elif changed:
            found = _on_the_day(scan, (words, gaps, first > 0, last < size, place - shift))
    return [tuple.__new__(Quantity, (one.first + shift, one.last + shift, *one[2:])) for one in found]


def _is_paired(said: tuple[str, ...], place: int, pairs: frozenset[tuple[str, str]]) -> bool:
    return said[place : place + 2] in pairs or said[place - 1 : place + 1] in pairs


def _size(large: str) -> float:
    return float(large.replace(",", "."))


_alike = Memo[str, str](lambda word: word.translate(NINES) if LARGE.fullmatch(word) else word)


def _on_the_day(scan: Scan, span: Span) -> list[Quantity]:
    found, dated = _cached(span, scan.vocabulary, None)
    return _cached(span, scan.vocabulary, today)[0] if dated and (today := scan.today) else found


@lru_cache(CACHED)
def _cached(span: Span, vocabulary: Vocabulary, today: date | None) -> tuple[list[Quantity], bool]:
    """The readings, and whether they depend on the day."""
    words, gaps, is_led, is_followed, place = span
    text, tokens = "", []
    for gap, word in [("", OTHER)] * is_led + list(zip(gaps, (*words, OTHER * is_followed), strict=True)):
        text += gap + word
        if word:
            tokens.append(Token(word, len(text) - len(word), len(text), gap, word))
    scan = Scan(text, tokens, vocabulary, today)
    return _readings(scan, place), scan.dated


def _readings(scan: Scan, first: int) -> list[Quantity]:
    days, sure = dates(scan, first)
    if sure and days:
        return days
    counts = amounts(scan, first)
    if relative := relative_dates(scan, first, counts):
        return relative + [one for one in counts if one.unit]
    clocks, sure = ([], False) if currency_before(scan, first)[0] else times(scan, first)
    if days:
        # 21.03 may be either, and so may the 10 of "Tuesday 10".
        bare = len(days) == 1 and days[0].relative and days[0].last == first + 1
        if not (bare and sure):
            return days + counts + clocks * (bare or "." in scan.said[first])
    if not clocks:
        return counts
    if sure:  # "17h" may also be how long, and 三時間 is only that
        longer = [one for one in counts if one.last > clocks[0].last]
        return longer or clocks + [one for one in counts if one.last == clocks[0].last > first + 1]
    reaching = (one for one in counts if one.last >= clocks[0].last)
    measured = any(one.unit or one.scale > 1 or one.last > first + 1 for one in reaching)
    return counts if measured else counts + clocks
