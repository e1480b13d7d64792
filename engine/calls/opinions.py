"""A language model's calls as candidates: the tables fill their blanks, and they count as their source has
earned.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.calls.analysis import Talk
from engine.calls.arguments.pointer import Pointer
from engine.calls.kinds import Proposer
from engine.calls.state import Candidate, DialogState
from engine.factors import clipped
from kbs.tools import Call

WORTHLESS, RELIABLE = 0.3, 0.55  # shares of a source's calls that the logs and tables bear out
SAID, UNSAID = 4.0, -2.5  # log odds that a reliable source's word and its silence add
HEEDED = 0.35  # how much the decoder's own log odds still count against a reliable source's word
NEARBY = 2  # messages


def reliance(borne_out: float) -> float:
    """From 0 to 1. Some calls of any source are borne out by chance, and no source's all are."""
    return clipped((borne_out - WORTHLESS) / (RELIABLE - WORTHLESS), 0.0, 1.0)


def placed(calls: Sequence[Call], talk: Talk) -> list[Call]:
    """Each call before the first agent message from its turn on, or else before the last one."""
    turns = talk.transcript.turns
    return [
        replace(call, turn=next((at for at in turns if at >= call.turn), turns[-1]))
        for call in calls
        if turns
    ]


@dataclass(eq=False)
class Opinion:
    """`pending` are its calls that have not been taken. One of `reads_only` says nothing of writes."""

    pending: list[Call]
    reliance: float
    reads_only: bool = False

    def joined(
        self,
        own: Sequence[Candidate],
        proposers: Mapping[str, Proposer],
        state: DialogState,
        pointer: Pointer,
    ) -> list[Candidate]:
        """The decoder's own candidates, and this turn's calls with their blanks filled."""
        found: list[Candidate] = []
        for call in self.pending:
            if call.turn == state.turn:
                candidate = proposers[call.tool].follow(state, replace(pointer, mends=True), call, (), False)
                candidate.opinion = call
                found += [candidate] * (not any(map(candidate.is_same, found)))
        for candidate in own:
            if not any(map(candidate.is_same, found)):
                nearby = (call for call in self.pending if 0 < abs(call.turn - state.turn) <= NEARBY)
                candidate.opinion = next(
                    (call for call in nearby if state.goals and candidate.is_like(call)), None
                )
                found.append(candidate)
        return found

    def score(self, candidate: Candidate, state: DialogState) -> float:
        own = candidate.own_score
        if candidate.opinion:
            return own + self.reliance * (SAID + (1 - HEEDED) * max(0.0, -own)) - (not self.reliance) * SAID
        if (
            state.goals
            or candidate.features.get("resumed")
            or (self.reads_only and candidate.signature.writes)
        ):
            return own
        rivalled = any(
            call.tool == candidate.call.tool and abs(call.turn - state.turn) <= NEARBY
            for call in self.pending
        )
        return own + self.reliance * (UNSAID - (1 - HEEDED) * max(0.0, own) - SAID * rivalled)

    def settle(self, taken: Candidate) -> None:
        if taken.opinion:
            self.pending.remove(taken.opinion)
