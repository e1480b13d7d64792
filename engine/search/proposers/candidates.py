"""What proposers are given, and what they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import repeat
from typing import NamedTuple

from engine.factors import Features
from engine.ngram_classifier import UNSEEN
from engine.search.evidence.agent_mentions import AgentMention, Novelty
from engine.search.evidence.likelihood import Act, Judged, Reply
from engine.search.evidence.offered_rows import SURE, OfferedRow
from engine.search.policy.distribution import QueryDistribution
from engine.search.policy.options import Weighed
from engine.search.policy.slots import Past
from engine.turns.reader import Transcript
from kbs.memo import cached_property
from kbs.query import Condition, Query

SEARCH_HEAD = "a new search"  # the wording model of a search on any table


class Kind(StrEnum):
    SEARCH = "searches"
    AGAIN = "reads again"  # the last result, which is no look-up


class Searched(NamedTuple):
    distribution: QueryDistribution
    reply: Reply
    judged: Judged
    log_policy: float


@dataclass(slots=True, eq=False)
class Candidate:
    """One that is `forced` was not proposed, but decided or imported."""

    query: Query
    kind: Kind
    searched: Searched
    features: Features
    rows: Sequence[int]  # of its result, that the agent has now seen
    requested: float  # the chance that the customer has asked for something new in it
    forced: bool

    @property
    def act(self) -> Act:
        return self.searched.judged.act


class TableCandidates(NamedTuple):
    """The searches of one table before a message, and the features that they share."""

    shared: Features
    candidates: Sequence[Candidate]


@cache
def head(kind: Kind | None, table: str) -> str:
    """The wording model that learns to expect it. With no `kind`: any report of a search's result."""
    return f"{kind or 'reports'}\t{table}"


@dataclass(frozen=True, eq=False)
class DialogFeatures:
    """All that can be known of a dialog before any look-up is placed. The mappings go by table or by turn."""

    transcript: Transcript
    cues: Sequence[Weighed]
    agent_mentions: Mapping[int, Sequence[AgentMention]]
    scopes: Mapping[str, frozenset[Condition]]
    offers: Mapping[str, Mapping[int, Sequence[OfferedRow]]]
    position_odds: Mapping[int, Mapping[str, float]]

    @cached_property
    def offering(self) -> frozenset[int]:
        """The paper's heuristic: the turns where the agent names a row that the dialog has not seen."""
        offers = ((turn, found[0]) for some in self.offers.values() for turn, found in some.items())
        return frozenset(
            turn for turn, offer in offers if offer.novelty is Novelty.NEW and offer.trust > SURE
        )

    def worded(self, turn: int, head: str) -> float:
        """Log odds from the wording alone; zero until the logs have taught any."""
        return found.get(head, UNSEEN) if (found := self.position_odds.get(turn)) else 0.0


class Placed(NamedTuple):
    turn: int
    candidate: Candidate


class SearchState(NamedTuple):
    """The look-ups so far, and the rows already retrieved: reading those again is no look-up."""

    lookups: tuple[Placed, ...] = ()
    rows: frozenset[tuple[str, int]] = frozenset()

    def after(self, turn: int, candidate: Candidate) -> "SearchState":
        made = () if candidate.kind is Kind.AGAIN else (Placed(turn, candidate),)
        rows = self.rows.union(zip(repeat(candidate.query.table), candidate.rows))
        return SearchState(self.lookups + made, rows)

    def past(self, table: str) -> Past:
        last, elsewhere = None, -1
        for placed in self.lookups:
            if placed.candidate.query.table == table:
                last = placed
            else:
                elsewhere = placed.turn
        if not last:
            return Past(elsewhere=elsewhere)
        return Past(last.turn, last.candidate.query.conditions, last.candidate.act is Act.REFUSAL, elsewhere)

    def made(self, query: Query) -> bool:
        return bool(self.lookups) and query in [placed.candidate.query for placed in self.lookups]

    def at(self, turn: int) -> list[Candidate]:
        return [placed.candidate for placed in self.lookups if placed.turn == turn]
