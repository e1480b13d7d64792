"""Messages that report an action which no call made.

Agents often report with no verb at all ("Lovely, that's yours"). So besides the wording, this follows the
talk: a change was asked for or agreed to, and the agent's answer neither asks, waits nor refuses.
"""

from collections.abc import Iterator, Sequence

from annotator.grounding.clauses import Clause, Reading, is_action, read
from annotator.grounding.exchanges import Exchange
from annotator.grounding.sources import Sources
from annotator.grounding.values import leaves, squashed, stated_values
from kbs.acts import Act, acts
from kbs.binding import identifier
from kbs.binding.layout import is_state
from kbs.binding.schemas import as_text
from kbs.knowledge import KnowledgeBase
from kbs.text import header_words, words

Span = tuple[int, int]
SHORT = 4  # words of a clause that is little more than its verb
NEAR = 4  # words between "I have" and its verb
BRIEF = 30  # words of an answer that may report with no word of action
NO_REPORT = frozenset({"offer", "hold", "refusal", "failed", "found"})


def verbs_of(kb: KnowledgeBase, language: str) -> frozenset[str]:
    """What the desk's own writes do, by their names and descriptions."""
    writes = (tool for tool in kb.tools.values() if tool.kind == "write")
    said = (header_words(f"{tool.name} {tool.description}".replace("_", " ")) for tool in writes)
    return frozenset(one.name for some in said for one in acts(some, language) if is_action(one))


class Claims:
    """Follows one dialog, message by message. `verbs` are those of the desk's writes."""

    def __init__(self, kb: KnowledgeBase, language: str, verbs: frozenset[str], sources: Sources) -> None:
        self._kb, self._language, self._verbs, self._sources = kb, language, verbs, sources
        self._heard: list[str] = []
        self._wanted: set[str] = set()  # the verbs of changes that no call, report or refusal has settled
        self._requested = False  # the customer's last words ask for a change
        self._agreed = False  # they accept the agent's offer of one
        self._stated = False  # they are no question, refusal or farewell
        self._chose = False  # and they answer the agent's question
        self._offered = self._asked = self._reported = False  # by the agent, since the customer spoke
        self._answered = True

    def hear(self, text: str) -> None:
        said = read(text, self._language)
        opening = _opening(said)
        declines, agrees = "no" in opening and not said.verbs, "yes" in opening
        if self._answered:
            self._close()
        self._heard.append(text)
        self._agreed |= self._offered and agrees
        self._requested |= bool(said.verbs) and ("request" in said.names or not said.asks)
        self._wanted |= said.verbs
        closes = declines or ("thanks" in said.names and not agrees and not self._asked)
        self._stated |= not closes and (agrees or not said.asks)
        self._chose = self._stated and self._asked
        self._answered = self._reported = False

    def unsupported(self, text: str, fresh: Sequence[Exchange]) -> Span | None:
        """Where the agent's message reports what no write did. `fresh` are the calls that it answers."""
        said = read(text, self._language)
        if not self._answered:
            self._offered = self._asked = False
        self._answered = True
        if fresh and any(one.kind == "write" and (one.done or not one.call.ok) for one in fresh):
            self._close()
            self._wanted, self._reported = set(), False
        worded = next(self._worded(text, said, bool(fresh)), None) if said.reports else None
        span = worded or self._implied(said, fresh)
        self._reported |= span is not None
        if worded or ("refusal" in said.names and not said.asks):
            self._wanted = set()
        if said.invited is not None:
            self._wanted |= (offered := said.invited & said.verbs)
            self._asked = True
            self._offered |= bool(offered) or ("offer" in said.invited and bool(self._wanted))
        if span or said.invited is not None or "refusal" in said.names:
            self._close()
        return span

    def _close(self) -> None:
        self._requested = self._agreed = self._stated = self._chose = False

    def _worded(self, text: str, said: Reading, has_read: bool) -> Iterator[Span]:
        """By a verb in the past, or words such as "done"."""
        for clause in said.reports:
            verbs = [one for one in clause.facts if one.past and is_action(one)]
            dones = [one for one in clause.facts if one.name == "done"]
            if not self._is_report(clause, verbs, dones, said, has_read):
                continue
            sentence = text[slice(*clause.sentence)]
            if (has_read or not (verbs and self._agreed)) and self._is_read_out(verbs, clause, sentence):
                continue
            writes = [one for one in self._sources.exchanges if one.done]
            is_new = self._agreed or (
                self._requested and not any(self._is_about(sentence, w) for w in writes)
            )
            if not writes or is_new or self._names_another(sentence, writes):
                yield clause.start, clause.end

    def _is_report(
        self, clause: Clause, verbs: Sequence[Act], dones: Sequence[Act], said: Reading, has_read: bool
    ) -> bool:
        if any(_is_perfect(done, verb, clause) for verb in verbs for done in dones):
            return True
        if not verbs and any(one.name in ("found", "find") for one in clause.acts):
            return False  # "I have successfully verified you"
        is_brief, is_first = said.length <= BRIEF, clause is said.clauses[0]
        is_bare = len(clause.words) <= SHORT or any(not one.first for one in verbs)
        if len(dones) > 1 or (is_bare and (is_first or (is_brief and not has_read))):
            return True  # "It has been successfully requested", "Moved!"
        if not said.names.isdisjoint(("failed", "refusal")) or not (self._agreed or self._has_record()):
            return False
        is_due = self._requested or self._chose or (self._stated and bool(self._wanted))
        if dones and (self._agreed or (is_due and is_brief)) and not said.asks:
            return True
        is_wanted = any(one.name in self._wanted for one in verbs)
        return is_brief and bool(verbs) and ((is_due and is_wanted) or (is_first and not has_read))

    def _implied(self, said: Reading, fresh: Sequence[Exchange]) -> Span | None:
        """By a brief answer, where a change was due. What follows a report at once is part of it."""
        if not (0 < said.length <= BRIEF and (self._verbs or self._agreed or self._reported)):
            return None
        if any(one.found and one.found.query.searches for one in fresh):  # it explains from an article
            return None
        is_wanted = not self._verbs.isdisjoint(self._wanted) and (self._requested or self._stated)
        is_chosen = not fresh and (self._chose or (self._stated and "yes" in _opening(said)))
        is_due = (self._agreed and not fresh) or (
            bool(self._verbs) and (is_wanted or is_chosen) and self._has_record()
        )
        is_answer = said.names.isdisjoint(NO_REPORT) and not said.asks
        return said.clauses[0].sentence if self._reported or (is_due and is_answer) else None

    def _has_record(self) -> bool:
        """Whether there is anything to change. A search of articles finds no record."""
        found = (one for one in self._sources.exchanges if not (one.found and one.found.query.searches))
        named = (one.shape == "code" for text in self._heard for one in stated_values(text))
        return any(one.call.ok for one in found) or any(named)

    def _is_about(self, sentence: str, write: Exchange) -> bool:
        given = {squashed(as_text(value)) for _, value in leaves(write.call.arguments)}
        return any(one.shape == "code" and squashed(one.text) in given for one in stated_values(sentence))

    def _names_another(self, sentence: str, writes: Sequence[Exchange]) -> bool:
        """Whether it is about a record, of a kind that the writes touch, which none of them touched."""
        codes = [squashed(one.text) for one in stated_values(sentence) if one.shape == "code"]
        if not codes:
            return False
        tables = {one.tool.binding.table for one in writes if one.tool and one.tool.binding}
        keys = {identifier(self._kb, table) for table in tables if table in self._kb.tables}
        touched = {squashed(as_text(v)) for one in writes for _, v in leaves([one.asked, one.value])}
        listed = {
            squashed(as_text(value))
            for one in self._sources.exchanges
            for name, value in leaves([one.asked, one.value])
            if name in keys
        }
        return any(code in listed and code not in touched for code in codes)

    def _is_read_out(self, verbs: Sequence[Act], clause: Clause, sentence: str) -> bool:
        """Whether "it has been cancelled" only tells the state of a record in hand."""
        records = [record for one in self._sources.exchanges for record in _records(one.value)]
        codes = {squashed(one.text) for one in stated_values(sentence) if one.shape == "code"}
        named = [r for r in records if codes and any(squashed(str(cell)) in codes for cell in r.values())]
        names = {one.name for one in verbs}
        told = {clause.words[one.last] for one in verbs} or set(clause.words)

        def is_told(state: str) -> bool:
            said = words(state.replace("_", " "))
            same = (one.past and one.name in names for one in acts(said, self._language))
            return len(said) < SHORT and (not told.isdisjoint(said) or any(same))

        states = (
            [cell for name, cell in record.items() if isinstance(cell, str) and is_state(name)]
            for record in named or records
        )
        fitting = [any(map(is_told, some)) for some in states if some]
        # Of several records, an agent names the one whose state it tells.
        return any(fitting) and (bool(named) or all(fitting) or not verbs)


def _is_perfect(done: Act, verb: Act, clause: Clause) -> bool:
    """As in "I have moved it". Some languages keep the verb for the end of the clause."""
    is_near = max(verb.first - done.last, done.first - verb.last) <= NEAR
    return is_near or (done.first == 0 and verb.last == len(clause.words) - 1)


def _opening(said: Reading) -> set[str]:
    """A yes or a no counts only at the start of a message."""
    return {one.name for one in said.clauses[0].acts if one.first < 2} if said.clauses else set()


def _records(value: object) -> Iterator[dict[str, object]]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(inner, dict | list):
            yield from _records(inner)
