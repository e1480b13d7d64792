"""Weights in groups that add up: those of every argument, of a write's, of a key's, and of one parameter."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Groups = tuple[str, ...]
"""From the most general to one tool's or one parameter's own."""
DECIMALS = 3


@dataclass(frozen=True, eq=False)
class GroupedWeights:
    groups: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    _summed: dict[Groups, dict[str, float]] = field(default_factory=dict, repr=False)

    def of(self, groups: Groups) -> Mapping[str, float]:
        if groups not in self._summed:
            summed = self._summed[groups] = {}
            for group in groups:
                for name, weight in self.groups.get(group, {}).items():
                    summed[name] = summed.get(name, 0.0) + weight
        return self._summed[groups]

    def __add__(self, other: "GroupedWeights") -> "GroupedWeights":
        found = {group: dict(weights) for group, weights in self.groups.items()}
        for group, weights in other.groups.items():
            into = found.setdefault(group, {})
            into |= {name: into.get(name, 0.0) + weight for name, weight in weights.items()}
        return GroupedWeights(found)

    def __sub__(self, other: "GroupedWeights") -> "GroupedWeights":
        return self + GroupedWeights(
            {g: {name: -w for name, w in these.items()} for g, these in other.groups.items()}
        )

    def rounded(self) -> dict[str, dict[str, float]]:
        found = {
            group: {
                name: short for name, weight in sorted(weights.items()) if (short := round(weight, DECIMALS))
            }
            for group, weights in sorted(self.groups.items())
        }
        return {group: weights for group, weights in found.items() if weights}
