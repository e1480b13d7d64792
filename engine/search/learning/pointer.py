"""The pointer policy as the trainer sees it: `QueryDistribution`'s probabilities for a batch, in torch.

It points at cues rather than naming values, so it handles values that it never saw.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, repeat

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from engine.factors import CERTAIN
from engine.search.policy.distribution import IMPOSSIBLE, QueryDistribution
from engine.search.policy.options import SlotScorer
from engine.search.policy.slots import LEFT_EMPTY, Option, Options, Source
from kbs.query import Condition, Query

STEPS_AN_EPOCH = 3
SMALLEST_BATCH = 32
RANDOM_POOL = 4  # times the beam's width, to draw its random members from


class _Flat:
    """A batch's options laid end to end."""

    def __init__(self, contexts: Sequence[Options], ids: Mapping[str, int], device: str) -> None:
        slots = [options for context in contexts for options in context.slots.values()]
        self.options = [option for options in slots for option in options]
        self.columns = [slot[0] for context in contexts for slot in context.slots]
        sizes = np.array([len(options) for options in slots], dtype=np.int64)
        self.starts = np.cumsum(sizes) - sizes
        self.slot = np.repeat(np.arange(len(slots)), sizes)
        self.context = np.repeat(np.arange(len(contexts)), [len(context.slots) for context in contexts])
        owned = [part for option in self.options for part in option.parts]
        parts = dict(zip(map(id, owned), owned, strict=True))
        places = {key: place for place, key in enumerate(parts)}
        rows = np.repeat(np.arange(len(parts)), list(map(len, parts.values())))
        columns = np.fromiter(map(ids.get, chain.from_iterable(parts.values()), repeat(-1)), np.int64)
        values = np.fromiter(chain.from_iterable(map(dict.values, parts.values())), np.float32)
        trained = (columns >= 0) & (values != 0)
        self._rows, self._columns, self._values = (
            torch.as_tensor(one[trained], device=device) for one in (rows, columns, values)
        )
        self._parts = torch.as_tensor(np.fromiter(map(places.get, map(id, owned)), np.int64), device=device)
        self._size = len(parts)
        self._logits = torch.tensor([option.logit for option in self.options], device=device)

    def logits(self, changes: Tensor) -> Tensor:
        moved = changes.index_select(0, self._columns) * self._values
        parts = changes.new_zeros(self._size).index_add(0, self._rows, moved).index_select(0, self._parts)
        return (self._logits + parts.view(-1, len(LEFT_EMPTY.parts)).sum(1)).clamp(-CERTAIN, CERTAIN)


class PointerPolicy:
    """Trains changes to the weights that scored `contexts`.

    `l2_strength` says how hard a feature is held to the prior, which it has left by `moved`; None is never.
    """

    epochs = 10
    learning_rate = 0.12

    def __init__(
        self,
        contexts: Sequence[Options],
        slot_scorer: SlotScorer,
        moved: Mapping[str, float],
        l2_strength: Callable[[str], float | None],
        device: str,
    ) -> None:
        self.batch = max(SMALLEST_BATCH, -(-len(contexts) // STEPS_AN_EPOCH))
        self._slot_scorer, self._device = slot_scorer, device
        options = (option for context in contexts for found in context.slots.values() for option in found)
        parts = {id(part): part for option in options for part in option.parts}
        names = dict.fromkeys(chain.from_iterable(parts.values()))
        firm = {name: held for name in names if (held := l2_strength(name)) is not None}
        self._ids = {name: place for place, name in enumerate(firm)}
        self._flats: dict[tuple[Options, ...], _Flat] = {}
        self._changes = nn.Parameter(torch.zeros(len(firm), device=device))
        self._moved = torch.tensor([moved.get(name, 0.0) for name in firm], device=device)
        self._l2_strength = torch.tensor(list(firm.values()), device=device)

    def _flat(self, contexts: Sequence[Options]) -> _Flat:
        if (key := tuple(contexts)) not in self._flats:
            self._flats[key] = _Flat(contexts, self._ids, self._device)
        return self._flats[key]

    def moved(self) -> dict[str, float]:
        """Each trained weight's difference from the prior's."""
        return dict(zip(self._ids, (self._moved + self._changes).tolist(), strict=True))

    def parameters(self) -> Iterator[nn.Parameter]:
        yield self._changes

    def penalty(self) -> Tensor:
        return (self._moved + self._changes).square() @ self._l2_strength / 2

    def scorer(self, contexts: Sequence[Options], queries: Sequence[Sequence[Query]]) -> Callable[[], Tensor]:
        flat = self._flat(contexts)
        # A condition's odds pool its options, an implicit one counting by the value's share.
        pooled: list[tuple[int, int]] = []
        shares: list[float] = []
        absent: list[int] = []
        uses: list[tuple[int, int]] = []
        owners: list[int] = []
        starts = iter(flat.starts.tolist())
        for number, (context, wanted) in enumerate(zip(contexts, queries, strict=True)):
            start_of = {slot: next(starts) for slot in context.slots}
            known: dict[Condition, int] = {}
            for query in wanted:
                for condition in sorted(query.conditions - context.fixed):
                    if condition not in known:
                        slot = context.slot(condition)
                        known[condition] = len(absent)
                        absent.append(start_of[slot])  # raises, rather than drop a condition with no slot
                        for at, option in enumerate(context.slots[slot], start_of[slot]):
                            if share := self._share(context, option, condition):
                                pooled.append((known[condition], at))
                                shares.append(share)
                    uses.append((len(owners), known[condition]))
                owners.append(number)

        def ints(values: object) -> Tensor:
            return torch.as_tensor(np.array(values, dtype=np.int64), device=self._device)

        def sums(size: int, index: Tensor, values: Tensor) -> Tensor:
            return values.new_zeros(size).index_add(0, index, values)

        (pool, member), (user, used) = (ints(pairs).view(-1, 2).T.contiguous() for pairs in (pooled, uses))
        slot_of, context_of, first, empty, owner = map(
            ints, (flat.slot, flat.context, flat.starts, absent, owners)
        )
        weight = torch.tensor(shares, dtype=torch.float32, device=self._device)

        def log_probabilities() -> Tensor:
            logits = flat.logits(self._changes)
            mass = logits.exp()
            left_empty = logits.index_select(0, first) - sums(len(first), slot_of, mass).log()
            pools = sums(len(empty), pool, mass.index_select(0, member) * weight) + IMPOSSIBLE
            odds = pools.log() - logits.index_select(0, empty)
            base = sums(len(contexts), context_of, left_empty).index_select(0, owner)
            return base.index_add(0, user, odds.index_select(0, used))

        return log_probabilities

    def _share(self, context: Options, option: Option, condition: Condition) -> float:
        if option.source is Source.IMPLICIT:
            return self._slot_scorer.share(context.table, condition)
        return float(option.condition == condition)

    def sample(self, contexts: Sequence[Options], count: int, rng: np.random.Generator) -> list[list[Query]]:
        flat = self._flat(contexts)
        logits: NDArray[np.float32] = flat.logits(self._changes).detach().cpu().numpy()
        drawn: list[list[Query]] = [[] for _ in contexts]
        for _ in range(count if flat.options else 0):
            noisy = logits + rng.gumbel(size=len(logits))
            won = noisy == np.maximum.reduceat(noisy, flat.starts)[flat.slot]
            won[flat.starts] = False
            winners = np.flatnonzero(won)
            slots = flat.slot[winners]
            chosen: list[list[Condition]] = [[] for _ in contexts]
            for at, slot, number in np.stack([winners, slots, flat.context[slots]], 1).tolist():
                condition, column = flat.options[at].condition, flat.columns[slot]
                chosen[number] += [condition] if condition else self._implicit(contexts[number], column, rng)
            for queries, context, conditions in zip(drawn, contexts, chosen, strict=True):
                queries.append(Query(context.table, context.fixed.union(conditions)))
        return drawn

    def _implicit(self, context: Options, column: str, rng: np.random.Generator) -> list[Condition]:
        """The condition of a random row, which draws each value by its share."""
        rows = len(self._slot_scorer.kb.tables[context.table])
        values = (
            self._slot_scorer.cells.values(context.table, column, int(rng.integers(rows))) if rows else ()
        )
        return [c for value in values if context.slot(c := Condition(column, "=", value)) in context.slots][
            :1
        ]

    def search(
        self, contexts: Sequence[Options], width: int, epsilon: float, rng: np.random.Generator
    ) -> list[list[Query]]:
        logits = iter(self._flat(contexts).logits(self._changes).tolist())
        beams = []
        for context in contexts:
            slots = {
                slot: [o._replace(logit=next(logits)) for o in found] for slot, found in context.slots.items()
            }
            now = QueryDistribution(
                Options(context.table, slots, context.fixed, context.own_slots), self._slot_scorer
            )
            ranked = now.likeliest(RANDOM_POOL * width if epsilon else width, floor=0)
            row_choices = [rng.random() < epsilon for _ in ranked[:width]]
            beam = [ranked.pop(int(rng.integers(len(ranked))) if random else 0) for random in row_choices]
            beams.append([Query(context.table, conditions) for conditions in beam])
        return beams
