"""The choices that a corpus's gold settles, with its own tools or with induced ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

from benchmarks.call_prior.corpora import CallCorpus
from engine.calls.analysis import AnalysedDialog
from engine.calls.catalogues import catalogues, search_tools
from engine.calls.confidence import doubts
from engine.calls.decoder import Context
from engine.calls.guide import GoldConstraint, Lesson
from engine.calls.kinds.gate import GATE, gate_features
from engine.calls.kinds.writes import Writes
from engine.calls.model import CallModel
from engine.calls.weights import GroupedWeights
from engine.desk_model import DeskModel
from engine.dialogs import Teaching
from engine.learning.desks import first_look
from engine.learning.grouped import GroupedChoices
from engine.learning.positions import exchanges, fit_position, may_be_silent
from engine.scoring import calls as call_scores
from engine.scoring import metrics
from engine.scoring.metrics import Gold, GoldLookup, compared
from engine.settings import Settings
from kbs.binding import call_of
from kbs.query import Query
from kbs.tools import Call

MOST_EITHER = 3  # conditions that may be left out, past which all of them are


@dataclass
class Collected:
    dialogs: int
    arguments: GroupedChoices = field(default_factory=GroupedChoices)
    calls: GroupedChoices = field(default_factory=GroupedChoices)
    gates: GroupedChoices = field(default_factory=GroupedChoices)


class Judged(NamedTuple):
    dialogs: int
    confidences: GroupedChoices
    scores: dict[str, float]


@dataclass
class Study:
    """A corpus read once. Its catalogues' searches are the search decoder's, so the gold gives them."""

    corpus: CallCorpus
    induced: bool
    model: DeskModel
    dialogs: Sequence[AnalysedDialog]

    @classmethod
    def of(cls, corpus: CallCorpus, induced: bool, prior: GroupedWeights) -> "Study":
        kb, dialogs = corpus.lookups.kb if induced else corpus.kb, corpus.lookups.dialogs
        model = first_look(dialogs, kb, Settings(), Teaching(), prior, None, catalogues(kb))
        return cls(corpus, induced, model, list(map(model.analyse, dialogs)) if model.calls else [])

    def _weighted(self, prior: GroupedWeights) -> DeskModel:
        model = self.model
        return DeskModel(model.kb, model.settings, model.adapted, None, prior, model.readers)

    def _decoder(self, model: DeskModel) -> CallModel:
        assert model.calls
        searched = search_tools(model.kb, model.kb.tools.values())
        return CallModel(model.calls.desk, model.prior, model.calls.adapted, searched)

    def adapted(self, prior: GroupedWeights) -> tuple[CallModel, Sequence[AnalysedDialog]]:
        """As a user's run would be, with no labels."""
        model, dialogs = self._weighted(prior), self.dialogs
        calls = self._decoder(model)
        if may_be_silent(calls):
            decoded = (calls.decode(one, self._given(one.transcript.dialog.id, calls)) for one in dialogs)
            seen = [exchange for one in decoded for exchange in exchanges(one, calls, labelled=False)]
            calls = calls.having(position=fit_position(seen, calls))
        return calls, dialogs

    def _gold(self, dialog_id: str) -> Gold:
        gold, searched = self.corpus.lookups.gold[dialog_id], self.model.adapted.catalogues
        return replace(gold, lookups=tuple(one for one in gold.lookups if one.table not in searched))

    def _ways(self, lookup: GoldLookup, model: CallModel) -> list[Call]:
        """The calls that would match a gold look-up."""
        made = (
            call_of(query, lookup.earliest, [tool], self.model.kb)
            for one in (lookup, *lookup.alternatives)
            for query in _queries(one)
            for tool in model.desk.tools
        )
        found = [replace(call, latest=lookup.turn) for call in made if call]
        for tool in model.desk.tools:
            if lookup.query and tool.binding and tool.binding.table == lookup.table and not found:
                texts = [one.path[0] for one in tool.binding.parameters if one.role == "text"]
                used = next(((one.column, one.values[0]) for one in lookup.query.as_used.where), None)
                call = Call(lookup.earliest, tool.name, loose=tuple(texts), latest=lookup.turn, used=used)
                found += [call] * bool(texts)
        return found

    def _constraint(self, dialog: AnalysedDialog, model: CallModel, lesson: Lesson) -> Context:
        logged = dialog.transcript.dialog
        if not self.induced:
            known = [call for call in self.corpus.taught(logged.id) if call.turn in dialog.transcript.turns]
            own = [call for call in known if call.tool not in model.searched]
            return model.context(dialog, self._given(logged.id, model), GoldConstraint(own, lesson))
        gold = self._gold(logged.id)
        ways = [found for lookup in gold.lookups if (found := self._ways(lookup, model))]
        optional = [
            replace(call, optional=True) for one in gold.optional for call in self._ways(one, model)[:1]
        ]
        others = {first: rest for first, *rest in ways}
        guide = GoldConstraint([*(first for first, *_ in ways), *optional], lesson, others)
        return model.context(dialog, (), guide)

    def _given(self, dialog_id: str, model: CallModel) -> list[Call]:
        calls = self.corpus.calls[dialog_id]
        return [call for call in calls if call.tool in model.searched and not call.optional]

    def collect(self, prior: GroupedWeights) -> Collected:
        found, dialogs = Collected(len(self.dialogs)), self.dialogs
        model = self._decoder(self._weighted(prior))
        lesson = Lesson(found.arguments.teach, found.calls.teach)
        writes = [one for one in model.decoder.proposers.values() if isinstance(one, Writes)]
        for dialog in dialogs:
            taken = model.decoder.decode(dialog, self._constraint(dialog, model, lesson)).state.taken
            made = {(one.call.turn, one.call.tool) for one in taken}
            for turn in dialog.transcript.turns:
                for one in writes:
                    called = (turn, one.signature.name) in made
                    found.gates.teach(
                        [
                            ((*GATE, ""), gate_features(dialog, one.gate, turn, one.signature), called),
                            ((), {}, not called),
                        ]
                    )
        return found

    def judge(self, prior: GroupedWeights) -> Judged:
        """Decode with no gold, and see which calls are right."""
        model, dialogs = self.adapted(prior)
        corpus, confidences, predictions, cases = self.corpus, GroupedChoices(), [], []
        for dialog in dialogs:
            logged = dialog.transcript.dialog
            decoded = model.decode(dialog, self._given(logged.id, model))
            predictions.append(prediction := model.predict(decoded, {}))
            if self.induced:
                judged = metrics.judge(self._gold(logged.id), prediction.lookups, True, corpus.lookups.excuse)
                verdicts = {one.call: right for one, right in reversed(judged)}
            else:
                made = [one.call for one in prediction.calls]
                sure = [one.confidence for one in prediction.calls]
                cases.append(call_scores.Case(logged, corpus.calls[logged.id], made, sure))
                matching = call_scores.match(logged, corpus.calls[logged.id], made, corpus.kb.tools)
                verdicts = {n: n in matching.right for n in (*matching.right, *matching.wrong)}
            for index, (_, taken, groups, features) in enumerate(doubts(decoded)):
                if index in verdicts and taken.call.tool not in model.searched:
                    confidences.teach([(groups, features, verdicts[index]), ((), {}, not verdicts[index])])
        scores = (
            metrics.evaluate(
                (self._gold(one.dialog_id) for one in predictions), predictions, corpus.lookups.excuse
            )
            if self.induced
            else call_scores.evaluate(cases, corpus.kb.tools, corpus.writers)
        )
        return Judged(len(dialogs), confidences, scores)


def _queries(lookup: GoldLookup) -> Iterator[Query]:
    """With and without the conditions that may be left out, the shortest first."""
    assert lookup.query
    required = frozenset(one for one in lookup.query.conditions if compared(one) in lookup.required)
    either = sorted(lookup.query.conditions - required)
    for count in range(len(either) + 1 if len(either) <= MOST_EITHER else 1):
        yield from (Query(lookup.table, required.union(some)) for some in combinations(either, count))
