"""Identifiers known by one end: a number "ending 4417", and a postcode's first half."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain

from kbs.acts import acts
from kbs.linking.mentions import Cell, CellIndex, Columns, Entries, Mention, mention_at, tokens_within
from kbs.reading.scan import Scan, scan_of
from kbs.reading.senses import Sense
from kbs.reading.vocabulary import ENGLISH, vocabulary_for
from kbs.text import Token, header_words, stretches, text_of, tokenize

SHORTEST, LONGEST = 3, 6  # digits of an ending
MOST_SHARERS = 12  # cells of a column; an ending of more stands for none of them
MOST_NEIGHBOURS = 50  # and the same of an area
BEFORE, AFTER = 6, 3  # tokens between the digits and the words that call them an ending
MASK = re.compile(r"(?:[*•·]{3}|\s\.{3}|\s…)[ -]?$")
MAY_MASK = re.compile(r"[*•·…]|\.\.\.|xxx|XXX|Xxx")
CROSSES = re.compile(r"x{3,}")
HALVES = re.compile(r"([A-Za-z\d]{2,5})(?:[ -][A-Za-z\d]{2,4}|(?<=[A-Za-z\d]{2})\d[A-Za-z]{2})")
WORD = re.compile(r"[A-Za-z\d]+")
Fragment = tuple[int, int, list[Cell]]
"""Tokens from a first up to a last, and the cells that they may be an end of."""


class FragmentIndex:
    """Of columns that hold identifiers."""

    def __init__(self, columns: Columns, language: str) -> None:
        self._columns, self._language = columns, language
        self._cues = vocabulary_for("", language).openers((Sense.ENDING,))
        self._areas = CellIndex(
            Entries.of(place, [(h[1].lower(), v) for v in values if (h := HALVES.fullmatch(v.strip()))])
            for place, values in columns.items()
            if any(act.name == "word:postcode" for act in acts(header_words(place[1]), language))
        )
        self._holds_endings = cache(self._names_endings)

    def mentions(self, scan: Scan, whole: Sequence[Mention]) -> Iterator[Mention]:
        """Words that are a `whole` cell, or within one, are no fragment of a cell of that table."""
        if not (self._columns and stretches(scan.text)):
            return
        may_end = not self._cues.isdisjoint(scan.said) or MAY_MASK.search(scan.text)
        endings: Iterable[Fragment] = self._endings(scan.tokens) if may_end else ()
        for first, last, cells in chain(endings, self._halves(scan) if self._areas.filled else ()):
            read = [m for m in whole if m.how in ("exact", "number") and m.first <= first < m.last]
            if not any(self._holds_endings(m.column) for m in read):
                others = [cell for cell in cells if all(m.table != cell[0] for m in read)]
                yield from (mention_at(scan.tokens, first, last, *cell, "partial") for cell in others)

    def _names_endings(self, column: str) -> bool:
        """As `last_four` and `card_last4` do."""
        header = " ".join(header_words(column))
        scans = (scan_of(header, tokenize(header), language) for language in (ENGLISH, self._language))
        return any(scan.at(Sense.ENDING, at) for scan in scans for at in range(len(scan.said)))

    def _endings(self, tokens: Sequence[Token]) -> Iterator[Fragment]:
        for at, token in [pair for pair in enumerate(tokens) if pair[1].text.isdecimal()]:
            if SHORTEST <= len(token.text) <= LONGEST and self._ends(tokens, at):
                near = self._by_ending[token.text[-SHORTEST:]]
                cells = [cell for cell, _ in near if _bare(cell[2]).endswith(token.text)]
                yield at, at + 1, _few(cells, MOST_SHARERS)

    def _ends(self, tokens: Sequence[Token], at: int) -> bool:
        if MASK.search(tokens[at].gap) or (at and CROSSES.fullmatch(tokens[at - 1].text)):
            return True
        near = tokens[max(0, at - BEFORE) : at + AFTER + 1]
        if tokens[at].inside or self._cues.isdisjoint([token.text for token in near]):
            return False
        scan = scan_of(text_of(near), near, self._language)
        return any(scan.at(Sense.ENDING, place) for place in range(len(near)))

    def _halves(self, scan: Scan) -> Iterator[Fragment]:
        for stretch in stretches(scan.text):
            for word in WORD.finditer(scan.text, *stretch):
                cells = [] if word[0].isalpha() else [cell for cell, _ in self._areas[word[0].lower()]]
                if cells and (span := tokens_within(scan.tokens, *word.span())):
                    yield *span, _few(cells, MOST_NEIGHBOURS)

    @cached_property
    def _by_ending(self) -> CellIndex:
        """Made on first use, as few desks need it."""
        return CellIndex(
            Entries(place, (_bare(value)[-SHORTEST:] for value in values), values)
            for place, values in self._columns.items()
        )


def _bare(value: str) -> str:
    return value.replace(" ", "").replace("-", "")


def _few(cells: list[Cell], most: int) -> list[Cell]:
    counts = Counter(cell[:2] for cell in cells)
    return [cell for cell in cells if counts[cell[:2]] <= most]
