"""What speaks for a value as a slot's argument at one turn, whatever the other arguments and calls are."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from math import log, log1p

from engine.calls.analysis import AnalysedDialog, per_dialog
from engine.calls.arguments.surroundings import surroundings
from engine.calls.arguments.words import word_features
from engine.calls.options import NEVER, PLACED, Option, places_in
from engine.calls.records import Row
from engine.calls.slots import Slot
from engine.calls.spans import Occurrence
from engine.calls.terms import CONCEPT, Match
from engine.factors import Features
from kbs.memo import cached_property

FEW = 8  # options, which are all weighed
MOST_WEIGHED = 16  # options of a slot at a turn
LOOKED_BACK = 8  # messages
FADING = 0.8  # of a match's worth, for each message since
FURTHER_ROWS = 0.5  # worth of a value's second and third best rows
FOR = frozenset(
    {"named_beside", "asked_for", "name_asked_for", "introduced", "changed_to"}
    | {"right_direction", "right_bound", "right_unit"}
)
"""One occurrence with any of these speaks for a value. The other contexts count against it if all have
them.
"""


class Window:
    """A run of messages before a turn, with the names of its features."""

    def __init__(self, name: str) -> None:
        self.said, self.told_apart, self.passed_over, self.row, self.best_row, self.row_beaten = (
            f"{what}_in_{name}"
            for what in ("said", "told_apart", "passed_over", "row", "best_row", "row_beaten")
        )


EARLIER, QUESTION, REQUEST, REPLY = map(Window, ("earlier", "question", "request", "reply"))
Among = tuple[Option, ...] | None
"""The options that the other arguments allow, or None for all."""
Windows = Mapping[int, tuple[Window, float]]
"""Each recent message's window, and the share of its worth that a match in it keeps."""


@per_dialog
def _windows(dialog: AnalysedDialog, turn: int) -> Windows:
    request = dialog.requests[turn]
    question = dialog.questions[turn] if request.stop == turn else range(request.stop, turn)
    start = min(question.start, request.start)
    found = {at: (EARLIER, FADING ** (start - 1 - at)) for at in range(max(0, turn - LOOKED_BACK), start)}
    for window, messages in (QUESTION, question), (REQUEST, request), (REPLY, [turn]):
        found |= dict.fromkeys(messages, (window, 1.0))
    return found


class SlotEvidence:
    """One slot's options in one dialog, with what each message says of them.

    `said` has their occurrences by message, and `logged` the ids that are keys of the log. `first_wished` is
    the first message in which the customer gives one.
    """

    def __init__(self, dialog: AnalysedDialog, slot: Slot, options: Sequence[Option]) -> None:
        self.dialog, self.slot, self.options = dialog, slot, options
        self.said: dict[int, list[tuple[Occurrence, Option]]] = {}
        self.logged = {one.text for one in options if one.logged and one.key}
        self.first_wished = NEVER
        self._owners: dict[Row, list[Option]] = {}
        may_be_wished = slot.sort != "prose" and slot.binding.role != "commit"
        for option in options:
            for row in option.rows:
                self._owners.setdefault(row, []).append(option)
            for one in option.occurrences:
                self.said.setdefault(one.message, []).append((one, option))
                if may_be_wished and one.quality > 0.5 and dialog.by_customer[one.message]:
                    self.first_wished = min(self.first_wished, one.message)
        self._matches: dict[int, dict[Option, tuple[float, float]]] = {}
        self._features: dict[tuple[int, Among], dict[Option, Features]] = {}
        self._histories: dict[tuple[Option, int], tuple[Features, int, int]] = {}
        self._contexts: dict[tuple[Occurrence, Option], Features] = {}

    @cached_property
    def _first_tied(self) -> int:
        """From which message on some option's row is linked to the customer."""
        near = (self.dialog.near[row] for row in self._owners)
        return min((one.since for one in near if one.tied), default=NEVER)

    @cached_property
    def _row_matches(self) -> Mapping[int, Sequence[Mapping[Row, Match]]]:
        """By message, those of each of the options' tables."""
        found: dict[int, list[Mapping[Row, Match]]] = {}
        for table in sorted({table for table, _ in self._owners}):
            for at, matches in self.dialog.matches(table).items():
                found.setdefault(at, []).append(matches)
        return found

    def _match(self, message: int) -> Mapping[Option, tuple[float, float]]:
        """How well the message says each option's rows, and by how much another's are said in the same
        words.
        """
        found: dict[Option, list[Match]] = {}
        for matches in self._row_matches[message]:
            for row, match in matches.items():
                for option in self._owners.get(row, ()):
                    found.setdefault(option, []).append(match)
        scored = self._matches[message] = {}
        tops = sorted(set(map(max, found.values())), reverse=True)
        beaten = dict.fromkeys(tops, 0.0)
        for top in tops[1:]:
            beaten[top] = next(filter(top.overlaps, tops), top).score - top.score
        for option, these in found.items():
            these.sort(reverse=True)
            top, more = these[0], 0.0
            if len(these) > 1 and self.slot.sort == "key" and not self.slot.listed:
                more = FURTHER_ROWS * sum([one.score for one in these[1:3] if not one.overlaps(top)])
            scored[option] = top.score + more, beaten[top]
        return scored

    def features(self, turn: int, lexical: bool, among: Among) -> dict[Option, Features]:
        if (turn, among) not in self._features:
            self._features[turn, among] = self._gathered(turn, lexical, among)
        return self._features[turn, among]

    def _gathered(self, turn: int, lexical: bool, among: Among) -> dict[Option, Features]:
        found: dict[Option, Features] = {option: {} for option in self._offered(among or self.options, turn)}
        if not found:
            return found
        dialog, windows = self.dialog, _windows(self.dialog, turn)
        if self._owners:
            self._add_rows(found, windows)
        if len(found) > FEW:
            found = {o: these for o, these in found.items() if these or o.heard <= turn or o.tied}
        if len(found) > MOST_WEIGHED:
            ranked = sorted(found, key=lambda option: -_promise(option, found[option], turn))
            found = {option: found[option] for option in ranked[:MOST_WEIGHED]}
        by_customer, by_agent = {}, {}  # the last message in which each side says an option
        for option, features in found.items():
            said = bisect_left(option.occurrences, (turn + 1,))
            if not said or self.slot.binding.role == "commit":
                features["unsaid"] = 1
            else:
                by_customer[option], by_agent[option] = self._add_said(features, option, said, turn, windows)
            self._add_own(features, option, turn)
            if lexical:
                features |= word_features(dialog, self.slot, option, turn)
        if by_customer:
            for name, lasts in ("latest_by_customer", by_customer), ("latest_by_agent", by_agent):
                for option in self._latest(lasts):
                    found[option][name] = 1
        if self.slot.writes and self.slot.sort == "key":
            self._add_contrasts(found, windows)
        return found

    def _latest(self, lasts: Mapping[Option, int]) -> list[Option]:
        """The options of the last message that has any. Of a start and an end, the start comes one sooner."""
        latest = max(lasts.values())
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

    def _add_contrasts(self, found: Mapping[Option, Features], windows: Windows) -> None:
        """A word that tells one option's row from the others' counts, however common it is in the logs."""
        dialog, place = self.dialog, self.slot.place
        home = dialog.records.home(place) if place else None
        rows = {
            option: row for option in found if (row := next((r for r in option.rows if r[0] == home), None))
        }
        terms = {
            option: list(filter(str.isalpha, dialog.records.naming(row).keys() & dialog.first_term.keys()))
            for option, row in (rows.items() if 1 < len(rows) <= FEW else ())
        }
        counts = Counter(chain.from_iterable(terms.values()))
        telling = {term: option for option, these in terms.items() for term in these if counts[term] == 1}
        for at, (window, _) in windows.items() if telling else ():
            for term in telling.keys() & dialog.messages[at].at.keys() if window is not EARLIER else ():
                found[telling[term]][window.told_apart] = 1
        exchange = [at for at, (window, _) in windows.items() if window in (REQUEST, REPLY)]
        for option, features in found.items() if self.slot.many else ():
            spans = [
                (dialog.messages[at], first) for at, first, _ in places_in(dialog, option, exchange, PLACED)
            ]
            features["row_declined"] = any(one.sentences[first] in one.declining for one, first in spans)

    def _offered(self, options: Sequence[Option], turn: int) -> list[Option]:
        """A parameter that may be left out is not given a value that nobody said, unless it takes an id.

        Long chats are full of amounts, so one that only the agent said is soon forgotten.
        """
        slot, dialog = self.slot, self.dialog
        found = [option for option in options if option.since <= turn]
        takes_id = slot.sort == "key" and not slot.sets
        if not (slot.required or slot.listed or takes_id or slot.binding.role in ("commit", "fields")):
            found = [option for option in found if option.heard <= turn]
        if slot.sort != "number" or slot.constants:
            return found
        since = dialog.questions[turn].start if slot.writes or slot.required else turn + 1
        return [
            option
            for option in found
            if option.origin != "said"
            or option.rows
            or option.logged
            or any(at <= turn and (at >= since or dialog.by_customer[at]) for at, *_ in option.occurrences)
        ]

    def _add_rows(self, found: Mapping[Option, Features], windows: Windows) -> None:
        bests: dict[Window, dict[Option, tuple[float, float]]] = {}
        for at in sorted(windows.keys() & self._row_matches.keys()):
            window, kept = windows[at]
            best = bests.setdefault(window, {})
            for option, (score, beaten) in (self._matches.get(at) or self._match(at)).items():
                if option in found and kept * score > (best[option][0] if option in best else 0.0):
                    best[option] = kept * score, beaten
        for window, best in bests.items():
            if not best:
                continue
            top = max(best.values())[0]
            for option, features in found.items() if self.slot.many and window is not EARLIER else ():
                if passed := (1 - min(1.0, 2 * best.get(option, (0.0,))[0] / top)) * min(1.0, top / 2):
                    features[window.passed_over] = passed
            plainly = min(1.0, top / 1.5)
            for option, (score, beaten) in best.items():
                features = found[option]
                features[window.row] = log1p(score)
                features[window.best_row] = (score / top) ** 4 * plainly
                if beaten > 0.01 and window in (REQUEST, REPLY):
                    features[window.row_beaten] = min(1.0, 0.5 + beaten / 2) * log1p(score)

    def _add_said(
        self, features: Features, option: Option, count: int, turn: int, windows: Windows
    ) -> tuple[int, int]:
        """Of its first `count` occurrences. Returns the customer's last message with it, and the agent's."""
        history, by_customer, by_agent = self._histories.get((option, count)) or self._history(option, count)
        features |= history
        reply, writes = self.dialog.messages[turn], self.slot.writes
        for at, first, _, quality, _, _ in option.occurrences[:count]:
            if at in windows and (window := windows[at][0]) is not EARLIER:
                features[window.said] = max(quality, features.get(window.said, 0.0))
            if writes and at == turn and reply.sentences[first] in reply.done:
                features["said_in_report"] = 1
        if writes and QUESTION.said in features and self.dialog.agrees(turn):
            features["accepted"] = features[QUESTION.said]
        if by_customer >= 0:
            features["by_customer"], features["customer_lately"] = 1, 2 / (1 + turn - by_customer)
        if by_agent >= 0:
            features["agent_lately"] = 2 / (2 + turn - by_agent)
        if option.occurrences[0].message == turn:
            features["first_in_reply"] = 1
        return by_customer, by_agent

    def _history(self, option: Option, count: int) -> tuple[Features, int, int]:
        """What holds at every turn until the value is said again."""
        said, by_customer, lasts = option.occurrences[:count], self.dialog.by_customer, [-1, -1]
        for one in said:
            if one.quality > 0.5:
                lasts[not by_customer[one.message]] = one.message
        features = self._context(said[-1], option).copy()
        for one in said[-3:-1]:
            context = self._context(one, option)
            for name in (*features, *context):
                either = max if name in FOR else min
                features[name] = either(features.get(name, 0.0), context.get(name, 0.0))
        if said[-1] in option.corrected:
            features["corrected"] = 1
        features["times_said"] = log(len({one.message for one in said}))
        features["customer_first"] = by_customer[said[0].message]
        features["quality"] = max([one.quality for one in said])
        found = self._histories[option, count] = features, lasts[0], lasts[1]
        return found

    def _context(self, one: Occurrence, option: Option) -> Features:
        if (one, option) not in self._contexts:
            others = [other for other, owner in self.said[one.message] if owner is not option]
            self._contexts[one, option] = surroundings(self.dialog, self.slot, option, one, others)
        return self._contexts[one, option]

    def _add_own(self, features: Features, option: Option, turn: int) -> None:
        dialog, slot = self.dialog, self.slot
        if option.origin in ("one", "prose", "constant"):
            features[option.origin] = 1
        if option.logged:
            features["logged"] = 1
        if slot.place and slot.binding.op == "=" and not option.in_table:
            features["new_value" if slot.sets else "in_no_row"] = 1
        hops = NEVER
        for row in option.rows[:MOST_WEIGHED] if option.tied else ():
            near = dialog.near[row]
            if near.tied and near.since <= turn and near.hops < hops:
                hops = near.hops
        if hops < NEVER:
            features["tied"], features["hops"] = 1, hops
        elif option.key and option.heard >= turn:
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


def _promise(option: Option, features: Features, turn: int) -> float:
    """A rough worth, by which a long list of options is cut."""
    promise = 5.0 * bool(option.logged or option.origin in ("one", "constant"))
    for name, value in features.items():
        promise += value * name.startswith(("best_row_in", "row_in"))
    for one in reversed(option.occurrences):
        if one.message <= turn and one.quality > 0.5:
            return promise + 12 / (2 + turn - one.message)
    return promise
