"""Messages and cells as bags of terms, so that "Tuesday at 3" meets a timestamp and "£84.50" meets 8450.

A term is a word's stem, a number, a clock time, a day, or a concept that words of many languages share.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from math import fsum, log
from typing import NamedTuple

from engine.factors import clipped
from engine.turns.reader import Transcript
from engine.turns.text import Text
from kbs.acts import Act, acts, hedges, names
from kbs.markers import Meaning
from kbs.memo import cached_property
from kbs.quantities import Quantity
from kbs.text import spaced, stem, tokenize, words

Weighted = Mapping[str, float]
"""Terms with the nats that each is worth when it is said."""

READING = frozenset({"find", "calculate", "show"})
TERSE = 6  # words
SIZE_DIGITS, UNIT_LETTERS = 4, 4
STEM = 7  # letters
CONCEPT, CLOCK = "~", "@"  # begin those terms
HYPHENS = ("-", "\u2010", "\u2011")
SENTENCE_BREAK = re.compile(r"\n|[.!;](?:\W*\s|$)|[。！।]")
SENTENCE_GAP, LINE_GAP = 3, 10  # tokens that a break counts as
FADING = 0.2  # nats that a run of matches loses for each token between two of them
COMMON = 1.0  # nats that any word is worth, and that are not counted
MOST_SURPRISE = 4.5
LEAST_DIALOGS = 3  # rarer terms are not kept: they may be somebody's name
OPENING = 4  # tokens in which a yes or a no is an answer
NEGATED = 3  # tokens that a no reaches
DAYS = 10_000  # a date is read as YYYYMMDD


@lru_cache(100_000)
def term_of(word: str, language: str) -> str:
    return word if word[0].isdigit() else stem(word, language)[:STEM]


def number_term(value: float) -> str:
    return f"{value:.12g}"


def time_term(minutes: float) -> str:
    return f"{CLOCK}{minutes:.0f}"


def day_term(month: int, day: int) -> str:
    return f"{month}/{day}"


def cell_term(column: str, value: str) -> str:
    return f"{value}={column}"


def quantity_term(quantity: Quantity) -> str:
    if quantity.kind == "date":
        return day_term(*divmod(int(quantity.value) % DAYS, 100))
    return time_term(quantity.value) if quantity.kind == "time" else number_term(quantity.value)


def _glued(left: str, right: str, gap: str) -> str | None:
    """A size or a model, such as "8 GB" or "i7", is one term."""
    if left[0].isdigit() and right.isalpha() and gap in ("", " ", "-") and len(left) <= SIZE_DIGITS:
        return left + right if len(right) <= UNIT_LETTERS else None
    return (
        left + right
        if left.isalpha() and right.isdigit() and not gap and len(left + right) <= UNIT_LETTERS
        else None
    )


def phrase_terms(phrase: str, language: str) -> list[tuple[str, ...]]:
    """For each word of a name, a code or a short cell: its term, and the concepts that it stands for."""
    said = words(apart := spaced(phrase))
    found: list[tuple[str, ...]] = [
        (word if word.isdigit() else term_of(word, language),) for word in said if word != "?"
    ]
    if len(found) < len(said):
        return found
    for act in _acts(tuple(["99" if len(word) > 1 and word.isdigit() else word for word in said]), language):
        found[act.first] += (CONCEPT + act.name,)
    if phrase.isalpha() or not any(map(_glued, said, said[1:], repeat(""))):
        return found
    for place, token in enumerate(tokenize(apart)):
        if (
            place
            and found[place - 1]
            and not token.gap
            and (glued := _glued(said[place - 1], said[place], ""))
        ):
            found[place - 1], found[place] = (glued,), ()
    return list(filter(None, found))


_acts = lru_cache(20_000)(acts)  # many cells differ only in their numbers


class Match(NamedTuple):
    """Tokens `first` up to `last` that together say some terms."""

    score: float
    first: int
    last: int

    def overlaps(self, other: "Match") -> bool:
        return self.first < other.last and other.first < self.last


@dataclass(frozen=True, eq=False)
class MessageTerms:
    """`at` has each term's tokens, and `sentences` and `offsets` each token's sentence and distance."""

    text: Text
    at: Mapping[str, Sequence[int]]
    sentences: Sequence[int]
    offsets: Sequence[int]
    acts: Mapping[str, Sequence[Act]]

    @cached_property
    def questions(self) -> frozenset[int]:
        """The sentences that ask."""
        return frozenset(self.sentences[at] for at, word in enumerate(self.text.words) if word == "?")

    @cached_property
    def done(self) -> frozenset[int]:
        """The sentences that report something as carried out."""
        reports = [act for some in self.acts.values() for act in some if act.past or act.name == "done"]
        if not reports:
            return frozenset()
        pending: dict[int, int] = {}
        finding = self.sentences_with("found", *READING) - self._acting
        for name in ("promise", "offer", "failed", "refusal", "found", "condition"):
            for act in self.acts.get(name, ()):
                pending[self.sentences[act.first]] = min(
                    act.first, pending.get(self.sentences[act.first], act.first)
                )
        return frozenset(
            sentence
            for act in reports
            if act.last
            < pending.get(sentence := self.sentences[act.first], act.last + 2) - (act.name == "done")
            if not self.is_negated(act.first) and sentence not in self.questions and sentence not in finding
        )

    @cached_property
    def doneness(self) -> float:
        """From 0 to 1: how plainly the message opens with a report. A past verb alone may only describe."""
        if not self.done:
            return 0.0
        plain, acting = self.sentences_with("done"), self._acting
        pending = min(self.sentences_with("promise", "offer"), default=len(self.sentences))

        def plainness(sentence: int) -> float:
            if self.sentences.count(sentence) <= TERSE:
                return 1.0 if sentence in plain else 0.85
            return 0.4 if sentence not in plain else 1.0 if sentence in acting else 0.55

        worths = (
            plainness(one) * 0.7 ** max(0, one - 1) * (0.4 if one > pending else 1) for one in self.done
        )
        return max(worths)

    @cached_property
    def _acting(self) -> set[int]:
        """The sentences with a verb of action in the past, and under no condition."""
        said = (act for name in (self.acts.keys() & names("verbs")) - READING for act in self.acts[name])
        conditions = [(self.sentences[act.first], act.first) for act in self.acts.get("condition", ())]
        past = ((self.sentences[act.first], act.first) for act in said if act.past)
        return {one for one, at in past if not any(its == one and first < at for its, first in conditions)}

    @cached_property
    def declining(self) -> frozenset[int]:
        """The sentences that refuse, or say no to an action."""
        verbs = (act for name in names("verbs") for act in self.acts.get(name, ()))
        return frozenset(self.sentences_with("refusal")).union(
            self.sentences[a.first] for a in verbs if self.is_negated(a.first)
        )

    @property
    def invites(self) -> bool:
        """Whether it calls for a yes or a no."""
        return self.text.asks or "offer" in self.acts

    def opens_with(self, name: str) -> bool:
        return name in self.acts and self.acts[name][0].first < OPENING

    def sentences_with(self, *names: str) -> set[int]:
        return {self.sentences[act.first] for name in names for act in self.acts.get(name, ())}

    @cached_property
    def _noes(self) -> frozenset[int]:
        marked = (marker.first for marker in self.text.marked(Meaning.NOT, Meaning.EXCEPT))
        return frozenset((*marked, *(act.first for act in self.acts.get("no", ()))))

    def is_negated(self, place: int, after: bool = False) -> bool:
        """Whether a no stands just before the token, in its clause. `after` also reads "Wifi: no"."""
        tokens = self.text.tokens
        if after:
            following = range(place + 1, min(place + 3, len(tokens)))
            colon = next((at for at in following if tokens[at].gap not in (" ", *HYPHENS)), 0)
            if colon and (":" in tokens[colon].gap or "=" in tokens[colon].gap):
                return colon in self._noes
        for at in range(place - 1, max(-1, place - 1 - NEGATED), -1):
            if tokens[at + 1].gap.strip(" *-‑") or "\n" in tokens[at + 1].gap:
                return False
            if at in self._noes:
                return True
        return False

    def match(self, weighted: Weighted) -> Match:
        """The run of tokens that says most of the terms, each counted once: a line of a list, say."""
        said = [(place, term) for term in weighted for place in self.at.get(term, ())]
        said.sort()
        best, score, first, offset, seen = (0.0, 0, 0), 0.0, 0, 0, set[str]()
        for place, term in said:
            if (gap := self.offsets[place] - offset - 1) > 0:
                score -= FADING * gap
            offset = self.offsets[place]
            if score <= 0:
                score, first, seen = 0.0, place, set()
            if term not in seen:
                seen.add(term)
                score += weighted[term]
                if score > best[0]:
                    best = score, first, place + 1
        return Match(*best)


def message_terms(text: Text, language: str) -> MessageTerms:
    at: dict[str, list[int]] = {}
    dated = {place for a in text.amounts if a.kind == "date" for place in range(a.first, a.last)}
    sentences, offsets, sentence, offset, left = [], [], 0, 0, ""
    further = list(_value_terms(text, language))
    for place, token in enumerate(text.tokens):
        word, gap = token.text, token.gap
        if place not in dated or not word[0].isdigit():
            at.setdefault(term_of(word, language), []).append(place)
        if place and (gap != " " or left[0].isdigit()):
            if glued := _glued(left, word, gap):
                further.append((place - 1, glued))
            elif gap in HYPHENS and (left + word).isalpha():
                further.append((place - 1, term_of(left + word, language)))
        if left == "?" or (gap != " " and SENTENCE_BREAK.search(gap + "x")):
            sentence += 1
            offset += LINE_GAP if "\n" in gap else SENTENCE_GAP
        offset, left = offset + 1, word
        sentences.append(sentence)
        offsets.append(offset)
    for place, term in further:
        if place not in at.setdefault(term, []):
            at[term].append(place)
    found: dict[str, list[Act]] = {}
    for act in acts(text.words, language):
        found.setdefault(act.name, []).append(act)
        at.setdefault(CONCEPT + act.name, []).append(act.first)
    if conditions := [one for one in hedges(text.words, language) if one.name == "condition"]:
        found["condition"] = conditions
    return MessageTerms(text, at, sentences, offsets, found)


def _value_terms(text: Text, language: str) -> Iterator[tuple[int, str]]:
    for amount in text.amounts:
        if amount.value or amount.kind != "date":
            yield amount.first, quantity_term(amount)
    for m in text.plain:
        if m.how in ("phrase", "taught"):
            yield m.first, cell_term(m.column, m.value)
            is_spelled = not m.value.isdigit() and not m.value.isupper()
        else:
            is_spelled = m.how == "exact" and not m.value.isalpha()
        # An identifier typed in pieces, or a learned phrase, says the words of its cell.
        for word in words(m.value) if is_spelled else ():
            if word not in text.words:
                yield m.first, term_of(word, language)


@dataclass(frozen=True)
class LogCounts:
    """How many of the logs' `messages` have each term.

    `style` has the mean of some features of an exchange, `reporting` the share of dialogs with a report, and
    `confirming` the share of reports that follow a yes.
    """

    messages: int = 0
    counts: Mapping[str, int] = field(default_factory=dict)
    style: Mapping[str, float] = field(default_factory=dict)
    reporting: float = 1.0
    confirming: float = 0.0

    def surprise(self, term: str) -> float:
        return self._surprises.get(term, self._surprises[""])

    def total_surprise(self, terms: Iterable[str]) -> float:
        return fsum(map(self._surprises.get, terms, repeat(self._surprises[""])))

    @cached_property
    def _surprises(self) -> dict[str, float]:
        """The empty term stands for those that were not counted."""
        return {
            term: clipped(log((self.messages + 20) / (count + 1)) - COMMON, 0.0, MOST_SURPRISE)
            for term, count in (*self.counts.items(), ("", 0))
        }


def count_terms(dialogs: Iterable[Sequence[MessageTerms]]) -> LogCounts:
    messages, counts, spread = 0, Counter[str](), Counter[str]()
    for dialog in dialogs:
        messages += len(dialog)
        for message in dialog:
            counts.update(message.at.keys())
        spread.update(set[str]().union(*(message.at for message in dialog)))
    return LogCounts(messages, {term: n for term, n in counts.items() if spread[term] >= LEAST_DIALOGS})


class TermReader:
    def __init__(self, language: str, cached: int) -> None:
        self._terms = lru_cache(cached)(lambda text: message_terms(text, language))

    def read(self, transcript: Transcript) -> list[MessageTerms]:
        return list(map(self._terms, transcript.texts))
