"""bAbI dialog: a file a split, with `kb.txt` and `candidates.txt`.

A call gives its values by position, and the positions are the columns that any look-up uses. Those are known
only at the end, so dialogs wait in a temporary file.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from annotator.exports.entries import Export
from annotator.exports.entry import Entry
from annotator.exports.making import Capacity
from annotator.exports.staging import open_export
from annotator.exports.turns import SplitNames, equalities, equality_only, results, total
from annotator.grounding.exchanges import Exchange
from annotator.readers.logs.babi import CALL, SILENCE
from kbs.knowledge import KnowledgeBase
from kbs.linking import Linker

Event = tuple[str, Any]  # "user" or "assistant" with a text, "call" with a table and values, or "fact"


def write(folder: Path, export: Export) -> None:
    kb, linker = export.shown, Linker(export.shown, export.language)
    splits = SplitNames("dialogs")
    used: dict[str, set[str]] = {table: set() for table in kb.tables}
    candidates: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=folder) as waiting, ExitStack() as stack:
        for entry in export.entries(Capacity(_refusal)):
            if steps := list(_steps(entry, export, linker)):
                for table, values in (step for kind, step in steps if kind == "call"):
                    used[table].update(values)
                waiting.write(json.dumps([splits[entry.split], steps]) + "\n")
        positions = {
            table: [c for c in kb.profiles[table] if c in columns] for table, columns in used.items()
        }
        files = {
            split: stack.enter_context(
                open_export(folder / f"{'_' * (split in ('kb', 'candidates'))}{split}.txt")
            )
            for split in set(splits.values())
        }
        waiting.seek(0)
        for split, steps in map(json.loads, waiting):
            for number, line in enumerate(_lines(steps, positions), 1):
                files[split].write(f"{number} {line}\n")
                candidates.update(dict.fromkeys(line.split("\t")[1:]))
            files[split].write("\n")
    with open_export(folder / "candidates.txt") as out:
        out.writelines(f"1 {candidate}\n" for candidate in candidates)
    with open_export(folder / "kb.txt") as out:
        _write_knowledge(out, kb)


def _refusal(call: Exchange) -> str | None:
    if call.kind == "write":
        return "the format has no writes"
    if call.query and any(value.startswith("R_") for value in equalities(call.query).values()):
        return "a value starts with R_, which marks an unset one"
    return equality_only(call)


def _token(value: str) -> str:
    return "_".join(value.split())


def _facts(table: str, row: dict[str, str], kb: KnowledgeBase) -> Iterator[str]:
    key = kb.key(table)
    entity = _token(row[key] if key and row.get(key) else " ".join(row.values()))
    return (
        f"{entity} R_{_token(column)} {_token(cell)}"
        for column, cell in row.items()
        if cell and column != key
    )


def _write_knowledge(out: TextIO, kb: KnowledgeBase) -> None:
    for name, table in kb.tables.items():
        for row in map(table.row, range(len(table))):
            out.writelines(f"1 {fact}\n" for fact in _facts(name, row, kb))


def _utterance(text: str, linker: Linker) -> str:
    """On one line, with each value said in full as its token: loaders split at spaces to find entities."""
    pieces, done = [], 0
    for mention in sorted(linker.link(text), key=lambda mention: (mention.start, -mention.end)):
        if (
            mention.how == "exact"
            and mention.start >= done
            and _letters(text[mention.start : mention.end]) == _letters(mention.value)
        ):
            whole = text.lower().find(mention.value.lower(), max(done, mention.start - 2), mention.end + 2)
            start, end = (mention.start, mention.end) if whole < 0 else (whole, whole + len(mention.value))
            pieces += [text[done:start], _token(mention.value)]
            done = end
    line = " ".join(" ".join([*pieces, text[done:]]).split())
    return f"' {line}" if line.startswith((CALL, SILENCE)) or re.match(r"\S+ R_", line) else line


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _steps(entry: Entry, export: Export, linker: Linker) -> Iterator[Event]:
    if not any(message["role"] != "system" and message["content"].strip() for message in entry.messages):
        export.omit(entry, "nobody says anything")
        return
    calls = [(one, one.query) for one in entry.exchanges if one.query and not one.refusal]
    for turn, message in enumerate(entry.messages):
        for call, query in calls:
            if call.turn != turn:
                continue
            yield "call", (query.table, equalities(query))
            yield from (
                ("fact", fact) for row in results(call) for fact in _facts(query.table, row, export.shown)
            )
            if not total(call):
                yield "fact", f"{CALL} no result"
        if message["role"] != "system" and (text := _utterance(message["content"], linker)):
            yield message["role"], text


def _lines(steps: list[Event], positions: dict[str, list[str]]) -> Iterator[str]:
    said: list[str] = []
    for kind, step in steps:
        if kind == "user":
            said.append(step)
        elif kind == "fact":
            yield step
        else:
            reply = _call(step[0], step[1], positions) if kind == "call" else step
            yield f"{' '.join(said) or SILENCE}\t{reply}"
            said.clear()
    if said:
        yield f"{' '.join(said)}\t{SILENCE}"


def _call(table: str, values: dict[str, str], positions: dict[str, list[str]]) -> str:
    named = [table] if len(positions) > 1 else []
    return " ".join([CALL, *map(_token, named + [values.get(c, f"R_{c}") for c in positions[table]])])
