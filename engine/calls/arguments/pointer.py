"""One pointer for every parameter: slot by slot, a softmax over the options, given the arguments so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import exp, log
from typing import Any

from rapidfuzz import fuzz

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.context import Context
from engine.calls.arguments.features import SlotEvidence
from engine.calls.arguments.words import UNFILLED
from engine.calls.options import NOTHING, OPEN, Option, find_options
from engine.calls.records import CACHED
from engine.calls.slots import Signature, Slot, canonical
from engine.calls.state import DialogState, Pointed
from engine.calls.weights import GroupedWeights, Groups
from engine.factors import Features, dot, sigmoid
from kbs.tools import Call

Alternative = tuple[Groups, Features, float]
"""One way that a choice could go, and 1 if it is right."""
Teach = Callable[[Sequence[Alternative]], None]
Filled = tuple[Pointed, ...]

MARGIN = 6.0  # nats behind the best option, past which one is not weighed further
KEPT = 8  # options that are weighed against the other arguments
LEAST_CHANCE = 0.05  # of a way to fill a read's slots, against the best
OTHERS = 4
SPELLED_ALIKE = 80  # of 100


@lru_cache(CACHED)
def groups_of(slot: Slot) -> Groups:
    kind = "write" if slot.writes else "read"
    if slot.many:
        return "item", slot.name
    return (
        "argument",
        f"argument {kind}",
        f"argument {slot.sort}",
        *["argument optional", f"argument optional {kind}"] * (not slot.required),
        slot.name,
    )


@dataclass(eq=False)
class Pointer:
    """The pointer at work on one dialog. Given `teach`, it reports each choice that a known call settles."""

    dialog: AnalysedDialog
    weights: GroupedWeights
    lexical: bool = False
    teach: Teach | None = None
    mends: bool = (
        False  # whether a known value that is no option gives way to one that is spelled much like it
    )
    trusts: bool = False  # whether the slots that a known call leaves out go unweighed
    moments: dict[Signature, Mapping[int, float]] = field(default_factory=dict)  # each write's, by turn
    _evidence: dict[str, SlotEvidence] = field(default_factory=dict)
    _weighed: dict[tuple[Slot, int, tuple[Option, ...] | None], list[tuple[float, Option, Features]]] = field(
        default_factory=dict
    )

    def mending(self) -> "Pointer":
        return replace(self, mends=True)

    def evidence(self, slot: Slot) -> SlotEvidence:
        if slot.kin not in self._evidence:
            self._evidence[slot.kin] = SlotEvidence(self.dialog, slot, find_options(self.dialog, slot))
        return self._evidence[slot.kin]

    def weighed(
        self, slot: Slot, turn: int, among: tuple[Option, ...] | None = None
    ) -> list[tuple[float, Option, Features]]:
        """The options by what speaks for them alone, best first."""
        if (slot, turn, among) not in self._weighed:
            weights = self.weights.of(groups_of(slot))
            found = self.evidence(slot).features(turn, self.lexical, among)
            scored = [(dot(weights, features), option, features) for option, features in found.items()]
            self._weighed[slot, turn, among] = sorted(scored, key=lambda one: -one[0])
        return self._weighed[slot, turn, among]

    def _choices(
        self, slot: Slot, context: Context, everything: bool = False
    ) -> list[tuple[float, Option, Features, Features]]:
        among = context.allowed(slot, self.evidence(slot).options) if slot.listed else None
        weights, weighed = self.weights.of(groups_of(slot)), self.weighed(slot, context.state.turn, among)
        found = []
        for rank, (score, option, own) in enumerate(weighed):
            if (
                (rank < KEPT and score > weighed[0][0] - MARGIN)
                or everything
                or slot.listed
                or context.calls_for(option)
            ):
                joint = context.features(slot, option, len(weighed))
                found.append((score + dot(weights, joint), option, own, joint))
        if not slot.many and not (
            found
            and slot.required
            and (slot.sort == "prose" or slot.binding.role == "commit" or slot.is_count)
        ):
            rest = OPEN if slot.required else NOTHING
            later = context.signature.slots[context.signature.slots.index(slot) + 1 :]
            last = (
                not slot.required
                and context.is_idle
                and not any(self._is_wished(one, context) for one in later)
            )
            joint = context.unfilled(slot, last and self._is_wished(slot, context))
            if self.lexical:
                joint[UNFILLED] = 1
            found.append((dot(weights, joint), rest, {}, joint))
        return sorted(found, key=lambda one: -one[0])

    def _is_wished(self, slot: Slot, context: Context) -> bool:
        return slot.sort != "prose" and any(
            "by_customer" in own for *_, own in self.weighed(slot, context.state.turn)
        )

    def fill(self, signature: Signature, state: DialogState, start: Context, width: int) -> list[Context]:
        """The likeliest ways to fill a tool's slots, by beam search."""
        beam = [start]
        for slot in signature.slots:
            if not slot.required and not slot.leader and not self.weighed(slot, state.turn):
                continue
            if slot.listed:
                beam = [self._listed(slot, context) for context in beam]
                if slot.leader and slot.listed == len(slot.path):
                    beam = [context.paired(slot) for context in beam]
                continue
            ways = [
                (context.log_chance + log(one.chance), context, one)
                for context in beam
                for one in self._pointed(slot, self._choices(slot, context))[:width]
            ]
            ways = sorted(ways, key=lambda way: -way[0])[:width]
            beam = [
                context.having([one])
                for chance, context, one in ways
                if chance > ways[0][0] + log(LEAST_CHANCE)
            ]
        return beam

    def _listed(self, slot: Slot, context: Context) -> Context:
        if slot.many:
            return context.having(self._items(slot, self._choices(slot, context)))
        for partner in context.led(slot):
            context = context.having(self._pointed(slot, self._choices(slot, context.beside(partner)))[:1])
        return context

    def _pointed(
        self, slot: Slot, choices: Sequence[tuple[float, Option, Features, Features]]
    ) -> list[Pointed]:
        odds = [exp(max(-50.0, score - choices[0][0])) for score, *_ in choices]
        total, best = sum(odds), [option for _, option, *_ in choices[: OTHERS + 1]]
        return [
            Pointed(slot, option, these / total, best)
            for these, (_, option, *_) in zip(odds, choices, strict=True)
        ]

    def _items(
        self, slot: Slot, choices: Sequence[tuple[float, Option, Features, Features]]
    ) -> list[Pointed]:
        """Each option is in a list or not. The first's chance allows for those that are left out."""
        best = [option for _, option, *_ in choices[: OTHERS + 1]]
        count = max(slot.required, sum(score > 0 for score, *_ in choices))
        rest = 1.0
        for score, *_ in choices[count:]:
            rest *= sigmoid(-score)
        found = [Pointed(slot, option, sigmoid(score), best) for score, option, *_ in choices[:count]]
        if not found:
            return [Pointed(slot, OPEN if slot.required else NOTHING, rest, best)]
        return [found[0]._replace(chance=found[0].chance * rest), *found[1:]]

    def follow(
        self,
        signature: Signature,
        context: Context,
        call: Call,
        also: Sequence[Call] = (),
        teaching: bool = True,
    ) -> Context:
        """Fill the slots as a known call has them, and its blanks as the pointer would.

        The values of the calls `also` to be made are no mistakes.
        """
        for slot in signature.slots:
            given = slot.given(call.arguments)
            if slot.path[0] in call.loose or (given and all(value is None for value in given)):
                if slot.listed:
                    context = self._listed(slot, context)
                else:
                    context = context.having(self._pointed(slot, self._choices(slot, context))[:1])
                continue
            if self.trusts and not given and not slot.required:
                continue
            excused = {canonical(value) for other in also for value in slot.given(other.arguments)}
            if slot.many:
                context = context.having(self._known_items(slot, context, given, excused, teaching))
            elif slot.leader:
                partners = context.led(slot)
                for partner, value in zip(partners, [*given, *[""] * len(partners)], strict=False):
                    context = context.having(
                        [self._known(slot, context.beside(partner), value, set(), teaching)]
                    )
            else:
                context = context.having(
                    [self._known(slot, context, next(iter(given), ""), excused, teaching)]
                )
                also = [
                    other
                    for other in also
                    if list(map(canonical, slot.given(other.arguments))) == list(map(canonical, given))
                ]
        return context

    def _known(self, slot: Slot, context: Context, value: Any, excused: set[str], teaching: bool) -> Pointed:
        choices = self._choices(slot, context, everything=True)
        pointed = self._pointed(slot, choices)
        if value is None:
            return pointed[0]
        text = canonical(value)
        same = {text, *["", slot.default] * (text in ("", slot.default) and not slot.required)}
        found = next((one for one in pointed if one.option.text == text), None)
        if (
            self.mends
            and value != ""
            and slot.sort != "prose"
            and (found is None or (slot.place and not found.option.in_table and not slot.sets))
        ):
            known = [one for one in pointed if one.option.in_table or one.option.member]
            close = [
                one
                for one in known
                if fuzz.ratio(text, one.option.text) >= SPELLED_ALIKE
                and (slot.sort in ("text", "enum") or _digits(text) == _digits(one.option.text) != "")
            ]
            found = (
                found if found and found.option.occurrences and not close[:1] else next(iter(close), found)
            )
        right = same if found or not slot.required else {OPEN.text}
        if self.teach and teaching and any(option.text in right for _, option, *_ in choices):
            groups = groups_of(slot)
            self.teach(
                [
                    (groups, own | joint, o.text in right)
                    for _, o, own, joint in choices
                    if o.text in right or o.text not in excused
                ]
            )
        if found and not self.mends and found.option.value != value and found.option.is_value:
            return found._replace(option=replace(found.option, value=value))
        return found or Pointed(slot, self._stray(slot, value), pointed[-1].chance)

    def _known_items(
        self, slot: Slot, context: Context, given: Sequence[Any], excused: set[str], teaching: bool
    ) -> list[Pointed]:
        choices, texts = self._choices(slot, context), list(map(canonical, given))
        for _, option, own, joint in choices if self.teach and teaching and None not in given else ():
            if self.teach and (option.text in texts or option.text not in excused):
                self.teach(
                    [(groups_of(slot), own | joint, option.text in texts), ((), {}, option.text not in texts)]
                )
        found = {option.text: Pointed(slot, option, sigmoid(score)) for score, option, *_ in choices}
        spare = (one for text, one in found.items() if text not in texts)
        return [
            next(spare, Pointed(slot, OPEN, 1.0))
            if value is None
            else found.get(text) or Pointed(slot, self._stray(slot, value), LEAST_CHANCE)
            for value, text in zip(given, texts, strict=True)
        ] or [Pointed(slot, NOTHING, 1.0)]

    def _stray(self, slot: Slot, value: Any) -> Option:
        """A known value that was not among the options weighed."""
        if value == "":
            return NOTHING
        text = canonical(value)
        same = next((option for option in self.evidence(slot).options if option.text == text), None)
        key = self.dialog.records.key(slot.place, str(value)) if slot.place and slot.sort == "key" else None
        held = bool(slot.place and key and self.dialog.records.holding(slot.place, str(value)))
        return same or Option(value, text, str(value), "stray", key=key, in_table=held)


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def values_of(pointed: Sequence[Pointed]) -> Mapping[Slot, Sequence[Any]]:
    found: dict[Slot, list[Any]] = {}
    for one in pointed:
        found.setdefault(one.slot, []).append(one.option.value)
    return found
