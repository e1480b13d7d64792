"""Short connections to the project file, which any writer locks for all other processes.

The file is attached to one in-memory database a process: that takes a tenth of the time of opening it.
"""

import glob
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
from pydantic_core import PydanticSerializationError

from annotator.store import schema
from kbs.errors import AnnotatorError

Connection = duckdb.DuckDBPyConnection

PATIENCE = 30.0  # seconds to wait for another process; storing 100,000 predictions takes a few
# After an insert, DuckDB may merge up to three row groups in memory: 2 GB of predictions at its default size.
ROW_GROUP = 20_480
WRITING = f"READ_WRITE, ROW_GROUP_SIZE {ROW_GROUP}"
STORAGE = f"{WRITING}, STORAGE_VERSION 'v1.4.0'"  # so that DuckDB's long-term release can open the file
LONG_TEXT = 256  # bytes that a column's texts have on average
FILE_FAULTS = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)

# File locks belong to the process, so its threads have to take turns by other means.
_turn = threading.Lock()


@cache
def _host(process: int) -> Connection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False, "python_enable_replacements": False})
    # Under `python -m` or in a notebook, DuckDB would draw a slow statement's progress in the output.
    db.execute("SET enable_progress_bar = false")
    # Predictions repeat each other's wording, and take a tenth of the room with Zstandard.
    return db.execute(f"SET zstd_min_string_length = {LONG_TEXT}")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.resolve()
        self._found_whole = False

    def exists(self) -> bool:
        return self._file.exists()

    def require_writable(self) -> None:
        """The folder too, for the write-ahead log. Long work asks first, so as not to fail at its end."""
        if place := self._read_only():
            raise AnnotatorError(
                f"Cannot change {self.path}: {place} is read-only. Allow writing, or work on a copy."
            )

    def _require_whole(self) -> None:
        """DuckDB checks a block only when it reads it, so a write would add work to a file that is lost."""
        if self._found_whole:
            return
        with self._attached(self._file, "READ_ONLY") as db:
            for table in column(db, "SELECT table_name FROM duckdb_tables() WHERE database_name = 'project'"):
                name = table.replace('"', '""')
                db.execute(f'SELECT bit_xor(hash(COLUMNS(*))) FROM "{name}"').fetchall()
        self._found_whole = True

    def _read_only(self) -> Path | None:
        places = (self._file, self._file.parent)
        return next((place for place in places if place.exists() and not os.access(place, os.W_OK)), None)

    @contextmanager
    def _upgraded_copy(self, db: Connection) -> Iterator[None]:
        """An older file that cannot be changed is upgraded in memory, for as long as it is read."""
        db.execute("ATTACH ':memory:' AS upgraded; COPY FROM DATABASE project TO upgraded; USE upgraded")
        schema.migrate(db, self.path)
        yield
        db.execute("USE project; DETACH upgraded")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._attached(self._file, "READ_ONLY") as db:
            if not schema.pending(db, self.path):
                yield db
                return
            if self._read_only():
                with self._upgraded_copy(db):
                    yield db
                return
        with self.write() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction."""
        self._require_whole()
        with self._attached(self._file, WRITING) as db:
            schema.migrate(db, self.path)
            db.begin()
            yield db
            db.commit()

    @contextmanager
    def create(self) -> Iterator[Connection]:
        """The first transaction. The file appears only once that is in it."""
        if not self._file.parent.is_dir():
            raise AnnotatorError(f"There is no folder {self.path.parent}. Create it, or change --project.")
        with self._draft() as draft:
            with self._attached(draft, STORAGE, new=True) as db:
                schema.start(db)
                schema.migrate(db, self.path)
                yield db
                db.execute("CHECKPOINT project")
            if self.exists():
                raise AnnotatorError(f"Another process has just created {self.path}. Run the command again.")
            # Left by a deleted project, this log would be replayed into the new one.
            Path(f"{self._file}.wal").unlink(missing_ok=True)
            draft.rename(self._file)

    @contextmanager
    def rewrite(self) -> Iterator[Connection]:
        """Replace the file with a new one, filled by the caller as `draft`, with the same tables.

        Rows that are merely deleted linger in a file's free blocks.
        """
        self._require_whole()
        with self._draft() as draft, self._attached(self._file, WRITING) as db:
            schema.migrate(db, self.path)
            db.execute("CHECKPOINT project")
            for copy in self._file.parent.glob(f"{glob.escape(self._file.name)}.????????.partial*"):
                copy.unlink()  # left by a killed process, and it may hold what is being erased
            db.execute(f"ATTACH {_quoted(draft)} AS draft ({STORAGE})")
            db.execute("COPY FROM DATABASE project TO draft (SCHEMA)")
            yield db
            db.execute("CHECKPOINT draft; DETACH draft")
            draft.chmod(self._file.stat().st_mode)
            draft.replace(self._file)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = self._file.with_name(f"{self._file.name}.{uuid4().hex[:8]}.partial")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
            Path(f"{draft}.wal").unlink(missing_ok=True)

    @contextmanager
    def _attached(self, file: Path, options: str, new: bool = False) -> Iterator[Connection]:
        if not new and not file.exists():
            beside = ", ".join(sorted(other.name for other in self.path.parent.glob("*.duckdb"))[:5])
            raise AnnotatorError(
                f"There is no project at {self.path}. Start one with `annotator ingest LOGS --kb TABLE`, "
                "or name yours with --project." + (f" That folder has {beside}." if beside else "")
            )
        if options != "READ_ONLY":
            self.require_writable()
        with _turn, _as_private_as(self._file):
            db = _host(os.getpid())
            try:
                self._attach(db, file, options)
                yield db
            except BaseException as error:
                # Closing undoes whatever was under way: a transaction, a second attachment, a failed write.
                db.close()
                _host.cache_clear()
                self._explain(error)
                raise
            try:
                db.execute("USE memory; DETACH project")
            except BaseException as error:
                db.close()
                _host.cache_clear()
                # What was committed is safe in the write-ahead log even if it could not be merged now.
                if not isinstance(error, duckdb.Error):
                    raise

    def _attach(self, db: Connection, file: Path, options: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                opened = file.stat().st_ino if file.exists() else None
                db.execute(f"ATTACH {_quoted(file)} AS project (TYPE duckdb, {options}); USE project")
                if opened in (None, file.stat().st_ino):
                    return
                db.execute("USE memory; DETACH project")  # rewritten just now: this may be the old file
            except duckdb.Error as error:
                if not any(sign in str(error) for sign in ("set lock", "another process")):
                    raise AnnotatorError(
                        f"Cannot open {self.path} as a project. Check --project, or restore a copy. ({error})"
                    ) from None
                if time.monotonic() > deadline:
                    raise AnnotatorError(
                        f"Another program keeps {self.path} open. Close it, or wait, and try again. ({error})"
                    ) from None
                time.sleep(0.01)

    def _explain(self, error: BaseException) -> None:
        if isinstance(error, RuntimeError) and str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
            raise KeyboardInterrupt from None
        unconverted = isinstance(error, duckdb.InvalidInputException) and "Error: Python " in str(error)
        if unconverted or isinstance(error, PydanticSerializationError):
            raise AnnotatorError(
                f"A value cannot be used. Give text as UTF-8, and numbers as they are listed. ({error})"
            ) from None
        if isinstance(error, FILE_FAULTS) or type(error) is duckdb.Error:  # a wrong checksum has no subclass
            raise AnnotatorError(
                f"Cannot use {self.path}. Check that its disk has room and that it is whole. ({error})"
            ) from None


@contextmanager
def _as_private_as(project: Path) -> Iterator[None]:
    """DuckDB makes a new project, a rewritten one and the write-ahead log, and takes no mode for them."""
    allowed = project.stat().st_mode if project.exists() else 0
    before = os.umask(0o077 & ~allowed)
    try:
        yield
    finally:
        os.umask(before)


def _quoted(file: Path) -> str:
    return "'" + str(file).replace("'", "''") + "'"


def value(db: Connection, sql: str, *parameters: object) -> Any:
    """The first cell of the result; None if it has no rows."""
    rows = db.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def column(db: Connection, sql: str, *parameters: object) -> list[Any]:
    return [row[0] for row in db.execute(sql, parameters).fetchall()]


def insert(db: Connection, table: str, **row: object) -> None:
    db.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )


def next_number(db: Connection, table: str, name: str = "id") -> int:
    return int(value(db, f"SELECT coalesce(max({name}), 0) + 1 FROM {table}"))
