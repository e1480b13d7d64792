"""An agent's words that may be a cell read out of a result, each with how far that is trusted."""

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import compress
from math import log, log1p, sqrt
from typing import NamedTuple

from engine.factors import Features, Weights, dot, sigmoid
from engine.search.factors.agent_mentions import Read
from engine.search.factors.company import CompanyFeature
from engine.turns.reader import Reader, Transcript
from engine.turns.statistics import Statistics, column_key
from engine.turns.text import CURRENCIES, WHOLE, Span, Text, listed_columns
from kbs.cells import ORDERED
from kbs.linking import Mention
from kbs.linking.mentions import Cell

HOW = {
    "exact": Read.TEXT,
    "inflected": Read.INFLECTED,
    "fuzzy": Read.FUZZY,
    "piece": Read.PIECE,
    "phrase": Read.PHRASE,
    "taught": Read.PHRASE,
    "number": Read.NUMBER,
    "time": Read.TIME,
    "date": Read.DATE,
}
NEAR = 3  # tokens
USUAL_LENGTH = 8  # bytes
SENTENCE_ENDS = ".!?:\n*-"


class Novelty(Enum):
    NEW = "nobody has said it yet"
    ASKED = "the customer said it first"
    OLD = "the agent has said it before"


class AgentMention(NamedTuple):
    mention: Mention
    cell: Cell
    span: Span
    trust: float
    novelty: Novelty
    features: Features

    def gain(self, chance: float) -> float:
        """The log of how much likelier the words are if a result holds the cell, as it may by `chance`."""
        return log(1 - self.trust + self.trust / min(1.0, chance))


class AgentMentionFinder:
    def __init__(self, reader: Reader, statistics: Statistics) -> None:
        self.cells, self.statistics = reader.cells, statistics
        self._described = lru_cache(reader.cached)(self._describe)
        self._heard = lru_cache(reader.cached)(lambda text: list(self._meant(text)))

    def agent_mentions(self, transcript: Transcript, weights: Weights) -> dict[int, list[AgentMention]]:
        """For each agent message."""
        found: dict[int, list[AgentMention]] = {}
        said: dict[Cell, Novelty] = {}
        prompted = False
        for at, text in enumerate(transcript.texts):
            by_customer = transcript.by_customer[at]
            prompted |= by_customer
            if not by_customer:
                found[at] = []
                for m, cell, features in self._described(text):
                    novelty = said.get(cell, Novelty.NEW)
                    if cell in said:
                        features = features | {Read.ECHO if novelty is Novelty.ASKED else Read.REPEATED: 1}
                    elif not prompted:
                        features = features | {Read.UNPROMPTED: 1}
                    trust = sigmoid(dot(weights, features))
                    found[at].append(AgentMention(m, cell, (m.first, m.last), trust, novelty, features))
            for cell in self._heard(text):
                if by_customer:
                    said.setdefault(cell, Novelty.ASKED)
                elif len(cell[2]) > 1:  # a digit is said of many things, and is news each time
                    said[cell] = Novelty.OLD
        return found

    def _meant(self, text: Text) -> Iterator[Cell]:
        """The cells that a listener would now have heard. One stray word of a name does not count."""
        for m in text.mentions:
            telling = m.how in WHOLE or (
                text.namesakes(m) == 1 and (m.last - m.first > 1 or self.statistics.backed(text.said(m)) >= 0)
            )
            if telling and (m.first, m.last) not in text.inner:
                yield m.table, m.column, m.value

    def _describe(self, text: Text) -> list[tuple[Mention, Cell, Features]]:
        found, cells, listed = [], self.cells, listed_columns(text.plain)
        for span, mentions in text.spans.items():
            inside, several = span in text.inner, len(mentions) > 1
            exact = [m for m in mentions if m.how == "exact"] if several else []
            named = several and any(cells.is_name(*m.place) for m in exact)
            places = {m.place for m in mentions if cells.kind(*m.place) != "list"} if several else ()
            # A word of a name that is said in full is no second mention.
            for m in [m for m in mentions if m.how in WHOLE] if inside else mentions:
                features = self._features(text, m, inside)
                features[Read.LISTED] = m.place in listed
                if several:
                    columns = sum(table == m.table for table, _ in places)
                    features[Read.RIVALS] = log(max(1, columns)) * (not features[Read.HEADER])
                    features[Read.OUTNAMED] = named and not cells.is_name(m.table, m.column)
                    features[Read.OUTSPELLED] = bool(exact) and m.how != "exact"
                found.append((m, m.cell, dict(compress(features.items(), features.values()))))
        return found

    def _features(self, text: Text, m: Mention, inside: bool) -> Features:
        statistics, said, key = self.statistics, text.said(m), column_key(m.table, m.column)
        left, right = text.around(m.first, m.last)
        header = text.headers.get((m.table, m.column))
        headed = bool(header and any(m.first - NEAR <= at <= m.last for at in header))
        features: Features = {
            HOW.get(m.how, Read.PARTIAL): 1,
            Read.INSIDE: inside,
            Read.HEADER: headed,
            Read.CUSTOMERS_COLUMN: statistics.customers_column(m.table, m.column),
            Read.UNIQUE: self.cells.uniqueness(m.table, m.column),
            CompanyFeature.READ.of(key, m.how): 1,
            CompanyFeature.READ_AFTER.of(key, left): 1,
            CompanyFeature.READ_BEFORE.of(key, right): 1,
        }
        if widespread := sqrt(statistics.widespread(said)):
            features[Read.EVERYDAY] = statistics.everyday(said, m, self.cells)
            features[Read.WIDESPREAD] = widespread * (m.how != "exact" and not headed)
            features[Read.WIDESPREAD_WORD] = widespread * (m.how == "exact" and " " not in said)
        if m.how in ORDERED:
            return features | {
                Read.BARE_TIME: m.how == "time" and text.is_bare(m),
                Read.NUMBER_WORD: said.isalpha(),
                Read.DIGITS: log(max(1, sum(map(str.isdigit, said)))),
                Read.UNIT: m.unit,
                Read.CURRENCY: left in CURRENCIES or right in CURRENCIES,
            }
        typed = text.content[m.start : m.end]
        mid_sentence = text.content[: m.start].rstrip(" ")[-1:] not in SENTENCE_ENDS
        features |= {
            Read.LENGTH: log1p(len(said.encode()) / USUAL_LENGTH) - log(2),
            Read.CAPITALS_KEPT: mid_sentence and typed[:1].isupper(),
            Read.CAPITALS_LOST: m.value[:1].isupper() and typed.islower() and not text.content.islower(),
            CompanyFeature.READ_SAYS.of(key, said): 1,
        }
        if m.how not in WHOLE:
            features[Read.BACKED] = statistics.backed(said)
            features[Read.AMBIGUOUS] = log(text.namesakes(m))
        return features
