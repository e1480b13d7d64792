"""A trained model of searches: the prior, and what one company's logs and decisions add to it."""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import TYPE_CHECKING

from engine.dialogs import Dialog, Lookup, Message
from engine.factors import dot, sigmoid
from engine.predictions import Forecast, Phrase, Prediction
from engine.search.adapted import AdaptedModel
from engine.search.decoding.confidence import Agreement, doubts
from engine.search.decoding.constraint import SearchConstraint
from engine.search.decoding.explanations import entities, explain
from engine.search.decoding.ledger import ledger
from engine.search.decoding.pipeline import Finders, Pipeline
from engine.search.decoding.plans import Decoded
from engine.search.decoding.sorts import sorted_queries
from engine.search.decoding.states import states
from engine.search.decoding.suggestions import suggestions
from engine.search.evidence.agent_mentions import AgentMentionFinder
from engine.search.policy.conditions import ConditionFinder
from engine.search.prior import Prior
from engine.search.proposers.candidates import DialogFeatures, Kind
from engine.settings import Settings
from engine.turns.reader import Glossary, Reader
from kbs.query import Query

if TYPE_CHECKING:
    from engine.papers.mb_mapo.rescoring import MemoryRescorer

BARELY_EXPLAINED = 0.9  # share of the agents' values that nothing explains, from which training warns
HARDLY_ANY = 0.05  # look-ups a dialog, likewise


def disagreement(logs: Agreement) -> Sequence[str]:
    if logs.unexplained < BARELY_EXPLAINED and logs.rate > HARDLY_ANY:
        return []
    commonest = f" The commonest unexplained values are: {', '.join(logs.commonest)}." * bool(logs.commonest)
    return [
        f"The logs and the tables barely explain each other: {logs.rate:.2f} look-ups a dialog "
        f"were found, and they explain {1 - logs.unexplained:.0%} of the values that agents bring up."
        f"{commonest} Check that these are the tables that the agents used."
    ]


def finders(reader: Reader, adapted: AdaptedModel) -> Finders:
    cues = ConditionFinder(reader, adapted.statistics, adapted.operators, adapted.verified)
    return Finders(cues, AgentMentionFinder(reader, adapted.statistics))


class SearchModel:
    """Nothing in it changes: learning makes a new one, which shares the `finders`."""

    def __init__(
        self, finders: Finders, settings: Settings, prior: Prior, adapted: AdaptedModel, reliance: float = 1.0
    ) -> None:
        """`reliance` is how far the wording that the logs have taught is relied on."""
        self.finders, self.settings, self.prior, self.adapted = finders, settings, prior, adapted
        self.reader = finders.cues.reader
        self.weights = prior.starting(reliance * bool(adapted.wording))
        for name, change in (*adapted.weights.items(), *adapted.decided.items()):
            self.weights[name] = self.weights.get(name, 0.0) + change
        self.memory: MemoryRescorer | None = None
        if adapted.memory:
            from engine.papers.mb_mapo import rescoring

            self.memory = rescoring.MemoryRescorer.from_bytes(
                b64decode(adapted.memory), self.reader.kb, settings
            )
        learned = adapted.vocabulary[len(adapted.taught) :]
        self.pipeline = Pipeline(
            finders,
            Glossary(self.reader, learned, adapted.taught, adapted.rejected),
            self.weights,
            adapted.usage,
            adapted.proofs,
            adapted.row_choices,
            adapted.reporting,
            adapted.wording,
            adapted.forecasting,
            self.memory,
            only_at_offers=not settings.position_classifier,
        )

    def having(self, adapted: AdaptedModel, reliance: float = 1.0) -> "SearchModel":
        return SearchModel(self.finders, self.settings, self.prior, adapted, reliance)

    def to_bytes(self) -> bytes:
        return self.adapted.to_bytes()

    def vocabulary(self) -> Sequence[Phrase]:
        return self.adapted.vocabulary

    def warnings(self) -> Sequence[str]:
        return disagreement(self.adapted.agreement)

    def predict_each(self, dialogs: Sequence[Dialog]) -> list[Prediction]:
        """A stage at a time, which is quicker than a dialog at a time."""
        features = self.pipeline.features_of(list(map(self.reader.read, dialogs)))
        return self.predictions(list(map(self._decode, features)))

    def _decode(self, dialog: DialogFeatures) -> Decoded:
        if self.settings.hindsight:
            return self.pipeline.decoder.decode(dialog)
        return self.pipeline.forecaster.decode(self.pipeline.blinded(dialog))._replace(dialog=dialog)

    def predictions(self, decoded: Sequence[Decoded]) -> list[Prediction]:
        adapted, weights = self.adapted, self.weights
        books = [ledger(one, adapted.statistics) for one in decoded]
        doubted = list(map(doubts, decoded, books, repeat(adapted.agreement), repeat(weights)))
        queries = [sorted_queries(self.reader, one, adapted.sorts) for one in decoded]
        confidences = [one.confidences for one in doubted]
        lookups = list(map(tuple, map(explain, decoded, queries, confidences, repeat(weights))))
        wanted = list(map(tuple, map(states, decoded, queries, repeat(self.pipeline.decoder.searches))))
        return [
            Prediction(
                one.dialog.transcript.dialog.id,
                found,
                min([sigmoid(dot(weights, doubt.whole)), *doubt.confidences]),
                doubt.missed,
                tuple(entities(one, book)),
                state,
                tuple([line.shown(one.dialog.transcript) for line in book.lines]),
            )
            for one, book, doubt, found, state in zip(decoded, books, doubted, lookups, wanted, strict=True)
        ]

    def forecast(self, dialog: Dialog) -> Forecast:
        turn, pipeline = len(dialog.messages), self.pipeline
        state = pipeline.decode(self.reader.read(dialog)).state
        awaited = replace(dialog, messages=(*dialog.messages, Message("assistant", "")))
        blinded = pipeline.blinded(pipeline.features(self.reader.read(awaited)))
        step = pipeline.forecaster.step(
            blinded, turn, state, pipeline.forecaster.propose(blinded, turn, state)
        )
        best = step.best(step.candidates)
        if best and best.kind is Kind.SEARCH and self.memory:
            return Forecast(step.lookup_chance, self.memory.best(dialog, best.query.table))
        # The last search is no candidate for a new one, but it stands while nothing else has been asked for.
        if best and (last := state.past(best.query.table)).turn >= 0:
            standing = best.searched.distribution.log_probability(last.conditions)
            if standing > best.searched.log_policy:
                return Forecast(step.lookup_chance, Query(best.query.table, last.conditions))
        return Forecast(step.lookup_chance, best.query if best else None)

    def suggest(self, dialog: Dialog, lookups: Sequence[Lookup], turn: int) -> Sequence[Query]:
        features = self.pipeline.features(self.reader.read(replace(dialog, proposed=())))
        standing = [
            one for one in lookups if one.turn <= turn and one.query and self.reader.kb.fits(one.query)
        ]
        return suggestions(self.pipeline.decoder, features, SearchConstraint.of(standing), turn)
