"""The shorter ways to say a value: a surname, a brand, the name before a bracket, initials."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from kbs.text import FILLER, header_words, is_unspaced, words

SHORTEST = 4  # letters; one fewer in a column of few values
SHORTEST_UNSPACED = 2  # characters
TELLING_UNSPACED = 4  # characters; a shorter part must be half of its value
CLIPPED = (3, 4)  # letters left of a last word: "San Fran"
MOST_INITIALS = 4
MOST_WORDS = 4  # of a value that any one of them may stand for
CODE = 3  # letters, as of an airport
BRACKET = re.compile(r"[(（\[【].*")


def parts(value: str, said: tuple[str, ...], few: bool, stop_words: frozenset[str]) -> set[str]:
    """Keys for the beginnings and ends of a value. Among `few` values, for each of its words too."""
    if is_unspaced(said[0]) or is_unspaced(said[-1]):
        return {key for key in _unspaced_parts(value, said, few) if key not in stop_words}
    body = said[1:] if said[0] in FILLER else said
    spans = [body] if body != said else []
    for cut in range(1, len(body)):
        spans += body[:cut], body[cut:]
    if few and len(body) <= MOST_WORDS:
        spans += [(word,) for word in body]
    if few and len(body) == 2:
        spans += [(body[0], body[1][:kept]) for kept in CLIPPED if len(body[1]) > kept + 1]
    return {
        key
        for span in spans
        if span[0] not in FILLER and span[-1] not in FILLER
        if len(key := "".join(span)) >= SHORTEST - few and not key.isdecimal()
        if (few and len(key) >= SHORTEST and len(body) == 2) or not stop_words.issuperset(span)
    }


def _unspaced_parts(value: str, said: tuple[str, ...], few: bool) -> Iterator[str]:
    name = words(BRACKET.sub("", value)) or said
    breaks = {len(name), *accumulate(len(words(word)) for word in value.split()[:-1])}
    key, telling = "".join(said), min(TELLING_UNSPACED, len(name) / 2)
    yield from (word for word in said if few and word.isascii() and word.isalpha() and len(word) >= SHORTEST)
    for cut, place in enumerate(accumulate(map(len, said[:-1])), 1):
        for part, size in ((key[:place], cut), (key[place:], len(said) - cut)):
            if (few or cut in breaks or size >= telling) and size >= SHORTEST_UNSPACED:
                yield from [] if part[0].isdecimal() else [part]


def shared_ends(names: Iterable[tuple[str, ...]], most: int) -> set[str]:
    """Short beginnings and ends that over `most` names have, as the names of hotels have 酒店."""
    ends = Counter(
        "".join(end)
        for said in names
        if len(said) > SHORTEST_UNSPACED and is_unspaced(said[-1])
        for size in range(SHORTEST_UNSPACED, min(len(said), TELLING_UNSPACED))
        for end in (said[:size], said[-size:])
    )
    return {end for end, count in ends.items() if count > most}


def header_keys(header: str) -> set[str]:
    """A header and its words. Those of an unspaced script are most often two characters."""
    said = header_words(header)
    return {"".join(said), *said, *map("".join, pairwise(said))}


def initials(value: str, said: tuple[str, ...]) -> set[str]:
    """Of all its words and, for NY as well as NYC, of all but the last.

    Also the first letters of a name that is one word, as ATL, and the letters that end one, as D.C.
    """
    named = [word for word in said if word not in FILLER]
    if len(named) > MOST_INITIALS or not all(word.isalpha() and not is_unspaced(word) for word in named):
        return set()
    if len(named) <= 1:
        return {word[:CODE] for word in named if len(word) > 2 * CODE and value.istitle()}
    letters = "".join(word[0] for word in named)
    own = "".join(word for word in named[1:] if len(word) == 1)
    return {key for key in (letters, letters[:-1], own) if len(key) > 1}
