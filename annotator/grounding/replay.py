"""A dialog's calls made again against the tables: each sees what the writes before it changed."""

import random
import re
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress

from annotator.grounding.exchanges import Exchange, Found
from annotator.grounding.rows import Rows
from annotator.grounding.staleness import Staleness
from annotator.grounding.values import leaves, squashed, stated_values
from annotator.values.records import Annotated
from kbs.binding import Overlay, identifier, is_carried_out, leaves_of, queries_of, result_of, typed
from kbs.binding.schemas import as_text
from kbs.knowledge import KnowledgeBase
from kbs.query import Query

ANY_CODE = "AA000000"  # the shape of a made-up id, where no table has one
FEW_ROWS = 2  # of a result that is never abridged
SHORTEST_NUMBER = 5  # digits of a bare number that is taken for a code, and not for a year or a price


class Replay:
    """Results hold only the `shown` columns."""

    def __init__(self, kb: KnowledgeBase, rows: Rows, shown: Callable[[str, str], bool]) -> None:
        self._kb, self._rows, self._shown = kb, rows, shown
        self._staleness, self._result = Staleness(kb), partial(result_of, kb=kb, shown=shown)

    def played(self, dialog: Annotated, plan: Sequence[Exchange], abridged: bool = False) -> list[Exchange]:
        """A long result that is `abridged` holds only the rows that the dialog names."""
        overlay, done = Overlay(), list[Exchange]()
        made: dict[int, str] = {}
        first = dict(overlay.cells)  # each row's first change: a later one may undo it
        for place, one in enumerate(plan):
            one = _filled(one, made) if one.takes and one.call.open else one
            if one.refusal:
                pass
            elif one.call.open:
                one = one._replace(refusal=f"the argument {one.call.open[0]} of {one.call.tool} is open")
            elif one.query:
                one = self._looked_up(one, one.query, dialog, overlay)
            elif one.kind == "read":
                one = self._read(one, dialog, overlay, plan if abridged else None)
            else:
                one = one._replace(done=_is_done(one))
                if one.done and (code := self._created(one, place, plan, done, dialog)):
                    made[place] = code
                one = self._written(one, dialog, overlay, made.get(place))
                if one.tool:
                    overlay = overlay.after(one.call, one.tool, self._kb, dialog.id, made.get(place))
                    first = {**overlay.cells, **first}
            done.append(one)
        return self._staleness.removed(dialog, done, Overlay(first))

    def _found(self, query: Query, dialog: Annotated, turn: int, overlay: Overlay) -> Found:
        kb, table, key = self._kb, query.table, self._rows.key(query.table)
        numbers, row = overlay.rows(kb, query), partial(overlay.row, kb, table)
        picked = self._rows.picked(query, numbers, dialog, turn)
        stored = kb.tables[table].cells
        names = [row(one)[key] if overlay.cells else stored[key][one] for one in picked] if key else []
        return Found(query, len(numbers), picked, list(map(squashed, names)), row)

    def _looked_up(self, one: Exchange, query: Query, dialog: Annotated, overlay: Overlay) -> Exchange:
        found = self._found(query, dialog, one.turn, overlay)
        columns = [name for name in self._kb.tables[query.table].columns if self._shown(query.table, name)]
        rows = [{name: row[name] for name in columns} for row in found.rows]
        return one._replace(found=found, result={"total": found.total, "rows": rows})

    def _read(
        self, one: Exchange, dialog: Annotated, overlay: Overlay, plan: Sequence[Exchange] | None
    ) -> Exchange:
        if one.recorded:
            return one
        if not one.tool:
            return one._replace(refusal=f"no tool is named {one.call.tool}")
        asked = queries_of(one.call, one.tool, self._kb, dialog.id) if one.call.ok else ()
        found = self._found(asked[0], dialog, one.turn, overlay) if asked else None

        def pick(query: Query, rows: Sequence[int]) -> Sequence[int]:
            if found and len(rows) == found.total:
                return found.numbers
            return self._rows.picked(query, rows, dialog, one.turn)

        result = partial(self._result, one.call, one.tool, dialog=dialog.id, overlay=overlay, queries=asked)
        is_long = found and len(asked) == 1 and len(found.names) > FEW_ROWS
        if not (plan and found and is_long) or self._staleness.may_touch(found.query.table, plan):
            return one._replace(result=result(pick=pick), found=found)
        said = squashed(" ".join([message["content"] or "" for message in dialog.messages[one.turn :]]))
        named = set(compress(found.numbers, map(said.__contains__, found.names)))
        brief = result(pick=lambda query, rows: [row for row in pick(query, rows) if row in named])
        return one._replace(result=brief, found=found, whole=partial(result, pick=pick))

    def _written(self, one: Exchange, dialog: Annotated, overlay: Overlay, created: str | None) -> Exchange:
        if one.recorded:
            return one
        if not (one.tool and one.tool.binding):
            return one._replace(result={"ok": one.call.ok} | ({"reference": created} if created else {}))
        result = self._result(one.call, one.tool, dialog=dialog.id, overlay=overlay, created=created)
        return one._replace(result=result)

    def _created(
        self, one: Exchange, place: int, plan: Sequence[Exchange], done: Sequence[Exchange], dialog: Annotated
    ) -> str | None:
        """The write's new code: as a later call has it, as the agent gives it, or else made up."""
        write = one.tool.binding if one.tool else None
        table = (
            write.table if write and write.effect == "creates" and write.table in self._kb.tables else None
        )
        taken = [taken for later in plan[place + 1 :] for taken in later.takes if taken.place == place]
        later = [other.call.arguments for other in plan[place:] if other.turn == one.turn]
        before = [message["content"] for message in dialog.messages[: one.turn]]
        earlier = [before, later, [other.value for other in done]]
        known = " ".join(squashed(as_text(value)) for _, value in leaves(earlier))
        given = (value for some in taken for value in some.values if squashed(value) not in known)
        said = (
            code
            for code in _codes(dialog, one)
            if squashed(code) not in known and not self._is_listed(code, but=table)
        )
        if one.recorded:
            fields = [some.field for some in taken] + [identifier(self._kb, table) if table else None]
            return next((as_text(v) for name, v in leaves(one.value) if name in fields), None)
        if not table and _makes_record_later(plan, place):
            return next(given, None)
        if code := next(given, None) or next(said, None):
            return code
        is_needed = any(not some.values for some in taken) or (table and self._adds_row(one, dialog))
        return self._made_up(table, f"{dialog.id} {place}") if is_needed else None

    def _adds_row(self, one: Exchange, dialog: Annotated) -> bool:
        assert one.tool
        changed = Overlay().after(one.call, one.tool, self._kb, dialog.id).cells
        return any(row >= len(self._kb.tables[table]) for table, row in changed)

    def _is_listed(self, code: str, but: str | None) -> bool:
        """A code that a table has comes from a read. A later dump may have the record that a write made."""
        return any(
            table != but and len(self._kb.index(table, key).rows_of(code)) for table, key in self._keys
        )

    @cached_property
    def _keys(self) -> list[tuple[str, str]]:
        return [(table, key) for table in self._kb.tables if (key := identifier(self._kb, table))]

    def _made_up(self, table: str | None, seed: str) -> str:
        """Shaped like the table's own ids, and none of them."""
        key = dict(self._keys).get(table or "")
        cells = self._kb.tables[table].cells[key] if table and key else ()
        like, chance = max(cells[-100:], key=len, default=""), random.Random(seed)
        like = like if re.search(r"\d", like) else ANY_CODE
        while True:
            code = re.sub(r"\d", lambda _: chance.choice(string.digits[1:]), like)
            if not (table and key and len(self._kb.index(table, key).rows_of(code))):
                return code
            like += "0"


def _is_done(one: Exchange) -> bool:
    return is_carried_out(one.call, one.tool) if one.tool and one.tool.binding else one.call.ok


def _makes_record_later(plan: Sequence[Exchange], place: int) -> bool:
    """Of several writes before one message, a new code is that of the one which makes a record."""
    bindings = (one.tool.binding for one in plan[place + 1 :] if one.tool and one.turn == plan[place].turn)
    return any(write and write.kind == "write" and write.effect == "creates" for write in bindings)


def _codes(dialog: Annotated, write: Exchange) -> Iterator[str]:
    """Those that the agent gives before the customer speaks again."""
    for turn, message in enumerate(dialog.messages[write.turn :], write.turn):
        if message["role"] == "user" and turn > (write.call.latest or write.turn):
            return
        for value in stated_values(message["content"] or "") if message["role"] == "assistant" else ():
            is_number = value.text.isdecimal() and len(value.text) >= SHORTEST_NUMBER
            if is_number or (value.shape == "code" and "@" not in value.text):
                yield value.text


def _filled(one: Exchange, made: Mapping[int, str]) -> Exchange:
    """An id that an earlier write created is not open."""
    arguments = dict(one.call.arguments)
    for taken in (taken for taken in one.takes if taken.place in made and taken.parameter in one.call.open):
        leaf = leaves_of(one.tool).get((taken.parameter,)) if one.tool else None
        value = typed(made[taken.place], leaf.schema) if leaf else made[taken.place]
        given = arguments[taken.parameter]
        if given is None:
            arguments[taken.parameter] = [value] if leaf and leaf.many else value
        elif isinstance(given, list) and given.count(None) == 1:
            arguments[taken.parameter] = [value if item is None else item for item in given]
    return one._replace(call=replace(one.call, arguments=arguments))
