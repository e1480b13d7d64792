"""SEDST behind the engine's `Model`: decisions in, and the same predictions out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from engine.dialogs import Dialog, Lookup, Message, PhraseRule, Teaching
from engine.papers.language.lexicon import Lexicon
from engine.papers.language.reading import Reader, Reading
from engine.papers.neural.weights import pack, unpack
from engine.papers.sedst.placing import Tracked, place
from engine.papers.sedst.scopes import scoped, unscoped
from engine.papers.sedst.spans import Grounder, cells, write
from engine.papers.sedst.tracker import Tracker, train_tracker
from engine.papers.sedst.turns import Turn, turns
from engine.papers.sedst.values import Values
from engine.predictions import Forecast, Phrase, PredictedCall, Prediction
from engine.progress import Progress
from engine.settings import Settings
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.query import Query
from kbs.tools import Call, Tool

States = Mapping[int, Query | None]
"""A dialog's labelled states, by the index of the agent message. None: nothing is wanted yet."""

BATCH = 128  # dialogs labelled together
UNCHANGED = "unchanged"
RATE_SAMPLE = 500  # dialogs from which `forecast` learns when look-ups come


@dataclass(frozen=True)
class Sedst:
    tracker: Tracker
    grounder: Grounder
    rates: Mapping[str, float] = field(default_factory=dict)  # of look-ups, by `_situation`
    workers: ClassVar[int] = 1  # torch's threads do not survive a fork

    def label(self, dialogs: Iterable[Dialog]) -> Iterator[Prediction]:
        reader, values, waiting = self.grounder.reader, self.grounder.values, iter(dialogs)
        ground = self.grounder.separated if self.tracker.supervised else self.grounder.keywords
        while readings := [reader.read(dialog) for dialog in islice(waiting, BATCH)]:
            found = self.tracker.spans([turns(reading, values) for reading in readings])
            for reading, spans in zip(readings, found, strict=True):
                queries = ground([span.words for span in spans], reading)
                yield place(reading, list(map(Tracked, reading.turns, spans, queries)), reader.kb, values)

    def turns(self, dialogs: Iterable[Dialog]) -> list[list[Turn]]:
        """What `tracker.spans` and `tracker.replies` take."""
        return [turns(self.grounder.reader.read(dialog), self.grounder.values) for dialog in dialogs]

    def forecast(self, dialog: Dialog) -> Forecast:
        [prediction] = self.label([replace(dialog, messages=(*dialog.messages, Message("assistant", "")))])
        state, kb = prediction.states[-1], self.grounder.kb
        chance = self.rates.get(_situation(prediction, state.turn, state.query, kb), 0.5)
        return Forecast(chance, state.query and scoped(state.query, dialog, kb))

    def suggest(self, dialog: Dialog, lookups: Sequence[Lookup], turn: int) -> Sequence[tuple[Query, ...]]:
        return ()

    def suggest_calls(self, dialog: Dialog, calls: Sequence[Call], turn: int) -> Sequence[PredictedCall]:
        return ()

    def tools(self) -> Sequence[Tool]:
        return ()

    def beliefs(self) -> Mapping[str, float]:
        return {}

    def warnings(self) -> Sequence[str]:
        return ()

    def vocabulary(self) -> Sequence[Phrase]:
        """Only the phrases that people taught: what the network learns of words stays in its weights."""
        return [Phrase(r.text, r.table, r.column, r.value, 0) for r in self.grounder.values.rules if r.means]

    def to_bytes(self) -> bytes:
        lexicon = self.grounder.reader.lexicon
        metadata = {
            "sedst": self.tracker.metadata(),
            "rules": [asdict(rule) for rule in self.grounder.values.rules],
            "decided": self.grounder.decided,
            "lexicon": {"everyday": lexicon.everyday, "name_contexts": lexicon.name_contexts},
            "rates": self.rates,
        }
        return pack(self.tracker.network, metadata)


def train_sedst(
    dialogs: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    progress: Progress = lambda step: None,
    warm: bytes | None = None,
    states: Mapping[str, States] | None = None,
) -> Sedst:
    """Learn from decisions, and from any per-turn `states` by dialog id, which overrule them."""
    reader, values, states = Reader(kb, Lexicon()), _values(teaching.phrases, kb), states or {}
    dialogs = _sample(dialogs, {*teaching.labels, *states}, settings)
    reader.learn_everyday(dialogs)
    readings = [reader.read(dialog) for dialog in dialogs]
    labels = []
    for reading in readings:
        name = reading.dialog.id
        decided = _decided(reading, teaching.labels[name], values) if name in teaching.labels else {}
        given = {**decided, **states.get(name, {})}
        labels.append({turn: q and unscoped(q, kb) for turn, q in given.items() if q is None or kb.fits(q)})

    earlier = None
    with suppress(AnnotatorError):  # another kind of model is nothing to go on from
        earlier = _restored(warm, settings)[0] if warm else None
    tracker = train_tracker(
        [turns(reading, values) for reading in readings],
        [{turn: write(query) for turn, query in given.items()} for given in labels],
        settings,
        progress,
        earlier,
    )
    taught = (cell for given in labels for query in given.values() if query for cell, _ in cells(query))
    model = Sedst(tracker, Grounder(reader, values, taught))
    return replace(
        model, rates=_rates(model.label(dialogs[:RATE_SAMPLE]), kb) if kb.tables else {UNCHANGED: 0}
    )


def load_sedst(stored: bytes, kb: KnowledgeBase, settings: Settings) -> Sedst:
    tracker, metadata = _restored(stored, settings)
    reader = Reader(kb, Lexicon(**metadata["lexicon"]))
    values = _values((PhraseRule(**rule) for rule in metadata["rules"]), kb)
    return Sedst(tracker, Grounder(reader, values, map(tuple, metadata["decided"])), metadata["rates"])


def _values(rules: Iterable[PhraseRule], kb: KnowledgeBase) -> Values:
    return Values(rule for rule in rules if rule.column in kb.profiles.get(rule.table, ()))


def _restored(stored: bytes, settings: Settings) -> tuple[Tracker, dict[str, Any]]:
    weights, metadata = unpack(stored)
    if "sedst" not in metadata:
        raise AnnotatorError("The stored model is not SEDST's. Run `annotator train --model sedst`.")
    return Tracker.restored(weights, metadata["sedst"], settings.device), metadata


def _sample(dialogs: Sequence[Dialog], labelled: set[str], settings: Settings) -> list[Dialog]:
    answered = [d for d in dialogs if any(message.role == "assistant" for message in d.messages)]
    if not answered:
        raise AnnotatorError("No dialog has an agent message to learn from. Check the roles in the logs.")
    others = [dialog for dialog in answered if dialog.id not in labelled]
    chosen = np.random.default_rng(settings.seed).permutation(len(others))[: settings.sample]
    return [others[index] for index in chosen] + [dialog for dialog in answered if dialog.id in labelled]


def _decided(reading: Reading, lookups: Sequence[Lookup], values: Values) -> States:
    """Each look-up's query is the state at its turn. The last holds until the user names another value."""
    states: dict[int, Query | None] = {lookup.turn: lookup.query for lookup in lookups if lookup.query}
    last = max((lookup.turn for lookup in lookups), default=-1)
    if not lookups or last in states:
        for turn in range(last + 1, len(reading.utterances)):
            if reading.by_user[turn] and values(reading.utterances[turn]):
                break
            if turn in reading.turns:
                states[turn] = states.get(last)
    return states


def _situation(prediction: Prediction, turn: int, query: Query | None, kb: KnowledgeBase) -> str:
    before = [lookup.query for lookup in prediction.lookups if lookup.turn < turn]
    if query is None or query in [unscoped(last, kb) for last in before[-1:]]:
        return UNCHANGED
    return f"{len(query.conditions)} conditions"


def _rates(predictions: Iterable[Prediction], kb: KnowledgeBase) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for prediction in predictions:
        placed = {lookup.turn for lookup in prediction.lookups}
        for state in prediction.states:
            outcomes[_situation(prediction, state.turn, state.query, kb)].append(state.turn in placed)
    return {situation: (sum(found) + 0.5) / (len(found) + 1) for situation, found in outcomes.items()}
