"""Identifiers that no cell need hold, known by their likeness to a column's own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from kbs.linking.identifiers import AN_EMAIL, SHORTEST_SERIAL, common, mostly, sampled
from kbs.linking.mentions import Columns, Mention, Place, mention_at, tokens_within
from kbs.linking.phones import DIALLED, LINE, digits_of
from kbs.memo import Memo
from kbs.text import PHONE, Token, narrow, stretches

SHORTEST_MIXED = 5  # characters of a code with few digits, such as a postcode
COUNTRY = 4  # digits at most that a country's code adds to a phone number
EMAIL_SHAPE = "@"
A_PHONE = re.compile(PHONE, re.VERBOSE)
WORD = r"#?[A-Za-z0-9]++(?:[-_][A-Za-z0-9]++)*+"
ZEROS = bytes.maketrans(b"123456789", b"000000000")
CODE = re.compile(rf"(?<![A-Za-z0-9_#])({WORD})(?=( {WORD})?)")
"""A word, and the next one: a postcode has two."""
Candidate = tuple[int, int, tuple[Place, ...]]
"""Characters from a start up to an end, and the columns whose shape they have."""


class ShapeIndex:
    """Of columns that hold identifiers."""

    def __init__(self, columns: Columns) -> None:
        self._columns: dict[str, list[Place]] = defaultdict(list)
        for place, values in columns.items():
            for shape in dict.fromkeys(_column_shapes(sampled(values))):
                self._columns[shape].append(place)
        self._coded = Memo(self._coded_in)

    def lookalikes(self, text: str, tokens: Sequence[Token]) -> Iterator[Mention]:
        narrowed = narrow(text)
        spans = stretches(narrowed) if self._columns else []
        for start, end, places in self._candidates(narrowed, spans) if spans else ():
            if places and (span := tokens_within(tokens, start, end)):
                for place in places:
                    yield mention_at(tokens, *span, *place, text[start:end], "shape")

    def _candidates(self, text: str, spans: list[tuple[int, int]]) -> list[Candidate]:
        emails, phones, codes = [], [], []
        for start, end in spans:
            for found in AN_EMAIL.finditer(text, start, end) if "@" in text else ():
                emails.append((*found.span(), self._places([EMAIL_SHAPE])))
            for found in A_PHONE.finditer(text, start, end) if end - start >= LINE else ():
                phones.append((*found.span(), self._places([_phone_shape(len(digits_of(found[0])))])))
            # A word on either side may be half of a code. Its shape is the same with any digits.
            start, end = text.rfind(" ", 0, max(0, start - 1)) + 1, text.find(" ", end + 1)
            around = text[start : None if end < 0 else end].encode("ascii", "replace").translate(ZEROS)
            for first, last, places in self._coded[around]:
                codes.append((start + first, start + last, places))
        return emails + phones + sorted(set(codes))

    def _coded_in(self, shaped: bytes) -> list[Candidate]:
        found = ((start, end, self._places(shapes)) for start, end, shapes in _codes(shaped.decode()))
        return [one for one in found if one[2]]

    def _places(self, shapes: Sequence[str]) -> tuple[Place, ...]:
        return tuple(dict.fromkeys(place for shape in shapes for place in self._columns.get(shape, ())))


def _codes(text: str) -> Iterator[tuple[int, int, Sequence[str]]]:
    for found in CODE.finditer(text):
        if found[1].isalpha() and (found[2] or " a")[1:].isalpha():
            continue
        if not found[1].isalpha():
            yield *found.span(1), _shapes(found[1])
        pair = found[1] + (found[2] or "")
        if found[2] and not (bare := pair.replace(" ", "")).isalpha() and not bare.isdecimal():
            # "at 12pm" is shaped like a postcode too, but it is not in capitals.
            yield found.start(), found.end(2), _shapes(pair)[: None if pair.isupper() else 1]


def _column_shapes(sample: Sequence[str]) -> Iterator[str]:
    if mostly(map(AN_EMAIL.search, sample)):
        yield EMAIL_SHAPE
        return
    shapes = [_shapes(value) or ("",) for value in sample]
    own = common((shape[0] for shape in shapes), sample)
    if not mostly(shape[0] in own for shape in shapes):
        own = common((shape[-1] for shape in shapes), sample)
    yield from filter(None, own)
    if mostly(map(DIALLED.match, sample)):
        # Unbroken digits are more often an id, unless they start as a phone number does.
        lengths = (str(len(digits_of(value))) for value in sample if not value.isdecimal() or value[0] == "0")
        for length in map(int, common(lengths, sample)):
            yield from map(_phone_shape, range(length - 1, length + COUNTRY))


def _phone_shape(digits: int) -> str:
    return f"+{digits}"


@lru_cache(10_000)
def _shapes(code: str) -> tuple[str, ...]:
    """A code's shape with its own letters, as for `#W123`, and with any, as for `ann_lee_6181`."""
    bare = re.sub(r"\d", "0", re.sub(r"\W", "", code.upper()))
    if bare.count("0") < SHORTEST_SERIAL and (len(bare) < SHORTEST_MIXED or "0" not in bare):
        return ()
    if bare.isdecimal():
        return (bare,) if re.fullmatch(r"#?[\d -]+", code.strip()) else ()
    return re.sub("0{3,}", "000", bare), re.sub("[A-Z]+" if "_" in bare else "[A-Z]", "a", bare)
