"""Whether two spellings are one phone number."""

import re

from kbs.text import PHONE

LINE = 7  # the last digits of a number, which every way to write it keeps
NATIONAL = 9  # digits; a number with fewer lacks its area code
DIALLED = re.compile(rf"{PHONE}|(?<![\d.,])\+?\(?\d(?:[ ()./-]{{0,2}}\d){{6,16}}(?!\d)", re.VERBOSE)
"""Any run of digits that could be one."""
INTERNATIONAL = re.compile(r"^00(?=[1-9])")
NO_DIGIT = re.compile(r"\D+")


def digits_of(number: str) -> str:
    digits = NO_DIGIT.sub("", number)
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def line_of(number: str) -> str:
    return digits_of(number)[-LINE:]


def agreement(typed: str, held: str) -> str | None:
    """How closely two numbers with the same line agree, if they do."""
    if digits_of(typed) == digits_of(held):
        return "exact"
    typed, held = INTERNATIONAL.sub("+", typed), INTERNATIONAL.sub("+", held)
    one, other = digits_of(typed), digits_of(held)
    if "+" not in typed + held and not (one.endswith(other.lstrip("0")) or other.endswith(one.lstrip("0"))):
        return None  # with no country's rules to apply, one number must end the other
    from phonenumbers import MatchType, is_number_match  # few messages need it

    match = is_number_match(typed, held)
    if match == MatchType.NO_MATCH and "+" not in typed + held:
        # A country's code may have no plus, and stand in place of a leading zero.
        match = is_number_match(typed.lstrip("0("), held.lstrip("0("))
    if match in (MatchType.NO_MATCH, MatchType.NOT_A_NUMBER):
        return None
    return "exact" if min(len(one), len(other)) >= NATIONAL else "partial"
