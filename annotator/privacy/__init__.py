"""What may leave the project: which columns, and which stand-ins for people and secrets.

Exports and prompts work on the real values, and pass all that they write through a dialog's `Redaction`.
"""

import hashlib
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from annotator.privacy import credentials
from annotator.privacy.columns import Place, Sensitivity, about_people, classify, is_personal, named
from annotator.privacy.contacts import personal_data
from annotator.privacy.people import People
from annotator.privacy.redaction import MOST_CACHED, Redaction, unpacked
from annotator.privacy.standins import StandIns
from annotator.privacy.tokens import key
from annotator.privacy.usage import Usage
from annotator.privacy.vocabulary import header_topics
from annotator.readers.names import listing, names_column
from annotator.store import exclusions, teaching
from annotator.store.database import Connection
from annotator.store.dialogs import fingerprint
from annotator.store.tables import CACHED_VERSIONS
from annotator.values.records import Annotated
from annotator.values.views import Exposure
from kbs.binding import identifier
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.table import Table
from kbs.tools import Tool

__all__ = ["Policy", "Privacy", "Redaction", "without_secrets"]

MOST_CATEGORIES = 50
REASONS = {"secret": "secret", "internal": "for staff alone"}
SPEECH = frozenset({"role", "content"})  # all that most messages have
LISTINGS = ("enum", "const", "examples", "default", "description")  # of a schema, which may quote cells
CODE = re.compile(r"\S*\d\d\S*")  # is said as it is written, if at all
UNUSED = "not seen in use"


@dataclass(frozen=True)
class Policy:
    """The columns that people overruled or excluded, and a `salt` for the stand-ins."""

    overruled: Mapping[Place, Exposure] = field(default_factory=dict)
    excluded: tuple[str, ...] = ()
    salt: str = ""

    @classmethod
    def of(cls, db: Connection) -> "Policy":
        return cls(teaching.exposures(db), exclusions.listed(db), fingerprint(db))


class Privacy:
    """With no `dialogs` to show what agents use, only what is secret or for staff alone is left out.

    Unless it is to `redact`, only secrets get stand-ins. `columns` names more that are personal. `public` is
    text that is the company's own, such as a system prompt with its phone number. `cleared` are the names of
    the columns that a person says are no secret.
    """

    def __init__(
        self,
        kb: KnowledgeBase,
        language: str = "en",
        policy: Policy | None = None,
        dialogs: Callable[[], Iterable[Annotated]] | None = None,
        *,
        redact: bool = True,
        columns: Iterable[str] = (),
        public: str = "",
    ) -> None:
        policy = policy or Policy()
        self._kb, self._language, self._overruled = kb, language, {**policy.overruled}
        self._dialogs, self._redact, self._public, self._salt = dialogs, redact, public, policy.salt
        self._columns = list(_chosen(columns, kb))
        self._version = lru_cache(CACHED_VERSIONS)(self._prepared)
        self._excluded = policy.excluded
        self.cleared = {column for (_, column), said in self._overruled.items() if said != "secret"}
        self.why_left_out = lru_cache(None)(self._why_left_out)
        self.fields = lru_cache(None)(self._fields)

    @cached_property
    def kinds(self) -> dict[Place, Sensitivity]:
        return classify(self._kb, self._overruled | self._chosen)

    @cached_property
    def _chosen(self) -> dict[Place, Exposure]:
        """To name a column for redaction is not to show one that would be left out."""
        kinds = classify(self._kb, self._overruled) if self._columns else {}
        return {place: "personal" for place in self._columns if kinds[place] == "public"}

    @cached_property
    def usage(self) -> Usage | None:
        if self._dialogs is None:
            return None
        usage = Usage(self._kb, self._language)
        for dialog in self._dialogs():
            usage.add(dialog)
        return usage

    def _why_left_out(self, table: str, column: str) -> str | None:
        place, usage = (table, column), self.usage
        if any(names_column(name, *place) for name in self._excluded):  # it was stored before that
            return "excluded"
        kind = self.kinds.get(place) or named(column)  # a past version may have more columns
        asked = usage is not None and place in usage.asked
        if kind == "secret" or (kind == "internal" and not asked):
            return REASONS[kind]
        if usage is None or asked or place in self._overruled or usage.is_told(*place):
            return None
        linked = (one for one in self._kb.links if place in (one[:2], one[2:]))
        joins = any({one.table, one.target or one.table} <= usage.tables for one in linked)
        is_key = kind == "public" and column in (self._kb.key(table), identifier(self._kb, table))
        return None if joins or is_key or self._may_be_retold(table, column) else UNUSED

    def _may_be_retold(self, table: str, column: str) -> bool:
        """A category that one of the desk's own tools returns. Agents tell those in words of their own."""
        bindings = (tool.binding for tool in self._kb.tools.values() if tool.binding and not tool.induced)
        if not any(table in (one.table, *one.linked) and table not in one.returns for one in bindings):
            return False
        if self.kinds.get((table, column)) != "public" or "note" in header_topics(column):
            return False
        profile = self._kb.profiles[table][column]
        if profile.kind not in ("text", "list") or profile.distinct > MOST_CATEGORIES:
            return False
        cells = self._kb.values(table, column)
        recur = 2 * profile.distinct <= len(self._kb.tables[table])
        if table in self._owned and (not recur or any(" " in cell for cell in cells)):  # remarks on someone?
            return False
        return not all(map(CODE.fullmatch, cells))

    def _fields(self, table: str) -> tuple[str, ...]:
        """The columns that a result of the table may hold."""
        return tuple(c for c in self._kb.profiles.get(table, ()) if not self.why_left_out(table, c))

    def row(self, table: str, row: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that may be shown, with their real values."""
        return {c: without_secrets(cell) for c, cell in row.items() if not self.why_left_out(table, c)}

    def uses(self, table: str) -> bool:
        """Whether any dialog looks the table up."""
        return self.usage is None or table in self.usage.tables

    def offers(self, table: str) -> bool:
        """Whether a chat may have a tool for it. Where nothing is looked up, any that is all public."""
        is_public = all(self.kinds[table, column] == "public" for column in self._kb.profiles[table])
        return self.uses(table) or (is_public and not (self.usage and self.usage.tables))

    def left_out(self) -> dict[str, str]:
        """Why each `table.column`, or whole table, is not shown."""
        found = {table: UNUSED for table in self._kb.tables if not self.uses(table)}
        reasons = {f"{t}.{c}": self.why_left_out(t, c) for t, c in self.kinds if self.uses(t)}
        return found | {name: reason for name, reason in reasons.items() if reason}

    def replaced(self) -> list[str]:
        """Each `table.column` whose values get stand-ins."""
        return (
            [f"{t}.{c}" for (t, c), kind in self.kinds.items() if is_personal(kind)] if self._redact else []
        )

    def categories(self, table: str, column: str) -> list[str]:
        """The column's values, if a schema or a prompt may list them or give one as an example."""
        if not self.is_listable(table, column):
            return []
        values = self._kb.values(table, column)
        return values if len(values) <= MOST_CATEGORIES else []

    def is_listable(self, table: str, column: str) -> bool:
        """Whether it holds categories: no person's values, no secrets and no remarks."""
        if self.kinds.get((table, column)) not in ("public", "internal") or self.why_left_out(table, column):
            return False
        profile = self._kb.profiles[table][column]
        if table in self._owned and (table, column) not in self._overruled:
            filled = len(self._kb.tables[table]) - profile.blank
            is_remark = "note" in header_topics(column) or profile.blank > filled
            if is_remark or profile.role != "search" or profile.kind not in ("text", "flag", "list"):
                return False
        shown = Redaction(*self._version(self._kb), personal=True)
        some = [*self._kb.values(table, column)[:MOST_CATEGORIES], *profile.examples]
        return bool(shown.value(some, table, column) == some)

    def tool(self, tool: Tool) -> Tool:
        """An induced one is made from the tables: it may list only categories, and invite no secret."""
        if not (tool.induced and tool.binding):
            return tool
        properties = dict(tool.parameters.get("properties", {}))
        needed, asked = tool.parameters.get("required", ()), self.usage.asked if self.usage else ()
        for one in tool.binding.parameters:
            name, place = one.path[0], (one.table or "", one.column or "")
            if all(place) and name in properties and not self.is_listable(*place):
                properties[name] = _unlisted(properties[name])
                if self.why_left_out(*place) not in (None, UNUSED) and not (name in needed or place in asked):
                    del properties[name]
        schema = {**tool.parameters, "properties": properties}
        return replace(tool, description=self.redaction().text(tool.description), parameters=schema)

    @cached_property
    def _owned(self) -> set[str]:
        return about_people(self._kb, self.kinds)

    def redaction(
        self,
        messages: Sequence[Mapping[str, Any]] = (),
        data: Iterable[tuple[str | None, Any]] = (),
        kb: KnowledgeBase | None = None,
    ) -> Redaction:
        """For one dialog. `data` has its keys, arguments and results, each with its table if it has one.

        `kb` is the version of the tables that the dialog saw.
        """
        redaction = Redaction(*self._version(kb or self._kb), personal=self._redact)
        redaction.read(messages, data)
        return redaction

    def tables(self) -> KnowledgeBase:
        """The used tables as a format may write them whole: with their shown columns, and stand-ins."""
        asked, shown = self.usage.asked if self.usage else (), []
        for name, table in self._kb.tables.items():
            columns = [c for c in table.columns if c in self.fields(name) or (name, c) in asked]
            if self.uses(name) and columns:
                redaction = self.redaction()
                cells = {
                    column: redaction.value(without_secrets(list(table.cells[column])), name, column)
                    for column in columns
                }
                shown.append(Table(name, cells))
        return KnowledgeBase(shown, roles=self._kb.overruled, kinds=self._kb.overruled_kinds)

    def _prepared(self, kb: KnowledgeBase) -> tuple[People, StandIns, dict[Place, Sensitivity]]:
        versions = [(self._kb, self.kinds)]
        if kb is not self._kb:
            versions.append((kb, classify(kb, self._overruled | self._chosen) | self.kinds))
        people = People(
            versions, self._language, {place for place, said in self._overruled.items() if said == "public"}
        )
        people.public.update(key(found.identity) for found in personal_data(self._public))
        stand_ins = StandIns(self._secret, self._language, people.known.words, people.known.values)
        return people, stand_ins, versions[-1][1]

    @cached_property
    def _secret(self) -> bytes:
        """Made of what an export does not hold, so that two exports of one project agree."""
        digest = hashlib.blake2b(self._salt.encode(), digest_size=32)
        for (table, column), kind in self.kinds.items():
            if kind != "public":
                digest.update("\0".join(self._kb.tables[table].cells[column]).encode(errors="replace"))
        return digest.digest()


def _chosen(given: Iterable[str], kb: KnowledgeBase) -> Iterator[Place]:
    every = [(table, column) for table, columns in kb.profiles.items() for column in columns]
    for name in given:
        if not (found := [place for place in every if names_column(name, *place)]):
            raise AnnotatorError(
                f"--redact-column {name}: no such column. Choose from {listing((c for _, c in every), 40)}."
            )
        yield from found


def _unlisted(schema: Any) -> Any:
    if isinstance(schema, Mapping):
        return {name: _unlisted(inner) for name, inner in schema.items() if name not in LISTINGS}
    return [_unlisted(inner) for inner in schema] if isinstance(schema, list) else schema


def without_secrets(value: Any, but: Container[str] = ()) -> Any:
    """A log's keys, or a result, without those at any depth that are secret by name or shape."""
    if isinstance(value, str):
        if (inner := unpacked(value)) is None:
            return value
        kept = without_secrets(inner, but)
        return value if kept == inner else json.dumps(kept, ensure_ascii=False)
    if isinstance(value, list):
        return [without_secrets(inner, but) for inner in value]
    if not isinstance(value, dict | Mapping):
        return value
    if value.keys() == SPEECH:
        return dict(value)
    speech = "content" if "role" in value else None
    return {
        name: inner if name == speech or type(inner) in (int, float) else without_secrets(inner, but)
        for name, inner in value.items()
        if name == speech or name in but or not _is_secret(name, inner)
    }


_is_credential = lru_cache(MOST_CACHED)(credentials.is_credential)  # cells recur


def _is_secret(name: str, value: Any) -> bool:
    if named(name) == "secret":
        return not (isinstance(value, bool) or value in (None, ""))
    return isinstance(value, str) and _is_credential(value)
