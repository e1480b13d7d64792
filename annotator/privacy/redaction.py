"""One dialog's stand-ins: the same in its messages, its keys, and the arguments and results of its calls."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from annotator.privacy import names
from annotator.privacy.columns import Place, Sensitivity, is_personal, named
from annotator.privacy.finding import Found, Scan, find
from annotator.privacy.people import Known, People, identity
from annotator.privacy.standins import StandIns
from annotator.privacy.tokens import cased_like, key, keys
from annotator.privacy.vocabulary import header_topics
from kbs.query import Condition, Query

NOTHING: frozenset[str] = frozenset()
MOST_CACHED = 100_000
LONGEST_KEYED = 200  # characters; a longer value is prose, whatever its key


class Redaction:
    """Made by `Privacy.redaction`. `originals` has what each stand-in replaced, and is never exported."""

    def __init__(
        self, people: People, stand_ins: StandIns, kinds: Mapping[Place, Sensitivity], personal: bool
    ) -> None:
        self._people, self._stand_ins, self._kinds, self._personal = people, stand_ins, kinds, personal
        self.held = Known()
        self._words: set[str] = set()  # of all that is held
        self._holdings: set[tuple[Sensitivity, str, str]] = set()
        self._texts: dict[str, str] = {}
        self.originals: dict[str, str] = {}

    def read(self, messages: Sequence[Mapping[str, Any]], data: Iterable[tuple[str | None, Any]]) -> None:
        """Learn who the dialog is about. A value that is personal in one place is then so in all."""
        others = [{k: v for k, v in message.items() if k not in ("role", "content")} for message in messages]
        public = defaultdict[str, set[str]](set)
        for (holder, column), its in self._kinds.items():
            if its == "public":
                public[holder].add(column)
        for table, some in [*data, (None, others)]:
            for header, value in _leaves(some, "", public[table or ""]):
                if kind := self._kind(header, value, table):
                    self._hold(kind, value, header)
        for message in messages:
            if (
                isinstance(speaker := message.get("name"), str)
                and message["role"] == "user"
                and self._personal
            ):
                self._hold("name" if names.could_be_name(speaker) else "handle", speaker)
        asked, answered = NOTHING, False
        for message in messages:
            text, by_customer = message["content"] or "", message["role"] == "user"
            scan = Scan(text, self._people, self.held, asked if by_customer else None)
            if not (finds := list(find(scan, self._personal))):
                self._texts[text] = text
            for found in finds:
                if not found.like:
                    self._hold(found.kind, text[found.start : found.end])
            if not by_customer:  # either side may write several messages in a row
                asked = scan.topics | (NOTHING if answered else asked)
            answered = by_customer

    def text(self, text: str) -> str:
        if text not in self._texts:
            pieces, done = [], 0
            for found in find(Scan(text, self._people, self.held), self._personal):
                pieces += [text[done : found.start], self._stand_in(found, text[found.start : found.end])]
                done = found.end
            self._texts[text] = "".join(pieces) + text[done:]
        return self._texts[text]

    def messages(self, messages: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return [
            {
                **(message if len(message) == 2 else self.value({**message, "content": None})),
                "role": message["role"],
                "content": message["content"] and self.text(message["content"]),
            }
            for message in messages
        ]

    def value(self, value: Any, table: str | None = None, header: str = "") -> Any:
        """Any JSON-like value, in its own shape and types. `table` is the one whose columns its keys are."""
        if isinstance(value, str):
            seen = (
                self._people.plain_cells.get(value)
                if self._kinds.get((table or "", header)) == "public"
                else None
            )
            if seen is not None and seen.isdisjoint(self._words):  # as most cells are
                return value
        elif value is None or (
            type(value) in (int, float) and self._kinds.get((table or "", header)) == "public"
        ):
            return value
        elif isinstance(value, Mapping):
            return {self._key(name): self.value(inner, table, str(name)) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.value(inner, table, header) for inner in value)
        if (table, header) in self._people.declared:
            return value
        if (inner := unpacked(value)) is not None:
            new = self.value(inner, None, header)
            return value if new == inner else json.dumps(new, ensure_ascii=False)
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return value
        if kind := self._kind(header, str(value), table):
            new = self._stand_in(Found(0, 0, kind), str(value))
        elif isinstance(value, str) and not self._is_count(header, value):
            new = value if header and self._is_plain(value) else self.text(value)
        else:
            return value
        return new if isinstance(value, str) else type(value)(new) if re.fullmatch(r"-?[\d.]+", new) else new

    def query(self, query: Query) -> Query:
        used = query.used and (query.used[0], self.value(query.used[1], query.table, query.used[0]))
        conditions = frozenset(self.condition(query.table, one) for one in query.where)
        return query._replace(conditions=conditions, used=used)

    def condition(self, table: str, condition: Condition) -> Condition:
        new = self.value(condition.value, table, condition.column)
        return condition._replace(value=new if isinstance(new, str) else tuple(sorted(set(new))))

    def _key(self, name: Any) -> Any:
        """Records are often keyed by an id or an address."""
        return self.text(name) if isinstance(name, str) and re.search(r"[\d@ ]", name) else name

    def _is_plain(self, cell: str) -> bool:
        """Whether it has nothing personal in any dialog, nor a word of this one's people. Cells recur."""
        known = self._people.plain_cells
        if cell not in known:
            if any(find(Scan(cell, self._people, Known()), personal=True)):
                return False
            if len(known) >= MOST_CACHED:
                known.clear()
            known[cell] = frozenset(keys(cell))
        return known[cell].isdisjoint(self._words)

    def _is_count(self, header: str, value: str) -> bool:
        """A price or a year is not someone's last four digits, though it may be equal to them."""
        return (
            value.isdecimal()
            and len(value) <= 6
            and bool(header)
            and named(header) is None
            and value in self._people.public
        )

    def _kind(self, header: str, value: str, table: str | None) -> Sensitivity | None:
        """What the whole value is, by its key. With None, it is searched as any text is."""
        kind = self._kinds.get((table or "", header))
        if not header or kind == "public" or not key(value):
            return None
        if kind is None:
            kind = self._guessed(header, value)
        elif kind == "name" and key(value) in self._people.public and not self._is_listed("name", value):
            return None
        if kind == "secret" or (self._personal and is_personal(kind) and len(value) <= LONGEST_KEYED):
            return None if kind == "email" and "@" not in value else kind
        return None

    def _guessed(self, header: str, value: str) -> Sensitivity | None:
        """Under a key that may be any table's column, or none's."""
        kinds = {kind for (_, column), kind in self._kinds.items() if column == header}
        kind = named(header)
        if kinds == {"public"} and key(value) in self._people.public:
            return None
        for one in sorted(kinds - {"public", "internal"}):
            if self._is_listed(one, value) or key(value) not in self._people.public:
                return (
                    one
                    if "public" not in kinds
                    or kind
                    or self._is_listed(one, value)
                    or names.is_full_name(value)
                    else None
                )
        if (
            kind is None
            and header_topics(header) & {"person", "name"}
            and "business" not in header_topics(header)
        ):
            kind = "name" if names.is_full_name(value) else None
        if kind in ("phone", "postcode", "digits", "birth") and not re.search(r"\d", value):
            return None
        return (
            kind
            if kind == "secret"
            or (kind and self._is_listed(kind, value))
            or key(value) not in self._people.public
            else None
        )

    def _is_listed(self, kind: Sensitivity, value: str) -> bool:
        known = self._people.known
        if kind == "name":
            return all(key(part) in known.words for part in names.parts(value))
        found = identity(kind, value, self._people.language)
        # A postcode that a shop has too is a person's only in a dialog about that person.
        return found in self.held.values or (
            found in known.values and (kind == "birth" or found not in self._people.public)
        )

    def _hold(self, kind: Sensitivity, value: str, header: str = "") -> None:
        if (kind, value, header) in self._holdings:
            return
        self._holdings.add((kind, value, header))
        self._texts.clear()  # what was read before may say this
        language = self._people.language
        self._words.update(keys(value))
        self.held.typed.add(key(value))
        for one, cell, column in self._people.beside(self.held.add(kind, value, language, header)):
            if self._personal or one == "secret":
                self.held.add(one, cell, language, column)
                self.held.typed.add(key(cell))
                self._words.update(keys(cell))

    def _stand_in(self, found: Found, typed: str) -> str:
        if found.like:  # with the ending or the slip that it had
            new = self._stand_ins.of("name", found.like)
            ending = typed[len(found.like) :] or typed[-1]
            return cased_like(typed, new + ending)
        new = self._stand_ins.of(found.kind, typed)
        self.originals.setdefault(new, typed)
        return new


def unpacked(value: Any) -> Any:
    """The object or array that a cell or a recorded result holds as text, if it does."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return None


def _leaves(value: Any, header: str, but: Container[str]) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            if isinstance(inner, str) and not inner.startswith(("{", "[")):
                if name not in but:
                    yield str(name), inner
            elif type(inner) not in (int, float) or name not in but:
                yield from _leaves(inner, str(name), but)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _leaves(inner, header, but)
    elif (inner := unpacked(value)) is not None:
        yield from _leaves(inner, header, but)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield header, str(value)
