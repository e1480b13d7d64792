"""The values that a slot could take in one dialog, each with where it is said and the near rows that hold
it.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import starmap
from math import inf
from typing import Any, NamedTuple

from engine.calls.analysis import AnalysedDialog, per_dialog
from engine.calls.records import CACHED, SMALL_ID, Key, Row
from engine.calls.slots import Member, Slot, canonical
from engine.calls.spans import Occurrence, spans
from engine.calls.terms import CLOCK, CONCEPT, DAYS, MessageTerms
from engine.turns.headers import Place
from engine.turns.text import WHOLE
from kbs.binding import typed
from kbs.cells import ORDERED
from kbs.languages import stop_words
from kbs.quantities import Quantity
from kbs.spelling import decimal, spell

NEVER = 10**6
QUALITIES = {"fuzzy": 0.6, "partial": 0.4, "initials": 0.3, "shape": 1.0}
BY_CONCEPT = 0.8  # of a word's worth, where another of its meaning is said
LONGEST_PROSE = 200  # characters
TWELVE_HOURS = re.compile(r"\d ?[AP]M\b")
CORRECTED_WITHIN = 4  # tokens
YEAR = re.compile(r"\b20\d\d\b")


@dataclass(eq=False, slots=True)
class Option:
    """`value` is as the call has it, `cell` as the table spells it, and `text` as it is compared."""

    value: Any
    text: str
    cell: str = ""
    origin: str = "said"
    key: Key | None = None
    occurrences: list[Occurrence] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    since: int = NEVER  # the message from which it is an option
    heard: int = NEVER  # the first with any of its words, or -1 if it needs none
    first_said: int = NEVER  # the first that says it plainly
    tied: bool = False  # whether a row of its is linked to the customer
    logged: str | None = None
    in_table: bool = False
    member: Member | None = None
    corrected: frozenset[Occurrence] = frozenset()  # those that the customer takes back for another value
    is_value: bool = True

    def commits(self, slot: Slot) -> bool:
        """Whether, as a write's argument, it carries the write out."""
        return bool((slot.omitted if self.origin == "omitted" else self.value) == slot.binding.commit)


NOTHING = Option("", "", origin="nothing", since=0, is_value=False)
OPEN = Option(None, "\0", origin="open", since=0, is_value=False)


class Plainness(NamedTuple):
    """What it takes to say a value: more than this `quality` of its words, or `nats` of its row's terms."""

    quality: float
    nats: float


TOLD, PLACED, SPELLED_OUT = Plainness(0.3, 2.0), Plainness(0.5, 1.2), Plainness(0.9, inf)


def places_in(
    dialog: AnalysedDialog, option: Option, messages: Collection[int], least: Plainness
) -> list[tuple[int, int, int]]:
    """Each message and run of its tokens that says a value or, failing that, names the row that it is the id
    of."""
    found, said = [], set()
    for at, first, last, quality, _, _ in option.occurrences:
        if at in messages and quality > least.quality:
            found.append((at, first, last))
            said.add(at)
    for row in option.rows[:2] if option.key and least.nats < inf else ():
        for at, matches in dialog.matches(row[0]).items():
            if at in messages and at not in said and row in matches and matches[row].score > least.nats:
                found.append((at, *matches[row][1:]))
    return found


def find_options(dialog: AnalysedDialog, slot: Slot) -> list[Option]:
    finder = _Finder(dialog, slot)
    for member in slot.members:
        finder.member(member)
    if slot.place:
        finder.cells()
    if slot.sort in ORDERED:
        finder.quantities()
    elif slot.sort == "prose":
        finder.prose()
    elif slot.sort in ("text", "key"):
        for cell, occurrence in spans(dialog, slot):
            finder.say(finder.option(cell), occurrence)
    for name, value in dialog.transcript.dialog.keys:
        if canonical(name) == canonical(slot.path[-1]):
            finder.option(value)
    if slot.required and slot.is_count:
        finder.option("1").origin = "one"
    for value in slot.constants.values():
        text, key = canonical(value), slot.key(str(value))
        finder.found.setdefault(text, Option(value, text, str(value), "constant", key)).value = value
    omission = [] if slot.omitted is None else [Option("", "", origin="omitted", since=0)]
    return finder.finished() + omission


@per_dialog
def _holders(dialog: AnalysedDialog, place: Place) -> dict[str, list[Row]]:
    """The near rows of a column's table, by their values."""
    found: dict[str, list[Row]] = {}
    for number in dialog.near_rows[place[0]]:
        for value in dialog.records.cells.values(*place, number):
            found.setdefault(value, []).append((place[0], number))
    return found


@lru_cache(CACHED)
def _typed(cell: str, slot: Slot) -> tuple[Any, str, Key | None]:
    value = typed(cell, slot.schema)
    return value, canonical(value), slot.key(cell)


class _Finder:
    def __init__(self, dialog: AnalysedDialog, slot: Slot) -> None:
        self.dialog, self.slot, self.records = dialog, slot, dialog.records
        self.found: dict[str, Option] = {}
        self._by_cell: dict[str, Option] = {}

    def option(self, cell: str, origin: str = "said") -> Option:
        option = self._by_cell.get(cell)
        if option is None:
            value, text, key = _typed(cell, self.slot)
            option = self._by_cell[cell] = self.found.setdefault(text, Option(value, text, cell, origin, key))
        return option

    def say(self, option: Option, occurrence: Occurrence) -> None:
        at, first, last = occurrence[:3]
        for place, other in enumerate(option.occurrences):
            if other.message == at and other.first < last and first < other.last:
                if occurrence.quality > other.quality:
                    option.occurrences[place] = occurrence
                return
        option.occurrences.append(occurrence)

    def member(self, member: Member) -> None:
        option = Option(member.value, canonical(member.value), member.cell, "member", since=0, member=member)
        self.found[option.text] = self._by_cell[member.cell] = option
        is_flag = self.slot.sort == "flag"
        terms = self.slot.telling if is_flag else frozenset().union(*member.words)
        if self.dialog.first_term.keys().isdisjoint(terms):
            return
        for at, message in enumerate(self.dialog.messages):
            if message.at.keys().isdisjoint(terms):
                continue
            said = self._flag(member, message) if is_flag else _said(member, message)
            for first, last, quality in said:
                if member.words and member.words[0][0].startswith(CLOCK) and self._counts(at, first):
                    quality = QUALITIES["partial"]
                self.say(option, Occurrence(at, first, last, quality))

    def _counts(self, at: int, place: int) -> bool:
        """Whether a number that could be an hour counts something: "10 guests", or "4" to "How many?"."""
        dialog, text = self.dialog, self.dialog.transcript.texts[at]
        if not any((a.first, a.last, a.kind) == (place, place + 1, "number") for a in text.amounts):
            return False
        question = dialog.questions[at + 1] if dialog.by_customer[at] else ()
        if question and len(text.words) == 1:
            return "word:quantity" in dialog.messages[question[-1]].acts
        return any(
            one.gap == " " and one.text.isalpha() and one.text not in stop_words(self.records.language)
            for one in text.tokens[place + 1 : place + 2]
            if not any(a.first == place + 1 for a in text.amounts)
        )

    def _flag(self, member: Member, message: MessageTerms) -> Iterator[tuple[int, int, float]]:
        """A flag is said by its name, and is false where a no stands beside that."""
        words = [term for term in self.slot.named if term[0] != CONCEPT and term in self.slot.telling]
        for place in sorted({place for term in words for place in message.at.get(term, ())}):
            if message.is_negated(place, after=True) != (canonical(member.value) in ("true", "yes")):
                yield place, place + 1, 1.0

    def cells(self) -> None:
        dialog, slot = self.dialog, self.slot
        assert slot.place
        closed, is_day = bool(slot.members), slot.sort == "date"
        for place in self.records.alike(slot.place):
            for at, m in dialog.mentions.get(place, ()) if slot.sort not in ("flag", "number") else ():
                if (closed and m.value not in self._by_cell) or (
                    m.how == "shape" and not self._is_new(at, m.last, place)
                ):
                    continue
                quality = 1.0 if m.how in WHOLE else QUALITIES.get(m.how, 0.5)
                if slot.sort == "key" and m.value.isdigit() and len(m.value) < SMALL_ID:
                    named, home = dialog.tables_named(at, m.first), self.records.home(place)
                    is_introduced = home in named or self._is_introduced(at, m.first)
                    if (named and home not in named) or (not is_introduced and len(m.value) < SMALL_ID - 1):
                        continue
                    quality = quality if is_introduced else QUALITIES["fuzzy"]
                if (
                    m.value.isupper()
                    and len(m.value) <= 3
                    and not dialog.transcript.texts[at].typed(m).isupper()
                ):
                    quality = QUALITIES["initials"]
                spaceless = m.how == "shape" and not any(
                    " " in cell for cell in self.records.kb.profiles[place[0]][place[1]].examples
                )
                self.say(
                    self.option(self._argument(m.value.replace(" ", "") if spaceless else m.value)),
                    Occurrence(at, m.first, m.last, quality, m.rank),
                )
            for value, rows in _holders(dialog, place).items():
                cell = self._member_cell(value) if closed else self._argument(value) if is_day else value
                if cell is not None:
                    self.option(cell, "row").rows += rows
        for link in self.records.logged:
            logged = dialog.transcript.dialog.key(link.key)
            if logged and (link.table, link.column) in self.records.alike(slot.place) and not closed:
                self.option(self.records.cells.spelling(link.table, link.column, logged))

    def _is_introduced(self, at: int, place: int) -> bool:
        """A small number is an id only after a word of the slot's name, or a number sign."""
        message = self.dialog.messages[at]
        terms = self.slot.named | self.slot.described
        named = (p for term in terms for p in message.at.get(term, ()))
        return "#" in message.text.tokens[place].gap or any(0 < place - p <= 2 for p in named)

    def _member_cell(self, value: str) -> str | None:
        same = self._by_cell.get(value) or self.found.get(_typed(value, self.slot)[1])
        return same.cell if same else None

    def _argument(self, cell: str) -> str:
        """A day is asked for without a timestamp's time."""
        day = self.slot.sort == "date" and self.slot.schema.get("format") != "date-time"
        return cell[: len("2030-01-31")] if day and re.match(r"\d{4}-\d\d-\d\d[T ]", cell) else cell

    def _is_new(self, at: int, last: int, place: Place) -> bool:
        alike = self.records.alike(place)
        return not any(
            m.last == last and (m.table, m.column) in alike for m in self.dialog.transcript.texts[at].plain
        )

    def quantities(self) -> None:
        for at, text in enumerate(self.dialog.transcript.texts):
            if not text.amounts:
                continue
            ranks: dict[int, int] = {}
            keys = (
                m
                for m in (*text.plain, *text.codes)
                if len(m.value) > SMALL_ID and self.records.is_key((m.table, m.column))
            )
            coded = {at for m in keys for at in range(m.first, m.last)} if self.slot.sort == "number" else ()
            for amount in text.amounts:
                rank = ranks[amount.first] = ranks.get(amount.first, -1) + 1
                if (
                    amount.kind == self.slot.sort
                    and amount.first not in coded
                    and (cell := self._spelled(amount))
                ):
                    counts = amount.kind == "time" and self._counts(at, amount.first)
                    quality = QUALITIES["partial"] if counts else 1.0
                    said = Occurrence(at, amount.first, amount.last, quality, rank, amount.unit)
                    self.say(self.option(cell), said)

    def _spelled(self, amount: Quantity) -> str | None:
        slot = self.slot
        index = self.records.kb.index(*slot.place) if slot.place else None
        index = index if index and index.kind == slot.sort else None
        description = str(slot.schema.get("description", ""))
        if amount.kind == "number":
            value = round(amount.value * slot.scale, 6)
            fits = slot.schema.get("minimum", value) <= value <= slot.schema.get("maximum", value)
            return (
                decimal(value) if fits and (value % 1 == 0 or slot.schema.get("type") != "integer") else None
            )
        if amount.kind == "time":
            hour, minute = divmod(int(amount.value), 60)
            if index:
                return spell(index, amount.value)
            if TWELVE_HOURS.search(description):
                return f"{(hour - 1) % 12 + 1}:{minute:02} {'AP'[hour >= 12]}M"
            return f"{hour:02}:{minute:02}"
        year, rest = divmod(int(amount.value), DAYS)
        if (
            not year
            and not self.dialog.transcript.dialog.key("started")
            and (stated := YEAR.search(description))
        ):
            year = int(stated[0])
        try:
            day = date(year, *divmod(rest, 100))
        except ValueError:
            return None
        iso = not index or index.timed or slot.schema.get("format") or "YYYY-MM-DD" in description
        return day.isoformat() if iso or not index else spell(index, day.toordinal())

    def prose(self) -> None:
        for at, text in enumerate(self.dialog.transcript.texts):
            if self.dialog.by_customer[at] and text.tokens:
                self.say(
                    self.option(text.content[:LONGEST_PROSE], "prose"), Occurrence(at, 0, len(text.tokens))
                )

    def _is_corrected(self, one: Occurrence, option: Option) -> bool:
        """Whether another value follows before the agent answers, beside words such as "sorry, I meant"."""
        dialog = self.dialog
        if one.message not in dialog.correcting or self.slot.sort == "prose":
            return False
        for at in range(one.message, one.message + 1 + (dialog.by_customer[one.message + 1 :][:1] == [True])):
            marks = (act.first for act in dialog.messages[at].acts.get("correction", ()))
            places = [place for place in marks if (at, place) >= (one.message, one.last)]
            others = (o for other in self.found.values() if other is not option for o in other.occurrences)
            if places and any(
                o.message == at
                and (at, o.first) >= (one.message, one.last)
                and min(abs(o.first - place) for place in places) <= CORRECTED_WITHIN
                for o in others
            ):
                return True
        return False

    def finished(self) -> list[Option]:
        dialog, slot, found = self.dialog, self.slot, [one for one in self.found.values() if one.text]
        for option in found:
            option.logged = dialog.logged.get(option.cell.lower())
            if option.logged or option.origin == "one" or option.text in slot.constants:
                option.heard = -1
            if said := option.occurrences:
                said.sort()
                option.heard = min(option.heard, said[0].message)
                option.first_said = next((o.message for o in said if o.quality > QUALITIES["partial"]), NEVER)
                if dialog.correcting:
                    option.corrected = frozenset(one for one in said if self._is_corrected(one, option))
            since = option.since if option.since < option.heard else option.heard
            for row in option.rows:
                near = dialog.near[row]
                since, option.tied = near.since if near.since < since else since, option.tied or near.tied
            option.since, option.in_table = since, bool(option.rows)
            if slot.place and not option.rows:
                holding = (
                    (one[0], self.records.holding(one, option.cell)) for one in self.records.alike(slot.place)
                )
                option.in_table = any(starmap(dialog.scoped, holding))
        return found


def _said(member: Member, message: MessageTerms) -> Iterator[tuple[int, int, float]]:
    """The runs of tokens that say some of a member's words, with the share of it that they say."""
    hits = sorted(
        (place, n, BY_CONCEPT if term[0] == CONCEPT else 1.0)
        for n, word in enumerate(member.words)
        for term in word
        for place in message.at.get(term, ())
    )
    worths = [max(0.1, member.terms.get(word[0], 0.0)) for word in member.words]
    while hits:
        run = [hit for hit in hits if hit[0] <= hits[0][0] + len(worths)]
        said = {n: worths[n] * share for _, n, share in sorted(run, key=lambda hit: hit[2])}
        yield run[0][0], run[-1][0] + 1, (sum(said.values()) / sum(worths)) ** 1.5
        hits = hits[len(run) :]
