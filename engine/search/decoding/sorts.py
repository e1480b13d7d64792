"""Sorts: "the cheapest" or "the latest" give a look-up an order and a limit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import and_

import numpy as np

from engine.search.decoding.plans import Decoded
from engine.turns.reader import Reader
from engine.turns.rowsets import Ordering
from kbs.cells import ORDERED
from kbs.markers import Marker, Meaning
from kbs.query import Order, Query

LEAST_CASES = 3
LEAST_AGREEMENT = 0.6  # of the rows offered after some words head the result in one order


def _asked(decoded: Decoded) -> Iterator[tuple[int, str, Marker]]:
    """Each look-up's index, with the words for a sort that came since the message of the one before."""
    transcript, since, previous = decoded.dialog.transcript, 0, 0
    for index, (turn, candidate) in enumerate(decoded.state.lookups):
        since, previous = previous if turn > previous else since, turn
        for at in range(turn - 1, since - 1, -1):
            text = transcript.texts[at]
            if text.markers and transcript.by_customer[at]:
                for marker in text.marked(Meaning.LOWEST, Meaning.HIGHEST):
                    yield index, f"{candidate.query.table}\t{text.said(marker)}", marker


def _headed(reader: Reader, decoded: Decoded, index: int) -> list[Ordering]:
    """The orders in which a row that the agent speaks of comes first, and not all rows tie."""
    turn, candidate = decoded.state.lookups[index]
    table, kb = candidate.query.table, reader.kb
    offers = decoded.dialog.offers[table].get(turn)
    if not offers or len(rows := kb.rows(candidate.query)) < 2:
        return []
    said = reduce(and_, [clue.rows for clue in offers[0].clues])
    shown = np.isin(rows, candidate.searched.reply.rowsets.members(said))
    found = []
    for column in kb.profiles[table].values() if shown.any() else ():
        if column.kind in ORDERED:
            ranks = kb.index(table, column.name).ranks[kb.index(table, column.name).codes[rows]]
            for descending, keys in ((False, ranks), (True, -ranks)):
                keys = np.nan_to_num(keys, nan=np.inf)
                if keys[shown].min() == keys.min() < keys.max():
                    found.append((column.name, descending))
    return found


def learn_sorts(reader: Reader, found: Iterable[Decoded]) -> dict[str, Ordering]:
    """The order that some words mean on a table, by the rows offered after them."""
    votes: dict[str, Counter[Ordering]] = defaultdict(Counter)
    cases: Counter[str] = Counter()
    for decoded in found:
        for index, key, _ in _asked(decoded):
            if orders := _headed(reader, decoded, index):
                cases[key] += 1
                votes[key].update(orders)
    best = {key: tally.most_common(1)[0] for key, tally in votes.items()}
    return {
        key: order for key, (order, n) in best.items() if n >= max(LEAST_CASES, LEAST_AGREEMENT * cases[key])
    }


def sorted_queries(reader: Reader, decoded: Decoded, learned: Mapping[str, Ordering]) -> list[Query]:
    """Each look-up's query, with the sort that was asked for, if a column fits the words."""
    queries = [candidate.query for _, candidate in decoded.state.lookups]
    for index, key, marker in _asked(decoded):
        query, descending = queries[index], marker.meaning is Meaning.HIGHEST
        columns = [c.name for c in reader.kb.profiles[query.table].values() if c.kind in ORDERED]
        about = {place for word in marker.about for place in reader.headers.like(word)}
        named = [(column, descending) for column in columns if (query.table, column) in about]
        headed = _headed(reader, decoded, index)
        orders = [o for o in named if o in headed] or ([learned[key]] if key in learned else named)
        orders = orders or [order for order in headed if order[1] == descending and not marker.about]
        if query.order or not orders or orders[0][0] not in columns:
            continue
        result = reader.kb.rows(limited := Query(query.table, query.conditions, (Order(*orders[0]),), 1))
        # One row is all that is kept only if it is the one row that the agent goes on to offer.
        offers = decoded.dialog.offers[query.table].get(decoded.state.lookups[index].turn, ())
        alone = len(offers) == 1 and tuple(orders[0]) in headed and len(result) == 1
        queries[index] = limited if alone else limited._replace(limit=None)
    return queries
