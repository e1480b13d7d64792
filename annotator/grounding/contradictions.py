"""What an agent says against its own results: another value for a row, or that there is no row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from annotator.grounding.clauses import read
from annotator.grounding.exchanges import Exchange, Found
from annotator.grounding.sources import Sources
from annotator.grounding.values import squashed, stated_values
from kbs.binding.layout import is_state
from kbs.knowledge import KnowledgeBase
from kbs.text import FILLER, words

MOST_CHOICES = 50  # a column with more values has some that are everyday words
Row = Mapping[str, str]
Wordings = Mapping[tuple[str, str, str], Sequence[str]]
"""By table, column and cell, the phrases that people use for it."""


class Contradiction(NamedTuple):
    """`column` is that of the cell which says otherwise."""

    text: str
    column: str | None = None


class Contradictions:
    def __init__(self, kb: KnowledgeBase, language: str, wordings: Wordings) -> None:
        self._kb, self._language, self._wordings = kb, language, wordings
        self._columns = lru_cache(None)(self._compared)

    def of(self, text: str, fresh: Sequence[Exchange], sources: Sources) -> Iterator[Contradiction]:
        """`fresh` are the calls that the message answers."""
        answered = [one.found for one in fresh if one.found]
        if (
            answered
            and len(answered) == len(fresh)
            and (refused := self._false_refusal(text, answered, sources))
        ):
            yield Contradiction(refused)
        if not (held := sources.current):
            return
        whole = squashed(text)
        named = [
            (name, found.query.table, found.row(number))
            for found in held
            if any(map(whole.__contains__, found.names))
            for name, number in zip(found.names, found.numbers, strict=True)
            if name in whole and name and not name.isdecimal()
        ]
        alone = [
            one
            for one in answered
            if one.total == len(one.numbers) == 1 and any(map(one.is_like, reversed(held)))
        ]
        for sentence in self._statements(text) if named or alone else ():
            about = {
                tuple(row.values()): (table, row) for name, table, row in named if name in squashed(sentence)
            }
            if len(about) == 1:
                ((table, row),) = about.values()
                yield from self._other_values(sentence, text, table, row, False)
            for one in alone if not about else ():
                if sum(other.query.table == one.query.table for other in held) == 1:
                    yield from self._other_values(sentence, text, one.query.table, one.rows[0], True)

    def _statements(self, text: str) -> Iterator[str]:
        """The sentences that hold no question, denial or supposition."""
        plain: dict[tuple[int, int], bool] = {}
        for clause in read(text, self._language).clauses:
            plain[clause.sentence] = plain.get(clause.sentence, True) and clause.is_plain
        return (text[start:end] for (start, end), is_plain in plain.items() if is_plain)

    def _false_refusal(self, text: str, answered: Sequence[Found], sources: Sources) -> str | None:
        """A refusal of just what was asked for. One that tells of some row is about something else."""
        said = read(text, self._language)
        if not ("failed" in said.names and all(one.total for one in answered)):
            return None
        held = [one.found for one in sources.exchanges if one.found]
        asked = {squashed(str(one.value)) for found in answered for one in found.query.where}
        cells = {squashed(cell) for found in held for row in found.rows for cell in row.values()}
        whole = squashed(text)
        if "found" in said.names or any(len(cell) > 2 and cell in whole for cell in cells - asked):
            return None
        clause = next(one for one in said.clauses if any(act.name == "failed" for act in one.acts))
        # Beside one record, "it failed" more often tells of the record than of the search.
        is_of_search = any(one.total > 1 for one in answered) or any(
            one.name == "find" for one in clause.acts
        )
        return text[clause.start : clause.end].strip() if is_of_search else None

    def _compared(self, table: str, states: bool) -> list[tuple[str, dict[str, str], set[str], bool]]:
        """Each column with its `_phrases` and their first words, and whether it is compared as a number."""
        return [
            (name, choices, {way.partition(" ")[0] for way in choices}, is_number)
            for name, column in self._kb.profiles[table].items()
            if is_state(name) or not states
            for choices, is_number in [(self._phrases(table, name), column.kind == "number" and not states)]
            if choices or is_number
        ]

    def _phrases(self, table: str, name: str) -> dict[str, str]:
        """The cell that each way of saying one stands for, in a column of a few choices."""
        column = self._kb.profiles[table][name]
        if column.distinct > MOST_CHOICES or not (
            is_state(name) or (column.kind, column.role) == ("text", "search")
        ):
            return {}
        ways = {
            " ".join(words(way.replace("_", " "))): cell
            for cell in self._kb.values(table, name)
            for way in (cell, *self._wordings.get((table, name, cell), ()))
        }
        return {
            way: cell
            for way, cell in ways.items()
            if (len(way) > 2 or not way.isascii()) and way not in FILLER and not way.isdecimal()
        }

    def _other_values(
        self, sentence: str, message: str, table: str, row: Row, states: bool
    ) -> Iterator[Contradiction]:
        """Values that other rows have in a column, where the message leaves out this row's own.

        Of a row that the sentence does not name, only the `states` are compared.
        """
        said, values = words(sentence), stated_values(sentence)
        spoken = f" {' '.join(said)} "
        for name, choices, openings, is_number in self._columns(table, states):
            if not (own := row.get(name, "")):
                continue
            ways = () if openings.isdisjoint(said) else choices.items()
            if others := [way for way, cell in ways if cell != own and f" {way} " in spoken]:
                whole, cells = f" {' '.join(words(message))} ", squashed(" ".join(row.values()))
                is_told = any(cell == own and f" {way} " in whole for way, cell in choices.items())
                if not is_told and (own.isdecimal() or squashed(own) not in squashed(message)):
                    yield from (Contradiction(way, name) for way in others if squashed(way) not in cells)
            elif is_number and values and squashed(own) not in squashed(message):
                numbers = _other_numbers(sentence, table, name, row, self._kb)
                yield from (Contradiction(said, name) for said in numbers)


def _other_numbers(sentence: str, table: str, column: str, row: Row, kb: KnowledgeBase) -> Iterator[str]:
    """A number is the column's if it is in range, and has the cell's currency sign or ends a clause."""
    values, cell = stated_values(sentence), stated_values(row[column])
    if not cell or any(size in cell[0].sizes for value in values for size in value.sizes):
        return
    for value in values:
        sign = re.sub(r"[\d\s.,]", "", value.text)
        is_its = sign in row[column] if sign else re.match(r"\W*$|[,;]", sentence[value.end :])
        if (
            value.sizes
            and is_its
            and kb.scale(table, column) == 1
            and _sizes(table, row, kb).isdisjoint(value.sizes)
        ):
            sizes = kb.index(table, column).magnitudes
            if (sizes <= value.sizes[-1]).any() and (sizes >= value.sizes[-1]).any():
                yield value.text


def _sizes(table: str, row: Row, kb: KnowledgeBase) -> set[float]:
    """Of all the row's numbers, as written and as people say them."""
    return {
        size / scale
        for name, cell in row.items()
        for value in stated_values(cell)
        for size in value.sizes
        for scale in (1, kb.scale(table, name) if kb.profiles[table][name].kind == "number" else 1)
    }
