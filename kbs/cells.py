"""The one typed comparison of each kind of column."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from functools import lru_cache
from typing import Literal

from kbs.quantities import whole_readings
from kbs.reading.relative_dates import unstamp
from kbs.reading.vocabulary import ENGLISH, languages_with_words
from kbs.text import narrow

Kind = Literal["text", "number", "flag", "time", "date", "list"]
ORDERED: tuple[Kind, ...] = ("number", "time", "date")
Notation = Literal["american", "european"]
"""American: 1,234.5 and month/day/year. European: 1.234,5 and day/month/year."""

_CURRENCY = r"(?:[$€£¥₹₩₽₺]|(?:us|[acr])\$|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|rs\.?|rp)"
_AMOUNT = rf"(-?){_CURRENCY}?\s*({{}})\s*(?:[^\d\s:/.,-][^\d\s]*)?"
NUMBERS: dict[Notation, re.Pattern[str]] = {
    "american": re.compile(
        _AMOUNT.format(r"-?(?!0,)\d+(?:(?:,\d\d)+,\d{3}|(?:[,'’]\d{3})*)(?:\.\d+)?"), re.ASCII
    ),
    "european": re.compile(
        _AMOUNT.format(r"-?(?:[1-9]\d{0,2}(?:[. \xa0\u202f]\d{3})+|\d+)(?:,\d+)?"), re.ASCII
    ),
}
PLAIN_NUMBER = re.compile(r"\d+(?:\.\d\d?)?", re.ASCII)  # the same size in either notation
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
TIME = re.compile(r"(\d{1,2})(?::([0-5]\d)(?::\d\d)?|(?=\s*[ap]m))\s*(am|pm)?", re.ASCII)
TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\d)[t ](\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?"
    r" ?(?:([ap])m)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
NUMERIC_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y")
DATE_FORMATS = (
    *NUMERIC_DATE_FORMATS,
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%b %d, %Y",
)
SLASH_FORMATS: dict[Notation, str] = {"american": "%m/%d/%Y", "european": "%d/%m/%Y"}
ONES = str.maketrans("23456789", "11111111")
YEAR = re.compile(r"\d{4}")
WORDED_TIME = re.compile(r"(?=.*[^\W\d])\D{0,3}\d\d?(?:\D{1,3}\d\d?)?\D{0,6}")
WORDED_DATE = re.compile(
    r"(?=.*[^\W\d])(?:\D{0,24}\d\d?\D{1,20}\d{4}\D{0,3}|\d{4}\D{1,12}\d\d?\D{1,2}(?:\d\d?\D)?)"
)
MINUTES_A_DAY = 24 * 60
SECONDS_A_DAY = 60 * MINUTES_A_DAY
# Written so that Python and DuckDB read it alike.
ITEM = re.compile(r"""[^;|,；，、 \t\r\n\[\]"'](?:[^;|,；，、]*[^;|,；，、 \t\r\n\[\]"'])?""")


def fold(text: str) -> str:
    """Text as compared: letter case and outer spaces do not count."""
    return text.strip().lower()


def magnitude(kind: Kind, text: str, notation: Notation | None = None) -> float | None:
    """A number's value, a time's minutes or a date's ordinal. None where the text is not of the kind.

    A timestamp is its day's ordinal and a fraction: see `moment`.
    `notation` settles text that reads two ways. Without it 1.234 is below two, and 01/02/2030 is no date.
    """
    if kind == "number" and PLAIN_NUMBER.fullmatch(text):
        return float(text)
    text = fold(text)
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: str(int(digit[0])), narrow(text))
    if kind == "time":
        return _minutes(text)
    if kind == "date" and YEAR.search(text) and (day := _day(text)):
        return day
    american, european = _readings(kind, text)
    if american is None or european is None:
        return european if american is None else american
    if notation == "european":
        return european
    return american if notation or kind == "number" or american == european else None


def moment(day: int, minutes: float) -> float:
    """A time of a day. It is half a second late, so that midnight too can be told from the whole day."""
    return day + (round(60 * minutes) + 0.5) / SECONDS_A_DAY


def clock_of(size: float) -> float:
    """The minutes since midnight of a `moment`."""
    return int(size % 1 * SECONDS_A_DAY) / 60


def notation_of(kind: Kind, cells: Iterable[str]) -> Notation | None:
    """The notation that some of a column's cells can only be read in, unless others need the other one."""
    needed: set[Notation] = set()
    if kind == "number":  # only its digits' places and its leading zeros tell how a number is written
        cells = {cell.translate(ONES) for cell in cells}
    for cell in cells if kind in ("number", "date") else ():
        american, european = _readings(kind, fold(cell))
        if (american is None) != (european is None):
            needed.add("european" if american is None else "american")
    return needed.pop() if len(needed) == 1 else None


@lru_cache(100_000)
def ordinal(text: str, spelling: str) -> int | None:
    """The day that the text names in a `strptime` format."""
    try:
        if spelling == NUMERIC_DATE_FORMATS[0] and ISO_DAY.fullmatch(text):
            return date.fromisoformat(text).toordinal()  # `strptime` is slow
        return datetime.strptime(text, spelling).toordinal()
    except ValueError:
        return None


def items(text: str) -> list[str]:
    """The members of a cell that holds a list."""
    return ITEM.findall(text)


def _minutes(text: str) -> float | None:
    if found := TIME.fullmatch(text):
        return 60 * _hour(found[1], found[3]) + int(found[2] or 0)
    readings = whole_readings(text) if WORDED_TIME.fullmatch(text) else ()
    return next((int(one.value) for one in readings if one.kind == "time"), None)


def _hour(digits: str, half: str | None) -> int:
    return int(digits) % 12 + 12 * half.startswith("p") if half else int(digits)


def _day(text: str) -> float | None:
    if found := TIMESTAMP.fullmatch(text):  # by its own clock: a time zone is not applied
        minutes = 60 * _hour(found[2], found[5]) + int(found[3]) + int(found[4] or 0) / 60
        day = _day(found[1])
        return moment(int(day), minutes) if day and minutes < MINUTES_A_DAY else None
    if WORDED_DATE.fullmatch(text):
        # A table does not say which language its months are in.
        for language in (ENGLISH, *languages_with_words()):
            for one in whole_readings(text, language):
                if one.kind == "date" and not one.relative and all(parts := unstamp(one.value)):
                    return date(*parts).toordinal()
        return None
    return next((day for spelling in NUMERIC_DATE_FORMATS if (day := ordinal(text, spelling))), None)


def _readings(kind: Kind, text: str) -> tuple[float | None, float | None]:
    if kind == "number":
        return _number(text, "american"), _number(text, "european")
    if kind == "date" and text.count("/") == 2:
        return ordinal(text, SLASH_FORMATS["american"]), ordinal(text, SLASH_FORMATS["european"])
    return None, None


def _number(text: str, notation: Notation) -> float | None:
    found = NUMBERS[notation].fullmatch(text)
    if not found:
        return None
    digits = re.sub("[,'’]", "", found[2]) if notation == "american" else re.sub(r"[^\d,-]", "", found[2])
    size = float(digits.replace(",", "."))
    return -size if found[1] else size
