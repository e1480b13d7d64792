"""A dialog analysed once: its terms, and the rows that the talk singles out or that links lead to from
there.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from math import log
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from engine.calls.records import MOST_ROWS, SMALL_ID, Key, Records, Row
from engine.calls.terms import Match, MessageTerms
from engine.turns.headers import TABLE, Place
from engine.turns.reader import Transcript
from engine.turns.rowsets import Rowset
from kbs.cells import ORDERED, fold
from kbs.linking import Mention
from kbs.memo import cached_property

SMALL_TABLE = 60  # rows, all of which are near every dialog
MOST_SHARING = 300  # rows with a value, past which it singles none out
MOST_SEEDS = 8  # rows of a table that one message singles out
MOST_NEAR = 500
MOST_HOPS = 4
MOST_MATCHED = 20  # rows of a table in one message
ENOUGH = 2.0  # nats short of telling a table's rows apart
LOOKED_BACK = 4  # messages
FEW_WORDS = 2
NAMED_WITHIN = 2  # tokens
Holders = tuple[str, Rowset, float]
"""A column, the rows that have some value in it, and the nats of saying that."""
Asked = ParamSpec("Asked")
Answer = TypeVar("Answer")


class Near(NamedTuple):
    """From which message on a row is in reach. It is `tied` if it comes from a key or a person's details."""

    since: int
    hops: int
    tied: bool


class Talk:
    """Before each message, `requests` has the customer's last run of messages, and `questions` the agent's
    run before that."""

    def __init__(self, transcript: Transcript, messages: Sequence[MessageTerms]) -> None:
        self.transcript, self.messages, self.by_customer = transcript, messages, transcript.by_customer
        self.requests = requests = transcript.requests
        self.questions = [range(requests[one.start].stop, one.start) for one in requests]

    def agrees(self, turn: int) -> bool:
        """Whether the customer has just opened with a yes."""
        return any(self.messages[at].opens_with("yes") for at in self.requests[turn])

    def only_holds(self, at: int) -> bool:
        """Whether an agent's message is no more than "one moment", with the answer still to come."""
        message = self.messages[at]
        waits = "hold" in message.acts or len(message.text.words) <= FEW_WORDS
        return waits and not self.by_customer[at] and self.by_customer[at + 1 : at + 2] == [False]


class AnalysedDialog(Talk):
    """`first_term` has the message that first has each term, and `memo` what one decoding has worked out."""

    def __init__(self, transcript: Transcript, messages: Sequence[MessageTerms], records: Records) -> None:
        super().__init__(transcript, messages)
        self.records = records
        self.scope = transcript.dialog.id if records.scoping else ""
        self.scopes = {place[0]: records.holding(place, self.scope) for place in records.scoping.items()}
        self.logged = {fold(value): name for name, value in transcript.dialog.keys}
        self.first_term: dict[str, int] = {}
        for at in reversed(range(len(messages))):
            self.first_term.update(zip(messages[at].at, repeat(at)))
        self.mentions: dict[Place, list[tuple[int, Mention]]] = {}
        for at, text in enumerate(transcript.texts):
            for m in (*text.mentions, *text.codes):
                self.mentions.setdefault((m.table, m.column), []).append((at, m))
        self.near: dict[Row, Near] = {}
        self._find_rows()
        self.near_rows: dict[str, list[int]] = {table: [] for table in records.kb.tables}
        for table, number in sorted(self.near):
            self.near_rows[table].append(number)
        self.memo: dict[object, Any] = {}
        self._matches: dict[str, dict[int, dict[Row, Match]]] = {}

    def scoped(self, table: str, rows: Rowset) -> Rowset:
        return rows & self.scopes[table] if table in self.scopes else rows

    def read(self, table: str, rows: Rowset | None) -> Iterable[int]:
        """The rows of a result that the agent may have read. None stands for the whole table."""
        if rows is not None and len(rows) <= MOST_ROWS:
            return rows
        near = self.near_rows[table]
        return (near if rows is None else list(filter(rows.__contains__, near)))[: 2 * MOST_ROWS]

    def matches(self, table: str) -> Mapping[int, Mapping[Row, Match]]:
        """By message, the near rows that it says most of. A message that says none is left out."""
        if table in self._matches:
            return self._matches[table]
        postings: dict[str, list[tuple[int, float]]] = {}
        for number in self.near_rows[table]:
            naming = self.records.naming((table, number))
            for term in naming.keys() & self.first_term.keys():
                postings.setdefault(term, []).append((number, naming[term]))
        found = self._matches[table] = {}
        for at, message in enumerate(self.messages if postings else ()):
            if terms := postings.keys() & message.at.keys():
                found[at] = _best_rows(table, message, [(term, postings[term]) for term in sorted(terms)])
        return found

    @cached_property
    def correcting(self) -> frozenset[int]:
        """The customer's messages that have words of correction, or that such a message follows."""
        marked = [
            at for at, one in enumerate(self.messages) if "correction" in one.acts and self.by_customer[at]
        ]
        return frozenset(marked).union(at - 1 for at in marked if at and self.by_customer[at - 1])

    @cached_property
    def first_key(self) -> Mapping[Key, int]:
        found: dict[Key, int] = {}
        for place, mentions in self.mentions.items():
            for at, m in mentions if self.records.is_key(place) else ():
                if not self._is_any_number(at, m):
                    key = self.records.key(place, m.value)
                    found[key] = min(at, found.get(key, at))
        return found

    def tables_named(self, at: int, first: int) -> set[str]:
        """The tables whose name stands just before a token, as in "booking number 29"."""
        headers = self.transcript.texts[at].headers.items()
        return {
            table
            for (table, column), said in headers
            if column == TABLE and any(0 < first - one <= NAMED_WITHIN for one in said)
        }

    def _is_any_number(self, at: int, m: Mention) -> bool:
        """A short number is in most columns of ids. It is one only after the name of what it stands for."""
        is_short = len(m.value) < SMALL_ID and (m.value.isdigit() or m.how in ORDERED)
        return is_short and self.records.home((m.table, m.column)) not in self.tables_named(at, m.first)

    def _find_rows(self) -> None:
        records = self.records
        for link in records.logged:
            if value := self.transcript.dialog.key(link.key):
                own = self.scoped(link.table, records.holding((link.table, link.column), value))
                self._reach([(link.table, number) for number in own[:SMALL_TABLE]], 0)
        for at, text in enumerate(self.transcript.texts):
            for rows, tied in self._singled_out(at) if text.mentions else ():
                if tied:
                    self._reach(rows, at)
                for row in rows:
                    self.near.setdefault(row, Near(at, 0, False))
        for table, whole in records.kb.tables.items():
            seen = self.scopes[table] if table in self.scopes else range(len(whole))
            for number in seen if len(seen) <= SMALL_TABLE else ():
                self.near.setdefault((table, number), Near(0, MOST_HOPS, False))

    def _reach(self, rows: Sequence[Row], at: int) -> None:
        queue = dict.fromkeys(rows)
        for hops in range(MOST_HOPS + 1):
            reached = [row for row in queue if not (row in self.near and self.near[row].tied)]
            for row in reached:
                if len(self.near) >= MOST_NEAR:
                    return
                self.near[row] = Near(self.near[row].since if row in self.near else at, hops, True)
            onward = reached if hops < MOST_HOPS else ()
            queue = dict.fromkeys(other for row in onward for other in self.records.leads(row, self.scopes))

    def _singled_out(self, at: int) -> Iterator[tuple[list[Row], bool]]:
        """Rows that a message's values point to, with the last few messages' to tell them apart."""
        records, text = self.records, self.transcript.texts[at]
        tables: dict[str, dict[tuple[str, str], Mention]] = {}
        for m in text.mentions:
            if m.how != "piece" and ((m.first, m.last) not in text.inner or m.how == "exact"):
                tables.setdefault(m.table, {}).setdefault((m.column, m.value), m)
        for table, mentions in tables.items():
            size = len(self.scopes.get(table, records.kb.tables[table]))
            said: list[Holders] = []
            for (column, value), m in mentions.items():
                is_key = records.is_key((table, column))
                if is_key and self._is_any_number(at, m):
                    continue
                rows = self.scoped(table, records.holding((table, column), value))
                if is_key and len(rows) == 1 and m in text.plain:
                    yield [(table, rows[0])], True
                elif 0 < len(rows) <= (MOST_SEEDS if m.how == "number" else MOST_SHARING):
                    said.append((column, rows, log(size / len(rows))))
            if said:
                yield self._likeliest(table, at, said, log(size))

    def _likeliest(
        self, table: str, at: int, said: Sequence[Holders], needed: float
    ) -> tuple[list[Row], bool]:
        records, size = self.records, len(self.records.kb.tables[table])
        candidates = Rowset.union(*[rows for _, rows, _ in said])
        earlier: list[Holders] = [
            (m.column, shared, log(size / len(rows)))
            for text in self.transcript.texts[max(0, at - LOOKED_BACK) : at]
            for m in text.plain
            if m.table == table and m.how not in ("piece", "number")
            if (shared := (rows := records.holding((table, m.column), m.value)) & candidates)
        ]
        if sum([worth for _, _, worth in (*said, *earlier)]) <= needed - ENOUGH:
            return [], False
        worths: dict[str, dict[int, float]] = {column: {} for column, _, _ in said}
        for column, rows, worth in (*reversed(earlier), *said):
            worths.setdefault(column, {}).update(zip(rows.to_array(), repeat(worth)))
        totals = dict.fromkeys(chain.from_iterable([rows.to_array() for _, rows, _ in said]), 0.0)
        for holders in worths.values():
            for number, worth in holders.items():
                totals[number] += worth
        best = sorted(totals, key=totals.__getitem__, reverse=True)[:MOST_SEEDS]
        best = [number for number in best if totals[number] > needed - ENOUGH]
        alone = len(best) == 1 or (len(best) > 1 and totals[best[0]] > totals[best[1]] + 1)
        if alone and self.by_customer[at] and totals[best[0]] >= needed - 1e-9:
            columns = sum(best[0] in holders for holders in worths.values())
            return [(table, best[0])], columns > 1 or not records.parents[table]
        return [(table, number) for number in best], False


def _best_rows(
    table: str, message: MessageTerms, postings: Iterable[tuple[str, Sequence[tuple[int, float]]]]
) -> dict[Row, Match]:
    said: dict[int, dict[str, float]] = defaultdict(dict)
    for term, holders in postings:
        for number, worth in holders:
            said[number][term] = worth
    found, last = {}, None
    for number in sorted(said, key=lambda number: -sum(said[number].values()))[:MOST_MATCHED]:
        if said[number] != last:  # many rows have the same few words
            match = message.match(last := said[number])
        found[table, number] = match
    return found


def per_dialog(
    function: Callable[Concatenate[AnalysedDialog, Asked], Answer],
) -> Callable[Concatenate[AnalysedDialog, Asked], Answer]:
    """Its answers, none of which is None, are kept in the dialog's memo."""

    def ask(dialog: AnalysedDialog, /, *asked: Any) -> Any:
        found = dialog.memo.get((function, asked))
        if found is None:
            found = dialog.memo[function, asked] = function(dialog, *asked)  # type: ignore[call-arg]
        return found

    return ask  # type: ignore[return-value]
