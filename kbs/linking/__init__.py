"""Finds the tables' values in text, through indexes: cost follows the text, not the rows."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from kbs.cells import ORDERED
from kbs.knowledge import KnowledgeBase
from kbs.linking.amounts import AmountIndex
from kbs.linking.fragments import FragmentIndex
from kbs.linking.identifiers import IdentifierIndex, is_identifier, mostly, sampled
from kbs.linking.mentions import CLOSENESS, Mention, mention_at
from kbs.linking.names import NameIndex
from kbs.linking.people import PeopleIndex
from kbs.linking.shapes import ShapeIndex
from kbs.linking.worded import WordedIndex
from kbs.packed import packed
from kbs.quantities import Quantity, scan_quantities
from kbs.reading.scan import Scan, scan_of
from kbs.text import Token, text_of, tokenize

__all__ = ["CLOSENESS", "Linker", "Mention", "mention_at"]

AN_OBJECT = re.compile(r'\s*\{\s*"')


class Linker:
    def __init__(self, kb: KnowledgeBase, language: str = "en") -> None:
        self.kb, self.language = kb, language
        kinds = {(t, c.name): c.kind for t, columns in kb.profiles.items() for c in columns.values()}
        # The commas of a JSON object part no values that anybody says.
        texts = {
            place: _values(kb, *place)
            for place, kind in kinds.items()
            if kind in ("text", "list") and not mostly(map(AN_OBJECT.match, sampled(kb.index(*place).values)))
        }
        self._names = NameIndex(texts, {name for place in kinds for name in place}, language)
        codes = {p: values for p, values in texts.items() if mostly(map(is_identifier, sampled(values)))}
        self._identifiers, self._shapes = IdentifierIndex(codes, language), ShapeIndex(codes)
        self._fragments, self._people = FragmentIndex(codes, language), PeopleIndex(texts, language)
        self._worded = WordedIndex(texts, language)
        self._amounts = AmountIndex(
            {p: kb.index(*p) for p, kind in kinds.items() if kind in ORDERED}, language
        )

    def link(self, text: str, today: date | None = None) -> list[Mention]:
        """Every cell that the text may mention. Mentions can overlap."""
        scan = scan_of(text, tokenize(text), self.language, today)
        return self.scan_mentions(scan, scan_quantities(scan))

    def mentions(self, tokens: Sequence[Token], amounts: Sequence[Quantity]) -> list[Mention]:
        return self.scan_mentions(scan_of(text_of(tokens), tokens, self.language), amounts)

    def scan_mentions(self, scan: Scan, amounts: Sequence[Quantity]) -> list[Mention]:
        found, sized = self._names.mentions(scan), self._amounts.mentions(scan, amounts)
        others = self._identifiers.mentions(scan)
        others += self._worded.mentions(scan.tokens, amounts) if amounts else ()
        others += self._people.mentions(scan)
        others += self._fragments.mentions(scan, found + others + sized)
        return (_merged(found, others) if others else found) + sized

    def bounds(self, tokens: Sequence[Token], amounts: Sequence[Quantity]) -> Iterator[Mention]:
        """Quantities of a size that could bound a column, in its unit, whether or not a cell holds them."""
        return iter(self._amounts.bounds(tokens, amounts))

    def lookalikes(self, text: str, tokens: Sequence[Token]) -> Iterator[Mention]:
        """Identifiers with the shape of a column's own, as typed, whether or not a cell holds them."""
        return self._shapes.lookalikes(text, tokens)


def _values(kb: KnowledgeBase, table: str, column: str) -> Sequence[str]:
    """With no copy, where they are all of the column's distinct cells."""
    index = kb.index(table, column)
    return index.values if index.kind == "text" and index.blank < 0 else packed(kb.values(table, column))


def _merged(spelled: list[Mention], read: list[Mention]) -> list[Mention]:
    """Where both find a cell in the same words, its exact spelling wins, and after that its reading."""
    kept: list[Mention] = []
    taken: set[tuple[int, str, str, str]] = set()
    for m in (*(m for m in spelled if m.how == "exact"), *read, *spelled):
        places = {(place, m.table, m.column, m.value) for place in range(m.first, m.last)}
        if taken.isdisjoint(places):
            kept.append(m)
            taken |= places
    return sorted(kept, key=lambda m: m.first)
