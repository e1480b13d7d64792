"""The values that a text states, by their shape alone, which is the same in every language."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from kbs.quantities import quantities
from kbs.text import tokenize

Shape = Literal["code", "time", "date", "amount", "count"]
SMALLEST_AMOUNT = 100  # a bare number below it is mostly a count, a rank or a policy: "in 5 to 7 days"
CACHED_TEXTS = 50_000
CURRENCY = "$€£¥₹₩₽₺元円원"
VALUE = re.compile(
    rf"""(?P<code><[^\W_]\w*_\d+>  # a placeholder for personal data
        |(?<![\w.%+-])[\w.%+-]+@[\w-]+(?:\.[\w-]+)+
        |(?<![A-Za-z\d_])(?=[A-Za-z\d_-]{{5}})
          (?:[A-Z]+-\d|(?:[A-Z]+-)?\d*[A-Za-z_]+\d)[A-Za-z\d_]*(?:-\d+)*)
      |(?P<date>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}})
      |(?P<time>\d\d?[:：]\d\d(?!\d))
      |(?P<number>(?P<before>[{CURRENCY}][ ]?)?(?P<digits>\d+(?:[.,\xa0\u202f]\d+|[ ]\d{{3}}(?=,\d))*)
        (?P<after>[ ]?[{CURRENCY}])?)""",
    re.VERBOSE,
)
PLACEHOLDER = re.compile(r"<[^\W_]\w*_\d+>")
PLAIN = frozenset({str, int, float, bool})
HAS_VALUE = re.compile(r"[\d@]")
ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


class Value(NamedTuple):
    """`sizes` has each reading of a number: 1.250 is a decimal in some languages and not in others."""

    text: str
    start: int
    end: int
    shape: Shape
    sizes: tuple[float, ...] = ()


@lru_cache(CACHED_TEXTS)
def stated_values(text: str) -> tuple[Value, ...]:
    """Each has a digit or an `@` in its first word, or after a currency sign. Other words are passed over."""
    values, end = [], 0
    while (sign := HAS_VALUE.search(text, end)) and (
        found := VALUE.search(text, max(end, text.rfind(" ", end, sign.start()) - 1))
    ):
        start, end = found.span()
        if digits := found["digits"]:
            sizes = _sizes(digits)
            small = sizes[0] < SMALLEST_AMOUNT and found[0].isdecimal()
            values.append(Value(found[0], start, end, "count" if small else "amount", sizes))
        else:
            shape: Shape = "code" if found["code"] else "date" if found["date"] else "time"
            values.append(Value(found[0], start, end, shape))
    return tuple(values)


def _sizes(digits: str) -> tuple[float, ...]:
    if digits.isdecimal():
        return (float(digits),)
    *groups, last = re.split(r"\D", digits)
    whole, decimal = float("".join([*groups, last])), float(f"{''.join(groups)}.{last}")
    return (whole, decimal) if len(last) == len("000") else (decimal,)


@lru_cache(CACHED_TEXTS)
def readings(text: str, language: str) -> tuple[tuple[int, int, str, float], ...]:
    """The place, kind and size of each number, time and date, however it is worded. Slower than by shape."""
    tokens = tokenize(text)
    return tuple(
        (tokens[one.first].start, tokens[one.last - 1].end, one.kind, one.value)
        for one in quantities(text, tokens, language=language)
    )


def squashed(text: str) -> str:
    """Letters and digits alone, so that spacing, case and punctuation do not count."""
    return text.encode().translate(None, ASCII_SIGNS).lower().decode() if text.isascii() else _squashed(text)


@lru_cache(CACHED_TEXTS)
def _squashed(text: str) -> str:
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKD", text))
    return re.sub(r"[\W_]+", "", text.casefold())


def leaves(value: Any, name: str = "") -> list[tuple[str, Any]]:
    """The texts, numbers and flags of a JSON value, each with the key that it stands under."""
    if isinstance(value, str | int | float):
        return [(name, value)]
    if isinstance(value, list | tuple):
        return [leaf for inner in value for leaf in leaves(inner, name)]
    if not value:
        return []
    found = list(value.items())
    if not PLAIN.issuperset(map(type, value.values())):
        found = [leaf for key, inner in found for leaf in leaves(inner, key)]
    if HAS_VALUE.search("".join(value)):  # records are often keyed by their ids
        found += [("", key) for key in value if HAS_VALUE.search(key)]
    return found
