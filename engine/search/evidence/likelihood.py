"""The evidence reward: how much likelier an agent's message is if it reports a query's result."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache
from math import log
from typing import NamedTuple

from engine.factors import Features
from engine.search.evidence.agent_mentions import Novelty
from engine.search.evidence.offered_rows import SURE, Fit, OfferedRow
from engine.search.evidence.reporting import Echoed, Number, ReportingModel
from engine.search.evidence.row_choice import RowChoice, RowChoiceScorer
from engine.search.factors.steps import Search
from engine.turns.rowsets import NO_ROWS, Rowset
from engine.turns.statistics import Statistics, column_key
from engine.turns.text import Text, places
from kbs.cells import ORDERED
from kbs.markers import Meaning
from kbs.memo import cached_property
from kbs.query import Condition
from kbs.text import words

MISREAD = 0.02  # chance that a row surely offered is not in the result: the table or the agent is at fault


class Act(StrEnum):
    OFFER = "offers a new row"
    REPORT = "speaks of the result without a new row"
    REFUSAL = "finds nothing"


class Judged(NamedTuple):
    """`shown` are the result's rows that fit the first offer, and `fit` the log likelihood ratio of that."""

    result: Rowset
    act: Act
    shown: Rowset
    fit: float
    details: float
    features: Features


class Bearing(NamedTuple):
    """What a message tells of one condition, whichever query it stands in."""

    contradicted: float
    echoed: bool
    ratio: float  # nats for it if it is echoed, and else against it


class Reply:
    """What one agent message tells of one table. `later` are the new rows offered next, on no new request."""

    def __init__(
        self,
        text: Text,
        offers: Sequence[OfferedRow],
        later: Sequence[OfferedRow],
        row_scorer: RowChoiceScorer,
        reporting: ReportingModel,
        statistics: Statistics,
    ) -> None:
        self.text, self.offers, self.later = text, offers, later
        self.row_scorer, self.reporting, self.statistics = row_scorer, reporting, statistics
        self.rowsets, self.table = row_scorer.rowsets, row_scorer.rowsets.table
        self.offer = offers[0] if offers else None
        self.is_new = bool(offers) and offers[0].novelty is Novelty.NEW
        self._shows = self.is_new and offers[0].trust > SURE
        self.further = [offer for offer in offers[1:] if offer.novelty is Novelty.NEW] if self.is_new else []
        self.values = self._values()
        self.numbers = self._numbers() if text.amounts else []
        self.refuses = text.denies and self._refuses()
        self._counts = [(n.value, *reporting.count_ratios(n, statistics)) for n in self.numbers]
        self._bearings: dict[Condition, Bearing] = {}
        self._others = [
            (other, sum(c.gain for c in other.clues) + log(len(other.rows) / self.rowsets.size), factor)
            for others, factor in ((self.further, Search.FITS_FURTHER), (later, Search.FITS_LATER))
            for other in others
        ]

    def _numbers(self) -> list[Number]:
        cells = {c.mention.span for offer in self.offers for c in offer.clues if c.mention.trust > SURE}
        return [
            Number(int(a.value), *self.text.around(a.first, a.last))
            for a in self.text.amounts
            if a.kind == "number" and a.value % 1 == 0 and a.value <= self.rowsets.size
            if (a.first, a.last) not in cells and (a.first, a.last) not in self.text.inner
        ]

    def _refuses(self) -> bool:
        """Whether it says no before it offers a row. Later, a negation only describes the row."""
        clues = self.offers[0].clues if self._shows else ()
        starts = (clue.mention.span[0] for clue in clues if clue.mention.novelty is Novelty.NEW)
        start = min(starts, default=len(self.text.words))
        return any(marker.first < start for marker in self.text.marked(Meaning.NOT))

    def _contradicts(self, condition: Condition) -> float:
        """How surely the agent gives the row a value that the condition rules out."""
        if not self.offer or condition.op == "contains":
            return 0.0
        doubt = 0.0
        for mention, rows, _, _ in self.offer.clues:
            if mention.cell[1] == condition.column and not rows.intersect(self.rowsets.meeting(condition)):
                doubt = max(doubt, mention.trust)
        return doubt

    @cached_property
    def foreign(self) -> int:
        """How many amounts, other than a first one that may be a count, are in no cell of the table."""
        held = places(m for m in self.text.mentions if m.table == self.table)
        starts = {a.first for a in self.text.amounts if a.first not in held}
        return max(0, len(starts) - bool(self.numbers))

    def quoted(self, result: Rowset) -> int:
        """How many of its amounts stand inside longer cells of the rows, as in a note or a description."""
        held = places(m for m in self.text.mentions if m.table == self.table and m.how in ORDERED)
        said = {self.text.words[a.first] for a in self.text.amounts if a.first not in held}
        rows = self.rowsets.members(result) if said else ()
        return len(said & {word for row in rows for word in self.rowsets.cells.inner(self.table, int(row))})

    def _values(self) -> dict[str, list[str]]:
        """The values said, by column."""
        said: dict[str, list[str]] = {}
        for m in self.text.mentions:
            if m.table == self.table and (m.first, m.last) not in self.text.inner and m.how != "partial":
                said.setdefault(m.column, []).append(m.value)
        return said

    def spells(self, condition: Condition) -> bool:
        """Whether it has the value in the table's own words."""
        cell = self.table, condition.column, condition.value
        return any(m.cell == cell and m.how not in ("phrase", "taught") for m in self.text.plain)

    def echoes(self, condition: Condition) -> bool:
        return (self._bearings.get(condition) or self._bearing(condition)).echoed

    def _echoes(self, condition: Condition) -> bool:
        column, op, value = condition
        place = self.table, column
        if place in self.text.headers and self.rowsets.cells.kind(*place) == "flag":
            return True
        values = (value,) if isinstance(value, str) else value
        if column in self.values and not set(values).isdisjoint(self.values[column]):
            return True
        unlinked = op[0] in "<>" or not self.rowsets.meeting(condition)
        return unlinked and f" {' '.join(words(values[0]))} " in self._spelled

    @cached_property
    def _spelled(self) -> str:
        return f" {' '.join(self.text.words)} "

    def pick(self, offer: OfferedRow, rows: Rowset, result: Rowset) -> RowChoice:
        namesakes = offer.is_named and len(offer.clues[0].rows) > len(rows)
        return RowChoice(rows, result, offer.seen | (offer.clues[0].rows - rows) if namesakes else offer.seen)

    def _ratio(
        self, offer: OfferedRow, conditions: frozenset[Condition], result: Rowset
    ) -> tuple[Fit, float, bool]:
        """How the result fits an offer, the log likelihood ratio, and whether it lacks the row."""
        fit = offer.fit(result)
        if not fit.gain:
            return fit, 0.0, True
        missed = not result.intersect(offer.clues[0].rows)
        if offer.novelty is Novelty.NEW and not missed:
            chance = self.row_scorer.chance(self.pick(offer, fit.rows, result), conditions)
        else:
            chance = len(fit.rows) / len(result)
        ratio = fit.gain + log(chance)
        return fit, max(0.0, ratio) if missed else ratio, missed

    def judge(self, conditions: frozenset[Condition], fixed: frozenset[Condition]) -> Judged:
        result = self.rowsets.result(conditions)
        size, kept, reported = len(result), conditions, result
        features: Features = {}
        shown, ratio, details = NO_ROWS, 0.0, 0.0
        if offer := self.offer:
            if not size and self.refuses and (nearly := self._nearly(conditions, fixed, offer)):
                kept, reported = nearly, self.rowsets.result(nearly)
            fit, ratio, missed = self._ratio(offer, kept, reported)
            features[Search.FITS_NEW if self.is_new else Search.FITS_KNOWN] = ratio
            if missed:
                features[Search.MISSES_NEW if self.is_new else Search.MISSES_KNOWN] = offer.trust
            else:
                shown = fit.rows
                details = fit.new_gain + log(
                    len(shown) / reported.intersection_cardinality(offer.clues[0].rows)
                )
        for other, unconditional, fits in self._others:
            _, more, missed = self._ratio(other, kept, reported)
            if not missed:  # measured from the whole table, so that only what the query adds counts
                features[fits] = features.get(fits, 0) + more - unconditional
        if self._counts:
            counted = miscounted = 0.0
            for number, hit, miss in self._counts:
                if self.reporting.states(number, size):
                    counted += hit
                else:
                    miscounted += miss
            features[Search.COUNTED], features[Search.MISCOUNTED] = counted, miscounted
        self._add_bearings(features, conditions - fixed, size)
        act = Act.REFUSAL if not size else Act.OFFER if shown and self.is_new else Act.REPORT
        return Judged(result, act, shown, ratio, details, features)

    def _add_bearings(self, features: Features, asked: frozenset[Condition], size: int) -> None:
        doubt = echoed = unechoed = 0.0
        for condition in sorted(asked):
            contradicted, said, ratio = self._bearings.get(condition) or self._bearing(condition)
            if contradicted > doubt:
                doubt = contradicted
            if said:
                echoed += ratio
            else:
                unechoed += ratio
        if doubt and size:
            features[Search.CONTRADICTED] = doubt
        if echoed:
            features[Search.ECHOED] = echoed
        if unechoed:
            features[Search.NOT_ECHOED] = unechoed

    def _bearing(self, condition: Condition) -> Bearing:
        said = self._echoes(condition)
        doubt = 0.0 if said else self._contradicts(condition)
        found = self._bearings[condition] = Bearing(doubt, said, abs(self.echo_ratio(condition.column, said)))
        return found

    def _nearly(
        self, conditions: frozenset[Condition], fixed: frozenset[Condition], offer: OfferedRow
    ) -> frozenset[Condition] | None:
        """The conditions with those on one column lifted, if that finds the row offered."""
        for column in sorted({condition.column for condition in conditions - fixed}):
            rest = frozenset(condition for condition in conditions if condition.column != column)
            if rest != fixed and self.rowsets.result(rest).intersect(offer.rows):
                return rest
        return None

    def echo_ratio(self, column: str, said: bool) -> float:
        return self.reporting.echo_ratio(_echo_key(self.table, column, self._shows), said)

    def echoed(self, conditions: frozenset[Condition], shown: Rowset, weight: float) -> Iterator[Echoed]:
        """For each column: whether the query asks for it, and whether the message says its value."""
        asked = {condition.column: condition for condition in sorted(conditions)}
        for column in self.rowsets.cells.kb.profiles[self.table]:
            if column in asked:
                said = self.echoes(asked[column])
            else:
                held = (self.rowsets.holding(column, value) for value in self.values.get(column, ()))
                said = any(rows.intersect(shown or rows) for rows in held)
            yield Echoed(_echo_key(self.table, column, self._shows), column in asked, said, weight)


@cache
def _echo_key(table: str, column: str, shows: bool) -> str:
    return f"{column_key(table, column)}\t{'with a new row' if shows else 'alone'}"


def log_likelihood(judged: Judged, echoes: bool = True) -> float:
    """The ratios at face value, as the model of the agent has them."""
    get = judged.features.get
    total = judged.fit + get(Search.FITS_FURTHER, 0) + get(Search.FITS_LATER, 0)
    total += get(Search.COUNTED, 0) - get(Search.MISCOUNTED, 0)
    doubt = max(get(Search.MISSES_NEW, 0), get(Search.MISSES_KNOWN, 0), get(Search.CONTRADICTED, 0))
    total += log(MISREAD) * doubt
    return total + echoes * (get(Search.ECHOED, 0) - get(Search.NOT_ECHOED, 0))
