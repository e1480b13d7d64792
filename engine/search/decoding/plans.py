"""Decoding: before each agent message, take the likeliest next look-up until stopping is likelier.

Each step is one softmax over the candidates and stopping. Hindsight comes in as factors, such as the rows
offered next, so a step never has to be taken back, and the weights are fitted on the very choice they make.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import NamedTuple

from engine.factors import Features, Weights, dot, odds
from engine.search.decoding.constraint import ExpectedSearch, SearchConstraint
from engine.search.evidence.offered_rows import SURE
from engine.search.proposers.candidates import Candidate, DialogFeatures, Kind, SearchState, TableCandidates
from engine.search.proposers.search_factors import settled
from engine.search.proposers.searches import Searches
from kbs.query import Query

PROPOSED = 3.0  # log odds added to a search that another system has proposed
NEGLIGIBLE = 1e-3  # odds against stopping, below which a table's searches are not weighed for a further step


@dataclass(slots=True, eq=False)
class SearchStep:
    """One choice. Where a constraint can judge it, `right` has what it allows, with None for stopping."""

    turn: int
    candidates: Sequence[Candidate]
    scores: Sequence[float]
    shared: Mapping[str, Features]  # by table
    chances: Mapping[Candidate | None, float]  # with None for stopping
    chosen: Candidate | None = None
    right: Sequence[Candidate | None] = ()
    excused: Sequence[Candidate] = ()
    expected: bool = False  # whether the one chosen is a look-up of the constraint's

    def features(self, candidate: Candidate) -> Features:
        return self.shared[candidate.query.table] | candidate.features

    @property
    def lookup_chance(self) -> float:
        return sum(chance for c, chance in self.chances.items() if c and c.kind is not Kind.AGAIN)

    def best(self, among: Sequence[Candidate | None]) -> Candidate | None:
        return max(among, key=self.chances.__getitem__, default=None)


class Decoded(NamedTuple):
    dialog: DialogFeatures
    steps: Sequence[SearchStep]
    state: SearchState

    @property
    def lookups(self) -> list[tuple[SearchStep, Candidate]]:
        return [(s, s.chosen) for s in self.steps if s.chosen and s.chosen.kind is not Kind.AGAIN]


@dataclass(frozen=True, eq=False)
class SearchDecoder:
    searches: Searches
    weights: Weights
    only_at_offers: bool = False  # the paper's heuristic: a look-up comes where a new row is named

    def decode(self, dialog: DialogFeatures, constraint: SearchConstraint | None = None) -> Decoded:
        state, steps = SearchState(), []
        pending = list(constraint.expected) if constraint else []
        for turn in dialog.transcript.turns:
            for step, after in self._plan(dialog, turn, state, constraint, pending):
                steps.append(step)
                state = after
        return Decoded(dialog, steps, state)

    def _plan(
        self,
        dialog: DialogFeatures,
        turn: int,
        state: SearchState,
        constraint: SearchConstraint | None,
        pending: list[ExpectedSearch],
    ) -> Iterator[tuple[SearchStep, SearchState]]:
        """The steps before one message, each with the state after it. Takes what it places off `pending`."""
        tables = self.propose(dialog, turn, state, [one.query for one in pending if one.turn == turn])
        while tables:
            step = self.step(dialog, turn, state, tables)
            step = _constrained(step, constraint, pending) if constraint else self._free(step, dialog)
            if not step.chosen:
                yield step, state
                return
            state = state.after(turn, step.chosen)
            yield step, state
            if step.expected and (due := [one.query for one in pending if one.turn == turn]):
                tables = self.propose(dialog, turn, state, due)
                continue
            if len(tables) == 1:
                return
            likely = {
                c.query.table
                for c, score in zip(step.candidates, step.scores, strict=True)
                if odds(score) > NEGLIGIBLE
            }
            tables = {t: found for t, found in tables.items() if t in likely and t != step.chosen.query.table}

    def propose(
        self,
        dialog: DialogFeatures,
        turn: int,
        state: SearchState,
        due: Sequence[Query] = (),
        always: bool = False,
    ) -> dict[str, TableCandidates]:
        """A table is searched once before a message, unless more is `due`."""
        wanted = [*due, *filterfalse(state.made, _opinions(dialog, turn))]
        begun = not always and state.lookups and state.lookups[-1].turn == turn
        done = [candidate.query.table for candidate in state.at(turn)] if begun else ()
        tables = {}
        for table in self.searches.row_scorers:
            if table not in done or any(query.table == table for query in due):
                these = wanted and [query for query in wanted if query.table == table]
                if found := self.searches.propose(dialog, turn, table, state, these, always):
                    tables[table] = found
        return tables

    def step(
        self, dialog: DialogFeatures, turn: int, state: SearchState, tables: Mapping[str, TableCandidates]
    ) -> SearchStep:
        shared = {table: settled(found, state, turn, dialog) for table, found in tables.items()}
        opinions, candidates, scores = _opinions(dialog, turn), [], []
        for table, found in tables.items():
            base = dot(self.weights, shared[table])
            for candidate in found.candidates:
                proposed = candidate.query in opinions and candidate.kind is Kind.SEARCH
                candidates.append(replace(candidate, forced=False) if proposed else candidate)
                scores.append(base + dot(self.weights, candidate.features) + PROPOSED * proposed)
        masses = [*map(odds, scores), 1.0]
        total = sum(masses)
        chances = {c: mass / total for c, mass in zip([*candidates, None], masses, strict=True)}
        return SearchStep(turn, candidates, scores, shared, chances)

    def _free(self, step: SearchStep, dialog: DialogFeatures) -> SearchStep:
        if self.only_at_offers and step.turn not in dialog.offering:
            return step
        step.chosen = _preferred(step, step.candidates)
        return step


def _opinions(dialog: DialogFeatures, turn: int) -> Sequence[Query]:
    if not (proposed := dialog.transcript.dialog.proposed):
        return ()
    return [
        Query(one.query.table, one.query.conditions) for one in proposed if one.turn == turn and one.query
    ]


def _preferred(step: SearchStep, among: Sequence[Candidate]) -> Candidate | None:
    """The best look-up if some look-up is likelier than none; else, perhaps, the last result read again."""
    lookups = [candidate for candidate in among if candidate.kind is not Kind.AGAIN]
    idle: list[Candidate | None] = [None, *(c for c in among if c.kind is Kind.AGAIN)]
    made, unmade = (sum(map(step.chances.__getitem__, these)) for these in (lookups, idle))
    return step.best(lookups if made > unmade else idle)


def _constrained(step: SearchStep, constraint: SearchConstraint, pending: list[ExpectedSearch]) -> SearchStep:
    """Take the best step that the constraint allows."""
    turn, lookups = step.turn, [c for c in step.candidates if c.kind is not Kind.AGAIN]
    open_now = [one for one in pending if one.earliest <= turn <= one.turn]
    matches = {c: one for c in lookups for one in reversed(open_now) if one.accepts(c.query)}
    due = [c for c, one in matches.items() if one.turn == turn]
    excused = [c for c in lookups if c not in matches and not c.forced and constraint.excuses(turn, c.query)]
    right: list[Candidate | None] = [c for c in matches if not c.forced]
    if not due:
        again = [c for c in step.candidates if c.kind is Kind.AGAIN]
        surely = any(c.searched.reply.offers[0].trust > SURE for c in again)
        right += [*again, *[None] * (not surely)]
    preferred = _preferred(step, [c for c in step.candidates if not c.forced])
    if not due and preferred not in matches and (preferred in excused or turn in constraint.unjudged):
        return replace(step, chosen=preferred)
    right = right or list(due)  # nothing that is due was proposed, so it is forced
    chosen = step.best(right)
    if chosen in matches and chosen:
        pending.remove(matches[chosen])
    return replace(step, chosen=chosen, right=right, excused=excused, expected=chosen in matches)
