"""The tables' words that a word in a message may stand for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kbs.linking.mentions import FUZZY, INFLECTED
from kbs.multimap import Multimap
from kbs.reading.senses import Sense
from kbs.reading.vocabulary import vocabulary_for
from kbs.text import stem

SHORTEST_STEM = 3
SHORTEST_ROOT = 5  # letters, of two words with different endings
LONGEST_ENDING = 3
SHORTEST_MISSPELT = 5  # letters
TWO_SLIPS = 8  # letters, from which a word may have two
SHORTEST_MEMBER = 4  # letters, of a compound
LONGEST_WORD = 40
MOST_FORMS = 3
FEW_CHOICES = 100  # are compared sooner than they are sifted
LETTER_BITS = 64


class Speller:
    """Words are sorted by first letter and length, so a search reads a sliver of a large vocabulary."""

    def __init__(self, vocabulary: Iterable[str], language: str, compounds: bool = False) -> None:
        """With `compounds`, a word may be the start of a longer one: "southside"."""
        self._language, self._compounds = language, compounds
        phrases = vocabulary_for("", language).phrases
        self._plurals = [(said[0], one) for said, one in phrases(Sense.PLURAL)]
        spellings = {said[0]: other for said, other in phrases(Sense.SPELLING)}
        self._spellings = spellings | {other: one for one, other in spellings.items()}
        self._known = {word for word in vocabulary if len(word) >= SHORTEST_STEM and not word[0].isdecimal()}
        self._words = sorted(sorted(self._known), key=_shelf)
        sizes = Counter(map(_shelf, self._words))
        self._shelves = dict(zip(sizes, pairwise(accumulate(sizes.values(), initial=0)), strict=True))
        self._letters = _letters(self._words)
        self._stems = Multimap(stem(word, language) for word in self._words)

    def near(self, word: str) -> list[tuple[str, int]]:
        """Other words that it may be, each with its closeness."""
        if not (self._known and SHORTEST_STEM <= len(word) <= LONGEST_WORD) or word[0].isdecimal():
            return []
        # Cutting an ending finds what a stemmer does not ("northern"), and serves where there is none.
        cuts = range(1, 1 + min(LONGEST_ENDING, max(1, len(word) - SHORTEST_STEM - 1)))
        cut = [
            word[:-n]
            for n in cuts
            if word[:-n] in self._known and (len(word) > SHORTEST_STEM + 1 or word[-1] == "s")
        ]
        kin = [other for other in self._with_stem(stem(word, self._language)) if other != word]
        # Both may have an ending: "central" and "centre".
        for root in [word[:-n] for n in cuts[1:] if len(word) - n >= SHORTEST_ROOT]:
            kin += self._with_stem(root)
        odd = [word.removesuffix(ending) + one for ending, one in self._plurals if word.endswith(ending)]
        kin += [other for other in (*odd, self._spellings.get(word, "")) if other in self._known]
        if found := list(dict.fromkeys([*kin, *cut[:1]]))[:MOST_FORMS]:
            return [(other, INFLECTED) for other in found]
        if len(word) < SHORTEST_MISSPELT or word in self._known:
            return []
        slips = 1 if len(word) < TWO_SLIPS else 2
        choices = self._choices(word, slips)
        close = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=2)
        found = [other for other, distance, _ in close if distance == close[0][1]]
        starts = (
            range(len(word) - SHORTEST_MEMBER, SHORTEST_MEMBER - 1, -1)
            if self._compounds and not found
            else ()
        )
        return [
            (other, FUZZY) for other in found or [word[:n] for n in starts if word[:n] in self._known][:1]
        ]

    def _with_stem(self, root: str) -> list[str]:
        return sorted(map(self._words.__getitem__, places)) if (places := self._stems[root]) else []

    def _choices(self, word: str, slips: int) -> list[str]:
        """The words that so many slips could make of it, by their length and by the letters in them."""
        lengths = range(len(word) - slips, len(word) + slips + 1)
        shelves = [shelf for length in lengths if (shelf := self._shelves.get((word[0], length)))]
        start, stop = (shelves[0][0], shelves[-1][1]) if shelves else (0, 0)
        if stop - start <= FEW_CHOICES:
            return self._words[start:stop]
        # A slip takes away one letter at most, and brings in one.
        own, others = np.uint64(sum({1 << ord(one) % LETTER_BITS for one in word})), self._letters[start:stop]
        shared = np.bitwise_count(others & own)
        fits = np.maximum(np.bitwise_count(others), np.bitwise_count(own)) <= shared + slips
        return [self._words[start + place] for place in fits.nonzero()[0].tolist()]


def _shelf(word: str) -> tuple[str, int]:
    return word[0], len(word)


def _letters(said: Sequence[str]) -> NDArray[np.uint64]:
    """The set of each word's letters, as bits."""
    points = np.frombuffer("".join(said).encode("utf-32-le"), np.uint32).astype(np.uint64)
    starts = np.cumsum([0, *map(len, said)])[:-1]
    sets: NDArray[np.uint64] = np.bitwise_or.reduceat(np.uint64(1) << points % LETTER_BITS, starts)
    return sets
