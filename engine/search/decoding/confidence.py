"""A confidence that means what it says.

A step's softmax knows only the accounts that the model can give, so it is overconfident exactly where the
dialog has something that none of them explains. A logistic model lowers it there, by the ledger.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log1p, prod
from typing import NamedTuple

from engine.factors import Features, Weights, clipped, dot, logit, sigmoid
from engine.search.decoding.ledger import Ledger
from engine.search.decoding.plans import Decoded, SearchStep
from engine.search.evidence.agent_mentions import Novelty
from engine.search.evidence.likelihood import Act
from engine.search.evidence.offered_rows import SURE
from engine.search.factors.confidence import SearchConfidence, SearchListConfidence
from engine.search.policy.slots import Source
from engine.search.proposers.candidates import Candidate, Kind

SUREST = 0.998
LEAST_POLICY = -6.0
USUAL_RATE = 0.4  # look-ups a dialog; logs with far fewer may not belong to these tables
TENTHS = 10


@dataclass(frozen=True)
class Agreement:
    """How well the logs and the tables explain each other as a whole."""

    hesitation: float = 0.0  # the mean doubt of the look-ups found
    unexplained: float = 0.0  # the share of the agents' new values that no result holds
    rate: float = USUAL_RATE  # look-ups a dialog
    commonest: tuple[str, ...] = ()  # of the values unexplained


def agreement(found: Sequence[tuple[Decoded, Ledger]], commonest: Iterable[str]) -> Agreement:
    hesitations = [1 - posterior(d, step, chosen) for d, _ in found for step, chosen in d.lookups]
    explained = sum(
        r.novelty is Novelty.NEW and r.trust > SURE for _, book in found for _, r in book.explained
    )
    unexplained = sum(line.side == "agent" for _, book in found for line in book.lines)
    return Agreement(
        sum(hesitations) / max(1, len(hesitations)),
        unexplained / max(1, explained + unexplained),
        len(hesitations) / len(found) if found else USUAL_RATE,
        tuple(commonest),
    )


def posterior(decoded: Decoded, step: SearchStep, chosen: Candidate) -> float:
    """Against every other account. Look-ups taken later in the same plan are no rivals."""
    plan = {candidate.query for candidate in decoded.state.at(step.turn)} - {chosen.query}
    rivals = sum(
        chance for candidate, chance in step.chances.items() if not candidate or candidate.query not in plan
    )
    return step.chances[chosen] / rivals


def _log_odds(chance: float) -> float:
    return logit(clipped(chance, 1 - SUREST, SUREST))


class Doubts(NamedTuple):
    """The confidence's features for each look-up, with what they come to, and for the whole dialog."""

    lookups: list[Features]
    confidences: list[float]
    whole: Features
    missed: float


def doubts(decoded: Decoded, book: Ledger, logs: Agreement, weights: Weights) -> Doubts:
    """A look-up is in doubt as far as an earlier one that it builds on."""
    found, confidences = [], list[float]()
    latest: dict[str, float] = {}  # the doubt of each table's last look-up
    for step, chosen in decoded.lookups:
        turn, searched = step.turn, chosen.searched
        table, asked = chosen.query.table, chosen.query.conditions - searched.distribution.options.fixed
        builds = table in latest and Source.CARRIED in map(searched.distribution.source, asked)
        features: Features = {
            SearchConfidence.ANY: 1,
            SearchConfidence.POSTERIOR: _log_odds(posterior(decoded, step, chosen)),
            SearchConfidence.UNEXPECTED: -max(LEAST_POLICY, searched.log_policy),
            SearchConfidence.NO_ROW_SHOWN: chosen.act is Act.REPORT,
            SearchConfidence.EMPTY: chosen.act is Act.REFUSAL,
            SearchConfidence.CARRIED: latest[table] if builds else 0.0,
            SearchConfidence.LATER: table in latest,
            SearchConfidence.AGENT_LEDGER: log1p(book.tally(range(turn, turn + 1))),
            SearchConfidence.UNEXPLAINED_LOGS: logs.unexplained,
        }
        found.append(features)
        confidences.append(sigmoid(dot(weights, features)))
        latest[table] = 1 - confidences[-1]
    missed = _missed(decoded)
    return Doubts(found, confidences, _of_dialog(decoded, book, logs, confidences, missed), missed)


def _missed(decoded: Decoded) -> float:
    """The chance of a look-up where the plan stopped, other than one that is placed later."""
    made, none = {placed.candidate.query for placed in decoded.state.lookups}, 1.0
    for step in decoded.steps:
        if not step.chosen or step.chosen.kind is Kind.AGAIN:
            lost = [c for c in step.candidates if c.kind is not Kind.AGAIN and c.query not in made]
            none *= 1 - sum(map(step.chances.__getitem__, lost))
    return 1 - none


def _of_dialog(
    decoded: Decoded, book: Ledger, logs: Agreement, confidences: Sequence[float], missed: float
) -> Features:
    everywhere = range(len(decoded.dialog.transcript.texts))
    return {
        SearchListConfidence.ANY: 1,
        SearchListConfidence.LOOKUPS: _log_odds(prod(confidences)) if confidences else 0,
        SearchListConfidence.NONE_MISSED: _log_odds(1 - missed),
        SearchListConfidence.NO_LOOKUP: not confidences,
        SearchListConfidence.AGENT_LEDGER: log1p(book.tally(everywhere)),
        SearchListConfidence.HESITANT_LOGS: TENTHS * logs.hesitation,
        SearchListConfidence.UNEXPLAINED_LOGS: logs.unexplained,
        SearchListConfidence.IDLE_LOGS: max(0.0, 1 - logs.rate / USUAL_RATE) * (not confidences),
    }
