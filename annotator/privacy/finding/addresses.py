"""Street addresses: a street that the tables have, or one by its wording, with its house number."""

import re
from collections.abc import Iterator

from annotator.privacy.finding.details import POSTCODE
from annotator.privacy.finding.scan import NEAR, Found, Scan
from annotator.privacy.tokens import key
from annotator.privacy.vocabulary import street_words, terms

ENDINGS = ("strasse", "straat", "gasse", "allee", "weg", "laan", "gatan")
COMPOUND = re.compile(rf"...(?:{'|'.join(ENDINGS)})$")
MOST_WORDS = 4  # of a street's name
LONGEST_NUMBER = 5


def addresses(scan: Scan) -> Iterator[Found]:
    known, held = scan.people.known.streets, scan.held.streets
    streets = [(first, last) for first, last, run in scan.runs if run in held or run in known]
    found = [one for street in [*streets, *_worded(scan)] for one in _address(scan, *street)]
    yield from found
    for one in found:
        code = POSTCODE.search(scan.text, one.end, one.end + 2 * NEAR)
        if code and len(code[0]) > 4 and key(code[0]) not in scan.people.public:
            yield Found(*code.span(), "postcode")
    for place, token in enumerate(scan.said if found or "address" in scan.asked else ()):
        is_unit = token.key in terms()["unit"] and _is_number(scan, place + 1, place + 1)
        if is_unit and token.key + scan.key(place + 1) not in scan.people.public:
            yield scan.found(place, place + 1, "address")


def _worded(scan: Scan) -> Iterator[tuple[int, int]]:
    words, generic = terms(), street_words()
    for place, token in enumerate(scan.said):
        if token.key not in generic and not token.key.endswith(ENDINGS):
            continue
        if token.key in words["street_after"]:
            first, is_short = place, token.key not in words["street_plain"]
            while (
                place - first < MOST_WORDS
                and scan.gap(first) in (" ", "-")
                and _may_name(scan, first - 1, place)
            ):
                first -= 1
            first -= len(scan.key(first - 1)) == 1 and not scan.gap(first - 1)  # the letter of `22b`
            if (
                first < place
                and _is_number(scan, first - 1, first)
                and (scan.is_capital(place) or not is_short)
            ):
                yield first, place
        if token.key in words["street_before"]:
            last = place
            while (
                last - place < MOST_WORDS
                and scan.gap(last + 1) in (" ", ". ")
                and (_may_name(scan, last + 1, place) or scan.key(last + 1) in words["particle"])
            ):
                last += 1
            if last > place and scan.key(last) not in words["particle"]:
                yield place, last
        if COMPOUND.search(token.key):
            yield place, place


def _may_name(scan: Scan, place: int, street: int) -> bool:
    """Whether the word can be part of a street's name: in capitals, unless the word for a street is not."""
    word = scan.key(place)
    plain = word.isalpha() and word not in scan.everyday and scan.key(street) in terms()["street_plain"]
    return scan.is_capital(place) or (plain and not scan.is_capital(street))


def _is_number(scan: Scan, place: int, gap: int) -> bool:
    if not (scan.key(place).isdecimal() and scan.gap(gap) in (" ", ", ", "")):
        return False
    said, start, end = scan.said[place]
    in_amount = re.search(r"[$€£#]$|\d[.:/]$", scan.text[max(0, start - 2) : start])
    return len(said) <= LONGEST_NUMBER and not in_amount and not re.match(r"[.:]\d", scan.text[end : end + 2])


def _address(scan: Scan, first: int, last: int) -> Iterator[Found]:
    def joined() -> str:
        return "".join(token.key for token in scan.said[first : last + 1])

    street, after = joined(), terms()["street_after"]
    is_held = street in scan.held.streets
    if scan.key(last) not in after and scan.key(last + 1) in after and scan.gap(last + 1) == " ":
        last += 1
    is_worded = last > first and (scan.key(last) in after or scan.key(first) in terms()["street_before"])
    is_public = f"street {street}" in scan.people.public
    leads, trails = _is_number(scan, first - 1, first), _is_number(scan, last + 1, last + 1)
    if leads or trails:
        leads = leads and (scan.key(last) in after or not trails)
        first, last = (first - 1, last) if leads else (first, last + 1)
        is_word = (
            not is_worded and (street in scan.everyday or street in scan.people.public_words) and not is_held
        )
        if not is_word and joined() not in scan.people.public:
            yield scan.found(first, last, "address")
    elif is_held and is_worded and not is_public:
        yield scan.found(first, last, "address")
