"""Words that say how a value is meant: as a bound, an exclusion, one of several, or a sort."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from kbs.quantities import Quantity, scan_quantities
from kbs.reading.ranges import range_spans
from kbs.reading.scan import Found, Scan, scan_of
from kbs.reading.senses import Sense
from kbs.reading.vocabulary import ENGLISH, Vocabulary, vocabulary_for
from kbs.text import Token, is_hangul


class Meaning(Enum):
    __hash__ = object.__hash__  # as for `Sense`

    AT_MOST = auto()  # before its amount: "under", "by"
    AT_LEAST = auto()  # "over", "after"
    OR_LESS = auto()  # after its amount: "or less", "以下"
    OR_MORE = auto()
    RANGE = auto()  # joins the two ends of a range, and spans both amounts: "between 2 and 3", "50-100"
    NOT = auto()  # any negation
    EXCEPT = auto()  # before a value that is not wanted: "anything but"
    NOT_THAT = auto()  # after one: "以外"
    OR = auto()
    LOWEST = auto()  # asks for a sort: "cheapest", "nearest", "first"
    HIGHEST = auto()  # "most expensive", "last"


class Marker(NamedTuple):
    """Tokens `first` up to `last`; none for a sign, such as `<`, that stands before token `first`.

    `about` has words that the header of a sort's column may have. A `strict` bound leaves out its amount.
    """

    first: int
    last: int
    meaning: Meaning
    about: tuple[str, ...] = ()
    strict: bool = False


MEANINGS: dict[Sense, tuple[Meaning | None, bool]] = {
    Sense.PLAIN: (None, False),
    Sense.AT_MOST: (Meaning.AT_MOST, False),
    Sense.BELOW: (Meaning.AT_MOST, True),
    Sense.AT_LEAST: (Meaning.AT_LEAST, False),
    Sense.ABOVE: (Meaning.AT_LEAST, True),
    Sense.OR_LESS: (Meaning.OR_LESS, False),
    Sense.UNDER_THAT: (Meaning.OR_LESS, True),
    Sense.OR_MORE: (Meaning.OR_MORE, False),
    Sense.OVER_THAT: (Meaning.OR_MORE, True),
    Sense.NEGATION: (Meaning.NOT, False),
    Sense.EXCEPT: (Meaning.EXCEPT, False),
    Sense.BUT: (Meaning.EXCEPT, False),
    Sense.NOT_THAT: (Meaning.NOT_THAT, False),
    Sense.OR: (Meaning.OR, False),
    Sense.LOWEST: (Meaning.LOWEST, False),
    Sense.HIGHEST: (Meaning.HIGHEST, False),
}
SENSES = tuple(MEANINGS)
SORTS = (Sense.LOWEST, Sense.HIGHEST)
LEADING = {Meaning.AT_MOST: Meaning.AT_LEAST, Meaning.AT_LEAST: Meaning.AT_MOST}  # each with its opposite
TRAILING = {Meaning.OR_LESS: Meaning.OR_MORE, Meaning.OR_MORE: Meaning.OR_LESS}
LIMITS = {
    Meaning.HIGHEST: (Meaning.AT_MOST, Meaning.OR_LESS),
    Meaning.LOWEST: (Meaning.AT_LEAST, Meaning.OR_MORE),
}
SIGNS = {"<=": Sense.AT_MOST, "≤": Sense.AT_MOST, "<": Sense.BELOW}
SIGNS |= {">=": Sense.AT_LEAST, "≥": Sense.AT_LEAST, ">": Sense.ABOVE}
SIGN = re.compile("(?<![-=])(?:<=|>=|[<>≤≥])")
DIRECTIONS = {Meaning.AT_MOST: "<", Meaning.OR_LESS: "<", Meaning.AT_LEAST: ">", Meaning.OR_MORE: ">"}
MAY_SIGN = re.compile("[-<>≤≥+/]")
REACH = 4  # tokens from "any" to its "but", and from "lowest" to what it is about
LONGEST_BRIDGE = 6  # tokens
ANY_TOPIC = "any"


def markers(
    text: str, tokens: Sequence[Token], language: str = "en", amounts: Sequence[Quantity] | None = None
) -> list[Marker]:
    """In the order of their words. The longest phrase wins, and a bound takes in its negation.

    `amounts`, the text's quantities, saves reading them again.
    """
    scan = scan_of(text, tokens, language)
    return scan_markers(scan, scan_quantities(scan) if amounts is None else amounts)


def scan_markers(scan: Scan, amounts: Sequence[Quantity]) -> list[Marker]:
    found = [Marker(*span, Meaning.RANGE) for span in range_spans(scan, amounts)] if len(amounts) > 1 else []
    phrases, signed = _phrases(scan), MAY_SIGN.search(scan.text)
    if not (phrases or signed):
        return found
    starts, ends = {amount.first for amount in amounts}, {amount.last for amount in amounts}
    worded = _negated(scan, [_timely(scan, _sided(options, starts, ends), amounts) for options in phrases])
    # The "until" of "from 2 until 4" and the "after" of "day after tomorrow" are spoken for.
    if spans := [span[:2] for span in found] + [amount[:2] for amount in amounts if amount.kind != "number"]:
        taken = {place for span in spans for place in range(*span)}
        worded = [marker for marker in worded if not taken.issuperset(range(marker.first, marker.last))]
    return sorted([*found, *worded, *(_signs(scan, starts, ends) if signed else ())], key=itemgetter(0, 1))


def _phrases(scan: Scan) -> list[list[Marker]]:
    """For each phrase, its meanings."""
    resume, phrases, said, openings = 0, [], scan.said, _openings(scan.vocabulary)
    for place in scan.places(SENSES):
        senses = openings.get(said[place : place + 2]) or openings.get(said[place : place + 1])
        if not senses or place < resume or scan.tokens[place].inside:
            continue
        found = {s: one for s in senses if (one := scan.at(s, place)) and _stands(scan, s, one)}
        if not found:
            continue
        last = max(one.last for one in found.values())
        # The "the most" of "the most affordable" gives way.
        sorts = (scan.at(sense, inner) for inner in range(place + 1, last) for sense in SORTS)
        if last > place + 1 and Sense.PLAIN not in found and any(sort and sort.last > last for sort in sorts):
            continue
        resume = last
        options = [
            Marker(place, resume, meaning, _about(scan, one) if one.value else (), MEANINGS[sense][1])
            for sense, one in found.items()
            if one.last == resume and (meaning := MEANINGS[sense][0])
        ]
        if options:
            phrases.append(options)
    return phrases


@cache
def _openings(vocabulary: Vocabulary) -> dict[tuple[str, ...], list[Sense]]:
    """The senses of the phrases that may start with one or two words. Most "the" and "a" start none."""
    starts = {sense: {said[:2] for said, _ in vocabulary.phrases(sense)} for sense in SENSES}
    return {
        said: [sense for sense in SENSES if said in starts[sense] or said[:1] in starts[sense]]
        for said in set().union(*starts.values())
    }


def _stands(scan: Scan, sense: Sense, found: Found) -> bool:
    if sense is Sense.BUT:
        before = range(max(0, found.first - REACH), found.first)
        return scan.attached(found.first) and any(scan.at(Sense.ANY, place) for place in before)
    if found.last - found.first == 1 and is_hangul(scan.said[found.first]):  # not the 안 of 안녕
        return not is_hangul(scan.word(found.last)) or bool(scan.gap(found.last))
    return True


def _about(scan: Scan, found: Found) -> tuple[str, ...]:
    """The header words of the phrase's topics or, for a plain "lowest", of the words around it."""
    topics = [topic for value in found.values for topic in value.split() if topic != ANY_TOPIC]
    near = [*range(found.last, found.last + REACH), *range(max(0, found.first - REACH), found.first)]
    topics = topics or [named.value for place in near if (named := scan.at(Sense.HEADER, place))][:1]
    return _header_words(scan.vocabulary, tuple(topics)) or scan.said[found.last : found.last + 2]


@cache
def _header_words(vocabulary: Vocabulary, topics: tuple[str, ...]) -> tuple[str, ...]:
    """Headers are often in English, whatever the logs are in."""
    phrases = (*vocabulary.phrases(Sense.HEADER), *vocabulary_for("", ENGLISH).phrases(Sense.HEADER))
    return tuple(dict.fromkeys(word for said, topic in phrases if topic in topics for word in said))


def _sided(options: list[Marker], starts: set[int], ends: set[int]) -> Marker:
    """Words such as "at most" and "max" stand before an amount or after it."""
    if len(options) == 1:
        return options[0]
    trails = options[0].first in ends and options[0].last not in starts
    return next((option for option in options if (option.meaning in TRAILING) == trails), options[0])


def _timely(scan: Scan, marker: Marker, amounts: Sequence[Quantity]) -> Marker:
    """As in "latest 5pm" and "Friday latest". But "the latest Friday flight" is a sort."""
    if marker.meaning not in LIMITS or not scan.at(Sense.TIMELY, marker.first):
        return marker
    leading, trailing = LIMITS[marker.meaning]
    start = scan.past(Sense.AT, marker.last)
    times = {one.first for one in amounts if one.kind == "time"}
    if start in times and not any(one.first == start and one.kind == "number" for one in amounts):
        return Marker(marker.first, marker.last, leading)
    follows = any(one.last == marker.first and one.kind != "number" for one in amounts)
    if follows and scan.attached(marker.first) and not scan.attached(marker.last):
        return Marker(marker.first, marker.last, trailing)
    return marker


def _negated(scan: Scan, found: list[Marker]) -> list[Marker]:
    """With "no more than" and "don't want to pay over" as one bound each."""
    merged: list[Marker] = []
    for marker in found:
        before = merged[-1] if merged else marker
        opposite = None
        if before.meaning is Meaning.NOT and marker.strict:
            opposite = LEADING.get(marker.meaning)
        elif marker.meaning is Meaning.NOT and before.strict:
            opposite = TRAILING.get(before.meaning)
        if opposite and _is_bridged(scan, before.last, marker.first):
            merged[-1] = Marker(before.first, marker.last, opposite)
        else:
            merged.append(marker)
    return merged


def _is_bridged(scan: Scan, first: int, last: int) -> bool:
    between = range(first, last)
    return (
        len(between) <= LONGEST_BRIDGE
        and scan.attached(last)
        and all(scan.after(Sense.BRIDGE, place) for place in between)
    )


def _signs(scan: Scan, starts: set[int], ends: set[int]) -> Iterator[Marker]:
    """`<200`, `4+`, `red/blue` and `nut-free`."""
    for place in scan.places((Sense.FREE,)) if "-" in scan.text else ():
        if scan.gap(place) == "-" and (found := scan.after(Sense.FREE, place)):
            yield Marker(place, found.last, Meaning.NOT_THAT)
    for place in starts:
        if sign := SIGN.search(scan.gap(place)):
            meaning, strict = MEANINGS[SIGNS[sign[0]]]
            yield from [Marker(place, place, meaning, strict=strict)] if meaning else ()
    for place in ends:
        if scan.gap(place).startswith("+") or scan.word(place - 1).endswith("+"):
            yield Marker(place, place, Meaning.OR_MORE)
    for place, token in enumerate(scan.tokens) if "/" in scan.text else ():
        if token.gap.strip() == "/" and token.text.isalpha() and scan.word(place - 1).isalpha():
            yield Marker(place, place, Meaning.OR)
