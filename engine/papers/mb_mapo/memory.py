"""Dialogs and query results as a bag of sequences: one memory cell for each message or row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from engine.dialogs import Dialog, Lookup, Message
from engine.papers.language.reading import Reader
from engine.papers.neural.vocabulary import Vocabulary
from kbs.linking import Mention
from kbs.query import Condition, Query
from kbs.text import joined

MOST_MESSAGES = 24  # the latest ones
MOST_WORDS = 60  # of a message
MOST_ROWS = 12
VOCABULARY = 4000
SILENCE, NO_ROWS, ONE_ROW, SOME_ROWS = MARKERS = ("<silence>", "<no rows>", "<one row>", "<some rows>")


Labelled = tuple[Dialog, Sequence[Lookup]]


def agent_turns(dialog: Dialog) -> list[int]:
    return [turn for turn, message in enumerate(dialog.messages) if message.role == "assistant"]


class Source(IntEnum):
    USER = 0
    AGENT = 1
    QUERY = 2
    ROW = 3
    NAMED_ROW = 4  # one that the dialog has named
    LATEST_ROW = 5  # the one that it named last


class Word(NamedTuple):
    """A token, or a whole mention spelled as its cell. `column` numbers the cell's column from 1."""

    text: str
    column: int = 0


@dataclass(frozen=True, eq=False)
class MemoryCell:
    source: Source
    words: tuple[Word, ...]
    ids: list[int]


@dataclass(frozen=True)
class Memory:
    """`messages`, oldest first, then the latest look-up if there was one: its query and its rows."""

    messages: tuple[MemoryCell, ...]
    results: tuple[MemoryCell, ...] = ()

    @property
    def cells(self) -> tuple[MemoryCell, ...]:
        return self.messages + self.results

    @property
    def words(self) -> list[Word]:
        return [word for cell in self.cells for word in cell.words]


class MemoryReader:
    """Knows the stored `words` or, with none, those that `dialogs` use twice: training meets unknown ones."""

    def __init__(self, reader: Reader, dialogs: Iterable[Dialog] = (), words: Sequence[str] = ()) -> None:
        self.reader, self.kb = reader, reader.kb
        names = [(table, column) for table, columns in self.kb.profiles.items() for column in columns]
        self.columns = {name: number for number, name in enumerate(names, 1)}
        self.words = lru_cache(2**17)(self._words)
        self._message = lru_cache(2**17)(self._read_message)
        self._row = lru_cache(2**14)(self._read_row)
        texts = ([word.text for word in self.words(m.content, True)] for d in dialogs for m in d.messages)
        self.vocabulary = Vocabulary(words) if words else Vocabulary.counted(texts, MARKERS, 2, VOCABULARY)

    def memory(
        self, messages: Sequence[Message], lookups: Sequence[Lookup] = (), rows: int = MOST_ROWS
    ) -> Memory:
        """What is known after `messages`, given the look-ups made by then."""
        spoken = [message for message in messages if message.role != "system"][-MOST_MESSAGES:]
        cells = tuple(map(self._message, spoken or [Message("user", "")]))
        queries = [lookup.query for lookup in lookups if lookup.query is not None]
        return Memory(cells, self._results(queries[-1], cells, rows) if queries else ())

    def _words(self, text: str, every: bool = False) -> tuple[Word, ...]:
        """Words and punctuation, with the longest mention at each place as one word.

        `every` adds the values of the other mentions there, so that a query can copy any of them.
        """
        [utterance] = self.reader.read(Dialog("", (Message("user", text),))).utterances
        starting: dict[int, list[Mention]] = {}
        for mention in sorted(utterance.names + utterance.values, key=lambda mention: -mention.end):
            starting.setdefault(mention.first, []).append(mention)
        words: list[Word] = []
        read = 0
        for place, token in enumerate(utterance.tokens):
            mentions = starting.get(place, [])
            main = None
            if token.start >= read:
                # Part of a name is too often just a word to be replaced by the name.
                main = next((mention for mention in mentions if mention.how != "partial"), None)
                words += map(Word, text[read : token.start].split())
                words.append(self._mentioned(main) if main else Word(text[token.start : token.end].lower()))
                read = main.end if main else token.end
            if every:
                others = {m.value: m for m in mentions if main is None or m.value != main.value}
                words += map(self._mentioned, others.values())
        return (*words, *map(Word, text[read:].split()))

    def _mentioned(self, mention: Mention) -> Word:
        return Word(mention.value, self.columns[mention.table, mention.column])

    def _cell(self, source: Source, words: Sequence[Word]) -> MemoryCell:
        kept = tuple(words[:MOST_WORDS]) or (Word(SILENCE),)
        return MemoryCell(source, kept, self.vocabulary.ids(word.text for word in kept))

    def _read_message(self, message: Message) -> MemoryCell:
        source = Source.USER if message.role == "user" else Source.AGENT
        return self._cell(source, self.words(message.content, True))

    def _read_row(self, table: str, row: int, source: Source) -> MemoryCell:
        cells = self.kb.tables[table].row(row).items()
        return self._cell(source, [Word(cell, self.columns[table, column]) for column, cell in cells if cell])

    def _results(self, query: Query, messages: Sequence[MemoryCell], most: int) -> tuple[MemoryCell, ...]:
        """The query, then its first rows. The cap keeps the rows that the dialog has named."""
        table, rows = query.table, self.kb.rows(query)
        asked = [
            Word(str(condition.value), self.columns[table, condition.column]) for condition in query.where
        ]
        head = self._cell(Source.QUERY, [Word((NO_ROWS, ONE_ROW, SOME_ROWS)[min(2, len(rows))]), *asked])
        sources = dict.fromkeys(rows[:most].tolist(), Source.ROW)
        if most and (key := self.kb.key(table)):
            said = [w.text for cell in messages for w in cell.words if w.column == self.columns[table, key]]
            for name in said:
                named = Query(table, query.conditions | {Condition(key, "=", name)})
                source = Source.LATEST_ROW if name == said[-1] else Source.NAMED_ROW
                sources |= dict.fromkeys(self.kb.rows(named)[:1].tolist(), source)
        return (head, *(self._row(table, row, source) for row, source in sources.items()))


def written(words: Iterable[str]) -> str:
    """Words as a message."""
    return re.sub(r" (?=[.,!?;:%)](?: |$))", "", joined(tuple(words)))
