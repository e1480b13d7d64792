"""Tools made ready for decoding: each leaf of a schema is a slot, which the pointer fills."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import log, sqrt
from typing import Any, Literal

from engine.calls.records import CACHED, Key, Records
from engine.calls.terms import CONCEPT, Weighted, phrase_terms, quantity_term
from engine.calls.weights import Groups
from engine.turns.headers import Place
from kbs.acts import acts
from kbs.acts import names as act_names
from kbs.binding.layout import identifier, name_column
from kbs.cells import fold
from kbs.measures import MINOR, measure_of
from kbs.memo import cached_property
from kbs.quantities import whole_readings
from kbs.reading.units import CENT
from kbs.text import spaced, words
from kbs.tools import Binding, ParameterBinding, Tool

Sort = Literal["key", "enum", "flag", "date", "time", "number", "text", "prose"]
UNSET: tuple[Any, ...] = (None, "", [], {})
EXAMPLE = re.compile(r"""(?<!\w)['"`]([^'"`]{1,40})['"`](?!\w)""")
CLOCK = re.compile(r"\bHH:MM\b|\b\d\d?:\d\d\b", re.IGNORECASE)
DECIMALS = re.compile(r"\d+\.\d+")
PROSE = frozenset(CONCEPT + name for name in ("word:note", "word:reason"))
SAMPLED = 200  # cells that show a column's shapes
DESCRIBED = 0.4  # a word of a description, against one of a name
GLOSS = r"(?<![\w'])'?{}'?\s*[:=(]?\s*([^\W\d][^,;.()]{{1,30}})"


def canonical(value: Any) -> str:
    """An argument as it is compared: case, underscores, trailing zeros and a clock's padding do not count."""
    if not isinstance(value, str) and isinstance(value, Mapping):
        return json.dumps({k: canonical(v) for k, v in value.items() if v not in UNSET}, sort_keys=True)
    return json.dumps(sorted(map(canonical, value))) if isinstance(value, list) else _plainly(str(value))


@lru_cache(CACHED)
def _plainly(spelled: str) -> str:
    text = " ".join(spelled.replace("_", " ").casefold().split())
    if DECIMALS.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return "0" + text if text[1:2] == ":" and len(text) == len("0:00") else text


@lru_cache(CACHED)
def shape_of(text: str) -> str:
    """Runs of digits, capitals and other letters: "12 Elm St" is "9 a". A number alone keeps its length."""
    if text.isdigit():
        return "9" * len(text)
    if "@" in text:
        return "@"
    kinds = (
        "9" if w.isdigit() else "A" if w.isupper() else "a" if w.isalpha() else "x"
        for w in re.findall(r"\w+", text)
    )
    return re.sub(r"(.)(?: \1)+", r"\1", " ".join(kinds))


@dataclass(frozen=True, eq=False)
class Member:
    """A value that the schema offers, with the cell that it stands for and the terms that say it."""

    value: Any
    cell: str
    terms: Weighted
    words: Sequence[tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Slot:
    """`listed` is how much of the path leads to an array, or 0. A slot with a `leader` has one value for each
    of the leader's, as the fields of a list's objects have, or the second of two lists that pair up."""

    tool: str
    binding: ParameterBinding
    schema: Mapping[str, Any]
    required: bool
    sort: Sort
    place: Place | None
    members: tuple[Member, ...]
    named: frozenset[str]  # the terms of its name
    described: frozenset[str]
    shapes: frozenset[str]
    scale: int
    writes: bool
    sets: bool  # whether a write stores its value, which then need be in no row
    listed: int = 0
    leader: tuple[str, ...] | None = None
    telling: frozenset[str] = frozenset()  # the terms of its name that no other slot of the tool has
    constants: Mapping[str, Any] = field(default_factory=dict)  # values that labels often give it
    rivals: frozenset[str] = frozenset()  # those that tell the other slots
    may_omit: bool = False  # by the schema, though the pointer has to choose
    twins: tuple[tuple[str, ...], ...] = ()  # the paths of a start and an end, if it is one of them
    home: Place | None = None  # the first of the columns that hold its ids, if it takes any
    picks: Place | None = None  # the column of the tool's own table that holds its values

    @cached_property
    def path(self) -> tuple[str, ...]:
        return self.binding.path

    @cached_property
    def name(self) -> str:
        return f"{self.tool}\t{'.'.join(self.path)}"

    @cached_property
    def many(self) -> bool:
        return bool(self.listed) and self.leader is None

    @cached_property
    def groups(self) -> Groups:
        if self.many:
            return "item", self.name
        kind = "write" if self.writes else "read"
        optional = ["argument optional", f"argument optional {kind}"] * (not self.required)
        return "argument", f"argument {kind}", f"argument {self.sort}", *optional, self.name

    @cached_property
    def default(self) -> str | None:
        return None if self.schema.get("default") in UNSET else canonical(self.schema["default"])

    @cached_property
    def kin(self) -> str:
        """Slots that differ only in their tool have the same options, with the same features."""
        sets = [sorted(one) for one in (self.named, self.described, self.shapes, self.telling, self.rivals)]
        rest = [
            self.binding,
            self.required,
            self.sort,
            self.scale,
            self.writes,
            self.sets,
            self.many,
            self.listed,
            self.may_omit,
            self.twins,
        ]
        said = [(one.value, one.words) for one in self.members]
        schema = {key: value for key, value in self.schema.items() if key != "description" or not self.is_id}
        return repr([sets, rest, said, schema, self.constants])

    @cached_property
    def omitted(self) -> Any:
        """The value that a parameter which tells a write from a quote is taken to have when left out."""
        values = (
            one.value for one in self.members if (one.value == self.binding.commit) == self.binding.implied
        )
        return next(values, None) if self.binding.role == "commit" and self.may_omit else None

    @cached_property
    def is_id(self) -> bool:
        return self.sort == "key" or "id" in self.named

    @cached_property
    def is_person(self) -> bool:
        return self.sort == "text" and CONCEPT + "word:name" in self.named and (self.sets or not self.place)

    @cached_property
    def is_count(self) -> bool:
        return self.sort == "number" and self.means("word:quantity") and not self.is_money

    @cached_property
    def is_money(self) -> bool:
        return self.scale > 1 or self.means("word:price") or CONCEPT + "word:amount" in self.named

    def key(self, cell: str) -> Key | None:
        return (self.home, fold(cell)) if self.home else None

    def means(self, concept: str) -> bool:
        return CONCEPT + concept in self.named or CONCEPT + concept in self.described

    def given(self, arguments: Mapping[str, Any]) -> list[Any]:
        """Its values in a call. Where one of a list's objects lacks it, that value is ""."""
        found: list[Any] = [arguments]
        for depth, step in enumerate(self.path, 1):
            found = [one.get(step, "") if isinstance(one, Mapping) else "" for one in found]
            if depth == self.listed:
                found = [item for one in found for item in (one if isinstance(one, list) else [one])]
        return [] if all(value in UNSET[1:] for value in found) else found


@dataclass(frozen=True, eq=False)
class Signature:
    """A tool with its slots, in the order in which they are filled. `terms` tell it from the other tools."""

    tool: Tool
    binding: Binding
    slots: tuple[Slot, ...]
    terms: Weighted
    verbs: frozenset[str]
    qualifiers: frozenset[str]  # the words of its name that are no verb, such as a status that it needs
    optional: int  # how many of its slots are

    @cached_property
    def name(self) -> str:
        return self.tool.name

    @cached_property
    def writes(self) -> bool:
        return self.binding.kind == "write"

    @cached_property
    def follows(self) -> bool:
        """Whether another call can bring it about, by giving its id or by needing one that it gives."""
        return not self.writes and any(slot.place for slot in self.slots)

    def arguments(self, values: Iterable[tuple[Slot, Any]]) -> dict[str, Any]:
        """The `values` are in the slots' order."""
        found: dict[str, Any] = {}
        last, index = None, 0
        for slot, value in values:
            last, index = slot, index + 1 if slot is last else 0
            if value != "" or (slot.required and not slot.listed and slot.omitted is None):
                _put(found, slot.path, slot.listed, index, value)
        order = self.tool.parameters.get("properties", ())
        return {name: found[name] for name in order if name in found} if len(found) > 1 else found

    def compared(self, arguments: Mapping[str, Any], loose: Sequence[str] = ()) -> dict[str, str]:
        properties = self.tool.parameters.get("properties", {})
        defaults = {name: one.get("default") for name, one in properties.items() if isinstance(one, Mapping)}
        given = defaults | {name: value for name, value in arguments.items() if value not in UNSET}
        return {name: canonical(v) for name, v in given.items() if v not in UNSET and name not in loose}


def _put(into: dict[str, Any], path: tuple[str, ...], listed: int, index: int, value: Any) -> None:
    step, rest = path[0], path[1:]
    if listed == 1:
        items = into.setdefault(step, [])
        items += [{} if rest else None for _ in range(index + 1 - len(items))]
        if rest:
            _put(items[index], rest, 0, 0, value)
        else:
            items[index] = value
    elif rest:
        _put(into.setdefault(step, {}), rest, listed - 1, index, value)
    else:
        into[step] = value


def signatures(
    tools: Sequence[Tool], records: Records, constants: Mapping[str, Sequence[Any]]
) -> list[Signature]:
    def terms(text: str) -> set[str]:
        return {term for word in phrase_terms(text, records.language) for term in word}

    named = [terms(tool.name) for tool in tools]
    leading = [terms(re.split(r"[.!?]\s", tool.description)[0]) for tool in tools]
    found = []
    for tool, name, lead in zip(tools, named, leading, strict=True):
        rivals = [n | d for other, n, d in zip(tools, named, leading, strict=True) if other.kind == tool.kind]
        shared = Counter(term for rival in rivals for term in rival)
        weighted = {
            term: (1 if term in name else DESCRIBED)
            * log(1 + len(rivals) / shared[term])
            * min(1.0, sqrt(records.counts.surprise(term) + (term in name)))
            for term in sorted(name | lead)
        }
        verbs = _verbs(tool.name, records.language) or _verbs(tool.description, records.language)
        said = phrase_terms(tool.name, records.language)
        qualifiers = frozenset(
            word[0] for word in said if not {term[1:] for term in word[1:]} & act_names("verbs")
        )
        binding = tool.binding or Binding("read")
        slots = _ordered(_twinned(list(_slots(tool, binding, records))), binding, records)
        slots = tuple(
            replace(s, constants={canonical(v): v for v in constants.get(s.name, ())}) for s in slots
        )
        optional = sum(not slot.required for slot in slots)
        found.append(Signature(tool, binding, slots, weighted, verbs, qualifiers, optional))
    return found


def _verbs(text: str, language: str) -> frozenset[str]:
    """The first verb. To create a booking is to book, so a verb of adding takes in the next one."""
    found = [act for act in acts(words(spaced(text)), language) if act.name in act_names("verbs")]
    first = {act.name for act in found if act.first == found[0].first}
    return frozenset(first.union(act.name for act in found[:3] if "add" in first))


def _plain(schema: Any) -> Mapping[str, Any]:
    """Of a choice of schemas, the first that is no null."""
    if not isinstance(schema, Mapping):
        return {}
    ways = [
        one
        for one in (*schema.get("anyOf", ()), *schema.get("oneOf", ()))
        if _plain(one).get("type") != "null"
    ]
    found = {**schema, **_plain(ways[0])} if ways else schema
    if isinstance(found.get("type"), list):
        return {**found, "type": next((one for one in found["type"] if one != "null"), "string")}
    return found


def _leaves(
    schema: Mapping[str, Any], path: tuple[str, ...], required: bool, listed: int
) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any], bool, int, bool]]:
    """Each leaf's path and schema, whether it is required, where its array is, and whether that is
    required.
    """
    for name, given in schema.get("properties", {}).items():
        leaf, here = _plain(given), (*path, name)
        needed, at = name in schema.get("required", ()), listed
        whole = required and needed if not listed else required
        if leaf.get("type") == "array" and not listed:
            leaf, at = {"description": leaf.get("description", ""), **_plain(leaf.get("items"))}, len(here)
        if leaf.get("properties") and at in (0, len(here)):
            yield from _leaves(leaf, here, whole, at)
        else:
            yield here, leaf, needed if listed else whole, at, whole


def _slots(tool: Tool, binding: Binding, records: Records) -> Iterator[tuple[Slot, bool]]:
    bound = {one.path: one for one in binding.parameters}
    for path, schema, required, listed, whole in _leaves(tool.parameters, (), True, 0):
        one = bound.get(path, ParameterBinding(path))
        fits = one.role == "column" and one.column in records.kb.profiles.get(one.table or "", ())
        place = (str(one.table), str(one.column)) if fits else None
        alike, description = records.alike(place) if place else (), str(schema.get("description", ""))
        named, described = (
            frozenset(term for word in phrase_terms(text, records.language) for term in word)
            for text in (path[-1], re.split(r"[.!?]\s", description)[0])
        )
        examples = EXAMPLE.findall(description)
        if place:
            cells = records.kb.index(*place).values
            examples += cells[:: 1 + len(cells) // SAMPLED]
        shapes = Counter(shape_of(example) for example in examples if example)
        slot = Slot(
            tool.name,
            one,
            schema,
            required,
            sort := _sort(one, schema, place, named, described, records),
            place,
            tuple(_members(one, schema, f"{description} {tool.description}", records)),
            named,
            frozenset(term for term in described if records.counts.surprise(term) > 1 or term[0] == CONCEPT),
            frozenset(shapes),
            MINOR if measure_of(path[-1], ()).unit == CENT else records.kb.scale(*place) if place else 1,
            binding.kind == "write",
            binding.kind == "write"
            and place is not None
            and place[0] == binding.table
            and len(alike) == 1
            and not (binding.effect == "creates" and _is_on_offer(place[0], binding, records))
            and not (
                required and records.is_key(place) and not _is_identified_otherwise(place, binding, records)
            ),
            listed,
            may_omit=not whole,
            home=alike[0] if sort == "key" else None,
            picks=next((p for p in (place, *alike) if p and p[0] == binding.table), None),
        )
        yield slot, whole or one.role == "commit"


def _is_identified_otherwise(place: Place, binding: Binding, records: Records) -> bool:
    """Whether another parameter is the row's id, as beside a new phone number."""
    own = place[0], identifier(records.kb, place[0]) or ""
    return own != place and any((one.table, one.column) in records.alike(own) for one in binding.parameters)


def _is_on_offer(table: str, binding: Binding, records: Records) -> bool:
    """Whether a booking picks one of the table's rows by name, and adds none."""
    name = name_column(records.kb, table)
    named = any((one.table, one.column) == (table, name) for one in binding.parameters)
    return named and not records.parents[table] and records.people != table


def _sort(
    one: ParameterBinding,
    schema: Mapping[str, Any],
    place: Place | None,
    named: frozenset[str],
    described: frozenset[str],
    records: Records,
) -> Sort:
    kind = records.cells.kind(*place) if place else ""
    members = {str(member).lower() for member in schema.get("enum", ())}
    description, form = str(schema.get("description", "")), schema.get("format", "")
    if schema.get("type") == "boolean" or members in ({"true", "false"}, {"yes", "no"}):
        return "flag"
    if members:
        return "enum"
    if one.role == "text":
        return "prose"
    if place and records.is_key(place):
        return "key"
    if kind in ("date", "time", "number"):
        return kind  # type: ignore[return-value]
    if form in ("date", "date-time") or "YYYY" in description.upper():
        return "date"
    if schema.get("type") in ("integer", "number") or CONCEPT + "word:quantity" in named | (
        set() if place else described
    ):
        return "number"
    if not place and (form == "time" or CLOCK.search(description) or CONCEPT + "word:time" in named):
        return "time"
    if not place and CONCEPT + "word:date" in named:
        return "date"
    return "prose" if not place and named & PROSE else "text"


def _members(
    one: ParameterBinding, schema: Mapping[str, Any], about: str, records: Records
) -> Iterator[Member]:
    flags = (True, False) if schema.get("type") == "boolean" else ()
    for value in schema.get("enum", flags):
        spelled = str(value)
        cell = one.members.get(spelled, spelled)
        gloss = re.search(GLOSS.format(re.escape(spelled)), about) if spelled.isdigit() else None
        phrase = gloss[1] if gloss else spelled
        said, terms = phrase_terms(phrase, records.language), records.worded(phrase)
        if not gloss and spelled[:1].isdigit() and (read := whole_readings(spelled)):
            said = [(quantity_term(read[0]),)]
            terms = {said[0][0]: 1.0}
        yield Member(value, cell, terms, said)


def _twinned(found: list[tuple[Slot, bool]]) -> list[tuple[Slot, bool]]:
    """A write's two required days, or times, are a start and an end, in the schema's order."""

    def kind(slot: Slot) -> str | None:
        worded = [one for one in ("date", "time") if slot.sort == "enum" and slot.means(f"word:{one}")]
        return slot.sort if slot.sort in ("date", "time") else next(iter(worded), None)

    single = [slot for slot, whole in found if whole and slot.writes and not slot.listed]
    paths = {one: tuple(slot.path for slot in single if kind(slot) == one) for one in ("date", "time")}
    pairs = {path: both for both in paths.values() if len(both) == 2 for path in both}
    return [(replace(slot, twins=pairs.get(slot.path, ())), whole) for slot, whole in found]


def _ordered(found: list[tuple[Slot, bool]], binding: Binding, records: Records) -> tuple[Slot, ...]:
    """The record's key first, as the others are chosen to go with it. A follower comes after its leader."""

    def telling(slot: Slot) -> float:
        return records.cells.uniqueness(*slot.place) if slot.place else -1.0

    slots: list[Slot] = []
    names = Counter(term for slot, _ in found for term in slot.named)
    own = frozenset(term for term, count in names.items() if count == 1)
    own -= {"id"}
    found = [
        (replace(s, telling=s.named & own or s.named, rivals=own - (own if s.is_id else s.named)), whole)
        for s, whole in found
    ]
    for slot, whole in found:
        fellows = [
            other
            for other, _ in found
            if other.listed and other.path[: other.listed] == slot.path[: slot.listed]
        ]
        paired = [
            other
            for other, needed in found
            if other.listed == len(other.path) and slot.listed == len(slot.path) and needed and whole
            if other.place and slot.place and other.place in records.alike(slot.place)
        ]
        leader = (
            max(fellows, key=lambda one: (one.required, telling(one)))
            if len(fellows) > 1
            else next(iter(paired), slot)
        )
        slots.append(replace(slot, required=whole) if leader is slot else replace(slot, leader=leader.path))
    by_path = {slot.path: slot for slot in slots}

    def rank(slot: Slot) -> tuple[bool, ...]:
        own = slot.place is not None and any(table == binding.table for table, _ in records.alike(slot.place))
        return not slot.required, slot.sort != "key", slot.many, not own, slot.place is None

    leaders = sorted((slot for slot in slots if slot.leader is None), key=rank)
    return tuple(
        one
        for lead in leaders
        for one in (lead, *(s for s in slots if s.leader and by_path[s.leader] is lead))
    )
