"""The factors of a search: what the request, the reply and the results so far say for it."""

from collections.abc import Sequence
from functools import lru_cache
from math import fsum, log, log1p, sqrt
from typing import NamedTuple

from engine.factors import Features, clipped, sigmoid
from engine.search.evidence.agent_mentions import Novelty
from engine.search.evidence.likelihood import Act, Judged, Reply
from engine.search.evidence.offered_rows import MOST_OFFERS, SURE, OfferedRow
from engine.search.factors.company import CompanyFeature
from engine.search.factors.policy import Asked, Context
from engine.search.factors.steps import Search
from engine.search.policy.distribution import Conditions, QueryDistribution
from engine.search.policy.slots import Option, Past
from engine.search.proposers.candidates import (
    DialogFeatures,
    Kind,
    Searched,
    SearchState,
    TableCandidates,
    head,
)
from engine.turns.cells import Cells
from engine.turns.headers import TABLE
from engine.turns.reader import Transcript
from engine.turns.rowsets import NO_ROWS
from kbs.linking import Mention
from kbs.query import Query

WEAK_PROOF, FULL_PROOF = 3.0, 10.0  # nats
UNLIKELY = -12.0  # log probabilities below this all mean the same
KNOWN_SHARE = 0.5  # of a row's fit that counts as new at the least, however much of it had been said
CLEARLY_OTHER = 2.0  # weak proofs by which another table's row leads, past which it is no clearer
NO_ROW_SHOWN = (Search.NO_ROW_SHOWN, Search.LATER_NO_ROW_SHOWN, Search.UNCOUNTED_HABIT)
NEW_ROW = (Search.NEW_ROW, Search.NEW_NAME, Search.NEW_ROW_STRENGTH, Search.NEW_ROW_PROOF)
SHAPES = 4096
_makes = lru_cache(SHAPES)(CompanyFeature.MAKES.of)


def of_table(dialog: DialogFeatures, turn: int, past: Past, best: Searched, clearest: float) -> Features:
    """What all the searches of one table share. `clearest` is log π of the likeliest."""
    reply, table, transcript = best.reply, best.reply.table, dialog.transcript
    said = (*transcript.requests[turn], turn)
    named = {other for at in said for other, column in transcript.texts[at].headers if column == TABLE}
    features: Features = {
        Search.ANY: 1,
        Search.FIRST: past.turn < 0,
        Search.BEST_POLICY: max(clearest, UNLIKELY),
        Search.SCOPED: table in dialog.scopes,
        Search.TABLE_NAMED: table in named,
        Search.OTHER_NAMED: bool(named) and table not in named,
        Search.SWITCHES: past.elsewhere > past.turn,
        Search.WORDED_REPORT: dialog.worded(turn, head(None, table)),
    }
    own = 0.0
    if (offer := reply.offer) and best.judged.shown and offer.novelty is Novelty.NEW:
        own, fit = _proof(offer), offer.fit(best.judged.result)
        strength = max(fit.new_gain - fit.gain + best.judged.fit, KNOWN_SHARE * best.judged.fit)
        features[Search.NEW_ROW] = offer.trust
        features[Search.FOREIGN_OFFER] = log1p(reply.foreign) * (not offer.is_named)
        features[Search.NEW_NAME] = offer.trust * offer.is_named
        features[Search.NEW_ROW_STRENGTH] = clipped(strength, -1, WEAK_PROOF)
        features[Search.NEW_ROW_PROOF] = clipped(strength, WEAK_PROOF, FULL_PROOF) - WEAK_PROOF
    others = [found[turn][0] for other, found in dialog.offers.items() if other != table and turn in found]
    rival = max(map(_proof, new)) if (new := [o for o in others if o.novelty is Novelty.NEW]) else 0.0
    features[Search.OTHER_TABLE] = clipped((rival - own) / WEAK_PROOF, 0, CLEARLY_OTHER)
    return features


class Request(NamedTuple):
    """What has been said for a query's conditions that the last search lacked."""

    latest: int  # the last message with words for one, or -1
    fresh: list[tuple[Option, Mention]]  # since the last look-up on any table
    own: list[Option]  # of those, what is more than the name of a row that is being talked of
    chance: float  # that one of those was asked for


def request_of(transcript: Transcript, turn: int, past: Past, query: Query, searched: Searched) -> Request:
    distribution, cells = searched.distribution, searched.reply.rowsets.cells
    latest, since, fresh = -1, max(past.turn, past.elsewhere), []
    for condition in query.conditions.difference(distribution.options.fixed, past.conditions):
        if (option := distribution.strongest.get(condition)) and option.cue:
            latest = max(latest, option.message)
            if option.message > since:
                fresh.append((option, option.cue.mention))
    own = _own_requests(transcript, turn, cells, fresh)
    return Request(latest, fresh, own, sigmoid(max([option.logit for option in own])) if own else 0.0)


def of_query(
    dialog: DialogFeatures,
    turn: int,
    state: SearchState,
    past: Past,
    query: Query,
    searched: Searched,
    request: Request,
) -> Features:
    """Whether this query is a new search at all. `evidence` tells it from the table's others."""
    distribution, reply, judged, _ = searched
    asked = query.conditions - distribution.options.fixed
    implicit = len(asked.difference(distribution.strongest))
    transcript, cells = dialog.transcript, reply.rowsets.cells
    latest, fresh, own, _ = request
    by_name = max([0.0] + [cells.uniqueness(query.table, c.column) for c in asked if c.op == "="])
    features: Features = {
        Search.AGENT_SAID_FIRST: bool(fresh) and not own,
        Search.BY_NAME: by_name,
        Search.NAME_AND_MORE: by_name * (len(asked) > 1),
        Search.NO_CONDITION: not asked,
        Search.IMPLICIT: implicit,
        Search.CONDITIONS: len(asked) - implicit,
        Search.JUST_ASKED: latest > past.turn and latest in transcript.requests[turn],
        Search.SAME_ROWS: past.turn >= 0 and judged.result == reply.rowsets.result(past.conditions),
        Search.RUN_BEFORE: state.made(query),
        Search.WORDED_LOOKUP: dialog.worded(turn, head(Kind.SEARCH, query.table)),
        _makes(query.table, judged.act._name_): 1,
        _makes(query.table, *sorted([f"{c.column} {c.op}" for c in asked])): 1,
    }
    for condition in sorted(asked.difference(distribution.strongest)) if implicit else ():
        features[_makes(query.table, "implicit")] = implicit
        features[_makes(query.table, "implicit", condition.column)] = 1
    if reply.offer and not reply.is_new:
        features |= _of_known_row(state, reply.offer, searched, asked)
    if judged.act is Act.OFFER:
        return features
    features |= _of_no_new_row(searched)
    is_later = past.turn >= 0 and not past.refused
    features[Search.LATER_NO_ROW_SHOWN] = is_later
    features[Search.FLAGS_ONLY] = is_later and all(cells.kind(m.table, m.column) == "flag" for _, m in fresh)
    if judged.act is Act.REPORT:
        return features | _of_report(searched)
    questioned = is_later and all(transcript.texts[o.message].is_questioned(m) for o, m in fresh)
    return features | {Search.REFUSED_FLAGS: features[Search.FLAGS_ONLY], Search.REFUSED_QUESTION: questioned}


def _own_requests(
    transcript: Transcript, turn: int, cells: Cells, fresh: Sequence[tuple[Option, Mention]]
) -> list[Option]:
    own = []
    for option, m in fresh:
        if Context.AGENT_SAID_FIRST in option.features and cells.is_name(m.table, m.column):
            continue
        if cells.kind(m.table, m.column) == "list":
            said = (other for at in transcript.requests[turn] for other in transcript.texts[at].plain)
            if any((o.first, o.last) == (m.first, m.last) and cells.is_name(*o.place) for o in said):
                continue
        if option.cue and option.cue.how is not Asked.REFERRED:
            own.append(option)
    return own


def _of_known_row(state: SearchState, offer: OfferedRow, searched: Searched, asked: Conditions) -> Features:
    _, reply, judged, _ = searched
    held = reply.rowsets.of([row for table, row in state.rows if table == reply.table])
    if not judged.shown or (offer.rows.intersect(held) and judged.shown <= held):
        return {}
    if _only_echoes(offer, asked):
        return {Search.ONLY_ECHOED: offer.trust}
    if offer.novelty is Novelty.OLD:
        return {Search.OLD_ROW: offer.trust}
    return {Search.ASKED_ROW: offer.trust, Search.ASKED_ROW_DETAILS: clipped(judged.details, 0, WEAK_PROOF)}


def _of_no_new_row(searched: Searched) -> Features:
    _, reply, judged, _ = searched
    quoted = reply.quoted(judged.result) if len(judged.result) <= MOST_OFFERS else 0
    following = reply.later[0].clues[0].rows if reply.later and not reply.is_new else NO_ROWS
    return {
        Search.QUOTED: log1p(quoted),
        Search.FOREIGN: log1p(max(0, reply.foreign - quoted)),
        Search.OFFERED_NEXT: judged.result.intersect(following),
    }


def _of_report(searched: Searched) -> Features:
    _, reply, judged, _ = searched
    features: Features = {
        Search.NO_ROW_SHOWN: 1,
        Search.NO_ROW_SHOWN_SMALL: 1 / len(judged.result),
        Search.NO_ROW_SHOWN_QUESTION: reply.text.only_asks,
    }
    if not reply.numbers:
        features[Search.UNCOUNTED_HABIT] = sqrt(reply.reporting.by_count)
    return features


def detailed(features: Features, news: float) -> Features:
    """New cells of a row that is not in hand are as good as a new row."""
    return {Search.DETAILED: news} | {factor: features.get(factor, 0) * (1 - news) for factor in NO_ROW_SHOWN}


def evidence(
    dialog: DialogFeatures,
    turn: int,
    distribution: QueryDistribution,
    reply: Reply,
    conditions: Conditions,
    judged: Judged,
) -> Features:
    """The factors of a query that come from the agent's words."""
    features = judged.features.copy()
    features[Search.WORDED_ACT] = dialog.worded(turn, judged.act._name_)
    asked = conditions - distribution.options.fixed
    if implicit := asked.difference(distribution.strongest):
        rowsets = reply.rowsets
        if judged.shown:
            rarities = [log(rowsets.size / (len(rowsets.meeting(c)) or 1)) for c in implicit]
            features[Search.IMPLICIT_RARE] = fsum(rarities)
        ratios = [reply.echo_ratio(c.column, True) for c in implicit if reply.echoes(c)]
        features[Search.IMPLICIT_ECHOED] = fsum(ratios)
    if judged.act is not Act.OFFER:
        cues = [distribution.strongest[condition].cue for condition in asked - implicit]
        features[Search.UNPLACED] = max([0.0] + [cue.features.get(Asked.RIVALS, 0) for cue in cues if cue])
    if judged.act is Act.REFUSAL:
        echoed = [condition for condition in asked if reply.echoes(condition)]
        features |= {
            Search.EMPTY: 1,
            Search.EMPTY_DENIED: reply.refuses,
            Search.OUT_OF_TABLE_ECHOED: any(not reply.rowsets.meeting(condition) for condition in echoed),
        }
    elif judged.act is Act.REPORT and reply.refuses and not reply.numbers:
        features[Search.DENIED_MANY] = min(WEAK_PROOF, log(len(judged.result)))
    return features


def settled(found: TableCandidates, state: SearchState, turn: int, dialog: DialogFeatures) -> Features:
    """The features that a table's searches share, given the look-ups that have been placed by now."""
    if not state.lookups:
        return found.shared
    reply, further = found.candidates[0].searched.reply, state.lookups[-1].turn == turn
    shared = found.shared | {Search.FURTHER_STEP: further}
    if (offer := reply.offer) and Search.NEW_ROW in shared:
        # A search's own row is no reason against it, unless it has been found before this very message.
        own = set() if further else {clue.mention.cell for clue in offer.clues}
        others = [r for r in dialog.agent_mentions[turn] if r.cell not in own]
        held = [reply.rowsets.cells.of_row(*row) for row in state.rows] if others else []
        explained = {r.span for r in others if any(r.cell in cells for cells in held)}
        ranks = sum(clue.rank for clue in offer.clues if clue.mention.span in explained)
        accounted = ranks / sum(clue.rank for clue in offer.clues)
        # A row that results so far account for is no evidence of another search, unless one was asked for.
        accounted *= 1 if further else 1 - max(candidate.requested for candidate in found.candidates)
        shared |= {factor: shared[factor] * (1 - accounted) for factor in NEW_ROW}
    return shared


def _only_echoes(offer: OfferedRow, asked: Conditions) -> bool:
    columns = {condition.column for condition in asked}
    sure = (clue.mention for clue in offer.clues if clue.mention.trust > SURE)
    singles_out = offer.is_named and len(offer.rows) <= MOST_OFFERS
    return not singles_out and all(mention.cell[1] in columns for mention in sure)


def _proof(offer: OfferedRow) -> float:
    return sum(clue.rank for clue in offer.clues) + log(offer.trust)
