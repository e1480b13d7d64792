"""A message as clauses, each with what it does: asks, promises, denies, or states that something was done."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache, partial
from typing import NamedTuple

from annotator.grounding.values import CACHED_TEXTS
from kbs.acts import LANGUAGES, Act, acts, hedges, names
from kbs.languages import LEAST_COVERED, ONLY_USERS, UNKNOWN, find_language, stop_words
from kbs.text import words

SENTENCE = re.compile(r"(?:[^.!?।。！？؟\n]+|[.!?](?=\w))++[.!?।。！？؟]*")
CLAUSE = re.compile(r"(?:[^,;:，；、—–¿]+|(?<=\d)[,:](?=\d))++")
QUESTION_MARKS = ("?", "？", "؟")
READING = frozenset({"show", "find", "calculate", "play"})
UNREAL = frozenset({"promise", "offer", "failed", "refusal", "condition", "modal", "negation"})
Names = frozenset[str]
NO_NAMES = Names()


class Clause(NamedTuple):
    """`facts` are the acts that no question, condition, promise or denial covers."""

    start: int
    end: int
    sentence: tuple[int, int]
    words: tuple[str, ...]
    acts: tuple[Act, ...]
    facts: tuple[Act, ...]
    asks: bool
    is_plain: bool


class Reading(NamedTuple):
    """`names` are those of all its acts, and `verbs` those of changes not yet made.

    `reports` are the clauses that state a change in the past or say "done". `invited` has the names of the
    acts in those that ask or offer, and is None if there are none.
    """

    clauses: tuple[Clause, ...]
    names: Names
    verbs: Names
    asks: bool
    length: int  # in words
    reports: tuple[Clause, ...]
    invited: Names | None


_clause_of = partial(tuple.__new__, Clause)  # a named tuple's own constructor runs in Python


def language_of(texts: Iterable[str], usual: str) -> str:
    """A desk has the odd dialog in another language than its `usual` one."""
    text = " ".join(texts)
    if usual not in (*ONLY_USERS, UNKNOWN):
        said = text.lower().split() if text.isascii() else words(text)
        if sum(map(_small_words(usual).__contains__, said)) > LEAST_COVERED * len(said):
            return usual
    found = find_language([text], {*LANGUAGES, usual})
    return usual if found == UNKNOWN else found


@cache
def _small_words(language: str) -> frozenset[str]:
    return frozenset(word for word in stop_words(language) if len(word) > 1)


def is_action(act: Act) -> bool:
    return act.name in names("verbs") and act.name not in READING


@lru_cache(CACHED_TEXTS)
def read(text: str, language: str) -> Reading:
    clauses, reports, length, is_question = list[Clause](), list[Clause](), 0, False
    every, changes, invited = NO_NAMES, NO_NAMES, None
    for sentence in SENTENCE.finditer(text):
        span, supposed = sentence.span(), False
        parts, ends_asking = list(CLAUSE.finditer(text, *span)), sentence[0].endswith(QUESTION_MARKS)
        for part in parts:
            said, found, named, verbs, unreal, supposes = _clause(part[0], language)
            asks = ends_asking and (part is parts[-1] or "¿" in text[span[0] : part.start()])
            supposed |= supposes
            limit = 0 if asks or supposed else unreal
            is_plain = limit == len(said)
            facts = found if is_plain else tuple([one for one in found if one.first < limit]) if limit else ()
            clauses.append(_clause_of((*part.span(), span, said, found, facts, asks, is_plain)))
            length += len(said)
            if named:
                every, changes = every | named, changes | verbs
            if asks or "offer" in named:
                invited, is_question = named | (invited or NO_NAMES), is_question or asks
            if facts and any(one.name == "done" or (one.past and is_action(one)) for one in facts):
                reports.append(clauses[-1])
    return Reading(tuple(clauses), every, changes, is_question, length, tuple(reports), invited)


@lru_cache(CACHED_TEXTS)
def _clause(text: str, language: str) -> tuple[tuple[str, ...], tuple[Act, ...], Names, Names, int, bool]:
    """Its words, acts, `names` and `verbs`, the word at which its facts end, and whether it supposes."""
    said = words(text)
    if not (found := sorted(acts(said, language) + hedges(said, language))):
        return said, (), NO_NAMES, NO_NAMES, len(said), False
    named = frozenset([one.name for one in found])
    verbs = frozenset([one.name for one in found if not one.past and is_action(one)])
    unreal = next((one.first for one in found if one.name in UNREAL), len(said))
    supposes = not unreal and any(one.name == "condition" and not one.first for one in found)
    return said, tuple(found), named, verbs, unreal, supposes
