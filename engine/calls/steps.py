"""One step of decoding: a softmax over the candidates and stopping."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.calls.state import Candidate
from engine.factors import odds

Chances = Mapping[Candidate | None, float]
"""None stands for stopping."""
GIVEN, INDUCED = (0.58, 0.45), (0.7, 0.32)
"""The chance of stopping below which a tool's call is taken, and the share of it that the call must have.

A call that is a little less likely than not still adds to F1. Induced tools overlap, and share the chance.
"""


class Step(NamedTuple):
    """The call taken, or None. A call that waited for an id, or gave one, has the step that was its
    `cause`.
    """

    turn: int
    taken: Candidate | None
    chances: Chances
    implied: bool = False
    cause: "Step | None" = None


def chances_of(candidates: Sequence[Candidate]) -> Chances:
    found: dict[Candidate | None, float] = {one: odds(one.score) for one in candidates}
    total = 1 + sum(found.values())
    found[None] = 1.0
    return {one: these / total for one, these in found.items()}


def preferred(chances: Chances) -> Candidate | None:
    best = max(filter(None, chances), key=chances.__getitem__, default=None)
    stop, rivalled = INDUCED if best and best.signature.tool.induced else GIVEN
    return best if best and chances[None] < stop and chances[best] > rivalled * chances[None] else None
