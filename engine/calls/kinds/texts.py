"""Text searches. The evidence is a long cell, such as an article, that the agent quotes, paraphrases or
links to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum, log1p

from engine.calls.analysis import AnalysedDialog, per_dialog
from engine.calls.arguments.context import Context
from engine.calls.arguments.pointer import Pointer
from engine.calls.kinds import shared
from engine.calls.kinds.reads import add_explained, own_terms
from engine.calls.results import Results
from engine.calls.slots import Signature
from engine.calls.state import Candidate, DialogState
from kbs.binding import identifier
from kbs.tools import Call

PROPOSED = 2  # rows
COMPARED = 8


@per_dialog
def _likeness(dialog: AnalysedDialog, table: str, *messages: int) -> Mapping[int, float]:
    index, texts = dialog.records.kb.text_index(table), dialog.transcript.texts
    text = " ".join(texts[at].content for at in messages)
    return dict(index.likeness(text, COMPARED)) if index and text else {}


@dataclass(frozen=True, eq=False)
class TextSearches:
    signature: Signature
    results: Results

    def _windows(self, state: DialogState) -> dict[str, Mapping[int, float]]:
        request, table = state.dialog.requests[state.turn], self.results.table
        windows = {"reply": [state.turn], "request": [*request], "exchange": [*request, state.turn]}
        return {name: _likeness(state.dialog, table, *messages) for name, messages in windows.items()}

    def propose(self, state: DialogState, pointer: Pointer, expected: bool) -> Sequence[Candidate]:
        windows = self._windows(state)
        rows = {
            number: sum(one.get(number, 0.0) for one in windows.values())
            for number in (*windows["reply"], *windows["exchange"])
        }
        best = sorted(rows, key=lambda number: -rows[number])[:PROPOSED]
        if not best:
            return []
        [context] = pointer.fill(Context(self.signature, state), 1)
        return [self._candidate(context, number) for number in best]

    def follow(
        self, state: DialogState, pointer: Pointer, call: Call, also: Sequence[Call], teaching: bool
    ) -> Candidate:
        context = pointer.follow(Context(self.signature, state), call, also, teaching=False)
        records, table = state.dialog.records, self.results.table
        used = records.holding((table, call.used[0]), call.used[1]) if call.used else ()
        return self._candidate(context, next(iter(used or self._windows(state)["exchange"]), 0))

    def _candidate(self, context: Context, number: int) -> Candidate:
        state, signature, table = context.state, self.signature, self.results.table
        dialog, kb = state.dialog, state.dialog.records.kb
        result = self.results.record(number, dialog.scope, None)
        features = shared.of_step(state, signature)
        features.pop("further_read", None)  # an article is read beside a record
        explains = add_explained(features, state, result, own_terms(context))
        for name, likeness in self._windows(state).items():
            own = likeness.get(number, 0.0)
            features["like"] = features.get("like", 0.0) + own**0.5
            rival = max([its for other, its in likeness.items() if other != number], default=0.0)
            features[f"likest_{name}"] = 5 * (own - rival)
        asked = set[str]().union(*(dialog.messages[at].at for at in dialog.requests[state.turn]))
        features["explains_request"] = log1p(fsum(map(result.terms.__getitem__, result.terms.keys() & asked)))
        features["retrieved_already"] = (table, number) in state.rows
        column = identifier(kb, table) or kb.tables[table].columns[0]
        call = context.call(used=(column, dialog.records.cell((table, number), column)))
        groups = "call", "call text", signature.name
        return Candidate(signature, call, context.pointed, groups, features, result, explains)
