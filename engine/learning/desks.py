"""Training a desk's model: its searches, its tools if none are given, and then its calls."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from engine.calls.analysis import Talk
from engine.calls.catalogues import catalogues
from engine.calls.confidence import doubts
from engine.calls.decoder import Decoded
from engine.calls.desk import Desk
from engine.calls.kinds.shared import count_logs
from engine.calls.ledger import Ledger, ledger
from engine.calls.model import AdaptedCalls, CallModel, shipped_prior
from engine.calls.terms import TermReader
from engine.calls.weights import GroupedWeights, Groups
from engine.desk_model import AdaptedDesk, DeskModel, on_tables, only, unpack
from engine.dialogs import Dialog, Teaching, language_of
from engine.factors import Features, dot, sigmoid
from engine.learning import codes, induction
from engine.learning.calls import Labelled, fit_labels
from engine.learning.opinions import Opined, measure_beliefs, verified
from engine.learning.positions import Exchange, exchanges, fit_position, may_be_silent
from engine.learning.shapes import find_shapes, is_fetched
from engine.predictions import Phrase
from engine.progress import Progress, Step
from engine.search.adapted import AdaptedModel
from engine.search.decoding.confidence import Agreement
from engine.search.learning.rounds import refit_searches, train_searches
from engine.search.model import SearchModel, finders
from engine.search.prior import Prior, shipped
from engine.settings import Settings
from engine.turns.reader import TRAINING_TEXTS, Reader
from engine.workers import map_batches, seldom_collecting
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.text import words

COUNTED = 400_000  # characters of the logs whose terms are counted
GLANCED = 40_000  # characters of the logs that show how a table is used
ROUND = 250_000  # characters of undecided dialogs in a round, which bounds its time whatever the logs are
FEWEST, MOST = 30, 500  # dialogs in a round
COMMONEST = 5
LEAST_CALLS = 1.0  # expected in a round, without which an induced tool is dropped
REPORTED_EVERY = 25  # dialogs


class Priors(NamedTuple):
    searches: Prior
    calls: GroupedWeights


class Observed(NamedTuple):
    """What training keeps of a decoded dialog. `calls` has each one's tool, and its doubts."""

    exchanges: Sequence[Exchange]
    calls: Sequence[tuple[str, Groups, Features]]
    ledger: Ledger


def shipped_priors() -> Priors:
    return Priors(shipped(), shipped_prior())


def train_desk(
    dialogs: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    priors: Priors,
    progress: Progress,
    warm: bytes | None,
) -> DeskModel:
    if not kb.tables:
        raise AnnotatorError(
            "There is no table. Add one with `annotator ingest --kb FILE`, or use --model sedst."
        )
    if settings.method == "sl" and not teaching.labels:
        raise AnnotatorError("--method sl learns from decisions, and there are none. Review some dialogs.")
    earlier, searched = unpack(warm) if warm else (None, None)
    tables = _searched(dialogs, kb, settings)
    share = 1.0 if not kb.tools and len(tables) == len(kb.tables) else 0.6 * bool(tables)
    searches = None
    if tables:
        start = searched if earlier and list(earlier.catalogues) == tables else None
        searches = train_searches(
            [on_tables(one, tables) for one in dialogs],
            only(kb, tables),
            settings,
            _on(teaching, tables),
            priors.searches,
            lambda step: progress(replace(step, done=share * step.done)),
            start,
        )
    with seldom_collecting():
        progress(Step("Finding the calls", share))
        model = first_look(dialogs, kb, settings, teaching, priors.calls, searches, tables)
        if model.calls:
            model = _adapted(
                model,
                dialogs,
                teaching,
                lambda done: progress(Step("Finding the calls", share + (1 - share) * done)),
            )
    # Storing rounds the weights, and a run must label alike before and after.
    return model.having(unpack(model.to_bytes())[0])


def _searched(dialogs: Sequence[Dialog], kb: KnowledgeBase, settings: Settings) -> list[str]:
    """The catalogues. With no tools and no links to tell them from records, the logs do."""
    if kb.tools:
        return catalogues(kb)
    some = _sample(dialogs, GLANCED, settings.seed)
    reader = cache(lambda: Reader(kb, settings.language or language_of(dialogs), {}))
    return [table for table in catalogues(kb) if not is_fetched(table, some, reader, kb)]


def refit_desk(
    decided: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    priors: Priors,
    stored: bytes,
) -> DeskModel | None:
    """The stored model, moved by the decisions alone."""
    adapted, searched = unpack(stored)
    tables = list(adapted.catalogues)
    if searched and not tables:
        return None
    searches = (
        refit_searches(decided, only(kb, tables), settings, _on(teaching, tables), priors.searches, searched)
        if searched
        else None
    )
    if searched and not searches:
        return None
    model = DeskModel(kb, settings, _with_phrases(adapted, teaching), searches, priors.calls)
    if model.calls:
        with seldom_collecting():
            calls, _ = fit_labels(model.calls, _labelled(model, decided, teaching))
        model = model.having(replace(model.adapted, calls=calls.adapted))
    return model


def load_desk(stored: bytes, kb: KnowledgeBase, settings: Settings, priors: Priors) -> DeskModel:
    adapted, searched = unpack(stored)
    if searched and not adapted.catalogues:  # a run that was trained before tools were induced
        tables = catalogues(kb)
        tools = [
            *(induction.search_tool(table, (), kb) for table in tables),
            *induction.schema_tools(kb, tables),
        ]
        adapted = replace(adapted, catalogues=tables, tools=induction.named_apart(tools))
    searches = None
    if searched and adapted.catalogues:
        learned = AdaptedModel.from_bytes(searched)
        reader = Reader(only(kb, adapted.catalogues), learned.language, learned.numerals, learned.denials)
        searches = SearchModel(finders(reader, learned), settings, priors.searches, learned)
    return DeskModel(kb, settings, adapted, searches, priors.calls)


def _on(teaching: Teaching, tables: Sequence[str]) -> Teaching:
    labels = {
        id: tuple(one for one in these if not one.query or one.query.table in tables)
        for id, these in teaching.labels.items()
    }
    return Teaching(labels, tuple(rule for rule in teaching.phrases if rule.table in tables))


def _with_phrases(adapted: AdaptedDesk, teaching: Teaching) -> AdaptedDesk:
    latest = {(words(rule.text), rule.table, rule.column, rule.value): rule for rule in teaching.phrases}
    taught, rejected = (
        [
            Phrase(rule.text, rule.table, rule.column, rule.value, 0)
            for rule in latest.values()
            if rule.means == means
        ]
        for means in (True, False)
    )
    return replace(adapted, taught=taught, rejected=rejected)


def _sample(dialogs: Sequence[Dialog], characters: int, seed: int) -> list[Dialog]:
    shuffled = random.Random(seed).sample(dialogs, len(dialogs))
    sizes = accumulate(sum(len(message.content) for message in dialog.messages) for dialog in shuffled)
    return shuffled[: max(FEWEST, sum(size < characters for size in sizes))]


def first_look(
    dialogs: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    prior: GroupedWeights,
    searches: SearchModel | None,
    tables: Sequence[str],
) -> DeskModel:
    """A model that knows what can be counted in the logs and, with no tools given, their reads' shapes."""
    language = searches.reader.language if searches else settings.language or language_of(dialogs)
    adapted = _with_phrases(AdaptedDesk(language, tables), teaching)
    tools = []
    if searches and not kb.tools:
        decided = [one.query for these in teaching.labels.values() for one in these if one.query]
        for table in tables:
            asked = [
                *searches.adapted.asked.get(table, ()),
                *(test for q in decided if q.table == table for test in induction.Shape.of(q, kb).tests),
            ]
            tools.append(induction.search_tool(table, asked, kb))
    if not kb.tools and len(tables) == len(kb.tables):
        return DeskModel(kb, settings, replace(adapted, tools=induction.named_apart(tools)), searches, prior)
    reader = (
        searches.reader
        if searches and searches.reader.kb is kb
        else Reader(kb, language, {}, cached=TRAINING_TEXTS)
    )
    if searches and len(tables) < len(kb.tables):
        kept = tuple(one for one in searches.adapted.phrases if not names_record(one.text, reader, tables))
        searches = searches.having(replace(searches.adapted, phrases=kept))
    terms = TermReader(language, reader.cached)
    transcripts = list(map(reader.read, _sample(dialogs, COUNTED, settings.seed)))
    counts = count_logs([Talk(one, terms.read(one)) for one in transcripts])
    desk = Desk(reader, terms, list(kb.tools.values()), counts)
    analysed = (
        list(map(desk.analyse, transcripts)) if not kb.tools or codes.coded_columns(desk.records) else []
    )
    if settings.synonyms:
        found = (*codes.described(desk.tools, desk.records), *codes.learned(analysed, desk.records))
        wordings = {(p.text, p.table, p.column, p.value): p for p in found if p.table not in tables}
        adapted = replace(adapted, codes=list(wordings.values()))
    if not kb.tools:
        shapes = find_shapes(analysed, kb, tables)
        known = {*shapes, *induction.text_searches(kb, tables), *_entered(teaching, kb, tables)}
        tools += [induction.tool_of(shape, kb) for shape in sorted(known)]
    adapted = replace(adapted, tools=induction.named_apart(tools), calls=AdaptedCalls(counts))
    return DeskModel(kb, settings, adapted, searches, prior, (reader, terms))


def names_record(phrase: str, reader: Reader, catalogues: Sequence[str]) -> bool:
    """The search decoder sees only its own tables, and may take a customer's name or number for a synonym."""
    text = reader.text(phrase, None)
    tables = {m.table for m in text.mentions}
    is_number = any(len(word) > 2 and word[0].isdigit() for word in text.words)
    return is_number or (bool(tables) and tables.isdisjoint(catalogues))


def _labelled(model: DeskModel, dialogs: Sequence[Dialog], teaching: Teaching) -> list[Labelled]:
    """A decision on induced tools goes by its SQL, since those tools may have changed."""
    found = []
    for dialog in dialogs:
        if dialog.id in teaching.labels or dialog.id in teaching.calls:
            whole = bool(model.kb.tools) and dialog.id in teaching.calls
            calls = teaching.calls[dialog.id] if whole else model.calls_of(teaching.labels.get(dialog.id, ()))
            found.append(Labelled(model.analyse(dialog), calls, reads_only=not whole))
    return found


def _adapted(
    model: DeskModel, dialogs: Sequence[Dialog], teaching: Teaching, progress: Callable[[float], None]
) -> DeskModel:
    assert model.calls
    settings, calls = model.settings, model.calls

    def opened(dialog: Dialog) -> Opined:
        return model.analyse(dialog), [call for _, call in model.given(model.search(dialog)) if call]

    undecided = [one for one in dialogs if one.id not in teaching.labels and one.id not in teaching.calls]
    labelled = _labelled(model, dialogs, teaching)
    opinions = [opened(one) for one in undecided if one.opinion is not None]
    calls = calls.having(beliefs=measure_beliefs(calls, opinions, labelled))
    calls, followed = fit_labels(calls, [*labelled, *verified(calls, opinions, model.workers)])
    learns = bool(followed) or may_be_silent(calls) or not model.kb.tools
    unopined = [one for one in undecided if one.opinion is None]
    others = _sample(unopined if unopined or followed else undecided, ROUND * learns, settings.seed)
    others = others[: min(MOST, settings.sample)]

    def observed(batch: Sequence[Dialog]) -> list[Observed]:
        return [_observed(calls.decode(*one), calls, labelled=False) for one in list(map(opened, batch))]

    seen: list[Observed] = []
    for one in map_batches(observed, others, model.workers):
        if len(seen) % REPORTED_EVERY == 0:
            progress(0.9 * len(seen) / len(others))
        seen.append(one)
    seen += [_observed(one, calls, labelled=True) for one in followed]
    if settings.position_classifier:
        calls = calls.having(position=fit_position([e for one in seen for e in one.exchanges], calls))
    # What has been learned from the opinions fills their blanks better.
    calls, _ = fit_labels(calls, [*labelled, *verified(calls, opinions, model.workers)])
    model = model.having(replace(model.adapted, calls=calls.adapted, agreement=_agreement(seen)))
    return model if model.kb.tools else _with_earned_tools(model, seen, teaching)


def _observed(decoded: Decoded, model: CallModel, labelled: bool) -> Observed:
    calls = [(taken.call.tool, groups, features) for _, taken, groups, features in doubts(decoded)]
    return Observed(exchanges(decoded, model, labelled), calls, ledger(decoded.state))


def _entered(teaching: Teaching, kb: KnowledgeBase, catalogues: Sequence[str]) -> set[induction.Shape]:
    """The shapes of the decided look-ups. Those that come with a record are that record's."""
    decided = (one.query for these in teaching.labels.values() for one in these)
    shapes = {induction.Shape.of(q, kb) for q in decided if q and kb.fits(q) and q.table not in catalogues}
    return {shape.of_record(kb) for shape in shapes}


def _with_earned_tools(model: DeskModel, seen: Sequence[Observed], teaching: Teaching) -> DeskModel:
    """Without the induced tools that the decoder does not call."""
    assert model.calls
    weights, calls = model.calls.decoder.weights, defaultdict[str, float](float)
    for name, groups, features in (call for one in seen for call in one.calls):
        calls[name] += sigmoid(dot(weights.of(groups), features))
    entered = [
        induction.tool_of(one, model.kb) for one in _entered(teaching, model.kb, model.adapted.catalogues)
    ]
    kept = {tool.name for tool in (*model.searched, *entered)}
    tools = [tool for tool in model.adapted.tools if tool.name in kept or calls[tool.name] >= LEAST_CALLS]
    return model.having(replace(model.adapted, tools=tools))


def _agreement(seen: Sequence[Observed]) -> Agreement:
    books = [one.ledger for one in seen]
    unexplained = Counter(line.text for book in books for line in book.unexplained if line.side == "agent")
    explained = sum(len(book.entities) for book in books)
    commonest = tuple(text for text, times in unexplained.most_common(COMMONEST) if times > 1)
    rate = sum(len(one.calls) for one in seen) / max(1, len(seen))
    return Agreement(0.0, unexplained.total() / max(1, explained + unexplained.total()), rate, commonest)
