"""Runs of letters and of digits, by which a value is known however it is spaced, cased or accented."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from annotator.grounding.values import squashed
from kbs.text import LETTERS, UNSPACED, words

TOKEN = re.compile(rf"\d+|[{UNSPACED}]|{LETTERS}")
ASCII_TOKEN = re.compile("[0-9]+|[a-z]+")  # the same in lower case, and found much sooner
LONGEST_GAP = 3  # characters between two tokens of one value
MOST_TOKENS = 40  # of one value
OPENING = 8


class Token(NamedTuple):
    key: str
    start: int
    end: int


_token = partial(tuple.__new__, Token)


@lru_cache(200_000)
def _key(typed: str) -> str:
    return typed.lower() if typed.isascii() else "".join(words(unicodedata.normalize("NFKC", typed))) or typed


def tokens(text: str) -> list[Token]:
    if text.isascii():
        return [_token((found[0], *found.span())) for found in ASCII_TOKEN.finditer(text.lower())]
    return [Token(_key(found[0]), *found.span()) for found in TOKEN.finditer(text)]


def keys(text: str) -> list[str]:
    return ASCII_TOKEN.findall(text.lower()) if text.isascii() else list(map(_key, TOKEN.findall(text)))


def key(text: str) -> str:
    """What every spelling of a value shares."""
    return squashed(text) if text.isascii() else "".join(keys(text))


def openings_of(known: str) -> list[str]:
    return [known[:length] for length in range(1, OPENING + 1)]


def phrases(said: Sequence[Token], openings: Container[str]) -> Iterator[tuple[int, int, str]]:
    """The first token, the last and the key of each run that opens as some known value does."""
    for first in [place for place, token in enumerate(said) if token.key[:OPENING] in openings]:
        joined = said[first].key
        yield first, first, joined
        for last in range(first + 1, min(len(said), first + MOST_TOKENS)):
            joined += said[last].key
            if said[last].start - said[last - 1].end > LONGEST_GAP or joined[:OPENING] not in openings:
                break
            yield first, last, joined


def cased_like(typed: str, word: str) -> str:
    if typed.islower():
        return word.lower()
    return word.upper() if typed.isupper() and len(typed) > 1 else word[:1].upper() + word[1:]
