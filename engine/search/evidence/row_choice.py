"""Which row of a result an agent offers: a learned mixture of three ways to pick one.

Evenly; by a learned liking for each row, for an order that no column shows; or down the sorted result, past
the rows already offered. A sorted result is strong evidence: its first row shows conditions nobody voiced.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import repeat
from math import prod
from typing import NamedTuple
from zlib import crc32

import numpy as np

from engine.turns.cells import NAMING
from engine.turns.rowsets import CACHED_CELLS, FILE_ORDER, Ordering, Rowset, Rowsets, numbers, sorted_rows
from kbs.cells import ORDERED
from kbs.query import Condition
from kbs.table import Table

HEAD = 8  # rows that an agent may pass over
LEAST_EVEN = 0.04  # agents sometimes depart from any habit
MOST_ORDERINGS = 16
ORDERING_SAMPLE = 300
FIRST_SKIP = 0.3  # chance of passing over a row, until it is fitted
EVEN_OFFERS = 5.0  # imagined even picks, so that a few real ones cannot establish a habit
ORDERING_TOLL = 1.5  # offers taken off the sorted way: among many orders, one always fits a few
LIKING_PRIOR = 0.5
SKIP_PRIOR = 2.0
ITERATIONS = 25
FEW_ROWS = 30  # are added up sooner one by one than by numpy


class RowChoice(NamedTuple):
    """The rows offered, out of a result; those not to be offered again; and the posterior of all that."""

    rows: Rowset
    result: Rowset
    spent: Rowset
    weight: float = 1.0

    @property
    def among(self) -> Rowset:
        """The rows that could have been picked. Those offered are always of the result."""
        return self.result - (self.spent - self.rows) if self.result.intersect(self.spent) else self.result


@dataclass(frozen=True)
class RowChoiceModel:
    """How agents pick from one table. Rows go by number, and so hold only while `checksum` does."""

    ordering: Ordering = FILE_ORDER
    liked: float = 0.0  # the share of each way; the rest are even
    in_order: float = 0.0
    skip: float = FIRST_SKIP
    skips: dict[int, float] = field(default_factory=dict)
    liking: dict[int, float] = field(default_factory=dict)  # where it is not 1
    checksum: int = 0


def checksum(table: Table) -> int:
    return crc32("\n".join(table.cells[table.columns[0]]).encode())


class RowChoiceScorer:
    def __init__(self, rowsets: Rowsets, model: RowChoiceModel) -> None:
        self.rowsets, self._checksum = rowsets, checksum(rowsets.cells.kb.tables[rowsets.table])
        self.model = model if model.checksum == self._checksum else replace(model, skips={}, liking={})
        self._liked = rowsets.of(list(self.model.liking))
        self._beyond_even = np.zeros(rowsets.size)
        self._beyond_even[rowsets.places[list(self.model.liking)]] = [
            one - 1 for one in self.model.liking.values()
        ]
        self._liking_of = lru_cache(CACHED_CELLS)(lambda conditions: self._liking(rowsets.result(conditions)))

    def chance(self, pick: RowChoice, conditions: frozenset[Condition] | None = None) -> float:
        """`conditions`, if they are known, are those that the pick's result meets."""
        model, rows, among = self.model, pick.rows, pick.among
        chance = (1 - model.liked - model.in_order) * len(rows) / len(among)
        if model.liked:
            whole = conditions is not None and among is pick.result
            chance += (
                model.liked
                * self._liking(rows)
                / (self._liking_of(conditions) if whole else self._liking(among))
            )
        return chance + (model.in_order and model.in_order * self._in_order(rows, among))

    def _by_liking(self, rows: Rowset, among: Rowset) -> float:
        return self._liking(rows) / self._liking(among)

    def _liking(self, rows: Rowset) -> float:
        liked = rows if len(rows) < FEW_ROWS else rows & self._liked
        if len(liked) < FEW_ROWS:
            return len(rows) + sum(map(self._beyond_even.item, liked))
        return len(rows) + float(self._beyond_even.take(numbers(liked)).sum())

    def _passed(self, rows: Rowset, among: Rowset) -> list[int]:
        """The rows read past, and then the one offered. None if that is too far down."""
        reached = among.rank(rows.min())
        return self.rowsets.rows(among, reached) if reached <= HEAD + 1 else []

    def _in_order(self, rows: Rowset, among: Rowset) -> float:
        if not (reached := self._passed(rows, among)):
            return 0.0
        *passed, stop = map(self.model.skips.get, reached, repeat(self.model.skip))
        return prod(passed) * (1 if len(among) == len(passed) + len(rows) else 1 - stop)

    def refit(self, picks: Sequence[RowChoice]) -> RowChoiceModel:
        """What best explains the picks. Their rows must be in the order of this row_scorer's `rowsets`."""
        if not picks:
            return RowChoiceModel()
        ordering = self._best_ordering(picks[:ORDERING_SAMPLE])
        rowsets = Rowsets(self.rowsets.cells, self.rowsets.table, ordering)
        if ordering != self.rowsets.ordering:
            picks = [
                RowChoice._make(
                    [
                        *(rowsets.of(self.rowsets.members(bits)) for bits in (p.rows, p.result, p.spent)),
                        p.weight,
                    ]
                )
                for p in picks
            ]
        liking = _fit_liking(rowsets, picks)
        first = RowChoiceModel(ordering, liking=liking, checksum=self._checksum)
        shares = RowChoiceScorer(rowsets, first)._shares(picks)
        skip, skips = RowChoiceScorer(
            rowsets, replace(first, liked=shares[0], in_order=shares[1])
        )._fit_skips(picks)
        second = replace(first, skip=skip, skips=skips)
        liked, in_order = RowChoiceScorer(rowsets, second)._shares(picks)
        return replace(
            second,
            liked=liked,
            in_order=in_order,
            liking=liking if liked else {},
            skips=skips if in_order else {},
        )

    def _best_ordering(self, picks: Sequence[RowChoice]) -> Ordering:
        cells, table = self.rowsets.cells, self.rowsets.table
        orderings = [FILE_ORDER]
        for name, column in cells.kb.profiles[table].items():
            if column.kind in ORDERED:
                orderings += [(name, False), (name, True)]
            elif column.kind == "text" and cells.uniqueness(table, name) > NAMING / HEAD:
                orderings.append((name, False))
        orderings = orderings[:MOST_ORDERINGS]
        ranks = np.array([sorted_rows(cells.kb, table, one).argsort() for one in orderings], dtype=np.int32)
        fit = np.zeros(len(orderings))
        for pick in picks:
            first = ranks[:, self.rowsets.members(pick.rows)].min(1, keepdims=True)
            passed = (ranks[:, self.rowsets.members(pick.result - pick.spent)] < first).sum(1)
            fit += pick.weight * np.log(_evenly(pick) + (1 - FIRST_SKIP) * FIRST_SKIP**passed)
        return orderings[int(fit.argmax())]

    def _shares(self, picks: Sequence[RowChoice]) -> tuple[float, float]:
        """Of the liked and the sorted way, by EM."""
        chances = np.array(
            [(_evenly(p), self._by_liking(p.rows, p.among), self._in_order(p.rows, p.among)) for p in picks]
        )
        weights, shares = np.array([pick.weight for pick in picks]), np.ones(3) / 3
        for _ in range(ITERATIONS):
            joint = chances * shares
            counts = weights @ (joint / joint.sum(1, keepdims=True)) + (EVEN_OFFERS, 0, -ORDERING_TOLL)
            shares = counts.clip(0) / counts.clip(0).sum()
        liked, in_order = np.where(shares[1:] > LEAST_EVEN, (1 - LEAST_EVEN) * shares[1:], 0)
        return float(liked), float(in_order)

    def _fit_skips(self, picks: Sequence[RowChoice]) -> tuple[float, dict[int, float]]:
        """Agents pass over some rows, such as those that the table is out of date on."""
        reached: dict[int, float] = defaultdict(float)
        passed: dict[int, float] = defaultdict(float)
        for pick in picks:
            share = (
                pick.weight * self.model.in_order * self._in_order(pick.rows, pick.among) / self.chance(pick)
            )
            rows = self._passed(pick.rows, pick.among)
            for row in rows:
                reached[row] += share
                passed[row] += share * (row != rows[-1])
        # Each row counts once towards the usual chance, and its own first skip is forgiven.
        skipped = sum(passed[row] / max(1, n) for row, n in reached.items())
        usual = (skipped + SKIP_PRIOR * FIRST_SKIP) / (sum(min(1, n) for n in reached.values()) + SKIP_PRIOR)
        return usual, {
            row: (max(0, passed[row] - 1) + SKIP_PRIOR * usual) / (n - 1 + SKIP_PRIOR)
            for row, n in reached.items()
            if n > SKIP_PRIOR
        }


def _evenly(pick: RowChoice) -> float:
    return len(pick.rows) / len(pick.among)


def _fit_liking(rowsets: Rowsets, picks: Sequence[RowChoice]) -> dict[int, float]:
    """Plackett-Luce weights. One win is taken off each row, as it may be the very one being judged."""
    from scipy.sparse import csr_array

    picks = [pick for pick in picks if len(pick.rows) <= HEAD]
    picked = [rowsets.rows(pick.rows, 1)[0] for pick in picks]
    offered = np.bincount(np.array(picked, dtype=int), [pick.weight for pick in picks], rowsets.size)
    wins, liking = np.maximum(0, offered - 1), np.ones(rowsets.size)
    lists: dict[Rowset, float] = defaultdict(float)
    for row, pick in zip(picked, picks, strict=True):
        if wins[row]:
            lists[pick.among] += pick.weight * wins[row] / offered[row]
    if not lists:
        return {}
    members = list(map(rowsets.members, lists))
    rows, starts = np.concatenate(members), np.cumsum([0, *map(len, members)])
    listed = csr_array((np.ones(len(rows)), rows, starts), (len(lists), rowsets.size))
    weights = np.array(list(lists.values()))
    for _ in range(ITERATIONS):
        liking = (wins + LIKING_PRIOR) / (listed.T @ (weights / (listed @ liking)) + LIKING_PRIOR)
    return {int(row): float(liking[row]) for row in np.flatnonzero(~np.isclose(liking, 1, LEAST_EVEN))}
