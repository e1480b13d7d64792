"""Finding the names of rows in a message. Only plain spellings count, so that a mark can be trusted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count, filterfalse

from annotator.grounding.values import CACHED_TEXTS
from kbs.knowledge import KnowledgeBase
from kbs.text import FILLER, UNSPACED, tokenize, words

UNWORDED = re.compile(rf"[{UNSPACED}]|(?![{UNSPACED}])[^\d ]*+\d[^ ]*+")


class RowNames:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._names: dict[tuple[str, ...], tuple[str, str]] = {}
        self._lengths: dict[str, set[int]] = {}
        for table in kb.tables:
            key = kb.key(table)
            # Numbers and codes are found by their shape.
            for name in filterfalse(UNWORDED.fullmatch, kb.values(table, key) if key else ()):
                said = words(name)
                if any(word.isalpha() and word not in FILLER for word in said):
                    self._names[said] = table, name
                    self._lengths.setdefault(said[0], set()).add(len(said))
        self.find = lru_cache(CACHED_TEXTS)(lambda text: tuple(self._find(text)))

    def _find(self, text: str) -> Iterator[tuple[str, str, str]]:
        """Each name as written, with its table and cell. Of those that overlap, the first and longest."""
        said, done = words(text) if self._names else (), 0
        for first in compress(count(), map(self._lengths.__contains__, said)):
            for length in sorted(self._lengths[said[first]], reverse=True) if first >= done else ():
                if found := self._names.get(said[first : first + length]):
                    tokens = tokenize(text)[first : first + length]
                    written, (table, name) = text[tokens[0].start : tokens[-1].end], found
                    # A row may be named by an everyday word, which is then written without its capital.
                    if name.islower() or not written.islower():
                        done = first + length
                        yield written, table, name
                        break
