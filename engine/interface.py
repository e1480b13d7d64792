"""What every kind of trained model does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from engine.dialogs import Dialog, Lookup
from engine.predictions import Forecast, Phrase, PredictedCall, Prediction
from kbs.query import Query
from kbs.tools import Call, Tool


class Model(Protocol):
    @property
    def workers(self) -> int | None:
        """How many forked processes may share its labelling. None is one a core."""

    def label(self, dialogs: Iterable[Dialog]) -> Iterator[Prediction]:
        """One prediction a dialog, in order, holding a batch at a time."""

    def forecast(self, dialog: Dialog) -> Forecast:
        """What comes before the agent's next message in an unfinished dialog."""

    def vocabulary(self) -> Sequence[Phrase]: ...

    def tools(self) -> Sequence[Tool]:
        """The tools that it induced from the logs, bound to the tables."""

    def suggest(self, dialog: Dialog, lookups: Sequence[Lookup], turn: int) -> Sequence[tuple[Query, ...]]:
        """Chains of queries that could be added before message `turn`, given the `lookups`. Best first."""

    def suggest_calls(self, dialog: Dialog, calls: Sequence[Call], turn: int) -> Sequence[PredictedCall]:
        """Each tool's best-filled call before message `turn`, given the `calls`. Likeliest first."""

    def warnings(self) -> Sequence[str]:
        """What its user should know, in sentences: that the logs and tables barely fit, or that it is old."""

    def beliefs(self) -> Mapping[str, float]:
        """For each source of opinions, the share of them that was borne out, from 0 to 1."""

    def to_bytes(self) -> bytes: ...
