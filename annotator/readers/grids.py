"""Rows of cells, from a spreadsheet or a delimited file, as records under their header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from annotator.readers.documents import Document
from annotator.readers.limits import COLUMNS, check_columns
from annotator.readers.names import brief
from annotator.readers.options import ReadOptions, ReadReport
from annotator.readers.totals import FIGURE, TOTAL, adds_up
from kbs.errors import AnnotatorError

SAMPLE_ROWS = 200
CLOSING_ROWS = 10  # the most totals and remarks that are looked for below a table
NULL_MARK = "\\N"
NULLS = frozenset({NULL_MARK, "NULL", "null", "(null)", "(NULL)", "[NULL]", "<null>"})
UNIT = re.compile(r"\D{1,4}|[(\[].{1,20}[)\]]")


class Row(NamedTuple):
    """`spans` are the first and last places of each cell that is merged across columns."""

    number: int
    cells: list[str]
    spans: tuple[tuple[int, int], ...] = ()

    @property
    def filled(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if cell.strip()]


@dataclass(frozen=True)
class Grid:
    """One sheet or delimited file. `unit` is what its own editor calls a row, and `nulls` spell a blank."""

    name: str
    unit: str
    options: ReadOptions
    report: ReadReport
    holds_logs: bool = False
    nulls: frozenset[str] = NULLS

    @property
    def header_row(self) -> int | None:
        return self.options.log_header_row if self.holds_logs else self.options.header_row

    def records(self, rows: Iterator[Row], width: int = 0) -> Iterator[Document]:
        """`width` is the sheet's, whose rows end at their last filled cell."""
        name, unit, report, first = self.name, self.unit, self.report, self.header_row or 0
        rows = (row for row in rows if any(map(str.strip, row.cells)) and row.number >= first)
        rows = (row for row in rows if not (row.cells[0].startswith("```") and len(row.cells) == 1))
        sample = []
        for row in islice(rows, SAMPLE_ROWS):
            check_columns(len(self._trimmed(row)), f"{name}, {unit} {row.number}")
            sample.append(row)
        if not sample:
            return
        start = 0 if first else _header(sample, name, unit)
        header = sample[start]
        report.note(name, f"header on {unit} {header.number}")
        report.heeded.add("log_header_row" if self.holds_logs else "header_row")
        report.leave_out("rows above a header", count=start)
        names = self._trimmed(header)
        blanks = min(max(width, len(header.cells)), COLUMNS) - len(names)
        columns = _column_names(names + [""] * blanks, name, report)
        body: Iterator[Row] = chain(sample[start + 1 :], rows)
        if "rows" not in self.options.as_is:
            if len(sample) > start + 2 and _gives_units(sample[start + 1], sample[start + 2]):
                report.leave_out("rows of units below a header", "rows")
                next(body)
            body = self._without_closing(body, header)
        # Someone may well have typed the word in a chat.
        nulls = self.nulls & {NULL_MARK} if self.holds_logs else self.nulls
        for row in body:
            place, cells = f"{name}, {unit} {row.number}", _spread(row, len(columns))
            if len(cells) < len(columns):
                if not width:
                    report.note(name, "short rows filled with blanks")
                cells = cells + [""] * (len(columns) - len(cells))
            elif len(cells) > len(columns) and any(map(str.strip, cells[len(columns) :])):
                raise AnnotatorError(
                    f"{place}: {len(cells)} cells are under a header of {len(columns)} ({unit} "
                    f"{header.number}). Put quotes round a cell that holds the separator, or give "
                    "--separator or --header-row."
                )
            if not nulls.isdisjoint(map(str.strip, cells)) and "cells" not in self.options.as_is:
                report.note(
                    name, f"{min(nulls.intersection(map(str.strip, cells)))} read as a blank", "cells"
                )
                cells = ["" if cell.strip() in nulls else cell for cell in cells]
            yield Document(dict(zip(columns, cells, strict=False)), place)

    @staticmethod
    def _trimmed(row: Row) -> list[str]:
        end = len(row.cells)
        while not row.cells[end - 1].strip():
            end -= 1
        return row.cells[:end]

    def _without_closing(self, rows: Iterator[Row], header: Row) -> Iterator[Row]:
        """Without repeats of the header, and without the totals and remarks that close a report."""
        named = header.filled
        held: list[Row] = []
        above: list[list[str]] = []  # for a total to be checked against; logs have none, and must stream
        previous, spaced, seen = header.number, 0, 0
        for row in rows:
            if row.cells == header.cells:
                self.report.leave_out("repeats of the header", "rows")
                continue
            apart = row.number > previous + 1
            closes = _is_remark(row, named, apart=bool(held) or (apart and 2 * spaced <= seen))
            if (is_total := _is_called_total(row)) or closes:
                held.append(row)
            if not (is_total or closes) or len(held) > CLOSING_ROWS:
                yield from map(self._kept, held)
                plain = [one for one in held if not _is_called_total(one)] if held else []
                if not (is_total or closes):
                    yield row
                    plain.append(row)
                above += [] if self.holds_logs else [one.cells for one in plain]
                held = []
            previous, spaced, seen = row.number, spaced + apart, seen + 1
        for row in held:
            doubted = _is_called_total(row) and not self.holds_logs and not adds_up(row.cells, above)
            if doubted or len(held) == seen:
                yield self._kept(row)
            else:
                self.report.leave_out("totals and remarks below a table", "rows")

    def _kept(self, row: Row) -> Row:
        if _is_called_total(row):
            self.report.warn(
                f"total in {self.name}",
                f"{self.name}, {self.unit} {row.number}: {brief(row.cells[0])} is kept as a row, since it "
                "does not close the table with the sums of the rows above. If it is a total, delete it.",
            )
        return row


def _spread(row: Row, width: int) -> list[str]:
    """A cell merged across columns stands in each, unless it is alone in its row, as a banner is."""
    if not row.spans or len(row.filled) == 1:
        return row.cells
    cells = row.cells + [""] * (width - len(row.cells))
    for first, last in row.spans:
        cells[first : last + 1] = cells[first : first + 1] * len(cells[first : last + 1])
    return cells


def _is_called_total(row: Row) -> bool:
    return bool(TOTAL.fullmatch(row.cells[0].strip())) and all(
        FIGURE.fullmatch(row.cells[place].strip()) for place in row.filled[1:]
    )


def _is_remark(row: Row, named: list[int], apart: bool) -> bool:
    """One cell on its own. In a narrow table that is as likely a row, unless it is beside the columns."""
    if not (apart or row.cells[0].startswith("#")) or len(filled := row.filled) != 1:
        return False
    return len(named) > 2 or filled[0] > named[-1]


def _header(sample: list[Row], name: str, unit: str) -> int:
    """The first row that is as full as the table, and so no title. A name or two may be missing."""
    widths = sorted(len(row.filled) for row in sample)
    widest = widths[-1 - len(widths) // 20]  # a stray row with a cell too many does not count
    enough = widest if widest < 3 else max(2, widest - max(1, widest // 4))
    wide = [place for place, row in enumerate(sample) if len(row.filled) >= enough]
    first = next((place for place in wide if not _is_caption(sample[place], widest)), wide[0])
    # A header with many names missing is above a row that looks like data.
    while first and len(sample[first - 1].filled) > 1 and _is_like_data(sample[first], sample[first + 1 :]):
        first -= 1
    row = sample[first]
    if _holds_figures(row) and not all(re.fullmatch(r"\D.*|(19|20)\d\d|\d\d?|", cell) for cell in row.cells):
        raise AnnotatorError(
            f"{name}, {unit} {row.number}: this should be the header, but it reads like data. "
            f"Add a row of column names, or say which {unit} holds them with --header-row N."
        )
    return first


def _is_caption(row: Row, widest: int) -> bool:
    """Such as `Exported:,2024-03-01`, which can be as wide as a narrow table."""
    first = row.cells[row.filled[0]].strip()
    if len(row.filled) > 2:
        return len(row.filled) < widest and first.startswith("#")
    return first.endswith(":") or (len(row.filled) < widest and (row.filled[0] == 0 or _holds_figures(row)))


def _is_like_data(row: Row, below: list[Row]) -> bool:
    """It holds a figure, or a value that comes again in its column."""
    others = (other.cells for other in below if other.cells[1:] != row.cells[1:])
    return _holds_figures(row) or any(
        a == b != "" for cells in others for a, b in zip(row.cells, cells, strict=False)
    )


def _gives_units(row: Row, below: Row) -> bool:
    """Such as `,$,kg`: nothing but short words with no digit, each above a figure."""
    cells = [
        (row.cells[place].strip(), "".join(below.cells[place : place + 1]).strip()) for place in row.filled
    ]
    return len(cells) < len(below.filled) and all(
        UNIT.fullmatch(unit) and FIGURE.fullmatch(figure) for unit, figure in cells
    )


def _holds_figures(row: Row) -> bool:
    return any(FIGURE.fullmatch(cell.strip()) for cell in row.cells)


def _column_names(cells: list[str], name: str, report: ReadReport) -> list[str]:
    columns: dict[str, str] = {}
    for number, cell in enumerate(cells, 1):
        column = given = " ".join(cell.split()) or f"column_{number}"
        while column.lower() in columns:
            column = f"{column}_{number}"
        if column != given:
            report.note(name, f"second column {brief(given)} named {brief(column)}")
        columns[column.lower()] = column
    return list(columns.values())
