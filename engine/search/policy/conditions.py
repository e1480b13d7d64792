"""Condition candidates, or cues: words that may ask for a condition, with the factors seen around them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log, log1p, sqrt

from engine.factors import Features
from engine.search.factors.company import CompanyFeature
from engine.search.factors.policy import Asked
from engine.search.policy import operators, out_of_table
from engine.turns.headers import TABLE
from engine.turns.reader import Reader
from engine.turns.statistics import Statistics, column_key
from engine.turns.text import WHOLE, Text, listed_columns
from kbs.binding.layout import identifier
from kbs.cells import ORDERED
from kbs.languages import stop_words
from kbs.linking import Mention
from kbs.markers import Meaning
from kbs.profile import is_yes
from kbs.query import Condition, Op

HOW = {
    "exact": Asked.EXACT,
    "inflected": Asked.INFLECTED,
    "fuzzy": Asked.FUZZY,
    "partial": Asked.PARTIAL,
    "initials": Asked.INITIALS,
    "phrase": Asked.PHRASE,
    "taught": Asked.TAUGHT,
    "flag": Asked.FLAG,
    "opposite": Asked.OPPOSITE,
    "out of table": Asked.OUT_OF_TABLE,
    "shape": Asked.SHAPE,
    "number": Asked.NUMBER,
    "time": Asked.TIME,
    "date": Asked.DATE,
}
SUGGESTIONS = {"flag": Asked.SUGGESTED_FLAG, "opposite": Asked.SUGGESTED_OPPOSITE}
BOUNDING: tuple[Op, ...] = ("<=", ">=", "<", ">")
BOUNDS = {"number": Asked.NUMBER_BOUND, "time": Asked.TIME_BOUND, "date": Asked.DATE_BOUND}
GUESSED = frozenset({"out of table", "opposite", "partial", "fuzzy", "initials", "phrase"})
NEAR = 3  # tokens
BRIEF = 6  # tokens of a short answer, or from a column's name to its amount
QUESTION = 12  # the last tokens of the agent's message, where its question stands
FEW_VALUES = 12  # a number column with no more may be asked for a value that it lacks
NIGHT = 7 * 60  # minutes past midnight
MOST_CUES = 400  # of a message; a pasted list of numbers would give thousands


@dataclass(slots=True, eq=False)
class ConditionCandidate:
    mention: Mention
    condition: Condition
    how: Asked
    features: Features
    habit: tuple[str, str] | None = None  # its column and way, where the question's words may tell for it

    def having(self, more: Features) -> "ConditionCandidate":
        return ConditionCandidate(self.mention, self.condition, self.how, self.features | more, self.habit)


ConditionCandidates = dict[str, list[ConditionCandidate]]
"""A message's cues by table."""


class ConditionFinder:
    """`taught` are the operators that decisions have used, by `column_key`, which are then proposed too.

    A table's id is asked for alone, unless the table is among the `verified`.
    """

    def __init__(
        self, reader: Reader, statistics: Statistics, taught: Mapping[str, list[str]], verified: Sequence[str]
    ) -> None:
        self.reader, self.cells, self.kb = reader, reader.cells, reader.kb
        self.statistics, self._taught = statistics, taught
        self.lone_ids = {
            table: column
            for table in self.kb.tables
            if table not in verified and (column := identifier(self.kb, table))
            if self.kb.is_unique(table, column)
        }
        self._has_lists = any(c.kind == "list" for some in self.kb.profiles.values() for c in some.values())
        self.requested = lru_cache(reader.cached)(self._requested)
        self.suggested = lru_cache(reader.cached)(self._suggested)
        self._out_of_range = lru_cache(reader.cached)(self._divides_nothing)
        self.hinted = lru_cache(reader.cached)(lambda text: out_of_table.hinted(text, statistics))

    def _requested(self, text: Text) -> ConditionCandidates:
        """A customer's cues, less what the agent's question adds `in_answer`."""
        if not (asked := list(dict.fromkeys(self._readings(text)))[:MOST_CUES]):
            return {}
        columns: dict[tuple[int, int, str], set[str]] = {}
        for m, _ in asked:
            columns.setdefault((m.first, m.last, m.table), set()).add(m.column)
        chosen = {(m.column, value) for m, c in asked if c.op == "in" for value in c.value}
        found: ConditionCandidates = {}
        for m, condition in asked:
            how = self._how(m, condition)
            features = self._of_words(text, m, condition, how)
            if (m.table, m.column) in text.headers and m.how not in ("flag", "opposite"):
                features[Asked.HEADER_SAID] = 1
            if text.markers:
                features |= operators.features(text, m, condition)
            if (rivals := len(columns[m.first, m.last, m.table])) > 1:
                features[Asked.RIVALS] = log(rivals)
            if condition.op == "=" and (m.column, m.value) in chosen:
                features[Asked.IN_CHOICE] = 1
            if m.how in ORDERED:
                features |= self._of_amount(text, m, condition)
            # What holds of a column's values says little of a guess at one.
            way = condition.op + m.how * (m.how in GUESSED) + (text.said(m) if m.how == "phrase" else "")
            habit = column_key(m.table, m.column), way
            features |= _habits(text, m, condition, *habit)
            unclear = rivals > 1 or m.how in ORDERED
            cue = ConditionCandidate(m, condition, how, features, habit if unclear else None)
            found.setdefault(m.table, []).append(cue)
        return found

    def _suggested(self, text: Text) -> ConditionCandidates:
        """An agent may suggest a value in a question. One who lists several is only giving examples."""
        if not text.asks and not self._has_lists:
            return {}
        worded = [m for m in text.plain if m.how not in ("number", "time", "piece", "phrase")]
        listed = listed_columns(worded)
        names = {(m.first, m.last) for m in worded if self.cells.is_name(m.table, m.column)}
        found: ConditionCandidates = {}
        for m in [m for m in worded if m.place not in listed] + list(self._flags(text)):
            key, (left, right) = column_key(m.table, m.column), text.around(m.first, m.last)
            condition = self.cells.condition(m.table, m.column, m.value)
            if condition.op == "contains" and (m.first, m.last) in names:
                how, features = Asked.REFERRED, dict[str, float]()
            elif text.asks:
                how = SUGGESTIONS.get(m.how, Asked.SUGGESTED)
                features = {
                    Asked.UNIQUE: self.cells.uniqueness(m.table, m.column),
                    Asked.CUSTOMERS_COLUMN: self.statistics.customers_column(m.table, m.column),
                    CompanyFeature.AFTER.of(key, "agent", m.how, left): 1,
                    CompanyFeature.BEFORE.of(key, "agent", m.how, right): 1,
                }
            else:
                continue
            features |= {how: 1, CompanyFeature.ASKED.of(key, how.name): 1}
            found.setdefault(m.table, []).append(ConditionCandidate(m, condition, how, features))
        return found

    def _readings(self, text: Text) -> Iterator[tuple[Mention, Condition]]:
        said = [m for m in text.mentions if m.how != "piece"]
        for m in (
            *said,
            *text.codes,
            *self._flags(text),
            *out_of_table.values(text, self.statistics, self.kb),
        ):
            yield m, self.cells.condition(m.table, m.column, m.value)
        if text.markers or self._taught:
            yield from operators.exclusions(text, said, self.cells, self._taught)
            yield from operators.choices(text, self.cells)
        if not text.amounts:
            return
        held = {(m.first, m.table, m.column) for m in said}
        for m in self.reader.linker.bounds(text.tokens, text.amounts):
            if (m.first, m.last) in text.inner and m.how == "number":
                continue
            taught = self._taught.get(column_key(m.table, m.column), ())
            ops = (op for op in BOUNDING if "=" in op or op in taught)
            yield from ((m, Condition(m.column, op, m.value)) for op in ops)
            few = self.kb.profiles[m.table][m.column].distinct <= FEW_VALUES
            if (m.first, m.table, m.column) not in held and (few or m.how == "date"):
                yield m, Condition(m.column, "=", m.value)

    def _flags(self, text: Text) -> Iterator[Mention]:
        """A flag is asked for by its column's name or by a phrase, and either may be negated."""
        spans = [
            (m.first, m.last, m.table, m.column, m.value)
            for m in text.mentions
            if self.cells.kind(m.table, m.column) == "flag"
        ]
        for (table, column), said in text.headers.items():
            if column != TABLE and self.cells.kind(table, column) == "flag":
                ends = [at for at in dict.fromkeys(said) if at + 1 not in said]
                spans += [(at - (at - 1 in said), at + 1, table, column, "") for at in ends]
        for first, last, table, column, meant in spans:
            for value in self.kb.values(table, column):
                if value != meant:
                    how = "flag" if not meant and is_yes(value) else "opposite"
                    yield text.mention(first, last, table, column, value, how)

    def _how(self, m: Mention, condition: Condition) -> Asked:
        if condition.op in ("!=", "in"):
            return Asked.EXCLUSION if condition.op == "!=" else Asked.CHOICE
        return BOUNDS[m.how] if condition.op[0] in "<>" else HOW.get(m.how, Asked.INFLECTED)

    def _of_words(self, text: Text, m: Mention, condition: Condition, how: Asked) -> Features:
        statistics, said, span = self.statistics, text.said(m), (m.first, m.last)
        features: Features = {how: 1, Asked.INSIDE: span in text.inner}
        if (
            m.how == "taught"
        ):  # no gold has such phrases to fit a weight to, and they are as good as the value
            features[Asked.EXACT] = 1
        if m.how in ("flag", "opposite"):
            name = self.reader.headers.words[m.table, m.column]
            heard = len(set(text.headers.get((m.table, m.column), name)))
            features[Asked.FLAG_WHOLE] = min(1.0, heard / max(1, len(name)))
            stops = stop_words(self.reader.language)
            features[Asked.FLAG_MINOR] = heard < len(name) and all(
                word in stops or all(word[0] != part[0] for part in name) for word in said.split()
            )
        if self.cells.kind(m.table, m.column) == "flag":
            return features
        features[Asked.CUSTOMERS_COLUMN] = statistics.customers_column(m.table, m.column)
        if m.how in ORDERED:
            return features
        if m.how == "out of table":
            return features | out_of_table.features(text, m, statistics)
        features[Asked.CONTEXT] = sum(map(sqrt, statistics.context(m.table, m.column, *text.around(*span))))
        features[Asked.UNIQUE] = self.cells.uniqueness(m.table, m.column)
        features[Asked.LENGTH] = log1p(len(said.encode()) / NEAR) - 1
        features[Asked.OUT_OF_RANGE] = self.cells.share(m.table, m.column, m.value) == 1
        features[Asked.MEMBER] = condition.op == "contains"
        features[Asked.TABLE_WORD] = span[1] - span[0] == 1 and m.first in text.headers.get(
            (m.table, TABLE), ()
        )
        if m.how not in ("phrase", "taught"):
            features[Asked.EVERYDAY] = statistics.everyday(said, m, self.cells)
        if m.how not in WHOLE:
            features[Asked.AMBIGUOUS] = log(text.namesakes(m))
            features[Asked.BACKED] = statistics.backed(said)
        return features

    def _divides_nothing(self, table: str, bound: Condition) -> bool:
        met = self.kb.index(table, bound.column).meets(bound)
        return bool(met.all() or not met.any())

    def _of_amount(self, text: Text, m: Mention, condition: Condition) -> Features:
        index = self.kb.index(m.table, m.column)
        many = log(len(index.values) / FEW_VALUES) / NEAR
        features: Features = {Asked.UNIT: m.unit}
        is_first = m.column == self.kb.tables[m.table].columns[0]
        features[Asked.SERIAL] = is_first and m.how == "number" and not text.headers.get((m.table, m.column))
        own = text.headers.get((m.table, m.column), ())
        if m.last in own:
            features[Asked.HEADER_AFTER] = 1
        elif any(m.first - NEAR <= at <= m.last + 1 for at in own):
            features[Asked.HEADER_NEAR] = 1
        if m.last not in own:
            others = [
                at
                for (table, column), said in text.headers.items()
                if column not in (m.column, TABLE)
                and self.cells.kind(table, column) == self.cells.kind(m.table, m.column)
                for at in said
            ]
            nearest = max((at for at in own if at < m.first), default=m.first - BRIEF)
            features[Asked.OTHER_HEADER_BEFORE] = any(nearest < at < m.first for at in others)
        if condition.op == "=":
            features[Asked.NOT_HELD] = not self.cells.rows(m.table, m.column, m.value)
            features[Asked.EQUAL_AMONG_MANY] = many * (m.how != "date")
        else:
            features[Asked.BOUND_AMONG_MANY] = many
            features[Asked.OUT_OF_RANGE] = self._out_of_range(m.table, condition)
        readings = [a for a in text.amounts if a.first == m.first and a.kind == m.how]
        if m.how == "time":
            features[Asked.BARE_TIME] = text.is_bare(m)
            features[Asked.SMALL_HOURS] = len(readings) > 1 and (index.size_of(m.value) or 0) < NIGHT
        elif len(readings) > 1:
            features[Asked.LESS_LIKELY_READING] = m.rank > 0
        features[Asked.NUMBER_WORD] = m.how == "number" and text.words[m.first].isalpha()
        return features


def in_answer(cue: ConditionCandidate, question: Text) -> Features:
    """What the agent's question adds to a customer's cue."""
    features: Features = {Asked.ANSWERS: 1} if cue.mention.place in question.raised else {}
    if cue.habit:
        features |= dict.fromkeys(CompanyFeature.ANSWERS.of_each(question.words[-QUESTION:], *cue.habit), 1.0)
    return features


def as_answered(cue: ConditionCandidate, answer: Text) -> Features:
    """What the customer's answer makes of the agent's suggestion."""
    if cue.how is Asked.REFERRED:
        return {}
    how = cue.mention.how
    declines = answer.denies and any(marker.first < NEAR for marker in answer.marked(Meaning.NOT))
    features: Features = dict.fromkeys(CompanyFeature.REPLIES.of_each(answer.words[:NEAR], how), 1)
    if how == "opposite":
        return features | {Asked.DECLINED_FLAG: 1 if declines else -1}
    return features | {Asked.DECLINED: declines}


def _habits(text: Text, m: Mention, condition: Condition, key: str, way: str) -> Features:
    """The features whose weights only a company's own logs can give."""
    left, right = text.around(m.first, m.last)
    before, after = text.words[max(0, m.first - NEAR) : m.first], text.words[m.last : m.last + NEAR]
    names = [
        CompanyFeature.ASKED.of(key, way),
        CompanyFeature.AFTER.of(key, way, left),
        CompanyFeature.BEFORE.of(key, way, right),
    ]
    if m.how not in ORDERED or text.words[m.first].isalpha():
        names.append(CompanyFeature.SAYS.of(key, way, text.said(m)))
    for side, words in (("<", before), (">", after)):
        names += CompanyFeature.NEAR.of_each(words, key, way, side)
        if condition.op != "=" or m.how in ORDERED or m.how == "opposite":
            names += CompanyFeature.OPERATOR.of_each(words, condition.op, m.how, side)
    return dict.fromkeys(names, 1.0)
