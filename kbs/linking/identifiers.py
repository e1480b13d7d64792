"""Emails, phone numbers and codes that are not spelled as their cells are."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from kbs.cells import items
from kbs.linking.mentions import Cell, CellIndex, Columns, Entries, Mention, Place, mention_at, tokens_within
from kbs.linking.phones import DIALLED, LINE, NO_DIGIT, agreement, line_of
from kbs.memo import Memo
from kbs.reading.amounts import is_currency
from kbs.reading.scan import Scan
from kbs.reading.senses import Sense
from kbs.reading.vocabulary import vocabulary_for
from kbs.text import EMAIL, Token, stretches, words

SAMPLE = 500  # values of a column
LEAST_SHARE = 0.1  # of them, for one prefix or shape
MOST_SHARE = 0.5  # for what a column holds
SHORTEST_SERIAL = 3  # digits
SHORTEST_DICTATED = 5

IDENTIFYING = re.compile(r"\s*+(?=[^\d@]*+[\d@])(?:[!-~]++|(?!.*[A-Za-z]{4})[ -~]{1,20})\s*", re.ASCII)
AN_EMAIL = re.compile(EMAIL)
MAY_ADDRESS = re.compile(r"@|\bat\W+[\w-]+(?:\W+dot\W+|\.)\w", re.IGNORECASE)
AT, DOT = r" at | ?(?:@|[(\[]at[)\]]) ?", r" dot | ?[(\[]dot[)\]] ?"
SPOKEN_EMAIL = re.compile(
    rf"(?<![\w.+-])[\w.+-]++(?:(?:{DOT})[\w+-]++){{0,4}}+(?:{AT})[\w-]++(?:(?:{DOT}|\.)[\w-]++)++",
    re.IGNORECASE | re.ASCII,
)
PREFIXED = re.compile(r"(\D*)(\d+)")
SEGMENTED = re.compile(
    r"(\W?[A-Za-z]+\W?)((?:\d+[-/])*(\d+))(?:(?<=\d{5})[A-Za-z]{1,2})?"
)  # POL-2024-00871, RR123456785GB


def is_identifier(value: str) -> bool:
    """Whether the value is to be matched whole and as it is spelled, or not at all."""
    return IDENTIFYING.fullmatch(value) is not None


def sampled(values: Sequence[str]) -> Sequence[str]:
    return values[:: 1 + len(values) // SAMPLE]


def mostly(tests: Iterable[object]) -> bool:
    passed = list(map(bool, tests))
    return sum(passed) > MOST_SHARE * len(passed)


def common(traits: Iterable[str], sample: Sequence[str]) -> list[str]:
    return [trait for trait, count in Counter(traits).items() if count > max(1, LEAST_SHARE * len(sample))]


class IdentifierIndex:
    """Of columns that hold identifiers."""

    def __init__(self, columns: Columns, language: str) -> None:
        phrases = vocabulary_for("", language).phrases
        named = (*phrases(Sense.NUMBER), *phrases(Sense.SKIPPED_PLACE))
        self._digits = {s[0]: str(int(n or 0)) for s, n in named if len(s) == 1 and (n or 0) in range(10)}
        emails = {p: v for p, v in columns.items() if mostly(map(AN_EMAIL.search, sampled(v)))}
        phones = {
            p: v for p, v in columns.items() if p not in emails and mostly(map(DIALLED.match, sampled(v)))
        }
        self._emails = CellIndex(Entries(p, map(str.lower, map(str.strip, v)), v) for p, v in emails.items())
        self._phones = CellIndex(
            Entries.of(place, [(line, value) for value in values for line in set(map(line_of, items(value)))])
            for place, values in phones.items()
        )
        self._serials = CellIndex(_serials(*column) for column in columns.items())
        self._numeric = Memo[str, bool](lambda word: word[0].isdecimal() or word in self._digits)

    def mentions(self, scan: Scan) -> list[Mention]:
        tokens, said = scan.tokens, scan.said
        may_address = self._emails.filled and ("@" in scan.text or "at" in said)
        found = list(self._addressed(scan)) if may_address else []
        if not (self._serials.filled or self._phones.filled):
            return found
        numeric = list(self._numeric.places(said))
        numerals = [place for place in numeric if said[place][0].isdecimal()]
        if self._phones.filled and sum([len(said[place]) for place in numerals]) >= LINE:
            found += self._phoned(scan)
        for place in numerals:
            if cells := self._numbered(said[place]):
                found += _serial_mentions(tokens, place, cells)
            elif place and len(said[place]) < SHORTEST_SERIAL:
                found += self._unpadded(tokens, place)
        if len(numeric) > 1:
            found += self._dictated(tokens, numeric)
        return found

    def _addressed(self, scan: Scan) -> Iterator[Mention]:
        for found in SPOKEN_EMAIL.finditer(scan.text) if MAY_ADDRESS.search(scan.text) else ():
            address = re.sub(DOT, ".", re.sub(AT, "@", found[0].lower()))
            if span := tokens_within(scan.tokens, *found.span()):
                yield from (
                    mention_at(scan.tokens, *span, *cell, "exact") for cell, _ in self._emails[address]
                )

    def _phoned(self, scan: Scan) -> Iterator[Mention]:
        for stretch in stretches(scan.text):
            for found in DIALLED.finditer(scan.text, *stretch):
                if span := tokens_within(scan.tokens, *found.span()):
                    for number, cell in self._dialled(found[0]):
                        if how := agreement(found[0], number):
                            yield mention_at(scan.tokens, *span, *cell, how)

    def _unpadded(self, tokens: Sequence[Token], place: int) -> Iterator[Mention]:
        """As "inc 71" for INC-0071. One letter, such as "a", is no prefix unless it touches the digits."""
        prefix, token = tokens[place - 1], tokens[place]
        cut = prefix.inside or (place + 1 < len(tokens) and tokens[place + 1].inside)
        joined = token.gap in ("", "-") or (len(prefix.text) > 1 and token.gap in (" ", " #"))
        if joined and not cut and prefix.text.isalpha():
            for cell, _ in self._serials[prefix.text + token.text]:
                yield mention_at(tokens, place - 1, place + 1, *cell, "inflected")

    def _dictated(self, tokens: Sequence[Token], numeric: list[int]) -> Iterator[Mention]:
        """Digits in groups, or one by one: "51 650", "five one six five oh"."""
        runs: list[list[int]] = []
        for place in numeric:
            token = tokens[place]
            if (token.text.isdecimal() or token.text in self._digits) and not token.inside:
                goes_on = runs and runs[-1][-1] == place - 1 and token.gap in ("", " ", "-")
                runs += [] if goes_on else [[]]
                runs[-1].append(place)
        for run in (run for run in runs if len(run) > 1):
            digits = "".join(self._digits.get(tokens[place].text, tokens[place].text) for place in run)
            if len(digits) >= SHORTEST_DICTATED:
                dialled = self._dialled(digits)
                cells = [cell for number, cell in dialled if agreement(digits, number) == "exact"]
                for cell in (*self._numbered(digits), *cells):
                    yield mention_at(tokens, run[0], run[-1] + 1, *cell, "inflected")

    def _dialled(self, said: str) -> list[tuple[str, Cell]]:
        """The numbers that end as this one does, with their cells."""
        line = line_of(said)
        numbers = [(one, cell) for cell, _ in self._phones[line] for one in items(cell[2])]
        return [(one, cell) for one, cell in numbers if one == cell[2] or line_of(one) == line]

    def _numbered(self, digits: str) -> list[Cell]:
        return [cell for cell, _ in self._serials[digits.lstrip("0")]]


def _serials(place: Place, values: Sequence[str]) -> Entries:
    """Codes by their digits, without their prefix. Too few digits to stand alone keep it."""
    sample = sampled(values)
    prefixes = common((code[1] for code in map(_serial, sample) if code), sample)
    keys, coded = [], []
    for value in values if prefixes else ():
        prefix = value.rstrip(string.digits)
        if prefix in prefixes and len(serial := value[len(prefix) :].lstrip("0")) >= SHORTEST_SERIAL:
            keys.append(serial)  # as nearly all are
            coded.append(value)
        elif (code := _serial(value)) and code[1] in prefixes:
            for serial in dict.fromkeys(NO_DIGIT.sub("", part).lstrip("0") for part in code.groups()[1:]):
                letters = "" if len(serial) >= SHORTEST_SERIAL else "".join(words(code[1]))
                if len(serial) >= SHORTEST_SERIAL or (letters and code.re is PREFIXED):
                    keys.append(letters + serial)
                    coded.append(value)
    return Entries(place, keys, coded)


def _serial(value: str) -> re.Match[str] | None:
    return PREFIXED.fullmatch(value) or SEGMENTED.fullmatch(value)


def _serial_mentions(tokens: Sequence[Token], place: int, cells: list[Cell]) -> Iterator[Mention]:
    """A code without its prefix or its padding, or with a prefix that its cell lacks."""
    token = tokens[place]
    if is_currency(token.gap[-1:]) or (place + 1 < len(tokens) and tokens[place + 1].inside):
        return
    prefix = tokens[place - 1] if token.inside else None
    if prefix and (prefix.inside or "_" in token.gap or not prefix.text.isalpha()):
        return
    for cell in cells:
        if not prefix or cell[2].lstrip("#").isdecimal() or words(cell[2])[0] == prefix.text:
            yield mention_at(tokens, place - bool(prefix), place + 1, *cell, "inflected")
