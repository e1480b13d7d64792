"""The columns of which a message lists several values, and so gives examples rather than one row's cell."""

from collections.abc import Iterable

from engine.turns.headers import Place
from kbs.linking import Mention


def listed_columns(mentions: Iterable[Mention]) -> set[Place]:
    first: dict[Place, str] = {}
    return {m.place for m in mentions if first.setdefault((m.table, m.column), m.value) != m.value}
