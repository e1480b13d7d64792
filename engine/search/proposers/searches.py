"""Searches on what was asked: the policy's likeliest queries, and those that return the row offered."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import inf
from operator import attrgetter
from typing import NamedTuple

from engine.factors import Features, Weights, clipped, dot, odds
from engine.search.evidence.agent_mentions import Novelty
from engine.search.evidence.likelihood import Act, Reply
from engine.search.evidence.offered_rows import SURE, OfferedRow
from engine.search.evidence.reporting import ReportingModel
from engine.search.evidence.row_choice import RowChoiceScorer
from engine.search.factors.steps import Search
from engine.search.policy.distribution import Conditions, QueryDistribution
from engine.search.policy.options import HOPELESS, SlotScorer
from engine.search.policy.slots import Past
from engine.search.proposers import search_factors
from engine.search.proposers.candidates import (
    SEARCH_HEAD,
    Candidate,
    DialogFeatures,
    Kind,
    Searched,
    SearchState,
    TableCandidates,
    head,
)
from engine.search.proposers.search_factors import FULL_PROOF, UNLIKELY
from engine.turns.reader import Transcript
from engine.turns.rowsets import NO_ROWS
from engine.turns.text import Text
from kbs.query import Condition, Query

WIDTH = 6  # queries from the policy, and as many again that return the row
KEPT = 6
WORTH_WEIGHING = 6.0  # nats behind the table's best query
WORTH_ASKING = -1.5  # log odds of a cue that makes its table worth a search
WORTH_OFFERING = 0.25  # trust in an offer that does so
FIRM = 0.0  # log odds of a cue that starts a new request
LOOK_AHEAD, LOOK_AHEAD_MESSAGES = 2, 12  # offers, and how far on
LATELY = 6  # messages
UNWORDED = -4.5  # log odds from the wording, below which it as good as rules a search out
HALF_WORDED = UNWORDED / 2  # log odds of any search, from which a firm request is enough
LEAST_POLICY = 2 * UNLIKELY
REACH = 9.0  # nats of the policy, behind a query with none of the `FAULTS`
FAULTS = (Search.MISSES_NEW, Search.MISSES_KNOWN, Search.CONTRADICTED, Search.MISCOUNTED)
IMPLICIT_BASES = 2
IMPLICIT_VALUES = 4
SHOWN_ROWS = 8
RELATIVE: dict[str, Search | None] = {
    **dict.fromkeys((Search.FITS_NEW, Search.FITS_KNOWN, Search.FITS_FURTHER, Search.FITS_LATER)),
    Search.IMPLICIT_ECHOED: None,
    Search.ECHOED: Search.BEST_ECHOED,
    Search.NOT_ECHOED: None,
    Search.COUNTED: Search.BEST_COUNTED,
    Search.MISCOUNTED: Search.BEST_MISCOUNTED,
    Search.MISSES_NEW: None,
    Search.MISSES_KNOWN: Search.BEST_MISSES_KNOWN,
    Search.CONTRADICTED: None,
}
"""Evidence that tells queries apart is measured from the best query's. Its own speaks for any search."""
Rescorer = Callable[[Transcript, int, Sequence[Query]], Sequence[float]]
"""Another policy's log π for queries at a turn, to stand in for the pointer's."""


class ScoredQuery(NamedTuple):
    """By the policy and the evidence, which tell one table's queries apart."""

    score: float
    conditions: Conditions
    searched: Searched
    features: Features


@dataclass(frozen=True, eq=False)
class Searches:
    slot_scorer: SlotScorer
    row_scorers: Mapping[str, RowChoiceScorer]
    reporting: ReportingModel
    weights: Weights
    rescorer: Rescorer | None = None
    unseen: Text | None = None  # an empty text to stand in for the reply, where there is no hindsight

    def distribution(
        self, dialog: DialogFeatures, turn: int, table: str, past: Past, decided: Sequence[Condition] = ()
    ) -> QueryDistribution:
        fixed = dialog.scopes.get(table, frozenset())
        options = self.slot_scorer.options(dialog.transcript, dialog.cues, turn, table, past, fixed, decided)
        return QueryDistribution(options, self.slot_scorer)

    def is_worthwhile(self, dialog: DialogFeatures, turn: int, table: str, past: Past) -> bool:
        trust, cued = 0.0, HOPELESS
        for offer in dialog.offers[table].get(turn, ()):
            if offer.novelty is not Novelty.OLD:
                trust = max(trust, offer.trust)
        for cues in dialog.cues[max(past.turn + 1, turn - LATELY) : turn]:
            if table in cues:
                cued = max(cued, cues[table][0][1])
        if dialog.worded(turn, head(None, table)) <= UNWORDED:
            return cued > FIRM and (trust > SURE or dialog.worded(turn, SEARCH_HEAD) > HALF_WORDED)
        worded = dialog.worded(turn, head(Kind.SEARCH, table)) > 0
        if cued > HOPELESS and _denies_a_request(dialog, turn, table):
            return True
        return worded or trust > WORTH_OFFERING or cued > WORTH_ASKING

    def propose(
        self,
        dialog: DialogFeatures,
        turn: int,
        table: str,
        state: SearchState,
        wanted: Sequence[Query] = (),
        always: bool = False,
    ) -> TableCandidates | None:
        """`wanted` queries are among the candidates, whether or not they would have been proposed.

        `always`: even where nothing points to this table.
        """
        past = state.past(table)
        worthwhile = always or self.unseen is not None or self.is_worthwhile(dialog, turn, table, past)
        if not worthwhile and not wanted:
            return None
        decided = [condition for query in wanted for condition in query.conditions]
        distribution = self.distribution(dialog, turn, table, past, decided)
        reply = self._reply(dialog, turn, table)
        likeliest = distribution.likeliest(WIDTH)
        scored = self._explored(dialog, turn, distribution, reply, likeliest, past)
        best = scored[0]
        kept = {one.conditions: one for one in scored[:KEPT] if one.score > best.score - WORTH_WEIGHING}
        proposed = set(kept if worthwhile else ())
        if extra := [query.conditions for query in wanted if query.conditions not in kept]:
            kept |= {one.conditions: one for one in self._scored(dialog, turn, distribution, reply, extra)}

        usual: Features = {factor: value for factor, value in best.features.items() if factor in RELATIVE}
        candidates = []
        for conditions, one in kept.items():
            is_wanted, forced = (
                bool(wanted) and Query(table, conditions) in wanted,
                conditions not in proposed,
            )
            again = past.turn >= 0 and conditions == past.conditions and not is_wanted
            if (one.searched.judged.act is Act.OFFER or not again) and (is_wanted or not forced):
                _measure_from(usual, one.features)
                kind = Kind.AGAIN if again else Kind.SEARCH
                candidates.append(_candidate(dialog, turn, state, past, one, kind, forced))
        shared = search_factors.of_table(
            dialog, turn, past, best.searched, distribution.log_probability(likeliest[0])
        )
        shared[Search.BEST_CONDITIONS] = len(best.conditions - distribution.options.fixed)
        shared |= {whole: value for factor, value in usual.items() if (whole := RELATIVE[factor])}
        return TableCandidates(shared, candidates) if candidates else None

    def _reply(self, dialog: DialogFeatures, turn: int, table: str) -> Reply:
        return Reply(
            self.unseen or dialog.transcript.texts[turn],
            dialog.offers[table].get(turn, ()),
            _offered_next(dialog, turn, table),
            self.row_scorers[table],
            self.reporting,
            self.slot_scorer.finder.statistics,
        )

    def _explored(
        self,
        dialog: DialogFeatures,
        turn: int,
        distribution: QueryDistribution,
        reply: Reply,
        likeliest: Sequence[Conditions],
        past: Past,
    ) -> list[ScoredQuery]:
        """The likeliest queries, those that return the row offered, and those with implicit conditions.

        Best first. Once a query accounts for the reply, far less likely ones are not tried.
        """
        bases, offer, rowsets = likeliest, reply.offer, reply.rowsets
        if offer and offer.trust > WORTH_OFFERING:
            bases = distribution.likeliest(WIDTH, lambda c: rowsets.meeting(c).intersect(offer.clues[0].rows))
        said = [*likeliest, *bases, *[past.conditions] * (past.turn >= 0)]
        scored = self._scored(dialog, turn, distribution, reply, said)
        best, floor = scored[0], -inf
        if best.searched.judged.result and not any(map(best.features.get, FAULTS)) and not self.rescorer:
            floor = best.searched.log_policy - REACH
        implied = [
            conditions
            for conditions in self._implied(distribution, reply, bases[:IMPLICIT_BASES], floor)
            if conditions not in said
        ]
        if implied:
            scored += self._scored(dialog, turn, distribution, reply, implied)
            scored.sort(key=attrgetter("score"), reverse=True)
        return scored

    def _implied(
        self, distribution: QueryDistribution, reply: Reply, bases: Sequence[Conditions], floor: float
    ) -> Iterator[Conditions]:
        """With conditions that the row or an echo gives away, where their log π is over `floor`."""
        rowsets, table, offer = reply.rowsets, reply.table, reply.offer
        offer = offer if offer and offer.trust > WORTH_OFFERING else None
        if not offer and not reply.values:
            return
        usual = self.slot_scorer.implied[table]
        for base in bases:
            taken = {condition.column for condition in base}
            room = floor - distribution.log_probability(base)
            least, rows = odds(room), None
            found: list[Condition] = []
            for (column, _, _), these in distribution.implicit.items():
                if these <= least or column in taken or column not in usual:
                    continue
                if not (said := reply.values.get(column, ())) and not (offer and usual[column]):
                    continue
                if rows is None:
                    result = rowsets.result(base)
                    shown = offer and result.intersect(offer.clues[0].rows)
                    rows = rowsets.rows(offer.fit(result).rows, SHOWN_ROWS) if offer and shown else []
                held = dict.fromkeys([v for row in rows for v in rowsets.cells.values(table, column, row)])
                values = [v for v in said if v in held or not rows] or (held if usual[column] else ())
                if len(values) <= IMPLICIT_VALUES:
                    found += [Condition(column, "=", value) for value in values]
            for condition in found:
                if distribution.log_odds(condition) > room:
                    yield base | {condition}
            if rows and base is bases[0] and len(found) > 1:
                likely = [
                    c for c in found if reply.echoes(c) or self.slot_scorer.used(table, c.column) > SURE
                ]
                for a, b in combinations(likely[:IMPLICIT_VALUES], 2):
                    if a.column != b.column and distribution.log_odds(a) + distribution.log_odds(b) > room:
                        yield base | {a, b}

    def _scored(
        self,
        dialog: DialogFeatures,
        turn: int,
        distribution: QueryDistribution,
        reply: Reply,
        queries: Sequence[Conditions],
    ) -> list[ScoredQuery]:
        """Best first."""
        queries = list(dict.fromkeys(queries))
        if self.rescorer:
            policies = self.rescorer(
                dialog.transcript, turn, [Query(reply.table, found) for found in queries]
            )
        else:
            policies = list(map(distribution.log_probability, queries))
        scored = []
        for conditions, log_policy in zip(queries, policies, strict=True):
            judged = reply.judge(conditions, distribution.options.fixed)
            features = search_factors.evidence(dialog, turn, distribution, reply, conditions, judged)
            overruling = 0.0 if self.rescorer else distribution.overruling(conditions)
            features[Search.POLICY] = max(log_policy + overruling, LEAST_POLICY)
            features[Search.OVERRULES] = overruling
            searched = Searched(distribution, reply, judged, log_policy)
            scored.append(ScoredQuery(dot(self.weights, features), conditions, searched, features))
        return sorted(scored, key=attrgetter("score"), reverse=True)


def _measure_from(usual: Features, features: Features) -> None:
    for factor in usual | dict.fromkeys(filter(RELATIVE.__contains__, features), 0.0):
        if difference := features.pop(factor, 0.0) - usual.get(factor, 0.0):
            features[factor] = clipped(difference, UNLIKELY, FULL_PROOF)


def _candidate(
    dialog: DialogFeatures,
    turn: int,
    state: SearchState,
    past: Past,
    scored: ScoredQuery,
    kind: Kind,
    forced: bool,
) -> Candidate:
    _, conditions, searched, features = scored
    reply, judged = searched.reply, searched.judged
    query, requested = Query(reply.table, conditions), 0.0
    if kind is Kind.AGAIN:
        features[Search.AGAIN] = 1
    else:
        request = search_factors.request_of(dialog.transcript, turn, past, query, searched)
        features |= search_factors.of_query(dialog, turn, state, past, query, searched, request)
        requested = request.chance
    small = judged.result if len(judged.result) <= SHOWN_ROWS else NO_ROWS
    rows = reply.rowsets.rows(judged.shown or small, SHOWN_ROWS)
    for offer in reply.further:
        rows += reply.rowsets.rows(offer.rows & judged.result, 1)
    if (
        judged.act is Act.REPORT
        and judged.shown
        and state.rows.isdisjoint((reply.table, row) for row in rows)
    ):
        features |= search_factors.detailed(features, reply.offers[0].news(judged.shown))
    return Candidate(query, kind, searched, features, rows, requested, forced)


def _denies_a_request(dialog: DialogFeatures, turn: int, table: str) -> bool:
    """Whether the agent says no, and repeats words that may have asked for something."""
    texts = dialog.transcript.texts
    said = (
        texts[at].words[cue.mention.first : cue.mention.last]
        for at in dialog.transcript.requests[turn]
        for cue, _ in dialog.cues[at].get(table, ())
    )
    return texts[turn].denies and any(map(set(texts[turn].words).issuperset, said))


def _offered_next(dialog: DialogFeatures, turn: int, table: str) -> list[OfferedRow]:
    found: list[OfferedRow] = []
    offers = dialog.offers[table]
    for at in range(turn + 1, min(len(dialog.cues), turn + 1 + LOOK_AHEAD_MESSAGES)):
        if dialog.transcript.by_customer[at]:
            if any(logit > FIRM for _, logit in dialog.cues[at].get(table, ())):
                break
        elif at in offers and offers[at][0].novelty is Novelty.NEW and offers[at][0].trust > SURE:
            found.append(offers[at][0])
    return found[: LOOK_AHEAD if turn in offers else 1]
