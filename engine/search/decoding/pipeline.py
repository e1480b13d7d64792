"""The stages joined: from a dialog to its features and its plans, with one company's weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine import ngram_classifier
from engine.factors import Weights
from engine.search.decoding.constraint import SearchConstraint
from engine.search.decoding.plans import Decoded, SearchDecoder
from engine.search.evidence.agent_mentions import AgentMention, AgentMentionFinder
from engine.search.evidence.offered_rows import OfferedRow, find_offered_rows
from engine.search.evidence.reporting import ReportingModel
from engine.search.evidence.row_choice import RowChoiceModel, RowChoiceScorer
from engine.search.evidence.wording import WordingScorer
from engine.search.factors.steps import Search
from engine.search.policy.conditions import ConditionFinder
from engine.search.policy.options import SlotScorer
from engine.search.policy.proofs import Proof
from engine.search.proposers.candidates import DialogFeatures
from engine.search.proposers.searches import Rescorer, Searches
from engine.turns.reader import Glossary, Transcript
from engine.turns.rowsets import Rowsets
from kbs.query import Condition

NO_HINDSIGHT: Weights = {
    Search.POLICY: 1,
    Search.OVERRULES: -1,
    Search.BEST_POLICY: -1,
    Search.WORDED_LOOKUP: 1,
}
"""With no hindsight, a look-up's log odds are the position model's, shared out by the policy."""


@dataclass(frozen=True, eq=False)
class Finders:
    """The stages that no weight enters, with their caches. They serve every round of a training."""

    cues: ConditionFinder
    agent_mentions: AgentMentionFinder


class Pipeline:
    def __init__(
        self,
        finders: Finders,
        glossary: Glossary,
        weights: Weights,
        usage: dict[str, float],
        proofs: dict[str, Proof],
        row_choices: dict[str, RowChoiceModel],
        reporting: ReportingModel,
        wording: Sequence[ngram_classifier.NgramClassifier],
        forecasting: ngram_classifier.NgramClassifier,
        rescorer: Rescorer | None = None,
        only_at_offers: bool = False,
    ) -> None:
        self.finders, self.glossary, self.weights = finders, glossary, weights
        reader = finders.cues.reader
        self.wording, self.forecasting = WordingScorer(wording, reader.cached), forecasting
        self._logged = [link for link in reader.kb.links if not link.target]
        known = {table: row_choices.get(table, RowChoiceModel()) for table in reader.kb.tables}
        self.row_scorers = {
            t: RowChoiceScorer(Rowsets(reader.cells, t, p.ordering), p) for t, p in known.items()
        }
        rowsets = {table: row_scorer.rowsets for table, row_scorer in self.row_scorers.items()}
        self.slot_scorer = SlotScorer(finders.cues, weights, usage, proofs, rowsets)
        searches = Searches(self.slot_scorer, self.row_scorers, reporting, weights, rescorer)
        self.decoder = SearchDecoder(searches, weights, only_at_offers)
        blind = replace(searches, weights=NO_HINDSIGHT, unseen=reader.text("", None))
        self.forecaster = SearchDecoder(blind, NO_HINDSIGHT)

    def features(self, read: Transcript) -> DialogFeatures:
        return self.features_of([read])[0]

    def features_of(self, read: Sequence[Transcript]) -> list[DialogFeatures]:
        transcripts = list(map(self.glossary.apply, read))
        cues = list(map(self.slot_scorer.cues, transcripts))
        mentions = [self.finders.agent_mentions.agent_mentions(one, self.weights) for one in transcripts]
        scopes = list(map(self._scopes, transcripts))
        offers = list(map(self._offers, transcripts, mentions, scopes))
        worded = list(map(self.wording.log_odds, transcripts))
        return list(map(DialogFeatures, transcripts, cues, mentions, scopes, offers, worded))

    def _offers(
        self,
        transcript: Transcript,
        mentions: Mapping[int, Sequence[AgentMention]],
        scopes: Mapping[str, frozenset[Condition]],
    ) -> dict[str, dict[int, list[OfferedRow]]]:
        return {
            table: find_offered_rows(
                transcript, mentions, rowsets, rowsets.result(scopes.get(table, frozenset()))
            )
            for table, rowsets in self.slot_scorer.rowsets.items()
        }

    def _scopes(self, transcript: Transcript) -> dict[str, frozenset[Condition]]:
        """A key of the log that a table has too leaves the dialog only its own rows there."""
        spelling = self.finders.cues.cells.spelling
        return {
            link.table: frozenset([Condition(link.column, "=", spelling(link.table, link.column, value))])
            for link in self._logged
            if (value := transcript.dialog.key(link.key))
        }

    def blinded(self, dialog: DialogFeatures) -> DialogFeatures:
        """Without anything that the agent says at a turn or after it."""
        turns = dialog.transcript.turns
        return replace(
            dialog,
            agent_mentions=dict.fromkeys(dialog.agent_mentions, ()),
            offers={table: {} for table in dialog.offers},
            position_odds={
                turn: self.forecasting.log_odds(ngram_classifier.past(dialog.transcript, turn))
                for turn in turns
            },
        )

    def decode(self, read: Transcript, constraint: SearchConstraint | None = None) -> Decoded:
        return self.decoder.decode(self.features(read), constraint)
