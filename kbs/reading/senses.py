"""What a phrase can be to the readers. In lower case, these are the keys of the files under `words/`."""

from enum import Enum, auto
from typing import Any, NamedTuple


class Sense(Enum):
    """A name that ends in THAT stands after what it is about. A colon tells what a phrase's value is."""

    __hash__ = object.__hash__  # an enum's own hash runs in Python, and every look-up of a word takes one

    NUMBER = auto()  # : the number
    ARTICLE = auto()  # a number only before a multiplier or unit, as "a" and "half a" are: the number
    ORDINAL = auto()  # : the number
    ORDINAL_ENDING = auto()
    MULTIPLIER = auto()  # "hundred": its size
    SCALE = auto()  # a multiplier that is no number alone, such as "k": its size
    ABBREVIATING = auto()  # a multiplier after which a last digit is of the next place: 一百五 is 150
    SKIPPED_PLACE = auto()  # and 一百零五 is 105
    AND = auto()
    AND_HALF = auto()
    FRACTION_MORE = auto()  # before a number: the part of its first multiplier to add
    POINT = auto()
    COUNTER = auto()  # between a number and what it counts
    UNIT = auto()  # : a name in `units.toml`, or a currency's sign
    CURRENCY = auto()  # a unit that may also stand before its number: the sign
    FREE = auto()
    UNCOUNTED = auto()  # holds a number's word and counts nothing: "that one"

    OCLOCK = auto()
    MINUTE_MARK = auto()
    AT = auto()  # before a time
    PERIOD = auto()  # "pm", "in the evening": the first of the twelve hours that it can mean
    NAMED_TIME = auto()  # "noon": minutes since midnight
    FRACTION = auto()  # before the hour, as "half past": the minutes to add
    FRACTION_AFTER = auto()
    MINUTES_BEFORE = auto()  # between minutes and their hour, as "past" and "to": the minutes' sign
    MINUTES_AFTER = auto()  # between an hour and its minutes: their sign

    MONTH = auto()  # : its number
    WEEKDAY = auto()  # : days since Monday
    SHORT_WEEKDAY = auto()  # a weekday only beside a shift, a day or a time, as "Sat" is: days since Monday
    SHIFTED_WEEKDAY = auto()  # "next Friday": the weekday and its shift
    SHIFT = auto()  # beside a weekday: 1 for "next", 0 for "this", -1 for "last"
    RELATIVE_DAY = auto()  # : days from today
    RELATIVE_WEEK = auto()
    RELATIVE_MONTH = auto()
    DAY_LEAD = auto()  # before a day of the month
    DAY_MARK = auto()  # after one
    MONTH_MARK = auto()
    YEAR_MARK = auto()
    OF = auto()
    AHEAD = auto()  # "in" three days
    AHEAD_THAT = auto()
    AGO = auto()
    AGO_THAT = auto()
    COUNTED_FROM = auto()  # two days "after" Friday: the sign, or 0 for one that takes only weeks
    LASTING = auto()  # "for" a week from Friday counts no date

    BETWEEN = auto()
    BETWEEN_THAT = auto()
    TO = auto()
    AT_MOST = auto()
    BELOW = auto()
    AT_LEAST = auto()
    ABOVE = auto()
    OR_LESS = auto()
    UNDER_THAT = auto()
    OR_MORE = auto()
    OVER_THAT = auto()
    NEGATION = auto()
    BRIDGE = auto()  # may stand between a negation and the bound that it turns round: "want to pay"
    EXCEPT = auto()
    ANY = auto()
    BUT = auto()  # excludes only soon after ANY
    NOT_THAT = auto()
    OR = auto()
    LOWEST = auto()  # : the topics, parted by spaces, of the column that it sorts
    HIGHEST = auto()
    TIMELY = auto()  # a sort's word that is a bound beside a time: "latest 5pm"
    HEADER = auto()  # a word of a column's name: its topic
    PLAIN = auto()  # holds a marker's word and is none: "last name"

    ENDING = auto()  # near digits that are the last of an identifier
    PLURAL = auto()  # an ending that the stemmer misses: the singular's
    SPELLING = auto()  # a word that is too short or too far from its other spelling for a slip: that one
    IGNORE = auto()  # a unit or period, in CLDR or `common.toml`, that is an everyday word of the language


OF_QUANTITIES = (*(sense for sense in Sense if sense.value <= Sense.TO.value), Sense.PLAIN)
"""The senses that reading a quantity looks at."""
OPENING = (
    *(Sense.NUMBER, Sense.ARTICLE, Sense.ORDINAL, Sense.MULTIPLIER, Sense.NAMED_TIME, Sense.MONTH),
    *(Sense.WEEKDAY, Sense.SHORT_WEEKDAY, Sense.SHIFTED_WEEKDAY, Sense.RELATIVE_DAY, Sense.RELATIVE_MONTH),
)
"""Those that a quantity starts with."""


class Lexeme(NamedTuple):
    sense: Sense
    phrase: str
    value: Any = None
