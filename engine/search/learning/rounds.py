"""The second layer of weights: rounds of decoding a company's logs, and fitting to what was found."""

import gc
import random
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from engine import ngram_classifier
from engine.dialogs import Dialog, Teaching, language_of
from engine.factors import Factor
from engine.predictions import Phrase
from engine.progress import Progress, Step
from engine.search.adapted import AdaptedModel
from engine.search.decoding.confidence import agreement
from engine.search.decoding.constraint import SearchConstraint
from engine.search.decoding.ledger import Ledger, ledger
from engine.search.decoding.plans import Decoded
from engine.search.decoding.sorts import learn_sorts, sorted_queries
from engine.search.factors.company import CompanyFeature
from engine.search.factors.policy import Implicit
from engine.search.learning import agents, decisions
from engine.search.learning.denials import find_denials
from engine.search.learning.numerals import find_numerals
from engine.search.learning.paraphrases import find_paraphrases
from engine.search.learning.requests import requests
from engine.search.learning.rewards import episodes
from engine.search.learning.synonyms import mine_phrases
from engine.search.model import SearchModel, finders
from engine.search.policy.proofs import Proof, proof_key
from engine.search.prior import Prior
from engine.settings import Settings
from engine.turns.reader import TRAINING_TEXTS, Reader, Transcript
from engine.turns.statistics import count
from engine.workers import alongside, seldom_collecting
from kbs.knowledge import KnowledgeBase
from kbs.query import Query
from kbs.text import words

FIRST_ROUND = 2600  # messages; a rough model needs few dialogs
LATER_ROUNDS = (12_000, 32_000)  # candidates to weigh in each, which bounds the time whatever the tables are
FEWEST_IN_ROUND = 120  # dialogs
FEWEST_WORDED = 30  # dialogs; the wording of fewer teaches less than the prior knows
BETWEEN_ROUNDS = 0.5  # reliance on the learned wording while it is being learned, so that it cannot run away
WARM_ROUND = 300
FEWEST_SHARED = 400  # dialogs of a round, whose fits take longer than a fork does
FACTOR_L2_STRENGTH = 4.0  # how hard a weight is held to the prior's, in episodes
COMPANY_L2_STRENGTH = {
    CompanyFeature.ASKED: 0.2,
    CompanyFeature.SAYS: 0.4,
    CompanyFeature.AFTER: 0.3,
    CompanyFeature.BEFORE: 0.3,
    CompanyFeature.NAMES: 0.2,
    CompanyFeature.KEPT: 0.3,
    CompanyFeature.SHARED: 0.3,
}
WEAK_L2_STRENGTH = 1.2  # of the other habits, which are many and say little each
COMMONEST = 5
REPORTED_EVERY = 25  # dialogs
Found = Sequence[tuple[Decoded, Ledger]]
OnEpoch = Callable[[Mapping[str, float]], None]


def train_searches(
    dialogs: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    prior: Prior,
    progress: Progress,
    warm: bytes | None,
) -> SearchModel:
    constraints = _constraints(teaching, kb)
    decided = [dialog for dialog in dialogs if dialog.id in constraints]
    others = [dialog for dialog in dialogs if dialog.id not in constraints]
    others = random.Random(settings.seed + bool(warm) * len(decided)).sample(
        others, min(len(others), settings.sample)
    )
    earlier = AdaptedModel.from_bytes(warm) if warm else None
    with seldom_collecting():
        progress(Step("Reading the dialogs", 0.0))
        if earlier:
            model = _resumed(_without_decided_phrases(earlier), kb, settings, prior, teaching)
            budgets, size, going_on = list[int](), WARM_ROUND, True
        else:
            model = first_look(decided + others, kb, settings, prior, teaching)
            lengths = accumulate(len(dialog.messages) for dialog in others)
            budgets, size, going_on = list(LATER_ROUNDS), sum(n < FIRST_ROUND for n in lengths), False
        rounds = len(budgets) + 1
        for number in range(rounds):
            step = Step(f"Round {number + 1} of {rounds}", number / rounds)
            progress(step)
            these = decided + others[: max(size, FEWEST_IN_ROUND)]
            if constraints and (going_on or number):  # so that the others are decoded as the decisions teach
                model = decisions.fit_decisions(model, list(map(model.reader.read, decided)), constraints)
            found: list[tuple[Decoded, Ledger]] = []  # lets go of the last round before the next is decoded
            for start in range(0, len(these), REPORTED_EVERY):
                some = these[start : start + REPORTED_EVERY]
                found += decode(model, list(map(model.reader.read, some)), constraints)
                progress(step)  # which lets the caller stop it
            model = adapt(model, found, partial(_report, progress, step), going_on, last=not budgets)
            weighed = sum(len(step.candidates) for one, _ in found for step in one.steps)
            size = budgets.pop(0) * len(these) // max(1, weighed) if budgets else 0
        model = decisions.fit_decisions(model, list(map(model.reader.read, decided)), constraints)
        if settings.policy == "memory":
            model = _with_memory(model, found, partial(_report, progress, Step("The memory policy", 1.0)))
        del found
        # What is left is caches. Making them old at once spares the collector two passes over them.
        gc.freeze()
        gc.unfreeze()
    # Storing rounds the weights, and a run must label alike before and after.
    return model.having(AdaptedModel.from_bytes(model.to_bytes()))


def refit_searches(
    decided: Sequence[Dialog],
    kb: KnowledgeBase,
    settings: Settings,
    teaching: Teaching,
    prior: Prior,
    stored: bytes,
) -> SearchModel | None:
    earlier = AdaptedModel.from_bytes(stored)
    if earlier.memory:
        return None
    with seldom_collecting():
        model = _resumed(replace(earlier, decided={}), kb, settings, prior, teaching)
        return decisions.fit_decisions(
            model, list(map(model.reader.read, decided)), _constraints(teaching, kb)
        )


def _constraints(teaching: Teaching, kb: KnowledgeBase) -> dict[str, SearchConstraint]:
    return {
        id: SearchConstraint.of(decisions.expressible(lookups, kb)) for id, lookups in teaching.labels.items()
    }


def _without_decided_phrases(earlier: AdaptedModel) -> AdaptedModel:
    """One decision may have been put down to the wrong words. They are found again from all there are now."""
    proofs = {key: proof for key, proof in earlier.proofs.items() if not proof.decided}
    phrases = (p for p in earlier.phrases if proof_key(words(p.text), p.table, p.column, p.value) in proofs)
    return replace(earlier, phrases=tuple(phrases), proofs=proofs)


def _resumed(
    earlier: AdaptedModel, kb: KnowledgeBase, settings: Settings, prior: Prior, teaching: Teaching
) -> SearchModel:
    adapted = decisions.taught(replace(earlier, memory=""), teaching, kb)
    reader = Reader(kb, adapted.language, adapted.numerals, adapted.denials, TRAINING_TEXTS)
    return SearchModel(finders(reader, adapted), settings, prior, adapted)


def _report(progress: Progress, step: Step, figures: Mapping[str, float]) -> None:
    progress(replace(step, figures=figures))


def first_look(
    dialogs: Sequence[Dialog], kb: KnowledgeBase, settings: Settings, prior: Prior, teaching: Teaching
) -> SearchModel:
    """A model that knows what can be learned from the words alone, before any look-up is found."""
    language = settings.language or language_of(dialogs)
    reader = Reader(kb, language, {}, cached=TRAINING_TEXTS)
    transcripts = list(map(reader.read, dialogs))
    if numerals := find_numerals(transcripts):
        reader = Reader(kb, language, numerals, cached=TRAINING_TEXTS)
        transcripts = list(map(reader.read, dialogs))
    statistics = count(transcripts)
    if denials := find_denials(transcripts, statistics, reader.cells):
        reader = Reader(kb, language, numerals, denials, TRAINING_TEXTS)
    paraphrases = tuple(find_paraphrases(transcripts, reader)) if settings.synonyms else ()
    adapted = decisions.taught(
        AdaptedModel(language, numerals, statistics, denials, paraphrases=paraphrases), teaching, kb
    )
    return SearchModel(finders(reader, adapted), settings, prior, adapted)


def decode(
    model: SearchModel, transcripts: Sequence[Transcript], constraints: Mapping[str, SearchConstraint]
) -> Found:
    features = model.pipeline.features_of(transcripts)
    decoded = [
        model.pipeline.decoder.decode(one, constraints.get(one.transcript.dialog.id)) for one in features
    ]
    return [(one, ledger(one, model.adapted.statistics)) for one in decoded]


def adapt(
    model: SearchModel, found: Found, on_epoch: OnEpoch, going_on: bool = False, last: bool = False
) -> SearchModel:
    """One round. `going_on` from a finished run, it keeps the likelihood that more dialogs taught."""
    workers = model.settings.workers if len(found) >= FEWEST_SHARED else 1
    with alongside(partial(_of_agents, model, found, going_on, last), workers) as of_agents:
        weights = model.adapted.weights | _trained_policy(model, found, on_epoch)
        phrases, proofs = _mined(model, found, going_on)
        adapted, reading = of_agents()
    adapted = replace(adapted, weights=weights | reading, phrases=phrases, proofs=proofs)
    return model.having(adapted, 1.0 if last or going_on else BETWEEN_ROUNDS)


def _mined(model: SearchModel, found: Found, going_on: bool) -> tuple[tuple[Phrase, ...], dict[str, Proof]]:
    adapted, slot_scorer = model.adapted, model.pipeline.slot_scorer
    phrases, proofs = (adapted.phrases, dict(adapted.proofs)) if going_on else ((), {})
    if model.settings.synonyms:
        known = {(phrase.text, phrase.column) for phrase in (*adapted.paraphrases, *phrases)}
        asked = [request for one, _ in found for request in requests(one, slot_scorer, known)]
        for phrase, proof in mine_phrases(asked, slot_scorer):
            phrases += (phrase,)
            proofs[proof_key(words(phrase.text), phrase.table, phrase.column, phrase.value)] = proof
    return phrases, proofs


def _of_agents(
    model: SearchModel, found: Found, going_on: bool, last: bool
) -> tuple[AdaptedModel, dict[str, float]]:
    """With the model of the agents fitted again, and apart from it the weights of their mentions."""
    adapted, decoded = model.adapted, [one for one, _ in found]
    if going_on:
        if adapted.wording:
            worded = agents.fit_positions(decoded, ngram_classifier.exchange, True, adapted.wording)
            adapted = replace(adapted, wording=worded)
        return adapted, {}
    adapted = replace(
        adapted,
        usage=agents.fit_usage(decoded),
        row_choices=agents.fit_row_choices(decoded, model.pipeline),
        reporting=agents.fit_reporting(decoded),
    )
    if model.settings.position_classifier and len(decoded) >= FEWEST_WORDED:
        adapted = replace(
            adapted, wording=agents.fit_positions(decoded, ngram_classifier.exchange, folded=True)
        )
    if last:
        lines = (line.shown(one.dialog.transcript) for one, book in found for line in book.lines)
        commonest = Counter(line.text for line in lines if line.side == "agent").most_common(COMMONEST)
        adapted = replace(
            adapted,
            forecasting=agents.fit_positions(decoded, ngram_classifier.past, folded=False)[0],
            sorts=learn_sorts(model.reader, decoded),
            agreement=agreement(found, (text for text, times in commonest if times > 1)),
        )
        made = (query for one in decoded for query in sorted_queries(model.reader, one, adapted.sorts))
        adapted = replace(adapted, asked=_asked(made))
    return adapted, agents.fit_agent_mentions(decoded, model.prior.weights)


def _asked(queries: Iterable[Query]) -> dict[str, list[list[str]]]:
    """What searches ask of each table. A sort's column has the operator `order`."""
    found: dict[str, set[tuple[str, str]]] = {}
    for query in queries:
        tests = found.setdefault(query.table, set())
        tests.update((one.column, one.op) for one in query.conditions)
        tests.update((key.column, "order") for key in query.order)
    return {table: sorted(map(list, tests)) for table, tests in found.items()}


def _l2_strength(name: str) -> float | None:
    if isinstance(name, Factor):
        return None if isinstance(name, Implicit) else FACTOR_L2_STRENGTH
    return COMPANY_L2_STRENGTH.get(CompanyFeature.named(name), WEAK_L2_STRENGTH)


def _trained_policy(model: SearchModel, found: Found, on_epoch: OnEpoch) -> dict[str, float]:
    """By mB-MAPO, or SL+RL once there are decisions, unless the settings name another method."""
    from engine.search.learning.pointer import PointerPolicy  # torch, which labelling does without
    from engine.training.trainer import fit

    settings = model.settings
    made = [
        episode
        for decoded, book in found
        for episode in episodes(decoded, book, settings.reward, lambda _, __, s: s.distribution.options)
    ]
    if settings.policy == "memory":  # the pointer finds its positions; the settings are meant for it
        settings = Settings(seed=settings.seed)
    elif settings.method == "sl" and not (made := [episode for episode in made if episode.target]):
        return {}
    contexts = [episode.context for episode in made]
    policy = PointerPolicy(
        contexts, model.pipeline.slot_scorer, model.adapted.weights, _l2_strength, settings.device
    )
    fit(policy, made, settings, on_epoch)
    # The more of the episodes are decided, the less there is to distrust.
    sure = sum(episode.target is not None for episode in made) / max(1, len(made))
    return {
        name: moved * (sure + (1 - sure) * model.prior.kept_share(name))
        for name, moved in policy.moved().items()
    }


def _with_memory(model: SearchModel, found: Found, on_epoch: OnEpoch) -> SearchModel:
    """The memory policy learns from the same searches, by the same trainer."""
    from engine.papers.mb_mapo.rescoring import MemoryRescorer
    from engine.training.trainer import fit

    dialogs = [decoded.dialog.transcript.dialog for decoded, _ in found]
    policy = MemoryRescorer.untrained(dialogs, model.reader.kb, model.settings).policy
    made = [
        episode
        for decoded, book in found
        for episode in episodes(
            decoded,
            book,
            model.settings.reward,
            lambda d, step, s: policy.context(d.dialog.transcript.dialog, step.turn, s.reply.table),
        )
    ]
    fit(policy, made, model.settings, on_epoch)
    return model.having(replace(model.adapted, memory=b64encode(policy.to_bytes()).decode()))
