"""Dialogs read against the tables."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import compress, count

from engine.dialogs import Dialog
from engine.predictions import Phrase
from engine.turns.cells import Cells
from engine.turns.headers import Headers
from engine.turns.text import Text
from kbs.knowledge import KnowledgeBase
from kbs.linking import Linker, Mention, mention_at
from kbs.linking.mentions import Cell
from kbs.markers import Marker, Meaning, scan_markers
from kbs.memo import cached_property
from kbs.quantities import Quantity, scan_quantities
from kbs.reading.scan import Scan, scan_of
from kbs.text import Token, tokenize, words

MOST_TOKENS = 600  # of a message; the rest of a longer one is pasted text, not a request or a report
CACHED_TEXTS = 6000  # enough for the stock phrases, which are all that labelling meets again
TRAINING_TEXTS = 60_000  # each round reads the same dialogs
ONE_BATCH = 2000  # texts
ISO_DAY = len("2030-01-31")
Patterns = Mapping[str, Sequence[tuple[tuple[str, ...], Cell]]]
"""Runs of words that stand for cells, by their first word."""


@dataclass(frozen=True, eq=False)
class Transcript:
    dialog: Dialog
    texts: Sequence[Text]

    @cached_property
    def by_customer(self) -> list[bool]:
        return [message.role == "user" for message in self.dialog.messages]

    @cached_property
    def turns(self) -> list[int]:
        """Where the agent speaks."""
        return [turn for turn, message in enumerate(self.dialog.messages) if message.role == "assistant"]

    @cached_property
    def requests(self) -> list[range]:
        """Before each message, and before one that would come next: the customer's last run of messages."""
        found = [range(0)]
        for at, by_customer in enumerate(self.by_customer):
            last = found[-1]
            found.append(range(last.start if last.stop == at else at, at + 1) if by_customer else last)
        return found

    @cached_property
    def first_said(self) -> dict[Cell, int]:
        """The message that first has each cell."""
        found: dict[Cell, int] = {}
        for at, text in enumerate(self.texts):
            for m in text.mentions:
                if (m.first, m.last) not in text.inner:
                    found.setdefault((m.table, m.column, m.value), at)
        return found

    def question(self, message: int) -> Text | None:
        """What the agent said just before the customer's run of messages that has this one."""
        start = self.requests[message + 1].start
        return self.texts[start - 1] if start else None

    def answer(self, turn: int) -> Text | None:
        """The customer's message right after the agent's."""
        return self.texts[turn + 1] if self.by_customer[turn + 1 : turn + 2] == [True] else None


@lru_cache(2)  # all the tables, and the catalogues among them
def _indexed(kb: KnowledgeBase, language: str) -> tuple[Cells, Headers, Linker]:
    """Large tables take many seconds to index, and one training makes several readers."""
    return Cells(kb), Headers(kb), Linker(kb, language)


@lru_cache(ONE_BATCH)
def _parsed(
    content: str, today: date | None, language: str, numerals: frozenset[tuple[str, int]]
) -> tuple[Scan, Sequence[Quantity], Sequence[Marker]]:
    """All that needs no table. The two decoders' readers take each batch in turn, and share it."""
    scan = scan_of(content, tokenize(content)[:MOST_TOKENS], language, today)
    amounts = scan_quantities(scan, dict(numerals) if numerals else None)
    return scan, amounts, scan_markers(scan, amounts)


class Reader:
    """`numerals` and `denials` are words learned from the logs.

    Every stage keeps what it has worked out of the last `cached` texts.
    """

    def __init__(
        self,
        kb: KnowledgeBase,
        language: str,
        numerals: Mapping[str, int],
        denials: Sequence[str] = (),
        cached: int = CACHED_TEXTS,
    ) -> None:
        self.kb, self.language, self.numerals, self.cached = kb, language, numerals, cached
        self._denials, self._numerals = frozenset(denials), frozenset(numerals.items())
        self.cells, self.headers, self.linker = _indexed(kb, language)
        self._texts: OrderedDict[str | tuple[str, date | None], Text] = OrderedDict()
        self._is_respelled = bool(self.cells.structured) or any(self.cells.respelled.values())

    def read(self, dialog: Dialog) -> Transcript:
        started = _day(dialog.key("started"))
        texts = [
            self.text("" if m.role == "system" else m.content, _day(m.time) if m.time else started)
            for m in dialog.messages
        ]
        return Transcript(dialog, texts)

    def text(self, content: str, today: date | None) -> Text:
        """A text that counts no date from `today` is the same one on any day."""
        key = content if content in self._texts else (content, today)
        if found := self._texts.pop(key, None):
            self._texts[key] = found
            return found
        scan, amounts, marked = _parsed(content, today, self.language, self._numerals)
        found = self._texts[key if scan.dated else content] = self._linked(content, scan, amounts, marked)
        if len(self._texts) > self.cached:
            self._texts.popitem(last=False)
        return found

    def _linked(
        self, content: str, scan: Scan, amounts: Sequence[Quantity], marked: Sequence[Marker]
    ) -> Text:
        tokens, said = scan.tokens, scan.said
        mentions = self.linker.scan_mentions(scan, amounts)
        if self._is_respelled:
            mentions = [self._respelled(m) for m in mentions if m.place not in self.cells.structured]
        if len(mentions) > 1:
            mentions = list(dict.fromkeys(mentions))
        if self.cells.pieces:
            mentions += _matches(tokens, said, self.cells.pieces, "piece")
        if codes := list(self.linker.lookalikes(content, tokens)):
            held = {(m.table, m.column, m.last) for m in mentions if m.how != "partial"}
            codes = [m for m in codes if (m.table, m.column, m.last) not in held]
        if self._denials and not self._denials.isdisjoint(said):
            denied = (at for at, word in enumerate(said) if word in self._denials)
            marked = [*marked, *(Marker(at, at + 1, Meaning.NOT) for at in denied)]
        return Text(content, tokens, said, amounts, mentions, codes, marked, self.headers.said(said))

    def _respelled(self, m: Mention) -> Mention:
        respelled = self.cells.respelled.get(m.place, {})
        return m._replace(value=respelled[m.value]) if m.value in respelled else m


class Glossary:
    """Adds the mentions that learned and confirmed phrases make, and takes away the rejected ones."""

    def __init__(
        self, reader: Reader, learned: Sequence[Phrase], taught: Sequence[Phrase], rejected: Sequence[Phrase]
    ) -> None:
        cells = reader.cells
        self._patterns = {"phrase": _patterns(cells, learned), "taught": _patterns(cells, taught)}
        self._rejected = {found for some in _patterns(cells, rejected).values() for found in some}
        self._first_words = {word for some in (learned, taught, rejected) for word in _patterns(cells, some)}
        self._gloss = lru_cache(reader.cached)(self._glossed)

    def apply(self, transcript: Transcript) -> Transcript:
        is_bare = self._first_words.isdisjoint
        return Transcript(
            transcript.dialog, [t if is_bare(t.words) else self._gloss(t) for t in transcript.texts]
        )

    def _glossed(self, text: Text) -> Text:
        added = [
            m for how, known in self._patterns.items() for m in _matches(text.tokens, text.words, known, how)
        ]
        if not (added or self._rejected):
            return text
        # A phrase that is also a loose match, as a nickname may be, counts once: as the phrase.
        exact = {m.reading for m in text.mentions if m.how == "exact"}
        phrased = {m.reading for m in added} - exact
        mentions = [m for m in text.mentions if m.reading not in phrased] + [
            m for m in added if m.reading in phrased
        ]
        kept = [m for m in mentions if (text.words[m.first : m.last], m.cell) not in self._rejected]
        return text if kept == text.mentions else replace(text, mentions=kept)


def _patterns(cells: Cells, phrases: Sequence[Phrase]) -> Patterns:
    found: dict[str, list[tuple[tuple[str, ...], Cell]]] = defaultdict(list)
    for p in phrases:
        if (said := words(p.text)) and p.column in cells.kb.profiles.get(p.table, ()):
            found[said[0]].append((said, (p.table, p.column, cells.spelling(p.table, p.column, p.value))))
    return found


def _matches(tokens: Sequence[Token], said: tuple[str, ...], known: Patterns, how: str) -> Iterator[Mention]:
    for first in compress(count(), map(known.__contains__, said)) if known else ():
        for run, cell in known[said[first]]:
            if said[first : first + len(run)] == run:
                yield mention_at(tokens, first, first + len(run), *cell, how)


def _day(moment: str | None) -> date | None:
    try:
        return date.fromisoformat(moment[:ISO_DAY]) if moment else None
    except ValueError:
        return None
