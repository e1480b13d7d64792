"""Stored dialogs. `n` is a dialog's number in file order, by which the other tables name it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from annotator.store import codec
from annotator.store.database import Connection, Database, column, value
from annotator.values.records import RecordedCall
from engine.dialogs import Dialog, Lookup, Message
from kbs.errors import AnnotatorError
from kbs.links import HEARD

PAGE = 2000
KEYED = 5000  # dialogs whose keys are compared with the tables
FIELDS = "id, messages, extra"
OPINION = "o.source, o.calls, coalesce(o.unexpressed, o.lookups), coalesce(o.reads_only, true)"
Messages = Sequence[Mapping[str, Any]]


def digest(messages: Messages) -> int:
    """Of who said what. A message's other keys do not count."""
    return codec.digest("\0".join([f"{m['role']}\0{m['content'] or ''}" for m in messages]))


def digest_of(dialog: Dialog, seen: int | None = None) -> int:
    return digest([{"role": m.role, "content": m.content} for m in dialog.messages[:seen]])


def as_dialog(dialog_id: str, messages: Messages, extra: Mapping[str, Any] | None = None) -> Dialog:
    keys = ((name, _text(given)) for name, given in (extra or {}).items())
    return Dialog(dialog_id, tuple(map(_message, messages)), tuple(key for key in keys if key[1]))


def _message(given: Mapping[str, Any]) -> Message:
    role, time = given["role"], given.get("time")
    return Message(
        role if role in ("user", "assistant") else "system",
        given["content"] or "",
        time if isinstance(time, str) else None,
    )


def _text(given: object) -> str:
    """A key's value as a cell would spell it. A list or an object has none."""
    if isinstance(given, str):
        return given
    return json.dumps(given) if isinstance(given, int | float) else ""


def read(dialog_id: str, messages: str, extra: str) -> Dialog:
    """From a row's `FIELDS`."""
    return as_dialog(dialog_id, json.loads(messages), json.loads(extra))


def number(db: Connection, dialog_id: str) -> int:
    n = value(db, "SELECT n FROM dialogs WHERE id = ?", dialog_id)
    if n is None:
        raise AnnotatorError(f"No dialog has the id {dialog_id!r}. `annotator queue --show all` lists ids.")
    return int(n)


def numbers(db: Connection, chosen: Sequence[int] | None = None) -> dict[str, int]:
    test = "true" if chosen is None else among(chosen)
    return dict(db.execute(f"SELECT id, n FROM dialogs WHERE {test} ORDER BY n").fetchall())


def in_turn(db: Connection, ids: Sequence[str]) -> list[int]:
    """The numbers of those that exist, in the order given."""
    return column(
        db,
        """SELECT n FROM unnest(from_json(?, '["VARCHAR"]')) WITH ORDINALITY AS given(id, place)
        JOIN dialogs USING (id) ORDER BY place""",
        json.dumps(ids),
    )


def choose(db: Connection, split: str | None = None, limit: int | None = None, seed: int = 0) -> list[int]:
    """The numbers of a split's dialogs, or of all, sampled down to `limit`."""
    if split is None and limit is None:
        return column(db, "SELECT n FROM dialogs ORDER BY n")
    chosen = column(
        db,
        "SELECT n FROM dialogs WHERE $1 IS NULL OR split = $1 ORDER BY md5_number(id || $2) LIMIT $3",
        split,
        f"/{seed}",
        limit,
    )
    if split is not None and not value(db, "SELECT count(*) FROM dialogs WHERE split = ?", split):
        known = column(db, "SELECT DISTINCT split FROM dialogs WHERE split NOT NULL ORDER BY 1 LIMIT 10")
        hint = f"Use one of: {', '.join(known)}." if known else "The logs name no splits: leave out --split."
        raise AnnotatorError(f"No dialog is in the split {split!r}. {hint}")
    return sorted(chosen)


def among(chosen: Sequence[int], name: str = "n") -> str:
    """A test for some dialogs, with bounds that let DuckDB skip the blocks of others."""
    low, high = min(chosen, default=0), max(chosen, default=0)
    bounds = f"{name} BETWEEN {low} AND {high}"
    if len(set(chosen)) == high - low + 1:
        return bounds
    return f"{bounds} AND {name} IN (SELECT unnest('{list(chosen)}'::BIGINT[]))"


def pages(chosen: Sequence[int]) -> Iterator[Sequence[int]]:
    return (chosen[start : start + PAGE] for start in range(0, len(chosen), PAGE))


def stream(store: Database, chosen: Sequence[int]) -> Iterator[Dialog]:
    """The dialogs with these ascending numbers. The file is free while the caller works."""
    return map(of_row, rows_of(store, chosen))


def rows_of(store: Database, chosen: Sequence[int]) -> Iterator[Sequence[Any]]:
    """As they are stored, and so cheap to send to a worker."""
    for page in pages(chosen):
        with store.read() as db:
            rows = db.execute(
                f"""SELECT {FIELDS}, {OPINION} FROM (FROM dialogs WHERE {among(page)})
                LEFT JOIN proposals o USING (n, digest) ORDER BY n"""
            ).fetchall()
        yield from rows


def of_row(row: Sequence[Any]) -> Dialog:
    dialog, (source, calls, lookups, reads_only) = read(*row[:3]), row[3:]
    if source is None:
        return dialog
    opinion, proposed = codec.read_opinion(calls), codec.read_calls(lookups)
    return replace(dialog, opinion=opinion, proposed=proposed, source=source, reads_only=reads_only)


def keyed(db: Connection) -> list[Dialog]:
    """Some dialogs from all over the logs, with their keys. Only the first of them have their messages."""
    rows = db.execute(
        f"""SELECT {FIELDS} FROM dialogs WHERE hash(n) % (SELECT 1 + count(*) // {KEYED} FROM dialogs) = 0
        ORDER BY hash(id)"""
    ).fetchall()
    return [read(name, said if at < HEARD else "[]", extra) for at, (name, said, extra) in enumerate(rows)]


def key_values(db: Connection, name: str) -> list[str]:
    """The values that the logs give a key. One that no dialog has is refused."""
    if name == "id":
        return column(db, "SELECT id FROM dialogs")
    pointer = "/" + name.replace("~", "~0").replace("/", "~1")
    found = column(db, "SELECT DISTINCT extra ->> $1 FROM dialogs WHERE (extra ->> $1) NOT NULL", pointer)
    if not found:
        known = dict.fromkeys(["id", *(key for dialog in keyed(db) for key, _ in dialog.keys)])
        raise AnnotatorError(f"No dialog has the key {name!r}. Use one of: {', '.join(known)}.")
    return found


def fingerprint(db: Connection) -> str:
    """Made of every dialog's words, so that only someone who has them all can work it out."""
    return str(value(db, "SELECT sum(digest) FROM dialogs"))


def keys_edition(db: Connection) -> int:
    """A number that changes with any dialog's keys or words."""
    return int(value(db, "SELECT coalesce(bit_xor(hash(id, digest, extra)), 0) FROM dialogs"))


def recorded_calls(db: Connection) -> list[tuple[str, tuple[Lookup, ...], tuple[RecordedCall, ...] | None]]:
    """For each dialog whose log records calls: its id, its look-ups and, if known, its tools' calls."""
    rows = db.execute(
        "SELECT id, calls, recorded FROM dialogs WHERE calls NOT NULL OR recorded NOT NULL ORDER BY n"
    ).fetchall()
    return [
        (dialog_id, codec.read_calls(lookups or "[]"), calls and codec.read_recorded(calls))
        for dialog_id, lookups, calls in rows
    ]


def lengths(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT id, length FROM dialogs").fetchall())


def splits(db: Connection) -> dict[str, str | None]:
    return dict(db.execute("SELECT id, split FROM dialogs").fetchall())


def numbered(db: Connection, ids: Iterable[str]) -> list[int]:
    """Ascending. An unknown id is refused."""
    known = numbers(db)
    return sorted(known.get(dialog_id) or number(db, dialog_id) for dialog_id in ids)
