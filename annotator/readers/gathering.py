"""Records as columns of text. A collection inside them becomes a table of its own, linked by their key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from annotator.readers.documents import Document, Figure, cell_text, without_keys
from annotator.readers.keyed import KEY, are_ids, is_list_of_rows, keyed_rows
from annotator.readers.limits import CELL_CHARACTERS, check_columns, check_filled, check_nesting
from annotator.readers.names import bare, brief, names_column, words_of
from annotator.readers.options import ReadOptions, ReadReport
from kbs.errors import AnnotatorError

ROW = "row"  # numbers the records of a table that has no key for its collections to refer to
VARIED = 2  # keys are ids if the records have this many times more of them than any one record has
SHARED_CELLS = 500_000  # distinct cells of a table that later, equal ones share their memory with
CHECKED_ROWS = 1_000  # between checks for a table of blanks


@dataclass
class Gathered:
    """`inner` holds, by column and row, the objects and the lists of objects that are not yet cells."""

    name: str
    cells: dict[str, list[str]] = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    inner: dict[str, dict[int, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Gatherer:
    file: str
    options: ReadOptions
    report: ReadReport

    def tables(
        self, name: str, records: Iterable[Document], path: str = "", owner: str = ""
    ) -> Iterator[Gathered]:
        """For a collection, `path` leads to it from the file's records, and `owner` refers to their key."""
        table = self._gather(name, records, path, keep_blank=False)
        if not table.places:
            return
        collections = self._flatten(table, path)
        key = _key(table, owner) if collections else None
        if collections and key is None:
            key = f"{name}_{ROW}"
            table.cells = {key: [str(row + 1) for row in range(len(table.places))], **table.cells}
        links = list(table.cells[key]) if key else []
        yield table
        for column, members in collections.items():
            child = f"{name}_{column.replace('.', '_')}"
            rows = [(row, member) for row, held in members.items() for member in _rows_in(held)]
            link = key or ROW
            if bare(link) in ("id", KEY, "name") or any(link in member for _, member in rows):
                link = f"{name}_{link}"
            self.report.note(self.file, f"{brief(column)} made the table {brief(child)}", "nesting")
            documents = (Document({link: links[row], **member}, table.places[row]) for row, member in rows)
            yield from self.tables(child, documents, f"{path}{column}.", link)

    def _flatten(self, table: Gathered, path: str) -> dict[str, dict[int, Any]]:
        """Turn objects' fields into columns such as `size.width`, and take out the collections."""
        cells: dict[str, list[str]] = {}
        collections: dict[str, dict[int, Any]] = {}
        for column, own in table.cells.items():
            held = table.inner.get(column, {})
            if held and "nesting" not in self.options.as_is and _is_collection(list(held.values())):
                collections[column], held = held, {}
            objects = {row: value for row, value in held.items() if isinstance(value, dict)}
            for row in held.keys() - objects.keys():
                listed = without_keys(held[row], lambda key: self._excludes(table.name, key, path))
                own[row] = _checked(cell_text(listed), column, table.places[row])
            if any(own) or column not in table.inner:
                cells[column] = own
            if objects:
                records = (
                    Document({f"{column}.{key}": value for key, value in objects.get(row, {}).items()}, place)
                    for row, place in enumerate(table.places)
                )
                fields = self._gather(table.name, records, path, keep_blank=True)
                collections |= self._flatten(fields, path)
                cells |= fields.cells
                check_columns(len(cells), table.places[0])
        table.cells = cells
        return collections

    def _gather(self, name: str, records: Iterable[Document], path: str, keep_blank: bool) -> Gathered:
        """A record may lack columns, or spell them in another case."""
        table = Gathered(name)
        columns, places, filled = table.cells, table.places, 0
        names: dict[str, str | None] = {}  # None for a column that is excluded
        known: defaultdict[tuple[str, type], dict[str, str]] = defaultdict(dict)
        for record, place, _ in records:
            if not isinstance(record, dict):
                raise AnnotatorError(
                    f'{place}: {brief(record)} is not a row. Write each as {{"column": "cell"}}.'
                )
            if not keep_blank and not any(record.values()) and 0 not in record.values():
                continue
            row = len(places)
            for key, value in record.items():
                if key not in names:
                    names[key] = self._column(table, key, path, place)
                if (column := names[key]) is None or value is None or value == "":
                    continue
                cells = columns[column]
                if len(cells) > row:
                    raise AnnotatorError(
                        f"{place}: two columns are named {brief(column)}, but for case. Rename one."
                    )
                if len(cells) < row:
                    cells.extend([""] * (row - len(cells)))
                if type(value) is not str and isinstance(value, dict | list):
                    check_nesting(value, place)
                    if isinstance(value, dict) or is_list_of_rows(value):
                        table.inner.setdefault(column, {})[row], value = value, ""
                cell = _checked(_text(value), column, place)
                cells.append(known[column, type(cell)].setdefault(cell, cell))
                filled += 1
            places.append(place)
            if len(places) % CHECKED_ROWS == 0:
                check_filled(len(places), len(columns), filled, place)
                while sum(map(len, known.values())) > SHARED_CELLS:
                    max(known.values(), key=len).clear()
        for cells in columns.values():
            cells.extend([""] * (len(places) - len(cells)))
        return table

    def _column(self, table: Gathered, key: str, path: str, place: str) -> str | None:
        name = key.strip() or f"column_{len(table.cells) + 1}"
        if self._excludes(table.name, name, path):
            return None
        name = next((known for known in table.cells if known.lower() == name.lower()), name)
        table.cells.setdefault(name, [])
        check_columns(len(table.cells), place)
        return name

    def _excludes(self, table: str, column: str, path: str) -> bool:
        spellings = (column, path + column, *column.split("."))
        given = [
            name
            for name in self.options.exclude_columns
            if any(names_column(name, table, spelling) for spelling in spellings)
        ]
        self.report.excluded.update(given)
        return bool(given)


def _text(value: Any) -> str:
    if type(value) is str:
        return value.replace("\xa0", " ").strip().rstrip("\0")  # nobody types either
    if isinstance(value, Figure):
        return value
    return Figure(cell_text(value)) if isinstance(value, float) else cell_text(value)


def _checked(cell: str, column: str, place: str) -> str:
    if len(cell) > CELL_CHARACTERS:
        raise AnnotatorError(
            f"{place}: a cell has {len(cell):,} characters, and the limit is {CELL_CHARACTERS:,}. "
            f"Shorten it, or give --exclude-column {brief(column)}."
        )
    return cell


def _is_collection(values: list[Any]) -> bool:
    """Lists of objects, or objects whose keys are ids and not the names of fields."""
    if any(isinstance(value, list) for value in values):
        return True
    keys = {key for value in values for key in value}
    varied = len(keys) > VARIED * max(map(len, values))
    if all(isinstance(inner, dict) for value in values for inner in value.values()):
        return are_ids(keys) or (varied and 2 * len(keys) > sum(map(len, values)))
    return varied and are_ids(keys)


def _rows_in(held: Any) -> Iterator[dict[str, Any]]:
    if isinstance(held, dict):  # among lists, a lone object is a list of one, as XML converters write it
        return keyed_rows(held) if are_ids(held) or _all_objects(held) else iter([held])
    return (
        member if isinstance(member, dict) else {"value": member} for member in held if member is not None
    )


def _all_objects(held: dict[str, Any]) -> bool:
    return all(isinstance(value, dict) for value in held.values())


def _key(table: Gathered, owner: str) -> str | None:
    """A column that names each row, by preference one that is called an id."""
    rows = len(table.places)
    unique = [name for name, cells in table.cells.items() if name != owner and len(set(cells) - {""}) == rows]
    called = [name for name in unique if words_of(name)[-1:] in (["id"], [KEY], ["code"], ["number"])]
    worded = [name for name in unique if table.cells[name][0][0].isalpha()]  # a price is unique by chance
    return min(called, key=lambda name: bare(name) not in ("id", KEY), default=next(iter(worded), None))
