"""The shapes of a desk's reads, from its logs: for each row that an agent drew on, how it could be found.

A desk uses few shapes, so each has to earn its place across the logs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from math import fsum
from typing import NamedTuple

from engine.calls.analysis import SMALL_TABLE, AnalysedDialog
from engine.calls.catalogues import has_contacts
from engine.calls.options import TOLD
from engine.calls.records import FEW_VALUES, SMALL_ID, Row
from engine.dialogs import Dialog
from engine.learning.induction import Shape, holds_articles, is_owned, whole_of
from engine.turns.reader import Reader
from kbs.binding.layout import identifier, name_column, parents, scope, tells_apart
from kbs.knowledge import KnowledgeBase

TELLING = 3.0  # nats of a reply's news, from which a row was drawn on
MOST_ROWS = 4  # behind one reply
TOGETHER = 4  # messages within which a person's details are given
LEAST_SIGHTINGS, LEAST_SHARE = 2, 0.015  # of a shape: in all, and for each dialog
RARE = 0.15  # of its table's sightings, below which a search of several columns is doubted
MOST_COLUMNS = 4
CODE = re.compile(
    r"@|(?:\d ?){7}|^[^\W\d]+[-._][^\W\d]|^\S*(?:[^\W\d]\S*\d|\d\S*[^\W\d])\S*$"
)  # and no postcode or name


class Sighting(NamedTuple):
    """The `columns` of a row that were known when it was drawn on. One that is `keyed` needs no more.

    A key that the customer has `given` shows a shape by itself.
    """

    table: str
    columns: frozenset[str]
    keyed: bool = False
    given: bool = False


def find_shapes(dialogs: Sequence[AnalysedDialog], kb: KnowledgeBase, skipped: Sequence[str]) -> list[Shape]:
    """Of the tables `skipped`, only rows that are fetched by their id count."""
    keyed, searches = Counter[Sighting](), defaultdict[str, Counter[frozenset[str]]](Counter)
    for sighting in (one for dialog in dialogs for one in set(_Sightings(dialog))):
        if sighting.keyed and (
            sighting.table not in skipped or sighting.columns == {identifier(kb, sighting.table)}
        ):
            keyed[sighting] += 1
        elif sighting.table not in skipped:
            searches[sighting.table][sighting.columns] += 1
    least = max(LEAST_SIGHTINGS, LEAST_SHARE * len(dialogs))
    found = [(one.table, one.columns) for one, count in keyed.items() if count >= least or one.given]
    found += [(table, one) for table, seen in searches.items() for one in _covering(seen, least)]
    found += [
        (link.table, frozenset([link.column])) for link in kb.links if not link.target and link.key != "id"
    ]
    return sorted({Shape(table, tuple((name, "=") for name in sorted(columns))) for table, columns in found})


def is_fetched(
    table: str, dialogs: Sequence[Dialog], reader: Callable[[], Reader], kb: KnowledgeBase
) -> bool:
    """Whether a table that looks like a catalogue holds records: customers mostly bring a row's own code."""
    own = identifier(kb, table)
    coded = {
        name
        for name, column in kb.profiles[table].items()
        if column.examples and tells_apart(kb, table, name)
        if all(_is_code(cell, name == own) for cell in column.examples)
    }
    brought = spoken_of = 0
    for transcript in map(reader().read, dialogs) if coded else ():
        said = [(at, cell[1]) for cell, at in transcript.first_said.items() if cell[0] == table]
        keyed = any(
            link.table == table and link.column in coded and transcript.dialog.key(link.key)
            for link in kb.links
            if not link.target
        )
        brought += keyed or any(transcript.by_customer[at] and column in coded for at, column in said)
        spoken_of += keyed or any(
            kb.profiles[table][column].distinct > FEW_VALUES
            for _, column in said
            if kb.profiles[table][column].kind == "text" or column in coded
        )
    return brought > spoken_of / 2


def _is_code(cell: str, is_id: bool) -> bool:
    return bool(CODE.search(cell)) or (is_id and len(cell) >= SMALL_ID and any(map(str.isdigit, cell)))


def _covering(seen: Counter[frozenset[str]], least: float) -> Iterator[frozenset[str]]:
    """The few sets of columns that account for most searches. Part of one is the same search, half heard."""
    least, taken = max(least, RARE * seen.total()), list[frozenset[str]]()
    while True:
        support = Counter[frozenset[str]]()
        for columns, count in seen.items():
            for size in range(1, MOST_COLUMNS + 1):
                support.update(dict.fromkeys(map(frozenset, combinations(sorted(columns), size)), count))
        fit = [one for one, n in support.items() if n >= least and not any(one < other for other in taken)]
        if not fit:
            return
        taken.append(best := max(fit, key=lambda one: (support[one] * len(one) ** 2, sorted(one))))
        yield best
        seen = Counter({columns: count for columns, count in seen.items() if not best <= columns})


class _Sightings:
    def __init__(self, dialog: AnalysedDialog) -> None:
        self.dialog, self.records, self.kb = dialog, dialog.records, dialog.records.kb
        self.drawn = [row for row, near in dialog.near.items() if near.tied and not near.hops]
        self.coded: set[Row] = set()
        self.told: dict[Row, int] = {}

    def __iter__(self) -> Iterator[Sighting]:
        dialog, held = self.dialog, set[str]()
        yield from self._by_codes()
        for row in self.drawn:
            if has_contacts(self.kb, row[0]) and row not in self.coded:
                yield from self._by_details(row)
        for turn in dialog.transcript.turns:
            fresh = {term for term in dialog.messages[turn].at if dialog.first_term[term] == turn} - held
            rows = [
                row
                for table in self.kb.tables
                for row in dialog.matches(table).get(turn, ())
                if dialog.near[row].since <= turn and not holds_articles(self.kb, table)
            ]
            for _ in range(MOST_ROWS * bool(rows)):
                gains = {row: self._gain(row, fresh) for row in rows}
                best = max(rows, key=lambda row: (gains[row], dialog.near[row].tied, -dialog.near[row].hops))
                if gains[best] < TELLING:
                    break
                if best not in self.coded:
                    yield from self._drawn_on(best, turn)
                self.drawn.append(best)
                self.told.setdefault(best, turn)
                held.update(self.records.terms(best, None))
                fresh -= held

    def _gain(self, row: Row, fresh: set[str]) -> float:
        terms = self.records.terms(row, None)
        return fsum(terms[term] for term in terms.keys() & fresh)

    def _by_codes(self) -> Iterator[Sighting]:
        """The ids, addresses and numbers of their own that customers are first to give."""
        dialog, records = self.dialog, self.records
        for place, mentions in dialog.mentions.items():
            table, column = place
            is_referring = column in dict(records.parents[table])
            if not records.is_key(place) or is_referring or holds_articles(self.kb, table):
                continue
            for at, m in mentions:
                is_first = dialog.by_customer[at] and dialog.first_key.get(records.key(place, m.value)) == at
                is_own = column == identifier(self.kb, table) and any(map(str.isdigit, m.value))
                if is_first and m.how != "piece" and (is_own or CODE.search(m.value)):
                    for number in dialog.scoped(table, records.holding(place, m.value))[:1]:
                        self.coded.add((table, number))
                        yield Sighting(table, frozenset([column]), keyed=True, given=True)

    def _by_details(self, row: Row) -> Iterator[Sighting]:
        said = self._said(row, len(self.dialog.messages), by_customer=True)
        columns = frozenset(name for name, at in said.items() if at <= min(said.values()) + TOGETHER)
        alone = (self.records.holding((row[0], one), self.records.cell(row, one)) for one in columns)
        if len(columns) > 1 or any(len(rows) == 1 for rows in alone):
            yield Sighting(row[0], columns)

    def _said(self, row: Row, until: int, by_customer: bool = False) -> dict[str, int]:
        """The columns whose cells in the row were said, each with the first message that did.

        A few words count for one column. An agent's own words count only for one of many values.
        """
        dialog, records, found = self.dialog, self.records, dict[str, int]()
        spans: dict[tuple[int, int], str] = {}
        for column, profile in self.kb.profiles[row[0]].items():
            place = row[0], column
            if column == scope(self.kb, row[0]) or profile.kind == "flag" or profile.distinct < 2:
                continue
            for at, m in (one for other in records.alike(place) for one in dialog.mentions.get(other, ())):
                is_count = profile.kind == "number" and not (records.is_key(place) and len(m.value) > 3)
                is_heard = dialog.by_customer[at] or (not by_customer and profile.distinct > FEW_VALUES)
                if at >= until or is_count or not is_heard or m.how == "piece":
                    continue
                if (
                    row[1] in records.holding(place, m.value)
                    and spans.setdefault((at, m.first), column) == column
                ):
                    found[column] = min(at, found.get(column, at))
        return found

    def _drawn_on(self, row: Row, turn: int) -> Iterator[Sighting]:
        kb, table, near = self.kb, row[0], self.dialog.near[row]
        if whole := whole_of(kb, table):
            yield Sighting(str(whole.target), frozenset([whole.key]), keyed=True)
            return
        if has_contacts(kb, table) and near.tied and not near.hops:
            return
        own, name = identifier(kb, table), name_column(kb, table)
        details = frozenset(column for column in self._said(row, turn) if column != own or column == name)
        owners = [link.column for link in parents(kb, table) if is_owned(kb, table, through=link)]
        referring = [link.column for link in parents(kb, table) if self._is_known(row, link.column, turn)]
        if owners:
            column = next((one for one in owners if one in referring), owners[0])
        elif name in details and kb.is_unique(table, str(name)):
            column = str(name)
        elif own and (self._is_referred_to(row, own) or has_contacts(kb, table)):
            column = own
        elif not details and not referring and (shared := self._shared(row, turn)):
            column = shared
        elif details or referring:
            yield Sighting(table, details.union(referring))
            return
        elif own and len(kb.tables[table]) <= SMALL_TABLE:
            column = own
        else:
            return
        yield Sighting(table, frozenset([column]), keyed=True)

    def _shared(self, row: Row, turn: int) -> str | None:
        """The column, such as a series, in which a row is like one that the agent spoke of earlier."""
        earlier = [one for one, at in self.told.items() if one[0] == row[0] and at < turn and one != row]
        cell, columns = self.records.cell, self.kb.profiles[row[0]].values()
        alike = [
            column
            for column in columns
            if column.kind == "text" and column.distinct > FEW_VALUES and cell(row, column.name)
            if any(cell(one, column.name) == cell(row, column.name) for one in earlier)
        ]
        return max(alike, key=lambda column: column.distinct).name if alike else None

    def _is_known(self, row: Row, column: str, turn: int) -> bool:
        """Whether the row that a cell refers to is the customer's, or has been spoken of."""
        dialog, records = self.dialog, self.records
        table, key = dict(records.parents[row[0]])[column]
        for number in dialog.scoped(table, records.holding((table, key), records.cell(row, column)))[:1]:
            near = dialog.near.get((table, number))
            if near and near.tied and near.since <= turn and near.hops < dialog.near[row].hops:
                return True
            name = self.kb.key(table)
            terms = records.terms((table, number), (name,) if name else None)
            return any(message.match(terms).score > TOLD.nats for message in dialog.messages[: turn + 1])
        return False

    def _is_referred_to(self, row: Row, column: str) -> bool:
        """Whether a row that the agent has in front of them gives this one's id."""
        key = self.records.key((row[0], column), self.records.cell(row, column))
        return any(key in self.records.keys(one) for one in self.drawn if one != row)
