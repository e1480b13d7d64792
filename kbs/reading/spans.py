"""The readings that start at one token, of every kind, cached by the words around it that bear on them."""

import re
from datetime import date
from functools import lru_cache

from kbs.reading.amounts import amounts, currency_before
from kbs.reading.dates import dates
from kbs.reading.relative_dates import relative_dates
from kbs.reading.scan import Quantity, Scan
from kbs.reading.times import times
from kbs.reading.vocabulary import Vocabulary
from kbs.text import Token

BEHIND, AHEAD = 6, 32  # tokens that a reading can depend on
OTHER = "_"  # stands for any word that does not bear on one
LARGE = re.compile(r"[1-9]\d{4,6}|(?:3[2-9]|[4-9]\d|[1-9]\d{2,6})([.,])(?!00)\d\d")
"""Numerals that are no date or time, nor half of one. They are too many to cache, and all read alike."""
LARGE_WHOLE, LARGE_DECIMAL = 99999, 99.99  # stand for them
CACHED = 50_000
Span = tuple[str, ...]
"""Gaps and words in turn."""


def span_readings(scan: Scan, place: int) -> list[Quantity]:
    said, vocabulary, bears = scan.said, scan.vocabulary, scan.vocabulary.bears
    first, last = place, place + 1
    while first and place - first < BEHIND and bears[said[first - 1]]:
        first -= 1
    while last < len(said) and last - place < AHEAD and bears[said[last]]:
        last += 1
    span = ["", OTHER] if first else []
    for token in scan.tokens[first:last]:
        span += token.gap, token.text
    span += scan.gap(last), OTHER if last < len(said) else ""
    shift = first and first - 1
    if large := LARGE.fullmatch(word := said[place]):
        size, at = LARGE_DECIMAL if large[1] else LARGE_WHOLE, 2 * (place - shift) + 1
        alike = (*span[:at], str(size).replace(".", large[1] or ""), *span[at + 1 :])
        found, _ = _cached(alike, place - shift, vocabulary, None)
        if len(found) == 1 and found[0].value == size:
            return [
                Quantity(
                    found[0].first + shift,
                    found[0].last + shift,
                    "number",
                    float(word.replace(",", ".")),
                    *found[0][4:],
                )
            ]
    found, dated = _cached(tuple(span), place - shift, vocabulary, None)
    if dated and (today := scan.today):
        found, _ = _cached(tuple(span), place - shift, vocabulary, today)
    return [Quantity(one.first + shift, one.last + shift, *one[2:]) for one in found]


@lru_cache(CACHED)
def _cached(
    span: Span, place: int, vocabulary: Vocabulary, today: date | None
) -> tuple[list[Quantity], bool]:
    """The readings, and whether they depend on the day."""
    text, tokens = "", []
    for gap, word in zip(span[::2], span[1::2], strict=True):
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
