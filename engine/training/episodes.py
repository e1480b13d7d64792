"""What a policy, a reward and the trainer know of each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

import numpy as np

from kbs.query import Query

if TYPE_CHECKING:
    from torch import Tensor, nn

Context = TypeVar("Context")
Past = TypeVar("Past", contravariant=True)


@dataclass(frozen=True, eq=False)
class Episode(Generic[Context]):
    """One look-up to learn from."""

    dialog_id: str
    context: Context  # the past, in the policy's own form
    reward: Callable[[Query], float]  # never negative; zero for a query that the evidence rules out
    explored: Mapping[Query, float]  # the positive rewards that systematic exploration found
    target: Query | None = None  # the decided query, if any


class Policy(Protocol[Past]):
    """π(query | past). Each method takes a batch of contexts."""

    epochs: int
    learning_rate: float
    batch: int

    def scorer(self, contexts: Sequence[Past], queries: Sequence[Sequence[Query]]) -> Callable[[], "Tensor"]:
        """A function, prepared once, giving log π of each context's queries, flat, as weights change."""

    def sample(self, contexts: Sequence[Past], count: int, rng: np.random.Generator) -> list[list[Query]]:
        """`count` independent draws for each context."""

    def search(
        self, contexts: Sequence[Past], width: int, epsilon: float, rng: np.random.Generator
    ) -> list[list[Query]]:
        """Distinct queries by beam search, likeliest first. A step is random with chance `epsilon`."""

    def penalty(self) -> "Tensor":
        """The regulariser for the whole training set: it is weighed against the sum over episodes."""

    def parameters(self) -> Iterator["nn.Parameter"]: ...
