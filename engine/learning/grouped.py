"""Choices whose weights come in groups that add up, and their fit."""

from collections.abc import Callable, Sequence

from engine.calls.arguments.pointer import Alternative
from engine.calls.arguments.words import WORDS
from engine.calls.weights import GroupedWeights
from engine.softmax import Choices, fit_choices

PART = "\n"


class GroupedChoices(Choices):
    def teach(self, alternatives: Sequence[Alternative]) -> None:
        found = []
        for groups, features, right in alternatives:
            prefix = PART.join(groups) + PART
            found.append(({prefix + name: value for name, value in features.items() if value}, right))
        self.add(found)


def fit_groups(
    parts: Sequence[tuple[Choices, float]],
    centre: GroupedWeights,
    l2_strength: Callable[[str, str], float],
    own: bool,
    start: GroupedWeights | None = None,
    iterations: int = 100,
    signs: Callable[[str, str], str] = lambda group, name: "?",
) -> GroupedWeights:
    """`own` also fits the last group of each choice, which is a tool's or a parameter's, words and all."""

    def shared(column: str) -> list[str]:
        *groups, name = column.split(PART)
        kept = groups[-1:] * own if name.startswith(WORDS) else groups if own else groups[:-1]
        return [f"{group}{PART}{name}" for group in kept]

    def flat(weights: GroupedWeights) -> dict[str, float]:
        return {f"{g}{PART}{name}": w for g, these in weights.groups.items() for name, w in these.items()}

    fitted = fit_choices(
        parts,
        flat(centre),
        lambda name: l2_strength(*name.split(PART)),
        lambda name: signs(*name.split(PART)),
        iterations,
        start=flat(start) if start else None,
        shared=shared,
    )
    found = {group: dict(weights) for group, weights in centre.groups.items()}
    for column, weight in fitted.items():
        group, name = column.split(PART)
        found.setdefault(group, {})[name] = weight
    return GroupedWeights(found)
