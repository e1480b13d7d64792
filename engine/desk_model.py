"""A trained model of a desk: the search decoder for its catalogues, and the call decoder for all else."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from pydantic import TypeAdapter

from engine.calls.analysis import AnalysedDialog
from engine.calls.catalogues import search_tools
from engine.calls.desk import Desk
from engine.calls.model import AdaptedCalls, CallModel
from engine.calls.opinions import reliance
from engine.calls.terms import TermReader
from engine.calls.weights import GroupedWeights
from engine.dialogs import Dialog, Lookup, Message
from engine.predictions import Forecast, Phrase, PredictedCall, PredictedLookup, Prediction
from engine.search.decoding.confidence import Agreement
from engine.search.model import SearchModel, disagreement
from engine.settings import Settings
from engine.turns.reader import Glossary, Reader
from engine.workers import map_batches, seldom_collecting
from kbs.binding import call_of, queries_of
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.query import Query
from kbs.tools import Call, Tool

VERSION = 3  # raise it, and convert in a migration, when a field changes its meaning
MOST_SUGGESTIONS = 9
CACHED_SEARCHES = 10_000
Given = Sequence[tuple[PredictedLookup, Call | None]]


@dataclass(frozen=True)
class AdaptedDesk:
    """What a run has learned beside its searches. `tools` are the induced ones, and `codes` the wordings of
    coded cells."""

    language: str = "en"
    catalogues: Sequence[str] = ()
    tools: Sequence[Tool] = ()
    calls: AdaptedCalls = field(default_factory=AdaptedCalls)
    taught: Sequence[Phrase] = ()
    rejected: Sequence[Phrase] = ()
    agreement: Agreement = field(default_factory=Agreement)
    codes: Sequence[Phrase] = ()


@cache
def _codec() -> TypeAdapter[AdaptedDesk]:
    return TypeAdapter(AdaptedDesk)


def pack(adapted: AdaptedDesk, searches: bytes | None) -> bytes:
    head = json.dumps(
        {"version": VERSION, "desk": _codec().dump_python(adapted, mode="json")}, sort_keys=True
    )
    return zlib.compress(head.encode()) + (searches or b"")


def unpack(stored: bytes) -> tuple[AdaptedDesk, bytes | None]:
    """The search decoder's own bytes follow the rest."""
    stream = zlib.decompressobj()
    data = json.loads(stream.decompress(stored))
    if data.get("version") != VERSION:
        raise AnnotatorError("This run's model is from another version of annotator. Run `annotator train`.")
    return _codec().validate_python(data["desk"]), stream.unused_data or None


def only(kb: KnowledgeBase, tables: Sequence[str]) -> KnowledgeBase:
    return kb if set(tables) == set(kb.tables) else kb.with_roles(kb.overruled, tables)


def on_tables(dialog: Dialog, tables: Sequence[str]) -> Dialog:
    """Without what was proposed for other tables."""
    kept = tuple(one for one in dialog.proposed if one.query and one.query.table in tables)
    return dialog if kept == dialog.proposed else replace(dialog, proposed=kept)


class DeskModel:
    """`reader` reads all the tables. There is no call decoder where every tool is an induced search."""

    def __init__(
        self,
        kb: KnowledgeBase,
        settings: Settings,
        adapted: AdaptedDesk,
        searches: SearchModel | None,
        prior: GroupedWeights,
        readers: tuple[Reader, TermReader] | None = None,
    ) -> None:
        self.kb, self.settings, self.adapted, self.searches, self.prior = (
            kb,
            settings,
            adapted,
            searches,
            prior,
        )
        tools = list(kb.tools.values()) or [
            t for t in adapted.tools if t.binding and t.binding.table in kb.tables
        ]
        catalogued = [t for t in tools if t.binding and t.binding.table in adapted.catalogues and searches]
        searched = search_tools(kb, catalogued) | {
            t.name for t in catalogued if t.induced and not t.parameters.get("required")
        }
        self.searched = [tool for tool in tools if tool.name in searched]
        self._call = lru_cache(CACHED_SEARCHES)(self._call_of)
        self.calls: CallModel | None = None
        self.readers = readers
        self.workers = 1 if searches and searches.memory else settings.workers
        if len(tools) > len(searched) or any(not tool.induced for tool in tools):
            reader = searches.reader if searches and searches.reader.kb is kb else None
            reader = readers[0] if readers else reader or Reader(kb, adapted.language, {})
            self.readers = readers or (reader, TermReader(adapted.language, reader.cached))
            learned = [
                phrase
                for phrase in (*adapted.codes, *(searches.vocabulary() if searches else ()))
                if phrase not in adapted.taught
            ]
            self._glossary = Glossary(reader, learned, adapted.taught, adapted.rejected)
            self.calls = CallModel(
                Desk(reader, self.readers[1], tools, adapted.calls.counts),
                prior,
                adapted.calls,
                frozenset(searched),
            )

    def having(self, adapted: AdaptedDesk) -> "DeskModel":
        return DeskModel(self.kb, self.settings, adapted, self.searches, self.prior, self.readers)

    def to_bytes(self) -> bytes:
        return pack(self.adapted, self.searches.to_bytes() if self.searches else None)

    def vocabulary(self) -> Sequence[Phrase]:
        rejected = {(p.text, p.table, p.column, p.value) for p in self.adapted.rejected}
        codes = [p for p in self.adapted.codes if (p.text, p.table, p.column, p.value) not in rejected]
        learned = [*(self.searches.vocabulary() if self.searches else ()), *codes]
        known = {(p.text, p.table, p.column, p.value) for p in learned}
        return [
            *(p for p in self.adapted.taught if (p.text, p.table, p.column, p.value) not in known),
            *learned,
        ]

    def tools(self) -> Sequence[Tool]:
        return self.adapted.tools

    def beliefs(self) -> Mapping[str, float]:
        return self.adapted.calls.beliefs

    def warnings(self) -> Sequence[str]:
        doubted = [
            f"The opinions of {source or 'the file'} were not believed: "
            f"the chats and tables bear out only {share:.0%} of their calls."
            for source, share in self.beliefs().items()
            if not reliance(share)
        ]
        return [
            *(
                disagreement(self.adapted.agreement)
                if self.calls or not self.searches
                else self.searches.warnings()
            ),
            *doubted,
        ]

    def analyse(self, dialog: Dialog) -> AnalysedDialog:
        assert self.calls and self.readers
        return self.calls.desk.analyse(self._glossary.apply(self.readers[0].read(dialog)))

    def search(self, dialog: Dialog) -> Prediction | None:
        return self._searched([dialog])[0]

    def _searched(self, dialogs: Sequence[Dialog]) -> Sequence[Prediction | None]:
        if not self.searches:
            return [None] * len(dialogs)
        return self.searches.predict_each([on_tables(one, self.adapted.catalogues) for one in dialogs])

    def given(self, found: Prediction | None) -> Given:
        """Each search as a call. The parameters that touch no column are left to the pointer."""
        return [(one, self._call(one.query, one.turn)) for one in (found.lookups if found else ())]

    def _call_of(self, query: Query, turn: int) -> Call | None:
        call = call_of(query, turn, self.searched, self.kb)
        if call is None and not any(tool.induced for tool in self.searched):
            call = nearest_call(query, turn, self.searched, self.kb)
        binding = call and next(tool.binding for tool in self.searched if tool.name == call.tool)
        if not (call and binding):
            return None
        return replace(
            call,
            loose=(
                *call.open,
                *(one.path[0] for one in binding.parameters if one.role == "free" and not one.control),
            ),
        )

    def _predict(self, dialogs: Sequence[Dialog]) -> list[Prediction]:
        """Each stage takes the whole batch, which keeps its code and its tables in the processor's cache."""
        searched = self._searched(dialogs)
        given = list(map(self.given, searched))
        if not self.calls:
            return [
                _as_calls(found or Prediction(dialog.id, (), 0.0), pairs)
                for dialog, found, pairs in zip(dialogs, searched, given, strict=True)
            ]
        if not self.settings.hindsight:
            return list(map(self._foreseen, dialogs, searched))
        assert self.readers
        transcripts = list(map(self._glossary.apply, list(map(self.readers[0].read, dialogs))))
        analysed = list(map(self.calls.desk.analyse, transcripts))
        calls = [[call for _, call in pairs if call] for pairs in given]
        decoded = list(map(self.calls.decode, analysed, calls))
        lookups = [{call: one for one, call in pairs if call} for pairs in given]
        return list(map(self._merged, map(self.calls.predict, decoded, lookups), searched, given))

    def _merged(self, found: Prediction, searched: Prediction | None, pairs: Given) -> Prediction:
        if not searched:
            return found
        bare = [one for one, call in pairs if not call and not self.kb.tools]
        return replace(
            found,
            lookups=tuple(sorted((*found.lookups, *bare), key=lambda one: one.turn)),
            confidence=min(
                found.confidence, found.confidence * (1 - searched.missed), *(one.confidence for one in bare)
            ),
            missed=1 - (1 - found.missed) * (1 - searched.missed),
            entities=tuple(
                sorted(
                    {(e.message, e.start): e for e in (*searched.entities, *found.entities)}.values(),
                    key=lambda e: (e.message, e.start),
                )
            ),
            states=searched.states if len(pairs) >= len(found.lookups) else found.states,
        )

    def _foreseen(self, dialog: Dialog, searched: Prediction | None) -> Prediction:
        """With no hindsight: the searches, and before each message the read that the past forecasts."""
        lookups = list(searched.lookups if searched else ())
        for turn, message in enumerate(dialog.messages):
            if message.role == "assistant":
                forecast = self._read_next(replace(dialog, messages=dialog.messages[:turn]))
                if forecast.query and forecast.probability > 0.5:
                    lookups.append(PredictedLookup(turn, forecast.query, forecast.probability))
        lookups.sort(key=lambda one: one.turn)
        return Prediction(dialog.id, tuple(lookups), min((one.confidence for one in lookups), default=0.5))

    def label(self, dialogs: Iterable[Dialog]) -> Iterator[Prediction]:
        return map_batches(self._labelled, dialogs, self.workers)

    def _labelled(self, dialogs: Sequence[Dialog]) -> list[Prediction]:
        with seldom_collecting():
            return self._predict(dialogs)

    def forecast(self, dialog: Dialog) -> Forecast:
        found = [self._read_next(dialog), *([self.searches.forecast(dialog)] if self.searches else [])]
        return max(found, key=lambda one: (one.probability, one.query is not None))

    def _read_next(self, dialog: Dialog) -> Forecast:
        if not self.calls:
            return Forecast(0.0, None)
        turn, calls = len(dialog.messages), self.calls.having(position=type(self.calls.adapted.position)())
        awaited = self.analyse(
            replace(dialog, messages=(*dialog.messages, Message("assistant", "")), opinion=None)
        )
        made = [one.call for one in calls.decode(awaited, ()).state.taken if one.call.turn < turn]
        for one in calls.suggest(awaited, made, turn):
            if one.call.tool not in calls.searched and (queries := self._queries(one.call, dialog)):
                return Forecast(one.confidence, queries[0])
        return Forecast(0.0, None)

    def _queries(self, call: Call, dialog: Dialog) -> tuple[Query, ...]:
        assert self.calls
        return queries_of(call, self.calls.decoder.proposers[call.tool].signature.tool, self.kb, dialog.id)

    def calls_of(self, lookups: Sequence[Lookup]) -> list[Call]:
        tools = self.calls.desk.tools if self.calls else self.searched
        found = (
            call_of(one.query, one.turn, tools, self.kb)
            for one in lookups
            if one.query and self.kb.fits(one.query)
        )
        return list(dict.fromkeys(call for call in found if call))

    def suggest(self, dialog: Dialog, lookups: Sequence[Lookup], turn: int) -> Sequence[tuple[Query, ...]]:
        found: list[tuple[Query, ...]] = []
        if self.searches:
            found += [(query,) for query in self.searches.suggest(dialog, lookups, turn)]
        if self.calls:
            calls = self.calls.suggest(self.analyse(dialog), self.calls_of(lookups), turn)
            reads = [
                (one, self._queries(one.call, dialog))
                for one in calls
                if one.call.tool not in self.calls.searched
            ]
            likely = sum(one.confidence > 0.05 for one, queries in reads if queries)
            chains = [queries[:1] for _, queries in reads if queries]
            found = [*chains[:likely], *found[: MOST_SUGGESTIONS // 2], *chains[likely:]]
        return list(dict.fromkeys(found))[:MOST_SUGGESTIONS]

    def suggest_calls(self, dialog: Dialog, calls: Sequence[Call], turn: int) -> Sequence[PredictedCall]:
        found = self.calls.suggest(self.analyse(dialog), calls, turn) if self.calls else []
        if self.searches:
            standing = [
                Lookup(c.turn, q)
                for c in calls
                for t in self.searched
                if t.name == c.tool
                for q in queries_of(c, t, self.kb, dialog.id)
            ]
            searches = (self._call(query, turn) for query in self.searches.suggest(dialog, standing, turn))
            best = {call.tool: replace(call, loose=()) for call in reversed(list(filter(None, searches)))}
            found = [
                replace(one, call=best.pop(one.call.tool), origins=()) if one.call.tool in best else one
                for one in found
            ]
            found += [PredictedCall(call, 0.0) for call in reversed(best.values())]
        return found


def nearest_call(query: Query, turn: int, tools: Sequence[Tool], kb: KnowledgeBase) -> Call | None:
    """A search that no tool can make, less the conditions that none takes, and with blanks for what it
    lacks.
    """
    found = []
    for tool in tools:
        if tool.binding and tool.binding.table == query.table:
            lenient = replace(tool, parameters={**tool.parameters, "required": []})
            kept = frozenset(
                one for one in query.conditions if call_of(Query.of(query.table, one), turn, [lenient], kb)
            )
            if call := call_of(Query(query.table, kept), turn, [lenient], kb):
                blanks = dict.fromkeys(tool.parameters.get("required", ()))
                found.append(
                    (
                        len(kept) - len(blanks.keys() - call.arguments.keys()),
                        replace(call, arguments=blanks | dict(call.arguments)),
                    )
                )
    return max(found, key=lambda one: one[0])[1] if found else None


def _as_calls(found: Prediction, pairs: Given) -> Prediction:
    lookups, calls = list[PredictedLookup](), list[PredictedCall]()
    for lookup, call in pairs:
        lookups.append(replace(lookup, call=len(calls)) if call else lookup)
        calls += (
            [PredictedCall(replace(call, loose=()), lookup.confidence, factors=lookup.factors)]
            if call
            else []
        )
    return replace(found, lookups=tuple(lookups), calls=tuple(calls))
