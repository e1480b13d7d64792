"""One pointer for every parameter: slot by slot, a softmax over the options, given the arguments so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from math import exp, inf, log, prod
from operator import attrgetter, itemgetter
from typing import Any

from rapidfuzz import fuzz

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.context import Context
from engine.calls.arguments.features import Among, SlotEvidence
from engine.calls.arguments.words import UNFILLED
from engine.calls.options import NEVER, NOTHING, OPEN, Option, find_options
from engine.calls.slots import Signature, Slot, canonical
from engine.calls.state import Pointed
from engine.calls.weights import GroupedWeights, Groups
from engine.factors import Features, dot, sigmoid
from kbs.tools import Call

Alternative = tuple[Groups, Features, float]
"""One way that a choice could go, and 1 if it is right."""
Teach = Callable[[Sequence[Alternative]], None]
Weighed = tuple[float, Option, Features]
Choice = tuple[float, Option, Features, Features]
"""An option after its score, with its own features and those that the other arguments and calls give it."""

MARGIN = 6.0  # nats behind the best option, past which one is not weighed further
KEPT = 8  # options that are weighed against the other arguments
LEAST_CHANCE = 0.05  # of a way to fill a read's slots, against the best
OTHERS = 4
SPELLED_ALIKE = 80  # of 100
SCORE, HAS_GAP = itemgetter(0), attrgetter("has_gap")


@dataclass(eq=False)
class Pointer:
    """The pointer at work on one dialog. Given `teach`, it reports each choice that a known call settles."""

    dialog: AnalysedDialog
    weights: GroupedWeights
    lexical: bool = False
    teach: Teach | None = None
    mends: bool = False  # whether a known value that is no option gives way to one spelled much like it
    trusts: bool = False  # whether the slots that a known call leaves out go unweighed
    _evidence: dict[str, SlotEvidence] = field(default_factory=dict)
    _earliest: dict[Signature, int] = field(default_factory=dict)
    _weighed: dict[tuple[Slot, int, Among], list[Weighed]] = field(default_factory=dict)

    def evidence(self, slot: Slot) -> SlotEvidence:
        if slot.kin not in self._evidence:
            self._evidence[slot.kin] = SlotEvidence(self.dialog, slot, find_options(self.dialog, slot))
        return self._evidence[slot.kin]

    def earliest(self, signature: Signature) -> int:
        """The message from which each column that the tool requires has an option."""
        if signature not in self._earliest:
            since = 0
            # Any capital may begin a name, so a slot that takes one is the last to be without an option.
            for slot in sorted(signature.slots, key=lambda slot: "a" in slot.shapes):
                if since < NEVER and slot.required and slot.place and not slot.listed:
                    since = max(since, min([one.since for one in self.evidence(slot).options], default=NEVER))
            self._earliest[signature] = since
        return self._earliest[signature]

    def weighed(self, slot: Slot, turn: int, among: Among = None) -> list[Weighed]:
        """The options by what speaks for them alone, best first."""
        scored = self._weighed.get((slot, turn, among))
        if scored is None:
            weights, scored = self.weights.of(slot.groups), self._weighed.setdefault((slot, turn, among), [])
            for option, features in self.evidence(slot).features(turn, self.lexical, among).items():
                scored.append((dot(weights, features), option, features))
            scored.sort(key=SCORE, reverse=True)
        return scored

    def _choices(self, slot: Slot, context: Context, everything: bool = False) -> list[Choice]:
        among = context.allowed(slot, self.evidence(slot).options) if slot.listed else None
        weights, weighed = self.weights.of(slot.groups), self.weighed(slot, context.state.turn, among)
        found, everything = [], everything or bool(slot.listed)
        for rank, (score, option, own) in enumerate(weighed):
            is_near = everything or (rank < KEPT and score > weighed[0][0] - MARGIN)
            if is_near or (context.state.goals and context.calls_for(option)):
                joint = context.features(slot, option, len(weighed))
                found.append((score + dot(weights, joint) if joint else score, option, own, joint))
        is_settled = slot.sort == "prose" or slot.binding.role == "commit" or slot.is_count
        if not slot.many and not (found and slot.required and is_settled):
            joint = context.unfilled(slot, not slot.required and self._is_last_wished(slot, context))
            if self.lexical:
                joint[UNFILLED] = 1
            found.append((dot(weights, joint), OPEN if slot.required else NOTHING, {}, joint))
        found.sort(key=SCORE, reverse=True)
        return found

    def _is_last_wished(self, slot: Slot, context: Context) -> bool:
        """Whether the call is idle so far, and the customer gave a value for this slot and no later one."""
        slots, turn = context.signature.slots, context.state.turn
        wished = (self.evidence(one).first_wished <= turn for one in slots[slots.index(slot) :])
        return context.is_idle and next(wished) and not any(wished)

    def fill(self, start: Context, width: int, whole: bool = False) -> list[Context]:
        """The likeliest ways to fill a tool's slots, by beam search. With `whole`, those with no gap."""
        beam, turn = [start], start.state.turn
        for slot in start.signature.slots:
            if not slot.required and not slot.leader and not self.weighed(slot, turn):
                continue
            if slot.listed:
                beam = [self._listed(slot, context) for context in beam]
                if slot.leader and slot.listed == len(slot.path):
                    beam = [context.paired(slot) for context in beam]
                continue
            ways: list[tuple[float, Context, Pointed]] = []
            least = -inf
            for context in beam:
                if context.log_chance > least:  # a further choice can only make a way less likely
                    for one in _pointed(slot, self._choices(slot, context), width):
                        ways.append((context.log_chance + log(one.chance), context, one))
                    ways.sort(key=SCORE, reverse=True)
                    least = ways[0][0] + log(LEAST_CHANCE)
            beam = [context.having(one) for chance, context, one in ways[:width] if chance > least]
            if whole and all(map(HAS_GAP, beam)):
                return []
        return list(filterfalse(HAS_GAP, beam)) if whole else beam

    def _listed(self, slot: Slot, context: Context) -> Context:
        if slot.many:
            return context.having(*_items(slot, self._choices(slot, context)))
        for partner in context.led(slot):
            choices = self._choices(slot, replace(context, partner=partner))
            context = context.having(*_pointed(slot, choices, 1))
        return context

    def follow(self, context: Context, call: Call, also: Sequence[Call], teaching: bool) -> Context:
        """Fill the slots as a known call has them, and its blanks as the pointer would.

        The values of the calls `also` to be made are no mistakes.
        """
        for slot in context.signature.slots:
            given = slot.given(call.arguments) if slot.path[0] in call.arguments else []
            if slot.path[0] in call.loose or (given and all(value is None for value in given)):
                if slot.listed:
                    context = self._listed(slot, context)
                else:
                    context = context.having(*_pointed(slot, self._choices(slot, context), 1))
                continue
            if self.trusts and not given and not slot.required:
                continue
            excused = {canonical(value) for other in also for value in slot.given(other.arguments)}
            if slot.many:
                context = context.having(*self._known_items(slot, context, given, excused, teaching))
            elif slot.leader:
                partners = context.led(slot)
                for partner, value in zip(partners, [*given, *[""] * len(partners)], strict=False):
                    known = self._known(slot, replace(context, partner=partner), value, set(), teaching)
                    context = context.having(known)
            else:
                context = context.having(self._known(slot, context, next(iter(given), ""), excused, teaching))
                also = [
                    other
                    for other in also
                    if list(map(canonical, slot.given(other.arguments))) == list(map(canonical, given))
                ]
        return context

    def _known(self, slot: Slot, context: Context, value: Any, excused: set[str], teaching: bool) -> Pointed:
        choices = self._choices(slot, context, everything=True)
        pointed = _pointed(slot, choices, len(choices))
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
            close = (
                one
                for one in pointed
                if (one.option.in_table or one.option.member)
                and fuzz.ratio(text, one.option.text) >= SPELLED_ALIKE
                if slot.sort in ("text", "enum") or _digits(text) == _digits(one.option.text) != ""
            )
            found = next(close, found)
        right = same if found or not slot.required else {OPEN.text}
        if self.teach and teaching and any(option.text in right for _, option, *_ in choices):
            weighed = (one for one in choices if one[1].text in right or one[1].text not in excused)
            self.teach(
                [(slot.groups, own | joint, option.text in right) for _, option, own, joint in weighed]
            )
        if found and not self.mends and found.option.value != value and found.option.is_value:
            found.option = replace(found.option, value=value)
        return found or Pointed(slot, self._stray(slot, value), pointed[-1].chance)

    def _known_items(
        self, slot: Slot, context: Context, given: Sequence[Any], excused: set[str], teaching: bool
    ) -> list[Pointed]:
        choices, texts = self._choices(slot, context), list(map(canonical, given))
        for _, option, own, joint in choices if teaching and None not in given else ():
            if self.teach and ((is_in := option.text in texts) or option.text not in excused):
                self.teach([(slot.groups, own | joint, is_in), ((), {}, not is_in)])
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
        key = slot.key(str(value))
        held = bool(slot.place and key and self.dialog.records.holding(slot.place, str(value)))
        return same or Option(value, text, str(value), "stray", key=key, in_table=held)


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _pointed(slot: Slot, choices: Sequence[Choice], most: int) -> list[Pointed]:
    """The `most` likeliest, by a softmax."""
    odds, options, top = [], [], choices[0][0]
    for score, option, _, _ in choices:
        odds.append(exp(score - top if score > top - 50 else -50))
        options.append(option)
    total, best = sum(odds), options[: OTHERS + 1]
    return [Pointed(slot, option, odds[rank] / total, best) for rank, option in enumerate(options[:most])]


def _items(slot: Slot, choices: Sequence[Choice]) -> list[Pointed]:
    """Each option is in a list or not. The first's chance allows for those that are left out."""
    best = [option for _, option, _, _ in choices[: OTHERS + 1]]
    count = max(slot.required, sum(score > 0 for score, _, _, _ in choices))
    found = [Pointed(slot, option, sigmoid(score), best) for score, option, _, _ in choices[:count]]
    found = found or [Pointed(slot, OPEN if slot.required else NOTHING, 1.0, best)]
    found[0].chance *= prod(sigmoid(-score) for score, _, _, _ in choices[count:])
    return found
