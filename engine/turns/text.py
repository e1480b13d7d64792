"""One message's text with every reading that the tables allow. Equal texts share one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine.turns.headers import Place
from kbs.cells import ORDERED
from kbs.linking import Mention, mention_at
from kbs.markers import Marker, Meaning
from kbs.memo import cached_property
from kbs.quantities import Quantity
from kbs.text import Token

Span = tuple[int, int]
"""From a first token up to a last."""
WHOLE = frozenset({"exact", "inflected", "phrase", "taught", "piece", *ORDERED})
"""The kinds of mention that are all of a value, and no guess."""
STATEMENT = re.compile(
    r"(?:\S+\s+){2}\S*[.!]\s|[。！।]|^(?:[^\s,]+\s+){3,}[^\s,]+,\s"
)  # a sentence, or a long first clause
SENTENCE_END = re.compile(r"[.!](?=\s|$)|[?？؟。！।]")
NUMERAL = re.compile(r"[\d.,]+")
START, END = "<start>", "<end>"
CURRENCIES = frozenset("$€£¥₹₩₽₺")
SIGNS = CURRENCIES | {"%", "#"}


@dataclass(eq=False)
class Text:
    content: str
    tokens: Sequence[Token]
    words: tuple[str, ...]
    amounts: Sequence[Quantity]
    mentions: Sequence[Mention]
    codes: Sequence[Mention]  # shaped like a column's identifiers, but in no row of it
    markers: Sequence[Marker]
    headers: dict[Place, list[int]]

    def mention(self, first: int, last: int, table: str, column: str, value: str, how: str) -> Mention:
        return mention_at(self.tokens, first, last, table, column, value, how)

    def said(self, span: Mention | Quantity | Marker) -> str:
        return " ".join(self.words[span.first : span.last])

    def typed(self, span: Mention | Quantity) -> str:
        return self.content[self.tokens[span.first].start : self.tokens[span.last - 1].end]

    def around(self, first: int, last: int) -> tuple[str, str]:
        """The words on either side. A sign such as $ or % counts as one."""
        start, end = self.tokens[first].start, self.tokens[last - 1].end
        left = self.words[first - 1] if first else START
        right = self.words[last] if last < len(self.words) else END
        before, after = self.content[start - 1 : start].strip(), self.content[end : end + 1]
        return before if before in SIGNS else left, after if after in SIGNS else right

    def is_bare(self, span: Mention | Quantity) -> bool:
        """Whether it is one number with nothing to mark it as a time."""
        return span.last - span.first == 1 and self.words[span.first].isdigit()

    def namesakes(self, m: Mention) -> int:
        """How many values of its column the same words may stand for."""
        return max(1, sum(other.place == m.place for other in self.spans.get((m.first, m.last), ())))

    def is_questioned(self, span: Mention) -> bool:
        """Whether it stands in a sentence that is a question."""
        end = SENTENCE_END.search(self.content, span.end)
        return end is not None and end[0] in "?？؟"

    def marked(self, *meanings: Meaning) -> list[Marker]:
        return [marker for marker in self.markers if marker.meaning in meanings]

    @cached_property
    def denies(self) -> bool:
        return bool(self.markers and self.marked(Meaning.NOT))

    @cached_property
    def asks(self) -> bool:
        return "?" in self.words

    @cached_property
    def only_asks(self) -> bool:
        """Whether it is one question, with no statement before it."""
        return self.asks and not STATEMENT.search(self.content)

    @cached_property
    def spans(self) -> dict[Span, list[Mention]]:
        found: dict[Span, list[Mention]] = {}
        for mention in self.mentions:
            found.setdefault((mention.first, mention.last), []).append(mention)
        return found

    @cached_property
    def inner(self) -> frozenset[Span]:
        """The spans that lie within a longer value."""
        spans = {m[:2] for m in (*self.mentions, *self.codes) if m.how in WHOLE or m.how == "shape"}
        spans.update(
            a[:2]
            for a in self.amounts
            if a.last - a.first > 1 and a.kind == "number" and NUMERAL.fullmatch(self.typed(a))
        )
        return frozenset(
            [
                (first, last)
                for start, end in spans
                if end - start > 1
                for first in range(start, end)
                for last in range(first + 1, end + 1)
                if last - first < end - start
            ]
        )

    @cached_property
    def plain(self) -> list[Mention]:
        """The mentions that are neither a piece of a longer one nor a guess."""
        return [
            m
            for m in self.mentions
            if m.how in WHOLE and (m.first, m.last) not in self.inner
            if m.how != "time" or not self.is_bare(m)
        ]

    @cached_property
    def raised(self) -> frozenset[Place]:
        """The columns that it names, or gives several examples of."""
        return frozenset(self.headers).union(listed_columns(m for m in self.plain if m.how == "exact"))

    @cached_property
    def frame(self) -> tuple[str, ...]:
        """Words and word pairs, with values replaced by what they are.

        Numbers are left out of the pairs, so that "I have 9" teaches "I have several".
        """
        shown = list(self.words)
        for a in self.amounts:
            shown[a.first : a.last] = [
                "" if a.last - a.first == 1 else f"<{a.kind}>",
                *[""] * (a.last - a.first - 1),
            ]
        for m in (*self.plain, *self.codes):
            if m.how not in ORDERED:
                shown[m.first : m.last] = [f"<{m.column}>", *[""] * (m.last - m.first - 1)]
        kept = list(filter(None, shown))
        return tuple(
            dict.fromkeys([*kept, *map(" ".join, pairwise([START, *kept])), *["<not>"] * self.denies])
        )


def places(spans: Iterable[Mention | Quantity | Marker]) -> set[int]:
    """The tokens that the spans cover."""
    return {at for span in spans for at in range(span.first, span.last)}


def listed_columns(mentions: Iterable[Mention]) -> set[Place]:
    """Those of which several values are said, as examples are."""
    first: dict[Place, str] = {}
    return {m.place for m in mentions if first.setdefault((m.table, m.column), m.value) != m.value}
