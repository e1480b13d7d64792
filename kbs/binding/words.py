"""Names and descriptions as words that can be compared, whatever their style and language."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise, permutations, takewhile
from typing import cast

from rapidfuzz.distance import LCSseq, Prefix

from kbs.query import Op
from kbs.text import is_unspaced, words

Words = tuple[str, ...]

LABEL = "id"  # stands for every word that marks an identifier
SAME, INFLECTED, SHORTENED, NEAR = 1.0, 0.9, 0.7, 0.65
LONGEST_PHRASE = 6  # tokens
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
JOINED_LABEL = re.compile(r"(\w{4,}?)(?<![aeiou])(id|nr|nummer)|(\w{4,})(nummer|code)")
ENDING = re.compile(r"e?[sdn]?|ing|ies|y|[aoi]s?|e[nr]|l?ed|ung(en)?|ure|[аыиовея]{1,2}|l[ae]r")
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?](?:\s|$)|[。\n]")


def split(text: str) -> Words:
    """`getUserIDs`, `get.user_ids` and "get user IDs" give the same words."""
    return words(HUMP.sub(" ", text.replace("'", " ").replace("-", " ")))


def _listed(entries: str) -> list[Words]:
    return [split(entry) for entry in entries.split(",")]


_DATA = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
_SENSES = {sense: frozenset(_listed(entries)) for sense, entries in _DATA["sense"].items()}
_OPERATORS = {said: cast(Op, op) for op, entries in _DATA["operator"].items() for said in _listed(entries)}
_SAME = {said: word for word, entries in _DATA["same"].items() for said in _listed(entries)}
_SAME |= {(word,): word for word in _DATA["same"]}
_SAME |= dict.fromkeys(_SENSES["label"], LABEL)
_NEAR = {(a, b) for group in _DATA["near"]["groups"] for (a,), (b,) in permutations(_listed(group), 2)}
_PHRASES = {*_SAME, *_OPERATORS}.union(*_SENSES.values())


@lru_cache(20_000)
def phrases(text: str) -> tuple[Words, ...]:
    """The text's words, with those of a listed phrase kept together."""
    return tuple(_grouped(split(text)))


def _grouped(said: Words) -> Iterator[Words]:
    start = 0
    while start < len(said):
        spans = (said[start : start + size] for size in range(LONGEST_PHRASE, 0, -1))
        phrase = next((span for span in spans if span in _PHRASES), said[start : start + 1])
        start += len(phrase)
        if phrase not in _PHRASES and (joined := JOINED_LABEL.fullmatch(phrase[0])):
            yield from ((part,) for part in joined.groups() if part)
        else:
            yield phrase


def listed_terms(sense: str) -> Words:
    return terms_of(sorted(_SENSES[sense]))


def means(phrase: Words, *senses: str) -> bool:
    return any(phrase in _SENSES[sense] for sense in senses)


def says(text: str, *senses: str) -> bool:
    """Whether some word of the text has one of the senses."""
    return any(means(phrase, *senses) for phrase in phrases(text))


@lru_cache(20_000)
def is_only(text: str, *senses: str) -> bool:
    """Whether the whole text is a word or phrase with one of the senses."""
    return means(split(text), *senses)


def operator(phrase: Words) -> Op | None:
    return _OPERATORS.get(phrase)


def named_operator(name: str) -> Op | None:
    """Of a member of an operator object: `$lte`, `is_at_most`, `<=`."""
    if name in _DATA["operator"]:
        return cast(Op, name)
    said = split(name)
    return operator(said) or (operator(said[1:]) if means(said[:1], "filler") else None)


def terms_of(said: Iterable[Words]) -> Words:
    """The telling words, each in its usual spelling."""
    said = list(said)
    found: list[str] = []
    for place, phrase in enumerate(said):
        usual = next(filter(None, (_SAME.get((*phrase[:-1], form)) for form in _forms(phrase[-1]))), None)
        if usual == LABEL and said[place + 1 : place + 2] == [("of",)]:
            continue  # a number of things is no identifier
        if usual:
            found.append(usual)
        elif not means(phrase, "filler") or len(said) == 1:
            found.extend(map(_singular, phrase))
    return tuple(dict.fromkeys(found))


@lru_cache(20_000)
def terms(text: str) -> Words:
    return terms_of(phrases(text))


def _forms(word: str) -> Iterator[str]:
    """As it is, and as the singular that it may be the plural of: `auftraege` of `auftrag`."""
    yield from (word, _singular(word))
    for ending in ("e", "n", "en", "es", "s") if len(word) > 5 else ():
        if word.endswith(ending):
            yield from (stem := word.removesuffix(ending), re.sub(r"(?<=[aou])e", "", stem))


def _singular(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?<![sui])s$", "", re.sub(r"(?<=\w{3})ies?$", "y", word))


def is_plural(name: str) -> bool:
    """Whether what a tool's name says that it gives ends in a plural."""
    said = takewhile(lambda phrase: not means(phrase, "preposition"), phrases(name))
    nouns = [phrase[-1] for phrase in said if not means(phrase, "read", "maybe_read", "read_noun")]
    return bool(nouns) and _singular(nouns[-1]) != nouns[-1] and nouns[-1].endswith("s")


def first_sentence(text: str) -> str:
    return SENTENCE_END.split(text.strip(), 1)[0]


def likeness(one: str, other: str) -> float:
    """How surely two terms mean the same, from 0 to 1."""
    if one == other:
        return SAME
    if (one, other) in _NEAR:
        return NEAR
    return _spelled_alike(one, other) if one[:1] == other[:1] else 0


@lru_cache(200_000)
def _spelled_alike(one: str, other: str) -> float:
    short, long = sorted((one, other), key=len)
    if len(short) < 3 or is_unspaced(short) or not (short + long).isalpha():
        return 0
    shared = Prefix.similarity(short, long)
    if shared >= 4 and ENDING.fullmatch(short[shared:]) and ENDING.fullmatch(long[shared:]):
        return INFLECTED
    return SHORTENED if _abbreviates(short, long) else 0


def _abbreviates(short: str, long: str) -> bool:
    """As `dest` and `appt` do. A whole word, such as `car`, is seldom short for one little longer."""
    if long.startswith(short):
        return len(long) >= 2 * len(short) + (len(short) == 3)
    return not re.search("[aeiou]", short[1:]) and LCSseq.similarity(short, long) == len(short)


def best_likeness(term: str, others: Sequence[str]) -> float:
    """To any of the others, or to two of them written as one word."""
    if any(term == first + second for first, second in pairwise(others)):
        return SAME
    joined = any(len(term) > 3 and other != term and _is_part(term, other) for other in others)
    return max([SHORTENED * joined, *(likeness(term, other) for other in others)])


def _is_part(term: str, compound: str) -> bool:
    return len(compound) >= len(term) + 4 and (compound.startswith(term) or compound.endswith(term))


def coverage(wanted: Sequence[str], said: Sequence[str]) -> float:
    """The share of the wanted terms that are said."""
    if len(wanted) > 1 and "".join(wanted) in said:
        return SAME
    return sum(best_likeness(term, said) for term in wanted) / len(wanted) if wanted else 0
