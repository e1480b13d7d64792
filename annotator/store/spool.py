"""Rows gathered on disk while the project stays unlocked, then handed to one transaction."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, Any

from annotator.store.database import Connection
from kbs.errors import AnnotatorError

BATCH = 500
PAGE = 125_000  # rows; a little over six row groups, which DuckDB then writes out at once


class Spool:
    """`columns` maps names to Arrow types, with `strings` for a list of strings."""

    def __init__(self, file: IO[bytes], columns: Mapping[str, str]) -> None:
        import pyarrow  # only here: the first screen does without it

        self._arrow = pyarrow
        self._schema = pyarrow.schema(
            (name, pyarrow.list_(pyarrow.string()) if kind == "strings" else kind)
            for name, kind in columns.items()
        )
        self._file = file
        self._writer = pyarrow.ipc.new_stream(file, self._schema)
        self._rows: list[Mapping[str, object]] = []

    def append(self, row: Mapping[str, object]) -> None:
        self._rows.append(row)
        if len(self._rows) >= BATCH:
            self._flush()

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._writer = self._arrow.ipc.new_stream(self._file, self._schema)

    def _flush(self) -> None:
        try:
            self._writer.write_batch(self._arrow.RecordBatch.from_pylist(self._rows, self._schema))
            self._file.flush()
        except OSError as error:
            raise AnnotatorError(
                f"Cannot write to {tempfile.gettempdir()}: {error}. Make room, or set TMPDIR elsewhere."
            ) from None
        self._rows.clear()

    def _reader(self) -> Any:
        self._flush()
        self._file.seek(0)
        return self._arrow.ipc.open_stream(self._file)

    @contextmanager
    def shown(self, db: Connection) -> Iterator[None]:
        """Lets one statement read the rows as `spool`."""
        db.register("spool", self._reader())
        yield
        db.unregister("spool")

    def pages(self, db: Connection) -> Iterator[Any]:
        """Shows them a page at a time, so that memory stays level. Each is given as an Arrow table too."""
        batches = iter(self._reader())
        while some := list(islice(batches, PAGE // BATCH)):
            db.register("spool", page := self._arrow.Table.from_batches(some))
            yield page
            db.unregister("spool")


@contextmanager
def spooling(columns: Mapping[str, str]) -> Iterator[Spool]:
    """The file has no name, so not even a kill leaves the logs' text behind."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield Spool(file, columns)
    finally:
        with suppress(OSError):  # closing tries a failed write again
            file.close()
