"""Adapting the call decoder to unlabelled logs: how common each tool is, and how its calls are worded."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from engine.calls.decoder import ANY_WRITE, Decoded
from engine.calls.kinds.gate import USUALLY
from engine.calls.model import CallModel
from engine.calls.position import PositionModel, ngrams
from engine.factors import logit, sigmoid
from engine.ngram_classifier import FOLDS, fit_classifiers, fold

DECIDED = 3.0  # unlabelled exchanges that a labelled one is worth
FEWEST_WORDED = 400  # exchanges; the wording of fewer teaches less than the prior knows
SURE = 9.0  # log odds of a call that is known, and against one that was not even proposed
ADAPTED = ("usual", "worded", "worded_write")
TYPICAL = {"read": 0.055, "write": 0.02}  # share of agent messages that follow a tool's call, on most desks
SHIFTS = np.linspace(-3, 4, 71)  # log odds by which a tool may be commoner
SPREAD = 1.5  # their standard deviation among desks
SILENT = 0.055  # share of agent messages that follow a write
HARDLY_EVER = 0.12  # share of dialogs with a report
MOST_EVIDENCE = 300  # exchanges; they are too alike for more to say more


class Exchange(NamedTuple):
    """`unadapted` has each tool's log odds before this agent message by the prior, and `worded` the rest."""

    ngrams: Sequence[str]
    unadapted: Mapping[str, float]
    worded: Mapping[str, float]
    fold: int
    worth: float


def exchanges(decoded: Decoded, model: CallModel, labelled: bool) -> list[Exchange]:
    dialog = decoded.state.dialog
    scores: dict[int, dict[str, tuple[float, float]]] = {turn: {} for turn in dialog.transcript.turns}
    for step in decoded.steps:
        weighed = [step.taken] if step.taken else [] if labelled else step.chances
        for one in filter(None, weighed):
            one = step.cause.taken if step.cause and step.cause.taken and not step.implied else one
            weights = model.decoder.weights.of(one.groups)
            usual, *worded = (weights.get(name, 0.0) * one.features.get(name, 0.0) for name in ADAPTED)
            is_known = labelled or one.search
            score = (SURE, 0.0) if is_known else (one.own_score - usual - sum(worded), sum(worded))
            found = scores[step.turn]
            found[one.signature.name] = max(score, found.get(one.signature.name, score))
    return [
        Exchange(
            ngrams(dialog, turn),
            {tool: score for tool, (score, _) in found.items()},
            {tool: worded for tool, (_, worded) in found.items()},
            fold(dialog.transcript),
            DECIDED if labelled else 1.0,
        )
        for turn, found in scores.items()
    ]


def _commonness(found: Sequence[Exchange], tool: str, typical: float) -> float:
    """The shift of a tool's prior log odds under which the logs are likeliest (Saerens et al. 2002)."""
    scores = np.array([one.unadapted.get(tool, -SURE) for one in found]).clip(-SURE, SURE)
    ratios, rates = np.exp(scores - logit(typical)), expit(logit(typical) + SHIFTS)[:, None]
    worths = np.array([one.worth for one in found])
    likelihoods = np.log(rates * ratios + 1 - rates) @ worths * min(1.0, MOST_EVIDENCE / worths.sum())
    return round(float(SHIFTS[np.argmax(likelihoods - (SHIFTS / SPREAD) ** 2 / 2)]), 1)


def may_be_silent(model: CallModel) -> bool:
    """Whether the desk has writes, and its agents seldom report any."""
    writes = any(one.signature.writes for one in model.decoder.proposers.values())
    return writes and model.desk.records.counts.reporting < USUALLY


def fit_position(found: Sequence[Exchange], model: CallModel) -> PositionModel:
    """With no labels, only a desk whose agents act without saying so is adapted to.

    There the prior finds next to no write. Anywhere else, learning from its guesses repeats its mistakes.
    """
    tools = {name: one.signature for name, one in model.decoder.proposers.items()}
    made = sum(
        any(score > 0 and tools[tool].writes for tool, score in one.unadapted.items()) for one in found
    )
    is_silent = may_be_silent(model) and (
        made < SILENT * len(found) or model.desk.records.counts.reporting < HARDLY_EVER
    )
    if not is_silent and all(one.worth < DECIDED for one in found):
        return PositionModel()
    commonness = {
        name: _commonness(found, name, TYPICAL[one.binding.kind]) for name, one in tools.items() if is_silent
    }
    total = sum(one.worth for one in found)
    worths = np.array([[one.worth * (one.fold != held_out) for one in found] for held_out in range(FOLDS)])
    if total < FEWEST_WORDED or not worths.any(axis=1).all():
        return PositionModel(commonness=commonness)
    trust, called = model.decoder.weights.of(("call",)).get("usual", 0.0), []
    for one in found:
        chances = {
            tool: sigmoid(score + trust * commonness.get(tool, 0.0) + one.worded[tool])
            for tool, score in one.unadapted.items()
        }
        writes = [chance for tool, chance in chances.items() if tools[tool].writes]
        called.append(chances | ({ANY_WRITE: max(writes)} if writes else {}))
    folds = fit_classifiers([one.ngrams for one in found], called, worths)
    usual = {
        head: logit(
            (sum(one.worth * its.get(head, 0.0) for one, its in zip(found, called, strict=True)) + 1)
            / (total + 2)
        )
        for head in folds[0].heads
    }
    return PositionModel(folds, usual, commonness)
