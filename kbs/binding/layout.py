"""What binding asks of the tables: which column identifies a row, and which rows belong to which."""

from collections.abc import Callable
from functools import lru_cache
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from kbs.binding.words import LABEL, Words, coverage, means, terms
from kbs.knowledge import KnowledgeBase
from kbs.links import Link

UNIQUE = 0.98  # of a key's cells; an export may repeat a few rows
SAMPLE = 200  # cells
CONTACTS = frozenset({"email", "phone", "birth"})
GENERIC = ("list", "table", "data", "inventory", "catalog", "catalogue", "master", "record", "info", "detail")


Asked = ParamSpec("Asked")
Answer = TypeVar("Answer")


def remembered(
    function: Callable[Concatenate[KnowledgeBase, Asked], Answer],
) -> Callable[Concatenate[KnowledgeBase, Asked], Answer]:
    """Its answers are kept for as long as the tables are."""
    known: WeakKeyDictionary[KnowledgeBase, dict[object, Answer]] = WeakKeyDictionary()

    def ask(kb: KnowledgeBase, /, *asked: Asked.args, **named: Asked.kwargs) -> Answer:
        key = (asked, *named.items()) if named else asked
        try:
            return known[kb][key]
        except KeyError:
            pass
        answer = known.setdefault(kb, {})[key] = function(kb, *asked, **named)
        return answer

    return ask


@lru_cache(2000)
def table_terms(table: str) -> Words:
    """`price_list` is about prices."""
    return tuple(term for term in terms(table) if term not in GENERIC) or terms(table)


@remembered
def scope(kb: KnowledgeBase, table: str) -> str | None:
    """The column that gives each dialog rows of its own."""
    return next((one.column for one in kb.links if one[::2] == (table, None) and one.key == "id"), None)


@remembered
def parents(kb: KnowledgeBase, table: str) -> list[Link]:
    """In the order of the table's columns."""
    links = [link for link in kb.key_links if link.table == table != link.target]
    return sorted(links, key=lambda link: kb.tables[table].columns.index(link.column))


@remembered
def children(kb: KnowledgeBase, table: str) -> list[Link]:
    return [link for link in kb.key_links if link.target == table != link.table]


def link_between(kb: KnowledgeBase, table: str, other: str) -> tuple[str, str] | None:
    """The column of each table by which their rows go together."""
    down = ((link.key, link.column) for link in children(kb, table) if link.table == other)
    up = ((link.column, link.key) for link in parents(kb, table) if link.target == other)
    return next(down, None) or next(up, None)


def owner(kb: KnowledgeBase, table: str) -> str | None:
    """The table whose records these rows are parts of: the one in its name, or else its first link's."""
    targets = [link.target for link in parents(kb, table) if link.target]
    return max(targets, key=lambda one: coverage(table_terms(one), terms(table)) > 0.8, default=None)


@remembered
def tells_apart(kb: KnowledgeBase, table: str, column: str) -> bool:
    """Whether a cell of the column picks one row, of those that a dialog sees."""
    found, cells = kb.profiles[table][column], kb.tables[table].cells
    filled = len(kb.tables[table]) - found.blank
    within = scope(kb, table)
    distinct = len(set(zip(cells[within], cells[column], strict=True))) if within else found.distinct
    return column != within and filled > found.blank and distinct >= UNIQUE * filled


@remembered
def identifier(kb: KnowledgeBase, table: str) -> str | None:
    """The column by which a tool would ask for one of the table's rows."""
    if declared := next((name for name, found in kb.profiles[table].items() if found.primary), None):
        return declared
    if referred := children(kb, table):
        return referred[0].key
    columns = [column for column in kb.tables[table].columns if column != scope(kb, table)]
    foreign = {link.column for link in parents(kb, table)}
    for place, column in enumerate(columns):
        found = kb.profiles[table][column]
        coded = place == 0 and found.kind == "text" and all(map(_is_code, found.examples))
        labelled = LABEL in terms(column) and not {"phone", "postcode"} & set(terms(column))
        if (labelled or coded) and column not in foreign and tells_apart(kb, table, column):
            return column
    shared = (column for column in columns if column in foreign and LABEL in terms(column))
    return next((column for column in shared if kb.is_unique(table, column)), None)


@remembered
def people(kb: KnowledgeBase) -> str | None:
    """The table of customers, whatever it is called: other rows refer to it, and it says how to reach one."""
    reachable = [one for one in kb.tables if any(CONTACTS & set(terms(name)) for name in kb.profiles[one])]
    referring = {table: _referring(kb, table) for table in reachable}
    return max(filter(referring.get, reachable), key=referring.__getitem__, default=None)


def _referring(kb: KnowledgeBase, table: str) -> int:
    """How many links lead to its key. Two tables with a row for each person share that key."""
    shared = [one.target for one in parents(kb, table) if one.target and one.column == identifier(kb, table)]
    return sum(len(children(kb, one)) for one in (table, *shared))


def is_person(said: Words) -> bool:
    return len(said) == 1 and means(said, "person")


def _is_code(cell: str) -> bool:
    return " " not in cell and any(map(str.isdigit, cell))


@remembered
def name_column(kb: KnowledgeBase, table: str) -> str | None:
    """The column of the words by which people know a row."""
    texts = [name for name, found in kb.profiles[table].items() if found.kind == "text"]
    own = {"name", "title", *table_terms(table)}
    named = [name for name in texts if set(terms(name)) <= own and tells_apart(kb, table, name)]
    return next(iter(named), None) or kb.key(table)


@remembered
def long_text(kb: KnowledgeBase, table: str) -> str | None:
    """The column of prose, in a table of documents. What has a price is a thing, and is found by its name."""
    index = kb.text_index(table)
    is_priced = any("price" in terms(column) for column in kb.tables[table].columns)
    return index.body if index and not is_priced else None


@lru_cache(2000)
def is_state(column: str) -> bool:
    return terms(column)[-1:] in (("status",), ("state",))
