"""Speech acts, verbs of action and everyday concepts, found by their wording in `reading/acts/`.

A name is the same in every language, so an English tool name meets a chat in any of them. A file has a table
for each group, and in it each name's phrases, parted by commas:

- `cancel*` is any word that starts so.
- `cancel~` is each of the file's `forms` and `past` forms, where `~` stands for the stem.
- The phrases after a `|` are past forms.
- The phrases of `none` mean nothing, and hide shorter ones: "credit card" is no refund.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from kbs import text

FILES = files("kbs.reading").joinpath("acts")
LANGUAGES = frozenset(file.name.removesuffix(".toml") for file in FILES.iterdir())
ENGLISH = "en"
GROUPS = {"speech": "", "markers": "", "verbs": "", "concepts": "word:"}  # each with its names' prefix
NOTHING = "none"
ANY = ""  # word
STEM = re.compile(r"([^\s~]+)~")


class Act(NamedTuple):
    """The words `first` to `last`, both included. `past` is true of a verb's past tense or participle."""

    first: int
    last: int
    name: str
    past: bool = False


class Phrase(NamedTuple):
    words: tuple[str, ...]
    group: str
    name: str
    past: bool


def acts(words: Sequence[str], language: str) -> list[Act]:
    """What these normalised tokens say, in the language or in English, in order.

    Within a group the longest phrase wins, though it may have several names. Groups overlap freely.
    """
    found: dict[tuple[int, str], Act] = {}
    taken: dict[str, tuple[int, int]] = {}
    following = [*words[1:], ANY]
    for first, phrases in enumerate(map(_lexicon(language).starting, words)):
        if not phrases:
            continue
        for said, group, name, past in phrases.get(following[first]) or phrases[ANY]:
            last = first + len(said) - 1
            if last > first and (last >= len(words) or not all(map(_fits, said, words[first : last + 1]))):
                continue
            before = taken.get(group)
            if before is None or before[1] < first or before == (first, last):
                taken[group] = first, last
                if name != NOTHING:
                    named = GROUPS[group] + name
                    found.setdefault((first, named), Act(first, last, named, past))
    return list(found.values())


def hedges(words: Sequence[str], language: str) -> list[Act]:
    """The words of a `condition`, a `modal` or a `negation`, under which a verb states no fact."""
    if (listed := _hedges(language)).keys().isdisjoint(words):
        return []
    return [
        Act(first, first + len(said) - 1, name)
        for first, word in enumerate(words)
        if word in listed
        for said, name in listed[word]
        if tuple(words[first : first + len(said)]) == said
    ]


@cache
def _hedges(language: str) -> dict[str, list[tuple[tuple[str, ...], str]]]:
    by_first: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    for name, listed in _file(_code(language)).get("hedges", {}).items():
        for said in map(text.words, _listed(listed)):
            by_first.setdefault(said[0], []).append((said, name))
    return by_first


@cache
def names(group: str) -> frozenset[str]:
    """The names that one of GROUPS can give."""
    return frozenset(GROUPS[group] + name for name in _file(ENGLISH)[group] if name != NOTHING)


def _fits(pattern: str, word: str) -> bool:
    return word == pattern or (pattern[-1] == "*" and word.startswith(pattern[:-1]))


class _Lexicon:
    def __init__(self, language: str) -> None:
        own = [] if language == ENGLISH else list(_phrases(_file(language)))
        spelt = {phrase.words for phrase in own}  # "no" is Portuguese for "in the"
        english = [phrase for phrase in _phrases(_file(ENGLISH)) if phrase.words not in spelt]
        self._by_first: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in dict.fromkeys(own + english):
            self._by_first[phrase.words[0]].append(phrase)
        self._longest = max(map(len, self._by_first))
        self.starting = lru_cache(50_000)(self._starting)

    def _starting(self, word: str) -> dict[str, list[Phrase]]:
        """The phrases that can start with the word, the longest first, by the word that follows it."""
        patterns = [word, *(word[:size] + "*" for size in range(min(len(word), self._longest), 0, -1))]
        phrases = [phrase for pattern in patterns for phrase in self._by_first.get(pattern, ())]
        phrases.sort(key=lambda phrase: -len(phrase.words))
        seconds = [ANY if len(said) < 2 or said[1][-1] == "*" else said[1] for said, *_ in phrases]
        return {
            second: [phrase for phrase, its in zip(phrases, seconds, strict=True) if its in (second, ANY)]
            for second in ({ANY, *seconds} if phrases else ())
        }


@cache
def _lexicon(language: str) -> _Lexicon:
    return _Lexicon(_code(language))


def _code(language: str) -> str:
    code = re.split("[-_]", language)[0].lower()
    return code if code in LANGUAGES else ENGLISH


def _file(language: str) -> dict[str, Any]:
    return tomllib.loads(FILES.joinpath(f"{language}.toml").read_text("utf-8"))


def _phrases(file: Mapping[str, Any]) -> Iterator[Phrase]:
    forms = [(form, key == "past") for key in ("forms", "past") for form in _listed(file[key])]
    for group in GROUPS:
        for name, listed in file[group].items():
            for part, phrases in enumerate(listed.split("|")):
                for phrase in _listed(phrases):
                    for said, past in _inflected(phrase, forms):
                        yield Phrase(_patterns(said), group, name, group == "verbs" and (past or part > 0))


def _listed(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in phrases.split(",") if phrase.strip()]


def _inflected(phrase: str, forms: Sequence[tuple[str, bool]]) -> list[tuple[str, bool]]:
    if not (stem := STEM.search(phrase)):
        return [(phrase, False)]
    return [(phrase.replace(stem[0], form.replace("~", stem[1])), past) for form, past in forms]


def _patterns(phrase: str) -> tuple[str, ...]:
    *opens, rest = map(text.words, phrase.split("*"))
    return (*(word for part in opens for word in (*part[:-1], part[-1] + "*")), *rest)
