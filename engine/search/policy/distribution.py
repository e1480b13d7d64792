"""π(query | past) for one context. Slots are chosen independently, and options for one condition pool."""

from collections.abc import Callable
from itertools import combinations
from math import fsum, log
from operator import itemgetter

from engine.factors import CERTAIN, odds
from engine.search.policy.options import SlotScorer
from engine.search.policy.slots import Option, Options, Slot, Source, slot_of
from kbs.query import Condition

Conditions = frozenset[Condition]
FLOOR = 1e-3  # of the likeliest query's probability, below which the search gives up on another
SPARE = 2  # times the width is kept meanwhile, as a later slot may clash
SECOND_CUE = 1.4  # times the best cue's odds, for all the cues together
FIRMEST = 20.0  # odds; however plain a request, agents sometimes pass it over
IMPOSSIBLE = odds(-CERTAIN)


class QueryDistribution:
    def __init__(self, options: Options, slot_scorer: SlotScorer) -> None:
        self.options, self._slot_scorer = options, slot_scorer
        self.log_empty = 0.0  # log π of the query with no condition
        self.cued: dict[Slot, dict[Condition, float]] = {}  # odds against leaving the slot empty
        self.implicit: dict[Slot, float] = {}
        self.strongest: dict[Condition, Option] = {}
        self._firm: dict[Slot, float] = {}
        self._known: dict[Condition, float] = {}
        for slot, found in options.slots.items():
            total, absent = 1.0, found[0].logit
            for option in found[1:]:
                these = odds(option.logit - absent)
                total += these
                if (condition := option.condition) is None:
                    self.implicit[slot] = these
                elif condition in self.strongest:
                    self.cued[slot][condition] += these
                    if option.logit > self.strongest[condition].logit:
                        self.strongest[condition] = option
                else:
                    self.cued.setdefault(slot, {})[condition] = these
                    self.strongest[condition] = option
            self.log_empty -= log(total)
            if total > FIRMEST:
                self._firm[slot] = log(total / FIRMEST)

    def log_odds(self, condition: Condition) -> float:
        """Against leaving its slot empty."""
        if (found := self._known.get(condition)) is None:
            slot, share = self.options.slot(condition), self._slot_scorer.share(self.options.table, condition)
            total = self.implicit.get(slot, 0.0) * share
            if slot in self.cued:
                total += self.cued[slot].get(condition, 0.0)
            found = self._known[condition] = log(max(total, IMPOSSIBLE))
        return found

    def log_probability(self, conditions: Conditions) -> float:
        # Exactly rounded, so that the sum is the same to the last bit in any order, and so in every process.
        return self.log_empty + fsum(map(self.log_odds, conditions - self.options.fixed))

    def overruling(self, conditions: Conditions) -> float:
        """How much of the query's improbability comes of leaving out what the policy is all but sure of."""
        total = 0.0
        if self._firm:
            filled = set(map(self.options.slot if self.options.own_slots else slot_of, conditions))
            for slot, cost in self._firm.items():
                if slot not in filled:
                    total += cost
        return total

    def source(self, condition: Condition) -> Source:
        return self.strongest[condition].source if condition in self.strongest else Source.IMPLICIT

    def likeliest(
        self, width: int, allowed: Callable[[Condition], object] | None = None, floor: float = FLOOR
    ) -> list[Conditions]:
        """Systematic search: the likeliest queries made of the allowed cues, best first."""
        beam: list[tuple[float, tuple[Condition, ...]]] = [(1.0, ())]
        for cued in self.cued.values():
            scored = [
                (these, c) for c, these in cued.items() if these > floor and (not allowed or allowed(c))
            ]
            if not scored:
                continue
            for so_far, chosen in beam[:]:
                for these, condition in scored:
                    for other in chosen:
                        if self._clash(condition, other):
                            break
                    else:
                        beam.append((so_far * these, (*chosen, condition)))
            beam.sort(key=itemgetter(0), reverse=True)
            del beam[SPARE * width :]
        return [
            self.options.fixed.union(chosen) for found, chosen in beam[:width] if found >= floor * beam[0][0]
        ]

    def reuses_words(self, conditions: Conditions) -> bool:
        cued = [condition for condition in sorted(conditions) if condition in self.strongest]
        return any(self._clash(one, other) for one, other in combinations(cued, 2))

    def _clash(self, one: Condition, other: Condition) -> bool:
        """Whether two conditions rest on the same words, as beds and baths on one "2", or say too much."""
        if one.column == other.column and not {one.op, other.op}.isdisjoint(("=", "in")):
            return True
        first, second = self.strongest[one], self.strongest[other]
        if first.message != second.message or not first.cue or not second.cue:
            return False
        a, b = first.cue.mention, second.cue.mention
        return (
            a.first < b.last
            and b.first < a.last
            and not self._said_twice(one)
            and not self._said_twice(other)
        )

    def _said_twice(self, condition: Condition) -> bool:
        """Whether other words ask for it nearly as well, as in "2 beds and 2 baths"."""
        slot = slot_of(condition)
        best = odds(self.strongest[condition].logit - self.options.slots[slot][0].logit)
        return self.cued[slot][condition] > SECOND_CUE * best
