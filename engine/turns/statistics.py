"""What can be counted in the logs before any look-up is found: how common words are, and who says what."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log, sqrt

from engine.turns.cells import Cells
from engine.turns.reader import Transcript
from engine.turns.text import END, START, Text
from kbs.cells import ORDERED
from kbs.linking import Mention

LEAST_DIALOGS = 2  # rarer words are not kept: they say nothing, and may be somebody's name
COMMON = 0.02  # of the dialogs; a word in more of them is part of the talk, not a value
LEAST_COMMON = 4  # dialogs, for small logs
LEAST_CONTEXT = 0.02  # chance of a column's value beside a word, below which it is not kept
SMOOTHING = 2.0  # imagined cases, evenly split, that keep a share of few cases near its middle
SMALL_NUMBER = 100


def column_key(table: str, column: str) -> str:
    return f"{table}\t{column}"


@dataclass(frozen=True)
class Statistics:
    """Counts are of dialogs. Columns go by `column_key`."""

    dialogs: int = 0
    words: dict[str, int] = field(default_factory=dict)
    spans: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # said; by a customer first; backed
    columns: dict[str, tuple[float, float]] = field(default_factory=dict)  # said; customers' share of firsts
    after: dict[str, dict[str, float]] = field(default_factory=dict)  # word: column: chance of its value next
    before: dict[str, dict[str, float]] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)  # each small number's share of the agents'

    def is_common(self, word: str) -> bool:
        dialogs = self.words.get(word, 0)
        return dialogs > LEAST_COMMON and dialogs > COMMON * self.dialogs

    def spread(self, word: str) -> float:
        return self.words.get(word, 0) / max(1, self.dialogs)

    def customers_column(self, table: str, column: str) -> float:
        """From -1, if agents always say the column's values first, to 1 if customers do."""
        return self.columns.get(column_key(table, column), (0, 0))[1]

    def backed(self, said: str) -> float:
        """From -1 to 1: how often dialogs with this part or misspelling also have the value in full."""
        total, _, backed = self.spans.get(said, (0, 0, 0))
        return _lean(backed, total)

    def widespread(self, said: str) -> float:
        return self.spans.get(said, (0,))[0] / max(1, self.dialogs)

    def everyday(self, said: str, mention: Mention, cells: Cells) -> float:
        """The log of how much more often the words are said than their share of the column's rows."""
        if said not in self.spans:
            return 0.0
        total = self.columns.get(column_key(mention.table, mention.column), (0, 0))[0]
        expected = total * cells.share(mention.table, mention.column, mention.value)
        return max(0.0, log(self.spans[said][0] / (1 + expected)))

    def context(self, table: str, column: str, left: str, right: str) -> tuple[float, float]:
        """The chance that a customer's value of the column follows `left`, and that one precedes `right`."""
        key = column_key(table, column)
        return self.after.get(left, {}).get(key, 0.0), self.before.get(right, {}).get(key, 0.0)


def _lean(part: float, total: float) -> float:
    return (2 * part - total) / (total + SMOOTHING)


def count(transcripts: Sequence[Transcript]) -> Statistics:
    words = Counter(w for t in transcripts for w in dict.fromkeys(w for x in t.texts for w in x.words))
    spans, columns = _firsts(transcripts)
    asked = [text for t in transcripts for text, yes in zip(t.texts, t.by_customer, strict=True) if yes]
    amounts = (a for t in transcripts for turn in t.turns for a in t.texts[turn].amounts)
    numbers = Counter(int(a.value) for a in amounts if a.kind == "number" and a.value % 1 == 0)
    total = numbers.total() + SMALL_NUMBER
    return Statistics(
        len(transcripts),
        {word: n for word, n in words.items() if n >= LEAST_DIALOGS},
        spans,
        columns,
        *_contexts(asked),
        {str(number): (n + 1) / total for number, n in numbers.items() if number < SMALL_NUMBER},
    )


def _firsts(
    transcripts: Sequence[Transcript],
) -> tuple[dict[str, tuple[int, int, int]], dict[str, tuple[float, float]]]:
    spans: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    readings: dict[str, dict[str, None]] = defaultdict(dict)
    for transcript in transcripts:
        exact = {m.value for text in transcript.texts for m in text.mentions if m.how == "exact"}
        seen = set()
        for text, by_customer in zip(transcript.texts, transcript.by_customer, strict=True):
            for span, mentions in text.spans.items():
                if span in text.inner or (said := text.said(mentions[0])) in seen:
                    continue
                seen.add(said)
                for place, yes in enumerate((True, by_customer, any(m.value in exact for m in mentions))):
                    spans[said][place] += yes
                whole = (m for m in mentions if m.how == "exact" or m.how in ORDERED)
                readings[said].update({column_key(m.table, m.column): None for m in whole})
    # The square root keeps one name that is an everyday word from speaking for its whole column.
    sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
    for said, keys in readings.items():
        total, first, _ = spans[said]
        for key in keys:
            for place, part in enumerate((total, sqrt(total), first / sqrt(total))):
                sums[key][place] += part
    return (
        {said: (n, first, backed) for said, (n, first, backed) in spans.items() if n >= LEAST_DIALOGS},
        {key: (total, _lean(first, damped)) for key, (total, damped, first) in sums.items()},
    )


def _contexts(texts: Sequence[Text]) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, float]]]:
    said = Counter(word for text in texts for word in (*text.words, START, END))
    sides: tuple[dict[str, Counter[str]], ...] = defaultdict(Counter), defaultdict(Counter)
    for text in texts:
        for m in text.plain:
            if m.how in ("exact", "inflected"):
                for side, word in zip(sides, text.around(m.first, m.last), strict=True):
                    side[word][column_key(m.table, m.column)] += 1
    after, before = (
        {
            word: kept
            for word, columns in side.items()
            if (
                kept := {
                    key: min(1.0, chance)
                    for key, n in columns.items()
                    # One is taken off, as it may be the very mention that is being judged.
                    if (chance := (n - 1) / (said[word] + SMOOTHING)) >= LEAST_CONTEXT
                }
            )
        }
        for side in sides
    )
    return after, before
