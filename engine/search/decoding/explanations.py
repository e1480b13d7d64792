"""A decoded dialog's evidence: each condition's reason, the factors that decided, and the runners-up."""

from collections.abc import Iterator, Sequence
from math import exp

from engine.factors import Features, Weights
from engine.predictions import Contribution, Entity, PredictedLookup, Reason, RunnerUp
from engine.search.decoding.ledger import Ledger
from engine.search.decoding.plans import Decoded
from engine.search.evidence.offered_rows import SURE
from engine.search.factors.company import CompanyFeature
from engine.search.factors.steps import Search
from engine.search.policy.slots import Source
from engine.search.proposers.candidates import Candidate, Kind
from kbs.query import Condition, Query

RUNNERS_UP = 5
MOST_FACTORS = 8
LEAST_POINTS = 0.05
HABITS = CompanyFeature.MAKES.value
LABELS = {f.value: (f.name.lower().replace("_", " "), f.value) for f in (*Search, CompanyFeature.MAKES)}


def explain(
    decoded: Decoded, queries: Sequence[Query], confidences: Sequence[float], weights: Weights
) -> Iterator[PredictedLookup]:
    reasons: dict[Condition, Reason] = {}  # a condition that is carried over keeps its reason
    for (step, chosen), query, confidence in zip(decoded.lookups, queries, confidences, strict=True):
        where = chosen.query.where
        for condition in where:
            reasons[condition] = _reason(decoded, chosen, condition) or reasons[condition]
        plan = {candidate.query for candidate in decoded.state.at(step.turn)}
        others = [c for c in step.candidates if c.query not in plan and c.kind is not Kind.AGAIN]
        others = sorted(others, key=lambda c: -step.chances[c])[:RUNNERS_UP]
        yield PredictedLookup(
            step.turn,
            query,
            confidence,
            exp(chosen.searched.log_policy),
            tuple(map(reasons.__getitem__, where)),
            tuple(RunnerUp(c.query, step.chances[c], exp(c.searched.log_policy)) for c in others),
            _contributions(step.features(chosen), step.features(others[0]) if others else {}, weights),
        )


def _reason(decoded: Decoded, chosen: Candidate, condition: Condition) -> Reason | None:
    """None for a condition that is carried over."""
    dialog = decoded.dialog.transcript.dialog
    if condition.value in (dialog.id, *dict(dialog.keys).values()):
        return Reason(condition, "a key of the log itself")
    option = chosen.searched.distribution.strongest.get(condition)
    if option and option.cue:
        return Reason(
            condition, option.cue.how.value, option.message, option.cue.mention.start, option.cue.mention.end
        )
    return None if option else Reason(condition, Source.IMPLICIT.value)


def _points(features: Features, weights: Weights) -> Features:
    """The company's own features count together."""
    points: Features = {}
    for name, value in features.items():
        if value and name in LABELS:
            points[name] = weights.get(name, 0.0) * value
        elif value:
            points[HABITS] = points.get(HABITS, 0.0) + weights.get(name, 0.0) * value
    return points


def _contributions(chosen: Features, rival: Features, weights: Weights) -> tuple[Contribution, ...]:
    """The factors that weigh most, for the look-up or between it and its runner-up."""
    own, other, sized = _points(chosen, weights), _points(rival, weights), []
    for name in (own.keys() | other.keys()) - {Search.ANY}:
        a, b = own.get(name, 0.0), other.get(name, 0.0)
        if (size := abs(a) + abs(a - b)) > LEAST_POINTS:
            sized.append((-size, LABELS[name], a, b))
    top = sorted(sized)[:MOST_FACTORS]
    return tuple([Contribution(*label, round(a * 100) / 100, round(b * 100) / 100) for _, label, a, b in top])


def entities(decoded: Decoded, book: Ledger) -> list[Entity]:
    """The cells that the agent says. Words that read as several count as the one that a result holds."""
    texts, found = decoded.dialog.transcript.texts, {}
    agent_mentions = (
        (turn, r) for turn, some in decoded.dialog.agent_mentions.items() for r in some if r.trust > SURE
    )
    explained = ((turn, r) for turn, r in book.explained if r.trust > SURE or r.mention.how == "exact")
    for turn, r in (*sorted(agent_mentions, key=lambda one: one[1].trust), *explained):
        if r.span not in texts[turn].inner and r.mention.how != "piece":
            found[turn, r.span] = Entity(turn, r.mention.start, r.mention.end, *r.cell)
    return [found[place] for place in sorted(found)]
