"""A language's phrases by sense: the files under `words/`, and then the CLDR."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from kbs.languages import SCRIPTS
from kbs.memo import Memo
from kbs.reading.senses import OF_QUANTITIES, OPENING, Lexeme, Sense
from kbs.text import is_unspaced, words

WORDS = files(__package__).joinpath("words")
ENGLISH = "en"
LATIN = re.compile("[a-z]")
SHORTEST_COMPOUND = 6  # letters
LONGEST_COMPOUND = 80

Phrases = dict[str, list[tuple[tuple[str, ...], tuple[Any, ...]]]]
"""By one of its end words, each phrase with its values. The longest comes first."""


class Vocabulary:
    """The first of `languages` wins where they differ, and sets the habits."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        from kbs.reading import cldr  # Babel is slow to import

        self.decimal_mark, self.date_order = cldr.habits(languages[0])
        self.month_first = self.date_order.index("M") < self.date_order.index("d")
        values: dict[Sense, dict[tuple[str, ...], dict[Any, None]]] = {sense: {} for sense in Sense}
        for language in languages:
            for sense, said, value in _phrases(language):
                values[sense].setdefault(said, {})[value] = None
        self.starting = {sense: _indexed(phrases, 0) for sense, phrases in values.items()}
        self.ending = {sense: _indexed(phrases, -1) for sense, phrases in values.items()}
        self._values = values
        self._joinable = {
            said[0]: (sense, next(iter(found)))
            for sense in (Sense.AND, Sense.AND_HALF, Sense.ARTICLE, Sense.NUMBER, Sense.MULTIPLIER)
            for said, found in values[sense].items()
            if len(said) == 1
        }
        self._heads = tuple(self._joinable)
        phrases = [said for sense in OF_QUANTITIES for said in values[sense]]
        self._alone = {word for said in phrases for word in said if len(said) == 1 or is_unspaced(word)} | {
            "?"
        }
        self._bearing = self._alone.union(*phrases)
        self.pairs = frozenset(pair for said in phrases for pair in pairwise(said))
        self.openers = cache(self._openers)
        self.bears, self.opens = Memo(self._bears), Memo(self._opens)

    def phrases(self, sense: Sense) -> Iterator[tuple[tuple[str, ...], Any]]:
        return ((said, value) for said, found in self._values[sense].items() for value in found)

    def has(self, word: str) -> bool:
        """Whether the word can be part of a quantity, or change how one is read."""
        return word in self._bearing or self.bears[word]

    def _bears(self, word: str) -> bool:
        """Whether it can by itself. Other words can only in one of the `pairs`, as "is" in "one is"."""
        return word in self._alone or word[0].isdecimal() or bool(self.parts(word))

    def _opens(self, word: str) -> bool:
        """Whether a quantity can start with the word."""
        return word[0].isdecimal() or word in self.openers(OPENING) or bool(self.parts(word))

    def _openers(self, senses: tuple[Sense, ...]) -> frozenset[str]:
        """The words that start a phrase of any of the senses."""
        return frozenset(word for sense in senses for word in self.starting[sense])

    def parts(self, word: str) -> tuple[tuple[Sense, Any], ...]:
        """The number words that a compound such as "zweihundertfünfzig" is made of."""
        fits = SHORTEST_COMPOUND <= len(word) <= LONGEST_COMPOUND and word.startswith(self._heads)
        parts = self._split(word) if fits else None
        counts = parts and any(
            sense in (Sense.MULTIPLIER, Sense.AND_HALF) or (value or 0) > 9 for sense, value in parts
        )
        return parts if parts and counts and parts[-1][0] is not Sense.AND else ()

    def _split(self, word: str) -> tuple[tuple[Sense, Any], ...] | None:
        """Into the longest words that leave a rest that splits too."""
        splits: dict[int, tuple[tuple[Sense, Any], ...]] = {len(word): ()}
        for start in reversed(range(len(word))):
            if ends := [end for end in splits if word[start:end] in self._joinable]:
                splits[start] = (self._joinable[word[start : max(ends)]], *splits[max(ends)])
        return splits.get(0)


def vocabulary_for(text: str, language: str) -> Vocabulary:
    """The language's words, with those of the usual language of each other script in the text."""
    if text.isascii():
        return _vocabulary(language, ())
    scripts = [code for code, script in SCRIPTS.items() if script.search(text)]
    return _vocabulary(language, tuple(code for code in scripts if code != "zh" or "ja" not in scripts))


@cache
def languages_with_words() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in WORDS.iterdir() if file.name != "common.toml")


@cache
def _vocabulary(language: str, others: tuple[str, ...]) -> Vocabulary:
    from kbs.reading import cldr

    language = re.split("[-_]", language)[0].lower()
    language = language if language.isalpha() and cldr.is_known(language) else ENGLISH
    own = "".join(said[0] for sense, said, _ in _phrases(language) if sense is Sense.WEEKDAY)
    languages = [language, *(code for code in others if not SCRIPTS[code].search(own))]
    # People who write in another script mix English in, and its words cannot be taken for theirs.
    return _combined((*languages, *([] if LATIN.search(own) else [ENGLISH])))


_combined = cache(Vocabulary)


@cache
def _phrases(language: str) -> list[tuple[Sense, tuple[str, ...], Any]]:
    from kbs.reading import cldr

    own = [(sense, words(phrase), value) for sense, phrase, value in _written(language)]
    ignored = {said for sense, said, _ in own if sense is Sense.IGNORE}
    shared = ((s, words(phrase), v) for s, phrase, v in (*cldr.entries(language), *_written("common")))
    found = [entry for entry in (*own, *(e for e in shared if e[1] not in ignored)) if entry[1]]
    return found + [(Sense.UNIT, said, value) for sense, said, value in found if sense is Sense.CURRENCY]


def _written(name: str) -> Iterator[Lexeme]:
    """A file's key has phrases parted by commas, or a table of such by their value."""
    file = WORDS.joinpath(f"{name}.toml")
    for key, given in tomllib.loads(file.read_text("utf-8") if file.is_file() else "").items():
        table: Iterable[tuple[str, str]] = [("", given)] if isinstance(given, str) else given.items()
        for label, phrases in table:
            value = float(label) if re.fullmatch(r"-?[\d.]+", label) else label or None
            yield from (Lexeme(Sense[key.upper()], phrase, value) for phrase in phrases.split(","))


def _indexed(phrases: dict[tuple[str, ...], dict[Any, None]], end: int) -> Phrases:
    index: Phrases = defaultdict(list)
    for said in sorted(phrases, key=len, reverse=True):
        index[said[end]].append((said, tuple(phrases[said])))
    return dict(index)
