"""Learning synonyms: phrases that predict the rows offered better than the query found without them does."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from math import exp, log, log1p
from typing import NamedTuple

from engine.predictions import Phrase
from engine.search.learning.requests import MEANT, Gram, Meaning, Request, Words
from engine.search.policy.options import SlotScorer
from engine.search.policy.proofs import Proof
from engine.turns.headers import TABLE
from kbs.languages import stop_words
from kbs.profile import is_yes
from kbs.text import is_unspaced, joined

LEAST_GAIN = 2.0  # nats that a phrase must earn; how far it is then trusted is fitted
FIRST_CASE = 0.6  # of the best case's gain is not counted, as that case chose the meaning
USUAL_SLACK = 1.5  # true synonyms raise that a little themselves
USUAL_HELD = 5.0  # imagined requests in which a value is offered as often as its rows would have it
HOPEFUL = 0.1  # nats of a request's gain, from which its phrases are looked at
LEAST_RETURN = 0.08  # nats for each time that the phrase is said
CHANGE_OF_MIND = 0.5  # nats
MOST_AGAINST = 0.45  # requests that contradict a phrase, for each that bears it out
REFUTING = 12  # more requests against a phrase than for it, at which the rest need not be read
TELLING, LEAST_PROOFS = 0.5, 3  # nats; requests that gain so much
QUALIFYING = 0.3  # of its uses are beside another flag
WORD_COST = 0.7  # nats, as all the costs are: how unlikely a synonym is beforehand
IDLE_COST = 1.3  # for each e-fold by which its words are said more often than they explain anything
STOP_COST = 2.0  # if all are among the language's commonest
UNUSED, UNUSED_COST, DENIAL_COST = 0.02, 3.0, 3.0
TAKEN_COST = 6.0  # if the words are a value of another column
USUAL_CREDIT = 1.5  # if the column has other synonyms
NAMED_CREDIT = 3.5  # if they hold the column's name, as "fairly priced" does
NEARLY_ALWAYS, LEAST_COMPLETED = 0.9, 5
LEAST_DIALOGS, WORTH_RETRYING = 2, 3  # that bear a phrase out
CHARACTER_USES = 3  # a character of an unspaced script serves about so many words
EXAMPLES = 3


class Weighed(NamedTuple):
    """What a phrase would gain over all the logs, the requests that bear it out, and how many refute it."""

    gain: float
    backers: list[Request]
    against: int = 0


@dataclass(eq=False)
class _Miner:
    slot_scorer: SlotScorer
    dialogs: int
    where: Mapping[tuple[Gram, str], Sequence[Request]]  # the requests with a phrase, by it and their table
    ratios: Mapping[Meaning, float]  # likelihood ratios, summed over the undecided requests
    open: Mapping[tuple[str, str], int]  # how many of those leave each column unexplained
    spent: dict[Request, Words]  # the words that adopted phrases have taken
    settled: set[tuple[Request, str]]  # and the columns that they have explained
    adopted: Counter[tuple[str, str]]  # phrases by column

    def weigh(self, gram: Gram, meaning: Meaning) -> Weighed:
        table, condition = meaning
        changed, against, backers = 0, 0, list[Request]()
        for request in self.where[gram, table]:
            if against > len(backers) + REFUTING:
                return Weighed(0.0, backers)
            other, message = request.explained.get(condition.column, (None, -1))
            said = request.grams[gram]
            if other == condition or condition.column in request.silent or said <= self.spent[request]:
                continue
            if other and message > max(said)[0]:
                changed += 1
            elif condition not in request.gains:
                against += 1
            elif (request, condition.column) not in self.settled and not said & self.spent[request]:
                backers.append(request)
        # One dialog can teach a phrase only by a decision, and only one with an uncommon word.
        statistics = self.slot_scorer.finder.statistics
        taught = any(r.decided for r in backers) and not all(map(statistics.is_common, gram))
        if against > MOST_AGAINST * len(backers) or self._is_unfit(gram, meaning, backers, taught):
            return Weighed(0.0, backers)
        gains = [request.gains[condition] for request in backers]
        # Rows that agents favour are offered after any words. A phrase earns only what it adds to that.
        share = self.slot_scorer.cells.share(table, condition.column, str(condition.value))
        first = FIRST_CASE * min(max(gains), -log(share))
        own = [exp(request.gains[condition]) for request in backers if not request.decided]
        others = self.open[table, condition.column] - len(own) - against
        usual = (self.ratios[meaning] - sum(own) + USUAL_HELD) / (max(0, others) + USUAL_HELD)
        # Equal gains come of the same row in the same result, which one habit of the agents' may explain.
        gain = sum(one * (1 + log(times)) for one, times in Counter(gains).items())
        gain += IDLE_COST * log(len(backers) / self.uses(gram, len(backers))) * (not taught)
        gain -= len(gains) * log(max(1.0, usual / USUAL_SLACK)) + first * (not taught)
        gain += against * log(1 - MEANT) - changed * CHANGE_OF_MIND
        return Weighed(gain - self._cost(gram, meaning), backers, against)

    def _is_unfit(self, gram: Gram, meaning: Meaning, backers: Sequence[Request], taught: bool) -> bool:
        table, condition = meaning
        kind, headers = (
            self.slot_scorer.cells.kind(table, condition.column),
            self.slot_scorer.finder.reader.headers,
        )
        if len(gram) == 1 and not is_unspaced(gram[0]):  # the name of a column is no value
            named = {column for other, column in headers.like(gram[0]) if other == table and column}
            own = gram[0].removesuffix("s") in headers.words[table, condition.column]
            if (own and kind != "flag") or (named and condition.column not in named):
                return True
        stops = stop_words(self.slot_scorer.finder.reader.language)
        if (telling := set(gram) - stops) and all((table, TABLE) in headers.like(word) for word in telling):
            return True
        # A word that often goes with another flag, as "free" may, qualifies flags and is none of them.
        if (
            kind == "flag"
            and sum(bool(r.grams[gram] & r.beside_flags) for r in backers) > QUALIFYING * len(backers) + 1
        ):
            return True
        # Some searches have a flag or a number that nobody said, and any word may stand in two of them.
        proofs = sum(request.gains[condition] > TELLING for request in backers)
        thin = kind in ("flag", "number") and proofs < LEAST_PROOFS
        return not taught and (thin or len({request.dialog_id for request in backers}) < LEAST_DIALOGS)

    def uses(self, gram: Gram, least: int) -> float:
        """In how many dialogs its rarest word is said. A synonym is seldom said for anything else."""
        statistics = self.slot_scorer.finder.statistics
        return max(
            least,
            self.dialogs
            * min(map(statistics.spread, gram))
            / (CHARACTER_USES if is_unspaced(gram[0]) else 1),
        )

    def names(self, gram: Gram, meaning: Meaning) -> bool:
        """Whether the phrase qualifies its column's name."""
        table, condition = meaning
        said = self.slot_scorer.finder.reader.headers.said(gram)
        return (table, condition.column) in said and self.slot_scorer.cells.kind(
            table, condition.column
        ) != "flag"

    def _cost(self, gram: Gram, meaning: Meaning) -> float:
        table, (column, _, value) = meaning
        flag = self.slot_scorer.cells.kind(table, column) == "flag"
        longer = WORD_COST * (len(gram) - 1) / (1 + is_unspaced(gram[0]))
        ordinary = STOP_COST * stop_words(self.slot_scorer.finder.reader.language).issuperset(gram)
        unused = (1 if flag else UNUSED_COST) * (self.slot_scorer.used(table, column) < UNUSED)
        text = self.slot_scorer.finder.reader.text(joined(gram), None)
        denial = DENIAL_COST * (flag and not is_yes(str(value)) and not text.denies)
        taken = any(m.table == table and m.column != column and m.how == "exact" for m in text.plain)
        named = self.names(gram, meaning)
        usual = min(USUAL_CREDIT, log1p(self.adopted[table, column]))
        return longer - usual + ordinary + unused + denial + TAKEN_COST * taken - NAMED_CREDIT * named

    def adopt(self, core: Gram, meaning: Meaning, weighed: Weighed) -> tuple[Phrase, Proof]:
        (table, (column, _, value)), (gain, backers, against) = meaning, weighed
        gram = _completed(core, backers)
        for request in backers:
            self.settled.add((request, column))
            self.spent[request] |= request.grams[core] | request.grams.get(gram, set())
        self.adopted[table, column] += 1
        examples = tuple(dict.fromkeys(request.dialog_id for request in backers))[:EXAMPLES]
        proof = Proof(
            gain,
            len(backers),
            against,
            round(self.uses(core, len(self.where[core, table]))),
            0,
            any(r.decided for r in backers),
        )
        return Phrase(joined(gram), table, column, str(value), len(backers), examples), proof


def mine_phrases(requests: Sequence[Request], slot_scorer: SlotScorer) -> list[tuple[Phrase, Proof]]:
    """Adopt, greedily, the phrases that most raise the likelihood of the rows offered after them."""
    where: dict[tuple[Gram, str], list[Request]] = defaultdict(list)
    hope: dict[tuple[Gram, Meaning], float] = defaultdict(float)
    ratios: dict[Meaning, float] = defaultdict(float)
    unexplained: Counter[tuple[str, str]] = Counter()
    for request in requests:
        if not request.decided:  # a decision's gain says nothing of the rows that agents favour
            unexplained.update({(request.table, condition.column) for condition in request.gains})
            for condition, gain in request.gains.items():
                ratios[request.table, condition] += exp(gain)
        for gram in request.grams:
            where[gram, request.table].append(request)
    for (gram, table), these in where.items():
        gains = ((c, gain) for request in these for c, gain in request.gains.items() if gain > HOPEFUL)
        for condition, gain in gains if len(these) > 1 or these[0].decided else ():
            hope[gram, (table, condition)] += gain
    miner = _Miner(
        slot_scorer,
        len({request.dialog_id for request in requests}),
        where,
        ratios,
        unexplained,
        defaultdict(set),
        set(),
        Counter(),
    )
    heap = [
        (-most, -len(joined(gram)), gram, meaning)
        for (gram, meaning), most in hope.items()
        if most > LEAST_RETURN * len(where[gram, meaning[0]])
        if most > LEAST_GAIN or miner.names(gram, meaning)
    ]
    heapify(heap)
    found = []
    while heap:
        last, length, gram, meaning = heappop(heap)
        weighed = miner.weigh(gram, meaning)
        if (gain := weighed.gain) <= LEAST_GAIN:
            if (
                last and len(weighed.backers) >= WORTH_RETRYING
            ):  # again at the end, when "not costly" has taken what spoke against "costly"
                heappush(heap, (0.0, length, gram, meaning))
        elif heap and (-gain, length) > heap[0][:2]:
            heappush(heap, (-gain, length, gram, meaning))
        else:
            found.append(miner.adopt(gram, meaning, weighed))
    return [(p, proof._replace(siblings=miner.adopted[p.table, p.column] - 1)) for p, proof in found]


def _completed(gram: Gram, backers: Sequence[Request]) -> Gram:
    """The longest phrase that the words nearly always come in."""
    longer = Counter(
        other
        for request in backers
        for other, said in request.grams.items()
        if len(other) > len(gram) and said & request.grams[gram]
    )
    usual = [other for other, n in longer.items() if n >= max(LEAST_COMPLETED, NEARLY_ALWAYS * len(backers))]
    return max(usual, key=len, default=gram)
