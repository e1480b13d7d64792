"""Where messages say the words of a column's or a table's name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from kbs.knowledge import KnowledgeBase
from kbs.memo import Memo
from kbs.text import header_words, is_unspaced

Place = tuple[str, str]
"""A table and a column. The table's own name is the column `TABLE`."""
TABLE = ""
STEM = 5  # letters: enough to match "priced" with "pricerange" in most languages, with no stemmer
SHORTEST_STEM = 3


def _stem(header: str) -> str:
    return header.removesuffix("s")[:STEM] if len(header) > SHORTEST_STEM else header


def _alike(word: str, header: str) -> bool:
    stem = _stem(header)
    if word == header or (len(stem) >= SHORTEST_STEM and word.startswith(stem)):
        return True
    return len(stem) == STEM and (stem in word or (len(word) >= STEM and header.endswith(word)))


class Headers:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.words = {
            (table, column): header_words(column or table)
            for table, columns in kb.profiles.items()
            for column in (TABLE, *columns)
        }
        # A word typed as two, or two characters of an unspaced name: one alone is too little.
        self._pairs: dict[str, list[Place]] = defaultdict(list)
        for place, said in self.words.items():
            unspaced = (a + b for a, b in pairwise(said) if is_unspaced(a))
            for pair in dict.fromkeys((*said, *unspaced)):
                self._pairs[pair].append(place)
        self._halves = {pair[:cut] for pair in self._pairs for cut in range(1, len(pair))}
        names = {word for said in self.words.values() for word in said}
        self._stems = re.compile("|".join(re.escape(_stem(name)) for name in names))
        self._ends = {name[cut:] for name in names for cut in range(len(name))}
        self._telling = Memo[str, bool](lambda word: word in self._halves or bool(self._like(word)))
        self.like = Memo(self._like).__getitem__

    def _like(self, word: str) -> list[Place]:
        if word not in self._ends and not self._stems.search(word):
            return []
        if is_unspaced(word):
            return [place for place, said in self.words.items() if said == (word,)]
        return [place for place, said in self.words.items() if any(_alike(word, one) for one in said)]

    def said(self, words: Sequence[str]) -> dict[Place, list[int]]:
        """The tokens at which each name is said."""
        found: dict[Place, list[int]] = {}
        for at in self._telling.places(words):
            word = words[at]
            for place in self.like(word):
                found.setdefault(place, []).append(at)
            for place in self._pairs.get(word + words[at + 1], ()) if at + 1 < len(words) else ():
                found.setdefault(place, []).extend((at, at + 1))
        return found
