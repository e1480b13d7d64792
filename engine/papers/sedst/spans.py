"""Queries as state spans, and spans as queries again through the table.

A labelled span is each value's words, then a separator that names its column and operator:
`north <kb.area => modern european <kb.food =>`. With no labels, a span is plain keywords.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from engine.papers.language.reading import Reader, Reading, Utterance
from engine.papers.sedst.values import Values
from engine.predictions import Reason
from kbs.cells import ORDERED, magnitude
from kbs.linking.mentions import Cell, Mention
from kbs.query import OPS, Condition, Op, Query
from kbs.text import header_words, joined, words

REACH = 60  # messages searched for a value's words


@dataclass(frozen=True)
class Grounded:
    query: Query | None = None
    reasons: tuple[Reason, ...] = ()


def cells(query: Query) -> Iterator[tuple[Cell, Op]]:
    for column, op, value in query.where:
        for one in (value,) if isinstance(value, str) else value:
            yield (query.table, column, one), op


def write(query: Query | None) -> list[str]:
    if query is None:
        return []
    span = [word for (t, c, value), op in cells(query) for word in (*_words(value), _separator(t, c, op))]
    return span or [f"<{query.table} *>"]


def _separator(table: str, column: str, op: Op) -> str:
    return f"<{table}.{column} {op}>"


def _words(value: str) -> tuple[str, ...]:
    return words(value) or (value,)


class Grounder:
    """`decided` are the labels' values, some of which no table holds."""

    def __init__(self, reader: Reader, values: Values, decided: Iterable[Cell] = ()) -> None:
        self.reader = reader
        self.values = values
        self.kb = reader.kb
        self.decided = sorted(set(decided))
        self._separators = {
            _separator(table, column, op): (table, column, op)
            for table, columns in self.kb.profiles.items()
            for column in columns
            for op in OPS
            if op != "matches"
        }
        self._wholes = {write(Query(table))[0]: Query(table) for table in self.kb.tables}
        self._spellings = cache(self._spellings_of)

    def separated(self, spans: Sequence[Sequence[str]], reading: Reading) -> Iterator[Grounded]:
        """Each turn's query, from spans written as `write` does."""
        return (self._query(span, reading, turn) for span, turn in zip(spans, reading.turns, strict=True))

    def _query(self, span: Sequence[str], reading: Reading, turn: int) -> Grounded:
        """The first separator picks the table."""
        groups: list[tuple[str, str, Op, list[str]]] = []
        said: list[str] = []
        for word in span:
            if word in self._separators:
                groups.append((*self._separators[word], said))
                said = []
            elif word not in self._wholes:
                said.append(word)
        if not groups:
            return Grounded(self._wholes.get(span[0]) if span else None)

        found: dict[tuple[str, Op], list[Reason]] = defaultdict(list)
        for table, column, op, said in groups:
            if table == groups[0][0] and (reason := self._value(table, column, op, said, reading, turn)):
                found[column, op].append(reason)
        reasons = []
        for (column, op), each in found.items():
            if op == "in":
                condition = Condition(column, op, tuple(sorted({str(r.condition.value) for r in each})))
                each = [Reason(condition, each[0].how, each[0].message, each[0].start, each[0].end)]
            reasons += each[:1] if op == "=" else each
        return _grounded(groups[0][0], reasons)

    def keywords(self, spans: Sequence[Sequence[str]], reading: Reading) -> Iterator[Grounded]:
        """Each turn's query: the user's values that a span has held, the latest for each column.

        Nothing rewards an unlabelled span for keeping a value that the turn does not need, so a value that
        was held once stays until it is replaced.
        """
        waiting: list[tuple[int, Mention]] = []
        latest: dict[tuple[str, str], tuple[int, Mention]] = {}
        for (before, turn), span in zip(pairwise([-1, *reading.turns]), map(set, spans), strict=True):
            for place in range(before + 1, turn):
                waiting += [(place, mention) for mention in self._likeliest(reading.utterances[place])]
            waiting = list({(m.table, m.column, m.value): (place, m) for place, m in waiting}.values())
            for place, m in sorted(waiting):
                held = span & {*reading.utterances[place].words[m.first : m.last], *_words(m.value)}
                if held and (place, m) >= latest.get((m.table, m.column), (place, m)):
                    latest[m.table, m.column] = place, m
            yield self._in_one_table(list(latest.values()), reading.utterances[turn])

    def _likeliest(self, utterance: Utterance) -> list[Mention]:
        """Where words fit several columns of a table: the one named beside them, or else the first unused."""
        rivals: dict[tuple[int, str], list[Mention]] = defaultdict(list)
        for mention in self.values(utterance):
            rivals[mention.first, mention.table].append(mention)
        found: list[Mention] = []
        for mentions in rivals.values():
            used = {(m.table, m.column) for m in found}
            ranks = [(-_beside(utterance, m), (m.table, m.column) in used) for m in mentions]
            found.append(mentions[ranks.index(min(ranks))])
        return found

    def _in_one_table(self, said: Sequence[tuple[int, Mention]], reply: Utterance) -> Grounded:
        """The table that the reply names a row of, or else the one asked of last, or with the most values."""
        if not said:
            return Grounded()
        named, counts = {row.table for row in reply.named}, Counter(m.table for _, m in said)
        *_, table = max((m.table in named, place, counts[m.table], m.table) for place, m in said)
        reasons = []
        for place, m in said:
            if m.table == table:
                op: Op = "contains" if self.kb.profiles[table][m.column].kind == "list" else "="
                reasons.append(Reason(Condition(m.column, op, m.value), m.how, place, m.start, m.end))
        return _grounded(table, reasons)

    def _value(
        self, table: str, column: str, op: Op, span: Sequence[str], reading: Reading, turn: int
    ) -> Reason | None:
        """The column's value that the words spell, with the latest place where the dialog has it."""
        spellings, kind = self._spellings(table, column), self.kb.profiles[table][column].kind
        said = tuple(span) if tuple(span) in spellings else tuple(dict.fromkeys(span))
        if not said:
            return None
        linked = [m for m in self.reader.linker.link(joined(said)) if m.how != "partial"]
        own = (m.value for m in linked if (m.table, m.column) == (table, column))
        value = spellings.get(said) or next(own, None)
        if value is None and kind not in ORDERED and any(m.last - m.first == len(said) for m in linked):
            return None  # another column's value under this one's separator

        for place in sorted(range(max(0, turn - REACH), turn), key=lambda n: (not reading.by_user[n], -n)):
            utterance = reading.utterances[place]
            for m in self.values(utterance) + utterance.names:
                same = m.value == value if value else utterance.words[m.first : m.last] == said
                if same and (m.table, m.column) == (table, column):
                    return Reason(Condition(column, op, m.value), m.how, place, m.start, m.end)
            for first, token in enumerate(utterance.tokens):
                if utterance.words[first : first + len(said)] == said:
                    end = utterance.tokens[first + len(said) - 1].end
                    spelled = value or reading.dialog.messages[place].content[token.start : end]
                    if value or (magnitude(kind, spelled) is not None if kind in ORDERED else kind != "flag"):
                        return Reason(Condition(column, op, spelled), "copied", place, token.start, end)
        return None if value is None else Reason(Condition(column, op, value), "generated")

    def _spellings_of(self, table: str, column: str) -> dict[tuple[str, ...], str]:
        decided = [cell[2] for cell in self.decided if cell[:2] == (table, column)]
        return {_words(value): value for value in (*decided, *self.kb.values(table, column))}


def _beside(utterance: Utterance, mention: Mention) -> int:
    """How closely the column's name stands by the mention, as in "2 baths". Zero if it does not."""
    stems = tuple(word[:3] for word in header_words(mention.column))
    near = ((mention.last, 3), (mention.first - 1, 2), (mention.last + 1, 1))
    said = utterance.words
    return next((n for at, n in near if 0 <= at < len(said) and said[at].startswith(stems)), 0)


def _grounded(table: str, reasons: Sequence[Reason]) -> Grounded:
    distinct = {reason.condition: reason for reason in reasons}
    query = Query.of(table, *distinct)
    return Grounded(query, tuple(distinct[c] for c in query.where)) if distinct else Grounded()
