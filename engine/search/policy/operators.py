"""Bounds, exclusions and choices: what the words around a value say of its operator."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from engine.factors import Features
from engine.search.factors.policy import Asked
from engine.turns.cells import Cells
from engine.turns.statistics import column_key
from engine.turns.text import Text
from kbs.cells import ORDERED
from kbs.linking import Mention
from kbs.markers import DIRECTIONS, Meaning
from kbs.query import Condition
from kbs.text import is_unspaced

REACH = 3  # words between a marker and the value that it bears on
CLAUSE_ENDS = frozenset(".,;:!?，。；！？")


def _reaches(text: Text, last: int, first: int) -> bool:
    """Whether what ends at `last` is shortly before what starts at `first`, in the same clause."""
    if not 0 < last <= first < len(text.tokens) or first - last >= REACH * (
        1 + is_unspaced(text.words[first])
    ):
        return False
    return CLAUSE_ENDS.isdisjoint(text.content[text.tokens[last - 1].end : text.tokens[first].start])


def _is_negated(text: Text, first: int) -> bool:
    return any(_reaches(text, marker.last, first) for marker in text.marked(Meaning.NOT))


def _is_excepted(text: Text, m: Mention) -> bool:
    return any(_reaches(text, marker.last, m.first) for marker in text.marked(Meaning.EXCEPT)) or any(
        _reaches(text, m.last, marker.first) for marker in text.marked(Meaning.NOT_THAT)
    )


def _way(text: Text, m: Mention) -> str | None:
    """The direction that the words give an amount, as < or >."""
    for marker in text.marked(Meaning.RANGE):
        if marker.first <= m.first < marker.last:
            return "<" if any(marker.first <= a.first and a.last <= m.first for a in text.amounts) else ">"
    after = (k for k in text.marked(Meaning.OR_LESS, Meaning.OR_MORE) if _reaches(text, m.last, k.first))
    before = (k for k in text.marked(Meaning.AT_MOST, Meaning.AT_LEAST) if _reaches(text, k.last, m.first))
    for marker in (*after, *reversed(list(before))):
        low, high = min(marker.last, m.last), max(marker.first, m.first)
        if not any(low <= a.first and a.last <= high for a in text.amounts):
            flipped = _is_negated(text, min(marker.first, m.first))
            return "<" if (DIRECTIONS[marker.meaning] == "<") != flipped else ">"
    return None


def features(text: Text, m: Mention, condition: Condition) -> Features:
    if m.how in ORDERED and (way := _way(text, m)):
        if condition.op[0] not in "<>":
            return {Asked.DIRECTED_EQUAL: 1}
        return {Asked.DIRECTED if condition.op[0] == way else Asked.MISDIRECTED: 1}
    denies = condition.op == "!=" or m.how == "opposite"
    if _is_excepted(text, m):
        return {Asked.EXCEPTED: 1 if denies else -1}
    return {Asked.DENIAL if denies else Asked.NEGATED: 1} if _is_negated(text, m.first) else {}


def exclusions(
    text: Text, mentions: Sequence[Mention], cells: Cells, taught: Mapping[str, list[str]]
) -> Iterator[tuple[Mention, Condition]]:
    for m in mentions:
        if cells.kind(m.table, m.column) == "text" and (
            _is_negated(text, m.first)
            or _is_excepted(text, m)
            or "!=" in taught.get(column_key(m.table, m.column), ())
        ):
            yield m, Condition(m.column, "!=", m.value)


def choices(text: Text, cells: Cells) -> Iterator[tuple[Mention, Condition]]:
    """Runs of one column's values with an "or" among them."""
    joints = [marker.first for marker in text.marked(Meaning.OR)]
    worded = [m for m in text.plain if joints and cells.kind(m.table, m.column) in ("text", "number")]
    for _, group in groupby(sorted(worded, key=lambda m: (m.place, m.first)), key=lambda m: m.place):
        runs: list[list[Mention]] = []
        for m in group:
            if not runs or m.first - runs[-1][-1].last > REACH:
                runs.append([])
            runs[-1].append(m)
        for run in runs:
            first, last, values = run[0], run[-1], tuple(sorted({m.value for m in run}))
            if len(values) > 1 and any(first.last <= at < last.first for at in joints):
                spanned = text.mention(first.first, last.last, *first.cell, "exact")
                yield spanned, Condition(first.column, "in", values)
