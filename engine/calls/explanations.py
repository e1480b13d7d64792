"""A decoded call's evidence: where each argument came from, the factors that decided, and the runners-up."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import prod

from engine.calls.factors import CALL
from engine.calls.kinds.writes import creator
from engine.calls.state import Candidate, DialogState, Pointed
from engine.calls.steps import Step
from engine.calls.weights import GroupedWeights
from engine.predictions import Contribution, Origin, PredictedCall, Reason
from kbs.query import Query

RUNNERS_UP = 3
LEAST_CHANCE = 0.01
MOST_FACTORS = 6
LEAST_POINTS = 0.05
DECIMALS = 2


def explained(
    step: Step, index: int, state: DialogState, weights: GroupedWeights, confidence: float
) -> PredictedCall:
    """`index` is the call's place among those that the state has taken."""
    taken = step.taken
    assert taken
    others = [
        one for one, chance in step.chances.items() if chance > LEAST_CHANCE and one and one is not taken
    ]
    others = [one for one in others if not any(one.call == made.call for made in state.taken)]
    others = sorted(others, key=lambda one: -one.score)[:RUNNERS_UP]
    origins = []
    for name in taken.call.arguments:
        pointed = [one for one in taken.pointed if one.slot.path[0] == name]
        chance = round(prod([one.chance for one in pointed]), DECIMALS)
        origins.append(_origin(pointed[0], chance, index, step.turn, state))
    return PredictedCall(
        taken.call,
        confidence,
        tuple(origins),
        tuple((one.call, round(step.chances[one], DECIMALS)) for one in others),
        _contributions(taken, next(iter(others), None), weights) if len(step.chances) > 1 else (),
        step.implied,
    )


def _origin(pointed: Pointed, chance: float, index: int, turn: int, state: DialogState) -> Origin:
    slot, option, dialog = pointed.slot, pointed.option, state.dialog
    others = tuple(
        one.value for one in pointed.others if one.is_value and one is not option and len(slot.path) == 1
    )
    said = [one for one in option.occurrences if one.message <= turn]
    given = [one for one in said if dialog.by_customer[one.message] and one.quality == 1]
    retrieved = state.keys.get(option.key) if option.key else None
    origin = partial(Origin, slot.path[0], others=others, chance=chance)
    if option.value is None and slot.is_id and not slot.place:
        made = creator(state.taken[:index], slot)
        return origin(call=made, field=None if made is None else slot.path[-1])
    if not given and retrieved and retrieved.call < index:
        return origin(call=retrieved.call, field=retrieved.column)
    if not said or (not given and option.logged):
        return origin(key=option.logged)
    where = (given or said)[-1]
    tokens = dialog.transcript.texts[where.message].tokens
    return origin(where.message, tokens[where.first].start, tokens[where.last - 1].end)


def _points(candidate: Candidate | None, weights: GroupedWeights) -> Mapping[str, float]:
    if candidate is None:
        return {}
    own = weights.of(candidate.groups)
    return {
        name: own.get(name, 0.0) * value
        for name, value in candidate.features.items()
        if value and name != "bias"
    }


def _contributions(
    taken: Candidate, rival: Candidate | None, weights: GroupedWeights
) -> tuple[Contribution, ...]:
    """The factors that weigh most, for the call or between it and its runner-up."""
    own, other = _points(taken, weights), _points(rival, weights)
    sizes = {name: abs(points) for name, points in other.items()}
    sizes |= {name: abs(points) + abs(points - other.get(name, 0.0)) for name, points in own.items()}
    telling = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_FACTORS]
    return tuple(
        Contribution(
            name.replace("_", " "),
            CALL[name].help,
            round(own.get(name, 0.0), DECIMALS),
            round(other.get(name, 0.0), DECIMALS),
        )
        for name in telling
        if sizes[name] > LEAST_POINTS
    )


def reasons(
    query: Query, taken: Candidate, found: PredictedCall, calls: Sequence[Candidate]
) -> Iterator[Reason]:
    """The words behind each condition of a call's SQL."""
    origins = {one.parameter: one for one in found.origins}
    by_value = {one.option.cell.lower(): origins.get(one.slot.path[0]) for one in taken.pointed}
    for condition in query.where:
        origin = by_value.get(condition.values[0].lower())
        if origin and origin.message is not None:
            yield Reason(condition, "said in the chat", origin.message, origin.start, origin.end)
        elif origin and origin.call is not None:
            table = calls[origin.call].signature.binding.table
            yield Reason(condition, f"from the result of the look-up in {table}, column {origin.field}")
        elif origin is None and query.table != taken.signature.binding.table:
            yield Reason(condition, "comes with the record")
        elif origin is None or origin.key:
            yield Reason(condition, "a key of the log itself")
        else:
            yield Reason(condition, "from the row that the talk singles out")
