"""Predicted calls scored against gold calls."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.dialogs import Dialog
from engine.scoring.metrics import PRECISE, SURE, Judgement, calibration_error, plain, right_while_precise
from kbs.tools import Call, Tool

UNSET: tuple[object, ...] = (None, "", [], {})
Tools = Mapping[str, Tool]


@dataclass(frozen=True, slots=True)
class Case:
    """A dialog's true calls, and the predicted ones with their confidences."""

    dialog: Dialog
    gold: Sequence[Call]
    predicted: Sequence[Call]
    confidences: Sequence[float]


@dataclass(frozen=True, slots=True)
class Matching:
    """Indices of the predictions that are `right` and `wrong`. A match of an optional call is neither."""

    right: tuple[int, ...]
    wrong: tuple[int, ...]
    missed: int

    @property
    def faults(self) -> int:
        return len(self.wrong) + self.missed


def compared(call: Call, tools: Tools, ignored: Collection[str] = ()) -> tuple[Any, ...]:
    """The tool and its arguments, without what does not count: spelling, order and a default left out.

    Lists of one length pair up, as old items do with new ones, so the pairs count too.
    """
    properties = tools[call.tool].parameters.get("properties", {}) if call.tool in tools else {}
    defaults = {name: one.get("default") for name, one in properties.items() if isinstance(one, Mapping)}
    given = _set(defaults) | _set(call.arguments)
    names = sorted(given.keys() - set(ignored))
    lists = [list(map(_value, given[name])) for name in names if _is_flat_list(given[name])]
    pairs = sorted(zip(*lists, strict=True)) if len({len(one) for one in lists}) == 1 else []
    return call.tool, [(name, _value(given[name])) for name in names], pairs


def _set(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value not in UNSET}


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(one, Mapping | list) for one in value)


def _value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return sorted((name, str(_value(one))) for name, one in _set(value).items())
    return sorted(str(_value(one)) for one in value) if isinstance(value, list) else plain(str(value))


def match(dialog: Dialog, gold: Sequence[Call], predicted: Sequence[Call], tools: Tools) -> Matching:
    """By tool, arguments and position. An optional call excuses one prediction, wherever that is placed."""

    def same(one: Call, wanted: Call) -> bool:
        return compared(one, tools, wanted.loose) == compared(wanted, tools, wanted.loose)

    return _largest_matching(dialog, gold, predicted, same)


def _largest_matching(
    dialog: Dialog, gold: Sequence[Call], predicted: Sequence[Call], same: Callable[[Call, Call], bool]
) -> Matching:
    """By augmenting paths. Required calls go first, and a call that is matched once stays matched."""
    options = [
        [
            index
            for index, one in enumerate(predicted)
            if one.tool == wanted.tool and (wanted.optional or _is_placed(dialog, one, wanted))
            if same(one, wanted)
        ]
        for wanted in gold
    ]
    partners: dict[int, int] = {}

    def augment(wanted: int, visited: set[int]) -> bool:
        for index in (one for one in options[wanted] if one not in visited):
            visited.add(index)
            if index not in partners or augment(partners[index], visited):
                partners[index] = wanted
                return True
        return False

    required = [index for index, one in enumerate(gold) if not one.optional]
    for wanted in required + [index for index, one in enumerate(gold) if one.optional]:
        augment(wanted, set())
    right = tuple(sorted(index for index, wanted in partners.items() if not gold[wanted].optional))
    wrong = tuple(index for index in range(len(predicted)) if index not in partners)
    return Matching(right, wrong, len(required) - len(right))


def _is_placed(dialog: Dialog, one: Call, wanted: Call) -> bool:
    latest = min(wanted.turn if wanted.latest is None else wanted.latest, len(dialog.messages) - 1)
    return wanted.turn <= one.turn <= latest and dialog.messages[one.turn].role == "assistant"


def evaluate(cases: Iterable[Case], tools: Tools, writers: Collection[str]) -> dict[str, float]:
    """The metrics over calls of docs/benchmarks.md. `writers` names the tools that count as writes."""
    gold, right, wrong = Counter[str](), Counter[str](), Counter[str]()
    tool_right, tool_wrong = Counter[str](), Counter[str]()
    outcomes: list[Judgement] = []
    exact: list[bool] = []
    for case in cases:
        whole = match(case.dialog, case.gold, case.predicted, tools)
        by_tool = _largest_matching(case.dialog, case.gold, case.predicted, lambda *_: True)
        gold.update(one.tool for one in case.gold if not one.optional)
        for tally, indices in zip(
            (right, wrong, tool_right, tool_wrong),
            (whole.right, whole.wrong, by_tool.right, by_tool.wrong),
            strict=True,
        ):
            tally.update(case.predicted[index].tool for index in indices)
        outcomes += [(case.confidences[index], index in whole.right) for index in whole.right + whole.wrong]
        exact.append(not whole.faults)

    def f1(hits: Counter[str], misses: Counter[str], names: Collection[str]) -> float | None:
        found, spurious, wanted = (sum(tally[name] for name in names) for tally in (hits, misses, gold))
        return 2 * found / (found + spurious + wanted) if wanted else None

    called = {*gold, *wrong}
    sure = [is_right for confidence, is_right in outcomes if confidence >= SURE]
    scores = {
        "dialogs": len(exact),
        "call_f1": f1(right, wrong, called),
        "read_f1": f1(right, wrong, called - set(writers)),
        "write_f1": f1(right, wrong, writers),
        "write_tool_f1": f1(tool_right, tool_wrong, writers),
        "calls_exact": sum(exact) / max(1, len(exact)),
        "calibration_error": calibration_error(outcomes) if outcomes else None,
        "coverage_at_95": right_while_precise(outcomes, PRECISE) / max(1, gold.total()) if outcomes else None,
        "right_when_sure": sum(sure) / len(sure) if sure else None,
    }
    return {name: score for name, score in scores.items() if score is not None}
