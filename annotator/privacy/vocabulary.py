"""What the words of a header, or those around a value, say. The terms are in `words.toml`."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from annotator.privacy.tokens import key, keys, openings_of
from kbs.text import is_unspaced, spaced

LONGEST_TERM = 8  # tokens
SHORTEST_INSIDE = 8  # letters of a term that is not found inside another word by chance
MAY_BE_INSIDE = ("password", "token", "official", "birth", "family", "given", "phone", "address", "person")


@cache
def terms() -> dict[str, frozenset[str]]:
    """The keys of each topic's terms."""
    listed = tomllib.loads(files("annotator.privacy").joinpath("words.toml").read_text("utf-8"))
    return {topic: frozenset(map(key, text.split(","))) for topic, text in listed.items()}


@cache
def street_words() -> frozenset[str]:
    return terms()["street_after"] | terms()["street_before"]


@cache
def _topics() -> dict[str, frozenset[str]]:
    every = {term for some in terms().values() for term in some}
    return {term: frozenset(topic for topic, some in terms().items() if term in some) for term in every}


@cache
def openings() -> frozenset[str]:
    """For `phrases`."""
    return frozenset(start for term in _topics() for start in openings_of(term))


def topics_of(term: str) -> frozenset[str]:
    return _topics().get(term, frozenset())


@lru_cache(10_000)
def header_topics(header: str) -> frozenset[str]:
    """The topics of every term in a column's or a key's name."""
    said = keys(spaced(re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])", " ", header[:200])))
    runs = {"".join(said[at : at + n]) for at in range(len(said)) for n in range(1, LONGEST_TERM + 1)}
    whole = "".join(said)
    inside = {
        topic
        for topic in MAY_BE_INSIDE
        for term in terms()[topic]
        if (len(term) >= SHORTEST_INSIDE or is_unspaced(term)) and term in whole
    }
    return frozenset(inside.union(*map(topics_of, runs)))
