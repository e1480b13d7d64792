"""One dialog as a format's writer is given it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from annotator.exports.lookups import Lookup
from annotator.grounding.exchanges import Exchange
from annotator.grounding.marks import Mark
from annotator.values.records import AnnotatedCall, Review
from engine.predictions import State, Unexplained


class Entry(NamedTuple):
    """`jsonl` and `csv` write its `calls` and `lookups`, and training formats its `exchanges` and `keys`.

    `masked` are the turns that this export gave a weight of 0. A `cut` dialog has lost its end.
    """

    id: str
    messages: list[dict[str, Any]]
    extra: Mapping[str, Any]
    confidence: float
    review: Review
    states: tuple[State, ...]
    unexplained: tuple[Unexplained, ...]
    marks: tuple[Mark, ...] = ()
    calls: tuple[AnnotatedCall, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    exchanges: tuple[Exchange, ...] = ()
    keys: Mapping[str, str] = {}
    masked: frozenset[int] = frozenset()
    cut: bool = False

    @property
    def split(self) -> str | None:
        split = self.extra.get("split")
        return None if split in (None, "") else str(split)

    @property
    def unsourced(self) -> int:
        """How many of its calls have an id that nothing before them gives."""
        return sum(not (one.taught or one.call.optional) for one in self.exchanges)

    def before(self, end: int) -> "Entry":
        return self._replace(
            messages=self.messages[:end],
            calls=tuple(one for one in self.calls if one.call.turn < end),
            lookups=tuple(one for one in self.lookups if one.turn < end),
            exchanges=tuple(one for one in self.exchanges if one.turn < end),
            states=tuple(one for one in self.states if one.turn < end),
            unexplained=tuple(one for one in self.unexplained if one.turn < end),
            marks=tuple(one for one in self.marks if one.turn < end),
            cut=True,
        )
