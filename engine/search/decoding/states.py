"""What the customer wants before each agent message, for the exports that hold a dialog state."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from engine.predictions import State
from engine.search.decoding.plans import Decoded
from engine.search.policy.distribution import QueryDistribution
from engine.search.proposers.candidates import SearchState
from engine.search.proposers.searches import FIRM, Searches
from kbs.query import Query


def states(decoded: Decoded, queries: Sequence[Query], searches: Searches) -> Iterator[State]:
    """At a look-up, its query. Between them, the policy's reading of each request on the current table."""
    dialog, lookups = decoded.dialog, decoded.state.lookups
    turns = [placed.turn for placed in lookups]
    query: Query | None = None
    for turn in dialog.transcript.turns:
        done = bisect_right(turns, turn)
        if turn in turns:
            query = queries[done - 1]
        elif lookups and turn and dialog.transcript.by_customer[turn - 1]:
            table = lookups[min(done, len(lookups) - 1)].candidate.query.table
            cues = dialog.cues[turn - 1].get(table)
            if cues and cues[0][1] > FIRM:
                distribution = _distribution(decoded, turn, table, SearchState(lookups[:done]), searches)
                [wanted] = distribution.likeliest(1)
                query = Query(table, wanted) if wanted else query
        yield State(turn, query)


def _distribution(
    decoded: Decoded, turn: int, table: str, state: SearchState, searches: Searches
) -> QueryDistribution:
    """The decoder has mostly made it already."""
    for step in decoded.steps:
        for candidate in step.candidates if step.turn == turn else ():
            if candidate.query.table == table:
                return candidate.searched.distribution
    return searches.distribution(decoded.dialog, turn, table, state.past(table))
