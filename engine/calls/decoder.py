"""Decoding: before each agent message, take the likeliest next call until stopping is likelier.

Hindsight comes in as features, so a step never has to be taken back, and the weights are fitted on the very
choice that they make. A call that takes an id which nobody gave waits while the read that gives it is chosen.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import log1p
from typing import NamedTuple

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.pointer import Pointer
from engine.calls.guide import GoldConstraint
from engine.calls.kinds import Proposer
from engine.calls.kinds.alternatives import alternatives
from engine.calls.kinds.reads import TELLING
from engine.calls.opinions import Opinion
from engine.calls.state import Candidate, DialogState
from engine.calls.steps import Step, chances_of, preferred
from engine.calls.weights import GroupedWeights
from engine.factors import dot
from kbs.tools import Call

MOST_STEPS = 24  # before one message
NEGLIGIBLE = -4.5  # log odds against stopping, below which a tool is not weighed for a further step
EXPECTED = 1.5  # log odds from the wording, from which a tool is weighed whatever the exchange looks like
UNEXPECTED = -2.5  # likewise, below which it is not weighed at all
ANY_WRITE = "\twrite"


class Decoded(NamedTuple):
    state: DialogState
    steps: Sequence[Step]


@dataclass(frozen=True)
class Context:
    """What is known of a dialog beside its words.

    `worded` is what the position model adds to each tool's log odds, by turn, and `usual` how common each
    tool is. `given` are the search decoder's calls, whose blanks are filled.
    """

    worded: Mapping[int, Mapping[str, float]] = field(default_factory=dict)
    given: Sequence[Call] = ()
    usual: Mapping[str, float] = field(default_factory=dict)
    guide: GoldConstraint | None = None
    opinion: Opinion | None = None


@dataclass(frozen=True, eq=False)
class CallDecoder:
    """The `searched` tools are the search decoder's. `lexical` adds the features that hold a company's
    words.
    """

    proposers: Mapping[str, Proposer]
    weights: GroupedWeights
    lexical: bool = False
    searched: frozenset[str] = frozenset()

    def decode(self, dialog: AnalysedDialog, context: Context, until: int | None = None) -> Decoded:
        state, steps = DialogState(dialog), list[Step]()
        pointer = Pointer(
            dialog, self.weights, self.lexical, context.guide.lesson.arguments if context.guide else None
        )
        trusting = replace(pointer, trusts=pointer.teach is None) if context.given else pointer
        for turn in dialog.transcript.turns:
            if until is not None and turn > until:
                break
            state.begin(turn)
            doubted = []
            for call in (call for call in context.given if call.turn == turn):
                search = self.proposers[call.tool].follow(state, trusting, call, (), True)
                search.search = call
                if context.guide or _stands_alone(search):
                    steps.append(_taking(state, search))
                else:
                    doubted.append(search)
            made = len(state.made)
            steps += self._plan(state, pointer, context)
            if len(state.made) == made:
                steps += [_taking(state, search) for search in doubted]
        dialog.memo.clear()  # training keeps many dialogs
        return Decoded(state, steps)

    def _plan(self, state: DialogState, pointer: Pointer, context: Context) -> Iterator[Step]:
        guide, opinion, waiting = context.guide, context.opinion, list[Step]()
        worded = context.worded.get(state.turn, {})
        tools = [name for name in self.proposers if worded.get(name, 0.0) > UNEXPECTED]
        for _ in range(MOST_STEPS + 2 * len(guide.pending if guide else opinion.pending if opinion else ())):
            if implied := bool(state.goals):
                reads = [name for name, one in self.proposers.items() if one.signature.follows]
                candidates = list(filter(state.is_served_by, self.candidates(state, pointer, reads, context)))
            else:
                tools = [name for name in dict.fromkeys(tools) if name not in self.searched]
                candidates = self.candidates(state, pointer, tools, context)
                tools = [one.signature.name for one in candidates if one.score > NEGLIGIBLE]
            chances = chances_of(candidates)
            taken = guide.step(self.proposers, state, pointer, chances) if guide else preferred(chances)
            if taken is None and implied:
                state.give_up()
            elif taken is None:
                yield Step(state.turn, None, chances)
                return
            elif state.postpones(taken):
                waiting.append(Step(state.turn, taken, chances))
            else:
                causes = (
                    one
                    for one in waiting
                    if one.taken and (implied or one.taken.signature is taken.signature)
                )
                cause = next(causes, None)
                waiting = [one for one in waiting if one is not cause or implied]
                yield Step(state.turn, taken, chances, implied, cause)
                state.take(taken)
                if guide:
                    guide.settle()
                if opinion:
                    opinion.settle(taken)

    def candidates(
        self,
        state: DialogState,
        pointer: Pointer,
        tools: Sequence[str],
        context: Context,
        always: bool = False,
    ) -> list[Candidate]:
        worded = context.worded.get(state.turn, {})
        found: list[Candidate] = []
        for name in tools:
            found += self.proposers[name].propose(state, pointer, always or worded.get(name, 0.0) > EXPECTED)
        for name in sorted(self.searched) if state.keys and not state.goals else ():
            found += alternatives(self.proposers[name], state, pointer)
        if context.opinion:
            found = context.opinion.joined(found, self.proposers, state, pointer)
        if state.made:
            found = [candidate for candidate in found if not any(map(candidate.is_same, state.made))]
        if len(found) > 1:
            _add_rivalry(found)
        for one in found:
            if one.signature.name in worded:
                one.features["worded"] = worded[one.signature.name]
            if one.signature.writes and ANY_WRITE in worded:
                one.features["worded_write"] = worded[ANY_WRITE]
            one.features["usual"] = context.usual.get(one.signature.name, 0.0)
            one.own_score = dot(self.weights.of(one.groups), one.features)
            one.score = context.opinion.score(one, state) if context.opinion else one.own_score
        return found


def _add_rivalry(candidates: Sequence[Candidate]) -> None:
    """How much more another read, or another write, explains with some of the same words."""
    gains = {one: sum(one.explains.values()) for one in candidates if one.explains}
    ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    for one, gain in gains.items():
        for other in ranked:
            is_rival = other.signature.writes == one.signature.writes
            if is_rival and not one.explains.keys().isdisjoint(other.explains):
                one.features["outdone"] = log1p(gains[other]) - log1p(gain)
                break


def _stands_alone(search: Candidate) -> bool:
    """The search decoder knows no other call. What asks for nothing, or shows nothing, gives way to any."""
    asks = any(one.option.is_value and one.slot.place for one in search.pointed)
    return asks and (bool(search.features.get("empty")) or sum(search.explains.values()) > TELLING)


def _taking(state: DialogState, search: Candidate) -> Step:
    state.take(search)
    return Step(state.turn, search, {search: 1.0})
