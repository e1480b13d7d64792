"""A tool's JSON Schema as its leaves, and text as the values that they take."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Any

from kbs.binding.words import named_operator
from kbs.cells import fold, magnitude
from kbs.profile import NO, YES, is_yes
from kbs.query import Op

Schema = Mapping[str, Any]
Path = tuple[str, ...]


@dataclass(frozen=True)
class Leaf:
    """A parameter that takes plain values. `schema` is that of one value, with the parameter's description.

    It takes `many` if it is an array. `operators` names the members of an object that it takes in place of a
    value, such as {"at_least": 2}; if it is not `plain`, it takes nothing else.
    """

    path: Path
    schema: Schema
    required: bool
    many: bool
    operators: Mapping[Op, str]
    plain: bool = True

    def __hash__(self) -> int:
        return hash(self.path)

    @property
    def name(self) -> str:
        return self.path[-1]

    @cached_property
    def description(self) -> str:
        return str(self.schema.get("description") or self.schema.get("title") or "")

    @cached_property
    def type(self) -> str:
        return type_of(self.schema)

    @cached_property
    def members(self) -> tuple[Any, ...]:
        return members_of(self.schema)


def branches(schema: Any) -> list[Schema]:
    """The schema's alternatives but null, each with what they share."""
    if not isinstance(schema, Mapping):
        return [{}]
    shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "allOf")}
    for part in schema.get("allOf", ()):
        shared = _merged(branches(part)[0], shared)
    given = [one for part in (*schema.get("anyOf", ()), *schema.get("oneOf", ())) for one in branches(part)]
    if given and all("const" in one for one in given):
        return [{**shared, "enum": [one["const"] for one in given]}]
    return [_merged(one, shared) for one in given if one.get("type") != "null"] or [shared]


def _merged(one: Schema, other: Schema) -> dict[str, Any]:
    merged = {**one, **other}
    if "properties" in one and "properties" in other:
        merged["properties"] = {**one["properties"], **other["properties"]}
    if "required" in one and "required" in other:
        merged["required"] = [*one["required"], *other["required"]]
    return merged


def is_nullable(schema: Any) -> bool:
    """A strict tool requires every parameter, and marks the optional ones so."""
    if not isinstance(schema, Mapping):
        return False
    given = schema.get("type")
    listed = "null" in (given if isinstance(given, list) else [given])
    return listed or any(map(is_nullable, (*schema.get("anyOf", ()), *schema.get("oneOf", ()))))


def members_of(schema: Schema) -> tuple[Any, ...]:
    given = [schema["const"]] if "const" in schema else schema.get("enum", ())
    return tuple(member for member in given if member is not None)


def type_of(schema: Schema) -> str:
    given = schema.get("type")
    if named := next((one for one in (given if isinstance(given, list) else [given]) if one != "null"), None):
        return str(named)
    if "properties" in schema or "items" in schema:
        return "object" if "properties" in schema else "array"
    kinds = {bool: "boolean", int: "integer", float: "number"}
    return next((kinds.get(type(member), "string") for member in members_of(schema)), "string")


def leaves(schema: Schema) -> tuple[Leaf, ...]:
    """In the schema's order. A leaf inside an optional object is not `required`."""
    return tuple(_fields((), branches(schema), True))


def _fields(path: Path, objects: list[Schema], required: bool) -> Iterator[Leaf]:
    fields = {name: field for one in objects for name, field in one.get("properties", {}).items()}
    for name, field in fields.items():
        needed = (
            required and all(name in one.get("required", ()) for one in objects) and not is_nullable(field)
        )
        yield from _leaves((*path, name), field, needed)


def _leaves(path: Path, schema: Any, required: bool) -> Iterator[Leaf]:
    options = branches(schema)
    told = {key: options[0][key] for key in ("description", "default", "examples") if key in options[0]}
    arrays = [one for one in options if type_of(one) == "array"]
    options = [one for one in options if one not in arrays]
    options += [item for array in arrays for item in branches(array.get("items"))]
    objects = [one for one in options if one.get("properties")]
    values = [one for one in options if one not in objects]
    tests = {name: test for one in objects for name, test in one["properties"].items()}
    operators = {op: name for name in tests if (op := named_operator(name))}
    if not values and (len(operators) < len(tests) or arrays):
        yield from _fields(path, objects, required)
    else:
        value = values[0] if values else next(_leaves(path, next(iter(tests.values())), required)).schema
        yield Leaf(path, {**value, **told}, required, bool(arrays), operators, bool(values))


def values_at(arguments: Any, path: Path) -> list[Any]:
    """What the arguments hold at a leaf's path, through any arrays. An operator object is one value."""
    if isinstance(arguments, (list, tuple)):
        return [value for item in arguments for value in values_at(item, path)]
    if not path:
        return [arguments]
    holds = isinstance(arguments, (dict, Mapping)) and path[0] in arguments
    return values_at(arguments[path[0]], path[1:]) if holds else []


def as_text(value: Any) -> str:
    """A JSON value as a cell would spell it."""
    if isinstance(value, str):
        return value
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return repr(value) if type(value) is float and isfinite(value) else json.dumps(value, ensure_ascii=False)


def is_flag(text: str) -> bool:
    return fold(text) in YES or fold(text) in NO or text in ("0", "1")


def typed(value: str, schema: Schema) -> Any:
    """A cell or text as the JSON value that a leaf's schema wants; of an array, as one of its items.

    Text that is no such value stays as it is.
    """
    if schema.get("type") == "string" and schema.keys() <= {"type", "description"}:
        return value
    schema = next(_leaves(("",), schema, True)).schema
    if members := members_of(schema):
        return next((one for same in _COMPARISONS for one in members if same(as_text(one), value)), value)
    wanted = type_of(schema)
    if wanted == "boolean" and is_flag(value):
        return is_yes(value)
    if wanted in ("integer", "number") and (number := _number(value)) is not None:
        return number
    return value


def _number(text: str) -> int | float | None:
    if re.fullmatch(r"-?[0-9]{1,40}", text):
        return int(text)  # a float would round a long id
    size = magnitude("number", text)
    return int(size) if size is not None and size.is_integer() else size


def bare(text: str) -> str:
    return re.sub(r"[\s_-]", "", fold(text))


def _same_size(member: str, text: str) -> bool:
    if re.fullmatch(r"-?[\d.]+", member):
        return _number(member) == _number(text)
    return (time := magnitude("time", member)) is not None and time == magnitude("time", text)


_COMPARISONS = (
    str.__eq__,
    lambda member, text: bare(member) == bare(text),
    _same_size,
    lambda member, text: is_flag(member) and is_flag(text) and is_yes(member) == is_yes(text),
)
