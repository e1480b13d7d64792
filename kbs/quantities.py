"""Numbers, clock times and dates as people write them: the one reader of messages, cells and the editor."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from kbs.reading.ranges import share
from kbs.reading.scan import Quantity, Scan, scan_of
from kbs.reading.senses import Sense
from kbs.reading.spans import span_readings
from kbs.text import Token, is_hangul, tokenize

__all__ = ["Quantity", "quantities", "scan_quantities", "whole_readings"]

LONGEST_VALUE = 80  # characters


def quantities(
    text: str,
    tokens: Sequence[Token],
    numerals: Mapping[str, int] | None = None,
    language: str = "en",
    today: date | None = None,
) -> list[Quantity]:
    """Every reading: words that are ambiguous give several, the likeliest first.

    `numerals` are further words for numbers. `today` is the day that "tomorrow" is counted from.
    """
    return scan_quantities(scan_of(text, tokens, language, today), numerals)


def scan_quantities(scan: Scan, numerals: Mapping[str, int] | None = None) -> list[Quantity]:
    said, resume = scan.said, 0
    found: list[Quantity] = []
    starts: Iterable[int] = scan.vocabulary.opens.places(said)
    if numerals and not numerals.keys().isdisjoint(said):
        starts = sorted({*starts, *(place for place, word in enumerate(said) if word in numerals)})
    for place in starts:
        if place < resume:
            continue
        here = span_readings(scan, place) if _may_start(scan, place) else []
        if not here and numerals and said[place] in numerals:
            here = [Quantity(place, place + 1, "number", numerals[said[place]])]
        if here:
            while found and _is_its_weekday(scan, found[-1], here[0]):
                found.pop()
            found += here
            # A shorter reading leaves the words after it to be read: "five to six" may be a range.
            resume = here[0].last if len(here) == 1 or here[0].relative else min([one.last for one in here])
    return share(scan, found) if len(found) > 1 else found


def whole_readings(text: str, language: str = "en") -> list[Quantity]:
    """The readings that take in all of a text, such as a cell."""
    if len(text) > LONGEST_VALUE or not (tokens := tokenize(text)):
        return []
    scan = scan_of(text, tokens, language)
    lead, found = scan.at(Sense.DAY_LEAD, 0), scan_quantities(scan)
    return [q for q in found if q.first <= (lead.last if lead else 0) and q.last == len(tokens)]


def _may_start(scan: Scan, place: int) -> bool:
    """No quantity starts within an identifier, but for "USD200", nor within a Korean word."""
    token = scan.tokens[place]
    if token.inside:
        return scan.before(Sense.CURRENCY, place) is not None and not scan.tokens[place - 1].inside
    if place + 1 < len(scan.tokens) and scan.tokens[place + 1].inside:  # or "21MAR2031"
        return scan.at(Sense.MONTH, place + 1) is not None
    if is_hangul(token.text):
        return bool(token.gap) or not is_hangul(scan.word(place - 1))
    return True


def _is_its_weekday(scan: Scan, weekday: Quantity, day: Quantity) -> bool:
    """In "Friday the 8th" the weekday is no date of its own."""
    if not (weekday.relative and day.kind == "date" and day.value) or scan.at(Sense.WEEKDAY, day.first):
        return False
    lead = scan.at(Sense.DAY_LEAD, weekday.last)
    if not lead and day.relative and day.last == day.first + 1:  # the 3 of "Friday 3" may be an hour
        return False
    return bool(scan.ending(Sense.WEEKDAY, weekday.last)) and day.first == (
        lead.last if lead else weekday.last
    )
