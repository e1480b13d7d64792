"""The call decoder with one company's weights: from a dialog to its calls, their SQL and their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from json import loads
from math import prod
from typing import Any

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.pointer import Pointer
from engine.calls.confidence import doubts, missed
from engine.calls.decoder import CallDecoder, Context, Decoded
from engine.calls.desk import Desk
from engine.calls.explanations import explained, reasons
from engine.calls.guide import GoldConstraint, Lesson
from engine.calls.ledger import ledger
from engine.calls.opinions import Opinion, placed, reliance
from engine.calls.position import PositionModel
from engine.calls.steps import Step, chances_of
from engine.calls.terms import LogCounts
from engine.calls.weights import GroupedWeights
from engine.factors import dot, sigmoid
from engine.predictions import PredictedCall, PredictedLookup, Prediction, RunnerUp, State
from kbs.binding import queries_of
from kbs.tools import Call

TEMPERED = 0.8  # a dialog's calls go wrong together, so its chance is more than their product
UNMEASURED = 0.45  # share borne out that is assumed of a source that training did not see


@cache
def shipped_prior() -> GroupedWeights:
    return GroupedWeights(loads(files("engine.calls").joinpath("prior.json").read_text("utf-8")))


@dataclass(frozen=True)
class AdaptedCalls:
    """What a run has learned of one company's calls. `weights` are differences from the prior's."""

    counts: LogCounts = field(default_factory=LogCounts)
    position: PositionModel = field(default_factory=PositionModel)
    weights: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    constants: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    beliefs: Mapping[str, float] = field(default_factory=dict)  # by source: the share of its calls borne out


class CallModel:
    """Nothing in it changes: learning makes a new one, which shares the `desk`."""

    def __init__(
        self, desk: Desk, prior: GroupedWeights, adapted: AdaptedCalls, searched: frozenset[str]
    ) -> None:
        self.desk, self.prior, self.adapted, self.searched = desk, prior, adapted, searched
        weights = prior + GroupedWeights(adapted.weights)
        self.decoder = CallDecoder(
            desk.proposers(adapted.constants), weights, bool(adapted.weights), searched
        )

    def having(self, **changes: Any) -> "CallModel":
        return CallModel(self.desk, self.prior, replace(self.adapted, **changes), self.searched)

    def context(
        self,
        dialog: AnalysedDialog,
        given: Sequence[Call],
        guide: GoldConstraint | None = None,
        opinion: Opinion | None = None,
    ) -> Context:
        position = self.adapted.position
        return Context(position.worded(dialog), given, position.commonness, guide, opinion)

    def opinion(self, dialog: AnalysedDialog, given: Sequence[Call]) -> Opinion | None:
        """The dialog's opinion, less the searches that the search decoder has found too."""
        logged = dialog.transcript.dialog
        if logged.opinion is None:
            return None
        calls = placed([call for call in logged.opinion if call.tool in self.decoder.proposers], dialog)
        calls = [
            call for call in calls if not any((one.turn, one.tool) == (call.turn, call.tool) for one in given)
        ]
        return Opinion(
            calls, reliance(self.adapted.beliefs.get(logged.source, UNMEASURED)), logged.reads_only
        )

    def decode(self, dialog: AnalysedDialog, given: Sequence[Call]) -> Decoded:
        opinion = self.opinion(dialog, given)
        believed = opinion if opinion and opinion.reliance else None
        return self.decoder.decode(dialog, self.context(dialog, given, opinion=believed))

    def predict(self, decoded: Decoded, searches: Mapping[Call, PredictedLookup]) -> Prediction:
        """`searches` are the search decoder's look-ups, by the calls that they became."""
        state, weights = decoded.state, self.decoder.weights
        kb, dialog = self.desk.records.kb, state.dialog.transcript.dialog
        calls, lookups = list[PredictedCall](), list[PredictedLookup]()
        for index, (step, taken, groups, features) in enumerate(doubts(decoded)):
            if taken.search and (search := searches.get(taken.search)):
                free = prod(one.chance for one in taken.pointed if not one.slot.place)
                sure = search.confidence * free**TEMPERED
                calls.append(replace(explained(step, index, state, weights, sure), factors=search.factors))
                lookups.append(replace(search, call=index))
                continue
            found = explained(step, index, state, weights, sigmoid(dot(weights.of(groups), features)))
            calls.append(found)
            queries = queries_of(taken.call, taken.signature.tool, kb, dialog.id)
            others = tuple(
                RunnerUp(q, p, p)
                for call, p in (found.runners_up if queries else ())
                for q in queries_of(call, self.decoder.proposers[call.tool].signature.tool, kb, dialog.id)[:1]
            )
            chances = found.confidence, prod(one.chance for one in taken.pointed)
            for query in queries:
                why = tuple(reasons(query, taken, found, state.taken))
                lookups.append(PredictedLookup(step.turn, query, *chances, why, others, found.factors, index))
        book, lost = ledger(state), missed(decoded)
        confidences = [one.confidence for one in calls]
        states = (
            State(turn, next((one.query for one in reversed(lookups) if one.turn <= turn), None))
            for turn in state.dialog.transcript.turns
        )
        return Prediction(
            dialog.id,
            tuple(lookups),
            min([(prod(confidences) * (1 - lost)) ** TEMPERED, *confidences]),
            lost,
            tuple(book.entities),
            tuple(states),
            tuple(book.unexplained),
            tuple(calls),
        )

    def suggest(self, dialog: AnalysedDialog, standing: Sequence[Call], turn: int) -> list[PredictedCall]:
        """Each tool's best call before a message, given those that stand. The likeliest come first."""
        known = [call for call in standing if call.turn <= turn and call.tool in self.decoder.proposers]
        context = self.context(dialog, (), GoldConstraint(known, Lesson()))
        state = self.decoder.decode(dialog, context, turn).state
        pointer = Pointer(dialog, self.decoder.weights, self.decoder.lexical)
        candidates = self.decoder.candidates(
            state, pointer, list(self.decoder.proposers), context, always=True
        )
        chances, best = chances_of(candidates), dict[str, PredictedCall]()
        for one in sorted(candidates, key=lambda one: -one.score):
            if one.signature.name not in best:
                own = {
                    other: chance
                    for other, chance in chances.items()
                    if not other or other.signature is one.signature
                }
                best[one.signature.name] = explained(
                    Step(turn, one, own), len(state.taken), state, self.decoder.weights, sigmoid(one.score)
                )
        return list(best.values())
