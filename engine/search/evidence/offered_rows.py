"""The rows that a message's mentions pick out together, by a name or by a time and a fare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import log
from operator import attrgetter, or_
from typing import NamedTuple

from engine.search.evidence.agent_mentions import AgentMention, Novelty
from engine.search.factors.agent_mentions import Read
from engine.turns.reader import Transcript
from engine.turns.rowsets import NO_ROWS, Rowset, Rowsets
from engine.turns.text import Span, Text

MOST_OFFERS = 3
MOST_CLUES = 30
SEEDS = 3
LEAST_GAIN = 0.1
LEAST_TRUST = 0.05
SURE = 0.5
UNIQUE = 0.8  # distinct cells for each row, from which saying a value is naming its row
KNOWN_DISCOUNT = 0.5  # what was said before is likely to be said again, whatever the row


class Clue(NamedTuple):
    mention: AgentMention
    rows: Rowset
    gain: float
    rank: float


class Fit(NamedTuple):
    """The rows of a result that fit an offer best, and the gain of all its clues and of its new ones."""

    rows: Rowset
    gain: float
    new_gain: float


@dataclass(slots=True, eq=False)
class OfferedRow:
    """The first clue is the most telling. `seen` are the rows that the agent had offered before."""

    clues: tuple[Clue, ...]
    rows: Rowset
    novelty: Novelty
    seen: Rowset
    is_named: bool  # by its first clue, so that other rows with that cell are the same thing to an agent

    @property
    def trust(self) -> float:
        return self.clues[0].mention.trust

    @property
    def spans(self) -> list[Span]:
        return [clue.mention.span for clue in self.clues]

    def news(self, rows: Rowset) -> float:
        """How surely it has a cell of these rows that nobody has said yet."""
        held = (c.mention for c in self.clues if c.rows.intersect(rows))
        return max((mention.trust for mention in held if mention.novelty is Novelty.NEW), default=0.0)

    def fit(self, result: Rowset) -> Fit:
        rows, gain, new_gain = result, 0.0, 0.0
        for mention, held, more, _ in self.clues:
            if both := rows & held:
                rows, gain = both, gain + more
                if mention.novelty is Novelty.NEW:
                    new_gain += more
        return Fit(rows, gain, new_gain)


def find_offered_rows(
    transcript: Transcript,
    agent_mentions: Mapping[int, Sequence[AgentMention]],
    rowsets: Rowsets,
    scope: Rowset,
) -> dict[int, list[OfferedRow]]:
    """A dialog's offers from one table by message, new rows first. Only rows in `scope` can be offered."""
    found, seen, latest = dict[int, list[OfferedRow]](), NO_ROWS, NO_ROWS
    if not any(agent_mentions.values()):
        return found
    asked = told = NO_ROWS  # the rows that the customer, and the agent, has called by name
    for turn, these in agent_mentions.items():
        for at in transcript.requests[turn]:
            if named := _named(transcript.texts[at], rowsets):
                asked |= named
        if not these:
            continue
        clues = [
            Clue(r, rows, gain, gain * (1 if r.novelty is Novelty.NEW else KNOWN_DISCOUNT))
            for r in these
            if r.cell[0] == rowsets.table and r.trust > LEAST_TRUST
            if Read.OUTNAMED not in r.features and Read.PHRASE not in r.features
            if (gain := r.gain(rowsets.cells.share(*r.cell))) > LEAST_GAIN
            if (held := rowsets.holding(*r.cell[1:]))
            if (rows := held if scope is rowsets.all else held & scope)
        ]
        if not clues:
            continue
        clues = sorted(clues, key=attrgetter("rank"), reverse=True)[:MOST_CLUES]
        offers: list[OfferedRow] = []
        while clues and len(offers) < MOST_OFFERS:
            taken, rows = _gather(clues[0], clues)
            if len(taken) < len(clues):  # else every seed gathers them all
                taken, rows = max((taken, rows), *(_gather(c, clues) for c in clues[1:SEEDS]), key=_worth)
            seed = taken[0]
            novelty = (
                Novelty.OLD
                if rows <= seen | told
                else Novelty.ASKED
                if rows <= asked
                else seed.mention.novelty
            )
            if rows.intersect(latest):  # all that is said fits the last row offered, so that is what is meant
                rows, novelty = rows & latest, Novelty.OLD
            if not offers or seed.mention.trust > SURE:
                is_named = rowsets.cells.is_name(*seed.mention.mention.place)
                offers.append(OfferedRow(taken, rows, novelty, seen, is_named))
            clues = [clue for clue in clues if not _competes(clue, taken)] if len(taken) < len(clues) else []
        # A row that is only mentioned again gives way to a new one that is surely offered beside it.
        found[turn] = sorted(offers, key=lambda o: not (o.novelty is Novelty.NEW and o.trust > SURE))
        singled = [o for o in offers if o.trust > SURE and (o.is_named or len(o.rows) <= MOST_OFFERS)]
        latest = reduce(or_, (offer.rows for offer in singled), NO_ROWS) or latest
        for offer in singled:
            seen |= offer.clues[0].rows if offer.is_named else offer.rows
        told |= _named(transcript.texts[turn], rowsets)
    return found


def _named(text: Text, rowsets: Rowsets) -> Rowset:
    rows = NO_ROWS
    for m in text.plain:
        if (
            m.table == rowsets.table
            and m.how == "exact"
            and rowsets.cells.uniqueness(m.table, m.column) > UNIQUE
        ):
            rows |= rowsets.holding(m.column, m.value)
    return rows


def _gather(seed: Clue, clues: Sequence[Clue]) -> tuple[tuple[Clue, ...], Rowset]:
    taken, rows = [seed], seed.rows
    for clue in clues:
        if rows.intersect(clue.rows) and not _competes(clue, taken):
            taken.append(clue)
            rows &= clue.rows
    return tuple(sorted(taken, key=attrgetter("rank"), reverse=True)), rows


def _worth(gathered: tuple[tuple[Clue, ...], Rowset]) -> float:
    clues, rows = gathered
    return sum(clue.rank for clue in clues) + KNOWN_DISCOUNT * log(len(rows))


def _competes(clue: Clue, taken: Sequence[Clue]) -> bool:
    """Whether one of those taken has the same words, or the same cell."""
    (first, last), cell = clue.mention.span, clue.mention.cell
    for other in taken:
        start, end = other.mention.span
        if (first < end and start < last) or cell == other.mention.cell:
            return True
    return False
