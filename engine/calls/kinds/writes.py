"""Writes. The evidence is a request, often a confirmation, and a report that repeats the arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import log, log1p

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.context import Context
from engine.calls.arguments.pointer import Pointer, values_of
from engine.calls.kinds import shared
from engine.calls.options import OPEN, Option, places_in
from engine.calls.slots import Signature, Slot
from engine.calls.state import Candidate, DialogState, Pointed, record_of
from engine.calls.terms import CONCEPT
from engine.factors import Features, clipped, dot
from kbs.tools import Call

GATE = ("gate",)
UNLIKELY = -5.0  # log odds from the exchange alone, below which no arguments are looked for
TELLING = 2.5  # nats of a tool's words, past which more only show a longer message
USUALLY = 0.3  # share of dialogs with a report, below which agents act without saying so
LOOKED_BACK = 6  # messages
WIDEST = 4.0  # gap in log odds that still counts


@dataclass(frozen=True, eq=False)
class Writes:
    signature: Signature
    rivals: tuple[Signature, ...]

    def propose(self, state: DialogState, pointer: Pointer, expected: bool) -> Sequence[Candidate]:
        if not expected and self._moments(pointer)[state.turn] < UNLIKELY:
            return []
        # A second call of the tool is most likely on another record, which may not be the likeliest.
        made = [one for one in state.taken if one.signature is self.signature and one.call.turn == state.turn]
        filled = pointer.fill(self.signature, state, Context(self.signature, state), 1 + bool(made))
        return [self._candidate(one, pointer) for one in filled if not made or _is_spoken_of(one, made)]

    def follow(
        self, state: DialogState, pointer: Pointer, call: Call, also: Sequence[Call], teaching: bool
    ) -> Candidate:
        found = self._candidate(
            pointer.follow(self.signature, Context(self.signature, state), call, also, teaching), pointer
        )
        found.call = replace(found.call, ok=call.ok and (found.call.ok or not pointer.mends))
        return found

    def wording(self, dialog: AnalysedDialog, turn: int) -> Features:
        return _wordings(dialog, turn, self.rivals)[self.signature]

    def _moments(self, pointer: Pointer) -> Mapping[int, float]:
        """The tool's log odds at each turn, from the wording alone."""
        if self.signature not in pointer.moments:
            dialog, weights = pointer.dialog, pointer.weights.of(GATE)
            pointer.moments[self.signature] = {
                turn: dot(weights, self.wording(dialog, turn)) for turn in dialog.transcript.turns
            }
        return pointer.moments[self.signature]

    def _position(self, state: DialogState, pointer: Pointer) -> Features:
        dialog, turn, moments = state.dialog, state.turn, self._moments(pointer)
        later = [log_odds for at, log_odds in moments.items() if at > turn]
        explained = (one for one in state.taken if one.call.turn == turn and not one.signature.writes)
        return (
            self.wording(dialog, turn)
            | shared.history(state, self.signature)
            | {
                "write_this_turn": state.last_write == turn,
                "later_better": clipped(max(later, default=UNLIKELY) - moments[turn], 0, WIDEST),
                "reply_explained": log1p(sum(sum(one.explains.values()) for one in explained)),
            }
        )

    def _candidate(self, context: Context, pointer: Pointer) -> Candidate:
        signature, state = self.signature, context.state
        features = (
            self._position(state, pointer)
            | shared.arguments(state, signature, context.pointed)
            | self._of_arguments(context)
        )
        reply = state.dialog.messages[state.turn]
        features["awaits_yes"] = features["verb_pending"] and not features["quote"] and not reply.doneness
        failed = bool(reply.sentences_with("failed")) and not reply.done
        call = Call(
            state.turn, signature.name, signature.arguments(values_of(context.pointed)), ok=not failed
        )
        evidence = "call reported" if reply.doneness > 0.4 else "call unreported"
        return Candidate(
            signature,
            call,
            context.pointed,
            ("call", "call write", evidence, signature.name),
            features,
            explains=_repeated(context),
        )

    def _of_arguments(self, context: Context) -> Features:
        state, signature = context.state, self.signature
        dialog, turn = state.dialog, state.turn
        values = [one for one in context.values if one.slot.sort != "prose"]
        anchor = next(
            (row for one in values[:1] for row in one.option.rows if row[0] == signature.binding.table), None
        )
        cells = dialog.records.statuses(anchor) if anchor else set()
        named = signature.qualifiers
        others = {
            term
            for one in self.rivals
            if one.binding.table == signature.binding.table
            for term in one.qualifiers
        } - named
        written = {text for text, uses in state.uses.items() if any(use.slot.writes for use in uses)}
        changes = [one for one in values if one is not values[0] or not one.option.key or not anchor]
        changes = [one for one in changes if one.slot.binding.role != "commit" and not one.option.logged]
        unmade = [
            one.slot
            for one in context.pointed
            if one.option is OPEN and one.slot.is_id and not one.slot.place
        ]
        created = [slot for slot in unmade if creator(state.taken, slot) is not None]
        reads = [one for one in state.taken if not one.signature.writes]
        reply = dialog.messages[turn].text
        question = dialog.question(turn)
        keys = {one.option.key for one in values if one.option.key}
        wished = sum(_is_wished(state, one.option) for one in changes)
        heard = range(max(0, turn - LOOKED_BACK), turn + 1)
        unheard = sum(not any(shared.is_told(dialog, one.option, at) for at in heard) for one in changes)
        held = (
            signature.binding.effect == "updates"
            and len(values) > 1
            and any(context.holds(one.option) for one in values[1:])
            and all(context.holds(one.option) or not one.slot.place for one in values[1:])
        )
        return {
            "record_as_other_named": bool(cells & others) and not cells & named,
            "other_record_reported": any(
                not _is_in(one.option, turn) and any(_is_in(other, turn) for other in one.others)
                for one in values[:1]
                if one.option.key
            ),
            "record_written": bool(values)
            and values[0].option.key is not None
            and values[0].option.text in written,
            "record_just_written": any(
                use.slot.writes and use.turn >= dialog.question(turn).start
                for one in values[:1]
                if one.option.key
                for use in state.uses.get(one.option.text, ())
            ),
            "same_record_this_turn": bool(keys)
            and any(
                one.signature is signature
                and one.call.turn == turn
                and keys <= {its.option.key for its in one.pointed}
                for one in state.taken
            ),
            "variant_this_turn": any(
                one.signature is signature and one.call.turn == turn and _is_variant(context, one)
                for one in state.taken
            ),
            **_beside_others(context),
            "nothing_to_change": context.is_idle or (held and not wished),
            "changes_wished": bool(changes) and wished / len(changes) - 0.5,
            "changes_offered": bool(changes)
            and sum(any(shared.is_told(dialog, one.option, at) for at in question) for one in changes)
            / len(changes),
            "many_unheard": log(max(1, unheard)),
            "rows_reported": log1p(
                sum(bool(one.option.key and places_in(dialog, one.option, turn)) for one in changes)
            ),
            "difference_reported": any(
                context.is_difference_said(old.option, new.option)
                for slot in signature.slots
                if slot.leader and slot.sort == "key"
                for old, new in zip(
                    context.led(slot), (one for one in values if one.slot is slot), strict=False
                )
            ),
            "follows_last_read": bool(reads)
            and any(one.option.key in reads[-1].result.keys and not one.option.logged for one in values),
            "id_created": bool(created),
            "id_not_created": len(created) < len(unmade),
            "new_code": signature.binding.effect == "creates"
            and any(dialog.first_term.get(reply.words[m.last - 1]) == turn for m in reply.codes),
            "quote": any(
                one.slot.binding.role == "commit" and not one.option.commits(one.slot) for one in values
            ),
            "record_unknown": any(
                one.option.key and not one.option.in_table and not one.slot.sets for one in values
            ),
        }


def _beside_others(context: Context) -> Features:
    """Whether a further write before one message has words of its own for its record."""
    dialog, turn = context.state.dialog, context.state.turn

    def named(pointed: Sequence[Pointed]) -> list[tuple[int, int, int]]:
        record = record_of(pointed)
        return [
            (at, *span)
            for at in (*dialog.request(turn), turn)
            if record
            for span in places_in(dialog, record.option, at)
        ]

    made = [one for one in context.state.taken if one.call.turn == turn and one.signature.writes]
    if not made:
        return {}
    taken = [span for one in made for span in named(one.pointed)]
    own = [
        (at, first)
        for at, first, last in named(context.pointed)
        if not any(at == there and first < stop and start < last for there, start, stop in taken)
    ]
    return {"further_record_named": bool(own), "further_record_reported": any(at == turn for at, _ in own)}


def _is_in(option: Option, at: int) -> bool:
    return any(one.message == at and one.quality == 1 for one in option.occurrences)


def _is_spoken_of(context: Context, made: Sequence[Candidate]) -> bool:
    """Whether the exchange has a value that the calls just made lack, if this one has any."""
    dialog, turn = context.state.dialog, context.state.turn
    theirs = {(one.slot, one.option.text) for other in made for one in other.pointed}
    new = [one.option for one in context.values if (one.slot, one.option.text) not in theirs]
    exchange = range(dialog.question(turn).start, turn + 1)
    return not new or any(shared.is_told(dialog, option, at) for option in new for at in exchange)


def _is_variant(context: Context, made: Candidate) -> bool:
    """Whether the call differs from one just made only in values that the reply does not tell apart."""
    dialog, turn = context.state.dialog, context.state.turn
    theirs = {(one.slot, one.option.text) for one in made.pointed}
    differing = (one for one in context.values if (one.slot, one.option.text) not in theirs)
    return not any(
        one.option.key or (one.option.in_table and shared.is_told(dialog, one.option, turn))
        for one in differing
    )


def _repeated(context: Context) -> dict[str, float]:
    """The terms of the arguments that the request or the reply has."""
    dialog, turn = context.state.dialog, context.state.turn
    records, found = dialog.records, {"": 0.0}
    said = set[str]().union(*(dialog.messages[at].at for at in (*dialog.request(turn), turn)))
    for one in context.values:
        if one.option.key and one.option.rows:
            terms = (
                records.naming(one.option.rows[0]) if one.slot.listed or one is not context.values[0] else {}
            )
        else:
            terms = dict.fromkeys(
                [one.option.text],
                2.0
                * any(
                    o.message >= dialog.request(turn).start and o.message <= turn and o.quality > 0.5
                    for o in one.option.occurrences
                ),
            )
            terms = terms if one.slot.sort != "prose" and one.slot.required else {}
            said.update(terms)
        found |= {term: terms[term] for term in sorted(said.intersection(terms))}
    return found


def _is_wished(state: DialogState, option: Option) -> bool:
    """Whether the customer has asked for the value, or has just taken up the agent's offer of it."""
    dialog, turn = state.dialog, state.turn
    since = max(state.last_write if state.last_write < turn else 0, turn - LOOKED_BACK, 0)
    offered = dialog.question(turn) if "customer_agreed" in shared.exchange(dialog, turn) else ()
    asked = (at for at in range(since, turn) if dialog.by_customer[at])
    return any(shared.is_told(dialog, option, at) for at in (*asked, *offered))


@lru_cache(shared.ONE_DIALOG)
def _wordings(dialog: AnalysedDialog, turn: int, writes: tuple[Signature, ...]) -> dict[Signature, Features]:
    """What the exchange's words say of each write, against the others."""
    reply = dialog.messages[turn]
    wishes = tuple(at for at in range(max(0, turn - LOOKED_BACK), turn) if dialog.by_customer[at])
    windows = {"reply": (turn,), "request": dialog.request(turn), "question": dialog.question(turn)}
    scores = {
        name: [shared.likeness(dialog, one, window) for one in writes] for name, window in windows.items()
    }
    first = sorted(reply.done)[:2]
    reported = (
        {t for t, at in reply.at.items() if any(reply.sentences[p] in first for p in at)}
        if reply.done
        else set()
    )
    scores["report"] = [sum(one.terms[t] for t in sorted(reported.intersection(one.terms))) for one in writes]
    pending = reply.questions | reply.sentences_with("promise", "offer")
    common = shared.exchange(dialog, turn) | {
        "seldom_reported": max(0.0, 1 - dialog.records.counts.reporting / USUALLY),
        "report_lacking": (1 - reply.doneness) * max(0.0, dialog.records.counts.reporting - USUALLY),
        "yes_lacking": (not dialog.agrees(turn)) * max(0.0, dialog.records.counts.confirming - USUALLY),
    }
    told = {
        verb
        for one in writes
        for verb in one.verbs
        for act in reply.acts.get(verb, ())
        if act.past and reply.sentences[act.first] in reply.done
    }
    asked = {
        verb for one in writes for verb in one.verbs if any(verb in dialog.messages[at].acts for at in wishes)
    }
    found = {}
    for place, signature in enumerate(writes):
        verbs = [act for verb in signature.verbs for act in reply.acts.get(verb, ())]
        features = found[signature] = common | {
            "verb_reported": max(
                (
                    0.7 ** max(0, reply.sentences[act.first] - 1) * (1 if act.past else 0.5)
                    for act in verbs
                    if reply.sentences[act.first] in reply.done
                ),
                default=0.0,
            ),
            "other_verb_reported": bool(told - signature.verbs) and not told & signature.verbs,
            "verb_pending": any(reply.sentences[act.first] in pending for act in verbs),
            "verb_negated": not told & signature.verbs and any(reply.is_negated(act.first) for act in verbs),
            "verb_requested": bool(asked & signature.verbs),
            "other_verb_requested": bool(asked - signature.verbs) and not asked & signature.verbs,
        }
        features["tool_in_report"] = min(1.0, scores["report"][place] / TELLING)
        features["tool_unmentioned"] = 1 - min(
            1.0,
            max(shared.likeness(dialog, signature, wishes), *(one[place] for one in scores.values()))
            / TELLING,
        )
        for name in windows:
            features["other_tool_in_" + name] = log1p(max(scores[name])) - log1p(scores[name][place])
    return found


def creator(taken: Sequence[Candidate], slot: Slot) -> int | None:
    """The earlier write that made the thing whose id the slot takes. It needs no such id itself."""
    thing = {term for term in slot.named if term != "id" and term[0] != CONCEPT}
    makers = [
        (thing <= one.signature.terms.keys(), index)
        for index, one in enumerate(taken)
        if one.signature.writes and one.call.ok
        if not any(other.required and other.path[-1] == slot.path[-1] for other in one.signature.slots)
        if thing <= one.signature.terms.keys() or one.signature.binding.effect == "creates"
    ]
    return min(makers, key=lambda maker: not maker[0])[1] if makers else None
