"""One corpus's choices for the fit, as the engine meets them before and after it has adapted to the logs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from benchmarks.prior.corpora import Labelled
from engine.dialogs import Dialog, Teaching
from engine.factors import Factor, Features
from engine.predictions import Prediction
from engine.scoring.metrics import Verdict, evaluate, match
from engine.search.adapted import AdaptedModel
from engine.search.decoding.confidence import doubts
from engine.search.decoding.ledger import ledger
from engine.search.decoding.plans import Decoded
from engine.search.factors.policy import Shrinkage
from engine.search.learning.examples import add_agent_mentions, add_slots, add_steps
from engine.search.learning.rounds import train_searches
from engine.search.model import SearchModel
from engine.search.prior import Prior
from engine.settings import Settings
from engine.softmax import Choices

DEFAULTS = Settings(workers=1)  # corpora are worked on side by side
UNADAPTED_DIALOGS = 100
MOST_AGENT_MENTIONS = 12_000
STALE = 0.15, 0.03  # share of the cells read out that the gold's results lack


class Part(Enum):
    SLOTS = auto()
    AGENT_MENTIONS = auto()
    STEPS = auto()
    UNADAPTED_STEPS = auto()
    LOOKUPS = auto()
    DIALOGS = auto()


@dataclass
class Collected:
    choices: dict[Part, Choices] = field(default_factory=lambda: {part: Choices() for part in Part})
    scores: dict[str, float] = field(default_factory=dict)
    predictions: list[Prediction] = field(default_factory=list)
    model: bytes = b""


def word_free(features: Features) -> Features:
    return {name: value for name, value in features.items() if isinstance(name, Factor)}


def with_shrinkage(model: SearchModel, features: Features) -> Features:
    """With what the logs taught as features too, at the size that it had before it was scaled down."""
    found = word_free(features)
    for name, value in features.items():
        if value and (taught := model.adapted.weights.get(name)):
            kind = Shrinkage.of(name)
            found[kind] = found.get(kind, 0.0) + value * taught / model.prior.kept_share(name)
    return found


def adapt(corpus: Labelled, prior: Prior, settings: Settings = DEFAULTS) -> SearchModel:
    """As `annotator train` does it, with no labels."""
    return train_searches(corpus.dialogs, corpus.kb, settings, Teaching(), prior, lambda step: None, None)


def label(model: SearchModel, dialogs: Sequence[Dialog]) -> list[Prediction]:
    return model.predict_each(dialogs)


def unadapted(model: SearchModel) -> SearchModel:
    """As it was before the first round: the prior, and what can be counted in the words alone."""
    had = model.adapted
    return model.having(
        AdaptedModel(had.language, had.numerals, had.statistics, had.denials, paraphrases=had.paraphrases)
    )


def collect(corpus: Labelled, model: SearchModel) -> Collected:
    found, first = Collected(model=model.to_bytes()), unadapted(model).pipeline
    choices = found.choices
    for dialog in corpus.dialogs[:UNADAPTED_DIALOGS]:
        decoded = first.decode(model.reader.read(dialog), corpus.constraint(dialog))
        add_steps(choices[Part.UNADAPTED_STEPS], decoded, word_free)
        add_slots(choices[Part.SLOTS], decoded, first.slot_scorer, word_free)
    offered = 0
    for dialog in corpus.dialogs:
        constraint, features = corpus.constraint(dialog), model.pipeline.features(model.reader.read(dialog))
        decoded = model.pipeline.decoder.decode(features, constraint)
        offered += proposed(decoded)
        add_steps(choices[Part.STEPS], decoded, word_free)
        add_slots(choices[Part.SLOTS], decoded, model.pipeline.slot_scorer, partial(with_shrinkage, model))
        if len(choices[Part.AGENT_MENTIONS]) < MOST_AGENT_MENTIONS:
            add_agent_mentions(choices[Part.AGENT_MENTIONS], decoded, word_free, STALE)
        found.predictions.append(_judged(corpus, model, model.pipeline.decoder.decode(features), choices))
    found.scores = evaluate(corpus.gold.values(), found.predictions, corpus.excuse)
    found.scores["proposed"] = offered / sum(len(gold.lookups) for gold in corpus.gold.values())
    return found


def collect_mismatch(corpus: Labelled, model: SearchModel) -> Collected:
    """Logs read against another company's tables: all that they teach is doubt."""
    found = Collected()
    for dialog in corpus.dialogs:
        _judged(corpus, model, model.pipeline.decode(model.reader.read(dialog)), found.choices)
    return found


def proposed(decoded: Decoded) -> int:
    """How many of a constraint's look-ups the proposers offered."""
    return sum(step.expected and not chosen.forced for step, chosen in decoded.lookups)


def _judged(
    corpus: Labelled, model: SearchModel, decoded: Decoded, choices: dict[Part, Choices]
) -> Prediction:
    [prediction] = model.predictions([decoded])
    matching = match(corpus.gold[prediction.dialog_id], prediction.lookups, excuse=corpus.excuse)
    book = ledger(decoded, model.adapted.statistics)
    lookups, _, whole, _ = doubts(decoded, book, model.adapted.agreement, model.weights)
    for features, (_, verdict) in zip(lookups, matching.verdicts, strict=True):
        if verdict is not Verdict.EXCUSED:
            choices[Part.LOOKUPS].add_binary(features, verdict is Verdict.RIGHT)
    choices[Part.DIALOGS].add_binary(
        whole, all(matching.found) and all(right for _, right in matching.judged)
    )
    return prediction
