"""The personal and secret values that the tables hold, and the public ones that look like them."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count

from annotator.privacy import credentials, dates, names
from annotator.privacy.columns import Place, Sensitivity, about_people, named
from annotator.privacy.contacts import personal_data
from annotator.privacy.tokens import OPENING, key, keys, openings_of, tokens
from annotator.privacy.vocabulary import header_topics, street_words, terms
from kbs.knowledge import KnowledgeBase
from kbs.table import Table

PHONE_DIGITS = 9  # that are the same with a country code and without
SHORTEST_PHONE = 7
STREET_WORDS = 6
OFTEN = 5  # rows with one name, which is then a business's unless it looks like a person's
STREET = re.compile(r"[^\W\d_][^\d,;\n]*[^\W\d_]")
MAY_BE_CONTACT = re.compile(r"@|\d\W{0,2}\d{3}")


@dataclass
class Known:
    """Values by their keys. A name is known word by word, and by each pair of its words."""

    values: dict[str, Sensitivity] = field(default_factory=dict)
    words: dict[str, names.Part] = field(default_factory=dict)
    pairs: set[str] = field(default_factory=set)
    streets: set[str] = field(default_factory=set)
    typed: set[str] = field(default_factory=set)  # the keys of spellings that differ from their values'
    openings: set[str] = field(default_factory=set)  # for `phrases`

    def add(self, kind: Sensitivity, value: str, language: str, header: str = "") -> str:
        """Returns the key that it is known by."""
        if kind == "name":
            return self._add_name(value, header)
        found = identity(kind, value, language)
        self.values.setdefault(found, kind)
        self._open(found)
        if kind == "address":
            for street in streets(value):
                self.streets.add(street)
                self._open(street)
        return found

    def _open(self, known: str) -> None:
        if known[:OPENING] not in self.openings:
            self.openings.update(openings_of(known))

    def _add_name(self, value: str, header: str) -> str:
        said = [word for word in map(key, names.parts(value)) if word not in terms()["title"]]
        topics = header_topics(header)
        for place, word in enumerate(said):
            if (word in terms()["particle"] and 0 < place < len(said) - 1) or (
                len(word) == 1 and word.isascii()
            ):
                continue
            leads = (place == 0) != (
                "," in value or (len(said) > 1 and names.script(word) in ("CJK", "HANGUL"))
            )
            given = "given" in topics or (leads and "family" not in topics)
            self.words.setdefault(word, "first_names" if given else "last_names")
            self._open(word)
        self.pair(said)
        return " ".join(said)

    def pair(self, words: Sequence[str]) -> None:
        self.pairs.update(map(paired, combinations(words[: names.MOST_WORDS], 2)))


def paired(words: Sequence[str]) -> str:
    return " ".join(sorted(words))


def identity(kind: Sensitivity, value: str, language: str) -> str:
    if kind == "birth" and (date := next(dates.dates(value, tokens(value), language), None)):
        return date.identity
    return key(value).lstrip("0")[-PHONE_DIGITS:] if kind == "phone" else key(value)


def streets(address: str) -> Iterator[str]:
    """The street's name, with its word for a street and without."""
    generic, units = street_words(), terms()["unit"]
    for run in STREET.findall(address)[:1]:
        if (
            len(proper := "".join(word for word in keys(run) if word not in generic and word not in units))
            > 2
        ):
            yield from (key(run), proper)


class People:
    """What some versions of the tables hold. `public` has the keys of cells that are nobody's.

    The `declared` columns are public by a person's word, whatever their cells look like.
    """

    def __init__(
        self,
        versions: Sequence[tuple[KnowledgeBase, Mapping[Place, Sensitivity]]],
        language: str,
        declared: Container[Place],
    ) -> None:
        self.known, self.language, self.declared = Known(), language, declared
        self.public: set[str] = set()
        self.public_words: set[str] = set()
        self.id_lengths: set[int] = set()  # of public numbers as long as a phone's
        self.plain_cells: dict[str, frozenset[str]] = {}  # the words of texts in which nothing was found
        self._businesses: set[str] = set()  # in a column that also has people
        self._owners: dict[str, tuple[Table, Mapping[str, Sensitivity], int]] = {}
        for kb, kinds in versions:
            owned = about_people(kb, kinds)
            for name, table in kb.tables.items():
                own = {
                    c: kinds[name, c] for c in table.columns if kinds[name, c] not in ("public", "internal")
                }
                self._add_people(table, own)
                for column, profile in kb.profiles[name].items():
                    if kinds[name, column] == "public":
                        is_note = (name, column) not in declared and (
                            "note" in header_topics(column) or profile.role == "readout"
                        )
                        self._add_public(table.cells[column], column, profile.kind, name in owned and is_note)

    def _add_people(self, table: Table, kinds: Mapping[str, Sensitivity]) -> None:
        for column, kind in kinds.items():
            cells = table.cells[column]
            is_role = kind == "name" and header_topics(column) & {"person", "given", "family"} == {"person"}
            counts = Counter(cells if is_role else ())
            for cell, row in dict(zip(cells, count())).items():
                if not key(cell):
                    continue
                if counts[cell] >= OFTEN and _is_business(cell):
                    self._businesses.add(key(cell))
                    self.public.add(key(cell))
                    continue
                found = self.known.add(kind, cell, self.language, column)
                if kind in ("email", "phone", "handle") or (kind == "name" and " " in found):
                    self._owners[found] = table, kinds, row
        split = [table.cells[column] for column, kind in kinds.items() if kind == "name"]
        for cells in set(zip(*split, strict=True)) if len(split) > 1 else ():
            self.known.pair([key(part) for cell in cells for part in names.parts(cell)])

    def _add_public(self, cells: Sequence[str], column: str, kind: str, may_name_people: bool) -> None:
        held = named(column)
        for cell in set(cells):
            said, is_number = keys(cell), cell.isdecimal()
            if is_number and len(cell) >= PHONE_DIGITS and held is None:
                self.id_lengths.add(len(cell))
            if may_name_people and (" " in cell or "@" in cell):
                continue
            self.public.add("".join(said))
            if kind == "date":
                self.public.add(identity("birth", cell, self.language))
            elif kind in ("text", "list"):
                self.public_words.update(said)
                for start, end in credentials.random_looking(cell):
                    self.public.add(key(cell[start:end]))
                if held == "address":
                    self.public.update(f"street {street}" for street in streets(cell))
                if len(said) > 1 and not cell.isalpha():
                    self.public.update(_numbered(said, is_address=held == "address"))
            if kind != "date" and not is_number and MAY_BE_CONTACT.search(cell):
                self.public.update([key(one.identity) for one in personal_data(cell)])
                self.public.update([key(cell[start:end]) for start, end in credentials.official(cell)])
            elif held == "phone":
                self.public.add(identity("phone", cell, self.language))

    def beside(self, found: str) -> Iterator[tuple[Sensitivity, str, str]]:
        """The kind, value and column of each personal cell in the row that an address, number or id picks."""
        if found in self._owners:
            table, kinds, row = self._owners[found]
            for column, kind in kinds.items():
                if (cell := table.cells[column][row]) and key(cell) not in self._businesses:
                    yield kind, cell, column


def _numbered(said: Sequence[str], is_address: bool) -> Iterator[str]:
    """The parts of a public cell that could pass for someone's: a code's digits, a street with its number."""
    yield from (word for word in said if word.isdecimal() and len(word) >= SHORTEST_PHONE)
    if is_address or not street_words().isdisjoint(said):
        for place in (place for place, word in enumerate(said) if word.isdecimal()):
            for length in range(2, STREET_WORDS + 1):
                yield from ("".join(said[place : place + length]), "".join(said[: place + 1][-length:]))


def _is_business(name: str) -> bool:
    return not names.is_full_name(name) and key(name) not in names.known("first_names")
