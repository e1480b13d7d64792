"""Predictions scored against gold look-ups."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby
from typing import Any

from engine.predictions import PredictedLookup, Prediction
from kbs.errors import AnnotatorError
from kbs.query import Condition, Query

BINS = 10
CACHED = 50_000  # conditions
SURE = 0.9  # the confidence from which `right_when_sure` counts
PRECISE = 0.95  # the precision that `coverage_at_95` keeps

Judgement = tuple[float, bool]
"""A prediction's confidence, and whether it was right."""

Excuse = Callable[[str, int, Query], bool]
"""Whether the gold would lack this look-up, by dialog id, turn and query, even if it had been made."""


class Verdict(Enum):
    RIGHT = auto()
    WRONG = auto()
    EXCUSED = auto()  # the gold cannot judge it


@dataclass(frozen=True, slots=True)
class GoldLookup:
    """Right at any agent message from `earliest` to `turn`, with or without the conditions not `required`.

    `stand_ins` pairs each other way to write a condition with that condition. `alternatives` are other
    queries for the same call. Conditions are held as `compared`; `query` is as the gold wrote it.
    """

    turn: int
    earliest: int
    table: str
    required: frozenset[Condition]
    allowed: frozenset[Condition]
    stand_ins: tuple[tuple[Condition, Condition], ...] = ()
    alternatives: tuple["GoldLookup", ...] = ()
    tags: tuple[str, ...] = ()
    query: Query | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "GoldLookup":
        query = Query.from_json(data)._replace(order=(), limit=None)
        items = [one.to_json() for one in query.as_used.where] if query.used else data["where"]
        where = [(compared(Condition.from_json(item)), item) for item in items]
        stand_ins = tuple((other, condition) for condition, item in where for other in _rewritings(item))
        return cls(
            int(data["turn"]),
            int(data.get("earliest", data["turn"])),
            data["table"],
            frozenset(condition for condition, item in where if not item.get("either")),
            frozenset(condition for condition, _ in [*where, *stand_ins]),
            stand_ins,
            tuple(cls.from_json({**other, "turn": data["turn"]}) for other in data.get("alternatives") or ()),
            (*map(str, data.get("tags") or ()), *["join"] * bool(data.get("join"))),
            query,
        )

    def is_query(self, query: Query) -> bool:
        """A sort and a limit are not judged, and a text search is judged by the row that it used."""
        if query.table != self.table:
            return False
        said = set(map(compared, query.as_used.conditions))
        meant = said | {condition for other, condition in self.stand_ins if other in said}
        return said <= self.allowed and self.required <= meant

    def is_alternative(self, query: Query) -> bool:
        return any(other.is_query(query) for other in self.alternatives)

    def is_at(self, turn: int) -> bool:
        return self.earliest <= turn <= self.turn


@dataclass(frozen=True, slots=True)
class Gold:
    """A dialog's true look-ups. `optional` ones, and one at each `unjudged` turn, count neither way."""

    id: str
    lookups: tuple[GoldLookup, ...]
    optional: tuple[GoldLookup, ...] = ()
    unjudged: tuple[int, ...] = ()
    split: str | None = None

    @classmethod
    def from_json(cls, line: Mapping[str, Any]) -> "Gold":
        """From a line of a gold file or an export. A look-up that cannot be expressed is unjudged."""
        queries = line["queries"]
        unexpressed = [query["turn"] for query in queries if query["table"] is None]
        return cls(
            str(line["id"]),
            tuple(GoldLookup.from_json(query) for query in queries if query["table"] is not None),
            tuple(map(GoldLookup.from_json, line.get("optional", ()))),
            tuple(map(int, [*line.get("unjudged", ()), *unexpressed])),
            line.get("split"),
        )

    def verdict(self, turn: int, query: Query, excuse: Excuse | None = None) -> Verdict:
        """On one look-up, as if it were the dialog's only prediction."""
        return match(self, [PredictedLookup(turn, query, 1.0)], excuse=excuse).verdicts[0][1]


@dataclass(frozen=True, slots=True)
class Matching:
    """A dialog's predictions in turn order, and for each of its gold look-ups whether one matched it."""

    verdicts: tuple[tuple[PredictedLookup, Verdict], ...]
    found: tuple[bool, ...]

    @property
    def judged(self) -> list[tuple[PredictedLookup, bool]]:
        return [
            (one, verdict is Verdict.RIGHT)
            for one, verdict in self.verdicts
            if verdict is not Verdict.EXCUSED
        ]


def match(
    gold: Gold, lookups: Iterable[PredictedLookup], placed: bool = True, excuse: Excuse | None = None
) -> Matching:
    """One to one. A gold look-up's own query has first claim on it, then its alternatives."""
    ordered = sorted(lookups, key=lambda lookup: lookup.turn)
    found, right = [False] * len(gold.lookups), [False] * len(ordered)
    for same in (GoldLookup.is_query, GoldLookup.is_alternative):
        for place, lookup in enumerate(ordered):
            for index, wanted in enumerate(gold.lookups):
                free = not (found[index] or right[place])
                if free and (wanted.is_at(lookup.turn) or not placed) and same(wanted, lookup.query):
                    found[index] = right[place] = True
    optional, unjudged = list(gold.optional), list(gold.unjudged)
    verdicts = []
    for place, lookup in enumerate(ordered):
        turn, query, verdict = lookup.turn, lookup.query, Verdict.EXCUSED
        if right[place]:
            verdict = Verdict.RIGHT
        elif made := [one for one in optional if one.turn <= turn and one.is_query(query)]:
            optional.remove(made[0])
        elif turn in unjudged:
            unjudged.remove(turn)
        elif not (excuse and excuse(gold.id, turn, query)):
            verdict = Verdict.WRONG
        verdicts.append((lookup, verdict))
    return Matching(tuple(verdicts), tuple(found))


def judge(
    gold: Gold, lookups: Iterable[PredictedLookup], placed: bool = True, excuse: Excuse | None = None
) -> list[tuple[PredictedLookup, bool]]:
    """The look-ups that the gold can judge, in turn order, and whether each is right."""
    return match(gold, lookups, placed, excuse).judged


def evaluate(
    gold: Iterable[Gold], predictions: Iterable[Prediction], excuse: Excuse | None = None
) -> dict[str, float]:
    """The metrics of docs/benchmarks.md over the gold's dialogs."""
    placed: list[Judgement] = []
    anywhere: list[bool] = []
    tagged: defaultdict[str, list[bool]] = defaultdict(list)
    count: Counter[str] = Counter()
    for dialog, prediction in _paired(gold, predictions):
        matching = match(dialog, prediction.lookups, excuse=excuse)
        judged = matching.judged
        placed += [(lookup.confidence, right) for lookup, right in judged]
        anywhere += [right for _, right in judge(dialog, prediction.lookups, False, excuse)]
        for lookup, found in zip(dialog.lookups, matching.found, strict=True):
            for tag in lookup.tags:
                tagged[tag].append(found)
        count.update(dialogs=1, wanted=len(dialog.lookups), said=len(prediction.lookups))
        count["exact"] += all(matching.found) and all(right for _, right in judged)
        count["single"] += len(dialog.lookups) == 1
        if len(dialog.lookups) == 1 and judged:
            first, _ = min(judged, key=lambda pair: (pair[0].turn, not pair[1]))
            count["query"] += dialog.lookups[0].is_query(first.query)
            count["position"] += dialog.lookups[0].is_at(first.turn)
    hits, wanted = sum(right for _, right in placed), count["wanted"]
    sure = [right for confidence, right in placed if confidence >= SURE]
    shares = ({"right_when_sure": sure} if sure else {}) | {
        f"recall_{tag}": tagged[tag] for tag in sorted(tagged)
    }
    return {
        "dialogs": count["dialogs"],
        "placed_f1": _f1(hits, len(placed), wanted),
        "strict_f1": _f1(hits, count["said"], wanted),
        "placed_precision": hits / max(1, len(placed)),
        "placed_recall": hits / max(1, wanted),
        "query_f1": _f1(sum(anywhere), len(anywhere), wanted),
        "dialog_exact": count["exact"] / count["dialogs"],
        "single_query_accuracy": count["query"] / max(1, count["single"]),
        "single_position_accuracy": count["position"] / max(1, count["single"]),
        "excused_per_gold": (count["said"] - len(placed)) / max(1, wanted),
        "calibration_error": calibration_error(placed),
        "coverage_at_95": right_while_precise(placed, PRECISE) / max(1, wanted),
    } | {name: sum(cases) / len(cases) for name, cases in shares.items()}


def calibration_error(outcomes: Sequence[Judgement]) -> float:
    """How far confidence is from the share that is right, averaged over bins of equal width."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for confidence, right in outcomes:
        gaps[min(BINS - 1, int(BINS * confidence))] += confidence - right
    return sum(map(abs, gaps.values())) / max(1, len(outcomes))


def right_while_precise(outcomes: Iterable[Judgement], precision: float) -> int:
    """The most right predictions that a confidence threshold can keep at this precision."""
    most = hits = kept = 0
    for _, tied in groupby(sorted(outcomes, reverse=True), key=lambda outcome: outcome[0]):
        verdicts = [right for _, right in tied]
        hits, kept = hits + sum(verdicts), kept + len(verdicts)
        if hits >= precision * kept:
            most = hits
    return most


@lru_cache(CACHED)
def compared(condition: Condition) -> Condition:
    """With its values `plain`. A list of one value is an equality."""
    column, op, value = condition
    if isinstance(value, str):
        return Condition(column, op, plain(value))
    members = tuple(sorted(set(map(plain, value))))
    return Condition(column, "=", members[0]) if len(members) == 1 else Condition(column, op, members)


def plain(value: str) -> str:
    """Without what does not count: letter case, underscores, trailing decimal zeros, an hour's padding."""
    text = " ".join(value.casefold().replace("_", " ").split())
    if re.fullmatch(r"\d+\.\d+", text):
        return re.sub(r"\.?0*$", "", text)
    return re.sub(r"^(\d:\d\d)$", r"0\1", text)


def _rewritings(item: Mapping[str, Any]) -> Iterator[Condition]:
    """With each operator of `also`, and with a `party`'s amount as one person's share."""
    shares = [f"{float(item['value']) / float(item['party']):.2f}"] if "party" in item else []
    for op in (item["op"], *item.get("also", ())):
        for value in [item["value"]] * (op != item["op"]) + shares:
            yield compared(Condition.from_json({**item, "op": op, "value": value}))


def _paired(gold: Iterable[Gold], predictions: Iterable[Prediction]) -> Iterator[tuple[Gold, Prediction]]:
    waiting = {dialog.id: dialog for dialog in gold}
    if not waiting:
        raise AnnotatorError("There are no gold dialogs to score. Check the gold file and the split.")
    for prediction in predictions:
        if dialog := waiting.pop(prediction.dialog_id, None):
            yield dialog, prediction
    require_predicted(list(waiting))


def require_predicted(lacking: Sequence[str]) -> None:
    if lacking:
        raise AnnotatorError(
            f"{len(lacking)} gold dialogs have no prediction, such as {lacking[0]!r}. "
            "Ingest their logs, then run `annotator label`."
        )


def _f1(hits: int, said: int, wanted: int) -> float:
    return 2 * hits / (said + wanted) if said or wanted else 1.0
