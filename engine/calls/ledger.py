"""The values that a dialog's calls explain, and those that they leave unexplained on either side."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from engine.calls.state import DialogState
from engine.calls.terms import quantity_term, term_of
from engine.predictions import Entity, Unexplained
from engine.turns.text import Span, Text

LONG_NUMBER = 3  # digits; a shorter one is as likely a count or a manner of speech
TELLING = 2.0  # nats, from which a cell's words are no everyday talk
MOST_OF_A_MESSAGE = 12


class Ledger(NamedTuple):
    entities: list[Entity]
    unexplained: list[Unexplained]


def ledger(state: DialogState) -> Ledger:
    dialog, found = state.dialog, Ledger([], [])
    records, last = dialog.records, max((one.call.turn for one in state.taken), default=len(dialog.messages))
    used: dict[int, set[int]] = {}  # by message, the tokens that say an argument
    for option in {pointed.option for one in state.taken for pointed in one.pointed}:
        for said in option.occurrences:
            used.setdefault(said.message, set()).update(range(said.first, said.last))
    held, rows, waiting = set[str](), dict[str, list[int]](), state.taken[::-1]
    for at, text in enumerate(dialog.transcript.texts):
        while waiting and waiting[-1].call.turn == at:
            result = waiting.pop().result
            held.update(result.terms)
            for table, number in result.rows:
                rows.setdefault(table, []).append(number)
        if not (text.mentions or text.codes or text.amounts) or (dialog.by_customer[at] and at >= last):
            continue
        cells = {
            (m.first, m.last): m
            for m in (() if dialog.by_customer[at] else text.plain)
            if m.table in rows and m.how != "piece"
            if any(m.value in records.cells.values(m.table, m.column, number) for number in rows[m.table])
        }
        covered = used.get(at, set())
        for span, m in sorted(cells.items()):
            found.entities.append(Entity(at, m.start, m.end, m.table, m.column, m.value))
            covered.update(range(*span))
        known = state.terms if dialog.by_customer[at] else held
        found.unexplained.extend(_unexplained(state, at, known, covered))
    return found


def _unexplained(state: DialogState, at: int, held: set[str], covered: set[int]) -> list[Unexplained]:
    """The values that a message is first to say, less those in the terms `held` or the tokens `covered`."""
    dialog, text, lines = state.dialog, state.dialog.transcript.texts[at], []
    side: Literal["agent", "customer"] = "customer" if dialog.by_customer[at] else "agent"
    values = _values(state, text, side == "agent")
    for (first, last), terms in sorted(values, key=lambda one: (one[0][0] - one[0][1], one[0])):
        if not held.issuperset(terms):
            if not covered.isdisjoint(range(first, last)) or at not in map(dialog.first_term.get, terms):
                continue
            start, end = text.tokens[first].start, text.tokens[last - 1].end
            lines.append(Unexplained(at, start, end, text.content[start:end], side))
        covered.update(range(first, last))
    return sorted(lines, key=lambda line: line.start)[:MOST_OF_A_MESSAGE]


def _values(state: DialogState, text: Text, by_agent: bool) -> Iterator[tuple[Span, list[str]]]:
    """Codes, dates, times, long numbers, and cells that are no everyday words, each with its terms."""
    records = state.dialog.records
    for m in (*text.codes, *text.plain):
        words = text.words[m.first : m.last]
        if m.how == "shape" or (
            m.how == "exact"
            and (by_agent or records.is_key((m.table, m.column)))
            and len(m.value) > LONG_NUMBER
            and max(map(records.word_surprise, words)) > TELLING
        ):
            yield (m.first, m.last), [term_of(word, records.language) for word in words]
    readings: dict[Span, list[str]] = {}
    for amount in text.amounts:
        is_marked = amount.kind != "number" and not text.is_bare(amount)
        if is_marked or sum(map(str.isdigit, text.said(amount))) >= LONG_NUMBER:
            readings.setdefault((amount.first, amount.last), []).append(quantity_term(amount))
    for span, terms in readings.items():
        yield span, [next((term for term in terms if term in state.terms), terms[0])]
