"""What an exchange's words say of each write, against the others, before any argument is sought."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import fsum, log1p

from engine.calls.analysis import AnalysedDialog, per_dialog
from engine.calls.kinds.shared import exchange
from engine.calls.slots import Signature
from engine.calls.terms import MessageTerms
from engine.calls.weights import GroupedWeights
from engine.factors import Features, dot

GATE = ("gate",)
TELLING = 2.5  # nats of a tool's words, past which more only show a longer message
USUALLY = 0.3  # share of dialogs with a report, below which agents act without saying so
LOOKED_BACK = 6  # messages
CACHED = 2000
ByTurn = dict[int, float]


class WriteGate:
    """A desk's writes, with the terms and the verbs that tell them apart."""

    def __init__(self, writes: Sequence[Signature]) -> None:
        self.writes = writes
        self.terms = {term for one in writes for term in one.terms}
        self.verbs = {verb for one in writes for verb in one.verbs}
        self.likeness = lru_cache(CACHED)(self._likeness)

    def _likeness(self, said: frozenset[str]) -> list[tuple[float, float]]:
        """How much of each tool's name and description the terms are, and how far behind the best that is."""
        scores = [fsum(map(one.terms.__getitem__, one.terms.keys() & said)) for one in self.writes]
        best = log1p(max(scores))
        return [(score, best - log1p(score)) for score in scores]


def gate_features(dialog: AnalysedDialog, gate: WriteGate, turn: int, signature: Signature) -> Features:
    return _habits(dialog, turn) | _wordings(dialog, gate)[turn][signature]


@per_dialog
def gate_log_odds(
    dialog: AnalysedDialog, gate: WriteGate, grouped: GroupedWeights
) -> dict[Signature, ByTurn]:
    weights, found = grouped.of(GATE), {one: ByTurn() for one in gate.writes}
    for turn, wordings in _wordings(dialog, gate).items():
        common = dot(weights, _habits(dialog, turn))
        for signature, features in wordings.items():
            found[signature][turn] = common + dot(weights, features)
    return found


def _habits(dialog: AnalysedDialog, turn: int) -> Features:
    """The exchange, against how writes go in these logs."""
    counts, features = dialog.records.counts, exchange(dialog, turn)
    return features | {
        "seldom_reported": max(0.0, 1 - counts.reporting / USUALLY),
        "report_lacking": (1 - dialog.messages[turn].doneness) * max(0.0, counts.reporting - USUALLY),
        "yes_lacking": ("customer_agreed" not in features) * max(0.0, counts.confirming - USUALLY),
    }


@per_dialog
def _wordings(dialog: AnalysedDialog, gate: WriteGate) -> dict[int, dict[Signature, Features]]:
    said = [message.at.keys() & gate.terms for message in dialog.messages]

    def likeness(messages: Iterable[int]) -> list[tuple[float, float]]:
        return gate.likeness(frozenset().union(*map(said.__getitem__, messages)))

    found = {}
    for turn in dialog.transcript.turns:
        reply, first = dialog.messages[turn], sorted(dialog.messages[turn].done)[:2]
        wishes = [at for at in range(max(0, turn - LOOKED_BACK), turn) if dialog.by_customer[at]]
        reported = [
            term
            for term in said[turn]
            if first and any(reply.sentences[at] in first for at in reply.at[term])
        ]
        windows = map(likeness, ((turn,), dialog.requests[turn], dialog.questions[turn], wishes))
        found[turn] = {
            signature: {
                "tool_in_report": min(1.0, report[0] / TELLING),
                "tool_unmentioned": 1 - min(1.0, max(told[0], request[0], question[0], wish[0]) / TELLING),
                "other_tool_in_reply": told[1],
                "other_tool_in_request": request[1],
                "other_tool_in_question": question[1],
            }
            for signature, report, told, request, question, wish in zip(
                gate.writes, gate.likeness(frozenset(reported)), *windows, strict=True
            )
        }
        if asked := {verb for at in wishes for verb in dialog.messages[at].acts.keys() & gate.verbs}:
            for signature, features in found[turn].items():
                features[
                    "other_verb_requested" if asked.isdisjoint(signature.verbs) else "verb_requested"
                ] = 1
        if verbs := reply.acts.keys() & gate.verbs:
            _add_verbs(found[turn], reply, verbs)
    return found


def _add_verbs(found: Mapping[Signature, Features], reply: MessageTerms, verbs: set[str]) -> None:
    """What the reply says of each tool's action."""
    sentences, pending = reply.sentences, reply.questions | reply.sentences_with("promise", "offer")
    told = {
        verb for verb in verbs for act in reply.acts[verb] if act.past and sentences[act.first] in reply.done
    }
    for signature, features in found.items():
        untold = told.isdisjoint(signature.verbs)
        features["other_verb_reported"] = bool(told) and untold
        for verb in verbs & signature.verbs:
            for act in reply.acts[verb]:
                if sentences[act.first] in reply.done:
                    plainly = 0.7 ** max(0, sentences[act.first] - 1) * (1 if act.past else 0.5)
                    features["verb_reported"] = max(plainly, features.get("verb_reported", 0.0))
                if sentences[act.first] in pending:
                    features["verb_pending"] = 1
                if untold and reply.is_negated(act.first):
                    features["verb_negated"] = 1
