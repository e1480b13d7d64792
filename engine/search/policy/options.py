"""The options of each slot at a turn, with their factors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from math import log1p
from operator import itemgetter

from engine.factors import Features, Weights, clipped, dot, sigmoid
from engine.search.factors.company import CompanyFeature
from engine.search.factors.policy import Asked, Context, Implicit
from engine.search.policy.conditions import ConditionCandidate, ConditionFinder, as_answered, in_answer
from engine.search.policy.proofs import Proof, proof_key
from engine.search.policy.slots import LEFT_EMPTY, NO_FEATURES, Option, Options, Past, Slot, Source, slot_of
from engine.turns.headers import TABLE, Place
from engine.turns.reader import Transcript
from engine.turns.rowsets import Rowsets
from engine.turns.statistics import column_key
from engine.turns.text import Text
from kbs.cells import ORDERED
from kbs.profile import is_yes
from kbs.query import Condition

MEMORY = 40  # messages that a cue stays on offer
HOPELESS = -6.0  # log odds of a cue that is not worth weighing further
MOST_COMPARED, MOST_WEIGHED = 32, 16  # cues of a message on one table, before their rivalry and after
LEAST_IMPLICIT = -9.0  # log odds of an implicit condition that is not worth a slot
IMPLICIT_USE = 0.01  # share of searches with a column, below which it is implicit only if the agent says it
AGENTS_COLUMN = -0.5  # lean of a column that customers hardly bring up
REQUEST_WORDS = 40
WHOLE_REQUEST = 2  # new conditions past the first, from which a request stands by itself
RECENT = 6  # messages in which an unknown word may still stand for a condition
REQUIRED = 0.6  # share of a table's searches from which a column starts to look like a required argument
UNLIKELY_SHARE = 1e-3  # of an implicit condition that no row suggests, such as a bound
DENIED_SHARE = 0.05  # people ask for a flag far more often than for its absence
Weighed = dict[str, list[tuple[ConditionCandidate, float]]]
NO_CUES: Weighed = {}


class SlotScorer:
    """`usage` is the share of a table's searches in which each column, by `column_key`, was asked for."""

    def __init__(
        self,
        finder: ConditionFinder,
        weights: Weights,
        usage: Mapping[str, float],
        proofs: Mapping[str, Proof],
        rowsets: Mapping[str, Rowsets],
    ) -> None:
        self.finder, self.cells, self.kb = finder, finder.cells, finder.kb
        self.weights, self.proofs, self.rowsets = weights, proofs, rowsets
        self._alone = lru_cache(finder.reader.cached)(self._weigh_alone)
        self._weighed = lru_cache(finder.reader.cached)(self._weigh)
        self._implicit = lru_cache(finder.reader.cached)(self._implicit_option)
        self._lifting = lru_cache(finder.reader.cached)(self._lifting_option)
        self._recalling = lru_cache(finder.reader.cached)(self._recalling_words)
        self.used = cache(lambda table, column: usage.get(column_key(table, column), 0.0))
        self.share = lru_cache(finder.reader.cached)(self._share)
        self._implicit_slots: dict[str, list[Slot]] = {
            table: [(name, "=", None) for name, column in columns.items() if column.kind != "list"]
            for table, columns in self.kb.profiles.items()
        }
        # The columns that a search may have with no words for them, and whether they are used that often.
        self.implied = {
            table: {
                column: usual
                for column in columns
                if (usual := self.used(table, column) > IMPLICIT_USE)
                or finder.statistics.customers_column(table, column) > AGENTS_COLUMN
            }
            for table, columns in self.kb.profiles.items()
        }

    def cues(self, transcript: Transcript) -> list[Weighed]:
        """Each message's cues by table, with the log odds of their words alone."""
        found = []
        for at, text in enumerate(transcript.texts):
            by_customer = transcript.by_customer[at]
            if self._alone(text, by_customer):
                other = transcript.question(at) if by_customer else transcript.answer(at)
                found.append(self._weighed(text, other, by_customer))
            else:
                found.append(NO_CUES)
        return found

    def _weigh_alone(self, text: Text, by_customer: bool) -> Weighed:
        weighed: Weighed = {}
        for table, found in (self.finder.requested if by_customer else self.finder.suggested)(text).items():
            proved = [self._proved(text, cue) if cue.how is Asked.PHRASE else cue for cue in found]
            weighed[table] = [(cue, dot(self.weights, cue.features)) for cue in proved]
        return weighed

    def _weigh(self, text: Text, other: Text | None, by_customer: bool) -> Weighed:
        """`other` is the question that a customer's message answers, or the answer to an agent's."""
        weighed: Weighed = {}
        setting = in_answer if by_customer else as_answered
        for table, found in self._alone(text, by_customer).items():
            scored = []
            for cue, logit in found:
                more = setting(cue, other) if other else {}
                if (logit := logit + dot(self.weights, more)) > HOPELESS:
                    scored.append((cue, logit, more))
            here = sorted(scored, key=itemgetter(1), reverse=True)[:MOST_COMPARED]
            kept = []
            for cue, logit, more in here:
                last = _rivalry(cue, logit, here)
                last[Asked.USED] = self.used(table, cue.mention.column)
                if (total := logit + dot(self.weights, last)) > HOPELESS:
                    kept.append((cue.having(more | last), total))
            if kept:
                weighed[table] = sorted(kept, key=itemgetter(1), reverse=True)[:MOST_WEIGHED]
        return weighed

    def _proved(self, text: Text, cue: ConditionCandidate) -> ConditionCandidate:
        m = cue.mention
        proof = self.proofs.get(proof_key(text.words[m.first : m.last], m.table, m.column, m.value))
        return cue.having(proof.features()) if proof else cue

    def _share(self, table: str, condition: Condition) -> float:
        """An implicit condition's chance among those of its slot."""
        column, op, value = condition
        if op != "=" or not isinstance(value, str) or not self.cells.rows(table, column, value):
            return UNLIKELY_SHARE
        denied = self.cells.kind(table, column) == "flag" and not is_yes(value)
        return self.cells.share(table, column, value) * (DENIED_SHARE if denied else 1)

    def options(
        self,
        transcript: Transcript,
        cues: Sequence[Weighed],
        turn: int,
        table: str,
        past: Past,
        fixed: frozenset[Condition],
        decided: Sequence[Condition] = (),
    ) -> Options:
        """`decided` conditions get a slot and some probability, whatever was said."""
        kept = {slot_of(c): c for c in sorted(past.conditions - fixed)}
        request = [at for at in transcript.requests[turn] if at > past.turn]
        texts = tuple([transcript.texts[at] for at in request])
        question = transcript.question(request[0]) if request else None
        raised = {place for text in texts for place in text.headers} if kept else ()
        slots, asked = self._said(transcript, cues[:turn], table, past, kept, fixed, texts)
        raised_by_agent = question.raised if question and question.asks else frozenset()
        empty: dict[Slot, Option] = {}
        for slot, condition in kept.items():
            place = table, condition.column
            features = self._kept(table, condition, past, asked)
            features[Context.KEPT_RAISED] = place in raised or place in raised_by_agent
            slots[slot].append(self._option(Source.CARRIED, features, condition))
            empty[slot] = self._lifting(texts, condition.column, bool(features[Context.KEPT_RAISED]))

        hints: dict[Place, float] = {}
        headed: dict[Place, str] = {}
        for at in range(max(past.turn, past.elsewhere, turn - RECENT, 0), turn):
            if transcript.by_customer[at] and (past.turn < 0 or at in request):
                text = transcript.texts[at]
                hints |= self.finder.hinted(text)
                for place, said in text.headers.items():
                    headed[place] = text.words[said[-1]]
        implicit, own_slots, taken = self._implicit_slots[table], set(), set()
        if fixed:
            scoping = {condition.column for condition in fixed}
            implicit = [slot for slot in implicit if slot[0] not in scoping]
        for condition in sorted(set(decided) - fixed) if decided else ():
            if (slot := slot_of(condition)) in taken:
                own_slots.add(condition)
                slot = condition.column, "also", condition
            taken.add(slot)
            implicit = implicit if slot in implicit else [*implicit, slot]
        later = past.turn >= 0
        for slot in implicit:
            place, sure = (table, slot[0]), asked.get(slot[0])
            spoken = 1.0 if slot in kept else round(10 * max(sure.values())) / 10 if sure else 0.0
            option = self._implicit(place, spoken, hints.get(place, 0.0), headed.get(place), later)
            if option.logit > LEAST_IMPLICIT or slot in taken:
                slots[slot].append(option)
        if (own := self.finder.lone_ids.get(table)) and any(map(_is_firm, slots.get((own, "=", None), ()))):
            # An id finds its row alone. What else was said of that row is no condition.
            slots = {slot: found for slot, found in slots.items() if slot[0] == own or slot in taken}
        choices = {slot: [empty.get(slot, LEFT_EMPTY), *found] for slot, found in slots.items()}
        return Options(table, choices, fixed, frozenset(own_slots))

    def _option(self, source: Source, features: Features, condition: Condition | None = None) -> Option:
        return Option(source, dot(self.weights, features), features, condition)

    def _lifting_option(self, request: tuple[Text, ...], column: str, raised: bool) -> Option:
        """Leaving out the last search's condition on a column."""
        words = _request_words(request)
        names = CompanyFeature.DROPS.of_each(words, "raised" if raised else "unraised")
        names += CompanyFeature.DROPS.of_each(words, column)
        return self._option(Source.ABSENT, dict.fromkeys(names, 1.0))

    def _recalling_words(self, request: tuple[Text, ...]) -> tuple[Features, float]:
        features = dict.fromkeys(CompanyFeature.RECALLS.of_each(_request_words(request)), 1.0)
        return features, dot(self.weights, features)

    def _said(
        self,
        transcript: Transcript,
        cues: Sequence[Weighed],
        table: str,
        past: Past,
        kept: Mapping[Slot, Condition],
        fixed: frozenset[Condition],
        request: tuple[Text, ...],
    ) -> tuple[dict[Slot, list[Option]], dict[str, dict[Condition, float]]]:
        """An option for each cue, and by column, how surely each condition was asked for since `past`."""
        slots: dict[Slot, list[Option]] = defaultdict(list)
        asked: dict[str, dict[Condition, float]] = defaultdict(dict)
        turn, age, rowsets, columns = len(cues), 0, self.rowsets[table], self.kb.profiles[table]
        scope = rowsets.result(fixed) if fixed else None
        window = range(max(0, turn - MEMORY), turn)
        topic = -1
        for at in range(max(window.start, past.elsewhere + 1), turn):
            if transcript.by_customer[at] and (table, TABLE) in transcript.texts[at].headers:
                topic = at
                break
        for at in reversed(window):
            by_customer = transcript.by_customer[at]
            if not (here := cues[at].get(table)):
                age += by_customer
                continue
            for cue, logit in here:
                condition, m, referred = cue.condition, cue.mention, cue.how is Asked.REFERRED
                worded = m.how not in ORDERED and columns[m.column].kind != "flag"
                lasting, slot = worded and (by_customer or referred), slot_of(condition)
                if at < past.turn and (not lasting or kept.get(slot) == condition):
                    continue
                features = _timing(transcript.texts[at], at, age, past, referred, worded)
                recalls = referred or (at <= past.elsewhere and lasting)
                common, recalled = self._recalling(request) if recalls else (NO_FEATURES, 0.0)
                if at <= past.elsewhere and not referred:
                    features |= {
                        Context.ELSEWHERE: 1,
                        CompanyFeature.SHARED.of(column_key(table, m.column)): 1,
                    }
                elif at < topic:
                    features[Context.BEFORE_TOPIC] = 1
                logit += recalled
                if (logit + dot(self.weights, features) if features else logit) < HOPELESS:
                    continue
                if later := asked.get(m.column):
                    rivals = (sure for c, sure in later.items() if _competes(c, condition))
                    features[Context.OVERRULED] = max(rivals, default=0.0)
                first = transcript.first_said.get(m.cell, at) if worded and by_customer else None
                if first is not None and not transcript.by_customer[first]:
                    features[Context.AGENT_SAID_FIRST] = 1
                if slot in kept and kept[slot] != condition:
                    features[Context.REPLACES] = 1
                if scope is not None and not scope.intersect(rowsets.meeting(condition)):
                    features[Context.OUT_OF_SCOPE] = 1
                total = logit + dot(self.weights, features) if features else logit
                if total > HOPELESS:
                    slots[slot].append(Option(Source.SAID, total, features, condition, cue, at, common))
            for cue, logit in here if by_customer and at > past.turn else ():
                known = asked[cue.condition.column]
                known[cue.condition] = max(known.get(cue.condition, 0.0), sigmoid(logit))
            age += by_customer
        return slots, asked

    def _kept(
        self,
        table: str,
        kept: Condition,
        past: Past,
        asked: Mapping[str, Mapping[Condition, float]],
    ) -> Features:
        rowsets = self.rowsets[table]
        rows = rowsets.meeting(kept)
        challenged = clashing = surest = 0.0
        for column, found in asked.items():
            surest += max(found.values())
            if column == kept.column:
                rivals = [sure for c, sure in found.items() if _competes(c, kept) or c.op == "="]
                challenged = max(rivals, default=0.0) * (1 - found.get(kept, 0))
                continue
            for condition, sure in found.items():
                if sure > clashing and (met := rowsets.meeting(condition)) and not met.intersect(rows):
                    clashing = sure
        return {
            Context.KEPT: 1,
            Context.KEPT_CHALLENGED: challenged,
            Context.KEPT_REFUSED: past.refused,
            Context.KEPT_UNHELD: not rows,
            Context.KEPT_CLASHES: clashing,
            Context.KEPT_ELSEWHERE: past.elsewhere > past.turn,
            Context.KEPT_OUTNUMBERED: clipped(surest - 1, 0, WHOLE_REQUEST),
            Context.KEPT_USED: self.used(table, kept.column),
            CompanyFeature.KEPT.of(column_key(table, kept.column), "refused" if past.refused else ""): 1,
        }

    def _implicit_option(
        self, place: Place, spoken: float, hinted: float, header: str | None, later: bool
    ) -> Option:
        table, column = place
        kind, used = self.cells.kind(table, column), self.used(table, column)
        features: Features = {
            Implicit.ANY: 1,
            Implicit.REQUIRED: max(0.0, (used - REQUIRED) / (1 - REQUIRED)),
            Implicit.CUSTOMERS_COLUMN: self.finder.statistics.customers_column(table, column),
            Implicit.UNIQUE: self.cells.uniqueness(table, column),
            Implicit.AMOUNT: kind in ("number", "time"),
            Implicit.FLAG: kind == "flag",
            Implicit.HINTED: hinted * (1 - spoken),
            Implicit.LATER_SEARCH: later,
        }
        if header:
            features[CompanyFeature.NAMES.of(column_key(table, column), header)] = 1 - spoken
        return self._option(Source.IMPLICIT, features)


def _is_firm(option: Option) -> bool:
    return option.source is Source.SAID and option.logit > 0


def _request_words(request: Sequence[Text]) -> list[str]:
    return [word for text in request for word in text.words[:REQUEST_WORDS]]


def _competes(one: Condition, other: Condition) -> bool:
    """Whether two conditions on one column are unlikely to stand together."""
    return one != other and (slot_of(one) == slot_of(other) or "!=" in (one.op, other.op))


def _timing(text: Text, at: int, age: int, past: Past, referred: bool, worded: bool) -> Features:
    if referred:
        return {Context.AGE: log1p(age)}
    if at < past.turn:
        return {Context.PASSED_OVER: 1}
    if not age:
        return {}
    features: Features = {Context.AGE: log1p(age)}
    if past.turn >= 0:
        features |= {Context.AGE_AFTER_LOOKUP: 1, Context.OLD_QUESTION: text.asks and not worded}
    return features


def _rivalry(
    cue: ConditionCandidate, logit: float, here: Sequence[tuple[ConditionCandidate, float, Features]]
) -> Features:
    """How sure the likeliest other reading of the cue's words is."""
    m = cue.mention
    for other, rival, _ in here:  # the likeliest first
        if rival <= logit:
            break
        if other.mention.first < m.last and m.first < other.mention.last and other.condition != cue.condition:
            return {Context.SPAN_RIVAL: sigmoid(rival)}
    return {}
