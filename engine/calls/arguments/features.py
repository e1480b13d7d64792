"""What speaks for a value as a slot's argument at one turn, whatever the other arguments and calls are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log, log1p

from engine.calls.analysis import AnalysedDialog
from engine.calls.arguments.words import word_features
from engine.calls.options import NEVER, Option, places_in
from engine.calls.records import Row
from engine.calls.slots import Slot
from engine.calls.spans import Occurrence
from engine.calls.terms import CONCEPT, Match, term_of
from engine.factors import Features
from engine.turns.text import CURRENCIES, Text
from kbs.cells import ORDERED
from kbs.markers import Meaning

FEW = 8  # options, which are all weighed
MOST_WEIGHED = 16  # options of a slot at a turn
LOOKED_BACK = 8  # messages
FADING = 0.8  # of a match's worth, for each message since
BESIDE = 4  # tokens
FURTHER_ROWS = 0.5  # worth of a value's second and third best rows
BOUNDS = {Meaning.AT_MOST: "<", Meaning.OR_LESS: "<", Meaning.AT_LEAST: ">", Meaning.OR_MORE: ">"}


class SlotEvidence:
    """One slot's options in one dialog, with what each message says of them."""

    def __init__(self, dialog: AnalysedDialog, slot: Slot, options: Sequence[Option]) -> None:
        self.dialog, self.slot, self.options = dialog, slot, options
        self._owners: dict[Row, list[Option]] = {}
        self._said: dict[int, list[tuple[Occurrence, Option]]] = {}
        for option in options:
            for row in option.rows:
                self._owners.setdefault(row, []).append(option)
            for one in option.occurrences:
                self._said.setdefault(one.message, []).append((one, option))
        self._tables = sorted({table for table, _ in self._owners})
        self._matches: dict[int, dict[Option, tuple[float, float]]] = {}
        self._features: dict[tuple[int, tuple[Option, ...] | None], dict[Option, Features]] = {}
        self._contexts: dict[tuple[Occurrence, Option], Features] = {}

    @cached_property
    def _first_tied(self) -> int:
        """From which message on some option's row is linked to the customer."""
        near = (self.dialog.near[row] for row in self._owners)
        return min((one.since for one in near if one.tied), default=NEVER)

    def said_in(self, messages: range) -> list[Option]:
        return [option for at in messages for _, option in self._said.get(at, ())]

    def matches(self, message: int) -> Mapping[Option, tuple[float, float]]:
        """How well the message says each option's rows, and by how much another's are said in the same
        words.
        """
        if message not in self._matches:
            found: dict[Option, list[Match]] = {}
            for table in self._tables:
                for row, match in self.dialog.matches(table, message).items():
                    for option in self._owners.get(row, ()):
                        found.setdefault(option, []).append(match)
            for matches in found.values():
                matches.sort(reverse=True)
            tops = sorted({matches[0] for matches in found.values()}, reverse=True)
            beaten = {
                top: next((one for one in tops if one.overlaps(top)), top).score - top.score for top in tops
            }
            further = FURTHER_ROWS * (self.slot.sort == "key" and not self.slot.listed)
            scored = self._matches[message] = {}
            for option, (top, *rest) in found.items():
                more = further * sum([m.score for m in rest[:2] if not m.overlaps(top)]) if rest else 0.0
                scored[option] = top.score + more, beaten[top]
        return self._matches[message]

    def features(self, turn: int, lexical: bool, among: tuple[Option, ...] | None) -> dict[Option, Features]:
        if (turn, among) not in self._features:
            self._features[turn, among] = self._gathered(turn, lexical, among)
        return self._features[turn, among]

    def _gathered(self, turn: int, lexical: bool, among: Sequence[Option] | None) -> dict[Option, Features]:
        dialog = self.dialog
        found: dict[Option, Features] = {
            option: {} for option in among or self.options if self._is_offered(option, turn)
        }
        if not found:
            return found
        request, question = dialog.request(turn), dialog.question(turn)
        windows = {
            "reply": range(turn, turn + 1),
            "request": request,
            "question": question if request.stop == turn else range(request.stop, turn),
        }
        earlier = range(max(0, turn - LOOKED_BACK), question.start if request.stop == turn else request.start)
        if self._owners:
            for name, window in windows.items():
                self._add_rows(found, name, window, 1.0, turn)
            self._add_rows(found, "earlier", earlier, FADING, turn)
        if len(found) > FEW:
            found = {
                o: these for o, these in found.items() if these or self._is_said(o, turn) or self._is_tied(o)
            }
        if len(found) > MOST_WEIGHED:
            found = {
                option: found[option]
                for option in sorted(found, key=lambda o: -_promise(o, found[o], turn))[:MOST_WEIGHED]
            }
        lasts = {
            option: self._add_said(features, option, turn, windows) for option, features in found.items()
        }
        for side, name in enumerate(("latest_by_customer", "latest_by_agent")):
            for option in self._latest({one: last[side] for one, last in lasts.items()}):
                found[option][name] = 1
        if self.slot.writes and self.slot.sort == "key":
            self._add_contrasts(found, windows)
        for option, features in found.items():
            self._add_own(features, option, turn)
            if lexical:
                features |= word_features(dialog, self.slot, option, turn)
        return found

    def _latest(self, lasts: Mapping[Option, int]) -> list[Option]:
        """The options of the last message that has any. Of a start and an end, the start comes one sooner."""
        latest = max(lasts.values(), default=-1)
        if not self.slot.twins or latest < 0:
            return [option for option, last in lasts.items() if last == latest >= 0]
        places = {
            option: max((at, one.first) for one in option.occurrences if one.message == at)
            for option, at in lasts.items()
            if at >= 0
        }
        wanted = sorted(set(places.values()))[-len(self.slot.twins) :]
        place = wanted[min(self.slot.twins.index(self.slot.path), len(wanted) - 1)]
        return [option for option, its in places.items() if its == place]

    def _add_contrasts(self, found: Mapping[Option, Features], windows: Mapping[str, range]) -> None:
        """A word that tells one option's row from the others' counts, however common it is in the logs."""
        dialog, place = self.dialog, self.slot.place
        home = dialog.records.home(place) if place else None
        rows = {
            option: row for option in found if (row := next((r for r in option.rows if r[0] == home), None))
        }
        for name, window in windows.items() if 1 < len(rows) <= FEW else ():
            said = {term for at in window for term in dialog.messages[at].at if term.isalpha()}
            terms = {option: said.intersection(dialog.records.naming(row)) for option, row in rows.items()}
            counts = Counter(term for these in terms.values() for term in these)
            for option, these in terms.items():
                if any(counts[term] == 1 for term in these):
                    found[option]["told_apart_in_" + name] = 1
        exchange = (*windows["request"], *windows["reply"])
        for option, features in found.items() if self.slot.many else ():
            spans = [
                (dialog.messages[at], first) for at in exchange for first, _ in places_in(dialog, option, at)
            ]
            features["row_declined"] = any(one.sentences[first] in one.declining for one, first in spans)

    def _is_said(self, option: Option, turn: int) -> bool:
        said = bool(option.occurrences) and option.occurrences[0].message <= turn
        return said or bool(option.logged) or option.origin == "one" or option.text in self.slot.constants

    def _is_tied(self, option: Option) -> bool:
        return any(self.dialog.near[row].tied for row in option.rows)

    def _is_offered(self, option: Option, turn: int) -> bool:
        """A parameter that may be left out is not given a value that nobody said, unless it takes an id.

        Long chats are full of amounts, so one that only the agent said is soon forgotten.
        """
        slot, dialog = self.slot, self.dialog
        if option.since > turn:
            return False
        if slot.sort == "number" and option.origin == "said" and not option.rows and not slot.constants:
            since = dialog.question(turn).start if slot.writes or slot.required else turn + 1
            said = (one.message for one in option.occurrences if one.message <= turn)
            return bool(option.logged) or any(at >= since or dialog.by_customer[at] for at in said)
        takes_id = slot.sort == "key" and not slot.sets
        chosen = slot.required or slot.listed or takes_id or slot.binding.role in ("commit", "fields")
        return bool(chosen or self._is_said(option, turn))

    def _add_rows(
        self, found: Mapping[Option, Features], name: str, window: range, fading: float, turn: int
    ) -> None:
        best: dict[Option, tuple[float, float]] = {}
        for at in window:
            kept = fading ** (window.stop - 1 - at)
            for option, (score, beaten) in self.matches(at).items():
                if option in found and kept * score > (best[option][0] if option in best else 0.0):
                    best[option] = kept * score, beaten
        if not best:
            return
        top = max(best.values())[0]
        for option, features in found.items() if self.slot.many and fading == 1 else ():
            if passed := (1 - min(1.0, 2 * best.get(option, (0.0,))[0] / top)) * min(1.0, top / 2):
                features["passed_over_in_" + name] = passed
        for option, (score, beaten) in best.items():
            features = found[option]
            features["row_in_" + name] = log1p(score)
            features["best_row_in_" + name] = (score / top) ** 4 * min(1.0, top / 1.5)
            if beaten > 0.01 and name in ("reply", "request"):
                features["row_beaten_in_" + name] = min(1.0, 0.5 + beaten / 2) * log1p(score)

    def _add_said(
        self, features: Features, option: Option, turn: int, windows: Mapping[str, range]
    ) -> tuple[int, int]:
        """Returns the last messages in which the customer and the agent say it."""
        said = [one for one in option.occurrences if one.message <= turn]
        if not said or self.slot.binding.role == "commit":
            features["unsaid"] = 1
            return -1, -1
        by_customer, lasts = self.dialog.by_customer, [-1, -1]
        for one in said:
            lasts[not by_customer[one.message]] = (
                one.message if one.quality > 0.5 else lasts[not by_customer[one.message]]
            )
        for name, window in windows.items():
            if quality := max((one.quality for one in said if one.message in window), default=0.0):
                features["said_in_" + name] = quality
        reply = self.dialog.messages[turn]
        features["said_in_report"] = self.slot.writes and any(
            one.message == turn and reply.sentences[one.first] in reply.done for one in said
        )
        features["accepted"] = (
            self.slot.writes and self.dialog.agrees(turn) and features.get("said_in_question", 0.0)
        )
        features["corrected"] = said[-1] in option.corrected
        if lasts[0] >= 0:
            features["by_customer"] = 1
            features["customer_lately"] = 2 / (1 + turn - lasts[0])
        if lasts[1] >= 0:
            features["agent_lately"] = 2 / (2 + turn - lasts[1])
        features["times_said"] = log(len({one.message for one in said}))
        features["first_in_reply"] = said[0].message == turn
        features["customer_first"] = by_customer[said[0].message]
        features["quality"] = max(one.quality for one in said)
        recent = said[-3:]
        contexts = [self._context(one, option) for one in recent]
        for name in dict.fromkeys(name for context in contexts for name in context):
            values = [context.get(name, 0.0) for context in contexts]
            features[name] = max(values) if name in FOR else min(values)
        return lasts[0], lasts[1]

    def _context(self, one: Occurrence, option: Option) -> Features:
        if (one, option) in self._contexts:
            return self._contexts[one, option]
        dialog, slot = self.dialog, self.slot
        message = dialog.messages[one.message]
        text, others = (
            message.text,
            [other for other, owner in self._said[one.message] if owner is not option],
        )
        overlapping = [other for other in others if other.first <= one.first and one.last <= other.last]

        def nearness(terms: frozenset[str]) -> float:
            gaps = [
                abs(message.offsets[p] - message.offsets[one.first if p < one.first else one.last - 1])
                for term in message.at.keys() & terms
                for p in message.at[term]
                if not one.first <= p < one.last
            ]
            return max(0.0, 1 - (min(gaps) - 1) / BESIDE) if gaps else 0.0

        def after(act: str) -> bool:
            return any(1 <= one.first - found.last <= 2 for found in message.acts.get(act, ()))

        asked = dialog.question(one.message + 1) if dialog.by_customer[one.message] else range(0)
        question = dialog.messages[asked[-1]].at.keys() if asked else frozenset[str]()
        origin, goal = slot.means("from"), slot.means("to")
        unit = {
            term_of(word, dialog.records.language)
            for word in (one.unit, text.words[one.last - 1])
            if one.unit
        }
        fitting_unit = (
            slot.is_money if one.unit in CURRENCIES else not unit.isdisjoint(slot.named | slot.described)
        )
        bound = _bound(text, one) if slot.sort in ORDERED else None
        said = [term for term in text.words[one.first : one.last] if not term[0].isdigit()]
        features = {
            "named_beside": nearness(slot.telling) * one.quality,
            "rival_named_beside": nearness(slot.rivals),
            "asked_for": not question.isdisjoint(slot.named | slot.described),
            "introduced": slot.is_person and dialog.by_customer[one.message] and after("introduction"),
            "name_asked_for": slot.is_person and CONCEPT + "word:name" in question,
            "right_direction": (origin and not goal and after("from"))
            or (goal and not origin and after("to")),
            "wrong_direction": (origin and not goal and after("to"))
            or (goal and not origin and after("from")),
            "right_bound": bound is not None and bound == slot.binding.op[0],
            "wrong_bound": not slot.writes and bound is not None and bound != slot.binding.op[0],
            "changed_to": slot.writes and (after("to") or after("new")),
            "changed_from": slot.writes and not origin and after("from"),
            "negated": slot.sort != "flag" and message.is_negated(one.first),
            "in_question": message.sentences[one.first] in message.questions,
            "among_others": log1p(len({other.first for other in others if other.first != one.first})),
            "ambiguous": any(other.first == one.first and other.last == one.last for other in overlapping),
            "inside_longer": (one.first, one.last) in text.inner
            or any(o.last - o.first > one.last - one.first and o.quality >= one.quality for o in overlapping),
            "another_column": not option.in_table
            and slot.sort == "text"
            and any(
                one.first <= m.first
                and m.last <= one.last
                and m.how == "exact"
                and m.column != (slot.place or ("", ""))[1]
                for m in text.plain
            )
            and (slot.place is not None or slot.is_person),
            "second_reading": min(one.rank, 2),
            "bare_number": slot.sort != "number"
            and one.last - one.first == 1
            and text.words[one.first].isdigit()
            and len(text.words[one.first]) < 4,
            "right_unit": fitting_unit,
            "wrong_unit": bool(one.unit) and not fitting_unit and slot.sort == "number" and not slot.place,
            "everyday_words": bool(said)
            and slot.sort != "prose"
            and max(map(dialog.records.word_surprise, said)) < 1.5,
        }
        found = self._contexts[one, option] = {
            name: float(value) for name, value in features.items() if value
        }
        return found

    def _add_own(self, features: Features, option: Option, turn: int) -> None:
        dialog, slot = self.dialog, self.slot
        if option.origin in ("one", "prose", "constant"):
            features[option.origin] = 1
        if option.logged:
            features["logged"] = 1
        if slot.place and slot.binding.op == "=" and not option.in_table:
            features["new_value" if slot.sets else "in_no_row"] = 1
        near = [dialog.near[row] for row in option.rows[:MOST_WEIGHED]]
        if tied := [one.hops for one in near if one.tied and one.since <= turn]:
            features["tied"], features["hops"] = 1, min(tied)
        elif option.key and not self._is_said(option, turn - 1):
            features["stranger"] = self._first_tied <= turn
        if slot.sort == "date" and (started := dialog.transcript.dialog.key("started")):
            features["past_day"] = option.cell[:4].isdigit() and option.cell[:10] < started[:10]
        if slot.sort == "number" and slot.place and not option.in_table and slot.binding.op == "=":
            features["out_of_range"] = not dialog.records.is_in_range(slot.place, option.cell)
        if option.text == slot.default:
            features["default"] = 1
        if slot.binding.role == "commit":
            done = dialog.messages[turn].doneness > 0.5
            features["commits" if option.commits(slot) else "quotes"] = 1 if done else -1
            if option.origin == "omitted":
                features["implied" if option.commits(slot) else "implied_quote"] = 1
        elif option.member:
            features["catch_all"] = any(
                CONCEPT + "word:any" in word or CONCEPT + "word:other" in word for word in option.member.words
            )


FOR = frozenset(
    {
        "named_beside",
        "asked_for",
        "right_direction",
        "right_bound",
        "changed_to",
        "right_unit",
        "introduced",
        "name_asked_for",
    }
)
"""One occurrence with any of these speaks for a value. The other contexts count against it if all have
them.
"""


def _bound(text: Text, one: Occurrence) -> str | None:
    """Which way the words bound an amount, if they do."""
    for marker in text.markers:
        if marker.meaning is Meaning.RANGE and marker.first <= one.first < marker.last:
            return "<" if one.last >= marker.last else ">"
        if marker.meaning in BOUNDS and (
            0 <= one.first - marker.last <= 1 or 0 <= marker.first - one.last <= 1
        ):
            return BOUNDS[marker.meaning]
    return None


def _promise(option: Option, features: Features, turn: int) -> float:
    """A rough worth, by which a long list of options is cut."""
    last = max(
        (one.message for one in option.occurrences if one.message <= turn and one.quality > 0.5),
        default=-NEVER,
    )
    rows = sum(value for name, value in features.items() if name[0] == "b" or name.startswith("row_in"))
    return rows + 12 / (2 + turn - last) + 5 * bool(option.logged or option.origin in ("one", "constant"))
