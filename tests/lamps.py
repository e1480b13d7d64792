"""Synthetic dialogs about lamps, and a stand-in for the engine that looks up the colour it is asked for."""

from dataclasses import replace

from annotator.store.dialogs import as_dialog
from annotator.values.records import LogRecord
from engine.dialogs import Lookup
from engine.model import Step
from engine.predictions import Entity, Forecast, Phrase, PredictedLookup, Prediction, Reason, RunnerUp, State
from kbs.query import Condition, Query
from kbs.table import Table

LAMPS = Table(
    "lamps",
    {
        "name": ["Aster", "Birch", "Cove", "Dune", "Elm", "Fjord"],
        "colour": ["red", "red", "blue", "blue", "green", "green"],
        "price": ["$20", "$35", "$50", "$20", "$80", "$35"],
    },
)
COLOURS = ["red", "blue", "green", "red", "blue", "green", "red", "blue", "green", "mauve"]
PHRASE = Phrase("crimson", "lamps", "colour", "red", 3, ("d0", "d3"))


def coloured(colour):
    return Query.of("lamps", Condition("colour", "=", colour))


def lookup(colour, turn=1):
    return Lookup(turn, coloured(colour))


def chat(*texts):
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]


def messages(i):
    return chat(f"{COLOURS[i]} lamp for room {i}?", "Try Aster.", "Thanks", "Bye")


def records():
    return [LogRecord(f"d{i}", messages(i), {"split": "train" if i < 7 else "test"}) for i in range(10)]


def predict(dialog, confidence=0.95):
    colour = dialog.messages[0].content.split()[0]
    query = coloured(colour)
    reason = Reason(query.where[0], "exact", 0, 0, len(colour))
    found = PredictedLookup(1, query, confidence, 0.5, (reason,), (RunnerUp(Query("lamps"), 0.02, 0.25),))
    said = Entity(1, 4, 9, "lamps", "name", "Aster")
    return Prediction(dialog.id, (found,), confidence, 0.01, (said,), (State(1, query, ("lamp",)),))


def predictions():
    return [predict(as_dialog(f"d{i}", messages(i)), (11 + i) / 20) for i in range(10)]


class StandIn:
    """Takes the place of `engine.model`, and keeps what it was given."""

    chains = cautions = induced = dialogs = ()

    workers = 1

    def train(self, dialogs, kb, settings, teaching, progress, warm):
        self.dialogs, self.settings, self.teaching, self.warm = dialogs, settings, teaching, warm
        for reward in (0.25, 0.5):
            progress(Step("Training", reward, {"epoch": 4 * reward, "reward": reward, "gap": float("nan")}))
        return self

    def index(self, dialogs, kb, settings):
        pass

    def refit(self, stored, decided, kb, settings, teaching):
        return None

    def load(self, stored, kb, settings):
        self.kb = kb
        return self

    def label(self, dialogs):
        return map(predict, dialogs)

    def forecast(self, dialog):
        return Forecast(0.75, predict(dialog).lookups[0].query)

    def suggest(self, dialog, lookups, turn):
        return self.chains

    def suggest_calls(self, dialog, calls, turn):
        return ()

    def tools(self):
        return self.induced

    def beliefs(self):
        return {one.source: 0.75 for one in self.dialogs if one.source}

    def warnings(self):
        return self.cautions

    def vocabulary(self):
        return [PHRASE]

    def to_bytes(self):
        return b"weights"


class Sketch(StandIn):
    """Known by its confidence."""

    def __init__(self, confidence):
        self.confidence = confidence

    def label(self, dialogs):
        return (replace(one, confidence=self.confidence) for one in super().label(dialogs))
